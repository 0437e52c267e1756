//! A page's tables: those that rules outline, and those that only the gaps between their columns show.

use itertools::Itertools;
use pdfplumber::{BBox, Page, TableSettings, Word};
use veduta_table::figure::Figure;

use super::{is_inside, joined, size_of};
use crate::read::marked::Cell;

/// A gap of this many type sizes parts two cells.
const GAP: f64 = 0.9;

pub struct Found {
    pub area: BBox,
    pub rows: Vec<Vec<Cell>>,
}

fn figures(row: &[Cell]) -> impl Iterator<Item = bool> {
    row.iter().map(|cell| Figure::parse(&cell.text).is_some())
}

impl Found {
    /// Whether a table on the next page repeats this one's header, or starts with a row like its last.
    pub fn goes_on_in(&self, next: &Self) -> bool {
        let (Some(header), Some(last), Some(first)) =
            (self.rows.first(), self.rows.last(), next.rows.first())
        else {
            return false;
        };
        header.iter().map(|cell| &cell.text).eq(first.iter().map(|cell| &cell.text))
            || figures(last).eq(figures(first))
                && figures(first).contains(&true)
                && !figures(header).eq(figures(first))
    }
}

fn lines<'a>(words: impl Iterator<Item = &'a Word>) -> Vec<Vec<&'a Word>> {
    let downwards = words.sorted_by(|a, b| a.bbox.bottom.total_cmp(&b.bbox.bottom)).collect_vec();
    let lines = downwards.chunk_by(|a, b| b.bbox.bottom - a.bbox.bottom < 0.5 * size_of(a).max(size_of(b)));
    lines
        .map(|line| line.iter().copied().sorted_by(|a, b| a.bbox.x0.total_cmp(&b.bbox.x0)).collect())
        .collect()
}

fn ruled(table: &pdfplumber::Table, words: &[Word]) -> Option<Found> {
    let words = words.iter().filter(|word| is_inside(word, &table.bbox)).collect_vec();
    let edges = |edge: fn(&BBox) -> f64| {
        table
            .cells
            .iter()
            .map(|cell| edge(&cell.bbox))
            .sorted_by(f64::total_cmp)
            .dedup_by(|a, b| b - a < 1.0)
            .collect_vec()
    };
    let (lefts, tops) = (edges(|area| area.x0), edges(|area| area.top));
    // A frame around rows that have no rules of their own says nothing of where they end.
    if lefts.len() < 2
        || tops.len() < 2
        || lines(words.iter().copied()).len() > 3 * tops.len()
        || words.is_empty()
    {
        return None;
    }
    let before = |edges: &[f64], at: f64| edges.partition_point(|edge| *edge < at - 1.0);
    let mut rows = vec![Vec::new(); tops.len()];
    let mut covered = vec![vec![false; lefts.len()]; tops.len()];
    for area in table
        .cells
        .iter()
        .map(|cell| &cell.bbox)
        .sorted_by(|a, b| a.top.total_cmp(&b.top).then(a.x0.total_cmp(&b.x0)))
    {
        let (row, column) = (before(&tops, area.top).min(tops.len() - 1), before(&lefts, area.x0));
        let (bottom, right) = (before(&tops, area.bottom).max(row + 1), before(&lefts, area.x1).max(column));
        // A corner may have no box.
        for place in covered[row][..column].iter_mut().filter(|place| !**place) {
            *place = true;
            rows[row].push(Cell::default());
        }
        covered[row..bottom].iter_mut().for_each(|line| line[column..right].fill(true));
        let text = joined(lines(words.iter().copied().filter(|word| is_inside(word, area))).concat());
        rows[row].push(Cell {
            text,
            down: bottom - row - 1,
            across: (right - column).saturating_sub(1),
            ..Cell::default()
        });
    }
    Some(Found { area: table.bbox, rows })
}

/// Words with no wide gap between them.
struct Piece {
    left: f64,
    right: f64,
    text: String,
}

fn pieces(line: &[&Word]) -> Vec<Piece> {
    let is_leader = |word: &&Word| word.text.chars().all(|c| c == '.' || c == ' ');
    let has_leaders = line.iter().copied().filter(is_leader).count() > 2;
    let line = line.iter().copied().filter(|word| !(has_leaders && is_leader(word))).collect_vec();
    let runs = line.chunk_by(|a, b| b.bbox.x0 - a.bbox.x1 < GAP * size_of(a).max(size_of(b)));
    let pieces = runs.map(|run| Piece {
        left: run[0].bbox.x0,
        right: run[run.len() - 1].bbox.x1,
        text: joined(run.iter().copied()),
    });
    // Accounts set a currency's sign at the left of its column.
    let is_sign = |piece: &Piece| piece.text.chars().all(veduta_table::unit::is_currency_sign);
    pieces
        .coalesce(|a, b| if is_sign(&a) { Ok(Piece { text: a.text + &b.text, ..b }) } else { Err((a, b)) })
        .collect()
}

