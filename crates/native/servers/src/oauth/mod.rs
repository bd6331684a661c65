//! Signing in to a remote server, as MCP's "Authorization" has it. rmcp speaks the protocol.
//!
//! - `flow` takes the user through it, once, with `callback` to hear the browser's answer.
//! - `vault` keeps what that gives, where the command and the host both find it.
//! - `bearer` gives each request its token, and renews that.
//! - `requests` confines where an authorization server can send Tabmux.

mod bearer;
mod callback;
mod flow;
mod requests;
mod vault;

use std::sync::Arc;

use anyhow::{Result, anyhow};
pub use bearer::Bearer;
pub use flow::SignIn;
use requests::Requests;
use reqwest::{Method, Request, Url};
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, AuthorizationMetadataSource,
    InMemoryCredentialStore,
};
use tabmux_protocol::text::shortened;
pub use vault::{Place, Vault};

/// A manager that knows the server's authorization server, and whether any metadata named that.
async fn discover(
    url: &Url,
    challenge: Option<&str>,
    store: InMemoryCredentialStore,
) -> Result<(AuthorizationManager, bool), AuthError> {
    let requests = Arc::new(Requests::for_server(url).await);
    let mut manager =
        AuthorizationManager::new_with_oauth_http_client(url.clone(), requests.clone()).await?;
    let (metadata, is_named) = match manager.resolve_metadata_from_challenge(challenge).await {
        Ok(found) => {
            let is_guess =
                matches!(found.source, AuthorizationMetadataSource::LegacyEndpointFallback);
            (found.metadata, !is_guess)
        }
        Err(error @ AuthError::AuthorizationServerMismatch { .. }) => {
            (metadata_at_root(url, &requests).await.ok_or(error)?, true)
        }
        Err(error) => return Err(error),
    };
    manager.set_metadata(metadata);
    manager.set_credential_store(store);
    Ok((manager, is_named))
}

/// Revision 2025-03-26 has it at the server's root, whatever the issuer's path. An issuer on
/// another origin does not count, or a server could pass itself off as that one.
async fn metadata_at_root(url: &Url, requests: &Requests) -> Option<AuthorizationMetadata> {
    let place = url.join("/.well-known/oauth-authorization-server").ok()?;
    let answer = requests.send(Request::new(Method::GET, place)).await.ok()?;
    let metadata: AuthorizationMetadata = serde_json::from_slice(answer.body()).ok()?;
    let issuer = Url::parse(metadata.issuer.as_deref()?).ok()?;
    (issuer.origin() == url.origin()).then_some(metadata)
}

/// Masked, since it may quote the server's URL.
fn plain(error: AuthError) -> anyhow::Error {
    let text = format!("{:#}", anyhow::Error::new(error));
    anyhow!(shortened(&tabmux_protocol::mask::title(&text), 600))
}
