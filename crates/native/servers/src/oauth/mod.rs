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
use reqwest::Url;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadataSource, InMemoryCredentialStore,
};
use tabmux_protocol::text::shortened;
pub use vault::{Place, Vault};

/// A manager that knows the server's authorization server, and whether any metadata named that.
async fn discover(
    url: &Url,
    challenge: Option<&str>,
    store: InMemoryCredentialStore,
) -> Result<(AuthorizationManager, bool), AuthError> {
    let requests = Arc::new(requests::Requests::for_server(url).await);
    let mut manager =
        AuthorizationManager::new_with_oauth_http_client(url.clone(), requests).await?;
    let found = manager.resolve_metadata_from_challenge(challenge).await?;
    manager.set_metadata(found.metadata);
    manager.set_credential_store(store);
    Ok((manager, !matches!(found.source, AuthorizationMetadataSource::LegacyEndpointFallback)))
}

/// Masked, since it may quote the server's URL.
fn plain(error: AuthError) -> anyhow::Error {
    let text = format!("{:#}", anyhow::Error::new(error));
    anyhow!(shortened(&tabmux_protocol::mask::title(&text), 600))
}
