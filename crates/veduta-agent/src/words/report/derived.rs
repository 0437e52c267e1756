//! Figures that a report works out from its others: totals, averages and shares.

use itertools::Itertools;
use veduta_core::text::contains_phrase;

use super::clues::Clues;
use super::figures::Figure;
use super::ties::Tie;
use crate::words::Survey;

const AVERAGES: [&str; 4] = ["average", "avg", "mean", "平均"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Formula {
    Sum,
    Mean,
    /// The first, as a percentage of the sum of the rest.
    Share,
}

impl Formula {
    fn of(self, values: impl Iterator<Item = f64>) -> f64 {
        let values = values.collect_vec();
        match self {
            Self::Sum => values.iter().sum(),
            Self::Mean => values.iter().sum::<f64>() / values.len() as f64,
            Self::Share => 100.0 * values[0] / values[1..].iter().sum::<f64>(),
        }
    }

    pub fn written(self, values: &[String]) -> String {
        match self {
            Self::Sum => values.join(" + "),
            Self::Mean => format!("({}) / {}", values.join(" + "), values.len()),
            Self::Share => format!("{} / ({}) * 100", values[0], values[1..].join(" + ")),
        }
    }
}

/// The formula that gave a figure from the old values of `ties`, with their new ones.
pub fn of(figure: &Figure, clues: &Clues, survey: &Survey, ties: &[Tie]) -> Option<Tie> {
    let names = clues
        .row
        .into_iter()
        .chain(clues.heading)
        .map(|at| survey.texts[at].words.replace(&figure.text, ""))
        .collect_vec();
    let is_total =
        names.iter().any(|name| veduta_table::import::may_be_total(name) || name.starts_with('总'));
    let is_mean = names.iter().any(|name| AVERAGES.iter().any(|word| contains_phrase(name, word)));
    let (is_above, is_beside) = (
        |tie: &&Tie, other: &Figure| tie.figure.area.within(other.area).width() > 0,
        |tie: &&Tie| tie.figure.area.shares_row(figure.area),
    );
    let column_of =
        |other: &Figure| ties.iter().filter(|tie| is_above(tie, other) && !tie.sums_rows()).collect_vec();
    let row = ties
        .iter()
        .filter(|tie| is_beside(tie) && tie.formula.is_none_or(|formula| formula == Formula::Mean))
        .collect_vec();
    // A card's total is that of a column anywhere in the picture, which may show each cell twice.
    let of_data = ties
        .iter()
        .filter(|tie| tie.formula.is_none())
        .unique_by(|tie| (tie.cells[0].row, tie.cells[0].column, tie.figure.scale().to_bits()));
    let columns = of_data
        .into_group_map_by(|tie| (tie.cells[0].column, tie.figure.scale().to_bits()))
        .into_iter()
        .sorted_by_key(|(key, _)| *key)
        .map(|(_, column)| column);
    let groups = [column_of(figure), row.clone()]
        .into_iter()
        .chain(columns.filter(|_| clues.heading.is_none()))
        .collect_vec();
    let plain =
        [(is_total, Formula::Sum), (is_mean, Formula::Mean)].into_iter().filter(|(is_named, _)| *is_named);
    let shares = row
        .iter()
        .filter(|_| figure.quantity.unit == "%")
        .map(|own| (Formula::Share, [vec![*own], column_of(&own.figure)].concat()));
    let plain = groups.into_iter().cartesian_product(plain).map(|(parts, (_, formula))| (formula, parts));
    let mut tried = plain.chain(shares);
    let (formula, parts) = tried.find(|(formula, parts)| {
        let rounding = if *formula == Formula::Sum {
            parts.iter().map(|tie| tie.figure.quantity.step).sum::<f64>()
        } else {
            0.0
        };
        let old = formula.of(parts.iter().map(|tie| tie.figure.quantity.value));
        parts.len() > 1
            && (old - figure.quantity.value).abs() <= (rounding + figure.quantity.step) * 0.500_001
    })?;
    let value = formula.of(parts.iter().map(|tie| tie.value));
    let peers = parts.iter().map(|tie| &tie.figure).collect_vec();
    Some(Tie {
        written: figure.rewritten(value, &peers),
        figure: figure.clone(),
        subject: names.iter().map(|name| name.trim()).join(", "),
        cells: parts.iter().flat_map(|tie| tie.cells.clone()).collect(),
        formula: Some(formula),
        inputs: parts.iter().map(|tie| tie.value).collect(),
        value,
        label: None,
    })
}
