//! From a picture's own pixels to what is delivered: at its size, and with any page on top.

use std::sync::Arc;

use bytes::Bytes;
use veduta_core::evidence::{Blob, ImageId};
use veduta_core::settings::Size;
use veduta_core::work::{Carrier, Check, Checker, Concern, Head};
use veduta_imaging::{RgbaImage, contain, cover, png};

use crate::check::Reduced;
use crate::press::{Art, LEGIBLE, text_of};
use crate::{Failure, Run, in_background};

pub struct Finishing<'a> {
    pub overlay: Option<ImageId>,
    pub heads: &'a [Head],
    pub size: (u32, u32),
}

pub struct Finished {
    pub pixels: Arc<RgbaImage>,
    pub png: Bytes,
    /// The stored picture before words or a change of size, where there were any.
    pub art: Option<Blob>,
    /// That picture again, where words were set on it.
    pub under_words: Option<Reduced>,
    pub pdf: Option<Vec<u8>>,
    pub text_layer: Option<String>,
    /// What code measured along the way.
    pub checks: Vec<Check>,
}

impl Finished {
    pub async fn plain(pixels: RgbaImage) -> Self {
        let (png, pixels) = in_background(move || (png(&pixels).bytes, Arc::new(pixels))).await;
        Self { pixels, png, art: None, under_words: None, pdf: None, text_layer: None, checks: Vec::new() }
    }
}

/// Cutting is the better fit, unless it could cut painted words or an edit's content.
pub fn fitted(art: RgbaImage, (width, height): (u32, u32), keep_whole: bool) -> RgbaImage {
    let cut =
        (f64::from(art.width()) * f64::from(height) / f64::from(art.height()) / f64::from(width)).ln().abs();
    if art.dimensions() == (width, height) {
        art
    } else if keep_whole && cut > 0.005 {
        contain(&art, width, height)
    } else {
        cover(&art, width, height)
    }
}

/// Of a page's faults, only words that do not stand out from their ground can be the painting's.
pub fn blamed(carrier: &Carrier, verdicts: Vec<Check>) -> impl Iterator<Item = Check> {
    let is_clear_alone = !carrier.checks.iter().any(|own| own.text == LEGIBLE && own.failed());
    let lies_on_it = is_clear_alone && carrier.page.code().is_some();
    verdicts.into_iter().map(move |check| {
        if lies_on_it && check.text == LEGIBLE { check } else { check.concerning(Concern::Typeset) }
    })
}

impl Finishing<'_> {
    async fn with_page(&self, run: &Run, carrier: &Carrier, pixels: RgbaImage) -> Result<Finished, Failure> {
        let (archive, size) = (run.harness.archive.clone(), self.size);
        let (stored, under_words, art) = in_background(move || {
            let own = Art::new(&pixels);
            let (stored, reduced) = (archive.put(&own.file.bytes, "png"), Reduced::of(&pixels, &own.file));
            let art = if pixels.dimensions() == size { own } else { Art::new(&fitted(pixels, size, true)) };
            (stored, reduced, art)
        })
        .await;
        let on_paper =
            run.episode.settings.size.filter(|own| own.pair() == size).unwrap_or(Size::new(size.0, size.1));
        let art = Art { heads: self.heads.to_vec(), ..art };
        let (page, verdicts) = run.press().set(carrier.into(), on_paper, Some(art), run.output()).await?;
        let (text_layer, png) = (Some(text_of(&page)), Bytes::from(page.png));
        let file = png.clone();
        Ok(Finished {
            pixels: Arc::new(in_background(move || super::composite::decoded(&file)).await?),
            png,
            art: Some(stored?),
            under_words: Some(under_words),
            pdf: Some(page.file),
            text_layer,
            checks: blamed(carrier, verdicts).collect(),
        })
    }

    pub async fn of(self, run: &Run, pixels: RgbaImage) -> Result<Finished, Failure> {
        let (archive, size) = (run.harness.archive.clone(), self.size);
        let mut done = match self.overlay.and_then(|image| run.episode.carrier(image)) {
            Some(carrier) => self.with_page(run, carrier, pixels).await?,
            None if pixels.dimensions() == size => Finished::plain(pixels).await,
            None => {
                let (art, pixels) = in_background(move || {
                    (archive.put(&png(&pixels).bytes, "png"), fitted(pixels, size, true))
                })
                .await;
                Finished { art: Some(art?), ..Finished::plain(pixels).await }
            }
        };
        let fault = (done.pixels.dimensions() != size)
            .then(|| format!("it is {}x{}", done.pixels.width(), done.pixels.height()));
        done.checks.push(Check::by(Checker::Code, format!("The picture is {}x{}", size.0, size.1), fault));
        Ok(done)
    }
}
