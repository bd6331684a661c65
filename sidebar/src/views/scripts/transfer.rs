//! Scripts to and from files.

use tabmux_inspector::import;
use tabmux_protocol::script::{Bundle, Draft, PanelScriptRequest};

use super::{ask, review, review_of};
use crate::dom::{self, PickedFile};

pub async fn export(with_secrets: bool) -> Result<(), String> {
    let bundle: Bundle = ask(PanelScriptRequest::Export { with_secrets }).await?;
    let text = serde_json::to_string_pretty(&bundle).map_err(|error| error.to_string())?;
    dom::download("tabmux-userscripts.json", &text);
    Ok(())
}

/// Takes one script or an export. Each script gets a review of its own.
pub async fn import() -> Result<(), String> {
    let Some(file) = dom::pick_file(".js,.json").await else { return Ok(()) };
    let name = file.name.clone();
    let refuse = |why| format!("{name}: {why} Nothing was imported.");
    let mut reviews = Vec::new();
    for draft in drafts_in(file).map_err(refuse)? {
        reviews.push(review_of(Draft { replaces: None, ..draft }).await.map_err(refuse)?);
    }
    reviews.into_iter().for_each(|review| review::queue(review, review::Source::User));
    Ok(())
}

fn drafts_in(PickedFile { name, text }: PickedFile) -> Result<Vec<Draft>, String> {
    if !name.to_lowercase().ends_with(".json") {
        return Ok(vec![Draft { source: text, ..Draft::default() }]);
    }
    import::userscripts(&text)
        .map_err(|why| format!("This is not an export of userscripts: {why}."))
}
