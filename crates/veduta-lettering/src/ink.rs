//! One line's ink, lifted off its ground.

use std::ops::Range;

use itertools::Itertools;
use veduta_imaging::RgbaImage;

use crate::blots::{Blot, blots, mask};
use crate::plane::{Plane, luma, quantile};
use crate::{Area, Line};

/// Blots that stand over one another: mostly a letter, or a part of a Chinese character.
pub struct Cluster {
    pub bounds: Area,
    pub blots: Vec<Blot>,
}

/// Places are counted from the corner of `window`.
pub struct Ink {
    pub window: Area,
    pub height: i32,
    /// How far each pixel stands out from the ground beside it.
    pub depth: Plane,
    /// From left to right.
    pub clusters: Vec<Cluster>,
    /// Rules, other lines and whatever else is no part of it.
    pub others: Vec<Blot>,
    /// How far the baseline sinks for each pixel to the right.
    pub slope: f32,
}

fn clusters(own: Vec<Blot>) -> Vec<Cluster> {
    let mut clusters = Vec::<Cluster>::new();
    for blot in own.into_iter().sorted_by_key(|blot| blot.bounds.left) {
        let is_over = |last: &&mut Cluster| {
            let narrower = last.bounds.width().min(blot.bounds.width());
            let both = last.bounds.within(blot.bounds);
            // A full stop may tuck in under a 7 or a Y.
            both.width() * 2 > narrower
                && (both.width() >= narrower || both.height() <= 0 || narrower * 3 > last.bounds.width())
        };
        match clusters.last_mut().filter(is_over) {
            Some(last) => {
                last.bounds = last.bounds.with(blot.bounds);
                last.blots.push(blot);
            }
            None => clusters.push(Cluster { bounds: blot.bounds, blots: vec![blot] }),
        }
    }
    clusters
}

/// The slope at which the ink falls into the fewest rows. A page that was scanned or photographed has one.
fn slope(own: &[Blot], bounds: Area) -> f32 {
    let sharpness = |slope: f32| {
        let mut rows = vec![0f32; (3 * bounds.height() + bounds.width()) as usize];
        let lift = (bounds.height() + bounds.width() / 2 - bounds.top) as f32;
        for (x, y) in own.iter().flat_map(Blot::pixels) {
            let row = (y as f32 + lift - slope * (x - bounds.left) as f32) as usize;
            rows.get_mut(row).into_iter().for_each(|count| *count += 1.0);
        }
        rows.iter().tuple_windows().map(|(a, b)| (a - b).powi(2)).sum::<f32>()
    };
    if bounds.width() < 4 * bounds.height() {
        return 0.0;
    }
    let steepest = (0.8 * bounds.height() as f32 / bounds.width() as f32).min(0.15);
    let tried = (-16..=16).map(|step| steepest * step as f32 / 16.0).map(|slope| (sharpness(slope), slope));
    let best = tried.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(best, _)| *best > 1.35 * sharpness(0.0));
    // Words of two heights side by side fall into fewer rows too, though their feet are level.
    let letters = own.iter().map(|blot| blot.bounds).filter(|own| own.height() * 3 > bounds.height());
    let scatter = |slope: f32| {
        let feet = letters.clone().map(|own| own.bottom as f32 - slope * own.middle().0 as f32).collect_vec();
        let middle = quantile(feet.clone(), 0.5).unwrap_or(0.0);
        quantile(feet.iter().map(|foot| (foot - middle).abs()).collect(), 0.5).unwrap_or(0.0)
    };
    best.map(|(_, slope)| slope)
        .filter(|slope| scatter(0.0) > 0.9 && scatter(*slope) < 0.5 * scatter(0.0))
        .unwrap_or(0.0)
}

/// An underline, a line through the words, or a table's rule. Letters may touch one, and it is no part of them.
fn long_strokes(depth: &Plane, line: &Line) -> Vec<Blot> {
    let mut long = depth.map(|_| false);
    let all = blots(depth, |depth| depth > 0.3 * line.contrast);
    let runs = all
        .iter()
        .flat_map(|blot| &blot.runs)
        .filter(|run| (run.end - run.start) * 10 > line.bounds.height() * 19);
    runs.for_each(|run| (run.start..run.end).for_each(|x| long.set(x, run.y, true)));
    let is_thin = |blot: &Blot| blot.bounds.height() * 5 < line.bounds.height().max(16);
    blots(&long, |is_long| is_long).into_iter().filter(is_thin).collect()
}

