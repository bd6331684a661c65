//! Joins proxies through core NATS, which stores nothing and delivers at most once.
//!
//! - `connect` reaches the server, and `post` carries notes of any size through it.
//! - `session` acts on them for as long as one connection lasts.
//! - `peers` knows which other proxies still answer.

mod connect;
mod peers;
mod pieces;
mod post;
mod session;

use std::{sync::Arc, time::Duration};

use anyhow::Result;
pub use connect::NatsOptions;
use tokio::{
    sync::{mpsc, oneshot},
    time::sleep,
};

use crate::{
    ids::{ProxyId, RequestKey, User, serial},
    line::{Asked, Outcome, Question, Unanswered},
    switchboard::Switchboard,
};

const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(500);

/// Of one worker.
#[derive(Clone, Copy)]
pub struct Address {
    pub proxy: ProxyId,
    pub user: User,
    pub seat: u64,
}

pub enum Order {
    /// Follow the user's news, and ask who holds their workers.
    Survey(User),
    /// Say what this proxy holds of the user.
    Announce(User),
    Ask(u64, Address, Asked),
    Withdraw(u64),
    Cancel(User, RequestKey),
}

/// To one session. It takes no order once that has ended.
#[derive(Clone)]
pub struct Link(mpsc::UnboundedSender<Order>);

impl Link {
    pub fn order(&self, order: Order) -> bool {
        self.0.send(order).is_ok()
    }

    pub async fn ask(&self, address: Address, question: Question) -> Outcome {
        struct Withdrawal<'a>(&'a Link, Option<u64>);
        impl Drop for Withdrawal<'_> {
            fn drop(&mut self) {
                if let Some(id) = self.1 {
                    self.0.order(Order::Withdraw(id));
                }
            }
        }
        let (id, (reply, answer)) = (serial(), oneshot::channel());
        if !self.order(Order::Ask(id, address, (question, reply))) {
            return Err(Unanswered::Undelivered);
        }
        let mut withdrawal = Withdrawal(self, Some(id));
        let outcome = answer.await;
        withdrawal.1.take();
        outcome.map_err(|_| lost_proxy())?
    }
}

fn lost_proxy() -> Unanswered {
    Unanswered::unknown("The link to the proxy that holds the browser was lost.")
}

/// Fails if the first connection does. After that it reconnects for ever.
pub async fn join(options: &NatsOptions, switchboard: Arc<Switchboard>) -> Result<()> {
    let (client, mut is_connected) = options.connect().await?;
    let link = |switchboard: &Switchboard| {
        let (link, orders) = mpsc::unbounded_channel();
        switchboard.gained_the_bus(Link(link));
        orders
    };
    let mut orders = link(&switchboard);
    tokio::spawn(async move {
        loop {
            let failure = tokio::select! {
                biased;
                _ = is_connected.changed() => None,
                Err(error) = session::run(&client, &switchboard, orders) => Some(error),
            };
            switchboard.lost_the_bus();
            eprintln!("tabmux proxy: lost the bus");
            if let Some(error) = failure {
                eprintln!("tabmux proxy: {error:#}");
                sleep(PAUSE_AFTER_FAILURE).await;
            }
            if is_connected.wait_for(|is_connected| *is_connected).await.is_err() {
                return;
            }
            orders = link(&switchboard);
            eprintln!("tabmux proxy: back on the bus");
        }
    });
    Ok(())
}
