//! New words in the place of old ones: the hole to fill, and the ink to lay over it.

use std::ops::Range;

use itertools::Itertools;
use tiny_skia::Transform;
use veduta_imaging::{Mask, Region, Rgba, RgbaImage};

use crate::blots::{Blot, Sets, mask};
use crate::ground::{Ground, colour, pixel, unbled};
use crate::layout::{Layout, layout};
use crate::located::Located;
use crate::place::room;
use crate::plane::Plane;
use crate::style::{Sample, Style};
use crate::weight::{strength, weighted};
use crate::{Area, Fonts, Line, style};

/// Of changes in one type, this many choose the font for all.
const MOST_SAMPLES: usize = 6;
/// With fewer, other lines help to choose it: digits look much the same in many fonts.
const ENOUGH_LETTERS: usize = 10;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    #[error(
        "no installed font has all of \"{0}\"; install one that does, such as `fonts-noto-cjk` for Chinese"
    )]
    NoFont(String),
    #[error("\"{0}\" could not be told apart from the rest of its line; quote more of the line")]
    NotLocated(String),
    #[error("\"{0}\" does not fit where the old words stand, even at 70% of their size; use fewer letters")]
    NoRoom(String),
}

#[derive(Debug, Clone)]
pub struct Change {
    pub line: Line,
    /// What the line says, and the part of it that goes.
    pub text: String,
    pub old: Range<usize>,
    pub new: String,
    /// In place of the old words' own.
    pub colour: Option<[u8; 3]>,
}

pub struct Setting {
    pub window: Region,
    /// The rest are of the window's size.
    pub hole: Mask,
    /// The window with the hole filled from around it.
    pub ground: RgbaImage,
    /// Whether that is as good as the real ground.
    pub is_smooth: bool,
    pub ink: RgbaImage,
    /// The line as it now is.
    pub line: Line,

    pub font: String,
    pub size: f32,
    pub colour: [u8; 3],
    /// How far other words of the line had to move.
    pub moved: i32,
}

