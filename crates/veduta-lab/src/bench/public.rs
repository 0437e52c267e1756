//! Readers and scorers for public benchmarks, whose files the user supplies.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use futures::StreamExt;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;
use veduta_core::text::Language;

use super::dataset::{self, Row};
use super::{ArmResult, arm, output_of};
use crate::judge::{Exact, Model, Question, Rubric};
use crate::mean;
use crate::rollout::Rollout;
use crate::task::{Bytes, Task};
use crate::trajectory::Trajectory;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Benchmark {
    KnowGen,
    #[serde(rename = "mind-bench")]
    Mind,
    #[serde(rename = "gedit-bench")]
    GEdit,
    GenEval,
}

pub struct Sample {
    /// Its `domain` is the benchmark's category.
    pub task: Task,
    /// What the judge scores, in order.
    items: Vec<String>,
    reference: Option<Bytes>,
}

/// A sample's category, and its items' scores from 0 to 1. A KnowGen sample with no text has no fourth.
pub type Judged = (String, Vec<f64>);

const KNOWGEN: [&str; 5] = [
    "Faithfulness: it has all that the prompt asks for",
    "Visual correctness: its subjects look as they do in the reference",
    "Aesthetics: it is a well-made picture",
    "Text accuracy: the text that the prompt calls for is present, legible and right",
    "The prompt calls for readable text (1 if it does, 0 if not)",
];
const GEDIT: [&str; 4] = [
    "The edit that was asked for has been made",
    "Nothing else has been changed",
    "The result looks natural",
    "The result is free of artefacts",
];

const MIND_RULES: &str =
    "Any wrong detail makes an item false. Only a temperature may be off, by up to 3 °C or 5.4 °F.";

/// Mind-Bench gives its reference inside `World_Knowledge`, or as the whole of it.
fn mind_reference(row: &Row) -> Result<Option<Bytes>> {
    let names_picture = |known: &str| {
        [".jpg", ".jpeg", ".png", ".webp"].iter().any(|ending| known.to_lowercase().ends_with(ending))
    };
    let is_whole = row.fields["World_Knowledge"].as_str().is_some_and(names_picture);
    row.picture(if is_whole { "World_Knowledge" } else { "World_Knowledge.image" })
}

fn geneval_items(row: &Value) -> Result<Vec<String>> {
    let wanted = row["include"].as_array().context("it has no `include`")?;
    let class = |object: &Value| object["class"].as_str().unwrap_or_default().to_owned();
    let present = wanted.iter().map(|object| {
        let colour = object["color"].as_str().map(|colour| format!("{colour} ")).unwrap_or_default();
        let other = object["position"][1].as_u64().and_then(|at| wanted.get(at as usize));
        let place = object["position"][0]
            .as_str()
            .zip(other)
            .map(|(relation, other)| format!(", {relation} the {}", class(other)));
        format!(
            "There are at least {} of: {colour}{}{}",
            object["count"],
            class(object),
            place.unwrap_or_default()
        )
    });
    let absent = row["exclude"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|object| format!("There are fewer than {} of: {}", object["count"], class(object)));
    Ok(present.chain(absent).collect())
}

impl Benchmark {
    fn category(self, row: &Row) -> Result<String> {
        row.text(&[match self {
            Self::KnowGen => "meta.category",
            Self::Mind => "Type",
            Self::GEdit => "task_type",
            Self::GenEval => "tag",
        }])
    }

