//! `page_screenshot`

use tabmux_protocol::{
    call::FailureKind,
    control::{Command, Fit, Viewport},
};

use crate::{
    Capture, Page, Primitive, Report,
    locate::Spot,
    tab::{Outcome, PATIENCE_MS, Tab, not_yet},
    target::Target,
};

/// Models scale a larger image down themselves.
const LONGEST_SIDE: f64 = 1_568.0;
const MOST_PIXELS: f64 = 1_150_000.0;
/// Of a full page. Scaled to fit, more could not be read.
const MOST_HEIGHT: f64 = 4_000.0;

impl Tab {
    pub async fn screenshot(&self, target: Option<&Target>, is_full_page: bool) -> Outcome<Report> {
        self.patiently(PATIENCE_MS, async |page| {
            self.engage(page).await?;
            let spot = match target {
                Some(it) => {
                    Some(self.spot(page, &self.locate(page, it, Fit::IgnoringCase).await?).await?)
                }
                None => None,
            };
            let shot = self.veiled_shot(page, spot, is_full_page).await;
            let mut stayed_hidden = true;
            for frame in &page.frames {
                stayed_hidden &= self.tell(&frame.document, Command::Unveil).await.unwrap_or(false);
            }
            let (image, is_cut) = shot?;
            if !stayed_hidden || self.page().await?.frames != page.frames {
                return Err(not_yet(
                    FailureKind::Unavailable,
                    "The page kept changing its frames or secret fields.",
                ));
            }
            let cut = is_cut
                .then(|| format!("The image ends after {MOST_HEIGHT} px. Scroll for the rest."));
            let parts = [Some(page.heading.clone()), page.left_out.clone(), cut];
            let text = parts.into_iter().flatten().collect::<Vec<_>>().join("\n");
            Ok(Report { text, image: Some(image), ..Report::default() })
        })
        .await
    }

    /// With whether the page goes on below it.
    async fn veiled_shot(
        &self,
        page: &Page,
        spot: Option<Spot>,
        is_full_page: bool,
    ) -> Outcome<(String, bool)> {
        let shown: Vec<_> = page.frames.iter().map(|frame| frame.document.clone()).collect();
        let viewport: Viewport = self.tell(page.top(), Command::Veil(shown.clone())).await?;
        for frame in &shown[1..] {
            self.tell::<Viewport>(frame, Command::Veil(shown.clone())).await?;
        }
        let (x, y, width, height) = match spot {
            Some(Spot { aim, in_tab }) => (
                viewport.scroll.x + in_tab.x - (aim.point.x - aim.corner.x),
                viewport.scroll.y + in_tab.y - (aim.point.y - aim.corner.y),
                aim.width,
                aim.height,
            ),
            None if is_full_page => (0.0, 0.0, viewport.width, viewport.page_height),
            None => (viewport.scroll.x, viewport.scroll.y, viewport.width, viewport.height),
        };
        let is_cut = height > MOST_HEIGHT;
        let (width, height) = (width.max(1.0), height.clamp(1.0, MOST_HEIGHT));
        let scale = (LONGEST_SIDE / width.max(height))
            .min((MOST_PIXELS / (width * height)).sqrt())
            .min(1.0);
        let capture = Capture { x: x.max(0.0), y: y.max(0.0), width, height, scale, viewport };
        Ok((self.perform(page.top(), Primitive::Capture(capture)).await?, is_cut))
    }
}
