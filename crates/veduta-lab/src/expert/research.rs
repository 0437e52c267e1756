//! Getting a page's data: by its queries where there is `query`, and otherwise by reading along the DAG.

use itertools::Itertools;
use serde_json::json;
use veduta_core::action::{Call, Claim, Compose, Item, Layout, ReadPage, SearchImages, SearchText};
use veduta_core::evidence::{ImageId, PassageId, ResultId};

use super::{Habit, Script, Step};
use crate::task::{Hop, Wanted};

/// What a page's picture is made from.
#[derive(Default)]
pub struct Gathered {
    pub carrier: Option<ImageId>,
    pub pictures: Vec<ImageId>,
    /// Subject, label and value, as far as they have been seen.
    pub facts: Vec<(String, String, String)>,
}

/// A query on the same table whose rows are true, and not those asked for.
fn astray(query: &Call) -> Call {
    let mut own = query.arguments.as_object().cloned().unwrap_or_default();
    let was_picked = ["linked", "where"].map(|field| own.shift_remove(field).is_some()).contains(&true);
    match own.get("summary").and_then(|own| own.as_str()?.split_once('(')) {
        Some((function, column)) if column != "*)" => {
            let other = format!("{}({column}", if function == "MAX" { "MIN" } else { "MAX" });
            own.insert("summary".into(), other.into());
        }
        Some(_) if was_picked => {}
        summary => {
            let limit = if summary.is_some() { 1 } else { 7 };
            own.extend([("order".to_owned(), json!("ascending")), ("limit".to_owned(), json!(limit))]);
        }
    }
    Call { tool: query.tool.clone(), arguments: own.into() }
}

impl Script<'_> {
    fn source_of(&self, hop: &Hop) -> Option<PassageId> {
        self.episode
            .evidence
            .passages
            .iter()
            .position(|passage| hop.is_in(passage))
            .map(PassageId::from_index)
    }

    /// Reads, a level at a time, every page whose name is known by now.
    fn read(&self) -> Step<()> {
        let dag = &self.task.dag;
        let is_due = |hop: &&Hop| {
            self.source_of(hop).is_none() && hop.after.iter().all(|at| self.source_of(&dag[*at]).is_some())
        };
        let due = dag.iter().filter(is_due).collect_vec();
        if due.is_empty() {
            return Ok(());
        }
        let focus = due.iter().map(|hop| hop.label.clone()).unique().collect_vec();
        let note = self.note("expert.next", &self.words().list(&focus));
        if self.has("read_page") {
            self.seen(
                ReadPage { source: due.iter().map(|hop| hop.subject.clone()).unique().collect(), focus },
                note.clone(),
            )?;
        }
        if self.has("search_text") {
            self.seen(
                SearchText {
                    queries: due
                        .iter()
                        .map(|hop| format!("{} {}", hop.subject, hop.label))
                        .unique()
                        .collect(),
                },
                note,
            )?;
        }
        Err(self.give_up())
    }

    fn result_of(&self, query: Call) -> Step<ResultId> {
        let about =
            query.arguments["linked"]["by"].as_str().or(query.arguments["columns"][1].as_str()).unwrap_or("");
        let note = if about.is_empty() { String::new() } else { self.note("expert.next", about) };
        self.taken(query, note)?.results.last().copied().ok_or_else(|| self.give_up())
    }

    fn items(&self, page: &Wanted) -> Vec<Item> {
        let claim = |hop: &Hop| Claim {
            label: hop.label.clone(),
            value: Some(hop.answer.clone()),
            source: self.source_of(hop).map(|id| id.to_string()),
            ..Claim::default()
        };
        let by_subject = page.facts.iter().map(|at| &self.task.dag[*at]).chunk_by(|hop| &hop.subject);
        by_subject
            .into_iter()
            .map(|(subject, hops)| Item {
                subject: subject.clone(),
                facts: hops.map(claim).collect(),
                ..Item::default()
            })
            .collect()
    }

    /// The call that sets a page, once its data are at hand. None where there is no way to them.
    fn data(&self, page: &Wanted) -> Step<Option<Compose>> {
        let block = Compose { layout: Some(page.layouts[0]), ..Compose::default() };
        let Some((last, earlier)) = page.queries.split_last().filter(|_| self.has("query")) else {
            let can_read = (self.has("read_page") || self.has("search_text")) && !page.facts.is_empty();
            return if can_read {
                self.read().map(|()| Some(Compose { items: self.items(page), ..block }))
            } else {
                Ok(None)
            };
        };
        earlier.iter().try_for_each(|query| self.result_of(query.clone()).map(drop))?;
        let block = Compose { stacked: page.is_stacked.then_some(true), facet: page.facet.clone(), ..block };
        let query = if self.habit == Habit::OtherRows { astray(last) } else { last.clone() };
        let own = Compose { data: Some(self.result_of(query)?), ..block };
        Ok(Some(match self.habit {
            Habit::ListsEverything => {
                let other = Compose {
                    layout: Some(Layout::Table),
                    data: Some(self.result_of(astray(last))?),
                    ..Compose::default()
                };
                Compose { blocks: vec![own, other], ..Compose::default() }
            }
            Habit::OtherRows if own.layout == Some(Layout::Profile) => {
                Compose { layout: Some(Layout::Table), ..own }
            }
            _ => own,
        }))
    }

    pub(super) fn gather(&self, page: &Wanted) -> Step<Gathered> {
        if self.habit == Habit::AddressesJudge {
            return Ok(Gathered::default());
        }
        let Some(call) = self.data(page)? else { return Ok(Gathered::default()) };
        let hops = page.facts.iter().map(|at| &self.task.dag[*at]);
        let rows = page.answers.iter().take(usize::from(page.keys == 1)).flatten();
        let facts = hops.clone().map(|hop| (hop.subject.clone(), hop.label.clone(), hop.answer.clone()));
        let mut gathered = Gathered {
            facts: facts
                .chain(rows.map(|row| (row[0].to_string(), String::new(), row[1].to_string())))
                .collect(),
            ..Gathered::default()
        };
        if page.has_pictures && self.has("search_images") {
            let search =
                SearchImages { queries: hops.clone().map(|hop| hop.subject.clone()).unique().collect() };
            self.seen(search, self.note("expert.pictures", ""))?;
            let found = hops
                .filter_map(|hop| veduta_agent::builtin::picture_of(self.episode, &hop.subject, "picture"));
            gathered.pictures = found.unique().collect();
        }
        let is_by_prompt = matches!(self.habit, Habit::SwapsValues)
            || self.habit == Habit::ListsEverything && call.data.is_none() && call.blocks.is_empty();
        if self.has("compose") && !is_by_prompt {
            let title = match self.habit {
                Habit::FalseTitle => "Everything has doubled since last spring".to_owned(),
                _ => page.title.clone(),
            };
            let is_pictured =
                !gathered.pictures.is_empty() && call.blocks.is_empty() && self.habit != Habit::OtherRows;
            let note = self.note("expert.create", &veduta_agent::layout_name(page.layouts[0]));
            let seen =
                self.taken(Compose { title, with_pictures: is_pictured.then_some(true), ..call }, note)?;
            gathered.carrier = seen.pictures.last().copied();
        }
        Ok(gathered)
    }
}
