//! Edits Codex's TOML config in place: its comments, order and layout stay.

use anyhow::{Context, Result};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::{Entry, KEY};

const SECTION: &str = "mcp_servers";

pub fn edit(text: &str, entry: Option<&Entry>) -> Result<String> {
    let mut document: DocumentMut = text.parse()?;
    match entry {
        Some(entry) => {
            let mut section = Table::new();
            section.set_implicit(true);
            let servers = table_in(document.as_table_mut(), SECTION, section.into())?;
            put(table_in(servers, KEY, Table::new().into())?, entry)?;
        }
        None => {
            if let Some(servers) = document.get_mut(SECTION).and_then(Item::as_table_like_mut) {
                servers.remove(KEY);
            }
        }
    }
    let edited = document.to_string();
    // The library writes LF alone.
    Ok(if text.contains("\r\n") {
        edited.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        edited
    })
}

fn put(server: &mut dyn TableLike, entry: &Entry) -> Result<()> {
    for name in ["url", "bearer_token_env_var", "http_headers"] {
        server.remove(name);
    }
    set_field(server, "command", entry.command.as_str().into());
    let old_args = server.get("args").and_then(Item::as_array).into_iter().flatten();
    if !entry.keeps(old_args.filter_map(Value::as_str)) {
        set_field(server, "args", Array::from_iter(&entry.args).into());
    }
    if let Some(home) = &entry.home {
        let env = table_in(server, "env", InlineTable::new().into())?;
        set_field(env, "TABMUX_HOME", home.as_str().into());
    }
    Ok(())
}

fn table_in<'a>(
    parent: &'a mut dyn TableLike,
    name: &str,
    new: Item,
) -> Result<&'a mut dyn TableLike> {
    if !parent.contains_key(name) {
        parent.insert(name, new);
    }
    let table = parent.get_mut(name).and_then(Item::as_table_like_mut);
    table.with_context(|| format!("`{name}` is not a table"))
}

fn set_field(table: &mut dyn TableLike, name: &str, mut value: Value) {
    match table.get_mut(name).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(table.insert(name, value.into())),
    }
}
