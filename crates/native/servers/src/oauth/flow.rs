//! One sign-in, from discovery to the stored tokens.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use reqwest::Url;
use rmcp::transport::auth::{
    AuthError, AuthorizationRequest, AuthorizationSession, CredentialStore,
    InMemoryCredentialStore, WWWAuthenticateParams,
};
use tabmux_protocol::text::shortened;
use tokio::time::timeout;

use super::{
    callback::{Answer, Callback},
    discover, plain,
    requests::ensure_secure,
    vault::{Grant, Place, Vault},
};
use crate::{config::Remote, launch::expand_alone, link::Endpoint, log::Log};

const SERVER_PATIENCE: Duration = Duration::from_secs(30);
const USER_PATIENCE: Duration = Duration::from_secs(600);
const NO_REGISTRATION: &str = "Tabmux cannot register with its authorization server. Register it by \
    hand, and put \"oauth\": {\"clientId\": …, \"callbackPort\": …} in its entry; or put a token in its \"headers\"";

/// A sign-in that waits for the user.
pub struct SignIn {
    /// The page on which the user gives their consent.
    pub url: String,
    callback: Callback,
    exchange: Exchange,
}

struct Exchange {
    session: AuthorizationSession,
    store: InMemoryCredentialStore,
    client_secret: Option<String>,
    challenge: Option<String>,
    vault: Vault,
}

impl SignIn {
    pub(crate) async fn begin(remote: &Remote, vault: Vault) -> Result<Self> {
        let begun = timeout(SERVER_PATIENCE, Self::prepare(remote, vault)).await;
        begun.map_err(|_| anyhow!("it did not answer within {} s", SERVER_PATIENCE.as_secs()))?
    }

    async fn prepare(remote: &Remote, vault: Vault) -> Result<Self> {
        let has_token =
            remote.headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"));
        ensure!(!has_token, "its entry has an Authorization header: remove that first");
        let endpoint = Endpoint::new(remote, None, Log::default())?;
        ensure_secure(&endpoint.url)?;
        // Some servers challenge only a call, which the host has then seen.
        let challenge = endpoint.challenge(remote.legacy).await?.or(vault.challenge());
        let store = InMemoryCredentialStore::new();
        let (mut manager, is_named) =
            discover(&endpoint.url, challenge.as_deref(), store.clone()).await.map_err(plain)?;
        ensure!(is_named || challenge.is_some(), "it asks for no sign-in");

        let oauth = &remote.oauth;
        let mut scopes = oauth.scopes.clone();
        if scopes.is_empty() {
            scopes = manager.select_initial_scopes(&[]).await;
        }
        for scope in further_scopes(&vault, &endpoint.url).await {
            if !scopes.contains(&scope) {
                scopes.push(scope);
            }
        }

        let callback = Callback::listen(oauth.redirect_uri.as_deref()).await?;
        let expand = |value: &Option<String>| value.as_deref().map(expand_alone).transpose();
        let (mut client_id, mut client_secret) =
            (expand(&oauth.client_id)?, expand(&oauth.client_secret)?);
        if client_id.is_none() && oauth.client_metadata_url.is_none() {
            // Done here, since a session keeps to itself the secret that a renewal needs.
            let names: Vec<_> = scopes.iter().map(String::as_str).collect();
            let client = manager.register_client("Tabmux", &callback.uri, &names).await;
            let client = client.map_err(|error| match error {
                AuthError::RegistrationFailed(why) => anyhow!(
                    "{NO_REGISTRATION} ({})",
                    shortened(why.split('<').next().unwrap_or_default().trim(), 200)
                ),
                error => plain(error),
            })?;
            (client_id, client_secret) = (Some(client.client_id), client.client_secret);
        }
        let mut request = AuthorizationRequest::new(&callback.uri).with_initial_scope_selection();
        (request.scopes, request.client_name) = (scopes, Some("Tabmux".to_owned()));
        (request.client_id, request.client_secret) = (client_id, client_secret.clone());
        request.client_metadata_url = oauth.client_metadata_url.clone();
        let session =
            AuthorizationSession::new(manager, request).await.map_err(|(_, error)| plain(error))?;
        let url = session.auth_url.clone();
        ensure_secure(&url.parse()?)?;
        Ok(Self {
            url,
            callback,
            exchange: Exchange { session, store, client_secret, challenge, vault },
        })
    }

    /// Waits for the user, and stores the tokens.
    pub async fn finish(self) -> Result<Place> {
        let url = Url::parse(&self.url)?;
        let state = url.query_pairs().filter(|(name, _)| name == "state").last();
        let state = state.context("the sign-in has no state")?.1.into_owned();
        let served =
            self.callback.serve(state, async move |answer| self.exchange.finish(answer).await);
        timeout(USER_PATIENCE, served)
            .await
            .map_err(|_| anyhow!("nobody signed in within 10 minutes"))?
    }
}

/// What the server has last asked for, with what it had before, so that a step up loses nothing.
async fn further_scopes(vault: &Vault, url: &Url) -> Vec<String> {
    let wanted = vault.challenge().and_then(|it| WWWAuthenticateParams::parse(&it, url).scope);
    let Some(wanted) = wanted else { return Vec::new() };
    let earlier = vault.load().await.ok().flatten();
    let granted = earlier.into_iter().flat_map(|(_, grant)| grant.credentials.granted_scopes);
    granted.chain(wanted.split_whitespace().map(str::to_owned)).collect()
}

impl Exchange {
    async fn finish(self, answer: Answer) -> Result<Place> {
        let Self { session, store, client_secret, challenge, vault } = self;
        let Some(code) = answer.get("code") else {
            let said =
                ["error", "error_description"].iter().filter_map(|key| answer.get(*key).cloned());
            bail!("it was refused ({})", shortened(&said.collect::<Vec<_>>().join(": "), 300));
        };
        let issuer = answer.get("iss").map(String::as_str);
        session.handle_callback_with_issuer(code, &answer["state"], issuer).await.map_err(plain)?;
        let credentials = store.load().await?.context("it gave no token")?;
        vault.save(Grant { credentials, client_secret, challenge }, None).await
    }
}
