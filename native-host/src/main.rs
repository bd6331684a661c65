//! The `tabmux` binary: the native host when a browser starts it, a command line otherwise.

mod browsers;
#[cfg_attr(not(unix), expect(dead_code, reason = "only `replay` runs cases there"))]
mod cases;
mod commands;
mod files;
mod gateway;
mod host;
mod input;
mod logs;
mod mcp;
mod near;
mod origin;
mod output;
mod paths;
#[cfg(unix)]
mod runner;
mod wire;

use std::{
    io,
    process::ExitCode,
    sync::{Mutex, MutexGuard, PoisonError},
};

use anyhow::Result;
use clap::Parser;
use tokio::runtime::Builder;

const WRONG_USAGE: u8 = 2;

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        let cause = error.downcast_ref::<io::Error>().map(io::Error::kind);
        if cause == Some(io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        output::warn(&format!("tabmux: {error:#}"));
        if error.is::<input::Unusable>() { ExitCode::from(WRONG_USAGE) } else { ExitCode::FAILURE }
    })
}

fn run() -> Result<ExitCode> {
    let cli = (!host::started_by_browser()).then(commands::Cli::parse);
    logs::start(cli.is_none())?;
    // For one user's routing, one thread is enough, and a message never has to change threads.
    let serves_many = cli.as_ref().is_some_and(commands::Cli::serves_many_users);
    let mut builder =
        if serves_many { Builder::new_multi_thread() } else { Builder::new_current_thread() };
    let runtime = builder.enable_all().build()?;
    let outcome = match cli {
        Some(cli) => runtime.block_on(cli.run()),
        None => runtime.block_on(host::run()).map(|()| ExitCode::SUCCESS),
    };
    // A blocking read of stdin cannot be interrupted, and must not keep the process alive.
    runtime.shutdown_background();
    outcome
}

/// No update is left half done by a panic, so a poisoned lock is as good as any.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
