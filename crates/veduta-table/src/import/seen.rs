//! What the sections of a long table have shown of one column, so that its type rests on all of them.

use std::sync::Arc;

use itertools::Itertools;

use super::column::{Source, Spelling, Typed};
use crate::quantity::Notation;
use crate::{Column, Type, Value};

/// A column with no more spellings is typed on all of them.
const ALL_KEPT: usize = 2 * Column::MAX_LISTED;
/// Past that, so many stand for each section's new ones.
const SAMPLED: usize = 32;

pub struct Kept {
    pub text: Box<str>,
    /// The cells that it stands for.
    count: usize,
    pub row: usize,
}

#[derive(PartialEq)]
struct Decision {
    ty: Type,
    notation: Notation,
    doubt: Option<String>,
}

#[derive(Default)]
pub struct Seen {
    kept: Arc<Vec<Kept>>,
    /// How the kept spellings were last read, with their units.
    values: Vec<(Option<Value>, Option<String>)>,
    decision: Option<Decision>,
    needs_spellings: bool,
    /// The whole file has been seen once.
    is_complete: bool,
    /// An earlier section would now be read otherwise.
    pub has_changed: bool,
}

impl Seen {
    /// Whether it has had nothing but plain numbers.
    pub fn is_plain(&self) -> bool {
        !self.needs_spellings
    }

    pub fn spellings(&self) -> Arc<Vec<Kept>> {
        self.kept.clone()
    }

    /// How many cells have a spelling, of which `own` are in this section. The kept ones come first.
    pub fn count_with(&self, at: usize, own: usize) -> usize {
        self.kept.get(at).map_or(own, |kept| kept.count + if self.is_complete { 0 } else { own })
    }

    /// For reading the file again, with all that is known of it.
    pub fn completed(self) -> Self {
        Self { kept: self.kept, needs_spellings: self.needs_spellings, is_complete: true, ..Self::default() }
    }

    fn decide(&mut self, decision: Decision) {
        self.has_changed |= self.decision.as_ref().is_some_and(|earlier| *earlier != decision);
        self.decision = Some(decision);
    }

    pub fn note_plain(&mut self, source: &Source, ty: &Type) {
        self.decide(Decision { ty: ty.clone(), notation: Notation::DecimalPoint, doubt: None });
        let Some(kept) = Arc::get_mut(&mut self.kept).filter(|_| !self.is_complete) else { return };
        for rows in source.rows.chunks(source.rows.len().div_ceil(SAMPLED).max(1)) {
            let cells = rows.iter().map(|row| (*row, source.grid.cell(*row, source.column)));
            let mut given = cells.filter(|(_, text)| !text.is_empty());
            let Some((row, text)) = given.next() else { continue };
            let count = 1 + given.count();
            match kept.iter_mut().find(|known| *known.text == *text) {
                Some(known) => known.count += count,
                None => kept.push(Kept { text: text.into(), count, row: source.grid.in_file(row) }),
            }
        }
    }

    /// `spellings` are the kept ones, and then those that are new in this section.
    pub fn note(&mut self, spellings: &[Spelling], typed: &Typed) {
        self.needs_spellings = true;
        self.decide(Decision { ty: typed.ty.clone(), notation: typed.notation, doubt: typed.doubt.clone() });
        let value =
            |at: usize| (typed.values[at].clone(), typed.units.as_ref().map(|units| units[at].clone()));
        self.has_changed |= self.values.iter().enumerate().any(|(at, earlier)| *earlier != value(at));
        if self.is_complete {
            self.values = (0..self.kept.len()).map(value).collect();
            return;
        }
        let whole = spellings.len().min(ALL_KEPT.max(self.kept.len()));
        let rest = (whole..spellings.len()).collect_vec();
        let samples = rest.chunks(rest.len().div_ceil(SAMPLED).max(1)).filter_map(|run| {
            let usual = run.iter().max_by_key(|at| spellings[**at].count)?;
            Some((*usual, run.iter().map(|at| spellings[*at].count).sum()))
        });
        let chosen = (0..whole).map(|at| (at, spellings[at].count)).chain(samples);
        let (kept, values) = chosen
            .map(|(at, count)| {
                (Kept { text: spellings[at].text.into(), count, row: spellings[at].row }, value(at))
            })
            .unzip();
        (self.kept, self.values) = (Arc::new(kept), values);
    }
}
