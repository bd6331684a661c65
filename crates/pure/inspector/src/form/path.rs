//! Places in the arguments.

use std::fmt;

use serde_json::{Map, Value};

#[derive(Clone, Debug, PartialEq)]
enum Step {
    Key(String),
    Index(usize),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path(Vec<Step>);

impl Path {
    pub fn key(&self, name: &str) -> Self {
        self.then(Step::Key(name.into()))
    }

    pub fn index(&self, index: usize) -> Self {
        self.then(Step::Index(index))
    }

    fn then(&self, step: Step) -> Self {
        Self([&self.0[..], &[step]].concat())
    }

    pub fn get<'a>(&self, root: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(root, |value, step| match step {
            Step::Key(name) => value.get(name),
            Step::Index(index) => value.get(index),
        })
    }

    /// `None` leaves the value out, and with it each object that this empties. An item of a list
    /// keeps its place.
    pub fn set(&self, root: &mut Value, value: Option<Value>) {
        *root = with(root.take(), &self.0, value).unwrap_or_else(|| Map::new().into());
    }
}

fn with(parent: Value, steps: &[Step], value: Option<Value>) -> Option<Value> {
    match steps {
        [] => value,
        [Step::Key(name), rest @ ..] => {
            let mut members =
                if let Value::Object(members) = parent { members } else { Map::new() };
            let old = members.get_mut(name).map(Value::take).unwrap_or_default();
            match with(old, rest, value) {
                Some(new) => members.insert(name.clone(), new),
                None => members.shift_remove(name),
            };
            (!members.is_empty()).then(|| members.into())
        }
        [Step::Index(index), rest @ ..] => {
            let mut items = if let Value::Array(items) = parent { items } else { Vec::new() };
            items.resize(items.len().max(index + 1), Value::Null);
            let emptied = matches!(rest, [Step::Key(_), ..]).then(|| Map::new().into());
            items[*index] = with(items[*index].take(), rest, value).or(emptied).unwrap_or_default();
            Some(items.into())
        }
    }
}

/// As the worker's messages write it: `items.0.name`.
impl fmt::Display for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let step = |step: &Step| match step {
            Step::Key(name) => name.clone(),
            Step::Index(index) => index.to_string(),
        };
        formatter.write_str(&self.0.iter().map(step).collect::<Vec<_>>().join("."))
    }
}
