//! `tabmux sites`

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use clap::builder::NonEmptyStringValueParser;
use serde::Serialize;
use serde_json::json;
use tabmux_protocol::{
    Origin,
    host::{HostRequest, SiteRule},
    site::Rule,
};

use super::waiting;
use crate::{browsers::Browsers, origin, output};

/// Show or set which sites agents may use
#[derive(clap::Args)]
#[command(after_help = "\
Loosening the rule of a site that is not on this machine needs a click in the browser, and
so does giving control of any site.

Examples:
  tabmux sites
  tabmux sites allow https://shop.example.com
  tabmux sites control https://git.example.com
  tabmux sites block localhost:5173
  tabmux sites ask https://git.example.com --tool close_issue")]
pub struct Sites {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print the rules as a JSON array
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show each site's rule (the default)
    List,
    /// Let agents call the site's tools
    Allow(Subject),
    /// Let agents call them once you confirm each call
    Ask(Subject),
    /// Hide the site from agents
    Block(Subject),
    /// Let agents read and work the site's pages
    Control {
        #[command(flatten)]
        site: Site,
        /// Take that back
        #[arg(long)]
        off: bool,
    },
}

#[derive(clap::Args)]
struct Site {
    /// Such as https://shop.example.com
    #[arg(value_parser = origin::parse)]
    origin: Origin,
}

#[derive(clap::Args)]
struct Subject {
    #[command(flatten)]
    site: Site,
    /// Set the rule of this one tool. It holds through call_tool too
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    tool: Option<String>,
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    site: SiteRule,
    browser: String,
}

impl Sites {
    pub async fn run(self) -> Result<()> {
        let browsers = Browsers::running().await?;
        let (rows, refusals) = match self.action.unwrap_or(Action::List) {
            Action::List => (list(&browsers).await?, Vec::new()),
            Action::Allow(subject) => set_rule(&browsers, subject, Rule::Allow).await,
            Action::Ask(subject) => set_rule(&browsers, subject, Rule::Ask).await,
            Action::Block(subject) => set_rule(&browsers, subject, Rule::Block).await,
            Action::Control { site: Site { origin }, off } => {
                set(&browsers, origin.clone(), HostRequest::SetControl { origin, on: !off }).await
            }
        };
        if self.json {
            output::json(&rows)?;
        } else if !rows.is_empty() {
            let cells = |Row { site, browser }| {
                let word = |rule| json!(rule).as_str().unwrap_or("waiting").to_owned();
                let mut rules = vec![word(site.rule)];
                rules.extend(site.control.then(|| "control".to_owned()));
                rules.extend(
                    site.tools.iter().map(|(tool, it)| format!("{} {tool}", word(Some(*it)))),
                );
                [site.origin.to_string(), rules.join(", "), browser]
            };
            output::table(["SITE", "RULE", "BROWSER"], rows.into_iter().map(cells))?;
        } else if refusals.is_empty() {
            eprintln!("No site has a rule yet. Open a page that offers tools.");
        }
        if !refusals.is_empty() {
            bail!(refusals.join("\n"));
        }
        Ok(())
    }
}

async fn list(browsers: &Browsers) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (browser, sites) in browsers.ask_all::<Vec<SiteRule>>(HostRequest::Sites).await {
        let sites = sites.with_context(|| browser.clone())?;
        rows.extend(sites.into_iter().map(|site| Row { site, browser: browser.clone() }));
    }
    Ok(rows)
}

async fn set_rule(browsers: &Browsers, subject: Subject, rule: Rule) -> (Vec<Row>, Vec<String>) {
    let origin = subject.site.origin;
    let Some(tool) = subject.tool else {
        return set(browsers, origin.clone(), HostRequest::SetRule { origin, rule }).await;
    };
    // A misspelt block would guard nothing. A blocked tool is listed only once that is lifted.
    let is_offered = || {
        let roster = browsers.roster();
        let mut all = roster.ready().flat_map(|browser| browser.catalog.tools.values());
        all.any(|it| it.origin == origin && (it.name == tool || it.own_name == tool))
    };
    let was_offered = is_offered();
    let change = HostRequest::SetToolRule { origin: origin.clone(), tool: tool.clone(), rule };
    let (mut rows, refusals) = set(browsers, origin.clone(), change).await;
    if refusals.is_empty() && !was_offered && !is_offered() {
        output::warn(&format!("{origin} offers no tool {} now: check the name.", json!(tool)));
    }
    for Row { site, .. } in rows.iter_mut().filter(|row| row.site.tools.is_empty()) {
        site.tools.insert(tool.clone(), rule);
    }
    (rows, refusals)
}

/// Gives the site in the browsers that made the change, and why the others did not.
async fn set(browsers: &Browsers, origin: Origin, change: HostRequest) -> (Vec<Row>, Vec<String>) {
    let answers = waiting::for_user("confirm", browsers.ask_all::<()>(change.clone())).await;
    let known = list(browsers).await.unwrap_or_default();
    let (mut rows, mut refusals) = (Vec::new(), Vec::new());
    for (browser, answer) in answers {
        if let Err(error) = answer {
            refusals.push(format!("{browser}: {error:#}"));
            continue;
        }
        // The list leaves out a local server, and a site that nothing is known of.
        let rule = if let HostRequest::SetRule { rule, .. } = change { Some(rule) } else { None };
        let listed = known.iter().find(|row| row.browser == browser && row.site.origin == origin);
        let site = listed.map_or(
            SiteRule { origin: origin.clone(), rule, control: false, tools: BTreeMap::new() },
            |row| row.site.clone(),
        );
        rows.push(Row { site, browser });
    }
    (rows, refusals)
}
