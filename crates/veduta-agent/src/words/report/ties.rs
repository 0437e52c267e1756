//! Which cell each figure of a picture is.

use itertools::Itertools;
use veduta_core::evidence::ResultId;
use veduta_core::fact::{Basis, Fact};
use veduta_core::quantity::written;
use veduta_core::text::Language;
use veduta_lettering::Area;
use veduta_table::names;
use veduta_table::query::Answer;

use super::cells::{self, Cell, Label};
use super::clues::{Around, Clues, clues};
use super::figures::{self, Figure};
use crate::words::Survey;
use crate::words::survey::Text;

/// A figure that moved by more than this factor is more likely in another scale.
const LEAP: f64 = 20.0;
/// Thousands, millions, billions, 万, 亿 and per cent, either way.
const SCALES: [f64; 6] = [1e2, 1e3, 1e4, 1e6, 1e8, 1e9];

pub struct Tie {
    pub figure: Figure,
    /// One, or all that a total sums.
    pub cells: Vec<Cell>,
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
    pub notes: Vec<String>,
}

impl Tie {
    pub fn has_changed(&self) -> bool {
        !self.figure.is(self.value)
    }

    pub fn fact(&self, answer: &Answer, id: ResultId, language: Language) -> Fact {
        let of = |cell: &Cell, printed: &str| {
            let subject = cell.labels().iter().filter(|label| !label.is_empty()).join(", ");
            crate::tools::compose::cell_fact(answer, id, (cell.row, cell.column), &subject, printed, language)
        };
        match &self.cells[..] {
            [only] => of(only, &self.written),
            all => Fact {
                subject: language.pick("Total", "合计").into(),
                label: answer.columns[all[0].column].name.clone(),
                value: self.written.clone(),
                source: "formula".into(),
                quote: all.iter().map(|cell| written(cell.value)).join(" + "),
                basis: Basis::Computed,
                inputs: all.iter().map(|cell| of(cell, &written(cell.value))).collect(),
                ..Fact::default()
            },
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

/// A total that was the sum of some figures is the sum of their new values.
fn total(figure: &Figure, clues: &Clues, survey: &Survey, ties: &[Tie]) -> Option<Tie> {
    let name = &survey.texts[clues.row?].words;
    veduta_table::import::may_be_total(&name.replace(&figure.text, "")).then_some(())?;
    let groups = |key: fn(&Tie) -> (usize, Option<i32>)| {
        ties.iter()
            .into_group_map_by(|tie| key(tie))
            .into_values()
            .filter(|group| group.len() > 1)
            .collect_vec()
    };
    let in_line = ties.iter().filter(|tie| tie.figure.area.within(figure.area).width() > 0).collect_vec();
    let mut tried = [in_line]
        .into_iter()
        .chain(groups(|tie| (tie.cells[0].column, None)))
        .chain(groups(|tie| (0, tie.label.map(|label| label.top))));
    let parts = tried.find(|group| {
        let slack =
            group.iter().map(|tie| tie.figure.quantity.step).sum::<f64>() / 2.0 + figure.quantity.step / 2.0;
        group.len() > 1
            && (group.iter().map(|tie| tie.figure.quantity.value).sum::<f64>() - figure.quantity.value).abs()
                <= slack
    })?;
    let value = parts.iter().map(|tie| tie.value).sum();
    let cells = parts.iter().flat_map(|tie| tie.cells.clone()).collect();
    Some(Tie {
        written: figure.rewritten(value, parts.iter().find_map(|tie| tie.figure.grouping())),
        figure: figure.clone(),
        cells,
        value,
        label: None,
    })
}

pub fn of(survey: &Survey, cells: &[Cell]) -> Tied {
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
        same_cell
            .map(|((other, _), _)| other)
            .any(|other| !other.is(figure.quantity.value) && !figure.is(other.quantity.value))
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
        let (value, grouping) = (cell.value * factor, alike.iter().find_map(|(other, _)| other.grouping()));
        let label = clues.row.map(|at| survey.texts[at].line.bounds);
        tied.ties.push(Tie {
            written: figure.rewritten(value, grouping),
            figure: (*figure).clone(),
            cells: vec![(*cell).clone()],
            value,
            label,
        });
    }
    let mut totals = Vec::new();
    for (figure, clues, why) in open {
        match total(figure, clues, survey, &tied.ties) {
            Some(total) => totals.push(total),
            None => tied.loose.push((figure.clone(), why)),
        }
    }
    tied.ties.extend(totals);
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
    tied
}
