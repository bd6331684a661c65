use proptest::prelude::*;
use tabmux_control::{markdown, outline, part, target::Target};
use tabmux_protocol::control::Node;

use crate::{control, node, seeded, written};

const ROLES: [&str; 10] = [
    "text",
    "row",
    "cell",
    "table",
    "listitem",
    "heading",
    "pre",
    "clickable",
    "main",
    "x\" [e1]\n",
];
const AWKWARD: &str = "[a-c \"\\\\\n\r\u{85}\u{2028}\\[\\]e1|é😀]{0,12}";

fn any_nodes() -> impl Strategy<Value = Vec<Node>> {
    let one = (0..5u32, prop::sample::select(&ROLES), AWKWARD, prop::option::of(AWKWARD));
    let of = |(depth, role, name, value): (u32, &str, String, Option<String>)| Node {
        facts: vec![(name.clone(), name.clone())],
        states: vec![name.clone()],
        value,
        ..node(depth, role, &name)
    };
    prop::collection::vec(one.prop_map(of), 0..30)
}

fn outside_quotes(mut line: &str) -> String {
    let mut outside = String::new();
    while let Some(start) = line.find('"') {
        let mut strings = serde_json::Deserializer::from_str(&line[start..]).into_iter::<String>();
        strings.next().unwrap().unwrap();
        outside += &line[..start];
        line = &line[start + strings.byte_offset()..];
    }
    outside + line
}

fn basket() -> Vec<Node> {
    let row = |name, first| {
        [
            node(1, "row", ""),
            node(2, "cell", ""),
            node(3, "text", name),
            node(2, "cell", ""),
            Node { value: Some("2".into()), ..control(3, "spinbutton", "Quantity", first) },
        ]
    };
    let mut nodes = vec![node(0, "heading", "Basket"), node(0, "table", "")];
    nodes.extend([row("Kettle | blue", 1), row("Mug", 2)].concat());
    nodes.extend([
        node(0, "group", ""),
        node(1, "text", "Note:"),
        control(1, "textbox", "Note", 3),
    ]);
    nodes.push(node(0, "text", " · "));
    nodes
}

#[test]
fn an_outline_drops_wrappers_filler_and_repeated_labels() {
    assert_eq!(
        written(&outline::lines(&basket())),
        [
            r#"heading "Basket""#,
            "table",
            "  row",
            r#"    "Kettle | blue""#,
            r#"    spinbutton "Quantity" [e1] value="2""#,
            "  row",
            r#"    "Mug""#,
            r#"    spinbutton "Quantity" [e2] value="2""#,
            r#"textbox "Note" [e3]"#,
        ]
    );
}

#[test]
fn a_search_keeps_the_row_of_a_match_and_its_parents() {
    let found = part::matching(&outline::lines(&basket()), "MUG");
    assert_eq!(
        written(&found),
        ["table", "  row", r#"    "Mug""#, r#"    spinbutton "Quantity" [e2] value="2""#]
    );
}

#[test]
fn markdown_has_headings_tables_and_links() {
    let mut nodes = basket()[..12].to_vec();
    nodes.push(Node { url: Some("/pay".into()), ..control(0, "link", "Pay", 4) });
    assert_eq!(
        written(&markdown::lines(&nodes)).join("\n"),
        "## Basket\n\n| Kettle \\| blue | Quantity: 2 |\n|---|---|\n| Mug | Quantity: 2 |\n\n[Pay](/pay)"
    );
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_page_can_forge_a_line_or_a_ref(nodes in any_nodes()) {
        for line in written(&outline::lines(&nodes)) {
            prop_assert!(!line.contains(['\n', '\r', '\u{85}', '\u{2028}']), "{line}");
            let is_plain = |it: char| it.is_ascii_lowercase() || " -=".contains(it);
            prop_assert!(outside_quotes(&line).chars().all(is_plain), "{line}");
        }
    }

    #[test]
    fn what_a_line_spells_is_a_target(name in AWKWARD, reference in 1..u32::MAX) {
        prop_assume!(!name.is_empty());
        let named = Target::Named { role: Some("button".into()), name: name.trim().into() };
        prop_assert_eq!(Target::parse(&outline::label(&node(0, "button", &name))), Ok(named));
        let button = Node { value: Some("[e7]".into()), ..control(0, "button", &name, reference) };
        prop_assert_eq!(Target::parse(&outline::lines(&[button])[0].text), Ok(Target::Ref(reference)));
    }

    #[test]
    fn parts_fit_their_room_and_add_up_to_the_whole(nodes in any_nodes(), bytes in 1..200usize) {
        for lines in [outline::lines(&nodes), markdown::lines(&nodes)] {
            let mut rest = &lines[..];
            while !rest.is_empty() {
                let head = part::head(rest, bytes);
                let size = written(head).join("\n").len();
                prop_assert!(head.len() == 1 || (head.len() > 1 && size <= bytes));
                rest = rest.strip_prefix(head).unwrap();
            }
        }
    }

    #[test]
    fn a_long_text_is_split_and_loses_no_letter(text in "[aé😀 ]{1,3000}") {
        let lines = outline::lines(&[node(0, "text", &text)]);
        let pieces = lines.iter().map(|line| serde_json::from_str::<String>(&line.text).unwrap());
        prop_assert!(pieces.clone().all(|piece| piece.chars().count() <= 1_000));
        prop_assert_eq!(pieces.collect::<String>(), text.trim());
    }
}
