//! The subjects among a table's rows: those that the request names or describes, and the steps that lead on from them.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;
use unicode_segmentation::UnicodeSegmentation;
use veduta_core::action::{Condition, Query};
use veduta_core::evidence::Passage;
use veduta_core::lexicon::concepts;
use veduta_core::text::{clip, contains_phrase};
use veduta_reader::Mention;
use veduta_table::query::selection::Test;
use veduta_table::{Column, Table, names};

use super::wanted::{MAX_PHRASE, MAX_SUBJECTS, Subjects, Wanted};
use super::{Interview, Pause, Step};
use crate::surface::schema::{list, object, one_of, text};
use crate::tools::query::columns::links_of;

const MAX_STEPS: usize = 3;
const SAMPLED_NAMES: usize = 3;
const MAX_LINES: usize = 8;
const MAX_LINE_CHARS: usize = 400;

#[derive(Deserialize)]
struct Path {
    from: Vec<String>,
    follow: Vec<String>,
}

/// A sentence under its page's title, and the pages that it may lead to.
struct Lead<'a> {
    line: String,
    pages: Vec<&'a str>,
}

fn leads<'a>(passage: &'a Passage, pages_in: impl Fn(&str) -> Vec<&'a str>) -> Vec<Lead<'a>> {
    let heading = passage.headings.last().map(|own| format!("{own}: ")).unwrap_or_default();
    let fields = passage.fields.iter().map(ToString::to_string).collect_vec();
    let lead = |sentence: &str| {
        let (sentence, title) = (clip(sentence.trim(), MAX_LINE_CHARS), &passage.title);
        Lead { line: format!("{title}: {heading}{sentence}"), pages: pages_in(&sentence) }
    };
    fields
        .iter()
        .flat_map(|own| own.unicode_sentences())
        .map(lead)
        .filter(|own| !own.pages.is_empty())
        .collect()
}

fn links(passage: &Passage) -> Vec<Lead<'_>> {
    leads(passage, |sentence| {
        let named = passage.mentions.iter().filter(|own| contains_phrase(sentence, &own.written));
        named.map(|own| own.subject.as_str()).collect()
    })
}

