//! The checkout, with a shell in it whose PATH has every tool that a build needs.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::setup;

#[derive(Clone, Copy, PartialEq)]
pub enum Profile {
    Dev,
    Release,
}

pub struct Workspace {
    pub shell: Shell,
    pub root: PathBuf,
}

impl Workspace {
    /// Sets up whatever is missing.
    pub fn open() -> Result<Self> {
        let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
        let root = xtask.parent().context("xtask stands in the checkout")?.to_owned();
        forget_own_package();
        let shell = Shell::new()?;
        shell.change_dir(&root);
        shell.set_var("CARGO_TARGET_DIR", root.join("target"));
        let workspace = Self { shell, root };
        setup::build_tools(&workspace)?;
        Ok(workspace)
    }

    /// The full path of a program on the shell's PATH. Windows needs it to run `npm.cmd`.
    pub fn find(&self, program: &str) -> Option<PathBuf> {
        which::which_in(program, self.shell.var_os("PATH"), &self.root).ok()
    }

    pub fn tool(&self, program: &str) -> Result<PathBuf> {
        self.find(program).with_context(|| format!("`{program}` is not on PATH"))
    }

    pub fn prepend_path(&self, folder: PathBuf) -> Result<()> {
        let path = self.shell.var_os("PATH").unwrap_or_default();
        let folders = std::iter::once(folder).chain(env::split_paths(&path));
        self.shell.set_var("PATH", env::join_paths(folders)?);
        Ok(())
    }

    /// Leaves out link-time optimisation, which more than doubles the time of a release build.
    pub fn link_quickly(&self) {
        self.shell.set_var("CARGO_PROFILE_RELEASE_LTO", "false");
        self.shell.set_var("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "16");
    }

    /// Builds the crate in `folder` into `target/wasm/<folder>/`, where TypeScript finds it as
    /// `#wasm/<folder>`. Gives the path of the `.wasm` file.
    pub fn build_wasm(&self, folder: &str, profile: Profile) -> Result<PathBuf> {
        let out = self.root.join("target/wasm").join(folder);
        let profile = if profile == Profile::Dev { "--dev" } else { "--release" };
        cmd!(
            self.shell,
            "wasm-pack --quiet build {folder} {profile} --target web --mode no-install --no-pack
             --no-opt --out-dir {out} --out-name index"
        )
        .run()?;
        Ok(out.join("index_bg.wasm"))
    }

    pub fn build_host(&self, profile: Profile) -> Result<()> {
        let (flag, folder) = match profile {
            Profile::Dev => (None, "debug"),
            Profile::Release => (Some("--release"), "release"),
        };
        cmd!(self.shell, "cargo build --package tabmux {flag...}").run()?;
        self.ship_host(folder)
    }

    /// Copies the binary from this folder of `target/` to `dist/`.
    pub fn ship_host(&self, folder: &str) -> Result<()> {
        let binary = format!("tabmux{}", env::consts::EXE_SUFFIX);
        let built = self.root.join("target").join(folder).join(&binary);
        let shipped = self.shell.create_dir("dist")?.join(&binary);
        // A browser may be running the old one, which can be unlinked but not overwritten.
        self.shell.remove_path(&shipped)?;
        Ok(self.shell.copy_file(built, shipped)?)
    }
}

/// `cargo run` describes xtask's package in the environment. Some build scripts watch those
/// variables, so a plain `cargo build` and ours would keep undoing each other's work.
fn forget_own_package() {
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            // SAFETY: this runs before any other thread is started.
            unsafe { env::remove_var(&name) };
        }
    }
}
