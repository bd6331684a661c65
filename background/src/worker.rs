//! Feeds the hub and carries out its effects, sending each link one batch a turn.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
};

use gloo_timers::callback::Timeout;
use js_sys::Date;
use tabmux_browser::action;
use tabmux_hub::{Asker, Client, Effect, Event, Hub, ProviderId, Ticket};
use tabmux_protocol::{Json, Timestamp, host::ToHost, panel::ToPanel, provider::Order};
use wasm_bindgen_futures::spawn_local;

use crate::{ask_window, call_log, host, panels, providers, storage, tabs};

const BADGE_READY: &str = "#2563eb";
const BADGE_WAITING: &str = "#b45309";

thread_local! {
    static HUB: RefCell<Option<Hub>> = const { RefCell::new(None) };
    static TIMER: RefCell<Option<Timeout>> = const { RefCell::new(None) };
    static TIMER_DUE: Cell<Timestamp> = const { Cell::new(f64::INFINITY) };
}

pub fn install(hub: Hub) {
    HUB.set(Some(hub));
}

pub fn with_hub<T>(act: impl FnOnce(&mut Hub) -> T) -> T {
    HUB.with_borrow_mut(|hub| act(hub.as_mut().expect("events wait until the hub is loaded")))
}

pub fn ticket() -> Ticket {
    with_hub(Hub::ticket)
}

pub fn dispatch(events: impl IntoIterator<Item = Event>) {
    // Collected first, since making them may need the hub.
    let events: Vec<Event> = events.into_iter().collect();
    let (effects, wake) = with_hub(|hub| (hub.handle(Date::now(), events), hub.next_wake()));
    // An earlier timer is left to run out: most calls end long before their deadline.
    if let Some(wake) = wake.filter(|wake| *wake < TIMER_DUE.get()) {
        TIMER_DUE.set(wake);
        TIMER.set(Some(Timeout::new((wake - Date::now()).ceil() as u32, || {
            TIMER_DUE.set(f64::INFINITY);
            dispatch([]);
        })));
    }
    // Before the effects: a tab must be listened to by the time it is inspected.
    tabs::watch_as_needed();
    perform(effects);
}

pub fn answer(asker: Asker, answer: Result<Json, String>) {
    perform(vec![Effect::Answer(asker, answer)]);
}

#[derive(Default)]
struct Outbox {
    orders: BTreeMap<ProviderId, Vec<Order>>,
    hosts: BTreeMap<Ticket, Vec<ToHost>>,
    panels: BTreeMap<Ticket, Vec<ToPanel>>,
}

impl Outbox {
    fn post<T>(
        &mut self,
        client: Client,
        body: T,
        to_host: fn(T) -> ToHost,
        to_panel: fn(T) -> ToPanel,
    ) {
        match client {
            Client::Host(link) => self.hosts.entry(link).or_default().push(to_host(body)),
            Client::Panel(link) => self.panels.entry(link).or_default().push(to_panel(body)),
        }
    }
}

fn perform(effects: Vec<Effect>) {
    let mut outbox = Outbox::default();
    let mut logged = Vec::new();
    for effect in effects {
        match effect {
            Effect::Order(provider, order) => {
                outbox.orders.entry(provider).or_default().push(order)
            }
            Effect::Reply(client, reply) => {
                outbox.post(client, reply, ToHost::Reply, ToPanel::Reply)
            }
            Effect::Update(Asker { client, id }, update) => outbox.post(
                client,
                (id, update),
                |(id, update)| ToHost::Update { id, update },
                |(id, update)| ToPanel::Update { id, update },
            ),
            Effect::Answer(Asker { client, id }, answer) => outbox.post(
                client,
                (id, answer),
                |(id, answer)| ToHost::Answer { id, answer },
                |(id, answer)| ToPanel::Answer { id, answer },
            ),
            Effect::Catalog(link, change) => {
                outbox.hosts.entry(link).or_default().push(ToHost::Catalog(change))
            }
            Effect::View(link, view) => {
                outbox.panels.entry(link).or_default().push(ToPanel::View(view))
            }
            Effect::Log(entry) => logged.push(*entry),
            Effect::Save(changes, asker) => spawn_local(storage::save(changes, asker)),
            Effect::Remember(sleepers) => storage::remember(&sleepers),
            Effect::Asking(asking) => ask_window::set_asking(asking),
            Effect::Badge { tab, tools, awaits_approval } => {
                let text = if tools == 0 { String::new() } else { tools.to_string() };
                action::set_badge(
                    tab,
                    &text,
                    if awaits_approval { BADGE_WAITING } else { BADGE_READY },
                );
            }
            Effect::Inspect { tab, revision } => spawn_local(tabs::inspect(tab, revision)),
            Effect::Thaw(tab) => spawn_local(tabs::thaw(tab)),
            Effect::Reload(tab) => spawn_local(tabs::reload(tab)),
            Effect::CheckArrival { call, tab } => spawn_local(tabs::check_arrival(call, tab)),
            Effect::OpenTab { ticket, url, container } => {
                spawn_local(tabs::open(ticket, url, container))
            }
            Effect::CloseTab(tab) => spawn_local(tabs::close(tab)),
        }
    }
    outbox.hosts.into_iter().for_each(|(link, messages)| host::send_on(link, messages));
    outbox.panels.into_iter().for_each(|(link, messages)| panels::send(link, messages));
    call_log::append(logged);
    outbox.orders.into_iter().for_each(|(provider, orders)| providers::deliver(provider, orders));
}
