//! Records user events on the sites where the user turned that on, and offers tools to read them.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use futures::lock::Mutex;
use tabmux_browser::{
    OpenPort, Port, Store, damage,
    recording::{self, Unsent},
};
use tabmux_events::{Entry, Store as Events, Tool};
use tabmux_hub::{LinkId, Place};
use tabmux_protocol::{
    Json, Origin, batch,
    call::{Failure, FailureKind, Operation},
    limits::PAYLOAD_BYTES,
    provider::{Order, Outcome, Report},
    recording::{RecordingRequest, ToTracker},
    stored::{self, Damage},
    tool::{Definition, Source},
};
use wasm_bindgen_futures::spawn_local;

use crate::{
    inbox,
    providers::{self, Provider},
};

struct Recording {
    events: Events,
    provider: Provider,
}

#[derive(Default)]
struct State {
    /// The recorded origins, as keys. Its lock lets one start or switch run at a time.
    stored: Rc<Mutex<Option<Store>>>,
    recordings: BTreeMap<Origin, Rc<Recording>>,
    trackers: BTreeMap<LinkId, (Origin, OpenPort)>,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
}

/// Resumes the recordings, and stores what pages left behind. It runs in a task of its own at each
/// start of the worker, when a tracker connects, and before events are read.
pub async fn catch_up() {
    if let Err(error) = with_switches(async |_| collect_unsent().await).await {
        log::error!("failed to record: {error}");
    }
}

/// A port named [`tabmux_protocol::recording::PORT_NAME`].
pub fn accept(port: Port) {
    let Some(origin) = port.sender().site() else { return port.close() };
    let id = inbox::new_link();
    let site = origin.clone();
    let on_batch = move |batch: String| spawn_local(store(id, site.clone(), batch::decode(&batch)));
    let on_close =
        move |_| drop(STATE.with_borrow_mut(|State { trackers, .. }| trackers.remove(&id)));
    let Ok(link) = port.listen(on_batch, on_close) else { return };
    STATE.with_borrow_mut(|State { trackers, .. }| trackers.insert(id, (origin.clone(), link)));
    spawn_local(async move {
        catch_up().await;
        prompt(id, &origin);
    });
}

pub async fn from_panel(request: RecordingRequest) -> Result<Json, String> {
    with_switches(async |switches| match request {
        RecordingRequest::List => Ok(Json::of(&origins())),
        RecordingRequest::Database(origin) => Ok(Json::of(&database_of(&origin))),
        RecordingRequest::Switch { origin, on } => {
            if on {
                switch_on(switches, origin).await?
            } else {
                switch_off(switches, &origin).await?
            }
            Ok(Json::of(&()))
        }
    })
    .await
}

/// The first use resumes what was being recorded when the worker last ran.
async fn with_switches<T>(
    work: impl AsyncFnOnce(&Store) -> Result<T, String>,
) -> Result<T, String> {
    let stored = STATE.with_borrow(|state| state.stored.clone());
    let mut stored = stored.lock().await;
    if let Some(switches) = &*stored {
        return work(switches).await;
    }
    let switches = Store::open(&stored::RECORDING).await?;
    let switched_on = |key: &str, on: bool| Ok(on.then(|| Origin::from_key(key)));
    switches.all(switched_on).await?.whole.into_iter().flatten().for_each(resume);
    // An update of the extension drops its registered scripts.
    recording::register(&origins()).await?;
    work(stored.insert(switches)).await
}

async fn switch_on(switches: &Store, origin: Origin) -> Result<(), String> {
    if !origin.is_web() || Origin::of_url(&origin).as_ref() != Some(&origin) {
        return Err("Only http and https sites can be recorded.".into());
    }
    if recording_of(&origin).is_some() {
        return Ok(());
    }
    // Drops what a page left behind as recording was turned off.
    collect_unsent().await?;
    switches.put(&origin, &true).await?;
    resume(origin.clone());
    recording::register(&origins()).await?;
    Ok(recording::inject(&origin).await?)
}

