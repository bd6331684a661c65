//! The subjects, and the notes that travel on them.

use std::collections::{HashMap, hash_map::Entry};

use anyhow::{Context, Result};
use async_nats::{Client, StatusCode, Subscriber};
use futures::{
    StreamExt,
    stream::{AbortHandle, Abortable, SelectAll, abortable},
};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::pieces::{self, Assembly, Stamp};
use crate::{
    ids::{ProxyId, RequestKey, User, serial},
    line::{Outcome, Question},
    roster::Holding,
};

/// A change to the notes that an earlier proxy would misread takes a new version.
const ROOT: &str = "tabmux.v1";

#[derive(Serialize, Deserialize)]
pub enum Note {
    Survey(User),
    Holding(User, Holding),
    Cancel(User, RequestKey),
    Ask {
        id: u64,
        user: User,
        seat: u64,
        question: Question,
        /// The receiver's clock as the sender last saw it, which dates the note with no shared time.
        seen: u64,
    },
    Answer(u64, Outcome),
    Withdraw(u64),
    Ping,
    Pong,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    /// The proxies that hold a worker of the user.
    Holders(User),
    /// Those, and the ones that serve a client of theirs.
    Followers(User),
    Proxy(ProxyId),
}

impl Place {
    fn subject(self) -> String {
        match self {
            Self::Holders(User(user)) => format!("{ROOT}.holders.{user:x}"),
            Self::Followers(User(user)) => format!("{ROOT}.followers.{user:x}"),
            Self::Proxy(ProxyId(proxy)) => format!("{ROOT}.proxy.{proxy:x}.notes"),
        }
    }
}

pub enum Arrival {
    /// With no note, a piece of one, which is a sign of life all the same.
    From(Stamp, Option<Note>),
    NoHolder(User),
    /// With the id of the question that came back, if it was one.
    NoProxy(ProxyId, u64),
}

pub struct Post<'a> {
    pub id: ProxyId,
    client: &'a Client,
    opened: Instant,
    incoming: SelectAll<Abortable<Subscriber>>,
    subscriptions: HashMap<Place, AbortHandle>,
    assembly: Assembly,
}

impl<'a> Post<'a> {
    pub async fn open(client: &'a Client) -> Result<Self> {
        let id = ProxyId::random();
        let own = client.subscribe(format!("{ROOT}.proxy.{:x}.>", id.0)).await?;
        Ok(Self {
            id,
            client,
            opened: Instant::now(),
            incoming: SelectAll::from_iter([abortable(own).0]),
            subscriptions: HashMap::new(),
            assembly: Assembly::default(),
        })
    }

    pub fn clock(&self) -> u64 {
        self.opened.elapsed().as_millis() as u64
    }

    pub async fn enter(&mut self, place: Place) -> Result<()> {
        if let Entry::Vacant(vacancy) = self.subscriptions.entry(place) {
            let (subscriber, handle) = abortable(self.client.subscribe(place.subject()).await?);
            self.incoming.push(subscriber);
            vacancy.insert(handle);
        }
        Ok(())
    }

    pub fn leave(&mut self, place: Place) {
        if let Some(subscription) = self.subscriptions.remove(&place) {
            subscription.abort();
        }
    }

    pub async fn send(&mut self, place: Place, note: &Note) -> Result<()> {
        // NATS answers on the reply subject if nobody listens, so that names what was sent where.
        let question = if let Note::Ask { id, .. } = note { *id } else { 0 };
        let sent = match place {
            Place::Holders(User(user)) => Some(format!("user.{user:x}.0")),
            Place::Proxy(ProxyId(proxy)) => Some(format!("proxy.{proxy:x}.{question}")),
            Place::Followers(_) => None,
        };
        let stamp = Stamp { from: self.id, clock: self.clock(), serial: serial() };
        for piece in pieces::cut(stamp, &serde_json::to_vec(note)?, self.client.max_payload()) {
            match &sent {
                Some(sent) => {
                    let reply = format!("{ROOT}.proxy.{:x}.{sent}", self.id.0);
                    self.client.publish_with_reply(place.subject(), reply, piece.into()).await?;
                }
                None => self.client.publish(place.subject(), piece.into()).await?,
            }
        }
        Ok(())
    }

    /// Loses nothing if it is dropped.
    pub async fn receive(&mut self) -> Result<Arrival> {
        loop {
            let message = self.incoming.next().await.context("the NATS client has closed")?;
            let arrival = match message.status {
                Some(StatusCode::NO_RESPONDERS) => returned(&message.subject),
                _ => self.assembly.add(&message.payload).and_then(|(stamp, whole)| {
                    let note = whole.map(|whole| serde_json::from_slice(&whole)).transpose();
                    Some(Arrival::From(stamp, note.ok()?))
                }),
            };
            match arrival {
                Some(arrival) => return Ok(arrival),
                None => eprintln!("tabmux proxy: an unreadable message on {}", message.subject),
            }
        }
    }

    pub fn sweep(&mut self) {
        self.assembly.sweep();
    }
}

fn returned(subject: &str) -> Option<Arrival> {
    let mut tokens = subject.rsplit('.');
    let question = tokens.next()?.parse().ok()?;
    let id = u128::from_str_radix(tokens.next()?, 16).ok()?;
    Some(match tokens.next()? {
        "user" => Arrival::NoHolder(User(id)),
        _ => Arrival::NoProxy(ProxyId(id.try_into().ok()?), question),
    })
}
