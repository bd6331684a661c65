//! Gives the new browser its rules, userscripts and recipes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::Value;
use tabmux_protocol::{
    Origin,
    host::HostRequest,
    limits::{RECIPE_FILE_BYTES, USERSCRIPT_BYTES},
    recipe::{RecipeRequest, RecipeSummary},
    script::{Added, ScriptRequest},
    site::Rule,
};

use super::Setup;
use crate::{
    browsers::HostConnection,
    input::{self, Unusable},
    origin, output,
};

pub struct Provision<'a> {
    setup: &'a Setup,
    scripts: Vec<(&'a Path, String)>,
    recipes: Vec<(&'a Path, String)>,
}

impl<'a> Provision<'a> {
    /// Before there is a browser, so that a wrong path costs no start.
    pub fn read(setup: &'a Setup) -> Result<Self> {
        let read_all = |files: &'a [PathBuf], limit| {
            let read = |file: &'a PathBuf| {
                Ok((&**file, input::text(file, limit).context(Unusable(file.clone()))?))
            };
            files.iter().map(read).collect::<Result<Vec<_>>>()
        };
        let scripts = read_all(&setup.scripts, USERSCRIPT_BYTES)?;
        Ok(Self { setup, scripts, recipes: read_all(&setup.recipes, RECIPE_FILE_BYTES)? })
    }

    pub async fn apply(self, host: &HostConnection) -> Result<()> {
        for (file, source) in &self.scripts {
            let request =
                ScriptRequest::Add { source: source.clone(), watching: false, pass: None };
            let added = host.request::<Added>(HostRequest::Script(request)).await;
            if let Some(hindrance) = added.context(Unusable(file.into()))?.hindrance {
                bail!("{} does not run. {hindrance}", file.display());
            }
        }
        let mut sites: Vec<_> = self.setup.addresses.iter().map(|it| it.site.clone()).collect();
        for (file, text) in &self.recipes {
            let site = self.other_site(file, text);
            let request = RecipeRequest::Add { text: text.clone(), site, replaces: None };
            let added = host.request::<Vec<RecipeSummary>>(HostRequest::Recipe(request)).await;
            sites.extend(added.context(Unusable(file.into()))?.pop().map(|recipe| recipe.site));
        }
        for origin in sites {
            // A kept profile may have control from an earlier run.
            let control =
                HostRequest::SetControl { origin: origin.clone(), on: self.setup.control };
            host.request::<()>(HostRequest::SetRule { origin, rule: Rule::Allow }).await?;
            host.request::<()>(control).await?;
        }
        Ok(())
    }

    /// A recipe is written on one copy of a site, and tested on another.
    fn other_site(&self, file: &Path, text: &str) -> Option<Origin> {
        let (addresses, recipes) = (&self.setup.addresses, input::parse::<Value>(text).ok()?);
        let own = recipes["site"].as_str().and_then(|site| origin::parse(site).ok());
        let is_open = addresses.iter().any(|address| Some(&address.site) == own.as_ref());
        let first = addresses.first().filter(|_| !is_open)?.site.clone();
        output::warn(&format!("Using {} on {first}.", file.display()));
        Some(first)
    }
}
