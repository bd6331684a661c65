//! The installed scripts, in memory and in their store.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use futures::{
    FutureExt,
    future::{LocalBoxFuture, Shared},
};
use serde::{Deserialize, Serialize};
use tabmux_browser::Store;
use tabmux_protocol::{
    ScriptId,
    script::{Listed, Previous},
    stored,
};
use tabmux_userscript::{Passes, Script, fingerprint, program::Program};
use wasm_bindgen::prelude::*;

use super::errors;

/// Stored, so a new field needs a default.
#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub id: ScriptId,
    /// New at each change, so that what still runs in old pages can be told from what is installed.
    pub revision: String,
    /// Known only to this revision's own world, which proves itself with it: Chrome does not say
    /// which world opened a port.
    pub secret: String,
    pub source: String,
    /// The text of each `@require`.
    pub libraries: Vec<String>,
    /// Where it was downloaded.
    pub url: Option<String>,
    pub enabled: bool,
    /// Its text has changes of the user's own, which a download would undo.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub edited: bool,
}

pub struct Installed {
    pub record: Record,
    pub script: Script,
}

type Opening = Shared<LocalBoxFuture<'static, Result<Rc<Store>, String>>>;

thread_local! {
    static INSTALLED: RefCell<BTreeMap<ScriptId, Rc<Installed>>> = RefCell::default();
    static PASSES: RefCell<Passes> = RefCell::default();
    static OPENING: Opening = load().boxed_local().shared();
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = crypto, js_name = randomUUID)]
    pub fn random_token() -> String;

    #[wasm_bindgen(catch, js_name = RegExp)]
    pub fn compile_regex(source: &str, flags: &str) -> Result<js_sys::RegExp, JsValue>;
}

impl Installed {
    pub fn program(&self) -> Program<'_> {
        let Record { id, revision, source, libraries, .. } = &self.record;
        Program { script: &self.script, source, libraries, id, revision }
    }

    pub fn listed(&self) -> Listed {
        let Record { id, enabled, .. } = &self.record;
        let (summary, errors) = (self.script.summary(), errors::of(self));
        Listed { id: id.clone(), enabled: *enabled, summary, errors }
    }

    pub fn as_previous(&self) -> Previous {
        let Record { source, enabled, edited, .. } = &self.record;
        let (summary, fingerprint) = (self.script.summary(), fingerprint(source));
        Previous { summary, fingerprint, enabled: *enabled, edited: *edited }
    }

    pub fn download_url(&self) -> Option<&String> {
        let Script { download_url, update_url, .. } = &self.script;
        download_url.as_ref().or(self.record.url.as_ref()).or(update_url.as_ref())
    }
}

pub fn with_passes<T>(act: impl FnOnce(&mut Passes) -> T) -> T {
    PASSES.with_borrow_mut(act)
}

pub fn parse(source: &str) -> Result<Script, String> {
    Script::parse(source, |regex| compile_regex(regex, "i").is_ok())
}

/// The functions that do not wait see nothing until this has finished.
pub async fn open() -> Result<Rc<Store>, String> {
    OPENING.with(Clone::clone).await
}

async fn load() -> Result<Rc<Store>, String> {
    let store = Store::open(&stored::USERSCRIPTS).await?;
    let install = |id: &str, record: Record| match *record.id == *id {
        true => Ok(Rc::new(Installed { script: parse(&record.source)?, record })),
        false => Err("it has another script's id".into()),
    };
    store.all(install).await?.whole.into_iter().for_each(remember);
    Ok(Rc::new(store))
}

fn remember(installed: Rc<Installed>) {
    INSTALLED.with_borrow_mut(|all| all.insert(installed.record.id.clone(), installed));
}

pub async fn put(installed: Rc<Installed>) -> Result<(), String> {
    open().await?.put(&installed.record.id, &installed.record).await?;
    remember(installed);
    Ok(())
}

pub async fn delete(id: &ScriptId) -> Result<(), String> {
    open().await?.delete(id).await?;
    INSTALLED.with_borrow_mut(|all| all.remove(id));
    Ok(())
}

/// By name.
pub fn all() -> Vec<Rc<Installed>> {
    let mut all: Vec<_> = INSTALLED.with_borrow(|all| all.values().cloned().collect());
    all.sort_by_cached_key(|installed| installed.script.name.to_lowercase());
    all
}

pub fn get(id: &ScriptId) -> Result<Rc<Installed>, String> {
    find(|installed| installed.record.id == *id).ok_or("That script is no longer installed.".into())
}

pub fn find(wanted: impl Fn(&Installed) -> bool) -> Option<Rc<Installed>> {
    INSTALLED.with_borrow(|all| all.values().find(|installed| wanted(installed)).cloned())
}

/// The script of this revision, if that is the one that should be running.
pub fn running(revision: &str) -> Option<Rc<Installed>> {
    find(|installed| installed.record.enabled && installed.record.revision == revision)
}
