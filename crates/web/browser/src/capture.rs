//! Screenshots with no debugger. Each is a JPEG in a data URL.

use js_sys::Promise;
use serde_json::json;
use tabmux_protocol::{TabId, WindowId};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::api::{Result, call, from_js, lookup};

pub const QUALITY: u32 = 75;

/// In CSS pixels.
#[derive(Clone, Copy, serde::Serialize)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

// Six calls of the canvas API, whose bindings would outweigh them.
#[wasm_bindgen(inline_js = "export async function crop(url, x, y, width, height, scale, quality) {
    const bytes = Uint8Array.from(atob(url.split(',')[1]), (it) => it.charCodeAt(0));
    const canvas = new OffscreenCanvas(Math.ceil(width * scale), Math.ceil(height * scale));
    const image = await createImageBitmap(new Blob([bytes]));
    canvas.getContext('2d').drawImage(image, x, y, width, height, 0, 0, canvas.width, canvas.height);
    const reader = new FileReader();
    reader.readAsDataURL(await canvas.convertToBlob({ type: 'image/jpeg', quality }));
    return new Promise((resolve) => (reader.onloadend = () => resolve(reader.result)));
}")]
extern "C" {
    fn crop(
        url: &str,
        x: f64,
        y: f64,
        width: f64,
        height: f64,
        scale: f64,
        quality: f64,
    ) -> Promise;
}

/// Only Firefox can, and then any part of the page.
pub fn reaches_hidden_tabs() -> bool {
    !lookup("tabs.captureTab").is_undefined()
}

pub async fn of_tab(tab: TabId, rect: Rect, scale: f64) -> Result<String> {
    let options = json!({ "format": "jpeg", "quality": QUALITY, "rect": rect, "scale": scale });
    call("tabs.captureTab", &[json!(tab), options]).await
}

/// Of whichever tab the window shows. `rect` is within the viewport.
pub async fn of_window(
    window: WindowId,
    rect: Rect,
    scale: f64,
    pixel_ratio: f64,
) -> Result<String> {
    let whole: String =
        call("tabs.captureVisibleTab", &[json!(window), json!({ "format": "png" })]).await?;
    let [x, y, width, height] =
        [rect.x, rect.y, rect.width, rect.height].map(|it| it * pixel_ratio);
    let cropped =
        crop(&whole, x, y, width, height, scale / pixel_ratio, f64::from(QUALITY) / 100.0);
    from_js(&JsFuture::from(cropped).await?)
}
