//! What is wrong with a tool only beside its site's name, or beside other tools.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{DefaultHasher, Hash, Hasher},
    ops::Bound::{Excluded, Unbounded},
};

use tabmux_protocol::{
    text::shortened,
    tool::{Problem, Severity},
};
use tabmux_schema::Tool;

use crate::naming::room_for_tool;

const QUOTED_CHARS: usize = 80;

/// The stable names of one provider's tools, by description.
#[derive(Default)]
pub struct Descriptions(BTreeMap<u64, BTreeSet<String>>);

fn key(tool: &Tool) -> Option<u64> {
    let mut words = tool.definition.description.split_whitespace().peekable();
    let mut hasher = words.peek().map(|_| DefaultHasher::new())?;
    words.for_each(|word| word.hash(&mut hasher));
    Some(hasher.finish())
}

impl Descriptions {
    /// Gives the other tool whose problem changes by it.
    pub fn set(&mut self, tool: &Tool, is_there: bool) -> Option<String> {
        let key = key(tool)?;
        let twins = self.0.entry(key).or_default();
        twins.remove(&tool.name);
        let before = twins.range(..tool.name.clone()).next_back().or(twins.last()).cloned();
        if is_there {
            twins.insert(tool.name.clone());
        } else if twins.is_empty() {
            self.0.remove(&key);
        }
        before
    }

    /// Each names the next, so that one that comes or goes changes one other's problem.
    pub fn twin_of(&self, tool: &Tool) -> Option<&String> {
        let twins = self.0.get(&key(tool)?).filter(|twins| twins.len() > 1)?;
        twins.range::<String, _>((Excluded(&tool.name), Unbounded)).next().or(twins.first())
    }
}

pub fn duplicate_description(twin: &Tool) -> Problem {
    let twin = shortened(&twin.definition.name, QUOTED_CHARS);
    Problem {
        severity: Severity::Warning,
        code: "duplicate-description".into(),
        message: format!(
            "`{twin}` has the same description, so an agent cannot choose between them."
        ),
        fix: "Say what sets each apart, or make them one tool with an argument.".into(),
    }
}

pub fn long_name(tool: &Tool) -> Option<Problem> {
    let (length, room) = (tool.definition.name.chars().count(), room_for_tool(&tool.origin));
    (length > room).then(|| Problem {
        severity: Severity::Warning,
        code: "long-name".into(),
        message: format!(
            "The name has {length} characters, so agents see it cut, as `{}`.",
            tool.name
        ),
        fix: format!(
            "Shorten it to {room} characters, which is what fits beside this site's name."
        ),
    })
}
