//! An episode as chat messages, for exports and the environment API.

use serde_json::{Value, json};
use veduta_agent::transcript::{self, Speaker, Told};
use veduta_core::episode::{Episode, Turn};
use veduta_core::evidence::ImageId;

use crate::sim::compact;

#[derive(Clone, Copy)]
pub struct Transcript<'a> {
    pub episode: &'a Episode,
    pub compact: bool,
}

/// The compact profile says it all in one message, in its own words.
fn compacted(text: String, all: Vec<Told>) -> Vec<Told> {
    vec![Told {
        speaker: Speaker::User,
        text,
        pictures: all.into_iter().flat_map(|told| told.pictures).collect(),
    }]
}

impl Transcript<'_> {
    pub fn opening(&self) -> Vec<Told> {
        let all = transcript::opening(self.episode);
        if self.compact { compacted(compact::opening(self.episode), all) } else { all }
    }

    pub fn answer(&self, turn: &Turn) -> Vec<Told> {
        let all = transcript::answer(self.episode, turn);
        if self.compact && !all.is_empty() {
            compacted(compact::observation(self.episode, turn), all)
        } else {
            all
        }
    }

    /// Every part has every key with one type, since Arrow takes its columns' types from the first rows.
    fn written(&self, role: &str, text: &str, pictures: usize) -> Value {
        if self.compact && self.episode.settings.hides_pictures {
            return json!({ "role": role, "content": text });
        }
        let parts = std::iter::repeat_n(json!({ "type": "image", "text": null }), pictures);
        json!({ "role": role, "content": parts.chain([json!({ "type": "text", "text": text })]).collect::<Vec<_>>() })
    }

    pub fn message(&self, told: &Told) -> Value {
        let role = match told.speaker {
            Speaker::System => "system",
            Speaker::User => "user",
            Speaker::Tool { .. } => "tool",
        };
        self.written(role, &told.text, told.pictures.len())
    }

    /// Whether its calls are words in a reply, with no list of tools.
    pub fn is_plain(&self) -> bool {
        self.compact || self.episode.is_learnt()
    }

    /// None for a move that was not made in this profile.
    fn reply(&self, turn: &Turn) -> Option<Value> {
        let (call, reasoning) = (&turn.played.call, &turn.played.reasoning);
        if self.is_plain() {
            let text = if self.compact {
                compact::action_of(turn)?.to_owned()
            } else {
                transcript::as_text(&turn.played)
            };
            return Some(self.written("assistant", &text, 0));
        }
        let mut reply = self.written("assistant", reasoning, 0);
        let function = json!({ "name": call.tool, "arguments": call.arguments.to_string() });
        reply["tool_calls"] = json!([{ "type": "function", "function": function }]);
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
            if !self.is_plain() || number < turns.len() {
                tell(&mut messages, self.answer(turn));
            }
        }
        Some((messages, pictures))
    }
}
