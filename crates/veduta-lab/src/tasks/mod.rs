//! Drawing tasks: balanced, verified against their sources, free of near-duplicates, and split by concept.

mod bank;
mod templates;
mod writer;

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, bail};
pub use bank::Bank;
use veduta_core::text::contains_phrase;
use veduta_models::chat::Chat;
use veduta_sources::Source;
use veduta_store::Scratch;

use crate::sim::{self, Noise, Simulator};
use crate::task::{Split, Task, World};

const MAX_HOPS: usize = 6;
/// Tries at one shape before a simpler one is settled for, and at all shapes before the source is called spent.
const TRIES: usize = 40;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Suite {
    /// Every kind and depth, a fifth of them held out.
    #[default]
    Mixed,
    /// One picture, one or two hops, in English: for tiny policies.
    Easy,
    /// Held out. Half edits, half Chinese, 94% of five hops or more, 69% of edits with several inputs.
    Webench,
    /// Held out. A third each of single pictures, sets and edits.
    Vcr,
}

/// What kind of task is wanted.
#[derive(Debug, Clone, Copy)]
pub struct Shape {
    pub hops: usize,
    pub count: usize,
    /// More than none makes it an edit.
    pub inputs: usize,
    pub chinese: bool,
    pub domain: usize,
    pub split: Split,
}

impl Suite {
    fn shape(self, index: usize) -> Shape {
        // Spreads a share evenly over the positions.
        let in_share = |at: usize, percent: usize| (at + 1) * percent / 100 > at * percent / 100;
        let split = if index % 5 == 4 { Split::HeldOut } else { Split::Train };
        let by_kind = |hops, split| Shape {
            hops,
            count: if index % 3 == 1 { 2 + index / 36 % 3 } else { 1 },
            inputs: if index % 3 == 2 { 1 + index / 36 % 3 } else { 0 },
            chinese: index / 3 % 2 == 1,
            domain: index / 3 + index / 24,
            split,
        };
        match self {
            Self::Mixed => by_kind(1 + index / 6 % MAX_HOPS, split),
            Self::Easy => {
                Shape { hops: 1 + index % 2, count: 1, inputs: 0, chinese: false, domain: index / 2, split }
            }
            Self::Vcr => by_kind(1 + index / 6 % 2, Split::HeldOut),
            Self::Webench => Shape {
                hops: if in_share(index, 6) { 4 } else { 5 + index / 32 % 2 },
                count: 1,
                inputs: if index.is_multiple_of(2) {
                    0
                } else if in_share(index / 2, 69) {
                    2 + index / 4 % 2
                } else {
                    1
                },
                chinese: index / 2 % 2 == 1,
                domain: index / 4 + index % 4 * 2,
                split: Split::HeldOut,
            },
        }
    }
}

pub enum Ground {
    Simulator(Arc<sim::World>),
    Real { bank: Bank, source: Arc<dyn Source>, world: World },
}

pub struct Drawer {
    ground: Ground,
    suite: Suite,
    writer: Option<Arc<dyn Chat>>,
    random: fastrand::Rng,
    seen: HashSet<u64>,
    /// Hops already found in their sources; many tasks share them.
    verified: HashSet<u64>,
    drawn: usize,
    /// Tasks that were not answerable from their sources, or that the writer spoilt.
    pub rejected: usize,
}

/// Whether reading each hop's page, as an agent would, gives its answer.
async fn is_answerable(task: &Task, source: &dyn Source, verified: &mut HashSet<u64>) -> bool {
    for hop in &task.dag {
        let key = crate::seed(&[&hop.source, &hop.subject, &hop.label, &hop.answer]);
        if verified.contains(&key) {
            continue;
        }
        let page = if hop.source.contains("://") { &hop.source } else { &hop.subject };
        let reading =
            source.read_page(page, std::slice::from_ref(&hop.label)).await.ok().flatten().unwrap_or_default();
        if !reading
            .passages
            .iter()
            .any(|passage| passage.is_about(&hop.subject) && contains_phrase(&passage.text(), &hop.answer))
        {
            return false;
        }
        verified.insert(key);
    }
    true
}

impl Drawer {
    pub fn new(ground: Ground, suite: Suite, writer: Option<Arc<dyn Chat>>, seed: u64) -> Self {
        Self {
            ground,
            suite,
            writer,
            random: crate::random(&[&"tasks", &seed]),
            seen: HashSet::new(),
            verified: HashSet::new(),
            drawn: 0,
            rejected: 0,
        }
    }

    async fn candidate(&mut self, shape: &Shape) -> Option<Task> {
        let (task, source) = match &self.ground {
            Ground::Simulator(world) => {
                let simulator = Simulator {
                    world: world.clone(),
                    noise: Noise::default(),
                    pixels: false,
                    seed: 0,
                    luck: Arc::default(),
                };
                (
                    sim::tasks::task(world, shape, &mut self.random),
                    simulator.harness(Arc::new(Scratch::default())).sources.remove(0),
                )
            }
            Ground::Real { bank, source, world } => (
                Task {
                    world: world.clone(),
                    ..templates::task(bank, &**source, shape, &mut self.random).await?
                },
                source.clone(),
            ),
        };
        // The same retrievals toward the same pictures are the same task, in whatever words or language.
        let goals =
            task.checklists.picture.iter().map(|item| item.text.as_str()).collect::<Vec<_>>().concat();
        self.seen.insert(crate::seed(&[&format!("{:?}", task.dag), &goals])).then_some(())?;
        let is_sound = is_answerable(&task, &*source, &mut self.verified).await;
        self.rejected += usize::from(!is_sound);
        is_sound.then_some(task)
    }

    pub async fn next(&mut self) -> Result<Task> {
        let mut shape = self.suite.shape(self.drawn);
        let mut spoilt = 0;
        for attempt in 1..=TRIES * (MAX_HOPS + 2) {
            if let Some(task) = self.candidate(&shape).await {
                let written = match &self.writer {
                    Some(model) => writer::rewrite(&**model, task).await?,
                    None => Some(task),
                };
                if let Some(task) = written {
                    self.drawn += 1;
                    return Ok(task);
                }
                (self.rejected, spoilt) = (self.rejected + 1, spoilt + 1);
                if spoilt == 5 {
                    bail!(
                        "the writing model gave five unusable tasks in a row; use a stronger one, or none for templates"
                    );
                }
            }
            // A small source has no long chains, or no pictures to edit.
            if attempt % TRIES == 0 {
                shape = if shape.hops > 1 {
                    Shape { hops: shape.hops - 1, ..shape }
                } else {
                    Shape { inputs: 0, count: 1, ..shape }
                };
            }
        }
        bail!(
            "the source has no more than {} different tasks of this suite; ask for fewer, or use a larger source",
            self.drawn
        )
    }
}
