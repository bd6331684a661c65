//! The browser describes a tab in events, in answers and with each port, in no common order.

use tabmux_hub::{Effect, Event, TabInfo, Touch};
use tabmux_protocol::TabId;

use crate::rig::*;

fn frozen() -> TabInfo {
    TabInfo { frozen: true, ..tab(1, LOCAL) }
}

fn thaws(rig: &Rig) -> usize {
    rig.touched(Touch::Thaw(TabId(1)))
}

#[test]
fn an_answer_that_an_update_overtook_is_asked_for_again() {
    for stale in [frozen(), TabInfo { discarded: true, ..tab(1, LOCAL) }] {
        let mut rig = Rig::new();
        rig.open(stale.clone(), LOCAL, &["echo"]);
        let revision = rig.last_inspection();
        rig.send(Event::TabUpdated(tab(1, LOCAL)));
        rig.effects.clear();
        rig.send(Event::TabInspected { info: stale, revision });
        assert!(rig.effects.contains(&Effect::Inspect { tab: TabId(1), revision: revision + 1 }));
        rig.call(HOST, LOCAL, "echo");
        assert_eq!(rig.runs().len(), 1);
    }
}

#[test]
fn an_answer_that_nothing_overtook_is_believed() {
    let mut rig = Rig::new();
    rig.open(tab(1, LOCAL), LOCAL, &["echo"]);
    rig.send(Event::TabInspected { info: frozen(), revision: rig.last_inspection() });
    rig.call(HOST, LOCAL, "echo");
    assert_eq!((thaws(&rig), rig.runs().len()), (1, 0));
}

#[test]
fn a_page_that_connects_as_it_thaws_is_shown_only_once() {
    let mut rig = Rig::new();
    let old = rig.open(frozen(), LOCAL, &["echo"]);
    rig.send(Event::ProviderClosed(old));
    rig.call(HOST, LOCAL, "echo");
    rig.send(Event::TabUpdated(tab(1, LOCAL)));
    rig.open(frozen(), LOCAL, &["echo"]);
    assert_eq!((thaws(&rig), rig.runs().len()), (1, 1));
}
