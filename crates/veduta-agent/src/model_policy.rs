//! A language model as the policy.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use veduta_core::action::Call;
use veduta_core::event::{Halt, Move};
use veduta_core::evidence::{Blob, ImageId};
use veduta_core::ledger::Role;
use veduta_imaging::Encoded;
use veduta_models::chat::{Chat, Message, Reply, Request};
use veduta_models::{Calls, Error};

use crate::payments::{Purpose, halt_for};
use crate::surface::{Surface, schema_of_reply};
use crate::transcript::{self, Speaker, Told};
use crate::{Audience, Failure, Policy, Record, Run, interview, prompts};

pub const PREVIEW_EDGE: u32 = 768;
const MAX_TOKENS: u64 = 8192;
/// A small trained model that loses its place writes on to the limit.
const LEARNT_TOKENS: u64 = 1024;
/// After so many turns with no gain, the best page so far is delivered.
const PATIENCE: usize = 4;
const REMEMBERED_PREVIEWS: usize = 64;

impl Run {
    /// A picture as a policy is shown it.
    pub async fn preview(&self, image: ImageId) -> Result<Encoded, Failure> {
        self.harness.for_model(&self.episode.evidence.picture(image)?.blob, PREVIEW_EDGE).await
    }

    pub(crate) async fn ask_policy(
        &self,
        model: &dyn Chat,
        purpose: &str,
        request: &Request,
    ) -> Result<Reply, Failure> {
        Ok(self.ask(Role::Policy, model, &Purpose::of_turn(purpose), request).await?.map_err(halt)?)
    }
}

fn halt(error: Error) -> Halt {
    match error {
        Error::ContextFull(why) => {
            let remedy = "Nothing was cut to make it fit. Give the model a larger context, or resume with another --policy";
            Halt::Infrastructure(format!("the policy's context is full: {why}. {remedy}"))
        }
        error => halt_for(Role::Policy, error),
    }
}

pub struct ModelPolicy {
    model: Arc<dyn Chat>,
    /// Its attempts are meant to differ.
    samples: bool,
    /// Its server has turned a picture away.
    is_text_only: AtomicBool,
    previews: Mutex<HashMap<Blob, Encoded>>,
}

impl ModelPolicy {
    pub fn new(model: Arc<dyn Chat>) -> Self {
        Self { model, samples: false, is_text_only: AtomicBool::default(), previews: Mutex::default() }
    }

    /// At the server's own temperature, for a group of rollouts.
    pub fn sampling(model: Arc<dyn Chat>) -> Self {
        Self { samples: true, ..Self::new(model) }
    }

    async fn previews(&self, run: &Run, images: &[ImageId]) -> Result<Vec<Encoded>, Failure> {
        let mut previews = Vec::new();
        for image in images.iter().filter(|_| !self.is_text_only.load(Ordering::Relaxed)) {
            let blob = &run.episode.evidence.picture(*image)?.blob;
            let known = self.previews.lock().unwrap_or_else(PoisonError::into_inner).get(blob).cloned();
            let preview = match known {
                Some(preview) => preview,
                None => run.preview(*image).await?,
            };
            let mut remembered = self.previews.lock().unwrap_or_else(PoisonError::into_inner);
            if remembered.len() >= REMEMBERED_PREVIEWS {
                remembered.clear();
            }
            remembered.insert(blob.clone(), preview.clone());
            previews.push(preview);
        }
        Ok(previews)
    }

    async fn message(&self, run: &Run, told: Told) -> Result<Message, Failure> {
        Ok(match told.speaker {
            Speaker::Tool { ok } => Message::Result { text: told.text, ok },
            _ => Message::User { images: self.previews(run, &told.pictures).await?, text: told.text },
        })
    }

    /// The whole history, each turn exactly as the model has seen it before.
    async fn request(&self, run: &Run) -> Result<Request, Failure> {
        let (episode, mut request) = (&run.episode, Request { max_tokens: MAX_TOKENS, ..Request::default() });
        for told in transcript::opening(episode) {
            match told.speaker {
                Speaker::System => request.system = told.text,
                _ => request.messages.push(self.message(run, told).await?),
            }
        }
        let is_text_only = self.is_text_only.load(Ordering::Relaxed);
        for turn in episode.turns.iter().filter(|turn| turn.observation.is_some()) {
            let mut answer = transcript::answer(episode, turn);
            answer.retain(|told| told.pictures.is_empty() || !is_text_only);
            match &turn.played.reply {
                Some(reply) => request.messages.push(Message::Assistant(reply.clone())),
                // Another policy played this turn.
                None => {
                    let (Call { tool, arguments }, seen) = (&turn.played.call, &mut answer[0]);
                    (seen.speaker, seen.text) =
                        (Speaker::User, format!("Already called: {tool} {arguments}\n{}", seen.text));
                }
            }
            for told in answer {
                request.messages.push(self.message(run, told).await?);
            }
        }
        let greedy = (!self.samples).then_some(0.0);
        Ok(match self.model.calls().await {
            _ if episode.is_learnt() => {
                Request { temperature: greedy.or(Some(1.0)), max_tokens: LEARNT_TOKENS, ..request }
            }
            Calls::Tools | Calls::Learnt => Request { tools: prompts::tools(episode), ..request },
            Calls::Schema => {
                let surface = Surface::held(episode);
                let schema = Some(schema_of_reply(run, &surface).await?);
                Request { system: surface.instructions_with_calls(), schema, temperature: greedy, ..request }
            }
        })
    }
}

#[async_trait]
impl Policy for ModelPolicy {
    async fn audience(&self) -> Option<Audience> {
        Some(if self.model.calls().await == Calls::Learnt { Audience::Learnt } else { Audience::Newcomer })
    }

    async fn decide(&self, Record { run, .. }: Record<'_>) -> Result<Move, Failure> {
        if run.episode.turns_without_gain() >= PATIENCE {
            return Err(Halt::Stalled(PATIENCE).into());
        }
        if self.model.calls().await == Calls::Schema
            && !run.episode.is_learnt()
            && let Some(played) = interview::next(run, &*self.model).await?
        {
            return Ok(played);
        }
        let ask = async || {
            run.ask(Role::Policy, &*self.model, &Purpose::of_turn("policy"), &self.request(run).await?).await
        };
        let mut answer = ask().await?;
        if matches!(answer, Err(Error::TextOnly(_))) && !self.is_text_only.swap(true, Ordering::Relaxed) {
            answer = ask().await?;
        }
        let reply = answer.map_err(halt)?;
        // A reply that is the call itself holds no reasoning.
        let said = Some(reply.text)
            .filter(|text| reply.call.is_none() || !text.starts_with('{'))
            .unwrap_or_default();
        Ok(Move {
            call: reply.call.unwrap_or(Call { tool: String::new(), arguments: serde_json::Value::Null }),
            reasoning: [reply.reasoning, said].join("\n").trim().to_owned(),
            reply: Some(reply.message),
        })
    }
}
