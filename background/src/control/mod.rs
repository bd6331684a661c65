//! Page control in the browser: each primitive that the hub has permitted, done once.

mod attachment;
mod devtools;
mod following;
mod input;
mod receipts;
mod screenshot;
mod script;
mod survey;

use serde_json::json;
use tabmux_browser::{debugger, documents, tabs};
use tabmux_control::{Fault, Primitive};
use tabmux_hub::{ControlEvent, Errand, Event, Permit};
use tabmux_protocol::{DocumentId, Json, TabId, control::Arrival};

use self::following::with_tab;
pub use self::{attachment::release, survey::survey};
use crate::inbox;

fn post(event: ControlEvent) {
    inbox::post(Event::Control(event));
}

/// The browser's message may name a page that the agent must not know of, so only the log gets it.
fn gone(error: tabmux_browser::Error) -> Fault {
    log::debug!("a primitive of page control failed: {error}");
    Fault::Gone
}

pub async fn list_tabs() {
    let all = tabs::all().await.unwrap_or_default();
    post(ControlEvent::TabsListed(all.into_iter().map(crate::tabs::info).collect()));
}

pub async fn perform(permit: Permit, errand: Errand) {
    let ticket = errand.ticket;
    post(ControlEvent::Performed(ticket, outcome(permit, errand).await));
}

/// The debugger and `chrome.tabs` address a tab, wherever it has gone since the permit was given.
async fn confirm(tab: TabId, document: &DocumentId) -> Result<(), Fault> {
    let top = documents::frame(tab, documents::TOP).await;
    top.filter(|top| top.document_id == *document).map(drop).ok_or(Fault::Gone)
}

async fn outcome(permit: Permit, errand: Errand) -> Result<Json, Fault> {
    let Errand { tab, ref document, .. } = errand;
    with_tab(tab, following::Followed::note_errand);
    if !matches!(errand.primitive, Primitive::Page(_) | Primitive::Wake) && !document.is_empty() {
        confirm(tab, document).await?;
    }
    match &errand.primitive {
        Primitive::Page(command) => return script::tell(permit, &errand, command.clone()).await,
        Primitive::Engage => return Ok(Json::of(&attachment::engage(tab).await)),
        Primitive::Capture(capture) => {
            return screenshot::take(tab, capture).await.map(|it| Json::of(&it));
        }
        Primitive::Input(inputs) => {
            // Taken first, since the input may close the tab.
            let receipt = Arrival::of(inputs).and_then(|_| with_tab(tab, |it| it.receipt.take())?);
            return match (input::give(tab, document, inputs).await, receipt) {
                (Err(Fault::Gone), _) => Err(Fault::Gone),
                (_, Some(receipt)) => Ok(Json::of(&receipt.await)),
                (given, None) => Ok(Json::of(&given.is_ok())),
            };
        }
        Primitive::Answer(answer) => {
            let mut parameters = json!({ "accept": answer.is_some() });
            answer
                .iter()
                .filter(|text| !text.is_empty())
                .for_each(|text| parameters["promptText"] = json!(text));
            debugger::send(tab, "Page.handleJavaScriptDialog", parameters).await.map_err(gone)?;
        }
        Primitive::Goto(url) => {
            following::expecting_navigation(tab, tabs::navigate(tab, url)).await.map_err(gone)?
        }
        Primitive::Reload => {
            following::expecting_navigation(tab, tabs::reload(tab)).await.map_err(gone)?
        }
        Primitive::Close => tabs::remove(tab).await.map_err(gone)?,
        Primitive::Wake => attachment::wake(tab).await.map_err(gone)?,
    }
    Ok(Json::of(&()))
}