/// Headings that are centred over groups of columns. Each reaches half way to its nearest neighbour.
fn spanning(headings: &[Piece], columns: &[(f64, f64)]) -> Vec<Cell> {
    let mut row = vec![Cell::default(); columns.len()];
    let middle = |piece: &Piece| piece.left.midpoint(piece.right);
    for heading in headings {
        let apart = |place: f64| (place - middle(heading)).abs();
        let nearest = headings
            .iter()
            .map(|other| apart(middle(other)))
            .filter(|gap| *gap > 0.0)
            .fold(f64::INFINITY, f64::min);
        let under = row
            .iter_mut()
            .zip(columns)
            .skip(1)
            .filter(|(_, column)| apart(column.0.midpoint(column.1)) < nearest / 2.0);
        under.for_each(|(cell, _)| cell.text.clone_from(&heading.text));
    }
    row
}

/// Lines in columns, if one of those holds figures. Two columns of prose do not.
fn aligned(lines: &[(Vec<&Word>, Vec<Piece>)]) -> Option<Found> {
    let has_figures = |pieces: &[Piece]| pieces.iter().any(|piece| Figure::parse(&piece.text).is_some());
    let most = lines.iter().map(|(_, pieces)| pieces.len()).max()?;
    // A heading may stand to one side of its figures, so those say where the columns are, if any row has them all.
    let is_full = |pieces: &[Piece]| pieces.len() == most && has_figures(pieces);
    let any_full = lines.iter().any(|(_, pieces)| is_full(pieces));
    let spans = lines
        .iter()
        .filter(|(_, pieces)| if any_full { is_full(pieces) } else { pieces.len() == most })
        .flat_map(|(_, pieces)| pieces)
        .map(|piece| (piece.left, piece.right));
    let columns = spans
        .sorted_by(|a, b| a.0.total_cmp(&b.0))
        .coalesce(|a, b| if b.0 < a.1 { Ok((a.0, a.1.max(b.1))) } else { Err((a, b)) });
    let columns = columns.collect_vec();
    let row = |(_, pieces): &(_, Vec<Piece>)| {
        let mut row = vec![Cell::default(); columns.len()];
        for piece in pieces {
            let shared = |column: &&(f64, f64)| column.1.min(piece.right) - column.0.max(piece.left);
            let cell =
                &mut row[columns.iter().position_max_by(|a, b| shared(a).total_cmp(&shared(b))).unwrap_or(0)];
            cell.text = format!("{} {}", cell.text, piece.text).trim().to_owned();
        }
        row
    };
    let mut rows = lines.iter().map(row).collect_vec();
    let headings = lines.iter().take_while(|(_, pieces)| !has_figures(pieces)).count();
    for (row, (_, pieces)) in rows
        .iter_mut()
        .zip(lines)
        .take(headings.saturating_sub(1))
        .filter(|(_, (_, pieces))| pieces.len() * 2 <= columns.len())
    {
        *row = spanning(pieces, &columns);
    }
    // A label that wraps goes on in small letters.
    let wraps = |a: &[Cell], b: &[Cell]| {
        a[1..].iter().all(|cell| cell.text.is_empty()) && b[0].text.starts_with(char::is_lowercase)
    };
    let rows = rows.into_iter().coalesce(|a, mut b| match wraps(&a, &b) {
        true => {
            b[0].text = format!("{} {}", a[0].text, b[0].text);
            Ok(b)
        }
        false => Err((a, b)),
    });
    let rows = rows.collect_vec();
    let holds_figures =
        |at: usize| rows.iter().filter(|row| Figure::parse(&row[at].text).is_some()).count() * 2 > rows.len();
    let area = lines.iter().flat_map(|(words, _)| words).map(|word| word.bbox).reduce(|a, b| a.union(&b))?;
    (rows.len() >= 3 && columns.len() >= 2 && (0..columns.len()).any(holds_figures))
        .then_some(Found { area, rows })
}

/// Top to bottom.
pub fn find(page: &Page, words: &[Word]) -> Vec<Found> {
    let mut found = page
        .find_tables(&TableSettings::default())
        .iter()
        .filter_map(|table| ruled(table, words))
        .collect_vec();
    let loose = lines(words.iter().filter(|word| !found.iter().any(|table| is_inside(word, &table.area))));
    let loose = loose.into_iter().map(|line| (line.clone(), pieces(&line))).collect_vec();
    let is_near = |a: &[&Word], b: &[&Word]| b[0].bbox.bottom - a[0].bbox.bottom < 3.2 * size_of(a[0]);
    // A row whose values are all blank is one short piece.
    let is_row = |(words, pieces): &(Vec<&Word>, Vec<Piece>)| pieces.len() > 1 || words.len() <= 6;
    for run in loose.chunk_by(|a, b| is_row(a) && is_row(b) && is_near(&a.0, &b.0)) {
        let wide = run.iter().positions(|(_, pieces)| pieces.len() > 1).minmax().into_option();
        found.extend(wide.and_then(|(first, last)| aligned(&run[first..=last])));
    }
    found.sort_by(|a, b| a.area.top.total_cmp(&b.area.top));
    found
}
