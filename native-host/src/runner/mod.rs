//! A browser of Tabmux's own, for `tabmux run` and `tabmux test`. It has a home to itself, and is
//! set up through the socket, as any command could.

mod chromium;
mod devtools;
mod pages;
pub mod process;
mod profile;
mod provision;
mod signals;

use std::{ffi::OsString, path::PathBuf, process::ExitCode, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use tabmux_protocol::Origin;
use tokio::time;

pub use self::pages::FIRST_TOOL_WAIT;
use self::{
    chromium::Chromium, pages::Pages, profile::Home, provision::Provision, signals::Signals,
};
use crate::{
    browsers::{Browsers, HostConnection},
    files::{self, Folders},
    gateway::Gateway,
    origin, paths,
};

const START_LIMIT: Duration = Duration::from_secs(60);
const LOOK_AGAIN: Duration = Duration::from_millis(10);

#[derive(clap::Args)]
pub struct Setup {
    /// Open this page, and allow its site. May be repeated
    #[arg(long = "url", value_name = "URL", value_parser = Address::parse)]
    addresses: Vec<Address>,
    /// Install this userscript first. May be repeated
    #[arg(long = "script", value_name = "FILE")]
    scripts: Vec<PathBuf>,
    /// Add these recipes, on the first URL's site unless theirs is among the URLs. May be repeated
    #[arg(long = "recipe", value_name = "FILE")]
    recipes: Vec<PathBuf>,
    /// Give page control of the URLs' sites
    #[arg(long)]
    control: bool,
    /// Show the browser's window
    #[arg(long)]
    headed: bool,
    /// Keep the browser's profile here: a new folder, or one that this option has made
    #[arg(long, value_name = "DIR")]
    profile: Option<PathBuf>,
}

#[derive(Clone)]
struct Address {
    url: String,
    site: Origin,
}

impl Address {
    fn parse(typed: &str) -> Result<Self, String> {
        let typed = typed.trim();
        let (start, rest) = typed.split_at(typed.find(['/', '?', '#']).unwrap_or(typed.len()));
        let has_scheme = start.ends_with(':');
        let site = origin::parse(if has_scheme { typed } else { start })?;
        let whole = if has_scheme { typed.to_owned() } else { format!("{site}{rest}") };
        let url = origin::normalise_url(&whole)
            .filter(|_| !site.is_server())
            .ok_or("expected the address of a page")?;
        Ok(Self { url, site })
    }
}

/// The browser, once it is ready for pages.
pub struct Stage<'a> {
    pub gateway: &'a Gateway,
    pub pages: Pages<'a>,
    /// What a program needs in its environment to reach this browser, and no other.
    pub environment: Vec<(&'static str, OsString)>,
}

impl Setup {
    /// Gives what `prepare` and then `perform` come to, and leaves nothing behind. A signal ends
    /// `prepare` at any point, but `perform` sees to signals itself.
    pub async fn with_browser<Prepared>(
        &self,
        prepare: impl AsyncFnOnce(&Stage) -> Result<Prepared>,
        perform: impl AsyncFnOnce(Prepared, &mut Signals) -> Result<ExitCode>,
    ) -> Result<ExitCode> {
        let provision = Provision::read(self)?;
        let program = tabmux_setup::find_chromium()?;
        let extension = tabmux_setup::chrome_extension(&paths::config_dir()?)?;
        let mut signals = Signals::listen()?;
        let home = Home::create(self.profile.as_deref())?;
        let mut chromium = Chromium::start(&program, &home, self.headed)?;
        let browsers = Browsers::watch_in(paths::socket_dir_of(home.path()));
        let folders = Folders(files::folder(".").into_iter().collect());
        let gateway = Gateway::new(browsers.clone(), Default::default()).with_folders(folders);

        let devtools = &chromium.devtools;
        let preparing = async {
            let starting = async {
                let blank = chromium::load_extension(devtools, &extension).await?;
                anyhow::Ok((blank, connected(&browsers).await))
            };
            let started = time::timeout(START_LIMIT, starting).await;
            let (blank, host) = started.context("the extension did not start in a minute")??;
            provision.apply(&host).await?;
            let pages = Pages { devtools, blank, host, gateway: &gateway, setup: self };
            prepare(&Stage { gateway: &gateway, pages, environment: home.environment()? }).await
        };
        let prepared = tokio::select! {
            biased;
            signal = signals.next() => Err(Ok(signal.exit_code())),
            ended = chromium.process.ended() => Err(Err(ended)),
            prepared = preparing => prepared.map_err(Err),
        };
        let outcome = match prepared {
            Ok(prepared) => perform(prepared, &mut signals).await,
            Err(outcome) => outcome,
        };
        chromium.close().await;
        outcome
    }
}

async fn connected(browsers: &Arc<Browsers>) -> Arc<HostConnection> {
    loop {
        browsers.settle().await;
        if let Some(browser) = browsers.roster().ready().next() {
            return browser.connection.clone();
        }
        time::sleep(LOOK_AGAIN).await;
    }
}

#[cfg(test)]
mod tests {
    use super::Address;

    #[test]
    fn an_address_may_leave_out_its_scheme() {
        for (typed, url) in [
            ("localhost:5173/a?next=http://b", "http://localhost:5173/a?next=http://b"),
            ("shop.example.com", "https://shop.example.com/"),
            (" HTTP://Shop.example.com/#/cart", "http://shop.example.com/#/cart"),
        ] {
            assert_eq!(Address::parse(typed).map(|it| it.url).as_deref(), Ok(url));
        }
        assert!(Address::parse("server:files").is_err());
    }
}
