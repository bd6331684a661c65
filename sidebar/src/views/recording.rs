//! The switch that records a site's user events, shown among that site's options.

use sycamore::prelude::*;
use tabmux_protocol::{panel::PanelRequest, recording::RecordingRequest};

use crate::{link, task, widgets};

const HINT: &str = "Agents can then read where you went and what you clicked, but not what you \
                    typed. Turning it off deletes the record.";

pub fn toggle(origin: String) -> View {
    if !origin.starts_with("http") {
        return View::default();
    }
    let is_on = create_signal(false);
    task::spawn(refresh(origin.clone(), is_on));
    let switch = move |on| {
        link::send(PanelRequest::Recording(RecordingRequest::Switch {
            origin: origin.clone(),
            on,
        }));
        task::spawn(refresh(origin.clone(), is_on));
    };
    widgets::checkbox("Record my activity", HINT, move || is_on.get(), switch)
}

/// The worker answers in order, so this sees the outcome of a switch sent before it.
async fn refresh(origin: String, is_on: Signal<bool>) {
    let request = PanelRequest::Recording(RecordingRequest::List);
    if let Ok(recorded) = link::request::<Vec<String>>(request).await {
        is_on.set(recorded.contains(&origin));
    }
}
