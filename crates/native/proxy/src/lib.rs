//! Joins the page SDK's workers to MCP clients. It has no way to the extension or to local servers.

mod auth;
mod catalog;
pub mod connections;
mod endpoint;
mod jwks;
mod mcp;
mod options;
mod rate;
mod routing;
mod secret;
mod server;
mod socket;
mod switchboard;
pub mod unverified;

use std::{path::Path, sync::Arc, time::Duration};

use anyhow::Result;

pub use options::Args;
pub use secret::stored_secret;

use auth::{Issuer, Verifier};
use options::{Command, Limits, Origins};
use switchboard::{InProcess, Switchboard};

/// What every connection shares.
struct Proxy {
    verifier: Verifier,
    origins: Origins,
    allows_token_in_url: bool,
    limits: Limits,
    switchboard: Arc<dyn Switchboard>,
}

/// Runs `tabmux proxy`. The development secret is kept in `config_dir`.
pub async fn run(args: Args, config_dir: &Path) -> Result<()> {
    if let Some(Command::Token { user, expires_in }) = args.command {
        let issuer = Issuer::new(args.tokens, config_dir)?;
        println!("{}", issuer.token(&user, Duration::from_secs(expires_in.into()))?);
        return Ok(());
    }
    let proxy = Proxy {
        verifier: Verifier::new(args.tokens, config_dir).await?,
        origins: Origins(args.allow_origin),
        allows_token_in_url: args.allow_token_in_url,
        switchboard: Arc::new(InProcess::new(args.limits.max_per_user)),
        limits: args.limits,
    };
    server::serve(Arc::new(proxy), args.bind).await
}
