//! The click that a script from the CLI needs if it reaches beyond this machine, so that an agent
//! with a shell cannot put its own code into the user's sites.

use std::{cell::RefCell, collections::BTreeMap, pin::pin};

use futures::{
    channel::oneshot,
    future::{Either, select},
};
use gloo_timers::future::TimeoutFuture;
use tabmux_browser::windows;
use tabmux_protocol::script::{COMMAND_ROUTE, Decision, Review};
use tabmux_userscript::Script;

use super::{catalog::random_token, panel_url};

const WIDTH: u32 = 620;
const HEIGHT: u32 = 720;
const WAIT_SECONDS: u32 = 300;

struct Question {
    ticket: String,
    review: Review,
    answer: Option<oneshot::Sender<Decision>>,
}

thread_local! {
    /// One at a time, so that a command cannot bury the user in windows.
    static QUESTION: RefCell<Option<Question>> = const { RefCell::new(None) };
    /// For each pass, the header that the user approved.
    static PASSES: RefCell<BTreeMap<String, Script>> = RefCell::default();
}

/// Takes the question back when dropped, as when its command is interrupted.
struct Asking {
    window: Option<i32>,
}

impl Drop for Asking {
    fn drop(&mut self) {
        QUESTION.set(None);
        self.window.into_iter().for_each(windows::close);
    }
}

/// Succeeds if the user agrees; with a pass, if they trust the command's later saves too.
pub async fn ask(review: Review, script: &Script) -> Result<Option<String>, String> {
    if QUESTION.with_borrow(Option::is_some) {
        return Err("Another script is waiting for review in the browser.".into());
    }
    let (ticket, (answer, decision)) = (random_token(), oneshot::channel());
    let url = panel_url(COMMAND_ROUTE, &ticket);
    QUESTION.set(Some(Question { ticket, review, answer: Some(answer) }));
    let mut asking = Asking { window: None };
    let window = *asking.window.insert(windows::open_popup(&url, WIDTH, HEIGHT).await?);
    match select(decision, pin!(silence(window))).await {
        Either::Left((Ok(Decision::Install), _)) => Ok(None),
        Either::Left((Ok(Decision::InstallAndTrustSaves), _)) => {
            let pass = random_token();
            PASSES.with_borrow_mut(|passes| passes.insert(pass.clone(), script.clone()));
            Ok(Some(pass))
        }
        _ => Err("The script was not approved in the browser, so it is not installed.".into()),
    }
}

/// Ends when the user has closed the window or let the time run out.
async fn silence(window: i32) {
    for _ in 0..WAIT_SECONDS {
        TimeoutFuture::new(1_000).await;
        if !windows::exists(window).await {
            return;
        }
    }
}

pub fn is_covered(pass: &str, script: &Script) -> bool {
    let covers = |approved: &Script| script.is_same_as(approved) && script.is_within(approved);
    PASSES.with_borrow(|passes| passes.get(pass).is_some_and(covers))
}

/// Removing or switching off a script also ends the trust in its saves.
pub fn revoke(script: &Script) {
    PASSES.with_borrow_mut(|passes| passes.retain(|_, approved| !approved.is_same_as(script)));
}

pub fn review(ticket: &str) -> Result<Review, String> {
    with_question(ticket, |question| question.review.clone())
}

pub fn decide(ticket: &str, decision: Decision) -> Result<(), String> {
    with_question(ticket, |question| question.answer.take().map(|to| to.send(decision))).map(drop)
}

fn with_question<T>(ticket: &str, act: impl FnOnce(&mut Question) -> T) -> Result<T, String> {
    QUESTION
        .with_borrow_mut(|question| question.as_mut().filter(|own| own.ticket == ticket).map(act))
        .ok_or("That command is no longer waiting.".into())
}
