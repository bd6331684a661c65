//! One `fetch`, which stops when it is dropped.

use js_sys::{Array, Promise, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortController, ReadableStreamDefaultReader, RequestInit, Response, Url};

use crate::{Error, from_js};

#[wasm_bindgen]
extern "C" {
    fn fetch(url: &str, options: &RequestInit) -> Promise;
}

struct AbortOnDrop(AbortController);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// A response whose body has not been read.
pub struct Answer {
    pub response: Response,
    reader: Option<ReadableStreamDefaultReader>,
    _abort: AbortOnDrop,
}

pub async fn send(url: &str, options: &RequestInit) -> Result<Answer, Error> {
    let abort = AbortOnDrop(AbortController::new()?);
    options.set_signal(Some(&abort.0.signal()));
    let response: Response = JsFuture::from(fetch(url, options)).await?.unchecked_into();
    let reader = response.body().map(|stream| stream.get_reader().unchecked_into());
    Ok(Answer { response, reader, _abort: abort })
}

/// Reads an http or https URL, which may be relative to `base`.
pub fn web_url(url: &str, base: Option<&str>) -> Result<Url, String> {
    let parsed = base.map_or_else(|| Url::new(url), |base| Url::new_with_base(url, base));
    let parsed = parsed.ok().filter(|url| matches!(&*url.protocol(), "http:" | "https:"));
    parsed.ok_or_else(|| format!("\"{url}\" is not a full http or https URL."))
}

impl Answer {
    pub fn headers(&self) -> Result<Vec<(String, String)>, Error> {
        from_js(&Array::from(&self.response.headers()))
    }

    /// The next part of the body; `None` at its end.
    pub async fn chunk(&self) -> Result<Option<Vec<u8>>, Error> {
        let Some(reader) = &self.reader else { return Ok(None) };
        let read = JsFuture::from(reader.read()).await?;
        let chunk = Reflect::get(&read, &"value".into())?.dyn_into::<Uint8Array>();
        Ok(chunk.ok().map(|chunk| chunk.to_vec()))
    }

    /// Stops reading as soon as the body passes `limit` bytes.
    pub async fn body(self, limit: usize) -> Result<Vec<u8>, Error> {
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            body.extend(chunk);
            if body.len() > limit {
                return Err(Error(format!("it is larger than the limit of {} MB", limit >> 20)));
            }
        }
        Ok(body)
    }
}
