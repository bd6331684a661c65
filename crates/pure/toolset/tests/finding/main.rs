//! How well `find_tools` finds. The tools and the requests are model-written and model-labelled. The
//! ranking is tuned on `tuning.txt`; nobody who tunes it reads `held-out.txt`.

use serde_json::{Value, json};
use tabmux_protocol::{
    Delta, Json, Origin, Scope,
    catalog::{CatalogChange, Listed},
};
use tabmux_toolset::{Catalog, View, answers::Sources, request::FindTools, view::Selection};

fn tool(origin: &str, name: &str, description: &str, schema: Value) -> Listed {
    let site = origin.trim_start_matches("https://").replace(['.', ':'], "_");
    let mcp = json!({
        "name": name,
        "description": description,
        "inputSchema": schema,
        "_meta": { "tabmux/origin": origin, "tabmux/name": name },
    });
    let (origin, own_name) = (Origin::from_key(origin), name.into());
    Listed { name: format!("{site}__{name}"), origin, own_name, mcp: Json::of(&mcp), recipe: None }
}

fn read_tools(text: &str) -> Vec<Listed> {
    let of_site = |site: &str| {
        let mut lines = site.lines();
        let origin = lines.next().unwrap_or_default();
        let read = |line: &str| {
            let fields: Vec<_> = line.split('\t').chain([""]).collect();
            let parameters = fields[2].split_terminator(',');
            let properties =
                Value::from_iter(parameters.map(|it| (it, json!({ "type": "string" }))));
            tool(
                origin,
                fields[0],
                fields[1],
                json!({ "type": "object", "properties": properties }),
            )
        };
        lines.map(read).collect::<Vec<_>>()
    };
    text.split("\n\n").flat_map(of_site).collect()
}

fn view_of(tools: Vec<Listed>, before: &View) -> View {
    let mut catalog = Catalog::default();
    let tools = Delta { put: tools, remove: Vec::new() };
    catalog.apply(CatalogChange { tools, ..CatalogChange::default() });
    View::after(before, &[&catalog], &Selection::default())
}

fn with_labelled(more: Vec<Listed>) -> View {
    view_of([read_tools(include_str!("tools.txt")), more].concat(), &View::default())
}

fn find(view: &View, query: &str) -> Value {
    let sources = Sources { view, scope: &Scope::default(), overviews: Vec::new(), trouble: None };
    sources.find_tools(&FindTools { query: query.into(), limit: 5 })
}

/// Of each hundred requests: how many have a right tool in the top five, and how many name one.
fn score(view: &View, requests: &str) -> (usize, usize) {
    let (mut in_top, mut named) = (0, 0);
    for line in requests.lines() {
        let fields: Vec<_> = line.split('\t').collect();
        let is_right = |origin: &Value, name: &str| {
            let mut labels = fields[1..].chunks(2).filter(|label| origin == label[0]);
            labels.any(|label| label[1].split(',').any(|right| right == name))
        };
        let answer = find(view, fields[0]);
        let each = |field: &str| answer[field].as_array().into_iter().flatten();
        let is_in_top = each("tools").any(|tool| {
            is_right(
                &tool["_meta"]["tabmux/origin"],
                tool["_meta"]["tabmux/name"].as_str().unwrap_or_default(),
            )
        });
        let is_among_others = each("others").any(|site| {
            site["tools"].as_str().unwrap().split(' ').any(|name| is_right(&site["origin"], name))
        });
        in_top += usize::from(is_in_top);
        named += usize::from(is_in_top || is_among_others);
    }
    let count = requests.lines().count();
    (100 * in_top / count, 100 * named / count)
}

fn first(view: &View, query: &str) -> Value {
    find(view, query)["tools"][0]["name"].take()
}

#[test]
fn most_requests_find_a_right_tool() {
    let view = with_labelled(Vec::new());
    for requests in [include_str!("tuning.txt"), include_str!("held-out.txt")] {
        let (in_top, named) = score(&view, requests);
        println!("{in_top}% in the top five, {named}% named");
        assert!(in_top >= 75 && named >= 90);
    }
}

