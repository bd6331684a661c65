//! Long runs of page control stay within the model's context.

use serde_json::Value;
use tabmux_agent::settings::{Profile, Provider::Custom};

use crate::rig::{Rig, profile, results, text};

const TAB: &str = r#"{"tab":"tab-1"}"#;

fn controlling(context_tokens: usize) -> Rig {
    let mut rig = Rig::new(Custom);
    rig.set_profile(&Profile { context_tokens: Some(context_tokens), ..profile() });
    (rig.tabs[0].control, rig.limits.steps) = (true, 200);
    rig
}

/// 9,000 characters or so, with `name` at both ends.
fn page(name: &str) -> String {
    format!("start of {name}\n{}end of {name}", "button Add [e1]\n".repeat(560))
}

/// Gives the request that was answered with the call.
fn run(rig: &mut Rig, tool: &str, arguments: &str, name: &str) -> Value {
    let request = rig.model_calls(&[(tool, arguments)]);
    rig.tool_returns(text(&page(name)));
    request
}

fn whole(request: &Value) -> Vec<&str> {
    let ends = results(request).into_iter().filter_map(|it| it.split_once("end of "));
    ends.map(|(_, rest)| rest.lines().next().unwrap()).collect()
}

#[test]
fn old_outlines_go_but_not_the_latest_reading_or_what_was_read_for_its_own_sake() {
    let mut rig = controlling(128_000);
    run(&mut rig, "shop__read", "{}", "data");
    run(&mut rig, "page_read", r#"{"tab":"tab-1","mode":"text"}"#, "article");
    run(&mut rig, "page_read", TAB, "old reading");
    run(&mut rig, "page_read", TAB, "reading");
    for step in 0..9 {
        run(&mut rig, "page_act", TAB, &format!("act {step}"));
    }
    let request = rig.request();
    assert_eq!(whole(&request), ["data", "article", "reading", "act 6", "act 7", "act 8"]);
    let dropped = results(&request)[4];
    assert!(dropped.contains("start of act 0") && dropped.contains("</untrusted>\n[The rest"));
    assert_eq!(rig.outcomes()[4].text, page("act 0"));
    assert!(rig.remarks().is_empty());
}

#[test]
fn a_refusal_costs_old_outlines_before_anything_else() {
    let mut rig = controlling(128_000);
    for (tool, name) in [("shop__read", "data"), ("page_act", "old"), ("page_act", "new")] {
        run(&mut rig, tool, TAB, name);
    }
    assert_eq!(whole(&rig.refuse(413, None, "")), ["data", "old", "new"]);
    assert_eq!(whole(&rig.refuse(413, None, "")), ["data", "new"]);
    assert_eq!(whole(&rig.request()), ["new"]);
    assert!(rig.remarks()[0].contains("earlier outlines"));
}

#[test]
fn a_hundred_steps_fit_the_context_with_the_task_and_the_latest_result() {
    for context in [12_000, 32_000, 128_000] {
        let mut rig = controlling(context);
        for step in 0..=100_usize {
            let tool = if step % 10 == 0 { "page_read" } else { "page_act" };
            let request = run(&mut rig, tool, TAB, &step.to_string());
            let tokens = request.to_string().len() / 3;
            assert!(tokens < context, "{tokens} of {context} at step {step}");
            assert!(request["messages"][1]["content"].as_str().unwrap().starts_with("Hello"));
            let latest = whole(&request).last().map(|name| name.parse().unwrap());
            assert_eq!(latest, step.checked_sub(1), "in {context}");
        }
    }
}

#[test]
fn outlines_go_many_at_once_so_that_most_steps_can_use_the_providers_cache() {
    let mut rig = controlling(128_000);
    let requests: Vec<_> = (0..40).map(|_| run(&mut rig, "page_act", TAB, "act")).collect();
    let rewrites =
        requests.windows(2).filter(|pair| !results(&pair[1]).starts_with(&results(&pair[0])));
    assert!((1..=8).contains(&rewrites.count()));
}

#[test]
fn the_model_is_told_how_many_of_its_steps_are_left_out() {
    let mut rig = controlling(12_000);
    for _ in 0..60 {
        run(&mut rig, "page_act", TAB, "act");
    }
    let request = rig.request();
    let missing = 60 - results(&request).len();
    assert_eq!(
        request["messages"][1]["content"],
        format!("Hello\n\n[Your first {missing} steps for this were done, and are left out here.]")
    );
}

#[test]
fn a_context_smaller_than_its_setting_is_learnt_from_a_refusal() {
    let mut rig = controlling(128_000);
    for _ in 0..6 {
        run(&mut rig, "shop__read", "{}", "data");
    }
    let refused = rig.refuse(413, None, "").to_string().len();
    for _ in 0..12 {
        assert!(run(&mut rig, "shop__read", "{}", "data").to_string().len() < refused);
    }
}

#[test]
fn a_larger_context_brings_back_what_was_left_out() {
    let mut rig = controlling(12_000);
    for name in ["a", "b", "c", "d"] {
        run(&mut rig, "shop__read", "{}", name);
    }
    assert!(!whole(&rig.model_says("Done")).contains(&"a"));
    rig.set_profile(&profile());
    rig.send("More");
    assert_eq!(whole(&rig.request()), ["a", "b", "c", "d"]);
}