impl Interview<'_> {
    /// What the reader makes of a few words, in the table.
    pub(super) fn read(&self, words: &str) -> (Vec<Mention>, bool) {
        let mut own = veduta_reader::mentions(words, crate::library(self.tables));
        own.named.retain(|own| self.table.is_some_and(|table| table.name == own.table));
        (own.named, !own.has_unknown)
    }

    async fn which(&self, mut leads: Vec<Lead<'_>>, sought: String) -> Step<Vec<String>> {
        #[derive(Deserialize)]
        struct Answer {
            names: Vec<String>,
        }
        leads.truncate(MAX_LINES);
        let pages =
            leads.iter().flat_map(|lead| &lead.pages).unique().map(|own| (*own).to_owned()).collect_vec();
        if pages.len() <= 1 {
            return Ok(pages);
        }
        let schema = object(json!({ "names": list(one_of(&pages), 1..=pages.len()) }));
        let shown = format!("{}\nSought: {sought}", leads.iter().map(|lead| &lead.line).unique().join("\n"));
        Ok(self.ask::<Answer>("which", shown, schema).await?.names)
    }

    async fn follow(&self, pages: &[String], step: &str) -> Step<Vec<String>> {
        if !(1..=MAX_SUBJECTS).contains(&pages.len()) {
            return Err(Pause::HandOver);
        }
        let found = self.search(pages.iter().map(|page| format!("{page} {step}")).collect())?;
        let mut reached = Vec::new();
        for page in pages {
            let leads = found.iter().filter(|own| own.is_about(page)).flat_map(|own| links(own)).collect();
            reached.extend(self.which(leads, format!("{step}, for {page}")).await?);
        }
        Ok(reached.into_iter().unique().collect_vec())
    }

    /// The subjects that a phrase names, if it does.
    async fn named_by(&self, phrase: &str) -> Vec<String> {
        let mut named = Vec::new();
        for catalog in self.own_catalogs().collect_vec() {
            named.extend(catalog.names_in(phrase).await.unwrap_or_default().into_iter().map(|own| own.title));
        }
        named.into_iter().unique().collect_vec()
    }

    async fn described_by(&self, phrase: &str) -> Step<Subjects> {
        if let Ok(only) = self.read(phrase).0.into_iter().filter(|own| !own.values.is_empty()).exactly_one() {
            return Ok(Subjects::Rows(vec![Condition {
                column: only.column,
                test: Test::Is,
                values: only.values,
            }]));
        }
        let (wanted, found) = (concepts(phrase), self.search(vec![phrase.to_owned()])?);
        let all = found.iter().flat_map(|own| leads(own, |_| vec![own.title.as_str()]));
        let best = all.max_set_by_key(|lead| {
            concepts(&lead.line).iter().filter(|own| wanted.contains(own)).unique().count()
        });
        self.which(best, phrase.to_owned()).await.map(Subjects::Named)
    }

    fn names_of(&self, naming: &Column, subjects: Subjects) -> Step<Vec<String>> {
        Ok(match subjects {
            Subjects::Named(names) => names,
            Subjects::Rows(conditions) => {
                let (_, answer) =
                    self.rows(Query { columns: vec![naming.name.clone()], conditions, ..Query::default() })?;
                answer.rows.iter().map(|row| row[0].to_string()).collect()
            }
        })
    }

    /// Sets right what a small model puts in the wrong place.
    async fn settled(&self, table: &Table, mut path: Path, wanted: &mut Wanted) -> Path {
        let rows = concepts(&names::in_words(&table.name));
        for step in std::mem::take(&mut path.follow) {
            match self.named_by(&step).await.is_empty() {
                true if concepts(&step) == rows => {}
                true => path.follow.push(step),
                false => path.from.push(step),
            }
        }
        // One subject's neighbours are no fact of it, where they are to be put in order.
        let keys = links_of(table, &self.tables.list).map_or(&[][..], |links| &links.columns[1].values);
        let is_link = |fact: &String| self.read(fact).0.iter().any(|own| keys.contains(&own.column));
        if path.from.len() == 1
            && wanted.facts.len() > 1
            && wanted.keep.order.is_some()
            && is_link(&wanted.facts[0])
        {
            path.follow.push(wanted.facts.remove(0));
        }
        path
    }

    pub(super) async fn among_rows(&self, table: &Table, naming: &Column) -> Step<(Subjects, Wanted)> {
        let named = self.named_pages();
        let may_be_all = self.mentions.picks_rank && named.is_empty();
        let fields = json!({
            "from": list(text(MAX_PHRASE), usize::from(!may_be_all)..=MAX_SUBJECTS),
            "follow": list(text(MAX_PHRASE), 0..=MAX_STEPS),
        });
        let sample = named.iter().chain(naming.values.iter().take(SAMPLED_NAMES)).unique().join("; ");
        let (path, mut wanted) = self.ask_wanted("outline", format!("Pages: {sample}"), fields).await?;
        let path = self.settled(table, path, &mut wanted).await;
        if path.from.is_empty() {
            return wanted.keep.limit.map(|_| (Subjects::Rows(Vec::new()), wanted)).ok_or(Pause::HandOver);
        }
        let (mut names, mut is_described) = (Vec::new(), false);
        for phrase in &path.from {
            let own = self.named_by(phrase).await;
            if !own.is_empty() {
                names.extend(own);
                continue;
            }
            let subjects = self.described_by(phrase).await?;
            if path.from.len() == 1 && path.follow.is_empty() {
                return Ok((subjects, wanted));
            }
            names.extend(self.names_of(naming, subjects)?);
            is_described = true;
        }
        let mut names = names.into_iter().unique().collect_vec();
        for (at, step) in path.follow.iter().enumerate() {
            let reached = self.follow(&names, step).await?;
            // The first step from "Salem" may only be to the state that has it, which is where the search led.
            if !(reached.is_empty() && is_described && at == 0) {
                names = reached;
            }
        }
        Ok((Subjects::Named(names), wanted))
    }
}
