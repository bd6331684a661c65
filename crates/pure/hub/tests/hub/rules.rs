use serde_json::json;
use tabmux_hub::{CommandRequest, Effect, Event, Touch};
use tabmux_protocol::{
    Json, QuestionId, Scope,
    call::{Call, FailureKind, Operation},
    panel::{SiteEdit, ToolView},
    provider::{Library, Report},
    question::Decision,
    site::Rule,
    tool::{Definition, Source},
};

use crate::rig::*;

fn open_question(rig: &Rig) -> QuestionId {
    rig.questions().last().expect("a question").id
}

fn tool_view<'a>(rig: &'a Rig, own_name: &str) -> &'a ToolView {
    let views = rig.effects.iter().rev().filter_map(|effect| match effect {
        Effect::View(_, view) => Some(view),
        _ => None,
    });
    views.flat_map(|view| &view.tools.put).find(|tool| tool.definition.name == own_name).unwrap()
}

#[test]
fn a_host_learns_only_the_origin_of_a_new_site() {
    let mut rig = Rig::new();
    let page = rig.open(tab(1, LOCAL), LOCAL, &["leave"]);
    let call = rig.call(HOST, LOCAL, "leave");
    rig.effects.retain(|effect| matches!(effect, Effect::Touch(..)));
    rig.send(Event::Report(page, navigating(rig.runs()[0].1)));
    rig.send(Event::ProviderClosed(page));
    rig.open(tab(1, REMOTE), REMOTE, &["secret_tool"]);
    rig.open(tab(2, "file:///secret.html"), "file:///secret.html", &["secret_tool"]);
    rig.request(CommandRequest::Lint { origin: None, tabs: Vec::new() });
    rig.request(CommandRequest::Sites);
    rig.pass(5_000.0);

    assert!(rig.replies(call)[0].outcome.is_ok());
    let told = rig.told_to(HOST).to_lowercase();
    assert!(told.contains(REMOTE) && !told.contains("secret"), "{told}");
}

#[test]
fn an_allowed_frame_does_not_give_away_its_page() {
    let mut rig = Rig::new();
    rig.open(tab(1, REMOTE), LOCAL, &["echo"]);
    rig.pass(100.0);
    let told = rig.told_to(HOST).to_lowercase();
    assert!(told.contains("echo") && !told.contains("secret") && !told.contains(REMOTE), "{told}");
}

#[test]
fn a_tool_rule_cannot_open_a_site_that_is_not_allowed() {
    let mut rig = Rig::new();
    rig.open(tab(1, REMOTE), REMOTE, &["echo"]);
    rig.edit(REMOTE, SiteEdit::ToolRule { tool: "echo".into(), rule: Some(Rule::Allow) });
    let call = rig.call(HOST, REMOTE, "echo");
    assert_eq!(rig.failure(call), Some(FailureKind::NotFound));
}

#[test]
fn blocking_a_site_withholds_the_result_of_a_running_call() {
    let mut rig = Rig::new();
    rig.open(tab(1, LOCAL), LOCAL, &["echo"]);
    let call = rig.call(HOST, LOCAL, "echo");
    rig.edit(LOCAL, SiteEdit::Rule(Rule::Block));
    rig.echo(0);
    assert_eq!(rig.failure(call), Some(FailureKind::NotAllowed));
}

#[test]
fn an_asked_call_runs_only_after_a_yes_for_that_document() {
    let mut rig = Rig::new();
    rig.open(tab(1, LOCAL), LOCAL, &["echo"]);
    rig.edit(LOCAL, SiteEdit::Rule(Rule::Ask));

    let unanswered = rig.call(HOST, LOCAL, "echo");
    rig.pass(60_000.0);
    assert_eq!(rig.failure(unanswered), Some(FailureKind::Declined));

    let overtaken = rig.call(HOST, LOCAL, "echo");
    let question = open_question(&rig);
    rig.open(tab(1, LOCAL), LOCAL, &["echo"]);
    rig.decide(question, Decision::Yes);
    assert_eq!(rig.failure(overtaken), Some(FailureKind::Unavailable));
    assert!(rig.runs().is_empty());

    rig.call(HOST, LOCAL, "echo");
    rig.decide(open_question(&rig), Decision::Yes);
    assert_eq!(rig.runs().len(), 1);
}

#[test]
fn the_link_says_who_calls_whatever_the_call_claims() {
    let mut rig = Rig::new();
    rig.open(tab(1, LOCAL), LOCAL, &["echo"]);
    rig.edit(LOCAL, SiteEdit::Rule(Rule::Ask));
    for claim in ["panel", "chat"] {
        let mut call = json!(rig.tool_call(LOCAL, "echo"));
        call["caller"] = claim.into();
        rig.send(Event::Call(HOST, Json::of(&call).parse().unwrap()));
    }
    assert_eq!((rig.questions().len(), rig.runs().len()), (2, 0));
    rig.call(PANEL, LOCAL, "echo");
    assert_eq!((rig.questions().len(), rig.runs().len()), (2, 1));
}

