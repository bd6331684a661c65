//! The last lines that a server wrote.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard},
};

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

const LINES: usize = 100;
const LINE_BYTES: usize = 1_000;

/// Clones share the lines.
#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<VecDeque<String>>>);

impl Log {
    pub fn push(&self, line: &str) {
        let line = line[..line.floor_char_boundary(LINE_BYTES)].trim_end();
        if line.is_empty() {
            return;
        }
        let mut lines = self.lock();
        if lines.len() == LINES {
            lines.pop_front();
        }
        lines.push_back(line.to_owned());
    }

    pub fn lines(&self) -> Vec<String> {
        self.lock().iter().cloned().collect()
    }

    /// Reads a stream to its end. A long line counts as several.
    pub async fn record(self, stream: impl AsyncRead + Unpin) {
        let mut stream = BufReader::new(stream);
        let mut line = Vec::new();
        while let Ok(1..) = (&mut stream).take(LINE_BYTES as u64).read_until(b'\n', &mut line).await
        {
            self.push(&String::from_utf8_lossy(&line));
            line.clear();
            // A flood must not hold up the host's calls.
            tokio::task::coop::consume_budget().await;
        }
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<String>> {
        self.0.lock().expect("nothing panics while it holds the lines")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn keeps_a_bounded_tail_of_any_bytes() {
        let log = Log::default();
        let flood = ["x".repeat(500_000).as_bytes(), b"\n\xff\r\n\nlast"].concat();
        log.clone().record(flood.as_slice()).await;
        let lines = log.lines();
        assert_eq!(lines.len(), LINES);
        assert_eq!(lines[0].len(), LINE_BYTES);
        assert_eq!(lines[LINES - 2..], ["\u{fffd}", "last"]);
    }
}
