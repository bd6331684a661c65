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
use client::{Client, Format};

use crate::{
    files,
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
    /// `TABMUX_HOME`, which a client would not pass on.
    home: Option<String>,
}

impl Connect {
    pub fn run(&self, config_dir: &Path) -> Result<()> {
        let path = match &self.config {
            Some(path) => path.clone(),
            None => self.client.config(&Places::of_this_user()?, places::folder_from_env),
        };
        let (name, format, shown) = (self.client.name(), self.client.format(), path.display());
        let entry = if self.remove { None } else { Some(self.entry(config_dir)?) };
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
        if new == old {
            println!("Nothing to change in {shown}.");
            return Ok(());
        }
        if !old.is_empty() {
            println!("Kept a backup: {}", files::back_up(&path)?.display());
        }
        files::write_atomically(&path, &new)?;
        let done = if self.remove { "Removed Tabmux from" } else { "Added Tabmux to" };
        println!("{done} {shown}. Restart {name} to pick that up.");
        Ok(())
    }

    fn entry(&self, config_dir: &Path) -> Result<Entry> {
        let mut args = vec!["mcp".to_owned()];
        let (flag, limit) = self.client.limit();
        // `--max-text` and `--max-result` exclude each other.
        let is_size =
            |flag: &str| flag.starts_with("--max-text") || flag.starts_with("--max-result");
        let replaces =
            |option: &String| option.starts_with(flag) || is_size(flag) && is_size(option);
        if !self.options.iter().any(replaces) {
            args.extend([flag.to_owned(), limit.to_string()]);
        }
        args.extend(self.options.iter().cloned());
        let moved_home = env::var_os("TABMUX_HOME").is_some_and(|home| !home.is_empty());
        Ok(Entry {
            command: places::this_binary()?.display().to_string(),
            args,
            default_args: self.options.is_empty(),
            home: moved_home.then(|| config_dir.display().to_string()),
        })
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
