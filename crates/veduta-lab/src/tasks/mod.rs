//! Drawing tasks: balanced, verified against their sources, free of near-duplicates, and split by concept.

mod bank;
mod charts;
mod inputs;
mod library;
mod lookups;
mod outline;
mod route;
mod shape;
mod words;
mod writer;

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, bail};
pub use bank::Bank;
pub use library::Library;
pub use shape::{Shape, Suite};
use veduta_core::action::Claim;
use veduta_core::episode::Episode;
use veduta_core::evidence::PassageId;
use veduta_core::gate::Gate;
use veduta_models::chat::Chat;
use veduta_sources::Source;
use veduta_store::Scratch;
pub(crate) use words::Words;

use crate::sim::{self, Noise, Simulator};
use crate::task::{Hop, Split, Task};

/// Tries at one shape before a simpler one is settled for.
const TRIES: usize = 40;
/// Shapes that are tried before the source is called spent.
const SHAPES: usize = shape::MAX_HOPS + 8;

pub enum Ground {
    Simulator(Arc<sim::World>),
    Libraries(Vec<Library>),
}

pub struct Drawer {
    ground: Ground,
    suite: Suite,
    writer: Option<Arc<dyn Chat>>,
    /// The only split that is wanted.
    pub split: Option<Split>,
    seed: u64,
    random: fastrand::Rng,
    seen: HashSet<u64>,
    /// Hops already found in their sources; many tasks share them.
    verified: HashSet<u64>,
    drawn: usize,
    /// Tasks that were not answerable from their sources, or that the writer spoilt.
    pub rejected: usize,
}

/// Whether reading a hop's page, as an agent would, gives its answer. One that a page shows must pass the gate too.
async fn is_answerable(hop: &Hop, is_shown: bool, sources: &[Arc<dyn Source>]) -> bool {
    let (page, mut episode) =
        (if hop.source.contains("://") { &hop.source } else { &hop.subject }, Episode::default());
    for source in sources.iter().take(1) {
        let reading = source.read_page(page, std::slice::from_ref(&hop.label)).await;
        episode.evidence.passages.extend(reading.ok().flatten().unwrap_or_default().passages);
    }
    let Some(at) = episode.evidence.passages.iter().position(|passage| hop.is_in(passage)) else {
        return false;
    };
    let (value, source) = (Some(hop.answer.clone()), Some(PassageId::from_index(at).to_string()));
    let claim = Claim { label: hop.label.clone(), value, source, ..Claim::default() };
    !is_shown || Gate::new(&episode, []).check(&hop.subject, &claim).is_ok()
}

impl Drawer {
    pub fn new(ground: Ground, suite: Suite, writer: Option<Arc<dyn Chat>>, seed: u64) -> Self {
        let (random, seen, verified) = (crate::random(&[&"tasks", &seed]), HashSet::new(), HashSet::new());
        Self { ground, suite, writer, split: None, seed, random, seen, verified, drawn: 0, rejected: 0 }
    }

    /// `form` picks among the kinds of chart or link. It outlasts a try, so that those which few rows allow are not lost.
    async fn candidate(&mut self, shape: &Shape, form: u64) -> Option<Task> {
        let (task, sources) = match &self.ground {
            Ground::Simulator(world) => {
                let (noise, luck) = (Noise::default(), Arc::default());
                let simulator = Simulator { world: world.clone(), noise, pixels: false, seed: 0, luck };
                let family = self.suite.family(self.drawn).map(|number| crate::seed(&[&self.seed, &number]));
                let mut own = family.map(fastrand::Rng::with_seed);
                let task = sim::tasks::task(world, shape, own.as_mut().unwrap_or(&mut self.random));
                let family = family.map(|seed| format!("{seed:016x}"));
                (Task { family, ..task }, simulator.harness(Arc::new(Scratch::default())).sources)
            }
            Ground::Libraries(all) => {
                let fitting = all.iter().filter(|library| library.has(shape, self.suite)).collect::<Vec<_>>();
                let library = self.random.choice(fitting)?;
                (library.task(shape, form, &mut self.random).await?, library.harness.sources.clone())
            }
        };
        // The same retrievals toward the same pictures are the same task, in whatever words or language.
        let goals: String = task.checklists.picture.iter().map(|item| item.text.as_str()).collect();
        let key = crate::seed(&[&format!("{:?}", (&task.dag, &task.sources, &task.family)), &goals]);
        self.seen.insert(key).then_some(())?;
        for (at, hop) in task.dag.iter().enumerate() {
            let is_shown = task.pages.iter().any(|page| page.facts.contains(&at));
            let key = crate::seed(&[&hop.source, &hop.subject, &hop.label, &hop.answer, &is_shown]);
            if !self.verified.contains(&key) && !is_answerable(hop, is_shown, &sources).await {
                self.rejected += 1;
                return None;
            }
            self.verified.insert(key);
        }
        let withheld = self.suite.is_of_a_paper().then(|| "query".to_owned()).into_iter().collect();
        Some(Task { withheld, ..task })
    }

    /// The next of the suite, whichever its split. None if the source has no more.
    async fn draw(&mut self) -> Result<Option<Task>> {
        let (mut shape, mut spoilt) = (self.suite.shape(self.drawn), 0);
        if let Ground::Libraries(all) = &self.ground {
            shape.split = self.split.unwrap_or(shape.split);
            shape = library::fitted(shape, self.suite, all);
        }
        for round in 0..SHAPES {
            for attempt in 0..TRIES {
                let form =
                    crate::seed(&[&self.seed, &self.drawn, &round, &attempt.saturating_sub(TRIES / 2)]);
                let Some(task) = self.candidate(&shape, form).await else { continue };
                let written = match &self.writer {
                    Some(model) => writer::rewrite(&**model, task).await?,
                    None => Some(task),
                };
                if let Some(task) = written {
                    self.drawn += 1;
                    return Ok(Some(task));
                }
                (self.rejected, spoilt) = (self.rejected + 1, spoilt + 1);
                if spoilt == 5 {
                    bail!(
                        "the writing model gave five unusable tasks in a row; use a stronger one, or none for templates"
                    );
                }
            }
            shape = shape.simpler();
        }
        Ok(None)
    }

    pub async fn next(&mut self) -> Result<Task> {
        loop {
            match self.draw().await? {
                Some(task) if self.split.is_none_or(|split| split == task.split) => return Ok(task),
                Some(_) => {}
                // A small library may have few tasks to hold out, or none, and many to train on.
                None if self.split.is_none() && !self.suite.is_of_a_paper() => {
                    self.split = Some(Split::Train)
                }
                None => bail!(
                    "the source has no more than {} different tasks of this suite; ask for fewer, or use a larger source",
                    self.drawn
                ),
            }
        }
    }
}
