//! The delivered pages again, on the files as they now are.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use veduta_core::action::{Call, Claim, Compose, Finish, ReadPage, Retouch};
use veduta_core::episode::Episode;
use veduta_core::event::Halt;
use veduta_core::evidence::{Field, ImageId, Passage, PassageId, QueryResult, ResultId};
use veduta_core::layer::Change;
use veduta_core::quantity;
use veduta_core::text::{contains_phrase, find_phrase, tokens};
use veduta_reader::Plan;
use veduta_sources::tables::{Reach, Tables};
use veduta_table::{Form, Table};

use super::stored::{Restated, page_of, restated, result_of};
use super::{answer_to, by_hand, exact, give_up};
use crate::controls::Controls;
use crate::{Failure, Run, in_background};

/// A query on one file's table, on the table called `name` instead.
fn retargeted(result: &QueryResult, name: &str) -> String {
    let old = result
        .files
        .iter()
        .exactly_one()
        .ok()
        .and_then(|(file, _)| Some(file.rsplit('/').next()?.rsplit_once('.')?.0));
    let words = tokens(&result.sql);
    let mut sql = result.sql.clone();
    for span in old.map(|old| find_phrase(&words, old)).unwrap_or_default().into_iter().rev() {
        let (before, after) = (&result.sql[..span.start], &result.sql[span.end..]);
        let is_whole = before.ends_with('"') == after.starts_with('"');
        if is_whole
            && (before.trim_end_matches(['"', ' ']).to_lowercase().ends_with("from")
                || after.trim_start_matches('"').starts_with('.'))
        {
            let marks = usize::from(before.ends_with('"'));
            sql.replace_range(span.start - marks..span.end + marks, &veduta_table::query::quoted(name, '"'));
        }
    }
    sql
}

/// A result's query, with any earlier result that it selects from made anew first.
fn renewed_sql(episode: &Episode, tables: &Written, id: ResultId) -> Result<String, Box<Call>> {
    let result = &episode.evidence.results[id.index()];
    let sql = tables.on_new_file(result);
    let mut sql = tables.moved.get(&sql).cloned().unwrap_or(sql);
    let words = tokens(&sql);
    let is_table = |start: usize| {
        words
            .iter()
            .rfind(|word| word.span.end <= start && word.folded != "\"")
            .is_some_and(|word| ["from", "join"].contains(&word.folded.as_str()))
    };
    let earlier = (0..id.index())
        .map(ResultId::from_index)
        .map(|old| (old, find_phrase(&words, &old.to_string())))
        .filter(|(_, spans)| spans.iter().any(|span| is_table(span.start)));
    let uses = earlier
        .flat_map(|(old, spans)| spans.into_iter().map(move |span| (span, old)))
        .sorted_by_key(|(span, _)| std::cmp::Reverse(span.start));
    for (span, old) in uses.collect_vec() {
        sql.replace_range(span, &result_of(episode, &renewed_sql(episode, tables, old)?)?.to_string());
    }
    Ok(sql)
}

/// What stands now where a value stood: under the same key, or in the sentence that differs only in its figures.
fn renewed_value(old: &Passage, new: &Passage, value: &str) -> Option<String> {
    let field = old.fields.iter().find(|field| field.text.contains(value))?;
    let wording = |field: &Field| field.text.chars().filter(|c| c.is_alphabetic()).collect::<String>();
    let now = new
        .fields
        .iter()
        .filter(|own| own.key == field.key)
        .max_by_key(|own| wording(own) == wording(field))
        .filter(|own| own.key.is_some() || wording(own) == wording(field))?;
    if now.text == field.text || field.text == value {
        return Some(if now.text == field.text { value } else { &now.text }.to_owned());
    }
    let figures = |text: &str| {
        quantity::find_all(text, old.notation)
            .into_iter()
            .map(|found| found.span.start..found.sure_end)
            .collect_vec()
    };
    let (start, before, after) = (field.text.find(value)?, figures(&field.text), figures(&now.text));
    match before
        .iter()
        .position(|span| span.start < start + value.len() && start < span.end)
        .filter(|_| before.len() == after.len())
    {
        Some(at) => Some(value.replace(&field.text[before[at].clone()], &now.text[after[at].clone()]))
            .filter(|new| now.text.contains(new)),
        None => now.text.contains(value).then(|| value.to_owned()),
    }
}

