//! The native host: started by one browser, it joins that browser to every attached command, and
//! ends when the browser closes its input.

pub mod native;
mod pacing;
mod router;
mod servers;

use std::{
    env, io, process,
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::{Context, Result};
use tabmux_protocol::{
    VERSION,
    batch::{self, Joiner},
    host::{HostHello, PROTOCOL},
    socket::ToCommand,
};
use tokio::{
    io::{AsyncWriteExt, BufReader},
    sync::{Notify, mpsc},
    time,
};
use tracing::Instrument;

use self::{router::Router, servers::LocalServers};
use crate::{
    lock, paths,
    wire::{self, READ_BUFFER_BYTES, socket, stdio},
};

/// A suspended command is dropped after this, so that its queue stops growing. It attaches again
/// when it wakes.
const STALL_LIMIT: Duration = Duration::from_secs(60);

/// How often the host makes sure that commands can still find it.
const SOCKET_CHECK: Duration = Duration::from_millis(250);

type SharedRouter = Arc<Mutex<Router>>;

/// Chrome passes the extension's origin; Firefox the manifest's path, then the add-on's id.
pub fn started_by_browser() -> bool {
    let argument = |index| env::args_os().nth(index).unwrap_or_default();
    argument(1).to_string_lossy().starts_with("chrome-extension://")
        || argument(2) == tabmux_setup::FIREFOX_ADDON_ID
}

pub async fn run() -> Result<()> {
    let logged = async {
        tracing::info!(version = VERSION, "started");
        let ended = relay().await;
        match &ended {
            Ok(()) => tracing::info!("stopped"),
            Err(error) => tracing::error!("stopped: {error:#}"),
        }
        ended
    };
    logged.instrument(tracing::error_span!("host", pid = process::id())).await
}

async fn relay() -> Result<()> {
    let folder = paths::socket_dir()?;
    let listener = socket::Listener::open(&folder)
        .with_context(|| format!("cannot open a socket in {}", folder.display()))?;
    let (input, output) = stdio::open()?;
    let (to_browser, queue) = mpsc::unbounded_channel();
    let hello = HostHello {
        protocol: PROTOCOL,
        version: VERSION.to_owned(),
        trust_cli: env::var_os("TABMUX_TRUST_CLI").is_some_and(|value| value == "1"),
    };
    let router = Arc::new(Mutex::new(Router::new(hello, to_browser.clone())));
    let mut servers = LocalServers::new(paths::config_dir()?, to_browser);

    let heard = Arc::new(Notify::new());
    tokio::spawn(pacing::pump(queue, output, heard.clone()));
    let ended = tokio::select! {
        ended = hear_browser(input, &heard, &router, &mut servers) => ended,
        () = accept_commands(listener, &router) => Ok(()),
        ended = terminated() => ended,
    };
    // Commands hear at once that the browser has gone, however long the servers take to stop.
    lock(&router).close();
    servers.stop().await;
    match ended {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(()),
        ended => ended.context("the link to the browser broke"),
    }
}

async fn hear_browser(
    mut input: stdio::Input,
    heard: &Notify,
    router: &SharedRouter,
    servers: &mut LocalServers,
) -> io::Result<()> {
    let mut joiner = Joiner::default();
    loop {
        let messages = native::read(&mut input, &mut joiner).await?;
        heard.notify_waiters();
        for message in messages {
            if let Some(message) = servers.intercept(message) {
                lock(router).hear_browser(message);
            }
        }
    }
}

async fn accept_commands(mut listener: socket::Listener, router: &SharedRouter) {
    let (mut checks, mut is_lost) = (time::interval(SOCKET_CHECK), false);
    checks.set_missed_tick_behavior(time::MissedTickBehavior::Delay);
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            _ = checks.tick() => {
                let restored = listener.restore();
                match &restored {
                    Ok(true) => tracing::warn!("the socket had been deleted, and is open again"),
                    Err(error) if !is_lost => tracing::error!(%error, "cannot open the socket again"),
                    _ => {}
                }
                is_lost = restored.is_err();
                continue;
            }
        };
        match accepted {
            Ok(stream) => {
                drop(tokio::spawn(serve_command(stream, router.clone()).in_current_span()))
            }
            // Out of file descriptors, most likely, until some command ends.
            Err(error) => {
                tracing::warn!(%error, "cannot accept a command");
                time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

async fn serve_command((reader, mut writer): socket::Accepted, router: SharedRouter) {
    let mut reader = BufReader::with_capacity(READ_BUFFER_BYTES, reader);
    let (outbox, mut queue) = mpsc::unbounded_channel();
    let command = lock(&router).attach(outbox);
    let hear = async {
        loop {
            let frame = match wire::read_frame(&mut reader).await {
                Ok(frame) => frame,
                Err(error) if error.kind() == io::ErrorKind::Other => {
                    return tracing::warn!(%error, "dropped a command");
                }
                Err(_) => return,
            };
            let mut router = lock(&router);
            let refuse = |refusal: batch::Refusal| router.tell_command(command, refusal.into());
            for message in batch::decode_or_refuse(&frame, refuse) {
                router.hear_command(command, message);
            }
        }
    };
    let tell = async {
        while let Some(messages) = wire::all_waiting(&mut queue).await {
            // A large catalog is encoded a part at a time, and other commands get their turns between.
            for batch in messages.split_inclusive(|it| matches!(it, ToCommand::Catalog(_))) {
                match time::timeout(STALL_LIMIT, writer.write_all(&wire::socket_frames(batch)))
                    .await
                {
                    Ok(Ok(())) => {}
                    Ok(Err(_)) => return,
                    Err(_) => return tracing::warn!("dropped a command that has stopped reading"),
                }
            }
        }
    };
    tokio::select! {
        () = hear => {}
        () = tell => {}
    }
    lock(&router).detach(command);
}

/// Ends when the process is asked to stop.
async fn terminated() -> io::Result<()> {
    #[cfg(unix)]
    let mut request = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut request = tokio::signal::windows::ctrl_close()?;
    tokio::select! {
        _ = request.recv() => Ok(()),
        interrupted = tokio::signal::ctrl_c() => interrupted,
    }
}
