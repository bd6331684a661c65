//! The `evals.json` files of Chrome's `webmcp-evals`, run with no model: the calls that a model
//! should make are made in the order written.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};
use tabmux_protocol::{call::Reply, catalog::Listed, replay::plain_result, text::shortened};

use super::{Step, diff, matcher::Expected, sample::Sampler, verdict::Judged};
use crate::input;

const NAME_CHARS: usize = 120;
const CALL_FIELDS: [&str; 5] = ["functionName", "arguments", "result", "optional", "mockOutput"];

pub struct Call {
    pub tool: String,
    /// Without, any will do.
    arguments: Option<Expected>,
    result: Option<Expected>,
}

/// Each case's name and required calls.
pub fn read(text: &str) -> Result<Vec<(String, Vec<Step>)>> {
    let read_case = |(number, case): (usize, Value)| {
        let mut messages = case["messages"].as_array().into_iter().flatten();
        let prompt = messages.find_map(|message| message["content"].as_str());
        let name = case["name"].as_str().filter(|name| !name.trim().is_empty()).or(prompt);
        let name = name.map_or(format!("case {number}"), |name| {
            shortened(&name.split_whitespace().collect::<Vec<_>>().join(" "), NAME_CHARS)
        });
        let mut steps = Vec::new();
        let expected = case.get("expectedCall").context("it has no expectedCall");
        let read = expected.and_then(|expected| gather(expected, &mut steps));
        read.with_context(|| format!("case {number}"))?;
        Ok((name, steps))
    };
    (1..).zip(input::parse::<Vec<Value>>(text)?).map(read_case).collect()
}

fn gather(node: &Value, steps: &mut Vec<Step>) -> Result<()> {
    match node {
        Value::Null => {}
        Value::Array(nodes) => nodes.iter().try_for_each(|node| gather(node, steps))?,
        Value::Object(fields) => match fields.get("ordered").or(fields.get("unordered")) {
            Some(group) => {
                ensure!(group.is_array(), "a group must be a list of calls");
                gather(group, steps)?;
            }
            None => {
                let call = Call::read(fields)?;
                steps.extend((node["optional"] != true).then_some(Step::Eval(call)));
            }
        },
        other => bail!("{} is neither a call nor a group", diff::shown(Some(other))),
    }
    Ok(())
}

impl Call {
    fn read(fields: &Map<String, Value>) -> Result<Self> {
        // Other tools add fields of their own, but a misspelt one would check nothing unnoticed.
        for field in fields.keys().filter(|field| !CALL_FIELDS.contains(&field.as_str())) {
            let is_near = |it: &&str| {
                strsim::damerau_levenshtein(&it.to_lowercase(), &field.to_lowercase()) <= 2
            };
            if let Some(meant) = CALL_FIELDS.into_iter().find(is_near) {
                bail!("a call has the field \"{field}\", which should be \"{meant}\"");
            }
        }
        let tool = fields.get("functionName").and_then(Value::as_str);
        let tool = tool.context("a call has no functionName")?.to_owned();
        let arguments = fields.get("arguments").filter(|arguments| !arguments.is_null());
        ensure!(arguments.is_none_or(Value::is_object), "the arguments of {tool} are no object");
        let read =
            |given: Option<&Value>| given.map(Expected::read).transpose().context(tool.clone());
        Ok(Self { arguments: read(arguments)?, result: read(fields.get("result"))?, tool })
    }

    pub(super) fn arguments_for(&self, tool: &Listed) -> Result<Value, String> {
        let schema = &tool.mcp.parse::<Value>().unwrap_or_default()["inputSchema"];
        Sampler::new(schema).arguments(self.arguments.as_ref())
    }

    pub(super) fn judge(&self, reply: &Reply) -> Judged {
        let whole = reply.outcome.as_ref().map_err(|failure| failure.message.clone())?;
        let whole: Value = whole.parse().map_err(|error| error.to_string())?;
        let plain = plain_result(whole.clone());
        let has_failed = match &self.result {
            Some(expected) => whole["isError"] == true && !expected.has_field("isError"),
            None => whole["isError"] == true || tells_of_failure(&plain),
        };
        if has_failed {
            return Err(format!("It failed: {}", diff::shown(Some(&plain))));
        }
        let Some(expected) = &self.result else { return Ok(Vec::new()) };
        // What the tool returned has become an MCP result, and the file may speak of any stage of that.
        let text = whole["content"][0]["text"].clone();
        let spelt = text.as_str().and_then(|text| serde_json::from_str(text).ok());
        let mut forms = [Some(text).filter(Value::is_string), spelt].into_iter().flatten();
        let is_of_whole =
            ["content", "isError", "structuredContent"].iter().any(|it| expected.has_field(it));
        if forms.any(|form| expected.holds(&form)) || is_of_whole && expected.holds(&whole) {
            return Ok(Vec::new());
        }
        Ok(expected.differences(if is_of_whole && plain.get("content").is_none() {
            &whole
        } else {
            &plain
        }))
    }
}

/// Many pages return their failures, and `webmcp-evals` counts these as such.
fn tells_of_failure(result: &Value) -> bool {
    let text = result.as_str().unwrap_or_default().trim_start();
    let first_word = text.split_once([':', ' ']).map(|(word, _)| word);
    first_word.is_some_and(|word| word.eq_ignore_ascii_case("error"))
        || result["success"] == false
        || result["isError"] == true
        || result["error"].as_str().is_some_and(|error| !error.is_empty())
}
