use sycamore::{prelude::*, web::tags::*};
use tabmux_inspector::diff::{Mark, Run};

pub fn diff(runs: Vec<Run>) -> View {
    let run = |Run { mark, text }| match mark {
        Mark::Same => span().children(text).into(),
        Mark::Removed => del().children(text).into(),
        Mark::Added => ins().children(text).into(),
    };
    pre().class("diff").children(runs.into_iter().map(run).collect::<Vec<View>>()).into()
}
