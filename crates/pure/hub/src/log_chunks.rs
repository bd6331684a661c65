//! The call log is stored in chunks, so that a burst of calls costs few writes and a reader need
//! never hold all of it. A chunk's key tells its size, so that choosing chunks reads none.

use tabmux_protocol::{
    Delta,
    limits::{LOG_BYTES, LOGGED_CALLS},
    log::LogEntry,
};

/// What one request of a panel brings, give or take a chunk.
const PAGE_ENTRIES: usize = 250;
const PAGE_BYTES: usize = 2 * 1024 * 1024;
/// What an entry takes around its long parts.
const ENTRY_BYTES: usize = 400;

/// The entries in groups that each fit a chunk, or a message.
pub fn split(entries: Vec<LogEntry>) -> impl Iterator<Item = Vec<LogEntry>> {
    let mut last = Delta::<(), _> { put: entries, remove: Vec::new() };
    let parts = last.split_off_parts(|entry| ENTRY_BYTES + entry.byte_size());
    parts.into_iter().chain([last]).map(|part| part.put).filter(|part| !part.is_empty())
}

pub fn key(first_serial: u64, entries: usize, bytes: usize) -> String {
    format!("{first_serial:020} {entries} {bytes}")
}

/// A call that is still running has a chunk to itself, which goes when it ends.
pub fn running_key(entry: &LogEntry) -> String {
    format!("{} running", key(entry.serial, 1, ENTRY_BYTES + entry.byte_size()))
}

/// Of keys in order, the oldest ones, which the log's limits leave no room for.
pub fn surplus(keys: &[String]) -> &[String] {
    &keys[..start_of_newest(keys, LOGGED_CALLS, LOG_BYTES)]
}

/// The newest chunks `before` a key, and whether there are older ones.
pub fn page<'a>(keys: &'a [String], before: Option<&str>) -> (&'a [String], bool) {
    let older = &keys[..keys.partition_point(|key| before.is_none_or(|before| &**key < before))];
    let start = start_of_newest(older, PAGE_ENTRIES, PAGE_BYTES);
    (&older[start..], start > 0)
}

/// Where the fewest newest chunks begin that together have so many entries or bytes.
fn start_of_newest(keys: &[String], most_entries: usize, most_bytes: usize) -> usize {
    let (mut entries, mut bytes) = (0, 0);
    let fills = |key: &String| {
        let number = |at| key.split(' ').nth(at).and_then(|text| text.parse().ok()).unwrap_or(0);
        (entries, bytes) = (entries + number(1), bytes + number(2));
        entries >= most_entries || bytes >= most_bytes
    };
    keys.iter().rposition(fills).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_cover_a_full_log_once_and_only_its_surplus_goes() {
        let keys: Vec<_> = (0..70).map(|serial| key(serial, 16, 1024 * 1024)).collect();
        assert_eq!(surplus(&keys), &keys[..6]);
        let (mut read, mut before) = (Vec::new(), None);
        loop {
            let (chunks, has_older) = page(&keys, before);
            assert_eq!(chunks.len(), 2);
            read.splice(..0, chunks.to_vec());
            before = Some(&chunks[0]);
            if !has_older {
                break assert_eq!(read, keys);
            }
        }
    }
}
