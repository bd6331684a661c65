//! The host that has the lock: it runs the servers that the config and the switches ask for.

use std::{collections::HashMap, fs::File, sync::Arc};

use interprocess::local_socket::tokio::{Listener, prelude::*};
use tabmux_protocol::{
    ServerKey,
    server::{FromServers, ServerState, ServerStatus, ServersStatus, ToServers},
};
use tokio::{
    sync::{
        mpsc::{self, UnboundedSender},
        watch,
    },
    task::JoinHandle,
    time::{MissedTickBehavior, interval, sleep},
};

use super::{
    Browser, channel,
    sign_in::{Attempt, News},
    switchboard::{BrowserId, Switchboard},
};
use crate::{
    account::Account,
    config::{ConfigFile, Entry, POLL, Spec, Switches},
    folder::Folder,
    launch::Surroundings,
    log::Log,
    oauth::Bearer,
    server::{Event, Server},
};

const OWN_BROWSER: BrowserId = BrowserId(0);

enum Input {
    Joined(BrowserId, UnboundedSender<FromServers>),
    Request(BrowserId, ToServers),
    Left(BrowserId),
    Server { key: ServerKey, run: u64, event: Event },
    SignIn(BrowserId, ServerKey, News),
}

/// A server that is switched on. Dropping this stops it.
struct Run {
    /// Tells its events from those of an earlier run that is still ending.
    number: u64,
    spec: Spec,
    state: ServerState,
    detail: Option<String>,
    log: Log,
    nudges: watch::Sender<()>,
    bearer: Option<Arc<Bearer>>,
}

struct Holder {
    folder: Folder,
    config: ConfigFile,
    switches: Switches,
    surroundings: Arc<Surroundings>,
    board: Switchboard,
    runs: HashMap<ServerKey, Run>,
    /// The task of each key's latest run, which may be stopping.
    tasks: HashMap<ServerKey, JoinHandle<()>>,
    /// Each key's latest from the panel, and why it failed.
    sign_ins: HashMap<ServerKey, (Attempt, Option<String>)>,
    last_run: u64,
    inputs: UnboundedSender<Input>,
}

pub async fn run(folder: Folder, lock: File, mut browser: Browser) {
    let (inputs, mut inbox) = mpsc::unbounded_channel();
    // Without the socket this browser is still served, and the others say that they are not.
    let door =
        channel::listen(&folder).map(|listener| tokio::spawn(admit(listener, inputs.clone())));
    let mut holder = Holder {
        config: ConfigFile::open(folder.clone()),
        switches: Switches::load(&folder),
        surroundings: Arc::new(Surroundings::new(folder.base().to_owned(), lock)),
        board: Switchboard::default(),
        runs: HashMap::new(),
        tasks: HashMap::new(),
        sign_ins: HashMap::new(),
        last_run: 0,
        inputs,
        folder,
    };
    holder.reconcile();
    holder.board.join(OWN_BROWSER, browser.news);

    let mut tick = interval(POLL);
    tick.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            request = browser.requests.recv() => match request {
                Some(request) => holder.handle(Input::Request(OWN_BROWSER, request)),
                None => break,
            },
            Some(input) = inbox.recv() => holder.handle(input),
            // New log lines go out at this pace too, however fast they come.
            _ = tick.tick() => if holder.config.poll() { holder.reconcile() } else { holder.publish() },
        }
    }

    if let Ok(door) = door {
        door.abort();
    }
    drop((inbox, holder.board, holder.runs));
    futures::future::join_all(holder.tasks.into_values()).await;
}

async fn admit(listener: Listener, inputs: UnboundedSender<Input>) {
    for browser in (OWN_BROWSER.0 + 1..).map(BrowserId) {
        let Ok(stream) = listener.accept().await else {
            sleep(POLL).await;
            continue;
        };
        let inputs = inputs.clone();
        tokio::spawn(async move {
            let mut channel: channel::ToFollower = channel::greet(stream).await.ok()?;
            inputs.send(Input::Joined(browser, channel.outgoing)).ok()?;
            while let Some(request) = channel.incoming.recv().await {
                inputs.send(Input::Request(browser, request)).ok()?;
            }
            inputs.send(Input::Left(browser)).ok()
        });
    }
}

impl Holder {
    fn handle(&mut self, input: Input) {
        match input {
            Input::Joined(browser, news) => self.board.join(browser, news),
            Input::Left(browser) => self.board.leave(browser),
            Input::Request(browser, ToServers::Order { key, order }) => {
                self.board.order(browser, &key, order)
            }
            Input::Request(_, ToServers::Restart { key }) => self.restart(&key),
            Input::Request(_, ToServers::Retry { key }) => {
                self.runs.get(&key).iter().for_each(|run| run.nudges.send_replace(()));
            }
            Input::Request(browser, ToServers::SignIn { key, on }) => {
                self.sign_in(browser, key, on)
            }
            Input::SignIn(browser, _, News::Open(url)) => {
                self.board.send(browser, FromServers::OpenSignIn { url })
            }
            Input::SignIn(_, key, News::Ended(failure)) => {
                self.sign_ins.entry(key).and_modify(|(_, latest)| *latest = failure);
                self.publish();
            }
            Input::Request(_, ToServers::Switch { key, on }) => self.switch(&key, on),
            Input::Server { key, run, event } => {
                if self.runs.get(&key).is_some_and(|current| current.number == run) {
                    self.hear(&key, event);
                }
            }
        }
    }

