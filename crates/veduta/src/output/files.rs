//! The files of a run's pictures. Those that are not stored are drawn again from its pages.

use std::io::{Cursor, Write};

use anyhow::Result;
use itertools::Itertools;
use veduta_agent::Press;
use veduta_core::evidence::Blob;
use veduta_core::outcome::Delivery;
use veduta_core::settings::Format;
use veduta_core::work::Comic;
use veduta_imaging::{Labelling, Provenance, RgbaImage};
use veduta_store::{Archive, Store};
use veduta_typeset::{Output, Typeset, Typesetter};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::StoredRun;

pub const SLIDES: &str = "slides.pptx";
pub const COMIC: [&str; 2] = ["comic.png", "comic.pdf"];

#[derive(Clone, Copy)]
pub enum File<'a> {
    Png(&'a Delivery),
    Jpg(&'a Delivery),
    Pdf(&'a Delivery),
    Svg(&'a Delivery),
    Slides,
    ComicPng(&'a Comic),
    ComicPdf(&'a Comic),
}

impl<'a> File<'a> {
    pub fn stored(self) -> Option<&'a Blob> {
        match self {
            Self::Png(delivery) => Some(&delivery.blob),
            Self::Pdf(delivery) => delivery.pdf.as_ref(),
            Self::ComicPng(comic) => Some(&comic.blob),
            Self::ComicPdf(comic) => Some(&comic.pdf),
            _ => None,
        }
    }
}

impl StoredRun {
    pub fn with_formats(mut self, formats: &[Format]) -> Self {
        self.episode.settings.formats.extend(formats);
        self
    }

    /// Every file that its pictures can be had as, by name.
    pub fn possible_files(&self) -> Vec<(String, File<'_>)> {
        let of_pictures = self.outcome.deliveries.iter().zip(1..).flat_map(|(own, number)| {
            [
                ("png", File::Png(own)),
                ("jpg", File::Jpg(own)),
                ("pdf", File::Pdf(own)),
                ("svg", File::Svg(own)),
            ]
            .map(|(ending, file)| (format!("{number}.{ending}"), file))
        });
        let comic = self.episode.comic.iter().flat_map(|comic| {
            COMIC.map(str::to_owned).into_iter().zip([File::ComicPng(comic), File::ComicPdf(comic)])
        });
        of_pictures
            .chain(comic)
            .chain(self.outcome.deliveries.first().map(|_| (SLIDES.to_owned(), File::Slides)))
            .collect()
    }

    /// Those that it has anyway, and those that were asked for.
    pub fn files(&self) -> Vec<(String, File<'_>)> {
        let is_due = |(_, file): &(String, File)| {
            let format = match file {
                File::Png(_) | File::ComicPng(_) => Format::Png,
                File::Jpg(_) => Format::Jpg,
                File::Pdf(_) | File::ComicPdf(_) => Format::Pdf,
                File::Svg(_) => Format::Svg,
                File::Slides => Format::Pptx,
            };
            file.stored().is_some() || self.episode.settings.formats.contains(&format)
        };
        self.possible_files().into_iter().filter(is_due).collect()
    }

    /// Its pictures on one page: a story's own, or else one that is set now.
    pub async fn one_page(&self, store: &Store, typesetter: &dyn Typeset) -> Result<Comic> {
        let press = Press { archive: store, typesetter, episode: &self.episode };
        let pictures = self.outcome.deliveries.iter().map(|own| own.image).unique().collect_vec();
        match &self.episode.comic {
            Some(comic) => Ok(comic.clone()),
            None => Ok(press.comic(&pictures, Output::Pdf).await?),
        }
    }

    /// Its own files and each block's rows, in one archive.
    pub fn zip(&self, store: &Store, typesetter: &dyn Typeset) -> Result<Vec<u8>> {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        let mut add = |name: String, bytes: Vec<u8>| {
            archive.start_file(
                name,
                SimpleFileOptions::default().compression_method(CompressionMethod::Stored),
            )?;
            anyhow::Ok(archive.write_all(&bytes)?)
        };
        for (name, file) in self.files() {
            add(name, self.bytes_of(file, store, Some(typesetter))?)?;
        }
        for (name, drawn) in self.data_files().into_iter().flatten() {
            add(name, store.get(&drawn.data)?)?;
        }
        Ok(archive.finish()?.into_inner())
    }

    /// Without a `typesetter`, one is started if it is needed.
    pub fn bytes_of(&self, file: File, store: &Store, typesetter: Option<&dyn Typeset>) -> Result<Vec<u8>> {
        let own = Typesetter::new(std::env::current_exe()?);
        let press = Press { archive: store, typesetter: typesetter.unwrap_or(&own), episode: &self.episode };
        let drawn = async {
            Ok(match file {
                File::Png(delivery) => delivered_png(store, delivery)?,
                File::Jpg(delivery) => {
                    veduta_imaging::jpeg_with_metadata(&pixels(store, &delivery.blob)?, labelling(delivery))
                }
                File::ComicPng(comic) => {
                    let labelling = Labelling {
                        credits: &self.outcome.credits,
                        provenance: Provenance::CompositeWithGenerated,
                        alt: "",
                        resolution: None,
                    };
                    veduta_imaging::png_with_metadata(store.get(&comic.blob)?, labelling)?
                }
                File::ComicPdf(comic) => store.get(&comic.pdf)?,
                File::Pdf(delivery) => press.pdf(delivery).await?,
                File::Svg(delivery) => press.svg(delivery).await?,
                File::Slides => press.pptx(&self.outcome.deliveries).await?,
            })
        };
        tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(drawn))
    }
}

/// A delivered picture with its credits. It holds nothing of the run, so an unchanged picture keeps its bytes.
pub fn delivered_png(store: &Store, delivery: &Delivery) -> Result<Vec<u8>> {
    Ok(veduta_imaging::png_with_metadata(store.get(&delivery.blob)?, labelling(delivery))?)
}

fn pixels(store: &Store, blob: &str) -> Result<RgbaImage> {
    Ok(veduta_imaging::decode(&store.get(blob)?)?)
}

fn labelling(delivery: &Delivery) -> Labelling<'_> {
    let provenance = match (delivery.painted, delivery.composite) {
        (false, _) if delivery.slot.is_some() => Provenance::Retouched,
        (false, _) => Provenance::Typeset,
        (true, false) => Provenance::Generated,
        (true, true) => Provenance::CompositeWithGenerated,
    };
    Labelling {
        credits: &delivery.credits,
        provenance,
        // That of a painting is taken from the request.
        alt: if delivery.painted || delivery.slot.is_some() { "" } else { &delivery.alt },
        resolution: delivery.resolution,
    }
}
