//! The files of this crate in the config folder.

use std::{
    fs::{DirBuilder, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

#[derive(Clone)]
pub struct Folder {
    config_dir: PathBuf,
}

impl Folder {
    pub fn new(config_dir: PathBuf) -> Self {
        Self { config_dir }
    }

    /// What a relative path in the config is relative to.
    pub fn base(&self) -> &Path {
        &self.config_dir
    }

    pub fn config(&self) -> PathBuf {
        self.config_dir.join("servers.json")
    }

    /// A file in a folder that only this user can open.
    pub fn private(&self, name: &str) -> PathBuf {
        self.private_dir().join(name)
    }

    fn private_dir(&self) -> PathBuf {
        self.config_dir.join("servers")
    }

    /// Replaces a private file in one step, with one that only this user can read.
    pub fn save(&self, name: &str, text: &str) -> io::Result<()> {
        self.make_private_dir()?;
        let mut draft = NamedTempFile::new_in(self.private_dir())?;
        draft.write_all(text.as_bytes())?;
        draft.persist(self.private(name)).map(drop).map_err(io::Error::from)
    }

    fn make_private_dir(&self) -> io::Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(self.private_dir())
    }

    /// The right to run the servers, unless another host has it. It lasts until the file, and
    /// every copy of its handle, is closed.
    pub fn try_lock(&self) -> io::Result<Option<File>> {
        self.make_private_dir()?;
        let file =
            File::options().create(true).append(true).read(true).open(self.private("lock"))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}
