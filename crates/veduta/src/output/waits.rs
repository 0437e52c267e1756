//! Telling the user why nothing happens, while a service's rate limit is waited out.
//!
//! A limit binds the whole process, so every run at work is told of it.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::sync::watch;

use super::terminal;

/// A shorter wait is not felt.
const NOTICED: Duration = Duration::from_secs(1);

pub struct Wait {
    why: String,
    until: Instant,
}

static LATEST: LazyLock<watch::Sender<Option<Wait>>> = LazyLock::new(watch::Sender::default);

pub fn announce(why: &str, length: Duration) {
    let until = Instant::now() + length;
    // Calls that wait side by side are one wait to the user.
    let is_told =
        LATEST.borrow().as_ref().is_some_and(|wait| wait.why == why && until < wait.until + NOTICED);
    if length >= NOTICED && !is_told {
        LATEST.send_replace(Some(Wait { why: why.to_owned(), until }));
        terminal::notice(format!("Waiting {} s: {why}.", length.as_secs_f64().ceil()));
    }
}

/// The wait that is going on, as `{why, seconds}`.
pub fn current() -> Option<Value> {
    let latest = LATEST.borrow();
    let wait = latest.as_ref()?;
    Some(
        json!({ "why": wait.why, "seconds": wait.until.checked_duration_since(Instant::now())?.as_secs() + 1 }),
    )
}

/// It changes at once, and again with each new wait.
pub fn watch() -> watch::Receiver<Option<Wait>> {
    let mut receiver = LATEST.subscribe();
    receiver.mark_changed();
    receiver
}
