//! This proxy's part on the bus during one connection. Dropping it ends every question under way.

use std::{collections::HashMap, convert::Infallible, time::Duration};

use anyhow::Result;
use async_nats::Client;
use futures::{
    FutureExt, StreamExt,
    future::{AbortHandle, BoxFuture, abortable},
    stream::FuturesUnordered,
};
use tokio::{
    sync::{mpsc::UnboundedReceiver, oneshot},
    time::{MissedTickBehavior, interval},
};

use super::{
    Address, Order, lost_proxy,
    peers::{Due, Peers, QUESTION_LIFE, TICK},
    pieces::Stamp,
    post::{Arrival, Note, Place, Post},
};
use crate::{
    ids::{ProxyId, User},
    line::{Line, Outcome, Question, Unanswered},
    switchboard::Switchboard,
};

const SWEEP_INTERVAL: Duration = Duration::from_secs(10);

/// The proxy that asked, and its id for the question.
type Asker = (ProxyId, u64);

struct Session<'a> {
    post: Post<'a>,
    switchboard: &'a Switchboard,
    peers: Peers,
    /// This proxy's questions to others.
    asked: HashMap<u64, (ProxyId, oneshot::Sender<Outcome>)>,
    /// Their questions to its workers.
    serving: HashMap<Asker, AbortHandle>,
    answers: FuturesUnordered<BoxFuture<'static, (Asker, User, Outcome)>>,
}

pub async fn run(
    client: &Client,
    switchboard: &Switchboard,
    mut orders: UnboundedReceiver<Order>,
) -> Result<Infallible> {
    let mut session = Session {
        post: Post::open(client).await?,
        switchboard,
        peers: Peers::default(),
        asked: HashMap::new(),
        serving: HashMap::new(),
        answers: FuturesUnordered::new(),
    };
    let (mut ticks, mut sweeps) = (interval(TICK), interval(SWEEP_INTERVAL));
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            Some(order) = orders.recv() => session.obey(order).await?,
            arrival = session.post.receive() => session.take(arrival?).await?,
            Some((asker, user, outcome)) = session.answers.next() => {
                if session.serving.remove(&asker).is_some() {
                    session.answer(asker, user, outcome).await?;
                }
            }
            _ = ticks.tick() => session.check_peers().await?,
            _ = sweeps.tick() => session.sweep(),
        }
    }
}

