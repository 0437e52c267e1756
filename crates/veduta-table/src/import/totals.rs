//! Rows that add other rows up.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::RegexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::header::Header;
use super::region::Region;
use super::{Cell, Imported, parents};
use crate::figure::{Figure, is_amount};
use crate::lexicon::lines;
use crate::period::{Dated, Grain};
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
    /// "Highest" or "Max points", which stand at a table's head or foot.
    Statistic,
    /// "Net", which follows from the total before it.
    Remainder,
    /// "Result" or "200 records", in a last row whose figure is too large or too exact to be a sum by chance.
    Unfamiliar,
}

fn wording(label: &str) -> Option<Wording> {
    static PATTERNS: LazyLock<(RegexSet, Vec<Wording>)> = LazyLock::new(|| {
        let entries = lines(include_str!("../../words/totals.txt")).filter_map(|line| line.split_once(": "));
        let (patterns, wordings): (Vec<_>, _) = entries
            .map(|(role, labels)| {
                let wording = match role {
                    "sure" => Wording::Sure,
                    "bare" => Wording::Bare,
                    "statistic" => Wording::Statistic,
                    "remainder" => Wording::Remainder,
                    _ => Wording::Partial,
                };
                let labels = labels.replace(", ", "|").replace('*', ".*").replace(' ', "[ _-]+");
                (format!(r"^[^a-z0-9一-龥]*(?:{labels})[ .:：]*(?:[(（].*)?$"), wording)
            })
            .unzip();
        (RegexSet::new(patterns).expect("the labels are plain words"), wordings)
    });
    let label = (label.len() <= 60).then(|| label.to_lowercase())?;
    PATTERNS.0.is_match(&label).then(|| PATTERNS.0.matches(&label).iter().next())?.map(|at| PATTERNS.1[at])
}

/// Whether a label may be that of a sum.
pub fn may_be_total(label: &str) -> bool {
    matches!(wording(label), Some(Wording::Sure | Wording::Bare | Wording::Partial))
}

/// A row whose label says that it may sum others up.
pub struct Candidate {
    /// Its place in the body.
    pub at: usize,
    pub column: usize,
    wording: Wording,
}

impl Candidate {
    /// Whether it may be a total by how often its label stands in the whole table.
    pub fn is_bare(&self) -> bool {
        self.wording == Wording::Bare
    }
}

/// By column of the grid, the sum and count of the figures in a long table's earlier sections.
pub type Sums = FxHashMap<usize, (f64, f64)>;

/// A total is of no one day.
fn is_entry(region: &Region, row: usize) -> bool {
    let mut periods =
        region.cells(row).filter_map(Dated::parse).filter_map(|dated| dated.day_first.or(dated.month_first));
    periods.any(|period| period.grain >= Grain::Day)
}

/// The rows that a spreadsheet's subtotal command writes, in any language and with any function: a group's name and
/// one more word, with nothing where its members are named.
fn closing_rows(region: &Region, header: &Header, body: &[usize]) -> FxHashMap<usize, usize> {
    let labelling = region.columns.iter().copied().take(LABEL_COLUMNS);
    let labelling = labelling.filter(|column| !header.figures.contains(column)).collect_vec();
    let cell = |at: usize, column: usize| region.grid.cell(body[at], column);
    let mut closing = FxHashMap::default();
    for &column in labelling.iter().filter(|_| labelling.len() > 1) {
        let stands_alone =
            |at: usize| labelling.iter().all(|own| cell(at, *own).is_empty() != (*own == column));
        let (mut group, mut endings, mut alone) = ("", Vec::new(), Vec::new());
        for at in (0..body.len()).filter(|at| !cell(*at, column).is_empty()) {
            if stands_alone(at) {
                let ending = cell(at, column).strip_prefix(std::mem::take(&mut group));
                endings.extend(ending.filter(|ending| ending.starts_with(' ')));
                alone.push(at);
            } else {
                group = cell(at, column);
            }
        }
        let Some(ending) = endings.into_iter().duplicates().next() else { continue };
        let closes = |at: &usize| cell(*at, column).ends_with(ending) || at + 1 == body.len();
        closing.extend(alone.into_iter().filter(closes).map(|at| (at, column)));
    }
    closing
}