fn setting(
    image: &RgbaImage,
    fonts: &Fonts,
    lines: &[Area],
    own: &Located,
    style: Style,
) -> Result<Setting, Error> {
    let Located { ink, span, change, .. } = own;
    let (window, whole) = (ink.window, ink.depth.area());
    let seen = Plane::of(image, window, colour);
    let (edge, reach) = (1 + ink.height / 60 + i32::from(ink.height > 16), 3 + ink.height / 24);
    let others = mask(whole, &ink.others).grown(1);
    let inked = ink.mask(ink.all()).grown(edge);
    let ground = Ground::under(&seen, &inked, reach);
    let ring = ink.mask(span.clone()).grown(edge + reach).zip(&inked, |near, own| near && !own);
    let rules = mask(
        whole,
        ink.others.iter().filter(|blot| {
            blot.bounds.width().max(blot.bounds.height()) > ink.height
                || ink
                    .others
                    .iter()
                    .filter(|other| {
                        other.bounds.top == blot.bounds.top && other.bounds.height() == blot.bounds.height()
                    })
                    .count()
                    > 5
                || lines.iter().any(|line| line.holds(blot.bounds.moved(window.left, window.top).middle()))
        }),
    );
    let is_smooth = ground.is_smooth(&seen, &ring.zip(&rules.grown(2), |near, is_rule| near && !is_rule));

    let bounds = ink.bounds(ink.all()).moved(window.left, window.top);
    let neighbours = lines.iter().copied().filter(|line| line.share_in(bounds) < 0.5).collect_vec();
    let is_figure = change.text.chars().filter(|c| c.is_alphabetic()).count() <= 2;
    let Layout { style: set, outlines, origin, shifts } =
        layout(own, fonts, style, room(image, bounds, &neighbours, is_smooth, is_figure))?;
    let turned = set.scale().post_rotate(ink.slope.atan().to_degrees());
    let fresh = outlines.drawn(
        turned.post_concat(Transform::from_translate(origin.0, origin.1)),
        whole.width(),
        whole.height(),
    );
    let mut fresh = weighted(fresh, strength(own, fonts, &style).clamp(0.7, 1.4));
    let across = origin.0 as i32..(origin.0 + outlines.advance * set.size * set.stretch) as i32;
    own.stroke
        .clone()
        .into_iter()
        .flatten()
        .cartesian_product(across)
        .for_each(|(y, x)| fresh.set(x, y, 1.0));

    let tinted = |colour: [f32; 3], share: f32| {
        Rgba([colour[0], colour[1], colour[2], 255.0 * share].map(|level| level.round() as u8))
    };
    let near = ink.mask(span.clone()).grown(edge + 1);
    let is_crossed = near.values.iter().zip(&others.values).any(|(is_near, is_other)| *is_near && *is_other);
    let own_colour = match is_smooth && ink.height < 60 && !is_crossed {
        true => unbled(own.colour, &seen, &ground, &near),
        false => own.colour,
    };
    let own_colour = change.colour.map_or(own_colour, |colour| colour.map(f32::from));
    let mut layer = RgbaImage::from_fn(whole.width() as u32, whole.height() as u32, |x, y| {
        tinted(own_colour, fresh.at(x as i32, y as i32))
    });
    let sides = [0..span.start, span.end..ink.clusters.len()];
    let mut gone = span.clone();
    for (side, shift) in sides.into_iter().zip(shifts).filter(|(side, shift)| !side.is_empty() && *shift != 0)
    {
        gone = gone.start.min(side.start)..gone.end.max(side.end);
        let (coverage, rise) = (ink.coverage(side.clone(), whole), (ink.slope * shift as f32).round() as i32);
        let overall = ink.colour(image, side.clone());
        for at in side {
            let area = ink.clusters[at].bounds.padded(1, 1).within(whole);
            let colour = if area.height() * 2 < ink.height || ink.height < 20 {
                overall
            } else {
                ink.colour(image, at..at + 1)
            };
            for (y, x) in itertools::iproduct!(area.top..area.bottom, area.left..area.right)
                .filter(|(y, x)| coverage.at(*x, *y) > 0.0)
            {
                layer
                    .get_pixel_mut_checked((x + shift) as u32, (y + rise) as u32)
                    .into_iter()
                    .for_each(|to| *to = tinted(colour, coverage.at(x, y)));
            }
        }
    }

    let (core, kept) = (
        ink.mask(gone.clone()),
        [0..gone.start, gone.end..ink.clusters.len()].map(|side| ink.mask(side).grown(1)),
    );
    let inked_now =
        Mask::from_fn(layer.dimensions(), |x, y| layer.get_pixel(x, y)[3] > 100).bounds().map(Area::from);
    // A leader's dots give way to longer words.
    let is_in_the_way = |blot: &&Blot| {
        blot.bounds.height() * 4 < ink.height
            && blot.bounds.width() * 4 < ink.height
            && inked_now.is_some_and(|now| {
                blot.bounds.within(now.padded(ink.height / 4, 0)).size() > 0
                    && !ink.bounds(ink.all()).holds(blot.bounds.middle())
            })
    };
    let dots = mask(whole, ink.others.iter().filter(is_in_the_way)).grown(1);
    let (tight, close, wide) = (core.grown(1), core.grown(edge), core.grown(edge + reach));
    let hole = Mask::from_fn(layer.dimensions(), |x, y| {
        let (x, y) = (x as i32, y as i32);
        let is_kept = kept.iter().any(|side| side.at(x, y)) || others.at(x, y) && is_smooth;
        let is_ripple =
            wide.at(x, y) && is_smooth && !ground.foreign.at(x, y) && (close.at(x, y) || !inked.at(x, y));
        core.at(x, y) || dots.at(x, y) || !is_kept && (tight.at(x, y) || close.at(x, y) || is_ripple)
    });
    // On a texture, the nearest pixels are a better guess than the smooth ground is.
    let around = veduta_imaging::crop(image, window.region());
    let filled = match is_smooth {
        true => RgbaImage::from_fn(around.width(), around.height(), |x, y| {
            if hole.is_open(x, y) {
                pixel(ground.colours.at(x as i32, y as i32))
            } else {
                *around.get_pixel(x, y)
            }
        }),
        false => crate::smooth_fill(&around, &hole),
    };
    let stays = [0..gone.start, gone.end..ink.clusters.len()]
        .into_iter()
        .filter(|side| !side.is_empty())
        .map(|side| ink.bounds(side));
    let now =
        stays.chain(inked_now).reduce(Area::with).map_or(bounds, |now| now.moved(window.left, window.top));
    Ok(Setting {
        window: window.region(),
        hole,
        ground: filled,
        is_smooth,
        ink: layer,
        line: Line { bounds: now, ..change.line },

        font: fonts.name(style.face),
        size: set.size,
        colour: own_colour.map(|level| level.round() as u8),
        moved: if gone == *span { 0 } else { shifts[0].abs().max(shifts[1].abs()) },
    })
}

