//! Which cell each figure of a picture is.

use itertools::Itertools;
use veduta_core::evidence::ResultId;
use veduta_core::fact::{Basis, Fact};
use veduta_core::lexicon::concepts;
use veduta_core::quantity::written;
use veduta_core::text::Language;
use veduta_lettering::Area;
use veduta_table::names;
use veduta_table::query::Answer;

use super::cells::{self, Cell, Label};
use super::clues::{Around, Clues, clues};
use super::derived::{self, Formula};
use super::figures::{self, Figure};
use crate::words::Survey;
use crate::words::survey::Text;

/// A figure that moved by more than this factor is more likely in another scale.
const LEAP: f64 = 20.0;
/// Thousands, millions, billions, 万, 亿 and per cent, either way.
const SCALES: [f64; 6] = [1e2, 1e3, 1e4, 1e6, 1e8, 1e9];

pub struct Tie {
    pub figure: Figure,
    pub subject: String,
    /// One, or all that its formula reads.
    pub cells: Vec<Cell>,
    pub formula: Option<Formula>,
    /// The values that go into that.
    pub inputs: Vec<f64>,
    /// In the figure's own scale.
    pub value: f64,
    pub written: String,
    /// Where its row's name stands.
    pub label: Option<Area>,
}

#[derive(Default)]
pub struct Tied {
    pub ties: Vec<Tie>,
    /// Figures that no cell accounts for, each with why.
    pub loose: Vec<(Figure, &'static str)>,
    /// What stands where a figure would, and is none as it was read.
    pub unread: Vec<Area>,
    /// The ticks of each axis.
    pub axes: Vec<Vec<Figure>>,
    /// The lines that name a row and have no figure.
    pub remarks: Vec<usize>,
    /// Its rows are numbered from 1.
    pub is_ranked: bool,
    /// The data's rows that it lacks.
    pub unshown: Vec<String>,
    pub notes: Vec<String>,
}

impl Tie {
    pub fn has_changed(&self) -> bool {
        !self.figure.is(self.value) || self.written.len() > self.figure.text.len() + 1
    }

    /// Whether it is worked out from several rows of the data.
    pub fn sums_rows(&self) -> bool {
        self.formula.is_some_and(|formula| formula != Formula::Share)
            && !self.cells.iter().map(|cell| cell.row).all_equal()
    }

    pub fn fact(&self, answer: &Answer, id: ResultId, language: Language) -> Fact {
        let of = |cell: &Cell, subject: &str, printed: &str| {
            crate::tools::compose::cell_fact(answer, id, (cell.row, cell.column), subject, printed, language)
        };
        let Some(formula) = self.formula else { return of(&self.cells[0], &self.subject, &self.written) };
        let cells = self.cells.iter().unique_by(|cell| (cell.row, cell.column));
        Fact {
            subject: self.subject.clone(),
            label: self.cells.iter().map(|cell| &answer.columns[cell.column].name).unique().join(", "),
            value: self.written.clone(),
            source: "formula".into(),
            quote: formula.written(&self.inputs.iter().copied().map(written).collect_vec()),
            basis: Basis::Computed,
            inputs: cells
                .map(|cell| of(cell, cell.labels().first().map_or("", String::as_str), &written(cell.value)))
                .collect(),
            ..Fact::default()
        }
    }
}

/// The one cell that a figure is, or why there is none.
fn cell_of<'a>(
    around: &Around,
    figure: &Figure,
    clues: &Clues,
    cells: &'a [Cell],
) -> Result<&'a Cell, &'static str> {
    let has = |cell: &Cell, label: &Label| cell.names.contains(&label.name);
    let mut fitting =
        cells.iter().filter(|cell| clues.labels.iter().all(|label| has(cell, label))).collect_vec();
    let has_rows = cells.iter().any(|cell| cell.row != cells[0].row);
    let names_row =
        clues.labels.iter().any(|label| cells.iter().any(|cell| cell.labels().contains(&label.name)));
    if clues.labels.is_empty() || has_rows && !names_row {
        return Err("has no row in the data");
    }
    let names_column = clues.labels.iter().any(|label| cells.iter().any(|cell| cell.heading() == label.name));
    // "Q3" or "Value" says nothing of what it measures, so it goes with a row's only figure.
    let is_nameless = fitting.iter().all(|cell| cell.heading().is_empty() || names::is_value(cell.heading()));
    let is_alone = around.figures.iter().filter(|other| other.area.shares_row(figure.area)).count() == 1;
    if clues.has_other_heading && !names_column && !(is_nameless && is_alone) {
        return Err("has no column in the data");
    }
    let unit = &figure.quantity.unit;
    fitting.retain(|cell| {
        cell.unit == *unit
            || unit.is_empty() && (names_column || cell.unit != "%")
            || cell.unit.is_empty() && (names_column || unit != "%" || fitting_alone(cells, cell))
    });
    let is_near = |cell: &&Cell| (figure.quantity.value / cell.value).abs().ln().abs() < LEAP.ln();
    if fitting.iter().any(is_near) && !fitting.iter().map(|cell| cell.column).all_equal() {
        fitting.retain(is_near);
    }
    if fitting.iter().map(|cell| cell.column).unique().count() > 1 {
        // A chart says in its title what it measures.
        let titles = around.labels.iter().filter(|label| {
            around.survey.texts[label.at].line.bounds.top < figure.area.top
                && fitting.iter().any(|cell| cell.heading() == label.name)
        });
        let nearest = titles.min_set_by_key(|label| {
            let both = around.survey.texts[label.at].line.bounds.within(figure.area);
            (-both.height()).max(0) + (-both.width()).max(0) / 2
        });
        fitting.retain(|cell| nearest.iter().any(|label| cell.heading() == label.name));
    }
    match fitting[..] {
        [only] => Ok(only),
        [] => Err("has no cell in the data with its name and unit"),
        _ => Err("could be any of several cells, so the data need summing up first"),
    }
}

