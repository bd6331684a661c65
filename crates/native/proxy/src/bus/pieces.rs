//! Cuts a message into pieces that NATS takes, and joins them again.

use std::collections::HashMap;

use crate::ids::ProxyId;

/// The sender, its clock, its number for the message, this piece's offset and the whole's length.
const FIELDS: usize = 5;
const HEAD_BYTES: usize = FIELDS * size_of::<u64>();

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    pub from: ProxyId,
    /// Milliseconds, by the sender's own count.
    pub clock: u64,
    pub serial: u64,
}

/// Each has at most `limit` bytes.
pub fn cut(stamp: Stamp, whole: &[u8], limit: usize) -> impl Iterator<Item = Vec<u8>> {
    let room = limit.saturating_sub(HEAD_BYTES).max(1);
    whole.chunks(room).enumerate().map(move |(index, part)| {
        let head =
            [stamp.from.0, stamp.clock, stamp.serial, (index * room) as u64, whole.len() as u64];
        [head.map(u64::to_be_bytes).as_flattened(), part].concat()
    })
}

/// Gives `(stamp, offset, length of the whole, part)`.
fn read(piece: &[u8]) -> Option<(Stamp, usize, usize, &[u8])> {
    let (head, part) = piece.split_at_checked(HEAD_BYTES)?;
    let [from, clock, serial, offset, length] =
        <[[u8; 8]; FIELDS]>::try_from(head.as_chunks().0).ok()?.map(u64::from_be_bytes);
    Some((Stamp { from: ProxyId(from), clock, serial }, offset as usize, length as usize, part))
}

type Unfinished = HashMap<(ProxyId, u64), Vec<u8>>;

#[derive(Default)]
pub struct Assembly {
    recent: Unfinished,
    /// Those that have not grown since the last sweep.
    stale: Unfinished,
}

impl Assembly {
    /// Gives the piece's stamp, and the message if that is now whole. A gap voids a message.
    pub fn add(&mut self, piece: &[u8]) -> Option<(Stamp, Option<Vec<u8>>)> {
        let (stamp, offset, length, part) = read(piece)?;
        let key = (stamp.from, stamp.serial);
        let mut whole =
            self.recent.remove(&key).or_else(|| self.stale.remove(&key)).unwrap_or_default();
        if whole.len() == offset {
            whole.extend_from_slice(part);
            if whole.len() == length {
                return Some((stamp, Some(whole)));
            }
            self.recent.insert(key, whole);
        }
        Some((stamp, None))
    }

    pub fn sweep(&mut self) {
        self.stale = std::mem::take(&mut self.recent);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces(from: u64, serial: u64, whole: &[u8]) -> Vec<Vec<u8>> {
        cut(Stamp { from: ProxyId(from), clock: 5, serial }, whole, HEAD_BYTES + 4).collect()
    }

    fn joined<'a>(pieces: impl IntoIterator<Item = &'a Vec<u8>>) -> Vec<Vec<u8>> {
        let mut assembly = Assembly::default();
        pieces.into_iter().filter_map(|piece| assembly.add(piece)?.1).collect()
    }

    #[test]
    fn messages_of_any_length_arrive_whole_between_each_others_pieces() {
        for length in 1..20 {
            let wholes = [1, 2].map(|byte| vec![byte; length]);
            let (first, second) = (pieces(1, 1, &wholes[0]), pieces(2, 1, &wholes[1]));
            assert!(first.iter().all(|piece| piece.len() <= HEAD_BYTES + 4));
            assert_eq!(joined(first.iter().zip(&second).flat_map(<[_; 2]>::from)), wholes);
        }
    }

    #[test]
    fn a_message_that_lost_a_piece_is_never_completed_with_anothers() {
        let (first, second) = (pieces(1, 1, b"ada's secret"), pieces(1, 2, b"bo's message"));
        assert!(joined([&first[0], &second[1], &second[2], &first[2], &vec![0; 3]]).is_empty());
    }
}
