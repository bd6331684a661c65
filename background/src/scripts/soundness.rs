//! What keeps a script from working at all, as far as that can be told without running it.

use serde::Deserialize;
use tabmux_browser::from_js;
use tabmux_userscript::{Script, clean};
use wasm_bindgen::prelude::*;

use super::catalog::Installed;

#[wasm_bindgen]
extern "C" {
    /// From `syntax.ts`.
    #[wasm_bindgen(js_name = parseScript)]
    async fn parse_script(source: &str) -> JsValue;
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Parsed {
    Statements(usize),
    Error { message: String, line: usize },
}

/// Gives the number of statements at its top level.
pub async fn check_syntax(source: &str) -> Result<usize, String> {
    match from_js(&parse_script(&clean(source)).await)? {
        Parsed::Statements(count) => Ok(count),
        Parsed::Error { message, line } => {
            let line = line.min(source.lines().count());
            Err(format!("Line {line}: SyntaxError: {message}."))
        }
    }
}

/// Whether it has any code. It is an error if it can run nowhere.
pub async fn check(source: &str, script: &Script) -> Result<bool, String> {
    script.stopped_by.clone().map_or(Ok(()), Err)?;
    Ok(check_syntax(source).await? > 0)
}

/// `checked` is what [`check`] says of the script that would take the place of `previous`.
pub async fn protect(
    previous: Option<&Installed>,
    checked: Result<bool, String>,
) -> Result<(), String> {
    let flaw = match checked {
        Ok(true) => return Ok(()),
        Ok(false) => "The new script has a header and no code.".into(),
        Err(flaw) => flaw,
    };
    match previous {
        Some(Installed { record, script }) if check(&record.source, script).await == Ok(true) => {
            Err(format!("{flaw} The installed script stays as it is."))
        }
        _ => Ok(()),
    }
}
