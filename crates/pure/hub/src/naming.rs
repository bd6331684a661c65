//! Stable names: a pure function of origin and tool name. Users' scripts rely on every detail.

use data_encoding::BASE32_NOPAD;
use sha2::{Digest, Sha256};
use tabmux_protocol::{
    Origin,
    limits::{HASH_LENGTH, NAME_LENGTH, SHORTEST_SITE},
};

/// What the site and the tool share of a hashed name.
const HASHED_ROOM: usize = NAME_LENGTH - HASH_LENGTH - 2;

/// `<site>__<tool>` where that loses nothing; otherwise a hashed name, which has no `__`.
pub fn stable_name(origin: &Origin, tool: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
    plain_site(origin)
        .filter(|_| !tool.is_empty() && tool.bytes().all(is_plain))
        .map(|site| format!("{site}__{tool}"))
        .filter(|name| name.len() <= NAME_LENGTH)
        .unwrap_or_else(|| hashed(origin, tool))
}

/// The longest name that stays whole within a stable name of this site.
pub fn room_for_tool(origin: &Origin) -> usize {
    let plain = plain_site(origin).map_or(0, |site| NAME_LENGTH.saturating_sub(site.len() + 2));
    plain.max(HASHED_ROOM - SHORTEST_SITE)
}

/// Stands for the site in the URIs of its resources.
pub fn site_label(origin: &Origin) -> String {
    plain_site(origin).unwrap_or_else(|| hashed(origin, ""))
}

fn plain_site(origin: &Origin) -> Option<String> {
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let site = if let Some(key) = origin.server_key() {
        Some(key.tool_prefix()).filter(|key| is_label(key))?
    } else {
        let (scheme, authority) = origin.split_once("://")?;
        let (host, port) = authority.split_once(':').unwrap_or((authority, ""));
        let labels = host.split('.').all(is_label).then(|| host.replace('.', "_"))?;
        let is_local = host == "localhost" || host.ends_with(".localhost");
        match (scheme, port) {
            ("https", "") if host.contains('.') => labels,
            ("http", "") if is_local => format!("{labels}_80"),
            ("http", port) if is_local => format!("{labels}_{port}"),
            _ => return None,
        }
    };
    site.starts_with(|first: char| first.is_ascii_alphabetic()).then_some(site)
}

fn hashed(origin: &Origin, tool: &str) -> String {
    let digest =
        Sha256::new().chain_update(&**origin).chain_update([0]).chain_update(tool).finalize();
    let hash = BASE32_NOPAD.encode(&digest)[..HASH_LENGTH].to_ascii_lowercase();

    let key = origin.server_key();
    let mut site = clean(match origin.split_once("://") {
        Some(("file", path)) => path.rsplit('/').next().unwrap_or(path),
        Some((_, authority)) => authority,
        None => key.as_deref().unwrap_or(origin),
    });
    if !site.starts_with(|first: char| first.is_ascii_alphabetic()) {
        site.insert_str(0, "at_");
    }
    let mut tool = clean(tool);
    site.truncate(HASHED_ROOM.saturating_sub(tool.len()).max(SHORTEST_SITE));
    tool.truncate(HASHED_ROOM - site.len());
    clean(&format!("{site}_{tool}_{hash}"))
}

/// Joins the runs of letters, digits and hyphens with single underscores.
fn clean(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}
