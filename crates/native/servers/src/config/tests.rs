use super::{parse::parse, *};

const CLEAN: &str = r#"{"mcpServers": {
  "files": {"command": "npx", "args": ["-y", "files", "8080"], "env": {"DEBUG": "true"}, "share": true}
}}"#;

fn label(entry: &str) -> String {
    parse(&format!(r#"{{"servers": {{"a": {entry}}}}}"#)).unwrap()[0].spec.target.label()
}

#[test]
fn reads_every_dialect_as_the_clean_file() {
    let clean = parse(CLEAN).unwrap();
    let Target::Program(program) = &clean[0].spec.target else { panic!("not a program") };
    assert_eq!((&*clean[0].key, clean[0].share, clean[0].enabled), ("files", true, true));
    assert_eq!(program.args, ["-y", "files", "8080"]);
    for variant in [
        format!("\u{feff}{}\r\n\r\n", CLEAN.replace('\n', "\r\n")),
        format!("// mine\n{}", CLEAN.replace("true}\n", "true, /* why */},\n")),
        CLEAN.replace("mcpServers", "servers"),
        CLEAN.replace("mcpServers", "McpServers").replace("command", "Command"),
        CLEAN.replace(r#""8080""#, "8080").replace(r#""true""#, "true"),
        CLEAN.replace(
            r#""command""#,
            r#""type": "stdio", "autoApprove": [], "cwd": null, "command""#,
        ),
        format!(r#"{{"editor.tabSize": 2, "mcp": {}}}"#, CLEAN.replace("mcpServers", "servers")),
    ] {
        assert_eq!(parse(&variant).unwrap(), clean, "{variant}");
    }
}

#[test]
fn an_empty_file_has_no_servers() {
    for text in ["", " \n", "// none\n", "{}", r#"{"mcpServers": {}}"#] {
        assert_eq!(parse(text).unwrap(), []);
    }
}

#[test]
fn a_mistake_names_its_line() {
    for (servers, expected) in [
        ("\"a\": {\n\"command\": }", "line 3: "),
        ("\"a\": {\"command\": \"x\",\n\"args\": \"-y\"}", r#"line 3: "args" must be a list"#),
        ("\"a\": {\"command\": \"x\",\n\"share\": \"no\"}", r#"line 3: "share" must be true or"#),
        ("\"a\": {\"url\": \"x\",\n\n\"type\": \"ws\"}", r#"line 4: "type" must be one of"#),
        (r#""a": {"comand": "x"}"#, r#"line 2: "a" needs a "command" or a "url""#),
        (r#""a": {"command": "x", "url": "y"}"#, r#"line 2: "a" has both"#),
        (r#""a": "npx""#, r#"line 2: "a" must be an object"#),
        ("\"a_b\": {\"url\": \"x\"},\n\"a-b\": {}", r#"line 3: "a-b" clashes with "a_b""#),
    ] {
        let error = parse(&format!("{{\"mcpServers\": {{\n{servers}}}}}")).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
    assert!(parse(r#"{"a": {"command": "x"}}"#).unwrap_err().to_string().contains("mcpServers"));
}

#[test]
fn a_label_holds_no_secret() {
    assert_eq!(label(r#"{"command": "npx", "args": ["-y", "files", "SECRET"]}"#), "npx files");
    assert_eq!(label(r#"{"command": "node", "args": ["--token=SECRET", "a.js"]}"#), "node");
    assert_eq!(label(r#"{"command": "tool", "args": ["SECRET"]}"#), "tool");
    assert_eq!(label(r#"{"command": "tool --key SECRET"}"#), "tool");
    assert_eq!(label(r#"{"url": "https://me:SECRET@a.test/SECRET?k=SECRET"}"#), "https://a.test");
}

#[test]
fn the_limits_that_other_programs_put_on_a_server_are_read() {
    let spec = |fields: &str| {
        parse(&format!(r#"{{"servers": {{"a": {{"command": "x", {fields}}}}}}}"#))
            .unwrap()
            .remove(0)
            .spec
    };
    for (fields, wants_sandbox) in [
        (r#""sandboxEnabled": true"#, true),
        (r#""SandboxEnabled": "true""#, true),
        (r#""sandbox": {"network": {}}"#, true),
        (r#""sandbox": {}, "sandboxEnabled": false"#, false),
    ] {
        assert_eq!(spec(fields).wants_sandbox, wants_sandbox, "{fields}");
    }
    for (fields, admitted) in [
        (r#""includeTools": ["read", "drop"], "excludeTools": ["drop"]"#, vec!["read"]),
        (r#""disabledTools": ["drop"], "tools": ["*"]"#, vec!["read", "write"]),
        (r#""tools": {"read": {}}"#, vec!["read", "write", "drop"]),
    ] {
        let tools =
            ["read", "write", "drop"].into_iter().filter(|tool| spec(fields).tools.admits(tool));
        assert_eq!(tools.collect::<Vec<_>>(), admitted, "{fields}");
    }
}
