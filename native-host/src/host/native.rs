//! Native messaging: each frame is a JSON string that holds one piece of a batch.

use std::io;

use serde::de::DeserializeOwned;
use tabmux_protocol::batch::{self, Joiner};
use tokio::io::AsyncRead;

use crate::wire;

pub fn frames(pieces: &[String]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for piece in pieces {
        wire::push_frame(&mut bytes, |bytes| {
            serde_json::to_writer(bytes, piece).expect("a string is plain data");
        });
    }
    bytes
}

/// Reads the next whole batch.
pub async fn read<T: DeserializeOwned>(
    input: &mut (impl AsyncRead + Unpin),
    joiner: &mut Joiner,
) -> io::Result<Vec<T>> {
    loop {
        let piece = serde_json::from_str(&wire::read_frame(input).await?)?;
        if let Some(batch) = joiner.push(piece).map_err(io::Error::other)? {
            return Ok(batch::decode(&batch));
        }
    }
}

#[cfg(test)]
mod tests {
    use tabmux_protocol::lanes::Lanes;

    use super::*;

    #[tokio::test]
    async fn a_large_message_travels_in_frames_that_a_browser_takes() {
        let message = "\"€\\".repeat(400_000);
        let bytes = frames(&Lanes::new(batch::PIECE_FROM_HOST).admit([&message], |_| None));
        let mut rest = &bytes[..];
        while let Ok(frame) = wire::read_frame(&mut rest).await {
            assert!(frame.len() <= 1024 * 1024);
        }
        let joined: Vec<String> = read(&mut &bytes[..], &mut Joiner::default()).await.unwrap();
        assert_eq!(joined, [message]);
    }
}
