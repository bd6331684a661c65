//! The npm package `tabmux`, and the optional one that has this system's binary and the extensions.
//! Neither has an install script.

use std::{
    env::consts::{ARCH, OS},
    path::Path,
};

use anyhow::Result;
use serde_json::{Value, json};
use xshell::cmd;

use super::{OWN_LICENCES, VERSION};
use crate::workspace::Workspace;

/// Those that `release.yml` builds, by Node's names.
const RELEASED: [&str; 3] = ["darwin-arm64", "linux-x64", "win32-x64"];

fn node_name(rust_name: &str) -> &str {
    match rust_name {
        "macos" => "darwin",
        "windows" => "win32",
        "x86_64" => "x64",
        "aarch64" => "arm64",
        same => same,
    }
}

/// `host` is the folder of the host's archive.
pub fn pack_both(workspace: &Workspace, host: &Path, stage: &Path, out: &Path) -> Result<()> {
    let (shell, os, cpu) = (&workspace.shell, node_name(OS), node_name(ARCH));
    let own = format!("{os}-{cpu}");
    let describe = |folder: &Path, mut package: Value| {
        package["version"] = VERSION.into();
        package["license"] = env!("CARGO_PKG_LICENSE").into();
        shell.write_file(folder.join("package.json"), format!("{package:#}\n"))
    };
    let platform = json!({
        "name": format!("@tabmux/{own}"),
        "description": format!("The program and the extensions of Tabmux, for {own}"),
        "os": [os],
        "cpu": [cpu],
        "preferUnplugged": true,
    });
    describe(host, platform)?;
    pack(workspace, host, out)?;

    let (folder, esbuild) = (&shell.create_dir(stage.join("npm"))?, workspace.tool("esbuild")?);
    cmd!(shell, "{esbuild} npm/tabmux.ts --log-level=warning --outdir={folder}").quiet().run()?;
    shell.copy_file(host.join("README.md"), folder)?;
    OWN_LICENCES.into_iter().try_for_each(|file| shell.copy_file(file, folder))?;
    let platforms = RELEASED.into_iter().chain([own.as_str()]);
    let optional = Value::from_iter(platforms.map(|it| (format!("@tabmux/{it}"), VERSION)));
    let command = json!({
        "name": "tabmux",
        "description": "Lets your AI agent work in the browser that you are signed in to",
        "type": "module",
        "bin": { "tabmux": "tabmux.js" },
        "engines": { "node": ">=18" },
        "optionalDependencies": optional,
    });
    describe(folder, command)?;
    pack(workspace, folder, out)
}

pub fn pack(workspace: &Workspace, folder: &Path, out: &Path) -> Result<()> {
    let npm = workspace.tool("npm")?;
    let pack = cmd!(workspace.shell, "{npm} pack {folder} --silent --pack-destination {out}");
    Ok(pack.ignore_stdout().run()?)
}
