//! Scripts to and from files.

use tabmux_protocol::script::{Bundle, Draft, PanelScriptRequest};

use super::{ask, review, review_of};
use crate::dom::{self, PickedFile};

pub async fn export() -> Result<(), String> {
    let bundle: Bundle = ask(PanelScriptRequest::Export).await?;
    let text = serde_json::to_string_pretty(&bundle).map_err(|error| error.to_string())?;
    dom::download("tabmux-userscripts.json", &text);
    Ok(())
}

/// Takes one script or an export. Each script gets a review of its own.
pub async fn import() -> Result<(), String> {
    let Some(file) = dom::pick_file(".js,.json").await else { return Ok(()) };
    let name = file.name.clone();
    let mut refusals = Vec::new();
    for draft in drafts_in(file).map_err(|why| format!("{name}: {why}"))? {
        match review_of(Draft { replaces: None, ..draft }).await {
            Ok(review) => review::queue(review, review::Source::User),
            Err(why) => refusals.push(format!("{name}: {why}")),
        }
    }
    if refusals.is_empty() { Ok(()) } else { Err(refusals.join("\n")) }
}

fn drafts_in(PickedFile { name, text }: PickedFile) -> Result<Vec<Draft>, String> {
    if !name.to_lowercase().ends_with(".json") {
        return Ok(vec![Draft { source: text, ..Draft::default() }]);
    }
    let bundle: Bundle = serde_json::from_str(&text)
        .map_err(|error| format!("This is not an export of userscripts: {error}."))?;
    match bundle.version > Bundle::VERSION {
        true => Err("A newer Tabmux exported this. Update Tabmux to import it.".into()),
        false => Ok(bundle.userscripts),
    }
}
