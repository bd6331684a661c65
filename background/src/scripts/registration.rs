//! Keeps the browser's registrations equal to the enabled scripts.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};

use futures::lock::Mutex;
use gloo_timers::future::TimeoutFuture;
use tabmux_browser::{
    session,
    user_scripts::{self, Injection, Pages, World},
};
use tabmux_protocol::ScriptId;
use tabmux_userscript::RunAt;
use wasm_bindgen_futures::spawn_local;

use super::{
    announce_change,
    catalog::{self, Installed},
    download, errors, instances, live,
};

/// No event says that the user has turned the switch on.
const SWITCH_POLL_MS: u32 = 1_000;
/// A script in the page's world has a second registration, which passes on its errors.
const REPORTER: &str = "-reporter";
const BLOCKED_KEY: &str = "userscripts-blocked";
const RESCUED_KEY: &str = "userscripts-rescued";

thread_local! {
    static BLOCKED: Cell<bool> = const { Cell::new(false) };
    /// Pages may have loaded while the browser ran no script, registered or not.
    static MISSED_PAGES: Cell<bool> = const { Cell::new(false) };
    static WORLDS_CONFIGURED: Cell<bool> = const { Cell::new(false) };
    /// The revisions that open tabs may be running.
    static LIVE: RefCell<BTreeSet<String>> = RefCell::default();
    static POLLING: Cell<bool> = const { Cell::new(false) };
}

/// How to let userscripts run, while the browser does not.
pub fn blocked() -> Option<String> {
    BLOCKED.get().then(user_scripts::how_to_allow)
}

/// The user may have moved the switch since the last worker looked.
pub async fn start() -> Result<(), String> {
    if session::get(BLOCKED_KEY).await == Some(true) {
        MISSED_PAGES.set(true);
    }
    follow_catalog().await.map(drop)
}

/// Notices that the user has moved the switch.
pub async fn refresh() {
    if user_scripts::is_allowed().await == BLOCKED.get()
        && let Err(error) = follow_catalog().await
    {
        log::error!("failed to register the userscripts: {error}");
    }
}

/// Also brings the open tabs up to date. Gives the reason for each script that the browser refused.
pub async fn follow_catalog() -> Result<BTreeMap<ScriptId, String>, String> {
    static TURN: LazyLock<Mutex<()>> = LazyLock::new(Mutex::default);
    let _turn = TURN.lock().await;
    catalog::open().await?;
    instances::retire_replaced();
    let registered = user_scripts::registered_ids().await;
    BLOCKED.set(registered.is_err());
    session::set(BLOCKED_KEY, &registered.is_err());
    let enabled = catalog::all().into_iter().filter(|installed| installed.record.enabled);
    let live: BTreeSet<_> = enabled.map(|installed| installed.record.revision.clone()).collect();
    let retired = &LIVE.replace(live.clone()) - &live;
    let refusals = match registered {
        Ok(registered) => reconcile(registered, retired).await,
        Err(_) => {
            MISSED_PAGES.set(true);
            spawn_local(live::update_tabs(retired, Vec::new()));
            spawn_local(poll_switch());
            Ok(BTreeMap::new())
        }
    };
    announce_change();
    refusals
}

async fn reconcile(
    registered: Vec<String>,
    mut retired: BTreeSet<String>,
) -> Result<BTreeMap<ScriptId, String>, String> {
    if !WORLDS_CONFIGURED.get() {
        configure_worlds().await?;
        WORLDS_CONFIGURED.set(true);
    }
    for id in &registered {
        let revision = id.trim_end_matches(REPORTER);
        if catalog::running(revision).is_none() {
            user_scripts::unregister(id).await?;
            retired.insert(revision.to_owned());
        }
    }
    let (mut started, mut refusals) = (Vec::new(), BTreeMap::new());
    let missed_pages = MISSED_PAGES.take();
    for installed in catalog::all() {
        let is_new = !registered.contains(&installed.record.revision);
        if installed.record.enabled && (is_new || missed_pages) {
            match register(&installed, &registered).await {
                Ok(injections) => started.push(live::Start::everywhere(installed, injections)),
                Err(error) => {
                    let message = format!("The browser refused the script: {error}");
                    errors::record(&installed, &message, None, None);
                    refusals.insert(installed.record.id.clone(), message);
                }
            }
        }
    }
    spawn_local(live::update_tabs(retired, started));
    Ok(refusals)
}

/// The first time in a run of the browser, this also starts the scripts that came too early for it.
async fn configure_worlds() -> Result<(), String> {
    World::Shared.configure().await?;
    let is_first = session::get::<bool>(RESCUED_KEY).await.is_none();
    let mut stranded = Vec::new();
    for installed in catalog::all() {
        if installed.record.enabled && installed.script.grants.own_world {
            World::Own(installed.record.id.to_string()).configure().await?;
            if is_first {
                let injection = script_injection(&installed).await?;
                stranded.push(live::Start::where_stranded(installed, injection));
            }
        }
    }
    session::set(RESCUED_KEY, &true);
    spawn_local(live::update_tabs(BTreeSet::new(), stranded));
    Ok(())
}

async fn register(installed: &Installed, registered: &[String]) -> Result<Vec<Injection>, String> {
    let Installed { record, script } = installed;
    let injection = script_injection(installed).await?;
    injection.world.configure().await?;
    let mut parts = Vec::new();
    if !script.grants.own_world {
        let texts = vec![launcher(installed, "userscript-reporter.js").await?];
        let reporter = Injection { world: World::Shared, texts, run_at: "document_start" };
        parts.push((format!("{}{REPORTER}", record.revision), reporter));
    }
    parts.push((record.revision.clone(), injection));
    let (exclude_matches, exclude_globs) = script.scope.browser_exclusions();
    let (matches, all_frames) = (script.scope.browser_patterns(), !script.scope.top_only);
    let pages = Pages { matches, exclude_matches, exclude_globs, all_frames };
    for (id, injection) in parts.iter().filter(|(id, _)| !registered.contains(id)) {
        injection.register(id, &pages).await?;
    }
    Ok(parts.into_iter().map(|(_, injection)| injection).collect())
}

async fn script_injection(installed: &Installed) -> Result<Injection, String> {
    let (world, runtime) = match installed.script.grants.own_world {
        true => (World::Own(installed.record.id.to_string()), "userscript-granted.js"),
        false => (World::Page, "userscript-page.js"),
    };
    let run_at = match installed.script.run_at {
        RunAt::Start => "document_start",
        RunAt::End => "document_end",
        RunAt::Idle => "document_idle",
    };
    let texts = vec![launcher(installed, runtime).await?, installed.program().body()];
    Ok(Injection { world, texts, run_at })
}

async fn launcher(installed: &Installed, runtime: &str) -> Result<String, String> {
    let runtime = download::own_file(runtime).await?;
    Ok(installed.program().launcher(&runtime, &installed.record.secret))
}

async fn poll_switch() {
    if POLLING.replace(true) {
        return;
    }
    while BLOCKED.get() && catalog::find(|installed| installed.record.enabled).is_some() {
        TimeoutFuture::new(SWITCH_POLL_MS).await;
        refresh().await;
    }
    POLLING.set(false);
}
