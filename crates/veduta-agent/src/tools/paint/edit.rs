//! A picture as a painter is shown it for an edit, and what comes back as a patch.

use veduta_core::layer::Blend;
use veduta_core::work::Check;
use veduta_imaging::{Frame, Mask, Region, RgbaImage, align, crop, flatten, keep_transparency, untinted};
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
            (crop(&source, window), mask.as_ref().map(|mask| mask.crop(window).placed(&frame)));
        let request = Request {
            prompt: placed
                .as_ref()
                .and_then(Mask::bounds)
                .map(|region| scope::in_words(region, frame.canvas))
                .unwrap_or_default(),
            size: frame.canvas,
            images: vec![veduta_imaging::for_model_at_full_size(&frame.place(&seen))],
            is_edit: true,
            mask: placed.filter(|_| abilities.mask != MaskRule::None),
            transparent: keeps_transparency && veduta_imaging::is_cutout(&seen),
            ..Request::default()
        };
        (Self { source, mask, window, frame, keeps_transparency }, request)
    }

    /// The painter's canvas as a patch on the source, and whether it could be aligned with that.
    pub fn piece(&self, painted: &RgbaImage) -> (Piece, bool) {
        let (seen, lifted) =
            (crop(&self.source, self.window), self.frame.lift(painted, (self.window[2], self.window[3])));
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
        let alignment = align(flat.as_ref().unwrap_or(&seen), &lifted, &mask);
        let is_aligned = alignment.is_some();
        let pixels = clear(match alignment {
            Some(alignment) => untinted(flat.as_ref().unwrap_or(&seen), alignment.undo(&lifted), &mask),
            None => lifted,
        });
        // One closed pixel all round shows where the seam is.
        let part = Area::from(mask.bounds().unwrap_or_default())
            .padded(1, 1)
            .within(Area::of_size(seen.dimensions()));
        let (own, region) =
            (part.region(), part.moved(self.window[0] as i32, self.window[1] as i32).region());
        (
            Piece {
                region,
                pixels: crop(&pixels, own),
                mask: Some(mask.crop(own)),
                under: Some(crop(&seen, own)),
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
