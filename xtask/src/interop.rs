//! `cargo xtask interop`: whole tasks in heavy software and MCP clients that we did not write.

use anyhow::{Context, Result};
use xshell::cmd;

use crate::{
    build::{Plan, Profile},
    setup,
    workspace::Workspace,
};

const FOLDER: &str = "target/interop";
const WINDOWS: &str = "x86_64-pc-windows-gnu";
const GITEA: &str = "gitea=1.25";
const ACTIONLINT: &str = "actionlint=1.7";
const PYTHON_PACKAGES: [&str; 2] = ["django==5.2.*", "jupyterlab==4.7.*"];
const CLIENTS: [&str; 3] =
    ["@anthropic-ai/claude-code@2.1.358", "@openai/codex@0.177.3", "@google/gemini-cli@0.72.0"];

/// The filters are Playwright's.
pub fn run(workspace: &Workspace, filters: &[String]) -> Result<()> {
    let workspace = &workspace.staged("interop");
    Plan { sdk: None, ..Plan::all(Profile::Dev) }.build_during(workspace, || {
        setup::browsers(workspace)?;
        gitea(workspace)?;
        conda_program(workspace, "actionlint", ACTIONLINT)?;
        clients(workspace)?;
        keychain(workspace)?;
        python_applications(workspace)?;
        windows_binary(workspace)
    })?;
    let playwright = workspace.tool("playwright")?;
    Ok(cmd!(workspace.shell, "{playwright} test --config tests/interop {filters...}").run()?)
}

pub fn gitea(workspace: &Workspace) -> Result<()> {
    conda_program(workspace, "gitea", GITEA)
}

fn conda_program(workspace: &Workspace, name: &str, package: &str) -> Result<()> {
    let (shell, prefix) = (&workspace.shell, workspace.root.join(FOLDER).join(name));
    if !prefix.join("bin").join(name).exists() {
        let mamba = workspace.tool("micromamba");
        let mamba = mamba.with_context(|| format!("{name} is installed from conda-forge"))?;
        cmd!(
            shell,
            "{mamba} create --yes --quiet --prefix {prefix} --channel conda-forge {package}"
        )
        .run()?;
    }
    Ok(())
}

fn clients(workspace: &Workspace) -> Result<()> {
    let (shell, prefix) = (&workspace.shell, workspace.root.join(FOLDER).join("clients"));
    let (installed, wanted) = (prefix.join("installed.txt"), CLIENTS.join("\n"));
    if shell.read_file(&installed).ok().as_ref() != Some(&wanted) {
        let npm = workspace.tool("npm")?;
        let options = ["--save-exact", "--ignore-scripts", "--no-audit", "--no-fund"];
        shell.create_dir(&prefix)?;
        cmd!(shell, "{npm} install --prefix {prefix} {options...} {CLIENTS...}").run()?;
        shell.write_file(installed, wanted)?;
    }
    Ok(())
}

fn keychain(workspace: &Workspace) -> Result<()> {
    setup::program(workspace, "dbus-daemon", "dbus")?;
    setup::program(workspace, "gnome-keyring-daemon", "gnome-keyring")?;
    setup::program(workspace, "secret-tool", "libsecret-tools")
}

fn windows_binary(workspace: &Workspace) -> Result<()> {
    setup::program(workspace, "x86_64-w64-mingw32-gcc", "gcc-mingw-w64-x86-64")?;
    if workspace.find("wine").is_none() {
        setup::debian_package(workspace, "wine64")?;
        setup::program(workspace, "wine", "wine")?;
    }
    let shell = &workspace.shell;
    if !setup::has_target(workspace, WINDOWS)? {
        cmd!(shell, "rustup target add {WINDOWS}").run()?;
    }
    Ok(cmd!(shell, "cargo build --quiet --package tabmux --target {WINDOWS}").run()?)
}

fn python_applications(workspace: &Workspace) -> Result<()> {
    let (shell, prefix) = (&workspace.shell, workspace.root.join(FOLDER).join("python"));
    if !prefix.exists() {
        setup::python(workspace)?;
        cmd!(shell, "python3 -m venv {prefix}").run()?;
    }
    Ok(cmd!(shell, "{prefix}/bin/python -m pip install --quiet --disable-pip-version-check {PYTHON_PACKAGES...}").run()?)
}
