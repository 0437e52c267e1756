//! Finds the shift and zoom that a painter added to an edit, from the pixels that it should have left alone.

use image::RgbaImage;
use rayon::prelude::*;

use crate::{Mask, fit};

const LEVELS: [u32; 4] = [96, 192, 512, 1536];
const MAX_ZOOM: f32 = 0.08;
const MAX_SHIFT: f32 = 0.06;
const MIN_CORRELATION: f32 = 0.6;

/// A source point at `p` from the centre lies at `p * zoom + shift` in the painting. Lengths are shares of the sides.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Alignment {
    pub zoom: f32,
    pub shift: [f32; 2],
}

impl Alignment {
    const NONE: Self = Self { zoom: 1.0, shift: [0.0; 2] };

    fn map(self, [x, y]: [f32; 2], (width, height): (u32, u32)) -> [f32; 2] {
        let along =
            |at: f32, side: f32, shift: f32| (at + 0.5 - side / 2.0) * self.zoom + side * (0.5 + shift) - 0.5;
        [along(x, width as f32, self.shift[0]), along(y, height as f32, self.shift[1])]
    }

    fn movement(self) -> f32 {
        (self.zoom - 1.0).abs() / 2.0 + self.shift[0].abs().max(self.shift[1].abs())
    }

    /// The painting moved back onto the source.
    pub fn undo(self, painted: &RgbaImage) -> RgbaImage {
        let size = painted.dimensions();
        if self.movement() * (size.0.max(size.1) as f32) < 0.4 {
            return painted.clone();
        }
        let sides = [size.0, size.1];
        let margins = sides.map(|side| (self.movement() * side as f32).ceil() as u32 + 1);
        let padded = fit::padded(painted, margins, (size.0 + 2 * margins[0], size.1 + 2 * margins[1]));
        let corner = self.map([-0.5; 2], size);
        let [x, y] = [0, 1].map(|way| corner[way] + 0.5 + margins[way] as f32);
        let [across, down] = sides.map(|side| side as f32 * self.zoom);
        fit::resize_part(&padded, [x, y, across, down].map(f64::from), size)
    }
}

fn sample((width, height): (u32, u32), [x, y]: [f32; 2], value: impl Fn(u32, u32) -> f32) -> f32 {
    let (x, y) = (x.clamp(0.0, (width - 1) as f32), y.clamp(0.0, (height - 1) as f32));
    let (left, top) = (x as u32, y as u32);
    let (right, bottom) = ((left + 1).min(width - 1), (top + 1).min(height - 1));
    let row = |at: u32| value(left, at) + (value(right, at) - value(left, at)) * (x - left as f32);
    row(top) + (row(bottom) - row(top)) * (y - top as f32)
}

/// Both pictures at one resolution, and the source's most telling points outside the mask.
struct Level {
    size: (u32, u32),
    painted: Vec<f32>,
    points: Vec<([f32; 2], f32)>,
}

impl Level {
    fn new(source: &RgbaImage, painted: &RgbaImage, mask: &Mask, edge: u32) -> Self {
        let grey = |image: &RgbaImage| -> Vec<f32> {
            image
                .pixels()
                .map(|p| 0.3 * f32::from(p[0]) + 0.55 * f32::from(p[1]) + 0.15 * f32::from(p[2]))
                .collect()
        };
        let small = fit::shrink(source, edge);
        let (width, height) = small.dimensions();
        let values = grey(&small);
        let at = |x: u32, y: u32| values[(y * width + x) as usize];
        let closed = |x: u32, y: u32| {
            let full =
                |v: u32, side: u32, whole: u32| (u64::from(v) * u64::from(whole) / u64::from(side)) as u32;
            [(0, 0), (4, 0), (0, 4), (4, 4), (2, 2)].iter().all(|(dx, dy)| {
                !mask.is_open(
                    full(x + dx - 2, width, source.width()),
                    full(y + dy - 2, height, source.height()),
                )
            })
        };
        // The steepest point of each cell, and its first, so that edges and flat parts both count.
        let cell = (width.max(height) / 40).max(2);
        let mut points = Vec::new();
        for top in (2..height.saturating_sub(2)).step_by(cell as usize) {
            for left in (2..width.saturating_sub(2)).step_by(cell as usize) {
                let inside = (top..(top + cell).min(height - 2))
                    .flat_map(|y| (left..(left + cell).min(width - 2)).map(move |x| (x, y)));
                let slope = |&(x, y): &(u32, u32)| {
                    ((at(x + 1, y) - at(x, y)).abs() + (at(x, y + 1) - at(x, y)).abs()) as u32
                };
                let steepest = inside
                    .max_by_key(slope)
                    .into_iter()
                    .flat_map(|(x, y)| [(x, y), ((x + 1).min(width - 3), (y + 1).min(height - 3))]);
                points.extend(
                    steepest
                        .chain([(left, top)])
                        .filter(|&(x, y)| closed(x, y))
                        .map(|(x, y)| ([x as f32, y as f32], at(x, y))),
                );
            }
        }
        Self { size: (width, height), painted: grey(&fit::resize(painted, width, height)), points }
    }

