//! `with_pictures`: each subject with the picture that a search found for it.

use itertools::Itertools;
use veduta_core::action::{Compose, Item, Layout};
use veduta_table::Kind;
use veduta_table::query::Answer;

use crate::builtin::from_tables::picture_of;
use crate::{Failure, Run};

/// What its rows are called, in the first column of words.
pub fn subjects(answer: &Answer) -> Vec<&str> {
    let column = answer.columns.iter().position(|column| column.ty.kind == Kind::Text);
    answer.rows.iter().filter_map(|row| row[column?].text()).unique().collect()
}

pub fn add(run: &Run, call: &mut Compose) -> Result<(), Failure> {
    call.blocks.iter_mut().try_for_each(|block| add(run, block))?;
    if call.with_pictures.take() != Some(true) {
        return Ok(());
    }
    let found = |subject: &str| picture_of(&run.episode, subject, "picture");
    if let Some(id) = call.data {
        if call.layout.is_some_and(Layout::is_plot) {
            return Err("pictures go with the layout comparison, ranking, profile, timeline or table"
                .to_owned()
                .into());
        }
        let mut answer = run.rows_of(id)?;
        // A ranking leaves out the rows that have no figure.
        let measure = answer.columns.iter().position(|column| column.ty.kind.is_measure());
        if let Some(at) = measure.filter(|_| call.layout == Some(Layout::Ranking)) {
            answer.rows.retain(|row| !row[at].is_blank());
        }
        for subject in subjects(&answer).into_iter().filter(|subject| found(subject).is_some()) {
            if call.items.iter().all(|item| item.subject != subject) {
                call.items.push(Item { subject: subject.to_owned(), ..Item::default() });
            }
        }
    }
    call.items.iter_mut().for_each(|item| item.image = item.image.or_else(|| found(&item.subject)));
    match call.items.iter().any(|item| item.image.is_some()) {
        true => Ok(()),
        false => Err("no picture of these subjects has been found; call search_images with their names, or give each item its `image`".to_owned().into()),
    }
}
