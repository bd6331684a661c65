//! Who is waiting for what. Commands choose their request ids alone, so the router gives each
//! request a new one for the browser and maps the answer back. Payloads pass through unparsed.

use std::collections::{BTreeMap, HashMap};

use tabmux_protocol::{
    RequestId,
    call::{Call, Reply},
    host::{FromHost, HostHello, ToHost},
    socket::{FromCommand, Greeting, ToCommand},
    text::shortened,
};
use tabmux_toolset::Catalog;
use tokio::sync::mpsc::UnboundedSender;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CommandId(u64);

struct Command {
    outbox: UnboundedSender<ToCommand>,
    has_greeted: bool,
    clients: Vec<String>,
    /// From the command's id to the browser's.
    in_flight: HashMap<RequestId, RequestId>,
}

impl Command {
    /// A command that has gone is about to be detached.
    fn send(&self, message: ToCommand) {
        self.outbox.send(message).ok();
    }
}

pub struct Router {
    hello: HostHello,
    to_browser: UnboundedSender<FromHost>,
    greeting: Option<Greeting>,
    catalog: Catalog,
    commands: BTreeMap<CommandId, Command>,
    /// From the browser's id to the command and its id.
    askers: HashMap<RequestId, (CommandId, RequestId)>,
    last_command: u64,
    last_request: RequestId,
}

impl Router {
    /// Greets the browser.
    pub fn new(hello: HostHello, to_browser: UnboundedSender<FromHost>) -> Self {
        to_browser.send(FromHost::Hello(hello.clone())).ok();
        Self {
            hello,
            to_browser,
            greeting: None,
            catalog: Catalog::default(),
            commands: BTreeMap::new(),
            askers: HashMap::new(),
            last_command: 0,
            last_request: RequestId::default(),
        }
    }

    pub fn attach(&mut self, outbox: UnboundedSender<ToCommand>) -> CommandId {
        self.last_command += 1;
        let id = CommandId(self.last_command);
        let command =
            Command { outbox, has_greeted: false, clients: Vec::new(), in_flight: HashMap::new() };
        self.commands.insert(id, command);
        id
    }

    /// Cancels all that the command had in flight.
    pub fn detach(&mut self, id: CommandId) {
        let Some(command) = self.commands.remove(&id) else { return };
        for request in command.in_flight.into_values() {
            self.askers.remove(&request);
            self.tell_browser(FromHost::Cancel(request));
        }
        if !command.clients.is_empty() {
            self.announce_clients();
        }
    }

    pub fn tell_command(&self, to: CommandId, message: ToCommand) {
        self.commands.get(&to).inspect(|command| command.send(message));
    }

    /// Closes every command's queue.
    pub fn close(&mut self) {
        self.askers.clear();
        self.commands.clear();
    }

    pub fn hear_command(&mut self, from: CommandId, message: FromCommand) {
        let Some(command) = self.commands.get_mut(&from) else { return };
        let mut admit = |own_id| {
            self.last_request.advance();
            command.in_flight.insert(own_id, self.last_request);
            self.askers.insert(self.last_request, (from, own_id));
            self.last_request
        };
        match message {
            FromCommand::Call(call) => {
                let id = admit(call.id);
                // A resource's URI is as private as an argument.
                let name =
                    || call.operation.arguments().map(|_| shortened(call.operation.target(), 80));
                tracing::debug!(id = id.0, command = from.0, name = ?name(), "a call has come");
                self.tell_browser(FromHost::Call(Call { id, ..call }));
            }
            FromCommand::Request { id, request } => {
                let id = admit(id);
                self.tell_browser(FromHost::Request { id, request });
            }
            FromCommand::Cancel(own_id) => {
                if let Some(id) = command.in_flight.remove(&own_id) {
                    self.askers.remove(&id);
                    self.tell_browser(FromHost::Cancel(id));
                }
            }
            FromCommand::Hello => {
                command.has_greeted = true;
                let greeting = self.greeting.clone().map(ToCommand::Hello);
                let parts =
                    self.catalog.snapshot().into_iter().filter(|part| *part != Default::default());
                let catalog = parts.map(ToCommand::Catalog);
                greeting.into_iter().chain(catalog).for_each(|message| command.send(message));
            }
            FromCommand::Clients(names) => {
                tracing::info!(command = from.0, clients = ?names, "a command serves these clients");
                command.clients = names;
                self.announce_clients();
            }
        }
    }

    pub fn hear_browser(&mut self, message: ToHost) {
        match message {
            ToHost::Hello(browser) => {
                tracing::info!(version = ?browser.version, protocol = browser.protocol, "the extension has greeted");
                let greeting = Greeting {
                    browser,
                    host: self.hello.clone(),
                    browser_process: parent_process(),
                };
                self.greeting = Some(greeting.clone());
                self.broadcast(|| ToCommand::Hello(greeting.clone()));
            }
            ToHost::Catalog(change) => {
                self.broadcast(|| ToCommand::Catalog(change.clone()));
                self.catalog.apply(change);
            }
            ToHost::Update { id, update } => {
                if let Some(&(command, id)) = self.askers.get(&id) {
                    self.commands[&command].send(ToCommand::Update { id, update });
                }
            }
            ToHost::Reply(reply) => {
                let failure = reply.outcome.as_ref().err().map(|failure| failure.kind);
                tracing::debug!(id = reply.id.0, ?failure, "a call has ended");
                self.finish(reply.id, |id| ToCommand::Reply(Reply { id, ..reply }))
            }
            ToHost::Answer { id, answer } => self.finish(id, |id| ToCommand::Answer { id, answer }),
            ToHost::Servers(_) => {
                tracing::warn!("skipped an order to local servers, which do not run")
            }
        }
    }

    fn finish(&mut self, id: RequestId, message: impl FnOnce(RequestId) -> ToCommand) {
        if let Some((command, own_id)) = self.askers.remove(&id)
            && let Some(command) = self.commands.get_mut(&command)
        {
            command.in_flight.remove(&own_id);
            command.send(message(own_id));
        } else {
            tracing::debug!(id = id.0, "nobody waits for an answer any more");
        }
    }

    fn broadcast(&self, message: impl Fn() -> ToCommand) {
        let listening = self.commands.values().filter(|command| command.has_greeted);
        listening.for_each(|command| command.send(message()));
    }

    fn announce_clients(&self) {
        let names = self.commands.values().flat_map(|command| command.clients.clone());
        self.tell_browser(FromHost::Clients(names.collect()));
    }

    /// If the browser has gone, the host is about to end.
    fn tell_browser(&self, message: FromHost) {
        self.to_browser.send(message).ok();
    }
}

#[cfg(unix)]
fn parent_process() -> Option<u32> {
    Some(std::os::unix::process::parent_id())
}

#[cfg(windows)]
fn parent_process() -> Option<u32> {
    None
}