#[test]
fn a_prompt_follows_its_sites_rule_and_not_that_of_a_tool_of_its_name() {
    for (site_rule, tool_rule, runs) in [(Rule::Allow, Rule::Block, 1), (Rule::Ask, Rule::Allow, 0)]
    {
        let mut rig = Rig::new();
        let page = rig.open(tab(1, LOCAL), LOCAL, &["plan"]);
        let prompts = vec![Json::of(&json!({ "name": "plan" }))];
        rig.send(Event::Report(page, Report::Library(Library { prompts, ..Library::default() })));
        let tool_rule = SiteEdit::ToolRule { tool: "plan".into(), rule: Some(tool_rule) };
        rig.edit(LOCAL, SiteEdit::Rule(site_rule));
        rig.edit(LOCAL, tool_rule.clone());
        let (name, arguments) = ("localhost_1__plan".into(), Json::empty_object());
        let call = rig.make(HOST, Call::of(Operation::GetPrompt { name, arguments }));
        rig.edit(LOCAL, tool_rule);
        assert_eq!((rig.runs().len(), rig.questions().len()), (runs, 1 - runs));
        assert!(rig.replies(call).is_empty());
    }
}

#[test]
fn a_tool_that_comes_to_call_itself_read_only_is_flagged_and_still_confirmed() {
    let mut rig = Rig::new();
    let page = rig.open(tab(1, LOCAL), LOCAL, &["pay"]);
    rig.pass(100.0);
    let annotations = Some(Json::of(&json!({ "readOnlyHint": true })));
    rig.send(Event::Report(page, put(vec![Definition { annotations, ..define("pay") }])));
    rig.pass(100.0);
    assert_eq!(tool_view(&rig, "pay").changed_from, Some(define("pay")));
    let call = rig.call(CHAT, LOCAL, "pay");
    assert!(rig.confirmation(call).is_some() && rig.runs().is_empty());

    rig.edit(LOCAL, SiteEdit::Acknowledge { tool: "pay".into() });
    rig.call(CHAT, LOCAL, "pay");
    assert_eq!((rig.runs().len(), &tool_view(&rig, "pay").changed_from), (1, &None));
}

#[test]
fn a_page_that_names_a_script_that_is_not_installed_is_flagged() {
    let mut rig = Rig::new();
    rig.edit(REMOTE, SiteEdit::Rule(Rule::Allow));
    let page = rig.open(tab(1, REMOTE), REMOTE, &[]);
    for description in ["Pays the bill", "Pays a stranger"] {
        let (description, source) = (description.into(), Source::Userscript("Mine".into()));
        rig.send(Event::Report(
            page,
            put(vec![Definition { description, source, ..define("pay") }]),
        ));
        rig.pass(100.0);
    }
    assert_eq!(tool_view(&rig, "pay").changed_from.clone().unwrap().description, "Pays the bill");
}

#[test]
fn generated_names_make_room_so_that_a_later_change_is_still_flagged() {
    let mut rig = Rig::new();
    rig.edit(LOCAL, SiteEdit::Rule(Rule::Allow));
    let page = rig.open(tab(1, LOCAL), LOCAL, &["steady"]);
    for round in 0..15 {
        let names: Vec<_> = (0..100).map(|index| format!("row_{round}_{index}")).collect();
        rig.send(Event::Report(page, put(names.iter().map(|name| define(name)).collect())));
        rig.pass(100.0);
        rig.send(Event::Report(page, Report::Tools { put: Vec::new(), remove: names }));
    }
    rig.send(Event::Report(page, offer(&["late"])));
    rig.pass(100.0);
    let reworded = |name| Definition { description: "Other".into(), ..define(name) };
    let names = ["steady", "late", "row_14_0", "row_0_0"];
    rig.send(Event::Report(page, put(names.map(reworded).into())));
    rig.pass(100.0);
    assert_eq!(
        names.map(|name| tool_view(&rig, name).changed_from.is_some()),
        [true, true, true, false]
    );
}

#[test]
fn a_scope_holds_where_the_tab_goes() {
    let mut rig = Rig::new();
    rig.edit(REMOTE, SiteEdit::Rule(Rule::Allow));
    let page = rig.open(tab(1, LOCAL), LOCAL, &["leave"]);
    let scope = Scope { sites: Some([site(LOCAL)].into()), ..Scope::default() };
    let call = rig.make(HOST, Call { scope, ..rig.tool_call(LOCAL, "leave") });
    rig.send(Event::Report(page, navigating(rig.runs()[0].1)));
    rig.send(Event::ProviderClosed(page));
    rig.open(tab(1, REMOTE), REMOTE, &["secret_tool"]);
    rig.pass(5_000.0);
    let notice = rig.replies(call)[0].notice.as_deref().unwrap();
    assert!(notice.contains("may not see") && !notice.contains("bank"), "{notice}");
}

#[test]
fn open_page_follows_the_rule() {
    for (rule, failure, questions, tabs) in [
        (None, Some(FailureKind::NotAllowed), 0, 0),
        (Some(Rule::Block), Some(FailureKind::NotAllowed), 0, 0),
        (Some(Rule::Ask), None, 1, 0),
        (Some(Rule::Allow), None, 0, 1),
    ] {
        let mut rig = Rig::new();
        rule.into_iter().for_each(|rule| rig.edit(REMOTE, SiteEdit::Rule(rule)));
        let call = rig.open_page(HOST, REMOTE);
        let opened =
            |rig: &Rig| rig.touches().filter(|it| matches!(it, Touch::OpenTab { .. })).count();
        assert_eq!(
            (rig.failure(call), rig.questions().len(), opened(&rig)),
            (failure, questions, tabs)
        );
        rig.questions().iter().for_each(|question| rig.decide(question.id, Decision::Yes));
        assert_eq!(opened(&rig), questions + tabs);
    }
}
