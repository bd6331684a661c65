//! The folders of a run: a throw-away home, and a profile that is never the user's own.

use std::{
    env,
    ffi::OsString,
    fs::{self, DirBuilder, File, Permissions},
    os::unix::fs::{DirBuilderExt, PermissionsExt},
    path::{self, Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::input::Unusable;

/// Marks a profile as one that `--profile` made, and is locked while it is in use.
const MARK: &str = "tabmux-profile.json";
const MARK_TEXT: &str = "{ \"version\": 1 }\n";

pub struct Home {
    folder: TempDir,
    pub profile: PathBuf,
    _claim: File,
}

impl Home {
    pub fn create(kept_profile: Option<&Path>) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.permissions(Permissions::from_mode(0o700));
        let folder = builder.prefix("tabmux-run-").tempdir().context("cannot make a home")?;
        let profile = path::absolute(kept_profile.unwrap_or(&folder.path().join("profile")))?;
        let claim = claim(&profile).context(Unusable(profile.clone()))?;
        tabmux_setup::register_in_profile(&profile)?;
        Ok(Self { folder, profile, _claim: claim })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// MCP clients pass their servers little more than `PATH`. So that they still reach this
    /// browser and not the user's, a `tabmux` that knows the home comes first on it.
    pub fn environment(&self) -> Result<Vec<(&'static str, OsString)>> {
        let (programs, binary) = (self.path().join("bin"), env::current_exe()?);
        let quoted = |path: &Path| {
            let text = path.to_str().context("a path is not valid Unicode")?;
            anyhow::Ok(shlex::try_quote(text)?.into_owned())
        };
        let (home, binary) = (quoted(self.path())?, quoted(&binary)?);
        fs::create_dir_all(&programs)?;
        let shim = programs.join("tabmux");
        fs::write(&shim, format!("#!/bin/sh\nTABMUX_HOME={home} exec {binary} \"$@\"\n"))?;
        fs::set_permissions(&shim, Permissions::from_mode(0o700))?;
        let usual = env::var_os("PATH");
        let search = [programs].into_iter().chain(usual.iter().flat_map(env::split_paths));
        Ok(vec![("TABMUX_HOME", self.path().into()), ("PATH", env::join_paths(search)?)])
    }
}

fn claim(profile: &Path) -> Result<File> {
    // It will hold cookies.
    DirBuilder::new().mode(0o700).recursive(true).create(profile)?;
    let mark = profile.join(MARK);
    if !mark.exists() {
        ensure!(
            fs::read_dir(profile)?.next().is_none(),
            "--profile takes only a new folder, or one that it has made: it gives every command \
             the use of that browser with no question"
        );
        fs::write(&mark, MARK_TEXT)?;
    }
    let claim = File::open(mark)?;
    claim.try_lock().ok().context("another run is using this profile")?;
    Ok(claim)
}
