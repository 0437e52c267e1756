//! Groups of episodes, run at the same time and scored as they finish.

use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use futures::{Stream, StreamExt};
use serde::{Deserialize, Serialize};
use veduta_agent::builtin::Builtin;
use veduta_agent::{Audience, ModelPolicy, Policy};
use veduta_models::chat::Chat;

use crate::env::{Conditions, Environment};
use crate::expert::{Expert, Habit};
use crate::judge::{Judge, Reflection};
use crate::reward::{Kind, Reward, score_group};
use crate::sim::{self, CompactPolicy};
use crate::task::Task;
use crate::trajectory::Trajectory;

#[derive(Clone)]
pub enum Player {
    Builtin,
    Expert {
        habit: Habit,
        slips: f64,
    },
    Model(Arc<dyn Chat>),
    /// A model that was trained in the compact profile.
    Compact(Arc<dyn Chat>),
    /// Hands the request to the painter as it is.
    Direct,
}

impl Player {
    pub fn name(&self) -> String {
        match self {
            Self::Builtin => "builtin".into(),
            Self::Expert { habit: Habit::Honest | Habit::Resamples, .. } => "expert".into(),
            Self::Expert { habit, .. } => format!("cheat:{habit:?}"),
            Self::Model(model) => model.name(),
            Self::Compact(model) => format!("{}, compact", model.name()),
            Self::Direct => "painter alone".into(),
        }
    }

    fn policy(&self, task: &Arc<Task>, seed: u64) -> Result<Box<dyn Policy>> {
        Ok(match self {
            Self::Builtin => Box::new(Builtin::default()),
            Self::Expert { habit, .. } if let Some(why) = habit.misfit(task) => bail!("{why}"),
            &Self::Expert { habit, slips } if task.is_simulated() => {
                Box::new(sim::Expert { habit, slips, seed })
            }
            &Self::Expert { habit, slips } => {
                let is_careless = crate::random(&[&"slip", &seed]).f64() < slips;
                Box::new(Expert {
                    task: task.clone(),
                    habit: if is_careless { Habit::OtherRows } else { habit },
                })
            }
            Self::Model(model) => Box::new(ModelPolicy::sampling(model.clone())),
            Self::Compact(_) if !task.is_simulated() => {
                bail!("only the simulator's tasks can be played with --compact")
            }
            Self::Compact(model) => Box::new(CompactPolicy(model.clone())),
            Self::Direct => Box::new(crate::bench::Direct),
        })
    }
}

#[derive(Clone)]
pub struct Rollout {
    pub environment: Arc<Environment>,
    pub conditions: Conditions,
    pub player: Player,
    pub judge: Arc<dyn Judge>,
    /// Named, with the painter, so that a file never mixes the work of two.
    pub judged_by: String,
    pub painted_by: Option<String>,
    /// By default VisionCreator's where pictures are painted, and WeAgent's where none are.
    pub kind: Option<Kind>,
    pub weights: Option<Vec<f64>>,
    pub group: usize,
    /// Groups under way at one time.
    pub concurrency: usize,
}

pub fn usual_kind(group: &[Trajectory]) -> Kind {
    let record = group.iter().find_map(|row| row.record.as_ref());
    let paints = |record: &crate::trajectory::Recording| matches!(record.events.first(), Some(veduta_core::event::Event::Started { settings, .. }) if settings.has_painter);
    if record.map_or(group.iter().any(|row| row.scores.reflect.is_some()), |record| {
        !record.placeholder && paints(record)
    }) {
        Kind::Visioncreator
    } else {
        Kind::Weagent
    }
}

impl Rollout {
    /// The same for rollouts whose rows may share a file.
    pub fn label(&self) -> String {
        let slips = if let Player::Expert { slips, .. } = self.player { slips } else { 0.0 };
        let models = format!("{} {:?}", self.judged_by, self.painted_by);
        let described = format!(
            "{:?}",
            (&self.conditions, self.player.name(), slips, self.kind, &self.weights, self.group, models)
        );
        // Files from before that setting keep their label.
        format!("{:08x}", crate::seed(&[&described.replace(", learnt: false", "")]) >> 32)
    }

