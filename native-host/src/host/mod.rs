//! The native host: started by one browser, it joins that browser to every attached command, and
//! ends when the browser closes its input.

pub mod native;
mod pacing;
mod router;
mod servers;

use std::{
    env, io,
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::{Context, Result};
use tabmux_protocol::{
    VERSION,
    batch::{self, Joiner},
    host::{HostHello, PROTOCOL},
};
use tokio::{
    io::{AsyncWriteExt, BufReader},
    sync::{Notify, mpsc},
    time,
};

use self::{router::Router, servers::LocalServers};
use crate::{
    lock, paths,
    wire::{self, READ_BUFFER_BYTES, socket, stdio},
};

/// A suspended command is dropped after this, so that its queue stops growing. It attaches again
/// when it wakes.
const STALL_LIMIT: Duration = Duration::from_secs(60);

type SharedRouter = Arc<Mutex<Router>>;

/// Chrome passes the extension's origin; Firefox the manifest's path, then the add-on's id.
pub fn started_by_browser() -> bool {
    let argument = |index| env::args_os().nth(index).unwrap_or_default();
    argument(1).to_string_lossy().starts_with("chrome-extension://")
        || argument(2) == tabmux_setup::FIREFOX_ADDON_ID
}

pub async fn run() -> Result<()> {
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
    loop {
        match listener.accept().await {
            Ok(stream) => drop(tokio::spawn(serve_command(stream, router.clone()))),
            // Out of file descriptors, most likely, until some command ends.
            Err(_) => time::sleep(Duration::from_millis(100)).await,
        }
    }
}

async fn serve_command(stream: socket::Accepted, router: SharedRouter) {
    let (reader, mut writer) = tokio::io::split(stream);
    let mut reader = BufReader::with_capacity(READ_BUFFER_BYTES, reader);
    let (outbox, mut queue) = mpsc::unbounded_channel();
    let command = lock(&router).attach(outbox);
    let hear = async {
        while let Ok(frame) = wire::read_frame(&mut reader).await {
            let mut router = lock(&router);
            for message in batch::decode(&frame) {
                router.hear_command(command, message);
            }
        }
    };
    let tell = async {
        while let Some(messages) = wire::all_waiting(&mut queue).await {
            let bytes = wire::socket_frames(&messages);
            drop(messages);
            if !matches!(time::timeout(STALL_LIMIT, writer.write_all(&bytes)).await, Ok(Ok(()))) {
                break;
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
