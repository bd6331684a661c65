//! What a question says of the recipes that wait for the user's click.

use sycamore::{prelude::*, web::tags::*};
use tabmux_inspector::diff;
use tabmux_protocol::recipe::Account;

use crate::{
    views::ask::{fact, step_list},
    widgets::{self, Tone, notice},
};

/// `before` is the recipe that it replaces.
pub fn facts((account, before): (Account, Option<Account>)) -> View {
    let text = |it: &Account| it.lines().cloned().collect::<Vec<_>>().join("\n");
    let change = before.map(|before| match before == account {
        true => fact("Changes", "None: you have this tool already."),
        false => fact("Changes", widgets::diff(diff::between(&text(&before), &text(&account)))),
    });
    let Account { name, description, inputs, steps, returns, cautions } = account;
    let lines = |lines: Vec<String>| {
        lines.into_iter().map(|it| div().children(it).into()).collect::<Vec<View>>()
    };
    let inputs = if inputs.is_empty() { vec!["None".into()] } else { inputs };
    (
        fact("Tool", (strong().class("name").children(name), div().children(description))),
        (!cautions.is_empty()).then(|| fact("Note", notice(Tone::Warning, lines(cautions)))),
        change,
        fact("Inputs", lines(inputs)),
        fact("Steps", step_list(steps)),
        fact("Returns", lines(returns)),
    )
        .into()
}
