//! `tabmux script`: userscripts in the running browsers.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result, bail, ensure};
use futures::future::join_all;
use serde::Serialize;
use tabmux_protocol::{
    host::HostRequest,
    limits::USERSCRIPT_BYTES,
    script::{Added, Listed, Listing, ScriptError, ScriptRequest, Start},
    tool::Finding,
};
use tokio::time::sleep;

use super::waiting;
use crate::{browsers::Browsers, input, output};

const WATCH_INTERVAL: Duration = Duration::from_millis(50);

/// Manage the userscripts of the running browsers
#[derive(clap::Args)]
#[command(after_help = "\
A script that runs on or connects to anything but this machine needs a click in the browser.

Examples:
  tabmux script add notes.user.js
  tabmux script add --watch notes.user.js
  tabmux script remove Notes")]
pub struct Script {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Install a script, or replace the one with its @name and @namespace
    Add {
        file: PathBuf,
        /// Keep running, and install the file again at each save
        #[arg(long)]
        watch: bool,
    },
    /// Show the installed scripts
    List {
        /// Print them as a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Delete a script and its stored values
    Remove {
        /// Its @name, or its id
        name: String,
    },
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    script: Listed,
    browser: String,
}

impl Script {
    pub async fn run(self) -> Result<()> {
        match self.action {
            Action::Add { file, watch } => {
                let stamp = stamp(&file);
                let source = read(&file)?;
                let browsers = Browsers::running().await?;
                let mut adder =
                    Adder { browsers: &browsers, file: &file, watch, passes: [].into() };
                let added = adder.add(source).await;
                if watch { adder.follow(added, stamp).await } else { added }
            }
            Action::List { json } => list(json).await,
            Action::Remove { name } => remove(name).await,
        }
    }
}

struct Adder<'a> {
    browsers: &'a Browsers,
    file: &'a Path,
    watch: bool,
    /// By browser: what spares later saves the click.
    passes: BTreeMap<String, String>,
}

impl Adder<'_> {
    /// Succeeds only if the next page load in every browser runs the script.
    async fn add(&mut self, source: String) -> Result<()> {
        let mut refusals = Vec::new();
        for (browser, answer) in self.send(source).await? {
            if let Err(error) = answer.and_then(|added| self.announce(&browser, added)) {
                refusals.push(format!("{browser}: {error:#}"));
            }
        }
        ensure!(refusals.is_empty(), refusals.join("\n"));
        Ok(())
    }

    async fn send(&self, source: String) -> Result<Vec<(String, Result<Added>)>> {
        let links: Vec<_> = {
            let roster = self.browsers.roster();
            if let Some(advice) = roster.absence() {
                bail!(advice);
            }
            roster.ready().map(|browser| (browser.label(), browser.connection.clone())).collect()
        };
        let answers = join_all(links.into_iter().map(|(browser, connection)| {
            let pass = self.passes.get(&browser).cloned();
            let request = ScriptRequest::Add { source: source.clone(), watching: self.watch, pass };
            async move { (browser, connection.request(HostRequest::Script(request)).await) }
        }));
        Ok(waiting::for_user("review the script", answers).await)
    }

    fn announce(&mut self, browser: &str, added: Added) -> Result<()> {
        let Added { summary, replaced, pass, hindrance, start } = added;
        self.passes.extend(pass.map(|pass| (browser.to_owned(), pass)));
        for warning in &summary.warnings {
            let message = output::printable(&warning.message);
            eprintln!("{}:{}: warning: {message}", self.file.display(), warning.line);
        }
        if let Some(hindrance) = hindrance {
            bail!("\"{}\" is stored, but does not run yet. {hindrance}", summary.name);
        }
        let verb = if replaced { "Replaced" } else { "Installed" };
        output::line(&format!("{verb} \"{}\" in {browser}.", summary.name))?;
        let Start { has_run, errors, tools } = start;
        errors.iter().for_each(|error| eprintln!("{}", output::printable(&self.describe(error))));
        match (has_run, tools.len()) {
            (false, _) => eprintln!("No open tab of an allowed site has run it yet."),
            (_, 0) => eprintln!("It has 0 tools so far."),
            (_, n) => eprintln!("It has {}: {}", output::count(n, "tool"), tools.join(", ")),
        }
        Ok(())
    }

    fn describe(&self, ScriptError { message, line, library, origin }: &ScriptError) -> String {
        let file = library.clone().unwrap_or_else(|| self.file.display().to_string());
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{file}{line}: error: {message} (on {})", origin.as_deref().unwrap_or_default())
    }

    /// Adds each save, whatever became of the one before.
    async fn follow(&mut self, mut added: Result<()>, mut sent: Stamp) -> Result<()> {
        eprintln!("Watching {}. Press Ctrl+C to stop.", self.file.display());
        loop {
            if let Err(error) = added {
                eprintln!("tabmux: {}", output::printable(&format!("{error:#}")));
            }
            sent = next_save(self.file, sent).await;
            added = async { self.add(read(self.file)?).await }.await;
        }
    }
}

