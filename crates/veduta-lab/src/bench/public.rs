//! Readers and scorers for public benchmarks, whose files the user supplies.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use futures::StreamExt;
use serde::Deserialize;
use serde_json::Value;
use veduta_core::text::Language;

use super::{ArmResult, arm, output_of};
use crate::judge::{Exact, Model, Question};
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
    context: String,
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

fn text(row: &Value, keys: &[&str]) -> Result<String> {
    let found = keys.iter().find_map(|key| {
        key.split('.').try_fold(row, |value, part| value.get(part)).filter(|value| !value.is_null())
    });
    let found = found.with_context(|| format!("it has no `{}`", keys.join("` or `")))?;
    Ok(found.as_str().map_or_else(|| found.to_string(), str::to_owned))
}

/// A picture that a row names, beside the file.
fn picture(row: &Value, key: &str, folder: &Path) -> Result<Bytes> {
    let name = text(row, &[&format!("{key}.path"), key])?;
    ensure!(
        Path::new(&name)
            .components()
            .all(|part| matches!(part, std::path::Component::Normal(_) | std::path::Component::CurDir)),
        "`{key}` must be a path inside the file's own folder"
    );
    let bytes =
        std::fs::read(folder.join(&name)).with_context(|| format!("cannot read its `{key}`, {name}"))?;
    veduta_imaging::decode(&bytes).with_context(|| format!("its `{key}`, {name}"))?;
    Ok(Bytes(bytes))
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
    fn sample(self, row: &Value, number: usize, folder: &Path) -> Result<Sample> {
        let own = |items: &[&str]| items.iter().map(|item| (*item).to_owned()).collect();
        let (mut inputs, mut reference, mut context) = (Vec::new(), None, String::new());
        let (request, domain, items) = match self {
            Self::KnowGen => {
                reference = Some(picture(row, "gt_image", folder)?);
                (text(row, &["prompt"])?, text(row, &["meta.category"])?, own(&KNOWGEN))
            }
            Self::Mind => {
                context = text(row, &["World_Knowledge"])
                    .map(|known| format!("Background: {known}"))
                    .unwrap_or_default();
                let items: Vec<String> = serde_json::from_value(row["Checklist"].clone())
                    .context("its `Checklist` is not a list of sentences")?;
                (
                    text(row, &["Prompt", "prompt", "Instruction", "instruction"])?,
                    text(row, &["Type"])?,
                    items,
                )
            }
            Self::GEdit => {
                inputs.push(picture(row, "input_image", folder)?);
                (text(row, &["instruction"])?, text(row, &["task_type"])?, own(&GEDIT))
            }
            Self::GenEval => (text(row, &["prompt"])?, text(row, &["tag"])?, geneval_items(row)?),
        };
        ensure!(!items.is_empty(), "it has nothing to check");
        let id = format!("{number}-{}", text(row, &["id", "ID", "key"]).unwrap_or_default());
        let task = Task {
            id,
            language: Language::of(&request).code().into(),
            request,
            domain,
            is_edit: !inputs.is_empty(),
            inputs,
            count: 1,
            ..Task::default()
        };
        Ok(Sample { task, items, context, reference })
    }

    /// The first `limit` samples of a JSON or JSON Lines file. Of GEdit-Bench, the English ones.
    pub fn read(self, file: &Path, limit: usize) -> Result<Vec<Sample>> {
        let bytes = std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
        let values = serde_json::Deserializer::from_str(&veduta_sources::read::text(&bytes))
            .into_iter()
            .collect::<Result<Vec<Value>, _>>();
        let rows = values
            .with_context(|| format!("{} is not JSON or JSON Lines", file.display()))?
            .into_iter()
            .flat_map(|value| if let Value::Array(rows) = value { rows } else { vec![value] });
        let rows = rows
            .zip(1..)
            .filter(|(row, _)| row["instruction_language"].as_str().is_none_or(|language| language == "en"))
            .take(limit);
        let samples: Vec<Sample> = rows
            .map(|(row, number)| {
                self.sample(&row, number, &file.with_file_name(""))
                    .with_context(|| format!("{}, sample {number}", file.display()))
            })
            .collect::<Result<_>>()?;
        if samples.is_empty() {
            bail!("{} has no samples", file.display());
        }
        Ok(samples)
    }

    async fn judge(self, judge: &Model, sample: &Sample, row: &Trajectory) -> Option<Vec<f64>> {
        row.record.as_ref().filter(|record| crate::trajectory::fault_of(&record.episode()).is_none())?;
        // A policy that delivers nothing has failed the sample. KnowGen's own scorer drops it.
        let Some(output) = output_of(row) else {
            return (self != Self::KnowGen).then(|| vec![0.0; sample.items.len()]);
        };
        let (scale, shown) = match self {
            Self::KnowGen => (("0, 0.5 or 1", 1.0), "The first picture is the reference. Judge the last."),
            Self::GEdit => (("from 0 to 10", 10.0), "The first picture is the original. Judge the last."),
            Self::Mind | Self::GenEval => (("1 if it is true and 0 if it is not", 1.0), "Judge the picture."),
        };
        let pictures = sample
            .reference
            .iter()
            .chain(&sample.task.inputs)
            .chain([&output])
            .map(|bytes| bytes.0.as_slice())
            .collect();
        let (material, items) =
            (format!("{shown} {}", sample.context), sample.items.iter().map(String::as_str).collect());
        let mut scores = judge
            .ask(Question {
                what: "a finished picture",
                request: &sample.task.request,
                material,
                pictures,
                items,
                scale,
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