    fn sample(self, row: &Row, number: usize) -> Result<Sample> {
        let own = |items: &[&str]| items.iter().map(|item| (*item).to_owned()).collect();
        let needed = |key: &str| row.picture(key)?.with_context(|| format!("it has no `{key}`"));
        let (mut inputs, mut reference) = (Vec::new(), None);
        let (request, items) = match self {
            Self::KnowGen => {
                reference = Some(needed("gt_image")?);
                (row.text(&["prompt"])?, own(&KNOWGEN))
            }
            Self::Mind => {
                reference = mind_reference(row)?;
                let keys = row.fields.as_object().into_iter().flatten().map(|(key, _)| key);
                for key in keys.filter(|key| {
                    matches!(key.to_lowercase().as_str(), "image" | "input_image" | "input_images")
                }) {
                    inputs.extend(row.picture(key)?);
                }
                let items: Vec<String> = serde_json::from_value(row.fields["Checklist"].clone())
                    .context("its `Checklist` is not a list of sentences")?;
                (row.text(&["Prompt", "prompt", "Instruction", "instruction"])?, items)
            }
            Self::GEdit => {
                inputs.push(needed("input_image")?);
                (row.text(&["instruction"])?, own(&GEDIT))
            }
            Self::GenEval => (row.text(&["prompt"])?, geneval_items(&row.fields)?),
        };
        ensure!(!items.is_empty(), "it has nothing to check");
        let task = Task {
            id: format!("{number}-{}", row.text(&["id", "ID", "key"]).unwrap_or_default()),
            language: Language::of(&request).code().into(),
            request,
            domain: self.category(row)?,
            is_edit: self == Self::GEdit,
            inputs,
            count: 1,
            ..Task::default()
        };
        Ok(Sample { task, items, reference })
    }

    /// Up to `limit` samples, taken from each category in turn, since the files list one category after another.
    /// Of GEdit-Bench, the English ones.
    pub fn read(self, path: &Path, limit: usize) -> Result<Vec<Sample>> {
        let place = |number: usize| format!("{}, sample {number}", path.display());
        let (mut number, mut seen, mut ranked) = (0, HashMap::new(), Vec::new());
        dataset::each_row(path, |row| {
            number += 1;
            if row.fields["instruction_language"].as_str().is_none_or(|language| language == "en") {
                let turn = seen
                    .entry(self.category(&row).with_context(|| place(number))?)
                    .and_modify(|turn| *turn += 1)
                    .or_insert(0);
                ranked.push((*turn, number));
            }
            Ok(())
        })?;
        // A second pass, so that only the chosen samples' pictures are held.
        let chosen: HashSet<usize> =
            ranked.into_iter().k_smallest(limit.min(number)).map(|(_, number)| number).collect();
        let (mut number, mut samples) = (0, Vec::new());
        dataset::each_row(path, |row| {
            number += 1;
            samples.extend(
                chosen
                    .contains(&number)
                    .then(|| self.sample(&row, number))
                    .transpose()
                    .with_context(|| place(number))?,
            );
            Ok(())
        })?;
        ensure!(!samples.is_empty(), "{} has no samples", path.display());
        Ok(samples)
    }

    async fn judge(self, judge: &Model, sample: &Sample, row: &Trajectory) -> Option<Vec<f64>> {
        row.record.as_ref().filter(|record| crate::trajectory::fault_of(&record.episode()).is_none())?;
        // A policy that delivers nothing has failed the sample. KnowGen's own scorer drops it.
        let Some(output) = output_of(row) else {
            return (self != Self::KnowGen).then(|| vec![0.0; sample.items.len()]);
        };
        let true_or_false = ("1 if it is true and 0 if it is not", 1.0);
        let (scale, material) = match self {
            Self::KnowGen => {
                (("0, 0.5 or 1", 1.0), "The first picture is the reference. Judge the last.".into())
            }
            Self::GEdit => {
                (("from 0 to 10", 10.0), "The first picture is the original. Judge the last.".into())
            }
            Self::Mind if sample.reference.is_some() => (
                true_or_false,
                format!(
                    "The first picture is the reference, whose identity, appearance and perspective must be kept. Judge the last. {MIND_RULES}"
                ),
            ),
            Self::Mind => (true_or_false, format!("Judge the picture. {MIND_RULES}")),
            Self::GenEval => (true_or_false, "Judge the picture.".into()),
        };
        let originals = sample.task.inputs.iter().filter(|_| sample.task.is_edit);
        let pictures = sample
            .reference
            .iter()
            .chain(originals)
            .chain([&output])
            .map(|bytes| bytes.0.as_slice())
            .collect();
        let items = sample.items.iter().map(String::as_str).collect();
        let mut scores = judge
            .ask(Question {
                what: "a finished picture",
                request: &sample.task.request,
                material,
                pictures,
                items,
                rubric: Rubric { scale: scale.0, top: scale.1, anchors: &[] },
            })
            .await?;
        if self == Self::KnowGen {
            let has_text = scores.pop()? >= 0.5;
            scores.truncate(if has_text { 4 } else { 3 });
        }
        Some(scores)
    }

