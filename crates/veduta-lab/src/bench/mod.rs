//! Arms compared on the same tasks.

mod dataset;
mod direct;
pub mod public;
mod report;

use std::collections::BTreeMap;

use anyhow::{Result, bail};
pub(crate) use direct::Direct;
use futures::StreamExt;
pub use report::render;
use serde::Serialize;
use veduta_core::settings::Mode;

use crate::expert::Habit;
use crate::rollout::{Player, Rollout};
use crate::task::{Bytes, Task};
use crate::trajectory::Trajectory;
use crate::{judge, mean};

pub const HARNESS_ARMS: [&str; 6] = ["painter", "rewrite", "search", "verify", "carrier", "reflect"];
const GALLERY: usize = 8;

/// An arm's rollout. Each of the harness arms adds one thing to the one before; the others differ in their repair budget.
pub fn arm(name: &str, mut rollout: Rollout) -> Result<Rollout> {
    let research =
        ["compose", "inspect", "search_text", "read_page", "query", "search_images", "search_by_image"];
    let (withheld, conditions) = (
        |count: usize| research[..count].iter().map(|tool| (*tool).to_owned()).collect(),
        &mut rollout.conditions,
    );
    match name
        .rsplit_once('-')
        .map_or((name, None), |(kind, number)| (kind, Some(number.parse().unwrap_or(usize::MAX))))
    {
        ("painter", None) => (rollout.player, conditions.paints_each) = (Player::Direct, 1),
        ("rewrite", None) => (conditions.withheld, conditions.paints_each) = (withheld(research.len()), 1),
        ("search", None) => (conditions.withheld, conditions.paints_each) = (withheld(2), 1),
        ("verify", None) => (conditions.withheld, conditions.paints_each) = (withheld(1), 1),
        ("carrier", None) => conditions.paints_each = 1,
        ("reflect", None) => {}
        ("adaptive", None) => (conditions.mode, conditions.paints_each) = (Mode::Assisted, 6),
        ("best-of", Some(paintings @ 1..=8)) => {
            let Player::Expert { habit, .. } = &mut rollout.player else {
                bail!("only the simulator's expert plays `{name}`")
            };
            (*habit, conditions.paints_each) = (Habit::Resamples, paintings);
        }
        ("fixed", Some(repairs @ 0..=8)) => {
            (conditions.mode, conditions.repairs, conditions.paints_each) =
                (Mode::Assisted, Some(repairs), repairs + 1)
        }
        _ => bail!(
            "there is no arm `{name}`; the arms are {}, adaptive, fixed-0 to fixed-8, and best-of-1 to best-of-8",
            HARNESS_ARMS.join(", ")
        ),
    }
    Ok(Rollout { group: 1, ..rollout })
}

/// A mean with its 95% interval, by the normal approximation.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Estimate {
    pub mean: f64,
    pub margin: f64,
    pub count: usize,
}

impl Estimate {
    pub fn of(values: &[f64]) -> Option<Self> {
        let (centre, count) = (mean(values.iter().copied())?, values.len());
        let variance =
            values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / (count.max(2) - 1) as f64;
        Some(Self { mean: centre, margin: 1.96 * (variance / count as f64).sqrt(), count })
    }

