//! The errors of running scripts, kept until the browser closes.

use std::{cell::RefCell, collections::BTreeMap};

use tabmux_browser::session;
use tabmux_protocol::{Origin, script::ScriptError};

use super::{
    announce_change,
    catalog::{self, Installed},
};

const SESSION_KEY: &str = "userscript-errors";
const KEPT: usize = 20;
const MESSAGE_BYTES: usize = 1_000;

type ByRevision = BTreeMap<String, Vec<ScriptError>>;

thread_local! {
    static ERRORS: RefCell<ByRevision> = RefCell::default();
}

pub async fn recall() {
    let earlier: ByRevision = session::get(SESSION_KEY).await.unwrap_or_default();
    ERRORS.with_borrow_mut(|errors| errors.extend(earlier));
}

pub fn of(installed: &Installed) -> Vec<ScriptError> {
    ERRORS.with_borrow(|errors| errors.get(&installed.record.revision).cloned().unwrap_or_default())
}

/// `line` counts in the injected program.
pub fn record(installed: &Installed, message: &str, line: Option<usize>, origin: Option<Origin>) {
    let place = line.and_then(|line| installed.program().locate(line));
    let library = place.as_ref().and_then(|place| installed.script.libraries.get(place.library?));
    let error = ScriptError {
        message: message[..message.floor_char_boundary(MESSAGE_BYTES)].into(),
        library: library.map(|library| library.url.clone()),
        line: place.map(|place| place.line),
        origin,
    };
    if of(installed).contains(&error) {
        return;
    }
    edit(|errors| {
        let kept = errors.entry(installed.record.revision.clone()).or_default();
        kept.push(error);
        kept.drain(..kept.len().saturating_sub(KEPT));
    });
}

pub fn clear(installed: &Installed) {
    edit(|errors| drop(errors.remove(&installed.record.revision)));
}

pub fn forget_replaced() {
    edit(|errors| errors.retain(|revision, _| catalog::running(revision).is_some()));
}

fn edit(change: impl FnOnce(&mut ByRevision)) {
    ERRORS.with_borrow_mut(|errors| {
        change(errors);
        session::set(SESSION_KEY, errors);
    });
    announce_change();
}
