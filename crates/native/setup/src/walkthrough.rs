//! The steps of `tabmux setup` that need no running browser.

use std::{
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
};

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::{
    connect::{Client, Connect},
    install::{self, Choice},
    lasting,
    places::{self, Places},
};

#[derive(Args, Debug)]
pub struct Walkthrough {
    #[command(flatten)]
    choice: Choice,
    /// Add Tabmux to this MCP client, found or not, and offer no other; may be repeated
    #[arg(long = "client", value_name = "NAME", ignore_case = true)]
    clients: Vec<Client>,
    /// Add Tabmux to each MCP client that is found, without asking
    #[arg(long, short)]
    yes: bool,
}

pub struct Installed {
    pub binary: PathBuf,
    /// How to load the extension.
    pub loading: String,
    /// A client's config could not be changed, as has been said.
    pub has_failed: bool,
}

impl Walkthrough {
    pub fn run(&self, config_dir: &Path) -> Result<Installed> {
        let slots = self.choice.to_register(config_dir)?;
        let binary = lasting::copy(config_dir)?;
        println!("Tabmux is installed as {}", binary.display());
        let loading = install::register(&slots, &binary, config_dir)?;

        let places = Places::of_this_user()?;
        let mut clients = self.clients.clone();
        if clients.is_empty() {
            let is_found = |client: &&Client| client.is_present(&places, places::folder_from_env);
            clients.extend(Client::value_variants().iter().filter(is_found));
        }
        if clients.is_empty() {
            println!("\nFound no MCP client. Add one later with `tabmux connect CLIENT`.");
        }
        let mut has_failed = false;
        for client in clients {
            println!();
            if self.wants(client)?
                && let Err(error) = Connect::to(client).run_for(&binary, config_dir)
            {
                // One client's broken file must not cost the others, or the browser.
                eprintln!("{}: {error:#}", client.name());
                has_failed = true;
            }
        }
        Ok(Installed { binary, loading, has_failed })
    }

    fn wants(&self, client: Client) -> io::Result<bool> {
        let name = client.name();
        if self.yes || !self.clients.is_empty() {
            return Ok(true);
        }
        if !io::stdin().is_terminal() {
            let key = client.to_possible_value().map(|it| it.get_name().to_owned());
            println!("Found {name}. To add Tabmux: tabmux connect {}", key.unwrap_or_default());
            return Ok(false);
        }
        if let Some(advice) = client.before_editing() {
            println!("{advice}");
        }
        print!("Add Tabmux to {name}? [Y/n] ");
        io::stdout().flush()?;
        let mut answer = String::new();
        let has_answered = io::stdin().read_line(&mut answer)? > 0;
        Ok(has_answered && matches!(&*answer.trim().to_lowercase(), "" | "y" | "yes"))
    }
}
