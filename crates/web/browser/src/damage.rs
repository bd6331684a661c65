//! What this worker or page has found unreadable in the stores.

use std::cell::{Cell, RefCell};

use tabmux_protocol::stored::Damage;

const KEPT: usize = 50;

thread_local! {
    static FOUND: RefCell<Vec<Damage>> = RefCell::default();
    static ON_CHANGE: Cell<fn()> = const { Cell::new(|| ()) };
}

pub fn all() -> Vec<Damage> {
    FOUND.with_borrow(Clone::clone)
}

pub fn watch(on_change: fn()) {
    ON_CHANGE.set(on_change);
}

pub fn report(damage: Damage) {
    if FOUND.with_borrow(|found| found.len() < KEPT && !found.contains(&damage)) {
        log::warn!("{}", damage.message);
        FOUND.with_borrow_mut(|found| found.push(damage));
        ON_CHANGE.get()();
    }
}

/// The record, or with no `key` every record, has been replaced or deleted.
pub fn forget(database: &str, key: Option<&str>) {
    let is_meant =
        |own: &mut Damage| own.database == database && key.is_none_or(|key| key == own.key);
    if FOUND.with_borrow_mut(|found| found.extract_if(.., is_meant).count()) > 0 {
        ON_CHANGE.get()();
    }
}

/// For a store that cannot be opened at all.
pub fn report_store(database: &str, error: &crate::Error, consequence: &str) {
    let message = format!("The stored {database} cannot be read: {error}. {consequence}");
    report(Damage { database: database.into(), key: String::new(), message, can_delete: false });
}
