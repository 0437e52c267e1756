//! A delivered picture again: at another size, or as SVG, PDF or a slide.

use serde_json::json;
use veduta_core::event::Halt;
use veduta_core::evidence::{Blob, ImageId};
use veduta_core::outcome::Delivery;
use veduta_core::settings::Size;
use veduta_core::text::quoted;
use veduta_core::work::{Carrier, Check, Checker, Resized};
use veduta_imaging::RgbaImage;
use veduta_typeset::{Output, Page, Sheet, pptx};

use super::{Art, Master, Press};
use crate::{Failure, in_background};

/// A painting that keeps less of itself than this in another shape may have lost its subject.
const LEAST_KEPT: f64 = 0.5;

impl<'a> Press<'a> {
    async fn opened<T: Send + 'static>(
        self,
        blob: &str,
        open: fn(Vec<u8>) -> Result<T, veduta_imaging::Error>,
    ) -> Result<T, Failure> {
        let bytes = self.archive.get(blob)?;
        let unreadable =
            |why| Halt::Infrastructure(format!("the stored picture {blob} cannot be read: {why}")).into();
        in_background(move || open(bytes)).await.map_err(unreadable)
    }

    async fn pixels(self, blob: &str) -> Result<RgbaImage, Failure> {
        self.opened(blob, |bytes| veduta_imaging::decode(&bytes)).await
    }

    /// The page that a picture is set from, and the painting under it. A bare painting has none.
    pub(crate) fn page_of(self, image: ImageId) -> Option<(&'a Carrier, Option<&'a Blob>)> {
        Some((self.episode.page_of(image)?, self.episode.draft(image).map(|draft| &draft.art)))
    }

    pub(super) async fn set_again(
        self,
        image: ImageId,
        size: Size,
        output: Output,
    ) -> Result<Option<(Page, Vec<Check>)>, Failure> {
        let Some((carrier, art)) = self.page_of(image) else { return Ok(None) };
        let art = match art {
            Some(blob) => {
                let heads = self.episode.draft(image).map(|draft| draft.heads.clone()).unwrap_or_default();
                Some(Art { heads, ..self.opened(blob, Art::stored).await? })
            }
            None => None,
        };
        self.set(carrier.into(), size, art, output).await.map(Some)
    }

    /// A page is laid out anew. A bare painting is cut, or padded where cutting could take its words.
    pub(crate) async fn resized(
        self,
        image: ImageId,
        size: Size,
        output: Output,
    ) -> Result<Resized, Failure> {
        if let Some((page, checks)) = self.set_again(image, size, output).await? {
            let (blob, pdf) = (self.archive.put(&page.png, "png")?, self.archive.put(&page.file, "pdf")?);
            return Ok(Resized { of: image, size, blob, pdf: Some(pdf), checks });
        }
        let (whole, draft) =
            (self.pixels(&self.episode.evidence.picture(image)?.blob).await?, self.episode.draft(image));
        let has_words = draft.is_some_and(|draft| {
            draft.carrier.is_some()
                || draft.stack.is_some()
                || draft.checks.iter().any(|check| !quoted(&check.text).is_empty())
        });
        let shapes = f64::from(whole.width()) / f64::from(whole.height()) * f64::from(size.height)
            / f64::from(size.width);
        let kept = shapes.min(1.0 / shapes);
        let fit = if has_words || self.episode.settings.edit.is_some() {
            veduta_imaging::contain
        } else {
            veduta_imaging::cover
        };
        let why =
            format!("it has {:.0}% of that shape; paint it at this size, in a run of its own", 100.0 * kept);
        let checks = (kept < LEAST_KEPT)
            .then(|| Check::unchecked(Some(Checker::Code), format!("The painting serves at {size}"), why));
        let png = in_background(move || veduta_imaging::png(&fit(&whole, size.width, size.height))).await;
        Ok(Resized {
            of: image,
            size,
            blob: self.archive.put(&png.bytes, "png")?,
            pdf: None,
            checks: checks.into_iter().collect(),
        })
    }

    async fn file(self, delivery: &Delivery, output: Output) -> Result<Page, Failure> {
        if let Some((page, _)) = self.set_again(delivery.image, delivery.size, output.clone()).await? {
            return Ok(page);
        }
        let blank = Master { code: Some(""), sheet: &json!({}), shows: &[] };
        Ok(self
            .set(blank, delivery.size, Some(self.opened(&delivery.blob, Art::stored).await?), output)
            .await?
            .0)
    }

    pub async fn pdf(self, delivery: &Delivery) -> Result<Vec<u8>, Failure> {
        match &delivery.pdf {
            Some(stored) => Ok(self.archive.get(stored)?),
            None => Ok(self.file(delivery, Output::Pdf).await?.file),
        }
    }

    pub async fn svg(self, delivery: &Delivery) -> Result<Vec<u8>, Failure> {
        Ok(self.file(delivery, Output::Svg(delivery.alt.clone())).await?.file)
    }

    /// A slide for each.
    pub async fn pptx(self, deliveries: &[Delivery]) -> Result<Vec<u8>, Failure> {
        let mut slides = Vec::new();
        for delivery in deliveries {
            let sheet = self
                .page_of(delivery.image)
                .map_or(Ok(Sheet::default()), |(carrier, _)| self.sheet(&carrier.sheet))?;
            let page = self.file(delivery, Output::Slide(pptx::charted(&sheet))).await?;
            slides.push(pptx::Slide { page, sheet, alt: delivery.alt.clone() });
        }
        let size = deliveries.first().map_or(Size::DEFAULT, |first| first.size);
        in_background(move || pptx::write(&slides, size))
            .await
            .map_err(|cause| Halt::Infrastructure(format!("the slides cannot be made: {cause}")).into())
    }
}
