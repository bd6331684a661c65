//! Signs and checks JSON Web Tokens.

use std::{path::Path, time::Duration};

use anyhow::{Result, ensure};
use jsonwebtoken::{
    DecodingKey, EncodingKey, Header, Validation, errors::ErrorKind as TokenError,
    get_current_timestamp,
};
use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;

use crate::{
    ids::{User, digest},
    jwks::KeySet,
    options::TokenOptions,
    stored_secret,
};

pub const EXPIRED: &str = "The token has expired.";
const SECRET_FILE: &str = "proxy-secret";
/// RFC 7518 asks for a key as long as the hash.
const MIN_SECRET_BYTES: usize = 32;
/// For `nbf` alone: the issuer's clock may be ahead of ours.
const CLOCK_SKEW_SECONDS: u64 = 60;
/// Keeps a far `exp` within what a timer can count to.
const LONGEST_GRANT_SECONDS: f64 = 365.0 * 86_400.0;

/// What a valid token allows.
#[derive(Clone)]
pub struct Grant {
    pub user: User,
    pub expires: Instant,
}

enum Keys {
    Secret(DecodingKey),
    Published(KeySet),
}

pub struct Verifier {
    keys: Keys,
    options: TokenOptions,
    /// The same on every proxy that takes the same tokens.
    realm: u128,
}

impl Verifier {
    pub async fn new(options: TokenOptions, config_dir: &Path) -> Result<Self> {
        let (keys, signer) = match &options.jwks_url {
            // Each proxy may read an issuer's keys from a mirror of its own.
            Some(url) => (
                Keys::Published(KeySet::fetch(url.clone()).await?),
                options.issuer.clone().unwrap_or_else(|| url.to_string()),
            ),
            None => {
                let secret = secret(&options, config_dir)?;
                (Keys::Secret(DecodingKey::from_secret(secret.as_bytes())?), secret)
            }
        };
        let vouchers = [Some(&*signer), options.issuer.as_deref(), options.audience.as_deref()];
        let realm = digest(&vouchers.map(|part| part.unwrap_or_default().as_bytes()));
        Ok(Self { keys, options, realm })
    }

    /// The error is for the token's holder to read.
    pub async fn verify(&self, token: &str) -> Result<Grant, String> {
        #[derive(Deserialize)]
        struct Claims {
            sub: String,
            exp: f64,
        }
        let header = jsonwebtoken::decode_header(token).map_err(|_| "The token is not a JWT.")?;
        let key = match &self.keys {
            Keys::Secret(key) => key.clone(),
            Keys::Published(set) => set.key(header.kid.as_deref()).await?,
        };
        let decoded = jsonwebtoken::decode(token, &key, &self.validation(&key));
        let Claims { sub, exp } = decoded.map_err(|error| explain(error.kind()))?.claims;
        let remaining = (exp - get_current_timestamp() as f64).min(LONGEST_GRANT_SECONDS);
        if remaining <= 0.0 {
            return Err(EXPIRED.into());
        }
        if sub.is_empty() {
            return Err("The token's `sub` is empty.".into());
        }
        let user = User(digest(&[&self.realm.to_be_bytes(), sub.as_bytes()]));
        Ok(Grant { user, expires: Instant::now() + Duration::from_secs_f64(remaining) })
    }

    /// The key decides which algorithms count; the token has no say.
    fn validation(&self, key: &DecodingKey) -> Validation {
        let mut validation = Validation::new_for_family(key.family());
        validation.leeway = CLOCK_SKEW_SECONDS;
        validation.validate_nbf = true;
        if let Some(issuer) = &self.options.issuer {
            validation.set_issuer(&[issuer]);
            validation.required_spec_claims.insert("iss".into());
        }
        if let Some(audience) = &self.options.audience {
            validation.set_audience(&[audience]);
            validation.required_spec_claims.insert("aud".into());
        }
        validation
    }
}

fn explain(error: &TokenError) -> String {
    match error {
        TokenError::ExpiredSignature => EXPIRED.into(),
        TokenError::ImmatureSignature => "The token is not valid yet.".into(),
        TokenError::InvalidIssuer => "The token's `iss` is not the proxy's --issuer.".into(),
        TokenError::InvalidAudience => "The token's `aud` is not the proxy's --audience.".into(),
        TokenError::MissingRequiredClaim(claim) => format!("The token has no `{claim}`."),
        TokenError::Json(_) => "The token needs a string `sub` and a numeric `exp`.".into(),
        _ => "The token's signature is not valid.".into(),
    }
}

pub struct Issuer {
    key: EncodingKey,
    options: TokenOptions,
}

impl Issuer {
    pub fn new(options: TokenOptions, config_dir: &Path) -> Result<Self> {
        ensure!(options.jwks_url.is_none(), "with --jwks-url, tokens come from the keys' owner");
        let key = EncodingKey::from_secret(secret(&options, config_dir)?.as_bytes())?;
        Ok(Self { key, options })
    }

    pub fn token(&self, user: &str, lifetime: Duration) -> Result<String> {
        let now = get_current_timestamp();
        let mut claims = json!({ "sub": user, "iat": now, "exp": now + lifetime.as_secs() });
        for (claim, value) in [("iss", &self.options.issuer), ("aud", &self.options.audience)] {
            if let Some(value) = value {
                claims[claim] = json!(value);
            }
        }
        Ok(jsonwebtoken::encode(&Header::default(), &claims, &self.key)?)
    }
}

fn secret(options: &TokenOptions, config_dir: &Path) -> Result<String> {
    let file = config_dir.join(SECRET_FILE);
    let (secret, source) = match &options.jwt_secret {
        Some(secret) => (secret.clone(), "the JWT secret".into()),
        None => (stored_secret(&file)?, file.display().to_string()),
    };
    ensure!(secret.len() >= MIN_SECRET_BYTES, "{source} must be {MIN_SECRET_BYTES} bytes or more");
    Ok(secret)
}
