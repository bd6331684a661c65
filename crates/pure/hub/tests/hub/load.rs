//! What one page or caller may cost the rest.

use serde_json::json;
use tabmux_hub::{Effect, Event, LinkId, TabInfo};
use tabmux_protocol::{
    Json, TabId,
    call::{Call, Operation, Update},
    limits::{SITE_BYTES, UPDATE_BYTES},
    provider::Report,
    tool::Definition,
};
use tabmux_toolset::Catalog;

use crate::rig::*;

fn large(index: usize) -> Definition {
    Definition { description: "x".repeat(250_000), ..define(&format!("t{index}")) }
}

fn catalog(rig: &Rig) -> Catalog {
    let mut catalog = Catalog::default();
    for effect in &rig.effects {
        if let Effect::Catalog(HOST, change) = effect {
            catalog.apply(change.clone());
        }
    }
    catalog
}

#[test]
fn a_site_has_a_limit_in_bytes_that_its_tabs_share_and_get_back() {
    let fitting = SITE_BYTES / large(10).byte_size();
    let mut rig = Rig::new();
    for id in [1, 2] {
        let page = rig.open(tab(id, LOCAL), LOCAL, &[]);
        rig.send(Event::Report(page, put((0..fitting + 2).map(large).collect())));
    }
    rig.pass(100.0);
    let listed = catalog(&rig);
    assert!(listed.overview.tabs.iter().all(|tab| tab.tools.len() == fitting));
    assert!(format!("{:?}", rig.effects).contains("limit of 16 MB for all tools of one site"));

    [1, 2].into_iter().for_each(|id| rig.send(Event::TabClosed(TabId(id))));
    let page = rig.open(tab(3, LOCAL), LOCAL, &[]);
    rig.send(Event::Report(page, put(vec![large(1_000)])));
    rig.pass(100.0);
    assert_eq!(catalog(&rig).tools.len(), 1);
}

#[test]
fn a_newcomer_gets_a_large_catalog_in_parts_and_knows_the_last() {
    let mut rig = Rig::new();
    let page = rig.open(tab(1, LOCAL), LOCAL, &[]);
    rig.send(Event::Report(page, put((0..20).map(large).collect())));
    rig.pass(100.0);
    rig.effects.clear();
    rig.send(Event::HostJoined { link: HOST_LINK, trust_cli: false });
    rig.send(Event::PanelJoined { link: LinkId(9), is_tab: true });
    let mut mirror = Catalog::default();
    for effect in &rig.effects {
        let message = match effect {
            Effect::Catalog(_, change) => {
                assert!(!mirror.is_whole());
                mirror.apply(change.clone());
                Json::of(change)
            }
            Effect::View(_, view) => Json::of(view),
            _ => continue,
        };
        assert!(message.text().len() < 2_000_000);
    }
    assert_eq!((mirror.is_whole(), mirror.tools.len(), mirror.snapshot().len()), (true, 20, 5));
}

#[test]
fn a_waiting_calls_arguments_are_checked_once() {
    let mut rig = Rig::new();
    rig.open(TabInfo { frozen: true, ..tab(1, LOCAL) }, LOCAL, &["echo"]);
    let arguments = Json::of(&json!({ "text": "x".repeat(1_000_000) }));
    rig.make(HOST, Call::of(Operation::tool("localhost_1__echo", arguments)));
    let used = allocation_counter::measure(|| rig.send(Event::TabUpdated(tab(1, LOCAL))));
    assert!(used.bytes_total < 100_000, "{used:?}");
    assert_eq!(rig.runs().len(), 1);
}

#[test]
fn a_calls_log_is_cut_at_its_limit_in_bytes_and_says_so() {
    let mut rig = Rig::new();
    let page = rig.open(tab(1, LOCAL), LOCAL, &["echo"]);
    rig.call(HOST, LOCAL, "echo");
    let (call, data) = (rig.runs()[0].1, Json::of(&"x".repeat(60_000)));
    for _ in 0..100 {
        let update = Update::Log { level: "info".into(), data: data.clone() };
        rig.send(Event::Report(page, Report::Update { call, update }));
    }
    let relayed = rig.effects.iter().filter_map(|effect| match effect {
        Effect::Update(_, Update::Log { data, .. }) => Some(data.text()),
        _ => None,
    });
    let relayed: Vec<_> = relayed.collect();
    assert_eq!(relayed.len(), UPDATE_BYTES / 60_000 + 1);
    assert!(relayed.last().unwrap().contains("left out"));
}

#[test]
fn a_long_url_or_title_is_cut_wherever_an_agent_is_told_it() {
    let long = "x".repeat(500_000);
    let info = TabInfo { url: format!("{LOCAL}/#{long}"), title: long, ..tab(1, LOCAL) };
    let mut rig = Rig::new();
    let page = rig.open(info.clone(), LOCAL, &["go"]);
    let call = rig.call(HOST, LOCAL, "go");
    rig.send(Event::Report(page, navigating(rig.runs()[0].1)));
    rig.send(Event::ProviderClosed(page));
    rig.open(info, LOCAL, &["go"]);
    rig.pass(5_000.0);
    assert!(rig.replies(call)[0].notice.as_ref().unwrap().contains("xx…"));
    assert!(!rig.told_to(HOST).contains(&"x".repeat(500)));
}
