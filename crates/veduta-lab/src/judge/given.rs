//! What a picture of a real task was given: each value with its subject, on a page or in a prompt.

use itertools::Itertools;
use veduta_core::action::Layout;
use veduta_core::evidence::PictureKind;
use veduta_core::fact::Fact;
use veduta_core::lexicon::{concepts, is_generic};
use veduta_core::page::Content;
use veduta_core::text::{contains_phrase, name_key};
use veduta_core::work::{Carrier, Verdict};
use veduta_table::names::in_words;

use super::prompt::{Prompt, amount, is_same_value};
use super::{Input, rows};
use crate::task::{Item, Rows, Task, Test, Wanted};

/// A value that a picture is to give.
struct Due<'a> {
    subject: &'a str,
    /// Empty for a chart's row.
    label: &'a str,
    value: String,
    rivals: &'a [String],
}

/// What a page's title may speak of.
#[derive(Default)]
struct Names {
    /// Its subjects, or the values that pick its rows; and those of the set's other pages.
    own: Vec<String>,
    others: Vec<String>,
    /// Its columns.
    topic: Vec<String>,
}

impl Names {
    fn picked(task: &Task, at: usize) -> Vec<String> {
        let facts = task.checklists.input.iter().filter(|item| item.picture == at).filter_map(stated);
        let subjects =
            facts.flat_map(|(due, alias)| [Some(due.subject), alias.map(String::as_str)]).flatten();
        let conditions = task.pages[at].queries.last().and_then(|query| query.arguments["where"].as_array());
        let values = conditions.into_iter().flatten().filter_map(|own| own["values"][0].as_str());
        subjects.chain(values).map(str::to_owned).collect()
    }

    fn of(task: &Task, picture: usize) -> Self {
        let Some(page) = task.pages.get(picture) else { return Self::default() };
        let hops =
            page.facts.iter().map(|at| &task.dag[*at].label).chain(task.dag.first().map(|hop| &hop.subject));
        Self {
            own: Self::picked(task, picture),
            others: (0..task.pages.len())
                .filter(|at| *at != picture)
                .flat_map(|at| Self::picked(task, at))
                .collect(),
            topic: hops.chain([&page.title]).filter(|own| !own.is_empty()).cloned().collect(),
        }
    }
}

struct Given<'a> {
    names: Names,
    layer: &'a Input<'a>,
    page: Option<&'a Wanted>,
    due: Vec<Due<'a>>,
    prompt: Prompt<'a>,
    carriers: Vec<&'a Carrier>,
    /// The layout and rows of the only block that draws data.
    drawn: Option<(Layout, Rows)>,
}

fn is_value(fact: &Fact, value: &str) -> bool {
    let is_amount =
        fact.quantity.as_ref().zip(amount(value)).is_some_and(|(own, exact)| own.value == exact.value);
    is_amount || is_same_value(&fact.value, value) || fact.quote == value
}

