//! A language model that plays in the compact profile, as a tiny trained policy does.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::json;
use veduta_agent::transcript::Told;
use veduta_agent::{Failure, Policy, Record};
use veduta_core::event::Move;
use veduta_models::chat::{Chat, Message, Request};

use super::compact;
use crate::transcript::Transcript;

const MAX_TOKENS: u64 = 128;

pub struct CompactPolicy(pub Arc<dyn Chat>);

async fn tell(record: Record<'_>, messages: &mut Vec<Message>, all: Vec<Told>) -> Result<(), Failure> {
    for told in all {
        let mut images = Vec::new();
        for image in told.pictures {
            images.push(record.preview(image).await?);
        }
        messages.push(Message::User { text: told.text, images });
    }
    Ok(())
}

#[async_trait]
impl Policy for CompactPolicy {
    async fn decide(&self, record: Record<'_>) -> Result<Move, Failure> {
        let (transcript, mut messages) = (Transcript { episode: record.episode, compact: true }, Vec::new());
        tell(record, &mut messages, transcript.opening()).await?;
        for turn in &record.episode.turns {
            messages
                .extend(turn.played.reply.iter().map(|reply| Message::Assistant(reply["message"].clone())));
            tell(record, &mut messages, transcript.answer(turn)).await?;
        }
        let request = Request { messages, max_tokens: MAX_TOKENS, ..Request::default() };
        let reply = record.ask(&*self.0, "policy", &request).await?;
        let kept = json!({ "compact": reply.text, "message": reply.message });
        Ok(Move { reply: Some(kept), ..compact::expand(record.episode, &reply.text) })
    }
}