async fn switch_off(switches: &Store, origin: &Origin) -> Result<(), String> {
    switches.delete(origin).await?;
    let Some(ended) = STATE.with_borrow_mut(|State { recordings, .. }| recordings.remove(origin))
    else {
        return Ok(());
    };
    STATE.with_borrow(|State { trackers, .. }| {
        for (_, link) in trackers.values().filter(|(site, _)| site == origin) {
            link.post([ToTracker::Stop]);
        }
    });
    ended.events.clear().await?;
    damage::forget(&database_of(origin), None);
    collect_unsent().await?;
    Ok(recording::register(&origins()).await?)
}

fn resume(origin: Origin) {
    let site = origin.clone();
    let provider = providers::open(origin.clone(), Place::Extension, move |orders| {
        for order in orders {
            spawn_local(obey(site.clone(), order));
        }
    });
    let definition = |tool: Tool| Definition { source: Source::Recorder, ..tool.definition() };
    provider.report(Report::Tools { put: Tool::ALL.map(definition).into(), remove: Vec::new() });
    let events = Events::new(database_of(&origin));
    let recording = Rc::new(Recording { events, provider });
    STATE.with_borrow_mut(|State { recordings, .. }| recordings.insert(origin, recording));
}

async fn obey(origin: Origin, order: Order) {
    let Some(recording) = recording_of(&origin) else { return };
    let (call, answer) = match order {
        Order::Run(run) => (run.call, read(&origin, &recording.events, &run.operation).await),
        Order::Ping(call) => (call, Ok(Json::of(&()))),
        Order::Cancel(_) => return,
    };
    let outcome = answer.map_or_else(Outcome::Failed, Outcome::Returned);
    recording.provider.report(Report::Done { call, outcome });
}

async fn read(origin: &Origin, events: &Events, operation: &Operation) -> Result<Json, Failure> {
    let tool = Tool::named(operation.target())
        .ok_or_else(|| Failure::new(FailureKind::NotFound, "The recorder has no such tool."))?;
    let arguments = operation.arguments().and_then(|json| json.parse().ok()).unwrap_or_default();
    let filter = tool
        .filter(&arguments)
        .map_err(|error| Failure::new(FailureKind::InvalidArguments, error))?;
    catch_up().await;
    let found =
        events.find(filter).await.map_err(|error| Failure::new(FailureKind::Unavailable, error))?;
    if found.met_damage {
        let message = format!("A recorded event of {origin} is damaged, and was left out.");
        let (database, key) = (database_of(origin), String::new());
        damage::report(Damage { database, key, message, can_delete: false });
    }
    Ok(Json::of(&tool.answer(&found.events, PAYLOAD_BYTES / 2)))
}

fn database_of(origin: &Origin) -> String {
    format!("{}:{origin}", Events::DATABASE)
}

async fn collect_unsent() -> Result<(), String> {
    for unsent in Unsent::all().await? {
        add(&unsent.origin, &batch::decode(&unsent.batch)).await?;
        unsent.forget().await?;
    }
    Ok(())
}

async fn add(origin: &Origin, entries: &[Entry]) -> Result<(), String> {
    let Some(recording) = recording_of(origin) else { return Ok(()) };
    recording.events.add(&entries.iter().flat_map(Entry::to_event).collect::<Vec<_>>()).await
}

async fn store(tracker: LinkId, origin: Origin, entries: Vec<Entry>) {
    if let Err(error) = add(&origin, &entries).await {
        log::error!("failed to record: {error}");
    }
    prompt(tracker, &origin);
}

fn prompt(tracker: LinkId, origin: &Origin) {
    let message = if recording_of(origin).is_some() { ToTracker::Next } else { ToTracker::Stop };
    STATE.with_borrow(|State { trackers, .. }| {
        trackers.get(&tracker).map(|(_, link)| link.post([message]))
    });
}

fn recording_of(origin: &Origin) -> Option<Rc<Recording>> {
    STATE.with_borrow(|State { recordings, .. }| recordings.get(origin).cloned())
}

fn origins() -> Vec<Origin> {
    STATE.with_borrow(|State { recordings, .. }| recordings.keys().cloned().collect())
}
