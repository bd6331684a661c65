//! `GM_xmlhttpRequest`, within the script's `@connect`.
//!
//! `fetch` never says where a redirect leads before it has gone there. So unless every host is
//! allowed, a script's own request is never redirected: a bare one, without cookies, headers or
//! body, finds the destination, and the request is sent again if that is allowed.

use data_encoding::BASE64;
use gloo_utils::format::JsValueSerdeExt;
use js_sys::Uint8Array;
use tabmux_browser::Error;
use tabmux_protocol::{
    limits::PAYLOAD_BYTES,
    script::{HttpRequest, HttpResponse},
};
use tabmux_userscript::Connects;
use wasm_bindgen::JsValue;
use web_sys::{RequestCredentials, RequestInit, RequestRedirect};

use super::http::{self, Answer};

/// `page` is the origin of the document that asks.
pub async fn fetch(
    mut request: HttpRequest,
    connects: &Connects,
    page: &str,
) -> Result<HttpResponse, Error> {
    let origin = allowed_origin(&request.url, connects, page)?;
    let mut answer = send(&request, connects.allow_all()).await?;
    if is_redirect(&answer) {
        request.url = destination(&request).await?;
        let new_origin = allowed_origin(&request.url, connects, page).map_err(|_| {
            // Where it leads may itself be private.
            Error("The request was redirected to a host that @connect does not name.".into())
        })?;
        if new_origin != origin {
            request.headers.retain(|(name, _)| !name.eq_ignore_ascii_case("authorization"));
        }
        answer = send(&request, false).await?;
    }
    if is_redirect(&answer) {
        return Err(Error(
            "The redirect depends on cookies or headers: use its target URL.".into(),
        ));
    }
    let too_large = |why| Error(format!("The response could not be read: {why}."));
    Ok(HttpResponse {
        status: answer.response.status(),
        status_text: answer.response.status_text(),
        url: answer.response.url(),
        headers: answer.headers()?,
        body: BASE64.encode(&answer.body(PAYLOAD_BYTES).await.map_err(too_large)?),
    })
}

fn allowed_origin(url: &str, connects: &Connects, page: &str) -> Result<String, Error> {
    let url = http::web_url(url, None).map_err(Error)?;
    match connects.allow(&url.origin(), page) {
        true => Ok(url.origin()),
        false => Err(Error(format!("Refused: the header lacks `@connect {}`.", url.hostname()))),
    }
}

async fn destination(request: &HttpRequest) -> Result<String, Error> {
    let HttpRequest { method, url, .. } = request;
    if !matches!(method.as_str(), "GET" | "HEAD") {
        return Err(Error(format!(
            "The {method} request was sent and answered with a redirect, which is followed only \
             with `@connect *`."
        )));
    }
    let (method, url) = (method.clone(), url.clone());
    let bare = HttpRequest { method, url, anonymous: true, ..HttpRequest::default() };
    Ok(send(&bare, true).await?.response.url())
}

async fn send(request: &HttpRequest, follow: bool) -> Result<Answer, Error> {
    let options = RequestInit::new();
    options.set_method(&request.method);
    options.set_headers(&JsValue::from_serde(&request.headers)?);
    options.set_redirect(if follow { RequestRedirect::Follow } else { RequestRedirect::Manual });
    options.set_credentials(match request.anonymous {
        true => RequestCredentials::Omit,
        false => RequestCredentials::Include,
    });
    if let Some(body) = &request.body {
        let bytes = BASE64.decode(body.as_bytes()).map_err(|error| Error(error.to_string()))?;
        options.set_body(&Uint8Array::from(&bytes[..]));
    }
    http::send(&request.url, &options).await
}

/// One that was not followed is opaque, with no status.
fn is_redirect(answer: &Answer) -> bool {
    answer.response.status() == 0
}
