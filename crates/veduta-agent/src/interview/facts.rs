//! The subjects' facts, from a table's columns or from their pages, set as a page with their pictures.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;
use veduta_core::action::{Claim, Compose, Condition, Finish, Item, Layout, Query, SearchImages};
use veduta_core::fact::Missing;
use veduta_core::gate::Gate;
use veduta_core::text::{capitalised, clip};
use veduta_table::query::mend::name;
use veduta_table::query::quoted;
use veduta_table::query::selection::Test;
use veduta_table::{Column, Table, Value};

use super::wanted::{MAX_SUBJECTS, Subjects, Wanted};
use super::{Interview, Pause, Step};
use crate::builtin::from_tables::picture_of;
use crate::guidance::{is_led, recite};
use crate::holdings::related;
use crate::surface::schema::{object, one_of, text};
use crate::tools::compose;

const MAX_VALUE_CHARS: usize = 80;
const MAX_TEXT_CHARS: usize = 3000;
/// More names than this make no title.
const TITLED_SUBJECTS: usize = 3;

/// A page that lacks only its title, layout and pictures.
struct Gathered {
    page: Compose,
    subjects: Vec<String>,
    labels: Vec<String>,
    /// Its first fact is a number for each subject.
    can_rank: bool,
    /// What the page itself will not say that it lacks.
    missing: Vec<Missing>,
}

/// Of columns that differ only in their year, the one that the request names, or else the latest.
fn in_right_year<'a>(chosen: &'a str, all: impl Iterator<Item = &'a str>, asked: &[f64]) -> &'a str {
    let dated = |name: &'a str| {
        let (stem, year) = name.rsplit_once(' ')?;
        Some((stem, year.parse::<u16>().ok().filter(|year| (1900..2100).contains(year))?))
    };
    let Some((stem, _)) = dated(chosen) else { return chosen };
    let years =
        all.filter_map(|name| dated(name).filter(|(own, _)| *own == stem).map(|(_, year)| (name, year)));
    years.max_by_key(|(_, year)| (asked.contains(&f64::from(*year)), *year)).map_or(chosen, |(name, _)| name)
}

