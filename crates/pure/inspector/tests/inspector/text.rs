use proptest::prelude::*;
use serde_json::json;
use tabmux_inspector::{
    command::call_line,
    diff::{self, Mark},
    template, words,
};
use tabmux_protocol::tool::Definition;

#[test]
fn a_command_quotes_all_that_a_shell_would_read() {
    assert_eq!(call_line("a__b", r#"{"t":"it's $x"}"#), r#"tabmux call a__b '{"t":"it'\''s $x"}'"#);
    assert_eq!(call_line("-x; y", "{}"), "tabmux call -- '-x; y' '{}'");
}

#[test]
fn templates_expand_by_their_operator() {
    let values = json!({ "a": "x/y z", "b": "2" });
    let cases = [
        ("n://{a}", "n://x%2Fy%20z"),
        ("n://{+a}/end", "n://x/y%20z/end"),
        ("n://p{/b,b}{?none,b}{&b*}", "n://p/2/2?b=2&b=2"),
        ("n://}{open", "n://}{open"),
    ];
    for (pattern, uri) in cases {
        assert_eq!(template::expand(pattern, &values), uri);
    }
    assert_eq!(template::schema("n://{a}{?b}")["required"], json!(["a"]));
}

#[test]
fn a_label_keeps_a_scheme_that_is_not_the_usual_one() {
    let origins = [
        "https://a.example",
        "http://a.example",
        "http://localhost:1",
        "https://localhost:1",
        "server:x",
    ];
    let labels = ["a.example", "http://a.example", "localhost:1", "https://localhost:1", "x"];
    assert_eq!(
        origins.map(|origin| words::site_label(&tabmux_protocol::Origin::from_key(origin))),
        labels
    );
}

#[test]
fn durations_round_into_the_next_unit() {
    assert_eq!([0.2, 0.5, 999.6].map(words::duration), ["<1 ms", "1 ms", "1.0 s"]);
}

#[test]
fn a_difference_shows_the_change_with_a_little_context() {
    let definition =
        |text: &str| Definition { description: text.replace(' ', "\n"), ..Definition::default() };
    let parts =
        diff::definitions(&definition("1 2 3 4 5 6 old 7"), &definition("1 2 3 4 5 6 new 7"));
    let [("Description", runs)] = &parts[..] else { panic!("{parts:?}") };
    let runs: Vec<_> = runs.iter().map(|run| (run.mark, run.text.as_str())).collect();
    let expected = [
        (Mark::Same, "1\n2\n…\n5\n6"),
        (Mark::Removed, "old"),
        (Mark::Added, "new"),
        (Mark::Same, "7"),
    ];
    assert_eq!(runs, expected);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_difference_holds_both_texts(old in "([abc]\n){0,12}", new in "([abc]\n){0,12}") {
        let lines = diff::lines(&old, &new);
        let without = |mark| -> String {
            lines.iter().filter(|line| line.0 != mark).flat_map(|line| [line.1, "\n"]).collect()
        };
        prop_assert_eq!(&without(Mark::Added), &old);
        prop_assert_eq!(&without(Mark::Removed), &new);
    }
}
