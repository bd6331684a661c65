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
        CLEAN.replace(r#""command""#, r#""type": "local", "timeoutSeconds": "60", "command""#),
        CLEAN.replace(r#""npx", "args": ["#, r#"["npx", "#).replace("env", "environment"),
        CLEAN.replace(r#""share": true"#, r#""share": "True""#),
        CLEAN.replace(r#""files": {"#, r#""//": "mine", "files": {"#),
        CLEAN.replace(r#"{"mcpServers""#, r#"{"mcp": true, "servers": [], "mcpServers""#),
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
fn an_entrys_mistake_names_its_line_and_costs_no_other_entry() {
    for (servers, expected) in [
        ("\"a\": {\"command\": \"x\",\n\"args\": \"-y\"}", r#"line 3: "args" must be a list"#),
        ("\"a\": {\"command\": \"x\",\n\"share\": \"no\"}", r#"line 3: "share" must be true or"#),
        ("\"a\": {\"url\": \"x\",\n\n\"type\": \"ws\"}", r#"line 4: "type" must be one of"#),
        (r#""a": {"url": "x", "timeoutSeconds": 30000}"#, r#"line 2: "timeoutSeconds" must be"#),
        (r#""a": {"comand": "x"}"#, r#"line 2: "a" needs a "command" or a "url""#),
        (r#""a": {"command": "x", "url": "y"}"#, r#"line 2: "a" has both"#),
        (r#""a": "npx""#, r#"line 2: "a" must be an object"#),
        ("\"a_b\": {\"url\": \"x\"},\n\"a-b\": {}", r#"line 3: "a-b" clashes with "a_b""#),
        ("\"a\": {\"url\": \"x\"},\n\"a\": {\"url\": \"y\"}", r#"line 3: "a" is listed twice"#),
    ] {
        let text = format!("{{\"mcpServers\": {{\n{servers}, \"z\": {{\"url\": \"z\"}}}}}}");
        let targets: Vec<_> = parse(&text).unwrap().into_iter().map(|it| it.spec.target).collect();
        let [.., Target::Unusable(mistake), Target::Remote(_)] = &targets[..] else {
            panic!("{targets:?}")
        };
        assert!(mistake.starts_with(expected), "{mistake}");
    }
}

#[test]
fn a_mistake_in_the_whole_file_names_its_line() {
    for (text, expected) in [
        ("{\"mcpServers\": {\n\"a\": {\n\"command\": }}}", "line 3: "),
        ("{\n\"mcpServers\": []}", r#"line 2: "mcpServers" must be an object"#),
        (r#"{"a": {"command": "x"}}"#, "line 1: put the servers inside"),
    ] {
        let error = parse(text).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn reads_each_clients_spelling_of_a_registered_client() {
    for fields in [
        r#""oauth": {"clientId": "me", "scopes": "a b", "callbackPort": "8080"}"#,
        r#""auth": {"CLIENT_ID": "me", "scopes": ["a", "b"], "redirectUri": "http://localhost:8080/callback"}"#,
    ] {
        let entries =
            parse(&format!(r#"{{"servers": {{"a": {{"url": "x", {fields}}}}}}}"#)).unwrap();
        let expected = OAuth {
            client_id: Some("me".into()),
            redirect_uri: Some("http://localhost:8080/callback".into()),
            scopes: vec!["a".into(), "b".into()],
            ..OAuth::default()
        };
        assert!(matches!(&entries[0].spec.target, Target::Remote(it) if it.oauth == expected));
    }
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
