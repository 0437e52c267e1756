//! A language model as the judge. Each layer is a call of its own, with no memory of the others.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::json;
use veduta_core::text::clip;
use veduta_imaging::Encoded;
use veduta_models::chat::{Chat, Request};

use super::{Input, Judge, Picture, Planning, Process, Scores};
use crate::task::{Item, Task};

static TOLD: std::sync::Once = std::sync::Once::new();
const EDGE: u32 = 1280;
const OUT_OF_TEN: (&str, f64) = ("from 0 (not met at all) to 10 (fully met)", 10.0);

pub struct Model(pub Arc<dyn Chat>);

pub struct Question<'a> {
    pub what: &'a str,
    pub request: &'a str,
    pub material: String,
    pub pictures: Vec<&'a [u8]>,
    pub items: Vec<&'a str>,
    /// In words, and its top.
    pub scale: (&'a str, f64),
}

fn texts<'a>(items: impl IntoIterator<Item = &'a Item>) -> Vec<&'a str> {
    items.into_iter().map(|item| item.text.as_str()).collect()
}

fn in_words<'a>(what: &'a str, task: &'a Task, material: String, items: Vec<&'a str>) -> Question<'a> {
    Question { what, request: &task.request, material, pictures: Vec::new(), items, scale: OUT_OF_TEN }
}

impl Model {
    /// One score from 0 to 1 for each item. A reply that misses one, repeats one or leaves the scale is no judgement.
    pub async fn ask(&self, question: Question<'_>) -> Option<Vec<f64>> {
        let Question { what, request, material, pictures, items, scale: (scale, top) } = question;
        if items.is_empty() {
            return Some(Vec::new());
        }
        let text = crate::render(
            "judge",
            include_str!("../../prompts/judge.md"),
            json!({ "what": what, "request": request, "material": material, "items": items, "scale": scale }),
        );
        let pictures: Option<Vec<Encoded>> = pictures
            .iter()
            .map(|bytes| Some(veduta_imaging::for_model(&veduta_imaging::decode(bytes).ok()?, EDGE)))
            .collect();
        let (reply, _) = self
            .0
            .complete(&Request::question(text, pictures?, 4096))
            .await
            .inspect_err(|why| TOLD.call_once(|| eprintln!("warning: the judge failed: {why}")))
            .ok()
            .filter(|(reply, _)| !reply.cut_off)?;
        let scores: Vec<f64> =
            serde_json::from_value(crate::object_in(&reply.text)?["scores"].take()).ok()?;
        (scores.len() == items.len() && scores.iter().all(|score| (0.0..=top).contains(score)))
            .then(|| scores.iter().map(|score| score / top).collect())
    }
}

fn given(layer: &Input) -> serde_json::Value {
    json!({ "prompts": layer.prompts, "references": layer.references.iter().map(|given| json!([given.picture.caption, given.text])).collect::<Vec<_>>() })
}

#[async_trait]
impl Judge for Model {
    async fn process(&self, task: &Task, layer: &Process<'_>) -> Option<Vec<f64>> {
        let steps: Vec<_> = layer
            .steps
            .iter()
            .map(|(call, seen)| json!({ "call": call, "result": clip(seen, 4000) }))
            .collect();
        let material = format!("Its steps, as JSON: {}", json!(steps));
        self.ask(in_words(
            "how an agent researched a picture",
            task,
            material,
            texts(&task.checklists.process),
        ))
        .await
    }

    async fn input(&self, task: &Task, layer: &Input<'_>, items: &[&Item]) -> Option<Vec<f64>> {
        let material = format!(
            "The pictures shown are its references. Its prompts and their captions, as JSON: {}",
            given(layer)
        );
        let (pictures, items) =
            (layer.references.iter().map(|given| given.bytes).collect(), texts(items.iter().copied()));
        self.ask(Question { pictures, ..in_words("what an image model was given", task, material, items) })
            .await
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
        let scale = if strictly { ("1 if it is met and 0 if it is not", 1.0) } else { OUT_OF_TEN };
        let scores = self
            .ask(Question {
                what: "a finished picture",
                request: &task.request,
                material,
                pictures,
                items: texts(items.iter().copied()),
                scale,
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
        self.ask(Question { scale: ("0, 1 or 2", 2.0), ..in_words("an agent's plan", task, material, items) })
            .await
    }

    async fn compare(&self, task: &Task, attempts: &[(&Scores, Vec<Input<'_>>)]) -> Option<Vec<f64>> {
        let all: Vec<Vec<_>> =
            attempts.iter().map(|(_, inputs)| inputs.iter().map(given).collect()).collect();
        let material = format!(
            "A good input meets these: {}\nThe attempts, as JSON: {}",
            json!(texts(&task.checklists.input)),
            json!(all)
        );
        let names: Vec<String> =
            (1..=attempts.len()).map(|number| format!("Attempt {number}, beside the others")).collect();
        let items = names.iter().map(String::as_str).collect();
        self.ask(in_words("what several attempts gave an image model", task, material, items)).await
    }
}
