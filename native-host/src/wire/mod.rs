//! Moving bytes between processes: sockets, standard streams and the frames on them.

#[cfg(unix)]
mod duplex;
pub mod socket;
pub mod stdio;

use std::io;

use serde::Serialize;
use tabmux_protocol::batch::{self, MAX_BATCH_BYTES};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    sync::mpsc::UnboundedReceiver,
};

pub const READ_BUFFER_BYTES: usize = 64 * 1024;

/// Reads one length-prefixed frame of text. The stream's end is an error too.
pub async fn read_frame(reader: &mut (impl AsyncRead + Unpin)) -> io::Result<String> {
    let mut length = [0; 4];
    reader.read_exact(&mut length).await?;
    let length = u32::from_ne_bytes(length) as usize;
    if length > MAX_BATCH_BYTES {
        return Err(io::Error::other(batch::BatchTooLarge));
    }
    let mut frame = vec![0; length];
    reader.read_exact(&mut frame).await?;
    String::from_utf8(frame).map_err(io::Error::other)
}

/// Appends a frame with whatever `fill` writes.
pub fn push_frame(bytes: &mut Vec<u8>, fill: impl FnOnce(&mut Vec<u8>)) {
    let start = bytes.len();
    bytes.extend([0; 4]);
    fill(bytes);
    let length = (bytes.len() - start - 4) as u32;
    bytes[start..start + 4].copy_from_slice(&length.to_ne_bytes());
}

/// Messages as they travel on a host's socket.
pub fn socket_frames<T: Serialize>(messages: &[T]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for batch in batch::encode(messages) {
        push_frame(&mut bytes, |bytes| bytes.extend_from_slice(batch.as_bytes()));
    }
    bytes
}

/// Waits for a message, and takes with it all others that are there by then.
pub async fn all_waiting<T>(queue: &mut UnboundedReceiver<T>) -> Option<Vec<T>> {
    let mut waiting = Vec::new();
    (queue.recv_many(&mut waiting, usize::MAX).await > 0).then_some(waiting)
}

/// Sends all that is waiting with one write, again and again, until the queue closes.
pub async fn pump<T>(
    mut queue: UnboundedReceiver<T>,
    mut writer: impl AsyncWrite + Unpin,
    encode: fn(&[T]) -> Vec<u8>,
) -> io::Result<()> {
    while let Some(messages) = all_waiting(&mut queue).await {
        // They are freed after the write, while the reader works: for a long list that takes a while.
        writer.write_all(&encode(&messages)).await?;
        writer.flush().await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn frames_survive_being_read_a_byte_at_a_time() {
        let (mut near, mut far) = tokio::io::duplex(1);
        let bytes = [socket_frames(&["é", "b"]), socket_frames(&["c"])].concat();
        tokio::spawn(async move { near.write_all(&bytes).await });
        assert_eq!(read_frame(&mut far).await.unwrap(), r#"["é","b"]"#);
        assert_eq!(read_frame(&mut far).await.unwrap(), r#"["c"]"#);
        assert!(read_frame(&mut far).await.is_err());
    }

    #[tokio::test]
    async fn an_absurd_length_is_refused_before_reading() {
        let error = read_frame(&mut &[0xff; 4][..]).await.unwrap_err();
        assert!(error.to_string().contains("passed"));
    }
}
