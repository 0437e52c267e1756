//! Which of a line's ink is a given part of its text. A reader's own boxes are too rough, above all in Chinese.

use std::ops::Range;

use itertools::Itertools;
use veduta_imaging::RgbaImage;

use crate::fonts::{Face, Outlines};
use crate::ink::Ink;
use crate::likeness::Specimen;
use crate::{Fonts, Line};

const ROUGH_HEIGHT: f32 = 20.0;
/// How many clusters an end may lie from where the widths of the letters put it.
const SLACK: usize = 3;

/// The fonts in which `text` looks most like the whole line.
fn probes(ink: &Ink, fonts: &Fonts, faces: &[Face], text: &str) -> Vec<Face> {
    let Some(line) = Specimen::of_ink(&ink.level(ink.all()).0, 14.0) else { return Vec::new() };
    let scored = faces
        .iter()
        .step_by(faces.len().div_ceil(24).max(1))
        .map(|face| (line.distance_to(&fonts.shaped(*face, &[text], 0.0)[0]), *face));
    scored.sorted_by(|a, b| a.0.total_cmp(&b.0)).take(3).map(|(_, face)| face).collect()
}

/// The clusters that `text[part]` is, and how unlike it they are.
pub fn locate(
    ink: &Ink,
    fonts: &Fonts,
    faces: &[Face],
    text: &str,
    part: Range<usize>,
) -> Option<(Range<usize>, f32)> {
    let probes = probes(ink, fonts, faces, text);
    let pieces = [&text[..part.start], &text[part.clone()], &text[part.end..]];
    let shaped = probes.iter().map(|face| fonts.shaped(*face, &pieces.map(str::trim), 0.0)).collect_vec();
    let inked = |outlines: &Outlines| {
        let Some([_, top, _, bottom]) = outlines.bounds() else { return 0.0 };
        outlines.at_height(40.0 * (bottom - top), 1).map_or(0.0, |drawn| drawn.peaks(true).iter().sum())
    };
    let widths = shaped.first()?.iter().map(inked).collect_vec();
    let edges = ink.clusters.iter().scan(0, |sum, cluster| {
        *sum += cluster.bounds.width();
        Some(*sum)
    });
    let edges = std::iter::once(0).chain(edges).collect_vec();
    let (count, whole) = (ink.clusters.len(), *edges.last()? as f32);
    // Each end's choices with their cost: far from its expected place, or at a narrow gap where the text has a space.
    let choices = |share: f32, is_spaced: bool| {
        let off = |at: usize| (edges[at] as f32 - share * whole).abs() / ink.height as f32;
        let nearest = (0..=count).min_by(|a, b| off(*a).total_cmp(&off(*b))).unwrap_or(0);
        let cost = |at: usize| {
            let gap = (at > 0 && at < count).then(|| ink.clusters[at].bounds.left - ink.bounds(0..at).right);
            let is_tight = is_spaced && gap.is_some_and(|gap| gap * 6 < ink.height);
            0.004 * off(at) + if is_tight { 0.012 } else { 0.0 }
        };
        (nearest.saturating_sub(SLACK)..=count.min(nearest + SLACK)).map(|at| (at, cost(at))).collect_vec()
    };
    let total = widths.iter().sum::<f32>().max(1.0);
    let starts = choices(widths[0] / total, pieces[0].ends_with(' ') || pieces[0].is_empty());
    let ends = choices(1.0 - widths[2] / total, pieces[2].starts_with(' ') || pieces[2].is_empty());
    let tried = itertools::iproduct!(starts, ends).filter(|((start, _), (end, _))| start < end).filter_map(
        |((start, early), (end, late))| {
            let specimen = Specimen::of_ink(&ink.level(start..end).0, ROUGH_HEIGHT)?;
            let distance = shaped.iter().map(|pieces| specimen.distance_to(&pieces[1])).reduce(f32::min)?;
            Some((distance + early + late, start..end, distance))
        },
    );
    tried.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, span, distance)| (span, distance))
}

/// Whether the part of a line that was read as `text[part]` looks more like `other`.
pub fn reads_better(
    image: &RgbaImage,
    fonts: &Fonts,
    line: &Line,
    text: &str,
    part: Range<usize>,
    other: &str,
) -> bool {
    let (ink, faces) = (Ink::of(image, line, 0), fonts.covering(&format!("{text}{other}")));
    let mended = format!("{}{other}{}", &text[..part.start], &text[part.end..]);
    let specimen = locate(&ink, fonts, &faces, &mended, part.start..part.start + other.len())
        .and_then(|(span, _)| Specimen::of_ink(&ink.level(span).0, 32.0));
    let Some(specimen) = specimen else { return false };
    let each = faces.iter().map(|face| fonts.shaped(*face, &[&text[part.clone()], other], 0.0));
    let [as_read, as_other] = each.fold([f32::INFINITY; 2], |best, both| {
        [0, 1].map(|at| best[at].min(specimen.distance_to(&both[at])))
    });
    as_other < as_read && as_other < 0.05
}
