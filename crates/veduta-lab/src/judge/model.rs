//! A language model as the judge. Each layer is a call of its own, with no memory of the others.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use itertools::Itertools;
use serde_json::json;
use veduta_core::text::clip;
use veduta_imaging::Encoded;
use veduta_models::chat::{Chat, Request};
use veduta_models::{Calls, Error};

use super::{Input, Judge, Picture, Planning, Process, Rubric, Scores, rubrics};
use crate::task::{Item, Task};

const EDGE: u32 = 1280;
const MAX_STEP_CHARS: usize = 4000;
/// More pictures than this are ranked by their own scores.
const MAX_COMPARED: usize = 16;

pub struct Model {
    chat: Arc<dyn Chat>,
    /// Its server has turned a picture away.
    is_text_only: AtomicBool,
    on_failure: fn(&Error),
}

pub struct Question<'a> {
    pub what: &'a str,
    pub request: &'a str,
    pub material: String,
    pub pictures: Vec<&'a [u8]>,
    pub items: Vec<&'a str>,
    pub rubric: Rubric<'a>,
}

fn texts<'a>(items: impl IntoIterator<Item = &'a Item>) -> Vec<&'a str> {
    items.into_iter().map(|item| item.text.as_str()).collect()
}

fn in_words<'a>(
    what: &'a str,
    task: &'a Task,
    material: String,
    items: Vec<&'a str>,
    rubric: Rubric<'a>,
) -> Question<'a> {
    Question { what, request: &task.request, material, pictures: Vec::new(), items, rubric }
}

/// The different ones, in an order of their own, since a judge favours some places.
fn shuffled<'a, T: Eq + std::hash::Hash>(all: &'a [T], task: &Task) -> Vec<&'a T> {
    let mut distinct = all.iter().unique().collect_vec();
    crate::random(&[&"order", &task.id, &distinct.len()]).shuffle(&mut distinct);
    distinct
}

fn merits<T: PartialEq>(all: &[T], distinct: &[&T], scores: &[f64]) -> Option<Vec<f64>> {
    all.iter().map(|own| Some(scores[distinct.iter().position(|other| *other == own)?])).collect()
}

impl Model {
    pub fn new(chat: Arc<dyn Chat>, on_failure: fn(&Error)) -> Self {
        Self { chat, on_failure, is_text_only: AtomicBool::default() }
    }

    async fn try_asking(
        &self,
        question: &Question<'_>,
        pictures: &[&[u8]],
    ) -> Result<Option<Vec<f64>>, Error> {
        let Question { what, request, material, items, rubric: Rubric { scale, top, anchors }, .. } =
            question;
        let values = json!({ "what": what, "request": request, "material": material, "items": items, "scale": scale, "anchors": anchors });
        let text = crate::render("judge", include_str!("../../prompts/judge.md"), values);
        let encoded =
            |bytes: &&[u8]| Some(veduta_imaging::for_model(&veduta_imaging::decode(bytes).ok()?, EDGE));
        let Some(pictures) = pictures.iter().map(encoded).collect::<Option<Vec<Encoded>>>() else {
            return Ok(None);
        };
        let mut asked = Request::question(text, pictures, 4096);
        if self.chat.calls().await == Calls::Schema {
            let score = json!({ "type": "number", "minimum": 0, "maximum": top });
            let score = if *top < 10.0 { score } else { json!({ "enum": (0..=10).collect_vec() }) };
            let scores =
                json!({ "type": "array", "items": score, "minItems": items.len(), "maxItems": items.len() });
            let schema = json!({ "type": "object", "properties": { "scores": scores }, "required": ["scores"], "additionalProperties": false });
            (asked.schema, asked.temperature) = (Some(schema), Some(0.0));
        }
        let (reply, _) = self.chat.complete(&asked).await?;
        let scores = crate::object_in(&reply.text)
            .and_then(|mut own| serde_json::from_value::<Vec<f64>>(own["scores"].take()).ok());
        let is_whole = |scores: &Vec<f64>| {
            !reply.cut_off
                && scores.len() == items.len()
                && scores.iter().all(|score| (0.0..=*top).contains(score))
        };
        Ok(scores.filter(is_whole).map(|scores| scores.iter().map(|score| score / top).collect()))
    }

    fn told(&self, answer: Result<Option<Vec<f64>>, Error>) -> Option<Vec<f64>> {
        answer.inspect_err(self.on_failure).ok()?
    }

    /// One score from 0 to 1 for each item. A reply that misses one, repeats one or leaves the scale is no judgement.
    pub async fn ask(&self, question: Question<'_>) -> Option<Vec<f64>> {
        if question.items.is_empty() {
            return Some(Vec::new());
        }
        self.told(self.try_asking(&question, &question.pictures).await)
    }
}

fn given(layer: &Input) -> serde_json::Value {
    let references = layer.references.iter().map(
        |given| json!({ "caption": given.picture.caption, "shows": given.subjects, "says": given.text }),
    );
    json!({ "prompts": layer.prompts, "references": references.collect_vec(), "user_pictures": layer.inputs.iter().map(|at| at + 1).collect_vec() })
}

