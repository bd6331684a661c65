//! A part of a page as a JPEG in base64, by whichever means this browser has.

use serde_json::json;
use tabmux_browser::{
    capture::{self, Rect},
    debugger, tabs,
};
use tabmux_control::{Capture, Fault};
use tabmux_protocol::{TabId, control::Refusal};

use super::{following::with_tab, gone};

const HIDDEN: &str = "Without the debugger, Chrome can capture only what it shows. Ask the user to switch \
                      to the tab, or use page_read.";

pub async fn take(tab: TabId, capture: &Capture) -> Result<String, Fault> {
    let Capture { x, y, width, height, scale, ref viewport } = *capture;
    let in_view = Rect { x: x - viewport.scroll.x, y: y - viewport.scroll.y, width, height };
    let is_in_view = in_view.x > -1.0
        && in_view.y > -1.0
        && in_view.x + width < viewport.width + 1.0
        && in_view.y + height < viewport.height + 1.0;
    let url = if with_tab(tab, |it| it.is_attached) == Some(true) {
        let zoom = tabs::zoom(tab).await.map_err(gone)?;
        let [x, y, width, height] = [x, y, width, height].map(|it| it * zoom);
        let clip = json!({ "x": x, "y": y, "width": width, "height": height, "scale": scale / viewport.pixel_ratio });
        let options = json!({ "format": "jpeg", "quality": capture::QUALITY, "clip": clip, "captureBeyondViewport": !is_in_view });
        let shot = debugger::send(tab, "Page.captureScreenshot", options).await.map_err(gone)?;
        shot["data"].as_str().ok_or(Fault::Gone)?.to_owned()
    } else if capture::reaches_hidden_tabs() {
        capture::of_tab(tab, Rect { x, y, width, height }, scale).await.map_err(gone)?
    } else {
        let shown = async || {
            let found = tabs::get(tab).await.map_err(gone)?;
            Some(found)
                .filter(|it| it.active && is_in_view)
                .ok_or(Fault::Refused(Refusal::Unfit(HIDDEN.into())))
        };
        let before = shown().await?;
        let url = capture::of_window(before.window_id, in_view, scale, viewport.pixel_ratio)
            .await
            .map_err(gone)?;
        // The image may be of another tab if the user has been away, however briefly.
        if shown().await?.last_accessed != before.last_accessed {
            return Err(Fault::Gone);
        }
        url
    };
    Ok(url.rsplit(',').next().unwrap_or_default().into())
}
