//! The matches of `find_tools`, in few tokens. Words alone often miss the tool that is meant, but seldom
//! its site, so the caller's model also gets the names of that site's other tools to choose from.

use serde_json::Value;
use tabmux_protocol::{Origin, text::shortened};

use crate::{
    control,
    search::{Found, Match},
    view::mcp_object,
};

/// With five matches, these keep an answer within 1,500 tokens.
const BYTES_A_MATCH: usize = 640;
const NAME_BYTES: usize = 1_500;
const MOST_SITES: usize = 3;
const SHORT_DESCRIPTION: usize = 160;

pub const BY_NAME: &str = "For a tool's whole definition, search for its name, after its site.";

/// The MCP objects of the best, and whether any is abridged.
pub fn definitions(found: &Found, limit: usize) -> (Vec<Value>, bool) {
    let best = found.matches.iter().take(limit);
    let mut tools: Vec<_> = best.filter_map(|it| mcp_object("name", it.name, it.tool)).collect();
    let size = |tool: &Value| tool.to_string().len();
    let whole: usize = tools.iter().map(size).sum();
    let (mut bytes, room) = (whole, BYTES_A_MATCH * limit.max(5));
    let (first, others) = (usize::from(found.is_exact)..1, 1..tools.len());
    let cuts: [(fn(&mut Value), _); 6] = [
        (drop_extras, others.clone()),
        (drop_extras, first.clone()),
        (drop_prose, others.clone()),
        (drop_detail, others),
        (drop_prose, first.clone()),
        (drop_detail, first),
    ];
    for (cut, range) in cuts {
        for tool in tools.get_mut(range).unwrap_or_default().iter_mut().rev() {
            if bytes > room {
                bytes -= size(tool);
                cut(tool);
                bytes += size(tool);
            }
        }
    }
    (tools, bytes != whole)
}

/// What follows the first `limit`, of the sites that the request names, or else that match best.
pub fn others<'a>(found: &'a Found, limit: usize) -> Vec<(&'a Origin, Vec<&'a Match<'a>>)> {
    let Found { matches, rest, is_exact } = found;
    let mut sites: Vec<(&Origin, Vec<_>)> = Vec::new();
    let is_one_named = matches.first().is_some_and(|best| best.is_of_named_site);
    for it in matches.iter().filter(|it| it.is_of_named_site || !is_one_named) {
        let is_new = sites.iter().all(|(origin, _)| **origin != it.tool.origin);
        if is_new && !is_exact && sites.len() < MOST_SITES && !control::is_control(it.tool) {
            sites.push((&it.tool.origin, Vec::new()));
        }
    }
    let mut room = NAME_BYTES;
    for it in matches.iter().skip(limit).chain(rest) {
        if let Some((_, tools)) = sites.iter_mut().find(|(origin, _)| **origin == it.tool.origin) {
            let Some(left) = room.checked_sub(it.tool.own_name.len() + 1) else { break };
            room = left;
            tools.push(it);
        }
    }
    sites.retain(|(_, tools)| !tools.is_empty());
    sites
}

/// The pages' own names, which are short, and which a search takes.
pub fn names(tools: &[&Match]) -> String {
    Vec::from_iter(tools.iter().map(|it| it.tool.own_name.as_str())).join(" ")
}

fn drop_extras(tool: &mut Value) {
    let is_extra = |key: &str| matches!(key, "outputSchema" | "icons" | "title");
    tool.as_object_mut().into_iter().for_each(|tool| tool.retain(|key, _| !is_extra(key)));
}

fn drop_prose(tool: &mut Value) {
    let description = tool["description"].as_str().unwrap_or_default();
    tool["description"] = shortened(description, SHORT_DESCRIPTION).into();
    keep_of_arguments(tool, |keyword| !matches!(keyword, "description" | "title" | "examples"));
}

fn drop_detail(tool: &mut Value) {
    let schema = tool["inputSchema"].as_object_mut().into_iter();
    schema.for_each(|it| it.retain(|key, _| matches!(&**key, "type" | "properties" | "required")));
    keep_of_arguments(tool, |keyword| keyword == "type");
}

fn keep_of_arguments(tool: &mut Value, keeps: fn(&str) -> bool) {
    let arguments = tool.pointer_mut("/inputSchema/properties").and_then(Value::as_object_mut);
    let schemas = arguments.into_iter().flat_map(|it| it.values_mut());
    schemas.filter_map(Value::as_object_mut).for_each(|it| it.retain(|keyword, _| keeps(keyword)));
}
