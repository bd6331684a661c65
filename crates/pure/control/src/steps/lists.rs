//! Choosing from a list, the browser's own or a page's.

use tabmux_protocol::{
    call::FailureKind,
    control::{Choice, Command, Entry, Fit, Focus, Query},
    step::Verb,
};

use super::{Remark, fields::typing};
use crate::{
    Page, Primitive,
    locate::Element,
    plan::Deed,
    tab::{Halt, Outcome, PATIENCE_MS, Tab, fail, not_yet},
    words::quoted,
};

const OPTIONS: [&str; 5] = ["option", "menuitem", "menuitemradio", "menuitemcheckbox", "treeitem"];

impl Tab {
    pub(super) async fn select(&self, page: &Page, deed: &Deed, list: &Element) -> Outcome<Remark> {
        let is_secret = self.reach(page, list).await?.aim.is_secret;
        self.word(deed, Some(list), None, is_secret);
        let label = deed.value.clone().unwrap_or_default();
        let choose = Command::Choose { list: list.reference, label: label.clone() };
        let choice = self.commit(&list.document, Primitive::Page(choose)).await?;
        let Some(choice) = choice.filter(|choice| *choice != Choice::Chosen) else {
            return Ok(None);
        };
        self.progress().is_acting = false;
        if let Choice::Among(labels) = choice {
            let labels: Vec<_> = labels.iter().map(|label| quoted(label)).collect();
            let message = self.words("It has no such option.", || {
                format!("It has no such option, but: {}.", labels.join(", "))
            });
            return Err(not_yet(FailureKind::NotFound, message));
        }

        let query = Query::Named { role: None, name: label.clone() };
        let (shown_before, _) = self.candidates(page, &query).await?;
        let is_open = list.candidate.node.states.iter().any(|state| state == "expanded");
        if !is_open {
            self.point(page, list, Verb::Click).await?;
            self.settle(0.0).await;
        }
        // What was there before the list opened is not in it, however alike.
        let stood_outside =
            |it: &Element| !is_open && shown_before.iter().any(|old| old.reference == it.reference);
        let mut has_searched = false;
        // Opening and searching can be done again. Choosing cannot.
        self.progress().is_acting = false;
        let choose = async |page: &Page| {
            let (mut found, _) = self.candidates(page, &query).await?;
            found.retain(|it| it.candidate.fit <= Fit::IgnoringCase && !stood_outside(it));
            let rank = |it: &Element| {
                (!OPTIONS.contains(&it.candidate.node.role.as_str()), it.candidate.fit)
            };
            let best = found.iter().map(rank).min();
            found.retain(|it| Some(rank(it)) == best);
            match &found[..] {
                [option] => self.point(page, option, Verb::Click).await,
                [] => Err(self.search_list(page, list, &label, &mut has_searched).await?),
                several => {
                    let message = self.words("Several options fit.", || {
                        format!(
                            "The list is open, and several options fit:\n{}",
                            self.list(several)
                        )
                    });
                    Err(fail(FailureKind::InvalidArguments, message))
                }
            }
        };
        self.patiently(PATIENCE_MS, choose)
            .await
            .inspect_err(|_| self.progress().is_acting = true)?;
        Ok(None)
    }

    /// A long list shows an option only once its label is typed.
    async fn search_list(
        &self,
        page: &Page,
        list: &Element,
        label: &str,
        has_searched: &mut bool,
    ) -> Outcome<Halt> {
        if !*has_searched
            && let (document, Focus::Here { takes_text: true, .. }) =
                self.focused(page, Some(list)).await?
        {
            *has_searched = true;
            self.type_in(page, &document, typing(&Entry::Field, label)).await?;
            self.settle(0.0).await;
            self.progress().is_acting = false;
        }
        Ok(not_yet(FailureKind::NotFound, "The list was opened, but shows no such option."))
    }
}
