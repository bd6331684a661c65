//! Reads the file in the dialects of Claude, Cursor and VS Code.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Error, Result, anyhow};
use jsonc_parser::{
    ast::{Object, ObjectProp},
    parse_to_ast,
};
use serde_json::Value;

use super::{Entry, Program, Remote, Spec, Target, ToolFilter};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// An error starts with the number of the line.
pub fn parse(text: &str) -> Result<Vec<Entry>> {
    let text = text.trim_start_matches('\u{feff}');
    let document = parse_to_ast(text, &Default::default(), &Default::default())
        .map_err(|error| anyhow!("line {}: {}", error.line_display(), error.kind()))?;
    let Some(root) = document.value else { return Ok(Vec::new()) };
    let no_servers = || anyhow!(r#"line 1: put the servers inside {{"mcpServers": {{…}}}}"#);
    let root = Fields { text, object: root.as_object().ok_or_else(no_servers)? };

    // VS Code's settings.json has them one level down.
    let nested = root.find(&["mcp"]).map(|section| root.fields_of(section)).transpose()?;
    let parents = [Some(root), nested].into_iter().flatten();
    let sections: Vec<_> =
        parents.flat_map(|parent| parent.all(&["mcpServers", "servers"])).collect();
    if sections.is_empty() && !root.object.properties.is_empty() {
        return Err(no_servers());
    }

    let mut entries = Vec::new();
    let mut prefixes = BTreeMap::new();
    for section in sections {
        for server in &root.fields_of(section)?.object.properties {
            // Tool names spell `_` as `-`.
            let key = server.name.as_str();
            if let Some(other) = prefixes.insert(key.replace('_', "-"), key) {
                return Err(
                    root.mistake(server, &format!("clashes with \"{other}\" above: rename one"))
                );
            }
            entries.push(entry(server, root.fields_of(server)?)?);
        }
    }
    Ok(entries)
}

fn entry(server: &ObjectProp, fields: Fields) -> Result<Entry> {
    let kind =
        fields.read(&["type", "transport"], r#"one of "stdio", "http" and "sse""#, |value| {
            match value.as_str()?.to_lowercase().replace(['-', '_'], "").as_str() {
                "stdio" | "http" | "streamablehttp" => Some(false),
                "sse" => Some(true),
                _ => None,
            }
        })?;
    let target = match (fields.text(&["command"])?, fields.text(&["url", "serverUrl", "httpUrl"])?)
    {
        (Some(command), None) => Target::Program(Program {
            command,
            args: fields.list("args")?,
            env: fields.map("env")?,
            env_file: fields.text(&["envFile"])?,
            cwd: fields.text(&["cwd"])?,
        }),
        (None, Some(url)) => Target::Remote(Remote {
            url,
            headers: fields.map("headers")?,
            legacy: kind == Some(true),
        }),
        (None, None) => return Err(fields.mistake(server, r#"needs a "command" or a "url""#)),
        _ => return Err(fields.mistake(server, r#"has both a "command" and a "url": keep one"#)),
    };
    let timeout = fields.read(&["timeoutSeconds"], "a number from 1 to 3600", |value| {
        value
            .as_f64()
            .filter(|seconds| (1.0..=3600.0).contains(seconds))
            .map(Duration::from_secs_f64)
    })?;
    let wants_sandbox = match fields.value(&["sandboxEnabled"]).or(fields.value(&["sandbox"])) {
        None | Some(Value::Bool(false)) => false,
        Some(_) => true,
    };
    let tools = ToolFilter {
        only: fields.names(&["includeTools", "enabledTools", "tools"]),
        except: fields.names(&["excludeTools", "disabledTools"]).unwrap_or_default(),
    };
    Ok(Entry {
        key: server.name.as_str().into(),
        spec: Spec { target, timeout: timeout.unwrap_or(DEFAULT_TIMEOUT), wants_sandbox, tools },
        share: fields.flag("share")? == Some(true),
        enabled: fields.flag("disabled")? != Some(true) && fields.flag("enabled")? != Some(false),
    })
}

/// An object whose fields are found in any letter case. Those never asked for are another
/// program's, and are ignored.
#[derive(Clone, Copy)]
struct Fields<'a> {
    text: &'a str,
    object: &'a Object<'a>,
}

impl<'a> Fields<'a> {
    fn all(self, names: &[&str]) -> impl Iterator<Item = &'a ObjectProp<'a>> {
        let named = |field: &&ObjectProp| {
            names.iter().any(|name| name.eq_ignore_ascii_case(field.name.as_str()))
        };
        self.object.properties.iter().filter(named)
    }

    fn find(self, names: &[&str]) -> Option<&'a ObjectProp<'a>> {
        self.all(names).last()
    }

    fn fields_of(self, field: &'a ObjectProp<'a>) -> Result<Self> {
        let object =
            field.value.as_object().ok_or_else(|| self.mistake(field, "must be an object"))?;
        Ok(Self { object, ..self })
    }

    fn mistake(self, field: &ObjectProp, complaint: &str) -> Error {
        let line = self.text[..field.range.start].matches('\n').count() + 1;
        anyhow!("line {line}: \"{}\" {complaint}", field.name.as_str())
    }

    fn read<T>(
        self,
        names: &[&str],
        expected: &str,
        convert: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(field) = self.find(names) else { return Ok(None) };
        match Value::from(field.value.clone()) {
            Value::Null => Ok(None),
            value => convert(&value)
                .map(Some)
                .ok_or_else(|| self.mistake(field, &format!("must be {expected}"))),
        }
    }

    fn value(self, names: &[&str]) -> Option<Value> {
        self.find(names).map(|field| Value::from(field.value.clone())).filter(|it| !it.is_null())
    }

    /// The names in all of these fields. One of another shape means something else to its program.
    fn names(self, fields: &[&str]) -> Option<Vec<String>> {
        let lists = self.all(fields).filter_map(|field| match Value::from(field.value.clone()) {
            Value::String(name) => Some(vec![name]),
            list => serde_json::from_value::<Vec<String>>(list).ok(),
        });
        lists.reduce(|all, more| [all, more].concat())
    }

    fn text(self, names: &[&str]) -> Result<Option<String>> {
        let text = self.read(names, "a string", |value| Some(value.as_str()?.trim().to_owned()))?;
        Ok(text.filter(|text| !text.is_empty()))
    }

    fn flag(self, name: &str) -> Result<Option<bool>> {
        self.read(&[name], "true or false", Value::as_bool)
    }

    fn list(self, name: &str) -> Result<Vec<String>> {
        let list = self.read(&[name], "a list of strings", |value| {
            value.as_array()?.iter().map(scalar).collect()
        });
        Ok(list?.unwrap_or_default())
    }

    fn map(self, name: &str) -> Result<BTreeMap<String, String>> {
        let map = self.read(&[name], "an object of strings", |value| {
            let set = value.as_object()?.iter().filter(|(_, value)| !value.is_null());
            set.map(|(name, value)| Some((name.clone(), scalar(value)?))).collect()
        });
        Ok(map?.unwrap_or_default())
    }
}

/// People write ports and switches without quotes.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
