//! The service worker: turns browser events into hub events, and the hub's effects into browser
//! calls. It may be stopped at any line, so it keeps nothing that it cannot rebuild.

mod call_log;
mod chats;
mod control;
mod effects;
mod host;
mod inbox;
mod lesson;
mod own_pages;
mod pages;
mod panels;
mod providers;
mod question_window;
mod recipes;
mod recorder;
mod requests;
mod scripts;
mod servers;
mod storage;
mod tabs;
mod worker;

use gloo_timers::callback::Timeout;
use tabmux_browser::{Port, action, alarms, damage, from_js, runtime, tabs::Tab};
use tabmux_hub::{ControlEvent, Event};
use tabmux_protocol::{chat, lesson::PORT_NAME as LESSON_PORT, page, panel, recording, script};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

/// The shortest period that the browser allows.
const ALARM_MINUTES: f64 = 0.5;
const PANEL_PAGE: &str = "panel.html";

/// The loader holds every event until this has finished.
#[wasm_bindgen]
pub async fn start() {
    // A panic leaves the module unusable while its ports stay open, and callers would hang.
    std::panic::set_hook(Box::new(|panic| {
        console_error_panic_hook::hook(panic);
        runtime::reload();
    }));
    tabmux_browser::start_logging();
    damage::watch(|| panels::broadcast(panel::ToPanel::Damage(damage::all())));
    let ((hub, is_stopped), sleeping, memory) =
        futures::join!(storage::load_hub(), storage::sleeping_frames(), storage::control_memory());
    inbox::post(Event::Control(ControlEvent::Recalled { memory, is_stopped }));
    sleeping.into_iter().map(Event::SleepingFrameRecalled).for_each(inbox::post);
    recipes::load();
    spawn_local(worker::run(hub));
    host::connect();
    // Each function is compiled at its first call, so whoever woke the worker is served first.
    Timeout::new(0, do_chores).forget();
}

fn do_chores() {
    spawn_local(pages::start());
    spawn_local(scripts::start());
    spawn_local(recorder::catch_up());
    spawn_local(lesson::resume());
    alarms::repeat("tick", ALARM_MINUTES);
    action::fall_back_to_popup(PANEL_PAGE);
}

#[wasm_bindgen]
pub fn on_event(name: &str, argument: JsValue) {
    match name {
        "connect" => accept(Port::from_event(argument)),
        "userScriptConnect" => scripts::accept(Port::from_event(argument)),
        "permissionsAdded" => {
            tabs::watch_afresh();
            spawn_local(pages::join_open_tabs());
        }
        "alarm" => {
            host::connect();
            spawn_local(scripts::tick());
        }
        "action" => spawn_local(async move {
            let Ok(tab) = from_js::<Tab>(&argument) else { return };
            let showing = action::fall_back_to_window(PANEL_PAGE);
            if let (Err(error), _) = futures::join!(showing, pages::check_tab(tab.id)) {
                log::error!("failed to show the panel: {error}");
            }
        }),
        // "installed" and "startup" only have to wake the worker.
        _ => {}
    }
}

#[wasm_bindgen]
pub async fn complete_frame(sender: JsValue) {
    if let Ok(sender) = from_js(&sender) {
        pages::complete(sender).await;
    }
}

fn accept(port: Port) {
    match port.name().as_str() {
        page::PORT_NAME => pages::accept(port),
        panel::PORT_NAME => panels::accept(port),
        chat::PORT_NAME => chats::accept(port),
        LESSON_PORT => lesson::accept(port),
        recording::PORT_NAME => recorder::accept(port),
        script::LINK_PORT_NAME => scripts::accept_link(port),
        name => {
            log::warn!("closed a port of the unknown name {name:?}");
            port.close();
        }
    }
}
