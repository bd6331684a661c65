//! The stored settings and site records.

use std::{cell::RefCell, rc::Rc};

use futures::future::try_join_all;
use tabmux_browser::{Error, Result, Store, damage, runtime, session};
use tabmux_hub::{Asker, Changes, Hub, Profile, Sleeper};
use tabmux_protocol::{
    Json,
    site::{Rule, Settings, SiteRecord},
    stored::{self, Damage},
};

use crate::{report_error, worker};

const SETTINGS: &str = "settings";
const PROFILE_ID: &str = "profile-id";
const SLEEPERS: &str = "sleepers";

thread_local! {
    static SETTINGS_STORE: RefCell<Option<Rc<Store>>> = const { RefCell::new(None) };
    /// By origin.
    static SITES_STORE: RefCell<Option<Rc<Store>>> = const { RefCell::new(None) };
    static ID: RefCell<String> = RefCell::new(format!("{:06x}", (js_sys::Math::random() * f64::from(1 << 24)) as u32));
}

pub fn profile_id() -> String {
    ID.with_borrow(Clone::clone)
}

/// A store that cannot be read is left untouched.
pub async fn load_hub() -> Hub {
    let (settings, records) = futures::join!(load_settings(), load_sites());
    let settings = settings.inspect_err(|error| {
        report_unreadable(stored::SETTINGS.name, error, "The defaults are in use.");
    });
    let records = records.inspect_err(|error| {
        let consequence = "Agents see no site or local server until you allow it.";
        report_unreadable(stored::SITES.name, error, consequence);
    });
    let profile = Profile { id: profile_id(), browser_name: runtime::browser_name() };
    Hub::new(profile, settings.unwrap_or_default(), records.ok())
}

fn report_unreadable(database: &str, error: &Error, consequence: &str) {
    let message = format!("The stored {database} cannot be read: {error}. {consequence}");
    damage::report(Damage {
        database: database.into(),
        key: String::new(),
        message,
        can_delete: false,
    });
}

async fn load_settings() -> Result<Settings> {
    let store = Store::open(&stored::SETTINGS).await?;
    let (id, settings) = futures::try_join!(store.get(PROFILE_ID), store.get(SETTINGS))?;
    match id {
        Some(id) => ID.set(id),
        None => store.put(PROFILE_ID, &profile_id()).await?,
    }
    SETTINGS_STORE.set(Some(Rc::new(store)));
    Ok(settings.unwrap_or_default())
}

async fn load_sites() -> Result<Vec<SiteRecord>> {
    let store = Store::open(&stored::SITES).await?;
    let in_place = |key: &str, record: SiteRecord| match record.origin == key {
        true => Ok(record),
        false => Err("it names another site".into()),
    };
    let records = store.all(in_place).await?;
    SITES_STORE.set(Some(Rc::new(store)));
    let blocked = |origin| SiteRecord { origin, rule: Some(Rule::Block), ..SiteRecord::default() };
    Ok(records.damaged.into_iter().map(blocked).chain(records.whole).collect())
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
    let open = |store: &Option<Rc<Store>>| {
        store.clone().ok_or(Error("its store could not be opened".into()))
    };
    let (sites, settings) = (SITES_STORE.with_borrow(open), SETTINGS_STORE.with_borrow(open));
    // All begin in this turn, so that a later change to the same site cannot be overtaken.
    let puts = changes.sites.iter().map(async |site| sites.clone()?.put(&site.origin, site).await);
    let deletes = changes.forgotten.iter().map(async |origin| sites.clone()?.delete(origin).await);
    let settings =
        changes.settings.iter().map(async |new| settings.clone()?.put(SETTINGS, new).await);
    futures::try_join!(try_join_all(puts), try_join_all(deletes), try_join_all(settings))?;
    Ok(())
}

pub async fn sleepers() -> Vec<Sleeper> {
    session::get(SLEEPERS).await.unwrap_or_default()
}

pub fn remember(sleepers: &[Sleeper]) {
    session::set(SLEEPERS, &sleepers);
}
