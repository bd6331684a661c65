//! Where hosts and commands meet. Each host has one file in the socket folder: on Unix the socket
//! itself, on Windows a marker that names a pipe.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::{
    fs, io,
    path::{Path, PathBuf},
    process,
    time::{SystemTime, UNIX_EPOCH},
};

pub use system::{Accepted, Connected};

const EXTENSION: &str = "sock";

/// A host's socket. Dropping it removes its file.
pub struct Listener {
    path: PathBuf,
    inner: system::Listener,
}

impl Listener {
    pub fn open(folder: &Path) -> io::Result<Self> {
        // Names sort by age, and a process id that comes round again gives a new one.
        let started = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
        let path = folder.join(format!("{started:x}-{}.{EXTENSION}", process::id()));
        Ok(Self { inner: system::Listener::bind(folder, &path)?, path })
    }

    /// Puts the file back if it has been deleted, and says whether it had. The name stays the same,
    /// so a command that is attached does not take it for a second host.
    pub fn restore(&mut self) -> io::Result<bool> {
        let is_gone = !self.path.exists();
        if is_gone {
            self.inner.restore(self.path.parent().unwrap_or(&self.path), &self.path)?;
        }
        Ok(is_gone)
    }

    pub async fn accept(&mut self) -> io::Result<Accepted> {
        self.inner.accept().await
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}

/// The sockets now in the folder, which need not exist yet.
pub fn list(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| path.extension() == Some(EXTENSION.as_ref()))
}

/// Connects to a host, and clears away the file of one that was killed.
pub async fn connect(path: &Path) -> io::Result<Connected> {
    system::connect(path).await.inspect_err(|error| {
        if error.kind() == system::NOBODY_LISTENS {
            fs::remove_file(path).ok();
        }
    })
}