/// One for each change, each on a line of its own. `texts` are all the picture's lines, with what they say.
///
/// Changes in one type, such as the cells of a table, get one font and one size.
pub fn settings(
    image: &RgbaImage,
    fonts: &Fonts,
    texts: &[(Line, String)],
    changes: &[Change],
) -> Vec<Result<Setting, Error>> {
    let lines = &texts.iter().map(|(line, _)| line.bounds).collect_vec();
    let wording = |change: &Change| format!("{}{}", &change.text[change.old.clone()], change.new);
    let covering = |text: String| fonts.covering(&text.chars().unique().collect::<String>());
    let located = changes.iter().map(|change| {
        let text = &change.text;
        let faces = if text.trim().len() == change.old.len() { Vec::new() } else { covering(text.clone()) };
        Located::new(image, fonts, &faces, change)
    });
    let located = located.collect_vec();
    let found =
        located.iter().enumerate().filter_map(|(at, own)| Some((at, own.as_ref().ok()?))).collect_vec();
    // One font measures them all, so that a comma's tail does not make a figure seem larger.
    let gauge = covering(changes.iter().map(wording).collect()).first().copied().filter(|_| found.len() > 1);
    let measures = found.iter().map(|(_, own)| {
        let style = style::fitted(fonts, gauge?, &[own.sample()])?;
        Some((style.size, strength(own, fonts, &Style { stretch: 1.0, ..style })))
    });
    let (measures, mut sets) = (measures.collect_vec(), Sets::of(found.len()));
    for (a, b) in (0..found.len()).tuple_combinations() {
        let is_near = |a: f32, b: f32, share: f32| (a / b).ln().abs() < share;
        let is_one_type = measures[a]
            .zip(measures[b])
            .is_some_and(|(a, b)| is_near(a.0, b.0, 0.07) && is_near(a.1, b.1, 0.1));
        if is_one_type {
            sets.join(a, b);
        }
    }
    let mut settings = located.iter().map(|own| Err(own.as_ref().err().cloned())).collect_vec();
    for group in sets.gather(found) {
        let samples = group
            .iter()
            .map(|(_, own)| own.sample())
            .sorted_by_key(|own| std::cmp::Reverse(own.text.len()))
            .take(MOST_SAMPLES)
            .collect_vec();
        let (first, letters) = (
            group[0].1,
            samples.iter().map(|own| own.text.chars().filter(|c| c.is_alphabetic()).count()).sum::<usize>(),
        );
        let others = if first.line.is_none() && letters < ENOUGH_LETTERS {
            first.kin(image, texts)
        } else {
            Vec::new()
        };
        let of_others = others.iter().map(|(text, coverage)| Sample { text, coverage });
        let context =
            group.iter().filter_map(|(_, own)| own.context()).chain(of_others).take(3).collect_vec();
        let faces = covering(group.iter().map(|(_, own)| wording(own.change)).collect());
        let style = style::nearest(fonts, &faces, &samples, &context)
            .and_then(|(_, face)| style::fitted(fonts, face, &samples));
        for (at, own) in group {
            settings[at] =
                style.ok_or(None).and_then(|style| setting(image, fonts, lines, own, style).map_err(Some));
        }
    }
    let or_no_font = |(own, change): (Result<Setting, Option<Error>>, &Change)| {
        own.map_err(|why| why.unwrap_or_else(|| Error::NoFont(change.new.clone())))
    };
    settings.into_iter().zip(changes).map(or_no_font).collect()
}
