//! `tabmux login` and `tabmux logout`

use anyhow::{Context, Result};
use tabmux_servers::{Account, Place};

use crate::{output, paths};

/// Sign in to a remote server of servers.json
#[derive(clap::Args)]
#[command(after_help = "\
It needs no running browser extension. A server that is waiting for the sign-in starts by itself.

Examples:
  tabmux login tracker
  tabmux login tracker --no-browser")]
pub struct Login {
    #[command(flatten)]
    server: Server,
    /// Only print the address of the sign-in page, which must be opened on this machine
    #[arg(long)]
    no_browser: bool,
}

/// Forget the sign-in of a remote server of servers.json
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tabmux logout tracker")]
pub struct Logout {
    #[command(flatten)]
    server: Server,
}

#[derive(clap::Args)]
struct Server {
    /// Its key in servers.json
    #[arg(value_name = "SERVER")]
    key: String,
}

impl Server {
    fn account(&self) -> Result<Account> {
        Account::find(&paths::config_dir()?, self.key.strip_prefix("server:").unwrap_or(&self.key))
    }
}

impl Login {
    pub async fn run(self) -> Result<()> {
        let key = &self.server.key;
        let failed = || format!("cannot sign in to \"{key}\"");
        let sign_in = self.server.account()?.sign_in().await.with_context(failed)?;
        output::line("Sign in on this page:")?;
        output::line(&sign_in.url)?;
        if !self.no_browser {
            let url = sign_in.url.clone();
            // The address is printed for when this fails.
            tokio::task::spawn_blocking(move || webbrowser::open(&url));
        }
        let place = match sign_in.finish().await.with_context(failed)? {
            Place::Keychain => "the system's keychain".to_owned(),
            Place::File(path) => format!("{}, which only you can read", path.display()),
        };
        Ok(output::line(&format!("Signed in to \"{key}\". The tokens are in {place}."))?)
    }
}

impl Logout {
    pub async fn run(self) -> Result<()> {
        let key = &self.server.key;
        Ok(output::line(&match self.server.account()?.sign_out().await? {
            true => format!("Signed out of \"{key}\"."),
            false => format!("\"{key}\" has no sign-in."),
        })?)
    }
}
