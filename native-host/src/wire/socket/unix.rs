//! Unix sockets, in a folder that only their user can enter.

use std::{
    fs::{self, Permissions},
    io,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
};

use tempfile::TempDir;
use tokio::net::{UnixListener, UnixStream};

use crate::wire::duplex::{self, Reader, Writer};

pub type Accepted = (Reader, Writer);
pub type Connected = Accepted;

pub const NOBODY_LISTENS: io::ErrorKind = io::ErrorKind::ConnectionRefused;

/// What a socket address holds on macOS; Linux has four more.
const ADDRESS_BYTES: usize = 103;

pub struct Listener(UnixListener);

impl Listener {
    pub fn bind(folder: &Path, path: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        fs::set_permissions(folder, Permissions::from_mode(0o700))?;
        // Until it listens, a socket looks stale, so it gets its real name only afterwards.
        let unready = path.with_extension("new");
        let listener = UnixListener::bind(&Address::of(&unready)?.path)?;
        fs::set_permissions(&unready, Permissions::from_mode(0o600))?;
        fs::rename(unready, path)?;
        Ok(Self(listener))
    }

    pub fn restore(&mut self, folder: &Path, path: &Path) -> io::Result<()> {
        Self::bind(folder, path).map(|listener| *self = listener)
    }

    pub async fn accept(&mut self) -> io::Result<Accepted> {
        halves(self.0.accept().await?.0)
    }
}

pub async fn connect(path: &Path) -> io::Result<Connected> {
    let address = Address::of(path)?;
    halves(UnixStream::connect(&address.path).await?)
}

fn halves(stream: UnixStream) -> io::Result<Connected> {
    let stream = stream.into_std()?;
    Ok((duplex::reader(stream.try_clone()?.into())?, Writer::new(stream.into())?))
}

/// A path that fits a socket address: for a long one, a short-lived link to its folder.
struct Address {
    path: PathBuf,
    _link_folder: Option<TempDir>,
}

impl Address {
    fn of(path: &Path) -> io::Result<Self> {
        match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if path.as_os_str().len() > ADDRESS_BYTES => {
                let private = Permissions::from_mode(0o700);
                let link_folder =
                    tempfile::Builder::new().permissions(private).tempdir_in("/tmp")?;
                let link = link_folder.path().join("sockets");
                symlink(folder, &link)?;
                Ok(Self { path: link.join(name), _link_folder: Some(link_folder) })
            }
            _ => Ok(Self { path: path.to_owned(), _link_folder: None }),
        }
    }
}
