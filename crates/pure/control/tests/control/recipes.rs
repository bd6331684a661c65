//! What a recipe may be, and that an argument stays data in it.

use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::{Value, json};
use tabmux_control::{
    Frame, Given, Need, Page, Primitive, Run, Sight, Task, Turn,
    recipe::{self, Place},
    target::Target,
};
use tabmux_protocol::{
    Json,
    control::{Body, Command, Part, Query},
    recipe::{Recipe, RecipeFile},
    step::Verb,
};

use crate::seeded;

const SITE: &str = "https://a.example";

fn file(steps: Value) -> Value {
    let schema =
        json!({ "required": ["x"], "properties": { "x": { "type": "string" }, "maybe": {} } });
    let tool =
        json!({ "name": "t", "description": "Does it.", "inputSchema": schema, "steps": steps });
    json!({ "version": 1, "site": SITE, "tools": [tool] })
}

fn read(text: &str) -> Result<RecipeFile, String> {
    recipe::read_file(text, None, |url| Some(url.into()))
}

fn of(steps: Value) -> Recipe {
    read(&file(steps).to_string()).unwrap().tools.remove(0)
}

/// The first thing that the step asks of the page with this argument.
fn first_errand(step: Value, x: &str) -> Result<Primitive, String> {
    let site = tabmux_protocol::Origin::from_key(SITE);
    let bound = recipe::bind(&site, &of(json!([step])), &Json::of(&json!({ "x": x })), Vec::new())?;
    let mut run = Run::new(Task::Recipe(bound, Place::Borrowed), &BTreeMap::new());
    let mut given = Given::Nothing;
    loop {
        given = match run.resume(0.0, given) {
            Turn::Needs(Need::Survey) => {
                let frames = vec![Frame { document: "top".to_owned().into(), parent: None }];
                Given::Sight(Sight::Page(Page { frames, ..Page::default() }))
            }
            Turn::Needs(Need::Do(_, Primitive::Engage | Primitive::Page(Command::Standing))) => {
                Given::Outcome(Ok(Json::of(&true)))
            }
            Turn::Needs(Need::Do(_, primitive)) => return Ok(primitive),
            _ => panic!("the step asked for nothing"),
        };
    }
}

fn text(parts: &[Part]) -> String {
    let plain =
        |part: &Part| if let Part::Text(text) = part { text.clone() } else { panic!("a token") };
    parts.iter().map(plain).collect()
}

#[test]
fn a_wrong_step_is_refused_with_its_place() {
    let post = |more: Value| {
        let mut step = json!({ "do": "request", "method": "POST", "value": "/" });
        step.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap());
        step
    };
    for (step, words) in [
        (json!({ "do": "fly" }), "unknown variant `fly`"),
        (json!({ "do": "back", "targt": "x" }), "`targt`"),
        (json!({ "do": "click" }), "needs `target`"),
        (json!({ "do": "click", "target": "e5" }), "ref does not last"),
        (json!({ "do": "click", "target": "\"a\" in \"{{y}}\"" }), "{{y}} is not among"),
        (json!({ "do": "fill", "target": "\"a\"", "value": "{{x" }), "has no }}"),
        (
            json!({ "do": "fill", "target": "\"a\"", "value": "{{cookie:id}}" }),
            "only in a request's",
        ),
        (json!({ "do": "press", "value": "{{x}}" }), "is fixed"),
        (json!({ "do": "upload", "target": "\"a\"", "files": ["id_rsa"] }), "one {{input}}"),
        (json!({ "do": "goto", "value": "{{x}}" }), "starts with /"),
        (json!({ "do": "goto", "value": "//b.example/" }), "starts with /"),
        (json!({ "do": "goto", "value": "/\\b.example/" }), "starts with /"),
        (json!({ "do": "goto", "value": "https://a.example{{x}}/" }), "starts with /"),
        (json!({ "do": "goto", "value": "https://a.example.org/" }), "starts with /"),
        (json!({ "do": "goto", "value": "/?t={{meta:t}}" }), "only in a request's"),
        (json!({ "do": "read", "target": "css=p" }), "needs `as`"),
        (json!({ "do": "read", "target": "css=p", "as": "url" }), "a name of its own"),
        (json!({ "do": "read", "target": "css=p", "as": "a", "each": "{{x}}" }), "take no input"),
        (
            json!({ "do": "read", "target": "css=p", "as": "a", "fields": { "a": "b@value" } }),
            "only the attributes",
        ),
        (
            json!({ "do": "read", "target": "css=p", "as": "a", "next": "\"n\"", "pages": 51 }),
            "from 1 to 50",
        ),
        (post(json!({ "method": "{{x}}" })), "one of GET"),
        (post(json!({ "method": "GET", "body": {} })), "has no body"),
        (post(json!({ "headers": { "{{x}}": "1" } })), "are fixed"),
        (post(json!({ "headers": { "Cookie": "a" } })), "cannot set"),
        (post(json!({ "body": { "{{x}}": 1 } })), "are fixed"),
        (post(json!({ "body": "{\"n\": {{x}}}" })), "must be JSON"),
        (post(json!({ "body": [{ "a": "{{y}}" }] })), "{{y}} is not among"),
    ] {
        let why = read(&file(json!([{ "do": "reload" }, step])).to_string()).unwrap_err();
        assert!(
            why.starts_with("tools[0] \"t\": steps[1] (step 2): ") && why.contains(words),
            "{why}"
        );
    }
}

