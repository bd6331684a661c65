//! Replay files: saved calls, with the exact results to expect.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;
use tabmux_protocol::{
    call::{Failure, FailureKind, Reply},
    replay::{ANY, Replay, Step, plain_result},
};

use super::{diff, verdict::Judged};
use crate::{input, origin};

/// Each call has its site as an origin, and the file's `ignore` among its own.
pub fn read(text: &str) -> Result<Vec<Step>> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object with a version and calls")]
    struct Versioned {
        version: u32,
    }
    let Versioned { version } = input::parse(text)?;
    ensure!(
        version == Replay::VERSION,
        "the file has version {version}, and this tabmux reads version {}. Update tabmux.",
        Replay::VERSION
    );
    let Replay { ignore, mut calls, .. } = input::parse(text)?;
    ensure!(!calls.is_empty(), "the file has no calls");
    for (number, step) in (1..).zip(&mut calls) {
        let site = origin::parse(&step.site).map_err(anyhow::Error::msg);
        step.site = site
            .with_context(|| format!("call {number} has the site \"{}\"", step.site))?
            .to_string();
        step.ignore.extend_from_slice(&ignore);
    }
    Ok(calls)
}

pub(super) fn judge(step: &Step, reply: &Reply, ignore: &[String]) -> Judged {
    let (failed, actual) = match &reply.outcome {
        Ok(result) => {
            let result: Value = result.parse().map_err(|error| error.to_string())?;
            let is_error = result["isError"] == true;
            match expects_start_of(step, &result) {
                true => (is_error, result.to_string().into()),
                false => (is_error, plain_result(result)),
            }
        }
        Err(Failure { kind: FailureKind::Threw | FailureKind::InvalidArguments, message }) => {
            (true, message.as_str().into())
        }
        Err(failure) => return Err(failure.message.clone()),
    };
    if failed != step.fails {
        let what = if failed { "failed" } else { "should fail, but returned" };
        return Err(format!("It {what}: {}", diff::shown(Some(&actual))));
    }
    let ignored = ignore.iter().chain(&step.ignore);
    Ok(step.expect.as_ref().map_or_else(Vec::new, |it| diff::between(it, &actual, ignored)))
}

/// All that the log keeps of a long result is the start of its JSON.
fn expects_start_of(step: &Step, result: &Value) -> bool {
    let first_field = result.as_object().and_then(|fields| fields.keys().next());
    let expected = step.expect.as_ref().and_then(Value::as_str).filter(|it| it.ends_with(ANY));
    expected
        .zip(first_field)
        .is_some_and(|(text, field)| text.starts_with(&format!("{{\"{field}\":")))
}
