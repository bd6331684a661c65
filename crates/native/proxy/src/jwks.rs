//! The public keys that an identity provider publishes.

use std::{sync::RwLock, time::Duration};

use anyhow::{Context, Result, ensure};
use jsonwebtoken::{AlgorithmFamily, DecodingKey, jwk::Jwk};
use reqwest::{Client, Url, redirect::Policy};
use serde_json::Value;
use tabmux_protocol::origin::is_loopback;
use tokio::{sync::Mutex, time::Instant};

const FETCH_TIMEOUT: Duration = Duration::from_secs(5);
/// A withdrawn key stops working after this long.
const MAX_AGE: Duration = Duration::from_secs(600);
/// Tokens with unknown keys cause at most one fetch in this time.
const COOLDOWN: Duration = Duration::from_secs(10);

const KEY_UNKNOWN: &str = "The token's signing key is unknown.";
/// The keys could not be read again just now, so the same token is worth another try.
pub const KEY_NOT_YET_KNOWN: &str = "The token's signing key is unknown so far. Try again.";

pub struct KeySet {
    url: Url,
    client: Client,
    keys: RwLock<Vec<(Option<String>, DecodingKey)>>,
    last_attempt: Mutex<Instant>,
}

impl KeySet {
    pub async fn fetch(url: Url) -> Result<Self> {
        let is_safe = url.scheme() == "https" || is_loopback(&url.origin().ascii_serialization());
        ensure!(is_safe, "--jwks-url must be https, unless it is on this machine");
        let client = Client::builder().timeout(FETCH_TIMEOUT).redirect(Policy::none()).build()?;
        let set =
            Self { url, client, keys: RwLock::default(), last_attempt: Instant::now().into() };
        set.download().await?;
        Ok(set)
    }

    pub async fn key(&self, id: Option<&str>) -> Result<DecodingKey, &'static str> {
        // A token with a known key does not queue behind a fetch that is under way.
        let (mut last_attempt, patience) = match self.find(id) {
            None => (Some(self.last_attempt.lock().await), COOLDOWN),
            Some(_) => (self.last_attempt.try_lock().ok(), MAX_AGE),
        };
        if let Some(last_attempt) = &mut last_attempt
            && last_attempt.elapsed() >= patience
        {
            **last_attempt = Instant::now();
            match self.download().await {
                Ok(()) => return self.find(id).ok_or(KEY_UNKNOWN),
                Err(error) => eprintln!("tabmux proxy: keeping the earlier keys: {error:#}"),
            }
        }
        self.find(id).ok_or(KEY_NOT_YET_KNOWN)
    }

    fn find(&self, id: Option<&str>) -> Option<DecodingKey> {
        let keys = self.keys.read().expect("no writer panics");
        let is_meant =
            |own: &Option<String>| own.as_deref() == id || id.is_none() && keys.len() == 1;
        keys.iter().find(|(own, _)| is_meant(own)).map(|(_, key)| key.clone())
    }

    async fn download(&self) -> Result<()> {
        let request = self.client.get(self.url.clone());
        let document = async { request.send().await?.error_for_status()?.json::<Value>().await };
        let document = document.await.with_context(|| format!("cannot read {}", self.url))?;
        let listed = document["keys"].as_array().into_iter().flatten();
        let keys: Vec<_> = listed.filter_map(signing_key).collect();
        ensure!(!keys.is_empty(), "{} lists no public signing key", self.url);
        *self.keys.write().expect("no writer panics") = keys;
        Ok(())
    }
}

/// A published symmetric key would let anyone sign, so it does not count.
fn signing_key(listed: &Value) -> Option<(Option<String>, DecodingKey)> {
    let jwk: Jwk = serde_json::from_value(listed.clone()).ok()?;
    let key = DecodingKey::from_jwk(&jwk).ok()?;
    let signs = key.family() != AlgorithmFamily::Hmac && listed["use"] != "enc";
    signs.then_some((jwk.common.key_id, key))
}
