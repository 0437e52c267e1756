//! Where the lines of text are, in any colour on any ground.
//!
//! The picture is cut at many levels of brightness. A blot whose level lies halfway up its own edge is a sharp mark, and
//! marks of one size in a row are a line.

use itertools::Itertools;
use veduta_imaging::RgbaImage;

use crate::Area;
use crate::blots::{Blot, Sets, blots};
use crate::plane::{Plane, luma, quantile};

/// A larger picture is searched in a smaller copy.
const SEARCHED_EDGE: u32 = 2600;
const LEVEL_STEP: usize = 14;
const LEAST_CONTRAST: f32 = 36.0;
const LEAST_HEIGHT: i32 = 6;
/// The gap within a word, in heights. Letters are joined first, so that none is taken for a larger shape's dot.
const NEAREST: f32 = 0.35;
/// A photograph has any number of things that could be lines. The clearest are kept.
const MAX_LINES: usize = 600;
/// A page of small print has some thousands of letters, each found at a few levels.
const MAX_MARKS: usize = 30_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Line {
    pub bounds: Area,
    /// Lighter than its ground.
    pub is_light: bool,
    /// Between its fainter letters and their ground, in levels of 255.
    pub contrast: f32,
    /// How dark those letters are, or how light if it is.
    pub ink: f32,
}

#[derive(Clone, Copy)]
struct Mark {
    bounds: Area,
    ink: f32,
    ground: f32,
    /// It has no strokes: a dot, a bullet, or the inside of an "o".
    is_solid: bool,
    /// It is a plain rectangle: an "l" or a dash among letters, and otherwise a bar or a rule.
    is_block: bool,
}

/// `shade` is dark where the ink is.
fn mark(shade: &Plane<u8>, level: u8, blot: &Blot) -> Option<Mark> {
    let (width, height, fill) = (blot.bounds.width(), blot.bounds.height(), blot.fill());
    let is_plate = height > 14 && (fill > 0.86 && width * 2 > height || fill > 0.62 && width > height * 2);
    let is_frame = width > 40 * height.max(3) || height > 30 * width.max(2) || fill < 0.04 && height > 30;
    let spans = |row: i32| {
        blot.runs.iter().any(|run| (run.y - row).abs() <= 1 && (run.end - run.start) * 10 > width * 8)
    };
    let is_box =
        fill < 0.3 && width * 2 > height * 3 && spans(blot.bounds.top) && spans(blot.bounds.bottom - 1);
    if is_box || width * height < 2 || height * 2 > shade.height.max(400) || is_plate || is_frame {
        return None;
    }
    let beside =
        blot.runs.iter().flat_map(|run| [shade.at(run.start - 2, run.y), shade.at(run.end + 1, run.y)]);
    let ground = quantile(beside.filter(|value| *value >= level).map(f32::from).collect(), 0.6)?;
    let ink = quantile(blot.pixels().map(|(x, y)| f32::from(shade.at(x, y))).collect(), 0.15)?;
    let is_solid = blot.runs.len() as i32 * 10 < height * 12 && fill > 0.6 && width * 5 > height * 2;
    let share = (f32::from(level) - ink) / (ground - ink);
    (ground - ink >= LEAST_CONTRAST && (0.25..0.66).contains(&share)).then_some(Mark {
        bounds: blot.bounds,
        ink,
        ground,
        is_solid,
        is_block: fill > 0.82,
    })
}

struct Group {
    bounds: Area,
    ink: f32,
    ground: f32,
    marks: Vec<Mark>,
}

impl Group {
    fn of(marks: Vec<Mark>) -> Self {
        let bounds = marks.iter().map(|mark| mark.bounds).reduce(Area::with).unwrap_or_default();
        let middle =
            |value: fn(&Mark) -> f32| quantile(marks.iter().map(value).collect(), 0.5).unwrap_or(0.0);
        Self { bounds, ink: middle(|mark| mark.ink), ground: middle(|mark| mark.ground), marks }
    }

    fn contrast(&self) -> f32 {
        self.ground - self.ink
    }

