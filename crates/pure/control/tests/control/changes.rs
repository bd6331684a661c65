use proptest::prelude::*;
use tabmux_control::{
    diff,
    outline::{self, Line},
};
use tabmux_protocol::control::Node;

use crate::{control, node, seeded, written};

fn texts(numbers: impl IntoIterator<Item = u32>) -> Vec<Line> {
    numbers.into_iter().map(|number| Line::plain(format!("\"{number}\""))).collect()
}

#[test]
fn a_change_is_marked_and_shown_with_its_row() {
    let page = |quantity: &str, status| {
        let field = Node { value: Some(quantity.into()), ..control(1, "textbox", "Quantity", 1) };
        outline::lines(&[
            node(0, "row", ""),
            node(1, "text", "Mug"),
            field,
            node(0, "text", status),
        ])
    };
    assert_eq!(
        written(&diff::between(&page("1", "Draft"), &page("2", "Saved")).lines),
        [
            r#"- "Draft""#,
            "  row",
            r#"    "Mug""#,
            r#"~   textbox "Quantity" [e1] value="2""#,
            r#"+ "Saved""#
        ]
    );
}

#[test]
fn a_long_page_that_changes_at_both_ends_gives_only_those() {
    let changes = diff::between(&texts(0..50_000), &texts(1..50_001));
    assert_eq!(written(&changes.lines), [r#"- "0""#, r#"+ "50000""#]);
}

#[test]
fn a_page_with_little_in_common_is_another() {
    assert!(diff::between(&texts(0..40), &texts(38..80)).is_another_page);
    assert!(!diff::between(&texts(0..40), &texts(10..50)).is_another_page);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn every_new_line_is_shown_and_every_lost_one_counted(
        old in prop::collection::vec(0..30u32, 0..40),
        new in prop::collection::vec(0..30u32, 0..40),
    ) {
        let changes = diff::between(&texts(old.clone()), &texts(new.clone()));
        let lines = written(&changes.lines);
        for number in new.iter().filter(|number| !old.contains(number)) {
            let line = format!("+ \"{number}\"");
            prop_assert!(lines.contains(&line));
        }
        let count = |mark| lines.iter().filter(|line| line.starts_with(mark)).count();
        prop_assert_eq!(old.len() + count('+'), new.len() + count('-') + changes.more_removed);
        prop_assert_eq!(lines.is_empty(), old == new);
    }
}
