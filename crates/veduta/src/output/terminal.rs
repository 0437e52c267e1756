//! Words for a person at a terminal. Results go to standard output, and all else to standard error.

use std::io::Write;

use itertools::Itertools;
use serde_json::Value;
use veduta_core::action::Action;
use veduta_core::bidi;
use veduta_core::episode::Episode;
use veduta_core::ledger::Usage;
use veduta_core::outcome::Status;
use veduta_core::text::clip;
use veduta_core::work::Verdict;

use super::{StoredRun, progress};

const MAX_CHANGES: usize = 40;

/// Without control characters, with which a page or a model could drive the terminal.
pub fn plain(text: &str) -> String {
    text.chars()
        .filter(|c| !bidi::is_control(*c))
        .map(|c| if c.is_control() && c != '\n' { ' ' } else { c })
        .collect()
}

pub fn print(text: impl std::fmt::Display) -> std::io::Result<()> {
    progress::aside(|| writeln!(std::io::stdout(), "{}", plain(&text.to_string())))
}

/// With controls of direction as escapes, which keep the value and cannot reorder the lines as they are read.
pub fn json(value: &Value) -> String {
    let text = format!("{value:#}");
    let controls: Vec<char> = text.chars().filter(|c| bidi::is_control(*c)).unique().collect();
    controls.into_iter().fold(text, |text, c| text.replace(c, &format!("\\u{:04x}", u32::from(c))))
}

pub fn print_json(value: &Value) -> std::io::Result<()> {
    progress::aside(|| writeln!(std::io::stdout(), "{}", json(value)))
}

pub fn notice(text: impl std::fmt::Display) {
    progress::aside(|| writeln!(std::io::stderr(), "{}", plain(&text.to_string()))).ok();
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
        // Words can be misread even where every check passes. A page of many blocks says this at its foot.
        let drawn =
            delivery.drawn.iter().filter(|_| outcome.status != Status::Passed || delivery.drawn.len() == 1);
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
