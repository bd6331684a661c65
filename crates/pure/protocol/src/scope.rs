//! The part of the allowed sites that a caller has confined itself to. It can only narrow.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Origin, wildcard};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scope {
    /// `None` for all.
    pub sites: Option<BTreeSet<Origin>>,
    /// Patterns for the stable name or the page's own; none for all.
    pub tools: Vec<String>,
    /// The sites whose words the chat's model has been given. They may steer what it does on another.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub has_read: BTreeSet<Origin>,
    /// Those that the user has let it write to since.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub may_carry_to: BTreeSet<Origin>,
}

impl Scope {
    pub const ALL: &Self = &Self {
        sites: None,
        tools: Vec::new(),
        has_read: BTreeSet::new(),
        may_carry_to: BTreeSet::new(),
    };

    pub fn is_all(&self) -> bool {
        self == Self::ALL
    }

    /// The other sites whose words a write to this one could carry, with no leave of the user's.
    pub fn carried_to(&self, origin: &Origin) -> Vec<Origin> {
        let others = self.has_read.iter().filter(|site| *site != origin);
        others.filter(|_| !self.may_carry_to.contains(origin)).cloned().collect()
    }

    pub fn has_site(&self, origin: &Origin) -> bool {
        self.sites.as_ref().is_none_or(|sites| sites.contains(origin))
    }

    pub fn has_name(&self, name: &str) -> bool {
        let fits = |pattern: &String| wildcard::matches(pattern, "*", name);
        self.tools.is_empty() || self.tools.iter().any(fits)
    }

    pub fn has_tool(&self, origin: &Origin, name: &str, own_name: &str) -> bool {
        self.has_site(origin) && (self.has_name(name) || self.has_name(own_name))
    }
}