/// Cites a value again. One that its page no longer has is left to show as missing.
fn recite(
    episode: &Episode,
    label: &str,
    value: &mut Option<String>,
    source: &mut String,
) -> Result<(), Box<Call>> {
    let Some((old, written)) = source
        .parse::<PassageId>()
        .ok()
        .and_then(|id| episode.evidence.passage(id).ok())
        .zip(value.as_deref())
    else {
        return Ok(());
    };
    let key =
        old.fields.iter().find(|field| field.text.contains(written)).and_then(|field| field.key.clone());
    let focus =
        key.into_iter().chain(old.headings.last().cloned()).chain([label.to_owned()]).unique().collect();
    let call = Call::from(ReadPage { source: vec![old.title.clone()], focus });
    let seen = answer_to(episode, &call).ok_or_else(|| Box::new(call))?;
    let same = seen
        .passages
        .iter()
        .map(|id| (id, &episode.evidence.passages[id.index()]))
        .filter(|(_, new)| new.headings == old.headings && new.title == old.title);
    let found = same.filter_map(|(id, new)| Some((id, renewed_value(old, new, written)?))).next();
    if let Some((id, _)) = &found {
        *source = id.to_string();
    }
    *value = found.map(|(_, value)| value);
    Ok(())
}

fn renew_claim(episode: &Episode, claim: &mut Claim) -> Result<(), Box<Call>> {
    let before = claim.value.clone();
    if let Some(source) = &mut claim.source {
        recite(episode, &claim.label, &mut claim.value, source)?;
    }
    for input in claim.inputs.values_mut() {
        recite(episode, input.label.as_deref().unwrap_or(&claim.label), &mut input.value, &mut input.source)?;
    }
    if claim.inputs.values().any(|input| input.value.is_none()) || before.is_some() && claim.value.is_none() {
        *claim = Claim { subject: claim.subject.take(), label: claim.label.clone(), ..Claim::default() };
    }
    claim.display.take_if(|_| claim.value != before || claim.formula.is_some());
    Ok(())
}

fn renewed(run: &Run, tables: &Written, image: ImageId) -> Result<Option<ImageId>, Box<Call>> {
    let episode = &run.episode;
    let Some(carrier) = page_of(episode, image) else {
        let updates = episode
            .stack_of(image)
            .standing()
            .filter_map(|layer| if let Change::Figures(id) = layer.change { Some(id) } else { None })
            .next_back();
        let again = |id| {
            exact::retouched(
                episode,
                Retouch {
                    data: Some(result_of(episode, &renewed_sql(episode, tables, id)?)?),
                    ..Retouch::of(image)
                },
            )
        };
        return updates.map(again).transpose();
    };
    let mut own = Restated::from(carrier);
    own.page.facts.iter_mut().try_for_each(|claim| renew_claim(episode, claim))?;
    for (block, query) in own.blocks() {
        let Compose { items, data, .. } = block;
        items
            .iter_mut()
            .flat_map(|item| &mut item.facts)
            .try_for_each(|claim| renew_claim(episode, claim))?;
        *query = data.map(|id| renewed_sql(episode, tables, id)).transpose()?;
    }
    restated(run, image, own).map(Some)
}

