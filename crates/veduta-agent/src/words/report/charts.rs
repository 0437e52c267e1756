//! The marks that go with a report's figures. Plain bars are drawn to their new lengths, and any other mark is stale.

use std::collections::HashMap;

use itertools::Itertools;
use veduta_core::work::{Check, Checker};
use veduta_imaging::RgbaImage;
use veduta_lettering::{Area, Shape, find_shapes};

use super::Update;
use super::bars::{self, Way};
use super::ties::{Tie, Tied};
use crate::words::Survey;

const TRUE: &str = "Every bar and mark is as its figure";
const REMEDY: &str = "`veduta make` draws a chart anew from the data";

fn place(area: Area) -> String {
    area.region().iter().join(",")
}

/// The figure of each bar, which stands in line with it.
fn paired<'a>(way: Way, bars: &[Area], ties: &'a [Tie]) -> Option<Vec<(Area, &'a Tie)>> {
    let columns = ties.iter().filter(|tie| tie.formula.is_none()).collect_vec();
    let nearest = |bar: &Area| {
        let in_line = columns
            .iter()
            .filter(|tie| (bar.top..bar.bottom).contains(&way.turned(tie.figure.area).middle().1));
        in_line.min_by_key(|tie| (way.turned(tie.figure.area).left - bar.right).abs()).map(|tie| (*bar, *tie))
    };
    bars.iter().map(nearest).collect()
}

/// The bars at their new lengths, or why they cannot be.
fn redrawn(
    canvas: &mut RgbaImage,
    way: Way,
    pairs: &[(Area, &Tie)],
    tied: &Tied,
    labels: &HashMap<usize, Area>,
    update: &mut Update,
) -> Result<(), &'static str> {
    let longest = pairs.iter().map(|(bar, _)| bar.width()).max().unwrap_or(0);
    let scale =
        f64::from(longest) / pairs.iter().map(|(_, tie)| tie.figure.quantity.value).fold(0.0, f64::max);
    let is_to_scale = |(bar, tie): &(Area, &Tie)| {
        (f64::from(bar.width()) - scale * tie.figure.quantity.value).abs()
            <= 4.0 + scale * tie.figure.quantity.step
    };
    if !pairs.iter().all(is_to_scale) || pairs.iter().any(|(_, tie)| tie.value <= 0.0) {
        return Err("they do not start at zero, or a value is now below it");
    }
    let most = pairs.iter().map(|(_, tie)| tie.value).fold(0.0, f64::max);
    let is_along = |ticks: &&Vec<_>| {
        ticks.iter().map(|tick: &super::figures::Figure| way.turned(tick.area).middle().0).all_unique()
            && ticks
                .iter()
                .tuple_windows()
                .all(|(a, b)| way.turned(a.area).within(way.turned(b.area)).height() > 0)
    };
    let scale = match tied.axes.iter().find(is_along) {
        Some(ticks)
            if ticks.iter().all(|tick| tick.quantity.value < most)
                && scale * most > f64::from(longest) + 1.0 =>
        {
            return Err("a value now lies past the end of their axis");
        }
        Some(_) => scale,
        None => scale.min(f64::from(longest) / most),
    };
    let (mut copy, mut pieces) = (canvas.clone(), Vec::new());
    let length = |tie: &Tie| (scale * tie.value).round() as i32;
    for (bar, tie) in pairs.iter().filter(|(bar, tie)| (length(tie) - bar.width()).abs() > 1) {
        let figure = way.turned(labels.get(&tie.figure.at).copied().unwrap_or(tie.figure.area));
        let piece =
            bars::resized(&copy, way, *bar, figure, length(tie)).ok_or("one has no room for its figure")?;
        piece.apply(&mut copy);
        pieces.push(piece);
    }
    let now = find_shapes(&copy, 3);
    let is_measured = |(bar, tie): &(Area, &Tie)| {
        let wanted = Area { right: bar.left + length(tie), ..*bar };
        now.iter().map(|shape| way.turned(shape.bounds)).any(|own| {
            own.shares_row(wanted)
                && (own.left - wanted.left).abs() <= 3
                && (own.right - wanted.right).abs() <= 3
        })
    };
    pairs.iter().all(is_measured).then_some(()).ok_or("they are not of one flat colour")?;
    update.notes.extend(
        (!pieces.is_empty()).then(|| format!("{} bars are drawn to their new lengths", pieces.len())),
    );
    update.pieces.extend(pieces);
    *canvas = copy;
    Ok(())
}

