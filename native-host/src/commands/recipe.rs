//! `tabmux recipe`: the recipes of the running browsers.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use tabmux_protocol::{
    Origin,
    host::{HostRequest, SiteRule},
    limits::RECIPE_FILE_BYTES,
    recipe::{RecipeFile, RecipeRequest, RecipeSummary},
    site::Rule,
};

use super::waiting;
use crate::{browsers::Browsers, input, origin, output};

/// Manage recipes: saved steps that agents call as a site's tools
#[derive(clap::Args)]
#[command(after_help = "\
Adding needs a click in the browser.

Examples:
  tabmux recipe add gitea.json --site git.example.com
  tabmux recipe export git.example.com > gitea.json
  tabmux recipe remove git.example.com create_issue")]
pub struct Recipe {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a file's tools, in place of the site's with the same names
    Add {
        file: PathBuf,
        /// Use them on this site, and not on the file's
        #[arg(long, value_parser = origin::parse)]
        site: Option<Origin>,
    },
    /// Show the stored recipes
    List {
        /// Print them as a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Print a site's recipes as a file
    Export {
        #[arg(value_parser = origin::parse)]
        origin: Origin,
    },
    /// Delete one recipe, or all of a site
    Remove {
        /// A tool's name, or a site
        #[arg(value_name = "NAME|ORIGIN")]
        first: String,
        /// After a site, one of its tools
        name: Option<String>,
    },
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    recipe: RecipeSummary,
    browser: String,
}

impl Recipe {
    pub async fn run(self) -> Result<()> {
        match self.action {
            Action::Add { file, site } => add(&file, site).await,
            Action::List { json } => show(list(&*Browsers::running().await?).await?, json),
            Action::Export { origin } => export(origin).await,
            Action::Remove { first, name } => remove(&first, name.as_deref()).await,
        }
    }
}

async fn add(file: &Path, site: Option<Origin>) -> Result<()> {
    let text = input::text(file, RECIPE_FILE_BYTES)
        .with_context(|| format!("cannot read {}", file.display()))?;
    let browsers = Browsers::running().await?;
    let request = HostRequest::Recipe(RecipeRequest::Add { text, site, replaces: None });
    let answers =
        waiting::for_user("review the recipe", browsers.ask_all::<Vec<RecipeSummary>>(request))
            .await;
    let (mut refusals, rules) =
        (Vec::new(), browsers.ask_all::<Vec<SiteRule>>(HostRequest::Sites).await);
    for (browser, added) in answers {
        let Ok(added) =
            added.map_err(|why| refusals.push(format!("{}: {why:#} ({browser})", file.display())))
        else {
            continue;
        };
        for recipe in &added {
            output::line(&format!("Added {} as {} in {browser}.", recipe.name, recipe.listed_as))?;
        }
        let known =
            rules.iter().filter(|(own, _)| *own == browser).flat_map(|(_, it)| it.iter().flatten());
        let is_hidden = |it: &&SiteRule| {
            added.iter().any(|new| new.site == it.origin) && it.rule <= Some(Rule::Block)
        };
        for SiteRule { origin, .. } in known.filter(is_hidden) {
            eprintln!("Agents will see them once the site is allowed: tabmux sites allow {origin}");
        }
    }
    ensure!(refusals.is_empty(), refusals.join("\n"));
    Ok(())
}

async fn list(browsers: &Browsers) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (browser, all) in
        browsers.ask_all::<Vec<RecipeSummary>>(HostRequest::Recipe(RecipeRequest::List)).await
    {
        let all = all.with_context(|| browser.clone())?;
        rows.extend(all.into_iter().map(|recipe| Row { recipe, browser: browser.clone() }));
    }
    Ok(rows)
}

fn show(rows: Vec<Row>, json: bool) -> Result<()> {
    if json {
        output::json(&rows)?;
    } else if rows.is_empty() {
        eprintln!(
            "No allowed site has a recipe. Record one in the panel, or use `tabmux recipe add FILE`."
        );
    } else {
        let cells = |Row { recipe, browser }| {
            let state = if recipe.broken.is_some() { "broken" } else { "ok" }.to_owned();
            [
                recipe.site.to_string(),
                recipe.name,
                recipe.listed_as,
                state,
                browser,
                recipe.description,
            ]
        };
        output::table(
            ["SITE", "NAME", "LISTED AS", "STATE", "BROWSER", "DESCRIPTION"],
            rows.into_iter().map(cells),
        )?;
    }
    Ok(())
}

/// All browsers' as one file.
async fn export(site: Origin) -> Result<()> {
    let request = HostRequest::Recipe(RecipeRequest::Export { site: site.clone(), name: None });
    let (mut file, mut refusal) = (RecipeFile::of(site, Vec::new()), None);
    for (browser, answer) in Browsers::running().await?.ask_all::<RecipeFile>(request).await {
        let tools =
            answer.map(|it| it.tools).map_err(|why| refusal = Some(why)).unwrap_or_default();
        for tool in tools {
            match file.tools.iter().find(|known| known.name == tool.name) {
                None => file.tools.push(tool),
                Some(known) if *known == tool => {}
                Some(_) => bail!(
                    "{browser} has another version of {}: export it from its panel",
                    tool.name
                ),
            }
        }
    }
    match refusal.filter(|_| file.tools.is_empty()) {
        Some(why) => Err(why),
        None => Ok(output::line(&file.text())?),
    }
}

async fn remove(first: &str, name: Option<&str>) -> Result<()> {
    let browsers = Browsers::running().await?;
    let (rows, site) = (list(&browsers).await?, origin::parse(first).ok());
    let is_named = |it: &RecipeSummary, name: &str| it.name == name || it.listed_as == name;
    let is_meant = |it: &&RecipeSummary| match name {
        Some(name) => Some(&it.site) == site.as_ref() && is_named(it, name),
        None => Some(&it.site) == site.as_ref() || is_named(it, first),
    };
    let meant: Vec<_> = rows.iter().map(|row| &row.recipe).filter(is_meant).collect();
    let site = &meant.first().context("there is no such recipe; see `tabmux recipe list`")?.site;
    ensure!(
        meant.iter().all(|it| it.site == *site),
        "several sites have {first}: put the site before the name"
    );
    let names = meant.iter().map(|it| it.name.clone()).collect();
    let request = HostRequest::Recipe(RecipeRequest::Remove { site: site.clone(), names });
    for (browser, answer) in browsers.ask_all::<()>(request).await {
        let own: Vec<_> =
            rows.iter().filter(|row| row.browser == browser && is_meant(&&row.recipe)).collect();
        if !own.is_empty() {
            answer.with_context(|| browser.clone())?;
        }
        for row in own {
            output::line(&format!("Removed {} of {site} from {browser}.", row.recipe.name))?;
        }
    }
    Ok(())
}
