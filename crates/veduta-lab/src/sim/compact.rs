//! The profile for tiny policies: a few words an action, a few an observation, and ids in place of names.

use serde_json::{Value, json};
use veduta_core::action::{
    Call, Choice, Claim, Compose, Decision, Finish, Inspect, Item, Job, Layout, Paint, Plan, Reference,
    Reflect, SearchImages, SearchText, Slot,
};
use veduta_core::episode::{Episode, Turn};
use veduta_core::event::Move;
use veduta_core::evidence::{ImageId, Passage, PassageId, PictureKind};

use super::request::Wish;
use super::world::{FIGURE, RELATIONS};
use super::{Aspect, Scene};

pub const INSTRUCTIONS: &str = "find REF WORD | images REF | inspect REF IMAGES | compose IMAGE PASSAGE | plan WORDS ; after WORDS | \
    paint SLOT WORDS | fix SLOT IMAGE WORDS | accept IMAGE | finish IMAGES. Notes may come first, ending in a colon";

/// A passage's value, without its year.
pub fn value_of(passage: &Passage) -> &str {
    passage.fields.first().and_then(|field| field.text.split(' ').next()).unwrap_or_default()
}

struct Words<'a> {
    episode: &'a Episode,
    words: Vec<&'a str>,
}

impl Words<'_> {
    fn passage(&self, word: &str) -> Option<&Passage> {
        self.episode.evidence.passage(word.parse().ok()?).ok()
    }

    /// "q" is the name in the request, and a passage's id the name that it gives.
    fn name(&self) -> Option<String> {
        let first = *self.words.first()?;
        if first == "q" {
            Some(Wish::read(&self.episode.request).start)
        } else {
            Some(value_of(self.passage(first)?).to_owned())
        }
    }

    fn images(&self) -> Vec<ImageId> {
        self.words.iter().filter_map(|word| word.parse().ok()).collect()
    }

    /// The plain words, with each passage's value in place of its id.
    fn text(&self) -> String {
        let spelt = self
            .words
            .iter()
            .filter(|word| word.parse::<ImageId>().is_err())
            .map(|word| self.passage(word).map_or(*word, value_of));
        spelt.collect::<Vec<_>>().join(" ")
    }

    fn slot(&self, number: usize) -> Slot {
        let follows = self.words.contains(&"after");
        let claims = Scene::named_in(&self.text()).stated().map(|(aspect, value)| aspect.claim(value));
        let shown = self
            .images()
            .into_iter()
            .filter_map(|image| self.episode.evidence.picture(image).ok()?.subject.first())
            .map(|name| format!("It shows {name}"));
        let checkpoints = shown
            .chain(claims)
            .chain(follows.then(|| "The stripe matches the earlier picture's".to_owned()))
            .collect();
        Slot {
            id: number.to_string(),
            goal: self.text(),
            after: follows.then(|| "1".to_owned()).into_iter().collect(),
            checkpoints,
            size: None,
        }
    }

    fn job(mut self, is_edit: bool) -> Option<Job> {
        let slot = (!self.words.is_empty()).then(|| self.words.remove(0))?.to_owned();
        let mut images = self.images();
        let base = if is_edit { Some((!images.is_empty()).then(|| images.remove(0))?) } else { None };
        let references = images.into_iter().map(|image| Reference { image, role: None }).collect();
        Some(Job {
            slot,
            prompt: format!("{} {}", if is_edit { "Change to" } else { "Paint" }, self.text()),
            references,
            base,
            ..Job::default()
        })
    }
}

fn call(episode: &Episode, action: &str) -> Option<Call> {
    let (verb, rest) = action.trim().split_once(' ').unwrap_or((action.trim(), ""));
    let split = |text| Words { episode, words: str::split_whitespace(text).collect() };
    let words = split(rest);
    Some(match verb {
        "find" => {
            SearchText { queries: vec![format!("{} {}", words.name()?, words.words[1..].join(" "))] }.into()
        }
        "images" => SearchImages { queries: vec![words.name()?] }.into(),
        "inspect" => {
            Inspect { images: words.images(), question: format!("Does it show {}?", words.name()?) }.into()
        }
        "compose" => {
            let (source, passage) =
                words.words.iter().find_map(|word| Some((*word, words.passage(word)?)))?;
            let claim = Claim {
                label: FIGURE.0.into(),
                value: Some(value_of(passage).into()),
                source: Some(source.into()),
                ..Claim::default()
            };
            let item = Item {
                subject: passage.title.clone(),
                image: words.images().first().copied(),
                facts: vec![claim],
                ..Item::default()
            };
            Compose {
                layout: Some(Layout::Sheet),
                title: passage.title.clone(),
                items: vec![item],
                ..Compose::default()
            }
            .into()
        }
        "plan" => {
            Plan { slots: rest.split(';').zip(1..).map(|(part, number)| split(part).slot(number)).collect() }
                .into()
        }
        "paint" | "fix" => Paint { jobs: vec![words.job(verb == "fix")?] }.into(),
        "accept" => Reflect {
            decisions: words
                .images()
                .into_iter()
                .map(|image| Decision { image, decision: Choice::Accept, defects: Vec::new() })
                .collect(),
        }
        .into(),
        "finish" => Finish { images: words.images(), ..Finish::default() }.into(),
        _ => return None,
    })
}

