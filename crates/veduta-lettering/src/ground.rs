//! What lies under words, worked out from what lies around them.

use veduta_imaging::{Mask, Rgba, RgbaImage};

use crate::Area;
use crate::plane::{Plane, quantile};

/// Red, green and blue times alpha, and alpha.
pub type Colour = [f32; 4];

const PASSES: usize = 12;
/// In levels of 255. Paper grain and a JPEG's ripples stay under it.
const ROUGHEST: f32 = 7.0;

pub fn colour(Rgba(pixel): Rgba<u8>) -> Colour {
    let alpha = f32::from(pixel[3]);
    std::array::from_fn(|at| if at == 3 { alpha } else { f32::from(pixel[at]) * alpha / 255.0 })
}

pub fn pixel(colour: Colour) -> Rgba<u8> {
    let alpha = colour[3].max(0.01);
    Rgba(std::array::from_fn(|at| if at == 3 { alpha } else { colour[at] * 255.0 / alpha }.round() as u8))
}

pub fn apart(a: Colour, b: Colour) -> f32 {
    (0..4).map(|at| (a[at] - b[at]).abs()).fold(0.0, f32::max)
}

fn mean(colours: impl IntoIterator<Item = Colour>) -> Option<Colour> {
    let (sum, count) = colours.into_iter().fold(([0.0; 4], 0.0), |(sum, count): (Colour, f32), own| {
        (std::array::from_fn(|at| sum[at] + own[at]), count + 1.0)
    });
    (count > 0.0).then(|| sum.map(|total| total / count))
}

fn halved(known: &Plane<Option<Colour>>) -> Plane<Option<Colour>> {
    Plane::from_fn((known.width + 1) / 2, (known.height + 1) / 2, |x, y| {
        mean(
            [(0, 0), (1, 0), (0, 1), (1, 1)]
                .into_iter()
                .filter_map(|(dx, dy)| known.at(2 * x + dx, 2 * y + dy)),
        )
    })
}

/// Each unknown pixel as the mean of its neighbours, which carries a flat colour or a gradient across a hole.
/// A copy of half the size gives the first guess.
pub fn filled(known: &Plane<Option<Colour>>) -> Plane<Colour> {
    if known.values.len() <= 1 || known.values.iter().all(Option::is_some) {
        return known.map(Option::unwrap_or_default);
    }
    let coarse = filled(&halved(known));
    let mut all = Plane::from_fn(known.width, known.height, |x, y| {
        known.at(x, y).unwrap_or_else(|| coarse.at(x / 2, y / 2))
    });
    let holes: Vec<(i32, i32)> = itertools::iproduct!(0..known.height, 0..known.width)
        .filter(|(y, x)| known.at(*x, *y).is_none())
        .collect();
    for &(y, x) in holes.iter().cycle().take(PASSES * holes.len()) {
        let around = [all.at(x - 1, y), all.at(x + 1, y), all.at(x, y - 1), all.at(x, y + 1)];
        all.set(x, y, std::array::from_fn(|at| around.iter().map(|own| own[at]).sum::<f32>() / 4.0));
    }
    all
}

/// The ground of a window whose `inked` pixels hide it.
pub struct Ground {
    pub colours: Plane<Colour>,
    /// The pixels near `inked` that are neither ground nor its ripples: a rule, the edge of a button.
    pub foreign: Plane<bool>,
}