    fn is_featureless(&self) -> bool {
        self.points.iter().all(|(_, value)| (value - self.points[0].1).abs() < 4.0)
    }

    fn correlation(&self, alignment: Alignment) -> f32 {
        let mut sums = [0f64; 5];
        for &(point, old) in &self.points {
            let new = sample(self.size, alignment.map(point, self.size), |x, y| {
                self.painted[(y * self.size.0 + x) as usize]
            });
            let (a, b) = (f64::from(old), f64::from(new));
            sums = [sums[0] + a, sums[1] + b, sums[2] + a * a, sums[3] + b * b, sums[4] + a * b];
        }
        let [a, b, aa, bb, ab] = sums.map(|sum| sum / self.points.len().max(1) as f64);
        ((ab - a * b) / ((aa - a * a) * (bb - b * b)).max(1e-6).sqrt()) as f32
    }

    /// A repeating pattern fits in several places, and the nearest is the likeliest.
    fn merit(&self, alignment: Alignment) -> f32 {
        self.correlation(alignment) - alignment.movement()
    }

    fn refine(&self, mut best: Alignment) -> Alignment {
        let mut score = self.merit(best);
        for pixels in [1.0, 1.0, 1.0, 0.5, 0.5, 0.25, 0.125] {
            let (across, down) = (pixels / self.size.0 as f32, pixels / self.size.1 as f32);
            let centre = best;
            for step in 0..27 {
                let [zoom, x, y] = [step % 3, step / 3 % 3, step / 9].map(|digit| digit as f32 - 1.0);
                let shift = [centre.shift[0] + x * across, centre.shift[1] + y * down];
                let trial = Alignment { zoom: centre.zoom + zoom * 2.0 * across.min(down), shift };
                let merit = self.merit(trial);
                if merit > score {
                    (best, score) = (trial, merit);
                }
            }
        }
        best
    }
}

/// How `painted` lies on `source`, both of the mask's size. None where nothing outside the mask matches.
pub fn align(source: &RgbaImage, painted: &RgbaImage, mask: &Mask) -> Option<Alignment> {
    let levels: Vec<Level> = LEVELS.par_iter().map(|edge| Level::new(source, painted, mask, *edge)).collect();
    let (coarse, fine) = (&levels[0], &levels[LEVELS.len() - 1]);
    if fine.is_featureless() {
        return Some(Alignment::NONE);
    }
    let steps = |limit: f32, count: i32| (-count..=count).map(move |step| limit * step as f32 / count as f32);
    let grid = steps(MAX_ZOOM, 4).flat_map(|zoom| {
        steps(MAX_SHIFT, 6).flat_map(move |x| {
            steps(MAX_SHIFT, 6).map(move |y| Alignment { zoom: 1.0 + zoom, shift: [x, y] })
        })
    });
    let grid: Vec<Alignment> = grid.collect();
    let mut trials: Vec<(f32, Alignment)> =
        grid.par_iter().map(|&trial| (coarse.merit(trial), trial)).collect();
    trials.sort_by(|a, b| b.0.total_cmp(&a.0));
    let refine = |trial: &(f32, Alignment)| levels.iter().fold(trial.1, |best, level| level.refine(best));
    let refined: Vec<Alignment> = trials.par_iter().take(8).map(refine).collect();
    let best = refined
        .into_iter()
        .chain([Alignment::NONE])
        .max_by(|a, b| fine.merit(*a).total_cmp(&fine.merit(*b)))?;
    (levels[2].correlation(best).max(fine.correlation(best)) >= MIN_CORRELATION).then_some(best)
}
