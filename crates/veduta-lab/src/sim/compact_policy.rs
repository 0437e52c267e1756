//! A language model that plays in the compact profile, as a tiny trained policy does.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::json;
use veduta_agent::transcript::Told;
use veduta_agent::{Failure, Policy, Run};
use veduta_core::event::Move;
use veduta_models::chat::{Chat, Message, Request};

use super::compact;
use crate::transcript::Transcript;

const MAX_TOKENS: u64 = 128;

pub struct CompactPolicy(pub Arc<dyn Chat>);

async fn tell(run: &Run, messages: &mut Vec<Message>, all: Vec<Told>) -> Result<(), Failure> {
    for told in all {
        let mut images = Vec::new();
        for image in told.pictures {
            images.push(run.preview(image).await?);
        }
        messages.push(Message::User { text: told.text, images });
    }
    Ok(())
}

#[async_trait]
impl Policy for CompactPolicy {
    async fn decide(&self, run: &Run) -> Result<Move, Failure> {
        let (transcript, mut messages) = (Transcript { episode: &run.episode, compact: true }, Vec::new());
        tell(run, &mut messages, transcript.opening()).await?;
        for turn in &run.episode.turns {
            messages
                .extend(turn.played.reply.iter().map(|reply| Message::Assistant(reply["message"].clone())));
            tell(run, &mut messages, transcript.answer(turn)).await?;
        }
        let request = Request { messages, max_tokens: MAX_TOKENS, ..Request::default() };
        let reply = run.ask_policy(&*self.0, "policy", &request).await?;
        let kept = json!({ "compact": reply.text, "message": reply.message });
        Ok(Move { reply: Some(kept), ..compact::expand(&run.episode, &reply.text) })
    }
}
