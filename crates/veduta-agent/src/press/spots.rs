//! Where on a delivered picture its titles, blocks and marks are, for a person to point at.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;
use veduta_core::outcome::Delivery;
use veduta_core::text::squeezed;
use veduta_typeset::marks::{Bounds, Tag, hull};
use veduta_typeset::{Output, Page, Sheet};

use super::Press;
use crate::Failure;
use crate::tools::compose::name_at;

const MAX_MARKS: usize = 1000;
/// Half the side of a point's box, in pixels.
const REACH: f64 = 9.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SpotKind {
    Title,
    Subtitle,
    Block,
    Mark,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Spot {
    pub kind: SpotKind,
    /// From 1. The page's own titles have none.
    pub block: Option<usize>,
    /// A mark's number in its block.
    pub mark: Option<usize>,
    /// A title's words, or the name by which a mark is highlighted or removed.
    pub name: String,
    /// The series that a mark is of, where its name is also that of marks in other series.
    pub series: Option<String>,
    /// A mark's value, as it is printed.
    pub value: Option<String>,
    pub is_highlighted: bool,
    /// Left, top, right and bottom, in pixels.
    pub bounds: Bounds,
    /// A slice's or a place's, which tells it from others whose boxes overlap its own.
    pub colour: Option<[u8; 3]>,
}

impl Spot {
    fn new(kind: SpotKind, block: Option<usize>, name: &str, bounds: Bounds) -> Self {
        Self {
            kind,
            block,
            mark: None,
            name: name.to_owned(),
            series: None,
            value: None,
            is_highlighted: false,
            bounds,
            colour: None,
        }
    }
}

/// The largest runs of text inside `room` that spell some words.
fn place_of(page: &Page, words: &str, room: Option<Bounds>) -> Option<Bounds> {
    let essence = |text: &str| squeezed(text).to_uppercase().replace(['-', '\u{ad}'], "");
    let wanted = Some(essence(words)).filter(|wanted| !wanted.is_empty())?;
    let is_inside = |[x, y, ..]: Bounds, [left, top, right, bottom]: Bounds| {
        (left - 2.0..right).contains(&x) && (top - 2.0..bottom).contains(&y)
    };
    let runs = page.runs.iter().filter(|run| match room {
        Some(room) => is_inside(run.bounds, room),
        None => page.blocks.iter().all(|block| !is_inside(run.bounds, *block)),
    });
    let runs = runs.map(|run| (essence(&run.text), run)).collect_vec();
    let from = |start: usize| {
        let mut rest = wanted.as_str();
        let own = runs[start..].iter().map_while(|(text, run)| {
            rest = Some(rest).filter(|rest| !rest.is_empty())?.strip_prefix(text.as_str())?;
            Some(run.bounds)
        });
        own.reduce(hull).filter(|_| rest.is_empty()).map(|bounds| (runs[start].1.size, bounds))
    };
    (0..runs.len()).rev().filter_map(from).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, bounds)| bounds)
}

/// The marks that a tag stands for, each with its box.
fn boxes(sheet: &Sheet, tag: &Tag) -> Vec<(usize, Bounds)> {
    let (kind, numbers) = tag.name.split_once(':').unwrap_or_default();
    let numbers = numbers.split(':').filter_map(|number| number.parse::<usize>().ok()).collect_vec();
    let around = |[x, y]: [f64; 2]| [x - REACH, y - REACH, x + REACH, y + REACH];
    match (kind, &numbers[..], &sheet.plot) {
        ("line" | "dots", &[panel, series], Some(plot)) => {
            let marks = plot.panels.get(panel).into_iter().flat_map(|panel| &panel.marks);
            let marks = marks.filter(|mark| mark.series == series && mark.y.is_some()).collect_vec();
            let middles = tag
                .shapes
                .iter()
                .map(|[left, top, right, bottom]| [left.midpoint(*right), top.midpoint(*bottom)]);
            let points = if kind == "line" { tag.points.clone() } else { middles.collect() };
            let is_whole = marks.len() == points.len();
            marks
                .into_iter()
                .zip(points)
                .filter(|_| is_whole)
                .map(|(mark, point)| (mark.row, around(point)))
                .collect()
        }
        ("bar" | "value" | "fill", &[number, ..], _) | ("subject" | "disc" | "node", &[number, ..], None) => {
            Vec::from_iter(tag.hull().map(|bounds| (number, bounds)))
        }
        _ => Vec::new(),
    }
}

