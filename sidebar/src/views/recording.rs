//! The switch that records a site's user events, shown among that site's options.

use sycamore::prelude::*;
use tabmux_protocol::{Origin, panel::PanelRequest, recording::RecordingRequest};

use crate::{task, widgets, worker};

const HINT: &str = "Agents can then read where you went and what you clicked, but not what you \
                    typed. Turning it off deletes the record.";

pub fn toggle(origin: Origin) -> View {
    if !origin.is_web() {
        return View::default();
    }
    let is_on = create_signal(false);
    task::spawn(refresh(origin.clone(), is_on));
    let switch = move |on| {
        worker::send(PanelRequest::Recording(RecordingRequest::Switch {
            origin: origin.clone(),
            on,
        }));
        task::spawn(refresh(origin.clone(), is_on));
    };
    widgets::checkbox("Record my activity", HINT, move || is_on.get(), switch)
}

/// The worker answers in order, so this sees the outcome of a switch sent before it.
async fn refresh(origin: Origin, is_on: Signal<bool>) {
    let request = PanelRequest::Recording(RecordingRequest::List);
    if let Ok(recorded) = worker::request::<Vec<Origin>>(request).await {
        is_on.set(recorded.contains(&origin));
    }
}
