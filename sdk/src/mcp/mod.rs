//! The worker's MCP client: one connection to each server, shared by all of a user's tabs.

mod connection;
mod transport;

use serde_json::{Map, Value, json};
use tabmux_protocol::Timestamp;

use crate::turn::{Effect, ExchangeId, HttpNews, Owner, PortId, Ticket, Turn, earliest};

use connection::{Connection, respond};
use transport::Target;

const MAX_CONNECTIONS: usize = 32;

#[derive(Default)]
pub struct Servers {
    connections: Vec<Connection>,
    /// Which tab uses which connection, in the order of asking.
    uses: Vec<(PortId, u32)>,
    last_id: u32,
}

impl Servers {
    pub fn connect(
        &mut self,
        turn: &mut Turn,
        (ticket, owner): (Ticket, Option<Owner>),
        url: String,
        headers: &Map<String, Value>,
    ) {
        match Target::new(url, headers).and_then(|target| self.connection_to(target, owner)) {
            Ok(connection) => {
                connection.join(turn, ticket);
                let pair = (ticket.port, connection.id);
                self.uses.retain(|other| *other != pair);
                self.uses.push(pair);
            }
            Err(error) => {
                turn.emit(Effect::Answer(
                    ticket,
                    json!({ "type": "/#/mcp/connected", "error": error }),
                ));
            }
        }
    }

    pub fn request(
        &mut self,
        turn: &mut Turn,
        ticket: Ticket,
        name: Option<&str>,
        request_id: Value,
        payload: Value,
    ) {
        let used =
            self.uses.iter().rev().find(|(port, id)| *port == ticket.port && is_named(*id, name));
        match self
            .connections
            .iter_mut()
            .find(|connection| used.is_some_and(|(_, id)| *id == connection.id))
        {
            Some(connection) => connection.request(turn, ticket, request_id, payload),
            None => {
                let error = "This tab has no such MCP connection: connect first.";
                respond(turn, ticket, &request_id, Err(error));
            }
        }
    }

    pub fn cancel(&mut self, turn: &mut Turn, port: PortId, request_id: &Value) {
        for connection in &mut self.connections {
            connection.cancel(turn, port, Some(request_id));
        }
    }

    /// Leaves the named connection, or all. The last tab to leave one closes it.
    pub fn leave(&mut self, turn: &mut Turn, port: PortId, name: Option<&str>) {
        self.uses.retain(|(user, id)| *user != port || !is_named(*id, name));
        self.connections.retain_mut(|connection| {
            !is_named(connection.id, name) || connection.leave(turn, port)
        });
    }

    /// The tab has its first owner, and so have the connections that it made before.
    pub fn adopt(&mut self, port: PortId, owner: &Owner) {
        for connection in &mut self.connections {
            if self.uses.contains(&(port, connection.id)) {
                connection.owner.get_or_insert_with(|| owner.clone());
            }
        }
    }

    pub fn on_http(&mut self, turn: &mut Turn, exchange: ExchangeId, news: HttpNews) {
        if let Some(connection) =
            self.connections.iter_mut().find(|own| own.id == exchange.connection)
        {
            connection.on_http(turn, exchange, news);
        }
        self.drop_unused();
    }

    pub fn tick(&mut self, turn: &mut Turn) {
        for connection in &mut self.connections {
            connection.tick(turn);
        }
        self.drop_unused();
    }

    pub fn deadline(&self) -> Option<Timestamp> {
        earliest(self.connections.iter().map(Connection::deadline))
    }

    fn connection_to(
        &mut self,
        target: Target,
        owner: Option<Owner>,
    ) -> Result<&mut Connection, String> {
        let count = self.connections.len();
        let is_wanted = |own: &Connection| *own.target() == target && own.owner == owner;
        let index = self.connections.iter().position(is_wanted).unwrap_or(count);
        if index == MAX_CONNECTIONS {
            return Err(format!("The worker already has {MAX_CONNECTIONS} MCP connections."));
        }
        if index == count {
            self.last_id += 1;
            self.connections.push(Connection::new(self.last_id, target, owner));
        }
        Ok(&mut self.connections[index])
    }

    /// Those that never opened.
    fn drop_unused(&mut self) {
        self.connections.retain(Connection::is_used);
        self.uses.retain(|(_, id)| self.connections.iter().any(|connection| connection.id == *id));
    }
}

fn connection_name(id: u32) -> String {
    format!("mcp-{id}")
}

fn is_named(id: u32, name: Option<&str>) -> bool {
    name.is_none_or(|name| name == connection_name(id))
}
