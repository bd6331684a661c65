//! Makes the release archives in `dist/release/`.

mod licences;
mod npm;

use std::{
    env::consts::{ARCH, EXE_SUFFIX, OS},
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use serde_json::Value;
use xshell::cmd;
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::{build, extension::WITHOUT_DEBUGGER, workspace::Workspace};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const STAGE: &str = "target/package-stage";
const OWN_LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];

pub fn run(workspace: &Workspace, options: &[String]) -> Result<()> {
    match options {
        [flag] if flag == "--no-build" => {}
        [flag] if flag == "--dev" => build::run(workspace, options)?,
        [] => build::run(workspace, options)?,
        _ => bail!(crate::USAGE),
    }
    let shell = &workspace.shell;
    shell.remove_path(STAGE)?;
    let (out, stage) = (workspace.empty_folder("release")?, shell.create_dir(STAGE)?);

    let in_extension = licences::of_extension(workspace)?;
    let host = host_archive(workspace, &stage, &out, &in_extension)?;
    npm::pack_both(workspace, &host, &stage, &out)?;
    for browser in ["chrome", WITHOUT_DEBUGGER, "firefox"] {
        store_zip(workspace, browser, &stage, &out, &in_extension)?;
    }
    sdk_tarball(workspace, &stage, &out)?;

    shell.remove_path(STAGE)?;
    for archive in shell.read_dir(&out)? {
        println!("{} ({} KB)", archive.display(), archive.metadata()?.len() / 1024);
    }
    Ok(())
}

/// The binary with both extensions beside it, where `tabmux install` looks for them. Gives its folder.
fn host_archive(
    workspace: &Workspace,
    stage: &Path,
    out: &Path,
    in_extension: &str,
) -> Result<PathBuf> {
    let shell = &workspace.shell;
    let name = format!("tabmux-{VERSION}-{OS}-{ARCH}");
    let folder = shell.create_dir(stage.join(&name))?;
    shell.copy_file(workspace.dist.join(format!("tabmux{EXE_SUFFIX}")), &folder)?;
    shell.copy_file("docs/install.md", folder.join("README.md"))?;
    add_licences(workspace, &folder, &licences::of_host(workspace)?)?;
    for browser in ["chrome", WITHOUT_DEBUGGER, "firefox"] {
        copy_build(workspace, browser, &folder.join(browser), in_extension)?;
    }
    match cfg!(windows) {
        true => zip(&folder, &out.join(format!("{name}.zip")))?,
        false => cmd!(shell, "tar -czf {out}/{name}.tar.gz -C {stage} {name}").run()?,
    }
    Ok(folder)
}

fn store_zip(
    workspace: &Workspace,
    browser: &str,
    stage: &Path,
    out: &Path,
    licences: &str,
) -> Result<()> {
    let folder = stage.join(browser);
    copy_build(workspace, browser, &folder, licences)?;
    // A store signs with a key of its own.
    edit_json(&folder.join("manifest.json"), |manifest| {
        manifest.as_object_mut()?.shift_remove("key");
        Some(())
    })?;
    zip(&folder, &out.join(format!("tabmux-{VERSION}-{browser}.zip")))
}

fn sdk_tarball(workspace: &Workspace, stage: &Path, out: &Path) -> Result<()> {
    let folder = stage.join("sdk");
    copy_build(workspace, "sdk", &folder, &licences::of_sdk(workspace)?)?;
    edit_json(&folder.join("package.json"), |package| {
        let files = package["files"].as_array_mut()?;
        files.extend(OWN_LICENCES.into_iter().chain([licences::FILE]).map(Value::from));
        Some(())
    })?;
    npm::pack(workspace, &folder, out)
}

fn copy_build(workspace: &Workspace, build: &str, to: &Path, licences: &str) -> Result<()> {
    let from = workspace.dist.join(build);
    for file in files_in(&from).with_context(|| format!("{} is not built", from.display()))? {
        let copy = to.join(file.strip_prefix(&from)?);
        fs::create_dir_all(copy.parent().unwrap_or(to))?;
        fs::copy(file, copy)?;
    }
    add_licences(workspace, to, licences)
}

fn add_licences(workspace: &Workspace, folder: &Path, third_party: &str) -> Result<()> {
    for file in OWN_LICENCES {
        workspace.shell.copy_file(file, folder)?;
    }
    Ok(fs::write(folder.join(licences::FILE), third_party)?)
}

fn edit_json(path: &Path, edit: impl FnOnce(&mut Value) -> Option<()>) -> Result<()> {
    let mut value = serde_json::from_str(&fs::read_to_string(path)?)?;
    edit(&mut value).with_context(|| format!("{} has an unexpected shape", path.display()))?;
    Ok(fs::write(path, format!("{value:#}\n"))?)
}

fn zip(folder: &Path, archive: &Path) -> Result<()> {
    let mut writer = ZipWriter::new(File::create(archive)?);
    for file in files_in(folder)? {
        writer.start_file_from_path(file.strip_prefix(folder)?, SimpleFileOptions::default())?;
        io::copy(&mut File::open(file)?, &mut writer)?;
    }
    writer.finish()?;
    Ok(())
}

/// At any depth, sorted.
fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        files.extend(if path.is_dir() { files_in(&path)? } else { vec![path] });
    }
    files.sort();
    Ok(files)
}
