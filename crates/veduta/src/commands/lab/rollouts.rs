use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use futures::StreamExt;
use serde_json::json;
use veduta_lab::export::{Conversations, Exporter};
use veduta_lab::lines::{self, Writer};
use veduta_lab::reward::{Reward, score_group};
use veduta_lab::rollout::{self, Summary, finished_in, usual_kind};
use veduta_lab::sim::World;
use veduta_lab::task::{Split, Task};
use veduta_lab::tasks::{Drawer, Ground, Suite};
use veduta_lab::trajectory::Trajectory;

use super::options::{Export, Rollout, Score};
use crate::cli::SetupFlags;
use crate::config::Setup;
use crate::output::{progress, terminal};
use crate::wrong;

/// Groups in a row with no valid episode, after which something is plainly wrong.
const HOPELESS: usize = 5;

fn conclude(summary: &Summary) -> Result<ExitCode> {
    terminal::print_json(&json!(summary))?;
    if summary.episodes > 0 && summary.invalid == summary.episodes {
        let why = summary.first_invalid.as_deref().unwrap_or_default();
        terminal::notice(format!(
            "error: no episode could be scored: {why}. Outside the simulator, pictures and plans need --judge; --reward weagent does not."
        ));
        return Ok(ExitCode::FAILURE);
    }
    Ok(ExitCode::SUCCESS)
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

pub async fn rollout(options: Rollout) -> Result<ExitCode> {
    let mut drawn = Vec::new();
    let mut drawer = options.sim.map(|_| {
        Drawer::new(Ground::Simulator(Arc::new(World::new(0))), Suite::Mixed, None, options.play.seed)
    });
    while let Some(drawer) = drawer.as_mut().filter(|_| Some(drawn.len()) < options.sim) {
        drawn.push(drawer.next().await?);
    }
    let read = || {
        options
            .tasks
            .as_deref()
            .map(lines::read::<Task>)
            .transpose()
            .map(|tasks| tasks.into_iter().flatten())
            .map_err(|why| wrong(format!("{why:#}")))
    };
    // A file that is wrong anywhere is found before any spending.
    let (mut count, mut all_simulated, mut any_simulated) = (drawn.len(), true, !drawn.is_empty());
    for task in read()? {
        let is_simulated = task.map_err(|why| wrong(format!("{why:#}")))?.is_simulated();
        (count, all_simulated, any_simulated) =
            (count + 1, all_simulated && is_simulated, any_simulated || is_simulated);
    }
    if options.play.noise.is_some() && !any_simulated && count > 0 {
        return Err(wrong("--noise does nothing outside the simulator; leave it out"));
    }
    let (_, rollout) = options.play.rollout(if all_simulated { "expert" } else { "builtin" })?;
    let rollout = rollout::Rollout { group: options.group.into(), ..rollout };
    options
        .play
        .judging
        .reward
        .map(|kind| Reward::new(kind, rollout.weights.clone()))
        .transpose()
        .map_err(wrong)?;
    let (done, length) = finished_in(&options.file, rollout.group, &rollout.label()).map_err(wrong)?;
    let mut file = Writer::after(&options.file, length)?;
    let (own, shards) = options.shard;
    let is_due =
        |task: &Result<Task>| !task.as_ref().is_ok_and(|task| done.contains(&veduta_lab::seed(&[&task.id])));
    let tasks = drawn.into_iter().map(Ok).chain(read()?).skip(own - 1).step_by(shards).filter(is_due);
    let bar = progress::bar("Groups");
    bar.set_length((count + shards - own) as u64 / shards as u64);
    bar.set_position(done.len() as u64);
    let (mut groups, mut summary, mut hopeless) =
        (std::pin::pin!(rollout.stream(tasks)), Summary::default(), Vec::new());
    while let Some(mut group) = groups.next().await.transpose()? {
        summary.add(&group);
        group.iter_mut().filter(|_| options.scores_only).for_each(|row| row.record = None);
        // Held back, so that a run that an outage stops plays these tasks again when it is resumed.
        let is_void = group.iter().all(|row| row.reward.is_none());
        hopeless.push(group);
        if !is_void {
            file.write(hopeless.drain(..).flatten())?;
        } else if hopeless.len() == HOPELESS {
            conclude(&summary)?;
            anyhow::bail!(
                "{HOPELESS} groups in a row had no valid episode ({}); mend that, and run this again to go on",
                hopeless[0][0].invalid.as_deref().unwrap_or_default()
            );
        }
        bar.inc(1);
    }
    file.write(hopeless.into_iter().flatten())?;
    bar.finish_and_clear();
    if !done.is_empty() {
        terminal::notice(format!(
            "{} groups were already in {}; the summary is of the rest.",
            done.len(),
            options.file.display()
        ));
    }
    conclude(&summary)
}

pub async fn score(options: Score) -> Result<ExitCode> {
    if options.file.as_ref().is_some_and(|file| is_same_file(file, &options.rollouts)) {
        return Err(wrong("give -o another file than the one being read"));
    }
    let judge = super::judge(
        &Setup::load(&*crate::launch::open_store()?, &SetupFlags::default())?,
        options.judging.judge.as_ref(),
    )?;
    let mut rows =
        lines::read::<Trajectory>(&options.rollouts).map_err(|why| wrong(format!("{why:#}")))?.peekable();
    let (mut file, mut summary) =
        (options.file.as_deref().map(Writer::create).transpose()?, Summary::default());
    while let Some(first) = rows.next().transpose()? {
        let mut group = vec![first];
        while let Some(row) =
            rows.next_if(|row| row.as_ref().is_ok_and(|row| row.task == group[0].task && row.index > 0))
        {
            group.push(row?);
        }
        if options.judging.judge.is_some() && group[0].record.is_none() {
            return Err(wrong(
                "these rollouts were written with --scores-only, so they cannot be judged again",
            ));
        }
        let reward = Reward::new(
            options.judging.reward.unwrap_or_else(|| usual_kind(&group)),
            options.judging.weights.clone(),
        )
        .map_err(wrong)?;
        score_group(&*judge, &reward, &mut group).await;
        summary.add(&group);
        file.iter_mut().try_for_each(|file| file.write(&group))?;
    }
    conclude(&summary)
}

pub fn export(options: &Export) -> Result<()> {
    let files = options
        .rollouts
        .iter()
        .map(|file| lines::read::<Trajectory>(file))
        .collect::<Result<Vec<_>>>()
        .map_err(|why| wrong(format!("{why:#}")))?;
    let split = if options.held_out { Split::HeldOut } else { Split::Train };
    let conversations = match (options.only_editor, options.compact) {
        (true, _) => Conversations::None,
        (_, true) => Conversations::Compact,
        _ => Conversations::Full,
    };
    let mut exporter =
        Exporter::new(&options.folder, options.threshold / 10.0, conversations, split).map_err(wrong)?;
    files.into_iter().flatten().try_for_each(|row| exporter.add(&row?))?;
    Ok(terminal::print_json(&exporter.finish()?)?)
}
