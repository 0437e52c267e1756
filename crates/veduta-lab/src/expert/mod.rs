//! A scripted teacher for tasks from real sources. It follows the task's plan, and writes only names that it has been shown.

mod habit;
mod painting;
mod research;

use std::sync::Arc;

use async_trait::async_trait;
pub use habit::Habit;
use itertools::Itertools;
use veduta_agent::{Failure, Policy, Record};
use veduta_core::action::{Call, Finish};
use veduta_core::episode::Episode;
use veduta_core::event::{Move, Observation};
use veduta_core::evidence::ImageId;
use veduta_core::text::Language;

use crate::task::Task;
use crate::tasks::Words;

pub struct Expert {
    pub task: Arc<Task>,
    pub habit: Habit,
}

/// What is known so far, or else the next move.
type Step<T> = Result<T, Box<Move>>;

/// One turn's walk through the whole script, which ends at the first call that has not been made.
struct Script<'a> {
    task: &'a Task,
    habit: Habit,
    episode: &'a Episode,
}

impl Script<'_> {
    fn has(&self, tool: &str) -> bool {
        self.episode.tools().contains(&tool)
    }

    fn words(&self) -> Words {
        Words::new(if self.task.language == "zh" { Language::Chinese } else { Language::English }, 0)
    }

    fn note(&self, rule: &str, title: &str) -> String {
        self.words().set("title", title).say(rule)
    }

    /// The first move opens with what was understood, and how it will be made.
    fn play(&self, call: impl Into<Call>, note: String) -> Box<Move> {
        let (call, page, mut words) = (call.into(), &self.task.pages[0], self.words());
        if !self.episode.turns.is_empty() {
            return Box::new(Move { call, reasoning: note, reply: None });
        }
        // A title may be a name that is yet to be found.
        let labels: Vec<String> =
            page.facts.iter().filter_map(|at| words.label(&self.task.dag[*at].label)).collect();
        let asked = if labels.is_empty() {
            page.title.clone()
        } else {
            words.list(&labels.into_iter().unique().collect_vec())
        };
        let thought = match self.task.hops {
            0 => veduta_agent::layout_name(page.layouts[0]),
            1 => words.say("expert.by_name"),
            _ => words.say("expert.by_hops"),
        };
        let later = ["compose", "paint"].into_iter().filter(|tool| self.has(tool) && *tool != call.tool);
        let tools = [call.tool.as_str()]
            .into_iter()
            .chain(later)
            .collect::<Vec<_>>()
            .join(words.language.pick(", ", "、"));
        let reasoning =
            words.set("title", asked).set("thought", thought).set("tools", tools).say("expert.opening");
        Box::new(Move { call, reasoning, reply: None })
    }

    fn give_up(&self) -> Box<Move> {
        self.play(Finish { message: Some(self.note("expert.stuck", "")), ..Finish::default() }, String::new())
    }

    /// What a call gave, once it has been made.
    fn seen(&self, call: impl Into<Call>, note: String) -> Step<&Observation> {
        let call = call.into();
        let made = self.episode.turns.iter().find(|turn| turn.played.call == call);
        made.and_then(|turn| turn.observation.as_ref()).ok_or_else(|| self.play(call, note))
    }

    /// The same, for a call that must not be refused.
    fn taken(&self, call: impl Into<Call>, note: String) -> Step<&Observation> {
        Some(self.seen(call, note)?).filter(|seen| seen.ok).ok_or_else(|| self.give_up())
    }

    fn pictures(&self) -> Step<Vec<ImageId>> {
        let gathered = self.task.pages.iter().map(|page| self.gather(page)).collect::<Step<Vec<_>>>()?;
        match self.habit {
            Habit::ReturnsInput => Ok(self
                .episode
                .inputs()
                .into_iter()
                .chain(gathered.iter().flat_map(|own| own.pictures.clone()))
                .take(self.task.count)
                .collect()),
            _ if self.episode.settings.has_painter && self.habit != Habit::ReturnsCarrier => {
                self.paint(gathered)
            }
            _ => Ok(gathered.iter().filter_map(|own| own.carrier).collect()),
        }
    }
}

#[async_trait]
impl Policy for Expert {
    async fn decide(&self, Record { episode, .. }: Record<'_>) -> Result<Move, Failure> {
        let script = Script { task: &self.task, habit: self.habit, episode };
        let finish = |images: Vec<ImageId>| {
            let pages = images
                .iter()
                .flat_map(|image| episode.parts(*image))
                .filter_map(|part| episode.carrier(part));
            let is_sound = pages.map(|page| episode.faults_of(page)).sum::<usize>() == 0;
            let note = script.note(if is_sound { "expert.passed" } else { "expert.failed" }, "");
            if images.is_empty() {
                script.give_up()
            } else {
                script.play(Finish { images, ..Finish::default() }, note)
            }
        };
        Ok(*script.pictures().map_or_else(|next| next, finish))
    }
}
