//! For a small model: a request that the reader cannot parse is put to it as a few closed questions, and its answers are
//! played as ordinary calls. Wherever they lead nowhere, the model takes over with the history so far.
//!
//! The interview starts over at each turn. Answers and calls that it has had are at hand, so it runs on to its next call.

mod facts;
mod figure;
mod keep;
mod prose;
mod questions;
mod rows;
mod wanted;

use itertools::Itertools;
use veduta_core::action::{Call, Layout, Query, SearchText};
use veduta_core::event::{Halt, Move, Observation};
use veduta_core::evidence::{Passage, ResultId};
use veduta_models::chat::Chat;
use veduta_reader::Mentions;
use veduta_sources::Catalog;
use veduta_sources::tables::Tables;
use veduta_table::query::Answer;
use veduta_table::{Column, Form, Table};

pub use self::questions::Answers;
use crate::builtin::answer_to;
use crate::holdings::names_rows;
use crate::tools::query::columns::NO_SUMMARY;
use crate::{Failure, Run};

/// Requests with these need calls that no answer leads to.
const BEYOND: [&str; 5] = ["on_scene", "given", "diagram", "cued_blocks", "cued_text"];

/// Why the interview gets no further at this turn.
enum Pause {
    For(Box<Call>),
    HandOver,
    Failed(Failure),
}

impl From<Failure> for Pause {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Mistake(_) => Self::HandOver,
            other => Self::Failed(other),
        }
    }
}

impl From<Halt> for Pause {
    fn from(halt: Halt) -> Self {
        Self::Failed(halt.into())
    }
}

type Step<T> = Result<T, Pause>;

struct Interview<'a> {
    run: &'a Run,
    model: &'a dyn Chat,
    request: &'a str,
    mentions: &'a Mentions,
    tables: &'a Tables,
    /// The one that fits the request best.
    table: Option<&'a Table>,
}

impl<'a> Interview<'a> {
    /// What a call gave, once it has been made.
    fn made(&self, call: impl Into<Call>) -> Step<&'a Observation> {
        let (call, episode) = (call.into(), &self.run.episode);
        match answer_to(episode, &call) {
            Some(seen) if seen.ok => Ok(seen),
            None if episode.admit(&call).is_ok() => Err(Pause::For(Box::new(call))),
            _ => Err(Pause::HandOver),
        }
    }

    /// Those from the user's own sources.
    fn passages_of(&self, call: impl Into<Call>) -> Step<Vec<&'a Passage>> {
        let (found, all) = (&self.made(call)?.passages, &self.run.episode.evidence.passages);
        Ok(found.iter().unique().map(|id| &all[id.index()]).filter(|own| !own.origin.is_web()).collect())
    }

    fn search(&self, queries: Vec<String>) -> Step<Vec<&'a Passage>> {
        self.passages_of(SearchText { queries })
    }

    /// Some of the table's rows, as they are.
    fn rows(&self, query: Query) -> Step<(ResultId, Answer)> {
        let table = self.table.map(|table| table.name.clone());
        let seen = self.made(Query { table, summary: Some(NO_SUMMARY.into()), ..query })?;
        let id = *seen.results.first().ok_or(Pause::HandOver)?;
        Some((id, self.run.rows_of(id)?)).filter(|(_, own)| !own.rows.is_empty()).ok_or(Pause::HandOver)
    }

    /// An encyclopaedia has a page for every word, so no answer can be held to its titles.
    fn own_catalogs(&self) -> impl Iterator<Item = &'a dyn Catalog> {
        self.run.harness.sources.iter().filter_map(|own| own.catalog()).filter(|own| !own.is_open_ended())
    }

    fn named_pages(&self) -> &'a [String] {
        self.run.episode.holdings.as_ref().map_or(&[], |own| &own.pages)
    }

    /// The table's column of subjects.
    fn naming(&self) -> Option<&'a Column> {
        self.table.and_then(|table| Some(&table.columns[table.naming_column()?])).filter(|own| own.is_key)
    }

    async fn conduct(&self) -> Step<()> {
        let (episode, mentions, named) = (&self.run.episode, self.mentions, self.named_pages());
        let of_subjects = self.table.zip(self.naming()).filter(|(table, naming)| {
            (table.form == Form::Pages || names_rows(table, mentions))
                && named.iter().all(|own| naming.values.contains(own))
        });
        if let Some((table, naming)) = of_subjects {
            // A few pages can all be shown, with their links both ways.
            let is_few = table.form == Form::Pages && table.rows <= prose::MAX_PAGES;
            let found = if is_few { self.among_prose().await } else { self.among_rows(table, naming).await };
            return self.page(found?).await;
        }
        let has_only_pages = self.table.is_none() && self.own_catalogs().next().is_some();
        if has_only_pages || !named.is_empty() && !episode.has_trait("on_table") {
            return self.page(self.among_prose().await?).await;
        }
        let draws_rows = matches!(mentions.layout, Some(Layout::Scatter | Layout::Histogram));
        let is_plain = mentions.is_loose && !draws_rows && !episode.has_trait("cued_sql");
        self.made(self.figure(self.table.filter(|_| is_plain).ok_or(Pause::HandOver)?).await?).map(drop)
    }
}

/// None where the model is to make the call itself.
pub async fn next(run: &Run, model: &dyn Chat) -> Result<Option<Move>, Failure> {
    let episode = &run.episode;
    let is_fresh = episode.revision.is_none() && episode.inputs().is_empty() && !run.has_replies();
    if !episode.assisted() || !is_fresh || BEYOND.iter().any(|name| episode.has_trait(name)) {
        return Ok(None);
    }
    let (reading, mentions) = (run.local_interpretation().await?, run.mentions().await?);
    // A model gets plain requests right by itself, unless it must find their subjects among pages.
    if reading.whole().is_some_and(|plan| !plan.lists_subjects() || !episode.has_trait("page_table")) {
        return Ok(None);
    }
    let tables = &reading.tables;
    let table = tables.list.iter().find(|own| Some(&own.name) == mentions.table.as_ref());
    let table = table.map(|own| &**own).filter(|_| episode.tools().contains(&"query"));
    let interview = Interview { run, model, request: &episode.request, mentions, tables, table };
    let had = run.answers.count();
    match Box::pin(interview.conduct()).await {
        Err(Pause::For(call)) => Ok(Some(Move { reasoning: run.answers.since(had), ..Move::from(*call) })),
        Err(Pause::Failed(failure)) => Err(failure),
        Err(Pause::HandOver) | Ok(()) => Ok(None),
    }
}