#[test]
fn a_wrong_file_says_why() {
    let good = file(json!([{ "do": "reload" }])).to_string();
    assert_eq!(read(&good.replace("reload", "Reload ")), Ok(read(&good).unwrap()));
    for (from, to, words) in [
        ("\"version\":1", "\"version\":2", "newer Tabmux"),
        ("\"version\":1,", "", "needs `\"version\": 1`"),
        ("\"tools\"", "\"userscripts\"", "has no `tools`"),
        ("\"site\"", "\"site\":\"b\",\"site\"", "`site` twice"),
        (SITE, "file:///a", "one origin"),
        ("\"t\"", "\"a b\"", "`name` must be"),
        ("inputSchema", "inputschema", "no such field as `inputschema`"),
        ("[{\"do\"", "\n[{do", "line 2 column 3"),
    ] {
        let why = read(&good.replace(from, to)).unwrap_err();
        assert!(why.contains(words), "{why}");
    }
}

#[test]
fn the_published_schema_has_each_verb_and_field() {
    let schema: Value =
        serde_json::from_str(include_str!("../../../../../docs/recipe.schema.json")).unwrap();
    let fields = &schema["definitions"]["step"]["properties"];
    let verbs: Vec<_> = Verb::OF_PAGE_ACT.into_iter().chain([Verb::Read, Verb::Request]).collect();
    assert_eq!(fields["do"]["enum"], json!(verbs));
    // The parser names all that it knows.
    let known = read(&file(json!([{ "do": "back", "?": 1 }])).to_string()).unwrap_err();
    let known: Vec<_> =
        known.split_once("one of").unwrap().1.split('`').skip(1).step_by(2).collect();
    let published = fields.as_object().unwrap();
    assert!(known.len() == published.len() && known.iter().all(|it| published.contains_key(*it)));
}

#[test]
fn the_review_tells_of_each_freedom_and_only_reading_is_read_only() {
    for (step, caution, is_read_only) in [
        (json!({ "do": "goto", "value": "/users/{{x}}" }), None, true),
        (json!({ "do": "goto", "value": "/?q={{x}}" }), None, true),
        (json!({ "do": "goto", "value": "/{{x}}/{{x}}" }), Some("any page"), false),
        (json!({ "do": "click", "target": "button \"Delete\" in \"{{x}}\"" }), None, false),
        (json!({ "do": "click", "target": "button \"{{x}}\"" }), Some("any element"), false),
        (json!({ "do": "read", "target": "css=#{{x}}", "as": "a" }), Some("any element"), true),
        (
            json!({ "do": "request", "value": "/a", "headers": { "T": "{{meta:t}}" } }),
            Some("meta tag \"t\""),
            true,
        ),
        (
            json!({ "do": "request", "method": "put", "value": "/a", "body": "{{x}}" }),
            Some("whole request body"),
            false,
        ),
    ] {
        let recipe = of(json!([{ "do": "goto", "value": "/" }, step]));
        let cautions = recipe::account(&recipe).cautions;
        assert!(caution.map_or(cautions.is_empty(), |it| cautions[0].contains(it)), "{cautions:?}");
        assert_eq!(recipe::definition(&recipe).is_read_only(), is_read_only, "{cautions:?}");
    }
    let optional = recipe::account(&of(json!([{ "do": "wait", "value": "{{maybe}}" }])));
    assert_eq!(optional.steps, ["wait for \"{{maybe}}\" (skipped without maybe)"]);
}

