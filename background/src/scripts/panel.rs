//! Answers the Scripts view.

use tabmux_protocol::{
    Json, mask,
    script::{Bundle, Draft, PanelScriptRequest},
};

use super::{catalog, errors, install, registration, review, values};

pub async fn from_panel(request: PanelScriptRequest) -> Result<Json, String> {
    use PanelScriptRequest::*;
    catalog::open().await?;
    Ok(match request {
        Refresh => Json::of(&registration::refresh().await),
        Review(draft) => Json::of(&review::of(draft).await?),
        Download(url) => Json::of(&review::of_url(url).await?),
        CheckUpdate(id) => Json::of(&review::of_update(&*catalog::get(&id)?).await?),
        Install(review) => Json::of(&install::install(*review).await?.record.id),
        Source(id) => Json::of(&catalog::get(&id)?.record.source),
        Switch { id, on } => Json::of(&install::switch(id, on).await?),
        Remove(id) => Json::of(&install::remove(id).await?),
        Reinstate(id) => Json::of(&install::reinstate(id).await?),
        ClearErrors(id) => Json::of(&errors::clear(&*catalog::get(&id)?)),
        Export { with_secrets } => Json::of(&export(with_secrets).await?),
    })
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
            edited: record.edited,
            replaces: None,
        });
    }
    Ok(Bundle { version: Bundle::VERSION, userscripts })
}
