//! The type that words are set in: the nearest font, its size and its spacing.

use itertools::Itertools;
use tiny_skia::Transform;

use crate::Fonts;
use crate::fonts::Face;
use crate::likeness::Specimen;
use crate::plane::Plane;

const FINE_HEIGHT: f32 = 36.0;
/// Further from its own width, a font no longer looks like itself.
const WIDTHS: (f32, f32) = (0.8, 1.15);

/// Words, and their level coverage in the picture.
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

/// The one font that is nearest to all the samples.
pub fn nearest(fonts: &Fonts, faces: &[Face], samples: &[Sample]) -> Option<Face> {
    let specimens: Vec<_> =
        samples.iter().map(|sample| Specimen::of_ink(sample.coverage, FINE_HEIGHT)).collect::<Option<_>>()?;
    let texts = samples.iter().map(|sample| sample.text).collect_vec();
    let distance = |face: &Face| -> f32 {
        fonts
            .shaped(*face, &texts, 0.0)
            .iter()
            .zip(&specimens)
            .map(|(outlines, own)| own.distance_to(outlines))
            .sum()
    };
    faces.iter().map(|face| (distance(face), *face)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, face)| face)
}

/// The size and spacing at which `face` covers what the samples do.
pub fn fitted(fonts: &Fonts, face: Face, samples: &[Sample]) -> Option<Style> {
    let shaped = fonts.shaped(face, &samples.iter().map(|sample| sample.text).collect_vec(), 0.0);
    let bounds: Vec<[f32; 4]> = shaped.iter().map(|outlines| outlines.bounds()).collect::<Option<_>>()?;
    let seen = |along_x: bool| -> Option<f32> {
        samples.iter().map(|sample| sample.coverage.extent(along_x).map(|(start, end)| end - start)).sum()
    };
    let (height, width) = (seen(false)?, seen(true)?);
    let ems = |start: usize| bounds.iter().map(|own| own[start + 2] - own[start]).sum::<f32>();
    let (by_height, by_width) = (height / ems(1), width / ems(0));
    // A height is known to a pixel or so. Where the width agrees with it that well, it is the finer measure.
    if (by_width / by_height - 1.0).abs() < 0.01 + 0.7 * samples.len() as f32 / height {
        return Some(Style { face, size: by_width, stretch: 1.0, tracking: 0.0 });
    }
    let inked = |coverage: &Plane| coverage.peaks(true).iter().sum::<f32>();
    let drawn = shaped
        .iter()
        .zip(&bounds)
        .filter_map(|(outlines, own)| outlines.at_height(by_height * (own[3] - own[1]), 1));
    let stretch = samples.iter().map(|sample| inked(sample.coverage)).sum::<f32>()
        / drawn.map(|own| inked(&own)).sum::<f32>();
    let stretch = if (stretch - 1.0).abs() < 0.025 { 1.0 } else { stretch.clamp(WIDTHS.0, WIDTHS.1) };
    let gaps: usize = samples.iter().map(|sample| sample.text.chars().count() - 1).sum();
    let spare = width / (by_height * stretch) - ems(0);
    Some(Style {
        face,
        size: by_height,
        stretch,
        tracking: if gaps == 0 { 0.0 } else { (spare / gaps as f32).clamp(-0.06, 0.6) },
    })
}

impl Style {
    /// From ems to pixels.
    pub fn scale(&self) -> Transform {
        Transform::from_scale(self.size * self.stretch, self.size)
    }
}
