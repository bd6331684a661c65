//! How a tool differs from the one that the user approved.

use sycamore::{prelude::*, web::tags::*};
use tabmux_inspector::diff::{self, Run};
use tabmux_protocol::panel::{SiteEdit, ToolView};

use crate::widgets::{self, Tone, notice, text_button};

pub fn change(tool: &ToolView) -> Option<View> {
    let parts = diff::definitions(tool.changed_from.as_ref()?, &tool.definition);
    let part = |(heading, runs): (&'static str, Vec<Run>)| {
        View::from((small().children(heading), widgets::diff(runs)))
    };
    let (origin, name) = (tool.origin.clone(), tool.definition.name.clone());
    let text = span().class("grow").children((
        span().class("name").children(name.clone()),
        " has changed since it was allowed.",
    ));
    let label = format!("Accept the change to {name}");
    let accept = text_button("Accept", move || {
        super::edit_with_undo(
            origin.clone(),
            SiteEdit::Acknowledge { tool: name.clone() },
            "Accepted a change on",
        );
    });
    let heading = div().class("line").children((text, accept.attr("aria-label", label)));
    Some(notice(Tone::Warning, (heading, parts.into_iter().map(part).collect::<Vec<_>>())))
}
