//! The DevTools protocol, over the browser's pipe. No port is opened, so no other program gets in.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::{ChildStdin, ChildStdout},
    sync::{mpsc, oneshot},
};

use crate::lock;

pub struct Devtools {
    outbox: mpsc::UnboundedSender<Value>,
    waiters: Arc<Mutex<Waiters>>,
}

#[derive(Default)]
struct Waiters {
    last_id: u64,
    by_id: HashMap<u64, oneshot::Sender<Value>>,
}

#[derive(Clone)]
pub struct Tab {
    pub target: String,
    session: String,
}

impl Devtools {
    pub fn over(mut input: ChildStdin, output: ChildStdout) -> Self {
        let (outbox, mut queue) = mpsc::unbounded_channel::<Value>();
        tokio::spawn(async move {
            while let Some(message) = queue.recv().await {
                input.write_all(format!("{message}\0").as_bytes()).await.ok();
            }
        });
        let devtools = Self { outbox, waiters: Arc::default() };
        let (outbox, waiters) = (devtools.outbox.downgrade(), devtools.waiters.clone());
        tokio::spawn(async move {
            let mut messages = BufReader::new(output).split(0);
            while let Ok(Some(message)) = messages.next_segment().await {
                let message: Value = serde_json::from_slice(&message).unwrap_or_default();
                if let Some(waiter) =
                    message["id"].as_u64().and_then(|id| lock(&waiters).by_id.remove(&id))
                {
                    waiter.send(message).ok();
                } else if message["method"] == "Page.javascriptDialogOpening" {
                    // Only a page that is loading is listened to, and nobody is there to answer it.
                    let (method, session) = ("Page.handleJavaScriptDialog", &message["sessionId"]);
                    let dismissal = json!({ "id": 0, "method": method, "params": { "accept": false }, "sessionId": session });
                    outbox.upgrade().map(|outbox| outbox.send(dismissal));
                }
            }
        });
        devtools
    }

    /// Never ends if the browser has: whoever waits for this also watches the process.
    pub async fn send(&self, method: &str, params: Value) -> Result<Value> {
        self.exchange(json!({ "method": method, "params": params })).await
    }

    pub async fn send_to(&self, tab: &Tab, method: &str, params: Value) -> Result<Value> {
        self.exchange(json!({ "method": method, "params": params, "sessionId": tab.session })).await
    }

    async fn exchange(&self, mut message: Value) -> Result<Value> {
        let (waiter, answer) = oneshot::channel();
        {
            let mut waiters = lock(&self.waiters);
            waiters.last_id += 1;
            let id = waiters.last_id;
            waiters.by_id.insert(id, waiter);
            message["id"] = id.into();
        }
        let method = message["method"].as_str().unwrap_or_default().to_owned();
        self.outbox.send(message)?;
        let mut answer = answer.await?;
        match answer["error"]["message"].as_str() {
            Some(error) => bail!("the browser refused {method}: {error}"),
            None => Ok(answer["result"].take()),
        }
    }

    /// A blank one, in a window of its own: a hidden tab draws no frames, and its timers are slow.
    pub async fn new_tab(&self) -> Result<Tab> {
        let window = json!({ "url": "about:blank", "newWindow": true });
        let target = text(self.send("Target.createTarget", window).await?, "targetId")?;
        let attaching = json!({ "targetId": target, "flatten": true });
        let session = text(self.send("Target.attachToTarget", attaching).await?, "sessionId")?;
        Ok(Tab { target, session })
    }

    /// Ends once the tab has the new document.
    pub async fn navigate(&self, tab: &Tab, url: &str) -> Result<()> {
        match self.send_to(tab, "Page.navigate", json!({ "url": url })).await?["errorText"].as_str()
        {
            Some(error) => bail!("{error}"),
            None => Ok(()),
        }
    }

    pub async fn evaluate(&self, tab: &Tab, expression: &str) -> Result<Value> {
        let params =
            json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        let mut answer = self.send_to(tab, "Runtime.evaluate", params).await?;
        match answer["exceptionDetails"]["exception"]["description"].as_str() {
            Some(error) => bail!("{error}"),
            None => Ok(answer["result"]["value"].take()),
        }
    }

    pub async fn detach(&self, tab: &Tab) -> Result<()> {
        self.send("Target.detachFromTarget", json!({ "sessionId": tab.session })).await.map(drop)
    }
}

fn text(answer: Value, field: &str) -> Result<String> {
    Ok(answer[field].as_str().with_context(|| format!("the browser gave no {field}"))?.to_owned())
}
