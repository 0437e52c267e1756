//! Putting one of `prompts/questions.toml` to the model.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use veduta_models::chat::{Message, Request};

use super::{Interview, Pause, Step};

const MAX_TOKENS: u64 = 1024;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Question {
    about: String,
    examples: Vec<(String, String)>,
}

static QUESTIONS: LazyLock<BTreeMap<String, Question>> = LazyLock::new(|| {
    toml::from_str(include_str!("../../prompts/questions.toml")).expect("the questions are valid")
});

/// What the model has been shown in this run, each with its answer.
#[derive(Default)]
pub struct Answers(Mutex<Vec<(String, String)>>);

impl Answers {
    fn all(&self) -> MutexGuard<'_, Vec<(String, String)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn count(&self) -> usize {
        self.all().len()
    }

    pub(super) fn since(&self, count: usize) -> String {
        self.all()[count..].iter().map(|(_, answer)| answer.split_whitespace().join(" ")).join("\n")
    }
}

impl Interview<'_> {
    pub(super) async fn ask<T: DeserializeOwned>(&self, name: &str, shown: String, schema: Value) -> Step<T> {
        let known = self.run.answers.all().iter().find(|(own, _)| *own == shown).map(|(_, own)| own.clone());
        let answer = match known {
            Some(answer) => answer,
            None => {
                let (question, user) = (&QUESTIONS[name], |text: &String| Message::User {
                    text: text.clone(),
                    images: Vec::new(),
                });
                let examples =
                    question.examples.iter().flat_map(|(shown, answer)| [user(shown), Message::said(answer)]);
                let request = Request {
                    system: question.about.clone(),
                    messages: examples.chain([user(&shown)]).collect(),
                    schema: Some(schema),
                    temperature: Some(0.0),
                    max_tokens: MAX_TOKENS,
                    ..Request::default()
                };
                let purpose =
                    format!("{name} {:x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(&shown));
                let answer = self.run.ask_policy(self.model, &purpose, &request).await?.text;
                self.run.answers.all().push((shown, answer.clone()));
                answer
            }
        };
        serde_json::from_str(&answer).map_err(|_| Pause::HandOver)
    }
}
