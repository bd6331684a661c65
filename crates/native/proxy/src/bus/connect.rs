//! Where NATS is, and how to be let in.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result, anyhow};
use async_nats::{Client, ConnectOptions, Event, ServerAddr};
use percent_encoding::percent_decode_str;
use tokio::sync::watch;

/// The client gives up a server after three of these with no answer.
const PING_INTERVAL: Duration = Duration::from_secs(1);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const RECONNECT_DELAY: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct NatsOptions {
    /// Join other proxies through NATS: nats://HOST or tls://HOST, with USER:PASSWORD@ or TOKEN@
    /// before the host. Separate a cluster's servers with commas
    #[arg(long, value_name = "URL", env = "TABMUX_NATS_URL", hide_env_values = true)]
    nats: Option<String>,
    /// A NATS credentials file, with a user's JWT and seed
    #[arg(long, value_name = "FILE", env = "TABMUX_NATS_CREDS", requires = "nats")]
    nats_creds: Option<PathBuf>,
    /// Trust these PEM certificates for NATS, in place of the system's
    #[arg(long, value_name = "FILE", env = "TABMUX_NATS_CA", requires = "nats")]
    nats_ca: Option<PathBuf>,
    /// A PEM client certificate for NATS
    #[arg(long, value_name = "FILE", env = "TABMUX_NATS_CERT", requires_all = ["nats", "nats_key"])]
    nats_cert: Option<PathBuf>,
    /// Its private key
    #[arg(long, value_name = "FILE", env = "TABMUX_NATS_KEY", requires = "nats_cert")]
    nats_key: Option<PathBuf>,
}

impl NatsOptions {
    pub fn is_given(&self) -> bool {
        self.urls().next().is_some()
    }

    fn urls(&self) -> impl Iterator<Item = &str> {
        let urls = self.nats.iter().flat_map(|urls| urls.split(','));
        urls.map(str::trim).filter(|url| !url.is_empty())
    }

    /// Also gives whether the client is connected, as that changes.
    pub(super) async fn connect(&self) -> Result<(Client, watch::Receiver<bool>)> {
        // The parser's message could quote a password.
        let servers: Vec<ServerAddr> =
            self.urls().map(str::parse).collect::<Result<_, _>>().map_err(|_| {
                anyhow!(
                    "--nats needs a URL such as nats://USER:PASSWORD@HOST:4222, percent-encoded"
                )
            })?;
        let (state, is_connected) = watch::channel(true);
        let on_event = move |event| {
            let is_now = match event {
                Event::Connected => Some(true),
                Event::Disconnected => Some(false),
                Event::ServerError(_) | Event::SlowConsumer(_) => {
                    eprintln!("tabmux proxy: NATS: {event}");
                    None
                }
                _ => None,
            };
            if let Some(is_now) = is_now {
                state.send_if_modified(|was| std::mem::replace(was, is_now) != is_now);
            }
            async {}
        };
        let options = self.secured(&servers).await?.name("tabmux proxy").event_callback(on_event);
        // With no echo, the server says that nobody else holds a user although this proxy does.
        let options = options.no_echo().ping_interval(PING_INTERVAL);
        let options =
            options.connection_timeout(CONNECT_TIMEOUT).reconnect_delay_callback(|attempt| {
                if attempt > 1 { RECONNECT_DELAY } else { Duration::ZERO }
            });
        let hosts: Vec<_> =
            servers.iter().map(|it| format!("{}:{}", it.host(), it.port())).collect();
        let client = options.connect(servers).await;
        let client =
            client.map_err(|error| anyhow!("cannot join NATS at {}: {error}", hosts.join(", ")))?;
        Ok((client, is_connected))
    }

    async fn secured(&self, servers: &[ServerAddr]) -> Result<ConnectOptions> {
        let mut options = ConnectOptions::new();
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        match servers.iter().find_map(|server| Some((server.username()?, server.password()))) {
            Some((user, Some(password))) => {
                options = options.user_and_password(decoded(user), decoded(password));
            }
            Some((token, None)) => options = options.token(decoded(token)),
            None => {}
        }
        for file in
            [&self.nats_creds, &self.nats_ca, &self.nats_cert, &self.nats_key].into_iter().flatten()
        {
            std::fs::File::open(file).with_context(|| format!("cannot read {}", file.display()))?;
        }
        if let Some(file) = &self.nats_creds {
            let with_file = options.credentials_file(file).await;
            options =
                with_file.with_context(|| format!("{} is no credentials file", file.display()))?;
        }
        if let Some(file) = &self.nats_ca {
            options = options.add_root_certificates(file.clone());
        }
        if let (Some(certificate), Some(key)) = (&self.nats_cert, &self.nats_key) {
            options = options.add_client_certificate(certificate.clone(), key.clone());
        }
        let wants_tls = self.nats_ca.is_some() || self.nats_cert.is_some();
        Ok(options.require_tls(wants_tls || servers.iter().any(ServerAddr::tls_required)))
    }
}
