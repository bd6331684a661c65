use crate::script;

const LOCAL: &str = "@match http://localhost/*";

#[test]
fn a_script_is_loopback_only_if_all_that_it_reaches_is() {
    for line in ["@match *://*.localhost/*", "@match http://[::1]/*", "@connect 127.0.0.1 self"] {
        assert!(script(&[LOCAL, line]).is_loopback(), "{line}");
    }
    let beyond = [
        "@match http://localhost.test/*",
        "@match file:///*",
        "@include http://localhost*",
        "@include /^http://localhost/",
        "@connect a.test",
        "@connect *",
    ];
    for line in beyond {
        assert!(!script(&[LOCAL, line]).is_loopback(), "{line}");
    }
}

#[test]
fn connect_covers_a_host_and_its_subdomains() {
    let page = "https://page.test";
    let cases = [
        ("a.test", "https://x.a.test:8", "https://ba.test"),
        ("https://*.A.test/api", "http://a.test", "https://a.test.b.test"),
        ("a.test:443", "https://a.test", "http://a.test"),
        ("self", "http://page.test:8", "https://x.page.test"),
        ("test", page, "https://a.test"),
        ("0.1", page, "http://127.0.0.1"),
        ("*", "https://a.test", "chrome-extension://abc"),
    ];
    for (value, inside, outside) in cases {
        let connects = script(&[LOCAL, &format!("@connect {value}")]).connects;
        assert!(connects.allow(inside, page), "{value} should allow {inside}");
        assert!(!connects.allow(outside, page), "{value} should not allow {outside}");
    }
}

#[test]
fn asking_for_anything_more_is_noticed() {
    let approved = [LOCAL, "@grant GM_getValue", "@exclude */admin"];
    let with = |line| script(&[&approved[..], &[line]].concat());
    assert!(with("@version 2").is_within(&script(&approved)));
    for line in ["@match *://a.test/*", "@grant GM_setValue", "@connect a.test", "@require /a.js"] {
        assert!(!with(line).is_within(&script(&approved)), "{line}");
    }
    assert!(!script(&approved[..2]).is_within(&script(&approved)));
}
