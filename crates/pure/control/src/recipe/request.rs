//! The `request` step: a call to the site, with the page's session.

use percent_encoding::percent_decode_str;
use serde_json::Value;
use tabmux_protocol::{
    Origin,
    call::FailureKind,
    control::{Body, Command, Part, Request, Response, TokenSource},
    limits::READ_BYTES,
    step::Step,
    text::shortened,
};

use super::{
    sign_in,
    template::{self, Piece, Values},
    url,
};
use crate::{
    Page, Primitive,
    tab::{Outcome, PATIENCE_MS, Tab, fail, not_yet},
    words::quoted,
};

const METHODS: [&str; 6] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"];
/// The browser would drop these in silence.
const BROWSERS_OWN: [&str; 5] = ["cookie", "host", "origin", "referer", "content-length"];
const QUOTED_ERROR_CHARS: usize = 300;

pub fn method(step: &Step) -> String {
    step.method.as_deref().unwrap_or("GET").trim().to_ascii_uppercase()
}

pub fn bind(site: &Origin, step: &Step, values: &Values) -> Result<Request, String> {
    let method = method(step);
    if !METHODS.contains(&&*method) {
        return Err(format!("its method must be one of {}", METHODS.join(", ")));
    }
    if step.body.is_some() && matches!(&*method, "GET" | "HEAD") {
        return Err(format!("a {method} has no body. Give it another `method`"));
    }
    let (mut headers, mut media_type) = (Vec::new(), String::new());
    for (name, value) in template::pairs("headers", step.headers.as_ref())? {
        let lower = name.to_ascii_lowercase();
        let is_word = !name.is_empty()
            && name.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it));
        if !is_word || BROWSERS_OWN.contains(&&*lower) || lower.starts_with("sec-") {
            return Err(format!("a page cannot set the header {}", quoted(&name)));
        }
        let parts = parts(&value, values, str::to_owned)?;
        let is_unfit = |it: char| it != ' ' && !it.is_ascii_graphic();
        if parts.iter().any(|part| matches!(part, Part::Text(text) if text.contains(is_unfit))) {
            return Err(format!("the header {name} takes only one line of ASCII"));
        }
        if lower == "content-type" {
            media_type = value.to_ascii_lowercase();
        }
        headers.push((name, parts));
    }
    let body = step.body.as_ref().map(|it| body(&template::structure(it), &media_type, values));
    Ok(Request {
        method,
        url: url::bind(site, step.value.as_deref().unwrap_or_default(), values)?,
        headers,
        body: body.transpose()?,
        wants_body: step.key.is_some(),
        most_bytes: READ_BYTES as u32,
    })
}

fn parts(template: &str, values: &Values, escape: fn(&str) -> String) -> Result<Vec<Part>, String> {
    let part = |piece| match piece {
        Piece::Text(text) => Part::Text(escape(text)),
        Piece::Input(name) => Part::Text(escape(&values.text(name))),
        Piece::Token(source, name) => Part::Token { source, name: name.into() },
    };
    Ok(template::pieces(template)?.into_iter().map(part).collect())
}

fn body(written: &Value, media_type: &str, values: &Values) -> Result<Body, String> {
    let is_multipart = media_type.starts_with("multipart/form-data");
    if is_multipart || media_type.starts_with("application/x-www-form-urlencoded") {
        return Ok(Body::Form { fields: form(written, values)?, is_multipart });
    }
    if !(media_type.is_empty() || media_type.contains("json")) {
        return Err("its Content-Type must be JSON's or a form's".into());
    }
    if written.as_str().is_some_and(|text| template::whole_input(text).is_none()) {
        return Err(
            "its body must be JSON. Put each input in quotes: \"{{count}}\" keeps its type".into(),
        );
    }
    let mut json = Vec::new();
    write_json(written, values, &mut json).map(|()| Body::Json(json))
}

fn write_json(value: &Value, values: &Values, out: &mut Vec<Part>) -> Result<(), String> {
    let text = |text: &str| Part::Text(text.into());
    match value {
        Value::String(template) => match template::whole_input(template) {
            Some(name) => out.push(text(&values.0[name].to_string())),
            None => {
                let inside =
                    |it: &str| quoted(it)[1..].strip_suffix('"').unwrap_or_default().into();
                out.extend(
                    [vec![text("\"")], parts(template, values, inside)?, vec![text("\"")]].concat(),
                );
            }
        },
        Value::Array(items) => {
            out.push(text("["));
            for (index, item) in items.iter().enumerate() {
                out.extend((index > 0).then(|| text(",")));
                write_json(item, values, out)?;
            }
            out.push(text("]"));
        }
        Value::Object(fields) => {
            out.push(text("{"));
            for (index, (name, item)) in fields.iter().enumerate() {
                out.extend((index > 0).then(|| text(",")));
                out.push(text(&format!("{}:", quoted(fixed(name)?))));
                write_json(item, values, out)?;
            }
            out.push(text("}"));
        }
        plain => out.push(text(&plain.to_string())),
    }
    Ok(())
}

