//! The requests of Streamable HTTP. rmcp keeps the session, and resumes a stream that is cut.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use futures::{StreamExt, stream, stream::BoxStream};
use reqwest::{
    Method, RequestBuilder, Response, StatusCode,
    header::{ACCEPT, HeaderName, HeaderValue},
};
use rmcp::{
    model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage},
    transport::{
        StreamableHttpClientTransport,
        streamable_http_client::{
            StreamableHttpClient, StreamableHttpClientTransportConfig, StreamableHttpError,
            StreamableHttpPostResponse,
        },
    },
};
use sse_stream::Sse;

use super::{
    Cause, Endpoint, Fault, events,
    frames::{Frame, MESSAGE_BYTES},
    http::{ACCEPTED, header, is_event_stream},
    message,
};
use crate::web;

const CONCURRENT_REQUESTS: usize = 256;
const SESSION: &str = "mcp-session-id";

type Headers = HashMap<HeaderName, HeaderValue>;
type Events = BoxStream<'static, Result<Sse, sse_stream::Error>>;
type Error = StreamableHttpError<Fault>;

pub fn over_streamable_http(endpoint: Endpoint) -> StreamableHttpClientTransport<Streamable> {
    let config = StreamableHttpClientTransportConfig::with_uri(endpoint.url.as_str())
        .max_concurrent_requests(CONCURRENT_REQUESTS);
    let requests = Streamable { endpoint, is_listening: Arc::default() };
    StreamableHttpClientTransport::with_client(requests, config)
}

#[derive(Clone)]
pub struct Streamable {
    endpoint: Endpoint,
    /// Whether there is a GET stream, on which some servers answer what they have accepted.
    is_listening: Arc<AtomicBool>,
}

impl Streamable {
    fn request(
        &self,
        method: Method,
        session: Option<Arc<str>>,
        headers: Headers,
    ) -> RequestBuilder {
        let request = self.endpoint.client.request(method, self.endpoint.url.clone());
        let request = request.header(ACCEPT, ACCEPTED).headers(headers.into_iter().collect());
        session.iter().fold(request, |request, session| request.header(SESSION, &**session))
    }

    async fn answer(
        &self,
        response: Response,
        id: &RequestId,
    ) -> Result<StreamableHttpPostResponse, Fault> {
        let session = header(&response, SESSION).map(str::to_owned);
        if is_event_stream(&response) {
            return Ok(StreamableHttpPostResponse::Sse(
                self.events(response, Some(id.clone())),
                session,
            ));
        }
        if response.status() == StatusCode::ACCEPTED && self.is_listening.load(Ordering::Relaxed) {
            return Ok(StreamableHttpPostResponse::Accepted);
        }
        let body = web::body(response, MESSAGE_BYTES).await?;
        let why = match body.trim_ascii_start().first() {
            None => "is empty",
            Some(b'<') => "is a web page, and not MCP: check its \"url\"",
            Some(_) => "is not an MCP message; its log has the text",
        };
        let mut frame = Frame::default();
        frame.push(&body);
        let messages = message::read(frame, &self.endpoint.log).into_iter();
        let mut answers = messages.map(|it| addressed(it, id)).filter(|it| answered(it).is_some());
        let answer = answers.next().ok_or_else(|| Fault::unreadable(why))?;
        Ok(StreamableHttpPostResponse::Json(answer, session))
    }

    /// With a `request`, the stream is that one's alone.
    fn events(&self, response: Response, request: Option<RequestId>) -> Events {
        let log = self.endpoint.log.clone();
        let mend = move |event: events::Event| {
            let place = Sse { id: event.id, retry: event.retry, ..Sse::default() };
            let messages = message::read(event.data, &log).into_iter().filter_map(|message| {
                let message = match &request {
                    Some(id) => addressed(message, id),
                    None => message,
                };
                Some(Sse { data: Some(serde_json::to_string(&message).ok()?), ..Sse::default() })
            });
            stream::iter([place].into_iter().chain(messages).map(Ok).collect::<Vec<_>>())
        };
        events::of(response).flat_map(mend).boxed()
    }
}

/// The id, if the message is an answer.
fn answered(message: &ServerJsonRpcMessage) -> Option<Option<&RequestId>> {
    match message {
        ServerJsonRpcMessage::Response(response) => Some(Some(&response.id)),
        ServerJsonRpcMessage::Error(error) => Some(error.id.as_ref()),
        _ => None,
    }
}

/// An answer to a POST is for its request, but a result with another's id may be another's too.
fn addressed(message: ServerJsonRpcMessage, id: &RequestId) -> ServerJsonRpcMessage {
    let error = match message {
        ServerJsonRpcMessage::Error(answer) => answer.error,
        ServerJsonRpcMessage::Response(answer) if answer.id.to_string() != id.to_string() => {
            Fault::unreadable("has the id of another request").into_error()
        }
        other => return other,
    };
    ServerJsonRpcMessage::error(error, Some(id.clone()))
}

impl StreamableHttpClient for Streamable {
    type Error = Fault;

    async fn post_message(
        &self,
        _: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, Error> {
        let post = self.request(Method::POST, session, headers).json(&message);
        let response = self.endpoint.send(post).await;
        // Nothing waits for a notification, and the next request shows what is wrong.
        let ClientJsonRpcMessage::Request(request) = message else {
            return Ok(StreamableHttpPostResponse::Accepted);
        };
        let answer = async { self.answer(response?, &request.id).await }.await;
        Ok(answer.unwrap_or_else(|fault| {
            let error = ServerJsonRpcMessage::error(fault.into_error(), Some(request.id));
            StreamableHttpPostResponse::Json(error, None)
        }))
    }

    async fn get_stream(
        &self,
        _: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<Events, Error> {
        let get = self.request(Method::GET, session, headers);
        let get = last_event.iter().fold(get, |get, id| get.header("last-event-id", id));
        self.is_listening.store(true, Ordering::Relaxed);
        let fault = match self.endpoint.send(get).await {
            Ok(response) if is_event_stream(&response) => return Ok(self.events(response, None)),
            Ok(_) => None,
            Err(fault) => Some(fault),
        };
        self.is_listening.store(false, Ordering::Relaxed);
        // rmcp tries again after the first, and ends the stream's request after the second.
        Err(
            match fault.filter(|it| {
                matches!(it.cause, Cause::Throttled | Cause::Unreachable | Cause::Broken)
            }) {
                Some(passing) => Error::Client(passing),
                None => Error::ServerDoesNotSupportSse,
            },
        )
    }

    async fn delete_session(
        &self,
        _: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<(), Error> {
        let delete = self.request(Method::DELETE, Some(session), headers);
        self.endpoint.send(delete).await.map(drop).map_err(Error::Client)
    }
}
