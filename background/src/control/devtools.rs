//! The debugger's events, as what has happened in a page.

use serde_json::Value;
use tabmux_hub::ControlEvent;
use tabmux_protocol::{TabId, control::Happening};

use super::{following::with_tab, post};

pub const EVENTS: [&str; 12] = [
    "Runtime.executionContextCreated",
    "Runtime.consoleAPICalled",
    "Runtime.exceptionThrown",
    "Network.requestWillBeSent",
    "Network.responseReceived",
    "Network.dataReceived",
    "Network.loadingFinished",
    "Network.loadingFailed",
    "Page.javascriptDialogOpening",
    "Page.javascriptDialogClosed",
    "Page.downloadWillBegin",
    "Input.dragIntercepted",
];

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub fn hear(tab: TabId, method: &str, event: Value) {
    let tell = |from: String, happening| post(ControlEvent::Happened(tab, from, happening));
    // The worlds of extensions are not among these, so what they log has no site and is dropped.
    let world = |id: &Value| {
        with_tab(tab, |it| it.contexts.get(&id.as_i64()?).cloned()).flatten().unwrap_or_default()
    };
    let key = || text(&event["requestId"]);
    let respond = |status: &Value| {
        tell(String::new(), Happening::Response { key: key(), status: text(status) })
    };
    let end = || tell(String::new(), Happening::RequestEnded { key: key() });
    match method {
        "Runtime.executionContextCreated" => {
            let context = &event["context"];
            if let Some(id) =
                context["id"].as_i64().filter(|_| context["auxData"]["isDefault"] == true)
            {
                with_tab(tab, |it| it.contexts.insert(id, text(&context["origin"])));
            }
        }
        "Runtime.consoleAPICalled" => {
            let words: Vec<_> =
                event["args"].as_array().into_iter().flatten().map(describe).collect();
            let level = text(&event["type"]).replace("warning", "warn");
            tell(
                world(&event["executionContextId"]),
                Happening::Console { level, text: words.join(" ") },
            );
        }
        "Runtime.exceptionThrown" => {
            let details = &event["exceptionDetails"];
            let words = details.get("exception").map_or_else(|| text(&details["text"]), describe);
            tell(world(&details["executionContextId"]), Happening::Uncaught(words));
        }
        "Network.requestWillBeSent" => {
            if let Some(redirect) = event.get("redirectResponse") {
                respond(&redirect["status"]);
                end();
            }
            let (method, url) = (text(&event["request"]["method"]), text(&event["request"]["url"]));
            if url.starts_with("http") {
                tell(
                    text(&event["documentURL"]),
                    Happening::Request { key: key(), method, url, kind: text(&event["type"]) },
                );
            }
        }
        "Network.responseReceived" => {
            respond(&event["response"]["status"]);
            // The rest of a frame's loading is reported to its own process.
            if event["type"] == "Document" || event["response"]["status"] == 204 {
                end();
            }
        }
        // A body that the page leaves unread, or that streams, never finishes.
        "Network.dataReceived" | "Network.loadingFinished" => end(),
        "Network.loadingFailed" => {
            respond(&event["errorText"]);
            end();
        }
        "Page.javascriptDialogOpening" => {
            let (kind, message) = (text(&event["type"]), text(&event["message"]));
            tell(text(&event["url"]), Happening::Dialog { kind, message, answer: None });
        }
        "Page.javascriptDialogClosed" => tell(String::new(), Happening::DialogClosed),
        "Page.downloadWillBegin" => {
            let name = event["suggestedFilename"].as_str().map(str::to_owned);
            tell(String::new(), Happening::Saving { url: text(&event["url"]), name });
        }
        _ => drop(with_tab(tab, |it| it.dragged = Some(event["data"].clone()))),
    }
}

/// One of the debugger's "remote objects".
fn describe(object: &Value) -> String {
    let properties =
        object["preview"]["properties"].as_array().filter(|_| object["subtype"] != "error");
    match (properties, object.get("value").or(object.get("description"))) {
        (Some(properties), _) => {
            let pair = |it: &Value| format!("{}: {}", text(&it["name"]), text(&it["value"]));
            format!("{{{}}}", properties.iter().map(pair).collect::<Vec<_>>().join(", "))
        }
        (None, Some(value)) => text(value),
        (None, None) => text(&object["type"]),
    }
}
