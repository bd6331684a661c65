//! What is stored but cannot be read, above every view.

use sycamore::{prelude::*, web::tags::*};
use tabmux_browser::{Snapshot, damage};
use tabmux_protocol::{panel::PanelRequest, stored::Damage};

use crate::{
    state::app,
    undo,
    widgets::{Tone, notice, text_button},
    worker,
};

/// More appear as these are dealt with.
const SHOWN: usize = 3;

pub fn banner() -> View {
    damage::watch(|| app().scope.run_in(|| app().damage.update(|_| ())));
    let all = create_selector(|| [app().damage.get_clone(), damage::all()].concat());
    let rows = move || all.get_clone().into_iter().take(SHOWN).map(row).collect::<Vec<_>>();
    div().class("advice stack").attr("aria-live", "polite").children(rows).into()
}

fn row(damaged: Damage) -> View {
    let text = p().children(damaged.message.clone());
    let button = damaged.can_delete.then(|| {
        View::from(div().children(text_button("Delete it", move || delete(damaged.clone()))))
    });
    notice(Tone::Error, (text, button))
}

fn delete(damaged: Damage) {
    undo::perform("Deleted the damaged record.", async move {
        let snapshot = Snapshot::of(&damaged.database, Some(&damaged.key)).await?;
        worker::request::<()>(PanelRequest::DeleteDamaged(damaged.clone())).await?;
        damage::forget(&damaged.database, Some(&damaged.key));
        Ok(async move { undo::restore([snapshot]).await.map(|()| damage::report(damaged)) })
    });
}
