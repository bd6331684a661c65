//! `~` and `${…}`, as the configs of other clients use them.

use std::{collections::BTreeMap, env, path::MAIN_SEPARATOR_STR};

use anyhow::{Context, Result, bail};

/// Looks a name up in `own` first, and then in the host's environment.
pub fn expand(text: &str, own: &BTreeMap<String, String>) -> Result<String> {
    let (mut expanded, mut rest) = match text.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with(['/', '\\']) => (home()?, rest),
        _ => (String::new(), text),
    };
    while let Some((before, after)) = rest.split_once("${")
        && let Some((reference, after)) = after.split_once('}')
    {
        expanded.push_str(before);
        expanded.push_str(&value_of(reference, own)?);
        rest = after;
    }
    Ok(expanded + rest)
}

/// For an entry that has no variables of its own.
pub fn expand_alone(text: &str) -> Result<String> {
    expand(text, &BTreeMap::new())
}

fn value_of(reference: &str, own: &BTreeMap<String, String>) -> Result<String> {
    let (name, default) = match reference.split_once(":-") {
        Some((name, default)) => (name, Some(default)),
        None => (reference, None),
    };
    let name = name.strip_prefix("env:").unwrap_or(name);
    match name {
        "userHome" => home(),
        "/" | "pathSeparator" => Ok(MAIN_SEPARATOR_STR.to_owned()),
        _ if name.starts_with("input:") || name.starts_with("workspaceFolder") => {
            bail!("only an editor can fill in ${{{name}}}: write the value in its place")
        }
        // Not a variable, but code in an argument.
        _ if name.is_empty() || name.contains(|c: char| !c.is_ascii_alphanumeric() && c != '_') => {
            Ok(format!("${{{reference}}}"))
        }
        _ => {
            let value = own.get(name).cloned().or_else(|| env::var(name).ok());
            value.or(default.map(str::to_owned)).with_context(|| {
                format!("${{{name}}} is not set in the browser's environment: write the value in its place")
            })
        }
    }
}

fn home() -> Result<String> {
    Ok(env::home_dir().context("there is no home folder for `~`")?.display().to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expands_each_clients_spelling_once() {
        let own = BTreeMap::from([("KEY".to_owned(), "${KEY}!".to_owned())]);
        let expand = |text| expand(text, &own).map_err(|error| error.to_string());
        assert_eq!(expand("a ${KEY} ${env:KEY}").unwrap(), "a ${KEY}! ${KEY}!");
        assert_eq!(expand("${TABMUX_UNSET:-b}").unwrap(), "b");
        assert_eq!(expand("~/x").unwrap(), home().unwrap() + "/x");
        assert_eq!(expand("~x $KEY ${a + b} ${").unwrap(), "~x $KEY ${a + b} ${");
        assert!(expand("${TABMUX_UNSET}").unwrap_err().contains("TABMUX_UNSET"));
        assert!(expand("${input:token}").unwrap_err().contains("only an editor"));
    }
}
