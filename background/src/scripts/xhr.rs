//! `GM_xmlhttpRequest`, within the script's `@connect`.
//!
//! `fetch` never says where a redirect leads before it has gone there. So unless every host is
//! allowed, a request is not redirected.

use data_encoding::BASE64;
use gloo_utils::format::JsValueSerdeExt;
use js_sys::Uint8Array;
use tabmux_browser::{
    Error,
    fetch::{self, Answer},
};
use tabmux_protocol::{
    Origin,
    limits::PAYLOAD_BYTES,
    script::{HttpRequest, HttpResponse},
};
use tabmux_userscript::Connects;
use wasm_bindgen::JsValue;
use web_sys::{RequestCredentials, RequestInit, RequestRedirect};

/// The document that asks.
pub struct Page {
    pub origin: Origin,
    pub is_in_container: bool,
}

pub async fn fetch(
    request: HttpRequest,
    connects: &Connects,
    page: &Page,
) -> Result<HttpResponse, Error> {
    let url = fetch::web_url(&request.url, None).map_err(Error)?;
    if !connects.allow(&url.origin(), &page.origin) {
        return Err(Error(format!("Refused: the header lacks `@connect {}`.", url.hostname())));
    }
    if page.is_in_container && !request.anonymous {
        let why = "Refused: this tab is in a container, and the request would carry the cookies of \
                   no container. Set `anonymous: true`, or use the page's own fetch.";
        return Err(Error(why.into()));
    }
    let answer = send(&request, connects.allow_all()).await?;
    // A redirect that was not followed is opaque, with no status.
    if answer.response.status() == 0 {
        return Err(Error(format!(
            "The {} request was sent once and answered with a redirect. The browser hides where that \
             leads, so it is followed only with `@connect *`. Otherwise, use the final URL.",
            request.method
        )));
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
    fetch::send(&request.url, &options).await
}
