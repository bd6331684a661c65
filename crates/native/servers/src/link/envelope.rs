//! Finds out which request a broken answer was meant for.

use rmcp::model::RequestId;

const OPENING_KEYS: [&str; 4] = ["\"jsonrpc\"", "\"result\"", "\"error\"", "\"id\""];
const LONGEST_OUTLINE: usize = 4_000;

/// `None` if the text is no answer at all, such as a log line or the echo of a request.
pub fn addressee(text: &str) -> Option<Option<RequestId>> {
    let opens_message =
        |at: &usize| OPENING_KEYS.iter().any(|key| text[at + 1..].trim_start().starts_with(key));
    let start = text.match_indices('{').map(|(at, _)| at).find(opens_message)?;
    let outline = outline(&text[start..]);
    let has = |key| outline.contains(&format!("\"{key}\":"));
    // With its end lost, an answer that starts with its result has nothing else to show.
    let is_rpc = has("jsonrpc") || text[..start].trim().is_empty() && has("result");
    if !is_rpc || has("method") {
        return None;
    }
    let last_field = || {
        let (before, value) = text.trim_end().strip_suffix('}')?.rsplit_once("\"id\":")?;
        before.trim_end().ends_with("\"2.0\",").then(|| id(value))?
    };
    Some(outline.split_once("\"id\":").and_then(|(_, value)| id(value)).or_else(last_field))
}

/// The object's own keys and short values, with no space and nothing nested.
fn outline(object: &str) -> String {
    let (mut outline, mut depth) = (String::new(), 0);
    let (mut in_string, mut is_escaped) = (false, false);
    for character in object.chars() {
        match character {
            _ if is_escaped => is_escaped = false,
            '\\' if in_string => is_escaped = true,
            '{' | '[' if !in_string => depth += 1,
            '}' | ']' if !in_string && depth == 1 => break,
            '}' | ']' if !in_string => depth -= 1,
            _ => {
                in_string ^= character == '"';
                if depth == 1 && !character.is_whitespace() && outline.len() < LONGEST_OUTLINE {
                    outline.push(character);
                }
            }
        }
    }
    outline
}

/// Ours are all numbers, which some servers send back as strings.
fn id(value: &str) -> Option<RequestId> {
    value.split(',').next()?.trim().trim_matches('"').parse().ok().map(RequestId::Number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_answers_own_id_and_no_other() {
        for (text, expected) in [
            (r#"{"jsonrpc": "2.0", "id": 7, "result": {"id": 1, "n": NaN}}"#, Some(Some(7))),
            (
                r#"{"result":{"id":1,"s":"\"id\":2}","n":NaN},"jsonrpc":"2.0","id":7}"#,
                Some(Some(7)),
            ),
            (r#"Loading {a} "b...{"jsonrpc":"2.0","id":"7","result":{}}"#, Some(Some(7))),
            (r#"{"result":{"s":"un"balanced"},"jsonrpc":"2.0","id":7}"#, Some(Some(7))),
            (r#"{"jsonrpc":"2.0","id":7,"resu"#, Some(Some(7))),
            (r#"{"result":{"content":[{"id":1}"#, Some(None)),
            (r#"got {"jsonrpc":"2.0","id":7,"method":"tools/call"}"#, None),
            (r#"row {"id":7,"result":"ok"}"#, None),
            ("Listening…", None),
        ] {
            assert_eq!(addressee(text), expected.map(|id| id.map(RequestId::Number)), "{text}");
        }
    }
}
