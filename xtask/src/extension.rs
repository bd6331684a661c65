//! Builds `dist/chrome/`.

use anyhow::Result;
use xshell::cmd;

use crate::{
    firefox,
    workspace::{Profile, Workspace},
};

const OUT: &str = "dist/chrome";

pub fn build(workspace: &Workspace, profile: Profile) -> Result<()> {
    let shell = &workspace.shell;
    shell.remove_path(OUT)?;
    let out = shell.create_dir(OUT)?;
    // Size decides how soon the worker starts.
    let _small = shell.push_env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "s");
    for folder in ["background", "sidebar"] {
        let wasm = workspace.build_wasm(folder, profile)?;
        shell.copy_file(wasm, out.join(format!("{folder}.wasm")))?;
    }
    bundle_scripts(workspace, profile)?;
    shell.copy_file("manifest.json", &out)?;
    for file in shell.read_dir("sidebar/static")? {
        shell.copy_file(file, &out)?;
    }
    firefox::build(workspace)
}

/// Each `NAME.entry.ts` becomes the classic script `NAME.js`.
fn bundle_scripts(workspace: &Workspace, profile: Profile) -> Result<()> {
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
        "{esbuild} {entries...} --bundle --format=iife --target=es2022 --outdir={OUT} {minify...}
         --log-level=warning --log-override:empty-import-meta=silent"
    )
    .run()?;
    Ok(())
}
