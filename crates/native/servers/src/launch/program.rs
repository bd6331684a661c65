//! Starts a stdio server.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
    process::Stdio,
};

use anyhow::{Context, Result, anyhow, ensure};
use tokio::process::{ChildStdin, ChildStdout, Command};

use super::{Process, Surroundings, env_file, variables::expand};
use crate::{config::Program, log::Log};

type Variables = BTreeMap<String, String>;

/// They would let a server act as the user towards Tabmux.
const WITHHELD: [&str; 2] = ["TABMUX_TOKEN", "TABMUX_TRUST_CLI"];

pub fn is_tabmux(program: &Program) -> bool {
    Path::new(&program.command).file_stem().is_some_and(|name| name.eq_ignore_ascii_case("tabmux"))
}

pub async fn spawn(
    program: &Program,
    surroundings: &Surroundings,
    log: &Log,
) -> Result<(Process, ChildStdout, ChildStdin)> {
    let mut variables = variables(program, &surroundings.base)?;
    let is_path = |value: &&String| Path::new(value).is_absolute();
    variables.values().filter(|it| !is_path(it)).for_each(|value| log.hide_if_long(value));
    let cwd = match &program.cwd {
        Some(cwd) => surroundings.base.join(expand(cwd, &variables)?),
        None => surroundings.base.clone(),
    };
    ensure!(cwd.is_dir(), "its \"cwd\", {}, is not a folder", cwd.display());

    let mut folders: Vec<PathBuf> =
        variables.get("PATH").into_iter().flat_map(env::split_paths).collect();
    folders.extend(surroundings.search_path.folders().await);
    let (executable, mut args) = locate(&expand(&program.command, &variables)?, &folders, &cwd)?;
    for arg in &program.args {
        args.push(expand(arg, &variables)?);
    }
    // An `npx` given by its full path needs the `node` beside it.
    if let Some(beside) =
        executable.parent().map(Path::to_owned).filter(|folder| !folders.contains(folder))
    {
        folders.insert(0, beside);
    }
    variables.insert("PATH".to_owned(), env::join_paths(folders)?.display().to_string());

    let mut command = Command::new(&executable);
    for name in WITHHELD {
        command.env_remove(name);
    }
    command.args(args).envs(variables).current_dir(cwd);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    Process::spawn(command, &surroundings.lock, log)
        .with_context(|| format!("cannot start {}", executable.display()))
}

fn variables(program: &Program, base: &Path) -> Result<Variables> {
    let mut from_file = Variables::new();
    if let Some(file) = &program.env_file {
        let path = base.join(expand(file, &from_file)?);
        let text =
            fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        from_file = env_file::parse(&text)
            .map_err(|line| anyhow!("line {line} of {} is not NAME=value", path.display()))?;
    }
    let mut variables = from_file.clone();
    for (name, value) in &program.env {
        variables.insert(name.clone(), expand(value, &from_file)?);
    }
    Ok(variables)
}

/// Gives the executable, and any arguments that were written into the command, as Cursor allows.
fn locate(command: &str, folders: &[PathBuf], cwd: &Path) -> Result<(PathBuf, Vec<String>)> {
    let path = env::join_paths(folders)?;
    let find = |name: &str| which::which_in(name, Some(&path), cwd).ok();
    if let Some(executable) = find(command) {
        return Ok((executable, Vec::new()));
    }
    let words = split(command, cfg!(windows));
    let (name, args) = words.split_first().context("its \"command\" has an unclosed quote")?;
    let executable = find(name).with_context(|| {
        format!(
            "cannot find a program `{name}`: install it, or give its full path. PATH tried: {}",
            path.display()
        )
    })?;
    Ok((executable, args.to_vec()))
}

/// On Windows a backslash is part of a path, and no escape.
fn split(command: &str, is_windows: bool) -> Vec<String> {
    if is_windows { winsplit::split(command) } else { shlex::split(command).unwrap_or_default() }
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn a_command_is_split_by_its_systems_rules() {
        assert_eq!(
            split(r#"node C:\srv\a.js "D:\My notes""#, true),
            ["node", r"C:\srv\a.js", r"D:\My notes"]
        );
        assert_eq!(split(r"node my\ a.js 'b c'", false), ["node", "my a.js", "b c"]);
    }
}
