//! Commands for the page script, which a document gets with the first of them.

use std::{cell::RefCell, collections::BTreeSet};

use tabmux_browser::{documents, runtime};
use tabmux_control::Fault;
use tabmux_hub::{Errand, Permit};
use tabmux_protocol::{
    DocumentId, Json, TabId,
    control::{Command, Envelope, HOOKS_SCRIPT, Refusal, SCRIPT},
    surrogates,
};

use super::{gone, input, receipts};

thread_local! {
    /// Only to save time: a second injection does nothing.
    static INJECTED: RefCell<BTreeSet<(TabId, DocumentId, &'static str)>> = RefCell::default();
}

pub fn forget(tab: TabId) {
    INJECTED.with_borrow_mut(|injected| injected.retain(|(own, ..)| *own != tab));
}

async fn inject(Errand { tab, document, .. }: &Errand, file: &'static str) -> Result<(), Fault> {
    let key = (*tab, document.clone(), file);
    if !INJECTED.with_borrow(|injected| injected.contains(&key)) {
        documents::inject(*tab, document, file, file == HOOKS_SCRIPT).await.map_err(gone)?;
        INJECTED.with_borrow_mut(|injected| injected.insert(key));
    }
    Ok(())
}

pub async fn tell(permit: Permit, errand: &Errand, command: Command) -> Result<Json, Fault> {
    let hooks = async {
        if matches!(command, Command::Pulse(_)) {
            inject(errand, HOOKS_SCRIPT).await
        } else {
            Ok(())
        }
    };
    // A sandbox may forbid the page's own world any script, and then there is nothing to hook.
    futures::join!(inject(errand, SCRIPT), hooks).0?;
    let command = match command {
        Command::Input(inputs) => {
            Command::Input(inputs.into_iter().map(input::for_this_system).collect())
        }
        command => command,
    };
    let site = permit.into_origin();
    let Errand { tab, next_ref, deadline, .. } = *errand;
    let send = |command| {
        let envelope = Envelope { site: site.clone(), next_ref, deadline, command };
        ask(tab, errand.document.clone(), envelope)
    };
    if matches!(command, Command::Expect(_)) {
        receipts::request(tab, send(Command::Receipt), send(Command::Expect(None)));
    }
    send(command).await
}

async fn ask(tab: TabId, document: DocumentId, envelope: Envelope) -> Result<Json, Fault> {
    let answer = match documents::ask(tab, &document, Json::of(&envelope).text()).await {
        Ok(Some(answer)) => answer,
        Err(error)
            if error.0.contains("Receiving end does not exist")
                || error.0.starts_with("No tab") =>
        {
            forget(tab);
            // Firefox says the same of a document that took the message and then left.
            return Err(if runtime::is_firefox() { Fault::Cut } else { gone(error) });
        }
        Ok(None) | Err(_) => return Err(Fault::Cut),
    };
    let answer = serde_json::from_str::<Result<Json, Refusal>>(&surrogates::mend(answer));
    answer.map_err(|_| Fault::Silent)?.map_err(Fault::Refused)
}
