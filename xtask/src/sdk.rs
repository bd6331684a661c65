//! Puts the SDK's npm package together from its compiled module.

use anyhow::Result;
use xshell::cmd;

use crate::{build::Profile, wasm, workspace::Workspace};

pub const MODULE: &str = "sdk";

pub fn assemble(workspace: &Workspace, profile: Profile) -> Result<()> {
    let shell = &workspace.shell;
    let out = &workspace.empty_folder("sdk")?;
    wasm::ship(workspace, &[(MODULE, out.join("tabmux-worker.wasm"))], profile)?;

    let (esbuild, tsc) = (&workspace.tool("esbuild")?, workspace.tool("tsc")?);
    let minify = (profile == Profile::Release).then_some("--minify");
    let common = ["--bundle", "--target=es2022", "--log-level=warning"];
    let version = concat!("--define:VERSION='", env!("CARGO_PKG_VERSION"), "'");
    cmd!(
        shell,
        "{esbuild} sdk/client/index.ts {common...} {version} --format=esm --minify --sourcemap
         --outfile={out}/index.js"
    )
    .quiet()
    .run()?;
    // The loader passes the module's URL, so wasm-bindgen's use of `import.meta` is never reached.
    cmd!(
        shell,
        "{esbuild} sdk/worker/loader.ts {common...} {minify...} --format=iife
         --log-override:empty-import-meta=silent --outfile={out}/tabmux-worker.js"
    )
    .quiet()
    .run()?;
    cmd!(shell, "{tsc} --project sdk --outDir {out}/types").quiet().run()?;

    shell.copy_file("docs/sdk.md", out.join("README.md"))?;
    // Last, since the demo takes it as the sign that the package is whole.
    Ok(shell.copy_file("sdk/package.json", out)?)
}
