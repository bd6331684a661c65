//! A recipe's way into the store, and where its run may reach.

use serde_json::json;
use tabmux_control::{Fault, Primitive};
use tabmux_hub::{
    AfterSaving, Asker, Client, ControlEvent, Effect, Event, LinkId, RecipeEvent, Survey,
    SurveyedFrame, TabInfo, Touch,
};
use tabmux_protocol::{
    Json, RequestId, TabId,
    call::FailureKind,
    control::Command,
    panel::SiteEdit,
    question::Decision,
    recipe::{RecipeRequest, StoredRecipe},
    site::Rule,
};

use crate::rig::*;

fn stored(name: &str, step: serde_json::Value) -> StoredRecipe {
    let recipe = json!({ "name": name, "description": "Does it.", "steps": [step] });
    StoredRecipe { site: site(LOCAL), recipe: Json::of(&recipe).parse().unwrap(), broken: None }
}

fn with_recipes() -> Rig {
    let mut rig = Rig::new();
    let look = stored("look", json!({ "do": "read", "target": "css=p", "as": "text" }));
    let go = stored("go", json!({ "do": "goto", "value": "/" }));
    rig.send(Event::Recipes(RecipeEvent::Loaded(vec![look, go])));
    rig
}

fn list_tabs(rig: &mut Rig, tabs: &[TabInfo]) {
    rig.send(Event::Control(ControlEvent::TabsListed(tabs.to_vec())));
}

/// Plays a browser whose tab has these sites, each in a frame of the one before, and no element.
fn serve(rig: &mut Rig, call: Asker, sites: &[&str]) {
    let mut served = 0;
    while rig.replies(call).is_empty() {
        let Some(effect) = rig.effects.get(served) else {
            rig.pass(200.0);
            continue;
        };
        served += 1;
        let frame = |(index, site): (usize, &&str)| SurveyedFrame {
            document: site.to_string().into(),
            parent: index.checked_sub(1).map(|outer| sites[outer].to_string().into()),
            url: format!("{site}/path-of-{}", site.len()),
            has_failed: false,
        };
        let event = match effect {
            Effect::Survey(ticket, id) => {
                let frames = sites.iter().enumerate().map(frame).collect();
                ControlEvent::Surveyed(
                    *ticket,
                    Some(Survey { tab: tab(id.0, sites[0]), frames, is_navigating: false }),
                )
            }
            Effect::Touch(_, Touch::Control(errand)) => ControlEvent::Performed(
                errand.ticket,
                match errand.primitive {
                    Primitive::Page(Command::Find(_)) => {
                        Ok(Json::of(&json!({ "candidates": [], "count": 0, "nextRef": 1 })))
                    }
                    _ => Err(Fault::Gone),
                },
            ),
            _ => continue,
        };
        rig.send(Event::Control(event));
    }
}

#[test]
fn a_run_touches_only_its_own_site_even_where_others_are_under_control() {
    for sites in [&[LOCAL, REMOTE][..], &[REMOTE, LOCAL]] {
        let mut rig = with_recipes();
        rig.edit(REMOTE, SiteEdit::Control(true));
        let call = rig.call(HOST, LOCAL, "look");
        list_tabs(&mut rig, &[tab(1, LOCAL)]);
        serve(&mut rig, call, sites);
        let touched: Vec<_> = rig.touches().map(|it| format!("{it:?}")).collect();
        assert_eq!(touched.is_empty(), sites[0] == REMOTE);
        assert!(touched.iter().all(|it| it.contains(LOCAL) && !it.contains(REMOTE)), "{touched:?}");
        let reply = format!("{:?}", rig.replies(call));
        assert!(
            !reply.contains("Secret title")
                && !reply.contains(&format!("path-of-{}", REMOTE.len())),
            "{reply}"
        );
    }
}

#[test]
fn calls_share_one_new_tab_and_a_block_ends_those_that_wait() {
    let mut rig = with_recipes();
    let calls = [(); 3].map(|()| rig.call(HOST, LOCAL, "go"));
    list_tabs(&mut rig, &[TabInfo { active: true, ..tab(1, LOCAL) }]);
    assert_eq!(rig.touches().filter(|it| matches!(it, Touch::OpenTab { .. })).count(), 1);
    rig.send(Event::TabOpened(rig.last_visit().unwrap(), Ok(tab(2, LOCAL))));
    assert!(rig.effects.iter().all(|it| !matches!(it, Effect::Survey(_, TabId(1)))));
    rig.edit(LOCAL, SiteEdit::Rule(Rule::Block));
    assert_eq!(calls.map(|call| rig.failure(call)), [Some(FailureKind::NotAllowed); 3]);
}

#[test]
fn the_chat_confirms_what_may_write() {
    let mut rig = with_recipes();
    rig.send(Event::Recipes(RecipeEvent::Loaded(vec![stored(
        "press",
        json!({ "do": "press", "value": "a" }),
    )])));
    let (look, press) = (rig.call(CHAT, LOCAL, "look"), rig.call(CHAT, LOCAL, "press"));
    assert_eq!([look, press].map(|call| rig.confirmation(call).is_some()), [false, true]);
}

#[test]
fn a_command_stores_nothing_without_a_yes_and_is_answered_only_once_it_is_stored() {
    let mut rig = Rig::new();
    let tools = [stored("go", json!({ "do": "reload" })).recipe];
    let text = json!({ "version": 1, "site": LOCAL, "tools": tools }).to_string();
    let mut add = |id, decision| {
        let asker = Asker { client: HOST, id: RequestId(id) };
        let request = RecipeRequest::Add { text: text.clone(), site: None, replaces: None };
        rig.send(Event::Recipes(RecipeEvent::Request(asker, request)));
        rig.decide(rig.questions()[0].id, decision);
        let is_saving = |it: &Effect| matches!(it, Effect::SaveRecipes(_, AfterSaving::Answer(..)));
        (
            rig.answer(asker).map(|it| it.is_ok()),
            rig.effects.iter().any(is_saving),
            rig.told_to(HOST).contains("__go"),
        )
    };
    assert_eq!(add(901, Decision::No), (Some(false), false, false));
    assert_eq!(add(902, Decision::Yes), (None, true, true));
}

#[test]
fn no_list_lacks_the_recipes_that_are_still_being_read() {
    let (mut rig, late) = (Rig::new(), LinkId(7));
    rig.send(Event::Recipes(RecipeEvent::Loading));
    rig.send(Event::HostJoined { link: late, trust_cli: false });
    let call = rig.call(PANEL, LOCAL, "go");
    assert_eq!((rig.told_to(Client::Host(late)), rig.failure(call)), ("[]".into(), None));
    rig.send(Event::Recipes(RecipeEvent::Loaded(vec![stored("go", json!({ "do": "reload" }))])));
    assert!(
        rig.told_to(Client::Host(late)).contains("__go") && rig.effects.contains(&Effect::ListTabs)
    );
}
