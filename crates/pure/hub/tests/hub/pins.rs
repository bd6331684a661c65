use tabmux_hub::{Event, Touch};
use tabmux_protocol::{TabId, call::FailureKind, panel::SiteEdit};

use crate::rig::*;

fn pinned() -> Rig {
    let mut rig = Rig::new();
    rig.open(tab(1, LOCAL), LOCAL, &["first", "second"]);
    rig.edit(LOCAL, SiteEdit::Pin(true));
    rig.send(Event::TabClosed(TabId(1)));
    rig
}

/// The browser opens the tab that the hub asked for last.
fn reopen(rig: &mut Rig, id: i32) {
    rig.send(Event::TabOpened(rig.last_visit().unwrap(), Ok(tab(id, LOCAL))));
}

#[test]
fn a_call_waits_for_a_tool_that_its_page_registers_late() {
    let mut rig = pinned();
    rig.call(HOST, LOCAL, "second");
    reopen(&mut rig, 2);
    let page = rig.open(tab(2, LOCAL), LOCAL, &["first"]);
    rig.pass(300.0);
    rig.send(Event::TabUpdated(tab(2, LOCAL)));
    rig.send(Event::Report(page, offer(&["second"])));
    assert_eq!(rig.runs().len(), 1);
}

#[test]
fn a_signed_out_page_keeps_the_pin_and_leaves_one_tab_besides_the_users() {
    let mut rig = pinned();
    for id in 2..=4 {
        let call = rig.call(HOST, LOCAL, "second");
        reopen(&mut rig, id);
        rig.open(tab(id, LOCAL), LOCAL, &["sign_in"]);
        rig.pass(10_000.0);
        assert_eq!(rig.failure(call), Some(FailureKind::Unavailable));
        if id == 3 {
            rig.send(Event::TabFocused(TabId(id)));
        }
    }
    assert!(rig.touched(Touch::CloseTab(TabId(2))) > 0);
    assert_eq!(rig.touched(Touch::CloseTab(TabId(3))), 0);
}
