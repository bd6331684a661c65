//! Edits a JSON config in place: its comments, order and layout stay.

use anyhow::{Context, Result};
use jsonc_parser::{
    ParseOptions,
    cst::{CstInputValue, CstObject, CstRootNode},
};

use super::{Entry, KEY};

/// How much less than an editor a client's JSON reader takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Strict,
    WithComments,
}

/// What a reader of this dialect would refuse in the text, with its line.
pub fn slip(text: &str, dialect: Dialect) -> Option<String> {
    let options = ParseOptions {
        allow_comments: dialect == Dialect::WithComments,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let error = jsonc_parser::parse_to_ast(text, &Default::default(), &options).err()?;
    Some(format!("line {}: {}", error.line_display(), error.kind()))
}

pub fn edit(text: &str, section: &str, typed: bool, entry: Option<&Entry>) -> Result<String> {
    // No client would load a file with these slips, so the user had better hear of them.
    let options = ParseOptions {
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_loose_object_property_names: false,
        ..Default::default()
    };
    let document = CstRootNode::parse(text, &options)?;
    match entry {
        Some(entry) => {
            let root = document.object_value_or_create().context("it is not a JSON object")?;
            put(&object_in(&object_in(&root, section)?, KEY)?, typed, entry)?;
        }
        None => {
            let find = || document.object_value()?.object_value(section)?.get(KEY);
            if let Some(server) = find() {
                server.remove();
            }
        }
    }
    Ok(document.to_string())
}

fn put(server: &CstObject, typed: bool, entry: &Entry) -> Result<()> {
    let old = server.to_serde_value().unwrap_or_default();
    for field in ["url", "headers"].into_iter().filter_map(|name| server.get(name)) {
        field.remove();
    }
    if typed || old.get("type").is_some() {
        set_field(server, "type", "stdio".into());
    }
    set_field(server, "command", entry.command.as_str().into());
    let old_args = old["args"].as_array().into_iter().flatten();
    if !entry.keeps(old_args.filter_map(|arg| arg.as_str())) {
        set_field(server, "args", entry.args.clone().into());
    }
    if let Some(home) = &entry.home {
        set_field(&object_in(server, "env")?, "TABMUX_HOME", home.as_str().into());
    }
    Ok(())
}

fn object_in(parent: &CstObject, name: &str) -> Result<CstObject> {
    parent.object_value_or_create(name).with_context(|| format!("\"{name}\" is not an object"))
}

fn set_field(object: &CstObject, name: &str, value: CstInputValue) {
    match object.get(name) {
        Some(field) => field.set_value(value),
        None => drop(object.append(name, value)),
    }
}
