//! Builds the npm package in `dist/sdk/`.

use anyhow::Result;
use xshell::cmd;

use crate::workspace::{Profile, Workspace};

const OUT: &str = "dist/sdk";

/// Every visitor of a site downloads this module, so size comes before speed.
const SMALLEST: [(&str, &str); 4] =
    [("OPT_LEVEL", "z"), ("PANIC", "abort"), ("LTO", "true"), ("CODEGEN_UNITS", "1")];

pub fn build(workspace: &Workspace, profile: Profile) -> Result<()> {
    let shell = &workspace.shell;
    shell.remove_path(OUT)?;
    let out = shell.create_dir(OUT)?;

    let _smallest =
        SMALLEST.map(|(key, value)| shell.push_env(format!("CARGO_PROFILE_RELEASE_{key}"), value));
    let wasm_out = workspace.root.join("target/wasm/sdk");
    let flag = if profile == Profile::Dev { "--dev" } else { "--release" };
    cmd!(
        shell,
        "wasm-pack --quiet build sdk {flag} --target web --mode no-install --no-pack --no-opt
         --out-dir {wasm_out} --out-name index"
    )
    .run()?;
    shell.copy_file(wasm_out.join("index_bg.wasm"), out.join("tabmux-worker.wasm"))?;

    let (esbuild, tsc) = (&workspace.tool("esbuild")?, workspace.tool("tsc")?);
    let minify = (profile == Profile::Release).then_some("--minify");
    let common = ["--bundle", "--target=es2022", "--log-level=warning"];
    let version = concat!("--define:VERSION='", env!("CARGO_PKG_VERSION"), "'");
    cmd!(
        shell,
        "{esbuild} sdk/client/index.ts {common...} {version} --format=esm --outfile={OUT}/index.js"
    )
    .run()?;
    // The loader passes the module's URL, so wasm-bindgen's use of `import.meta` is never reached.
    cmd!(
        shell,
        "{esbuild} sdk/worker/loader.ts {common...} {minify...} --format=iife
         --log-override:empty-import-meta=silent --outfile={OUT}/tabmux-worker.js"
    )
    .run()?;
    cmd!(shell, "{tsc} --project sdk").run()?;
    cmd!(shell, "{tsc} --project sdk/worker").run()?;

    shell.copy_file("sdk/package.json", &out)?;
    Ok(shell.copy_file("docs/sdk.md", out.join("README.md"))?)
}