fn fixed(name: &str) -> Result<&str, String> {
    if name.contains("{{") {
        Err("the names in its body are fixed, and take no input".into())
    } else {
        Ok(name)
    }
}

/// A list gives its field once for each item.
fn form(written: &Value, values: &Values) -> Result<Vec<(String, Vec<Part>)>, String> {
    let each = |value: &Value| value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]);
    let plain = |it: &Value| it.as_str().map_or_else(|| it.to_string(), str::to_owned);
    let decoded =
        |it: &str| percent_decode_str(&it.replace('+', " ")).decode_utf8_lossy().into_owned();
    let given: Vec<(String, Value)> = match written {
        Value::Object(fields) => fields.clone().into_iter().collect(),
        Value::String(text) => {
            let pairs = text.split('&').map(|pair| pair.split_once('=').unwrap_or((pair, "")));
            pairs.map(|(name, value)| (decoded(name), decoded(value).into())).collect()
        }
        _ => return Err("the body of a form must be an object".into()),
    };
    let mut fields = Vec::new();
    for (name, value) in &given {
        for template in each(value).iter().map(plain) {
            let texts = match template::whole_input(&template) {
                Some(input) => {
                    each(&values.0[input]).iter().map(|it| vec![Part::Text(plain(it))]).collect()
                }
                None => vec![parts(&template, values, str::to_owned)?],
            };
            let name = fixed(name)?;
            fields.extend(texts.into_iter().map(|parts| (name.to_owned(), parts)));
        }
    }
    Ok(fields)
}

pub fn token_words(source: TokenSource, name: &str) -> String {
    let kind = match source {
        TokenSource::Cookie => "cookie",
        TokenSource::Meta => "meta tag",
        TokenSource::Field => "hidden field",
    };
    format!("{kind} {}", quoted(name))
}

impl Tab {
    /// `status` is set if the site answers.
    pub(super) async fn request(&self, request: &Request, status: &mut u32) -> Outcome<Value> {
        let attempt = async |page: &Page| {
            let command = Primitive::Page(Command::Request(request.clone()));
            match self.commit(page.top(), command).await? {
                Some(Response::Lacks(Part::Token { source, name })) => {
                    self.progress().is_acting = false;
                    let token = token_words(source, &name);
                    Err(not_yet(
                        FailureKind::NotFound,
                        format!("The page has no {token} that a script can read."),
                    ))
                }
                response => Ok(response),
            }
        };
        let response = self.patiently(PATIENCE_MS, attempt).await?;
        // From here on, a step that is `Unavailable` while it acts has an unknown outcome.
        self.progress().is_acting = !matches!(&*request.method, "GET" | "HEAD");
        let Some(Response::Answered { standing, is_html, body, redirected_to }) = response else {
            let message =
                "The request got no answer, or was redirected to another site, as for signing in.";
            return Err(fail(FailureKind::Unavailable, message));
        };
        let was_sent = |url: String| sign_in::was_sent_there(&request.url, &url, &standing);
        if standing.names_sign_in || redirected_to.is_some_and(was_sent) {
            return Err(fail(FailureKind::Threw, sign_in::ADVICE));
        }
        *status = standing.status;
        if !(200..300).contains(status) {
            let said = body.filter(|it| !is_html && !it.is_empty());
            let said = said.map(|it| format!(": {}", quoted(&shortened(&it, QUOTED_ERROR_CHARS))));
            // A server that has failed may have done the work first.
            let kind = if *status >= 500 { FailureKind::Unavailable } else { FailureKind::Threw };
            return Err(fail(
                kind,
                format!("The site answered {status}{}.", said.unwrap_or_default()),
            ));
        }
        match body {
            Some(text) if is_html => Ok(text.into()),
            Some(text) => Ok(serde_json::from_str(&text).unwrap_or(Value::String(text))),
            None => {
                let message = format!("Its answer passes the limit of {} MB.", READ_BYTES >> 20);
                Err(fail(FailureKind::Unavailable, message))
            }
        }
    }
}