impl Interview<'_> {
    async fn column(&self, table: &Table, naming: &Column, subject: &str, fact: &str) -> Step<String> {
        let all = || table.columns.iter().map(|own| own.name.as_str()).filter(|own| *own != naming.name);
        let (read, is_whole) = self.read(fact);
        if let ([only], true) = (&read[..], is_whole)
            && only.values.is_empty()
        {
            return Ok(in_right_year(&only.column, all(), &self.mentions.numbers).to_owned());
        }
        let named = read
            .iter()
            .chain(&self.mentions.named)
            .filter(|own| own.table == table.name && own.values.is_empty());
        let near = related(fact, all()).chain(named.map(|own| own.column.as_str())).unique().collect_vec();
        let line = |column: &&str| {
            let [column_name, table_name, key] = [*column, &table.name, &naming.name].map(name);
            let sql =
                format!("SELECT {column_name} FROM {table_name} WHERE {key} = {}", quoted(subject, '\''));
            let answer = self.tables.answer(&sql, &[], "", self.run.episode.language()).unwrap_or_default();
            let value = answer
                .rows
                .first()
                .map(|row| answer.written(0, 0).map_or_else(|| row[0].to_string(), str::to_owned));
            format!("- {column}: {}", clip(&value.unwrap_or_default(), 40))
        };
        #[derive(Deserialize)]
        struct Answer {
            column: String,
        }
        let shown = format!("{}\nSought: {fact}", near.iter().map(line).join("\n"));
        let answer: Answer = self.ask("column", shown, object(json!({ "column": one_of(all()) }))).await?;
        Ok(in_right_year(&answer.column, all(), &self.mentions.numbers).to_owned())
    }

    async fn of_table(&self, wanted: &Wanted, conditions: Vec<Condition>) -> Step<Gathered> {
        let (table, naming) = self.table.zip(self.naming()).ok_or(Pause::HandOver)?;
        let picked = conditions.iter().filter(|own| own.column == naming.name).flat_map(|own| &own.values);
        let sample = picked.chain(&naming.values).next().ok_or(Pause::HandOver)?;
        let mut labels = Vec::new();
        for fact in &wanted.facts {
            labels.push(self.column(table, naming, sample, fact).await?);
        }
        let labels = labels.into_iter().unique().collect_vec();
        let columns = std::iter::once(&naming.name).chain(&labels).cloned().collect();
        let (order, limit) = (wanted.keep.order, wanted.keep.limit);
        let (id, answer) = self.rows(Query { columns, conditions, order, limit, ..Query::default() })?;
        let cells = answer.rows.iter().cartesian_product(1..answer.columns.len());
        let blank = |(row, at): (&Vec<Value>, usize)| {
            row[at]
                .is_blank()
                .then(|| Missing { subject: row[0].to_string(), label: answer.columns[at].name.clone() })
        };
        Ok(Gathered {
            missing: cells.filter_map(blank).take(MAX_SUBJECTS).collect(),
            page: Compose { data: Some(id), ..Compose::default() },
            subjects: compose::subjects(&answer).into_iter().map(str::to_owned).collect(),
            labels,
            can_rank: answer.columns.get(1).is_some_and(|own| own.ty.kind.is_measure()),
        })
    }

    /// A value that the gate does not pass is left out, and so shows as missing.
    async fn of_pages(&self, wanted: &Wanted, subjects: Vec<String>) -> Step<Gathered> {
        if subjects.len() > MAX_SUBJECTS
            || wanted.keep.limit.is_some_and(|own| (own as usize) < subjects.len())
        {
            return Err(Pause::HandOver);
        }
        let (episode, facts) = (&self.run.episode, &wanted.facts);
        let found = self.search(subjects.iter().map(|own| format!("{own} {}", facts.join(" "))).collect())?;
        let (gate, mut items) = (Gate::new(episode, subjects.iter().map(String::as_str)), Vec::new());
        for subject in &subjects {
            let own = found.iter().filter(|own| own.is_about(subject)).map(|own| own.text()).join("\n");
            let shown =
                format!("{}\nSought, for {subject}: {}", clip(&own, MAX_TEXT_CHARS), facts.join("; "));
            let schema = object(facts.iter().map(|fact| (fact, text(MAX_VALUE_CHARS))).collect());
            let values: BTreeMap<String, String> = self.ask("values", shown, schema).await?;
            let claim = |fact: &String| {
                let bare = Claim { label: capitalised(fact), ..Claim::default() };
                let value = values.get(fact).filter(|own| !own.trim().is_empty()).cloned();
                recite(episode, &gate, subject, &Claim { value, ..bare.clone() }).unwrap_or(bare)
            };
            items.push(Item {
                subject: subject.clone(),
                facts: facts.iter().map(claim).collect(),
                ..Item::default()
            });
        }
        if items.iter().flat_map(|item| &item.facts).all(|claim| claim.value.is_none()) {
            return Err(Pause::HandOver);
        }
        let unit = |item: &Item| Some(gate.check(&item.subject, &item.facts[0]).ok()??.quantity?.unit);
        let given = items.iter().filter(|item| item.facts[0].value.is_some());
        let can_rank = given.map(unit).all_equal_value().is_ok_and(|only| only.is_some());
        let (labels, missing) = (facts.iter().map(|own| capitalised(own)).collect(), Vec::new());
        Ok(Gathered { page: Compose { items, ..Compose::default() }, subjects, labels, can_rank, missing })
    }

    pub(super) async fn page(&self, (subjects, wanted): (Subjects, Wanted)) -> Step<()> {
        let (episode, mentions) = (&self.run.episode, self.mentions);
        let Gathered { mut page, subjects, labels, can_rank, mut missing } = match (subjects, self.naming()) {
            (Subjects::Rows(conditions), _) => self.of_table(&wanted, conditions).await?,
            (Subjects::Named(values), _) if values.is_empty() => return Err(Pause::HandOver),
            (Subjects::Named(values), Some(naming))
                if values.iter().all(|own| naming.values.contains(own)) =>
            {
                let picked = Condition { column: naming.name.clone(), test: Test::Is, values };
                self.of_table(&wanted, vec![picked]).await?
            }
            (Subjects::Named(names), _) => self.of_pages(&wanted, names).await?,
        };
        let is_ordered = subjects.len() > 1 && (wanted.keep.order.is_some() || mentions.sorts);
        let is_ranked = can_rank && labels.len() == 1 && (is_ordered || subjects.len() > TITLED_SUBJECTS);
        if mentions.sorts && is_ordered && !can_rank {
            let label = episode
                .language()
                .pick("an order, as its values are not like numbers", "排序，因为其值不是同类数字");
            missing.push(Missing { subject: labels[0].clone(), label: label.into() });
        }
        let usual = match subjects.len() {
            1 => Layout::Profile,
            _ if is_ranked => Layout::Ranking,
            _ => Layout::Comparison,
        };
        let is_asked = |own: &Layout| mentions.picture.is_none() && can_rank && own.is_plot();
        let layout = mentions.layout.filter(is_asked).unwrap_or(usual);
        if let Some(asked) = mentions.layout.filter(|own| own.is_plot() && !can_rank) {
            missing.push(Missing { subject: labels[0].clone(), label: asked.to_string() });
        }
        let is_by_name = subjects.len() == 1 || labels.len() > 1 && subjects.len() <= TITLED_SUBJECTS;
        page.title = if is_by_name { &subjects } else { &labels }.join(episode.language().pick(", ", "、"));
        page.layout = Some(layout);
        if can_rank && is_ordered && page.data.is_none() {
            page.sort_by = Some(labels[0].clone());
        }
        page.order = wanted.keep.order.filter(|_| can_rank && (is_ranked || page.sort_by.is_some()));

        let has_room = !layout.is_plot() && subjects.len() <= MAX_SUBJECTS;
        let mut unpictured = subjects.iter().collect_vec();
        if has_room && episode.has_trait("pictures") && !mentions.declines_pictures {
            let kind = mentions.picture.unwrap_or("picture");
            self.made(SearchImages {
                queries: subjects.iter().map(|own| format!("{kind} of {own}")).collect(),
            })?;
            unpictured.retain(|own| picture_of(episode, own, "picture").is_none());
            // Unasked, they are shown only if every subject has one.
            let needed = if mentions.picture.is_some() { 1 } else { subjects.len() };
            page.with_pictures = (subjects.len() - unpictured.len() >= needed).then_some(true);
        }
        let images = Vec::from_iter(self.made(page)?.pictures.last().copied());
        if episode.settings.has_painter || episode.has_trait("cued_emphasis") || is_led(episode) {
            return Ok(());
        }
        let lacking = unpictured.into_iter().cartesian_product(mentions.picture);
        missing.extend(lacking.map(|(own, kind)| Missing { subject: own.clone(), label: kind.to_owned() }));
        self.made(Finish { images, missing, message: None }).map(drop)
    }
}
