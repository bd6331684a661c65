//! Joins the page SDK's workers to MCP clients. It has no way to the extension or to local servers.

mod auth;
mod bus;
mod catalog;
pub mod connections;
mod discovery;
mod drain;
mod endpoint;
mod ids;
mod jwks;
mod line;
mod mcp;
mod names;
mod options;
mod rate;
mod roster;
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
use discovery::Discovery;
use drain::Drain;
use options::{Command, Limits, Origins};
use switchboard::Switchboard;

/// What every connection shares.
struct Proxy {
    verifier: Verifier,
    discovery: Option<Discovery>,
    origins: Origins,
    allows_token_in_url: bool,
    limits: Limits,
    switchboard: Arc<Switchboard>,
    /// Held by workers, notification streams and the requests from before it began.
    drain: Drain,
}

/// Runs `tabmux proxy`. The development secret is kept in `config_dir`.
pub async fn run(args: Args, config_dir: &Path) -> Result<()> {
    if let Some(Command::Token { user, expires_in }) = args.command {
        let issuer = Issuer::new(args.tokens, config_dir)?;
        println!("{}", issuer.token(&user, Duration::from_secs(expires_in.into()))?);
        return Ok(());
    }
    // This fails only if the provider is installed already.
    #[expect(deprecated, reason = "the other provider takes minutes to build")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let proxy = Proxy {
        discovery: Discovery::new(args.tokens.issuer.as_deref(), args.public_url),
        verifier: Verifier::new(args.tokens, config_dir).await?,
        origins: Origins(args.allow_origin),
        allows_token_in_url: args.allow_token_in_url,
        switchboard: Switchboard::new(args.limits.max_per_user, args.nats.is_given()),
        limits: args.limits,
        drain: Drain::default(),
    };
    if args.nats.is_given() {
        bus::join(&args.nats, proxy.switchboard.clone()).await?;
    }
    server::serve(Arc::new(proxy), args.bind).await
}
