//! Serves `tabmux script` and `propose_script`.

use std::rc::Rc;

use tabmux_hub::{Event, Installation, Installer, Proposal, ScriptEvent};
use tabmux_protocol::{
    CallId,
    script::{Added, Draft, Listed, Listing, Review, ScriptReach},
};
use tabmux_userscript::Script;

use super::{
    catalog::{self, Installed},
    install, registration, review, soundness,
};
use crate::inbox;

const SWITCHED_OFF: &str = "It is switched off: turn it on under Scripts in the panel.";

/// With the script that it would replace. One that cannot run is not worth the user's review.
async fn read(source: String) -> Result<(Review, Script, Option<Rc<Installed>>), String> {
    catalog::open().await?;
    let script = catalog::parse(&source)?;
    let has_code = soundness::check(&source, &script).await?;
    let draft = Draft { source, ..Draft::default() };
    let previous = install::predecessor(&draft, &script)?;
    Ok((review::of_checked(draft, &script, Ok(has_code)).await?, script, previous))
}

/// What the gate, and perhaps the user, need to know of a script that a command has sent.
pub async fn examine(
    source: String,
    watching: bool,
    pass: Option<String>,
) -> Result<(Review, ScriptReach), String> {
    let (review, script, previous) = read(source).await?;
    let replaces = previous.as_ref().map(|installed| &installed.script);
    let reach = catalog::with_passes(|passes| passes.reach(&script, replaces, pass.as_deref()));
    Ok((Review { watching, ..review }, reach))
}

pub async fn examine_proposal(call: CallId, source: String) {
    let proposal = read(source).await.map(|(review, script, previous)| {
        let replaced_sites = previous.map(|previous| previous.script.sites()).unwrap_or_default();
        Box::new(Proposal { review, sites: script.sites(), replaced_sites })
    });
    inbox::post(Event::Script(ScriptEvent::Examined(call, proposal)));
}

pub async fn install_approved(installer: Installer, review: Review, trusts_saves: bool) {
    let replaced = review.previous.is_some();
    let installation = install::install(review).await.map(|installed| {
        let Installed { record, script } = &*installed;
        let pass = trusts_saves.then(catalog::random_token);
        if let Some(pass) = pass.clone() {
            catalog::with_passes(|passes| passes.grant(pass, script.clone()));
        }
        let blocked = registration::blocked().map(|fix| format!("Userscripts may not run. {fix}"));
        let hindrance = blocked.or_else(|| (!record.enabled).then(|| SWITCHED_OFF.into()));
        let summary = script.summary();
        Box::new(Installation {
            id: record.id.clone(),
            revision: record.revision.clone(),
            added: Added { summary, replaced, pass, hindrance, ..Added::default() },
        })
    });
    inbox::post(Event::Script(ScriptEvent::Installed(installer, installation)));
}

/// With every error, for the gate to sift.
pub async fn list() -> Result<Listing, String> {
    catalog::open().await?;
    registration::refresh().await;
    let scripts = catalog::all().iter().map(|installed| installed.listed()).collect();
    Ok(Listing { scripts, blocked: registration::blocked() })
}

pub async fn remove_by_name(name: String) -> Result<Option<Listed>, String> {
    catalog::open().await?;
    let listed = catalog::all().into_iter().map(|installed| installed.listed());
    let mut named: Vec<_> = listed.filter(|it| *it.id == name || it.summary.name == name).collect();
    if named.len() > 1 {
        return Err(format!("Several scripts are named \"{name}\": give the id of one."));
    }
    if let Some(listed) = named.first() {
        install::remove(listed.id.clone()).await?;
    }
    // Its errors have not passed the gate.
    Ok(named.pop().map(|listed| Listed { errors: Vec::new(), ..listed }))
}
