//! Rows that add other rows up.

use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::header::Header;
use super::region::Region;
use super::{Cell, Imported};
use crate::figure::Figure;
use crate::lexicon::lines;
use crate::text::name_key;
use crate::{Kind, Reason};

/// A label stands in one of the first few cells.
const LABEL_COLUMNS: usize = 4;
const CHECKED_COLUMNS: usize = 8;
/// How many subtotals back a total may reach, short of the table's start.
const REACH: usize = 40;

#[derive(Clone, Copy, PartialEq)]
enum Wording {
    /// "Subtotal", which nothing else is called.
    Sure,
    /// "Total" alone, which is also a firm.
    Bare,
    /// "Total Recall" or "North total". Only its figures can tell.
    Partial,
}

fn wording(label: &str) -> Option<Wording> {
    const STEMS: [&[u8]; 6] = [b"tot", b"sum", b"all", b"ave", b"mea", b"ges"];
    // This runs on every row, so most labels must be dismissed quickly.
    let mut starts = label.as_bytes().windows(3);
    let is_likely = label.len() <= 60
        && if label.is_ascii() {
            starts.any(|start| STEMS.iter().any(|stem| stem.eq_ignore_ascii_case(start)))
        } else {
            label.contains(['计', '計', '总', '均']) || label.to_lowercase().contains("total")
        };
    let key = is_likely.then(|| name_key(crate::text::split_bracket(label).0))?;
    let words = key.split(' ').collect_vec();
    match words[..] {
        [.., "subtotal" | "subtotals"]
        | ["subtotal", ..]
        | [.., "sub" | "grand", "total"]
        | [.., "合" | "小" | "总" | "共", "计"] => Some(Wording::Sure),
        [
            "total" | "totals" | "sum" | "all" | "overall" | "average" | "mean" | "insgesamt" | "gesamt"
            | "summe",
        ]
        | ["平", "均"]
        | ["平", "均", "值"]
        | ["总", "和" | "数"] => Some(Wording::Bare),
        ["total" | "all" | "average" | "overall", ..] | [.., "total" | "totals" | "average"] => {
            Some(Wording::Partial)
        }
        _ => None,
    }
}

/// Sets total rows aside. Gives those that stay to be asked for by name, as rows and their labels' columns.
pub fn take(
    region: &Region,
    header: &Header,
    body: &mut Vec<usize>,
    aside: &mut Vec<(usize, Reason)>,
) -> Vec<(usize, usize)> {
    let grid = region.grid;
    let labelling = region.columns.iter().copied().take(LABEL_COLUMNS).collect_vec();
    let is_unlabelled = |row: usize| {
        let mut labels = region
            .columns
            .iter()
            .filter(|column| !header.figures.contains(column) || **column == region.columns[0]);
        labels.all(|column| grid.cell(row, *column).is_empty())
    };
    let mut known = FxHashMap::default();
    let candidate = |(at, &row): (usize, &usize)| {
        let worded = labelling.iter().find_map(|&column| {
            let cell = grid.cell(row, column);
            let wording = if cell.ends_with(|c: char| c.is_ascii_digit())
                && cell.starts_with(|c: char| c.is_ascii_digit())
            {
                None
            } else if known.len() < 10_000 {
                *known.entry(cell).or_insert_with(|| wording(cell))
            } else {
                wording(cell)
            };
            Some((at, column, wording?))
        });
        let is_bare_sum = || at > 1 && grid.cell(row, labelling[0]).is_empty() && is_unlabelled(row);
        worded.or_else(|| is_bare_sum().then_some((at, labelling[0], Wording::Partial)))
    };
    let candidates = body.iter().enumerate().filter_map(candidate).collect_vec();
    if candidates.is_empty() || header.figures.is_empty() {
        return Vec::new();
    }
    let sums_up = sums_up(region, header, body, &candidates.iter().map(|(at, ..)| *at).collect_vec());
    let label_of = |&(at, column, _): &(usize, usize, Wording)| (column, grid.cell(body[at], column));
    let mut tallies = FxHashMap::<(usize, &str), (usize, usize)>::default();
    for (candidate, sums_up) in candidates.iter().zip(&sums_up) {
        let (count, verified) = tallies.entry(label_of(candidate)).or_default();
        (*count, *verified) = (*count + 1, *verified + usize::from(*sums_up));
    }
    let (mut gone, mut kept) = (FxHashSet::default(), Vec::new());
    for (candidate @ &(at, column, wording), sums_up) in candidates.iter().zip(sums_up) {
        let (row, (count, verified)) = (body[at], tallies[&label_of(candidate)]);
        let is_at_end = at == 0
            || candidates
                .iter()
                .rev()
                .zip((0..body.len()).rev())
                .take(5)
                .any(|(last, place)| last.0 == at && place == at);
        let is_sparse = region.filled(row) < region.columns.len();
        let is_labelled = !grid.cell(row, column).is_empty();
        let can_be_named = is_labelled && !header.figures.contains(&column);
        // A category such as "Sex: Total" recurs, and may be the only place where a rate is given.
        let is_category = count > 1
            && wording == Wording::Bare
            && !is_sparse
            && name_key(grid.cell(row, column)) != "average";
        let is_total = match wording {
            Wording::Sure => true,
            Wording::Bare => is_category || verified * 2 > count || count == 1 && (is_at_end || is_sparse),
            Wording::Partial => sums_up && (verified * 2 > count || !is_labelled),
        };
        if is_total && can_be_named && (is_category || wording == Wording::Partial) {
            kept.push((row, column));
        } else if is_total {
            gone.insert(row);
            aside.push((row, Reason::Total));
        }
    }
    body.retain(|row| !gone.contains(row));
    kept
}