fn marks(page: &Page, sheet: &Sheet, block: usize) -> Vec<Spot> {
    let tags = page.tags.iter().filter(|tag| tag.block == block);
    let each = tags
        .flat_map(|tag| boxes(sheet, tag).into_iter().map(move |(number, bounds)| (number, (tag, bounds))));
    let each = each.into_group_map();
    let is_few = each.len() <= MAX_MARKS;
    let spot = |(number, parts): (usize, Vec<(&Tag, Bounds)>)| {
        let fill = parts.iter().find(|(tag, _)| tag.name.starts_with("fill"));
        let bounds =
            fill.map(|(_, bounds)| *bounds).or(parts.iter().map(|(_, bounds)| *bounds).reduce(hull))?;
        let (value, is_highlighted) = match &sheet.plot {
            Some(plot) => {
                let mark = plot.marks().find(|mark| mark.row == number)?;
                (mark.text.clone(), plot.lit.contains(&number) || plot.lit_series.contains(&mark.series))
            }
            None => {
                let cell =
                    sheet.items.get(number)?.cells.get(sheet.measure.unwrap_or(0)).and_then(Option::as_ref);
                (cell.map(|cell| cell.text.clone()), sheet.lit.contains(&number))
            }
        };
        let named =
            Spot::new(SpotKind::Mark, Some(block + 1), name_at(sheet, number).unwrap_or_default(), bounds);
        Some(Spot {
            mark: Some(number),
            series: sheet.plot.as_ref().filter(|plot| plot.series.len() > 1).and_then(|plot| {
                let mark = plot.marks().find(|mark| mark.row == number)?;
                Some(plot.series[mark.series].name.clone()).filter(|series| *series != named.name)
            }),
            value,
            is_highlighted,
            colour: fill.and_then(|(tag, _)| tag.colour),
            ..named
        })
    };
    each.into_iter().filter(|_| is_few).sorted_by_key(|(number, _)| *number).filter_map(spot).collect()
}

impl Press<'_> {
    /// None on a bare painting, or on a page of free code.
    pub async fn spots(self, delivery: &Delivery) -> Result<Vec<Spot>, Failure> {
        let Some((carrier, art)) =
            self.page_of(delivery.image).filter(|(carrier, _)| carrier.page.code().is_none())
        else {
            return Ok(Vec::new());
        };
        let output = if art.is_some() { Output::Png } else { Output::Places };
        let Some((page, _)) = self.set_again(delivery.image, delivery.size, output).await? else {
            return Ok(Vec::new());
        };
        let sheet = self.sheet(&carrier.sheet)?;
        let words = |kind: SpotKind, block: Option<usize>, text: &str, room: Option<Bounds>| {
            Some(Spot::new(kind, block, text, place_of(&page, text, room)?))
        };
        let mut spots = Vec::from_iter(words(SpotKind::Title, None, &sheet.title, None));
        spots.extend(sheet.subtitle.as_ref().and_then(|text| words(SpotKind::Subtitle, None, text, None)));
        for (at, block) in sheet.parts().iter().enumerate() {
            if let Some(&room) = page.blocks.get(at).filter(|_| !sheet.blocks.is_empty()) {
                spots.push(Spot::new(SpotKind::Block, Some(at + 1), &block.title, room));
                spots.extend(words(SpotKind::Title, Some(at + 1), &block.title, Some(room)));
            }
            spots.extend(marks(&page, block, at));
        }
        Ok(spots)
    }
}
