//! Records user events on the sites where the user turned that on, and offers tools to read them.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use futures::lock::Mutex;
use tabmux_browser::{
    Link, Port, Store, damage,
    recording::{self, Unsent},
};
use tabmux_events::{Entry, Store as Events, Tool};
use tabmux_protocol::{
    Json, batch,
    call::{Failure, FailureKind, Operation},
    origin::site_of_url,
    provider::{Order, Outcome, Report},
    recording::{RecordingRequest, ToTracker},
    stored::{self, Damage},
    tool::{Definition, Source},
};
use wasm_bindgen_futures::spawn_local;

use crate::{
    providers::{self, Provider},
    worker,
};

struct Recording {
    events: Events,
    provider: Provider,
}

thread_local! {
    /// The recorded origins, as keys. Its lock lets one start or switch run at a time.
    static STORED: Rc<Mutex<Option<Store>>> = Rc::default();
    static RECORDINGS: RefCell<BTreeMap<String, Rc<Recording>>> = RefCell::default();
    /// With the origin of each.
    static TRACKERS: RefCell<BTreeMap<u32, (String, Link)>> = RefCell::default();
}

/// Resumes the recordings, and stores what pages left behind. It runs in a task of its own at each
/// start of the worker, when a tracker connects, and before events are read.
pub async fn catch_up() {
    if let Err(error) = with_switches(async |_| collect_unsent().await).await {
        report(&error);
    }
}

/// A port named [`tabmux_protocol::recording::PORT_NAME`].
pub fn accept(port: Port) {
    let Some(origin) = providers::site_of(&port.sender()) else { return port.close() };
    let id = worker::ticket();
    let site = origin.clone();
    let on_batch = move |batch: String| spawn_local(store(id, site.clone(), batch::decode(&batch)));
    let on_close = move |_| drop(TRACKERS.with_borrow_mut(|trackers| trackers.remove(&id)));
    let Ok(link) = port.listen(on_batch, on_close) else { return };
    TRACKERS.with_borrow_mut(|trackers| trackers.insert(id, (origin.clone(), link)));
    spawn_local(async move {
        catch_up().await;
        prompt(id, &origin);
    });
}

pub async fn from_panel(request: RecordingRequest) -> Result<Json, String> {
    with_switches(async |switches| match request {
        RecordingRequest::List => Ok(Json::of(&origins())),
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
    let stored = STORED.with(Rc::clone);
    let mut stored = stored.lock().await;
    if let Some(switches) = &*stored {
        return work(switches).await;
    }
    let switches = Store::open(&stored::RECORDING).await?;
    let switched_on = |origin: &str, on: bool| Ok(on.then(|| origin.to_owned()));
    switches.all(switched_on).await?.whole.into_iter().flatten().for_each(resume);
    // An update of the extension drops its registered scripts.
    recording::register(&origins()).await?;
    work(stored.insert(switches)).await
}

async fn switch_on(switches: &Store, origin: String) -> Result<(), String> {
    if !origin.starts_with("http") || site_of_url(&origin).as_ref() != Some(&origin) {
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

async fn switch_off(switches: &Store, origin: &str) -> Result<(), String> {
    switches.delete(origin).await?;
    let Some(ended) = RECORDINGS.with_borrow_mut(|recordings| recordings.remove(origin)) else {
        return Ok(());
    };
    TRACKERS.with_borrow(|trackers| {
        for (_, link) in trackers.values().filter(|(site, _)| site == origin) {
            link.send([ToTracker::Stop]).ok();
        }
    });
    ended.events.clear().await?;
    damage::forget(&database_of(origin), None);
    collect_unsent().await?;
    Ok(recording::register(&origins()).await?)
}

fn resume(origin: String) {
    let site = origin.clone();
    let provider = providers::open_site(&origin, move |orders| {
        for order in orders {
            spawn_local(obey(site.clone(), order));
        }
    });
    let definition = |tool: Tool| Definition { source: Source::Recorder, ..tool.definition() };
    provider
        .report(vec![Report::Tools { put: Tool::ALL.map(definition).into(), remove: Vec::new() }]);
    let events = Events::new(database_of(&origin));
    let recording = Rc::new(Recording { events, provider });
    RECORDINGS.with_borrow_mut(|recordings| recordings.insert(origin, recording));
}

async fn obey(origin: String, order: Order) {
    let Some(recording) = recording_of(&origin) else { return };
    let (call, answer) = match order {
        Order::Run(run) => (run.call, read(&origin, &recording.events, &run.operation).await),
        Order::Ping(call) => (call, Ok(Json::of(&()))),
        Order::Cancel(_) => return,
    };
    let outcome = answer.map_or_else(Outcome::Failed, Outcome::Returned);
    recording.provider.report(vec![Report::Done { call, outcome }]);
}

async fn read(origin: &str, events: &Events, operation: &Operation) -> Result<Json, Failure> {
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
    Ok(Json::of(&tool.answer(&found.events)))
}

fn database_of(origin: &str) -> String {
    format!("{}:{origin}", Events::DATABASE)
}

async fn collect_unsent() -> Result<(), String> {
    for unsent in Unsent::all().await? {
        add(&unsent.origin, &batch::decode(&unsent.batch)).await?;
        unsent.forget().await?;
    }
    Ok(())
}

async fn add(origin: &str, entries: &[Entry]) -> Result<(), String> {
    let Some(recording) = recording_of(origin) else { return Ok(()) };
    recording.events.add(&entries.iter().flat_map(Entry::to_event).collect::<Vec<_>>()).await
}

async fn store(tracker: u32, origin: String, entries: Vec<Entry>) {
    if let Err(error) = add(&origin, &entries).await {
        report(&error);
    }
    prompt(tracker, &origin);
}

fn prompt(tracker: u32, origin: &str) {
    let message = if recording_of(origin).is_some() { ToTracker::Next } else { ToTracker::Stop };
    TRACKERS.with_borrow(|trackers| trackers.get(&tracker).map(|(_, link)| link.send([message])));
}

fn recording_of(origin: &str) -> Option<Rc<Recording>> {
    RECORDINGS.with_borrow(|recordings| recordings.get(origin).cloned())
}

fn origins() -> Vec<String> {
    RECORDINGS.with_borrow(|recordings| recordings.keys().cloned().collect())
}

fn report(error: &str) {
    web_sys::console::error_1(&format!("Recording failed: {error}").into());
}
