//! Cuts a stream of bytes into lines, with a bound on what one may hold.

use futures::{Stream, StreamExt, stream};
use tabmux_protocol::limits::PAYLOAD_BYTES;

/// The largest result, and room for its envelope.
pub const MESSAGE_BYTES: usize = PAYLOAD_BYTES + 64 * 1024;
/// A line is followed this far for the id at its end. It may have no end.
const ENDLESS_BYTES: usize = 4 * MESSAGE_BYTES;
const KEPT_END_BYTES: usize = 500;

/// A line, an event's data or a body. Of one that is too long, only the two ends are kept.
#[derive(Default)]
pub struct Frame {
    pub bytes: Vec<u8>,
    length: usize,
}

impl Frame {
    pub fn push(&mut self, more: &[u8]) {
        self.length += more.len();
        self.bytes.extend_from_slice(more);
        if self.is_cut() && self.bytes.len() > 2 * KEPT_END_BYTES {
            self.bytes.drain(KEPT_END_BYTES..self.bytes.len() - KEPT_END_BYTES);
            self.bytes.shrink_to_fit();
        }
    }

    /// Adds another frame, less its first `skipped` bytes.
    pub fn append(&mut self, other: &Self, skipped: usize) {
        self.length += other.length - other.bytes.len();
        self.push(&other.bytes[skipped..]);
    }

    pub fn is_cut(&self) -> bool {
        self.length > MESSAGE_BYTES
    }
}

#[derive(Default)]
struct Splitter {
    line: Frame,
    follows_cr: bool,
    /// The line so far has been given out as endless.
    is_skipping: bool,
}

impl Splitter {
    fn split(&mut self, chunk: &[u8]) -> Vec<Frame> {
        let mut lines = Vec::new();
        for piece in chunk.split_inclusive(|byte| matches!(byte, b'\r' | b'\n')) {
            let is_half_of_crlf = self.follows_cr && piece == b"\n";
            self.follows_cr = piece.ends_with(b"\r");
            let ends = self.follows_cr || piece.ends_with(b"\n");
            if self.is_skipping || is_half_of_crlf {
                self.is_skipping = !ends;
                continue;
            }
            self.line.push(&piece[..piece.len() - usize::from(ends)]);
            if ends || self.line.length > ENDLESS_BYTES {
                self.is_skipping = !ends;
                lines.push(std::mem::take(&mut self.line));
            }
        }
        lines
    }
}

/// They end at CR, LF or CRLF. A read that fails ends the stream, and loses the line that it cuts.
pub fn lines<E>(
    chunks: impl Stream<Item = Result<impl AsRef<[u8]>, E>> + Unpin,
) -> impl Stream<Item = Frame> {
    let next = |state: Option<(_, Splitter)>| async move {
        let (mut chunks, mut splitter) = state?;
        match StreamExt::next(&mut chunks).await {
            Some(chunk) => {
                let lines = splitter.split(AsRef::as_ref(&Result::ok(chunk)?));
                Some((lines, Some((chunks, splitter))))
            }
            None => Some((vec![splitter.line], None)),
        }
    };
    stream::unfold(Some((chunks, Splitter::default())), next).flat_map(stream::iter)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn lines_are_the_same_however_the_bytes_arrive(text in "[ab\r\n]{0,30}", size in 1..8_usize) {
            let mut splitter = Splitter::default();
            let mut lines: Vec<_> = text.as_bytes().chunks(size).flat_map(|it| splitter.split(it)).collect();
            lines.push(splitter.line);
            let lines: Vec<_> = lines.iter().map(|line| str::from_utf8(&line.bytes).unwrap()).collect();
            let plain = text.replace("\r\n", "\n");
            prop_assert_eq!(lines, plain.split(['\r', '\n']).collect::<Vec<_>>());
        }
    }

    #[test]
    fn an_endless_line_is_given_out_once_and_the_next_is_read() {
        let (mut splitter, chunk) = (Splitter::default(), vec![b'x'; 1 << 20]);
        splitter.line.length = ENDLESS_BYTES;
        let cut: Vec<_> = (0..3).flat_map(|_| splitter.split(&chunk)).collect();
        assert!(
            matches!(&cut[..], [line] if line.is_cut() && line.bytes.len() == 2 * KEPT_END_BYTES)
        );
        assert!(matches!(&splitter.split(b"x\nnext\n")[..], [line] if line.bytes == b"next"));
    }
}