/// The reader's plan, where it is the stored page's but for conditions that it took from the data, as for "the last six months".
pub async fn moved_on(run: &Run) -> Result<Option<Plan>, Failure> {
    let episode = &run.episode;
    let Some(revision) =
        episode.revision.as_ref().filter(|revision| !revision.is_authored && !by_hand::has_shaped(episode))
    else {
        return Ok(None);
    };
    let results = revision
        .pictures
        .iter()
        .filter_map(|image| page_of(episode, *image))
        .flat_map(|carrier| carrier.page.results());
    let stored = results.map(|id| episode.evidence.results[id.index()].sql.as_str()).collect_vec();
    let Some(plan) = run.local_interpretation().await?.whole().filter(|_| !stored.is_empty()) else {
        return Ok(None);
    };
    let now = plan.plans().into_iter().map(|own| own.sql.as_str()).collect_vec();
    let columns = |all: &[&str]| all.iter().map(|sql| by_hand::columns_of(sql).to_owned()).collect_vec();
    let conditions = |all: &[&str]| {
        all.iter().map(|sql| sql.split_once("WHERE").map(|(_, rest)| rest.to_owned())).collect_vec()
    };
    Ok((conditions(&now) != conditions(&stored) && columns(&now) == columns(&stored)).then(|| plan.clone()))
}

/// The files' tables, as they were written.
pub struct Written {
    tables: Vec<Arc<Table>>,
    /// Queries whose dates move on with the data, and what each becomes.
    moved: HashMap<String, String>,
}

impl Written {
    pub async fn of(run: &Run) -> Result<Self, Failure> {
        let sources = run.harness.sources.clone();
        let tables = in_background(move || Tables::of(&sources, Reach::Files))
            .await
            .map_err(|why| Halt::Infrastructure(why.0))?;
        let tables = tables.list.into_iter().filter(|table| table.form == Form::AsWritten).collect();
        let (mut own, episode) = (Self { tables, moved: HashMap::new() }, &run.episode);
        if by_hand::has_shaped(episode)
            && let Some(plan) = run.local_interpretation().await?.whole()
        {
            let (controls, planned) = (Controls::of(episode, &run.harness).await?, plan.plans());
            for id in by_hand::page_before(episode).iter().flat_map(|carrier| carrier.page.results()) {
                let sql = own.on_new_file(&episode.evidence.results[id.index()]);
                own.moved.extend(by_hand::moved_on(&controls, &sql, &planned).map(|new| (sql.clone(), new)));
            }
        }
        Ok(own)
    }

    /// A newer file often has a newer name.
    fn on_new_file(&self, result: &QueryResult) -> String {
        self.heir_to(result).map_or_else(|| result.sql.clone(), |name| retargeted(result, name))
    }

    /// Where a result's file is gone: the only table, or else the one with most of the columns that its query names.
    fn heir_to(&self, result: &QueryResult) -> Option<&str> {
        let is_there =
            self.tables.iter().any(|table| result.files.iter().any(|(file, _)| *file == table.source));
        let named = |table: &&Arc<Table>| {
            table.columns.iter().filter(|own| contains_phrase(&result.sql, &own.name)).count()
        };
        let fitting = self.tables.iter().max_set_by_key(named).into_iter().exactly_one().ok();
        fitting
            .filter(|table| !is_there && (self.tables.len() == 1 || named(table) > 1))
            .map(|table| table.name.as_str())
    }
}

pub fn next(run: &Run, tables: &Written) -> Result<Call, Box<Call>> {
    let pictures = run.episode.revision.iter().flat_map(|revision| &revision.pictures).copied().collect_vec();
    let new: Vec<Option<ImageId>> =
        pictures.iter().map(|image| renewed(run, tables, *image)).collect::<Result<_, _>>()?;
    if new.iter().all(Option::is_none) {
        return Ok(give_up("This run shows nothing from any file, so there is nothing to refresh.".into()));
    }
    Ok(Finish {
        images: new.into_iter().zip(pictures).map(|(new, old)| new.unwrap_or(old)).collect(),
        ..Finish::default()
    }
    .into())
}
