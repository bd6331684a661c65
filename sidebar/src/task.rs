//! Futures that may create and use signals.

use std::{future::poll_fn, pin::pin};

use futures::future::abortable;
use sycamore::prelude::*;
use wasm_bindgen_futures::spawn_local;

use crate::state::app;

/// Runs a future until it ends, or until the view or effect that started it goes away.
pub fn spawn(future: impl Future<Output = ()> + 'static) {
    let scope = use_current_scope();
    let (future, handle) = abortable(within(scope, future));
    on_cleanup(move || handle.abort());
    spawn_local(async move { future.await.unwrap_or_default() });
}

/// Runs a future to its end. It must use only signals that last as long as the page.
pub fn detach(future: impl Future<Output = ()> + 'static) {
    spawn_local(within(app().scope, future));
}

async fn within(scope: NodeHandle, future: impl Future<Output = ()>) {
    let mut future = pin!(future);
    poll_fn(|context| scope.run_in(|| future.as_mut().poll(context))).await;
}