fn figure(region: &Region, row: usize, column: usize) -> Option<f64> {
    let written =
        || Figure::parse(region.grid.cell(row, column)).and_then(|it| it.with_point.or(it.with_comma));
    region.grid.exact(row, column).or_else(written)
}

fn unfamiliar_foot(region: &Region, header: &Header, body: &[usize]) -> Option<Candidate> {
    let (&row, others) =
        body.split_last().filter(|(row, others)| others.len() > 3 && !is_entry(region, **row))?;
    let stands_out = |&column: &usize| {
        let mut near = others.iter().rev().take(200).filter_map(|other| figure(region, *other, column));
        figure(region, row, column).is_some_and(|own| near.all(|other| own.abs() > 3.0 * other.abs()))
            || region.filled(row) * 2 <= region.columns.len()
                && region.grid.cell(row, column).trim_matches('0').matches(char::is_numeric).count() > 4
    };
    let column = region.columns.iter().copied().find(|column| !region.grid.cell(row, *column).is_empty())?;
    let is_own =
        || others.iter().all(|other| region.grid.cell(*other, column) != region.grid.cell(row, column));
    (header.figures.iter().any(stands_out) && is_own()).then_some(Candidate {
        at: others.len(),
        column,
        wording: Wording::Unfamiliar,
    })
}

pub fn candidates(region: &Region, header: &Header, body: &[usize]) -> Vec<Candidate> {
    let grid = region.grid;
    let labelling = region.columns.iter().copied().take(LABEL_COLUMNS).collect_vec();
    let is_unlabelled = |row: usize| {
        let mut labels = region
            .columns
            .iter()
            .filter(|column| !header.figures.contains(column) || **column == region.columns[0]);
        labels.all(|column| grid.cell(row, *column).is_empty())
    };
    let (mut known, closing) = (FxHashMap::default(), closing_rows(region, header, body));
    let candidate = |(at, &row): (usize, &usize)| {
        if let Some(&column) = closing.get(&at) {
            return Some(Candidate { at, column, wording: Wording::Sure });
        }
        let worded = labelling.iter().find_map(|&column| {
            let cell = grid.cell(row, column);
            let wording = match known.len() {
                _ if cell.ends_with(|c: char| c.is_ascii_digit())
                    && cell.starts_with(|c: char| !c.is_alphabetic()) =>
                {
                    None
                }
                ..10_000 => *known.entry(cell).or_insert_with(|| wording(cell)),
                _ => wording(cell),
            };
            // A remark such as "total for two" comes after the row's own labels.
            let is_remark = || {
                grid.row(row).take(column).filter(|cell| !cell.is_empty()).count() > 2
                    || column > labelling[0] + 1 && is_entry(region, row)
            };
            Some(Candidate {
                at,
                column,
                wording: wording.filter(|wording| *wording != Wording::Partial || !is_remark())?,
            })
        });
        let is_bare_sum = || at > 1 && grid.cell(row, labelling[0]).is_empty() && is_unlabelled(row);
        worded.or_else(|| {
            is_bare_sum().then_some(Candidate { at, column: labelling[0], wording: Wording::Partial })
        })
    };
    let mut found = body.iter().enumerate().filter_map(candidate).collect_vec();
    // Other totals and notes may follow it.
    let is_after = |at: &usize| {
        found.binary_search_by_key(at, |own| own.at).is_ok()
            || header.figures.iter().all(|column| figure(region, body[*at], *column).is_none())
    };
    let end = body.len() - (0..body.len()).rev().take(5).take_while(is_after).count();
    if let Some(foot) = unfamiliar_foot(region, header, &body[..end])
        && let Err(place) = found.binary_search_by_key(&foot.at, |own| own.at)
    {
        found.insert(place, foot);
    }
    found
}

