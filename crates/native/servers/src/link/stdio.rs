//! One message a line, on a process's pipes.

use std::sync::Arc;

use futures::{FutureExt, StreamExt, stream};
use rmcp::model::ClientJsonRpcMessage;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::{ChildStdin, ChildStdout},
    sync::Mutex,
};

use super::{Cause, Fault, duplex::Duplex, frames};
use crate::log::Log;

const CHUNK_BYTES: usize = 64 * 1024;

pub fn over_stdio(stdout: ChildStdout, stdin: ChildStdin, log: Log) -> Duplex {
    let stdin = Arc::new(Mutex::new(stdin));
    let send = move |message: &ClientJsonRpcMessage| {
        let line = serde_json::to_string(message).expect("a message is plain data") + "\n";
        let stdin = stdin.clone();
        let deaf = |_| Fault::new(Cause::Unreachable, "it has stopped reading its input");
        async move { stdin.lock().await.write_all(line.as_bytes()).await.map_err(deaf) }.boxed()
    };
    let chunks = stream::try_unfold(stdout, async |mut stdout| {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        let count = stdout.read_buf(&mut chunk).await?;
        std::io::Result::Ok((count > 0).then_some((chunk, stdout)))
    });
    Duplex::new(Box::new(send), frames::lines(chunks.boxed()).boxed(), log)
}
