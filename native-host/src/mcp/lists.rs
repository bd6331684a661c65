//! Lists in pages. Many clients read only the first, so a page is large. A cursor names the last
//! item sent, so tabs that come and go between two pages cause no gap and no repeat.

use std::ops::Bound;

use rmcp::{ErrorData, model::PaginatedRequestParams};
use serde::de::DeserializeOwned;
use tabmux_toolset::view::{Offers, mcp_object};

const PAGE_ITEMS: usize = 2_000;
const PAGE_BYTES: usize = 4_000_000;
const CURSOR_PREFIX: &str = "after:";

pub struct Page<T> {
    pub items: Vec<T>,
    pub is_first: bool,
    pub next_cursor: Option<String>,
}

/// `key` is the field of the MCP object that holds the offered name.
pub fn page<T: DeserializeOwned>(
    offers: &Offers,
    key: &str,
    request: Option<PaginatedRequestParams>,
) -> Result<Page<T>, ErrorData> {
    let cursor = request.and_then(|request| request.cursor).unwrap_or_default();
    let start = match cursor.strip_prefix(CURSOR_PREFIX) {
        Some(name) => Bound::Excluded(name),
        None if cursor.is_empty() => Bound::Unbounded,
        None => return Err(ErrorData::invalid_params("The cursor is not one of ours.", None)),
    };
    let mut page = Page { items: Vec::new(), is_first: cursor.is_empty(), next_cursor: None };
    let mut bytes = 0;
    let mut rest = offers.range::<str, _>((start, Bound::Unbounded)).peekable();
    while let Some((name, listed)) = rest.next() {
        let item = if *name == listed.name {
            listed.mcp.parse().ok()
        } else {
            mcp_object(key, name, listed).and_then(|object| serde_json::from_value(object).ok())
        };
        // One malformed item must not spoil the list.
        page.items.extend(item);
        bytes += listed.mcp.text().len();
        if (page.items.len() >= PAGE_ITEMS || bytes >= PAGE_BYTES) && rest.peek().is_some() {
            page.next_cursor = Some(format!("{CURSOR_PREFIX}{name}"));
            break;
        }
    }
    Ok(page)
}