/// Whether a label stands about once for each combination of the other labels, as "Sex: Total" does for each place and year.
fn is_category(region: &Region, body: &[usize], column: usize, label: &str) -> bool {
    const SAMPLE_ROWS: usize = 20_000;
    let grid = region.grid;
    let sample = &body[..body.len().min(SAMPLE_ROWS)];
    // A code or flag that goes with the label is no other label.
    let own = sample.iter().filter(|row| grid.cell(**row, column) == label).collect_vec();
    let is_shared = |other: &usize| {
        let theirs: FxHashSet<&str> = sample
            .iter()
            .filter(|row| grid.cell(**row, column) != label)
            .map(|row| grid.cell(*row, *other))
            .collect();
        let is_label = sample.iter().take(50).all(|row| !is_amount(grid.cell(*row, *other)));
        *other != column
            && is_label
            && own.iter().filter(|row| theirs.contains(grid.cell(***row, *other))).count() * 2 > own.len()
    };
    let others = region.columns.iter().copied().take(20).filter(is_shared).collect_vec();
    let combination = |row: &usize| others.iter().map(|other| grid.cell(*row, *other)).collect_vec();
    let (all, with_label) = (
        sample.iter().map(combination).unique().count(),
        own.iter().copied().map(combination).unique().count(),
    );
    own.is_empty() || all > 1 && with_label * 4 >= all * 3 && with_label * 4 >= own.len() * 3
}

/// Sets total rows aside. Gives those that stay to be asked for by name, as rows and their labels' columns.
pub fn take(
    region: &Region,
    header: &Header,
    candidates: &[Candidate],
    earlier: &Sums,
    body: &mut Vec<usize>,
    aside: &mut Vec<(usize, Reason)>,
) -> Vec<(usize, usize)> {
    let grid = region.grid;
    if candidates.is_empty() || header.figures.is_empty() {
        return Vec::new();
    }
    let sums_up = sums_up(
        region,
        header,
        body,
        &candidates.iter().map(|candidate| candidate.at).collect_vec(),
        earlier,
    );
    let label_of =
        |candidate: &Candidate| (candidate.column, grid.cell(body[candidate.at], candidate.column));
    let mut tallies = FxHashMap::<(usize, &str), (usize, usize)>::default();
    for (candidate, sums_up) in candidates.iter().zip(&sums_up) {
        let (count, verified) = tallies.entry(label_of(candidate)).or_default();
        (*count, *verified) = (*count + 1, *verified + usize::from(*sums_up));
    }
    let foot = candidates
        .iter()
        .rev()
        .zip((0..body.len()).rev())
        .take_while(|(last, place)| last.at == *place)
        .count();
    let (mut gone, mut kept, mut categories, mut last_total) =
        (FxHashSet::default(), Vec::new(), FxHashMap::default(), None);
    for (candidate @ &Candidate { at, column, wording }, sums_up) in candidates.iter().zip(sums_up) {
        let (row, label @ (_, words)) = (body[at], label_of(candidate));
        let (count, verified) = tallies[&label];
        let is_at_foot = at + foot >= body.len();
        let is_at_end = at == 0 || is_at_foot;
        let is_sparse = region.filled(row) < region.columns.len();
        // It may be the only place where a rate is given.
        let is_category = count > 1
            && wording == Wording::Bare
            && *categories.entry(label).or_insert_with(|| is_category(region, body, column, words));
        let is_total = match wording {
            Wording::Sure => true,
            Wording::Bare => {
                is_category
                    || verified * 2 > count
                    || count == 1 && (is_at_end || is_sparse) && !is_entry(region, row)
            }
            Wording::Partial => sums_up && (verified * 2 > count || words.is_empty()),
            Wording::Statistic => count == 1 && is_at_end && (sums_up || is_sparse || is_at_foot && foot > 1),
            Wording::Remainder => count == 1 && last_total.is_some_and(|total| total + 1 == at),
            Wording::Unfamiliar => sums_up,
        };
        let can_be_named = !words.is_empty() && !header.figures.contains(&column);
        // "World" stands among names, and a count of records among dates or codes.
        let is_among_names =
            || earlier.is_empty() && !grid.cell(body[at - 1], column).contains(char::is_numeric);
        if is_total
            && can_be_named
            && (is_category
                || matches!(wording, Wording::Partial | Wording::Remainder)
                || wording == Wording::Unfamiliar && is_among_names())
        {
            kept.push((row, column));
        } else if is_total {
            gone.insert(row);
            aside.push((row, Reason::Total));
        }
        last_total = is_total.then_some(at);
    }
    body.retain(|row| !gone.contains(row));
    kept
}

