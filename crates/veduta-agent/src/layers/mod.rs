//! Layers as pixels: storing a patch, and putting a stack together again.

mod placing;

pub use placing::{cut_out, is_logo, placed};
use veduta_core::layer::{Blend, Change, Layer, Patch, Stack};
use veduta_core::settings::Region;
use veduta_imaging::{Mask, RgbaImage, crop, lay_over, paste, png, see_through};

use crate::{Failure, Run, in_background, words};

/// A patch in memory.
pub struct Piece {
    pub region: Region,
    pub pixels: RgbaImage,
    pub mask: Option<Mask>,
    pub under: Option<RgbaImage>,
    pub blend: Blend,
}

impl Piece {
    /// What turns `before` into `after`, both of which lie at `region`.
    pub fn between(region: Region, before: RgbaImage, after: RgbaImage) -> Self {
        let mask = Mask::from_fn(after.dimensions(), |x, y| before.get_pixel(x, y) != after.get_pixel(x, y));
        Self { region, pixels: after, mask: Some(mask), under: Some(before), blend: Blend::Exact }
    }

    pub fn apply(&self, canvas: &mut RgbaImage) {
        match (self.blend, &self.mask) {
            (Blend::Over, _) => lay_over(canvas, self.region, &self.pixels),
            (blend, Some(mask)) => paste(canvas, self.region, &self.pixels, mask, blend == Blend::Seam),
            (_, None) => {
                veduta_imaging::replace(canvas, &self.pixels, self.region[0].into(), self.region[1].into())
            }
        }
    }

    pub async fn stored(self, run: &Run) -> Result<Patch, Failure> {
        let archive = run.harness.archive.clone();
        in_background(move || {
            let put = |pixels: &RgbaImage| archive.put(&png(pixels).bytes, "png");
            let mask = self.mask.map(|mask| put(&mask.white_on_black())).transpose()?;
            let under = self.under.as_ref().map(put).transpose()?;
            Ok(Patch { region: self.region, pixels: put(&self.pixels)?, mask, under, blend: self.blend })
        })
        .await
    }

    pub async fn of(run: &Run, patch: &Patch) -> Result<Self, Failure> {
        let optional = async |blob: &Option<String>| match blob {
            Some(blob) => run.harness.pixels(blob).await.map(Some),
            None => Ok(None),
        };
        let mask = optional(&patch.mask)
            .await?
            .map(|mask| Mask::from_fn(mask.dimensions(), |x, y| mask.get_pixel(x, y)[0] >= 128));
        let (pixels, under) = (run.harness.pixels(&patch.pixels).await?, optional(&patch.under).await?);
        Ok(Self { region: patch.region, pixels, mask, under, blend: patch.blend })
    }

    fn lies_as_made(&self, canvas: &RgbaImage) -> bool {
        self.under.as_ref().is_none_or(|under| *under == crop(canvas, self.region))
    }
}

pub async fn stored(run: &Run, pieces: Vec<Piece>) -> Result<Vec<Patch>, Failure> {
    futures::future::try_join_all(pieces.into_iter().map(|piece| piece.stored(run))).await
}

/// A stack as one picture.
pub struct Flat {
    pub pixels: RgbaImage,
    /// The painted layers that were made on something that is no longer there, and still show some of it.
    pub haunted: Vec<usize>,
}

/// Fewer pixels than this are the seam of a layer, and nothing that it shows.
const TRACE: usize = 40;

/// Words are set again where what was under them has changed. A painting cannot be, so it gives way where it only copied.
async fn lay(run: &Run, layer: &mut Layer, flat: &mut Flat) -> Result<(), Failure> {
    let pieces =
        futures::future::try_join_all(layer.patches.iter().map(|patch| Piece::of(run, patch))).await?;
    if let Change::Words(replacement) = &layer.change
        && !layer.is_painted
        && !pieces[0].lies_as_made(&flat.pixels)
        && let Some(pieces) = words::again(run, &mut flat.pixels, replacement, &layer.patches).await?
    {
        layer.patches = stored(run, pieces).await?;
        return Ok(());
    }
    for mut piece in pieces {
        if !piece.lies_as_made(&flat.pixels) {
            let whole = Mask::from_fn(piece.pixels.dimensions(), |_, _| true);
            match (&layer.change, &piece.under) {
                (Change::Painted { .. }, Some(then)) => {
                    let (now, hidden);
                    now = crop(&flat.pixels, piece.region);
                    (piece.pixels, hidden) =
                        see_through(piece.pixels, then, &now, piece.mask.as_ref().unwrap_or(&whole));
                    flat.haunted.extend((hidden > TRACE).then_some(layer.number));
                }
                // Its letters only read rightly with the ground that they were set on.
                _ => {
                    piece.mask = None;
                    flat.haunted.push(layer.number);
                }
            }
        }
        piece.apply(&mut flat.pixels);
    }
    Ok(())
}

/// Lays those of `layers` that stand on `pixels`, from the bottom up.
pub async fn laid_on(run: &Run, pixels: RgbaImage, layers: &mut [Layer]) -> Result<Flat, Failure> {
    let mut flat = Flat { pixels, haunted: Vec::new() };
    for layer in layers.iter_mut().filter(|layer| layer.stands()) {
        lay(run, layer, &mut flat).await?;
    }
    flat.haunted.dedup();
    Ok(flat)
}

/// The base with its lowest `count` layers.
pub async fn flattened(run: &Run, stack: &mut Stack, count: usize) -> Result<Flat, Failure> {
    laid_on(run, run.harness.pixels(&stack.base).await?, &mut stack.layers[..count]).await
}
