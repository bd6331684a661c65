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

const SMALL: &str = "small.wasm";
const FASTER_JSON: &str = "--config=profile.wasm.package.serde_json.opt-level='s'";

pub fn build(workspace: &Workspace, modules: &[&str], profile: Profile) -> Result<()> {
    // Crates that are compiled together share their dependencies.
    let (name, folder, together) = match profile {
        Profile::Dev => ("dev", "debug", &[&extension::MODULES[..], &[sdk::MODULE]].concat()[..]),
        Profile::Release => ("wasm", "wasm", modules),
    };
    let packages = together.iter().map(|module| format!("--package=tabmux-{module}"));
    // At "z" a large payload holds up the extension's worker twice as long. The SDK has no room.
    let tuning = (modules != [sdk::MODULE]).then_some(FASTER_JSON);
    cmd!(
        workspace.shell,
        "cargo build --quiet --profile {name} --target {WASM_TARGET} {tuning...} {packages...}"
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

/// Writes each module's `.wasm` file to its place. A release's goes through wasm-opt, once.
pub fn ship(workspace: &Workspace, modules: &[(&str, PathBuf)], profile: Profile) -> Result<()> {
    let ship = |own: Workspace, module: &str, to: &Path| -> Result<()> {
        let [bound, small, draft] =
            ["index_bg.wasm", SMALL, "draft.wasm"].map(|name| folder_of(&own, module).join(name));
        if profile == Profile::Release && !small.exists() {
            let wasm_opt = own.tool("wasm-opt")?;
            // A browser compiles a whole function at its first call, so large ones are not merged.
            cmd!(
                own.shell,
                "{wasm_opt} -Oz --one-caller-inline-max-function-size=20 --strip-debug
                 --strip-producers {bound} -o {draft}"
            )
            .quiet()
            .run()?;
            fs::rename(draft, &small)?;
        }
        Ok(own.shell.copy_file(if profile == Profile::Dev { bound } else { small }, to)?)
    };
    thread::scope(|scope| {
        let running = Vec::from_iter(modules.iter().map(|(module, to)| {
            let own = workspace.clone();
            scope.spawn(move || ship(own, module, to))
        }));
        running.into_iter().try_for_each(|job| job.join().expect("no job panics"))
    })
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
    fs::remove_dir_all(&out).ok();
    Bindgen::new().input_path(input).web(true)?.typescript(true).out_name("index").generate(out)?;
    Ok(fs::write(stamp, wanted)?)
}
