//! From a picture's own pixels to what is delivered: at its size, and with any page on top.

use veduta_core::evidence::ImageId;
use veduta_core::settings::Size;
use veduta_core::work::{Carrier, Check, Checker, Concern, Head};
use veduta_imaging::{Encoded, RgbaImage, contain, cover, png};

use crate::press::{Art, LEGIBLE, text_of};
use crate::{Failure, Run};

pub struct Finishing<'a> {
    pub overlay: Option<ImageId>,
    pub heads: &'a [Head],
    pub size: (u32, u32),
}

#[derive(Default)]
pub struct Finished {
    pub pixels: RgbaImage,
    /// The picture before words or a change of size, where there were any.
    pub art: Option<Encoded>,
    pub pdf: Option<Vec<u8>>,
    pub text_layer: Option<String>,
    /// What code measured along the way.
    pub checks: Vec<Check>,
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
    pub async fn of(self, run: &Run, pixels: RgbaImage) -> Result<Finished, Failure> {
        let (overlay, size) = (self.overlay.and_then(|image| run.episode.carrier(image)), self.size);
        let art = (overlay.is_some() || pixels.dimensions() != size).then(|| png(&pixels));
        let mut done = Finished { pixels: fitted(pixels, size, true), art, ..Finished::default() };
        if let Some(carrier) = overlay {
            let on_paper = run
                .episode
                .settings
                .size
                .filter(|own| own.pair() == size)
                .unwrap_or(Size::new(size.0, size.1));
            let art = Art { heads: self.heads.to_vec(), ..Art::new(done.pixels) };
            let (page, verdicts) = run.press().set(carrier.into(), on_paper, Some(art), run.output()).await?;
            done.checks.extend(blamed(carrier, verdicts));
            (done.text_layer, done.pixels, done.pdf) =
                (Some(text_of(&page)), super::composite::decoded(&page.png)?, Some(page.file));
        }
        let fault = (done.pixels.dimensions() != size)
            .then(|| format!("it is {}x{}", done.pixels.width(), done.pixels.height()));
        done.checks.push(Check::by(Checker::Code, format!("The picture is {}x{}", size.0, size.1), fault));
        Ok(done)
    }
}
