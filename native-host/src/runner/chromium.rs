//! Starts and ends Chromium or Chrome, and loads the extension.

use std::{
    env,
    fs::{self, File},
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Error, Result, anyhow};
use serde_json::json;
use tabmux_setup::CHROME_EXTENSION_ID;
use tokio::{process::Command, time};

use super::{
    devtools::{Devtools, Tab},
    process::Group,
    profile::Home,
};

/// The browser wants its pipe at descriptors 3 and 4, and quits when that closes. So even if this
/// process is killed, the browser ends and its home goes.
const LAUNCHER: &str = r#"home=$1; shift; "$@" 3<&0 4>&1 </dev/null >/dev/null; code=$?; rm -rf -- "$home"; exit $code"#;

const FLAGS: [&str; 14] = [
    "--remote-debugging-pipe",
    "--enable-unsafe-extension-debugging",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-crash-reporter",
    "--disable-backgrounding-occluded-windows",
    // A container's /dev/shm is tiny.
    "--disable-dev-shm-usage",
    // The user's keychain and certificates are not this browser's.
    "--password-store=basic",
    "--use-mock-keychain",
    "--allow-insecure-localhost",
];
/// Preloading the address bar's popup takes half the processor time of a start.
const LEAN: &str = "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,\
                    PreloadTopChromeWebUI,InitialWebUI,WebUIReloadButton";
const CLOSE_LIMIT: Duration = Duration::from_secs(10);
const LAST_WORDS: usize = 6;

pub struct Chromium {
    pub devtools: Devtools,
    pub process: Process,
}

pub struct Process {
    group: Group,
    program: PathBuf,
    /// It stays open, since the home goes with the browser.
    log: File,
}

impl Chromium {
    pub fn start(program: &Path, home: &Home, is_headed: bool) -> Result<Self> {
        let log = home.path().join("browser.log");
        let mut command = Command::new("/bin/sh");
        command.args(["-c", LAUNCHER, "sh"]).arg(home.path()).arg(program).args(FLAGS).arg(LEAN);
        command.arg(format!("--user-data-dir={}", home.profile.display()));
        command.args(if is_headed { &[][..] } else { &["--headless", "--disable-gpu"] });
        command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        if let (None, Some(own_home)) = (env::var_os("XAUTHORITY"), env::home_dir()) {
            command.env("XAUTHORITY", own_home.join(".Xauthority"));
        }
        for name in ["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"] {
            command.env_remove(name);
        }
        command
            .env("HOME", home.path())
            .env("TABMUX_HOME", home.path())
            .env("TABMUX_TRUST_CLI", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(&log)?);
        let log = File::open(log)?;
        let mut group = Group::start(&mut command).context("cannot start the browser")?;
        let pipe = group.leader.stdin.take().zip(group.leader.stdout.take());
        let (input, output) = pipe.context("the browser has no pipe")?;
        let process = Process { group, program: program.to_owned(), log };
        Ok(Self { devtools: Devtools::over(input, output), process })
    }

    /// Closing its pipe lets it store its profile first.
    pub async fn close(self) {
        let Self { devtools, mut process } = self;
        drop(devtools);
        time::timeout(CLOSE_LIMIT, process.group.leader.wait()).await.ok();
        process.group.end().await;
    }
}

impl Process {
    pub async fn ended(&mut self) -> Error {
        let status =
            self.group.leader.wait().await.map_or_else(|it| it.to_string(), |it| it.to_string());
        let log = std::io::read_to_string(&self.log).unwrap_or_default();
        let lines: Vec<_> = log.lines().filter(|line| !line.contains("dbus")).collect();
        let words = lines[lines.len().saturating_sub(LAST_WORDS)..].join("\n");
        anyhow!("{} ended by itself ({status}). {words}", self.program.display())
    }
}

/// Branded Chrome ignores `--load-extension`, and offers this in its place. Gives a blank tab.
pub async fn load_extension(devtools: &Devtools, folder: &Path) -> Result<Tab> {
    let loading =
        devtools.send("Extensions.loadUnpacked", json!({ "path": fs::canonicalize(folder)? }));
    loading.await.context("cannot load the extension, which needs Chrome 135 or later")?;
    // Only this origin can allow user scripts. Its page is slow to load, and a file of it will do.
    let tab = devtools.new_tab().await?;
    devtools.navigate(&tab, "chrome://extensions/strings.m.js").await?;
    // Before Chrome 138, developer mode was the switch.
    let switch = format!(
        "chrome.developerPrivate.updateProfileConfiguration({{ inDeveloperMode: true }}).then(() => {{
            const change = {{ extensionId: '{CHROME_EXTENSION_ID}', userScriptsAccess: true }};
            const version = Number(/Chrome.(\\d+)/.exec(navigator.userAgent)[1]);
            return version < 138 || chrome.developerPrivate.updateExtensionConfiguration(change);
        }})"
    );
    devtools.evaluate(&tab, &switch).await.context("cannot allow user scripts")?;
    devtools.navigate(&tab, "about:blank").await?;
    Ok(tab)
}
