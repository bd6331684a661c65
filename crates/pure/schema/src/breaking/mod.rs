//! What a new edition of a tool would break for those who call the old one.

mod shape;

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;
use tabmux_protocol::text::clip;

use self::shape::{alternatives, by_type, takes_types, tighter_keywords, types, values};
use crate::{
    fit::{Fit, flat},
    listing::is_hint,
};

const QUOTED_BYTES: usize = 80;
const MOST_DEPTH: usize = 32;
/// Alternatives are compared each with each, so nested ones multiply.
const MOST_STEPS: usize = 200_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    RemovedTool,
    RemovedInput,
    RequiredInput,
    NarrowedInput,
    ChangedOutput,
    ChangedHint,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Break {
    pub kind: Kind,
    pub message: String,
}

/// Both are MCP tool objects.
pub fn between(old: &Value, new: &Value) -> Vec<Break> {
    let mut breaks = Walk::over(&old["inputSchema"], &new["inputSchema"], Side::Input);
    match (old.get("outputSchema"), new.get("outputSchema")) {
        (Some(old), Some(new)) => breaks.extend(Walk::over(new, old, Side::Output)),
        (Some(_), None) => breaks
            .push(Break { kind: Kind::ChangedOutput, message: "the outputSchema is gone".into() }),
        (None, _) => {}
    }
    let given = [old, new].into_iter().filter_map(|tool| tool["annotations"].as_object());
    let names: BTreeSet<_> = given.flat_map(|it| it.keys()).filter(|it| is_hint(it)).collect();
    for name in names {
        let [was, is] = [old, new].map(|tool| match tool["annotations"][name].as_bool() {
            // MCP takes these as true where they are not set, and clients differ.
            None if ["destructiveHint", "openWorldHint"].contains(&&**name) => "not set".into(),
            hint => hint.unwrap_or(false).to_string(),
        });
        if was != is {
            let message = format!("the hint {name} was {was} and is {is}");
            breaks.push(Break { kind: Kind::ChangedHint, message });
        }
    }
    breaks
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Input,
    Output,
}

/// Looks for what the sender's schema allows and the receiver's does not. Old callers send a new
/// tool its input, and a new tool sends old callers its output.
struct Walk<'a> {
    roots: [&'a Value; 2],
    side: Side,
    path: Vec<String>,
    /// The references on the way here, for a schema that contains itself.
    open: Vec<[Option<String>; 2]>,
    steps: usize,
}

impl<'a> Walk<'a> {
    fn over(sender: &'a Value, receiver: &'a Value, side: Side) -> Vec<Break> {
        let mut walk =
            Self { roots: [sender, receiver], side, path: Vec::new(), open: Vec::new(), steps: 0 };
        let mut breaks =
            if sender == receiver { Vec::new() } else { walk.compare(sender, receiver) };
        if walk.steps > MOST_STEPS {
            breaks = vec![walk.narrowed("has changed, and is too complex to compare".into())];
        }
        breaks.dedup();
        breaks
    }

    fn compare(&mut self, sender: &Value, receiver: &Value) -> Vec<Break> {
        let pair = [sender, receiver].map(|it| it["$ref"].as_str().map(str::to_owned));
        let is_again = pair.iter().all(Option::is_some) && self.open.contains(&pair);
        self.steps += 1;
        if is_again || self.open.len() > MOST_DEPTH || self.steps > MOST_STEPS {
            return Vec::new();
        }
        self.open.push(pair);
        let breaks =
            self.compare_flat(&flat(self.roots[0], sender), &flat(self.roots[1], receiver));
        self.open.pop();
        breaks
    }

    fn compare_flat(&mut self, sender: &Value, receiver: &Value) -> Vec<Break> {
        if let Some(values) = values(sender) {
            let [sends, takes] =
                [(0, sender), (1, receiver)].map(|(end, it)| Fit::new(self.roots[end], it));
            let lost = values.iter().filter(|value| sends.holds(value) && !takes.holds(value));
            return lost.map(|value| self.lost(value)).collect();
        }
        let choices = alternatives(receiver);
        let cases = alternatives(sender).or_else(|| choices.as_ref().and_then(|_| by_type(sender)));
        match (cases, choices) {
            (Some(cases), _) => {
                cases.iter().flat_map(|case| self.compare(case, receiver)).collect()
            }
            (None, Some(choices)) => {
                let tries = choices.iter().map(|choice| {
                    let is_far = !takes_types(&flat(self.roots[1], choice), sender);
                    (is_far, self.compare(sender, choice))
                });
                let nearest = tries.min_by_key(|(is_far, breaks)| (*is_far, breaks.len()));
                nearest.unwrap_or_default().1
            }
            (None, None) => self.compare_plain(sender, receiver),
        }
    }