    fn restart(&mut self, key: &ServerKey) {
        self.runs.remove(key);
        self.reconcile();
    }

    fn sign_in(&mut self, browser: BrowserId, key: ServerKey, on: bool) {
        let Some(run) = self.runs.get(&key) else { return };
        let account = Account::of(self.folder.clone(), &key, &run.spec.target);
        // An earlier attempt may hold the port that this one needs.
        self.sign_ins.remove(&key);
        let (inputs, own_key) = (self.inputs.clone(), key.clone());
        let tell = move |news| _ = inputs.send(Input::SignIn(browser, own_key.clone(), news));
        self.sign_ins.insert(key, (Attempt::start(account, on, tell), None));
    }

    fn switch(&mut self, key: &ServerKey, on: bool) {
        let Some(entry) = self.config.entries.iter().find(|entry| entry.key == *key) else {
            return;
        };
        if let Err(error) = self.switches.set(entry, on, &self.config.entries, &self.folder) {
            self.config.error =
                Some(format!("The switch of \"{key}\" cannot be remembered: {error}."));
        }
        self.reconcile();
    }

    fn hear(&mut self, key: &ServerKey, event: Event) {
        match event {
            Event::Tools(mut tools) => {
                tools.retain(|tool| self.runs[key].spec.tools.admits(&tool.name));
                self.board.set_tools(key, tools);
            }
            Event::Library(library) => self.board.set_library(key, library),
            Event::Report(report) => self.board.report(key, report),
            Event::Running(orders) => {
                self.set_state(key, ServerState::Running, None);
                self.board.open(key, orders);
            }
            Event::Starting => self.set_state(key, ServerState::Starting, None),
            Event::Failed(why) => self.set_state(key, ServerState::Failed, Some(why)),
            Event::SignInChanged => {
                self.sign_ins.retain(|other, (_, failure)| other != key || failure.is_none());
                self.restart(key);
            }
            Event::Refused(why) => self.set_state(key, ServerState::Off, Some(why)),
        }
    }

    fn set_state(&mut self, key: &ServerKey, state: ServerState, detail: Option<String>) {
        if let Some(run) = self.runs.get_mut(key) {
            (run.state, run.detail) = (state, detail);
        }
        self.board.retain(|open| open != key);
        self.publish();
    }

    /// Stops and starts servers until those that run are those that should.
    fn reconcile(&mut self) {
        let on = self.config.entries.iter().filter(|entry| self.switches.is_on(entry));
        let wanted: HashMap<_, _> =
            on.map(|entry| (entry.key.clone(), entry.spec.clone())).collect();
        self.runs.retain(|key, run| wanted.get(key) == Some(&run.spec));
        self.board.retain(|key| self.runs.contains_key(key));
        self.sign_ins.retain(|key, _| wanted.contains_key(key));
        self.tasks.retain(|_, task| !task.is_finished());
        for (key, spec) in wanted {
            if !self.runs.contains_key(&key) {
                self.start(key, spec);
            }
        }
        self.publish();
    }

    fn start(&mut self, key: ServerKey, spec: Spec) {
        self.last_run += 1;
        let (number, log, (nudges, nudged)) = (self.last_run, Log::default(), watch::channel(()));
        let account = Account::of(self.folder.clone(), &key, &spec.target).ok();
        let bearer = account.map(|account| Arc::new(Bearer::new(account.vault, log.clone())));
        let (inputs, own_key) = (self.inputs.clone(), key.clone());
        let server = Server {
            key: key.clone(),
            spec: spec.clone(),
            bearer: bearer.clone(),
            surroundings: self.surroundings.clone(),
            log: log.clone(),
            emit: Arc::new(move |event| {
                inputs.send(Input::Server { key: own_key.clone(), run: number, event }).ok();
            }),
        };
        let earlier = self.tasks.remove(&key);
        let task = tokio::spawn(async move {
            // It may still hold a port or a file that the new one needs.
            if let Some(earlier) = earlier {
                earlier.await.ok();
            }
            server.supervise(nudged).await;
        });
        self.tasks.insert(key.clone(), task);
        self.runs.insert(
            key,
            Run { number, spec, state: ServerState::Starting, detail: None, log, nudges, bearer },
        );
    }

    fn publish(&mut self) {
        self.board.show(ServersStatus {
            config_path: self.folder.config().display().to_string(),
            config_error: self.config.error.clone(),
            servers: self.config.entries.iter().map(|entry| self.status_of(entry)).collect(),
        });
    }

    fn status_of(&self, entry: &Entry) -> ServerStatus {
        let (state, detail, log) = match self.runs.get(&entry.key) {
            Some(run) => (run.state, run.detail.clone(), run.log.lines()),
            None if self.switches.is_damaged(entry) => {
                let why = "Its stored switch cannot be read, so it is off until you switch it on.";
                (ServerState::Off, Some(why.to_owned()), Vec::new())
            }
            None if entry.enabled => (ServerState::Off, None, Vec::new()),
            None => (ServerState::Off, Some("Disabled in servers.json.".to_owned()), Vec::new()),
        };
        ServerStatus {
            key: entry.key.clone(),
            target: entry.spec.target.label(),
            shared: entry.share,
            state,
            detail,
            log,
            sign_in: self.runs.get(&entry.key).and_then(|run| run.bearer.as_ref()?.standing()),
            sign_in_error: self.sign_ins.get(&entry.key).and_then(|(_, failure)| failure.clone()),
        }
    }
}
