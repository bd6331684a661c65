//! Puts the extension together from its compiled modules.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::cmd;

use crate::{build::Profile, firefox, wasm, workspace::Workspace};

pub const WITHOUT_DEBUGGER: &str = "chrome-no-debugger";
pub const MODULES: [&str; 2] = ["background", "sidebar"];

pub fn assemble(workspace: &Workspace, profile: Profile) -> Result<()> {
    let shell = &workspace.shell;
    let out = workspace.empty_folder("chrome")?;
    let places = MODULES.map(|module| (module, out.join(format!("{module}.wasm"))));
    wasm::ship(workspace, &places, profile)?;
    bundle_scripts(workspace, profile, &out)?;
    shell.copy_file("manifest.json", &out)?;
    for file in shell.read_dir("sidebar/static")? {
        shell.copy_file(file, &out)?;
    }
    assemble_without_debugger(workspace)?;
    firefox::assemble(workspace)
}

/// For users who will not accept that permission, which cannot be an optional one.
fn assemble_without_debugger(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    let out = workspace.empty_folder(WITHOUT_DEBUGGER)?;
    for file in shell.read_dir(workspace.dist.join("chrome"))? {
        shell.copy_file(file, &out)?;
    }
    let mut manifest: Value = serde_json::from_str(&shell.read_file("manifest.json")?)?;
    let permissions =
        manifest["permissions"].as_array_mut().context("manifest.json has no permissions")?;
    permissions.retain(|name| name != "debugger");
    Ok(shell.write_file(out.join("manifest.json"), format!("{manifest:#}\n"))?)
}

/// Each `NAME.entry.ts` becomes the classic script `NAME.js`.
fn bundle_scripts(workspace: &Workspace, profile: Profile, out: &Path) -> Result<()> {
    let shell = &workspace.shell;
    let mut entries = Vec::new();
    for folder in ["background", "content", "sidebar"] {
        for path in shell.read_dir(folder)? {
            let file = path.file_name().unwrap_or_default().to_string_lossy();
            if let Some(name) = file.strip_suffix(".entry.ts") {
                entries.push(format!("{name}={folder}/{file}"));
            }
        }
    }
    let esbuild = workspace.tool("esbuild")?;
    let minify = (profile == Profile::Release).then_some("--minify");
    // The loaders pass the module's URL, so wasm-bindgen's use of `import.meta` is never reached.
    cmd!(
        shell,
        "{esbuild} {entries...} --bundle --format=iife --target=es2022 --outdir={out} {minify...}
         --log-level=warning --log-override:empty-import-meta=silent"
    )
    .quiet()
    .run()?;
    Ok(())
}