impl Ink {
    /// Its window reaches `reach` pixels further to each side than the line needs.
    pub fn of(image: &RgbaImage, line: &Line, reach: i32) -> Self {
        let height = line.bounds.height();
        let window = line
            .bounds
            .padded(height + 8 + reach, height * 3 / 4 + 8)
            .within(Area::of_size(image.dimensions()));
        let shade =
            Plane::of(image, window, |pixel| if line.is_light { 255 - luma(pixel) } else { luma(pixel) });
        let radius = height / 4 + 2;
        let ground = shade.spread(radius, u8::max).spread(radius, u8::min);
        let depth = ground.zip(&shade, |ground, own| f32::from(ground.saturating_sub(own)));
        let bounds = line.bounds.moved(-window.left, -window.top);
        let (near, far) = (bounds.padded(1, 0), bounds.padded(height / 2 + 1, height / 3 + 1));
        let is_own = |blot: &Blot| {
            let is_dot = blot.bounds.height() * 2 <= height && blot.bounds.width() * 3 <= height;
            let is_rule = blot.bounds.height() * 5 < height && blot.bounds.width() > 2 * height;
            let place = if is_dot {
                Area { bottom: near.bottom + height / 4, ..near.padded(0, height / 6) }
            } else {
                bounds.padded(1, 0)
            };
            place.holds(blot.bounds.middle()) && blot.bounds.share_in(far) >= 1.0 && !is_rule
        };
        let (mut inked, rules) = (depth.map(|depth| depth > 0.5 * line.contrast), long_strokes(&depth, line));
        rules.iter().flat_map(Blot::pixels).for_each(|(x, y)| inked.set(x, y, false));
        let (mut own, mut others): (Vec<_>, Vec<_>) =
            blots(&inked, |is_ink| is_ink).into_iter().partition(is_own);
        // A leader's dots all lie in one row.
        let specks = others
            .iter()
            .filter(|blot| blot.bounds.height() * 3 < height && blot.bounds.width() * 3 < height);
        let specks = specks.clone().count()
            - specks.counts_by(|blot| blot.bounds.top).into_values().max().unwrap_or(0);
        // Thin type breaks into specks too, but on a plain ground.
        let is_mottled = || {
            let steps = ground
                .values
                .iter()
                .zip(&ground.values[radius as usize..])
                .map(|(a, b)| f32::from(a.abs_diff(*b)));
            quantile(steps.collect(), 0.75).is_some_and(|step| step > 3.0)
        };
        if specks as i32 * height > 2 * window.width() && is_mottled() {
            // A photograph stands out from itself everywhere, so only what has the letters' own shade is ink.
            let is_ink =
                inked.zip(&shade, |is_ink, own| is_ink && f32::from(own) < line.ink + 0.35 * line.contrast);
            let is_full = |blot: &Blot| {
                blot.pixels().any(|(x, y)| f32::from(shade.at(x, y)) < line.ink + 0.08 * line.contrast)
            };
            (own, others) =
                blots(&is_ink, |is_ink| is_ink).into_iter().partition(|blot| is_own(blot) && is_full(blot));
        } else {
            // A light font's full stop or hyphen is fainter than its letters.
            let is_between = |faint: &Blot| {
                faint.bounds.share_in(bounds) >= 1.0
                    && own.iter().chain(&rules).all(|blot| blot.bounds.within(faint.bounds).width() <= 0)
            };
            let faint = blots(&depth, |depth| depth > 0.27 * line.contrast.max(90.0))
                .into_iter()
                .filter(is_between)
                .collect_vec();
            own.extend(faint);
        }
        others.extend(rules);
        Self { slope: slope(&own, bounds), clusters: clusters(own), others, window, height, depth }
    }

