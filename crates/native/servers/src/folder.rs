//! The files of this crate in the config folder.

use std::{
    fs::{self, DirBuilder, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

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

    /// Replaces a private file in one step. Only the holder of the lock may.
    pub fn save(&self, name: &str, text: &str) -> io::Result<()> {
        let draft = self.private("draft");
        fs::write(&draft, text)?;
        fs::rename(draft, self.private(name))
    }

    /// The right to run the servers, unless another host has it. It lasts until the file, and
    /// every copy of its handle, is closed.
    pub fn try_lock(&self) -> io::Result<Option<File>> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(self.private_dir())?;
        let file =
            File::options().create(true).append(true).read(true).open(self.private("lock"))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}
