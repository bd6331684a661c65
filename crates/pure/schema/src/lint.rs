//! Every problem that a definition or a result can have, each with its fix.

use serde_json::Value;
use tabmux_protocol::{
    limits::DEFINITION_BYTES,
    text::clip,
    tool::{Problem, Severity},
};

/// A tool's problems of one severity stop here: more would bury those of other tools.
const MOST_OF_A_SEVERITY: usize = 20;
const QUOTED_BYTES: usize = 80;

pub enum Lint<'a> {
    DefinitionTooLarge,
    MissingDescription,
    MissingFieldDescription(&'a str),
    /// The tool's description, or that of this argument.
    Placeholder(Option<&'a str>),
    DuplicateFieldDescription(&'a str, &'a str),
    DestructiveButReadOnly(&'a str),
    UnknownRequired {
        name: &'a str,
        /// The schema also refuses keys that it does not name.
        is_forbidden: bool,
    },
    BadAnnotation(&'a str),
    MissingSchema,
    SchemaAsString,
    NotASchema(&'a str),
    InputNotAnObject,
    OutputNotAnObject,
    MissingType,
    RootKeyword(&'a str),
    InvalidKeyword(&'a str, &'a Value),
    /// What was written, and what it was taken to mean.
    Misspelt(&'a str, &'a str),
    UnsupportedKeyword(&'a str),
    ArrayWithoutItems,
    /// The page's key and the listed one.
    PropertyKey(&'a str, &'a str),
    BrokenReference(&'a str),
    OutsideReference(&'a str),
    TooComplex,
    BrokenOutput(&'a str),
}

impl Lint<'_> {
    fn severity(&self) -> Severity {
        match self {
            Self::DefinitionTooLarge
            | Self::NotASchema(_)
            | Self::InputNotAnObject
            | Self::InvalidKeyword(..)
            | Self::UnknownRequired { is_forbidden: true, .. }
            | Self::BrokenReference(_) => Severity::Error,
            _ => Severity::Warning,
        }
    }

    /// `place` is where in the definition, such as `inputSchema.properties.to`.
    pub fn at(&self, place: &str) -> Problem {
        let (code, message, fix) = self.explain(&clip(place, 4 * QUOTED_BYTES));
        Problem { severity: self.severity(), code: code.into(), message, fix: fix.into() }
    }

    fn explain(&self, place: &str) -> (&'static str, String, &'static str) {
        let quote = |text: &str| format!("`{}`", clip(text, QUOTED_BYTES));
        match *self {
            Self::DefinitionTooLarge => (
                "definition-too-large",
                format!(
                    "The definition is over the limit of {} KB, so the tool is not listed.",
                    DEFINITION_BYTES >> 10
                ),
                "Shorten the description and the schemas, or split the tool.",
            ),
            Self::MissingDescription => (
                "missing-description",
                "The tool has no description, so an agent must guess from its name.".into(),
                "Say in `description` what the tool does and when to use it.",
            ),
            Self::MissingFieldDescription(field) => (
                "missing-field-description",
                format!("The argument {} has no description.", quote(field)),
                "Give it a `description`: what it means, with its unit or an example.",
            ),
            Self::Placeholder(field) => (
                "placeholder-description",
                format!(
                    "The description of {} is a placeholder, and tells an agent nothing.",
                    field.map_or("the tool".into(), quote)
                ),
                "Write what it does or means, as you would for a colleague.",
            ),
            Self::DuplicateFieldDescription(first, second) => (
                "duplicate-description",
                format!(
                    "The arguments {} and {} have the same description.",
                    quote(first),
                    quote(second)
                ),
                "Say what sets each apart.",
            ),
            Self::DestructiveButReadOnly(verb) => (
                "destructive-read-only",
                format!(
                    "The tool says {} but has readOnlyHint, so agents run it unasked.",
                    quote(verb)
                ),
                "Replace `readOnlyHint` with `consequentialHint`; or, if it only reads, reword it.",
            ),
            Self::UnknownRequired { name, .. } => (
                "unknown-required",
                format!("{place} requires {}, which is not among its properties.", quote(name)),
                "Correct the name in `required`, or add it to `properties`.",
            ),
            Self::BadAnnotation(name) => (
                "bad-annotation",
                format!("{} has the wrong type, and is left out.", quote(name)),
                "Make `annotations` an object, each hint true or false, and `title` a string.",
            ),
            Self::MissingSchema => (
                "missing-schema",
                "The tool has no inputSchema, so it is listed as taking no arguments.".into(),
                "Add an `inputSchema`; for no arguments, `{ type: \"object\", properties: {} }`.",
            ),
            Self::SchemaAsString => (
                "schema-as-string",
                format!("{place} is a string of JSON; it is listed as an object."),
                "Pass the schema itself, without `JSON.stringify`.",
            ),
            Self::NotASchema(why) => (
                "invalid-schema",
                format!("{place} is not a JSON Schema, and is ignored: {why}."),
                "Write a schema object, such as `{ type: \"object\", properties: { … } }`.",
            ),
            Self::InputNotAnObject => (
                "invalid-schema",
                format!("{place} does not describe an object, but arguments always are one."),
                "Use `type: \"object\"`, and put the value under a name in `properties`.",
            ),
            Self::OutputNotAnObject => (
                "output-not-an-object",
                format!(
                    "{place} allows more than objects, which clients refuse; it is not listed."
                ),
                "Return an object, such as `{ items: [...] }`, and describe that.",
            ),
            Self::MissingType => (
                "missing-type",
                format!("{place} lacks `type: \"object\"`, which clients need; it is added."),
                "Write `{ type: \"object\", properties: { … } }`.",
            ),
            Self::RootKeyword(keyword) => (
                "root-keyword",
                format!(
                    "Model APIs refuse `{keyword}` at the top of {place}; it is listed as a plain \
                     object, and calls are still checked against the original."
                ),
                "List every argument in `properties`, or make one tool for each alternative.",
            ),
            Self::InvalidKeyword(keyword, value) => (
                "invalid-schema",
                format!(
                    "{place}: {} is not a valid {}, and is ignored.",
                    quote(&value.to_string()),
                    quote(keyword)
                ),
                "Give the keyword a value that JSON Schema 2020-12 allows, or remove it.",
            ),
            Self::Misspelt(written, meant) => (
                "nonstandard-keyword",
                format!("{place}: {} is listed as {}.", quote(written), quote(meant)),
                "Write it as listed, which is how JSON Schema 2020-12 has it.",
            ),
            Self::UnsupportedKeyword(keyword) => (
                "unsupported-keyword",
                format!(
                    "{place}: {} is unsafe for common clients, and is left out.",
                    quote(keyword)
                ),
                "Remove the keyword.",
            ),
            Self::ArrayWithoutItems => (
                "array-without-items",
                format!("{place} is an array without `items`, which clients refuse; it is added."),
                "Describe the elements in `items`.",
            ),
            Self::PropertyKey(own, listed) => (
                "property-key",
                format!(
                    "Model APIs refuse the key {}; agents see {}, and the page gets its own.",
                    quote(own),
                    quote(listed)
                ),
                "Use 1 to 64 ASCII letters, digits, `_`, `.` and `-` in a key.",
            ),
            Self::BrokenReference(target) => (
                "invalid-schema",
                format!(
                    "{place}: the `$ref` {} leads to no schema, and is ignored.",
                    quote(target)
                ),
                "Put the schema in `$defs`, and refer to it as `#/$defs/NAME`.",
            ),
            Self::OutsideReference(target) => (
                "outside-reference",
                format!("{place}: the `$ref` {} is never fetched, and is ignored.", quote(target)),
                "Copy the schema into `$defs`, and refer to it as `#/$defs/NAME`.",
            ),
            Self::TooComplex => (
                "schema-too-complex",
                format!("{place} nests too deeply or expands too far; that part allows anything."),
                "Flatten the schema, or describe fewer levels of it.",
            ),
            Self::BrokenOutput(why) => (
                "output-mismatch",
                format!("A result did not match {place}: {why}."),
                "Return what the outputSchema describes, or correct the schema.",
            ),
        }
    }
}

/// Gathers the problems that a repair meets, and knows where in the definition it is.
pub struct Lints {
    /// `None` while only the repair is wanted.
    problems: Option<Vec<Problem>>,
    place: String,
}

impl Lints {
    pub fn collected() -> Self {
        Self { problems: Some(Vec::new()), place: String::new() }
    }

    pub fn ignored() -> Self {
        Self { problems: None, place: String::new() }
    }

    pub fn are_wanted(&self) -> bool {
        self.problems.is_some()
    }

    pub fn add(&mut self, lint: Lint<'_>) {
        let Some(problems) = &mut self.problems else { return };
        let alike = problems.iter().filter(|problem| problem.severity == lint.severity());
        if alike.count() < MOST_OF_A_SEVERITY {
            let problem = lint.at(self.place.trim_start_matches('.'));
            if !problems.contains(&problem) {
                problems.push(problem);
            }
        }
    }

    pub fn within<T>(&mut self, step: &str, repair: impl FnOnce(&mut Self) -> T) -> T {
        let length = self.place.len();
        if self.problems.is_some() {
            self.place.extend([".", step]);
        }
        let repaired = repair(self);
        self.place.truncate(length);
        repaired
    }

    pub fn into_problems(self) -> Vec<Problem> {
        let mut problems = self.problems.unwrap_or_default();
        problems.sort_by_key(|problem| problem.severity);
        problems
    }
}
