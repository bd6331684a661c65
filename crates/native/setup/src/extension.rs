//! Finds the extension that belongs to this binary, or builds it.

use std::{
    fs, io,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use tabmux_protocol::VERSION;

use crate::{files, places};

pub const BUILDS: [&str; 3] = ["chrome", "chrome-no-debugger", "firefox"];

/// The folder that holds the [`BUILDS`].
///
/// In a package and in `dist/` they stand beside the binary. `cargo install` brings the binary
/// alone, but leaves its source on disk, so they are built from that, once.
pub fn find_or_build(binary: &Path, config_dir: &Path) -> Result<PathBuf> {
    if let Some(beside) = binary.parent().filter(|folder| has_extension(folder)) {
        return Ok(beside.to_owned());
    }
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(3);
    let source = source.filter(|source| source.join("xtask").is_dir()).context(
        "the extension is not beside this program, and the source to build it from is gone. \
         Keep the `chrome` folder of the release archive next to `tabmux`, or install it again",
    )?;
    let built = config_dir.join("extension");
    let stamp = built.join("built-from");
    let wanted = format!("{VERSION} {} {:?}", source.display(), binary.metadata()?.modified()?);
    if !has_extension(&built) || fs::read_to_string(&stamp).ok().as_ref() != Some(&wanted) {
        build(source, &built)?;
        files::write_atomically(&stamp, &wanted)?;
    }
    Ok(built)
}

/// The folder to load in Chromium.
pub fn chrome_extension(config_dir: &Path) -> Result<PathBuf> {
    Ok(find_or_build(&places::this_binary()?, config_dir)?.join("chrome"))
}

fn has_extension(folder: &Path) -> bool {
    folder.join("chrome/manifest.json").is_file()
}

/// Works on a copy, since the source is in Cargo's cache.
fn build(source: &Path, out: &Path) -> Result<()> {
    eprintln!("Building the extension. This takes some minutes, once, and needs Node.js.");
    fs::create_dir_all(out).with_context(|| format!("cannot create {}", out.display()))?;
    let copy = tempfile::Builder::new().prefix("build-").tempdir_in(out)?;
    files::copy_tree(source, copy.path(), &[".git", "dist", "node_modules", "target"])?;
    let status = Command::new("cargo")
        .args(["xtask", "build", "extension"])
        .args(cfg!(debug_assertions).then_some("--dev"))
        .current_dir(copy.path())
        .stdout(io::stderr())
        .status()
        .context("cannot run `cargo` to build the extension")?;
    ensure!(status.success(), "the extension did not build: see above, then run this again");
    for name in BUILDS {
        let (new, place) = (copy.path().join("dist").join(name), out.join(name));
        if place.exists() {
            fs::remove_dir_all(&place)?;
        }
        fs::rename(new, place)?;
    }
    Ok(())
}
