//! The three tools that read events.

use std::collections::HashSet;

use serde_json::{Value, json};
use tabmux_protocol::{Json, tool::Definition};

use crate::{
    event::{Event, Kind},
    filter::{Filter, MAX_LIMIT},
};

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

    /// The one key of its answer, which holds the list.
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

    pub fn answer(self, events: &[Event]) -> Value {
        let step = |Event { from, to, path, timestamp, .. }: &Event| json!({ "from": from, "to": to, "path": path, "timestamp": timestamp });
        let list = match self {
            Self::NavigationHistory => events.iter().map(step).collect(),
            Self::UserEvents | Self::ClickEvents => json!(events),
        };
        json!({ self.list_key(): list })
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
        events.truncate(filter.limit);
        json!({ self.list_key(): events })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
}
