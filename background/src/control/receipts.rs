//! Whether the debugger's input has reached its document. The browser acknowledges input that it drops
//! during a navigation, and afterwards nobody is left to ask. So the question is put beforehand.

use futures::{
    FutureExt,
    future::{self, Either},
};
use tabmux_control::Fault;
use tabmux_protocol::{Json, TabId};

use super::following::with_tab;

/// Sends the `question` now. The `reminder` is sent only if the input has gone by with no answer.
pub fn request(
    tab: TabId,
    question: impl Future<Output = Result<Json, Fault>> + 'static,
    reminder: impl Future + 'static,
) {
    let question = question.map(|answer| answer == Ok(Json::of(&true))).boxed_local().shared();
    question.clone().now_or_never();
    let receipt = async {
        match future::select(question, reminder.boxed_local()).await {
            Either::Left((has_arrived, _)) => has_arrived,
            Either::Right((_, question)) => question.await,
        }
    };
    with_tab(tab, |it| it.receipt = Some(receipt.boxed_local()));
}
