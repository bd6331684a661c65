//! Reaches a server by URL, and says what each HTTP status means.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use reqwest::{
    Client, RequestBuilder, Response, StatusCode, Url,
    header::{
        ACCEPT, AUTHORIZATION, AsHeaderName, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue,
        RETRY_AFTER, WWW_AUTHENTICATE,
    },
};
use rmcp::model::ServerJsonRpcMessage;
use tabmux_protocol::text::shortened;

use super::{Cause, Fault, frames::Frame, message};
use crate::{config::Remote, launch::expand_alone, log::Log, oauth::Bearer, web};

pub const EVENT_STREAM: &str = "text/event-stream";
pub const ACCEPTED: &str = "application/json, text/event-stream";
const REFUSAL_PATIENCE: Duration = Duration::from_secs(1);
const REFUSAL_BYTES: usize = 64 * 1024;
const QUOTED_CHARS: usize = 300;

#[derive(Clone)]
pub struct Endpoint {
    pub client: Client,
    pub url: Url,
    pub log: Log,
    /// `None` if the entry's headers authorise it.
    bearer: Option<Arc<Bearer>>,
}

impl Endpoint {
    pub fn new(remote: &Remote, bearer: Option<Arc<Bearer>>, log: Log) -> Result<Self> {
        let url = web::url_of(remote)?;
        url.path_segments().into_iter().flatten().for_each(|segment| log.hide_if_long(segment));
        url.query_pairs().for_each(|(_, value)| log.hide_if_long(&value));
        let mut headers = HeaderMap::new();
        for (name, value) in &remote.headers {
            let invalid =
                || format!("its header \"{name}\" has a character that HTTP does not allow");
            let value = expand_alone(value)?;
            value.split(' ').for_each(|word| log.hide_if_long(word));
            let value = HeaderValue::try_from(value.trim()).with_context(invalid)?;
            headers.insert(HeaderName::try_from(name).with_context(invalid)?, value);
        }
        let bearer = bearer.filter(|_| !headers.contains_key(AUTHORIZATION));
        Ok(Self { client: web::client(&url).default_headers(headers).build()?, url, log, bearer })
    }

    /// Any status but a success is a fault.
    pub async fn send(&self, request: RequestBuilder) -> Result<Response, Fault> {
        let response = self.send_signed(request).await?;
        if response.status().is_success() {
            return Ok(response);
        }
        Err(self.refusal(response).await)
    }

    async fn send_signed(&self, request: RequestBuilder) -> Result<Response, Fault> {
        let Some(bearer) = &self.bearer else { return Ok(request.send().await?) };
        let Some(token) = bearer.token(None).await? else { return Ok(request.send().await?) };
        let again = request.try_clone();
        let response = request.bearer_auth(&token).send().await?;
        // A 401 means that the request did not run, so it can be sent once more.
        if let Some(again) = again.filter(|_| response.status() == StatusCode::UNAUTHORIZED)
            && let Some(fresh) = bearer.token(Some(token)).await?
        {
            return Ok(again.bearer_auth(fresh).send().await?);
        }
        Ok(response)
    }

    async fn refusal(&self, response: Response) -> Fault {
        let (status, challenge) = (response.status(), challenge_of(&response));
        let lacks_scope = challenge.as_deref().is_some_and(|it| it.contains("insufficient_scope"));
        let wants_sign_in =
            status == StatusCode::UNAUTHORIZED || status == StatusCode::FORBIDDEN && lacks_scope;
        let wait = header(&response, RETRY_AFTER).and_then(|it| it.trim().parse::<u32>().ok());
        let (said, code) = self.words_of(response).await;
        let answered = format!("HTTP {status}{said}").replace(" <unknown status code>", "");
        let (cause, text) = match (status.as_u16(), &self.bearer) {
            (_, Some(bearer)) if wants_sign_in => {
                (Cause::NeedsSignIn, bearer.note_challenge(challenge, &answered))
            }
            (401, None) => {
                (Cause::Refused, format!("it refused the token in its \"headers\" ({answered})"))
            }
            (429, _) => {
                let wait =
                    wait.map(|it| format!(", and asks for {it} s of rest")).unwrap_or_default();
                (Cause::Throttled, format!("it is limiting requests ({answered}){wait}"))
            }
            (300..=399, _) => {
                let text = "it has moved, or wants a visit in a browser: check its \"url\"";
                (Cause::Refused, format!("{text} ({answered})"))
            }
            (500.., _) => (Cause::Failing, format!("it answered {answered}")),
            _ => (Cause::Refused, format!("it answered {answered}")),
        };
        Fault { cause, text, code }
    }

    /// What the body of a refusal says, and the code if it is a JSON-RPC error.
    async fn words_of(&self, response: Response) -> (String, Option<i32>) {
        let body = web::body(response, REFUSAL_BYTES);
        let body = tokio::time::timeout(REFUSAL_PATIENCE, body).await;
        let bytes = body.ok().and_then(Result::ok).unwrap_or_default();
        let text = self.log.scrub(String::from_utf8_lossy(&bytes).trim());
        if text.is_empty() || text.starts_with('<') {
            return (String::new(), None);
        }
        let mut frame = Frame::default();
        frame.push(text.as_bytes());
        let error = message::read(frame, &Log::default()).into_iter().find_map(|it| match it {
            ServerJsonRpcMessage::Error(it) if !Fault::is_carried_by(&it.error) => Some(it.error),
            _ => None,
        });
        match error.map(Fault::from) {
            Some(fault) => (format!(": {}", fault.text.trim_end_matches('.')), fault.code),
            None => {
                let words: Vec<_> = text.split_whitespace().collect();
                (
                    format!(": {}", shortened(words.join(" ").trim_end_matches('.'), QUOTED_CHARS)),
                    None,
                )
            }
        }
    }

    /// The challenge with which the server greets a stranger, if it does.
    pub async fn challenge(&self, is_legacy: bool) -> Result<Option<String>, Fault> {
        let hello = serde_json::json!({
            "jsonrpc": "2.0", "id": 0, "method": "initialize",
            "params": crate::server::client_config(),
        });
        let post = self.client.post(self.url.clone()).json(&hello);
        let get = self.client.get(self.url.clone());
        for request in [(!is_legacy).then_some(post), Some(get)].into_iter().flatten() {
            let response = request.header(ACCEPT, ACCEPTED).send().await?;
            match response.status() {
                StatusCode::UNAUTHORIZED => {
                    return Ok(Some(challenge_of(&response).unwrap_or_default()));
                }
                status if status.is_success() => break,
                _ => {}
            }
        }
        Ok(None)
    }
}

pub fn header(response: &Response, name: impl AsHeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

pub fn is_event_stream(response: &Response) -> bool {
    header(response, CONTENT_TYPE).is_some_and(|it| it.to_lowercase().starts_with(EVENT_STREAM))
}

fn challenge_of(response: &Response) -> Option<String> {
    let all = response.headers().get_all(WWW_AUTHENTICATE).iter();
    let all: Vec<_> = all.filter_map(|value| value.to_str().ok()).collect();
    (!all.is_empty()).then(|| all.join(", "))
}
