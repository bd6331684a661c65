//! Child processes that leave nothing running.

use std::{
    ffi::OsString,
    io::{self, IsTerminal},
    process::ExitCode,
    time::Duration,
};

use tokio::{
    process::{Child, Command},
    time::{self, Instant},
};

use super::signals::{self, Signal, Signals};
use crate::output;

/// How long a program has to end by itself, once it is told to.
const GRACE: Duration = Duration::from_secs(5);
const LOOK_AGAIN: Duration = Duration::from_millis(5);
const NOT_FOUND: u8 = 127;
const NOT_RUNNABLE: u8 = 126;

/// A program and all that it starts. The terminal's Ctrl-C does not reach them.
pub struct Group {
    pub leader: Child,
    id: u32,
}

impl Group {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        command.process_group(0);
        let leader = command.spawn()?;
        Ok(Self { id: leader.id().unwrap_or_default(), leader })
    }

    pub async fn end(mut self) {
        let is_any_left = signals::signal_group(self.id, Signal::TERMINATE);
        if is_any_left && time::timeout(GRACE, self.leader.wait()).await.is_ok() {
            // An orphan that has ended counts until something reaps it, which in a container may be never.
            let until = Instant::now() + GRACE / 25;
            while signals::has_members(self.id) && Instant::now() < until {
                time::sleep(LOOK_AGAIN).await;
            }
        }
        signals::signal_group(self.id, Signal::KILL);
        self.leader.wait().await.ok();
    }
}

/// Runs the user's command to its end, and gives its exit code.
pub async fn run(
    words: &[OsString],
    environment: Vec<(&str, OsString)>,
    signals: &mut Signals,
) -> io::Result<ExitCode> {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).envs(environment);
    let ran = match io::stdin().is_terminal() {
        true => on_terminal(&mut command, signals).await,
        false => in_own_group(&mut command, signals).await,
    };
    ran.or_else(|error| {
        output::warn(&format!("tabmux: cannot run {}: {error}", words[0].display()));
        Ok(ExitCode::from(if error.kind() == io::ErrorKind::NotFound {
            NOT_FOUND
        } else {
            NOT_RUNNABLE
        }))
    })
}

/// It shares the terminal, and so gets Ctrl-C itself and decides what that means.
async fn on_terminal(command: &mut Command, signals: &mut Signals) -> io::Result<ExitCode> {
    let mut child = command.kill_on_drop(true).spawn()?;
    loop {
        let signal = tokio::select! {
            status = child.wait() => return Ok(signals::exit_code(status?)),
            signal = signals.next() => signal,
        };
        if signal != Signal::INTERRUPT {
            child.id().into_iter().for_each(|id| signals::signal(id, signal));
            time::timeout(GRACE, child.wait()).await.ok();
            return Ok(signal.exit_code());
        }
    }
}

async fn in_own_group(command: &mut Command, signals: &mut Signals) -> io::Result<ExitCode> {
    let mut group = Group::start(command)?;
    let code = tokio::select! {
        status = group.leader.wait() => status.map(signals::exit_code),
        signal = signals.next() => {
            signals::signal_group(group.id, signal);
            time::timeout(GRACE, group.leader.wait()).await.ok();
            Ok(signal.exit_code())
        }
    };
    group.end().await;
    code
}