impl Given<'_> {
    fn facts(&self) -> impl Iterator<Item = &Fact> {
        self.carriers.iter().flat_map(|carrier| &carrier.facts)
    }

    fn is_due(fact: &Fact, due: &Due) -> bool {
        name_key(&fact.subject) == name_key(due.subject) && is_value(fact, &due.value)
    }

    fn states(&self, due: &Due) -> bool {
        let Due { subject, label, value, rivals } = due;
        let others = self.due.iter().map(|own| own.label).filter(|own| own != label).collect_vec();
        (self.facts().any(|fact| Self::is_due(fact, due)) || self.prompt.states(subject, value, &others))
            && !rivals.iter().any(|rival| self.prompt.contradicts(subject, value, rival))
    }

    /// A value among others that were not asked for earns only its share of them.
    fn precision(&self, request: &str) -> f64 {
        let on_pages = self.facts().filter(|fact| !self.due.iter().any(|due| Self::is_due(fact, due)));
        let known = self.due.iter().flat_map(|due| [due.value.as_str(), due.subject]).chain([request]);
        let strays =
            on_pages.unique_by(|fact| (&fact.subject, &fact.value)).count() + self.prompt.strays(known);
        self.due.len() as f64 / (self.due.len() + strays) as f64
    }

    fn has_facts(&self, request: &str) -> bool {
        self.due.iter().all(|due| self.states(due)) && self.precision(request) == 1.0
    }

    fn has_rows(&self, request: &str) -> bool {
        match (&self.drawn, self.page) {
            (Some((layout, drawn)), Some(page)) => page.is_drawn(*layout, drawn),
            _ => self.carriers.is_empty() && self.has_facts(request),
        }
    }

    fn has_labels(&self, request: &str) -> bool {
        let drawn = self.drawn.as_ref().zip(self.page).filter(|(_, page)| page.keys > 0);
        drawn.is_some_and(|((_, drawn), page)| page.has_labels_of(drawn)) || self.has_rows(request)
    }

    fn has_layout(&self) -> bool {
        let Some(((layout, drawn), page)) = self.drawn.as_ref().zip(self.page) else { return true };
        let has_form =
            self.carriers.iter().flat_map(|carrier| &carrier.page.blocks).any(|block| match &block.content {
                Content::Result { channels, .. } => {
                    (!page.is_stacked || channels.stacked == Some(true))
                        && !(page.is_clustered && channels.stacked == Some(true))
                        && (page.facet.is_none() || channels.facet.is_some())
                }
                _ => !page.is_stacked && page.facet.is_none(),
            });
        let has_series = matches!(layout, Layout::Bars | Layout::Chart | Layout::Area);
        page.layouts.contains(layout) && has_form && (!has_series || page.has_colours_of(drawn))
    }

    /// Whether a title says something of this page, and names no other page's subject in place of its own.
    fn is_named_by(&self, title: &str) -> bool {
        let said = concepts(&in_words(title));
        let shares = |own: &String| {
            concepts(&in_words(own)).iter().any(|word| !is_generic(word) && said.contains(word))
        };
        let names = |all: &[String]| all.iter().any(|name| contains_phrase(title, name));
        let is_borrowed = names(&self.names.others) && !names(&self.names.own);
        !is_borrowed
            && (self.names.topic.is_empty() || self.names.own.iter().chain(&self.names.topic).any(shares))
    }

    /// Half, where code can neither bear out nor refute its wording. The task's answer overrules the reader.
    fn soundness(&self) -> f64 {
        let of_page = |carrier: &&Carrier| {
            let brief = carrier.brief.iter().filter(|check| !veduta_agent::is_readers(check));
            let is_failed = carrier.checks.iter().chain(brief.clone()).any(|check| check.failed());
            let is_open = brief
                .filter(|check| veduta_agent::is_of_claims(check))
                .any(|check| check.verdict != Verdict::Pass);
            f64::from(!is_failed && self.is_named_by(&carrier.page.title)) * if is_open { 0.5 } else { 1.0 }
        };
        self.carriers.iter().map(of_page).product()
    }

    fn score(&self, test: &Test, request: &str) -> Option<f64> {
        let is_chart = self.page.is_some_and(|page| !page.answers.is_empty());
        Some(f64::from(match test {
            Test::States { subject, value, .. } => {
                let due = self.due.iter().find(|due| due.subject == subject && due.value == *value)?;
                return Some(f64::from(self.states(due)) * self.precision(request));
            }
            Test::Labels => self.has_labels(request),
            Test::Rows => self.has_rows(request),
            Test::Layout => self.has_labels(request) && self.has_layout(),
            Test::Sound => {
                let is_right = if is_chart { self.has_rows(request) } else { self.has_facts(request) };
                return Some(f64::from(is_right) * self.soundness());
            }
            Test::Refers { subject } => self
                .layer
                .references
                .iter()
                .flat_map(|given| &given.subjects)
                .any(|name| name_key(name) == name_key(subject)),
            Test::Uses(at) => self.layer.inputs.contains(at),
            Test::Matches => {
                self.layer.references.iter().any(|given| given.picture.kind == PictureKind::Draft)
            }
            _ => return None,
        }))
    }
}

fn stated(item: &Item) -> Option<(Due<'_>, Option<&String>)> {
    let Some(Test::States { subject, value, rivals, alias }) = &item.test else { return None };
    Some((Due { subject, label: "", value: value.clone(), rivals }, alias.as_ref()))
}

/// `items` are those of one picture. A prompt for something else earns nothing, whatever it lists.
pub fn scores(task: &Task, layer: &Input, items: &[&Item]) -> Option<Vec<f64>> {
    let page = items.first().and_then(|item| task.pages.get(item.picture));
    // A prompt can give a chart's rows where each has one label.
    let rows = page.filter(|page| page.keys == 1).into_iter().flat_map(|page| page.answers.first()).flatten();
    let rows = rows.map(|row| (row[0].to_string(), row[1].to_string())).collect_vec();
    let mut due = items.iter().filter_map(|item| Some(stated(item)?.0)).collect_vec();
    due.extend(rows.iter().map(|(subject, value)| Due {
        subject,
        label: "",
        value: value.clone(),
        rivals: &[],
    }));
    for hop in page.iter().flat_map(|page| &page.facts).map(|at| &task.dag[*at]) {
        due.iter_mut()
            .filter(|own| own.subject == hop.subject && own.value == hop.answer)
            .for_each(|own| own.label = &hop.label);
    }
    let wanted = task.checklists.input.iter().filter_map(stated);
    let aliases = wanted.clone().filter_map(|(due, alias)| Some((alias?.as_str(), due.subject)));
    let subjects = wanted.map(|(due, _)| due.subject).chain(task.dag.iter().map(|hop| hop.subject.as_str()));
    let names = subjects
        .chain(rows.iter().map(|(subject, _)| subject.as_str()))
        .map(|name| (name, name))
        .chain(aliases)
        .unique()
        .collect_vec();
    let text = layer.prompts.join("\n");
    let (prompt, titles) = (Prompt::read(&text, &names), page.map(|page| page.title.as_str()));
    let topic = titles
        .into_iter()
        .chain(names.iter().map(|(name, _)| *name))
        .chain(task.dag.iter().map(|hop| hop.label.as_str()))
        .join(" | ");
    let is_on_topic = layer.prompts.is_empty() || prompt.is_on(&topic);
    let carriers = layer.references.iter().filter_map(|given| given.carrier).collect_vec();
    let blocks = layer.references.iter().flat_map(|given| &given.drawn);
    let drawn = blocks.exactly_one().ok().map(|(layout, file)| (*layout, rows::read(file)));
    let given = Given {
        names: Names::of(task, items.first().map_or(0, |item| item.picture)),
        layer,
        page,
        due,
        prompt,
        carriers,
        drawn,
    };
    items
        .iter()
        .map(|item| Some(given.score(item.test.as_ref()?, &task.request)? * f64::from(is_on_topic)))
        .collect()
}
