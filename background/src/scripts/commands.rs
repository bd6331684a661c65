//! Answers `tabmux script`.

use tabmux_protocol::script::{Added, Draft, Listed, Listing, Review, ScriptReach};

use super::{catalog, install, registration, review};

/// What the gate, and perhaps the user, need to know of a script that a command has sent.
pub async fn examine(
    source: String,
    watching: bool,
    pass: Option<String>,
) -> Result<(Review, ScriptReach), String> {
    catalog::open().await?;
    let script = catalog::parse(&source)?;
    script.stopped_by.clone().map_or(Ok(()), Err)?;
    let review = review::of(Draft { source, ..Draft::default() }).await?;
    let previous = install::predecessor(&review.draft, &script)?;
    let replaces = previous.as_ref().map(|installed| &installed.script);
    let reach = catalog::with_passes(|passes| passes.reach(&script, replaces, pass.as_deref()));
    Ok((Review { watching, ..review }, reach))
}

pub async fn install_for_command(review: Review, trusts_saves: bool) -> Result<Added, String> {
    let script = install::install(review.draft).await?.script.clone();
    let (summary, pass) = (script.summary(), trusts_saves.then(catalog::random_token));
    if let Some(pass) = pass.clone() {
        catalog::with_passes(|passes| passes.grant(pass, script));
    }
    Ok(Added {
        summary,
        replaced: review.previous.is_some(),
        pass,
        blocked: registration::blocked(),
    })
}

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
    Ok(named.pop())
}
