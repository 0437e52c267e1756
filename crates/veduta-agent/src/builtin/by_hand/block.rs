//! A change by hand to one block.

use itertools::Itertools;
use veduta_core::action::{Compose, Layout};
use veduta_core::adjustment::Adjustment;
use veduta_core::episode::Episode;
use veduta_core::evidence::ResultId;
use veduta_core::text::{name_key, quoted};
use veduta_core::work::Carrier;
use veduta_table::Value;
use veduta_table::query::selection::{Named, Selection, Step, Test};

use super::super::stored::Restated;
use crate::controls::{Controls, drawn_by};
use crate::tools::compose::name_at;
use crate::{Failure, Run};

const NO_TABLE: &str = "This block's table is not here, so its rows cannot be changed.";

/// Gives a block another layout, or the one that suits its rows, without what only the old one had.
pub fn redraw(block: &mut Compose, layout: Option<Layout>) {
    block.line.take_if(|_| !layout.is_some_and(Layout::has_axes));
    block.options.clear();
    (block.x, block.y, block.color, block.facet, block.stacked, block.flat) = Default::default();
    block.layout = layout;
}

pub fn was_typed(episode: &Episode, text: &str) -> bool {
    let in_quotes = format!("\"{text}\"");
    let has = |request: &&str| {
        request.ends_with(&in_quotes) || quoted(request).into_iter().any(|span| request[span] == *text)
    };
    episode.requests().iter().any(has)
}

/// Has a block draw other rows. Words that were written for the old ones go with them.
pub fn select(
    controls: &Controls,
    (block, query): (&mut Compose, &mut Option<String>),
    (old, named): &(Selection, Named),
    new: &Selection,
) -> Result<(), String> {
    let (episode, language) = (controls.episode, controls.episode.language());
    let table = controls.table(&new.table).ok_or(NO_TABLE)?;
    *query = Some(new.sql(&table, named, language)?);
    let shape = |own: &Selection| {
        (
            own.groups.iter().map(|group| group.step.map(|step| step == Step::Weekday)).collect_vec(),
            own.measures.len(),
        )
    };
    if !old.terms().eq(new.terms()) {
        let (stacked, flat, line, options) =
            (block.stacked, block.flat, block.line.take(), block.options.clone());
        let kept = block.layout.filter(|_| shape(old) == shape(new));
        redraw(block, kept);
        if kept.is_some() {
            (block.stacked, block.flat, block.options) = (stacked, flat, options);
            block.line = line
                .filter(|line| old.measures == new.measures || !line.contains(|c: char| c.is_ascii_digit()));
        }
    }
    if old.order != new.order || !old.terms().eq(new.terms()) {
        (block.sort_by, block.order) = (None, None);
        block.items.retain(|item| item.image.is_some() || item.caption.is_some());
    }
    // The order matters to a title only where it picks the rows, and it need not name a row that is left out.
    let told = |own: &Selection| {
        let mut own = Selection { order: own.order.filter(|_| own.limit.is_some()), ..own.clone() };
        own.filters.retain(|filter| filter.test != Test::IsNot);
        own
    };
    let names_a_value = new.filters.iter().chain(&old.filters).flat_map(|own| &own.values).any(|value| {
        veduta_core::text::contains_phrase(&block.title, &value.to_string()) && old.filters != new.filters
    });
    if told(old) != told(new) || names_a_value {
        block.subtitle.take_if(|subtitle| !was_typed(episode, subtitle));
        if !was_typed(episode, &block.title) {
            block.title = new.title(named, language);
        }
    }
    Ok(())
}

/// The column of a result that names a mark, and the mark's value in it.
fn key_of(run: &Run, carrier: &Carrier, at: usize, mark: usize, name: &str) -> Option<(String, Value)> {
    let drawn = drawn_by(carrier, at)?;
    let answer = run.rows_of(drawn.result?).ok()?;
    let row = answer.rows.get((*drawn.rows.get(mark)?)?)?;
    let keys = || {
        (0..row.len()).filter(|at| answer.columns[*at].is_group || !answer.columns[*at].ty.kind.is_measure())
    };
    let is_named = |at: &usize| name_key(&row[*at].to_string()) == name_key(name);
    let column =
        keys().find(is_named).or(keys().find(|at| answer.columns[*at].ty.kind.is_date())).or(keys().next())?;
    Some((answer.columns[column].name.clone(), row[column].clone()))
}

/// A result's selection, and the same without the rows that have a value in one of its columns.
fn without(
    controls: &Controls,
    id: ResultId,
    column: &str,
    value: Value,
) -> Option<((Selection, Named), Selection)> {
    let source = |(_, named): &(Selection, Named)| {
        let (term, _) = named.iter().find(|(_, name)| name == column)?;
        term.column.clone().filter(|_| !matches!(term.step, Some(Step::Week | Step::Weekday | Step::Hour)))
    };
    let old =
        Some(controls.selection(id)?).filter(|own| source(own).is_some()).or_else(|| controls.all_of(id))?;
    let mut new = old.0.clone();
    new.leave_out(&source(&old)?, value);
    Some((old, new))
}

pub fn adjust(
    run: &Run,
    controls: &Controls,
    carrier: &Carrier,
    own: &mut Restated,
    at: usize,
    adjustment: &Adjustment,
) -> Result<(), Failure> {
    let Some((block, query)) = own.blocks().nth(at) else { return Ok(()) };
    if let Some(mark) = adjustment.remove {
        let sheet = run.press().sheet(&carrier.sheet)?;
        let nameless =
            || "That mark has no name of its own, so it cannot be removed; use a filter.".to_owned();
        let name = sheet.parts().get(at).and_then(|sheet| name_at(sheet, mark)).ok_or_else(nameless)?;
        let is_other = |own: &str| name_key(own) != name_key(name);
        block.highlight.retain(|own| is_other(own));
        block.items.retain(|item| is_other(&item.subject) && item.display.as_deref().is_none_or(is_other));
        block
            .items
            .iter_mut()
            .for_each(|item| item.to.retain(|to| is_other(to.split(':').next().unwrap_or(to))));
        if let Some(id) = block.data {
            let (column, value) = key_of(run, carrier, at, mark, name).ok_or_else(nameless)?;
            let (old, new) = without(controls, id, &column, value).ok_or_else(|| NO_TABLE.to_owned())?;
            select(controls, (block, query), &old, &new)?;
        } else if block.items.len() == carrier.page.blocks[at].items.len() {
            return Err(nameless().into());
        }
    } else if let Some(new) = &adjustment.selection {
        let old = block.data.and_then(|id| controls.selection(id)).ok_or_else(|| NO_TABLE.to_owned())?;
        select(controls, (block, query), &old, new)?;
    }
    if adjustment.layout.is_some_and(|layout| Some(layout) != block.layout) {
        redraw(block, adjustment.layout);
    }
    (block.stacked, block.flat) = (adjustment.stacked.or(block.stacked), adjustment.flat.or(block.flat));
    adjustment.highlight.iter().for_each(|names| block.highlight.clone_from(names));
    adjustment.title.iter().for_each(|title| title.trim().clone_into(&mut block.title));
    Ok(())
}
