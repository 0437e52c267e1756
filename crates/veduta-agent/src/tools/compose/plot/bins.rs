//! A histogram's counts, in bins that are closed on the left.

use itertools::Itertools;
use veduta_table::{Kind, Value};

use super::{Point, scales};

/// A round width that gives about twice the cube root of the count in bins.
fn width_for(values: &[f64], kind: Kind) -> f64 {
    let (low, high) = scales::extent(values);
    let most = (2.5 * (values.len() as f64).cbrt()).clamp(8.0, 40.0);
    let least = if values.iter().all(|value| value.fract() == 0.0) || low == high { 1.0 } else { 0.0 };
    scales::steps(((high - low) / most).max(least), kind).next().unwrap_or(1.0)
}

/// One point for each bin of each series and panel, empty ones too, and the bins' width.
pub fn counted(points: &[Point], kind: Kind) -> (Vec<Point>, f64) {
    let width = width_for(&points.iter().map(|point| point.x).collect_vec(), kind);
    let bin = |point: &Point| Value::without_noise(point.x / width).floor() as i64;
    let counts = points.iter().counts_by(|point| (point.panel, point.series, bin(point)));
    let (first, last) = points.iter().map(bin).minmax().into_option().unwrap_or_default();
    let groups = points.iter().map(|point| (point.panel, point.series)).unique();
    let point = |((panel, series), bin): ((usize, usize), i64)| {
        let count = counts.get(&(panel, series, bin)).copied().unwrap_or(0);
        Point {
            cell: None,
            x: Value::without_noise(bin as f64 * width),
            y: Some(count as f64),
            series,
            panel,
        }
    };
    (groups.cartesian_product(first..=last).map(point).collect(), width)
}
