//! Named pipes. By default only their user and administrators may write to one, and the host says
//! nothing to a command that has not written.

use std::{fs, io, mem, path::Path, time::Duration};

use tokio::{
    io::{ReadHalf, WriteHalf, split},
    net::windows::named_pipe::{ClientOptions, NamedPipeClient, NamedPipeServer, ServerOptions},
};

pub type Accepted = (ReadHalf<NamedPipeServer>, WriteHalf<NamedPipeServer>);
pub type Connected = (ReadHalf<NamedPipeClient>, WriteHalf<NamedPipeClient>);

pub const NOBODY_LISTENS: io::ErrorKind = io::ErrorKind::NotFound;

const ERROR_PIPE_BUSY: i32 = 231;

pub struct Listener {
    name: String,
    next: NamedPipeServer,
}

impl Listener {
    pub fn bind(folder: &Path, path: &Path) -> io::Result<Self> {
        let name = pipe_name(path);
        let next = ServerOptions::new().first_pipe_instance(true).create(&name)?;
        let mut listener = Self { name, next };
        listener.restore(folder, path).map(|()| listener)
    }

    pub fn restore(&mut self, folder: &Path, path: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        fs::write(path, "")
    }

    pub async fn accept(&mut self) -> io::Result<Accepted> {
        self.next.connect().await?;
        Ok(split(mem::replace(&mut self.next, ServerOptions::new().create(&self.name)?)))
    }
}

pub async fn connect(path: &Path) -> io::Result<Connected> {
    loop {
        match ClientOptions::new().open(pipe_name(path)) {
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY) => {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            outcome => return outcome.map(split),
        }
    }
}

fn pipe_name(marker: &Path) -> String {
    format!(r"\\.\pipe\tabmux-{}", marker.file_stem().unwrap_or_default().display())
}