/// A file's time and length; `None` while an editor has moved it away.
type Stamp = Option<(SystemTime, u64)>;

fn stamp(file: &Path) -> Stamp {
    let metadata = fs::metadata(file).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// Waits until the file has changed and then stood still, since an editor saves in several steps.
async fn next_save(file: &Path, sent: Stamp) -> Stamp {
    let mut seen = sent;
    loop {
        sleep(WATCH_INTERVAL).await;
        let now = stamp(file);
        if now.is_some() && now != sent && now == seen {
            return now;
        }
        seen = now;
    }
}

fn read(file: &Path) -> Result<String> {
    input::text(file, USERSCRIPT_BYTES).with_context(|| format!("cannot read {}", file.display()))
}

async fn list(json: bool) -> Result<()> {
    let request = HostRequest::Script(ScriptRequest::List);
    let mut rows = Vec::new();
    for (browser, listing) in Browsers::running().await?.ask_all::<Listing>(request).await {
        let Listing { scripts, blocked } = listing.with_context(|| browser.clone())?;
        if let Some(fix) = blocked {
            eprintln!("{browser}: userscripts may not run. {fix}");
        }
        rows.extend(scripts.into_iter().map(|script| Row { script, browser: browser.clone() }));
    }
    if json {
        output::json(&rows)?;
    } else if rows.is_empty() {
        eprintln!("No script is installed. Add one with `tabmux script add FILE`.");
    } else {
        let cells = |Row { script: Listed { id, enabled, summary, .. }, browser }| {
            let state = if enabled { "on" } else { "off" }.to_owned();
            [
                id.to_string(),
                summary.name,
                summary.version,
                state,
                browser,
                summary.matches.join(" "),
            ]
        };
        let heading = ["ID", "NAME", "VERSION", "STATE", "BROWSER", "MATCHES"];
        let findings: Vec<_> = rows.iter().flat_map(|row| row.script.findings()).collect();
        output::table(heading, rows.into_iter().map(cells))?;
        for Finding { origin, tool, problem } in findings {
            let error = format!("{tool}: error: {} (on {origin})", problem.message);
            eprintln!("{}", output::printable(&error));
        }
    }
    Ok(())
}

async fn remove(name: String) -> Result<()> {
    let request = HostRequest::Script(ScriptRequest::Remove(name.clone()));
    let mut found = false;
    for (browser, removed) in Browsers::running().await?.ask_all::<Option<Listed>>(request).await {
        if let Some(Listed { summary, .. }) = removed.with_context(|| browser.clone())? {
            output::line(&format!("Removed \"{}\" from {browser}.", summary.name))?;
            found = true;
        }
    }
    ensure!(found, "no script is named \"{name}\"; see `tabmux script list`");
    Ok(())
}
