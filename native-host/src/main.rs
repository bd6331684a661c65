//! The `tabmux` binary: the native host when a browser starts it, a command line otherwise.

mod browsers;
mod commands;
mod gateway;
mod host;
mod mcp;
mod mirror;
mod origin;
mod output;
mod paths;
mod script;
mod wildcard;
mod wire;

use std::{
    io,
    process::ExitCode,
    sync::{Mutex, MutexGuard, PoisonError},
};

use anyhow::Result;
use clap::Parser;

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        let cause = error.downcast_ref::<io::Error>().map(io::Error::kind);
        if cause == Some(io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        eprintln!("tabmux: {}", output::printable(&format!("{error:#}")));
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode> {
    // The work is routing, so one thread is enough, and a message never has to change threads.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = if host::started_by_browser() {
        runtime.block_on(host::run()).map(|()| ExitCode::SUCCESS)
    } else {
        runtime.block_on(commands::Cli::parse().run())
    };
    // A blocking read of stdin cannot be interrupted, and must not keep the process alive.
    runtime.shutdown_background();
    outcome
}

/// No update is left half done by a panic, so a poisoned lock is as good as any.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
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
