//! What the request itself gives, such as a diagram, or figures: "Q1 4.2, Q2 3.9, Q3 −0.6, Q4 missing, in €m".

use std::ops::Range;

use itertools::Itertools;
use veduta_core::action::{Claim, Compose, Item, Layout, Order, Variant};
use veduta_core::evidence::REQUEST;
use veduta_core::quantity::{self, Notation};
use veduta_core::text::{Kind, Language, capitalised};
use veduta_table::{date, unit};

use crate::demands::{Demands, reword};
use crate::diagrams;
use crate::edits::{Rewording, Rewordings};
use crate::lexer::Text;
use crate::lexer::figures::count;
use crate::plan::Gap;
use crate::words::{self, Word};

const ROWS: std::ops::RangeInclusive<usize> = 2..=20;

#[derive(Debug, Clone, PartialEq)]
pub struct Given {
    pub pages: Vec<Compose>,
    pub gaps: Vec<Gap>,
}

impl Given {
    /// It has words, and no figures.
    pub fn is_diagram(&self) -> bool {
        self.pages
            .iter()
            .flat_map(Compose::parts)
            .flat_map(|part| &part.items)
            .all(|item| item.facts.is_empty())
    }

    pub fn has(&self, layout: Layout) -> bool {
        self.pages.iter().flat_map(Compose::parts).any(|part| part.layout == Some(layout))
    }
}

/// A name and then its figure, or a word that says it has none.
fn row(part: &str) -> Option<(&str, Option<&str>)> {
    let (name, value) = match quantity::find_all(part, Notation::DecimalPoint).pop() {
        Some(figure) if figure.span.end == part.len() => {
            (&part[..figure.span.start], Some(&part[figure.span]))
        }
        _ => (
            part.rsplit_once(' ')
                .filter(|(_, last)| *last == "missing" || veduta_table::figure::is_blank(last))?
                .0,
            None,
        ),
    };
    Some((name.trim().trim_end_matches(['=', ':', '：']).trim(), value)).filter(|(name, _)| !name.is_empty())
}

/// A longer one may be a sentence that happens to end in a number.
fn has_short_name((name, _): &(&str, Option<&str>)) -> bool {
    name.split(' ').count() <= 3 && name.chars().count() <= 30
}

/// "And" parts two entries only after a figure, so "Fish and chips 9" is one.
fn entries(part: &str) -> Vec<&str> {
    let (mut found, mut part) = (Vec::new(), part.trim().trim_start_matches("and "));
    while let Some((at, and)) = part.match_indices(" and ").find(|(at, _)| row(&part[..*at]).is_some()) {
        found.push(&part[..at]);
        part = &part[at + and.len()..];
    }
    found.push(part);
    found
}

/// What the words before the figures ask for.
#[derive(Default)]
struct Lead<'a> {
    layout: Option<Layout>,
    order: Option<Order>,
    top: Option<usize>,
    is_doughnut: bool,
    /// The stretches of tokens that say what the figures are.
    topic: Vec<Range<usize>>,
    undrawable: Option<&'a str>,
}

fn lead<'a>(text: &Text<'a>) -> Lead<'a> {
    // Small words belong to the topic where they stand inside it, or after a word such as "how".
    let (mut lead, mut at, mut open) = (Lead::default(), 0, None);
    while at < text.tokens.len() {
        let (mut length, roles) = words::at(&text.tokens[at..]).last().unwrap_or((1, &[]));
        let end = |is_low: bool| Some(if is_low { Order::Ascending } else { Order::Descending });
        match roles.first() {
            Some(Word::Line | Word::OverTime) => lead.layout = Some(Layout::Chart),
            Some(Word::Table) => lead.layout = Some(Layout::Comparison),
            Some(Word::Area) => lead.layout = Some(Layout::Area),
            Some(Word::Map) => lead.layout = Some(Layout::Map),
            Some(Word::Headline) => lead.layout = Some(Layout::Number),
            Some(word @ (Word::Pie | Word::Doughnut)) => {
                (lead.layout, lead.is_doughnut) = (Some(Layout::Pie), *word == Word::Doughnut)
            }
            Some(Word::Undrawable | Word::Scatter | Word::Histogram | Word::Heatmap) => {
                lead.undrawable = Some(text.of(&(at..at + length)))
            }
            Some(word @ (Word::Ascending | Word::Descending)) => lead.order = end(*word == Word::Ascending),
            Some(Word::Rank | Word::Sort) => lead.order = lead.order.or(end(false)),
            Some(Word::Most(quality)) => lead.order = lead.order.or(end(quality.is_low)),
            Some(word @ (Word::Top | Word::Bottom)) => {
                let counted = count(&text.tokens[at + length..]);
                (lead.order, lead.top) = (end(*word == Word::Bottom), counted.map(|(_, count)| count));
                length += counted.map_or(0, |(more, _)| more);
            }
            None if text.tokens[at].kind != Kind::Mark => {
                let start = *open.get_or_insert(at);
                lead.topic.pop_if(|earlier| earlier.start == start);
                lead.topic.push(start..at + 1);
            }
            _ if words::member_at("questions", &text.tokens[at..]).is_some() => open = open.or(Some(at)),
            _ => {}
        }
        let is_small = roles.iter().any(|role| {
            matches!(role, Word::Filler | Word::To | Word::Of | Word::By | Word::Per | Word::And)
        });
        open = open.filter(|_| is_small || roles.is_empty() && text.tokens[at].kind != Kind::Mark);
        at += length;
    }
    lead
}

