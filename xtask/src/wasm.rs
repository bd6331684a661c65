//! Compiles the WASM modules, and binds each into `target/wasm/<module>/`, where TypeScript finds it
//! as `#wasm/<module>`.
//!
//! These are the two steps of `wasm-pack build --target web`. Compiling that tool and wasm-bindgen's
//! own command takes three minutes, and it builds one crate at a time.

use std::{
    fs,
    path::{Path, PathBuf},
    thread,
};

use anyhow::Result;
use wasm_bindgen_cli_support::Bindgen;
use xshell::cmd;

use crate::{build::Profile, extension, sdk, setup::WASM_TARGET, workspace::Workspace};

pub fn build(workspace: &Workspace, modules: &[&str], profile: Profile) -> Result<()> {
    // Crates that are compiled together share their dependencies.
    let (name, folder, together) = match profile {
        Profile::Dev => ("dev", "debug", &[&extension::MODULES[..], &[sdk::MODULE]].concat()[..]),
        Profile::Release if modules == [sdk::MODULE] => ("sdk", "sdk", modules),
        Profile::Release => ("release", "release", modules),
    };
    let packages = together.iter().map(|module| format!("--package=tabmux-{module}"));
    cmd!(
        workspace.shell,
        "cargo build --quiet --profile {name} --target {WASM_TARGET} {packages...}"
    )
    .run()?;

    let compiled = workspace.root.join("target").join(WASM_TARGET).join(folder);
    thread::scope(|scope| {
        let start = |module: &&str| {
            let input = compiled.join(format!("tabmux_{module}.wasm"));
            let out = folder_of(workspace, module);
            scope.spawn(move || bind(input, out))
        };
        let running: Vec<_> = modules.iter().map(start).collect();
        running.into_iter().try_for_each(|job| job.join().expect("no job panics"))
    })
}

/// The module's `.wasm` file.
pub fn bound(workspace: &Workspace, module: &str) -> PathBuf {
    folder_of(workspace, module).join("index_bg.wasm")
}

pub fn shrink(workspace: &Workspace, input: &Path, output: &Path) -> Result<()> {
    // A stripped module no longer lists the features that rustc has used.
    let features =
        ["bulk-memory", "multivalue", "nontrapping-float-to-int", "reference-types", "sign-ext"]
            .map(|feature| format!("--enable-{feature}"));
    let wasm_opt = workspace.tool("wasm-opt")?;
    Ok(cmd!(workspace.shell, "{wasm_opt} -Oz {features...} {input} -o {output}").quiet().run()?)
}

fn folder_of(workspace: &Workspace, module: &str) -> PathBuf {
    workspace.root.join("target/wasm").join(module)
}

/// Does nothing for a module that has not changed.
fn bind(input: PathBuf, out: PathBuf) -> Result<()> {
    let stamp = out.join("bound-from");
    let wanted = format!("{} {:?}", input.display(), input.metadata()?.modified()?);
    if fs::read_to_string(&stamp).is_ok_and(|bound| bound == wanted) {
        return Ok(());
    }
    fs::remove_file(&stamp).ok();
    Bindgen::new().input_path(input).web(true)?.typescript(true).out_name("index").generate(out)?;
    Ok(fs::write(stamp, wanted)?)
}
