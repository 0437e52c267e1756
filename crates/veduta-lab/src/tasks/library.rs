//! One source that tasks are drawn from, and what it allows.

use std::sync::Arc;

use anyhow::Result;
use veduta_agent::Harness;
use veduta_core::text::Language;
use veduta_sources::tables::{Reach, Tables};

use super::words::Words;
use super::{Bank, Shape, Suite, charts, inputs, lookups};
use crate::task::{Split, Task, World};

pub struct Library {
    pub(super) harness: Arc<Harness>,
    pub(super) tables: Tables,
    pub(super) bank: Bank,
    world: World,
    /// The split that all of it is in. Otherwise its concepts and its charts are shared out.
    split: Option<Split>,
    seed: u64,
    /// Whether it has two labels that English can say, and that Chinese can.
    speaks: [bool; 2],
}

impl Library {
    /// `seed` fixes what is held out.
    pub fn open(world: World, harness: Arc<Harness>, split: Option<Split>, seed: u64) -> Result<Self> {
        let tables = Tables::of(&harness.sources, Reach::FilesAndPages)?;
        let bank = Bank::of_tables(&tables);
        Ok(Self::new(world, harness, tables, bank, split, seed))
    }

    pub fn of_the_web(harness: Arc<Harness>, bank: Bank, seed: u64) -> Self {
        Self::new(World::Open, harness, Tables::default(), bank, None, seed)
    }

    fn new(
        world: World,
        harness: Arc<Harness>,
        tables: Tables,
        mut bank: Bank,
        split: Option<Split>,
        seed: u64,
    ) -> Self {
        match split {
            Some(split) => bank.concepts.iter_mut().for_each(|concept| concept.split = split),
            None => bank.hold_out(seed),
        }
        let speaks = [Language::English, Language::Chinese].map(|language| {
            let columns = tables.list.iter().flat_map(|table| &table.columns).map(|column| &column.name);
            let facts = bank.concepts.iter().flat_map(|concept| &concept.facts).map(|fact| &fact.label);
            let words = Words::new(language, 0);
            columns.chain(facts).filter(|label| words.label(label).is_some()).nth(1).is_some()
        });

        Self { harness, tables, bank, world, split, seed, speaks }
    }

    pub fn is_usable(&self) -> bool {
        self.speaks.contains(&true) && (!self.tables.list.is_empty() || self.bank.concepts.len() > 1)
    }

    pub(super) fn has(&self, shape: &Shape, suite: Suite) -> bool {
        let has_kind = match shape.is_chart {
            true => !self.tables.list.is_empty() && !suite.is_of_a_paper(),
            false => {
                !self.bank.concepts.is_empty()
                    && suite != Suite::Charts
                    && (!self.bank.kinds_of_link.is_empty() || shape.hops == 1)
            }
        };
        has_kind
            && self.speaks[usize::from(shape.chinese)]
            && self.split.is_none_or(|split| split == shape.split)
    }

    /// A chart is held out by the columns that it draws.
    pub(super) fn split_of(&self, columns: &str) -> Split {
        let is_held_out = crate::random(&[&"split", &self.seed, &columns]).u8(..5) == 0;
        self.split.unwrap_or(if is_held_out { Split::HeldOut } else { Split::Train })
    }

    pub(super) async fn task(&self, shape: &Shape, form: u64, random: &mut fastrand::Rng) -> Option<Task> {
        let mut words =
            Words::new(if shape.chinese { Language::Chinese } else { Language::English }, random.u64(..));
        let mut outline = match shape.is_chart {
            true => charts::outline(self, shape, form, &mut words)?,
            false => lookups::outline(self, shape, form, &mut words).await?,
        };
        let inputs = inputs::for_edit(self, &mut outline, shape, &mut words).await?;
        Some(Task { world: self.world.clone(), split: shape.split, ..outline.into_task(inputs, &mut words) })
    }
}

/// The shape that is most like the one wanted, of those that some library has.
pub fn fitted(shape: Shape, suite: Suite, all: &[Library]) -> Shape {
    let changes = itertools::iproduct!(
        [shape.is_chart, !shape.is_chart],
        [shape.chinese, !shape.chinese],
        [shape.hops, 1]
    );
    let mut shapes = changes.map(|(is_chart, chinese, hops)| Shape { is_chart, chinese, hops, ..shape });
    shapes.find(|shape| all.iter().any(|library| library.has(shape, suite))).unwrap_or(shape)
}
