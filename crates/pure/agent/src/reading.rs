//! Which sites' words the model has been given. The gate asks before they can steer a write elsewhere.

use std::collections::{BTreeMap, BTreeSet};

use tabmux_protocol::{Origin, Scope};

use crate::conversation::{Conversation, Entry};

/// The user's yes to a write holds until another site is read. For the rest of that run, those that
/// were read by then may be read again.
pub(crate) fn add_to(scope: Scope, conversation: &Conversation) -> Scope {
    let mut has_read = BTreeSet::<&Origin>::new();
    // By the site that may be written to: what may be read meanwhile.
    let mut leaves = BTreeMap::<&Origin, BTreeSet<&Origin>>::new();
    for entry in &conversation.entries {
        if matches!(entry, Entry::User(_)) {
            leaves.values_mut().for_each(BTreeSet::clear);
        }
        for call in entry.turn().into_iter().flat_map(|turn| &turn.calls) {
            leaves.extend(call.confirmed_for.iter().map(|site| (site, has_read.clone())));
            for source in call.sources() {
                leaves.retain(|site, covered| *site == source || covered.contains(source));
                has_read.insert(source);
            }
        }
    }
    let (has_read, may_carry_to) =
        (has_read.into_iter().cloned().collect(), leaves.into_keys().cloned().collect());
    Scope { has_read, may_carry_to, ..scope }
}