#[test]
fn an_argument_cannot_climb_the_path_or_break_a_header() {
    for (path, x) in [
        ("/a/{{x}}", ".."),
        ("/{{x}}/b", "."),
        ("/{{x}}/b", ""),
        ("/a/.{{x}}", "."),
        ("/a/%{{x}}", "2e"),
        ("/#/a/{{x}}", ".."),
    ] {
        let refusal = first_errand(json!({ "do": "goto", "value": path }), x).unwrap_err();
        assert!(refusal.contains("part of a path"), "{path}: {refusal}");
    }
    let search = first_errand(json!({ "do": "goto", "value": "/?q={{x}}" }), "");
    assert_eq!(search, Ok(Primitive::Goto(format!("{SITE}/?q="))));
    let step = json!({ "do": "request", "value": "/", "headers": { "A": "{{x}}" } });
    assert!(first_errand(step, "1\r\nB: 2").unwrap_err().contains("one line"));
}

fn hostile() -> impl Strategy<Value = String> {
    let pieces = [
        "a",
        "/",
        "..",
        "?",
        "#",
        "%2e",
        "\"",
        "\\",
        " in \"",
        "{{x}}",
        "{{cookie:c}}",
        "\n",
        "]",
        ",*",
        "é",
        "&b=",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..6)
        .prop_map(|it| format!("z{}", it.concat()))
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn an_argument_stays_data(x in hostile()) {
        let Ok(Primitive::Goto(url)) = first_errand(json!({ "do": "goto", "value": "/a/{{x}}/b" }), &x) else { panic!() };
        let part = url.strip_prefix("https://a.example/a/").and_then(|it| it.strip_suffix("/b")).unwrap();
        prop_assert!(!part.contains(['/', '?', '#', '\\']));
        prop_assert_eq!(percent_encoding::percent_decode_str(part).decode_utf8().unwrap(), &*x);

        let find = |target: &str| first_errand(json!({ "do": "click", "target": target }), &x);
        let named = Query::Named { role: Some("link".into()), name: x.clone() };
        let within = Query::Within { query: Box::new(named), text: x.clone() };
        prop_assert_eq!(find("link \"{{x}}\" in \"{{x}}\""), Ok(Primitive::Page(Command::Find(within))));
        let Ok(Primitive::Page(Command::Find(Query::Css { selector, .. }))) = find("css=#{{x}}") else { panic!() };
        prop_assert!(selector[1..].bytes().all(|it| it.is_ascii_alphanumeric() || b"\\ ".contains(&it)));

        let step = json!({ "do": "request", "method": "POST", "value": "/", "body": { "a": ["{{x}}", "<{{x}}>", "{{{{"] } });
        let Ok(Primitive::Page(Command::Request(request))) = first_errand(step, &x) else { panic!() };
        let Some(Body::Json(parts)) = request.body else { panic!() };
        let sent: Value = serde_json::from_str(&text(&parts)).unwrap();
        prop_assert_eq!(sent, json!({ "a": [x, format!("<{x}>"), "{{"] }));
    }

    #[test]
    fn a_narrowed_target_reads_back_as_it_was_written(name in hostile(), row in hostile()) {
        let target = Target::Within(Box::new(Target::Named { role: Some("link".into()), name }), row);
        prop_assert_eq!(Target::parse(&target.to_string()), Ok(target));
    }
}
