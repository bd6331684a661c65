//! Requests to a provider.

use js_sys::Date;
use sycamore::web::window;
use tabmux_agent::{Refusal, settings::Endpoint, wire::Request};
use tabmux_browser::{
    Error,
    fetch::{self, Answer},
};
use web_sys::{Headers, RequestCredentials, RequestInit, RequestRedirect};

/// Of a body that is read whole: an error, or a list of models.
const TEXT_BYTES: usize = 16 * 1024 * 1024;

pub enum Failure {
    Refused(Refusal),
    /// With a message for the user.
    Unreachable(String),
}

/// Empty if it cannot be read whole.
pub async fn text(answer: Answer) -> String {
    String::from_utf8_lossy(&answer.body(TEXT_BYTES).await.unwrap_or_default()).into()
}

/// Dropping the answer closes the connection, which tells the provider to stop generating.
pub async fn send(request: Request, endpoint: &Endpoint) -> Result<Answer, Failure> {
    let answer = start(request).await.map_err(|_| {
        Failure::Unreachable(format!(
            "{} cannot be reached. Check that it is running, that you are online, and that the \
             base URL is right and does not redirect.",
            endpoint.host()
        ))
    })?;
    if answer.response.ok() {
        return Ok(answer);
    }
    let retry_after = answer.response.headers().get("retry-after").ok().flatten();
    Err(Failure::Refused(Refusal {
        status: answer.response.status(),
        retry_after: retry_after.and_then(|header| seconds_until(&header)),
        body: text(answer).await,
        our_origin: window().origin(),
    }))
}

async fn start(request: Request) -> Result<Answer, Error> {
    let headers = Headers::new()?;
    for (name, value) in &request.headers {
        headers.set(name, value)?;
    }
    let init = RequestInit::new();
    init.set_headers(&headers);
    init.set_credentials(RequestCredentials::Omit);
    // A redirect would carry the key and the conversation to a server that the user did not name.
    init.set_redirect(RequestRedirect::Error);
    if let Some(body) = request.body {
        init.set_method("POST");
        init.set_body(&body.into());
    }
    fetch::send(&request.url, &init).await
}

/// `Retry-After` holds seconds or a date.
fn seconds_until(header: &str) -> Option<u32> {
    let seconds = header.parse().unwrap_or_else(|_| (Date::parse(header) - Date::now()) / 1000.0);
    seconds.is_finite().then_some(seconds.ceil() as u32)
}
