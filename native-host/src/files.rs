//! The only code that reads an upload or places a download, and only inside the user's folders.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Component, Path, PathBuf},
};

use tabmux_protocol::{
    control::{Downloaded, Upload},
    limits::UPLOAD_BYTES,
};

const NO_FOLDER: &str = "this server was started with no --files DIR";
const NAME_BYTES: usize = 200;

/// With their symbolic links resolved. Downloads go to the first.
#[derive(Clone, Debug, Default)]
pub struct Folders(pub Vec<PathBuf>);

pub fn folder(typed: &str) -> Result<PathBuf, String> {
    let path = fs::canonicalize(typed).map_err(|error| error.to_string())?;
    path.is_dir().then_some(path).ok_or("that is no folder".into())
}

impl Folders {
    pub fn read_all<'a>(
        &self,
        paths: impl Iterator<Item = &'a String>,
    ) -> Result<Vec<Upload>, String> {
        let mut room = UPLOAD_BYTES;
        let read = |path: &String| {
            self.read(path, &mut room).map_err(|why| format!("{path:?} cannot be sent: {why}."))
        };
        paths.map(read).collect()
    }

    fn read(&self, written: &str, room: &mut usize) -> Result<Upload, String> {
        let first = self.0.first().ok_or(NO_FOLDER)?;
        let mut found = self.0.iter().filter_map(|folder| folder.join(written).canonicalize().ok());
        // The same words for a file that is not there and one that is outside, so that guessing tells nothing.
        let inside = found.find_map(|path| {
            let within = self.0.iter().filter_map(|folder| path.strip_prefix(folder).ok());
            Some((within.map(is_hidden).min()?, path))
        });
        let path = match inside {
            Some((false, path)) if path.is_file() => path,
            Some((true, _)) => return Err("it is a hidden file, or in a hidden folder".into()),
            _ => {
                return Err(format!(
                    "there is no such file inside {}, or another folder of --files",
                    first.display()
                ));
            }
        };
        let mut bytes = Vec::new();
        let read =
            File::open(&path).and_then(|file| file.take(*room as u64 + 1).read_to_end(&mut bytes));
        read.map_err(|error| error.to_string())?;
        *room = room
            .checked_sub(bytes.len())
            .ok_or(format!("a call's files pass the limit of {} MB", UPLOAD_BYTES >> 20))?;
        Ok(Upload {
            name: Path::new(written).file_name().unwrap_or_default().to_string_lossy().into(),
            media_type: mime_guess::from_path(written).first_or_octet_stream().to_string(),
            base64: data_encoding::BASE64.encode(&bytes),
        })
    }

    /// Moves it out of the browser's folder, and says where it is.
    pub fn place(&self, download: &Downloaded) -> String {
        let placed = self.0.first().ok_or(NO_FOLDER.into()).and_then(|folder| {
            move_into(folder, Path::new(&download.path), &plain_name(&download.name))
                .map_err(|error| error.to_string())
        });
        match placed {
            Ok(path) => format!("Saved as {}", path.display()),
            Err(why) => format!("It stays in the browser's download folder: {why}."),
        }
    }
}

fn is_hidden(path: &Path) -> bool {
    path.components().any(
        |part| matches!(part, Component::Normal(name) if name.as_encoded_bytes().starts_with(b".")),
    )
}

/// The site chose it, so it may try for a path, or for a hidden file that some program obeys.
fn plain_name(name: &str) -> String {
    let plain = name.replace(|it: char| it.is_control() || r#"/\:*?"<>|"#.contains(it), "_");
    let plain = plain.trim_matches(['.', ' ']);
    let plain = plain[plain.ceil_char_boundary(plain.len().saturating_sub(NAME_BYTES))..]
        .trim_start_matches('.');
    if plain.is_empty() { "download".into() } else { plain.into() }
}

fn move_into(folder: &Path, from: &Path, name: &str) -> io::Result<PathBuf> {
    let from = from.canonicalize()?;
    if from.parent() == Some(folder) {
        return Ok(from);
    }
    let (stem, ending) = name.split_at(name.find('.').unwrap_or(name.len()));
    let mut source = File::open(&from)?;
    let mut count = 1;
    loop {
        let path =
            folder.join(if count == 1 { name.into() } else { format!("{stem} ({count}){ending}") });
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => count += 1,
            created => {
                io::copy(&mut source, &mut created?)
                    .inspect_err(|_| drop(fs::remove_file(&path)))?;
                drop(source);
                fs::remove_file(&from).unwrap_or_default();
                return Ok(path);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::plain_name;

    #[test]
    fn a_downloads_name_is_one_visible_file() {
        for (given, plain) in [
            ("report.tar.gz", "report.tar.gz"),
            ("../../.bashrc", "_.._.bashrc"),
            (" .npmrc", "npmrc"),
            ("C:\\a\nb", "C__a_b"),
            ("..", "download"),
        ] {
            assert_eq!(plain_name(given), plain);
        }
        assert_eq!(
            plain_name(&format!("{}.zip", "é".repeat(300))),
            format!("{}.zip", "é".repeat(98))
        );
    }
}
