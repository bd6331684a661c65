//! Changes to the installed scripts.

use std::{rc::Rc, sync::LazyLock};

use futures::{channel::oneshot, lock::Mutex};
use tabmux_browser::user_scripts;
use tabmux_protocol::{
    ScriptId,
    script::{Draft, Review},
};
use tabmux_userscript::{Script, clean, fingerprint};
use wasm_bindgen_futures::spawn_local;

use super::{
    catalog::{self, Installed, Record, random_token},
    download, errors, live, registration, values,
};

const OVERTAKEN: &str = "A script of this name was installed, changed or deleted during the review, \
    so this one is not installed. Try again.";

/// The installed script that a draft would replace.
pub fn predecessor(draft: &Draft, script: &Script) -> Result<Option<Rc<Installed>>, String> {
    let namesake = catalog::find(|installed| installed.script.is_same_as(script));
    let edited = draft.replaces.as_ref().and_then(|id| catalog::get(id).ok());
    match (edited, namesake) {
        (Some(edited), Some(other)) if edited.record.id != other.record.id => {
            Err(format!("Another script is named \"{}\": change the @name.", script.name))
        }
        (edited, namesake) => Ok(edited.or(namesake)),
    }
}

/// Once this succeeds, the next page load runs the script, unless it is switched off or the browser
/// forbids all scripts.
pub async fn install(review: Review) -> Result<Rc<Installed>, String> {
    let (draft, reviewed) = (review.draft, review.previous.map(|previous| previous.fingerprint));
    let script = catalog::parse(&draft.source)?;
    let previous = predecessor(&draft, &script)?;
    let url = draft.url.clone().or_else(|| previous.as_ref()?.record.url.clone());
    let libraries = download::libraries(&script, url.as_deref(), previous.as_deref()).await?;
    change(async move {
        // Looked up again: another change may have come first during the review or the downloads.
        let previous = predecessor(&draft, &script)?;
        if previous.as_ref().map(|previous| fingerprint(&previous.record.source)) != reviewed {
            return Err(OVERTAKEN.into());
        }
        let id = previous.as_ref().map(|previous| previous.record.id.clone());
        let record = Record {
            id: id.unwrap_or_else(|| short_token().into()),
            revision: short_token(),
            secret: random_token(),
            source: clean(&draft.source),
            libraries,
            url,
            edited: is_edited(&draft, previous.as_deref()),
            enabled: !draft.disabled && previous.is_none_or(|previous| previous.record.enabled),
        };
        values::import(&record.id, draft.values).await?;
        put(Installed { record, script }).await
    })
    .await
}

/// A file in the place of a download is as much the user's own as a text from the editor.
fn is_edited(draft: &Draft, previous: Option<&Installed>) -> bool {
    let inherits = |previous: &Installed| match previous.record.source == clean(&draft.source) {
        true => previous.record.edited,
        false => previous.download_url().is_some(),
    };
    draft.edited || (draft.url.is_none() && previous.is_some_and(inherits))
}

pub async fn switch(id: ScriptId, enabled: bool) -> Result<(), String> {
    change(async move {
        let old = catalog::get(&id)?;
        if old.record.enabled != enabled {
            catalog::with_passes(|passes| passes.revoke(&old.script));
            let (revision, secret) = (short_token(), random_token());
            let record = Record { enabled, revision, secret, ..old.record.clone() };
            put(Installed { record, script: old.script.clone() }).await?;
        }
        Ok(())
    })
    .await
}

pub async fn remove(id: ScriptId) -> Result<(), String> {
    change(async move {
        let removed = catalog::get(&id)?;
        catalog::with_passes(|passes| passes.revoke(&removed.script));
        catalog::delete(&id).await?;
        registration::follow_catalog().await?;
        user_scripts::forget_world(&id);
        user_scripts::forget_world(&live::second_world(&id));
        values::clear(&id).await
    })
    .await
}

pub async fn reinstate(id: ScriptId) -> Result<(), String> {
    change(async move {
        let stored: Record = catalog::open().await?.get(&id).await?.ok_or("Its record is gone.")?;
        let record = Record { revision: short_token(), secret: random_token(), ..stored };
        put(Installed { script: catalog::parse(&record.source)?, record }).await.map(drop)
    })
    .await
}

async fn put(installed: Installed) -> Result<Rc<Installed>, String> {
    let installed = Rc::new(installed);
    catalog::put(installed.clone()).await?;
    let refusals = registration::follow_catalog().await?;
    errors::forget_replaced();
    refusals.get(&installed.record.id).cloned().map_or(Ok(installed), Err)
}

/// Makes one change at a time, and each to its end even if its request is withdrawn.
async fn change<T: 'static>(work: impl Future<Output = T> + 'static) -> T {
    static TURN: LazyLock<Mutex<()>> = LazyLock::new(Mutex::default);
    let (done, outcome) = oneshot::channel();
    spawn_local(async move {
        let _turn = TURN.lock().await;
        drop(done.send(work.await));
    });
    outcome.await.expect("the task runs to its end")
}

fn short_token() -> String {
    random_token()[24..].into()
}
