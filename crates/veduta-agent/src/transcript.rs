//! What a policy is told, turn by turn. A live model, the environment and exports all take it from here.

use itertools::Itertools;
use veduta_core::episode::{Episode, Turn};
use veduta_core::event::Move;
use veduta_core::evidence::ImageId;

use crate::prompts;
use crate::surface::as_reply;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Speaker {
    System,
    User,
    /// The answer to a call, and whether that ran.
    Tool {
        ok: bool,
    },
}

#[derive(Debug, Clone)]
pub struct Told {
    pub speaker: Speaker,
    pub text: String,
    pub pictures: Vec<ImageId>,
}

fn shown(episode: &Episode, pictures: &[ImageId]) -> Vec<ImageId> {
    if episode.settings.hides_pictures { Vec::new() } else { pictures.to_vec() }
}

pub fn opening(episode: &Episode) -> Vec<Told> {
    let system =
        Told { speaker: Speaker::System, text: prompts::instructions(episode), pictures: Vec::new() };
    let pictures = if episode.assisted() { Vec::new() } else { shown(episode, &episode.inputs()) };
    let request = Told { speaker: Speaker::User, text: prompts::opening(episode), pictures };
    Some(system).filter(|own| !own.text.is_empty()).into_iter().chain([request]).collect()
}

/// What follows the policy's move. Pictures go in a user message, where every provider and template takes them.
pub fn answer(episode: &Episode, turn: &Turn) -> Vec<Told> {
    let Some(seen) = &turn.observation else { return Vec::new() };
    let is_call = !turn.played.call.tool.is_empty() && !episode.is_learnt();
    let speaker = if is_call { Speaker::Tool { ok: seen.ok } } else { Speaker::User };
    let pictures = shown(episode, &seen.previews);
    let previews = (!pictures.is_empty()).then(|| Told {
        speaker: Speaker::User,
        text: format!("Previews: {}.", pictures.iter().join(", ")),
        pictures,
    });
    [Told { speaker, text: seen.text.clone(), pictures: Vec::new() }].into_iter().chain(previews).collect()
}

/// A move as a policy that has learnt the tools writes it: its reasoning, and then `tool({…})`.
pub fn as_text(played: &Move) -> String {
    let Move { call, reasoning, .. } = played;
    // A model's own words already hold its call.
    if call.tool.is_empty() || veduta_models::chat::call_in_text(reasoning).is_some() {
        return reasoning.clone();
    }
    format!("{reasoning}\n{}({})", call.tool, as_reply(call)["arguments"]).trim_start().to_owned()
}
