//! One channel of pixels.

use veduta_imaging::{Rgba, RgbaImage};

use crate::Area;

#[derive(Debug, Clone, Default)]
pub struct Plane<T = f32> {
    pub width: i32,
    pub height: i32,
    pub values: Vec<T>,
}

/// What is transparent counts as a middle grey, from which both dark and light ink stand out.
#[inline]
pub fn luma(Rgba([red, green, blue, alpha]): Rgba<u8>) -> u8 {
    let own = (77 * u32::from(red) + 150 * u32::from(green) + 29 * u32::from(blue)) >> 8;
    ((own * u32::from(alpha) + 140 * u32::from(255 - alpha)) / 255) as u8
}

/// The value below which `share` of them lie.
pub fn quantile(mut values: Vec<f32>, share: f32) -> Option<f32> {
    let at = (values.len().checked_sub(1)? as f32 * share).round() as usize;
    Some(*values.select_nth_unstable_by(at, f32::total_cmp).1)
}

impl<T: Copy> Plane<T> {
    pub fn from_fn(width: i32, height: i32, mut value: impl FnMut(i32, i32) -> T) -> Self {
        let mut values = Vec::with_capacity((width.max(0) * height.max(0)) as usize);
        (0..height).for_each(|y| values.extend((0..width).map(|x| value(x, y))));
        Self { width, height, values }
    }

    pub fn of(image: &RgbaImage, window: Area, value: impl Fn(Rgba<u8>) -> T) -> Self {
        Self::from_fn(window.width(), window.height(), |x, y| {
            value(*image.get_pixel((window.left + x) as u32, (window.top + y) as u32))
        })
    }

    pub fn area(&self) -> Area {
        Area { left: 0, top: 0, right: self.width, bottom: self.height }
    }

    /// Past an edge, the edge's value.
    #[inline(always)]
    pub fn at(&self, x: i32, y: i32) -> T {
        self.values[(y.clamp(0, self.height - 1) * self.width + x.clamp(0, self.width - 1)) as usize]
    }

    #[inline(always)]
    pub fn set(&mut self, x: i32, y: i32, value: T) {
        if self.area().holds((x, y)) {
            self.values[(y * self.width + x) as usize] = value;
        }
    }

    pub fn map<U>(&self, change: impl Fn(T) -> U) -> Plane<U> {
        let values = self.values.iter().copied().map(change).collect();
        Plane { width: self.width, height: self.height, values }
    }

    pub fn zip<U: Copy, V>(&self, other: &Plane<U>, join: impl Fn(T, U) -> V) -> Plane<V> {
        let values = self.values.iter().zip(&other.values).map(|(a, b)| join(*a, *b)).collect();
        Plane { width: self.width, height: self.height, values }
    }

    /// The `pick` of each square of this radius. The reach doubles at each pass, so a large one costs little more.
    pub fn spread(&self, radius: i32, pick: impl Fn(T, T) -> T) -> Self {
        let (mut plane, mut reached) = (self.clone(), 0);
        while reached < radius {
            let step = (reached + 1).min(radius - reached);
            let (width, across) = (self.width as usize, (step as usize).min(self.width as usize));
            for (length, offset) in
                [(width, across), (self.values.len(), (width * step as usize).min(self.values.len()))]
            {
                let before = plane.values.clone();
                for (now, then) in plane.values.chunks_mut(length.max(1)).zip(before.chunks(length.max(1))) {
                    now[offset..].iter_mut().zip(then).for_each(|(own, other)| *own = pick(*own, *other));
                    now.iter_mut().zip(&then[offset..]).for_each(|(own, other)| *own = pick(*own, *other));
                }
            }
            reached += step;
        }
        plane
    }
}

impl Plane<bool> {
    pub fn grown(&self, radius: i32) -> Self {
        self.spread(radius, |a, b| a | b)
    }
}

impl Plane {
    /// Between pixels, whose middles lie at halves. There is nothing outside.
    pub fn sample(&self, x: f32, y: f32) -> f32 {
        let (left, top) = ((x - 0.5).floor(), (y - 0.5).floor());
        let (across, down) = (x - 0.5 - left, y - 0.5 - top);
        let at = |dx: i32, dy: i32| {
            let point = (left as i32 + dx, top as i32 + dy);
            if self.area().holds(point) { self.at(point.0, point.1) } else { 0.0 }
        };
        (at(0, 0) * (1.0 - across) + at(1, 0) * across) * (1.0 - down)
            + (at(0, 1) * (1.0 - across) + at(1, 1) * across) * down
    }

    /// The part from `(left, top)` on, at `scale` times its size.
    pub fn scaled(&self, (left, top): (f32, f32), scale: f32, width: i32, height: i32) -> Self {
        let taps = (1.0 / scale).ceil().max(1.0) as i32;
        let offset = |at: i32, tap: i32| (at as f32 + (tap as f32 + 0.5) / taps as f32) / scale;
        Self::from_fn(width, height, |x, y| {
            let all = itertools::iproduct!(0..taps, 0..taps);
            all.map(|(i, j)| self.sample(left + offset(x, i), top + offset(y, j))).sum::<f32>()
                / (taps * taps) as f32
        })
    }

    pub fn softened(&self) -> Self {
        let pass = |plane: &Self, dx: i32, dy: i32| {
            Self::from_fn(self.width, self.height, |x, y| {
                (plane.at(x - dx, y - dy) + 2.0 * plane.at(x, y) + plane.at(x + dx, y + dy)) / 4.0
            })
        };
        pass(&pass(self, 1, 0), 0, 1)
    }

    pub fn sum(&self) -> f32 {
        self.values.iter().sum()
    }

    /// The most that each column holds, or each row.
    pub fn peaks(&self, of_columns: bool) -> Vec<f32> {
        let mut peaks = vec![0f32; if of_columns { self.width } else { self.height } as usize];
        for (y, row) in self.values.chunks(self.width.max(1) as usize).enumerate() {
            for (x, value) in row.iter().enumerate() {
                let peak = &mut peaks[if of_columns { x } else { y }];
                *peak = peak.max(*value);
            }
        }
        peaks
    }

    /// The rows between which nearly all its ink lies. A tail that only some fonts give a letter hardly moves them.
    pub fn body(&self) -> Option<(f32, f32)> {
        const OUTSIDE: f32 = 0.06;
        let rows: Vec<f32> =
            self.values.chunks(self.width.max(1) as usize).map(|row| row.iter().sum()).collect();
        let row_at = |share: f32| {
            let mut due = share * rows.iter().sum::<f32>();
            rows.iter().zip(0u16..).find_map(|(ink, y)| {
                due -= ink;
                (due < 0.0).then(|| f32::from(y) + 1.0 + due / ink)
            })
        };
        row_at(OUTSIDE).zip(row_at(1.0 - OUTSIDE))
    }

    /// Where its coverage starts and ends, to a part of a pixel: along x, or along y.
    pub fn extent(&self, along_x: bool) -> Option<(f32, f32)> {
        let peaks = self.peaks(along_x);
        let is_inked = |peak: &f32| *peak > 0.4;
        let (first, last) = (peaks.iter().position(is_inked)?, peaks.iter().rposition(is_inked)?);
        let beside = |at: usize| peaks.get(at).copied().unwrap_or(0.0);
        Some((
            first as f32 + 1.0 - peaks[first] - beside(first.wrapping_sub(1)),
            last as f32 + peaks[last] + beside(last + 1),
        ))
    }
}
