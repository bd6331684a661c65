//! Builds the parts side by side, so that no core waits while another links.

use std::{
    env::consts::EXE_SUFFIX,
    path::{Path, PathBuf},
    thread,
};

use anyhow::{Result, bail};
use xshell::cmd;

use crate::{extension, sdk, setup, wasm, workspace::Workspace};

#[derive(Clone, Copy, PartialEq)]
pub enum Profile {
    Dev,
    Release,
}

/// Which parts to build, and how.
#[derive(Clone, Copy, Default)]
pub struct Plan {
    pub extension: Option<Profile>,
    pub sdk: Option<Profile>,
    pub host: Option<Profile>,
}

/// `cargo xtask build`: the named parts, or all of them.
pub fn run(workspace: &Workspace, options: &[String]) -> Result<()> {
    let (flags, parts): (Vec<&str>, Vec<&str>) =
        options.iter().map(String::as_str).partition(|option| *option == "--dev");
    let profile = if flags.is_empty() { Profile::Release } else { Profile::Dev };
    let mut plan = if parts.is_empty() { Plan::all(profile) } else { Plan::default() };
    for part in parts {
        match part {
            "extension" => plan.extension = Some(profile),
            "sdk" => plan.sdk = Some(profile),
            "host" => plan.host = Some(profile),
            _ => bail!(crate::USAGE),
        }
    }
    plan.build_during(workspace, || Ok(()))
}

impl Plan {
    pub fn all(profile: Profile) -> Self {
        Self { extension: Some(profile), sdk: Some(profile), host: Some(profile) }
    }

    /// `other_work`, such as installing a browser, runs while the parts compile.
    pub fn build_during(
        self,
        workspace: &Workspace,
        other_work: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        type Job = fn(&Workspace, Profile) -> Result<()>;
        let jobs: [(_, Job); 3] = [
            (self.extension, |own, profile| wasm::build(own, &extension::MODULES, profile)),
            (self.sdk, |own, profile| wasm::build(own, &[sdk::MODULE], profile)),
            (self.host, |own, profile| ship_host(own, &program(own, "tabmux", profile)?)),
        ];
        thread::scope(|scope| {
            let start = |(profile, job): (Option<Profile>, Job)| {
                let (own, profile) = (workspace.clone(), profile?);
                Some(scope.spawn(move || job(&own, profile)))
            };
            let running: Vec<_> = jobs.into_iter().filter_map(start).collect();
            setup::npm_packages(workspace)?;
            other_work()?;
            running.into_iter().try_for_each(|job| job.join().expect("no job panics"))
        })?;
        self.extension.map_or(Ok(()), |profile| extension::assemble(workspace, profile))?;
        self.sdk.map_or(Ok(()), |profile| sdk::assemble(workspace, profile))
    }
}

/// Compiles a package's program, and gives its path.
pub fn program(workspace: &Workspace, package: &str, profile: Profile) -> Result<PathBuf> {
    let release = (profile == Profile::Release).then_some("--release");
    cmd!(workspace.shell, "cargo build --package {package} {release...}").run()?;
    Ok(program_path(workspace, package, profile))
}

pub fn program_path(workspace: &Workspace, package: &str, profile: Profile) -> PathBuf {
    let folder = if profile == Profile::Dev { "target/debug" } else { "target/release" };
    workspace.root.join(folder).join(format!("{package}{EXE_SUFFIX}"))
}

pub fn ship_host(workspace: &Workspace, built: &Path) -> Result<()> {
    let shell = &workspace.shell;
    let shipped = shell.create_dir(&workspace.dist)?.join(format!("tabmux{EXE_SUFFIX}"));
    // A browser may be running the old one, which can be unlinked but not overwritten.
    shell.remove_path(&shipped)?;
    Ok(shell.copy_file(built, shipped)?)
}
