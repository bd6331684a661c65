//! The framing of every link: a JSON array of messages, cut into pieces where it is too long.
//!
//! A batch that fits travels as it is, and so starts with `[`. Of a longer one, each piece starts
//! with `+` except the last, which starts with `.`. Whole batches may come between them.

use std::{fmt, iter, mem};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use crate::{
    RequestId,
    call::{Failure, FailureKind, Reply},
    json,
    limits::PAYLOAD_BYTES,
    text::shortened,
};

/// The browser takes 1 MiB from a host, and quoting JSON as a string at most doubles it.
pub const PIECE_FROM_HOST: usize = 500_000;
/// The browser takes about 25 ms to pass on a megabyte, and all else waits meanwhile.
pub const PIECE_IN_BROWSER: usize = 1_300_000;
/// Senders start a new batch past this, so that none outgrows [`MAX_BATCH_BYTES`].
const FULL_BATCH_BYTES: usize = 1024 * 1024;
pub const MAX_BATCH_BYTES: usize = 3 * PAYLOAD_BYTES;

/// Encodes the messages as one batch, or as several if they are large.
pub fn encode<T: Serialize>(messages: impl IntoIterator<Item = T>) -> Vec<String> {
    let mut batches = Vec::new();
    let mut open = Vec::new();
    let mut messages = messages.into_iter().peekable();
    while let Some(message) = messages.next() {
        open.push(if open.is_empty() { b'[' } else { b',' });
        serde_json::to_writer(&mut open, &message).expect("messages are plain data");
        if open.len() >= FULL_BATCH_BYTES || messages.peek().is_none() {
            open.push(b']');
            batches.push(String::from_utf8(mem::take(&mut open)).expect("JSON is UTF-8"));
        }
    }
    batches
}

/// Decodes a batch. A message that this release does not know is logged, and the rest delivered.
pub fn decode<T: DeserializeOwned>(batch: &str) -> Vec<T> {
    decode_or_refuse(batch, drop)
}

/// The same, for a link on which the sender of such a message may be waiting.
pub fn decode_or_refuse<T: DeserializeOwned>(
    batch: &str,
    mut refuse: impl FnMut(Refusal),
) -> Vec<T> {
    serde_json::from_str(batch).unwrap_or_else(|_| {
        let batch = json::rename_reserved_key(batch);
        let messages: Vec<&RawValue> = serde_json::from_str(&batch).unwrap_or_default();
        let (mut known, mut unknown) = (Vec::new(), Vec::new());
        for message in messages.iter().map(|message| message.get()) {
            match serde_json::from_str(message) {
                Ok(message) => known.push(message),
                Err(_) => unknown.push(message),
            }
        }
        // The parser's own words would quote the payload.
        match unknown.first().map(|first| first.split('"').nth(1).unwrap_or_default()) {
            Some(kind) => {
                log::warn!(
                    "skipped {} unreadable message(s), the first a {:?}",
                    unknown.len(),
                    shortened(kind, 20)
                );
            }
            None if messages.is_empty() => {
                log::warn!("skipped {} bytes that are no batch", batch.len())
            }
            None => {}
        }
        unknown.into_iter().filter_map(Refusal::of).for_each(&mut refuse);
        known
    })
}

/// What the sender of an unreadable call or request is told. It is a message of every such link.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Refusal {
    Reply(Reply),
    Answer { id: RequestId, answer: Result<crate::Json, String> },
}

impl Refusal {
    fn of(message: &str) -> Option<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        enum Waiting {
            Call { id: RequestId },
            Request { id: RequestId },
        }
        let why = "Tabmux could not read this, so nothing was done. Its parts may be of different \
                   releases: run `tabmux doctor`.";
        Some(match serde_json::from_str(message).ok()? {
            Waiting::Call { id } => {
                Self::Reply(Reply::failed(id, Failure::new(FailureKind::Unavailable, why)))
            }
            Waiting::Request { id } => Self::Answer { id, answer: Err(why.into()) },
        })
    }
}

/// Cuts a batch into pieces of at most `size` bytes and a marker.
pub fn pieces(batch: &str, size: usize) -> impl Iterator<Item = String> {
    let next =
        move |(_, end): &(String, usize)| (*end < batch.len()).then(|| piece(batch, *end, size));
    iter::successors(Some(piece(batch, 0, size)), next).map(|(piece, _)| piece)
}

/// The piece that begins at `start`, and where it ends.
pub(crate) fn piece(batch: &str, start: usize, size: usize) -> (String, usize) {
    let end = batch.floor_char_boundary(start.saturating_add(size));
    let marker = match (start == 0, end == batch.len()) {
        (true, true) => "",
        (false, true) => ".",
        (_, false) => "+",
    };
    ([marker, &batch[start..end]].concat(), end)
}

/// Joins pieces back into batches.
#[derive(Default)]
pub struct Joiner {
    partial: String,
}

#[derive(Debug, PartialEq)]
pub struct BatchTooLarge;

impl fmt::Display for BatchTooLarge {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a message passed {MAX_BATCH_BYTES} bytes")
    }
}

impl std::error::Error for BatchTooLarge {}

impl Joiner {
    /// Gives the batch that `piece` completes, if it does. After an error, close the link.
    pub fn push(&mut self, piece: String) -> Result<Option<String>, BatchTooLarge> {
        let Some(text) = piece.strip_prefix(['+', '.']) else {
            return Ok(Some(piece));
        };
        if self.partial.len() + text.len() > MAX_BATCH_BYTES {
            self.partial = String::new();
            return Err(BatchTooLarge);
        }
        self.partial.push_str(text);
        Ok(piece.starts_with('.').then(|| mem::take(&mut self.partial)))
    }
}
