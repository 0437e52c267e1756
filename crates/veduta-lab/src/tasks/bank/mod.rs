//! A source's concepts, with their facts and their typed links.

mod crawled;
mod tabled;

use std::collections::{HashMap, VecDeque};

use itertools::Itertools;
use veduta_core::quantity::Quantity;

use crate::task::Split;

const MAX_VALUE_CHARS: usize = 30;
const HELD_OUT_SHARE: f64 = 0.25;

pub struct Fact {
    /// Its column, or what its source calls it.
    pub label: String,
    pub value: String,
    pub quantity: Option<Quantity>,
}

pub struct Link {
    pub label: String,
    /// Each concept that it lists, with its name as written there. Every entry of the list is a concept.
    pub targets: Vec<(usize, String)>,
}

#[derive(Default)]
pub struct Concept {
    pub name: String,
    pub chinese: Option<String>,
    /// Its table and that table's column of names, where it is a row of one.
    pub row_of: Option<(String, String)>,
    pub domain: String,
    pub source: String,
    pub facts: Vec<Fact>,
    pub links: Vec<Link>,
    pub split: Split,
}

impl Concept {
    pub fn fact(&self, label: &str) -> Option<&Fact> {
        self.facts.iter().find(|fact| fact.label == label)
    }
}

pub struct Bank {
    pub concepts: Vec<Concept>,
    /// The labels of each domain's links.
    pub kinds_of_link: HashMap<String, Vec<String>>,
}

impl Bank {
    fn new(concepts: Vec<Concept>) -> Self {
        let links = concepts
            .iter()
            .flat_map(|own| own.links.iter().map(|link| (own.domain.clone(), link.label.clone())));
        Self { kinds_of_link: links.unique().into_group_map(), concepts }
    }

    /// Holds out whole neighbourhoods, so that both splits keep chains of links.
    pub fn hold_out(&mut self, seed: u64) {
        let mut starts: Vec<usize> = (0..self.concepts.len()).collect();
        crate::random(&[&"split", &seed]).shuffle(&mut starts);
        let mut left = (self.concepts.len() as f64 * HELD_OUT_SHARE).ceil() as usize;
        let mut queue = VecDeque::new();
        while let Some(next) = queue.pop_front().or_else(|| starts.pop()).filter(|_| left > 0) {
            if std::mem::replace(&mut self.concepts[next].split, Split::HeldOut) == Split::Train {
                left -= 1;
                queue.extend(
                    self.concepts[next]
                        .links
                        .iter()
                        .flat_map(|link| &link.targets)
                        .map(|(target, _)| *target),
                );
            }
        }
    }
}
