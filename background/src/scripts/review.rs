//! What the user is shown before a script is installed.

use std::collections::BTreeSet;

use tabmux_browser::tabs;
use tabmux_protocol::{
    Origin,
    script::{Draft, Review},
};
use tabmux_userscript::{Scope, Script, version, version_in};

use super::{
    catalog::{self, Installed, compile_regex},
    download, install, soundness,
};

const OFFERED_ORIGINS: usize = 20;
/// A page chooses its URL, and a regular expression may be slow on a long one.
const MATCHED_URL_BYTES: usize = 512;

/// The user may store a script that cannot run yet, though not in the place of one that can.
pub async fn of(draft: Draft) -> Result<Review, String> {
    let script = catalog::parse(&draft.source)?;
    let checked = soundness::check(&draft.source, &script).await;
    of_checked(draft, &script, checked).await
}

pub async fn of_checked(
    draft: Draft,
    script: &Script,
    checked: Result<bool, String>,
) -> Result<Review, String> {
    let previous = install::predecessor(&draft, script)?;
    soundness::protect(previous.as_deref(), checked).await?;
    Ok(Review {
        draft,
        summary: script.summary(),
        widens: previous.as_ref().is_none_or(|previous| !script.is_within(&previous.script)),
        previous: previous.map(|previous| previous.as_previous()),
        origins: origins_to_offer(&script.scope).await,
        ..Review::default()
    })
}

pub async fn of_url(url: String) -> Result<Review, String> {
    let source = download::script(&url).await?;
    of(Draft { source, url: Some(url.trim().into()), ..Draft::default() }).await
}

/// `None` if there is no newer version.
pub async fn of_update(installed: &Installed) -> Result<Option<Review>, String> {
    let Installed { record, script } = installed;
    let url = installed.download_url().ok_or("The script has no @downloadURL.")?;
    let is_newer = |source: &str, url: &str| {
        let offered = version_in(source).ok_or_else(|| format!("{url} has no @version."))?;
        Ok::<_, String>(version::compare(&offered, &script.version).is_gt())
    };
    if let Some(header_url) = script.update_url.as_ref().filter(|header_url| *header_url != url)
        && !is_newer(&download::script(header_url).await?, header_url)?
    {
        return Ok(None);
    }
    let source = download::script(url).await?;
    if !is_newer(&source, url)? {
        return Ok(None);
    }
    let replaces = Some(record.id.clone());
    let review = of(Draft { source, url: Some(url.clone()), replaces, ..Draft::default() }).await;
    review.map(Some).map_err(|why| format!("{url}: {why}"))
}

/// Those that the patterns name, and those of the open tabs that they match.
async fn origins_to_offer(scope: &Scope) -> Vec<Origin> {
    let [includes, excludes] = scope.regexes().map(|regexes| {
        Vec::from_iter(regexes.iter().filter_map(|(regex, flags)| compile_regex(regex, flags).ok()))
    });
    let matches = |url: &String| {
        let url = &url[..url.floor_char_boundary(MATCHED_URL_BYTES)];
        includes.iter().any(|regex| regex.test(url))
            && !excludes.iter().any(|regex| regex.test(url))
    };
    let urls = tabs::all().await.unwrap_or_default().into_iter().filter_map(|tab| tab.url);
    let open = urls.filter(matches).filter_map(|url| Origin::of_url(&url));
    let origins: BTreeSet<_> =
        scope.origins().iter().filter_map(|url| Origin::of_url(url)).chain(open).collect();
    origins.into_iter().filter(|origin| !origin.is_loopback()).take(OFFERED_ORIGINS).collect()
}
