//! Figures that the request itself gives: "Q1 4.2, Q2 3.9, Q3 −0.6, Q4 missing, in €m".

use veduta_core::action::{Layout, Order};
use veduta_core::quantity::{self, Notation};
use veduta_core::text::{Language, capitalised};
use veduta_core::unit;
use veduta_sources::read::is_blank;

use super::brief::{Brief, Cell, Row};
use super::cues;
use super::roles::Sense::{Line, Rank};
use super::words::{self, Kind};

/// A name and then its figure, or a word that says it has none.
fn row(part: &str) -> Option<Row> {
    let (name, value) = match quantity::find_all(part, Notation::DecimalPoint).pop() {
        Some(figure) if figure.span.end == part.len() => {
            (&part[..figure.span.start], Some(&part[figure.span]))
        }
        _ => (part.rsplit_once(' ').filter(|(_, last)| is_blank(last))?.0, None),
    };
    let name = name.trim().trim_end_matches(['=', ':', '：']).trim();
    let cell = value.map(|value| Cell { value: value.to_owned(), ..Cell::default() });
    (!name.is_empty() && name.split(' ').count() <= 3 && name.chars().count() <= 30).then(|| Row {
        subject: name.to_owned(),
        cells: vec![cell],
        has_picture: false,
    })
}

pub fn brief(request: &str) -> Option<Brief> {
    let (lead, list) = request.split_once([':', '：'])?;
    let list = list.split(". ").next()?.trim().trim_end_matches(['.', '。']);
    let parts: Vec<&str> = list
        .split([';', '；', '，', '、', '\n'])
        .flat_map(|part| part.split(", "))
        .flat_map(|part| part.split(" and "))
        .map(str::trim)
        .collect();
    let rows: Vec<Row> =
        parts.iter().filter(|part| !part.starts_with("in ")).map_while(|part| row(part)).collect();
    let is_figure = |cell: &Cell| {
        cell.value.len() != 4
            || veduta_core::date::parse(&cell.value)
                .is_none_or(|moment| !(1900.0..2100.0).contains(&moment.day_first))
    };
    ((2..=20).contains(&rows.len()) && rows.iter().flat_map(|row| row.cells.iter().flatten()).any(is_figure))
        .then_some(())?;
    let sentence = words::split(lead, &[]);
    let topic: Vec<&str> = sentence
        .words
        .iter()
        .filter(|word| word.kind == Kind::Content)
        .map(|word| &lead[word.span.clone()])
        .collect();
    let language = Language::of(request);
    let topic = Some(capitalised(&topic.join(language.pick(" ", ""))))
        .filter(|topic| !topic.is_empty())
        .unwrap_or_else(|| language.pick("Value", "数值").to_owned());
    let unit = parts
        .iter()
        .find_map(|part| part.strip_prefix("in "))
        .map(|unit| format!("{topic} ({unit})"))
        .filter(|label| unit::in_header(label).is_some());
    Some(Brief {
        title: cues::title_in(request).map_or_else(|| topic.clone(), |title| request[title].to_owned()),
        layout: Some(if sentence.has(&[Line]) { Layout::Chart } else { Layout::Ranking }),
        order: Some(if sentence.has(&[Rank]) { Order::Descending } else { Order::Given }),
        labels: vec![unit.unwrap_or(topic)],
        rows,
        is_sure: true,
        ..Brief::default()
    })
}
