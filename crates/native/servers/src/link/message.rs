//! Makes messages that rmcp takes of whatever a server says.

use std::collections::BTreeMap;

use rmcp::{
    ErrorData,
    model::{CustomResult, ErrorCode, RequestId, ServerJsonRpcMessage, ServerResult},
};
use serde_json::{Deserializer, Value, json, value::RawValue};
use tabmux_protocol::{Json, rename_reserved_key, surrogates};

use super::{Fault, envelope, frames::Frame};
use crate::log::Log;

type Fields<'a> = BTreeMap<String, &'a RawValue>;

/// An answer that cannot be read becomes an error, which has no id if the answer showed none.
/// All that is no message goes to the log.
pub fn read(frame: Frame, log: &Log) -> Vec<ServerJsonRpcMessage> {
    let is_cut = frame.is_cut();
    let text = String::from_utf8_lossy(&frame.bytes);
    let mut text = rename_reserved_key(text.trim().trim_start_matches('\u{feff}'));
    if surrogates::may_be_in(&text) {
        text = surrogates::mend(text);
    }
    let (mut messages, rest) = if is_cut { (Vec::new(), &*text) } else { parse(&text, log) };
    if rest.is_empty() {
        return messages;
    }
    let fault = if is_cut { Fault::too_large() } else { Fault::unreadable(&flaw(rest)) };
    match envelope::addressee(rest) {
        Some(id) => {
            log.push(&format!("Tabmux: {fault}: {}", &rest[..rest.floor_char_boundary(500)]));
            messages.push(ServerJsonRpcMessage::error(fault.into_error(), id));
        }
        None => log.push(rest),
    }
    messages
}

/// The messages that the text starts with, and the rest of it.
fn parse<'a>(text: &'a str, log: &Log) -> (Vec<ServerJsonRpcMessage>, &'a str) {
    let (mut messages, mut end) = (Vec::new(), 0);
    let mut values = Deserializer::from_str(text).into_iter::<&RawValue>();
    while let Some(Ok(value)) = values.next() {
        let batch = match value.get().starts_with('[') {
            true => serde_json::from_str::<Vec<Fields>>(value.get()),
            false => serde_json::from_str(value.get()).map(|one| vec![one]),
        };
        let read = |fields| message(fields, log);
        let batch = batch.ok().and_then(|it| it.into_iter().map(read).collect::<Option<Vec<_>>>());
        let Some(batch) = batch else { break };
        messages.extend(batch);
        end = values.byte_offset();
    }
    (messages, text[end..].trim_start())
}

fn flaw(text: &str) -> String {
    match serde_json::from_str::<&RawValue>(text) {
        Ok(_) => "has neither a result nor an error".to_owned(),
        Err(_) if !text.starts_with('{') => "has other text in front of it".to_owned(),
        Err(error) if error.is_eof() => "breaks off before its end".to_owned(),
        Err(error) => {
            let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
            let at = line.floor_char_boundary(error.column().saturating_sub(1));
            let near: String = line[at..].chars().take(12).collect();
            format!("is not valid JSON at `{near}`")
        }
    }
}

fn message(mut fields: Fields, log: &Log) -> Option<ServerJsonRpcMessage> {
    let value = |raw: &RawValue| serde_json::from_str(&log.scrub(raw.get())).unwrap_or(Value::Null);
    // A log line in JSON has other keys.
    let is_rpc = |key: &String| ["id", "result", "error", "method", "params"].contains(&&**key);
    if fields.remove("jsonrpc").is_none() && !fields.keys().all(is_rpc) {
        return None;
    }
    let id = fields.get("id").and_then(|id| request_id(id));
    let given = |key| fields.get(key).copied().filter(|raw| raw.get() != "null");
    if let Some(method) = given("method").filter(|_| given("result").or(given("error")).is_none()) {
        let mut whole = json!({ "jsonrpc": "2.0", "method": value(method) });
        given("params").iter().for_each(|params| whole["params"] = value(params));
        id.iter().for_each(|id| whole["id"] = json!(id));
        return serde_json::from_value(whole).ok();
    }
    if let Some(error) = given("error").filter(|error| error.get() != "false") {
        // With neither, it is a log line or the body of a refusal.
        let is_answer = fields.contains_key("id") || value(error)["code"].is_i64();
        return is_answer.then(|| ServerJsonRpcMessage::error(error_data(value(error)), id));
    }
    let result = fields.get("result")?;
    Some(match id {
        Some(id) => ServerJsonRpcMessage::response(typed_or_text(result), id),
        None => ServerJsonRpcMessage::error(Fault::unreadable("has no id").into_error(), None),
    })
}

fn request_id(raw: &RawValue) -> Option<RequestId> {
    let whole_number = || raw.get().strip_suffix(".0")?.parse().ok().map(RequestId::Number);
    serde_json::from_str(raw.get()).ok().or_else(whole_number)
}

