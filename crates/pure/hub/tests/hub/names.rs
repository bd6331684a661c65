use proptest::prelude::*;
use tabmux_hub::naming::stable_name;

use crate::rig::{seeded, site};

/// Users' scripts hold these names: no release may change one.
#[test]
fn names_are_fixed() {
    for (origin, tool, name) in [
        ("https://shop.example.com", "add_to_cart", "shop_example_com__add_to_cart"),
        ("http://localhost:5173", "search", "localhost_5173__search"),
        ("http://app.localhost", "search", "app_localhost_80__search"),
        ("server:my_files", "read", "my-files__read"),
        ("http://shop.example.com", "add", "shop_example_com_add_wnxhaju4dd4f"),
        ("http://127.0.0.1:8080", "echo", "at_127_0_0_1_8080_echo_lgswwzjs2xpa"),
        (
            "https://shop.example.com",
            "cart.add item",
            "shop_example_com_cart_add_item_tmdhrqk3ckhb",
        ),
        ("https://shop.example.com", "検索", "shop_example_com_b2rnhvsv6idp"),
        ("file:///home/a/notes.html", "save", "notes_html_save_ydqo7bjre3si"),
        (
            "https://a-very-long-host.example.com",
            "list_every_unpaid_invoice_by_date",
            "a-very-l_list_every_unpaid_invoic_2wgsnulcmfhf",
        ),
    ] {
        assert_eq!(stable_name(&site(origin), tool), name);
    }
}

/// Parsed once; a bare `&str` strategy is parsed again for every value.
fn matching(pattern: &str) -> impl Strategy<Value = String> + use<> {
    prop::string::string_regex(pattern).unwrap()
}

fn origin() -> impl Strategy<Value = String> {
    matching(
        "https?://[ab1_.-]{1,4}(\\.localhost|\\.example)?(:81)?|server:[ab1.-]{1,3}|file:///[a/é]{1,40}",
    )
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn every_client_takes_every_name(origin in origin(), tool in matching("[ -~é語😀]{0,60}")) {
        let name = stable_name(&site(&origin), &tool);
        prop_assert!(name.len() <= 46);
        prop_assert!(name.starts_with(|first: char| first.is_ascii_alphabetic()));
        prop_assert!(name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter)));
    }

    #[test]
    fn different_tools_have_different_names(tools in prop::collection::btree_set((origin(), matching("[a_.]{1,3}")), 50)) {
        let names: std::collections::BTreeSet<_> = tools.iter().map(|(origin, tool)| stable_name(&site(origin), tool)).collect();
        prop_assert_eq!(names.len(), tools.len());
    }
}
