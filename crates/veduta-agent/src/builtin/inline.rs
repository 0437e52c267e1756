//! Figures that the request itself gives: "Q1 4.2, Q2 3.9, Q3 −0.6, Q4 missing, in €m".

use veduta_core::action::{Layout, Order};
use veduta_core::quantity::{self, Notation};
use veduta_core::text::{Language, capitalised};
use veduta_core::unit;
use veduta_sources::read::is_blank;

use super::brief::{Brief, Cell, Row};
use super::cues;
use super::roles::Sense::{Ascending, Bottom, Descending, Least, Line, Most, Rank, Top};
use super::words::{self, Kind, Sentence, Word};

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
    (!name.is_empty()).then(|| Row { subject: name.to_owned(), cells: vec![cell], has_picture: false })
}

/// A longer one may be a sentence that happens to end in a number.
fn has_short_name(row: &Row) -> bool {
    row.subject.split(' ').count() <= 3 && row.subject.chars().count() <= 30
}

/// "And" parts two entries only after a figure, so "Fish and chips 9" is one.
fn entries(mut part: &str) -> Vec<&str> {
    let mut found = Vec::new();
    part = part.trim().trim_start_matches("and ");
    while let Some((at, and)) = part.match_indices(" and ").find(|(at, _)| row(&part[..*at]).is_some()) {
        found.push(&part[..at]);
        part = &part[at + and.len()..];
    }
    found.push(part);
    found
}

fn wanted_order(lead: &Sentence) -> Order {
    match () {
        () if lead.has(&[Descending]) => Order::Descending,
        () if lead.has(&[Ascending, Least, Bottom]) => Order::Ascending,
        () if lead.has(&[Rank, Most, Top]) => Order::Descending,
        () => Order::Given,
    }
}

/// "Top 2".
fn keep_top(lead: &Sentence, order: Order, rows: &mut Vec<Row>) {
    let count = lead.words.windows(2).find_map(|pair| match &pair[1].kind {
        Kind::Number(number) if pair[0].is(&[Top, Bottom]) => Some(number.quantity.value as usize),
        _ => None,
    });
    let key = |row: &Row| {
        let value =
            row.cells[0].as_ref().and_then(|cell| quantity::parse(&cell.value, Notation::DecimalPoint, None));
        value.map_or(f64::INFINITY, |own| if order == Order::Descending { -own.value } else { own.value })
    };
    if let Some(count) = count {
        rows.sort_by(|a, b| key(a).total_cmp(&key(b)));
        rows.truncate(count.max(1));
    }
}

pub fn brief(request: &str) -> Option<Brief> {
    let (lead, list) = request.split_once([':', '：'])?;
    let list = list.split(". ").next()?.trim().trim_end_matches(['.', '。']);
    let parts: Vec<&str> = list
        .split([';', '；', '，', '、', '\n'])
        .flat_map(|part| part.split(", "))
        .flat_map(entries)
        .collect();
    let listed: Vec<&str> = parts.iter().copied().filter(|part| !part.starts_with("in ")).collect();
    let mut rows: Vec<Row> = listed.iter().map_while(|part| row(part)).collect();
    (rows.iter().filter(|row| has_short_name(row)).count() * 2 > rows.len()).then_some(())?;
    rows.truncate(rows.iter().rposition(has_short_name)? + 1);
    let unread =
        listed[rows.len()..].iter().filter(|part| row(part).is_some() && cues::asides(part).is_empty());
    let mut remarks: Vec<String> = unread
        .map(|part| format!("\"{part}\" was not read as a figure; give it a name of three words or fewer."))
        .collect();
    let is_figure = |cell: &Cell| {
        cell.value.len() != 4
            || veduta_core::date::parse(&cell.value)
                .is_none_or(|moment| !(1900.0..2100.0).contains(&moment.day_first))
    };
    ((2..=20).contains(&rows.len()) && rows.iter().flat_map(|row| row.cells.iter().flatten()).any(is_figure))
        .then_some(())?;
    let sentence = words::split(lead, &[]);
    let order = wanted_order(&sentence);
    keep_top(&sentence, order, &mut rows);
    let is_pie = |word: &Word| matches!(word.concepts.concat().as_str(), "pie" | "donut" | "doughnut" | "饼");
    remarks.extend(
        sentence.words.iter().any(is_pie).then(|| "There is no pie layout, so these are bars.".to_owned()),
    );
    let topic: Vec<&str> = sentence
        .words
        .iter()
        .filter(|word| word.kind == Kind::Content && !is_pie(word))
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
        order: Some(order),
        labels: vec![unit.unwrap_or(topic)],
        rows,
        remarks,
        is_sure: true,
        ..Brief::default()
    })
}
