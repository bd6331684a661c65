//! Accepts HTTP connections, and drops those that stall.

use std::{pin::pin, time::Duration};

use axum::{Router, extract::Request, serve::Listener};
use hyper::{server::conn::http1, service::Service};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::net::{TcpListener, TcpStream};

use crate::{
    drain::{Drain, Hold},
    unverified::{UnverifiedSlot, UnverifiedSlots},
};

const HEADER_TIMEOUT: Duration = Duration::from_secs(30);

/// Each request has its connection's [`UnverifiedSlot`] among its extensions, for the route to
/// release once it has seen a token. When `drain` begins, each closes after its present request.
pub async fn accept(
    mut listener: TcpListener,
    router: Router,
    most_unverified: usize,
    drain: &Drain,
) -> ! {
    let mut slots = UnverifiedSlots::new(most_unverified);
    loop {
        let (stream, _) = Listener::accept(&mut listener).await;
        tokio::spawn(converse(stream, router.clone(), slots.admit(), drain.hold()));
        // An evicted connection must get to close, or a burst would use up the descriptors.
        tokio::task::yield_now().await;
    }
}

async fn converse(stream: TcpStream, router: Router, slot: UnverifiedSlot, mut hold: Hold) {
    // A response is a few small writes, which must not wait for each other's acknowledgement.
    stream.set_nodelay(true).ok();
    let router = TowerToHyperService::new(router);
    let place = slot.clone();
    let service = hyper::service::service_fn(move |mut request: Request<_>| {
        request.extensions_mut().insert(place.clone());
        router.call(request)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service).with_upgrades());
    let served = async {
        tokio::select! {
            ended = &mut connection => return ended,
            () = hold.drain_begins() => connection.as_mut().graceful_shutdown(),
        }
        connection.await
    };
    // A failure here is the peer's: it hung up, stalled or spoke no HTTP.
    slot.guard(served).await;
}
