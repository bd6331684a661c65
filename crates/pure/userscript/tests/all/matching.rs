use proptest::prelude::*;
use regex_lite::Regex;
use tabmux_protocol::origin::is_loopback;
use tabmux_userscript::Script;

use crate::{parse, script, seeded, source};

#[test]
fn an_exclusion_that_cannot_be_read_spares_every_page() {
    for exclusion in ["@exclude-match a.test/admin", "@exclude /admin(/"] {
        let script = script(&["@match https://a.test/*", exclusion]);
        assert!(!runs_on(&script, "https://a.test/admin"));
        assert!(script.stopped_by.unwrap().contains(exclusion));
    }
}

/// What the guard does in the page.
fn runs_on(script: &Script, url: &str) -> bool {
    let hit = |(regex, flags): &(String, &str)| {
        Regex::new(&format!("(?{flags}:{regex})")).unwrap().is_match(url)
    };
    let [includes, excludes] = script.scope.regexes();
    includes.iter().any(hit) && !excludes.iter().any(hit)
}

#[test]
fn patterns_match_what_they_say_and_nothing_like_it() {
    let cases = [
        ("@match https://a.test/*", "https://a.test:8443/x?y#z", "https://a.test.b.test/"),
        ("@match http://localhost/*", "http://localhost:5173/", "https://localhost/"),
        ("@match *://localhost:3000/*", "https://localhost:3000/", "http://localhost:30001/"),
        ("@match *://*:80/*", "http://a.test/", "http://a.test:81/"),
        ("@match *://*.a.test/*", "http://a.test/", "http://ba.test/"),
        ("@match *://*.a.test/*", "http://x.y.a.test/", "http://b.test/.a.test/"),
        ("@match http*://A.test", "https://a.test/any", "https://b.test/"),
        ("@match https://a.test/x", "https://a.test/x#top", "https://a.test/xy"),
        ("@match https://a.test/x", "https://a.test/x?y=1#top", "https://a.test/x/?y"),
        ("@match https://a.test/x?y", "https://a.test/x?y", "https://a.test/x?y&z"),
        ("@match https://a.test/#/cart", "https://a.test/?y#/cart", "https://a.test/?y"),
        ("@match *://*.shop.tld/*", "https://www.shop.de/", "https://shop.stranger.com/"),
        ("@include https://shop.tld/*", "https://shop.co.uk/", "https://shop.de.stranger.uk/"),
        ("@include https://a.test", "https://a.test/#top", "https://a.test/x"),
        ("@include https://a.test/x", "https://a.test/x", "https://a.test/x?y"),
        ("@include http://*", "http://a.test/x", "https://a.test/x"),
        ("@match https://a.test/*.md", "https://a.test/b.md", "https://a.test/b#.md"),
        ("@match https://a.test/#/cart*", "https://a.test/#/cart/2", "https://a.test/#/home"),
        ("@match https://a.test/é*", "https://a.test/%C3%A9t", "https://a.test/e"),
        ("@match http://[::1]:*/*", "http://[::1]:8/", "http://[::2]/"),
        ("@match <all_urls>", "http://[::1]:8/", "ftp://a.test/"),
        ("@match file:///notes/*", "file:///notes/a.html", "file:///other/a.html"),
        ("@include https://*.a.test/*", "https://x.a.test/", "https://b.test/?.a.test/"),
        ("@include https://www.a.*/find*", "https://www.a.test/find?q", "https://www.b.test/find"),
        ("@include *a.test*", "https://a.test/", "https://aXtest/"),
        (r"@include /^https://a\.test/\d+$/", "https://A.test/12", "https://a.test/x"),
    ];
    for (line, inside, outside) in cases {
        let script = script(&[line]);
        assert!(runs_on(&script, inside), "{line} should match {inside}");
        assert!(!runs_on(&script, outside), "{line} should not match {outside}");
    }
}

