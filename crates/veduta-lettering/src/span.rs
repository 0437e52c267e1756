//! Which of a line's ink is a given part of its text. A reader's own boxes are too rough, above all in Chinese.

use std::ops::Range;

use itertools::Itertools;
use veduta_imaging::RgbaImage;

use crate::fonts::{Face, Outlines};
use crate::ink::Ink;
use crate::likeness::Specimen;
use crate::style::{Sample, nearest, ranked};
use crate::{Fonts, Line};

/// Past this distance from every font, ink is no such words.
const UNLIKE: f32 = 0.075;
/// How many clusters an end may lie from where the widths of the letters put it.
const SLACK: usize = 3;

/// A few fonts in which `text` looks like the whole line.
fn probes(ink: &Ink, fonts: &Fonts, faces: &[Face], text: &str) -> Vec<Face> {
    let some = faces.iter().copied().step_by(faces.len().div_ceil(20).max(1)).collect_vec();
    let line = Sample { text, coverage: &ink.level(ink.all()).0 };
    ranked(fonts, &some, &[line], 9.0).into_iter().take(2).map(|(_, face)| face).collect()
}

/// The clusters that `text[part]` is.
pub fn locate(
    ink: &Ink,
    fonts: &Fonts,
    faces: &[Face],
    text: &str,
    part: Range<usize>,
) -> Option<Range<usize>> {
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
    let distance = |piece: usize, clusters: Range<usize>| match Specimen::of_ink(&ink.level(clusters).0, 16.0)
    {
        _ if pieces[piece].trim().is_empty() => 0.0,
        Some(own) => shaped.iter().map(|each| own.distance_to(&each[piece])).fold(0.2, f32::min),
        None => 0.2,
    };
    // The text's spaces are the line's widest gaps.
    let gaps = (1..count).map(|at| ink.clusters[at].bounds.left - ink.bounds(0..at).right).sorted().rev();
    let space = gaps.take(text.trim().matches(' ').count()).min().unwrap_or(0);
    // A comma is too small to tell in a distance, and must not be taken along.
    let middle = ink.bounds(ink.all()).middle().1;
    let is_low_mark = |at: usize| {
        ink.clusters.get(at).is_some_and(|own| own.bounds.top > middle && own.bounds.width() * 2 < ink.height)
    };
    let misplaced_marks = |at: usize, cut: usize| {
        let sides = [
            (at.wrapping_sub(1), text[..cut].trim_end().chars().next_back()),
            (at, text[cut..].trim_start().chars().next()),
        ];
        sides
            .into_iter()
            .filter(|(at, c)| is_low_mark(*at) != c.is_some_and(|c| ".,，。、".contains(c)))
            .count() as f32
    };
    // An end costs more far from its expected place, at a narrow gap where the text has a space, and where the words beyond it fit badly.
    let choices = |piece: usize, share: f32, is_spaced: bool| {
        let off = |at: usize| (edges[at] as f32 - share * whole).abs() / ink.height as f32;
        let nearest = (0..=count).min_by(|a, b| off(*a).total_cmp(&off(*b))).unwrap_or(0);
        let cost = |at: usize| {
            let gap = (at > 0 && at < count).then(|| ink.clusters[at].bounds.left - ink.bounds(0..at).right);
            let is_tight = is_spaced && gap.is_some_and(|gap| gap * 6 < ink.height || gap * 10 < space * 7);
            let wide = gap.map_or(0.3, |gap| (gap as f32 / ink.height as f32).min(0.3));
            let beyond = distance(piece, if piece == 0 { 0..at } else { at..count });
            0.006 * off(at) + if is_tight { 0.06 } else { 0.0 } - 0.02 * wide
                + beyond
                + 0.03 * misplaced_marks(at, if piece == 0 { part.start } else { part.end })
        };
        let all = (nearest.saturating_sub(SLACK)..=count.min(nearest + SLACK)).map(|at| (at, cost(at)));
        all.sorted_by(|a, b| a.1.total_cmp(&b.1)).take(3).collect_vec()
    };
    let total = widths.iter().sum::<f32>().max(1.0);
    // A Chinese mark has a space of its own, even where it was read as an English one.
    let is_after_mark = pieces[0]
        .strip_suffix([':', '：', ',', '，', '、', '。'])
        .is_some_and(|before| !before.ends_with(|c: char| c.is_ascii()));
    let starts =
        choices(0, widths[0] / total, is_after_mark || pieces[0].ends_with(' ') || pieces[0].is_empty());
    let ends = choices(2, 1.0 - widths[2] / total, pieces[2].starts_with(' ') || pieces[2].is_empty());
    let tried = itertools::iproduct!(starts, ends).filter(|((start, _), (end, _))| start < end);
    let tried =
        tried.map(|((start, early), (end, late))| (distance(1, start..end) + early + late, start..end));
    tried.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, span)| span)
}

/// Whether the part of a line that was read as `text[part]` looks like `words`, and no less than like what was read.
pub fn looks_like(
    image: &RgbaImage,
    fonts: &Fonts,
    line: &Line,
    text: &str,
    part: Range<usize>,
    words: &str,
) -> bool {
    let (ink, faces) = (Ink::of(image, line, 0), fonts.covering(&format!("{text}{words}")));
    let mended = format!("{}{words}{}", &text[..part.start], &text[part.end..]);
    let Some(span) = locate(&ink, fonts, &faces, &mended, part.start..part.start + words.len()) else {
        return false;
    };
    let coverage = &ink.level(span).0;
    let distance = |text: &str| {
        nearest(fonts, &faces, &[Sample { text, coverage }], &[])
            .map_or(f32::INFINITY, |(distance, _)| distance)
    };
    let own = distance(words);
    own < UNLIKE && (words == &text[part.clone()] || own < distance(&text[part]))
}
