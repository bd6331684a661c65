//! Screenshots go to the models that take images.

use serde_json::json;
use tabmux_agent::settings::{Provider, Provider::*};

use crate::rig::{Rig, image, offered, results};

fn after_screenshots(provider: Provider, count: usize) -> Rig {
    let mut rig = Rig::new(provider);
    rig.tabs[0].control = true;
    for number in 0..count {
        rig.model_calls(&[("page_screenshot", r#"{"tab":"tab-1"}"#)]);
        rig.tool_returns(image(&format!("SHOT{number}")));
    }
    rig
}

#[test]
fn the_responses_api_gets_a_screenshot_within_the_calls_output() {
    let output = after_screenshots(OpenAi, 1).request()["input"][3]["output"].take();
    assert_eq!(output[0]["type"], "input_text");
    assert_eq!(
        output[1],
        json!({ "type": "input_image", "image_url": "data:image/png;base64,SHOT0", "detail": "auto" })
    );
}

#[test]
fn only_the_latest_eight_are_sent() {
    let request = after_screenshots(Custom, 10).request();
    let is_sent = |number: &usize| request.to_string().contains(&format!("SHOT{number}"));
    assert!((0..10).filter(is_sent).eq(2..10));
    assert!(results(&request)[1].ends_with("not shown to you.]"));
}

#[test]
fn a_model_that_refused_an_image_is_offered_no_screenshots_but_the_next_model_is() {
    let mut rig = after_screenshots(Custom, 1);
    assert!(offered(&rig.refuse(400, None, "No image input")).contains(&"page_screenshot"));
    let blind = rig.model_says("I cannot see");
    assert!(
        offered(&blind).contains(&"page_read") && !offered(&blind).contains(&"page_screenshot")
    );
    rig.endpoint.model = "sighted".into();
    rig.send("Look");
    let sighted = rig.request();
    assert!(
        offered(&sighted).contains(&"page_screenshot") && sighted.to_string().contains("SHOT0")
    );
}