impl Session<'_> {
    async fn obey(&mut self, order: Order) -> Result<()> {
        match order {
            Order::Survey(user) => {
                self.post.enter(Place::Followers(user)).await?;
                self.post.send(Place::Holders(user), &Note::Survey(user)).await
            }
            Order::Announce(user) => {
                let holding = self.switchboard.holding(user);
                if holding.seats.is_empty() {
                    self.post.leave(Place::Holders(user));
                } else {
                    self.post.enter(Place::Holders(user)).await?;
                }
                self.post.send(Place::Followers(user), &Note::Holding(user, holding)).await
            }
            Order::Ask(id, Address { proxy, user, seat }, (question, reply)) => {
                let Some(seen) = self.peers.clock(proxy) else {
                    reply.send(Err(Unanswered::Undelivered)).ok();
                    return Ok(());
                };
                self.asked.insert(id, (proxy, reply));
                let note = Note::Ask { id, user, seat, question, seen };
                self.post.send(Place::Proxy(proxy), &note).await
            }
            Order::Withdraw(id) => match self.asked.remove(&id) {
                Some((proxy, _)) => self.post.send(Place::Proxy(proxy), &Note::Withdraw(id)).await,
                None => Ok(()),
            },
            Order::Cancel(user, key) => {
                self.post.send(Place::Followers(user), &Note::Cancel(user, key)).await
            }
        }
    }

    async fn take(&mut self, arrival: Arrival) -> Result<()> {
        match arrival {
            Arrival::From(Stamp { from, clock, .. }, note) => {
                if matches!(note, Some(Note::Holding(..) | Note::Ask { .. })) {
                    self.peers.rely_on(from);
                }
                if self.peers.heard(from, clock) {
                    self.switchboard.set_silent(from, false);
                }
                if let Some(note) = note {
                    self.read(from, note).await?;
                }
            }
            Arrival::NoHolder(user) => self.switchboard.found_no_holder(user),
            Arrival::NoProxy(proxy, question) => {
                let returned = self.asked.remove(&question);
                self.forget(proxy);
                if let Some((_, reply)) = returned {
                    reply.send(Err(Unanswered::Undelivered)).ok();
                }
            }
        }
        Ok(())
    }

    async fn read(&mut self, from: ProxyId, note: Note) -> Result<()> {
        match note {
            Note::Survey(user) => self.tell_holding(from, user).await?,
            Note::Holding(user, mut holding) => {
                holding.others.retain(|other| *other != self.post.id);
                self.switchboard.hear(from, user, holding);
            }
            Note::Cancel(user, key) => {
                self.switchboard.cancel_here(user, key);
            }
            Note::Ask { id, user, seat, question, seen } => {
                let age = Duration::from_millis(self.post.clock().saturating_sub(seen));
                match self.switchboard.own_line(user, seat).filter(|_| age < QUESTION_LIFE) {
                    Some(line) => self.serve((from, id), user, line, question),
                    None => self.answer((from, id), user, Err(Unanswered::Undelivered)).await?,
                }
            }
            Note::Answer(id, outcome) => {
                if self.asked.get(&id).is_some_and(|(proxy, _)| *proxy == from)
                    && let Some((_, reply)) = self.asked.remove(&id)
                {
                    reply.send(outcome).ok();
                }
            }
            Note::Withdraw(id) => {
                self.serving.remove(&(from, id)).iter().for_each(AbortHandle::abort)
            }
            Note::Ping => self.post.send(Place::Proxy(from), &Note::Pong).await?,
            Note::Pong => {}
        }
        Ok(())
    }

    fn serve(&mut self, asker: Asker, user: User, line: Line, question: Question) {
        let (answer, handle) = abortable(async move { line.ask(question).await });
        self.serving.insert(asker, handle);
        let answer = answer.map(move |it| (asker, user, it.unwrap_or_else(|_| Err(lost_proxy()))));
        self.answers.push(answer.boxed());
    }

    async fn answer(&mut self, (proxy, id): Asker, user: User, outcome: Outcome) -> Result<()> {
        // The asker is about to try again, and must know better by then.
        if matches!(outcome, Err(Unanswered::Undelivered)) {
            self.tell_holding(proxy, user).await?;
        }
        self.post.send(Place::Proxy(proxy), &Note::Answer(id, outcome)).await
    }

    async fn tell_holding(&mut self, proxy: ProxyId, user: User) -> Result<()> {
        let holding = self.switchboard.holding(user);
        self.post.send(Place::Proxy(proxy), &Note::Holding(user, holding)).await
    }

    async fn check_peers(&mut self) -> Result<()> {
        for (proxy, due) in self.peers.tick() {
            match due {
                Due::Ping => self.post.send(Place::Proxy(proxy), &Note::Ping).await?,
                Due::Gone => self.forget(proxy),
                // It is told how each question ended, in case it returns.
                Due::Silent => {
                    self.switchboard.set_silent(proxy, true);
                    let served = self.serving.iter().filter(|((asker, _), _)| *asker == proxy);
                    served.for_each(|(_, question)| question.abort());
                    let asked = self.asked.extract_if(|_, (holder, _)| *holder == proxy);
                    for id in asked.map(|(id, _)| id).collect::<Vec<_>>() {
                        self.post.send(Place::Proxy(proxy), &Note::Withdraw(id)).await?;
                    }
                }
            }
        }
        Ok(())
    }

    fn forget(&mut self, proxy: ProxyId) {
        if self.peers.remove(proxy) {
            self.switchboard.forget(proxy);
            self.asked.retain(|_, (holder, _)| *holder != proxy);
            let served = self.serving.extract_if(|(asker, _), _| *asker == proxy);
            served.for_each(|(_, question)| question.abort());
        }
    }

    fn sweep(&mut self) {
        let (idle, mut needed) = self.switchboard.sweep();
        for user in idle {
            self.post.leave(Place::Followers(user));
        }
        needed.extend(self.asked.values().map(|(holder, _)| *holder));
        needed.extend(self.serving.keys().map(|(asker, _)| *asker));
        self.peers.retain(|proxy| needed.contains(&proxy));
        self.post.sweep();
    }
}