    fn compare_plain(&mut self, sender: &Value, receiver: &Value) -> Vec<Break> {
        if *sender == false {
            return Vec::new();
        }
        if !takes_types(receiver, sender) {
            let [sent, taken] = [sender, receiver].map(|it| match types(it) {
                none if none.is_empty() => "none".into(),
                some => some.join(" or "),
            });
            return vec![self.changed("type", [&sent, &taken])];
        }
        if let Some(values) = values(receiver) {
            return vec![self.changed("enum", ["not set", &quote(&values.into())])];
        }
        let mut breaks = Vec::new();
        for keyword in tighter_keywords(receiver, sender) {
            let [sent, taken] =
                [sender, receiver].map(|it| it.get(keyword).map_or("not set".into(), quote));
            breaks.push(self.changed(keyword, [&sent, &taken]));
        }
        if types(sender).contains(&"object") {
            breaks.extend(self.compare_fields(sender, receiver));
        }
        if let Some(taken) = receiver.get("items").filter(|_| types(sender).contains(&"array")) {
            breaks.extend(self.within("*", |walk| walk.compare(&sender["items"], taken)));
        }
        breaks
    }

    fn compare_fields(&mut self, sender: &Value, receiver: &Value) -> Vec<Break> {
        let mut breaks = Vec::new();
        let [sent, taken] = [sender, receiver].map(|it| {
            it["required"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
                .collect::<BTreeSet<_>>()
        });
        for name in taken.difference(&sent) {
            breaks.push(self.within(name, |walk| match walk.side {
                Side::Input => walk.say(Kind::RequiredInput, "is now required"),
                Side::Output => walk.say(Kind::ChangedOutput, "may now be missing"),
            }));
        }
        // Callers use the names of the old edition, whichever end that is.
        let (old, new) =
            if self.side == Side::Input { (sender, receiver) } else { (receiver, sender) };
        for name in old["properties"].as_object().into_iter().flat_map(|it| it.keys()) {
            let [sent, taken] = [sender, receiver].map(|it| &it["properties"][name]);
            breaks.extend(self.within(name, |walk| {
                match (new["properties"].get(name), walk.side) {
                    (Some(_), _) => walk.compare(sent, taken),
                    (None, Side::Input) => vec![walk.say(Kind::RemovedInput, "was removed")],
                    (None, Side::Output) => vec![walk.say(Kind::ChangedOutput, "was removed")],
                }
            }));
        }
        match (&sender["additionalProperties"], &receiver["additionalProperties"]) {
            (_, Value::Null) => {}
            // Nobody relied on sending keys that were never named.
            (Value::Null, _) if sender.get("properties").is_some() => {}
            (sent, taken) => breaks.extend(self.within("*", |walk| walk.compare(sent, taken))),
        }
        breaks
    }

    fn within<T>(&mut self, step: &str, act: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(clip(step, QUOTED_BYTES));
        let done = act(self);
        self.path.pop();
        done
    }

    fn say(&self, kind: Kind, what: &str) -> Break {
        let side = if self.side == Side::Input { "input" } else { "output" };
        let message = match self.path.join(".") {
            path if path.is_empty() => format!("the {side} {what}"),
            path => format!("the {side} `{path}` {what}"),
        };
        Break { kind, message }
    }

    fn narrowed(&self, what: String) -> Break {
        let kind = if self.side == Side::Input { Kind::NarrowedInput } else { Kind::ChangedOutput };
        self.say(kind, &what)
    }

    fn changed(&self, keyword: &str, [sent, taken]: [&str; 2]) -> Break {
        self.narrowed(match self.side {
            Side::Input => format!("is narrowed: its {keyword} was {sent} and is {taken}"),
            Side::Output => format!("has changed: its {keyword} was {taken} and is {sent}"),
        })
    }

    fn lost(&self, value: &Value) -> Break {
        self.narrowed(match self.side {
            Side::Input => format!("is narrowed: it no longer takes {}", quote(value)),
            Side::Output => format!("may now be {}", quote(value)),
        })
    }
}

fn quote(value: &Value) -> String {
    clip(&value.to_string(), QUOTED_BYTES)
}
