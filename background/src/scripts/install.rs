//! Changes to the installed scripts.

use std::{rc::Rc, sync::LazyLock};

use futures::{channel::oneshot, lock::Mutex};
use tabmux_browser::user_scripts;
use tabmux_protocol::{ScriptId, script::Draft};
use tabmux_userscript::{Script, clean};
use wasm_bindgen_futures::spawn_local;

use super::{
    catalog::{self, Installed, Record, random_token},
    download, errors, live, registration, values,
};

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

/// Once this succeeds, the next page load runs the script, unless the browser forbids all scripts.
pub async fn install(draft: Draft) -> Result<Rc<Installed>, String> {
    let script = catalog::parse(&draft.source)?;
    let previous = predecessor(&draft, &script)?;
    let url = draft.url.clone().or_else(|| previous.as_ref()?.record.url.clone());
    let libraries = download::libraries(&script, url.as_deref(), previous.as_deref()).await?;
    change(async move {
        // Looked up again: another change may have come first during the downloads.
        let id = predecessor(&draft, &script)?.map(|previous| previous.record.id.clone());
        let record = Record {
            id: id.unwrap_or_else(|| short_token().into()),
            revision: short_token(),
            secret: random_token(),
            source: clean(&draft.source),
            libraries,
            url,
            enabled: !draft.disabled,
        };
        values::import(&record.id, draft.values).await?;
        put(Installed { record, script }).await
    })
    .await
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
