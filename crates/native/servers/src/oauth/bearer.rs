//! The token of a server's requests, renewed when it runs out or is refused.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use rmcp::transport::auth::{
    AuthError, CredentialStore, InMemoryCredentialStore, OAuthClientConfig,
};
use serde_json::{Value, json};
use tabmux_protocol::server::Standing;
use tokio::{sync::Mutex, time::sleep};

use super::{
    discover, plain,
    vault::{Edition, Grant, Vault},
};
use crate::{
    config::POLL,
    link::{Cause, Fault},
    log::Log,
};

const RENEW_BEFORE: Duration = Duration::from_secs(30);

pub struct Bearer {
    vault: Vault,
    log: Log,
    /// The sign-in that was stored when this was made. A new one gets a new bearer.
    edition: Option<Edition>,
    held: Mutex<Held>,
    is_challenged: AtomicBool,
}

enum Held {
    Unread,
    Grant(Box<Grant>),
    /// There is no sign-in, or it has run out for good.
    Nothing,
}

impl Bearer {
    pub fn new(vault: Vault, log: Log) -> Self {
        let (edition, held) = (vault.edition(), Mutex::new(Held::Unread));
        Self { vault, log, edition, held, is_challenged: AtomicBool::new(false) }
    }

    pub fn standing(&self) -> Option<Standing> {
        match self.is_challenged.load(Ordering::Relaxed) {
            true => Some(Standing::Needed),
            false => self.edition.as_ref().map(|_| Standing::SignedIn),
        }
    }

    /// The server has let a whole session start, so it wants no more than it has.
    pub fn note_admission(&self) {
        self.is_challenged.store(false, Ordering::Relaxed);
    }

    /// Ends when the user has signed in or out, from the panel or a command.
    pub async fn outdated(&self) {
        while self.vault.edition() == self.edition {
            sleep(POLL).await;
        }
    }

    /// Gives the words for it.
    pub fn note_challenge(&self, challenge: Option<String>, answered: &str) -> String {
        self.vault.keep_challenge(&challenge.unwrap_or_default());
        self.ask_for_sign_in(answered)
    }

    fn ask_for_sign_in(&self, why: &str) -> String {
        self.is_challenged.store(true, Ordering::Relaxed);
        let again = if self.edition.is_some() { " again" } else { "" };
        let key = shlex::try_quote(&self.vault.key).unwrap_or_default();
        format!(
            "it needs the user to sign in{again} ({why}): run `tabmux login {key}`, or press Sign in \
             under Servers in the Tabmux panel"
        )
    }

    /// A token other than the one that the server has just `refused`.
    pub async fn token(self: &Arc<Self>, refused: Option<String>) -> Result<Option<String>, Fault> {
        // A renewal may use up the old refresh token, so a cancelled call must not cut it short.
        let bearer = self.clone();
        let token = tokio::spawn(async move { bearer.current_token(refused).await }).await;
        token.unwrap_or_else(|_| Err(Fault::closed()))
    }

    async fn current_token(&self, refused: Option<String>) -> Result<Option<String>, Fault> {
        let mut held = self.held.lock().await;
        if matches!(*held, Held::Unread) {
            let stored = self.vault.load().await;
            let stored = stored.map_err(|error| {
                Fault::new(Cause::NeedsSignIn, self.ask_for_sign_in(&format!("{error:#}")))
            })?;
            *held = stored.map_or(Held::Nothing, |(_, grant)| self.hold(grant));
        }
        let Held::Grant(grant) = &*held else { return Ok(None) };
        let (token, life) =
            (field(grant, "access_token").as_str().map(str::to_owned), life_left(grant));
        let is_usable = token != refused && life.is_none_or(|(left, _)| !left.is_zero());
        if is_usable && life.is_none_or(|(left, whole)| left > RENEW_BEFORE.min(whole / 2)) {
            return Ok(token);
        }
        match self.renew(grant).await {
            Ok(grant) => {
                let token = field(&grant, "access_token").as_str().map(str::to_owned);
                *held = self.hold(grant.clone());
                if let Err(error) = self.vault.save(grant, self.edition.clone()).await {
                    self.log.push(&format!("Tabmux: {error:#}"));
                }
                Ok(token)
            }
            Err(_) if is_usable => Ok(token),
            Err(error) if is_final(&error) => {
                *held = Held::Nothing;
                Ok(None)
            }
            Err(error) => {
                let why = self.log.scrub(&plain(error).to_string());
                Err(Fault::new(
                    Cause::Unreachable,
                    format!("its sign-in cannot be renewed now: {why}"),
                ))
            }
        }
    }

    fn hold(&self, grant: Grant) -> Held {
        let tokens = ["access_token", "refresh_token"].map(|name| field(&grant, name));
        let tokens = tokens.iter().filter_map(Value::as_str);
        tokens.chain(grant.client_secret.as_deref()).for_each(|secret| self.log.hide(secret));
        Held::Grant(Box::new(grant))
    }

    async fn renew(&self, grant: &Grant) -> Result<Grant, AuthError> {
        if field(grant, "refresh_token").is_null() {
            return Err(AuthError::AuthorizationRequired);
        }
        let store = InMemoryCredentialStore::new();
        store.save(grant.credentials.clone()).await?;
        let (mut manager, _) =
            discover(&self.vault.url, grant.challenge.as_deref(), store.clone()).await?;
        let mut client =
            OAuthClientConfig::new(&grant.credentials.client_id, self.vault.url.as_str());
        client.client_secret = grant.client_secret.clone();
        manager.configure_client(client)?;
        manager.refresh_token().await?;
        let credentials = store.load().await?.ok_or(AuthError::AuthorizationRequired)?;
        Ok(Grant { credentials, ..grant.clone() })
    }
}

/// Whether trying again could not help.
fn is_final(error: &AuthError) -> bool {
    const REFUSALS: [&str; 4] =
        ["invalid_client", "unauthorized_client", "invalid_request", "unsupported_grant_type"];
    match error {
        AuthError::AuthorizationRequired | AuthError::TokenRefreshRejected(_) => true,
        AuthError::TokenRefreshFailed(why) => REFUSALS.iter().any(|code| why.contains(code)),
        _ => false,
    }
}

/// Of the token endpoint's answer.
fn field(grant: &Grant, name: &str) -> Value {
    json!(grant.credentials.token_response)[name].clone()
}

/// And the token's whole life, if it has an end.
fn life_left(grant: &Grant) -> Option<(Duration, Duration)> {
    let whole = Duration::from_secs(field(grant, "expires_in").as_u64()?);
    let received = Duration::from_secs(grant.credentials.token_received_at?);
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    Some((received.saturating_add(whole).saturating_sub(now), whole))
}
