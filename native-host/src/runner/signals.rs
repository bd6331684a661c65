//! Signals, received and sent.

use std::{
    io,
    os::unix::process::ExitStatusExt,
    process::{ExitCode, ExitStatus},
};

use futures::future::select_all;
use rustix::process::{self, Pid};
use tokio::signal::unix::{self, SignalKind};

#[derive(Clone, Copy, PartialEq)]
pub struct Signal(i32);

impl Signal {
    pub const INTERRUPT: Self = Self(2);
    pub const KILL: Self = Self(9);
    pub const TERMINATE: Self = Self(15);

    /// As a shell gives it.
    pub fn exit_code(self) -> ExitCode {
        ExitCode::from(128 + self.0 as u8)
    }
}

pub struct Signals(Vec<(Signal, unix::Signal)>);

impl Signals {
    pub fn listen() -> io::Result<Self> {
        let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
        let listen = |kind: SignalKind| Ok((Signal(kind.as_raw_value()), unix::signal(kind)?));
        kinds.into_iter().map(listen).collect::<io::Result<_>>().map(Self)
    }

    pub async fn next(&mut self) -> Signal {
        let index = select_all(self.0.iter_mut().map(|(_, it)| Box::pin(it.recv()))).await.1;
        self.0[index].0
    }
}

fn both(id: u32, signal: Signal) -> Option<(Pid, process::Signal)> {
    Pid::from_raw(id.cast_signed()).zip(process::Signal::from_named_raw(signal.0))
}

pub fn signal(id: u32, signal: Signal) {
    both(id, signal).map(|(id, signal)| process::kill_process(id, signal));
}

/// Whether any process got it.
pub fn signal_group(id: u32, signal: Signal) -> bool {
    both(id, signal).is_some_and(|(id, signal)| process::kill_process_group(id, signal).is_ok())
}

pub fn has_members(group: u32) -> bool {
    Pid::from_raw(group.cast_signed())
        .is_some_and(|id| process::test_kill_process_group(id).is_ok())
}

pub fn exit_code(status: ExitStatus) -> ExitCode {
    let by_code = || ExitCode::from(status.code().unwrap_or(1) as u8);
    status.signal().map_or_else(by_code, |signal| Signal(signal).exit_code())
}
