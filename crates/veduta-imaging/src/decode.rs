use std::cell::LazyCell;
use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbaImage};

use crate::encode::{self, Encoded, Format};
use crate::{Error, MAX_FILE_BYTES, MAX_PIXELS, bare_jpeg, colour, damaged, fit, svg};

/// Found pictures are references and thumbnails, so they need no more than this.
const FOUND_EDGE: u32 = 2560;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Every pixel is kept.
    Exact,
    /// A smaller copy will do.
    Reference,
}

/// A picture that is known to decode, free of metadata.
#[derive(Debug, Clone)]
pub struct Imported {
    pub raster: Encoded,
    /// A self-contained SVG with its text as outlines, where the picture was one.
    pub vector: Option<Vec<u8>>,
    pub transparent: bool,
    /// Pixels to the inch, as its file says.
    pub resolution: Option<f64>,
}

enum Content {
    Raster(ImageFormat),
    Heic,
    Svg,
}

/// What the bytes are, whatever the file was called.
fn identify(bytes: &[u8]) -> Result<Content, Error> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(Error::TooLarge);
    }
    let start =
        LazyCell::new(|| String::from_utf8_lossy(&bytes[..bytes.len().min(2048)]).to_ascii_lowercase());
    match image::guess_format(bytes) {
        Ok(ImageFormat::Avif) => Err(Error::Unsupported("AVIF")),
        Ok(format) if format.reading_enabled() => Ok(Content::Raster(format)),
        Ok(ImageFormat::Bmp) => Err(Error::Unsupported("BMP")),
        _ if bytes.get(4..8) == Some(b"ftyp") && start.contains("avif") => Err(Error::Unsupported("AVIF")),
        _ if bytes.get(4..8) == Some(b"ftyp") => Ok(Content::Heic),
        _ if bytes.starts_with(b"8BPS") => Err(Error::Unsupported("a Photoshop file")),
        _ if bytes.starts_with(b"%PDF") => Err(Error::Unsupported("a PDF")),
        _ if start.contains("<html") || start.contains("<!doctype html") => {
            Err(Error::NotAPicture("it is a web page"))
        }
        _ if start.trim_start_matches(['\u{feff}', ' ', '\n', '\r', '\t']).starts_with('<') => {
            Ok(Content::Svg)
        }
        _ if bytes.is_empty() => Err(Error::NotAPicture("it is empty")),
        _ => Err(Error::NotAPicture("its content is in no known format")),
    }
}

fn within_limits(width: u64, height: u64) -> Result<(), Error> {
    if width.saturating_mul(height) > MAX_PIXELS { Err(Error::TooLarge) } else { Ok(()) }
}

fn decoder(bytes: &[u8], format: ImageFormat) -> Result<impl ImageDecoder, Error> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(MAX_PIXELS * 8);
    reader.limits(limits);
    let decoder = reader.into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    within_limits(width.into(), height.into())?;
    // The JPEG decoder fills what is missing with grey and reports nothing. Scan data never holds a marker.
    let last = |marker: u8| bytes.windows(2).rposition(|pair| pair == [0xff, marker]);
    if format == ImageFormat::Jpeg
        && !bytes.ends_with(&[0xff, 0xd9])
        && last(0xd9) < last(0xda)
        && !has_trailer(bytes)
    {
        return Err(damaged("the JPEG has no end marker"));
    }
    Ok(decoder)
}

/// Phones append a video clip to a whole JPEG, and its bytes can look like markers.
fn has_trailer(bytes: &[u8]) -> bool {
    bytes.windows(4).any(|word| word == b"ftyp")
}