    /// Over the tasks on which both have a score.
    pub fn paired(ours: &[Option<f64>], theirs: &[Option<f64>]) -> Option<Self> {
        Self::of(
            &ours
                .iter()
                .zip(theirs)
                .filter_map(|(ours, theirs)| Some((*ours)? - (*theirs)?))
                .collect::<Vec<_>>(),
        )
    }
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct ArmResult {
    pub name: String,
    pub score: Option<Estimate>,
    /// Beside the arm before it.
    pub gain: Option<Estimate>,
    /// A public benchmark's own figure.
    pub official: Option<f64>,
    pub by_group: BTreeMap<String, f64>,
    pub paintings_a_task: f64,
    pub tokens: u64,
    pub cost: Option<f64>,
    /// Tasks that were not scored, by the reason.
    pub failures: BTreeMap<String, usize>,
    #[serde(skip)]
    pub scores: Vec<Option<f64>>,
    #[serde(skip)]
    pub gallery: Vec<Option<Bytes>>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Results {
    pub suite: String,
    pub simulated: bool,
    /// What produced the figures.
    pub made_with: String,
    pub tasks: usize,
    pub arms: Vec<ArmResult>,
    /// The adaptive budget beside the mix of two fixed ones that paints as often.
    pub adaptive_at_equal_paintings: Option<Estimate>,
    /// The same for `reflect`, beside choosing the best of fresh paintings.
    pub reflect_at_equal_paintings: Option<Estimate>,
    #[serde(skip)]
    pub requests: Vec<String>,
}

fn groups(task: &Task) -> [String; 3] {
    let kind = if task.is_edit {
        "edit"
    } else if task.count > 1 {
        "set"
    } else {
        "single"
    };
    [format!("kind: {kind}"), format!("language: {}", task.language), format!("domain: {}", task.domain)]
}

/// The painter's raw output for a trajectory's first delivered picture.
pub fn output_of(row: &Trajectory) -> Option<Bytes> {
    let record = row.record.as_ref()?;
    let episode = record.episode();
    Some(Bytes(record.bytes(&episode.draft(*judge::delivered(&episode).first()?)?.raw).to_vec()))
}

impl ArmResult {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), cost: Some(0.0), ..Self::default() }
    }

    pub fn add(&mut self, row: &Trajectory, score: Option<f64>) {
        self.scores.push(score);
        self.paintings_a_task +=
            (row.usage.paintings as f64 - self.paintings_a_task) / self.scores.len() as f64;
        self.tokens += row.usage.input_tokens + row.usage.output_tokens;
        self.cost = self.cost.zip(row.usage.cost).map(|(so_far, own)| so_far + own);
        if score.is_none() {
            let fault = row.record.as_ref().and_then(|record| crate::trajectory::fault_of(&record.episode()));
            *self
                .failures
                .entry(fault.unwrap_or_else(|| "the judge gave no usable verdict".into()))
                .or_default() += 1;
        }
        self.gallery.extend((self.gallery.len() < GALLERY).then(|| output_of(row)));
    }
}

/// Runs one arm of a suite of our own, scored by the picture checklist. `each` is given every trajectory.
pub async fn run_arm(
    name: &str,
    rollout: Rollout,
    tasks: &[Task],
    mut each: impl FnMut(&Trajectory) -> Result<()>,
) -> Result<ArmResult> {
    let mut result = ArmResult::new(name);
    let mut groups = std::pin::pin!(arm(name, rollout)?.stream(tasks.iter().cloned().map(Ok)));
    while let Some(group) = groups.next().await {
        for row in group? {
            result.add(&row, row.scores.picture);
            each(&row)?;
        }
    }
    Ok(result)
}

impl Results {
    pub fn new(suite: &str, made_with: String, tasks: &[Task], mut arms: Vec<ArmResult>) -> Self {
        for at in 0..arms.len() {
            let gain =
                at.checked_sub(1).and_then(|before| Estimate::paired(&arms[at].scores, &arms[before].scores));
            let arm = &mut arms[at];
            let mut grouped: BTreeMap<String, Vec<f64>> = BTreeMap::new();
            for (task, score) in tasks.iter().zip(&arm.scores) {
                groups(task).into_iter().for_each(|group| grouped.entry(group).or_default().extend(score));
            }
            arm.by_group =
                grouped.into_iter().filter_map(|(group, scores)| Some((group, mean(scores)?))).collect();
            (arm.score, arm.gain) =
                (Estimate::of(&arm.scores.iter().flatten().copied().collect::<Vec<_>>()), gain);
        }
        Self {
            suite: suite.to_owned(),
            simulated: tasks.iter().any(Task::is_simulated),
            made_with,
            tasks: tasks.len(),
            adaptive_at_equal_paintings: at_equal_paintings(&arms, "adaptive", "fixed-"),
            reflect_at_equal_paintings: at_equal_paintings(&arms, "reflect", "best-of-"),
            arms,
            requests: tasks.iter().take(GALLERY).map(|task| task.request.clone()).collect(),
        }
    }
}

fn at_equal_paintings(arms: &[ArmResult], name: &str, rivals: &str) -> Option<Estimate> {
    let adaptive = arms.iter().find(|arm| arm.name == name)?;
    let fixed = || arms.iter().filter(|arm| arm.name.starts_with(rivals));
    let by_paintings = |a: &&ArmResult, b: &&ArmResult| a.paintings_a_task.total_cmp(&b.paintings_a_task);
    let fewer =
        fixed().filter(|arm| arm.paintings_a_task <= adaptive.paintings_a_task).max_by(by_paintings)?;
    let more = fixed().filter(|arm| arm.paintings_a_task > adaptive.paintings_a_task).min_by(by_paintings)?;
    let share = (adaptive.paintings_a_task - fewer.paintings_a_task)
        / (more.paintings_a_task - fewer.paintings_a_task);
    let mixed: Vec<Option<f64>> = fewer
        .scores
        .iter()
        .zip(&more.scores)
        .map(|(low, high)| Some((*low)? * (1.0 - share) + (*high)? * share))
        .collect();
    Estimate::paired(&adaptive.scores, &mixed)
}
