//! A call that names no tab follows the focus. That must not take it, unseen, to another document
//! or another account.

use std::collections::BTreeMap;

use tabmux_protocol::{
    CallId, TabId,
    call::{Caller, Failure, FailureKind},
};

use super::admission::Route;
use crate::{Hub, access::Party, provider::Kind};

impl Hub {
    /// Gives a notice for a call that may run, though in another tab than its caller's last.
    pub(super) fn check_tab_choice(
        &mut self,
        id: CallId,
        route: &Route,
    ) -> Result<Option<String>, Failure> {
        let call = &self.calls.open[&id];
        let is_free = call.named_tab.is_none()
            && call.entry.caller != Caller::Panel
            && route.recipe.is_none();
        let Some(tool) = route.target.tool().filter(|_| is_free) else { return Ok(None) };
        let how = match call.entry.caller {
            Caller::Chat => "ask the user to switch to it and limit the chat to that tab",
            _ => "name it in call_tool",
        };
        let refusal = |message| Err(Failure::new(FailureKind::InvalidArguments, message));
        if let Some(choices) = self.containers_with(&tool.name) {
            return refusal(format!(
                "{} is offered in several containers, which may be signed in to different accounts: \
                 {choices}. It did not run. To use a tab, {how}.",
                tool.name
            ));
        }
        let next = self.registry.get(route.provider).and_then(|provider| provider.tab());
        let last = call.previous_tab.as_ref().and_then(|handle| self.tab_of_handle(handle));
        let has_site = |tab: &TabId| {
            self.registry.in_tab(*tab).any(|(_, it)| it.origin == route.target.origin)
        };
        let (Some(next), Some(last)) =
            (next, last.filter(|last| Some(*last) != next).filter(has_site))
        else {
            return Ok(None);
        };
        let (there, before) =
            (self.describe_tab(call.party(), next), self.describe_tab(call.party(), last));
        if tool.definition.is_read_only() {
            return Ok(Some(format!(
                "This ran in {there}. Your last call to the site ran in {before}."
            )));
        }
        // The reply names the new tab, which so becomes the caller's last.
        self.calls.open.entry(id).and_modify(|call| call.tab = Some(next));
        refusal(format!(
            "The call did not run: it would go to {there}, but your last call to the site ran in \
             {before}. Call again to use the former. To stay in the latter, {how}."
        ))
    }

    pub(super) fn describe_tab(&self, party: Party, id: TabId) -> String {
        let place =
            self.tabs.get(&id).map(|tab| self.place_of(party, &tab.info)).unwrap_or_default();
        format!("tab \"{}\" ({place})", self.tab_handle(id))
    }

    /// The tabs of each container that has the tool, if more than one has.
    fn containers_with(&self, tool: &str) -> Option<String> {
        let places = || {
            self.registry.having(tool).filter_map(|(_, provider)| match &provider.kind {
                Kind::Frame(frame) => {
                    Some((&self.tabs.get(&frame.tab)?.info.container, Some(frame.tab)))
                }
                Kind::Pin { container, .. } => Some((container, None)),
                Kind::Extension | Kind::Server | Kind::Recipes => None,
            })
        };
        let (first, _) = places().next()?;
        places().find(|(other, _)| *other != first)?;
        let mut tabs = BTreeMap::<_, Vec<_>>::new();
        for (container, tab) in places() {
            tabs.entry(container)
                .or_default()
                .extend(tab.map(|tab| format!("\"{}\"", self.tab_handle(tab))));
        }
        let choices = tabs.into_iter().map(|(container, tabs)| {
            let tabs =
                if tabs.is_empty() { "a pin with no open tab".into() } else { tabs.join(", ") };
            format!("{tabs} in {}", container.as_deref().unwrap_or("no container"))
        });
        Some(choices.collect::<Vec<_>>().join("; "))
    }
}
