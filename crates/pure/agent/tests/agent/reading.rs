//! The gate is told which sites the model has read, so that it asks before a write to another.

use serde_json::json;
use tabmux_agent::settings::Provider::Custom;
use tabmux_protocol::{
    Origin, Scope,
    call::{Failure, FailureKind, Reply},
};

use crate::rig::{Rig, origin, reply, text, tool};

fn three_sites() -> Rig {
    let mut rig = Rig::new(Custom);
    rig.tools.extend(["mail", "news"].map(|site| tool(site, "read", json!({}))));
    rig.tools.push(tool("mail", "send", json!({})));
    rig
}

fn start(rig: &mut Rig, name: &str) -> Scope {
    rig.model_calls(&[(name, "{}")]);
    rig.call()
}

fn end(rig: &mut Rig, site: &str) {
    let reply = Reply { sources: [origin(site)].into(), ..reply(json!({ "content": text("a") })) };
    rig.agent.end_call(&reply, rig.limits);
}

fn read(rig: &mut Rig, site: &str) {
    start(rig, &format!("{site}__read"));
    end(rig, site);
}

/// Sends a mail with the user's yes if the gate would ask, and gives the sites it would name.
fn send_mail(rig: &mut Rig) -> Vec<Origin> {
    let carried = start(rig, "mail__send").carried_to(&origin("mail"));
    if !carried.is_empty() {
        rig.agent.await_answer();
        rig.agent.take_answer(Some(origin("mail")));
    }
    end(rig, "mail");
    carried
}

#[test]
fn a_run_on_one_site_carries_nothing() {
    let mut rig = three_sites();
    read(&mut rig, "mail");
    assert_eq!(send_mail(&mut rig), []);
}

#[test]
fn a_yes_holds_until_a_further_site_is_read() {
    let mut rig = three_sites();
    read(&mut rig, "shop");
    assert_eq!(send_mail(&mut rig), [origin("shop")]);
    read(&mut rig, "shop");
    assert_eq!(send_mail(&mut rig), []);
    read(&mut rig, "news");
    assert_eq!(send_mail(&mut rig), [origin("news"), origin("shop")]);
}

#[test]
fn a_yes_is_for_one_site() {
    let mut rig = three_sites();
    read(&mut rig, "shop");
    send_mail(&mut rig);
    assert_eq!(start(&mut rig, "news__read").may_carry_to, [origin("mail")].into());
}

#[test]
fn after_the_next_message_a_yes_does_not_cover_a_new_reading_of_the_same_site() {
    let mut rig = three_sites();
    read(&mut rig, "shop");
    send_mail(&mut rig);
    rig.send("Another");
    assert_eq!(send_mail(&mut rig), []);
    read(&mut rig, "shop");
    assert_eq!(send_mail(&mut rig), [origin("shop")]);
}

#[test]
fn a_no_gives_no_leave_and_reads_nothing() {
    let mut rig = three_sites();
    read(&mut rig, "shop");
    start(&mut rig, "mail__send");
    rig.agent.await_answer();
    rig.agent.take_answer(None);
    let declined = Reply::failed(Default::default(), Failure::new(FailureKind::Declined, "No."));
    rig.agent.end_call(&declined, rig.limits);
    let scope = start(&mut rig, "mail__send");
    assert_eq!(scope, Scope { has_read: [origin("shop")].into(), ..Scope::default() });
}

#[test]
fn the_site_that_answered_counts_though_it_is_not_the_tools_own() {
    let mut rig = three_sites();
    start(&mut rig, "mail__read");
    end(&mut rig, "news");
    assert_eq!(send_mail(&mut rig), [origin("news")]);
}

#[test]
fn what_was_read_and_allowed_outlasts_the_panel() {
    let mut rig = three_sites();
    read(&mut rig, "shop");
    send_mail(&mut rig);
    rig.reopen();
    rig.agent.resume();
    let scope = start(&mut rig, "mail__send");
    assert_eq!(scope.has_read, [origin("mail"), origin("shop")].into());
    assert_eq!(scope.may_carry_to, [origin("mail")].into());
}
