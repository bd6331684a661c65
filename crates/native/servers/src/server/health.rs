//! Whether a session is still of use.

use std::{convert::Infallible, time::Duration};

use anyhow::{Result, bail};
use rmcp::{Peer, RoleClient};
use serde_json::json;
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use super::calls::request;
use crate::link::{Cause, Fault};

const PING_WHEN_IDLE: Duration = Duration::from_secs(30);
/// An HTTP server that dies closes nothing, and a caller is waiting.
const PING_WHEN_BUSY: Duration = Duration::from_secs(2);
/// A caller waits for this answer too.
const SECOND_OPINION: Duration = Duration::from_secs(1);

/// What the calls say about the server's health.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Load {
    pub in_flight: usize,
    /// Calls that their callers gave up on.
    pub abandoned: u64,
}

/// Asks for the list, which has worked in this session, to tell a lost session from one refused
/// request. Servers say that they have forgotten a session in too many ways to know them all.
pub async fn second_opinion(peer: &Peer<RoleClient>) -> Option<Fault> {
    let answer = timeout(SECOND_OPINION, peer.send_request(request("tools/list", json!({})))).await;
    answer.ok()?.err().map(Fault::from)
}

/// Ends when the server has hung or gone.
pub async fn watch(
    peer: &Peer<RoleClient>,
    mut load: watch::Receiver<Load>,
    limit: Duration,
) -> Result<Infallible> {
    let has_ping = peer.peer_info().is_some_and(|info| info.protocol_version.has_initialize());
    let method = if has_ping { "ping" } else { "server/discover" };
    let (mut abandoned, mut rest) = (0, Duration::ZERO);
    loop {
        let stirred = load.wait_for(|load| load.in_flight > 0 || load.abandoned > abandoned);
        timeout(PING_WHEN_IDLE.min(limit), stirred).await.ok();
        timeout(PING_WHEN_BUSY, load.wait_for(|load| load.abandoned > abandoned)).await.ok();
        abandoned = load.borrow().abandoned;

        // A server with one thread answers nothing while it works, so it has hung only once a
        // caller has given up on it too.
        let hung = async {
            sleep(limit).await;
            load.wait_for(|load| load.in_flight == 0 || load.abandoned > abandoned).await.ok();
            sleep(PING_WHEN_BUSY).await;
        };
        let fault = tokio::select! {
            answer = peer.send_request(request(method, json!({}))) => answer.err().map(Fault::from),
            () = hung => bail!("it did not answer a ping for {} s", limit.as_secs()),
        };
        // A busy server is alive, and the calls in flight may yet end well.
        let is_over = |fault: &Fault| {
            fault.casts_doubt() || fault.cause == Cause::Failing && load.borrow().in_flight == 0
        };
        if fault.as_ref().is_some_and(is_over)
            && let Some(fault) = second_opinion(peer).await.filter(is_over)
        {
            return Err(fault.into());
        }
        let is_busy = fault.is_some_and(|it| matches!(it.cause, Cause::Throttled | Cause::Failing));
        rest =
            if is_busy { (2 * rest + PING_WHEN_BUSY).min(PING_WHEN_IDLE) } else { Duration::ZERO };
        sleep(rest).await;
    }
}
