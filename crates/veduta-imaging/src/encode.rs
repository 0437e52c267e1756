use std::borrow::Cow;
use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use image::{GrayImage, RgbaImage};
use jpeg_encoder::{ColorType, Encoder, PixelDensity, SamplingFactor};
use xmp_writer::{Namespace, XmpWriter};

use crate::{Error, blend, decode, fit, is_opaque};

/// Under every provider's limit, also as base64.
const MAX_SENT_BYTES: usize = 3_500_000;
const XMP_HEADER: &[u8] = b"http://ns.adobe.com/xap/1.0/\0";
const DELIVERED_QUALITY: u8 = 93;
/// Only photos and paintings make a PNG this large, and compressing those harder takes seconds and gains little.
const PHOTO_PNG_BYTES: usize = 8_000_000;
/// The signature and the `IHDR` chunk, after which any other may come.
const PNG_HEADER_BYTES: usize = 33;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Png,
    Jpeg,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpg",
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Png => "image/png",
            Self::Jpeg => "image/jpeg",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Encoded {
    pub bytes: Bytes,
    pub format: Format,
    pub width: u32,
    pub height: u32,
}

impl Encoded {
    /// The store holds pictures in no other formats.
    pub fn stored(bytes: Vec<u8>, (width, height): (u32, u32)) -> Self {
        let format = if bytes.starts_with(b"\x89PNG") { Format::Png } else { Format::Jpeg };
        Self { bytes: bytes.into(), format, width, height }
    }

    pub fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.format.media_type(), BASE64_STANDARD.encode(&self.bytes))
    }
}

fn png_encoder(bytes: &mut Vec<u8>, (width, height): (u32, u32)) -> png::Encoder<'static, &mut Vec<u8>> {
    let mut encoder = png::Encoder::new(bytes, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_filter(png::Filter::Up);
    encoder
}

fn write_png(
    pixels: &[u8],
    size: (u32, u32),
    set_up: impl FnOnce(&mut png::Encoder<&mut Vec<u8>>),
) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png_encoder(&mut bytes, size);
    set_up(&mut encoder);
    // In chunks, or the encoder would hold the whole file a second time.
    let written = encoder.write_header().and_then(|mut writer| {
        let mut stream = writer.stream_writer_with_size(1 << 20)?;
        stream.write_all(pixels)?;
        stream.finish()?;
        writer.finish()
    });
    written.expect("a picture in memory encodes");
    bytes
}

pub fn png(image: &RgbaImage) -> Encoded {
    let bytes = write_png(image, image.dimensions(), |_| ());
    Encoded { bytes: bytes.into(), format: Format::Png, width: image.width(), height: image.height() }
}

pub(crate) fn grey_png(image: &GrayImage) -> Vec<u8> {
    write_png(image, image.dimensions(), |encoder| encoder.set_color(png::ColorType::Grayscale))
}

/// Whether a file is a PNG of a large photo or painting.
pub fn is_photo_png(file: &[u8]) -> bool {
    file.len() > PHOTO_PNG_BYTES && file.starts_with(b"\x89PNG")
}

/// On white, since JPEG has no transparency.
pub fn jpeg(image: &RgbaImage, quality: u8) -> Encoded {
    write_jpeg(image, quality, None)
}

fn write_jpeg(image: &RgbaImage, quality: u8, labelling: Option<Labelling>) -> Encoded {
    let mut bytes = Vec::new();
    let image = fit::shrink(image, u32::from(u16::MAX));
    let flat =
        if is_opaque(&image) { Cow::Borrowed(&*image) } else { Cow::Owned(blend::flatten(&image, [255; 3])) };
    let mut encoder = Encoder::new(&mut bytes, quality);
    if let Some(labelling) = labelling {
        labelling
            .resolution
            .into_iter()
            .for_each(|per_inch| encoder.set_density(PixelDensity::dpi(per_inch.round() as u16)));
        // A segment holds 64 kB, and the picture is worth more than credits that are longer.
        encoder.add_app_segment(1, [XMP_HEADER, xmp(labelling).as_bytes()].concat()).ok();
    }
    // Colour at full resolution keeps coloured text sharp.
    encoder.set_sampling_factor(SamplingFactor::F_1_1);
    encoder
        .encode(&flat, image.width() as u16, image.height() as u16, ColorType::Rgba)
        .expect("a picture in memory encodes");
    Encoded { bytes: bytes.into(), format: Format::Jpeg, width: image.width(), height: image.height() }
}

pub fn webp(image: &RgbaImage) -> Vec<u8> {
    let mut bytes = Vec::new();
    image
        .write_with_encoder(image::codecs::webp::WebPEncoder::new_lossless(&mut bytes))
        .expect("a picture in memory encodes");
    bytes
}