/// An action as an ordinary move. One that cannot be read is a reply with no call in it.
pub fn expand(episode: &Episode, action: &str) -> Move {
    let (notes, bare) = action.rsplit_once(':').unwrap_or(("", action));
    let call = call(episode, bare).unwrap_or(Call { tool: String::new(), arguments: Value::Null });
    Move { call, reasoning: notes.trim().to_owned(), reply: Some(json!({ "compact": action })) }
}

/// Each word of a goal beside the draft's, and "no" where they differ: "three one no red red : ".
///
/// A policy from scratch learns to compare from these in a few hundred steps. From bare verdicts it does not.
pub fn comparison(goal: Scene, seen: Scene) -> String {
    let both = |own: Scene, other: Scene| Scene::from_fn(|aspect| other[aspect].and(own[aspect])).words();
    let (wanted, found) = (both(goal, seen), both(seen, goal));
    let pairs = wanted.split_whitespace().zip(found.split_whitespace());
    let notes: String = pairs
        .map(|(wanted, found)| format!("{wanted} {found} {}", if wanted == found { "" } else { "no " }))
        .collect();
    if notes.is_empty() { notes } else { notes + ": " }
}

pub fn action_of(turn: &Turn) -> Option<&str> {
    turn.played.reply.as_ref()?["compact"].as_str()
}

pub fn opening(episode: &Episode) -> String {
    let wish = Wish::read(&episode.request);
    let path = std::iter::once("q")
        .chain(wish.path.iter().map(|&relation| RELATIONS[relation].0))
        .collect::<Vec<_>>()
        .join(" ");
    let inputs = episode
        .inputs()
        .into_iter()
        .map(|image| format!("{image} {}", episode.evidence.pictures[image.index()].caption));
    let borrowed = wish
        .borrowed
        .iter()
        .map(|aspect| if *aspect == Aspect::Hat { "hats i2" } else { "style i3" }.to_owned());
    let parts = wish.pictures.iter().map(|scene| scene.words()).chain(inputs).chain(borrowed);
    std::iter::once(format!("{} {path}", if wish.pictures.is_empty() { "change" } else { "draw" }))
        .chain(parts)
        .collect::<Vec<_>>()
        .join(" ; ")
}

/// What a draft or carrier was said to look like.
pub fn description(episode: &Episode, image: ImageId) -> Option<&str> {
    let lead = format!("{image} shows: ");
    episode
        .turns
        .iter()
        .rev()
        .filter_map(|turn| turn.observation.as_ref())
        .find_map(|seen| seen.text.lines().find_map(|line| line.strip_prefix(&lead)))
}

pub fn observation(episode: &Episode, turn: &Turn) -> String {
    let Some(seen) = turn.observation.as_ref().filter(|seen| seen.ok) else { return "error".into() };
    let passage = |id: &PassageId| {
        let field = &episode.evidence.passages[id.index()].fields[0];
        let key = field.key.as_deref().unwrap_or_default();
        if key == FIGURE.0 {
            format!("{id} {}", field.text.replace(['(', ')'], ""))
        } else {
            format!("{id} {key}")
        }
    };
    let picture =
        |id: &ImageId| match (turn.played.call.tool.as_str(), episode.evidence.pictures[id.index()].kind) {
            ("inspect", _) => format!(
                "{id} {}",
                episode
                    .evidence
                    .inspections_of(*id)
                    .last()
                    .map_or(String::new(), |seen| seen.answer.replace(',', ""))
            ),
            ("finish", _) | (_, PictureKind::Found) => id.to_string(),
            _ => format!("{id} {}", description(episode, *id).unwrap_or_default()),
        };
    let parts: Vec<String> =
        seen.passages.iter().map(passage).chain(seen.pictures.iter().map(picture)).collect();
    if parts.is_empty() { "ok".into() } else { parts.join(" ; ") }
}
