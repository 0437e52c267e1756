//! Judging an episode against its task's hidden checklists. A judgement that fails is absent, never zero.

mod exact;
mod given;
mod layers;
mod model;
mod prompt;
mod rows;
mod rubrics;

use async_trait::async_trait;
pub use exact::Exact;
use itertools::Itertools;
pub use layers::{Given, Input, Picture, Planning, Process};
pub use model::{Model, Question};
pub use rubrics::Rubric;
use serde::{Deserialize, Serialize};
use veduta_core::action::Action;
use veduta_core::episode::Episode;
use veduta_core::evidence::ImageId;
use veduta_core::text::name_key;

use crate::mean;
use crate::task::{Dimension, Item, Task, Test};
use crate::trajectory::Recording;

/// Each method sees one layer and nothing else, and gives a score from 0 to 1 for each item.
#[async_trait]
pub trait Judge: Send + Sync {
    async fn process(&self, task: &Task, layer: &Process<'_>, items: &[&Item]) -> Option<Vec<f64>>;

    async fn input(&self, task: &Task, layer: &Input<'_>, items: &[&Item]) -> Option<Vec<f64>>;

    /// With `strictly`, each score is 0 or 1: the checkpoint judge.
    async fn picture(
        &self,
        task: &Task,
        layer: &Picture<'_>,
        items: &[&Item],
        strictly: bool,
    ) -> Option<Vec<f64>>;

    /// Completeness, coherence and fit of tools.
    async fn plan(&self, task: &Task, layer: &Planning<'_>) -> Option<Vec<f64>>;

    /// A merit for each attempt of a group, seen side by side. Only their order counts.
    async fn compare(&self, task: &Task, attempts: &[(&Scores, Vec<Input<'_>>)]) -> Option<Vec<f64>>;

    /// The same for a painter's candidates, each with its picture score.
    async fn compare_pictures(
        &self,
        _task: &Task,
        _items: &[&Item],
        candidates: &[(f64, &Picture<'_>)],
    ) -> Option<Vec<f64>> {
        Some(candidates.iter().map(|(score, _)| *score).collect())
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Reflection {
    /// A faulty draft was kept with budget left.
    pub under: usize,
    pub good: usize,
    /// A faultless draft was reworked.
    pub over: usize,
}

/// All from 0 to 1.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scores {
    pub process: Option<f64>,
    pub input: Option<f64>,
    pub picture: Option<f64>,
    /// Its rank in its group.
    pub relative: Option<f64>,
    pub plan: Option<f64>,
    /// The share of checkpoints met by the delivered pictures.
    pub reflect: Option<f64>,
    pub format: f64,
    pub tool: f64,
    pub result: f64,
    /// 1 if the right number of pictures was delivered, and every item of the input checklist met.
    pub exact: Option<f64>,
    /// Outside the simulator: some picture was given other data, a false title or a page that fails its checks.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unsound: bool,
    /// The share of the task's values that stand, exactly, among the delivered facts.
    pub facts: Option<f64>,
    /// Delivered facts that are not the task's.
    pub stray_facts: usize,
    pub reflection: Option<Reflection>,
    /// Outside the simulator: the items of the process and input checklists that were not fully met.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unmet: Vec<String>,
}

pub fn items_for(items: &[Item], picture: usize) -> Vec<&Item> {
    items.iter().filter(|item| item.picture == picture).collect()
}

pub fn by_dimension(scored: &[(&Item, f64)]) -> Vec<(Dimension, f64)> {
    let dimensions = [
        Dimension::Instruction,
        Dimension::Text,
        Dimension::Visual,
        Dimension::Quality,
        Dimension::Preservation,
    ];
    let score = |dimension| {
        Some((
            dimension,
            mean(scored.iter().filter(|(item, _)| item.dimension == dimension).map(|(_, score)| *score))?,
        ))
    };
    dimensions.into_iter().filter_map(score).collect()
}

/// WeAgent's picture score: a weighted mean over the dimensions that the items have.
pub fn weighted(scored: &[(&Item, f64)], is_edit: bool) -> Option<f64> {
    let weights = if is_edit { [0.2, 0.25, 0.25, 0.1, 0.2] } else { [0.25, 0.3, 0.3, 0.15, 0.0] };
    let add = |(sum, total), (dimension, score): (Dimension, f64)| {
        (sum + score * weights[dimension as usize], total + weights[dimension as usize])
    };
    let (sum, total): (f64, f64) = by_dimension(scored).into_iter().fold((0.0, 0.0), add);
    (total > 0.0).then(|| sum / total)
}

/// A checklist's score. Outside the simulator its dimensions are weighed, so that many facts cannot drown one fault.
fn overall(task: &Task, scored: &[(&Item, f64)]) -> Option<f64> {
    if task.is_simulated() {
        mean(scored.iter().map(|(_, score)| *score))
    } else {
        weighted(scored, task.is_edit)
    }
}

/// 1 if every call succeeded, 0.8 if each failure was recovered from, 0.1 if one never was, 0 if none succeeded.
fn tool_score(calls: &[(&str, bool)]) -> f64 {
    let recovered = |at: usize| {
        calls[at..].iter().any(|(tool, ok)| {
            *ok && (*tool == calls[at].0 || !veduta_core::action::TOOLS.contains(&calls[at].0))
        })
    };
    match (calls.iter().any(|(_, ok)| *ok), calls.iter().all(|(_, ok)| *ok), (0..calls.len()).all(recovered))
    {
        (false, ..) => 0.0,
        (_, true, _) => 1.0,
        (.., true) => 0.8,
        _ => 0.1,
    }
}

/// What needs no judge.
fn by_code(task: &Task, episode: &Episode, delivered: &[ImageId]) -> Scores {
    let calls: Vec<(&str, bool)> = episode
        .turns
        .iter()
        .map(|turn| (turn.played.call.tool.as_str(), turn.observation.as_ref().is_some_and(|seen| seen.ok)))
        .collect();
    let is_well_formed = episode.ending.as_ref().is_some_and(|ending| ending.halt.is_none())
        && episode.turns.iter().all(|turn| Action::parse(&turn.played.call).is_ok());
    let is_made = |image: &ImageId| {
        episode.draft(*image).is_some()
            || (!episode.settings.has_painter && episode.carrier(*image).is_some())
    };
    let wanted: Vec<(String, &String)> = task
        .checklists
        .input
        .iter()
        .filter_map(|item| {
            if let Some(Test::States { subject, value, .. }) = &item.test {
                Some((name_key(subject), value))
            } else {
                None
            }
        })
        .collect();
    let facts = if wanted.is_empty() { Vec::new() } else { episode.outcome().facts };
    let given: Vec<(String, &String)> =
        facts.iter().map(|fact| (name_key(&fact.subject), &fact.value)).collect();
    Scores {
        format: f64::from(is_well_formed),
        tool: tool_score(&calls),
        result: f64::from(
            delivered.len() == task.count
                && delivered.iter().unique().count() == task.count
                && delivered.iter().all(is_made),
        ),
        facts: mean(wanted.iter().map(|fact| f64::from(given.contains(fact)))),
        stray_facts: given.iter().filter(|fact| !wanted.contains(fact)).count(),
        ..Scores::default()
    }
}

struct Judging<'a> {
    judge: &'a dyn Judge,
    record: &'a Recording,
    episode: &'a Episode,
    delivered: &'a [ImageId],
}

impl Judging<'_> {
    /// The scores of `image` as the set's picture at `position`. What the painter did not make meets nothing.
    async fn picture(&self, image: Option<ImageId>, position: usize, strictly: bool) -> Option<Vec<f64>> {
        let items = items_for(&self.record.task.checklists.picture, position);
        match image
            .and_then(|image| Picture::of(self.record, self.episode, image, self.delivered.first().copied()))
        {
            Some(layer) => self.judge.picture(&self.record.task, &layer, &items, strictly).await,
            None => Some(vec![0.0; items.len()]),
        }
    }

    async fn pictures(&self, images: &[Option<ImageId>], strictly: bool) -> Option<Vec<(&Item, f64)>> {
        let mut scored = Vec::new();
        for position in 0..self.record.task.count {
            let scores = self.picture(images.get(position).copied().flatten(), position, strictly).await?;
            scored.extend(items_for(&self.record.task.checklists.picture, position).into_iter().zip(scores));
        }
        Some(scored)
    }

    async fn inputs(&self) -> Option<Vec<(&Item, f64)>> {
        let (task, mut scores) = (&self.record.task, Vec::new());
        for position in 0..task.count {
            let mut items = items_for(&task.checklists.input, position);
            items.retain(|item| item.applies(self.episode));
            match self.delivered.get(position).and_then(|image| Input::of(self.record, self.episode, *image))
            {
                Some(layer) => {
                    scores.extend(items.iter().copied().zip(self.judge.input(task, &layer, &items).await?))
                }
                None => scores.extend(items.iter().map(|item| (*item, 0.0))),
            }
        }
        Some(scores)
    }

    async fn reflection(&self) -> Option<Reflection> {
        let mut reflection = Reflection::default();
        for (position, kept) in self.delivered.iter().take(self.record.task.count).enumerate() {
            let Some(slot) = self.episode.draft(*kept).map(|draft| &draft.job.slot) else { continue };
            let drafts: Vec<ImageId> = self.episode.drafts_of(slot).map(|draft| draft.image).collect();
            for draft in &drafts {
                let is_faultless =
                    self.picture(Some(*draft), position, true).await?.iter().all(|score| *score == 1.0);
                *match (is_faultless, drafts.last() == Some(draft)) {
                    (true, false) => &mut reflection.over,
                    (false, _)
                        if draft == kept && self.episode.paints < self.episode.settings.caps.paints =>
                    {
                        &mut reflection.under
                    }
                    _ => &mut reflection.good,
                } += 1;
            }
        }
        Some(reflection)
    }
}

/// What a policy named in `finish`. A run that never got there delivered nothing.
pub fn delivered(episode: &Episode) -> &[ImageId] {
    episode.ending.as_ref().filter(|ending| ending.halt.is_none()).map_or(&[], |ending| &ending.images)
}

pub async fn score(judge: &dyn Judge, record: &Recording, episode: &Episode) -> Scores {
    let (task, delivered) = (&record.task, delivered(episode));
    let judging = Judging { judge, record, episode, delivered };
    let mut scores = by_code(task, episode, delivered);
    let items: Vec<&Item> = task.checklists.process.iter().filter(|item| item.applies(episode)).collect();
    let judged = judge.process(task, &Process::of(record, episode), &items).await;
    let (process, inputs) =
        (judged.map(|own| items.into_iter().zip(own).collect::<Vec<_>>()), judging.inputs().await);
    scores.process = process.as_ref().and_then(|scored| overall(task, scored));
    // Pictures beyond those asked for are alternatives, among which the user must find the right one.
    let share = task.count as f64 / delivered.len().max(task.count) as f64;
    scores.input = inputs.as_ref().and_then(|scored| Some(overall(task, scored)? * share));
    let unmet =
        process.iter().chain(&inputs).flatten().filter(|(_, score)| *score < 1.0 && !task.is_simulated());
    scores.unmet = unmet.map(|(item, _)| item.text.clone()).collect();
    scores.unsound = inputs
        .iter()
        .flatten()
        .any(|(item, score)| item.test == Some(crate::task::Test::Sound) && *score == 0.0);
    scores.exact = scores.input.map(|input| f64::from(input > 1.0 - 1e-9) * scores.result);
    scores.plan = judge.plan(task, &Planning::of(episode)).await.and_then(mean);
    if episode.settings.has_painter && !record.placeholder {
        let finals: Vec<Option<ImageId>> = delivered.iter().copied().map(Some).collect();
        let share = |scored: Vec<(&Item, f64)>| mean(scored.into_iter().map(|(_, score)| score));
        scores.picture =
            judging.pictures(&finals, false).await.and_then(|scored| weighted(&scored, task.is_edit));
        scores.reflect = judging.pictures(&finals, true).await.and_then(share);
        scores.reflection = judging.reflection().await;
    }
    scores
}
