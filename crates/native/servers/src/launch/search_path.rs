//! The PATH that the user has in a terminal. A browser started from the desktop has a bare one.

use std::{
    env,
    path::{Path, PathBuf},
};

use tokio::sync::OnceCell;

const IN_HOME: [&str; 12] = [
    ".local/bin",
    ".cargo/bin",
    ".volta/bin",
    ".bun/bin",
    ".deno/bin",
    ".asdf/shims",
    ".local/share/mise/shims",
    ".local/share/fnm/aliases/default/bin",
    ".npm-global/bin",
    ".nix-profile/bin",
    "AppData/Roaming/npm",
    "scoop/shims",
];
const IN_SYSTEM: [&str; 7] = [
    "/opt/homebrew/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "/usr/local/bin",
    "/usr/bin",
    "/bin",
    "/snap/bin",
    r"C:\Program Files\nodejs",
];

#[derive(Default)]
pub struct SearchPath {
    of_shell: OnceCell<Vec<PathBuf>>,
}

impl SearchPath {
    /// What only the browser has, then the shell's in its order, then where installers put things.
    pub async fn folders(&self) -> Vec<PathBuf> {
        let of_shell = self.of_shell.get_or_init(ask_shell).await;
        let inherited = env::var_os("PATH").unwrap_or_default();
        let inherited = env::split_paths(&inherited).filter(|folder| !of_shell.contains(folder));
        let mut folders = Vec::new();
        for folder in inherited.chain(of_shell.iter().cloned()).chain(usual_folders()) {
            if folder.is_absolute() && folder.is_dir() && !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        folders
    }
}

fn usual_folders() -> impl Iterator<Item = PathBuf> {
    let home = env::home_dir().unwrap_or_default();
    let in_home = IN_HOME.map(|folder| home.join(folder));
    in_home.into_iter().chain(newest_nvm_node(&home)).chain(IN_SYSTEM.map(PathBuf::from))
}

fn newest_nvm_node(home: &Path) -> Option<PathBuf> {
    let versions = home.join(".nvm/versions/node").read_dir().ok()?.flatten();
    let newest = versions.max_by_key(|version| {
        let name = version.file_name().to_string_lossy().into_owned();
        name.split(['v', '.']).filter_map(|part| part.parse().ok()).collect::<Vec<u32>>()
    })?;
    Some(newest.path().join("bin"))
}

#[cfg(unix)]
async fn ask_shell() -> Vec<PathBuf> {
    use std::{process::Stdio, time::Duration};

    use process_wrap::tokio::{CommandWrap, KillOnDrop, ProcessSession};
    use tokio::io::{AsyncBufReadExt, BufReader};

    let ask = async {
        // Version managers hook into interactive shells only. In a session of its own, such a shell
        // cannot fight for the terminal that the browser was started from.
        let mut command = CommandWrap::with_new(env::var_os("SHELL")?, |shell| {
            shell.args(["-i", "-l", "-c", "echo; env"]);
            shell.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        });
        let mut shell = command.wrap(ProcessSession).wrap(KillOnDrop).spawn().ok()?;
        let mut lines = BufReader::new(shell.stdout().take()?).lines();
        loop {
            if let Some(path) = lines.next_line().await.ok()??.strip_prefix("PATH=") {
                return Some(env::split_paths(path).collect());
            }
        }
    };
    tokio::time::timeout(Duration::from_secs(5), ask).await.ok().flatten().unwrap_or_default()
}

/// Windows gives desktop programs the same PATH as terminals.
#[cfg(windows)]
async fn ask_shell() -> Vec<PathBuf> {
    Vec::new()
}
