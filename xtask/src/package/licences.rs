//! The licences of the packages that are compiled or bundled into each part.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::cmd;

use crate::{setup::WASM_TARGET, workspace::Workspace};

pub const FILE: &str = "THIRD-PARTY-LICENSES.txt";

/// The script editor with all that it depends on, and the parser. No other npm package is shipped.
const BUNDLED: &str = "[name^=@codemirror/], [name^=@codemirror/] *, #acorn";

struct Package {
    title: String,
    folder: PathBuf,
}

impl Package {
    /// Cargo and npm describe a package with the same fields.
    fn new(facts: &Value, folder: &Path) -> Result<Self> {
        let field = |name| {
            facts[name].as_str().with_context(|| format!("{} states no {name}", folder.display()))
        };
        let title = format!("{} {} ({})", field("name")?, field("version")?, field("license")?);
        Ok(Self { title, folder: folder.to_owned() })
    }
}

pub fn of_host(workspace: &Workspace) -> Result<String> {
    let host = cmd!(workspace.shell, "rustc --print host-tuple").read()?;
    notices(crates(workspace, &["tabmux"], &host)?)
}

pub fn of_extension(workspace: &Workspace) -> Result<String> {
    let mut packages = crates(workspace, &["tabmux-background", "tabmux-sidebar"], WASM_TARGET)?;
    let npm = workspace.tool("npm")?;
    let bundled: Vec<Value> =
        serde_json::from_str(&cmd!(workspace.shell, "{npm} query {BUNDLED}").read()?)?;
    for facts in &bundled {
        packages.push(Package::new(facts, Path::new(facts["path"].as_str().unwrap_or_default()))?);
    }
    notices(packages)
}

pub fn of_sdk(workspace: &Workspace) -> Result<String> {
    notices(crates(workspace, &["tabmux-sdk"], WASM_TARGET)?)
}

fn crates(workspace: &Workspace, roots: &[&str], target: &str) -> Result<Vec<Package>> {
    let shell = &workspace.shell;
    let roots = roots.iter().map(|root| format!("--package={root}"));
    // Unlike `cargo metadata`, this resolves features as a build of these roots alone does.
    let tree = cmd!(
        shell,
        "cargo tree {roots...} --target {target} --edges normal,no-proc-macro --prefix none"
    )
    .read()?;
    let linked: Vec<_> =
        tree.lines().map(|line| line.split(' ').take(2).collect::<Vec<_>>().join(" ")).collect();

    let metadata =
        cmd!(shell, "cargo metadata --format-version 1 --filter-platform {target}").read()?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let mut packages = Vec::new();
    for facts in metadata["packages"].as_array().context("cargo listed no packages")? {
        let text = |name| facts[name].as_str().unwrap_or_default();
        if !facts["source"].is_null()
            && linked.contains(&format!("{} v{}", text("name"), text("version")))
        {
            packages
                .push(Package::new(facts, &Path::new(text("manifest_path")).with_file_name(""))?);
        }
    }
    Ok(packages)
}

/// Each text stands once, under the packages that carry it.
fn notices(packages: Vec<Package>) -> Result<String> {
    let mut carriers: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for package in &packages {
        let mut texts = licence_texts(&package.folder)?;
        if texts.is_empty() {
            texts.push(
                "Published with no licence file: the standard text of the licence named applies."
                    .to_owned(),
            );
        }
        for text in texts {
            carriers.entry(text).or_default().push(&package.title);
        }
    }
    let rule = "=".repeat(80);
    let sections = carriers
        .iter()
        .map(|(text, titles)| format!("\n{rule}\n{}\n{rule}\n\n{text}\n", titles.join("\n")));
    Ok(format!(
        "This part of Tabmux includes the following software.\n{}",
        sections.collect::<String>()
    ))
}

fn licence_texts(folder: &Path) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_uppercase();
        if entry.path().is_file()
            && ["LICEN", "COPY", "NOTICE"].iter().any(|start| name.starts_with(start))
        {
            texts.push(String::from_utf8_lossy(&fs::read(entry.path())?).trim().replace('\r', ""));
        }
    }
    Ok(texts)
}
