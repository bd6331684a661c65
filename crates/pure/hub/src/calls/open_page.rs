//! `open_page`: a call like any other, which the hub itself runs.

use tabmux_protocol::{
    CallId, Json, TabId,
    call::{Failure, FailureKind},
};
use tabmux_toolset::{
    answers::{self, OpenedPage},
    builtin::OPEN_PAGE,
    control::REQUEST_ACCESS,
    request::{Arguments, OpenPage},
};

use super::{Finished, Stage, Target, TargetKind, ending::unknown};
use crate::{
    Hub,
    access::{Refusal, Verdict},
    visits::{NoTab, Purpose},
};

const DOWNLOAD: &str = "A download may have started: do not open the address again for it.";

impl Hub {
    pub(super) fn try_to_open_page(&mut self, id: CallId, arguments: &Json) -> Result<(), Failure> {
        let OpenPage { url, origin } =
            Arguments::of(arguments)?.open_page(self.profile.normalise)?;
        let target = Target { origin, kind: TargetKind::Page };
        match self.judge(id, &target, OPEN_PAGE) {
            Verdict::Permit(permit) => {
                self.set_stage(id, Stage::Opening);
                self.start_visit(permit, url, None, Purpose::OpenPage(id));
                Ok(())
            }
            Verdict::Ask(conditional) => {
                self.ask(id, conditional.ground, &target, OPEN_PAGE.into(), None)
            }
            Verdict::Refuse(refusal) => {
                let site = target.origin;
                let why = match refusal {
                    Refusal::NeverOfferedTools => {
                        "has never offered tools, and a local port may be an admin page"
                    }
                    _ => "is not allowed",
                };
                let message = format!(
                    "{site} {why}, so it was not opened. Ask the user for it with \
                     request_access. They can also allow it in the Tabmux panel, or with \
                     `tabmux sites allow {site}`."
                );
                Err(Failure::new(FailureKind::NotAllowed, message))
            }
        }
    }

    pub(crate) fn end_opening(&mut self, id: CallId, tab: Result<TabId, NoTab>) {
        let Some(call) = self.calls.open.get_mut(&id) else { return };
        call.tab = tab.as_ref().ok().copied();
        if let (Some(tab), REQUEST_ACCESS) = (call.tab, call.operation.target()) {
            return self.grant_opened_tab(id, tab);
        }
        let party = self.calls.open[&id].party();
        let outcome = match tab {
            Ok(tab) => {
                // The browser closes or leaves blank a tab whose address is that of a file to save.
                let summary = match self.tabs.get(&tab).map(|tab| &tab.info) {
                    None => format!("The tab has closed. {DOWNLOAD}"),
                    Some(info) if !info.loading && ["", "about:blank"].contains(&&*info.url) => {
                        format!("The tab shows no page. {DOWNLOAD}")
                    }
                    Some(_) => self.whereabouts(party, tab),
                };
                let page = OpenedPage {
                    tab: self.tab_handle(tab),
                    summary,
                    tools: self.visible_tools(party, tab).into_iter().map(str::to_owned).collect(),
                };
                Ok(Finished { result: answers::result(&page), is_error: false })
            }
            Err(late @ NoTab::Late) => Err(unknown(&late.message())),
            Err(refused) => Err(Failure::new(FailureKind::Unavailable, refused.message())),
        };
        self.end(id, outcome, None);
    }
}
