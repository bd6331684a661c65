//! What Tabmux says of its own work: on stderr, and for the host in a file. Nothing that is logged
//! may hold a call's arguments or result, or a token.

use std::{
    env,
    fs::{self, DirBuilder, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow};
use tracing_subscriber::{
    filter::{LevelFilter, Targets},
    fmt,
    prelude::*,
};

use crate::paths;

const VARIABLE: &str = "TABMUX_LOG";
/// Of each of the two files.
const FILE_BYTES: u64 = 512 * 1024;

pub fn start(is_host: bool) -> Result<()> {
    let given = env::var(VARIABLE).ok().filter(|level| !level.trim().is_empty());
    let level = match given.map(|level| level.trim().parse::<LevelFilter>()).transpose() {
        Ok(level) => level,
        // A mistake there must not cut a browser off.
        Err(_) if is_host => None,
        Err(_) => return Err(anyhow!("{VARIABLE} must be off, error, warn, info or debug")),
    };
    // Ours alone: libraries log whole messages.
    let ours = |default| Targets::new().with_target("tabmux", level.unwrap_or(default));
    let stderr = fmt::layer().with_writer(io::stderr).with_filter(ours(LevelFilter::WARN));
    let file = is_host.then(paths::host_log).transpose()?.map(|path| {
        let layer = fmt::layer().with_writer(move || CappedFile(path.clone()));
        layer.log_internal_errors(false).with_filter(ours(LevelFilter::INFO))
    });
    Ok(tracing_subscriber::registry().with(stderr).with(file).try_init()?)
}

/// The host's log, oldest line first.
pub fn read() -> Result<String> {
    let newer = paths::host_log()?;
    let read = |path| match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        read => read,
    };
    Ok(String::from_utf8_lossy(&[read(older(&newer))?, read(newer)?].concat()).into())
}

fn older(path: &Path) -> PathBuf {
    path.with_extension("log.1")
}

/// Opened for each line, since the hosts of several browsers share it and any of them may move it.
struct CappedFile(PathBuf);

impl Write for CappedFile {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let path = &self.0;
        match fs::metadata(path) {
            Ok(file) if file.len() + line.len() as u64 > FILE_BYTES => {
                fs::rename(path, older(path))?
            }
            Ok(_) => {}
            Err(_) => {
                let mut folder = DirBuilder::new();
                #[cfg(unix)]
                std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
                folder.recursive(true).create(path.parent().unwrap_or(path))?;
            }
        }
        File::options().create(true).append(true).open(path)?.write_all(line)?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_files_keep_the_latest_lines_within_their_cap() {
        let home = tempfile::tempdir().unwrap();
        let path = home.path().join("logs/host.log");
        for number in 0..2_000 {
            CappedFile(path.clone()).write_all(format!("{number:999}\n").as_bytes()).unwrap();
        }
        let files = [older(&path), path].map(|path| fs::read_to_string(path).unwrap());
        assert!(files.iter().all(|file| file.len() as u64 <= FILE_BYTES));
        let numbers: Vec<u32> =
            files.concat().lines().map(|line| line.trim().parse().unwrap()).collect();
        assert!(numbers.len() > 500 && numbers.iter().copied().eq(numbers[0]..2_000));
    }
}
