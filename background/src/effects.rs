//! Hands each of the hub's effects to its adapter, with one batch a turn for each link.

use std::collections::BTreeMap;

use tabmux_browser::action;
use tabmux_hub::{Asker, Client, Effect, LinkId, Permit, ProviderId, Touch};
use tabmux_protocol::{
    chat::ToChat, host::ToHost, log::LogEntry, panel::ToPanel, provider::Order, server::ToServers,
};
use wasm_bindgen_futures::spawn_local;

use crate::{
    call_log, chats, control, host, panels, providers, question_window, scripts, servers, storage,
    tabs,
};

const BADGE_READY: &str = "#2563eb";
const BADGE_WAITING: &str = "#b45309";
const BADGE_AT_WORK: &str = "#b91c1c";
const AT_WORK: &str = "AI";

#[derive(Default)]
struct Outbox {
    orders: BTreeMap<ProviderId, Vec<Order>>,
    hosts: BTreeMap<LinkId, Vec<ToHost>>,
    panels: BTreeMap<LinkId, Vec<ToPanel>>,
    chats: BTreeMap<LinkId, Vec<ToChat>>,
    logged: Vec<LogEntry>,
}

pub fn perform(effects: Vec<Effect>) {
    let mut outbox = Outbox::default();
    effects.into_iter().for_each(|effect| outbox.take(effect));
    outbox.hosts.into_iter().for_each(|(link, messages)| host::send_on(link, messages));
    outbox.panels.into_iter().for_each(|(link, messages)| panels::send(link, messages));
    outbox.chats.into_iter().for_each(|(link, messages)| chats::send(link, messages));
    call_log::append(outbox.logged);
    outbox.orders.into_iter().for_each(|(provider, orders)| providers::deliver(provider, orders));
}

fn add<Key: Ord, T>(batches: &mut BTreeMap<Key, Vec<T>>, to: Key, message: T) {
    batches.entry(to).or_default().push(message);
}

fn show_work(titles: &[String]) {
    let (text, title) = match titles {
        [] => ("", "Tabmux".into()),
        _ => (AT_WORK, format!("Tabmux: an agent is working in\n{}", titles.join("\n"))),
    };
    action::set_badge(None, Some(text), BADGE_AT_WORK);
    action::set_title(&title);
}

impl Outbox {
    fn take(&mut self, effect: Effect) {
        use Client::{Chat, Host, Panel};
        let Self { hosts, panels, chats, .. } = self;
        match effect {
            Effect::Touch(permit, touch) => self.touch(permit, touch),
            Effect::Cancel(provider, call) => add(&mut self.orders, provider, Order::Cancel(call)),
            Effect::Reply(client, reply) => match client {
                Host(link) => add(hosts, link, ToHost::Reply(reply)),
                Panel(link) => add(panels, link, ToPanel::Reply(reply)),
                Chat(link) => add(chats, link, ToChat::Reply(reply)),
            },
            Effect::Update(Asker { client, id }, update) => match client {
                Host(link) => add(hosts, link, ToHost::Update { id, update }),
                Panel(link) => add(panels, link, ToPanel::Update { id, update }),
                Chat(link) => add(chats, link, ToChat::Update { id, update }),
            },
            Effect::Answer(Asker { client, id }, answer) => match client {
                Host(link) => add(hosts, link, ToHost::Answer { id, answer }),
                Panel(link) => add(panels, link, ToPanel::Answer { id, answer }),
                Chat(_) => log::error!("the chat makes no requests, yet one was answered"),
            },
            Effect::Catalog(client, change) => match client {
                Host(link) => add(hosts, link, ToHost::Catalog(change)),
                Chat(link) => add(chats, link, ToChat::Catalog(change.into())),
                Panel(_) => log::error!("a panel gets views, yet was sent a catalog"),
            },
            Effect::View(link, view) => add(panels, link, ToPanel::View(view)),
            Effect::Confirm(Asker { client, id }, confirmation) => {
                add(chats, client.link(), ToChat::Confirm { id, confirmation });
            }
            Effect::OpenQuestionWindow { large } => question_window::open(large),
            Effect::CloseQuestionWindow => question_window::close(),
            Effect::Log(entry) => self.logged.push(*entry),
            Effect::Save(changes, asker) => spawn_local(storage::save(changes, asker)),
            Effect::SaveRecipes(changes, then) => spawn_local(storage::save_recipes(changes, then)),
            Effect::Remember(frames) => storage::remember(&frames),
            Effect::Badge { tab, is_agent_at_work: true, .. } => {
                action::set_badge(Some(tab), None, BADGE_AT_WORK)
            }
            Effect::Badge { tab, tools, awaits_approval, .. } => {
                let text = (tools > 0).then(|| tools.to_string());
                let colour = if awaits_approval { BADGE_WAITING } else { BADGE_READY };
                action::set_badge(Some(tab), text.as_deref(), colour);
            }
            Effect::ShowWork(titles) => show_work(&titles),
            Effect::ExamineScript(call, source) => {
                spawn_local(scripts::examine_proposal(call, source))
            }
            Effect::ListTabs => spawn_local(control::list_tabs()),
            Effect::Survey(ticket, tab) => spawn_local(control::survey(ticket, tab)),
            Effect::Release(tab) => control::release(tab),
            Effect::KeepControl(memory) => storage::keep_control(&memory),
            Effect::Inspect { tab, revision } => spawn_local(tabs::inspect(tab, revision)),
        }
    }

    #[inline(never)]
    fn touch(&mut self, permit: Permit, touch: Touch) {
        match touch {
            Touch::Order(provider, order) => add(&mut self.orders, provider, order),
            Touch::RetryServer(key) => _ = servers::tell(ToServers::Retry { key }),
            Touch::Thaw(tab) => spawn_local(tabs::thaw(tab)),
            Touch::Reload(tab) => spawn_local(tabs::reload(tab)),
            Touch::CheckArrival { call, tab } => spawn_local(tabs::check_arrival(call, tab)),
            Touch::ReadPageError(id, tab) => spawn_local(tabs::read_page_error(id, tab)),
            Touch::OpenTab { visit, url, container } => {
                spawn_local(tabs::open(visit, url, container))
            }
            Touch::CloseTab(tab) => spawn_local(tabs::close(tab)),
            Touch::Control(errand) => spawn_local(control::perform(permit, *errand)),
            Touch::InstallScript { installer, review, trusts_saves } => {
                spawn_local(scripts::install_approved(installer, *review, trusts_saves));
            }
        }
    }
}
