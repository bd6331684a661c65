use std::cmp::Ordering;

use proptest::prelude::*;
use tabmux_protocol::limits::USERSCRIPT_BYTES;
use tabmux_userscript::{RunAt, version, version_in};

use crate::{parse, script, seeded, source};

const SITE: &str = "@match https://example.com/*";
const USUAL: [&str; 8] = [
    "@namespace example.com",
    "@version 1.2",
    "@description Keeps notes",
    SITE,
    "@run-at document-start",
    "@noframes",
    "@grant GM_getValue",
    "@updateURL https://example.com/notes.meta.js",
];

#[test]
fn the_usual_header_is_read() {
    let script = script(&USUAL);
    assert_eq!([script.name, script.namespace, script.version], ["Notes", "example.com", "1.2"]);
    assert_eq!(script.description, "Keeps notes");
    assert_eq!(script.run_at, RunAt::Start);
    assert!(script.scope.top_only && script.grants.own_world && script.grants.reads_values());
    assert_eq!(script.update_url.unwrap(), "https://example.com/notes.meta.js");
    assert_eq!(script.warnings, []);
}

#[test]
fn a_header_as_really_typed_means_the_same() {
    let clean = source(&USUAL);
    let variants = [
        format!("\u{feff}{clean}"),
        format!("/* Licence\n * text */\n'use strict';\n\n{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', "  \n\n"),
        clean.replace("// ", "//"),
        clean.replace("// ", "\t//\t").replace("@match ", "@match\t\t"),
        clean.replace("@version ", "@version\u{a0}"),
        clean.replace("@match", "@Match").replace("UserScript", "userscript"),
        clean.replace("// @name N", "// @name:de Notizen\n// @name N"),
        clean.replace("@name ", "@name:en-GB "),
        clean.replace("com/*", "com/* // the shop"),
        clean.replace("GM_getValue", "GM.getValue"),
        format!("{clean}// @grant GM_setValue\n"),
    ];
    for variant in variants {
        assert_eq!(parse(&variant), parse(&clean), "{variant:?}");
    }
}

#[test]
fn a_line_that_cannot_be_used_is_named_and_the_rest_is_kept() {
    let script = script(&[
        "@match gopher://example.com/*",
        SITE,
        "@include /(/",
        "@grant GM_download, GM_addStyle",
        "@run-at sometime",
        "@resource logo https://example.com/logo.png",
        "@connect exa*mple.com",
        "@require https://example.com/lib.js#md5=00",
    ]);
    let lines: Vec<_> = script.warnings.iter().map(|warning| warning.line).collect();
    assert_eq!(lines, [3, 5, 6, 7, 8, 9, 10]);
    assert!(script.warnings[2].message.contains("GM_download is not supported"));
    assert_eq!(script.summary().matches, ["https://example.com/*"]);
    assert_eq!(script.summary().grants, ["GM_addStyle"]);
}

#[test]
fn a_script_that_could_never_run_is_refused_with_the_cause() {
    let refusal = |source: &str| parse(source).unwrap_err();
    assert!(refusal("run();").contains("no `// ==UserScript==` line"));
    assert!(refusal("\n// ==UserScript==\n// @name A").contains("line 2 never ends"));
    assert!(refusal(&source(&[SITE]).replace("Notes", "")).contains("no name"));
    assert!(refusal(&source(&["@match example.com"])).contains("Line 3: @match example.com"));
    assert!(refusal(&" ".repeat(USERSCRIPT_BYTES + 1)).contains("5 MB"));
}

#[test]
fn only_a_grant_gives_a_script_its_own_world() {
    assert!(!script(&[SITE]).grants.own_world);
    assert!(!script(&[SITE, "@grant none"]).grants.own_world);
    assert!(script(&[SITE, "@grant none", "@grant GM_download"]).grants.own_world);
    assert!(script(&[SITE, "@grant GM.xmlHttpRequest"]).grants.fetches());
}

#[test]
fn a_hash_becomes_subresource_integrity() {
    for hash in ["sha256=00ff10", "SHA256-AP8Q", "md5=00,sha256=AP8Q"] {
        let script = script(&[SITE, &format!("@require https://example.com/lib.js#{hash}")]);
        assert_eq!(script.libraries[0].integrity.as_deref(), Some("sha256-AP8Q"));
    }
}

#[test]
fn versions_are_ordered() {
    let rising = ["", "0.9", "1.0-beta2", "1.0-beta10", "1", "v1.0.1", "1.9", "1.10", "2026-01-05"];
    for pair in rising.windows(2) {
        assert_eq!(version::compare(pair[0], pair[1]), Ordering::Less, "{pair:?}");
    }
    assert_eq!(version::compare("1.0", "1"), Ordering::Equal);
    assert_eq!(version_in(&source(&["@version 3"])).unwrap(), "3");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_line_spoils_a_usable_header(
        key in "match|include|exclude|grant|connect|require|run-at",
        value in r"[a-c*/:.#\[\]é=, -]{0,16}|https?://[a-c*/:.#\[\]é]{0,12}",
    ) {
        let script = script(&[&format!("@{key} {value}"), SITE]);
        prop_assert!(script.warnings.iter().all(|warning| warning.line == 3));
        prop_assert!(script.is_within(&script));
    }
}

#[test]
fn a_trailing_comment_is_no_part_of_a_version_or_an_address() {
    let source = "// ==UserScript==\n// @name A\n// @match *://*/*\n// @version 1.2 // beta\n\
                  // @updateURL https://a.example/a.js // stable\n// ==/UserScript==";
    let script = tabmux_userscript::Script::parse(source, |_| true).unwrap();
    assert_eq!(script.version, "1.2");
    assert_eq!(script.update_url.as_deref(), Some("https://a.example/a.js"));
    assert_eq!(version_in(source).as_deref(), Some("1.2"));
}
