//! Making a font as heavy as the one that it stands in for.

use crate::Fonts;
use crate::located::Located;
use crate::plane::Plane;
use crate::style::Style;

/// How much more ink the old words have than they would in this style.
pub fn strength(own: &Located, fonts: &Fonts, style: &Style) -> f32 {
    let outlines = fonts.shaped(style.face, &[own.sample().text], style.tracking).remove(0);
    let Some([_, top, _, bottom]) = outlines.bounds() else { return 1.0 };
    outlines
        .at_height(style.size * (bottom - top), 1)
        .map_or(1.0, |drawn| own.coverage.sum() / (drawn.sum() * style.stretch).max(0.1))
}

/// Coverage with its edges moved out or in, by less than a pixel, until it holds `factor` times the ink.
pub fn weighted(coverage: Plane, factor: f32) -> Plane {
    if (factor - 1.0).abs() < 0.03 {
        return coverage;
    }
    let limit = coverage.spread(1, if factor > 1.0 { f32::max } else { f32::min });
    let share = (coverage.sum() * (factor - 1.0) / (limit.sum() - coverage.sum())).clamp(0.0, 1.0);
    // The edge pixels give first, which keeps the outline sharp.
    let curved = |power: f32| coverage.map(|own| own.powf(power));
    let powers = [0.45, 0.55, 0.65, 0.75, 0.85, 1.2, 1.4, 1.7, 2.0];
    let miss = |plane: &Plane| (plane.sum() / coverage.sum() - factor).abs();
    let best = powers.map(curved).into_iter().min_by(|a, b| miss(a).total_cmp(&miss(b))).unwrap_or_default();
    if share.is_nan() || miss(&best) < 0.08 {
        best
    } else {
        best.zip(&limit, |own, limit| own + 0.5 * share * (limit - own))
    }
}
