//! A picture as a painter is shown it for an edit, and what comes back as a patch.

use veduta_core::layer::Blend;
use veduta_core::work::Check;
use veduta_imaging::{
    Frame, Mask, Region, RgbaImage, align, crop, flatten, is_cutout, is_opaque, keep_transparency,
    resize_part, untinted,
};
use veduta_lettering::Area;
use veduta_models::paint::{Abilities, MaskRule, Request};

use super::scope;
use crate::layers::Piece;

pub struct Edit {
    pub source: RgbaImage,
    /// None where the whole picture may change.
    pub mask: Option<Mask>,
    /// The part of the source that the painter sees, and how it lies on the painter's canvas.
    window: Region,
    frame: Frame,
    keeps_transparency: bool,
}

impl Edit {
    /// With the request for it, whose prompt so far says only where the change goes.
    pub fn new(
        source: RgbaImage,
        mask: Option<Mask>,
        abilities: &Abilities,
        keeps_transparency: bool,
    ) -> (Self, Request) {
        let window = scope::window(source.dimensions(), mask.as_ref());
        let frame = Frame::new((window[2], window[3]), abilities.sizes.nearest((window[2], window[3])));
        let (seen, placed) =
            (frame.place(&source, window), mask.as_ref().map(|mask| mask.crop(window).placed(&frame)));
        let request = Request {
            prompt: placed
                .as_ref()
                .and_then(Mask::bounds)
                .map(|region| scope::in_words(region, frame.canvas))
                .unwrap_or_default(),
            size: frame.canvas,
            images: vec![veduta_imaging::for_model_at_full_size(&seen)],
            is_edit: true,
            mask: placed.filter(|_| abilities.mask != MaskRule::None),
            transparent: keeps_transparency && !is_opaque(&source) && is_cutout(&crop(&source, window)),
            ..Request::default()
        };
        (Self { source, mask, window, frame, keeps_transparency }, request)
    }

    /// The painter's canvas as a patch on the source, and whether it could be aligned with that.
    pub fn piece(&self, painted: &RgbaImage) -> (Piece, bool) {
        let ([left, top, width, height], [.., across, down]) = (self.window, self.frame.inner);
        // The painting has no more detail than its canvas, so it is matched at that size, and only the patch is
        // enlarged. Transparency is restored pixel for pixel.
        let is_reduced = self.mask.is_some() && across < width && is_opaque(&self.source);
        let size = if is_reduced { (across, down) } else { (width, height) };
        let (seen, lifted) =
            (resize_part(&self.source, self.window.map(f64::from), size), self.frame.lift(painted, size));
        let clear =
            |painted| if self.keeps_transparency { keep_transparency(&seen, painted) } else { painted };
        let Some(mask) = self.mask.as_ref().map(|mask| mask.crop(self.window)) else {
            let pixels = clear(lifted);
            return (
                Piece { region: self.window, pixels, mask: None, under: Some(seen), blend: Blend::Exact },
                true,
            );
        };
        // A painter that drops transparency shows some colour there, against which the source has to be matched.
        let matte = seen.pixels().zip(lifted.pixels()).find(|(old, new)| old[3] == 0 && new[3] == 255);
        let flat = matte.map(|(_, matte)| flatten(&seen, [matte[0], matte[1], matte[2]]));
        let (ground, matched) = (flat.as_ref().unwrap_or(&seen), mask.resized(size));
        let alignment = align(ground, &lifted, &matched);
        let is_aligned = alignment.is_some();
        let pixels = clear(match alignment {
            Some(alignment) => untinted(ground, alignment.undo(&lifted), &matched),
            None => lifted,
        });
        // One closed pixel all round shows where the seam is.
        let part =
            Area::from(mask.bounds().unwrap_or_default()).padded(1, 1).within(Area::of_size((width, height)));
        let (own, region) = (part.region(), part.moved(left as i32, top as i32).region());
        let scales = [f64::from(size.0) / f64::from(width), f64::from(size.1) / f64::from(height)];
        let painted_part = std::array::from_fn(|at| f64::from(own[at]) * scales[at % 2]);
        (
            Piece {
                region,
                pixels: resize_part(&pixels, painted_part, (own[2], own[3])),
                mask: Some(mask.crop(own)),
                under: Some(crop(&self.source, region)),
                blend: Blend::Seam,
            },
            is_aligned,
        )
    }
}

pub fn unaligned() -> Check {
    let why = "the painting could not be aligned with its source, so the region was pasted as it came; look at the seam";
    Check::unchecked(None, "The change lines up with the rest", why)
}