/// A copy that any model accepts: bounded in pixels and bytes, and with no metadata.
pub fn for_model(image: &RgbaImage, max_edge: u32) -> Encoded {
    let copy = for_model_at_full_size(&fit::shrink(image, max_edge));
    if copy.bytes.len() <= MAX_SENT_BYTES { copy } else { for_model(image, max_edge * 3 / 4) }
}

/// Lossless where that is small, or where transparency would be lost.
pub fn for_model_at_full_size(image: &RgbaImage) -> Encoded {
    let lossless = png(image);
    let limit = if is_opaque(image) { MAX_SENT_BYTES / 3 } else { MAX_SENT_BYTES };
    if lossless.bytes.len() <= limit {
        return lossless;
    }
    Some(jpeg(image, 92)).filter(|copy| copy.bytes.len() <= MAX_SENT_BYTES).unwrap_or_else(|| jpeg(image, 70))
}

/// A stored picture that already suits a model, or its bytes back.
pub fn as_is_for_model(bytes: Vec<u8>, max_edge: u32) -> Result<Encoded, Vec<u8>> {
    match crate::decode::dimensions(&bytes) {
        Ok((width, height)) if width.max(height) <= max_edge && bytes.len() <= MAX_SENT_BYTES / 3 => {
            Ok(Encoded::stored(bytes, (width, height)))
        }
        _ => Err(bytes),
    }
}

/// How a picture was made, in IPTC's terms.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provenance {
    Typeset,
    /// The user's own picture, changed with no image model.
    Retouched,
    Generated,
    CompositeWithGenerated,
}

/// What a delivered file says of itself.
#[derive(Debug, Clone, Copy)]
pub struct Labelling<'a> {
    pub credits: &'a [String],
    pub provenance: Provenance,
    pub alt: &'a str,
    /// Pixels to the inch.
    pub resolution: Option<f64>,
}

/// The chunks that say what a PNG is.
fn png_labels(labelling: Labelling) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png_encoder(&mut bytes, (1, 1));
    encoder.set_pixel_dims(labelling.resolution.map(|per_inch| {
        let per_metre = (per_inch / 0.0254).round() as u32;
        png::PixelDimensions { xppu: per_metre, yppu: per_metre, unit: png::Unit::Meter }
    }));
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    encoder
        .add_itxt_chunk("XML:com.adobe.xmp".into(), xmp(labelling))
        .and_then(|()| encoder.write_header().map(drop))
        .expect("a picture in memory encodes");
    // The writer has closed the file with an empty `IEND` chunk.
    bytes[PNG_HEADER_BYTES..bytes.len() - 12].to_vec()
}

/// A stored picture, which has no metadata of its own, as a labelled PNG.
pub fn png_with_metadata(stored: Vec<u8>, labelling: Labelling) -> Result<Vec<u8>, Error> {
    let mut file = if is_photo_png(&stored) {
        stored
    } else {
        let image = decode(&stored)?;
        write_png(&image, image.dimensions(), |encoder| {
            encoder.set_filter(png::Filter::Adaptive);
            encoder.set_deflate_compression(png::DeflateCompression::Level(2));
        })
    };
    file.splice(PNG_HEADER_BYTES..PNG_HEADER_BYTES, png_labels(labelling));
    Ok(file)
}

pub fn jpeg_with_metadata(image: &RgbaImage, labelling: Labelling) -> Vec<u8> {
    write_jpeg(image, DELIVERED_QUALITY, Some(labelling)).bytes.into()
}

fn xmp(Labelling { credits, provenance, alt, .. }: Labelling) -> String {
    let source_type = match provenance {
        Provenance::Typeset => "dataDrivenMedia",
        Provenance::Retouched => "composite",
        Provenance::Generated => "trainedAlgorithmicMedia",
        Provenance::CompositeWithGenerated => "compositeWithTrainedAlgorithmicMedia",
    };
    let mut xmp = XmpWriter::new();
    xmp.creator_tool("Veduta");
    if !credits.is_empty() {
        xmp.source(&credits.join("; "));
    }
    if matches!(provenance, Provenance::Generated | Provenance::CompositeWithGenerated) {
        xmp.description([(None, "AI-generated: an image model painted all or part of this picture.")]);
    }
    if !alt.is_empty() {
        let core = xmp_writer::CustomNamespace::new(
            "IPTC Core",
            "Iptc4xmpCore",
            "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
        );
        xmp.element("AltTextAccessibility", Namespace::Custom(Box::new(core)))
            .language_alternative([(None, alt)]);
    }
    let iptc = xmp_writer::CustomNamespace::new(
        "IPTC Extension",
        "Iptc4xmpExt",
        "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    );
    xmp.element("DigitalSourceType", Namespace::Custom(Box::new(iptc)))
        .value(format!("http://cv.iptc.org/newscodes/digitalsourcetype/{source_type}").as_str());
    xmp.finish(None)
}