/// Patches of several colours that touch, and are no rectangles: a pie, a ring or a map.
fn slices(shapes: &[Shape], survey: &Survey, side: i32) -> Option<Area> {
    let is_slice = |shape: &&Shape| {
        let is_letter =
            survey.likely().any(|text| shape.bounds.share_in(text.line.bounds.padded(2, 2)) > 0.9);
        shape.fill < 0.9 && shape.bounds.width().max(shape.bounds.height()) * 12 > side && !is_letter
    };
    let touching = shapes.iter().filter(is_slice).tuple_combinations().filter(|(a, b): &(&Shape, &Shape)| {
        a.colour != b.colour
            && a.bounds.padded(4, 4).within(b.bounds).size() > 0
            && a.bounds.size().max(b.bounds.size()) < 12 * a.bounds.size().min(b.bounds.size())
    });
    touching.map(|(a, b)| a.bounds.with(b.bounds)).max_by_key(|area| area.size())
}

/// `labels` has where each changed figure now stands, by its line.
pub fn bring_along(
    before: &RgbaImage,
    canvas: &mut RgbaImage,
    survey: &Survey,
    tied: &Tied,
    labels: &HashMap<usize, Area>,
    update: &mut Update,
) {
    let mut shapes = find_shapes(before, 6);
    shapes.retain(|shape| {
        !survey.likely().any(|text| shape.bounds.share_in(text.line.bounds.padded(1, 1)) > 0.9)
    });
    let (mut faults, mut drawn) = (Vec::new(), Vec::<&Tie>::new());
    for (way, bars) in bars::charts(&shapes) {
        let at = place(
            shapes
                .iter()
                .map(|shape| shape.bounds)
                .filter(|own| bars.contains(&way.turned(*own)))
                .reduce(Area::with)
                .unwrap_or_default(),
        );
        // The cells of a table differ in length too, and they lie side by side with words in each.
        let is_table = bars.iter().all(|bar| {
            bar.height() > bar.width()
                || survey.likely().any(|text| way.turned(text.line.bounds).share_in(*bar) > 0.9)
        }) && bars.iter().map(|bar| bar.width() / 8).unique().count() <= 2;
        match paired(way, &bars, &tied.ties) {
            _ if is_table
                && bars.iter().all(|bar| {
                    survey.likely().any(|text| way.turned(text.line.bounds).share_in(*bar) > 0.9)
                }) => {}
            Some(pairs) if pairs.iter().any(|(_, tie)| tie.has_changed()) => {
                faults.extend(
                    redrawn(canvas, way, &pairs, tied, labels, update)
                        .err()
                        .map(|why| format!("the bars at {at} are stale, since {why}")),
                );
                drawn.extend(pairs.iter().map(|(_, tie)| *tie));
            }
            Some(pairs) => drawn.extend(pairs.iter().map(|(_, tie)| *tie)),
            None if bars.len() > 2 => {
                faults.push(format!("the bars at {at} are stale, since not each has a figure of the data"))
            }
            None => {}
        }
    }
    // Figures that stand at their own heights over their names ride on a line or on bars.
    let riding = tied.ties.iter().filter(|tie| {
        tie.label.is_some_and(|label| label.top > tie.figure.area.bottom + 3 * tie.figure.area.height())
    });
    let riding = riding
        .filter(|tie| tie.has_changed() && !drawn.iter().any(|own| std::ptr::eq(*own, *tie)))
        .map(|tie| tie.figure.area)
        .reduce(Area::with);
    let axis = tied
        .axes
        .first()
        .filter(|_| drawn.is_empty())
        .and_then(|ticks| ticks.iter().map(|tick| tick.area).reduce(Area::with));
    let round = slices(&shapes, survey, before.width().min(before.height()) as i32);
    let is_labelled = |area: &Area| {
        tied.ties.iter().any(|tie| {
            tie.has_changed()
                && (tie.figure.quantity.unit == "%"
                    || area.padded(area.width() / 3, area.height() / 4).holds(tie.figure.area.middle()))
        })
    };
    let other = riding.or(axis).or(round.filter(is_labelled)).filter(|_| faults.is_empty());
    faults.extend(other.map(|area| format!("the chart at {} still shows the old figures", place(area))));
    update.checks.push(match round.filter(|_| faults.is_empty()) {
        Some(area) => Check::unchecked(
            Some(Checker::Code),
            TRUE,
            format!("the drawing at {} may be a chart of the old figures", place(area)),
        ),
        None => Check::by(
            Checker::Code,
            TRUE,
            (!faults.is_empty()).then(|| format!("{}; {REMEDY}", faults.join("; "))),
        ),
    });
}