    /// `reach` is the widest gap, in heights.
    fn goes_with(&self, other: &Self, reach: f32) -> bool {
        if -self.bounds.within(other.bounds).width() as f32
            > reach * self.bounds.height().max(other.bounds.height()) as f32
        {
            return false;
        }
        let (small, large) =
            if self.bounds.height() < other.bounds.height() { (self, other) } else { (other, self) };
        let (both, height) = (self.bounds.within(other.bounds), large.bounds.height() as f32);
        let (gap, own) = (-both.width() as f32, small.bounds.height() as f32);
        let (faint, strong) = (self.contrast().min(other.contrast()), self.contrast().max(other.contrast()));
        let is_alike = faint > 0.4 * strong && (self.ground - other.ground).abs() < 0.6 * faint.max(70.0);
        let is_letter = own * 2.1 >= height && both.height() as f32 >= 0.55 * own;
        // Commas hang below the line, and the strokes of 二 or ： are marks of their own.
        let is_piece = own * 2.1 < height
            && reach > NEAREST
            && (own * 4.5 > height
                || small.is_all(|mark| {
                    mark.is_solid
                        || mark.is_block
                        || mark.bounds.height() < 2 * LEAST_HEIGHT && mark.bounds.width() < LEAST_HEIGHT
                }))
            && own * 24.0 > height
            && !large.is_all(|mark| mark.is_block)
            && small.bounds.width() as f32 <= 1.3 * height
            && both.height() as f32 >= -0.1 * height;
        is_alike && (is_letter && gap <= reach * height || is_piece && gap <= 0.6 * reach * height)
    }

    /// Whether it has several marks with strokes, side by side.
    fn is_lettered(&self) -> bool {
        let height = self.bounds.height();
        let letters = self.marks.iter().filter(|mark| {
            !mark.is_solid && mark.bounds.height() * 2 > height && mark.bounds.width() < 2 * height
        });
        letters.map(|mark| mark.bounds.middle().0 * 3 / (2 * height)).unique().count() >= 4
    }

    /// Or nearly all.
    fn is_all(&self, is_so: fn(&Mark) -> bool) -> bool {
        let size = |marks: &mut dyn Iterator<Item = &Mark>| marks.map(|mark| mark.bounds.size()).sum::<i64>();
        size(&mut self.marks.iter().filter(|mark| is_so(mark))) * 10 > size(&mut self.marks.iter()) * 7
    }
}

fn joined(mut groups: Vec<Group>, reach: f32) -> Vec<Group> {
    groups.sort_by_key(|group| group.bounds.top);
    let mut sets = Sets::of(groups.len());
    for (at, group) in groups.iter().enumerate() {
        let lowest = group.bounds.bottom + group.bounds.height() / 4 + 2;
        let near = groups.iter().enumerate().skip(at + 1).take_while(|(_, other)| other.bounds.top <= lowest);
        near.filter(|(_, other)| group.goes_with(other, reach)).for_each(|(other, _)| sets.join(at, other));
    }
    let merged = |groups: Vec<Group>| Group::of(groups.into_iter().flat_map(|group| group.marks).collect());
    sets.gather(groups).into_iter().map(merged).collect()
}

/// The dots that lead from a dish to its price would make one line of the two.
fn without_leaders(marks: Vec<Mark>) -> Vec<Mark> {
    let is_dot = |mark: &Mark| {
        mark.bounds.height() < LEAST_HEIGHT || mark.is_solid && mark.bounds.height() < 2 * LEAST_HEIGHT
    };
    let (mut dots, mut kept): (Vec<_>, Vec<_>) = marks.into_iter().partition(is_dot);
    dots.sort_by_key(|dot| dot.bounds.top);
    let mut sets = Sets::of(dots.len());
    for (at, Mark { bounds, .. }) in dots.iter().enumerate() {
        let level =
            dots.iter().enumerate().skip(at + 1).take_while(|(_, other)| other.bounds.top <= bounds.top + 1);
        level
            .filter(|(_, other)| -other.bounds.within(*bounds).width() <= 3 * bounds.height().max(2))
            .for_each(|(other, _)| sets.join(at, other));
    }
    let is_leader = |row: &Vec<Mark>| row.iter().map(|dot| dot.bounds.left / 4).unique().count() >= 8;
    kept.extend(sets.gather(dots).into_iter().filter(|row| !is_leader(row)).flatten());
    kept
}

