//! Record: follows what the user does in one tab, from page to page. Only the panel learns of it.

use std::{cell::RefCell, collections::BTreeMap, mem};

use futures::{
    FutureExt,
    future::{LocalBoxFuture, Shared},
};
use serde_json::json;
use tabmux_browser::{
    Listener, OpenPort, Port,
    documents::{self, Navigation, Phase},
    scripting, session, tabs,
};
use tabmux_control::recipe::lesson::{note, note_new_tab, note_visit};
use tabmux_hub::LinkId;
use tabmux_protocol::{
    Origin, TabId, batch,
    lesson::{Lesson, LessonRequest, LessonState},
    panel::ToPanel,
};
use wasm_bindgen_futures::spawn_local;

use crate::{inbox, panels};

const KEPT: &str = "lesson";
/// Each with whether it runs in the page's own world.
const SCRIPTS: [(&str, bool); 2] = [("lesson.js", false), ("lesson-dialogs.js", true)];

#[derive(Default)]
struct State {
    lesson: Option<Lesson>,
    pages: BTreeMap<LinkId, OpenPort>,
    /// Each wakes the worker, so there are none unless it records.
    listeners: Vec<Listener>,
}

const ONE_AT_A_TIME: &str = "Save or discard the last recording first.";

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
    static RESUMED: Shared<LocalBoxFuture<'static, ()>> = async {
        if let Some(Some(kept)) = session::get(KEPT).await {
            change(|lesson| *lesson = Some(kept));
        }
    }.boxed_local().shared();
}

pub async fn resume() {
    RESUMED.with(Clone::clone).await;
}

pub fn current() -> Option<Lesson> {
    STATE.with_borrow(|state| state.lesson.clone())
}

fn state_of(lesson: &Option<Lesson>) -> LessonState {
    lesson.as_ref().map_or(LessonState::Over, |it| it.state)
}

/// Brings the pages, the panels and the next worker up to date.
fn change(edit: impl FnOnce(&mut Option<Lesson>)) {
    STATE.with_borrow_mut(|State { lesson, pages, listeners }| {
        let before = state_of(lesson);
        edit(lesson);
        let now = state_of(lesson);
        pages.values().filter(|_| now != before).for_each(|page| page.post([now]));
        if now != LessonState::Over && listeners.is_empty() {
            *listeners = documents::watch(on_navigation).unwrap_or_default();
        } else if now == LessonState::Over && !listeners.is_empty() {
            // One of them may be what is running now.
            let ended = mem::take(listeners);
            spawn_local(async move {
                drop(ended);
                register(&[])
                    .await
                    .unwrap_or_else(|error| log::error!("failed to stop recording: {error}"));
            });
        }
        session::set(KEPT, lesson);
        panels::broadcast(ToPanel::Lesson(lesson.clone()));
    });
}

fn edit(edit: impl FnOnce(&mut Lesson)) {
    change(|lesson| lesson.as_mut().map(edit).unwrap_or_default());
}

async fn register(sites: &[Origin]) -> Result<(), String> {
    for (file, is_in_main_world) in SCRIPTS {
        let world = if is_in_main_world { "MAIN" } else { "ISOLATED" };
        let options = json!({ "id": file, "world": world, "allFrames": true, "persistAcrossSessions": false });
        scripting::register(file, sites, options).await?;
    }
    Ok(())
}

pub async fn from_panel(request: LessonRequest) -> Result<(), String> {
    resume().await;
    match request {
        LessonRequest::Start(tab) => return start(tab).await,
        LessonRequest::Turn(state) => edit(|it| {
            if it.state != LessonState::Over {
                it.state = state;
            }
        }),
        LessonRequest::Reinstate(_) if current().is_some() => return Err(ONE_AT_A_TIME.into()),
        LessonRequest::Reinstate(old) => {
            change(|lesson| *lesson = Some(Lesson { state: LessonState::Over, ..old }))
        }
        LessonRequest::Discard => change(|lesson| *lesson = None),
    }
    Ok(())
}

async fn start(tab: TabId) -> Result<(), String> {
    let url = tabs::get(tab).await?.url.unwrap_or_default();
    let site = Origin::of_url(&url).filter(Origin::is_web);
    let site = site.ok_or("Open a page of the site beside the panel, then press Record.")?;
    register(std::slice::from_ref(&site)).await?;
    // The top frame first, whose failure is the one that counts.
    let mut frames = documents::all(tab).await?;
    frames.sort_by_key(|frame| frame.frame_id);
    if current().is_some() {
        return Err(ONE_AT_A_TIME.into());
    }
    let mut lesson =
        Lesson { tab, site: site.clone(), state: LessonState::Watching, steps: Vec::new() };
    note_visit(&mut lesson, &url);
    change(|it| *it = Some(lesson));
    for frame in frames.iter().filter(|it| Origin::of_url(&it.url).as_ref() == Some(&site)) {
        for (file, is_in_main_world) in SCRIPTS {
            let injected = documents::inject(tab, &frame.document_id, file, is_in_main_world).await;
            if let (Err(error), documents::TOP) = (injected, frame.frame_id) {
                change(|lesson| *lesson = None);
                return Err(format!("That page cannot be recorded: {error}"));
            }
        }
    }
    Ok(())
}

fn on_navigation(phase: Phase, navigation: Navigation) {
    let Navigation { tab_id: tab, source_tab_id: opener, frame_id, ref url, .. } = navigation;
    let recorded = current().map(|lesson| lesson.tab);
    match phase {
        Phase::Opens if recorded == Some(opener) => edit(|it| note_new_tab(it, tab, url)),
        Phase::Arrives
            if recorded == Some(tab)
                && frame_id == documents::TOP
                && navigation.is_by_browser() =>
        {
            edit(|lesson| note_visit(lesson, url));
        }
        _ => {}
    }
}

/// The script runs in every tab of the site, and all but one are told that it is over.
pub fn accept(port: Port) {
    let (id, sender) = (inbox::new_link(), port.sender());
    let (tab, site) = (sender.tab.as_ref().map(|tab| tab.id), sender.site());
    let state = move || {
        state_of(&current().filter(|it| Some(it.tab) == tab && Some(&it.site) == site.as_ref()))
    };
    let on_batch = {
        let state = state.clone();
        move |text: String| {
            for gesture in batch::decode(&text) {
                if state() != LessonState::Over {
                    edit(|lesson| note(lesson, gesture));
                }
            }
        }
    };
    let on_close = move |_| drop(STATE.with_borrow_mut(|state| state.pages.remove(&id)));
    let Ok(page) = port.listen(on_batch, on_close) else { return };
    STATE.with_borrow_mut(|state| state.pages.insert(id, page));
    spawn_local(async move {
        resume().await;
        let now = state();
        STATE.with_borrow(|state| {
            state.pages.get(&id).into_iter().for_each(|page| page.post([now]))
        });
    });
}
