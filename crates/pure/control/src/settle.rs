//! Waiting until a page has finished what a step set off.

use tabmux_protocol::control::{Command, Pulse, Watch};

use crate::{
    Fault, Page, Sight,
    tab::{GLANCE_MS, Tab},
};

/// For requests, loading, timers and animations. Some pages never finish those.
const BUSY_LIMIT_MS: f64 = 2_500.0;
/// For a page that only keeps changing.
const RESTLESS_LIMIT_MS: f64 = 400.0;
const NAVIGATION_LIMIT_MS: f64 = 30_000.0;

#[derive(PartialEq)]
pub struct Beat {
    changes: u32,
    is_busy: bool,
}

impl Tab {
    pub async fn pulse(&self, page: &Page, watch: Watch) -> Result<Beat, Fault> {
        let watch = Watch { stands_in: !self.is_trusted.get(), ..watch };
        let mut beat = Beat { changes: 0, is_busy: false };
        for frame in &page.frames {
            let pulse: Pulse = match self.tell(&frame.document, Command::Pulse(watch.clone())).await
            {
                Err(Fault::Gone | Fault::Cut | Fault::Refused(_)) if frame.parent.is_some() => {
                    continue;
                }
                pulse => pulse?,
            };
            beat.changes = beat.changes.wrapping_add(pulse.changes);
            beat.is_busy |= pulse.is_busy || !pulse.is_loaded;
            // A request that is only now reported is not in the survey yet.
            beat.is_busy |= !pulse.happenings.is_empty() && watch.stands_in;
            let happenings = pulse.happenings.into_iter().map(|it| (frame.document.clone(), it));
            self.progress().happenings.extend(happenings);
        }
        Ok(beat)
    }

    /// Returns once nothing has happened for `quiet_ms`, or the page is out of reach.
    pub async fn settle(&self, quiet_ms: f64) {
        let began = self.now();
        let (mut arrived, mut was_busy, mut changed, mut last) = (began, began, began, None);
        loop {
            let Sight::Page(page) = self.sight().await else { return };
            if page.dialog.is_some() || (page.has_failed && !page.is_navigating) {
                return;
            }
            let beat = match page.is_navigating {
                true => Err(Fault::Gone),
                false => self.pulse(&page, Watch::default()).await,
            };
            let now = self.now();
            match beat {
                Err(Fault::Gone) if page.is_navigating => {
                    (arrived, was_busy, changed) = (now, now, now)
                }
                Err(Fault::Gone | Fault::Cut) => (was_busy, changed) = (now, now),
                Err(_) => return,
                Ok(beat) if beat.is_busy || page.busy_since >= Some(self.step_began.get()) => {
                    (was_busy, changed) = (now, now);
                }
                Ok(beat) => {
                    let state = Some((page.top().clone(), beat));
                    if last != state {
                        (last, changed) = (state, now);
                    } else if now >= changed + quiet_ms {
                        return;
                    }
                }
            }
            let limits = [
                was_busy + RESTLESS_LIMIT_MS,
                arrived + BUSY_LIMIT_MS,
                began + NAVIGATION_LIMIT_MS,
            ];
            if limits.iter().any(|limit| now >= *limit) {
                return;
            }
            // A page that has just looked quiet is asked again as soon as that could be confirmed.
            let until_quiet = if was_busy < now { changed + quiet_ms - now } else { GLANCE_MS };
            self.pause(until_quiet.min(GLANCE_MS)).await;
        }
    }
}
