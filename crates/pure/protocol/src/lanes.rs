//! The sending end of a link that callers share. A large message goes a piece at a time, and
//! whatever does not depend on it goes between the pieces.

use std::collections::{BTreeSet, VecDeque};

use serde::Serialize;

use crate::{RequestId, batch};

/// Messages of one thread arrive in order. One with no thread is never overtaken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Thread {
    Request(RequestId),
    Rest,
}

pub struct Lanes {
    piece_bytes: usize,
    slow: VecDeque<String>,
    /// Of the first batch in the slow lane.
    sent_bytes: usize,
    slow_threads: BTreeSet<Thread>,
}

impl Lanes {
    pub fn new(piece_bytes: usize) -> Self {
        Self { piece_bytes, slow: VecDeque::new(), sent_bytes: 0, slow_threads: BTreeSet::new() }
    }

    /// Gives the pieces to send at once. The rest wait for [`Self::next_piece`].
    pub fn admit<T: Serialize>(
        &mut self,
        messages: impl IntoIterator<Item = T>,
        thread_of: impl Fn(&T) -> Option<Thread>,
    ) -> Vec<String> {
        let mut fast = VecDeque::new();
        for message in messages {
            let alone = serde_json::to_string(&[&message]).expect("messages are plain data");
            let is_large = alone.len() > self.piece_bytes;
            match thread_of(&message) {
                Some(thread) if is_large || self.slow_threads.contains(&thread) => {
                    self.slow_threads.insert(thread);
                    append(&mut self.slow, alone, self.piece_bytes);
                }
                None if is_large => {
                    // The receiver joins one batch at a time.
                    while self.sent_bytes > 0 {
                        fast.extend(self.next_piece());
                    }
                    fast.extend(batch::pieces(&alone, self.piece_bytes));
                }
                _ => append(&mut fast, alone, self.piece_bytes),
            }
        }
        fast.into()
    }

    pub fn is_idle(&self) -> bool {
        self.slow.is_empty()
    }

    pub fn waiting_bytes(&self) -> usize {
        self.slow.iter().map(String::len).sum::<usize>() - self.sent_bytes
    }

    pub fn next_piece(&mut self) -> Option<String> {
        let first = self.slow.front()?;
        let (piece, end) = batch::piece(first, self.sent_bytes, self.piece_bytes);
        self.sent_bytes = end;
        if end == first.len() {
            self.slow.pop_front();
            self.sent_bytes = 0;
        }
        if self.is_idle() {
            self.slow_threads.clear();
        }
        Some(piece)
    }
}

fn append(lane: &mut VecDeque<String>, batch: String, piece_bytes: usize) {
    match lane.back_mut() {
        Some(last) if last.starts_with('[') && last.len() + batch.len() <= piece_bytes => {
            last.pop();
            last.push(',');
            last.push_str(&batch[1..]);
        }
        _ => lane.push_back(batch),
    }
}
