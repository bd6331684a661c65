//! Ending a process without cutting off its work.

use std::io;

use tokio::sync::watch;

#[derive(Default)]
pub struct Drain(watch::Sender<bool>);

/// The drain does not finish before this is dropped.
pub struct Hold(watch::Receiver<bool>);

impl Drain {
    pub fn hold(&self) -> Hold {
        Hold(self.0.subscribe())
    }

    pub fn has_begun(&self) -> bool {
        *self.0.borrow()
    }

    pub async fn finish(&self) {
        self.0.send_replace(true);
        self.0.closed().await;
    }
}

impl Hold {
    pub async fn drain_begins(&mut self) {
        self.0.wait_for(|has_begun| *has_begun).await.ok();
    }
}

/// SIGTERM is caught from this call on.
#[cfg(unix)]
pub fn termination() -> io::Result<impl Future> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut signals = signal(SignalKind::terminate())?;
    Ok(async move { signals.recv().await })
}

#[cfg(windows)]
pub fn termination() -> io::Result<impl Future> {
    let mut signals = tokio::signal::windows::ctrl_break()?;
    Ok(async move { signals.recv().await })
}