/// Whether one figure is another rounded, or without the thousands that its heading states.
fn agrees(figure: &Figure, other: &Figure) -> bool {
    [1.0, other.scale()].iter().any(|scale| figure.is(other.quantity.value / scale))
}

/// Whether a cell is its row's only figure, as in a list of key figures.
fn fitting_alone(cells: &[Cell], cell: &Cell) -> bool {
    cells.iter().filter(|other| other.row == cell.row).count() == 1
}

/// The factor from a column's values to the picture's, which may state its thousands in a heading.
fn factor(pairs: &[(&Figure, &Cell)]) -> f64 {
    let ratios = pairs
        .iter()
        .map(|(figure, cell)| (figure.quantity.value / cell.value).abs())
        .filter(|ratio| ratio.is_normal());
    let ratios = ratios.sorted_by(f64::total_cmp).collect_vec();
    let Some(ratio) = ratios.get(ratios.len() / 2).filter(|ratio| ratio.ln().abs() > LEAP.ln()) else {
        return 1.0;
    };
    let is_percent = pairs[0].0.quantity.unit == "%";
    let mut factors = SCALES
        .into_iter()
        .filter(|scale| (*scale == 1e2) == is_percent)
        .flat_map(|scale| [scale, 1.0 / scale]);
    factors.find(|factor| (ratio / factor).ln().abs() < 3f64.ln()).unwrap_or(1.0)
}

/// Whether the request lets a cell change, as in "only the units" or "leave the prices alone".
fn limit<'a>(request: &'a str, cells: &[Cell]) -> Result<impl Fn(&Cell) -> bool + use<'a>, String> {
    let names = |clause: &str, cell: &Cell| {
        cell.names
            .iter()
            .map(|name| concepts(name))
            .any(|own| !own.is_empty() && own.iter().all(|word| concepts(clause).contains(word)))
    };
    let [mut only, mut spared] = veduta_reader::edits::limits(request);
    [&mut only, &mut spared].into_iter().for_each(|clauses| {
        clauses.retain(|clause| {
            cells.iter().any(|cell| names(clause, cell)) || !veduta_reader::edits::is_general(clause)
        })
    });
    match only.iter().chain(&spared).find(|clause| !cells.iter().any(|cell| names(clause, cell))) {
        Some(clause) => {
            Err(format!("\"{clause}\" names no row or column of the data, so nothing was changed"))
        }
        None => Ok(move |cell: &Cell| {
            only.iter().all(|clause| names(clause, cell)) && !spared.iter().any(|clause| names(clause, cell))
        }),
    }
}

