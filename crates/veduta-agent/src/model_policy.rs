//! A language model as the policy.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use veduta_core::action::Call;
use veduta_core::event::{Halt, Move};
use veduta_core::evidence::{Blob, ImageId};
use veduta_core::ledger::Role;
use veduta_imaging::Encoded;
use veduta_models::Error;
use veduta_models::chat::{Chat, Message, Reply, Request};

use crate::till::halt_for;
use crate::{Failure, Policy, Run, prompts};

pub const PREVIEW_EDGE: u32 = 768;
const MAX_TOKENS: u64 = 8192;
const REMEMBERED_PREVIEWS: usize = 64;

impl Run {
    /// A picture as a policy is shown it.
    pub async fn preview(&self, image: ImageId) -> Result<Encoded, Failure> {
        self.harness.for_model(&self.episode.evidence.picture(image)?.blob, PREVIEW_EDGE).await
    }

    pub async fn ask_policy(&self, model: &dyn Chat, request: &Request) -> Result<Reply, Failure> {
        Ok(self.ask(Role::Policy, model, "policy", request).await?.map_err(|error| match error {
            Error::ContextFull(why) => {
                let remedy = "Nothing was cut to make it fit. Give the model a larger context, or resume with another --policy";
                Halt::Infrastructure(format!("the policy's context is full: {why}. {remedy}"))
            }
            error => halt_for(Role::Policy, error),
        })?)
    }
}

pub struct ModelPolicy {
    model: Arc<dyn Chat>,
    previews: Mutex<HashMap<Blob, Encoded>>,
}

impl ModelPolicy {
    pub fn new(model: Arc<dyn Chat>) -> Self {
        Self { model, previews: Mutex::default() }
    }

    async fn previews(&self, run: &Run, images: &[ImageId]) -> Result<Vec<Encoded>, Failure> {
        let mut previews = Vec::new();
        for image in images {
            let blob = &run.episode.evidence.picture(*image)?.blob;
            // The simulator's tokens are told in words instead.
            if run.harness.narrator.is_some() && run.episode.evidence.picture(*image)?.height == 1 {
                continue;
            }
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

    /// The whole history, each turn exactly as the model has seen it before.
    async fn request(&self, run: &Run) -> Result<Request, Failure> {
        let episode = &run.episode;
        let seen = if episode.assisted() { Vec::new() } else { episode.inputs() };
        let mut messages =
            vec![Message::User { text: prompts::opening(episode), images: self.previews(run, &seen).await? }];
        for turn in &episode.turns {
            let Some(observation) = &turn.observation else { continue };
            match &turn.played.reply {
                Some(reply) => messages.extend([
                    Message::Assistant(reply.clone()),
                    Message::Result { text: observation.text.clone(), ok: observation.ok },
                ]),
                // Another policy played this turn.
                None => {
                    let Call { tool, arguments } = &turn.played.call;
                    messages.push(Message::User {
                        text: format!("Already called: {tool} {arguments}\n{}", observation.text),
                        images: Vec::new(),
                    });
                }
            }
            let images = self.previews(run, &observation.previews).await?;
            if !images.is_empty() {
                messages.push(Message::User { text: prompts::previews(&observation.previews), images });
            }
        }
        Ok(Request {
            system: prompts::instructions(episode),
            messages,
            tools: prompts::tools(episode),
            max_tokens: MAX_TOKENS,
        })
    }
}

#[async_trait]
impl Policy for ModelPolicy {
    async fn decide(&self, run: &Run) -> Result<Move, Failure> {
        let reply = run.ask_policy(&*self.model, &self.request(run).await?).await?;
        Ok(Move {
            call: reply.call.unwrap_or(Call { tool: String::new(), arguments: serde_json::Value::Null }),
            reasoning: [reply.reasoning, reply.text].join("\n").trim().to_owned(),
            reply: Some(reply.message),
        })
    }
}