impl Ground {
    /// `reach` is how far from the ink its soft edge and a JPEG's ripples may lie.
    pub fn under(seen: &Plane<Colour>, inked: &Plane<bool>, reach: i32) -> Self {
        // Only the pixels that touch the ink are surely on its side of any edge.
        let touching = inked.grown(1).zip(inked, |near, own| near && !own);
        let mut rough = seen.zip(&touching, |own, is_known| is_known.then_some(own));
        let first = filled(&halved(&halved(&halved(&rough))));
        let is_odd = Plane::from_fn(seen.width, seen.height, |x, y| {
            apart(seen.at(x, y), first.at(x / 8, y / 8)) > 34.0
        });
        let foreign = is_odd.zip(inked, |is_odd, own| is_odd && !own).grown(1);
        let hidden = inked.grown(reach).zip(&foreign, |a, b| a | b);
        rough = seen.zip(&hidden, |own, is_hidden| (!is_hidden).then_some(own));
        // In a tight box there is no clear ground, and what touches the ink has to do.
        let clear =
            inked.grown(reach + 2).zip(&hidden, |near, is_hidden| f32::from(near && !is_hidden)).sum();
        if clear < 0.1 * touching.map(f32::from).sum() {
            rough = seen.zip(&touching.zip(&is_odd, |near, is_odd| near && !is_odd), |own, is_known| {
                is_known.then_some(own)
            });
        }
        Self { colours: filled(&rough), foreign }
    }

    /// Whether the ground that shows in `ring` is as it was worked out. If not, it has a texture.
    pub fn is_smooth(&self, seen: &Plane<Colour>, ring: &Plane<bool>) -> bool {
        let points = || itertools::iproduct!(0..seen.height, 0..seen.width).filter(|(y, x)| ring.at(*x, *y));
        let off = |(y, x): (i32, i32)| {
            let near = || itertools::iproduct!(x - 2..=x + 2, y - 2..=y + 2).filter(|(x, y)| ring.at(*x, *y));
            let [own, smooth] = [seen, &self.colours]
                .map(|plane| mean(near().map(|(x, y)| plane.at(x, y))).unwrap_or_default());
            // A JPEG's colours bleed further than its brightness does.
            let brightness = (0..3).map(|at| [0.3, 0.59, 0.11][at] * (own[at] - smooth[at])).sum::<f32>();
            brightness.abs().max(apart(own, smooth) / 3.0)
        };
        quantile(points().step_by(3).map(off).collect(), 0.85).is_none_or(|off| off < ROUGHEST)
    }
}

/// A picture with the open part of `hole` filled from around it.
pub fn smooth_fill(image: &RgbaImage, hole: &Mask) -> RgbaImage {
    let seen = Plane::of(image, Area::of_size(image.dimensions()), colour);
    let all = filled(&Plane::from_fn(seen.width, seen.height, |x, y| {
        (!hole.is_open(x as u32, y as u32)).then(|| seen.at(x, y))
    }));
    RgbaImage::from_fn(image.width(), image.height(), |x, y| {
        if hole.is_open(x, y) { pixel(all.at(x as i32, y as i32)) } else { *image.get_pixel(x, y) }
    })
}

/// The colour of thin strokes, whose hue a JPEG spreads over the pixels `near` them while it keeps their brightness.
pub fn unbled(
    seen_in_strokes: [f32; 3],
    seen: &Plane<Colour>,
    ground: &Ground,
    near: &Plane<bool>,
) -> [f32; 3] {
    let over = |plane: &Plane<Colour>| {
        mean(plane.values.iter().zip(&near.values).filter(|(_, is_near)| **is_near).map(|(own, _)| *own))
    };
    let Some((mixed, under)) = over(seen).zip(over(&ground.colours)).filter(|(_, under)| under[3] > 254.0)
    else {
        return seen_in_strokes;
    };
    let brightness = |colour: &[f32]| 0.299 * colour[0] + 0.587 * colour[1] + 0.114 * colour[2];
    let factor =
        (brightness(&seen_in_strokes) - brightness(&under)) / (brightness(&mixed) - brightness(&under));
    let whole: [f32; 3] =
        std::array::from_fn(|at| (under[at] + factor * (mixed[at] - under[at])).clamp(0.0, 255.0));
    let is_other = (0..3).any(|at| (whole[at] - seen_in_strokes[at]).abs() > 10.0);
    if is_other && factor > 0.0 { whole } else { seen_in_strokes }
}
