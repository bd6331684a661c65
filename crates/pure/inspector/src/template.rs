//! Resource URI templates (RFC 6570), with strings as values.

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value, json};

const ALL_BUT_UNRESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const NEVER_IN_A_URI: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'\\').add(b'{').add(b'}');

struct Expression<'a> {
    operator: Option<char>,
    variables: Vec<&'a str>,
}

/// The literal pieces, each with the expression that follows it.
fn pieces(template: &str) -> impl Iterator<Item = (&str, Option<Expression<'_>>)> {
    template.split_inclusive('}').map(|piece| {
        let Some((literal, inside)) = piece.strip_suffix('}').and_then(|open| open.split_once('{'))
        else {
            return (piece, None);
        };
        let operator = inside.chars().next().filter(|first| "+#./;?&".contains(*first));
        let names = inside[usize::from(operator.is_some())..].split(',');
        let variables = names.filter_map(|name| name.split(['*', ':']).next()).collect();
        (literal, Some(Expression { operator, variables }))
    })
}

/// A schema with one string for each variable. Those of a query are optional.
pub fn schema(template: &str) -> Value {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for expression in pieces(template).filter_map(|(_, expression)| expression) {
        for name in expression.variables {
            properties.insert(name.into(), json!({ "type": "string" }));
            if matches!(expression.operator, None | Some('+')) {
                required.push(name);
            }
        }
    }
    json!({ "type": "object", "properties": properties, "required": required })
}

pub fn expand(template: &str, values: &Value) -> String {
    let mut uri = String::new();
    for (literal, expression) in pieces(template) {
        uri.push_str(literal);
        let Some(Expression { operator, variables }) = expression else { continue };
        let (mut before, between, is_named, escaped) = match operator {
            Some('+') => ("", ",", false, NEVER_IN_A_URI),
            Some('#') => ("#", ",", false, NEVER_IN_A_URI),
            Some('.') => (".", ".", false, ALL_BUT_UNRESERVED),
            Some('/') => ("/", "/", false, ALL_BUT_UNRESERVED),
            Some(';') => (";", ";", true, ALL_BUT_UNRESERVED),
            Some('?') => ("?", "&", true, ALL_BUT_UNRESERVED),
            Some('&') => ("&", "&", true, ALL_BUT_UNRESERVED),
            _ => ("", ",", false, ALL_BUT_UNRESERVED),
        };
        for name in variables {
            let Some(value) = values.get(name) else { continue };
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            uri.push_str(before);
            if is_named {
                uri.extend([name, "="]);
            }
            uri.extend(utf8_percent_encode(&value, escaped));
            before = between;
        }
    }
    uri
}
