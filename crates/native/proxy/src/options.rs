//! The command line.

use std::net::SocketAddr;

use clap::{Subcommand, builder::NonEmptyStringValueParser, value_parser};
use reqwest::Url;
use tabmux_protocol::origin::is_loopback;

use crate::bus::NatsOptions;

/// Joins the page SDK's workers to MCP clients, each user to their own tabs.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tabmux proxy
  tabmux proxy token ada
  tabmux proxy --bind 0.0.0.0:3001 --allow-origin https://shop.example \\
    --jwks-url https://id.example/jwks --audience https://shop.example/mcp
  tabmux proxy --nats nats://bus.internal:4222")]
pub struct Args {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
    /// The address and port to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:3001")]
    pub(crate) bind: SocketAddr,
    /// A site whose pages may connect; repeat it for more [default: loopback sites]
    #[arg(long, value_name = "ORIGIN", value_parser = parse_origin, value_delimiter = ',')]
    pub(crate) allow_origin: Vec<String>,
    /// Take a client's token from `?token=` too, which ends up in access logs
    #[arg(long)]
    pub(crate) allow_token_in_url: bool,
    /// The address of `/mcp` that clients sign in for [default: from each request's headers]
    #[arg(long, value_name = "URL", requires = "issuer")]
    pub(crate) public_url: Option<Url>,
    #[command(flatten)]
    pub(crate) nats: NatsOptions,
    #[command(flatten)]
    pub(crate) tokens: TokenOptions,
    #[command(flatten)]
    pub(crate) limits: Limits,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Prints a token for a user, signed with the shared secret
    Token {
        #[arg(value_parser = NonEmptyStringValueParser::new())]
        user: String,
        /// How long the token is valid
        #[arg(long, value_name = "SECONDS", default_value_t = 86_400)]
        expires_in: u32,
    },
}

#[derive(Debug, clap::Args)]
pub struct TokenOptions {
    /// The shared secret of HS256 tokens [default: one made up and kept in the config folder]
    #[arg(long, global = true, env = "TABMUX_JWT_SECRET", hide_env_values = true)]
    pub jwt_secret: Option<String>,
    /// Check tokens against the public keys at this URL instead. It needs --audience, since their
    /// owner issues tokens for other services too
    #[arg(long, value_name = "URL", conflicts_with = "jwt_secret", requires = "audience")]
    pub jwks_url: Option<Url>,
    /// The `iss` that tokens must have. If it is a URL, MCP clients are sent there to sign in
    #[arg(long, global = true)]
    pub issuer: Option<String>,
    /// The `aud` that tokens must have
    #[arg(long, global = true, value_parser = NonEmptyStringValueParser::new())]
    pub audience: Option<String>,
}

#[derive(Debug, clap::Args)]
pub struct Limits {
    /// The largest message from a worker or a client
    #[arg(long, value_name = "BYTES", default_value_t = 4 * 1024 * 1024)]
    #[arg(value_parser = value_parser!(u32).range(16 * 1024..))]
    pub max_message: u32,
    /// Messages a second from one worker, and from one user's clients together
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = value_parser!(u32).range(1..))]
    pub max_rate: u32,
    /// Connections that have not yet shown a valid token
    #[arg(long, value_name = "N", default_value_t = 1024, value_parser = value_parser!(u32).range(1..))]
    pub max_unauthenticated: u32,
    /// Workers of one user, and likewise that user's notification streams
    #[arg(long, value_name = "N", default_value_t = 32)]
    pub max_per_user: usize,
    /// How long a tool call may take
    #[arg(long, value_name = "SECONDS", default_value_t = 55, value_parser = value_parser!(u32).range(1..))]
    pub call_timeout: u32,
}

pub struct Origins(pub Vec<String>);

impl Origins {
    pub fn allows(&self, origin: &str) -> bool {
        match self.0.as_slice() {
            [] => is_loopback(origin),
            listed => listed.iter().any(|allowed| allowed == origin),
        }
    }
}

/// Writes the origin as a browser would.
fn parse_origin(text: &str) -> Result<String, &'static str> {
    let is_origin = |url: &Url| {
        matches!(url.scheme(), "http" | "https") && url.path() == "/" && !text.contains('*')
    };
    let url = Url::parse(text).ok().filter(is_origin);
    url.map(|url| url.origin().ascii_serialization())
        .ok_or("expected an origin with no path or wildcard, such as https://shop.example")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listed_origin_matches_however_it_was_typed_and_replaces_loopback() {
        let origins = Origins(vec![parse_origin("HTTPS://Shop.Example:443/").unwrap()]);
        assert!(origins.allows("https://shop.example"));
        for other in
            ["http://shop.example", "https://shop.example.test", "http://localhost", "null"]
        {
            assert!(!origins.allows(other), "{other}");
        }
        for wrong in ["shop.example", "localhost:3000", "https://*.example", "https://a.example/b"]
        {
            assert!(parse_origin(wrong).is_err(), "{wrong}");
        }
    }
}
