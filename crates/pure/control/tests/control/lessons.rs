//! From what the user does to a recipe.

use tabmux_control::recipe::lesson::{self, step_words};
use tabmux_protocol::{
    Origin, TabId,
    control::Query,
    lesson::{Gesture, Lesson, LessonState},
};

fn named(role: &str, name: &str) -> Query {
    Query::Named { role: Some(role.into()), name: name.into() }
}

fn typed(label: &str, value: Option<&str>) -> Gesture {
    Gesture::Type {
        field: named("textbox", label),
        label: label.into(),
        value: value.map(Into::into),
    }
}

#[test]
fn gestures_become_few_steps_and_typed_text_an_input_wherever_it_recurs() {
    let site = Origin::from_key("https://a.example");
    let mut lesson =
        Lesson { tab: TabId(1), site, state: LessonState::Watching, steps: Vec::new() };
    for url in ["https://a.example/old", "https://a.example/?q={{a}}", "https://b.example/"] {
        lesson::note_visit(&mut lesson, url);
    }
    let row = Query::Within { query: Box::new(named("button", "Edit")), text: "Kettle".into() };
    for gesture in [
        typed("Word", Some("hun")),
        Gesture::Click(named("textbox", "Your search")),
        typed("Your search", Some("K")),
        typed("Your search", Some("Kettle")),
        Gesture::Click(row.clone()),
        Gesture::DoubleClick(row),
        typed("Word", None),
        Gesture::Click(named("button", "Choose")),
        Gesture::Attach(Query::Css { selector: "input".into(), probes: false }),
    ] {
        lesson::note(&mut lesson, gesture);
    }
    let mut names = lesson::suggested_names(&lesson.steps);
    let recipe = lesson::recipe("edit", "Edits.", &lesson.steps, &names).unwrap();
    assert_eq!(
        recipe.steps.iter().map(step_words).collect::<Vec<_>>(),
        [
            r#"go to "/?q={{{{a}}""#,
            r#"fill textbox "Word" with "{{word}}""#,
            r#"fill textbox "Your search" with "{{your_search}}""#,
            r#"double-click button "Edit" in "{{your_search}}""#,
            r#"fill textbox "Word" with "{{word_2}}""#,
            r#"upload {{file}} to button "Choose""#,
        ]
    );
    names[1].clear();
    assert_eq!(
        lesson::recipe("edit", "Edits.", &lesson.steps, &names),
        Err("Step 2 needs a name.".into())
    );
}
