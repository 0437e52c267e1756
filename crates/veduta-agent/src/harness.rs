use std::sync::Arc;

use veduta_core::event::Halt;
use veduta_core::evidence::{Origin, Picture, PictureKind};
use veduta_core::settings::Settings;
use veduta_imaging::{Purpose, RgbaImage};
use veduta_models::chat::Chat;
use veduta_models::encoder::Encoder;
use veduta_models::paint::Painter;
use veduta_sources::Source;
use veduta_store::{Archive, Store};
use veduta_typeset::Typeset;

use crate::check::Tesseract;
use crate::{Failure, in_background};

/// A chat model that is shown pictures.
pub type Vision = Arc<dyn Chat>;

/// Puts a preview into words, for a policy that cannot see.
pub trait Narrator: Send + Sync {
    /// `occasion` tells one look at a picture from another.
    fn describe(&self, picture: &[u8], occasion: &str) -> String;
}

/// Everything outside an episode. One harness serves any number of runs at once.
#[derive(Clone)]
pub struct Harness {
    pub archive: Arc<dyn Archive>,
    /// Where pictures from the web are kept for later runs.
    pub downloads: Option<Arc<Store>>,
    pub typesetter: Arc<dyn Typeset>,
    pub sources: Vec<Arc<dyn Source>>,
    pub vision: Option<Vision>,
    pub painter: Option<Arc<dyn Painter>>,
    pub ocr: Option<Arc<Tesseract>>,
    pub encoder: Option<Arc<dyn Encoder>>,
    pub narrator: Option<Arc<dyn Narrator>>,
    /// An episode that is only scored has no use for one.
    pub makes_pdf: bool,
}

impl Harness {
    pub fn new(archive: Arc<dyn Archive>, typesetter: Arc<dyn Typeset>) -> Self {
        Self {
            archive,
            downloads: None,
            typesetter,
            sources: Vec::new(),
            vision: None,
            painter: None,
            ocr: None,
            encoder: None,
            narrator: None,
            makes_pdf: true,
        }
    }

    /// The settings, with what this harness can do filled in.
    pub fn equip(&self, settings: Settings) -> Settings {
        let painter_edits = self.painter.as_ref().is_some_and(|painter| painter.abilities().references > 0);
        Settings {
            has_vision: self.vision.is_some(),
            has_painter: self.painter.is_some(),
            painter_edits,
            ..settings
        }
    }

    /// Decodes a file and stores it upright, in sRGB and without its metadata. The inner error says why it is no picture.
    pub async fn import(
        &self,
        bytes: Vec<u8>,
        kind: PictureKind,
        origin: Origin,
    ) -> Result<Result<Picture, String>, veduta_store::Error> {
        let purpose = if kind == PictureKind::Found { Purpose::Reference } else { Purpose::Exact };
        let archive = self.archive.clone();
        in_background(move || {
            let imported = match veduta_imaging::import(bytes, purpose) {
                Ok(imported) => imported,
                Err(why) => return Ok(Err(why.to_string())),
            };
            let raster = imported.raster;
            let blob = archive.put(&raster.bytes, raster.format.extension())?;
            Ok(Ok(Picture {
                vector: imported.vector.map(|svg| archive.put(&svg, "svg")).transpose()?,
                transparent: imported.transparent,
                resolution: imported.resolution,
                origin,
                ..Picture::new(kind, blob, (raster.width, raster.height))
            }))
        })
        .await
    }

    pub async fn pixels(&self, blob: &str) -> Result<RgbaImage, Failure> {
        let bytes = self.archive.get(blob)?;
        let decoded = in_background(move || veduta_imaging::decode(&bytes)).await;
        decoded.map_err(|why| {
            Halt::Infrastructure(format!("the stored picture {blob} cannot be read: {why}")).into()
        })
    }

    /// A copy that any model accepts.
    pub(crate) async fn for_model(
        &self,
        blob: &str,
        max_edge: u32,
    ) -> Result<veduta_imaging::Encoded, Failure> {
        let bytes = match veduta_imaging::as_is_for_model(self.archive.get(blob)?, max_edge) {
            Ok(fit) => return Ok(fit),
            Err(bytes) => bytes,
        };
        let copy = in_background(move || {
            veduta_imaging::decode(&bytes).map(|pixels| veduta_imaging::for_model(&pixels, max_edge))
        })
        .await;
        copy.map_err(|why| {
            Halt::Infrastructure(format!("the stored picture {blob} cannot be read: {why}")).into()
        })
    }
}
