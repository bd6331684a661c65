//! The browsers that Tabmux registers with, and where each looks for a native host.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::places::{Places, System};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Browser {
    Chrome,
    Chromium,
    Edge,
    Brave,
    Vivaldi,
    Firefox,
}

/// A browser to start: the one that `CHROMIUM` names, or else an installed one.
pub fn find_chromium() -> Result<PathBuf> {
    if let Some(named) = env::var_os("CHROMIUM").filter(|named| !named.is_empty()) {
        let missing = || format!("CHROMIUM is {}, which is no program", named.display());
        return which::which(&named).ok().with_context(missing);
    }
    let places = |browser: Browser| {
        let application = format!("/Applications/{0}.app/Contents/MacOS/{0}", browser.name());
        browser.commands().iter().map(PathBuf::from).chain([application.into()])
    };
    // Chrome first: Ubuntu's Chromium is a snap, which cannot start a native host.
    let mut all = [Browser::Chrome, Browser::Chromium].into_iter().flat_map(places);
    all.find_map(|place| which::which(place).ok()).context(
        "found neither Chrome nor Chromium. Install one (on Debian: `apt-get install chromium`; \
         anywhere: `npx @puppeteer/browsers install chrome@stable`), or set CHROMIUM to its path",
    )
}

impl Browser {
    pub fn name(self) -> &'static str {
        match self {
            Self::Chrome => "Google Chrome",
            Self::Chromium => "Chromium",
            Self::Edge => "Microsoft Edge",
            Self::Brave => "Brave Browser",
            Self::Vivaldi => "Vivaldi",
            Self::Firefox => "Firefox",
        }
    }

    /// Whether it has been run by this user, or is installed and has not been run yet.
    pub fn is_present(self, places: &Places) -> bool {
        let application = Path::new("/Applications").join(format!("{}.app", self.name()));
        self.data_dir(places).is_dir()
            || self.commands().iter().any(|command| which::which(command).is_ok())
            || (places.system == System::MacOs && application.is_dir())
    }

    fn commands(self) -> &'static [&'static str] {
        match self {
            Self::Chrome => &["google-chrome", "google-chrome-stable"],
            Self::Chromium => &["chromium", "chromium-browser"],
            Self::Edge => &["microsoft-edge", "microsoft-edge-stable"],
            Self::Brave => &["brave-browser", "brave"],
            Self::Vivaldi => &["vivaldi", "vivaldi-stable"],
            Self::Firefox => &["firefox", "firefox-esr"],
        }
    }

    fn data_dir(self, places: &Places) -> PathBuf {
        use System::{Linux, MacOs, Windows};
        match (self, places.system) {
            (Self::Chrome, Linux) => places.local.join("google-chrome"),
            (Self::Chrome, MacOs | Windows) => places.local.join("Google/Chrome"),
            (Self::Chromium, Linux) => places.local.join("chromium"),
            (Self::Chromium, MacOs | Windows) => places.local.join("Chromium"),
            (Self::Edge, Linux) => places.local.join("microsoft-edge"),
            (Self::Edge, MacOs) => places.local.join("Microsoft Edge"),
            (Self::Edge, Windows) => places.local.join("Microsoft/Edge"),
            (Self::Brave, _) => places.local.join("BraveSoftware/Brave-Browser"),
            (Self::Vivaldi, Linux) => places.local.join("vivaldi"),
            (Self::Vivaldi, MacOs | Windows) => places.local.join("Vivaldi"),
            (Self::Firefox, Linux) => places.home.join(".mozilla"),
            (Self::Firefox, MacOs | Windows) => places.settings.join("Mozilla"),
        }
    }

    /// Windows has no such folder: a registry key names the manifest, which Tabmux keeps itself.
    pub fn manifest_dirs(self, places: &Places, config_dir: &Path) -> Vec<PathBuf> {
        let usual = |browser: Self| browser.data_dir(places).join("NativeMessagingHosts");
        match (self, places.system) {
            (_, System::Windows) => vec![config_dir.join("hosts").join(self.name())],
            (Self::Firefox, System::Linux) => {
                vec![self.data_dir(places).join("native-messaging-hosts")]
            }
            // Users report that it reads Chrome's folder there, and some that it reads its own.
            (Self::Brave, System::MacOs) => vec![usual(Self::Chrome), usual(self)],
            _ => vec![usual(self)],
        }
    }

    /// Under `HKEY_CURRENT_USER\Software`.
    #[cfg(windows)]
    pub fn registry_key(self) -> &'static str {
        match self {
            Self::Chrome | Self::Brave | Self::Vivaldi => r"Google\Chrome",
            Self::Chromium => "Chromium",
            Self::Edge => r"Microsoft\Edge",
            Self::Firefox => "Mozilla",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_the_folders_of_macos() {
        let places = Places::new(System::MacOs, "/me".into(), |_| None);
        let base = Path::new("/me/Library/Application Support");
        for (browser, folders) in [
            (Browser::Chrome, &["Google/Chrome"][..]),
            (Browser::Chromium, &["Chromium"]),
            (Browser::Edge, &["Microsoft Edge"]),
            (Browser::Brave, &["Google/Chrome", "BraveSoftware/Brave-Browser"]),
            (Browser::Vivaldi, &["Vivaldi"]),
            (Browser::Firefox, &["Mozilla"]),
        ] {
            let expected =
                folders.iter().map(|folder| base.join(folder).join("NativeMessagingHosts"));
            assert_eq!(
                browser.manifest_dirs(&places, Path::new("/config")),
                Vec::from_iter(expected)
            );
        }
    }
}
