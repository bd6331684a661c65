//! Reads the file in the dialects of Claude, Cursor, VS Code, Copilot and Gemini CLI.

use std::time::Duration;

use anyhow::{Result, anyhow};
use jsonc_parser::{ast::ObjectProp, parse_to_ast};
use serde_json::Value;

use super::{Entry, OAuth, Program, Remote, Spec, Target, ToolFilter, fields::Fields};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// Fails, with the number of the line, only if no entry can be told from another.
pub fn parse(text: &str) -> Result<Vec<Entry>> {
    let text = text.trim_start_matches('\u{feff}');
    let document = parse_to_ast(text, &Default::default(), &Default::default())
        .map_err(|error| anyhow!("line {}: {}", error.line_display(), error.kind()))?;
    let Some(root) = document.value else { return Ok(Vec::new()) };
    let no_servers = || anyhow!(r#"line 1: put the servers inside {{"mcpServers": {{…}}}}"#);
    let root = Fields { text, object: root.as_object().ok_or_else(no_servers)? };

    // VS Code's settings.json has them one level down.
    let parents = [Some(root), root.inner(&["mcp"])].into_iter().flatten();
    let sections = parents.flat_map(|parent| parent.all(&["mcpServers", "servers"]));
    let (sections, mistakes): (Vec<_>, Vec<_>) =
        sections.map(|it| root.fields_of(it)).partition(Result::is_ok);
    if sections.is_empty() && !root.object.properties.is_empty() {
        return Err(mistakes.into_iter().find_map(Result::err).unwrap_or_else(no_servers));
    }

    let mut entries = Vec::<Entry>::new();
    let servers = sections.into_iter().flatten().flat_map(|section| &section.object.properties);
    for server in servers.filter(|server| !is_comment(server)) {
        let mut entry = entry(server, root);
        let prefix = entry.key.tool_prefix();
        match entries.iter_mut().find(|other| other.key.tool_prefix() == prefix) {
            Some(other) if *other == entry => continue,
            Some(other) if other.key == entry.key => {
                other.spec =
                    unusable(&root.mistake(server, "is listed twice: remove or rename one"));
                continue;
            }
            Some(other) => {
                let clash = format!("clashes with \"{}\" above: rename one", other.key);
                entry.spec = unusable(&root.mistake(server, &clash));
            }
            None => {}
        }
        entries.push(entry);
    }
    Ok(entries)
}

/// How people comment a file that must stay plain JSON.
fn is_comment(field: &ObjectProp) -> bool {
    let name = field.name.as_str();
    field.value.as_object().is_none()
        && (name.starts_with(['/', '_', '$', '#']) || name.to_lowercase().starts_with("comment"))
}

fn entry(server: &ObjectProp, parent: Fields) -> Entry {
    let flag = |name| parent.fields_of(server).and_then(|fields| fields.flag(name)).ok().flatten();
    let spec = parent.fields_of(server).and_then(|fields| spec(server, fields));
    Entry {
        key: server.name.as_str().into(),
        spec: spec.unwrap_or_else(|mistake| unusable(&mistake)),
        share: flag("share") == Some(true),
        enabled: flag("disabled") != Some(true) && flag("enabled") != Some(false),
    }
}

fn unusable(mistake: &anyhow::Error) -> Spec {
    let (target, tools) = (Target::Unusable(mistake.to_string()), ToolFilter::default());
    Spec { target, timeout: DEFAULT_TIMEOUT, wants_sandbox: false, tools }
}

fn spec(server: &ObjectProp, fields: Fields) -> Result<Spec> {
    for name in ["share", "disabled", "enabled"] {
        fields.flag(name)?;
    }
    let is_legacy =
        fields.read(&["type", "transport"], r#"one of "stdio", "http" and "sse""#, |value| {
            match value.as_str()?.trim().to_lowercase().replace(['-', '_', ' '], "").as_str() {
                "stdio" | "local" | "command" | "" => Some(false),
                "http" | "https" | "streamablehttp" | "streamable" | "remote" | "url" => {
                    Some(false)
                }
                "sse" => Some(true),
                _ => None,
            }
        })?;
    let words = match fields.value(&["command"]) {
        Some(Value::Array(_)) => fields.list("command")?,
        _ => fields.text(&["command"])?.into_iter().collect(),
    };
    let target = match (words.split_first(), fields.text(&["url", "serverUrl", "httpUrl"])?) {
        (Some((command, args)), None) => Target::Program(Program {
            command: command.clone(),
            args: [args, &fields.list("args")?].concat(),
            env: fields.map(&["env", "environment"])?,
            env_file: fields.text(&["envFile"])?,
            cwd: fields.text(&["cwd"])?,
        }),
        (None, Some(url)) => Target::Remote(Remote {
            url,
            headers: fields.map(&["headers"])?,
            legacy: is_legacy == Some(true),
            oauth: fields.inner(&["oauth", "auth"]).map(oauth).transpose()?.unwrap_or_default(),
        }),
        (None, None) => return Err(fields.mistake(server, r#"needs a "command" or a "url""#)),
        _ => return Err(fields.mistake(server, r#"has both a "command" and a "url": keep one"#)),
    };
    let is_in_range = |seconds: &f64| (1.0..=3600.0).contains(seconds);
    let timeout = fields.number("timeoutSeconds", "a number from 1 to 3600", is_in_range)?;
    let wants_sandbox = match fields.value(&["sandboxEnabled"]).or(fields.value(&["sandbox"])) {
        None | Some(Value::Bool(false)) => false,
        Some(other) => other != "false",
    };
    let tools = ToolFilter {
        only: fields.names(&["includeTools", "enabledTools", "tools"]),
        except: fields.names(&["excludeTools", "disabledTools"]).unwrap_or_default(),
    };
    let timeout = timeout.map_or(DEFAULT_TIMEOUT, Duration::from_secs_f64);
    Ok(Spec { target, timeout, wants_sandbox, tools })
}

fn oauth(fields: Fields) -> Result<OAuth> {
    let port = fields.number("callbackPort", "a port number", |port: &u16| *port > 0)?;
    let at_port = port.map(|port| format!("http://localhost:{port}/callback"));
    let scopes = fields.names(&["scopes", "scope"]).unwrap_or_default();
    Ok(OAuth {
        client_id: fields.text(&["clientId", "client_id"])?,
        client_secret: fields.text(&["clientSecret", "client_secret"])?,
        client_metadata_url: fields.text(&["clientMetadataUrl"])?,
        redirect_uri: fields.text(&["redirectUri", "redirect_uri"])?.or(at_port),
        scopes: scopes.iter().flat_map(|it| it.split_whitespace()).map(str::to_owned).collect(),
    })
}