fn figures(request: &str, demands: &Demands) -> Option<Given> {
    let language = Language::of(request);
    let colon = request
        .match_indices([':', '：'])
        .find(|(at, _)| !demands.taken.iter().any(|span| span.contains(at)))?;
    let mut list = request.to_owned();
    for span in demands.taken.iter().filter(|span| span.start > colon.0) {
        list.replace_range(span.clone(), &" ".repeat(span.len()));
    }
    let list = list[colon.0 + colon.1.len()..].split(". ").next()?.trim().trim_end_matches(['.', '。']);
    let parts = list
        .split([';', '；', '，', '、', '\n'])
        .flat_map(|part| part.split(", "))
        .flat_map(entries)
        .filter(|part| !part.is_empty());
    let (units, listed): (Vec<&str>, Vec<&str>) = parts.partition(|part| part.starts_with("in "));
    let mut rows = listed.iter().map_while(|part| row(part)).collect_vec();
    (rows.iter().filter(|row| has_short_name(row)).count() * 2 > rows.len()).then_some(())?;
    rows.truncate(rows.iter().rposition(has_short_name)? + 1);
    let is_year = |value: &str| {
        value.len() == 4
            && date::parse(value).is_some_and(|moment| (1900.0..2100.0).contains(&moment.day_first))
    };
    (ROWS.contains(&rows.len()) && rows.iter().filter_map(|(_, value)| *value).any(|value| !is_year(value)))
        .then_some(())?;

    let opening = Text::new(&request[..colon.0], &demands.taken);
    let lead = lead(&opening);
    let unread = listed[rows.len()..]
        .iter()
        .filter(|part| row(part).is_some() && !part.starts_with("for "))
        .map(|part| {
            let remark = language.pick(
                format!("\"{part}\" was not read as a figure; give it a name of three words or fewer."),
                format!("“{part}”未被当作数据；请给它一个简短的名称。"),
            );
            Gap::meaning(part, remark, language)
        });
    let gaps = unread.chain(lead.undrawable.map(|words| Gap::layout(words, language))).collect();
    if let Some(top) = lead.top {
        let sign = if lead.order == Some(Order::Descending) { -1.0 } else { 1.0 };
        let key = |value: Option<&str>| {
            value
                .and_then(|value| quantity::parse(value, Notation::DecimalPoint, None))
                .map_or(f64::INFINITY, |own| sign * own.value)
        };
        rows.sort_by(|a, b| key(a.1).total_cmp(&key(b.1)));
        rows.truncate(top.max(1));
    }
    let topic = if lead.topic.is_empty() {
        language.pick("Value", "数值").to_owned()
    } else {
        let words = lead.topic.iter().cloned().flatten().map(|at| opening.of(&(at..at + 1)));
        capitalised(&words.format(language.pick(" ", "")).to_string())
    };
    let label = units
        .first()
        .map(|unit| format!("{topic} ({})", &unit[3..]))
        .filter(|label| unit::in_header(label).is_some())
        .unwrap_or(topic.clone());
    let item = |(name, value): (&str, Option<&str>)| {
        let claim = Claim {
            label: label.clone(),
            value: value.map(str::to_owned),
            source: value.map(|_| REQUEST.to_owned()),
            ..Claim::default()
        };
        Item { subject: name.to_owned(), facts: vec![claim], ..Item::default() }
    };
    let (layout, order) = (lead.layout.or(Some(Layout::Ranking)), lead.order.or(Some(Order::Given)));
    let page = Compose {
        layout,
        order,
        options: Vec::from_iter(lead.is_doughnut.then_some(Variant::Doughnut)),
        title: topic,
        items: rows.into_iter().map(item).collect(),
        ..Compose::default()
    };
    Some(Given { pages: vec![page], gaps })
}

fn one(request: &str, is_part: bool) -> Option<Given> {
    let (demands, language) = (Demands::of(request), Language::of(request));
    let diagram = diagrams::read(request, &demands, is_part).map(|(pages, unread)| {
        let gap = |word: &String| {
            Gap::meaning(
                word,
                language.pick(format!("\"{word}\" was not understood."), format!("未能理解“{word}”。")),
                language,
            )
        };
        Given { pages, gaps: unread.iter().map(gap).collect() }
    });
    // "Steps: Monday 4,000, Tuesday 6,200" are figures, and "petal at 30% 20%" is none.
    let is_of_steps =
        diagram.as_ref().is_none_or(|own| own.has(Layout::Steps) && own.pages[0].title.is_empty());
    let mut given = figures(request, &demands).filter(|_| is_of_steps).or(diagram)?;
    given.pages.iter_mut().try_for_each(|page| demands.apply(page)).ok()?;
    Some(given)
}

/// One block of a page whose blocks are listed.
pub(crate) fn part(request: &str) -> Option<Given> {
    one(request, true)
}

pub fn read(request: &str) -> Option<Given> {
    crate::listed::given(request).or_else(|| one(request, false))
}

impl Given {
    /// With the changes of look and wording that follow-ups ask for. The error says why one cannot be made.
    pub fn revised(mut self, requests: &[&str]) -> Result<Self, String> {
        for request in &crate::standing(requests)[1..] {
            let demands = Demands::of(request);
            if let Some(all) = Rewordings::read(request)
                .filter(|all| all.rest.is_empty() && demands.taken.is_empty() && self.is_diagram())
            {
                for Rewording { replacement, .. } in all.each {
                    self.pages
                        .iter_mut()
                        .try_for_each(|page| reword(page, &replacement.old, &replacement.new))?;
                }
                continue;
            }
            if !demands.are_all_of(request) {
                return Err(
                    "To change figures or steps that a request gave, ask anew with all of them.".into()
                );
            }
            self.pages.iter_mut().try_for_each(|page| demands.apply(page))?;
        }
        Ok(self)
    }
}
