//! Accepts HTTP connections, and drops those that stall.

use std::{io, pin::pin, time::Duration};

use axum::{Router, extract::Request, serve::Listener};
use futures::FutureExt;
use hyper::{server::conn::http1, service::Service};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    net::{TcpListener, TcpStream},
    time::sleep,
};

use crate::{
    drain::{Drain, Hold},
    unverified::{UnverifiedSlot, UnverifiedSlots},
};

const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
/// In a drain, for a connection whose request is still on its way.
const LAST_REQUEST: Duration = Duration::from_millis(500);

/// Each request has its connection's [`UnverifiedSlot`] among its extensions, for the route to
/// release once it has seen a token. Once `stop` comes, gives the drain of the open connections.
pub async fn accept(
    mut listener: TcpListener,
    router: Router,
    most_unverified: usize,
    stop: impl Future<Output = ()>,
) -> io::Result<Drain> {
    let (mut slots, drain, mut stop) =
        (UnverifiedSlots::new(most_unverified), Drain::default(), pin!(stop));
    let mut serve =
        |stream| tokio::spawn(converse(stream, router.clone(), slots.admit(), drain.hold()));
    loop {
        tokio::select! {
            (stream, _) = Listener::accept(&mut listener) => serve(stream),
            () = &mut stop => break,
        };
        // An evicted connection must get to close, or a burst would use up the descriptors.
        tokio::task::yield_now().await;
    }
    // Closing the listener would reset those that the system has accepted already.
    let queued: Vec<_> = listener.into_std()?.incoming().map_while(Result::ok).collect();
    for stream in queued {
        stream.set_nonblocking(true)?;
        serve(TcpStream::from_std(stream)?);
    }
    Ok(drain)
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
            () = hold.drain_begins().then(|()| sleep(LAST_REQUEST)) => connection.as_mut().graceful_shutdown(),
        }
        connection.await
    };
    // A failure here is the peer's: it hung up, stalled or spoke no HTTP.
    slot.guard(served).await;
}
