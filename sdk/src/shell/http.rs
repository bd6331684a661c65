//! Requests to MCP servers, with their responses as streams.

use std::cell::RefCell;

use js_sys::{Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{AbortController, Headers, ReadableStreamDefaultReader, RequestInit, Response};

use crate::turn::{ExchangeId, HttpNews, HttpRequest, Input};

use super::{feed, field, message_of};

#[wasm_bindgen]
extern "C" {
    fn fetch(url: &str, options: &RequestInit) -> Promise;
}

thread_local! {
    static RUNNING: RefCell<Vec<(ExchangeId, AbortController)>> = RefCell::default();
}

pub fn start(id: ExchangeId, request: HttpRequest) {
    let options = RequestInit::new();
    if let Ok(controller) = AbortController::new() {
        options.set_signal(Some(&controller.signal()));
        RUNNING.with_borrow_mut(|running| running.push((id, controller)));
    }
    spawn_local(async move {
        let failure = exchange(id, request, options).await.err().map(|thrown| {
            let cause = message_of(&thrown);
            format!("{cause}: is the server running, and do CORS and the worker's CSP allow it?")
        });
        take(id);
        feed(Input::Http(id, HttpNews::End(failure)));
    });
}

pub fn abort(id: ExchangeId) {
    if let Some(controller) = take(id) {
        controller.abort();
    }
}

fn take(id: ExchangeId) -> Option<AbortController> {
    RUNNING.with_borrow_mut(|running| {
        let index = running.iter().position(|(own, _)| *own == id)?;
        Some(running.swap_remove(index).1)
    })
}

async fn exchange(
    id: ExchangeId,
    request: HttpRequest,
    options: RequestInit,
) -> Result<(), JsValue> {
    let headers = Headers::new()?;
    for (name, value) in &request.headers {
        headers.set(name, value)?;
    }
    options.set_headers(&headers);
    options.set_method(request.method);
    options.set_body(&request.body.into());
    let response = Response::from(JsFuture::from(fetch(&request.url, &options)).await?);
    let headers = response.headers();
    let head = HttpNews::Head {
        status: response.status(),
        is_event_stream: headers
            .get("content-type")?
            .is_some_and(|kind| kind.starts_with("text/event-stream")),
        session: headers.get("mcp-session-id")?,
    };
    feed(Input::Http(id, head));
    let Some(body) = response.body() else { return Ok(()) };
    let reader: ReadableStreamDefaultReader = body.get_reader().unchecked_into();
    while let Ok(bytes) =
        field(&JsFuture::from(reader.read()).await?, "value").dyn_into::<Uint8Array>()
    {
        feed(Input::Http(id, HttpNews::Chunk(bytes.to_vec())));
    }
    Ok(())
}
