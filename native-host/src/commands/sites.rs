//! `tabmux sites`

use anyhow::{Context, Result, bail};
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
  tabmux sites block localhost:5173")]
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
    Allow(Site),
    /// Let agents call them once you confirm each call
    Ask(Site),
    /// Hide the site from agents
    Block(Site),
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
            Action::Allow(site) => set_rule(&browsers, site.origin, Rule::Allow).await,
            Action::Ask(site) => set_rule(&browsers, site.origin, Rule::Ask).await,
            Action::Block(site) => set_rule(&browsers, site.origin, Rule::Block).await,
            Action::Control { site: Site { origin }, off } => {
                set(&browsers, origin.clone(), HostRequest::SetControl { origin, on: !off }).await
            }
        };
        if self.json {
            output::json(&rows)?;
        } else if !rows.is_empty() {
            let cells = |Row { site, browser }| {
                [
                    site.origin.to_string(),
                    json!(site.rule).as_str().unwrap_or("waiting").to_owned()
                        + if site.control { ", control" } else { "" },
                    browser,
                ]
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

async fn set_rule(browsers: &Browsers, origin: Origin, rule: Rule) -> (Vec<Row>, Vec<String>) {
    set(browsers, origin.clone(), HostRequest::SetRule { origin, rule }).await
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
        let site = listed
            .map_or(SiteRule { origin: origin.clone(), rule, control: false }, |row| {
                row.site.clone()
            });
        rows.push(Row { site, browser });
    }
    (rows, refusals)
}
