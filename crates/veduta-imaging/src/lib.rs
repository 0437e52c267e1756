//! Pictures: decoded to upright sRGB, fitted, masked and composited.

mod align;
mod bare_jpeg;
mod blend;
mod colour;
mod cutout;
mod decode;
mod encode;
mod fit;
mod mask;
mod resolution;
mod svg;

pub use align::{Alignment, align};
pub use blend::{flatten, keep_transparency, lay_over, paste, see_through, underlay, untinted};
pub use cutout::{cut_by_mask, cut_out, trimmed, with_shadow};
pub use decode::{Imported, Purpose, decode, import};
pub use encode::{
    Encoded, Format, Labelling, Provenance, as_is_for_model, for_model, for_model_at_full_size, is_photo_png,
    jpeg, jpeg_with_metadata, png, png_with_metadata, webp,
};
pub use fit::{Frame, contain, cover, crop, resize, resize_decoded, resize_part, shrink};
pub use image::imageops::replace;
pub use image::{GrayImage, Luma, Rgba, RgbaImage};
pub use mask::{Mask, blank_tone, disc_share, is_cutout, is_opaque, likeness};
pub use svg::named_parts;

pub const MAX_FILE_BYTES: usize = 200 * 1024 * 1024;
pub const MAX_PIXELS: u64 = 120_000_000;

/// x, y, width and height in pixels.
pub type Region = [u32; 4];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is {0}, which Veduta cannot read; save it as PNG or JPEG")]
    Unsupported(&'static str),
    #[error("it is not a picture ({0}); Veduta reads PNG, JPEG, WebP, GIF, TIFF, HEIC and SVG")]
    NotAPicture(&'static str),
    #[error("it is damaged or cut short ({0}); save or download it again")]
    Damaged(String),
    #[error("it is over the limit of {} megapixels or {} MB; scale it down", MAX_PIXELS / 1_000_000, MAX_FILE_BYTES >> 20)]
    TooLarge,
    #[error("{0}")]
    Mask(String),
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Damaged(cause.to_string())
}
