//! Where a sign-in is kept: in the system's keychain if there is one, or else in a private file.
//! Either way a file says where, so that no keychain is opened for a server that needs none.

use std::{fs, io, path::PathBuf};

use anyhow::{Context, Result, bail};
use reqwest::Url;
use rmcp::transport::auth::StoredCredentials;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tabmux_protocol::ServerKey;
use tokio::task::spawn_blocking;

use crate::folder::Folder;

const VERSION: u32 = 1;
const SERVICE: &str = "tabmux";
/// Windows keeps at most 2,560 bytes in an item, as UTF-16.
const ITEM_CHARS: usize = if cfg!(windows) { 600 } else { usize::MAX };

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Grant {
    pub credentials: StoredCredentials,
    pub client_secret: Option<String>,
    /// Names the server's metadata, which a renewal needs.
    pub challenge: Option<String>,
}

/// Tells one sign-in from the next. A renewal keeps it.
pub type Edition = String;

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    edition: Edition,
    #[serde(flatten)]
    kept: Kept,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Kept {
    /// The names of the items, whose texts join up to the grant.
    Keychain(Vec<String>),
    Grant(Box<Grant>),
}

pub enum Place {
    Keychain,
    File(PathBuf),
}

#[derive(Clone)]
pub struct Vault {
    folder: Folder,
    pub key: ServerKey,
    pub url: Url,
    stem: String,
}

impl Vault {
    /// With another URL an entry is another server, which must not get these tokens.
    pub fn new(folder: Folder, key: &ServerKey, url: &Url) -> Self {
        let digest = Sha256::digest(format!("{key}\0{url}"));
        let stem = digest[..12]
            .iter()
            .fold("sign-in-".to_owned(), |stem, byte| stem + &format!("{byte:02x}"));
        Self { folder, key: key.clone(), url: url.clone(), stem }
    }

    pub fn edition(&self) -> Option<Edition> {
        Some(self.record().ok()??.edition)
    }

    pub async fn load(&self) -> Result<Option<(Edition, Grant)>> {
        let Some(Record { edition, kept, .. }) = self.record()? else { return Ok(None) };
        let items = match kept {
            Kept::Grant(grant) => return Ok(Some((edition, *grant))),
            Kept::Keychain(items) => items,
        };
        let read = |item: &String| keyring::Entry::new(SERVICE, item)?.get_password();
        let text =
            spawn_blocking(move || items.iter().map(read).collect::<Result<String, _>>()).await?;
        let text = text.context("the system's keychain did not give its sign-in")?;
        Ok(Some((
            edition,
            serde_json::from_str(&text).ok().context("its stored sign-in is damaged")?,
        )))
    }

    /// With a `renewed` edition, does nothing if the user has since signed out or in again.
    pub async fn save(&self, grant: Grant, renewed: Option<Edition>) -> Result<Place> {
        let (text, label) =
            (serde_json::to_string(&grant)?, format!("{} {}", self.key, random_name()));
        let items = spawn_blocking(move || put_in_keychain(&label, &text)).await?;
        let place = if items.is_some() { Place::Keychain } else { Place::File(self.path("json")) };
        let kept = items.map_or_else(|| Kept::Grant(Box::new(grant)), Kept::Keychain);
        let old = self.record().ok().flatten();
        if renewed.is_some() && renewed.as_ref() != old.as_ref().map(|old| &old.edition) {
            discard(kept).await;
            return Ok(place);
        }
        if renewed.is_none() {
            fs::remove_file(self.path("challenge")).ok();
        }
        let record =
            Record { version: VERSION, edition: renewed.unwrap_or_else(random_name), kept };
        let saved = self.folder.save(&self.name("json"), &serde_json::to_string(&record)?);
        let unused = if saved.is_ok() { old } else { Some(record) };
        if let Some(unused) = unused {
            discard(unused.kept).await;
        }
        saved.map(|()| place).context("its sign-in cannot be stored")
    }

    /// Says whether there was a sign-in.
    pub async fn clear(&self) -> Result<bool> {
        let record = self.record();
        fs::remove_file(self.path("challenge")).ok();
        if matches!(record, Ok(None)) {
            return Ok(false);
        }
        fs::remove_file(self.path("json"))?;
        if let Ok(Some(record)) = record {
            discard(record.kept).await;
        }
        Ok(true)
    }

    /// The server's last `WWW-Authenticate`, which says what the next sign-in must ask for.
    pub fn challenge(&self) -> Option<String> {
        fs::read_to_string(self.path("challenge")).ok()
    }

    pub fn keep_challenge(&self, challenge: &str) {
        self.folder.save(&self.name("challenge"), challenge).ok();
    }

    fn record(&self) -> Result<Option<Record>> {
        let bytes = match fs::read(self.path("json")) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes.context("its stored sign-in cannot be read")?,
        };
        match serde_json::from_slice::<Record>(&bytes) {
            Ok(record) if record.version == VERSION => Ok(Some(record)),
            _ => bail!("its stored sign-in is damaged, or from a later Tabmux"),
        }
    }

    fn name(&self, extension: &str) -> String {
        format!("{}.{extension}", self.stem)
    }

    fn path(&self, extension: &str) -> PathBuf {
        self.folder.private(&self.name(extension))
    }
}

fn random_name() -> String {
    use std::hash::{BuildHasher, RandomState};

    format!("{:016x}", RandomState::new().hash_one(std::time::SystemTime::now()))
}

/// New items each time, so that a save which is cut short leaves the old sign-in whole.
fn put_in_keychain(label: &str, text: &str) -> Option<Vec<String>> {
    let (characters, mut items) = (text.chars().collect::<Vec<_>>(), Vec::new());
    for (index, part) in characters.chunks(ITEM_CHARS).enumerate() {
        let (item, part) = (format!("{label}-{index}"), String::from_iter(part));
        if keyring::Entry::new(SERVICE, &item).and_then(|it| it.set_password(&part)).is_err() {
            remove_items(&items);
            return None;
        }
        items.push(item);
    }
    Some(items)
}

async fn discard(kept: Kept) {
    if let Kept::Keychain(items) = kept {
        spawn_blocking(move || remove_items(&items)).await.ok();
    }
}

fn remove_items(items: &[String]) {
    for item in items {
        keyring::Entry::new(SERVICE, item).and_then(|it| it.delete_credential()).ok();
    }
}
