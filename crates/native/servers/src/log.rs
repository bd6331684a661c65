//! The last lines that a server wrote, less the secrets that it was given.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard},
};

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

const LINES: usize = 100;
const LINE_BYTES: usize = 1_000;
/// Anything shorter is more likely a word than a secret.
const SHORTEST_SECRET: usize = 12;
/// Each renewal brings new tokens, and the oldest are dead by then.
const SECRETS: usize = 256;

/// Clones share the lines.
#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Kept>>);

#[derive(Default)]
struct Kept {
    lines: VecDeque<String>,
    secrets: VecDeque<String>,
}

impl Log {
    pub fn push(&self, line: &str) {
        // Far enough for a secret that starts within the line to be seen whole.
        let line = self.scrub(&line[..line.floor_char_boundary(16 * LINE_BYTES)]);
        let line = line[..line.floor_char_boundary(LINE_BYTES)].trim_end();
        if line.is_empty() {
            return;
        }
        let lines = &mut self.lock().lines;
        if lines.len() == LINES {
            lines.pop_front();
        }
        lines.push_back(line.to_owned());
    }

    pub fn lines(&self) -> Vec<String> {
        self.lock().lines.iter().cloned().collect()
    }

    /// What a program that has ended most likely gave as its reason.
    pub fn last_words(&self) -> Option<String> {
        let kept = self.lock();
        let mut latest = kept.lines.iter().rev().take(30).map(|line| line.trim());
        let is_error = |line: &&str| {
            line.split_once(':').is_some_and(|(kind, _)| {
                // A stack frame, or the quoted line of code, has more than words before its colon.
                let is_words = kind.chars().all(|it| it.is_alphanumeric() || " ._".contains(it));
                is_words && kind.to_lowercase().ends_with("error") && !kind.starts_with("at ")
            })
        };
        latest.clone().find(is_error).or(latest.next()).map(str::to_owned)
    }

    pub fn hide(&self, secret: &str) {
        let secrets = &mut self.lock().secrets;
        if !secret.is_empty() && !secrets.iter().any(|known| known == secret) {
            secrets.truncate(SECRETS - 1);
            secrets.push_front(secret.to_owned());
        }
    }

    /// For a value of the config, which may or may not be a secret.
    pub fn hide_if_long(&self, value: &str) {
        if value.len() >= SHORTEST_SECRET {
            self.hide(value);
        }
    }

    pub fn scrub(&self, text: &str) -> String {
        self.lock()
            .secrets
            .iter()
            .fold(text.to_owned(), |text, secret| text.replace(secret, "REDACTED"))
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

    fn lock(&self) -> MutexGuard<'_, Kept> {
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
