//! The reader's own reading of a run's request. `builtin` plays it, and the brief holds any other policy to it.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use veduta_core::event::Halt;
use veduta_core::text::Language;
use veduta_reader::edits::Step;
use veduta_reader::{Library, Plan, Topic, Unread};
use veduta_sources::tables::{About, Reach, Tables};
use veduta_table::query::Answer;

use crate::{Run, in_background};

pub struct Interpretation {
    pub tables: Tables,
    pub plan: Result<Plan, Unread>,
}

/// The requests that are for the reader: all of them, or where any was by hand, the others that still stand.
pub fn sentences<'a>(requests: &[&'a str], by_hand: &[usize]) -> Vec<&'a str> {
    if by_hand.is_empty() {
        return requests.to_vec();
    }
    Step::replay(requests)
        .into_iter()
        .filter(|step| !by_hand.contains(step))
        .map(|step| requests[step])
        .collect()
}

pub fn library(tables: &Tables) -> Library<'_> {
    let today = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date();
    Library { tables: &tables.list, names: &tables.names, today }
}

fn plan_for(tables: &Tables, requests: &[String], language: Language) -> Result<Plan, Unread> {
    let (words, requests) = (requests.join("\n"), requests.iter().map(String::as_str).collect::<Vec<_>>());
    veduta_reader::read(&requests, library(tables), &mut |sql| {
        tables.answer(sql, &[], &words, language).map_err(|why| why.0)
    })
}

/// After a refresh, the request may still name a file whose place the only one has taken.
fn inherit_name(tables: &mut Tables, file: &str) {
    let is_replaced =
        tables.list.iter().map(|table| &table.source).all_equal_value().is_ok_and(|only| only != file);
    let Some(name) = Path::new(file).file_stem().filter(|_| is_replaced) else { return };
    for table in tables.list.iter_mut().filter(|table| table.label.is_empty()) {
        Arc::make_mut(table).label = name.to_string_lossy().into_owned();
    }
}

impl Interpretation {
    fn of(tables: Tables, requests: &[String], language: Language) -> Self {
        Self { plan: plan_for(&tables, requests, language), tables }
    }

    /// Its plan, if that accounts for all that was said.
    pub fn whole(&self) -> Option<&Plan> {
        self.plan.as_ref().ok().filter(|plan| plan.gaps.is_empty())
    }
}

impl Run {
    fn owned_requests(&self) -> Vec<String> {
        let by_hand = self.episode.revision.as_ref().map_or(&[][..], |revision| &revision.by_hand);
        sentences(&self.episode.requests(), by_hand).into_iter().map(str::to_owned).collect()
    }

    /// As it was before the last request.
    pub(crate) async fn earlier_plan(&self) -> Result<Option<Plan>, Halt> {
        let mut requests = self.owned_requests();
        requests.truncate(requests.len().saturating_sub(1).max(1));
        self.plan_of(requests).await
    }

    /// For other requests than its own, on the same tables.
    pub(crate) async fn plan_of(&self, requests: Vec<String>) -> Result<Option<Plan>, Halt> {
        let (now, language) = (self.local_interpretation().await?.clone(), self.episode.language());
        Ok(in_background(move || plan_for(&now.tables, &requests, language).ok()).await)
    }

    /// On the user's own tables and pages.
    pub(crate) async fn local_interpretation(&self) -> Result<&Arc<Interpretation>, Halt> {
        let (sources, requests, language) =
            (self.harness.sources.clone(), self.owned_requests(), self.episode.language());
        let results = self.episode.evidence.results.iter().filter(|_| self.episode.revision.is_some());
        let earlier =
            results.flat_map(|result| &result.files).map(|(file, _)| file.clone()).unique().collect_vec();
        let read = move || {
            let mut tables = Tables::of(&sources, Reach::FilesAndPages)?;
            earlier.iter().for_each(|file| inherit_name(&mut tables, file));
            Ok(Arc::new(Interpretation::of(tables, &requests, language)))
        };
        let failed = |why: veduta_sources::Error| Halt::Infrastructure(why.0);
        self.interpretations.0.get_or_try_init(|| in_background(read)).await.map_err(failed)
    }

    /// On a table that a source such as Wikidata makes for the request.
    pub(crate) async fn web_interpretation(&self) -> Result<&Arc<Interpretation>, Halt> {
        let read = async || {
            let (topic, mut tables) = (Topic::of(&self.episode.user_words()), Tables::default());
            for source in &self.harness.sources {
                let made =
                    source.tables_about(About { names: &topic.names, interest: &topic.interest }).await;
                tables = made.map_err(|why| {
                    Halt::Infrastructure(format!(
                        "the search failed in {}: {why}. Nothing was guessed",
                        source.name()
                    ))
                })?;
                if !tables.list.is_empty() || !tables.unread.is_empty() {
                    break;
                }
            }
            let (requests, language) = (self.owned_requests(), self.episode.language());
            Ok(Arc::new(in_background(move || Interpretation::of(tables, &requests, language)).await))
        };
        Box::pin(self.interpretations.1.get_or_try_init(read)).await
    }

    /// A query on a reading's tables. The error says why it is refused.
    pub(crate) async fn ask_of(
        &self,
        interpretation: &Arc<Interpretation>,
        sql: &str,
    ) -> Result<Answer, veduta_sources::Error> {
        let (interpretation, sql, words, language) =
            (interpretation.clone(), sql.to_owned(), self.episode.user_words(), self.episode.language());
        in_background(move || interpretation.tables.answer(&sql, &[], &words, language)).await
    }
}
