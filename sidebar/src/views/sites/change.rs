//! How a tool differs from the one that the user approved.

use sycamore::{prelude::*, web::tags::*};
use tabmux_inspector::diff::{self, Mark, Run};
use tabmux_protocol::panel::{SiteEdit, ToolView};

use crate::widgets::{Tone, notice, text_button};

pub fn change(tool: &ToolView) -> Option<View> {
    let parts = diff::definitions(tool.changed_from.as_ref()?, &tool.definition);
    let part = |(heading, runs): (&'static str, Vec<Run>)| {
        let runs: Vec<View> = runs.into_iter().map(run).collect();
        View::from((small().children(heading), pre().class("diff").children(runs)))
    };
    let (origin, name) = (tool.origin.clone(), tool.definition.name.clone());
    let text = span().class("grow").children((
        span().class("name").children(name.clone()),
        " has changed since it was allowed.",
    ));
    let label = format!("Accept the change to {name}");
    let accept = text_button("Accept", move || {
        super::edit(&origin, SiteEdit::Acknowledge { tool: name.clone() })
    });
    let heading = div().class("line").children((text, accept.attr("aria-label", label)));
    Some(notice(Tone::Warning, (heading, parts.into_iter().map(part).collect::<Vec<_>>())))
}

fn run(Run { mark, text }: Run) -> View {
    match mark {
        Mark::Same => span().children(text).into(),
        Mark::Removed => del().children(text).into(),
        Mark::Added => ins().children(text).into(),
    }
}
