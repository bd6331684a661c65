//! Reads the files that the panel imports.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tabmux_protocol::{
    Origin,
    file::{open, read},
    script::{Bundle, Draft},
    site::{Backup, Settings},
};

/// Settings that the file leaves out stay as `current` has them. `site` reads a typed origin.
pub fn settings(
    text: &str,
    current: &Settings,
    site: impl Fn(&str) -> Result<Origin, String>,
) -> Result<Backup, String> {
    let mut file = open(text, Backup::VERSION, &["settings", "sites"])?;
    let settings = file.as_object_mut().map(|file| file.entry("settings").or_insert(json!({})));
    if let (Some(Value::Object(given)), Value::Object(current)) = (settings, json!(current)) {
        for (name, value) in current {
            given.entry(name).or_insert(value);
        }
    }
    let mut backup: Backup = read(&file)?;
    let mut seen = BTreeSet::new();
    for record in &mut backup.sites {
        record.origin = site(&record.origin).map_err(|why| why.trim_end_matches('.').to_owned())?;
        if !seen.insert(record.origin.clone()) {
            return Err(format!("it names {} twice", record.origin));
        }
        if record.pin.as_ref().is_some_and(|pin| Origin::of_url(&pin.url).is_none()) {
            return Err(format!("the pin of {} has no page's address", record.origin));
        }
    }
    Ok(backup)
}

pub fn userscripts(text: &str) -> Result<Vec<Draft>, String> {
    Ok(read::<Bundle>(&open(text, Bundle::VERSION, &["userscripts"])?)?.userscripts)
}
