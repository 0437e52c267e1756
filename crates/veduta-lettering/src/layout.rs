//! Fitting new words into their line.

use crate::fonts::Outlines;
use crate::located::Located;
use crate::place::Room;
use crate::style::Style;
use crate::{Error, Fonts};

/// How far words may be narrowed, and then made smaller, to fit.
const NARROWEST: f32 = 0.88;
const SMALLEST: f32 = 0.7;

/// Where the new words and their neighbours go.
pub struct Layout {
    pub style: Style,
    pub outlines: Outlines,
    /// The start of the baseline.
    pub origin: (f32, f32),
    /// How far the words before and after move.
    pub shifts: [i32; 2],
}

pub fn layout(own: &Located, fonts: &Fonts, mut style: Style, room: Room) -> Result<Layout, Error> {
    let (Located { ink, span, change, corner, .. }, sample) = (own, own.sample());
    let lost = || Error::NotLocated(sample.text.to_owned());
    let [old, outlines]: [Outlines; 2] = fonts
        .shaped(style.face, &[sample.text, &change.new], style.tracking)
        .try_into()
        .map_err(|_| lost())?;
    let ((left, right), (top, bottom)) =
        own.coverage.extent(true).zip(own.coverage.body()).ok_or_else(lost)?;
    // Words are placed by their widths with the room beside their letters, as a typesetter would.
    let ([before, _, after, _], em) = (old.bounds().ok_or_else(lost)?, style.size * style.stretch);
    let (left, right) =
        (corner.left as f32 + left - before * em, corner.left as f32 + right + (old.advance - after) * em);
    let old = old.body().ok_or_else(lost)?;
    let baseline = corner.top as f32 + top.midpoint(bottom) - style.size * old.0.midpoint(old.1);
    let has = [span.start > 0, span.end < ink.clusters.len()];
    let line = ink.bounds(ink.all());
    let window = ink.window;
    let free = [
        line.left - (room.left - window.left).max(1),
        (room.right - window.left).min(window.width() - 1) - line.right,
    ]
    .map(|own| own.max(0) as f32);

    let natural = outlines.advance.max(0.0) * em;
    let mut width = natural.min(right - left + free[0] + free[1]);
    let stays = |side: usize| !has[side] && room.leftward == side as f32;
    // An aligned edge holds, as long as a little narrowing is enough for that.
    if let Some(side) = (0..2)
        .find(|side| room.leftward == *side as f32)
        .filter(|side| right - left + free[1 - side] >= 0.8 * natural)
    {
        width = width.min(right - left + free[1 - side]);
    }
    let growth = width - (right - left);
    let is_slight =
        growth.abs() <= (0.05 * natural + 0.06 * style.size).min(0.5 * style.size) && !change.new.is_empty();
    let leftward = match has {
        // Neighbours stay where they are, unless that would leave a gap or spoil the alignment.
        [true, true] if is_slight => {
            width -= growth - growth.clamp(-0.08 * style.size, 0.06 * style.size);
            0.5
        }
        [true, false] | [false, true] if growth.abs() <= 0.35 * style.size && !stays(usize::from(has[0])) => {
            f32::from(has[1])
        }
        [true, false] | [false, true] if is_slight => {
            width -= growth - growth.clamp(-0.08 * style.size, 0.06 * style.size);
            f32::from(has[1])
        }
        _ => room.leftward,
    };
    let factor = if natural > 0.0 { width / natural } else { 1.0 };
    let shrink = (factor / NARROWEST).min(1.0);
    if shrink < SMALLEST {
        return Err(Error::NoRoom(change.new.clone()));
    }
    (style.size, style.stretch) = (style.size * shrink, style.stretch * factor / shrink);

    // Words that are taken out take one of their spaces along.
    let gap = |before: usize| (ink.clusters[before + 1].bounds.left - ink.bounds(0..before + 1).right) as f32;
    let beside = right - left - ink.bounds(span.clone()).width() as f32;
    let space = match has {
        _ if !change.new.is_empty() => 0.0,
        [true, true] => (gap(span.start - 1) + gap(span.end - 1)) / 2.0 - beside,
        [true, false] => gap(span.start - 1) - beside / 2.0,
        [false, true] => gap(span.end - 1) - beside / 2.0,
        [false, false] => 0.0,
    };
    let growth = width - (right - left) - space;
    let to_left = (growth * leftward).min(free[0]).max(growth - free[1]);
    let shift = |by: f32| if by.abs() <= 0.05 * style.size + 0.5 { 0 } else { by.round() as i32 };
    let x = left - to_left;
    Ok(Layout {
        origin: (x, baseline + ink.slope * (x - left.midpoint(right))),
        style,
        outlines,
        shifts: [shift(-to_left), shift(growth - to_left)],
    })
}
