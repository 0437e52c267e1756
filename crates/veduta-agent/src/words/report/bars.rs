//! A chart's bars in a picture's pixels, and giving one another length.

use itertools::Itertools;
use veduta_imaging::{Rgba, RgbaImage, crop};
use veduta_lettering::{Area, Shape};

use crate::layers::Piece;

/// Edges that are this many pixels apart are one.
const SLACK: i32 = 3;

/// Which way bars grow. Everything else here sees them growing to the right.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Right,
    Up,
}

impl Way {
    pub fn turned(self, area: Area) -> Area {
        match self {
            Self::Right => area,
            Self::Up => Area { left: -area.bottom, right: -area.top, top: area.left, bottom: area.right },
        }
    }

    fn back(self, area: Area) -> Area {
        match self {
            Self::Right => area,
            Self::Up => Area { left: area.top, right: area.bottom, top: -area.right, bottom: -area.left },
        }
    }

    fn pixel(self, along: i32, across: i32) -> (u32, u32) {
        match self {
            Self::Right => (along as u32, across as u32),
            Self::Up => (across as u32, (-along - 1) as u32),
        }
    }
}

/// Sets of rectangles that start at one edge, are equally thick and differ in length, each as turned.
pub fn charts(shapes: &[Shape]) -> Vec<(Way, Vec<Area>)> {
    let mut charts = Vec::<(Way, Vec<Area>)>::new();
    for way in [Way::Right, Way::Up] {
        let mut left = shapes
            .iter()
            .filter(|shape| shape.fill > 0.9)
            .map(|shape| way.turned(shape.bounds))
            .collect_vec();
        while let Some(first) = left.first().copied() {
            let bars = left
                .extract_if(.., |own| {
                    (own.left - first.left).abs() <= SLACK && (own.height() - first.height()).abs() <= SLACK
                })
                .collect_vec();
            let (shortest, longest) =
                bars.iter().map(|bar| bar.width()).minmax().into_option().unwrap_or_default();
            charts.extend((longest - shortest > 2 * SLACK).then_some((way, bars)));
        }
    }
    charts
}

fn differs(a: Rgba<u8>, b: Rgba<u8>) -> bool {
    (0..4).any(|channel| a[channel].abs_diff(b[channel]) > 10)
}

/// Moves a bar's end to `length`, with the figure that stands at that end. None where there is no room for that.
pub fn resized(canvas: &RgbaImage, way: Way, bar: Area, figure: Area, length: i32) -> Option<Piece> {
    let is_at_end = figure.right > bar.right - 2 * figure.height().max(figure.width())
        && figure.left < bar.right + 3 * figure.height().min(figure.width())
        && figure.left > bar.left;
    // The head is the rounded end and the figure. The body before it is the same all along.
    let end = Area { left: bar.right - (bar.height() / 2).min(bar.width() / 2).min(length / 2), ..bar };
    let head = if is_at_end { end.with(figure) } else { end }.padded(3, 3);
    let shift = length - bar.width();
    let band = head.with(head.moved(shift, 0));
    let whole = way.turned(Area::of_size(canvas.dimensions()));
    (head.left + shift >= bar.left - 3 && band.padded(0, 2).share_in(whole) >= 1.0).then_some(())?;
    let at = |along: i32, across: i32| {
        let (x, y) = way.pixel(along, across);
        *canvas.get_pixel(x, y)
    };
    // Beside the bar is its ground, with any grid line that crosses it.
    let ground = |along: i32| at(along, band.top - 1);
    let region = way.back(band).region();
    let (before, mut after) = (crop(canvas, region), crop(canvas, region));
    for (along, across) in (band.left..band.right).cartesian_product(band.top..band.bottom) {
        let from = (along - shift).max(head.left);
        let moved = (from < head.right).then(|| at(from, across)).filter(|own| differs(*own, ground(from)));
        let (x, y) = way.pixel(along, across);
        after.put_pixel(x - region[0], y - region[1], moved.unwrap_or(ground(along)));
    }
    Some(Piece::between(region, before, after))
}
