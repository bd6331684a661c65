//! The checkout, with a shell in it whose PATH has every tool that a build needs.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use xshell::Shell;

use crate::setup;

/// Tells the tests, the demo and the benchmark which build to use.
const DIST: &str = "TABMUX_DIST";

#[derive(Clone)]
pub struct Workspace {
    pub shell: Shell,
    pub root: PathBuf,
    /// Where builds go.
    pub dist: PathBuf,
}

impl Workspace {
    pub fn open() -> Result<Self> {
        let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
        let root = xtask.parent().context("xtask stands in the checkout")?.to_owned();
        forget_own_package();
        let shell = Shell::new()?;
        shell.change_dir(&root);
        shell.set_var("CARGO_TARGET_DIR", root.join("target"));
        let dist = root.join(shell.var_os(DIST).unwrap_or("dist".into()));
        let workspace = Self { shell, root, dist };
        setup::wasm_target(&workspace)?;
        workspace.prepend_path(workspace.root.join("node_modules/.bin"))?;
        Ok(workspace)
    }

    /// For a command's own build. It stays out of `dist/`, which a browser may be running from.
    pub fn staged(&self, command: &str) -> Self {
        let staged = Self { dist: self.root.join("target/stage").join(command), ..self.clone() };
        staged.shell.set_var(DIST, &staged.dist);
        staged
    }

    /// Makes the folder for one part of the build anew.
    pub fn empty_folder(&self, part: &str) -> Result<PathBuf> {
        self.shell.remove_path(self.dist.join(part))?;
        Ok(self.shell.create_dir(self.dist.join(part))?)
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
}

/// `cargo run` describes xtask's package in the environment. Some build scripts watch those
/// variables, so a plain `cargo build` and ours would keep undoing each other's work.
#[expect(unsafe_code, reason = "there is no safe way to change the environment")]
fn forget_own_package() {
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            // SAFETY: this runs before any other thread is started.
            unsafe { env::remove_var(&name) };
        }
    }
}
