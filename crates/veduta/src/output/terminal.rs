//! Words for a person at a terminal. Results go to standard output, and all else to standard error.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use serde_json::Value;
use veduta_agent::Listener;
use veduta_core::action::{Action, Call};
use veduta_core::bidi;
use veduta_core::episode::Episode;
use veduta_core::event::Event;
use veduta_core::ledger::Usage;
use veduta_core::outcome::Status;
use veduta_core::text::clip;
use veduta_core::work::Verdict;

use super::StoredRun;

const MAX_CHANGES: usize = 40;

/// Without control characters, with which a page or a model could drive the terminal.
pub fn plain(text: &str) -> String {
    text.chars()
        .filter(|c| !bidi::is_control(*c))
        .map(|c| if c.is_control() && c != '\n' { ' ' } else { c })
        .collect()
}

pub fn print(text: impl std::fmt::Display) -> std::io::Result<()> {
    writeln!(std::io::stdout(), "{}", plain(&text.to_string()))
}

/// With controls of direction as escapes, which keep the value and cannot reorder the lines as they are read.
pub fn json(value: &Value) -> String {
    let text = format!("{value:#}");
    let controls: Vec<char> = text.chars().filter(|c| bidi::is_control(*c)).unique().collect();
    controls.into_iter().fold(text, |text, c| text.replace(c, &format!("\\u{:04x}", u32::from(c))))
}

pub fn print_json(value: &Value) -> std::io::Result<()> {
    writeln!(std::io::stdout(), "{}", json(value))
}

pub fn notice(text: impl std::fmt::Display) {
    writeln!(std::io::stderr(), "{}", plain(&text.to_string())).ok();
}

pub fn is_yes(answer: &str) -> bool {
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes" | "是")
}

/// Ctrl-C, or a service manager's request to end.
pub async fn asked_to_stop() {
    #[cfg(unix)]
    if let Ok(mut ending) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        tokio::select! {
            _ = ending.recv() => return,
            _ = tokio::signal::ctrl_c() => return,
        }
    }
    tokio::signal::ctrl_c().await.ok();
}

/// Drawn only on a terminal.
pub fn bar(what: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {bar:30} {human_pos}/{human_len} {msg}")
        .expect("the template is valid");
    ProgressBar::no_length().with_style(style).with_prefix(what)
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
pub fn progress() -> (ProgressBar, Listener) {
    let spinner = ProgressBar::new_spinner().with_message("Thinking");
    spinner.enable_steady_tick(Duration::from_millis(100));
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

pub fn receipt(usage: &Usage) -> String {
    let cost = match usage.cost {
        Some(cost) => format!("${cost:.2}"),
        None if usage.known_cost > 0.0 => {
            format!("${:.2} and {} calls of unknown price", usage.known_cost, usage.unpriced_calls)
        }
        None => "cost unknown".into(),
    };
    let assumed = if usage.assumed_cost >= 0.005 {
        format!(", counted as ${:.2} against the cap", usage.known_cost + usage.assumed_cost)
    } else {
        String::new()
    };
    let doubtful = if usage.may_have_been_billed > 0 {
        format!(" ({} more may have been billed)", usage.may_have_been_billed)
    } else {
        String::new()
    };
    format!(
        "{}, {} tokens in and {} out, {}{doubtful}, {cost}{assumed}",
        counted(usage.turns, "turn"),
        usage.input_tokens,
        usage.output_tokens,
        counted(usage.paintings, "painting")
    )
}

pub fn summary(record: &StoredRun, manifest: &Value) -> String {
    let outcome = &record.outcome;
    let mut lines = vec![format!("{}: run {}", record.status(), record.id)];
    for (delivery, entry) in
        outcome.deliveries.iter().zip(manifest["images"].as_array().into_iter().flatten())
    {
        lines.push(entry["path"].as_str().unwrap_or_default().to_owned());
        lines.extend(
            delivery
                .checks
                .iter()
                .filter(|check| check.verdict != Verdict::Pass)
                .map(|check| format!("  {check}")),
        );
        // Where nothing vouches for the rows, the user has to.
        let drawn = delivery.drawn.iter().filter(|_| outcome.status != Status::Passed);
        lines.extend(drawn.map(|drawn| format!("  draws: {}", drawn.reading)));
        lines.extend(delivery.notes.iter().map(|note| format!("  note: {note}")));
        let layers = delivery.layers.iter().sorted_by_key(|layer| layer.number);
        lines.extend(layers.map(|layer| {
            format!(
                "  layer {}{}: {}",
                layer.number,
                if layer.stands() { "" } else { " (undone)" },
                clip(&layer.request.replace('\n', " "), 80)
            )
        }));
    }
    lines
        .extend(["png", "pdf"].iter().filter_map(|kind| manifest["comic"][kind].as_str()).map(str::to_owned));
    if let Some(changes) = &record.changes {
        lines.extend(changes.iter().take(MAX_CHANGES).map(ToString::to_string));
        lines.push(match changes.len() {
            0 => "No value changed.".into(),
            all if all > MAX_CHANGES => format!("{all} values changed; --json lists them all."),
            all => format!("{} changed.", counted(all, "value")),
        });
    }
    lines.extend(outcome.brief.iter().map(|check| format!("brief: {check}")));
    for label in outcome.missing.iter().map(|gap| &gap.label).unique() {
        let subjects: Vec<&str> = outcome
            .missing
            .iter()
            .filter(|gap| gap.label == *label)
            .map(|gap| gap.subject.as_str())
            .collect();
        lines.push(format!("missing: {label} of {}", subjects.join(", ")));
    }
    lines.extend(record.message());
    lines.push(format!("{}, {}", counted(outcome.facts.len(), "fact"), receipt(&record.usage)));
    lines.join("\n")
}

/// The plan, facts and prompts of a run that waits before its first painting.
pub fn review(episode: &Episode) -> String {
    let mut lines = vec!["Plan".to_owned()];
    for slot in &episode.plan {
        lines.push(format!("  {}: {}", slot.id, slot.goal));
        lines.extend(slot.checkpoints.iter().map(|text| format!("    - {text}")));
    }
    let facts = episode.own_carriers().last().into_iter().flat_map(|carrier| &carrier.facts);
    lines.extend(facts.enumerate().map(|(at, fact)| {
        format!(
            "{}  {}, {}: {} ({})",
            if at == 0 { "Facts\n" } else { "" },
            fact.subject,
            fact.label,
            fact.value,
            fact.location
        )
    }));
    if let Some(Ok(Action::Paint(paint))) = episode.turns.last().map(|turn| Action::parse(&turn.played.call))
    {
        lines.push("Prompts".into());
        lines.extend(
            paint.jobs.iter().map(|job| format!("  {}: {}", job.slot, job.prompt.replace('\n', " "))),
        );
    }
    lines.join("\n")
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
