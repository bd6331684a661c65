//! The stored settings and site records.

use std::{cell::RefCell, rc::Rc};

use futures::future::try_join_all;
use tabmux_browser::{Error, Result, Store, runtime, session};
use tabmux_hub::{Asker, Changes, Hub, Profile, Sleeper};
use tabmux_protocol::{
    Json,
    site::{Settings, SiteRecord},
};

use crate::{report_error, worker};

const VERSION: u32 = 1;
const SETTINGS: &str = "settings";
const PROFILE_ID: &str = "profile-id";
const SLEEPERS: &str = "sleepers";

struct Stores {
    settings: Store,
    /// By origin.
    sites: Store,
}

thread_local! {
    static STORES: RefCell<Option<Rc<Stores>>> = const { RefCell::new(None) };
    static ID: RefCell<String> = RefCell::new(format!("{:06x}", (js_sys::Math::random() * f64::from(1 << 24)) as u32));
}

pub fn profile_id() -> String {
    ID.with_borrow(Clone::clone)
}

/// If the stores cannot be read, they are left untouched and Tabmux runs with its defaults.
pub async fn load_hub() -> Hub {
    let (settings, records) = load().await.unwrap_or_else(|error| {
        report_error("to read its settings", error);
        Default::default()
    });
    Hub::new(Profile { id: profile_id(), browser_name: runtime::browser_name() }, settings, records)
}

async fn load() -> Result<(Settings, Vec<SiteRecord>)> {
    let (settings, sites) =
        futures::try_join!(Store::open("settings", VERSION), Store::open("sites", VERSION))?;
    let (id, values, records) =
        futures::try_join!(settings.get(PROFILE_ID), settings.get(SETTINGS), sites.all())?;
    match id {
        Some(id) => ID.set(id),
        None => settings.put(PROFILE_ID, &profile_id()).await?,
    }
    STORES.set(Some(Rc::new(Stores { settings, sites })));
    Ok((values.unwrap_or_default(), records))
}

pub async fn save(changes: Changes, asker: Option<Asker>) {
    match (write(changes).await, asker) {
        (Ok(()), Some(asker)) => worker::answer(asker, Ok(Json::of(&()))),
        (Err(error), Some(asker)) => worker::answer(
            asker,
            Err(format!("The change is in force, but was not stored: {error}.")),
        ),
        (Err(error), None) => report_error("to store a site", error),
        (Ok(()), None) => {}
    }
}

async fn write(changes: Changes) -> Result<()> {
    let stores =
        STORES.with_borrow(Clone::clone).ok_or(Error("the stores could not be opened".into()))?;
    // All begin in this turn, so that a later change to the same site cannot be overtaken.
    let puts = changes.sites.iter().map(|record| stores.sites.put(&record.origin, record));
    let deletes = changes.forgotten.iter().map(|origin| stores.sites.delete(origin));
    let settings = changes.settings.iter().map(|settings| stores.settings.put(SETTINGS, settings));
    futures::try_join!(try_join_all(puts), try_join_all(deletes), try_join_all(settings))?;
    Ok(())
}

pub async fn sleepers() -> Vec<Sleeper> {
    session::get(SLEEPERS).await.unwrap_or_default()
}

pub fn remember(sleepers: &[Sleeper]) {
    session::set(SLEEPERS, &sleepers);
}
