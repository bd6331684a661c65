//! The host manifest: the file that lets a browser start this binary for the extension.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde_json::{Value, json};
use tabmux_protocol::host::HOST_NAME;

#[cfg(windows)]
use crate::registry;
use crate::{
    CHROME_EXTENSION_ID, FIREFOX_ADDON_ID,
    browser::Browser,
    files,
    lasting::drawback,
    places::{self, Places},
};

/// One browser's registration, as it stands on disk.
#[derive(Clone, Debug, PartialEq)]
pub struct Registration {
    pub browser: &'static str,
    pub manifest: PathBuf,
    pub state: RegistrationState,
    /// What is wrong with the place of the program that it names.
    pub drawback: Option<&'static str>,
}

/// `tabmux install` mends each state but the first.
#[derive(Clone, Debug, PartialEq)]
pub enum RegistrationState {
    /// The browser will start this binary.
    Current,
    /// It will start another copy of Tabmux.
    OtherBinary(PathBuf),
    Missing,
    /// It cannot start a host, for this reason.
    Broken(String),
}

/// The registration of each browser found, or of that profile folder alone.
pub fn registrations(config_dir: &Path, user_data_dir: Option<&Path>) -> Result<Vec<Registration>> {
    let (binary, places) = (places::this_binary()?, Places::of_this_user());
    let slots = match user_data_dir {
        Some(folder) => vec![Slot::of_profile(folder)?],
        None => Slot::of_browsers_found(&Places::of_this_user()?, config_dir),
    };
    let check = |slot: Slot| Registration {
        browser: slot.browser.name(),
        state: slot.state(&binary),
        drawback: slot.registered_binary().ok().and_then(|it| drawback(&it, places.as_ref().ok()?)),
        manifest: slot.manifest,
    };
    Ok(slots.into_iter().map(check).collect())
}

/// Lets a Chromium that is started on this profile folder start this binary.
pub fn register_in_profile(user_data_dir: &Path) -> Result<()> {
    Slot::of_profile(user_data_dir)?.register(&places::this_binary()?)
}

/// The place where one browser looks for the manifest.
pub struct Slot {
    pub browser: Browser,
    pub manifest: PathBuf,
}

impl Slot {
    fn new(browser: Browser, folder: &Path) -> Self {
        Self { browser, manifest: folder.join(format!("{HOST_NAME}.json")) }
    }

    pub fn of_browsers(browsers: &[Browser], places: &Places, config_dir: &Path) -> Vec<Self> {
        let slots = |&browser: &Browser| {
            let folders = browser.manifest_dirs(places, config_dir);
            folders.into_iter().map(move |folder| Self::new(browser, &folder))
        };
        browsers.iter().flat_map(slots).collect()
    }

    pub fn of_browsers_found(places: &Places, config_dir: &Path) -> Vec<Self> {
        let mut found = Browser::value_variants().to_vec();
        found.retain(|browser| browser.is_present(places));
        Self::of_browsers(&found, places, config_dir)
    }

    pub fn of_profile(user_data_dir: &Path) -> Result<Self> {
        ensure!(
            !cfg!(windows),
            "on Windows one registration serves every profile: leave out --user-data-dir"
        );
        let folder = std::path::absolute(user_data_dir)?.join("NativeMessagingHosts");
        Ok(Self::new(Browser::Chromium, &folder))
    }

    /// The manifest's field that admits the extension, and the extension's entry in it.
    fn admission(&self) -> (&'static str, Value) {
        match self.browser {
            Browser::Firefox => ("allowed_extensions", json!(FIREFOX_ADDON_ID)),
            _ => ("allowed_origins", json!(format!("chrome-extension://{CHROME_EXTENSION_ID}/"))),
        }
    }

    pub fn register(&self, binary: &Path) -> Result<()> {
        let (field, extension) = self.admission();
        let manifest = json!({
            "name": HOST_NAME,
            "description": "Tabmux",
            "path": binary.to_str().context("the path of this program is not valid Unicode")?,
            "type": "stdio",
            field: [extension],
        });
        files::write_atomically(&self.manifest, &format!("{manifest:#}\n"))?;
        #[cfg(windows)]
        registry::set(self.browser, &self.manifest)?;
        Ok(())
    }

    /// Says whether there was a registration.
    pub fn unregister(&self) -> Result<bool> {
        #[cfg(windows)]
        registry::remove(self.browser)?;
        let registered = self.manifest.exists();
        if registered {
            fs::remove_file(&self.manifest)
                .with_context(|| format!("cannot remove {}", self.manifest.display()))?;
        }
        Ok(registered)
    }

    fn state(&self, binary: &Path) -> RegistrationState {
        #[cfg(windows)]
        if !registry::manifest(self.browser).is_some_and(|manifest| manifest.exists()) {
            return RegistrationState::Missing;
        }
        if !self.manifest.exists() {
            return RegistrationState::Missing;
        }
        match self.registered_binary() {
            Ok(registered) if registered == binary => RegistrationState::Current,
            Ok(registered) => RegistrationState::OtherBinary(registered),
            Err(error) => RegistrationState::Broken(format!("{error:#}")),
        }
    }

    fn registered_binary(&self) -> Result<PathBuf> {
        let text = fs::read_to_string(&self.manifest).context("its manifest cannot be read")?;
        let manifest: Value = serde_json::from_str(&text).context("its manifest is not JSON")?;
        let (field, extension) = self.admission();
        ensure!(
            manifest[field].as_array().is_some_and(|admitted| admitted.contains(&extension)),
            "its manifest does not admit the Tabmux extension"
        );
        let path = manifest["path"].as_str().context("its manifest names no program")?;
        ensure!(Path::new(path).exists(), "its manifest names {path}, which is gone");
        which::which(path).ok().with_context(|| format!("{path} is not executable"))?;
        Ok(dunce::canonicalize(path)?)
    }
}
