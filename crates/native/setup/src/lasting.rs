//! A copy of the program and its extensions, in a place that outlives npm's cache and that a browser
//! may start programs from.

use std::{
    env::consts::EXE_SUFFIX,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tabmux_protocol::VERSION;

use crate::{
    extension, files,
    places::{self, Places, System},
};

const FOLDER: &str = "app";

/// Why browsers and clients should not be told to start this program where it is.
pub fn drawback(binary: &Path, places: &Places) -> Option<&'static str> {
    let is_in = |folder| binary.starts_with(places.home.join(folder));
    if binary.iter().any(|part| part == "node_modules") {
        Some("npm may delete it")
    } else if places.system == System::MacOs
        && ["Desktop", "Documents", "Downloads"].into_iter().any(is_in)
    {
        Some("macOS may not let a browser start a program in that folder")
    } else {
        None
    }
}

/// This program, or a copy if its place has a [`drawback`].
pub fn binary(config_dir: &Path) -> Result<PathBuf> {
    let this = places::this_binary()?;
    match Places::of_this_user().ok().and_then(|places| drawback(&this, &places)) {
        Some(_) => copy(config_dir),
        None => Ok(this),
    }
}

/// Makes or updates the copy, and gives its program. The paths are the same for every release.
pub fn copy(config_dir: &Path) -> Result<PathBuf> {
    let (this, folder) = (places::this_binary()?, config_dir.join(FOLDER));
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let folder = dunce::canonicalize(folder)?;
    let binary = folder.join(format!("tabmux{EXE_SUFFIX}"));
    if this == binary {
        return Ok(binary);
    }
    // An older extension could not read what a newer one has stored.
    if let Some(version) = version_in(&folder) {
        ensure!(
            numbers(&version) <= numbers(VERSION),
            "Tabmux {version} is installed, which is newer than this one ({VERSION}). Run {} instead",
            binary.display()
        );
    }
    let builds = extension::find_or_build(&this, config_dir)?;
    let copy_all = || -> Result<()> {
        // Windows cannot delete a program that runs, so the last update may have left one here.
        for entry in fs::read_dir(&folder)?.flatten() {
            if entry.file_name().to_string_lossy().starts_with("update-") {
                fs::remove_dir_all(entry.path()).ok();
            }
        }
        let scratch = tempfile::Builder::new().prefix("update-").tempdir_in(&folder)?;
        let (new, old) = (scratch.path().join("new"), scratch.path().join("old"));
        [&new, &old].into_iter().try_for_each(fs::create_dir)?;
        fs::copy(&this, new.join(binary.file_name().unwrap_or_default()))?;
        for name in extension::BUILDS.into_iter().filter(|name| builds.join(name).is_dir()) {
            files::copy_tree(&builds.join(name), &new.join(name), &[])?;
        }
        for entry in fs::read_dir(&new)? {
            let name = entry?.file_name();
            if folder.join(&name).exists() {
                fs::rename(folder.join(&name), old.join(&name))?;
            }
            fs::rename(new.join(&name), folder.join(&name))?;
        }
        Ok(())
    };
    copy_all().with_context(|| format!("cannot copy Tabmux to {}", folder.display()))?;
    Ok(binary)
}

fn version_in(folder: &Path) -> Option<String> {
    let manifest = fs::read_to_string(folder.join("chrome/manifest.json")).ok()?;
    Some(serde_json::from_str::<Value>(&manifest).ok()?["version"].as_str()?.to_owned())
}

fn numbers(version: &str) -> Vec<u32> {
    version.split('.').map_while(|number| number.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_macos_guards_the_users_own_folders() {
        for (system, binary, has_drawback) in [
            (System::MacOs, "/me/Downloads/tabmux-0.2.0/tabmux", true),
            (System::MacOs, "/me/Documents/tabmux/dist/tabmux", true),
            (System::MacOs, "/me/.config/tabmux/app/tabmux", false),
            (System::Linux, "/me/Downloads/tabmux", false),
            (System::Linux, "/me/.npm/_npx/1/node_modules/@tabmux/linux-x64/tabmux", true),
        ] {
            let places = Places::new(system, "/me".into(), |_| None);
            assert_eq!(drawback(Path::new(binary), &places).is_some(), has_drawback, "{binary}");
        }
    }
}
