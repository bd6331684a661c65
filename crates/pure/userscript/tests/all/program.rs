use proptest::prelude::*;
use tabmux_userscript::program::{Place, Program};

use crate::{parse, script, seeded, source};

const SITE: &str = "@match https://example.com/*";

#[test]
fn the_secret_never_enters_the_world_of_the_page() {
    for (grant, is_told) in [("@grant none", false), ("@grant GM_getValue", true)] {
        let script = &script(&[SITE, grant]);
        let program = Program { script, source: "", libraries: &[], id: "i", revision: "r" };
        assert_eq!(program.launcher("", "swordfish").contains("swordfish"), is_told);
    }
}

#[test]
fn a_plain_script_keeps_its_line_numbers() {
    let source = &source(&[SITE]);
    let script = &parse(source).unwrap();
    let body = Program { script, source, libraries: &[], id: "i", revision: "r" }.body();
    let line_in = |text: &str| text.lines().position(|line| line == "run();");
    assert_eq!(line_in(&body), line_in(source));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn each_line_is_traced_to_where_it_came_from(
        above in r"(#!node\n|/\* Licence \*/\n|\n)?",
        libraries in prop::collection::vec(r"(a;\n){0,3}run\(\);\n?", 0..3),
    ) {
        let source = &format!("{above}{}", source(&[SITE]));
        let script = &parse(source).unwrap();
        let program = Program { script, source, libraries: &libraries, id: "i", revision: "r" };
        let calls = |text: &str| -> Vec<usize> {
            (1..).zip(text.lines()).filter(|(_, text)| *text == "run();").map(|(n, _)| n).collect()
        };
        let texts = (0..).map(Some).zip(&libraries).chain([(None, source)]);
        let expected = texts.map(|(library, text)| Some(Place { library, line: calls(text)[0] }));
        let found = calls(&program.body()).into_iter().map(|line| program.locate(line));
        prop_assert_eq!(Vec::from_iter(found), Vec::from_iter(expected));
    }
}
