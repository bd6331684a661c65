//! The loopback address to which the browser brings the authorization server's answer.

use std::{
    collections::HashMap,
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
};

use anyhow::{Context, Result, ensure};
use axum::{Router, extract::Query, http::StatusCode};
use reqwest::Url;
use tokio::{
    net::TcpListener,
    sync::{mpsc, oneshot},
};

use crate::web;

const ANY_PORT: &str = "http://127.0.0.1:0/callback";

pub type Answer = HashMap<String, String>;

pub struct Callback {
    listener: TcpListener,
    pub uri: String,
}

impl Callback {
    /// A client that was registered by hand has its own `uri`.
    pub async fn listen(uri: Option<&str>) -> Result<Self> {
        let mut url =
            Url::parse(uri.unwrap_or(ANY_PORT)).context("its \"redirectUri\" is no URL")?;
        let is_local = url.scheme() == "http" && web::is_loopback(&url);
        ensure!(
            is_local,
            "its \"redirectUri\" must start with http://localhost or http://127.0.0.1"
        );
        let is_v6 = url.host_str() == Some("[::1]");
        let address: IpAddr =
            if is_v6 { Ipv6Addr::LOCALHOST.into() } else { Ipv4Addr::LOCALHOST.into() };
        let port = url.port().unwrap_or(80);
        let listener = TcpListener::bind((address, port)).await;
        let listener = listener.with_context(|| format!("cannot listen on port {port}"))?;
        url.set_port(Some(listener.local_addr()?.port())).ok();
        Ok(Self { listener, uri: uri.filter(|_| port != 0).map_or(url.into(), str::to_owned) })
    }

    /// Gives the answer that has this `state` to `finish`, and shows the user how that went. Any
    /// page can send a request here, so others are turned away and change nothing.
    pub async fn serve<T>(
        self,
        state: String,
        finish: impl AsyncFnOnce(Answer) -> Result<T>,
    ) -> Result<T> {
        let (answers, mut inbox) = mpsc::unbounded_channel();
        let hear = async move |Query(answer): Query<Answer>| {
            let (reply, outcome) = oneshot::channel();
            if answer.get("state") == Some(&state) {
                answers.send((answer, reply)).ok();
            } else {
                drop(reply);
            }
            let stranger = "This is not the sign-in that Tabmux is waiting for.".to_owned();
            let (status, text) = outcome.await.unwrap_or((StatusCode::BAD_REQUEST, stranger));
            (status, [("x-content-type-options", "nosniff"), ("connection", "close")], text)
        };
        let (stop, stopped) = oneshot::channel::<()>();
        let server = axum::serve(self.listener, Router::new().fallback(hear));
        let server =
            tokio::spawn(server.with_graceful_shutdown(async { _ = stopped.await }).into_future());

        let (answer, reply) = inbox.recv().await.context("the sign-in was cut short")?;
        drop(inbox);
        let outcome = finish(answer).await;
        let page = match &outcome {
            Ok(_) => (StatusCode::OK, "Tabmux is signed in. You can close this tab.".to_owned()),
            Err(error) => {
                (StatusCode::BAD_REQUEST, format!("Tabmux could not sign in: {error:#}."))
            }
        };
        reply.send(page).ok();
        drop(stop);
        // A command ends next, and the page must have gone out by then.
        tokio::time::timeout(std::time::Duration::from_millis(500), server).await.ok();
        outcome
    }
}
