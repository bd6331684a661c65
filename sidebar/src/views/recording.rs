//! The switch that records a site's user events, shown among that site's options.

use sycamore::prelude::*;
use tabmux_browser::Snapshot;
use tabmux_protocol::{Origin, panel::PanelRequest, recording::RecordingRequest};

use crate::{task, undo, widgets, worker};

const HINT: &str = "Agents can then read where you went and what you clicked, but not what you \
                    typed. Turning it off deletes the record.";

pub fn toggle(origin: Origin) -> View {
    if !origin.is_web() {
        return View::default();
    }
    let is_on = create_signal(false);
    task::spawn(refresh(origin.clone(), is_on));
    let switch = move |on| {
        let origin = origin.clone();
        if on {
            return task::detach(async move {
                switch(origin, true, is_on).await.unwrap_or_else(widgets::toast)
            });
        }
        undo::perform("Deleted the record of your activity.", async move {
            let database = PanelRequest::Recording(RecordingRequest::Database(origin.clone()));
            let events = Snapshot::of(&worker::request::<String>(database).await?, None).await?;
            switch(origin.clone(), false, is_on).await?;
            Ok(async move {
                undo::restore([events]).await?;
                switch(origin, true, is_on).await
            })
        });
    };
    widgets::checkbox("Record my activity", HINT, move || is_on.get(), switch)
}

async fn switch(origin: Origin, on: bool, is_on: Signal<bool>) -> Result<(), String> {
    let request = RecordingRequest::Switch { origin: origin.clone(), on };
    let switched = worker::request(PanelRequest::Recording(request)).await;
    refresh(origin, is_on).await;
    switched
}

async fn refresh(origin: Origin, is_on: Signal<bool>) {
    let request = PanelRequest::Recording(RecordingRequest::List);
    if let Ok(recorded) = worker::request::<Vec<Origin>>(request).await
        && is_on.is_alive()
    {
        is_on.set(recorded.contains(&origin));
    }
}
