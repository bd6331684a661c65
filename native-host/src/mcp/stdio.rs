//! MCP over standard input and output. Unlike rmcp's own transport, this one sends all waiting
//! messages with one write, and takes lines as long as Tabmux's limit on arguments allows.

use std::{future, io, mem, time::Duration};

use anyhow::Result;
use rmcp::{
    ErrorData, RoleServer, ServiceExt,
    model::{
        CallToolRequest, ClientJsonRpcMessage, ErrorCode, JsonRpcRequest, RequestId,
        ServerJsonRpcMessage, ServerResult,
    },
    service::ServerInitializeError,
    transport::Transport,
};
use tabmux_protocol::{batch::MAX_BATCH_BYTES, call::Reply};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt},
    sync::{mpsc, oneshot},
};

use super::{
    Options, Server, bulky,
    intake::{self, Envelope, Outline},
    session::Session,
};
use crate::{
    gateway,
    wire::{self, stdio},
};

/// Once the input has ended, how long calls get to finish before they are cancelled.
const LAST_CALLS: Duration = Duration::from_secs(1);

/// How much of an oversized line is read at a time.
const SKIPPED_BYTES: usize = 1024 * 1024;

pub async fn serve(options: Options) -> Result<()> {
    let session = Session::new(Server::start(options)?);
    let (input, output) = stdio::open()?;
    let (outbox, queue) = mpsc::unbounded_channel();
    let writing = tokio::spawn(wire::pump(queue, output, lines));
    let (open, closed) = oneshot::channel();
    let transport = Lines {
        input,
        line: Vec::new(),
        oversized: None,
        outbox: outbox.downgrade(),
        open: Some(open),
    };

    let serving = async {
        match session.serve(transport).await {
            Ok(running) => Ok(running.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(anyhow::Error::from(error)),
        }
    };
    let abandoned = async {
        closed.await.ok();
        tokio::time::sleep(LAST_CALLS).await;
    };
    let served = tokio::select! {
        served = serving => served,
        () = abandoned => Ok(()),
    };
    drop(outbox);
    writing.await??;
    served
}

fn lines(messages: &[ServerJsonRpcMessage]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for message in messages {
        serde_json::to_writer(&mut bytes, message).expect("messages are plain data");
        bytes.push(b'\n');
    }
    bulky::unfold(&bytes).unwrap_or(bytes)
}

/// rmcp tries each kind of request in turn, and the one that matters most comes fourteenth.
fn parse(line: &[u8]) -> serde_json::Result<ClientJsonRpcMessage> {
    match serde_json::from_slice::<JsonRpcRequest<CallToolRequest>>(line) {
        Ok(call) => Ok(ClientJsonRpcMessage::request(call.request.into(), call.id)),
        Err(_) => serde_json::from_slice(line),
    }
}

struct Lines {
    input: stdio::Input,
    /// Kept here because rmcp drops a pending `receive` whenever it has something to send.
    line: Vec<u8>,
    /// Of a line that is being skipped.
    oversized: Option<Outline>,
    outbox: mpsc::WeakUnboundedSender<ServerJsonRpcMessage>,
    /// Dropped when the input ends.
    open: Option<oneshot::Sender<()>>,
}

impl Lines {
    fn queue(&self, message: ServerJsonRpcMessage) -> io::Result<()> {
        let sent = self.outbox.upgrade().and_then(|outbox| outbox.send(message).ok());
        sent.ok_or(io::ErrorKind::BrokenPipe.into())
    }

    fn refuse(&self, code: ErrorCode, message: String, id: Option<RequestId>) {
        tracing::debug!(code = code.0, "refused a message of the client");
        self.queue(ServerJsonRpcMessage::error(ErrorData::new(code, message, None), id)).ok();
    }

    async fn next_line(&mut self) -> Option<Vec<u8>> {
        loop {
            let most = if self.oversized.is_some() { SKIPPED_BYTES } else { MAX_BATCH_BYTES };
            let room = (most - self.line.len()) as u64;
            (&mut self.input).take(room).read_until(b'\n', &mut self.line).await.ok()?;
            let line = mem::take(&mut self.line);
            let is_cut = line.len() == most && !line.ends_with(b"\n");
            if self.oversized.is_none() && !is_cut {
                return Some(line).filter(|line| !line.is_empty());
            }
            self.oversized.get_or_insert_default().read(&line);
            if let Some(outline) = self.oversized.take_if(|_| !is_cut) {
                self.refuse_oversized(outline.envelope());
            }
        }
    }

    fn refuse_oversized(&self, Envelope { id, method }: Envelope) {
        let failure = gateway::oversized_arguments();
        let result = Reply::failed(Default::default(), failure.clone()).tool_result();
        match (id, serde_json::from_value(result)) {
            (Some(id), Ok(result)) if method.is_some_and(|method| method == "tools/call") => {
                let result = ServerResult::CallToolResult(result);
                self.queue(ServerJsonRpcMessage::response(result, id)).ok();
            }
            (id, _) => self.refuse(ErrorCode::INVALID_REQUEST, failure.message, id),
        }
    }

    /// Answers a line that is no MCP message, under its id if it has one.
    fn refuse_line(&self, line: &[u8]) {
        if line.starts_with(b"[") {
            let message = "JSON-RPC batches are not supported: send one message a line.";
            return self.refuse(ErrorCode::INVALID_REQUEST, message.to_owned(), None);
        }
        match serde_json::from_slice::<Envelope>(line) {
            Ok(Envelope { id, .. }) => {
                let why = serde_json::from_slice::<serde_json::Value>(line).err();
                let why =
                    why.map_or("not a JSON-RPC 2.0 message".to_owned(), |why| why.to_string());
                self.refuse(ErrorCode::INVALID_REQUEST, format!("Invalid request: {why}."), id);
            }
            Err(error) => {
                self.refuse(ErrorCode::PARSE_ERROR, format!("Parse error: {error}."), None)
            }
        }
    }
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        future::ready(self.queue(message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while let Some(line) = self.next_line().await {
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            match parse(&intake::prepare(line)) {
                Ok(message) => return Some(message),
                Err(_) if line.is_empty() => {}
                Err(_) => self.refuse_line(line),
            }
        }
        self.open = None;
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
