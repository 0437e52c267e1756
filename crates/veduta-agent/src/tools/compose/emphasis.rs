//! What stands out on a sheet, and notes on its marks.

use itertools::Itertools;
use veduta_core::action::Layout;
use veduta_core::text::{contains_phrase, name_key};
use veduta_table::names;
use veduta_table::period::Period;
use veduta_typeset::Sheet;
use veduta_typeset::plot::{Mark, Plot};

const MAX_NOTES: usize = 4;
const MAX_NAMED_DOTS: usize = 60;

/// Of a thing's name and amount.
type Test<'a> = &'a dyn Fn(&str, Option<f64>) -> bool;

/// Those of some named things that a name means: by the whole of it, as the same date, as a part of just one, or as the highest or lowest.
fn meant(wanted: &str, things: &[(usize, &str, Option<f64>)]) -> Vec<usize> {
    let (key, period) = (name_key(wanted), Period::parse(wanted));
    let amounts = || things.iter().filter_map(|(.., amount)| *amount);
    let extreme = match wanted {
        "highest" => amounts().reduce(f64::max),
        "lowest" => amounts().reduce(f64::min),
        _ => None,
    };
    let is_part_of_one =
        things.iter().map(|(_, name, _)| name).filter(|name| contains_phrase(name, wanted)).unique().count()
            == 1;
    let tests: [Test; 4] = [
        &|name, _| name_key(name) == key,
        &|name, _| period.is_some() && Period::parse(name) == period,
        &|_, amount| extreme.is_some() && amount == extreme,
        &|name, _| is_part_of_one && contains_phrase(name, wanted),
    ];
    let passing = |test: &Test| {
        things.iter().filter(|(_, name, amount)| test(name, *amount)).map(|(at, ..)| *at).collect_vec()
    };
    tests.iter().map(passing).find(|found| !found.is_empty()).unwrap_or_default()
}

fn name_of<'a>(plot: &'a Plot, mark: &'a Mark) -> &'a str {
    let stop = || plot.x.stops.iter().find(|stop| stop.value == mark.x).map(|stop| &stop.text);
    plot.x.categories.get(mark.x as usize).or(mark.label.as_ref()).or_else(stop).map_or("", String::as_str)
}

/// What a person who points at a mark or an item means: a line as a whole, and otherwise its own name.
pub fn name_at(sheet: &Sheet, number: usize) -> Option<&str> {
    let Some(plot) = &sheet.plot else { return sheet.items.get(number).map(|item| item.subject.as_str()) };
    let mark = plot.marks().find(|mark| mark.row == number)?;
    let is_of_line = plot.series.len() > 1 && plot.x.categories.is_empty() && mark.label.is_none();
    Some(if is_of_line { &plot.series[mark.series].name } else { name_of(plot, mark) })
        .filter(|name| !name.is_empty())
}

fn marks(plot: &Plot) -> Vec<(usize, &str, Option<f64>)> {
    let drawn = plot.marks().filter(|mark| mark.y.is_some() || plot.map.is_some());
    drawn.map(|mark| (mark.row, name_of(plot, mark), mark.y)).collect()
}

fn series(plot: &Plot) -> Vec<(usize, &str, Option<f64>)> {
    plot.series.iter().enumerate().map(|(at, series)| (at, series.name.as_str(), None)).collect()
}

fn items(sheet: &Sheet) -> Vec<(usize, &str, Option<f64>)> {
    let amount = |item: &veduta_typeset::Entry| item.cells.get(sheet.measure.unwrap_or(0))?.as_ref()?.number;
    sheet.items.iter().enumerate().map(|(at, item)| (at, item.subject.as_str(), amount(item))).collect()
}

fn unknown(sheet: &Sheet, wanted: &str) -> String {
    let things =
        sheet.plot.as_ref().map_or_else(|| items(sheet), |plot| [series(plot), marks(plot)].concat());
    let known =
        things.into_iter().map(|(_, name, _)| name).filter(|name| !name.is_empty()).unique().collect_vec();
    match known.is_empty() {
        true => format!("\"{wanted}\" cannot be picked out, as these marks have no names"),
        false => format!(
            "no row or series is called \"{wanted}\"; the nearest are {}",
            names::nearest(wanted, known.into_iter(), '"')
        ),
    }
}

pub fn highlight(sheet: &mut Sheet, names: &[String]) -> Result<(), String> {
    for name in names {
        let of_items = meant(name, &items(sheet));
        let [of_series, of_marks] = [series, marks]
            .map(|things| sheet.plot.iter().flat_map(|plot| meant(name, &things(plot))).collect_vec());
        match &mut sheet.plot {
            Some(plot) if !of_series.is_empty() => plot.lit_series.extend(of_series),
            Some(plot) if !of_marks.is_empty() => plot.lit.extend(of_marks),
            None if !of_items.is_empty() => sheet.lit.extend(of_items),
            _ => return Err(unknown(sheet, name)),
        }
    }
    Ok(())
}

/// Among many dots, only those that stand out keep their names.
pub fn thin_names(sheet: &mut Sheet, layout: Layout) {
    let is_crowded = |plot: &&mut Plot| layout == Layout::Scatter && plot.marks().count() > MAX_NAMED_DOTS;
    let Some(Plot { panels, lit, notes, .. }) = sheet.plot.as_mut().filter(is_crowded) else { return };
    for mark in panels.iter_mut().flat_map(|panel| &mut panel.marks) {
        mark.label.take_if(|_| !lit.contains(&mark.row) && notes.iter().all(|(row, _)| *row != mark.row));
    }
}

/// `has_axes` where the layout has room for notes by their marks. Elsewhere they go to the foot.
pub fn note(sheet: &mut Sheet, subject: &str, words: &str, has_axes: bool) -> Result<(), String> {
    let Some(plot) = &sheet.plot else {
        let row = *meant(subject, &items(sheet)).first().ok_or_else(|| unknown(sheet, subject))?;
        sheet.items[row].caption = Some(words.to_owned());
        return Ok(());
    };
    let rows = meant(subject, &marks(plot));
    // Of several marks with one name, the highest has room above it.
    let top = plot
        .marks()
        .filter(|mark| rows.contains(&mark.row))
        .max_by(|a, b| (a.base + a.y.unwrap_or(0.0)).total_cmp(&(b.base + b.y.unwrap_or(0.0))));
    let named = top.map(|mark| (Some(mark.row), name_of(plot, mark).to_owned()));
    let of_series = || meant(subject, &series(plot)).first().map(|at| (None, plot.series[*at].name.clone()));
    let (row, name) = named.or_else(of_series).ok_or_else(|| unknown(sheet, subject))?;
    match sheet
        .plot
        .as_mut()
        .zip(row)
        .filter(|(plot, _)| has_axes && plot.panels.len() == 1 && plot.notes.len() < MAX_NOTES)
    {
        Some((plot, row)) => plot.notes.push((row, words.to_owned())),
        None => sheet.notes.push(format!("{name}: {words}")),
    }
    Ok(())
}