/// For each candidate, whether its figures are the sums or means of a run of the other rows.
fn sums_up(
    region: &Region,
    header: &Header,
    body: &[usize],
    candidates: &[usize],
    earlier: &Sums,
) -> Vec<bool> {
    let mut tallies = vec![(0, 0); candidates.len()];
    let named = region.columns.iter().zip(&header.names).filter(|(column, name)| {
        header.figures.contains(column)
            && (name.is_empty() || !super::dates::heads_dates(name) || name.contains(char::is_numeric))
    });
    for (&column, _) in named.rev().take(CHECKED_COLUMNS) {
        let number = |at: usize| figure(region, body[at], column);
        // The sum and count of the other rows, at the start, at each candidate and at the end.
        let (mut marks, mut so_far, mut from) =
            (vec![(0.0, 0.0)], earlier.get(&column).copied().unwrap_or_default(), 0);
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
            let is_mean = region.cells(body[at]).take(LABEL_COLUMNS).any(|cell| {
                ["average", "mean", "avg", "均"].iter().any(|word| cell.to_lowercase().contains(word))
            });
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
    if !values.iter().any(|value| is_among(value, &NAMES[0]) || value.starts_with("Total, all")) {
        return Vec::new();
    }
    let (wholes, groups) = (&NAMES[0], NAMES.concat());
    let among = |names: &[&str]| values.iter().filter(|value| is_among(value, names)).cloned().collect_vec();
    let all = among(&groups);
    // Where most are continents or unions, those are the subjects.
    if values.len() - all.len() >= (all.len() * 3 / 4).max(3) {
        all
    } else {
        among(&[wholes[0], "世界", "全球", "全国"])
    }
}

/// Adds the rows that are totals by their figures alone.
fn mark_parents(imported: &mut Imported, totals: &mut FxHashSet<usize>) {
    let Some(at) = imported.table.naming_column().filter(|_| !imported.grid.is_turned) else { return };
    let found = parents::find(
        &parents::amounts(imported),
        (0..imported.height()).filter(|row| !totals.contains(row)),
    );
    let label = |row: usize| {
        if let Cell::Text(label) = imported.cell(row, at) { Some(label.to_owned()) } else { None }
    };
    // Rows are left out by their label, so it must be theirs alone.
    let is_own = |own: &String| {
        (0..imported.height()).all(|row| imported.cell(row, at) != Cell::Text(own) || found.contains(&row))
    };
    let (rows, labels): (Vec<usize>, Vec<String>) =
        found.iter().rev().filter_map(|row| Some((*row, label(*row).filter(is_own)?))).unzip();
    totals.extend(rows);
    imported.table.columns[at].totals.extend(labels.into_iter().unique());
}

/// Says so where the rows that are left add up to far more than the table's own total, so that some must hold others.
fn overlap(imported: &Imported, totals: &FxHashSet<usize>, aside: &[(usize, Reason)]) -> Option<String> {
    let (grid, table) = (&imported.grid, &imported.table);
    let names = table.columns[table.naming_column()?].values.len();
    let at = table.columns.iter().position(|column| {
        column.ty.kind == Kind::Number && column.ty.unit != "%" && !crate::names::is_code(&column.name)
    })?;
    let place = imported.cells[at].0.filter(|_| !grid.is_turned && names * 5 >= imported.height() * 4)?;
    let stated = |row: usize| {
        grid.exact(row, place).or_else(|| Figure::parse(grid.cell(row, place))?.read(imported.notations[at]))
    };
    let known = aside
        .iter()
        .filter(|(_, why)| *why == Reason::Total)
        .map(|(row, _)| *row)
        .chain(totals.iter().map(|row| imported.rows[*row]));
    let (row, total) =
        known.filter_map(|row| Some((row, stated(row)?))).max_by(|a, b| a.1.total_cmp(&b.1))?;
    let parts = || {
        (0..imported.height())
            .filter(|row| !totals.contains(row))
            .filter_map(|row| stated(imported.rows[row]))
    };
    // Only a total at the head is of the whole table, and only one that is the largest figure is a sum.
    let is_whole = row <= imported.rows[0] && parts().all(|part| (0.0..total).contains(&part));
    (is_whole && parts().sum::<f64>() > 1.5 * total && parts().count() > 10).then(|| {
        format!("its rows add up to far more than the total in {}, so some hold others. Name the rows, or filter them to one level", grid.place(row, place))
    })
}

fn suspected(imported: &Imported, totals: &FxHashSet<usize>) -> Option<String> {
    let at = imported
        .table
        .naming_column()
        .filter(|at| !imported.grid.is_turned && imported.table.columns[*at].ty.kind == Kind::Text)?;
    let amounts = Some(parents::amounts(imported)).filter(|amounts| !amounts.is_empty())?;
    let rows = (0..imported.height()).filter(|row| !totals.contains(row)).collect_vec();
    let Cell::Text(label) = imported.cell(parents::suspect(imported, &amounts, &rows)?, at) else {
        return None;
    };
    Some(format!(
        "\"{label}\" seems to hold the rows beside it, which would then count twice. Name the rows, or put \"total\" in the label of each such row"
    ))
}

/// Notes the labels of the totals that stay, so that a query leaves their rows out unless it names them.
pub fn mark(imported: &mut Imported, kept: &[(usize, usize)], aside: &mut Vec<(usize, Reason)>) {
    let mut rows = mark_named(imported, kept);
    mark_parents(imported, &mut rows);
    imported.table.overlap = overlap(imported, &rows, aside).or_else(|| suspected(imported, &rows));
    leave_out(imported, rows, aside);
}

/// Gives the rows that are totals by their labels.
pub fn mark_named(imported: &mut Imported, kept: &[(usize, usize)]) -> FxHashSet<usize> {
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
        let is_first_text = imported.table.columns[..at].iter().all(|before| before.values.len() < 3)
            || column.values.len() > 30;
        let groups =
            if is_first_text && column.values.len() > 2 { aggregates(&column.values) } else { Vec::new() };
        let totals = labels.chain(groups).unique().collect_vec();
        if !totals.is_empty() && totals.len() < column.values.len() {
            let is_total = |row: &usize| matches!(imported.cell(*row, at), Cell::Text(label) if totals.iter().any(|total| total == label));
            rows.extend((0..imported.height()).filter(is_total));
            imported.table.columns[at].totals = totals;
        }
    }
    rows
}

pub fn leave_out(imported: &mut Imported, rows: FxHashSet<usize>, aside: &mut Vec<(usize, Reason)>) {
    imported.table.rows -= rows.len();
    aside.extend(rows.into_iter().map(|row| (imported.rows[row], Reason::Total)));
}
