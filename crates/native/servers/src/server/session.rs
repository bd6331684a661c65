//! One connection to a server, from its start to its failure.

use std::{collections::HashMap, convert::Infallible, fmt, future::pending, time::Duration};

use anyhow::{Context, Error, Result, anyhow, bail};
use futures::{StreamExt, stream::FuturesUnordered};
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::json;
use tabmux_protocol::{
    Json,
    provider::{Order, Outcome, Report},
};
use tokio::{
    sync::{
        mpsc::{self, UnboundedReceiver},
        oneshot, watch,
    },
    time::{sleep, timeout},
};

use super::{Event, Server, calls, connect::connect, listener::Listener, lists};
use crate::launch::Process;

const PING_WHEN_IDLE: Duration = Duration::from_secs(30);
/// An HTTP server that dies closes nothing, and a caller is waiting.
const PING_WHEN_BUSY: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct Closed;

impl fmt::Display for Closed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("it closed the connection")
    }
}

/// What the calls say about the server's health.
#[derive(Clone, Copy, Default, PartialEq)]
struct Load {
    in_flight: usize,
    /// Calls that ended without an answer.
    unanswered: u64,
}

pub async fn run(server: &Server, process: &mut Option<Process>) -> Result<Infallible> {
    let listener = Listener::new(server.emit.clone(), server.log.clone());
    let limit = server.spec.timeout;
    let start = async {
        let connection = connect(server, &listener, process).await?;
        let tools = lists::tools(&connection).await?;
        anyhow::Ok((connection, tools))
    };
    let (connection, tools) = timeout(limit, start).await.map_err(|_| {
        anyhow!(
            "it was not ready within {} s; raise \"timeoutSeconds\" if it needs longer",
            limit.as_secs()
        )
    })??;

    let (orders, inbox) = mpsc::unbounded_channel();
    (server.emit)(Event::Running(orders));
    (server.emit)(Event::Tools(tools));

    let peer = connection.peer().clone();
    let load = watch::Sender::default();
    let exit = async {
        match process {
            Some(process) => process.exit().await.ok(),
            None => pending().await,
        };
        // Its last answer may still be in the pipe.
        sleep(Duration::from_millis(100)).await;
    };
    tokio::select! {
        biased;
        never = take_orders(inbox, &peer, &listener, &load) => match never {},
        never = lists::follow(&peer, &listener) => match never {},
        _ = connection.waiting() => bail!(Closed),
        () = exit => bail!(Closed),
        Err(error) = check_health(&peer, load.subscribe(), limit) => Err(error),
    }
}

async fn take_orders(
    mut inbox: UnboundedReceiver<Order>,
    peer: &Peer<RoleClient>,
    listener: &Listener,
    load: &watch::Sender<Load>,
) -> Infallible {
    let done = |call, outcome| (listener.emit)(Event::Report(Report::Done { call, outcome }));
    let mut running = FuturesUnordered::new();
    let mut wanted = HashMap::new();
    let mut unanswered = 0;
    loop {
        tokio::select! {
            Some(order) = inbox.recv() => match order {
                Order::Run(run) => {
                    let (keep, cancelled) = oneshot::channel();
                    wanted.insert(run.call, keep);
                    running.push(async move { (run.call, calls::perform(run, peer, listener, cancelled).await) });
                }
                Order::Cancel(call) => unanswered += u64::from(wanted.remove(&call).is_some()),
                Order::Ping(call) => done(call, Outcome::Returned(Json::of(&()))),
            },
            Some((call, outcome)) = running.next() => {
                wanted.remove(&call);
                if let Some(outcome) = outcome {
                    unanswered += u64::from(matches!(outcome, Outcome::Failed(_)));
                    done(call, outcome);
                }
            }
            else => return pending().await,
        }
        load.send_replace(Load { in_flight: wanted.len(), unanswered });
    }
}

/// Ends when the server has hung or gone.
async fn check_health(
    peer: &Peer<RoleClient>,
    mut load: watch::Receiver<Load>,
    limit: Duration,
) -> Result<Infallible> {
    let has_ping = peer.peer_info().is_some_and(|info| info.protocol_version.has_initialize());
    let method = if has_ping { "ping" } else { "server/discover" };
    let mut unanswered = 0;
    loop {
        let stirred = load.wait_for(|load| load.in_flight > 0 || load.unanswered > unanswered);
        timeout(PING_WHEN_IDLE.min(limit), stirred).await.ok();
        timeout(PING_WHEN_BUSY, load.wait_for(|load| load.unanswered > unanswered)).await.ok();
        unanswered = load.borrow().unanswered;

        // A server with one thread answers nothing while it works, so it has hung only once a
        // caller has given up on it too.
        let hung = async {
            sleep(limit).await;
            load.wait_for(|load| load.in_flight == 0 || load.unanswered > unanswered).await.ok();
            sleep(PING_WHEN_BUSY).await;
        };
        tokio::select! {
            answer = peer.send_request(calls::request(method, json!({}))) => match answer {
                Ok(_) | Err(ServiceError::McpError(_)) => {}
                Err(error) => return Err(Error::new(error)).context("the connection broke"),
            },
            () = hung => bail!("it did not answer a ping for {} s", limit.as_secs()),
        }
    }
}
