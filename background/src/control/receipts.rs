//! Whether the debugger's input has reached its document. The browser acknowledges input that it drops
//! during a navigation, and afterwards nobody is left to ask. So the question is put beforehand.

use std::{cell::RefCell, collections::BTreeMap};

use futures::{
    FutureExt,
    future::{self, Either, LocalBoxFuture},
};
use tabmux_control::Fault;
use tabmux_protocol::{Json, TabId};

type Receipt = LocalBoxFuture<'static, bool>;

thread_local! {
    static AWAITED: RefCell<BTreeMap<TabId, Receipt>> = RefCell::default();
}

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
    AWAITED.with_borrow_mut(|awaited| awaited.insert(tab, receipt.boxed_local()));
}

pub fn take(tab: TabId) -> Option<Receipt> {
    AWAITED.with_borrow_mut(|awaited| awaited.remove(&tab))
}
