//! What was drawn inside each of a layout's tags.

use typst::layout::{Point, Transform};
use typst::visualize::{CurveItem, Geometry, Paint, Shape};

use super::frames::bounds;
use crate::TextRun;
use crate::marks::{Tag, hull};

fn colour(paint: &Paint) -> Option<[u8; 3]> {
    let Paint::Solid(colour) = paint else { return None };
    colour.to_vec4_u8().first_chunk().copied()
}

pub fn add_text(tag: &mut Tag, run: &TextRun, fill: &Paint) {
    tag.text.push_str(&run.text);
    tag.ink = Some(tag.ink.map_or(run.bounds, |ink| hull(ink, run.bounds)));
    tag.type_size = tag.type_size.max(run.size);
    tag.colour = tag.colour.or(colour(fill));
}

pub fn add_shape(tag: &mut Tag, shape: &Shape, transform: Transform) {
    if tag.shapes.is_empty() && tag.points.is_empty() {
        tag.colour =
            shape.fill.as_ref().or(shape.stroke.as_ref().map(|stroke| &stroke.paint)).and_then(colour);
    }
    let corners: Vec<Point> = match &shape.geometry {
        Geometry::Rect(size) => vec![Point::zero(), size.to_point()],
        Geometry::Line(end) => vec![Point::zero(), *end],
        Geometry::Curve(curve) => {
            let end = |item: &CurveItem| match item {
                CurveItem::Move(end) | CurveItem::Line(end) | CurveItem::Cubic(.., end) => Some(*end),
                CurveItem::Close => None,
            };
            curve.0.iter().filter_map(end).collect()
        }
    };
    let placed = corners.iter().map(|corner| bounds(*corner, *corner, transform));
    if shape.fill.is_some() {
        tag.shapes.extend(placed.reduce(hull));
    } else {
        // A line of one point goes from that point to itself.
        let count = if matches!(corners[..], [a, b] if a == b) { 1 } else { corners.len() };
        tag.points.extend(placed.take(count).map(|[x, y, ..]| [x, y]));
    }
}
