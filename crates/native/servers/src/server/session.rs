//! One connection to a server, from its start to its failure.

use std::{collections::HashMap, convert::Infallible, future::pending, time::Duration};

use anyhow::{Result, anyhow, bail};
use futures::{StreamExt, stream::FuturesUnordered};
use rmcp::{Peer, RoleClient};
use tabmux_protocol::{
    Json, ServerKey,
    provider::{Order, Outcome, Report, Run},
};
use tokio::{
    sync::{
        mpsc::{self, UnboundedReceiver},
        oneshot, watch,
    },
    time::{Instant, sleep, timeout},
};

use super::{
    Event, Server, calls,
    connect::connect,
    health::{self, Load},
    listener::Listener,
    lists,
};
use crate::{
    launch::Process,
    link::{Cause, Fault},
};

/// What a session leaves for its supervisor, however it ends.
#[derive(Default)]
pub struct Remains {
    pub process: Option<Process>,
    pub running_since: Option<Instant>,
}

pub async fn run(server: &Server, remains: &mut Remains) -> Result<Infallible> {
    let listener = Listener::new(server.emit.clone(), server.log.clone());
    let limit = server.spec.timeout;
    let start = async {
        let connection = connect(server, &listener, &mut remains.process).await?;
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
    remains.running_since = Some(Instant::now());
    server.bearer.iter().for_each(|bearer| bearer.note_admission());
    (server.emit)(Event::Running(orders));
    (server.emit)(Event::Tools(tools));

    let peer = connection.peer().clone();
    let load = watch::Sender::default();
    let exit = async {
        match &mut remains.process {
            Some(process) => process.exit().await.ok(),
            None => pending().await,
        };
        // Its last answer may still be in the pipe.
        sleep(Duration::from_millis(100)).await;
    };
    let closed = Fault::new(Cause::Broken, "it closed the connection");
    tokio::select! {
        biased;
        fault = take_orders(inbox, &peer, &listener, &server.key, &load) => Err(fault.into()),
        never = lists::follow(&peer, &listener, limit) => match never {},
        _ = connection.waiting() => bail!(closed),
        () = exit => bail!(closed),
        Err(error) = health::watch(&peer, load.subscribe(), limit) => Err(error),
    }
}

/// Ends when a call has shown the session to be over.
async fn take_orders(
    mut inbox: UnboundedReceiver<Order>,
    peer: &Peer<RoleClient>,
    listener: &Listener,
    key: &ServerKey,
    load: &watch::Sender<Load>,
) -> Fault {
    let done = |call, outcome| (listener.emit)(Event::Report(Report::Done { call, outcome }));
    // The session is judged before the caller hears, so that their next call gets a new one.
    let perform = async |run: Run, cancelled| {
        let (outcome, ending) = match calls::perform(&run, peer, listener, cancelled).await {
            Some(Err(fault)) => {
                let ending =
                    if fault.casts_doubt() { health::second_opinion(peer).await } else { None };
                (
                    Some(calls::outcome_of(&fault, &run.operation, key)),
                    ending.filter(Fault::casts_doubt),
                )
            }
            outcome => (outcome.and_then(Result::ok), None),
        };
        (run.call, outcome, ending)
    };
    let mut running = FuturesUnordered::new();
    let mut wanted = HashMap::new();
    let mut abandoned = 0;
    loop {
        tokio::select! {
            Some(order) = inbox.recv() => match order {
                Order::Run(run) => {
                    let (keep, cancelled) = oneshot::channel();
                    wanted.insert(run.call, keep);
                    running.push(perform(run, cancelled));
                }
                Order::Cancel(call) => abandoned += u64::from(wanted.remove(&call).is_some()),
                Order::Ping(call) => done(call, Outcome::Returned(Json::of(&()))),
            },
            Some((call, outcome, ending)) = running.next() => {
                wanted.remove(&call);
                outcome.into_iter().for_each(|outcome| done(call, outcome));
                if let Some(fault) = ending {
                    return fault;
                }
            }
            else => return pending().await,
        }
        load.send_replace(Load { in_flight: wanted.len(), abandoned });
    }
}