fn groups(shade: &Plane<u8>) -> Vec<Group> {
    let marks = (LEVEL_STEP as u8..=250).step_by(LEVEL_STEP).flat_map(|level| {
        blots(shade, move |value| value < level).into_iter().filter_map(move |blot| mark(shade, level, &blot))
    });
    let distinct = marks.unique_by(|mark| mark.bounds.region());
    let distinct = distinct
        .k_largest_by_key(MAX_MARKS, |mark| (mark.ground - mark.ink) as i32 * mark.bounds.height().min(30));
    let groups = without_leaders(distinct.collect()).into_iter().map(|mark| Group::of(vec![mark])).collect();
    let groups = [NEAREST, 0.7, 1.2].into_iter().fold(groups, joined);
    groups
        .into_iter()
        .filter(|group: &Group| {
            group.bounds.height() >= LEAST_HEIGHT && !group.is_all(|mark| mark.is_solid || mark.is_block)
        })
        .collect()
}

/// From top to bottom. Some are no text, which only reading them shows.
pub fn find_lines(image: &RgbaImage) -> Vec<Line> {
    let searched = veduta_imaging::shrink(image, SEARCHED_EDGE);
    let shade = Plane::of(&searched, Area::of_size(searched.dimensions()), luma);
    let (dark, light) = std::thread::scope(|scope| {
        let light = scope.spawn(|| groups(&shade.map(|value| 255 - value)));
        (groups(&shade), light.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let all =
        dark.iter().map(|group| (false, group)).chain(light.iter().map(|group| (true, group))).collect_vec();
    // The gaps inside letters look like smaller letters of the other shade.
    let is_inside = |is_light: bool, group: &Group| {
        all.iter().any(|(other_is_light, other)| {
            let is_one_shape =
                other.marks.iter().any(|mark| mark.bounds.size() * 10 > other.bounds.size() * 7);
            let is_plate = *other_is_light != is_light && is_one_shape && group.marks.len() > 2;
            // The rocks and clouds of a photograph join up into something that holds the words.
            let is_scenery = other.bounds.height() * 5 > group.bounds.height() * 8 && group.is_lettered();
            other.bounds.size() > group.bounds.size()
                && group.bounds.share_in(other.bounds) > 0.8
                && (other.bounds.height() < 4 * group.bounds.height()
                    || !is_one_shape && group.bounds.width() < other.bounds.height())
                && other.contrast() > 0.7 * group.contrast()
                && !is_plate
                && !is_scenery
        })
    };
    let zoom = image.width() as f32 / searched.width() as f32;
    let line = |(is_light, group): &(bool, &Group)| {
        let Area { left, top, right, bottom } = group.bounds;
        let [left, top, right, bottom] =
            [left, top, right, bottom].map(|at| (at as f32 * zoom).round() as i32);
        let letters = group.marks.iter().filter(|mark| mark.bounds.height() * 3 > group.bounds.height());
        Line {
            bounds: Area { left, top, right, bottom }.within(Area::of_size(image.dimensions())),
            is_light: *is_light,
            ink: quantile(letters.clone().map(|mark| mark.ink).collect(), 0.85).unwrap_or(group.ink),
            contrast: quantile(letters.map(|mark| mark.ground - mark.ink).collect(), 0.25)
                .unwrap_or(group.contrast()),
        }
    };
    let clearness = |group: &Group| -(group.contrast() * (group.bounds.size() as f32).sqrt()) as i64;
    all.iter()
        .sorted_by_key(|(_, group)| clearness(group))
        .filter(|(is_light, group)| !is_inside(*is_light, group))
        .take(MAX_LINES)
        .map(line)
        .sorted_by_key(|line| (line.bounds.top, line.bounds.left))
        .collect()
}
