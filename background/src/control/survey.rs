//! A tab and its frames, by the browser's records.

use gloo_timers::future::TimeoutFuture;
use tabmux_browser::{
    documents::{self, Frame},
    tabs::{self, Tab},
};
use tabmux_hub::{ControlEvent, Survey, SurveyedFrame, Ticket};
use tabmux_protocol::{DocumentId, TabId};

use super::{
    following::{is_navigating, with_tab},
    post,
};

const BLANK_CHECKS: u32 = 100;
const BLANK_CHECK_MS: u32 = 15;

pub async fn survey(ticket: Ticket, id: TabId) {
    let survey = look(id).await.map(|(tab, frames)| Survey {
        frames: surveyed(&tab, &frames),
        is_navigating: is_navigating(&tab),
        tab: crate::tabs::info(tab),
    });
    post(ControlEvent::Surveyed(ticket, survey));
}

/// Firefox holds a blank document for a moment while a tab changes its process.
async fn look(id: TabId) -> Option<(Tab, Vec<Frame>)> {
    let mut checks = 0;
    loop {
        let (tab, frames) = futures::join!(tabs::get(id), documents::all(id));
        let (tab, frames) = (tab.ok()?, frames.unwrap_or_default());
        let top = frames.iter().find(|it| it.frame_id == documents::TOP);
        let is_blank = top.map_or(tab.url.is_none(), |top| top.url == "about:blank");
        if tab.discarded || !is_blank || checks == BLANK_CHECKS {
            return Some((tab, frames));
        }
        checks += 1;
        TimeoutFuture::new(BLANK_CHECK_MS).await;
    }
}

fn surveyed(tab: &Tab, frames: &[Frame]) -> Vec<SurveyedFrame> {
    if tab.discarded || frames.is_empty() {
        // It has no document, but still an address.
        let (document, url) = (DocumentId::default(), tab.url.clone().unwrap_or_default());
        return vec![SurveyedFrame { document, parent: None, url, has_failed: false }];
    }
    let error_page = with_tab(tab.id, |it| it.error_page.clone()).flatten();
    let describe = |frame: &Frame| {
        let parent = frames.iter().find(|it| it.frame_id == frame.parent_frame_id);
        (parent.is_some() || frame.frame_id == documents::TOP).then(|| SurveyedFrame {
            document: frame.document_id.clone(),
            parent: parent.map(|it| it.document_id.clone()),
            url: frame.url.clone(),
            has_failed: frame.error_occurred || error_page.as_ref() == Some(&frame.document_id),
        })
    };
    frames.iter().filter_map(describe).collect()
}
