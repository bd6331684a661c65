//! Telling the user that a command may be waiting for their click.

use std::time::Duration;

/// A browser that takes longer than this is probably asking the user.
const ASKING_AFTER: Duration = Duration::from_secs(1);

/// Awaits `answers`. If they are slow, says that the browser may be asking the user to do `task`.
pub async fn for_user<T>(task: &'static str, answers: impl Future<Output = T>) -> T {
    let hint = tokio::spawn(async move {
        tokio::time::sleep(ASKING_AFTER).await;
        eprintln!("Waiting for the browser: it may be asking you to {task}.");
    });
    let answers = answers.await;
    hint.abort();
    answers
}
