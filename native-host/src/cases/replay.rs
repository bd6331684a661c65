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
            // All that the log may have kept of a long result is the start of its text.
            let is_of_text =
                step.expect.as_ref().and_then(Value::as_str).is_some_and(|it| it.ends_with(ANY));
            let text = Some(&result["content"][0]["text"])
                .filter(|it| is_of_text && it.is_string())
                .cloned();
            (result["isError"] == true, text.unwrap_or_else(|| plain_result(result)))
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
