//! What a policy is told, as chat messages. Exports and the environment API share it, so SFT and RL see one prompt.

use serde_json::{Value, json};
use veduta_agent::prompts;
use veduta_core::episode::{Episode, Turn};
use veduta_core::evidence::ImageId;

use crate::sim::compact;

pub struct Told {
    pub role: &'static str,
    pub text: String,
    pub pictures: Vec<ImageId>,
}

#[derive(Clone, Copy)]
pub struct Transcript<'a> {
    pub episode: &'a Episode,
    pub compact: bool,
}

fn told(role: &'static str, text: String, pictures: Vec<ImageId>) -> Told {
    Told { role, text, pictures }
}

impl Transcript<'_> {
    /// The simulator's tokens are not pictures.
    pub fn is_drawn(&self) -> bool {
        self.episode.settings.size.is_none_or(|size| size.height > 1)
    }

    fn shown(&self, pictures: &[ImageId]) -> Vec<ImageId> {
        if self.is_drawn() { pictures.to_vec() } else { Vec::new() }
    }

    pub fn opening(&self) -> Vec<Told> {
        let episode = self.episode;
        let inputs = if episode.assisted() { Vec::new() } else { self.shown(&episode.inputs()) };
        if self.compact {
            return vec![told("user", compact::opening(episode), inputs)];
        }
        vec![
            told("system", prompts::instructions(episode), Vec::new()),
            told("user", prompts::opening(episode), inputs),
        ]
    }

    /// What follows the policy's move. Pictures go in a user message, where every chat template takes them.
    pub fn answer(&self, turn: &Turn) -> Vec<Told> {
        let Some(seen) = &turn.observation else { return Vec::new() };
        let previews = self.shown(&seen.previews);
        if self.compact {
            return vec![told("user", compact::observation(self.episode, turn), previews)];
        }
        let role = if turn.played.call.tool.is_empty() { "user" } else { "tool" };
        let mut messages = vec![told(role, seen.text.clone(), Vec::new())];
        messages.extend((!previews.is_empty()).then(|| told("user", prompts::previews(&previews), previews)));
        messages
    }

    /// Every part has every key with one type, since Arrow takes its columns' types from the first rows.
    pub fn message(&self, told: &Told) -> Value {
        if self.compact && !self.is_drawn() {
            return json!({ "role": told.role, "content": told.text });
        }
        let parts = told.pictures.iter().map(|_| json!({ "type": "image", "text": null }));
        let parts: Vec<Value> = parts.chain([json!({ "type": "text", "text": told.text })]).collect();
        json!({ "role": told.role, "content": parts })
    }

    /// None for a move that was not made in this profile.
    fn reply(&self, turn: &Turn) -> Option<Value> {
        let (call, reasoning) = (&turn.played.call, &turn.played.reasoning);
        let text = if self.compact { compact::action_of(turn)? } else { reasoning };
        let mut reply = self.message(&told("assistant", text.to_owned(), Vec::new()));
        if !self.compact {
            let function = json!({ "name": call.tool, "arguments": call.arguments.to_string() });
            reply["tool_calls"] = json!([{ "type": "function", "function": function }]);
        }
        Some(reply)
    }

    /// The messages that the policy saw and wrote, and the pictures among them.
    pub fn whole(&self) -> Option<(Vec<Value>, Vec<ImageId>)> {
        let (mut messages, mut pictures) = (Vec::new(), Vec::new());
        let mut tell = |messages: &mut Vec<Value>, all: Vec<Told>| {
            messages.extend(all.iter().map(|told| self.message(told)));
            pictures.extend(all.into_iter().flat_map(|told| told.pictures));
        };
        tell(&mut messages, self.opening());
        let turns: Vec<&Turn> = self.episode.turns.iter().filter(|turn| turn.observation.is_some()).collect();
        for (turn, number) in turns.iter().zip(1..) {
            messages.push(self.reply(turn)?);
            if !self.compact || number < turns.len() {
                tell(&mut messages, self.answer(turn));
            }
        }
        Some((messages, pictures))
    }
}
