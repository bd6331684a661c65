//! A sign-in or sign-out that the panel has asked for.

use anyhow::Result;
use tokio::task::JoinHandle;

use crate::account::Account;

pub enum News {
    /// The user is to visit this page.
    Open(String),
    /// With what went wrong, if anything did. The server's own task notices new tokens.
    Ended(Option<String>),
}

/// Dropping it gives the attempt up.
pub struct Attempt(JoinHandle<()>);

impl Attempt {
    pub fn start(
        account: Result<Account>,
        signs_in: bool,
        tell: impl Fn(News) + Send + Sync + 'static,
    ) -> Self {
        Self(tokio::spawn(async move {
            let work = async {
                if !signs_in {
                    return account?.sign_out().await.map(drop);
                }
                let sign_in = account?.sign_in().await?;
                tell(News::Open(sign_in.url.clone()));
                sign_in.finish().await.map(drop)
            };
            let what = if signs_in { "sign-in" } else { "sign-out" };
            tell(News::Ended(
                work.await.err().map(|error| format!("The {what} failed: {error:#}.")),
            ));
        }))
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        self.0.abort();
    }
}
