//! Requests to a provider.

use js_sys::{Date, Reflect, Uint8Array};
use sycamore::web::window;
use tabmux_agent::{Refusal, settings::Endpoint, wire::Request};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    AbortController, Headers, ReadableStreamDefaultReader, RequestCredentials, RequestInit,
    RequestRedirect, Response,
};

/// Of a body that is read whole: an error, or a list of models.
const TEXT_BYTES: usize = 16 * 1024 * 1024;

pub enum Failure {
    Refused(Refusal),
    /// With a message for the user.
    Unreachable(String),
}

struct AbortOnDrop(AbortController);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Dropping it closes the connection, which tells the provider to stop generating.
pub struct Body {
    reader: Option<ReadableStreamDefaultReader>,
    _connection: AbortOnDrop,
}

impl Body {
    /// `None` at the end, and when the connection breaks.
    pub async fn next(&mut self) -> Option<Vec<u8>> {
        let read = JsFuture::from(self.reader.as_ref()?.read()).await.ok()?;
        Some(Reflect::get(&read, &"value".into()).ok()?.dyn_into::<Uint8Array>().ok()?.to_vec())
    }

    pub async fn text(mut self) -> String {
        let mut bytes = Vec::new();
        while bytes.len() < TEXT_BYTES
            && let Some(more) = self.next().await
        {
            bytes.extend(more);
        }
        String::from_utf8_lossy(&bytes).into()
    }
}

pub async fn send(request: Request, endpoint: &Endpoint) -> Result<Body, Failure> {
    let (response, body) = start(request).await.map_err(|_| {
        Failure::Unreachable(format!(
            "{} cannot be reached. Check that it is running, that you are online, and that the \
             base URL is right and does not redirect.",
            endpoint.host()
        ))
    })?;
    if response.ok() {
        return Ok(body);
    }
    let retry_after = response.headers().get("retry-after").ok().flatten();
    Err(Failure::Refused(Refusal {
        status: response.status(),
        retry_after: retry_after.and_then(|header| seconds_until(&header)),
        body: body.text().await,
        our_origin: window().origin(),
    }))
}

async fn start(request: Request) -> Result<(Response, Body), JsValue> {
    let connection = AbortOnDrop(AbortController::new()?);
    let headers = Headers::new()?;
    for (name, value) in &request.headers {
        headers.set(name, value)?;
    }
    let init = RequestInit::new();
    init.set_headers(&headers);
    init.set_signal(Some(&connection.0.signal()));
    init.set_credentials(RequestCredentials::Omit);
    // A redirect would carry the key and the conversation to a server that the user did not name.
    init.set_redirect(RequestRedirect::Error);
    if let Some(body) = request.body {
        init.set_method("POST");
        init.set_body(&body.into());
    }
    let response = JsFuture::from(window().fetch_with_str_and_init(&request.url, &init)).await?;
    let response: Response = response.unchecked_into();
    let reader = response.body().map(|stream| stream.get_reader().unchecked_into());
    Ok((response, Body { reader, _connection: connection }))
}

/// `Retry-After` holds seconds or a date.
fn seconds_until(header: &str) -> Option<u32> {
    let seconds = header.parse().unwrap_or_else(|_| (Date::parse(header) - Date::now()) / 1000.0);
    seconds.is_finite().then_some(seconds.ceil() as u32)
}
