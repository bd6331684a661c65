//! `tabmux connect`: adds Tabmux to an MCP client's config.

mod client;
mod json;
mod toml;

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use clap::Args;
pub use client::Client;
use client::Format;

use crate::{
    files, lasting,
    places::{self, Places},
};

/// Short, since clients put it in front of each tool's name.
const KEY: &str = "tabmux";

/// Add Tabmux to an MCP client's config
#[derive(Args, Debug)]
#[command(after_help = "\
Examples:
  tabmux connect claude-desktop
  tabmux connect vscode --config .vscode/mcp.json
  tabmux connect cursor --print
  tabmux connect codex -- --site https://shop.example")]
pub struct Connect {
    #[arg(ignore_case = true)]
    client: Client,
    /// Print the entry, and change nothing
    #[arg(long)]
    print: bool,
    /// Take Tabmux out of the config
    #[arg(long, conflicts_with_all = ["print", "options"])]
    remove: bool,
    /// Edit this file, such as a project's, in place of the user's config
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Options for `tabmux mcp`
    #[arg(last = true)]
    options: Vec<String>,
}

/// How a client starts Tabmux.
struct Entry {
    command: String,
    args: Vec<String>,
    /// Whether `args` give way to those that the entry already has.
    default_args: bool,
    outdated_args: &'static [&'static str],
    /// `TABMUX_HOME`, which a client would not pass on.
    home: Option<String>,
}

impl Entry {
    fn keeps<'a>(&self, old_args: impl Iterator<Item = &'a str>) -> bool {
        let old_args: Vec<_> = old_args.collect();
        self.default_args && old_args.first() == Some(&"mcp") && old_args != self.outdated_args
    }
}

impl Connect {
    pub(crate) fn to(client: Client) -> Self {
        Self { client, print: false, remove: false, config: None, options: Vec::new() }
    }

    pub fn run(&self, config_dir: &Path) -> Result<()> {
        let binary = if self.remove { PathBuf::new() } else { lasting::binary(config_dir)? };
        self.run_for(&binary, config_dir)
    }

    pub(crate) fn run_for(&self, binary: &Path, config_dir: &Path) -> Result<()> {
        let path = match &self.config {
            Some(path) => path.clone(),
            None => self.client.config(&Places::of_this_user()?, places::folder_from_env),
        };
        let (name, format, shown) = (self.client.name(), self.client.format(), path.display());
        let entry = (!self.remove).then(|| self.entry(binary, config_dir));
        if self.print {
            eprintln!("For {shown}:");
            print!("{}", edit(format, "", entry.as_ref())?);
            return Ok(());
        }

        let old = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            text => text.with_context(|| format!("cannot read {shown}"))?,
        };
        let new = edit(format, &old, entry.as_ref())
            .with_context(|| format!("{shown} has a mistake, and was left as it is"))?;
        let slip = |dialect| json::slip(new.trim_start_matches('\u{feff}'), dialect);
        let slip = self.client.dialect().and_then(slip);
        if let Some(slip) = &slip {
            eprintln!("Warning: {name} cannot read {shown} until you mend {slip}.");
        }
        if new == old {
            println!("Nothing to change in {shown}.");
            return Ok(());
        }
        if !old.is_empty() {
            println!("Kept a backup: {}", files::back_up(&path)?.display());
        }
        files::write_atomically(&path, &new)?;
        let done = if self.remove { "Removed Tabmux from" } else { "Added Tabmux to" };
        let restart = if slip.is_some() { "Mend the file, and restart" } else { "Restart" };
        println!("{done} {shown}. {restart} {name} to pick that up.");
        if let Some(advice) = self.client.before_editing() {
            println!("{advice} If it was running, quit it and run this again.");
        }
        if self.client == Client::Vscode && self.config.is_none() {
            println!(
                "That is the default profile's file. For a profile with an mcp.json of its own, \
                 run this again with --config FILE."
            );
        }
        Ok(())
    }

    fn entry(&self, binary: &Path, config_dir: &Path) -> Entry {
        let mut args = vec!["mcp".to_owned()];
        // The user's own size stands alone, whichever of the two options gives it.
        let is_size =
            |flag: &str| flag.starts_with("--max-text") || flag.starts_with("--max-result");
        for [flag, limit] in self.client.limits() {
            let replaces =
                |option: &String| option.starts_with(flag) || is_size(flag) && is_size(option);
            if !self.options.iter().any(replaces) {
                args.extend([flag, limit].map(ToString::to_string));
            }
        }
        args.extend(self.options.iter().cloned());
        let moved_home = env::var_os("TABMUX_HOME").is_some_and(|home| !home.is_empty());
        Entry {
            command: binary.display().to_string(),
            args,
            default_args: self.options.is_empty(),
            outdated_args: self.client.outdated_args(),
            home: moved_home.then(|| config_dir.display().to_string()),
        }
    }
}

/// Gives the text with the entry put in, or with `None` taken out.
fn edit(format: Format, text: &str, entry: Option<&Entry>) -> Result<String> {
    let body = text.trim_start_matches('\u{feff}');
    let edited = match format {
        Format::Json { section, typed } => json::edit(body, section, typed, entry)?,
        Format::Toml => toml::edit(body, entry)?,
    };
    Ok(format!("{}{edited}", &text[..text.len() - body.len()]))
}

#[cfg(test)]
mod tests;
