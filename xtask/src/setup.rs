//! Installs what a fresh machine lacks. Downloaded tools go to the user's cache folder.

use std::{
    env, fs,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::{Context, Result, bail};
use xshell::cmd;

use crate::workspace::Workspace;

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";
const CONDA_RUST: &str = "1.96.0";

fn cache(name: &str) -> Result<PathBuf> {
    let home = env::home_dir().context("no home folder to keep build tools in")?;
    Ok(home.join(".cache/tabmux").join(name))
}

pub fn has_target(workspace: &Workspace, target: &str) -> Result<bool> {
    let libraries =
        cmd!(workspace.shell, "rustc --print target-libdir --target {target}").read()?;
    Ok(workspace.shell.path_exists(libraries))
}

pub fn wasm_target(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    if has_target(workspace, WASM_TARGET)? {
        return Ok(());
    }
    let toolchain = cache("toolchain")?;
    if !toolchain.join("lib/rustlib").join(WASM_TARGET).exists() {
        if cmd!(shell, "rustup target add {WASM_TARGET}").run().is_ok() {
            return Ok(());
        }
        if workspace.find("micromamba").is_none() {
            bail!(
                "Rust has no {WASM_TARGET} target. Install rustup (rustup.rs) and run this again."
            );
        }
        cmd!(
            shell,
            "micromamba create --yes --quiet --prefix {toolchain} --channel conda-forge
             rust={CONDA_RUST} rust-std-{WASM_TARGET}={CONDA_RUST}"
        )
        .run()?;
    }
    // The cargo that runs xtask names itself here, and tools such as clippy would go back to it.
    shell.set_var("CARGO", toolchain.join("bin/cargo"));
    workspace.prepend_path(toolchain.join("bin"))
}

pub fn npm_packages(workspace: &Workspace) -> Result<()> {
    let wanted = workspace.shell.read_file("package-lock.json")?;
    let installed = workspace.root.join("node_modules/.installed-lock.json");
    if fs::read_to_string(&installed).ok().as_ref() != Some(&wanted) {
        let npm = workspace.tool("npm").context("Install Node.js 20.19 or later")?;
        cmd!(workspace.shell, "{npm} ci --no-audit --no-fund").run()?;
        fs::write(installed, wanted)?;
    }
    Ok(())
}

/// Makes sure that `CHROMIUM` names a browser which can load an unpacked extension.
pub fn chromium(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    if shell.var_os("CHROMIUM").is_some() {
        return Ok(());
    }
    let on_path = || ["chromium", "chromium-browser"].iter().find_map(|name| workspace.find(name));
    let browser = match on_path() {
        Some(browser) => browser,
        None if debian_package(workspace, "chromium")? => workspace.tool("chromium")?,
        None => {
            let playwright = workspace.tool("playwright")?;
            cmd!(shell, "{playwright} install chromium --no-shell").run()?;
            let path = "require('playwright-core').chromium.executablePath()";
            cmd!(shell, "node --print {path}").read()?.into()
        }
    };
    shell.set_var("CHROMIUM", browser);
    Ok(())
}

/// Installs a Debian package, if this is root on a system with apt. Says whether it did.
pub fn debian_package(workspace: &Workspace, package: &str) -> Result<bool> {
    let shell = &workspace.shell;
    if workspace.find("apt-get").is_none() || cmd!(shell, "id -u").read()? != "0" {
        return Ok(false);
    }
    static HAS_UPDATED: AtomicBool = AtomicBool::new(false);
    if !HAS_UPDATED.swap(true, Ordering::Relaxed) {
        cmd!(shell, "apt-get update -qq").run()?;
    }
    cmd!(shell, "apt-get install -y -qq --no-install-recommends {package} fonts-dejavu-core")
        .env("DEBIAN_FRONTEND", "noninteractive")
        .run()?;
    Ok(true)
}

pub fn program(workspace: &Workspace, name: &str, debian_name: &str) -> Result<()> {
    let is_there = workspace.find(name).is_some() || Path::new("/usr/sbin").join(name).exists();
    if !is_there && !debian_package(workspace, debian_name)? {
        bail!("The tests need {name}. Install it.");
    }
    Ok(())
}

/// Debian ships Python without the means to make an environment.
pub fn python(workspace: &Workspace) -> Result<()> {
    let check = cmd!(workspace.shell, "python3 -c 'import ensurepip, venv'");
    if check.quiet().ignore_stderr().run().is_err() && !debian_package(workspace, "python3-venv")? {
        bail!("The tests need Python 3 with venv. Install it.");
    }
    Ok(())
}

/// The proxies' bus, and what makes its certificates.
pub fn nats(workspace: &Workspace) -> Result<()> {
    program(workspace, "nats-server", "nats-server")?;
    program(workspace, "openssl", "openssl")
}

/// Both browsers, and a display on which one can have a window.
pub fn browsers(workspace: &Workspace) -> Result<()> {
    chromium(workspace)?;
    program(workspace, "Xvfb", "xvfb")?;
    firefox(workspace)
}

/// Makes sure that `FIREFOX` names a Firefox.
fn firefox(workspace: &Workspace) -> Result<()> {
    if workspace.shell.var_os("FIREFOX").is_some() {
        return Ok(());
    }
    let browser = match ["firefox-esr", "firefox"].iter().find_map(|name| workspace.find(name)) {
        Some(browser) => browser,
        None if debian_package(workspace, "firefox-esr")? => workspace.tool("firefox-esr")?,
        None => bail!("The tests need Firefox. Install it, or set FIREFOX to its path."),
    };
    workspace.shell.set_var("FIREFOX", browser);
    Ok(())
}
