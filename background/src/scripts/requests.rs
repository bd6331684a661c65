//! Answers the CLI and the panel.

use tabmux_protocol::{
    Json, mask,
    script::{Added, Bundle, Draft, Listed, Listing, PanelScriptRequest, Review, ScriptRequest},
};

use super::{approval, catalog, errors, install, registration, review, values};

/// The future is dropped if the command withdraws its request.
pub async fn from_cli(request: ScriptRequest, trust_cli: bool) -> Result<Json, String> {
    catalog::open().await?;
    Ok(match request {
        ScriptRequest::Add { source, watching, pass } => {
            Json::of(&add(source, watching, pass, trust_cli).await?)
        }
        ScriptRequest::List => {
            registration::refresh().await;
            let scripts = catalog::all().iter().map(|installed| installed.listed()).collect();
            Json::of(&Listing { scripts, blocked: registration::blocked() })
        }
        ScriptRequest::Remove(name) => Json::of(&remove_by_name(&name).await?),
    })
}

pub async fn from_panel(request: PanelScriptRequest) -> Result<Json, String> {
    use PanelScriptRequest::*;
    catalog::open().await?;
    Ok(match request {
        Refresh => Json::of(&registration::refresh().await),
        Review(draft) => Json::of(&review::of(draft).await?),
        Download(url) => Json::of(&review::of_url(url).await?),
        CheckUpdate(id) => Json::of(&review::of_update(&*catalog::get(&id)?).await?),
        ReviewCommand(ticket) => Json::of(&approval::review(&ticket)?),
        DecideCommand { ticket, decision } => Json::of(&approval::decide(&ticket, decision)?),
        Install(draft) => Json::of(&install::install(draft).await?.record.id),
        Source(id) => Json::of(&catalog::get(&id)?.record.source),
        Switch { id, on } => Json::of(&install::switch(id, on).await?),
        Remove(id) => Json::of(&install::remove(id).await?),
        ClearErrors(id) => Json::of(&errors::clear(&*catalog::get(&id)?)),
        Export { with_secrets } => Json::of(&export(with_secrets).await?),
    })
}

async fn add(
    source: String,
    watching: bool,
    mut pass: Option<String>,
    trust_cli: bool,
) -> Result<Added, String> {
    let script = catalog::parse(&source)?;
    script.stopped_by.clone().map_or(Ok(()), Err)?;
    let draft = Draft { source, ..Draft::default() };
    let previous = install::predecessor(&draft, &script)?;
    // A script inherits the stored values of the one that it replaces.
    let is_loopback =
        script.is_loopback() && previous.as_ref().is_none_or(|old| old.script.is_loopback());
    let is_covered = pass.as_ref().is_some_and(|pass| approval::is_covered(pass, &script));
    if !(trust_cli || is_loopback || is_covered) {
        let review = Review { watching, ..review::of(draft.clone()).await? };
        pass = approval::ask(review, &script).await?;
    }
    let summary = install::install(draft).await?.script.summary();
    Ok(Added { summary, replaced: previous.is_some(), pass, blocked: registration::blocked() })
}

async fn remove_by_name(name: &str) -> Result<Option<Listed>, String> {
    let listed = catalog::all().into_iter().map(|installed| installed.listed());
    let mut named: Vec<_> =
        listed.filter(|listed| listed.id == name || listed.summary.name == name).collect();
    if named.len() > 1 {
        return Err(format!("Several scripts are named \"{name}\": give the id of one."));
    }
    if let Some(listed) = named.first() {
        install::remove(listed.id.clone()).await?;
    }
    Ok(named.pop())
}

async fn export(with_secrets: bool) -> Result<Bundle, String> {
    let mut userscripts = Vec::new();
    for installed in catalog::all() {
        let record = &installed.record;
        let (url, values) = match with_secrets {
            true => (record.url.clone(), values::export(&record.id).await?),
            false => (record.url.as_deref().map(mask::url), Default::default()),
        };
        userscripts.push(Draft {
            source: record.source.clone(),
            url,
            disabled: !record.enabled,
            values,
            replaces: None,
        });
    }
    Ok(Bundle { version: Bundle::VERSION, userscripts })
}