    pub fn all(&self) -> Range<usize> {
        0..self.clusters.len()
    }

    fn blots(&self, part: Range<usize>) -> impl Iterator<Item = &Blot> {
        self.clusters[part].iter().flat_map(|cluster| &cluster.blots)
    }

    pub fn bounds(&self, part: Range<usize>) -> Area {
        self.clusters[part].iter().map(|cluster| cluster.bounds).reduce(Area::with).unwrap_or_default()
    }

    pub fn mask(&self, part: Range<usize>) -> Plane<bool> {
        mask(self.depth.area(), self.blots(part))
    }

    /// The depth of the full ink.
    pub fn peak(&self, part: Range<usize>) -> f32 {
        let depths = self.blots(part).flat_map(Blot::pixels).map(|(x, y)| self.depth.at(x, y));
        quantile(depths.collect(), 0.85).unwrap_or(1.0).max(1.0)
    }

    /// How much of each pixel of `area` these clusters cover, from 0 to 1.
    pub fn coverage(&self, part: Range<usize>, area: Area) -> Plane {
        let mut coverage = Plane::from_fn(area.width(), area.height(), |_, _| 0f32);
        let overall = self.peak(part.clone());
        for at in part {
            // A thin mark never reaches the full ink, while a word in another colour has its own.
            let is_thin = self.clusters[at].bounds.height() * 2 < self.height || self.height < 20;
            let peak = if is_thin { overall } else { self.peak(at..at + 1) };
            for run in self.blots(at..at + 1).flat_map(|blot| &blot.runs) {
                for (y, x) in itertools::iproduct!(run.y - 1..=run.y + 1, run.start - 1..=run.end) {
                    let share = (self.depth.at(x, y) / peak - 0.06) / 0.94;
                    coverage.set(x - area.left, y - area.top, share.clamp(0.0, 1.0));
                }
            }
        }
        coverage
    }

    /// Their coverage with a level baseline, and the place of its corner.
    pub fn level(&self, part: Range<usize>) -> (Plane, Area) {
        let area = self.bounds(part.clone()).padded(2, 2);
        let coverage = self.coverage(part, area);
        if self.slope == 0.0 {
            return (coverage, area);
        }
        let (across, down) = (area.width() as f32 / 2.0, area.height() as f32 / 2.0);
        let turned = Plane::from_fn(area.width(), area.height(), |x, y| {
            let (x, y) = (x as f32 + 0.5, y as f32 + 0.5);
            coverage.sample(x - self.slope * (y - down), y + self.slope * (x - across))
        });
        (turned, area)
    }

    /// The rows of a line that is drawn through or under all of these clusters, and joins them.
    pub fn stroke_across(&self, part: Range<usize>) -> Option<Range<i32>> {
        let bounds = self.bounds(part.clone());
        let runs = self
            .blots(part)
            .flat_map(|blot| &blot.runs)
            .filter(|run| (run.end - run.start) * 10 > bounds.width() * 9);
        let (top, bottom) = runs.map(|run| run.y).minmax().into_option()?;
        (bounds.width() * 2 > bounds.height() * 3
            && (bottom - top) * 5 < bounds.height()
            && top > bounds.top + bounds.height() / 4)
            .then_some(top..bottom + 1)
    }

    pub fn colour(&self, image: &RgbaImage, part: Range<usize>) -> [f32; 3] {
        let least = 0.95 * self.peak(part.clone());
        let full = self.blots(part).flat_map(Blot::pixels).filter(|(x, y)| self.depth.at(*x, *y) >= least);
        let pixels = full
            .map(|(x, y)| *image.get_pixel((self.window.left + x) as u32, (self.window.top + y) as u32))
            .collect_vec();
        [0, 1, 2].map(|channel| {
            quantile(pixels.iter().map(|pixel| f32::from(pixel[channel])).collect(), 0.5).unwrap_or(0.0)
        })
    }
}

/// The colour of a line's letters.
pub fn colour_of(image: &RgbaImage, line: &Line) -> [u8; 3] {
    let ink = Ink::of(image, line, 0);
    ink.colour(image, ink.all()).map(|level| level as u8)
}
