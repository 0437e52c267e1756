use std::process::ExitCode;

use anyhow::Result;

use crate::launch::open_store;
use crate::output::terminal;

/// With both limits given, a run goes only if it is past both.
pub fn gc(keep: Option<usize>, older_than_days: Option<u16>, dry_run: bool) -> Result<ExitCode> {
    let store = open_store()?;
    let cutoff = older_than_days.map(|days| {
        (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * i64::from(days))).to_string()
    });
    let candidates = if keep.is_some() || cutoff.is_some() { store.runs(u32::MAX)? } else { Vec::new() };
    let old = candidates
        .into_iter()
        .skip(keep.unwrap_or(0))
        .filter(|run| cutoff.as_ref().is_none_or(|cutoff| run.started < *cutoff));
    let swept = store.sweep(&old.map(|run| run.id).collect::<Vec<_>>(), dry_run)?;
    let verb = if dry_run { "Would remove" } else { "Removed" };
    terminal::print(format!(
        "{verb} {} runs and {} files: {}.",
        swept.runs,
        swept.files,
        indicatif::HumanBytes(swept.bytes)
    ))?;
    if swept.spared > 0 {
        terminal::notice(format!(
            "{} more stay: they are at work, or were left open less than a day ago.",
            swept.spared
        ));
    }
    Ok(ExitCode::SUCCESS)
}
