//! Drains the inbox, runs the hub, and hands out its effects.

use gloo_timers::callback::Timeout;
use js_sys::Date;
use tabmux_browser::damage;
use tabmux_hub::{Client, Effect, Event, Hub, LinkId};
use tabmux_protocol::{Timestamp, panel::ToPanel};

use crate::{
    effects, host,
    inbox::{self, Mail},
    lesson, panels, requests, scripts, servers, tabs,
};

pub async fn run(hub: Hub) {
    let mut worker = Worker { hub, alarm: None };
    loop {
        inbox::has_mail().await;
        worker.take_turn();
    }
}

struct Worker {
    hub: Hub,
    /// With when it goes off.
    alarm: Option<(Timestamp, Timeout)>,
}

#[derive(Default)]
struct Turn {
    events: Vec<Event>,
    answers: Vec<Effect>,
    afterwards: Vec<Box<dyn FnOnce()>>,
    have_scripts_changed: bool,
    is_woken: bool,
}

impl Worker {
    fn take_turn(&mut self) {
        let mut turn = Turn::default();
        while let Some(mail) = inbox::take() {
            turn.sort(mail);
        }
        self.alarm.take_if(|_| turn.is_woken);
        let mut effects = self.hub.handle(Date::now(), turn.events);
        effects.extend(turn.answers);
        self.set_alarm();
        // Before the effects: a tab must be listened to by the time it is inspected.
        let watched: Vec<_> = self.hub.watched_tabs().collect();
        tabs::watch(&watched, self.hub.watches_all_tabs());
        effects::perform(effects);
        if turn.have_scripts_changed && panels::any_open() {
            panels::broadcast(ToPanel::Scripts(scripts::view()));
        }
        turn.afterwards.into_iter().for_each(|step| step());
        if !watched.is_empty() || panels::any_open() {
            host::keep_looking();
        }
    }

    /// An earlier alarm is left to run out: most calls end long before their deadline.
    fn set_alarm(&mut self) {
        let is_set_for = |wake| self.alarm.as_ref().is_some_and(|(due, _)| *due <= wake);
        if let Some(wake) = self.hub.next_wake().filter(|wake| !is_set_for(*wake)) {
            let delay = (wake - Date::now()).ceil() as u32;
            self.alarm = Some((wake, Timeout::new(delay, || inbox::post(Mail::Wake))));
        }
    }
}

impl Turn {
    /// As in the hub, what a start does not need is kept from being inlined.
    fn sort(&mut self, mail: Mail) {
        match mail {
            Mail::Hub(event) => {
                self.observe(&event);
                self.events.push(event);
            }
            Mail::HostRequest(link, id, request) => {
                self.events.extend(requests::from_host(link, id, request));
            }
            Mail::PanelRequest(link, id, request) => {
                self.events.extend(requests::from_panel(link, id, request));
            }
            Mail::Answer(asker, answer) => self.answers.push(Effect::Answer(asker, answer)),
            Mail::Servers(message) => servers::receive(message),
            Mail::ScriptsChanged => self.have_scripts_changed = true,
            Mail::Afterwards(step) => self.afterwards.push(step),
            Mail::Wake => self.is_woken = true,
        }
    }

    /// Some of the hub's events concern the adapters too.
    fn observe(&mut self, event: &Event) {
        match *event {
            Event::Cancel(cancelled) => requests::withdraw(|asker| asker == cancelled),
            Event::ClientLeft(client @ Client::Host(_)) => {
                requests::withdraw(|asker| asker.client == client);
            }
            Event::PanelJoined { link, .. } => self.afterwards.push(Box::new(move || brief(link))),
            _ => {}
        }
    }
}

/// Tells a new panel what the hub does not know.
fn brief(panel: LinkId) {
    let news = [
        ToPanel::Host(host::status()),
        ToPanel::Servers(servers::status()),
        ToPanel::Scripts(scripts::view()),
        ToPanel::Damage(damage::all()),
        ToPanel::Lesson(lesson::current()),
    ];
    panels::send(panel, news);
    host::connect();
}
