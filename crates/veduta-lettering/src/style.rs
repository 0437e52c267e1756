//! The type that words are set in: the nearest font, its size and its spacing.

use itertools::Itertools;
use tiny_skia::Transform;

use crate::Fonts;
use crate::fonts::Face;
use crate::likeness::Specimen;
use crate::plane::Plane;

/// The height of a specimen's body: to sift all the fonts, and to choose among the best of them.
pub const BODIES: [f32; 2] = [12.0, 26.0];
const SHORTLIST: usize = 16;
/// A few digits look the same in a typewriter's face, whose other letters and spaces do not.
const MONOSPACED: f32 = 0.009;
/// Further from its own width, a font no longer looks like itself.
const WIDTHS: (f32, f32) = (0.8, 1.15);

/// Words, and their level coverage in the picture.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub text: &'a str,
    pub coverage: &'a Plane,
}

#[derive(Debug, Clone, Copy)]
pub struct Style {
    pub face: Face,
    /// Of an em, in pixels.
    pub size: f32,
    /// The factor on its width.
    pub stretch: f32,
    /// In ems.
    pub tracking: f32,
}

/// The fonts by their mean distance from the samples, at a body of this height.
pub fn ranked(fonts: &Fonts, faces: &[Face], samples: &[Sample], body: f32) -> Vec<(f32, Face)> {
    let specimens = samples
        .iter()
        .filter_map(|sample| Some((sample.text, Specimen::of_ink(sample.coverage, body)?)))
        .collect_vec();
    let texts = specimens.iter().map(|(text, _)| *text).collect_vec();
    let distance = |face: &Face| {
        let each = fonts
            .shaped(*face, &texts, 0.0)
            .into_iter()
            .zip(&specimens)
            .map(|(outlines, (_, own))| own.distance_to(&outlines));
        each.sum::<f32>() / texts.len() as f32 + if fonts.is_monospaced(*face) { MONOSPACED } else { 0.0 }
    };
    faces
        .iter()
        .filter(|_| !texts.is_empty())
        .map(|face| (distance(face), *face))
        .sorted_by(|a, b| a.0.total_cmp(&b.0))
        .collect()
}

/// The one font that is nearest to all the samples, and to the `context` around them.
pub fn nearest(fonts: &Fonts, faces: &[Face], samples: &[Sample], context: &[Sample]) -> Option<(f32, Face)> {
    let shortlist = ranked(fonts, faces, samples, BODIES[0])
        .into_iter()
        .take(SHORTLIST)
        .map(|(_, face)| face)
        .collect_vec();
    ranked(fonts, &shortlist, &[samples, context].concat(), BODIES[1]).first().copied()
}

/// The size and spacing at which `face` covers what the samples do.
pub fn fitted(fonts: &Fonts, face: Face, samples: &[Sample]) -> Option<Style> {
    let shaped = fonts.shaped(face, &samples.iter().map(|sample| sample.text).collect_vec(), 0.0);
    let length = |ends: Option<(f32, f32)>| ends.map(|(start, end)| end - start);
    let height: f32 = samples.iter().map(|sample| length(sample.coverage.body())).sum::<Option<_>>()?;
    let width: f32 = samples.iter().map(|sample| length(sample.coverage.extent(true))).sum::<Option<_>>()?;
    let ems: f32 =
        shaped.iter().map(|own| own.bounds().map(|[left, _, right, _]| right - left)).sum::<Option<_>>()?;
    let size = height / shaped.iter().map(|own| length(own.body())).sum::<Option<f32>>()?;
    let wider = width / ems / size;
    // A height is known to half a pixel. Where the width agrees with it that well, it is the finer measure. Chinese
    // characters are square in every font.
    let is_square = samples.iter().all(|sample| sample.text.chars().all(|c| c >= '\u{2e80}'));
    if wider.ln().abs() < if is_square { 0.08 } else { 0.01 + 0.4 * samples.len() as f32 / height } {
        return Some(Style { face, size: size * wider, stretch: 1.0, tracking: 0.0 });
    }
    let inked = |coverage: &Plane| coverage.peaks(true).iter().sum::<f32>();
    let drawn = shaped.iter().filter_map(|own| {
        own.bounds().and_then(|[_, top, _, bottom]| own.at_height(size * (bottom - top), 1))
    });
    let letters = samples.iter().map(|sample| inked(sample.coverage)).sum::<f32>()
        / drawn.map(|own| inked(&own)).sum::<f32>();
    // Letters and gaps are mostly wide or narrow together. Only a clear difference between them is tracking.
    let stretch = if is_square {
        1.0
    } else if (wider / letters).ln().abs() < 0.1 {
        (wider * letters).sqrt()
    } else {
        letters
    }
    .clamp(WIDTHS.0, WIDTHS.1);
    let gaps: usize = samples.iter().map(|sample| sample.text.chars().count() - 1).sum();
    let tracking =
        if gaps == 0 { 0.0 } else { ((width / (size * stretch) - ems) / gaps as f32).clamp(-0.06, 0.6) };
    Some(Style { face, size, stretch, tracking })
}

impl Style {
    /// From ems to pixels.
    pub fn scale(&self) -> Transform {
        Transform::from_scale(self.size * self.stretch, self.size)
    }
}
