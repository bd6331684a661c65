//! How an agent names an element.

use std::fmt;

use tabmux_protocol::control::Query;

use crate::words::quoted;

/// These never hold what a user has typed, or a token.
const PLAIN_ATTRIBUTES: [&str; 14] = [
    "name",
    "type",
    "id",
    "for",
    "class",
    "role",
    "title",
    "placeholder",
    "autocomplete",
    "rel",
    "aria-label",
    "data-testid",
    "data-test",
    "contenteditable",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Ref(u32),
    Named {
        role: Option<String>,
        name: String,
    },
    Css(String),
    /// In a row that has this text, or a section that has it for its heading.
    Within(Box<Target>, String),
}

impl Target {
    pub fn parse(written: &str) -> Result<Self, String> {
        let written = written.trim();
        let narrowed = written.match_indices(" in \"").find_map(|(at, _)| {
            Some((&written[..at], serde_json::from_str::<String>(&written[at + 4..]).ok()?))
        });
        match narrowed.map(|(inner, text)| Ok::<_, String>((Self::plain(inner.trim())?, text))) {
            None | Some(Ok((Self::Ref(_), _))) => Self::plain(written),
            Some(narrowed) => narrowed.map(|(inner, text)| Self::Within(Box::new(inner), text)),
        }
    }

    fn plain(written: &str) -> Result<Self, String> {
        if let Some(selector) = written.strip_prefix("css=") {
            return match probes(selector) && looks_around(selector) {
                true => Err(
                    "a selector may not test such an attribute together with :has, :nth-, + or ~, \
                             since that could tell what a secret field holds"
                        .into(),
                ),
                false => Ok(Self::Css(selector.into())),
            };
        }
        let (role, rest) = written.split_at(written.find(['"', '[']).unwrap_or(written.len()));
        let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        let name = strings.next().and_then(Result::ok);
        let after = if name.is_some() { rest[strings.byte_offset()..].trim() } else { rest };
        // A whole line of an outline will do.
        let bracketed = after.strip_prefix('[').and_then(|after| after.split_once(']'));
        let role = role.trim().to_ascii_lowercase();
        match (reference(bracketed.map_or(written, |(inner, _)| inner)), name) {
            (Some(reference), _) => Ok(Self::Ref(reference)),
            (None, Some(name))
                if after.is_empty() && role.bytes().all(|it| it.is_ascii_lowercase()) =>
            {
                Ok(Self::Named {
                    role: Some(role).filter(|it| !it.is_empty() && it != "text"),
                    name,
                })
            }
            _ => Err(
                "a target is a ref (e17), a role and a name in quotes (button \"Pay\"), text in \
                      quotes (\"Pay\") or css=SELECTOR. To narrow it, add: in \"its row's text\""
                    .into(),
            ),
        }
    }

    pub(crate) fn query(&self) -> Query {
        match self.clone() {
            Self::Ref(reference) => Query::Ref(reference),
            Self::Named { role, name } => Query::Named { role, name },
            Self::Css(selector) => Query::Css { probes: probes(&selector), selector },
            Self::Within(inner, text) => Query::Within { query: Box::new(inner.query()), text },
        }
    }

    /// For a query that the page script has made.
    pub(crate) fn of_query(query: Query) -> Self {
        match query {
            Query::Ref(reference) => Self::Ref(reference),
            Query::Named { role, name } => Self::Named { role, name },
            Query::Containing(name) => Self::Named { role: None, name },
            Query::Css { selector, .. } => Self::Css(selector),
            Query::Within { query, text } => Self::Within(Box::new(Self::of_query(*query)), text),
        }
    }

    pub(crate) fn without_narrowing(&self) -> &Self {
        if let Self::Within(inner, _) = self { inner } else { self }
    }
}

fn reference(text: &str) -> Option<u32> {
    text.trim_start_matches('@').strip_prefix('e')?.parse().ok()
}

/// Whether it compares an attribute that might hold a secret.
fn probes(selector: &str) -> bool {
    selector.split('[').skip(1).any(|test| {
        let end = test.find(['=', ']', '^', '$', '*', '~']).unwrap_or(test.len());
        let (name, rest) = test.split_at(end);
        let is_bare = rest.starts_with(']') && !name.contains(['\\', '/']);
        !is_bare && !PLAIN_ATTRIBUTES.contains(&name.trim())
    })
}

/// Whether an element can match because of one that is neither itself nor its ancestor.
fn looks_around(selector: &str) -> bool {
    let lower = selector.to_ascii_lowercase().replace("~=", "=");
    lower.contains(['+', '~', '\\'])
        || [":has", ":nth-", "/*"].iter().any(|part| lower.contains(part))
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ref(reference) => write!(formatter, "e{reference}"),
            Self::Named { role: Some(role), name } => write!(formatter, "{role} {}", quoted(name)),
            Self::Named { role: None, name } => formatter.write_str(&quoted(name)),
            Self::Css(selector) => {
                write!(formatter, "css={}", selector.replace(char::is_control, " "))
            }
            Self::Within(inner, text) => write!(formatter, "{inner} in {}", quoted(text)),
        }
    }
}
