//! The user's sign-in at one remote server, for the panel and for the command line.

use std::path::Path;

use anyhow::{Context, Result, bail};
use tabmux_protocol::ServerKey;

use crate::{
    config::{self, Remote, Target},
    folder::Folder,
    oauth::{SignIn, Vault},
    web,
};

pub struct Account {
    remote: Remote,
    pub(crate) vault: Vault,
}

impl Account {
    pub fn find(config_dir: &Path, key: &str) -> Result<Self> {
        let folder = Folder::new(config_dir.to_owned());
        let entries = config::entries(&folder)?;
        let entry = entries.iter().find(|entry| *entry.key == *key).with_context(|| {
            let keys: Vec<_> = entries.iter().map(|entry| &*entry.key).collect();
            let keys = if keys.is_empty() { "none".to_owned() } else { keys.join(", ") };
            format!("{} has no server \"{key}\". It has: {keys}", folder.config().display())
        })?;
        Self::of(folder, &entry.key, &entry.spec.target)
    }

    pub(crate) fn of(folder: Folder, key: &ServerKey, target: &Target) -> Result<Self> {
        match target {
            Target::Remote(remote) => Ok(Self {
                vault: Vault::new(folder, key, &web::url_of(remote)?),
                remote: remote.clone(),
            }),
            Target::Program(_) => {
                bail!("\"{key}\" is a program, and only a server with a \"url\" has a sign-in")
            }
            Target::Unusable(mistake) => bail!("servers.json, {mistake}"),
        }
    }

    pub async fn sign_in(self) -> Result<SignIn> {
        SignIn::begin(&self.remote, self.vault).await
    }

    /// Forgets the tokens, and says whether there were any.
    pub async fn sign_out(self) -> Result<bool> {
        self.vault.clear().await
    }
}