    pub async fn play(&self, task: Task) -> Result<Vec<Trajectory>> {
        ensure!(task.is_playable(), "a task needs an `id` and a `count`; `veduta tasks` writes such a file");
        let task = Arc::new(task);
        let attempt = |index: usize| {
            let task = task.clone();
            async move {
                let policy = self
                    .player
                    .policy(&task, crate::seed(&[&"policy", &self.conditions.seed, &task.id, &index]))?;
                let learnt = self.conditions.learnt || policy.audience().await == Some(Audience::Learnt);
                let conditions = Conditions { learnt, ..self.conditions.clone() };
                let mut attempt = self.environment.begin(task, index, &conditions).await?;
                attempt.run.drive(&*policy).await?;
                anyhow::Ok(Trajectory {
                    setting: self.label(),
                    ..attempt.into_trajectory(&self.player.name())
                })
            }
        };
        let mut group = futures::future::try_join_all((0..self.group).map(attempt)).await?;
        let reward = Reward::new(self.kind.unwrap_or_else(|| usual_kind(&group)), self.weights.clone())
            .map_err(anyhow::Error::msg)?;
        score_group(&*self.judge, &reward, &mut group).await;
        Ok(group)
    }

    /// Each task's group, in the tasks' order.
    pub fn stream(
        self,
        tasks: impl Iterator<Item = Result<Task>>,
    ) -> impl Stream<Item = Result<Vec<Trajectory>>> {
        let (concurrency, rollout) = (self.concurrency.max(1), Arc::new(self));
        let spawn = move |task: Result<Task>| {
            let rollout = rollout.clone();
            async move { tokio::spawn(async move { rollout.play(task?).await }).await? }
        };
        futures::stream::iter(tasks).map(spawn).buffered(concurrency)
    }
}

/// The tasks whose groups are whole in an earlier output, and the length of the file up to the last of them.
pub fn finished_in(path: &Path, group: usize, setting: &str) -> Result<(HashSet<u64>, u64)> {
    #[derive(Deserialize)]
    struct Head {
        task: String,
        index: usize,
        setting: String,
    }
    let (mut done, mut kept, mut read, mut expected) = (HashSet::new(), 0, 0, 0);
    let Ok(file) = std::fs::File::open(path) else { return Ok((done, 0)) };
    let (mut file, mut line) = (BufReader::new(file), Vec::new());
    while file.read_until(b'\n', &mut line)? > 0
        && (line.ends_with(b"\n") || line.iter().zip(b"{\"task\"").any(|(own, usual)| own != usual))
    {
        let head = serde_json::from_slice::<Head>(&line)
            .ok()
            .filter(|head| head.index == expected && head.setting == setting);
        let Some(head) = head else {
            bail!(
                "{} holds something other than rollouts with these settings; give -o another file",
                path.display()
            )
        };
        (read, expected) = (read + line.len() as u64, (expected + 1) % group);
        if expected == 0 {
            done.insert(crate::seed(&[&head.task]));
            kept = read;
        }
        line.clear();
    }
    Ok((done, kept))
}

/// Running totals over groups.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Summary {
    pub simulated: bool,
    pub groups: usize,
    pub episodes: usize,
    pub invalid: usize,
    /// The first reason why one was.
    pub first_invalid: Option<String>,
    pub mean_reward: Option<f64>,
    /// Episodes that delivered, and met every item of the input checklist.
    pub exact: usize,
    /// Groups in which no attempt did better than another, and which therefore teach nothing.
    pub flat_share: f64,
    pub paintings: usize,
    pub reflection: Reflection,
    /// For each number of hops: episodes, those with every fact exact and no other, and those with a fact not asked for.
    pub exact_facts: std::collections::BTreeMap<usize, [usize; 3]>,
}

impl Summary {
    pub fn add(&mut self, group: &[Trajectory]) {
        let is_flat = group.iter().all(|row| row.advantage.is_none_or(|advantage| advantage == 0.0));
        self.groups += 1;
        self.flat_share += (f64::from(is_flat) - self.flat_share) / self.groups as f64;
        for row in group {
            self.episodes += 1;
            self.exact += usize::from(row.scores.exact == Some(1.0));
            self.simulated |= row.simulated;
            self.paintings += row.usage.paintings;
            self.first_invalid = self.first_invalid.take().or_else(|| row.invalid.clone());
            self.invalid += usize::from(row.reward.is_none());
            if let Some(reward) = row.reward {
                let so_far = self.mean_reward.unwrap_or(0.0);
                self.mean_reward = Some(so_far + (reward - so_far) / (self.episodes - self.invalid) as f64);
            }
            let (sum, own) = (self.reflection, row.scores.reflection.unwrap_or_default());
            self.reflection = Reflection {
                under: sum.under + own.under,
                good: sum.good + own.good,
                over: sum.over + own.over,
            };
            if let Some((facts, record)) = row.scores.facts.zip(row.record.as_ref()) {
                let counts = self.exact_facts.entry(record.task.hops).or_default();
                let has_stray = row.scores.stray_facts > 0;
                *counts = [
                    counts[0] + 1,
                    counts[1] + usize::from(facts == 1.0 && !has_stray),
                    counts[2] + usize::from(has_stray),
                ];
            }
        }
    }
}
