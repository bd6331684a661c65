//! The writer to the browser, which spends far more on a batch than on a message in one.

use std::{io, sync::Arc, time::Duration};

use serde::Serialize;
use tokio::{
    io::{AsyncWrite, AsyncWriteExt},
    sync::{Notify, mpsc::UnboundedReceiver},
    time,
};

use super::native;
use crate::wire;

/// The most that a slow tool delays the batch after its own.
const LONGEST_HOLD: Duration = Duration::from_millis(3);

/// After each write, lets messages gather until the browser is `heard`. A caller that waits for its
/// result before it calls again is never held.
pub async fn pump<T: Serialize>(
    mut queue: UnboundedReceiver<T>,
    mut writer: impl AsyncWrite + Unpin,
    heard: Arc<Notify>,
) -> io::Result<()> {
    while let Some(messages) = wire::all_waiting(&mut queue).await {
        let answered = heard.notified();
        writer.write_all(&native::frames(messages)).await?;
        writer.flush().await?;
        time::timeout(LONGEST_HOLD, answered).await.unwrap_or_default();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use tabmux_protocol::batch::Joiner;
    use tokio::sync::mpsc;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn messages_gather_until_the_browser_speaks_or_the_hold_ends() {
        let (writer, mut browser) = tokio::io::duplex(1024);
        let ((sender, queue), heard) = (mpsc::unbounded_channel(), Arc::new(Notify::new()));
        tokio::spawn(pump(queue, writer, heard.clone()));
        let mut exchange = async |messages: &[u32]| {
            let started = time::Instant::now();
            for message in messages {
                sender.send(*message).unwrap();
                tokio::task::yield_now().await;
            }
            let batch: Vec<u32> = native::read(&mut browser, &mut Joiner::default()).await.unwrap();
            (batch, started.elapsed())
        };
        assert_eq!(exchange(&[1]).await, (vec![1], Duration::ZERO));
        assert_eq!(exchange(&[2, 3]).await, (vec![2, 3], LONGEST_HOLD));
        heard.notify_waiters();
        assert_eq!(exchange(&[4]).await, (vec![4], Duration::ZERO));
    }
}
