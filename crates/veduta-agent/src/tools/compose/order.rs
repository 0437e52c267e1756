//! Sorting by parsed quantities and dates, never by how they are written.

use veduta_core::action::{Layout, Order};
use veduta_core::date;
use veduta_core::page::Block;
use veduta_core::text::name_key;

use super::grid::Grid;

/// A column's values on one scale, one for each row.
pub fn numbers(grid: &Grid, column: usize) -> Result<Vec<Option<f64>>, String> {
    let label = &grid.labels[column];
    if let Some(text) = grid.column(column).find(|fact| fact.quantity.is_none()) {
        return Err(format!(
            "\"{label}\" of {} is \"{}\", which is not one number; cite just the figure with its unit",
            text.subject, text.value
        ));
    }
    let unit = |fact: &veduta_core::fact::Fact| fact.quantity.as_ref().map(|quantity| quantity.unit.clone());
    let first = grid.column(column).next().ok_or_else(|| format!("no item has a value for \"{label}\""))?;
    if let Some(other) = grid.column(column).find(|fact| unit(fact) != unit(first)) {
        let (a, b) =
            (format!("{} ({})", first.value, first.subject), format!("{} ({})", other.value, other.subject));
        return Err(format!(
            "\"{label}\" mixes units: {a} and {b}. Cite values in one unit, or use a comparison in your own order"
        ));
    }
    Ok(grid.rows.iter().map(|row| Some(row.cells[column].as_ref()?.quantity.as_ref()?.value)).collect())
}

pub fn dates(grid: &Grid, column: usize) -> Result<Vec<Option<f64>>, String> {
    let moment = |fact: &veduta_core::fact::Fact| {
        date::parse(&fact.value).ok_or_else(|| format!("\"{}\" ({}) is not a date", fact.value, fact.subject))
    };
    let moments = grid.column(column).map(moment).collect::<Result<Vec<_>, _>>()?;
    let ambiguous = "it is unclear whether these dates put the day or the month first; write them as 2024-02-01 in the source, or set `order` to \"given\"";
    let mut years =
        date::on_one_axis(&moments).filter(|years| !years.is_empty()).ok_or(ambiguous)?.into_iter();
    Ok(grid.rows.iter().map(|row| row.cells[column].as_ref().and_then(|_| years.next())).collect())
}

/// Sorts the rows as the layout and the call ask, and gives the column that they are measured by.
pub fn arrange(grid: &mut Grid, block: &Block, layout: Layout) -> Result<Option<usize>, String> {
    let named = block.sort_by.as_ref().map(|wanted| {
        let position = grid.labels.iter().position(|label| name_key(label) == name_key(wanted));
        position.ok_or_else(|| {
            format!("`sort_by` is \"{wanted}\", but the labels are: {}", grid.labels.join(", "))
        })
    });
    let fits = |column: &usize| match layout {
        Layout::Timeline => {
            grid.column(*column).next().is_some_and(|fact| date::parse(&fact.value).is_some())
        }
        _ => grid.column(*column).any(|fact| fact.quantity.is_some()),
    };
    let column = match (named.transpose()?, layout) {
        (Some(column), _) => column,
        (None, Layout::Ranking) => {
            (0..grid.labels.len()).find(fits).ok_or("a ranking needs a fact whose values are numbers")?
        }
        (None, Layout::Timeline) => {
            (0..grid.labels.len()).find(fits).ok_or("a timeline needs a fact whose values are dates")?
        }
        (None, _) => return Ok(None),
    };
    let order =
        block.order.unwrap_or(if layout == Layout::Timeline { Order::Ascending } else { Order::Descending });
    let keys = match layout {
        Layout::Timeline if order == Order::Given => return Ok(Some(column)),
        Layout::Timeline => dates(grid, column)?,
        Layout::Ranking => numbers(grid, column)?,
        _ => numbers(grid, column).or_else(|why| dates(grid, column).map_err(|_| why))?,
    };
    if order != Order::Given {
        let mut rows: Vec<_> = keys
            .into_iter()
            .map(|key| key.map(|key| if order == Order::Descending { -key } else { key }))
            .zip(grid.rows.drain(..))
            .collect();
        rows.sort_by(|a, b| a.0.unwrap_or(f64::INFINITY).total_cmp(&b.0.unwrap_or(f64::INFINITY)));
        grid.rows = rows.into_iter().map(|(_, row)| row).collect();
    }
    Ok(Some(column))
}
