//! The first message of "Add tools to this site".

use tabmux_protocol::{Origin, TabHandle};

use crate::conversation::Message;

/// `taken` are the names of the installed userscripts, and `wish` may be empty.
pub fn request(site: &Origin, tab: &TabHandle, taken: &[String], wish: &str) -> Message {
    let pattern = if site.is_file() { site.to_string() } else { format!("{site}/*") };
    let name = free_name(site, taken);
    let context = format!(
        r#"Give this site a few useful tools, beside any that it has. Its page is in tab "{tab}".

1. Read the page with page_read.
2. Prefer steps: try them with page_act, then keep them with save_tool (tab, name, description, inputSchema, steps). Try nothing that buys, sends or deletes.
3. For what steps cannot say, send a userscript with propose_script, and mend the errors that it reports. Keep this header, since any other @name may replace a script of the user's:

// ==UserScript==
// @name      {name}
// @namespace tabmux-chat
// @match     {pattern}
// @grant     none
// ==/UserScript==

Take selectors from page_read's selectors mode, and look elements up inside `execute`. Set `annotations: {{ readOnlyHint: true }}` only on tools that change nothing. After setting a field's value, dispatch `input` and `change` events that bubble. Throw an Error when something is missing. Never read passwords or cookies, and send nothing to other sites."#
    );
    Message { text: format!("Add tools to {site}. {}", wish.trim()).trim_end().into(), context }
}

/// A script replaces its namesake.
fn free_name(site: &Origin, taken: &[String]) -> String {
    let first = format!("Tools for {site}");
    let later = (2..).map(|number| format!("{first} ({number})"));
    let mut names = [first.clone()].into_iter().chain(later);
    names.find(|name| !taken.contains(name)).expect("the numbers do not end")
}