    /// The benchmark's own figure: out of 100 for KnowGen, 10 for GEdit-Bench, and 1 for the others.
    pub fn score(self, judged: &[Judged]) -> Option<f64> {
        let passes = |scores: &[f64]| f64::from(scores.iter().all(|score| *score == 1.0));
        let group_of = |category: &str| match self {
            Self::KnowGen => {
                let category = category.to_lowercase();
                let is_culture = ["anime", "game", "film", "celebrities", "posters", "news"]
                    .contains(&category.as_str())
                    || category.starts_with("multi-subject");
                is_culture.to_string()
            }
            Self::Mind => String::new(),
            Self::GEdit | Self::GenEval => category.to_owned(),
        };
        let mut groups: BTreeMap<String, Vec<&[f64]>> = BTreeMap::new();
        judged
            .iter()
            .for_each(|(category, scores)| groups.entry(group_of(category)).or_default().push(scores));
        let of_group = |samples: Vec<&[f64]>| match self {
            Self::KnowGen => {
                let dimension = |at: usize| {
                    mean(samples.iter().filter_map(|scores| scores.get(at).copied())).unwrap_or(0.0)
                };
                Some(
                    100.0
                        * (0.1 * dimension(0) + 0.4 * dimension(1) + 0.1 * dimension(2) + 0.4 * dimension(3)),
                )
            }
            Self::GEdit => mean(
                samples
                    .iter()
                    .map(|scores| 10.0 * (scores[0].min(scores[1]) * scores[2].min(scores[3])).sqrt()),
            ),
            Self::Mind | Self::GenEval => mean(samples.into_iter().map(passes)),
        };
        mean(groups.into_values().filter_map(of_group))
    }

    pub async fn run_arm(
        self,
        name: &str,
        rollout: Rollout,
        judge: &Model,
        samples: &[Sample],
        mut each: impl FnMut(&Trajectory) -> Result<()>,
    ) -> Result<ArmResult> {
        // These tasks have no checklists of ours, so the rollout's own judge has nothing to pay for.
        let (concurrency, rollout) =
            (rollout.concurrency, arm(name, Rollout { judge: std::sync::Arc::new(Exact), ..rollout })?);
        let played = rollout
            .stream(samples.iter().map(|sample| Ok(sample.task.clone())))
            .zip(futures::stream::iter(samples));
        let judge_one = |(group, sample): (Result<Vec<Trajectory>>, _)| async move {
            let row = group?.remove(0);
            anyhow::Ok((
                self.judge(judge, sample, &row).await.map(|scores| (Sample::category(sample), scores)),
                row,
            ))
        };
        let mut rows = std::pin::pin!(played.map(judge_one).buffered(concurrency.max(1)));
        let (mut result, mut all) = (ArmResult::new(name), Vec::new());
        let top = match self {
            Self::KnowGen => 100.0,
            Self::GEdit => 10.0,
            Self::Mind | Self::GenEval => 1.0,
        };
        while let Some(next) = rows.next().await {
            let (judged, row) = next?;
            result.add(&row, self.score(judged.as_slice()).map(|score| score / top));
            all.extend(judged);
            each(&row)?;
        }
        Ok(ArmResult { official: self.score(&all), ..result })
    }
}

impl Sample {
    fn category(&self) -> String {
        self.task.domain.clone()
    }
}
