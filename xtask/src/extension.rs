//! Puts the extension together from its compiled modules.

use std::path::Path;

use anyhow::Result;
use xshell::cmd;

use crate::{build::Profile, firefox, wasm, workspace::Workspace};

pub const MODULES: [&str; 2] = ["background", "sidebar"];

pub fn assemble(workspace: &Workspace, profile: Profile) -> Result<()> {
    let shell = &workspace.shell;
    let out = workspace.empty_folder("chrome")?;
    for module in MODULES {
        shell.copy_file(wasm::bound(workspace, module), out.join(format!("{module}.wasm")))?;
    }
    bundle_scripts(workspace, profile, &out)?;
    shell.copy_file("manifest.json", &out)?;
    for file in shell.read_dir("sidebar/static")? {
        shell.copy_file(file, &out)?;
    }
    firefox::assemble(workspace)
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
