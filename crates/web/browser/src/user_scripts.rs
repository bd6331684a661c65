//! `chrome.userScripts`, which works only after the user allows it: in Chrome by a switch, in
//! Firefox as an optional permission.

use std::collections::BTreeSet;

use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};
use tabmux_protocol::TabId;

use crate::{
    api::{Result, call, call_and_forget, lookup},
    runtime,
    scripting::PAGE_SCRIPT,
};

#[derive(Clone, Debug, PartialEq)]
pub enum World {
    Page,
    /// The one that scripts get by default. `eval` is forbidden there.
    Shared,
    /// One with this name. `eval` is permitted there.
    Own(String),
}

/// Texts that run one after the other, each whether or not the one before has failed.
#[derive(Clone, Debug)]
pub struct Injection {
    pub world: World,
    /// Never files: Chrome runs a file once in a document, whichever worlds ask for it.
    pub texts: Vec<String>,
    /// `document_start`, `document_end` or `document_idle`.
    pub run_at: &'static str,
}

/// Where a registered script runs.
pub struct Pages {
    pub matches: BTreeSet<String>,
    pub exclude_matches: BTreeSet<String>,
    pub exclude_globs: BTreeSet<String>,
    pub all_frames: bool,
}

/// What the last text came to in one document.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluated {
    pub document_id: String,
    #[serde(default)]
    pub result: Value,
}

impl World {
    /// Gives the world its policy, and lets it open ports to the worker.
    ///
    /// Chrome stores this, but does not pass it to a process that started before the extension, and
    /// takes a repeated setting for no change. So it is done at each start, with a new nonce.
    pub async fn configure(&self) -> Result<()> {
        let policy = format!("script-src 'self' 'nonce-{}'", js_sys::Date::now());
        let mut settings = match self {
            Self::Page => return Ok(()),
            Self::Shared => json!({ "csp": policy }),
            Self::Own(name) => json!({ "worldId": name, "csp": format!("{policy} 'unsafe-eval'") }),
        };
        settings["messaging"] = json!(true);
        call::<IgnoredAny>("userScripts.configureWorld", &[settings]).await.map(drop)
    }
}

impl Injection {
    fn options(&self) -> Value {
        let mut js: Vec<_> = self.texts.iter().map(|code| json!({ "code": code })).collect();
        match &self.world {
            World::Page => {
                // The stub could not tell whose tool it is: only the stack of the call says so.
                js.insert(0, json!({ "file": PAGE_SCRIPT }));
                json!({ "js": js, "world": "MAIN" })
            }
            World::Shared => json!({ "js": js, "world": "USER_SCRIPT" }),
            World::Own(name) => json!({ "js": js, "world": "USER_SCRIPT", "worldId": name }),
        }
    }

    /// Makes it run in each page that loads from now on.
    pub async fn register(&self, id: &str, pages: &Pages) -> Result<()> {
        let mut script = self.options();
        script["id"] = json!(id);
        let Pages { matches, exclude_matches, exclude_globs, all_frames } = pages;
        let lists = [
            ("matches", matches),
            ("excludeMatches", exclude_matches),
            ("excludeGlobs", exclude_globs),
        ];
        for (name, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
            script[name] = json!(list);
        }
        script["allFrames"] = json!(all_frames);
        script["runAt"] = json!(self.run_at);
        call::<IgnoredAny>("userScripts.register", &[json!([script])]).await.map(drop)
    }

    /// Runs it now, in one document of the tab or in all. Fails in a Firefox without `execute`,
    /// where a script starts with the next page load instead.
    pub async fn execute(&self, tab: TabId, document: Option<&str>) -> Result<Vec<Evaluated>> {
        let mut injection = self.options();
        injection["injectImmediately"] = json!(self.run_at == "document_start");
        injection["target"] = match document {
            Some(document) => json!({ "tabId": tab, "documentIds": [document] }),
            None => json!({ "tabId": tab, "allFrames": true }),
        };
        call("userScripts.execute", &[injection]).await
    }
}

pub async fn is_allowed() -> bool {
    // The namespace stays behind when the switch goes off, so only a call can tell.
    call::<IgnoredAny>("userScripts.getScripts", &[json!({ "ids": ["none"] })]).await.is_ok()
}

pub async fn registered_ids() -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Registered {
        id: String,
    }
    let scripts: Vec<Registered> = call("userScripts.getScripts", &[]).await?;
    Ok(scripts.into_iter().map(|script| script.id).collect())
}

pub async fn unregister(id: &str) -> Result<()> {
    call::<IgnoredAny>("userScripts.unregister", &[json!({ "ids": [id] })]).await.map(drop)
}

/// The browser keeps the settings of only so many worlds.
pub fn forget_world(name: &str) {
    call_and_forget("userScripts.resetWorldConfiguration", &[json!(name)]);
}

/// What the user must do before userscripts can run.
pub fn how_to_allow() -> String {
    match runtime::is_firefox() {
        true => "Open about:addons, choose Tabmux, and under Permissions turn on \"Allow \
                 unverified third-party scripts to access your data\"."
            .into(),
        false => format!(
            "Open {} and turn on \"Allow user scripts\" (before Chrome 138: \"Developer mode\").",
            details_page()
        ),
    }
}

/// Takes the user there. Needs a click.
pub fn ask_to_allow() {
    match runtime::is_firefox() {
        true => {
            call_and_forget("permissions.request", &[json!({ "permissions": ["userScripts"] })])
        }
        false => call_and_forget("tabs.create", &[json!({ "url": details_page() })]),
    }
}

/// Turns the tab of a `.user.js` file into one of the extension's pages.
pub fn show_in_tab(tab: TabId, url: &str) {
    call_and_forget("tabs.update", &[json!(tab), json!({ "url": url })]);
}

fn details_page() -> String {
    format!("chrome://extensions/?id={}", lookup("runtime.id").as_string().unwrap_or_default())
}
