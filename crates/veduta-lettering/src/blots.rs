//! Connected pixels.

use crate::Area;
use crate::plane::Plane;

/// Pixels of one row, from `start` to just before `end`.
#[derive(Debug, Clone, Copy)]
pub struct Run {
    pub y: i32,
    pub start: i32,
    pub end: i32,
}

#[derive(Debug, Clone)]
pub struct Blot {
    pub bounds: Area,
    pub runs: Vec<Run>,
}

impl Blot {
    pub fn pixels(&self) -> impl Iterator<Item = (i32, i32)> {
        self.runs.iter().flat_map(|run| (run.start..run.end).map(|x| (x, run.y)))
    }

    /// How much of its bounds it covers.
    pub fn fill(&self) -> f32 {
        self.runs.iter().map(|run| run.end - run.start).sum::<i32>() as f32 / self.bounds.size() as f32
    }
}

/// Which of some things belong together.
pub struct Sets(Vec<usize>);

impl Sets {
    pub fn of(count: usize) -> Self {
        Self((0..count).collect())
    }

    /// The first member of a thing's set.
    pub fn first(&mut self, mut at: usize) -> usize {
        while self.0[at] != at {
            self.0[at] = self.0[self.0[at]];
            at = self.0[at];
        }
        at
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.first(a), self.first(b));
        self.0[a.max(b)] = a.min(b);
    }

    pub fn gather<T>(mut self, things: impl IntoIterator<Item = T>) -> Vec<Vec<T>> {
        let (mut groups, mut places) = (Vec::<Vec<T>>::new(), vec![0; self.0.len()]);
        for (at, thing) in things.into_iter().enumerate() {
            let first = self.first(at);
            if first == at {
                places[at] = groups.len();
                groups.push(Vec::new());
            }
            groups[places[first]].push(thing);
        }
        groups
    }
}

/// Pixels that touch, at a side or a corner.
pub fn blots<T: Copy>(plane: &Plane<T>, is_in: impl Fn(T) -> bool) -> Vec<Blot> {
    let (mut runs, mut sets, mut above) = (Vec::<Run>::new(), Sets::of(0), 0..0);
    for (row, y) in plane.values.chunks(plane.width.max(1) as usize).zip(0..) {
        let (first, mut from) = (runs.len(), 0);
        while let Some(start) = row[from..].iter().position(|value| is_in(*value)).map(|at| from + at) {
            from = row[start..].iter().position(|value| !is_in(*value)).map_or(row.len(), |at| start + at);
            let (run, at) = (Run { y, start: start as i32, end: from as i32 }, runs.len());
            sets.0.push(at);
            above.start += runs[above.clone()].iter().take_while(|other| other.end < run.start).count();
            for other in above.clone().take_while(|other| runs[*other].start <= run.end) {
                sets.join(other, at);
            }
            runs.push(run);
        }
        above = first..runs.len();
    }
    let blot = |runs: Vec<Run>| {
        let area = |run: &Run| Area { left: run.start, top: run.y, right: run.end, bottom: run.y + 1 };
        Blot { bounds: runs.iter().map(area).reduce(Area::with).unwrap_or_default(), runs }
    };
    sets.gather(runs).into_iter().map(blot).collect()
}

pub fn mask<'a>(size: Area, blots: impl IntoIterator<Item = &'a Blot>) -> Plane<bool> {
    let mut mask = Plane::from_fn(size.width(), size.height(), |_, _| false);
    blots.into_iter().flat_map(Blot::pixels).for_each(|(x, y)| mask.set(x, y, true));
    mask
}
