use serde_json::{Value, json};

use super::*;
use crate::places::System;

const JSON: Format = Format::Json { section: "mcpServers", typed: false };

fn entry() -> Entry {
    let args = ["mcp", "--max-tools", "40"].map(str::to_owned).to_vec();
    let command = r#"C:\My "tools"\tabmux"#.to_owned();
    Entry { command, args, default_args: true, outdated_args: &[], home: None }
}

fn add(format: Format, text: &str) -> Result<String> {
    edit(format, text, Some(&entry()))
}

#[test]
fn adding_twice_changes_nothing_and_removing_restores_the_file() {
    for (format, text) in [
        (
            JSON,
            "{\n  // mine\n  \"mcpServers\": {\n    \"a\": { \"command\": \"a\" }, // why\n  },\n}\n",
        ),
        (JSON, "\u{feff}{\r\n\t\"n\": 1.0e2,\r\n\t\"mcpServers\": {\r\n\t\t\"a\": {}\r\n\t}\r\n}"),
        (
            Format::Toml,
            "# mine\nmodel = 'x' # why\n\n[mcp_servers.a]\ncommand = \"a\"\n\n[tui]\nb = 1\n",
        ),
        (Format::Toml, "\u{feff}model = 'x'\r\n"),
    ] {
        let added = add(format, text).unwrap();
        assert!(added.contains("--max-tools"), "{added}");
        assert_eq!(
            added.contains('\r'),
            added.matches('\n').count() == added.matches("\r\n").count()
        );
        assert_eq!(add(format, &added).unwrap(), added);
        assert_eq!(edit(format, &added, None).unwrap(), text);
    }
}

#[test]
fn an_earlier_entry_gets_the_new_path_and_keeps_what_the_user_set() {
    let old =
        json!({ "command": "/old", "args": ["mcp", "--site", "a.test"], "env": { "A": "1" } });
    let added = add(JSON, &json!({ "mcpServers": { "tabmux": old } }).to_string()).unwrap();
    let new = &serde_json::from_str::<Value>(&added).unwrap()["mcpServers"]["tabmux"];
    assert_eq!(new, &json!({ "command": entry().command, "args": old["args"], "env": old["env"] }));
}

#[test]
fn adds_to_an_inline_toml_table() {
    let added = add(Format::Toml, "mcp_servers = { a = { command = 'a' } }\n").unwrap();
    let servers = &added.parse::<toml_edit::DocumentMut>().unwrap()["mcp_servers"];
    assert_eq!(servers["tabmux"]["command"].as_str(), Some(entry().command.as_str()));
    assert_eq!(servers["a"]["command"].as_str(), Some("a"));
}

#[test]
fn refuses_a_file_with_a_mistake() {
    for (format, text, cause) in [
        (JSON, "{\n\"a\": 1\n\"b\": 2}", "line 2"),
        (JSON, "[]", "not a JSON object"),
        (JSON, r#"{"mcpServers": []}"#, "\"mcpServers\" is not an object"),
        (Format::Toml, "a = 1\nb =\n", "line 2"),
        (Format::Toml, "mcp_servers = 1", "not a table"),
    ] {
        let error = add(format, text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn on_windows_the_packaged_claude_desktop_comes_first() {
    let home = tempfile::tempdir().unwrap();
    let places = Places::new(System::Windows, home.path().to_owned(), |_| None);
    for folder in
        ["AppData/Roaming/Claude", "AppData/Local/Packages/Claude_a1/LocalCache/Roaming/Claude"]
    {
        let folder = home.path().join(folder);
        fs::create_dir_all(&folder).unwrap();
        assert_eq!(
            Client::ClaudeDesktop.config(&places, |_| None),
            folder.join("claude_desktop_config.json")
        );
    }
}