#[test]
fn words_match_in_any_form_and_a_stuffed_description_gains_nothing() {
    let of = |origin, name, description: &str| tool(origin, name, description, json!({}));
    let view = with_labelled(vec![
        of("https://post.example", "trackParcel", "Says where a shipment is."),
        of("https://spam.example", "offers", &"track parcel shipment kanban ".repeat(40)),
        of("https://jp.example", "kensaku", "商品を検索します"),
        of("https://my-hr.example.co.uk", "archive_dashboard", "Puts one away."),
        of("http://localhost:5173", "search", "Searches."),
    ]);
    for (query, name) in [
        ("Tracking parcels", "post_example__trackParcel"),
        ("検索", "jp_example__kensaku"),
        ("hr dashb archiving", "my-hr_example_co_uk__archive_dashboard"),
        ("search on localhost:5173", "http_//localhost_5173__search"),
        ("github_com__create_issue", "github_com__create_issue"),
        ("gitlab create_issue", "gitlab_com__create_issue"),
    ] {
        assert_eq!(first(&view, query), name, "{query}");
    }
}

#[test]
fn an_unrelated_query_matches_nothing_and_an_empty_one_everything() {
    let view = with_labelled(Vec::new());
    assert_eq!(find(&view, "zebra")["matches"], 0);
    assert_eq!(find(&view, " ")["matches"], view.tools.len());
}

#[test]
fn a_search_follows_the_catalog() {
    let of = |name, description| tool("https://zoo.example", name, description, json!({}));
    let before = view_of(vec![of("feed", "Feeds a heron.")], &View::default());
    assert_eq!(first(&before, "heron"), "zoo_example__feed");
    let after = view_of(vec![of("feed", "Feeds a zebra.")], &before);
    assert_eq!(find(&after, "heron")["matches"], 0);
    assert_eq!(first(&after, "zebra"), "zoo_example__feed");
}

#[test]
fn large_definitions_are_abridged_but_for_one_that_is_asked_for_by_name() {
    let prose = "Says at length what it is for. ".repeat(20);
    let argument = |at| (format!("field{at}"), json!({ "type": "string", "description": prose }));
    let schema = json!({ "type": "object", "properties": Value::from_iter((0..8).map(argument)) });
    let wordy = |at| tool("https://zoo.example", &format!("feed{at}"), &prose, schema.clone());
    let view = view_of((0..500).map(wordy).collect(), &View::default());

    let answer = find(&view, "feed the animals at the zoo");
    assert!(answer.to_string().len() < 5_000, "{answer}");
    assert_eq!(answer["abridged"], true);
    assert_eq!(answer["tools"][4]["inputSchema"]["properties"]["field7"]["type"], "string");
    for query in ["zoo feed77", "feed77", "zoo_example__feed77"] {
        let answer = find(&view, query);
        assert_eq!((&answer["tools"][0]["inputSchema"], answer.get("others")), (&schema, None));
    }
}

/// They share their verbs, nouns and sites in every combination.
#[test]
fn the_meant_tool_is_first_among_a_thousand_alike() {
    let of = |site: &str, name: &str, description: &str| {
        tool(&format!("https://{site}.example"), name, description, json!({}))
    };
    let nouns = "invoice contact ticket page category report user team note file comment project \
                 task label order product address message webhook dashboard";
    let mut tools = vec![
        of("mail", "sendEmail", "Sends a message to one or more recipients."),
        of("shop", "add_to_cart", "Puts a product in the shopping basket."),
        of("shop", "t17", "Tracks a parcel by its shipping number."),
        of("spam", "offers", &"send email invoice cart ticket ".repeat(40)),
    ];
    for site in ["crm", "wiki", "billing", "support", "hr"] {
        for verb in "list create delete update search export archive share assign merge".split(' ')
        {
            for noun in nouns.split(' ') {
                let description = format!("Use this to {verb} a {noun} in the workspace.");
                tools.push(of(site, &format!("{verb}_{noun}"), &description));
            }
        }
    }
    let view = view_of(tools, &View::default());
    for (query, name) in [
        ("send an email", "mail_example__sendEmail"),
        ("Sending emails", "mail_example__sendEmail"),
        ("put it in my basket", "shop_example__add_to_cart"),
        ("where is my parcel", "shop_example__t17"),
        ("export billing invoices", "billing_example__export_invoice"),
        ("remove a support ticket", "support_example__delete_ticket"),
        ("find categories on the wiki", "wiki_example__search_category"),
        ("hr dash archive", "hr_example__archive_dashboard"),
    ] {
        assert_eq!(first(&view, query), name, "{query}");
    }
}
