//! Colour profiles. A profile that cannot be used leaves the colours as they are, as browsers do.

use image::{ImageFormat, RgbImage, RgbaImage};
use moxcms::{ColorProfile, DataColorSpace, Layout, TransformOptions};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

pub fn to_srgb(mut image: RgbaImage, profile: &[u8]) -> RgbaImage {
    let Some(profile) =
        ColorProfile::new_from_slice(profile).ok().filter(|p| p.color_space == DataColorSpace::Rgb)
    else {
        return image;
    };
    let srgb = ColorProfile::new_srgb();
    let Ok(transform) =
        profile.create_transform_8bit(Layout::Rgba, &srgb, Layout::Rgba, TransformOptions::default())
    else {
        return image;
    };
    // An sRGB profile must change nothing, or an edit's untouched pixels would differ from the input's by rounding.
    let swatches: Vec<u8> =
        (0..125).flat_map(|n: u8| [n % 5 * 63, n / 5 % 5 * 63, n / 25 * 63, 255]).collect();
    let mut seen = swatches.clone();
    if transform.transform(&swatches, &mut seen).is_err()
        || swatches.iter().zip(&seen).all(|(a, b)| a.abs_diff(*b) <= 2)
    {
        return image;
    }
    let mut converted = vec![0; image.width() as usize * 4];
    for row in image.chunks_exact_mut(converted.len()) {
        if transform.transform(row, &mut converted).is_ok() {
            row.copy_from_slice(&converted);
        }
    }
    image
}

/// A print file through its own ink profile. Without one, the general decoder's plain conversion serves.
pub fn from_cmyk(bytes: &[u8], format: ImageFormat, profile: &[u8]) -> Option<RgbImage> {
    let profile =
        ColorProfile::new_from_slice(profile).ok().filter(|p| p.color_space == DataColorSpace::Cmyk)?;
    let (inks, (width, height)) =
        if format == ImageFormat::Tiff { tiff_inks(bytes) } else { jpeg_inks(bytes) }?;
    let transform = profile
        .create_transform_8bit(
            Layout::Rgba,
            &ColorProfile::new_srgb(),
            Layout::Rgb,
            TransformOptions::default(),
        )
        .ok()?;
    let mut image = RgbImage::new(width, height);
    transform.transform(&inks, &mut image).ok()?;
    Some(image)
}

fn tiff_inks(bytes: &[u8]) -> Option<(Vec<u8>, (u32, u32))> {
    // The general decoder has already held its size to the limit.
    let mut decoder = tiff::decoder::Decoder::new(std::io::Cursor::new(bytes))
        .ok()?
        .with_limits(tiff::decoder::Limits::unlimited());
    match (decoder.colortype().ok()?, decoder.read_image().ok()?) {
        (tiff::ColorType::CMYK(8), tiff::decoder::DecodingResult::U8(inks)) => {
            Some((inks, decoder.dimensions().ok()?))
        }
        _ => None,
    }
}

fn jpeg_inks(bytes: &[u8]) -> Option<(Vec<u8>, (u32, u32))> {
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().ok()?;
    let stored = decoder.input_colorspace()?;
    decoder.set_options(options.jpeg_set_out_colorspace(stored));
    let mut inks = decoder.decode().ok()?;
    for pixel in inks.chunks_exact_mut(4) {
        // Adobe stores inks inverted, and in YCCK the first three as if they were red, green and blue.
        if stored == ColorSpace::YCCK {
            let (y, cb, cr) = (f32::from(pixel[0]), f32::from(pixel[1]) - 128.0, f32::from(pixel[2]) - 128.0);
            let cmy = [y + 1.402 * cr, y - 0.344_136 * cb - 0.714_136 * cr, y + 1.772 * cb];
            pixel[..3].copy_from_slice(&cmy.map(|ink| 255 - ink.round() as u8));
        }
        pixel.iter_mut().for_each(|ink| *ink = 255 - *ink);
    }
    let (width, height) = decoder.dimensions()?;
    Some((inks, (width as u32, height as u32)))
}
