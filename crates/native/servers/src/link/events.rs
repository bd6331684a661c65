//! Server-sent events. Unlike a strict parser, this lets no bad byte or line end the stream.

use std::future::ready;

use futures::{Stream, StreamExt};
use reqwest::Response;

use super::frames::{self, Frame};

#[derive(Default)]
pub struct Event {
    pub name: Option<String>,
    pub id: Option<String>,
    pub retry: Option<u64>,
    pub data: Frame,
}

pub fn of(response: Response) -> impl Stream<Item = Event> {
    // The blank line gives out a last event that lacks one.
    let lines = frames::lines(response.bytes_stream().boxed());
    let lines = lines.chain(futures::stream::iter([Frame::default()]));
    let mut open = None::<Event>;
    lines.filter_map(move |line| {
        if line.bytes.is_empty() {
            return ready(open.take());
        }
        open.get_or_insert_default().add(&line);
        ready(None)
    })
}

impl Event {
    fn add(&mut self, line: &Frame) {
        let Some(colon) = line.bytes.iter().position(|byte| *byte == b':') else { return };
        let value = || String::from_utf8_lossy(&line.bytes[colon + 1..]).trim().to_owned();
        let field = &line.bytes[..colon];
        match field.strip_prefix("\u{feff}".as_bytes()).unwrap_or(field) {
            b"event" => self.name = Some(value()),
            b"id" => self.id = Some(value()),
            b"retry" => self.retry = value().parse().ok(),
            b"data" => {
                self.data.append(line, colon + 1);
                self.data.push(b"\n");
            }
            // A comment.
            b"" => {}
            // What a server printed into its stream may hold an answer, which must not be waited for.
            _ if line.bytes.contains(&b'{') => self.data.append(line, 0),
            _ => {}
        }
    }
}
