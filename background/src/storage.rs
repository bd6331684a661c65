//! The stored settings and site records.

use std::{cell::RefCell, rc::Rc};

use futures::future::try_join_all;
use tabmux_browser::{Error, Result, Store, damage, normalise_url, runtime, session};
use tabmux_hub::{
    AfterSaving, Asker, Changes, ControlMemory, Event, Hub, Profile, RecipeEvent, SleepingFrame,
};
use tabmux_protocol::{
    Json, Origin,
    site::{Rule, Settings, SiteRecord},
    stored,
};

use crate::{
    inbox::{self, Mail},
    recipes,
};

const SETTINGS: &str = "settings";
const PROFILE_ID: &str = "profile-id";
const CONTROL_STOPPED: &str = "control-stopped";
const CONTROL: &str = "control";
const SLEEPING_FRAMES: &str = "sleeping-frames";

#[derive(Default)]
struct State {
    settings: Option<Rc<Store>>,
    /// By origin.
    sites: Option<Rc<Store>>,
    profile_id: String,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
}

pub fn profile_id() -> String {
    STATE.with_borrow(|state| state.profile_id.clone())
}

/// With whether page control is stopped. A store that cannot be read is left untouched.
pub async fn load_hub() -> (Hub, bool) {
    let random_id = format!("{:06x}", (js_sys::Math::random() * f64::from(1 << 24)) as u32);
    STATE.with_borrow_mut(|state| state.profile_id = random_id);
    let (settings, records) = futures::join!(load_settings(), load_sites());
    let settings = settings.inspect_err(|error| {
        damage::report_store(stored::SETTINGS.name, error, "The defaults are in use.");
    });
    let records = records.inspect_err(|error| {
        let consequence = "Agents see no site or local server until you allow it.";
        damage::report_store(stored::SITES.name, error, consequence);
    });
    let profile = Profile {
        id: profile_id(),
        browser_name: runtime::browser_name(),
        normalise: normalise_url,
    };
    let (settings, is_stopped) = settings.unwrap_or_else(|_| (Settings::default(), true));
    (Hub::new(profile, settings, records.ok()), is_stopped)
}

async fn load_settings() -> Result<(Settings, bool)> {
    let store = Store::open(&stored::SETTINGS).await?;
    let (id, settings, keys) =
        futures::try_join!(store.get(PROFILE_ID), store.get(SETTINGS), store.keys())?;
    match id {
        Some(id) => STATE.with_borrow_mut(|state| state.profile_id = id),
        None => store.put(PROFILE_ID, &profile_id()).await?,
    }
    STATE.with_borrow_mut(|state| state.settings = Some(Rc::new(store)));
    // The key alone says so, and a damaged record lifts no stop.
    Ok((settings.unwrap_or_default(), keys.iter().any(|key| key == CONTROL_STOPPED)))
}

async fn load_sites() -> Result<Vec<SiteRecord>> {
    let store = Store::open(&stored::SITES).await?;
    let in_place = |key: &str, record: SiteRecord| match *record.origin == *key {
        true => Ok(record),
        false => Err("it names another site".into()),
    };
    let records = store.all(in_place).await?;
    STATE.with_borrow_mut(|state| state.sites = Some(Rc::new(store)));
    let blocked = |key| SiteRecord {
        origin: Origin::from_key(key),
        rule: Some(Rule::Block),
        ..SiteRecord::default()
    };
    Ok(records.damaged.into_iter().map(blocked).chain(records.whole).collect())
}

pub async fn save(changes: Changes, asker: Option<Asker>) {
    match (write(changes).await, asker) {
        (outcome, Some(asker)) => {
            inbox::post(Mail::Answer(asker, outcome.map(|()| Json::of(&())).map_err(unstored)));
        }
        (Err(error), None) => log::error!("failed to store a site: {error}"),
        (Ok(()), None) => {}
    }
}

pub async fn save_recipes(changes: Changes, then: AfterSaving) {
    inbox::post(Event::Recipes(RecipeEvent::Saved(then, write(changes).await.map_err(unstored))));
}

fn unstored(error: Error) -> String {
    format!("The change is in force, but was not stored: {error}.")
}

async fn write(changes: Changes) -> Result<()> {
    let open = |store: &Option<Rc<Store>>| {
        store.clone().ok_or(Error("its store could not be opened".into()))
    };
    let (sites, settings) = STATE.with_borrow(|state| (open(&state.sites), open(&state.settings)));
    // All begin in this turn, so that a later change to the same site cannot be overtaken.
    let puts = changes.sites.iter().map(async |site| sites.clone()?.put(&site.origin, site).await);
    let deletes = changes.forgotten.iter().map(async |origin| sites.clone()?.delete(origin).await);
    let stop = changes.is_control_stopped.iter().map(async |is_stopped| match is_stopped {
        true => settings.clone()?.put(CONTROL_STOPPED, &true).await,
        false => settings.clone()?.delete(CONTROL_STOPPED).await,
    });
    let settings =
        changes.settings.iter().map(async |new| settings.clone()?.put(SETTINGS, new).await);
    futures::try_join!(
        try_join_all(puts),
        try_join_all(deletes),
        try_join_all(settings),
        try_join_all(stop),
        recipes::write(&changes.recipes)
    )?;
    Ok(())
}

pub async fn sleeping_frames() -> Vec<SleepingFrame> {
    session::get(SLEEPING_FRAMES).await.unwrap_or_default()
}

pub fn remember(frames: &[SleepingFrame]) {
    session::set(SLEEPING_FRAMES, &frames);
}

pub async fn control_memory() -> ControlMemory {
    session::get(CONTROL).await.unwrap_or_default()
}

pub fn keep_control(memory: &ControlMemory) {
    session::set(CONTROL, memory);
}
