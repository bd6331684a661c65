//! Downloads scripts and their libraries.

use std::pin::pin;

use futures::future::{Either, select};
use gloo_timers::future::TimeoutFuture;
use tabmux_browser::{Error, fetch, runtime};
use tabmux_protocol::{limits::USERSCRIPT_BYTES, origin::is_loopback};
use tabmux_userscript::{Library, Script, clean};
use web_sys::{RequestCache, RequestCredentials, RequestInit};

use super::{catalog::Installed, soundness};

const TIMEOUT_SECONDS: u32 = 30;

pub async fn own_file(name: &str) -> Result<String, String> {
    text(&runtime::url(name), RequestInit::new()).await
}

/// With the user's cookies, since a team's script may lie behind a sign-in.
pub async fn script(url: &str) -> Result<String, String> {
    let options = RequestInit::new();
    options.set_credentials(RequestCredentials::Include);
    text(&fetch::web_url(url.trim(), None)?.href(), options).await
}

/// The text of each `@require`. One that `previous` has is kept, unless this machine serves it.
pub async fn libraries(
    script: &Script,
    base: Option<&str>,
    previous: Option<&Installed>,
) -> Result<Vec<String>, String> {
    let kept = |library: &Library| {
        let Installed { record, script } = previous?;
        record.libraries.get(script.libraries.iter().position(|old| old == library)?)
    };
    let (mut texts, mut bytes) = (Vec::new(), 0);
    for library in &script.libraries {
        let url = fetch::web_url(&library.url, base).map_err(|why| format!("@require: {why}"))?;
        let is_absolute = library.url.contains("://");
        let text = match kept(library).filter(|_| is_absolute && !is_loopback(&url.origin())) {
            Some(text) => text.clone(),
            None => library_text(&url.href(), library).await?,
        };
        bytes += text.len();
        if bytes > USERSCRIPT_BYTES {
            let limit = USERSCRIPT_BYTES >> 20;
            return Err(format!("A script's libraries may have {limit} MB together at most."));
        }
        texts.push(text);
    }
    Ok(texts)
}

async fn library_text(url: &str, library: &Library) -> Result<String, String> {
    let options = RequestInit::new();
    options.set_credentials(RequestCredentials::Omit);
    options.set_integrity(library.integrity.as_deref().unwrap_or_default());
    // The browser gives the same error for a wrong hash as for no connection.
    let hint = if library.integrity.is_some() { " Is its hash right?" } else { "" };
    let text = text(url, options).await.map_err(|error| format!("{error}{hint}"))?;
    // A sign-in page in its place would stop the whole script.
    soundness::check_syntax(&text).await.map_err(|why| format!("@require {url}: {why}"))?;
    Ok(text)
}

async fn text(url: &str, options: RequestInit) -> Result<String, String> {
    options.set_cache(RequestCache::NoCache);
    let download = pin!(async {
        let answer = fetch::send(url, &options).await?;
        if !answer.response.ok() {
            return Err(Error(format!("the server answered {}", answer.response.status())));
        }
        let body = answer.body(USERSCRIPT_BYTES).await?;
        String::from_utf8(body).map_err(|_| Error("it is not UTF-8 text".into()))
    });
    let text = match select(download, TimeoutFuture::new(TIMEOUT_SECONDS * 1_000)).await {
        Either::Left((text, _)) => text,
        Either::Right(_) => Err(Error(format!("it took more than {TIMEOUT_SECONDS} s"))),
    };
    text.map(|text| clean(&text)).map_err(|why| format!("Could not download {url}: {why}."))
}
