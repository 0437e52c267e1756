//! The patches of flat colour in a picture, of which a chart's bars and slices are made.

use veduta_imaging::{Rgba, RgbaImage};

use crate::Area;
use crate::blots::blots;
use crate::ground::{apart, colour};
use crate::plane::Plane;

/// Two pixels of one patch differ by no more, even in a JPEG.
const FLAT: f32 = 12.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shape {
    pub bounds: Area,
    pub colour: Rgba<u8>,
    /// How much of its bounds it covers, with whatever is written on it.
    pub fill: f32,
}

/// Those that are at least `least` pixels each way, without the picture's own ground.
pub fn find_shapes(image: &RgbaImage, least: i32) -> Vec<Shape> {
    let whole = Area::of_size(image.dimensions());
    let at = |x: i32, y: i32| {
        *image.get_pixel(x.clamp(0, whole.right - 1) as u32, y.clamp(0, whole.bottom - 1) as u32)
    };
    let is_flat = Plane::from_fn(whole.right, whole.bottom, |x, y| {
        let own = at(x, y);
        [at(x - 1, y), at(x + 1, y), at(x, y - 1), at(x, y + 1)]
            .into_iter()
            .all(|other| other == own || apart(colour(own), colour(other)) <= FLAT)
    });
    let shape = |blot: crate::blots::Blot| {
        let inner = blot.bounds;
        (inner.width().min(inner.height()) + 2 >= least && whole.share_in(inner) < 0.8).then_some(())?;
        let longest = blot.runs.iter().max_by_key(|run| run.end - run.start)?;
        let own = at(longest.start.midpoint(longest.end), longest.y);
        let (x, y) = inner.middle();
        // Its edge was not flat, so each side moves out to where the colour ends.
        let reach = |from: (i32, i32), (dx, dy): (i32, i32)| {
            let beyond = colour(at(from.0 + 6 * dx, from.1 + 6 * dy));
            let is_own = |step: &i32| {
                let seen = colour(at(from.0 + step * dx, from.1 + step * dy));
                apart(seen, colour(own)) < apart(seen, beyond)
            };
            (1..5).take_while(is_own).count() as i32
        };
        let bounds = Area {
            left: inner.left - reach((inner.left, y), (-1, 0)),
            top: inner.top - reach((x, inner.top), (0, -1)),
            right: inner.right + reach((inner.right - 1, y), (1, 0)),
            bottom: inner.bottom + reach((x, inner.bottom - 1), (0, 1)),
        };
        let rows = blot.runs.chunk_by(|a, b| a.y == b.y).map(|row| row[row.len() - 1].end - row[0].start);
        Some(Shape {
            bounds: bounds.within(whole),
            colour: own,
            fill: rows.sum::<i32>() as f32 / inner.size() as f32,
        })
    };
    blots(&is_flat, |is_flat| is_flat).into_iter().filter_map(shape).collect()
}
