//! What shows that Veduta is at work. It is drawn only on a terminal, and goes when it is dropped.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use veduta_agent::Listener;
use veduta_core::action::{Action, Call};
use veduta_core::event::Event;
use veduta_core::text::clip;
use veduta_core::work::Verdict;

use super::terminal::plain;

static SCREEN: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Takes the bars off the screen while something else is written there.
pub fn aside<T>(write: impl FnOnce() -> T) -> T {
    if SCREEN.is_hidden() { write() } else { SCREEN.suspend(write) }
}

fn shown(template: &str, what: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = SCREEN.add(ProgressBar::no_length().with_style(style).with_message(what));
    if !SCREEN.is_hidden() {
        // The clock runs on through one long step, such as a large file.
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}

pub fn bar(what: &'static str) -> ProgressBar {
    shown("{msg} {bar:30} {human_pos}/{human_len} {elapsed}", what)
}

pub fn spinner(what: &'static str) -> ProgressBar {
    shown("{spinner} {msg} {elapsed}", what)
}

fn doing(call: &Call) -> String {
    match Action::parse(call) {
        Ok(Action::SearchText(search)) => format!("Searching for {}", search.queries.join("; ")),
        Ok(Action::ReadPage(read)) => format!("Reading {}", read.source.join(", ")),
        Ok(Action::SearchImages(search)) => format!("Finding pictures: {}", search.queries.join("; ")),
        Ok(Action::Inspect(inspect)) => format!("Looking at pictures: {}", inspect.question),
        Ok(Action::Compose(compose)) => format!("Typesetting {}", compose.title),
        Ok(Action::Paint(paint)) => format!(
            "Painting {}",
            paint.jobs.iter().map(|job| job.slot.as_str()).collect::<Vec<_>>().join(", ")
        ),
        _ => veduta_core::text::capitalised(&call.tool.replace('_', " ")),
    }
}

/// A spinner, and the listener that keeps it up to date.
pub fn of_run() -> (ProgressBar, Listener) {
    let spinner = spinner("Thinking");
    let shown = spinner.clone();
    let listener = move |event: &Event| match event {
        Event::Called(played) => shown.set_message(plain(&clip(&doing(&played.call), 70))),
        Event::Observed(observation) => {
            shown.println(format!("{} {}", if observation.ok { "✓" } else { "✗" }, shown.message()));
            shown.set_message("Thinking");
        }
        Event::Drafted(draft) => {
            let passed = draft.checks.iter().filter(|check| check.verdict == Verdict::Pass).count();
            shown.println(plain(&format!(
                "  {}: {passed} of {} checks pass",
                draft.job.slot,
                draft.checks.len()
            )));
        }
        _ => {}
    };
    (spinner, Arc::new(listener))
}
