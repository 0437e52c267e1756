//! Tables whose rows are too many for the text index. A search reads through their stored cells.

use itertools::Itertools;
use rusqlite::Connection;
use veduta_core::evidence::Origin;
use veduta_core::lexicon::is_function_word;
use veduta_core::text::{Kind, contains_phrase, tokens};
use veduta_table::Table;

use super::index::take_turn;
use super::{Library, decoded};
use crate::read::rows::{RowForm, is_total};
use crate::tables::stored::Written;
use crate::{Article, Result};

/// A table of no more rows is indexed as it is read.
pub const INDEXED_ROWS: usize = 2000;
/// One of no more is indexed once its rows are asked for by name.
const NAMED_ROWS: usize = 200_000;

const MAX_WORDS: usize = 6;

pub struct Large {
    id: i64,
    file: i64,
    pub table: Table,
    form: RowForm,
}

pub fn unindexed(index: &Connection) -> Result<Vec<Large>> {
    let mut query = index.prepare_cached(
        "SELECT id, file, body, row_form FROM tables WHERE NOT is_indexed AND row_form IS NOT NULL",
    )?;
    let rows: Vec<(i64, i64, String, String)> = query.query_map([], |row| row.try_into())?.try_collect()?;
    rows.into_iter()
        .map(|(id, file, table, form)| Ok(Large { id, file, table: decoded(&table)?, form: decoded(&form)? }))
        .collect()
}

impl Large {
    /// The words of a search that a row must hold: those that name neither the table nor a column.
    fn wanted<'a>(&self, query: &'a str) -> Vec<&'a str> {
        let known =
            self.table.columns.iter().map(|column| &column.name).chain([&self.form.group]).join(" \n ");
        let mut spans = tokens(query);
        spans.retain(|token| token.kind != Kind::Mark && !is_function_word(token));
        spans
            .into_iter()
            .map(|token| &query[token.span])
            .filter(|word| !contains_phrase(&known, word))
            .collect()
    }
}

impl Library {
    /// The first rows that hold all of `words`.
    pub(super) fn rows_with(&self, large: &Large, words: &[&str], limit: usize) -> Result<Vec<Article>> {
        let longest = words.iter().max_by_key(|word| word.len()).copied().unwrap_or_default();
        let origin = self.origin_of(&large.table.source);
        Written::open(&self.rows, &large.table.parts[0].stored)?.find(longest, limit, |cells| {
            let holds = |word: &&str| {
                cells.iter().any(|cell| {
                    cell.to_lowercase().contains(&word.to_lowercase()) && contains_phrase(cell, word)
                })
            };
            let is_wanted = words.iter().all(holds) && !is_total(&large.table, cells);
            is_wanted
                .then(|| large.form.article(cells))?
                .map(|article| Article { origin: Origin::clone(&origin), ..article })
        })
    }

    pub(super) fn search_large(&self, index: &Connection, query: &str, limit: usize) -> Result<Vec<Article>> {
        let mut found = Vec::new();
        for large in unindexed(index)? {
            let words = large.wanted(query);
            let with_all = if words.is_empty() { Vec::new() } else { self.rows_with(&large, &words, limit)? };
            // Failing that, the rows that hold a rare one.
            for word in words.iter().take(MAX_WORDS).filter(|_| with_all.is_empty() && words.len() > 1) {
                found.extend(
                    Some(self.rows_with(&large, &[word], limit)?)
                        .filter(|rows| rows.len() < limit)
                        .unwrap_or_default(),
                );
            }
            found.extend(with_all);
        }
        Ok(found)
    }

    /// Makes the rows of large tables known by name.
    pub(super) fn index_large(&self) -> Result<()> {
        let pending = |index: &Connection| {
            Ok::<_, crate::Error>(
                unindexed(index)?.into_iter().filter(|large| large.table.rows <= NAMED_ROWS).collect_vec(),
            )
        };
        if pending(&self.index())?.is_empty() {
            return Ok(());
        }
        let (_turn, mut index) = (take_turn(&self.lock)?, self.index());
        let batch = index.transaction()?;
        for large in pending(&batch)? {
            self.add_articles(
                &batch,
                large.file,
                &large.table.source,
                &self.rows_with(&large, &[], usize::MAX)?,
            )?;
            batch.execute("UPDATE tables SET is_indexed = 1 WHERE id = ?", [large.id])?;
        }
        Ok(batch.commit()?)
    }
}