pub fn of(survey: &Survey, cells: &[Cell], request: &str) -> Result<Tied, String> {
    let may_change = limit(request, cells)?;
    let labels = cells::labels(
        survey,
        cells.iter().flat_map(|cell| &cell.names).map(String::as_str).filter(|name| !name.is_empty()),
    );
    let mut figures = figures::of(survey);
    figures.retain(|figure| {
        !labels.iter().any(|label| {
            label.at == figure.at
                && label.span.start <= figure.span.start
                && figure.span.end <= label.span.end
                && label.name.contains(|c: char| c.is_ascii_digit())
        })
    });
    let around = Around { survey, figures: &figures, labels: &labels };
    let is_row_name = |label: &Label| cells.iter().any(|cell| cell.labels().contains(&label.name));
    let all = figures.iter().map(|figure| (figure, clues(&around, figure, &is_row_name))).collect_vec();
    let found = all.iter().map(|(figure, clues)| cell_of(&around, figure, clues, cells)).collect_vec();

    let mut tied = Tied::default();
    let unnamed = all
        .iter()
        .zip(&found)
        .filter(|((_, clues), cell)| cell.is_err() || clues.row.is_none())
        .map(|((figure, _), _)| *figure)
        .collect_vec();
    let scales = figures::scales(&unnamed);
    let is_rival = |figure: &Figure, cell: &Cell| {
        let same_cell =
            all.iter().zip(&found).filter(|(_, other)| other.is_ok_and(|other| std::ptr::eq(other, cell)));
        same_cell.map(|((other, _), _)| other).any(|other| !agrees(other, figure) && !agrees(figure, other))
    };
    let (mut pairs, mut open) = (Vec::new(), Vec::new());
    for ((figure, clues), cell) in all
        .iter()
        .zip(&found)
        .filter(|((figure, _), _)| !scales.iter().flatten().any(|tick| std::ptr::eq(*tick, *figure)))
    {
        match cell {
            Ok(cell) if is_rival(figure, cell) => {
                open.push((*figure, clues, "could be the same cell as another figure"))
            }
            Ok(cell) => pairs.push((*figure, *cell, clues)),
            Err(why) => open.push((*figure, clues, *why)),
        }
    }
    for (figure, cell, clues) in &pairs {
        let is_alike = |(other, own, _): &&(&Figure, &Cell, &Clues)| {
            own.column == cell.column
                && other.quantity.unit == figure.quantity.unit
                && other.scale() == figure.scale()
        };
        let alike = pairs.iter().filter(is_alike).map(|(figure, cell, _)| (*figure, *cell)).collect_vec();
        let factor = factor(&alike);
        if factor != 1.0 {
            let (how, by) = if factor > 1.0 { ("multiplied", factor) } else { ("divided", 1.0 / factor) };
            tied.notes.push(format!(
                "the data's \"{}\" is {how} by {}, to be in the picture's scale",
                cell.heading(),
                written(by.round())
            ));
        }
        let value = if may_change(cell) { cell.value * factor } else { figure.quantity.value };
        let shown = cell.labels().iter().filter(|name| clues.labels.iter().any(|label| label.name == **name));
        tied.ties.push(Tie {
            written: figure.rewritten(value, &alike.iter().map(|(other, _)| *other).collect_vec()),
            figure: (*figure).clone(),
            subject: shown.format(", ").to_string(),
            cells: vec![(*cell).clone()],
            formula: None,
            inputs: Vec::new(),
            value,
            label: clues.row.map(|at| survey.texts[at].line.bounds),
        });
    }
    // A total of totals needs those first.
    for _ in 0..3 {
        let (found, still): (Vec<_>, Vec<_>) = open
            .into_iter()
            .map(|own| derived::of(own.0, own.1, survey, &tied.ties).ok_or(own))
            .partition_result();
        tied.ties.extend(found);
        open = still;
    }
    tied.loose = open.into_iter().map(|(figure, _, why)| (figure.clone(), why)).collect();
    let is_in_use = |label: &&Label| {
        all.iter()
            .any(|(figure, clues)| figure.at == label.at || clues.labels.iter().any(|own| own.at == label.at))
    };
    let is_a_cell = |label: &Label| {
        let own = survey.texts[label.at].line.bounds;
        let in_rows = |tie: &&Tie| tie.formula.is_none() && tie.figure.area.shares_row(own);
        tied.ties.iter().filter(in_rows).any(|tie| tie.label.is_some_and(|name| name.left < own.left))
    };
    let remarks = labels
        .iter()
        .filter(|label| is_row_name(label) && label.name.len() > 1 && !is_in_use(label) && !is_a_cell(label))
        .map(|label| label.at)
        .unique()
        .collect();
    tied.remarks = remarks;
    let is_shown =
        |cell: &&Cell| tied.ties.iter().any(|tie| tie.formula.is_none() && tie.cells[0].row == cell.row);
    tied.unshown = cells
        .iter()
        .filter(|cell| !is_shown(cell))
        .filter_map(|cell| cell.labels().iter().find(|name| !name.is_empty()))
        .unique()
        .cloned()
        .collect();
    let is_among_figures = |area: Area| {
        let is_like = |other: Area| (other.height() - area.height()).abs() * 3 < other.height();
        let is_in_column = figures.iter().any(|figure| {
            is_like(figure.area)
                && figure.area.within(area).width() > 0
                && figure.area.top < area.top + 4 * area.height()
                && area.top < figure.area.top + 4 * area.height()
        });
        let is_in_row = figures.iter().any(|figure| is_like(figure.area) && figure.area.shares_row(area));
        is_in_column
            && (is_in_row || labels.iter().any(|label| survey.texts[label.at].line.bounds.shares_row(area)))
    };
    let is_unread = |(at, text): &(usize, &Text)| {
        let is_known =
            figures.iter().any(|figure| figure.at == *at) || labels.iter().any(|label| label.at == *at);
        let is_words = text.is_likely()
            && (text.words.contains(|c: char| c.is_ascii_digit())
                || text.words.chars().filter(|c| c.is_alphabetic()).count() > 1
                || text.confidence > 90.0 && !text.words.contains('%'));
        !is_known && !is_words && is_among_figures(text.line.bounds)
    };
    tied.unread =
        survey.texts.iter().enumerate().filter(is_unread).map(|(_, text)| text.line.bounds).collect();
    tied.notes = tied.notes.into_iter().unique().collect();
    // 1, 2, 3 numbers a list.
    let is_axis = |scale: &&Vec<&Figure>| {
        !scale.iter().map(|own| own.quantity.value).eq((1..=scale.len()).map(|number| number as f64))
    };
    tied.axes = scales.iter().filter(is_axis).map(|scale| scale.iter().copied().cloned().collect()).collect();
    tied.is_ranked = tied.axes.len() < scales.len();
    Ok(tied)
}
