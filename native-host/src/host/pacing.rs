//! The writer to the browser, which spends far more on a batch than on a message in one.

use std::{io, iter, sync::Arc, time::Duration};

use tabmux_protocol::{batch::PIECE_FROM_HOST, host::FromHost, lanes::Lanes};
use tokio::{
    io::{AsyncWrite, AsyncWriteExt},
    sync::{Notify, mpsc::UnboundedReceiver},
    time::{self, Instant},
};

use super::native;
use crate::wire;

/// The most that a slow tool delays the batch after its own.
const LONGEST_HOLD: Duration = Duration::from_millis(3);
/// Between the pieces of a large message. The browser would read them faster than its worker can.
const PIECE_GAP: Duration = Duration::from_millis(12);

/// After each write, lets messages gather until the browser is `heard`. A caller that waits for its
/// result before it calls again is never held.
pub async fn pump(
    mut queue: UnboundedReceiver<FromHost>,
    mut writer: impl AsyncWrite + Unpin,
    heard: Arc<Notify>,
) -> io::Result<()> {
    let (mut lanes, mut piece_due) = (Lanes::new(PIECE_FROM_HOST), Instant::now());
    let mut hold = None;
    loop {
        let mut messages = tokio::select! {
            biased;
            () = time::sleep_until(piece_due), if !lanes.is_idle() => {
                writer.write_all(&native::frames(lanes.next_piece().as_slice())).await?;
                writer.flush().await?;
                piece_due = Instant::now() + PIECE_GAP;
                continue;
            }
            messages = wire::all_waiting(&mut queue) => match messages {
                Some(messages) => messages,
                None => return Ok(()),
            },
        };
        // Only now, since a timer for each call would cost more than the host's other work on it.
        if let Some((until, answered)) = hold.take()
            && Instant::now() < until
        {
            time::timeout_at(until, answered).await.unwrap_or_default();
            messages.extend(iter::from_fn(|| queue.try_recv().ok()));
        }
        hold = Some((Instant::now() + LONGEST_HOLD, heard.notified()));
        writer.write_all(&native::frames(&lanes.admit(messages, FromHost::thread))).await?;
        writer.flush().await?;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use tabmux_protocol::{RequestId, batch::Joiner};
    use tokio::sync::mpsc;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn messages_gather_until_the_browser_speaks_or_the_hold_ends() {
        let (writer, mut browser) = tokio::io::duplex(1024);
        let ((sender, queue), heard) = (mpsc::unbounded_channel(), Arc::new(Notify::new()));
        tokio::spawn(pump(queue, writer, heard.clone()));
        let mut exchange = async |messages: &[u32]| {
            let started = Instant::now();
            for message in messages {
                sender.send(FromHost::Cancel(RequestId(*message))).unwrap();
                tokio::task::yield_now().await;
            }
            let batch: Vec<BTreeMap<String, u32>> =
                native::read(&mut browser, &mut Joiner::default()).await.unwrap();
            (batch.iter().map(|message| message["cancel"]).collect(), started.elapsed())
        };
        assert_eq!(exchange(&[1]).await, (vec![1], Duration::ZERO));
        assert_eq!(exchange(&[2, 3]).await, (vec![2, 3], LONGEST_HOLD));
        heard.notify_waiters();
        assert_eq!(exchange(&[4]).await, (vec![4], Duration::ZERO));
    }
}
