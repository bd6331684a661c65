//! A pass spares the later saves of a script the user's click, while they ask for no more than the
//! one that the user trusted.

use std::collections::BTreeMap;

use tabmux_protocol::script::ScriptReach;

use crate::Script;

#[derive(Default)]
pub struct Passes(BTreeMap<String, Script>);

impl Passes {
    pub fn grant(&mut self, pass: String, trusted: Script) {
        self.0.insert(pass, trusted);
    }

    /// Removing or switching off a script also ends the trust in its saves.
    pub fn revoke(&mut self, script: &Script) {
        self.0.retain(|_, trusted| !trusted.is_same_as(script));
    }

    /// A script inherits the stored values of the one that it replaces, so that one's reach counts.
    pub fn reach(
        &self,
        script: &Script,
        replaces: Option<&Script>,
        pass: Option<&str>,
    ) -> ScriptReach {
        let covers = |trusted: &Script| script.is_same_as(trusted) && script.is_within(trusted);
        if script.is_loopback() && replaces.is_none_or(Script::is_loopback) {
            ScriptReach::ThisMachine
        } else if pass.and_then(|pass| self.0.get(pass)).is_some_and(covers) {
            ScriptReach::Trusted
        } else {
            ScriptReach::Beyond
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on(pattern: &str) -> Script {
        let source =
            format!("// ==UserScript==\n// @name A\n// @match {pattern}\n// ==/UserScript==");
        Script::parse(&source, |_| true).unwrap()
    }

    #[test]
    fn a_pass_covers_what_was_trusted_until_it_is_revoked() {
        let (local, remote) = (on("http://localhost/*"), on("https://a.example/*"));
        let mut passes = Passes::default();
        passes.grant("p".into(), remote.clone());
        assert_eq!(passes.reach(&local, None, None), ScriptReach::ThisMachine);
        assert_eq!(passes.reach(&local, Some(&remote), None), ScriptReach::Beyond);
        assert_eq!(passes.reach(&remote, None, Some("p")), ScriptReach::Trusted);
        assert_eq!(passes.reach(&remote, None, Some("q")), ScriptReach::Beyond);
        assert_eq!(passes.reach(&on("*://*/*"), None, Some("p")), ScriptReach::Beyond);
        passes.revoke(&remote);
        assert_eq!(passes.reach(&remote, None, Some("p")), ScriptReach::Beyond);
    }
}
