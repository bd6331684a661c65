//! MCP's two HTTP transports: Streamable HTTP, and the HTTP+SSE of 2024.

use std::{mem, num::NonZeroUsize};

use serde_json::{Map, Value};
use sse_core::{SseDecoder, SseEvent};
use tabmux_protocol::{Json, limits::PAYLOAD_BYTES};

use crate::turn::{Effect, ExchangeId, HttpNews, HttpRequest, Turn};

const TOO_LARGE: &str = "The server's message is larger than the limit of 32 MB.";
const QUOTED_BYTES: usize = 200;

/// Tabs that give the same address and headers share a connection.
#[derive(PartialEq)]
pub struct Target {
    pub url: String,
    headers: Vec<(String, String)>,
}

impl Target {
    pub fn new(url: String, headers: &Map<String, Value>) -> Result<Self, String> {
        if !url.starts_with("http://") && !url.starts_with("https://") {
            return Err(format!("`targetUrl` must be an http or https URL, not `{url}`."));
        }
        let header =
            |(name, value): (&String, &Value)| Some((name.clone(), value.as_str()?.into()));
        let headers = headers.iter().map(header).collect::<Option<_>>();
        Ok(Self { url, headers: headers.ok_or("A header's value must be a string.")? })
    }

    /// Resolves an `endpoint` event. Another origin would be sent the headers, so it is refused.
    fn resolve(&self, endpoint: &str) -> Option<String> {
        let page = self.url.split(['?', '#']).next()?;
        let authority = page.find("//")? + 2;
        let origin = &page[..page[authority..].find('/').map_or(page.len(), |end| authority + end)];
        let first_segment = endpoint.split(['/', '?']).next()?;
        if first_segment.contains(':') || endpoint.starts_with("//") {
            return endpoint.strip_prefix(origin)?.starts_with('/').then(|| endpoint.into());
        }
        Some(match endpoint.bytes().next()? {
            b'/' => format!("{origin}{endpoint}"),
            b'?' => format!("{page}{endpoint}"),
            _ => format!("{}/{endpoint}", &page[..page.rfind('/')?.max(origin.len())]),
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Initialize,
    Initialized,
    Request(u32),
    /// The server's own stream.
    Listen,
    /// Its outcome does not matter.
    Other,
}

pub enum Heard {
    Message(Value),
    /// A server of 2024 has said where to post.
    Endpoint,
    /// `status` is 0 if there was no response.
    Ended {
        purpose: Purpose,
        status: u16,
        error: Option<String>,
    },
}

struct Exchange {
    serial: u32,
    purpose: Purpose,
    status: u16,
    events: Option<SseDecoder>,
    body: Vec<u8>,
}

pub struct Transport {
    pub target: Target,
    pub session: Option<String>,
    pub version: Option<String>,
    /// Set only for HTTP+SSE, where every answer comes on the server's stream.
    pub endpoint: Option<String>,
    connection: u32,
    exchanges: Vec<Exchange>,
    last_serial: u32,
}

impl Transport {
    pub fn new(connection: u32, target: Target) -> Self {
        let (session, version, endpoint) = (None, None, None);
        Self {
            target,
            session,
            version,
            endpoint,
            connection,
            exchanges: Vec::new(),
            last_serial: 0,
        }
    }

    pub fn post(&mut self, turn: &mut Turn, purpose: Purpose, message: &Value) {
        self.fetch(turn, purpose, "POST", Some(Json::of(message).text().into()));
    }

    pub fn listen(&mut self, turn: &mut Turn) {
        self.fetch(turn, Purpose::Listen, "GET", None);
    }

    pub fn abort(&mut self, turn: &mut Turn, which: impl Fn(Purpose) -> bool) {
        for Exchange { serial, .. } in self.exchanges.extract_if(.., |own| which(own.purpose)) {
            turn.emit(Effect::Abort(ExchangeId { connection: self.connection, serial }));
        }
    }

    /// Requests that are under way stay: each learns its own fate.
    pub fn forget_session(&mut self, turn: &mut Turn) {
        self.abort(turn, |purpose| !matches!(purpose, Purpose::Request(_)));
        (self.session, self.version, self.endpoint) = (None, None, None);
    }

    pub fn close(&mut self, turn: &mut Turn) {
        self.abort(turn, |_| true);
        if self.session.is_some() {
            self.fetch(turn, Purpose::Other, "DELETE", None);
        }
    }

    pub fn hear(&mut self, turn: &mut Turn, id: ExchangeId, news: HttpNews) -> Vec<Heard> {
        let mut heard = Vec::new();
        let Some(index) = self.exchanges.iter().position(|own| own.serial == id.serial) else {
            return heard;
        };
        let exchange = &mut self.exchanges[index];
        match news {
            HttpNews::Head { status, is_event_stream, session } => {
                let limit = NonZeroUsize::new(PAYLOAD_BYTES).filter(|_| is_event_stream);
                (exchange.status, exchange.events) = (status, limit.map(SseDecoder::with_limit));
                if exchange.purpose == Purpose::Initialize {
                    self.session = session;
                }
            }
            HttpNews::Chunk(bytes) => {
                if let Err(error) = self.read(index, &bytes, &mut heard) {
                    turn.emit(Effect::Abort(id));
                    self.exchanges.remove(index).end(Some(error.into()), &mut heard);
                }
            }
            HttpNews::End(error) => self.exchanges.remove(index).end(error, &mut heard),
        }
        heard
    }

    fn read(
        &mut self,
        index: usize,
        mut bytes: &[u8],
        heard: &mut Vec<Heard>,
    ) -> Result<(), &'static str> {
        let exchange = &mut self.exchanges[index];
        let Some(events) = &mut exchange.events else {
            exchange.body.extend_from_slice(bytes);
            return if exchange.body.len() > PAYLOAD_BYTES { Err(TOO_LARGE) } else { Ok(()) };
        };
        while let Some(event) = events.next(&mut bytes) {
            let SseEvent::Message(event) = event.map_err(|_| TOO_LARGE)? else { continue };
            if event.event == "endpoint" {
                let endpoint = self.target.resolve(&event.data);
                self.endpoint =
                    Some(endpoint.ok_or("The server's endpoint is on another origin.")?);
                heard.push(Heard::Endpoint);
            } else {
                heard.extend(serde_json::from_str(&event.data).ok().map(Heard::Message));
            }
        }
        Ok(())
    }

    fn fetch(
        &mut self,
        turn: &mut Turn,
        purpose: Purpose,
        method: &'static str,
        body: Option<String>,
    ) {
        let own = [
            ("accept", Some("application/json, text/event-stream")),
            ("content-type", body.as_ref().map(|_| "application/json")),
            ("mcp-session-id", self.session.as_deref()),
            ("mcp-protocol-version", self.version.as_deref()),
        ];
        let mut headers = self.target.headers.clone();
        headers
            .extend(own.into_iter().filter_map(|(name, value)| Some((name.into(), value?.into()))));
        let url = self.endpoint.as_ref().unwrap_or(&self.target.url).clone();
        self.last_serial += 1;
        let serial = self.last_serial;
        self.exchanges.push(Exchange {
            serial,
            purpose,
            status: 0,
            events: None,
            body: Vec::new(),
        });
        let id = ExchangeId { connection: self.connection, serial };
        turn.emit(Effect::Fetch(id, HttpRequest { method, url, headers, body }));
    }
}

impl Exchange {
    fn end(mut self, mut error: Option<String>, heard: &mut Vec<Heard>) {
        let body = String::from_utf8(mem::take(&mut self.body)).unwrap_or_default();
        if (200..300).contains(&self.status) {
            heard.extend(serde_json::from_str(&body).ok().map(Heard::Message));
        } else if error.is_none() {
            let quote = &body[..body.floor_char_boundary(QUOTED_BYTES)];
            error = Some(format!("The server answered HTTP {}. {quote}", self.status));
        }
        heard.push(Heard::Ended { purpose: self.purpose, status: self.status, error });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endpoint_stays_on_the_servers_origin() {
        let target = Target::new("https://a.example/mcp/sse?key=1".into(), &Map::new()).unwrap();
        let cases = [
            ("/post?s=1", Some("https://a.example/post?s=1")),
            ("post", Some("https://a.example/mcp/post")),
            ("?s=a:b", Some("https://a.example/mcp/sse?s=a:b")),
            ("https://a.example/post", Some("https://a.example/post")),
            ("https://a.example.test/post", None),
            ("//b.example/post", None),
        ];
        for (endpoint, expected) in cases {
            assert_eq!(target.resolve(endpoint).as_deref(), expected);
        }
    }
}