#[test]
fn exclusions_win() {
    let script =
        script(&["@match *://*/*", "@exclude */admin/*", "@exclude-match https://b.test/*"]);
    assert!(runs_on(&script, "https://a.test/"));
    assert!(!runs_on(&script, "https://a.test/admin/users"));
    assert!(!runs_on(&script, "https://b.test/"));
}

#[test]
fn an_exclusion_with_no_wildcard_spares_one_page() {
    let script = script(&["@match *://*/*", "@exclude https://a.test", "@exclude *://b.tld/*"]);
    assert!(!runs_on(&script, "https://a.test/") && !runs_on(&script, "https://b.org/"));
    assert!(runs_on(&script, "https://a.test/x"));
    assert_eq!(Vec::from_iter(script.scope.browser_exclusions().0), ["https://a.test/"]);
}

#[test]
fn a_script_names_its_sites_and_owns_up_to_any_others() {
    let cases: [(&[&str], &[&str]); 7] = [
        (&["@match https://a.test/*", "@connect self"], &["https://a.test"]),
        (&["@match *://a.test:81/x"], &["http://a.test:81", "https://a.test:81"]),
        (&["@match https://*.a.test/*"], &["", "https://a.test"]),
        (&["@match https://a.test/*", "@connect b.test"], &["", "https://a.test"]),
        (&["@match http://localhost/*"], &["", "http://localhost"]),
        (&["@match https://a.tld/*", "@include *a.test*", "@match file:///*"], &[""]),
        (&["@match file:///a.html"], &["file:///a.html"]),
    ];
    for (lines, sites) in cases {
        assert_eq!(Vec::from_iter(script(lines).sites().iter().map(|site| &**site)), sites);
    }
}

#[test]
fn named_hosts_become_origins_to_allow() {
    let script = script(&["@match *://*.a.test/*", "@match http://b.test:81/x", "@include *"]);
    assert_eq!(Vec::from_iter(script.scope.origins()), ["http://b.test:81", "https://a.test"]);
}

fn glob(pattern: &str, text: &str) -> bool {
    match pattern.split_once('*') {
        None => pattern == text,
        Some((start, rest)) => text
            .strip_prefix(start)
            .is_some_and(|text| (0..=text.len()).any(|skip| glob(rest, &text[skip..]))),
    }
}

const HOSTS: &str = r"(a\.)?(localhost|a\.test|localhost\.test)";

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_path_matches_as_a_plain_glob_does(pattern in r"[a.?+(*]{0,5}", path in r"[a.?+(]{0,4}") {
        let script = script(&[&format!("@match https://a.test/{pattern}")]);
        let fits_before_a_query = |(at, _)| !pattern.contains('?') && glob(&pattern, &path[..at]);
        let fits = glob(&pattern, &path) || path.match_indices('?').any(fits_before_a_query);
        prop_assert_eq!(runs_on(&script, &format!("https://a.test/{path}")), fits);
    }

    #[test]
    fn a_loopback_script_matches_no_other_host(
        line in r"@(match|include) (\*|http)://(\*\.?)?localhost(\*|:\*|:8|\.\*)?(/\*)?",
        host in HOSTS,
        path in r"/(\.?localhost/)?",
    ) {
        let origin = format!("http://{host}:8");
        if let Ok(script) = parse(&source(&[&line])) {
            let strays = runs_on(&script, &format!("{origin}{path}")) && !is_loopback(&origin);
            prop_assert!(!(script.is_loopback() && strays));
        }
    }

    #[test]
    fn the_browser_is_asked_for_every_page_that_the_guard_takes(
        pattern in r"(\*|https?)://(\*|\*\.a\.test|a\.test|a\.tld)(:8)?/[a*]{0,3}(#a)?",
        scheme in "https?",
        host in HOSTS,
        path in r"/a{0,2}(\?a)?",
    ) {
        let script = script(&[&format!("@match {pattern}")]);
        let asked = script.scope.browser_patterns();
        if runs_on(&script, &format!("{scheme}://{host}:8{path}#a")) {
            let url = format!("{scheme}://{host}{path}");
            prop_assert!(asked.iter().any(|asked| glob(&asked.replace("*.", "*"), &url)));
        }
    }
}
