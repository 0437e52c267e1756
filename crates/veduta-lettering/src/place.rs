//! How a line is aligned, and how far it may grow.

use veduta_imaging::RgbaImage;

use crate::Area;
use crate::ground::{apart, colour};

/// A step in colour that is the edge of something.
const EDGE: f32 = 26.0;

#[derive(Debug, Clone, Copy)]
pub struct Room {
    /// The first column that is free on the left, and the first that is not on the right.
    pub left: i32,
    pub right: i32,
    /// The share of any growth that goes to the left: 0, a half or 1.
    pub leftward: f32,
}

/// How far the ground runs from one end of a line, and whether it ends at a wall and not at other text.
fn free(image: &RgbaImage, line: Area, others: &[Area], step: i32, is_smooth: bool) -> (i32, bool) {
    let start = if step < 0 { line.left - 1 } else { line.right };
    let at = |x: i32, y: i32| colour(*image.get_pixel(x.clamp(0, image.width() as i32 - 1) as u32, y as u32));
    let beside: Vec<Area> = others
        .iter()
        .filter(|other| other.within(line).height() * 4 > line.height().min(other.height()))
        .map(|other| other.padded(3, 0))
        .collect();
    for distance in 0.. {
        let x = start + step * distance;
        if beside.iter().any(|other| {
            (other.left..other.right).contains(&x)
                && other.share_in(line) < 0.5
                && line.share_in(*other) < 0.5
        }) {
            return (distance, false);
        }
        let edges = || {
            (line.top..line.bottom).filter(|y| apart(at(x, *y), at(x - 2 * step, *y)) > EDGE).count() as i32
        };
        if !(0..image.width() as i32).contains(&x)
            || is_smooth && distance > 4 + line.height() / 8 && edges() * 4 > line.height()
        {
            return (distance, true);
        }
    }
    (0, true)
}

/// `others` are the other lines. A figure with nothing else to go by keeps its right end.
pub fn room(image: &RgbaImage, line: Area, others: &[Area], is_smooth: bool, is_figure: bool) -> Room {
    let [(before, left_wall), (after, right_wall)] =
        [-1, 1].map(|step| free(image, line, others, step, is_smooth));
    let height = line.height() as f32;
    let (mut votes, mut has_column) = ([0.02, 0.0, 0.0], false);
    for other in others.iter().filter(|other| !other.shares_row(line)) {
        // Letters stand in from the edge that they are set to, and large ones further.
        let slack = 1.5 + 0.09 * height.max(other.height() as f32);
        let (left, right) = ((other.left - line.left) as f32, (other.right - line.right) as f32);
        let agrees = [left, left.midpoint(right), right].map(|off| off.abs() <= slack);
        let nearness = 1.0 / (1.0 + (-other.within(line).height() as f32).max(0.0) / (4.0 * height));
        has_column |= agrees[0] && agrees[2];
        if agrees.iter().filter(|is_so| **is_so).count() == 1 {
            (0..3).filter(|at| agrees[*at]).for_each(|at| votes[at] += nearness);
        }
    }
    let is_between = |before: i32, after: i32| (before - after).abs() as f32 <= 3.0 + 0.2 * height;
    if is_between(line.left, image.width() as i32 - line.right)
        || left_wall && right_wall && is_between(before, after)
    {
        votes[1] += 1.0;
    } else if right_wall && after * 3 < before || is_figure && has_column && before > 2 * line.height() {
        votes[2] += 0.1;
    }
    let most = (0..3).max_by(|a, b| votes[*a].total_cmp(&votes[*b])).unwrap_or(0);
    let margin =
        |free: i32, is_wall: bool| free.min(if is_wall { line.height() / 4 } else { line.height() / 2 });
    Room {
        left: line.left - before + margin(before, left_wall),
        right: line.right + after - margin(after, right_wall),
        leftward: most as f32 / 2.0,
    }
}
