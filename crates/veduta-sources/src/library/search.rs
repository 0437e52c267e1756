//! Passages for a query: from the pages of the subjects that it names, or else from the full-text index.

use std::collections::HashSet;

use itertools::Itertools;
use rusqlite::Connection;
use veduta_core::evidence::Passage;
use veduta_core::lexicon::{alternatives, concepts, is_function_word, synonym_at};
use veduta_core::text::{Kind, search_terms, tokens};

use super::index::SECTION_BITS;
use super::{load, names, titled};
use crate::Result;
use crate::focus::{self, Gist};

const RESULTS: usize = crate::PASSAGES_SHOWN + 1;
/// Ranking looks at this many matches, and a word with more is common.
const RANKED: usize = 2000;

pub fn passages(index: &Connection, query: &str) -> Result<Vec<Passage>> {
    let named = names::find(index, query)?;
    let mut rest = query.to_owned();
    named.iter().rev().for_each(|name| rest.replace_range(name.span.clone(), " "));
    let wanted = concepts(&rest);
    let mut found = Vec::new();
    let mut answered = false;
    for name in named.iter().take(20) {
        for article in titled(index, &name.title)?.iter().take(RESULTS) {
            let gists: Vec<Gist> = article.sections.iter().map(Gist::of).collect();
            let mut chosen = focus::best(&gists, &wanted, if named.len() == 1 { 3 } else { 1 });
            // Each thing asked for gets its own best section: "population area capital" wants three.
            for concept in wanted.iter().filter(|_| wanted.len() > 1).map(std::slice::from_ref) {
                let covered = chosen.first().is_some_and(|&first| {
                    gists[first].score(concept) >= 3.0
                        && gists[first].score(&wanted) > gists[first].score(concept) + 2.0
                });
                chosen.extend(
                    focus::best(&gists, concept, 1)
                        .into_iter()
                        .filter(|&at| !covered && gists[at].score(concept) >= 4.0),
                );
            }
            answered |= !chosen.is_empty() || wanted.is_empty();
            if chosen.is_empty() && (wanted.is_empty() || article.sections.len() == 1) {
                chosen.extend(0..article.sections.len().min(3));
            }
            found.extend(chosen.into_iter().unique().map(|at| article.passage(&article.sections[at])));
        }
    }
    if !answered || (named.len() == 1 && wanted.len() <= 1 && found.len() < 2) {
        let groups = term_groups(query);
        let mut hits = matching(index, &groups, true)?;
        if hits.is_empty() && found.is_empty() && groups.len() > 1 {
            hits = matching(index, &groups, false)?;
            hits.truncate(RESULTS / 2);
        }
        // A name alone also asks what other pages say of it.
        let room = if wanted.is_empty() { RESULTS / 2 } else { 2 };
        found.extend(hits.into_iter().take(if answered { room } else { RESULTS }));
    }
    Ok(found.into_iter().unique().collect_vec())
}

fn all_of(text: &str) -> String {
    let terms = search_terms(text);
    // Pairs of characters say all that the single ones do, and more.
    let is_single = |term: &String| term.chars().count() == 1 && !term.is_ascii();
    let has_pairs = terms.iter().any(|term| !term.is_ascii() && !is_single(term));
    let quoted = terms
        .iter()
        .filter(|term| !(has_pairs && is_single(term)))
        .map(|term| format!("\"{}\"", term.replace('"', "")));
    format!("({})", quoted.collect::<Vec<_>>().join(" AND "))
}

/// One full-text expression for each word of a query, matching the word or any of its synonyms.
pub fn term_groups(query: &str) -> Vec<String> {
    let tokens = tokens(query);
    let mut groups = Vec::new();
    let mut at = 0;
    while let Some(token) = tokens.get(at) {
        let is_plain_han = |next: usize| {
            tokens.get(next).is_some_and(|t| {
                t.kind == Kind::Han && !is_function_word(t) && synonym_at(&tokens[next..]).is_none()
            })
        };
        let length = match synonym_at(&tokens[at..]) {
            Some((length, _)) => length,
            None if token.kind == Kind::Mark || is_function_word(token) => {
                at += 1;
                continue;
            }
            None if token.kind == Kind::Han && is_plain_han(at + 1) => 2,
            None => 1,
        };
        let word = &query[token.span.start..tokens[at + length - 1].span.end];
        let spellings = std::iter::once(word).chain(alternatives(word)).map(all_of);
        groups.push(format!("({})", spellings.collect::<Vec<_>>().join(" OR ")));
        at += length;
    }
    groups.truncate(24);
    groups
}

fn rows(index: &Connection, sql: &str, expression: &str) -> Result<Vec<i64>> {
    let mut query = index.prepare_cached(sql)?;
    Ok(query.query_map([expression], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
}

/// The best sections that have all of `groups`, or any.
///
/// BM25 counts every row of each of its terms, so where there are rare ones, they alone rank.
fn best_rows(index: &Connection, groups: &[String], all: bool) -> Result<Vec<i64>> {
    let matches = "FROM passage_terms WHERE passage_terms MATCH ?";
    let mut rare = Vec::new();
    for group in groups {
        let is_rare =
            rows(index, &format!("SELECT rowid {matches} LIMIT 1 OFFSET {RANKED}"), group)?.is_empty();
        rare.extend(is_rare.then(|| group.clone()));
    }
    let ranking = if rare.is_empty() { groups } else { &rare }.join(if all { " AND " } else { " OR " });
    let sql = format!(
        "SELECT rowid FROM (SELECT rowid, bm25(passage_terms, 3.0, 4.0, 1.0) AS score {matches} LIMIT {RANKED}) ORDER BY score"
    );
    let mut best = rows(index, &sql, &ranking)?;
    if all && (1..groups.len()).contains(&rare.len()) {
        let whole = HashSet::<i64>::from_iter(rows(
            index,
            &format!("SELECT rowid {matches}"),
            &groups.join(" AND "),
        )?);
        best.retain(|row| whole.contains(row));
    }
    best.truncate(RESULTS);
    Ok(best)
}

fn matching(index: &Connection, groups: &[String], all: bool) -> Result<Vec<Passage>> {
    if groups.is_empty() {
        return Ok(Vec::new());
    }
    let mut passages = Vec::new();
    for row in best_rows(index, groups, all)? {
        let position = (row & ((1 << SECTION_BITS) - 1)) as usize;
        let articles = load(index, "SELECT body FROM records WHERE id = ?", [row >> SECTION_BITS])?;
        passages.extend(
            articles.iter().filter_map(|article| Some(article.passage(article.sections.get(position)?))),
        );
    }
    Ok(passages)
}
