//! The three tools that read events.

use std::collections::HashSet;

use serde_json::{Value, json};
use tabmux_protocol::{Json, tool::Definition};

use crate::{
    event::{Event, Kind},
    filter::{Filter, MAX_LIMIT},
};

const CUT: &str = "Older events did not fit. get_user_events gives them, with an endTime.";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    UserEvents,
    NavigationHistory,
    ClickEvents,
}

impl Tool {
    pub const ALL: [Self; 3] = [Self::UserEvents, Self::NavigationHistory, Self::ClickEvents];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tool| tool.name() == name)
    }

    fn name(self) -> &'static str {
        match self {
            Self::UserEvents => "get_user_events",
            Self::NavigationHistory => "get_navigation_history",
            Self::ClickEvents => "get_click_events",
        }
    }

    /// The key of its answer that holds the list.
    fn list_key(self) -> &'static str {
        match self {
            Self::UserEvents => "events",
            Self::NavigationHistory => "navigationHistory",
            Self::ClickEvents => "clickEvents",
        }
    }

    fn default_limit(self) -> usize {
        if self == Self::NavigationHistory { 50 } else { Filter::DEFAULT_LIMIT }
    }

    pub fn definition(self) -> Definition {
        let property = |kind, description| json!({ "type": kind, "description": description });
        let (description, mut properties) = match self {
            Self::UserEvents => (
                "What the user did on this site: navigation, clicks, input and the site's own \
                 events, newest first.",
                json!({
                    "type": { "type": "string", "enum": Kind::ALL, "description": "Only events of this kind." },
                    "path": property("string", "A part of the page's path."),
                    "startTime": property("number", "The earliest time, in ms since 1970."),
                    "endTime": property("number", "The latest time, in ms since 1970."),
                }),
            ),
            Self::NavigationHistory => {
                ("The pages of this site that the user visited, newest first.", json!({}))
            }
            Self::ClickEvents => (
                "What the user clicked on this site, newest first.",
                json!({
                    "element": property("string", "A part of the element's tag, id, class or text."),
                }),
            ),
        };
        properties["limit"] = json!({
            "type": "integer", "minimum": 0, "maximum": MAX_LIMIT, "default": self.default_limit(),
            "description": "How many at most.",
        });
        Definition {
            name: self.name().into(),
            description: description.into(),
            input_schema: Some(Json::of(&json!({ "type": "object", "properties": properties }))),
            annotations: Some(Json::of(&json!({ "readOnlyHint": true }))),
            ..Definition::default()
        }
    }

    pub fn filter(self, arguments: &Value) -> Result<Filter, String> {
        let mut filter = Filter::parse(arguments, self.default_limit())?;
        match self {
            Self::UserEvents => {}
            Self::NavigationHistory => filter.kind = Some(Kind::Navigation),
            Self::ClickEvents => filter.kind = Some(Kind::Click),
        }
        Ok(filter)
    }

    /// With the newest events that take at most `room` bytes as text within JSON.
    pub fn answer(self, events: &[Event], mut room: usize) -> Value {
        let item = |event: &Event| match (self, event) {
            (Self::NavigationHistory, Event { from, to, path, timestamp, .. }) => {
                json!({ "from": from, "to": to, "path": path, "timestamp": timestamp })
            }
            _ => json!(event),
        };
        let fits = |item: &Value| {
            let text = Json::of(item);
            let escapes = text.text().bytes().filter(|byte| matches!(byte, b'"' | b'\\')).count();
            room.checked_sub(text.text().len() + escapes + 1).map(|rest| room = rest).is_some()
        };
        let list: Vec<_> = events.iter().map(item).take_while(fits).collect();
        self.listing(list.len() < events.len(), list)
    }

    fn listing(self, is_cut: bool, list: Vec<Value>) -> Value {
        let mut answer = json!({});
        answer[self.list_key()] = list.into();
        if is_cut {
            answer["notice"] = CUT.into();
        }
        answer
    }

    /// One answer from those of several workers, of which two in one browser share their store.
    pub fn merge(self, filter: &Filter, answers: &[Value]) -> Value {
        let lists = answers.iter().filter_map(|answer| answer[self.list_key()].as_array());
        let (mut events, mut seen) = (Vec::new(), HashSet::new());
        for list in lists {
            events.extend(list.iter().filter(|event| !seen.contains(event)));
            seen.extend(list);
        }
        events.sort_by_key(|event| std::cmp::Reverse(event["timestamp"].as_u64()));
        // Beyond the end of a list that was cut, the others would hide a gap.
        let cut = answers.iter().filter(|answer| answer["notice"] == CUT);
        let ends = cut.filter_map(|answer| answer[self.list_key()].as_array()?.last());
        let end = ends.filter_map(|event| event["timestamp"].as_u64()).max();
        events.retain(|event| event["timestamp"].as_u64() >= end);
        events.truncate(filter.limit);
        let is_cut = end.is_some() && events.len() < filter.limit;
        self.listing(is_cut, events.into_iter().cloned().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::tests::NOW;

    #[test]
    fn merged_answers_are_newest_first_without_repeats_and_keep_to_the_limit() {
        let answer = |times: &[u64]| {
            let events: Vec<_> = times.iter().map(|time| json!({ "timestamp": time })).collect();
            json!({ "clickEvents": events })
        };
        let filter = Tool::ClickEvents.filter(&json!({ "limit": 3 })).unwrap();
        let answers = [answer(&[9, 2]), json!("junk"), answer(&[9, 7, 5])];
        assert_eq!(Tool::ClickEvents.merge(&filter, &answers), answer(&[9, 7, 5]));
    }

    #[test]
    fn an_answer_has_the_newest_that_fit_and_says_so_after_a_merge_too() {
        let event = |age: u64| {
            let fields =
                json!({ "type": "click", "timestamp": NOW - age, "elementText": "\"".repeat(99) });
            crate::event::tests::event(fields).unwrap()
        };
        let (tool, events) = (Tool::UserEvents, [0, 2, 4, 6].map(event));
        assert_eq!(tool.answer(&events, 9999).get("notice"), None);
        let cut = tool.answer(&events, 1300);
        assert_eq!(cut, json!({ "events": &events[..2], "notice": CUT }));
        let other = tool.answer(&[1, 5].map(event), 9999);
        let merged = tool.merge(&tool.filter(&json!({})).unwrap(), &[cut, other]);
        assert_eq!(merged, json!({ "events": ([0, 1, 2].map(event)), "notice": CUT }));
    }
}