/// For each candidate, whether its figures are the sums or means of a run of the other rows.
fn sums_up(region: &Region, header: &Header, body: &[usize], candidates: &[usize]) -> Vec<bool> {
    let mut tallies = vec![(0, 0); candidates.len()];
    for &column in header.figures.iter().rev().take(CHECKED_COLUMNS) {
        let number = |at: usize| {
            let written = || {
                Figure::parse(region.grid.cell(body[at], column))
                    .and_then(|it| it.with_point.or(it.with_comma))
            };
            region.grid.exact(body[at], column).or_else(written)
        };
        // The sum and count of the other rows, at the start, at each candidate and at the end.
        let (mut marks, mut so_far, mut from) = (vec![(0.0, 0.0)], (0.0, 0.0), 0);
        for &until in candidates.iter().chain([&body.len()]) {
            so_far = (from..until)
                .filter_map(number)
                .fold(so_far, |(sum, count), value| (sum + value, count + 1.0));
            marks.push(so_far);
            from = until + 1;
        }
        for (index, (&at, (given, matched))) in candidates.iter().zip(&mut tallies).enumerate() {
            let Some(stated) = number(at).filter(|stated| *stated != 0.0) else { continue };
            let here = index + 1;
            let runs = (here.saturating_sub(REACH)..here).map(|start| (start, here));
            let is_near = |value: f64| (value - stated).abs() <= stated.abs() * 0.001;
            let is_mean = region
                .cells(body[at])
                .take(LABEL_COLUMNS)
                .any(|cell| cell.to_lowercase().contains("average"));
            let agrees =
                runs.chain([(0, here), (here, here + 1), (0, marks.len() - 1)]).any(|(start, end)| {
                    let (sum, count) = (marks[end].0 - marks[start].0, marks[end].1 - marks[start].1);
                    count > 0.0 && is_near(if is_mean { sum / count } else { sum })
                });
            (*given, *matched) = (*given + 1, *matched + usize::from(agrees));
        }
    }
    tallies.into_iter().map(|(given, matched)| matched > 0 && matched * 3 >= given).collect()
}

/// The names among a column's that are groups of places, where it lists places and the whole of them.
fn aggregates(values: &[String]) -> Vec<String> {
    static NAMES: LazyLock<Vec<Vec<&str>>> = LazyLock::new(|| {
        lines(include_str!("../../words/aggregates.txt")).map(|line| line.split(", ").collect()).collect()
    });
    let is_among = |value: &str, names: &[&str]| {
        names
            .iter()
            .any(|name| name.strip_suffix('*').map_or(value == *name, |start| value.starts_with(start)))
    };
    if !values.iter().any(|value| is_among(value, &NAMES[0])) {
        return Vec::new();
    }
    let (wholes, groups) = (&NAMES[0], NAMES.concat());
    let among = |names: &[&str]| values.iter().filter(|value| is_among(value, names)).cloned().collect_vec();
    let all = among(&groups);
    // Where most are continents or unions, those are the subjects.
    if all.len() * 2 <= values.len() && values.len() > 30 {
        all
    } else {
        among(&[wholes[0], "世界", "全球", "全国"])
    }
}

/// Notes the labels of the totals that stay, so that a query leaves their rows out unless it names them.
pub fn mark(imported: &mut Imported, kept: &[(usize, usize)], aside: &mut Vec<(usize, Reason)>) {
    let mut rows = FxHashSet::default();
    for at in (0..imported.table.columns.len()).filter(|_| !imported.grid.is_turned) {
        let column = &imported.table.columns[at];
        let Some(place) = imported.cells[at].0.filter(|_| column.ty.kind == Kind::Text) else { continue };
        let labels = kept.iter().filter(|(_, column)| *column == place);
        let labels =
            labels.filter_map(|(row, _)| match imported.cell(imported.rows.binary_search(row).ok()?, at) {
                Cell::Text(label) => Some(label.to_owned()),
                _ => None,
            });
        let is_first_text = imported.table.columns[..at].iter().all(|before| before.values.len() < 3);
        let groups =
            if is_first_text && column.values.len() > 2 { aggregates(&column.values) } else { Vec::new() };
        let totals = labels.chain(groups).unique().collect_vec();
        if !totals.is_empty() && totals.len() < column.values.len() {
            let is_total = |row: &usize| matches!(imported.cell(*row, at), Cell::Text(label) if totals.iter().any(|total| total == label));
            rows.extend((0..imported.height()).filter(is_total));
            imported.table.columns[at].totals = totals;
        }
    }
    imported.table.rows -= rows.len();
    aside.extend(rows.into_iter().map(|row| (imported.rows[row], Reason::Total)));
}
