//! A column such as "Currency" or "Unit", which says what the amounts beside it are in.

use crate::text::name_key;
use crate::{Column, Kind, names, unit};

const CURRENCIES: &str = "currency|currency code|币 种";
/// These are as often a flat or a ward.
const UNITS: &str = "unit|units|单 位";
const MEASURES: &str = "unit of measure|unit measure|uom|indicator name|series name";
/// Where all figures stand in one column, these say what each measures.
const SERIES: &str = "indicator|series|variable|指 标";
const MONEY: &str = "price|cost|total|amount|value|revenue|sales|fee|balance|paid|salary|debit|credit|spend|budget|profit|价|额|费";
const QUANTITIES: &str = "quantity|qty|stock|count|量";

fn has_word(column: &Column, words: &str) -> bool {
    name_key(&names::in_words(&column.name))
        .split(' ')
        .any(|word| words.split('|').any(|known| known == word))
}

pub fn share(columns: &mut [Column]) {
    let headed = |headers: &str| {
        let is_headed = |column: &Column| headers.split('|').any(|header| header == name_key(&column.name));
        columns.iter().position(|column| column.ty.kind == Kind::Text && is_headed(column))
    };
    let has_one_for_all = columns.iter().any(|column| names::is_value(&column.name))
        && !columns.iter().any(|column| has_word(column, QUANTITIES));
    let series = headed(SERIES).filter(|at| has_one_for_all && columns[*at].values.len() > 1);
    let units = headed(UNITS).filter(|at| {
        has_one_for_all || columns[*at].values.iter().any(|unit| unit::whole_measure(unit).is_some())
    });
    let measure = series.or(headed(MEASURES)).or(units);
    let currency = headed(CURRENCIES).filter(|at| columns[*at].values.iter().all(|name| name.len() <= 30));
    for at in 0..columns.len() {
        let column = &columns[at];
        let beside = match () {
            () if column.ty != Kind::Number.into() || names::is_code(&column.name) => None,
            () if has_one_for_all && measure.is_some() => measure.filter(|_| names::is_value(&column.name)),
            () if has_word(column, MONEY) && !has_word(column, QUANTITIES) => {
                currency.or(measure.filter(|_| has_word(column, "amount")))
            }
            () => measure,
        };
        match beside.map(|beside| &columns[beside].values[..]) {
            Some([only]) => {
                if let Some(measure) = unit::whole_measure(only).or_else(|| Some(unit::in_header(only)?.2)) {
                    (columns[at].ty.unit, columns[at].ty.scale) = (measure.unit, measure.scale);
                }
            }
            Some([_, ..]) => (columns[at].unit_column, columns[at].ty.is_mixed) = (beside, true),
            _ => {}
        }
    }
}
