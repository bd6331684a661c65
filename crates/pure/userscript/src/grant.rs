//! `@grant`: what a script may use beyond the DOM.

use std::collections::BTreeSet;

const READ_VALUES: [&str; 4] =
    ["GM_getValue", "GM_listValues", "GM_addValueChangeListener", "GM_removeValueChangeListener"];
const WRITE_VALUES: [&str; 2] = ["GM_setValue", "GM_deleteValue"];
const FETCH: &str = "GM_xmlhttpRequest";
/// There is no menu, but many scripts call these before they do anything else.
const MENU: [&str; 2] = ["GM_registerMenuCommand", "GM_unregisterMenuCommand"];
const OTHERS: [&str; 4] = ["GM_info", "GM_addStyle", "unsafeWindow", FETCH];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grants {
    pub(crate) supported: BTreeSet<&'static str>,
    /// It asked for anything at all, and so runs out of the page's reach.
    pub own_world: bool,
}

impl Grants {
    /// Takes either spelling. Gives what the user should know of this grant, if anything.
    pub(crate) fn add(&mut self, name: &str) -> Option<String> {
        if name.eq_ignore_ascii_case("none") {
            return None;
        }
        self.own_world = true;
        let spelled = name.replacen('.', "_", 1);
        let mut known = READ_VALUES.into_iter().chain(WRITE_VALUES).chain(MENU).chain(OTHERS);
        let Some(grant) = known.find(|known| known.eq_ignore_ascii_case(&spelled)) else {
            return Some(format!("@grant {name} is not supported: calling it throws an error."));
        };
        self.supported.insert(grant);
        if MENU.contains(&grant) {
            return Some(format!("{name} does nothing: scripts have no menu."));
        }
        (grant == "unsafeWindow").then(|| {
            "unsafeWindow gives the page's DOM only, not its variables: those need @grant none."
                .into()
        })
    }

    /// In the `GM_` spelling.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.supported.iter().copied()
    }

    pub fn reads_values(&self) -> bool {
        self.names().any(|name| READ_VALUES.contains(&name))
    }

    pub fn writes_values(&self) -> bool {
        self.names().any(|name| WRITE_VALUES.contains(&name))
    }

    pub fn fetches(&self) -> bool {
        self.supported.contains(FETCH)
    }
}
