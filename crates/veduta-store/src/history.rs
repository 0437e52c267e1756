//! Finding earlier runs: by their words, a page at a time, and the versions of one.

use rusqlite::{Row, params};

use crate::{Result, Store};

/// Written as the index `revisions` has it.
const REVISIONS: &str = r#"revisions AS NOT MATERIALIZED (
    SELECT run, body, iif(json_valid(body), body ->> 'parent', NULL) AS parent FROM events
    WHERE substr(body, 1, 20) = '{"event":"revising",')"#;

/// How many pictures a run ended with, and none for one that has not ended.
fn delivered(run: &str) -> String {
    format!(
        "(SELECT iif(json_valid(body), json_array_length(body, '$.images'), NULL) FROM events \
        WHERE events.run = {run} ORDER BY position DESC LIMIT 1)"
    )
}

#[derive(Debug, Clone, PartialEq)]
pub struct Version {
    pub id: String,
    pub started: String,
    pub request: String,
    pub parent: Option<String>,
    /// None while it has not ended.
    pub pictures: Option<u32>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Search<'a> {
    /// In its request, or in one of those before it.
    pub words: &'a str,
    pub before: Option<&'a str>,
    /// No run that has a later version.
    pub is_latest: bool,
    pub limit: u32,
}

fn version(row: &Row) -> rusqlite::Result<Version> {
    Ok(Version {
        id: row.get(0)?,
        started: row.get(1)?,
        request: row.get(2)?,
        parent: row.get(3)?,
        pictures: row.get(4)?,
    })
}

fn listed() -> String {
    format!(
        "SELECT id, started, request, (SELECT parent FROM revisions WHERE run = id), {} FROM runs",
        delivered("id")
    )
}

impl Store {
    /// Newest first.
    pub fn search(&self, Search { words, before, is_latest, limit }: Search) -> Result<Vec<Version>> {
        let sql = format!(
            "WITH {REVISIONS} {} WHERE (?1 IS NULL OR rowid < (SELECT rowid FROM runs WHERE id = ?1))
            AND (instr(lower(request), lower(?2)) OR EXISTS (SELECT 1 FROM revisions
                WHERE run = id AND parent IS NOT NULL AND instr(lower(body ->> 'earlier_requests'), lower(?2))))
            AND NOT (?3 AND EXISTS (SELECT 1 FROM revisions WHERE parent = +id AND {} > 0))
            ORDER BY rowid DESC LIMIT ?4",
            listed(),
            delivered("revisions.run")
        );
        let database = self.database();
        let mut query = database.prepare_cached(&sql)?;
        Ok(query
            .query_map(params![before, words.trim(), is_latest, limit], version)?
            .collect::<rusqlite::Result<_>>()?)
    }

    /// Every run that shares its first version with this one, oldest first.
    pub fn versions(&self, run: &str) -> Result<Vec<Version>> {
        let sql = format!(
            "WITH RECURSIVE {REVISIONS},
            earlier (own) AS (SELECT ?1 UNION SELECT parent FROM earlier JOIN revisions ON run = own),
            family (own) AS (SELECT own FROM earlier UNION SELECT run FROM family JOIN revisions ON parent = +own)
            {} WHERE id IN family ORDER BY rowid",
            listed()
        );
        let database = self.database();
        let mut query = database.prepare_cached(&sql)?;
        Ok(query.query_map([run], version)?.collect::<rusqlite::Result<_>>()?)
    }
}
