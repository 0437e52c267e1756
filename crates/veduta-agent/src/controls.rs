//! A block's rows as a selection that a form can show and change.

use std::sync::Arc;

use itertools::Itertools;
use veduta_core::episode::Episode;
use veduta_core::event::Halt;
use veduta_core::evidence::ResultId;
use veduta_core::text::Language;
use veduta_core::work::{Carrier, Drawn};
use veduta_reader::{Library, Unknown};
use veduta_sources::tables::{Reach, Tables};
use veduta_table::Table;
use veduta_table::query::selection::{Named, Selection};
use veduta_table::query::{self, Answer, Checked, Context, quoted};

use crate::{Failure, Harness, in_background};

/// What a run's queries can be read against.
pub struct Controls<'a> {
    pub episode: &'a Episode,
    harness: &'a Harness,
    pub tables: Vec<Arc<Table>>,
}

/// The rows that one of a page's blocks draws.
pub fn drawn_by(carrier: &Carrier, block: usize) -> Option<&Drawn> {
    let result = carrier.page.blocks.get(block)?.result();
    carrier.drawn.iter().find(|drawn| drawn.block == block && drawn.result == result)
}

impl Harness {
    /// All the rows of a result.
    pub fn rows_of(&self, episode: &Episode, id: ResultId) -> Result<Answer, Failure> {
        let stored = self.archive.get(&episode.evidence.result(id)?.answer)?;
        serde_json::from_slice(&stored).map_err(|cause| {
            Halt::Infrastructure(format!("the stored result {id} cannot be read: {cause}")).into()
        })
    }
}

impl<'a> Controls<'a> {
    pub async fn of(episode: &'a Episode, harness: &'a Harness) -> Result<Self, Failure> {
        let sources = harness.sources.clone();
        let tables = in_background(move || Tables::of(&sources, Reach::FilesAndPages)).await;
        Ok(Self { episode, harness, tables: tables.map_err(|why| Halt::Infrastructure(why.0))?.list })
    }

    fn checked(
        &self,
        sql: &str,
        tables: &[Arc<Table>],
        results: usize,
        language: Language,
    ) -> Option<Checked> {
        let earlier = self.episode.evidence.results.iter().take(results).enumerate();
        let earlier = earlier
            .map(|(at, result)| (ResultId::from_index(at).to_string(), result.sql.clone()))
            .collect_vec();
        query::check(
            sql,
            Context { tables, earlier: &earlier, request: &self.episode.user_words(), language },
        )
        .ok()
    }

    /// None where the result's tables are not here.
    pub fn reading(&self, id: ResultId, language: Language) -> Option<String> {
        let sql = &self.episode.evidence.result(id).ok()?.sql;
        Some(self.checked(sql, &self.tables, id.index(), language)?.reading(language))
    }

    /// Those of the run's own request that the reader cannot place.
    pub fn unknown_words(&self) -> Vec<Unknown> {
        veduta_reader::unknown_words(
            &self.episode.request,
            Library { tables: &self.tables, ..crate::library(&Tables::default()) },
        )
    }

    /// The table that a selection is from, or the result as one.
    pub fn table(&self, name: &str) -> Option<Arc<Table>> {
        let of_result = || {
            Some(self.harness.rows_of(self.episode, name.parse().ok()?).ok()?.outline(name.to_owned()).into())
        };
        self.tables.iter().find(|table| table.name == name).cloned().or_else(of_result)
    }

    /// None where a query is more than a selection.
    pub fn selection_in(&self, sql: &str) -> Option<(Selection, Named)> {
        let language = self.episode.language();
        let of_result = || {
            let (_, name) = sql.rsplit_once(" FROM ")?;
            let table = self.table(name.split(' ').next()?.trim_matches('"'))?;
            self.checked(sql, &[table], 0, language)?.selection()
        };
        self.checked(sql, &self.tables, 0, language).and_then(|own| own.selection()).or_else(of_result)
    }

    /// A result's own rows, all of them, to pick among.
    pub fn all_of(&self, id: ResultId) -> Option<(Selection, Named)> {
        self.selection_in(&format!("SELECT * FROM {}", quoted(&id.to_string(), '"')))
    }

    /// A result as a selection from its table, or else from itself. None where its tables are not here.
    pub fn selection(&self, id: ResultId) -> Option<(Selection, Named)> {
        self.reading(id, Language::English)?;
        self.selection_in(&self.episode.evidence.result(id).ok()?.sql).or_else(|| self.all_of(id))
    }
}