fn error_data(error: Value) -> ErrorData {
    let code = error["code"].as_i64().or_else(|| error["code"].as_str()?.parse().ok());
    let code =
        code.and_then(|code| code.try_into().ok()).map_or(ErrorCode::INTERNAL_ERROR, ErrorCode);
    match error["message"].as_str().or(error.as_str()) {
        Some(message) => ErrorData::new(code, message.to_owned(), error.get("data").cloned()),
        None => ErrorData::new(code, error.to_string(), None),
    }
}

/// rmcp takes a result for the first of its types that fits, and drops what that type lacks. So
/// only those that it acts on itself are typed, and any other travels as text.
fn typed_or_text(result: &RawValue) -> ServerResult {
    let typed = || {
        let fields: Fields = serde_json::from_str(result.get()).ok()?;
        let has = |key| fields.contains_key(key);
        if has("content") {
            None
        } else if has("supportedVersions") {
            serde_json::from_str(result.get()).ok().map(ServerResult::DiscoverResult)
        } else if has("protocolVersion") {
            greeting(serde_json::from_str(result.get()).ok()?)
        } else if has("tools") && result.get().contains("x-mcp-header") {
            serde_json::from_str(result.get()).ok().map(ServerResult::ListToolsResult)
        } else {
            None
        }
    };
    typed().unwrap_or_else(|| ServerResult::CustomResult(CustomResult(result.get().into())))
}

/// Keeps only what Tabmux uses, so that a slip in the rest costs nothing.
fn greeting(given: Value) -> Option<ServerResult> {
    let mut capabilities = json!({});
    for name in ["tools", "resources", "prompts"] {
        if !matches!(given["capabilities"][name], Value::Null | Value::Bool(false)) {
            capabilities[name] = json!({});
        }
    }
    let name = given["serverInfo"]["name"].as_str().unwrap_or_default();
    let greeting = json!({
        "protocolVersion": given["protocolVersion"],
        "capabilities": capabilities,
        "serverInfo": { "name": name, "version": "" },
    });
    serde_json::from_value(greeting).ok().map(ServerResult::InitializeResult)
}

/// The result as the server wrote it.
pub fn result_of(result: ServerResult) -> Json {
    match result {
        ServerResult::CustomResult(CustomResult(Value::String(text))) => {
            Json::from_text(text).expect("it was read as JSON")
        }
        typed => Json::of(&typed),
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    /// Each answer as `ID: what the caller gets`, after the trip through text that events make.
    fn answers(bytes: &[u8]) -> Vec<String> {
        let mut frame = Frame::default();
        frame.push(bytes);
        let describe = |message| match serde_json::from_str(&json!(message).to_string()).unwrap() {
            ServerJsonRpcMessage::Response(it) => format!("{}: {:?}", it.id, result_of(it.result)),
            ServerJsonRpcMessage::Error(it) => {
                format!("{}: {}", json!(it.id), Fault::from(it.error))
            }
            other => json!(other)["method"].to_string(),
        };
        read(frame, &Log::default()).into_iter().map(describe).collect()
    }

    #[test]
    fn mends_what_it_can_and_fails_the_rest() {
        let cases: [(&[u8], &[&str]); 12] = [
            (br#"{"jsonrpc":"2.0","id":1,"result":"a\ud83d"}"#, &[r#"1: "a\ufffd""#]),
            (b"\xef\xbb\xbf{\"id\":1.0,\"result\":\"\xff\",\"error\":null}", &["1: \"\u{fffd}\""]),
            (br#"{"id":1,"result":{"tools":[7],"_meta":{}}}"#, &[r#"1: {"tools":[7],"_meta":{}}"#]),
            (br#"[{"id":1,"result":null}]{"id":2,"result":2} done"#, &["1: null", "2: 2"]),
            (br#"{"id":1,"error":"No."}"#, &["1: it answered: No"]),
            (
                br#"{"id":null,"error":{"message":"Bad","data":{"a":1}}}"#,
                &[r#"null: it answered: Bad {"a":1}"#],
            ),
            (br#"{"jsonrpc":"2.0","id":1}"#, &["1: its answer has neither a result nor an error"]),
            (
                br#"{"jsonrpc":"2.0","id":1,"result":NaN}"#,
                &["1: its answer is not valid JSON at `NaN}`"],
            ),
            (
                br#"Done!{"jsonrpc":"2.0","id":1,"result":1}"#,
                &["1: its answer has other text in front of it"],
            ),
            (
                br#"{"method":"notifications/tools/list_changed","params":null}"#,
                &[r#""notifications/tools/list_changed""#],
            ),
            (br#"{"level":"info","id":1,"result":"ok"}"#, &[]),
            (br#"{"error":"no config found"}"#, &[]),
        ];
        for (bytes, expected) in cases {
            assert_eq!(answers(bytes), expected, "{}", String::from_utf8_lossy(bytes));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn an_answer_ends_its_request_whatever_its_result_holds(result in r#"[{}\[\]":,\\ua1é ]{0,16}"#) {
            let answers = answers(format!(r#"{{"jsonrpc":"2.0","id":7,"result":{result}}}"#).as_bytes());
            prop_assert!(answers.first().is_some_and(|first| first.starts_with("7: ")), "{answers:?}");
        }
    }
}