/// Upright, and in sRGB.
fn raster(bytes: &[u8], format: ImageFormat) -> Result<DynamicImage, Error> {
    let mut decoder = decoder(bytes, format)?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    // `image` drops a TIFF's profile where that is large beside its pixels.
    let in_tiff = || {
        tiff::decoder::Decoder::new(std::io::Cursor::new(bytes))
            .ok()?
            .get_tag_u8_vec(tiff::tags::Tag::IccProfile)
            .ok()
    };
    let profile = decoder.icc_profile().ok().flatten().or_else(in_tiff);

    let inks = profile.as_deref().and_then(|profile| colour::from_cmyk(bytes, format, profile));

    let mut image = match (inks, profile) {
        (Some(converted), _) => converted.into(),
        (None, Some(profile)) => {
            colour::to_srgb(DynamicImage::from_decoder(decoder).map_err(damaged)?.into_rgba8(), &profile)
                .into()
        }
        (None, None) => DynamicImage::from_decoder(decoder).map_err(damaged)?,
    };
    image.apply_orientation(orientation);
    Ok(image)
}

fn heic(bytes: &[u8]) -> Result<RgbaImage, Error> {
    let info = heic_decoder::probe(bytes).map_err(damaged)?;
    within_limits(info.width as u64, info.height as u64)?;
    let decoded = heic_decoder::decode(bytes).map_err(damaged)?;
    let pixels = decoded.to_rgba8().map_err(damaged)?;
    let image = RgbaImage::from_raw(decoded.width as u32, decoded.height as u32, pixels.data)
        .ok_or_else(|| damaged("wrong size"))?;
    Ok(match &decoded.metadata.icc_profile {
        Some(profile) => colour::to_srgb(image, profile),
        None => image,
    })
}

pub(crate) fn in_own_channels(bytes: &[u8]) -> Result<DynamicImage, Error> {
    match identify(bytes)? {
        Content::Raster(format) => raster(bytes, format),
        Content::Heic => Ok(heic(bytes)?.into()),
        Content::Svg => Ok(svg::read(bytes)?.0.into()),
    }
}

/// Upright sRGB pixels.
pub fn decode(bytes: &[u8]) -> Result<RgbaImage, Error> {
    Ok(in_own_channels(bytes)?.into_rgba8())
}

/// The size of a picture that [`import`] wrote.
pub fn dimensions(bytes: &[u8]) -> Result<(u32, u32), Error> {
    if let Some((width, height)) = bare_jpeg::stated_size(bytes) {
        return Ok((width.into(), height.into()));
    }
    Ok(decoder(bytes, image::guess_format(bytes).map_err(damaged)?)?.dimensions())
}

/// Checks a picture, and gives the form in which it is stored.
pub fn import(file: Vec<u8>, purpose: Purpose) -> Result<Imported, Error> {
    let bytes = file.as_slice();
    let resolution = (purpose == Purpose::Exact).then(|| crate::resolution::of(bytes)).flatten();
    let (image, vector, photo) = match identify(bytes)? {
        Content::Raster(format) => {
            let is_kept =
                |(width, height): &(u32, u32)| purpose == Purpose::Exact || *width.max(height) <= FOUND_EDGE;
            if let Some((width, height)) = bare_jpeg::size_of(bytes).filter(is_kept) {
                within_limits(width.into(), height.into())?;
                let raster = Encoded { bytes: file.into(), format: Format::Jpeg, width, height };
                return Ok(Imported { raster, vector: None, transparent: false, resolution });
            }
            (raster(bytes, format)?.into_rgba8(), None, format == ImageFormat::Jpeg)
        }
        Content::Heic => (heic(bytes)?, None, true),
        Content::Svg => svg::read(bytes).map(|(image, vector)| (image, Some(vector), false))?,
    };
    let raster = match purpose {
        Purpose::Exact => encode::png(&image),
        Purpose::Reference if photo => encode::jpeg(&fit::shrink(&image, FOUND_EDGE), 90),
        Purpose::Reference => encode::png(&fit::shrink(&image, FOUND_EDGE)),
    };
    Ok(Imported { raster, vector, transparent: crate::is_cutout(&image), resolution })
}