#[async_trait]
impl Judge for Model {
    async fn process(&self, task: &Task, layer: &Process<'_>, items: &[&Item]) -> Option<Vec<f64>> {
        let steps = layer
            .steps
            .iter()
            .map(|(call, seen)| json!({ "call": call, "result": clip(seen, MAX_STEP_CHARS) }));
        let material = format!("Its steps, as JSON: {}", json!(steps.collect_vec()));
        let items = texts(items.iter().copied());
        self.ask(in_words("how an agent researched a picture", task, material, items, rubrics::PROCESS)).await
    }

    /// A carrier's values are given in words too, so a judge that cannot see can still do this.
    async fn input(&self, task: &Task, layer: &Input<'_>, items: &[&Item]) -> Option<Vec<f64>> {
        if items.is_empty() {
            return Some(Vec::new());
        }
        let material = format!(
            "Its prompts and references, as JSON: {}\nAny pictures shown are those references.",
            given(layer)
        );
        let question = in_words(
            "what an image model was given",
            task,
            material,
            texts(items.iter().copied()),
            rubrics::INPUT,
        );
        let sees = !self.is_text_only.load(Ordering::Relaxed);
        let pictures = layer.references.iter().filter(|_| sees).map(|given| given.bytes).collect_vec();
        let mut answer = self.try_asking(&question, &pictures).await;
        if matches!(answer, Err(Error::TextOnly(_))) {
            self.is_text_only.store(true, Ordering::Relaxed);
            answer = self.try_asking(&question, &[]).await;
        }
        self.told(answer)
    }

    async fn picture(
        &self,
        task: &Task,
        layer: &Picture<'_>,
        items: &[&Item],
        strictly: bool,
    ) -> Option<Vec<f64>> {
        let first = if layer.first.is_some() { " Then comes the first picture of the set." } else { "" };
        let material = format!(
            "The first {} pictures are the user's inputs.{first} Judge the last picture.",
            task.inputs.len()
        );
        let pictures = task
            .inputs
            .iter()
            .map(|input| input.0.as_slice())
            .chain(layer.first)
            .chain([layer.output])
            .collect();
        let rubric = if strictly { rubrics::CHECKPOINT } else { rubrics::PICTURE };
        let scores = self
            .ask(Question {
                what: "a finished picture",
                request: &task.request,
                material,
                pictures,
                items: texts(items.iter().copied()),
                rubric,
            })
            .await?;
        Some(scores).filter(|scores| !strictly || scores.iter().all(|score| score.fract() == 0.0))
    }

    async fn plan(&self, task: &Task, layer: &Planning<'_>) -> Option<Vec<f64>> {
        let material = format!(
            "Its plan and its tools in order, as JSON: {}",
            json!({ "plan": layer.slots, "tools": layer.tools })
        );
        let items = vec![
            "The checkpoints cover all that the request asks",
            "The sub-tasks are coherent and well ordered",
            "The tools fit the task",
        ];
        self.ask(in_words("an agent's plan", task, material, items, rubrics::PLAN)).await
    }

    async fn compare(&self, task: &Task, attempts: &[(&Scores, Vec<Input<'_>>)]) -> Option<Vec<f64>> {
        let all = attempts.iter().map(|(_, inputs)| inputs.iter().map(given).collect_vec()).collect_vec();
        let distinct = shuffled(&all, task);
        if distinct.len() < 2 {
            return Some(vec![0.0; all.len()]);
        }
        let listed = distinct
            .iter()
            .zip(1..)
            .map(|(own, number)| format!("Attempt {number}: {}", json!(own)))
            .join("\n");
        let material =
            format!("A good input meets these: {}\n{listed}", json!(texts(&task.checklists.input)));
        let names =
            (1..=distinct.len()).map(|number| format!("Attempt {number}, beside the others")).collect_vec();
        let (what, items) =
            ("what several attempts gave an image model", names.iter().map(String::as_str).collect());
        merits(&all, &distinct, &self.ask(in_words(what, task, material, items, rubrics::COMPARISON)).await?)
    }

    async fn compare_pictures(
        &self,
        task: &Task,
        items: &[&Item],
        candidates: &[(f64, &Picture<'_>)],
    ) -> Option<Vec<f64>> {
        let all = candidates.iter().map(|(_, picture)| picture.output).collect_vec();
        let distinct = shuffled(&all, task);
        if !(2..=MAX_COMPARED).contains(&distinct.len()) {
            return Some(
                candidates.iter().map(|(score, _)| if distinct.len() > 1 { *score } else { 0.0 }).collect(),
            );
        }
        let material = format!(
            "Each picture is one attempt. A good one meets these: {}",
            json!(texts(items.iter().copied()))
        );
        let names =
            (1..=distinct.len()).map(|number| format!("Picture {number}, beside the others")).collect_vec();
        let question = in_words(
            "several pictures side by side",
            task,
            material,
            names.iter().map(String::as_str).collect(),
            rubrics::COMPARISON,
        );
        merits(
            &all,
            &distinct,
            &self.ask(Question { pictures: distinct.iter().map(|own| **own).collect(), ..question }).await?,
        )
    }
}
