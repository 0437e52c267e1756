//! Changing a picture's size without changing its proportions.

use std::borrow::Cow;

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::{U8, U8x3, U8x4};
use fast_image_resize::{FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer};
use image::buffer::ConvertBuffer;
use image::{DynamicImage, GrayImage, ImageBuffer, Pixel, RgbImage, RgbaImage};

use crate::{Region, is_opaque};

fn resample_into<P: PixelTrait>(
    (source, from): (&[u8], (u32, u32)),
    (target, to): (&mut [u8], (u32, u32)),
    options: ResizeOptions,
) {
    let options = options.resize_alg(ResizeAlg::Convolution(FilterType::CatmullRom));
    let source =
        TypedImageRef::<P>::from_buffer(from.0, from.1, source).expect("the buffer is the picture's own");
    let mut target =
        TypedImage::<P>::from_buffer(to.0, to.1, target).expect("the buffer is the picture's own");
    Resizer::new().resize_typed(&source, &mut target, &options).expect("the crop lies inside the picture");
}

fn resample(image: &RgbaImage, width: u32, height: u32, options: ResizeOptions) -> RgbaImage {
    let size = (width.max(1), height.max(1));
    let mut resized = RgbaImage::new(size.0, size.1);
    resample_into::<U8x4>(
        (image, image.dimensions()),
        (&mut resized, size),
        options.use_alpha(!is_opaque(image)),
    );
    resized
}

pub fn resize(image: &RgbaImage, width: u32, height: u32) -> RgbaImage {
    resample(image, width, height, ResizeOptions::new())
}

/// One part of a picture at a size. The part may begin and end between pixels.
pub fn resize_part(
    image: &RgbaImage,
    [x, y, across, down]: [f64; 4],
    (width, height): (u32, u32),
) -> RgbaImage {
    // Rounding can leave a scaled part a hair past the edge.
    let (across, down) = (across.min(f64::from(image.width()) - x), down.min(f64::from(image.height()) - y));
    resample(image, width, height, ResizeOptions::new().crop(x, y, across, down))
}

pub(crate) fn resize_grey(image: &GrayImage, size: (u32, u32)) -> GrayImage {
    let mut resized = GrayImage::new(size.0, size.1);
    resample_into::<U8>((image, image.dimensions()), (&mut resized, size), ResizeOptions::new());
    resized
}

/// A photo is resized in its own three channels, and only then given the fourth.
pub fn resize_decoded(image: &DynamicImage, width: u32, height: u32) -> RgbaImage {
    match image {
        DynamicImage::ImageRgb8(photo) => {
            let mut resized = RgbImage::new(width, height);
            resample_into::<U8x3>(
                (photo, photo.dimensions()),
                (&mut resized, (width, height)),
                ResizeOptions::new(),
            );
            resized.convert()
        }
        DynamicImage::ImageRgba8(pixels) => resize(pixels, width, height),
        other => resize(&other.to_rgba8(), width, height),
    }
}

/// Fills the size exactly, cutting equally from the two sides that stick out.
pub fn cover(image: &RgbaImage, width: u32, height: u32) -> RgbaImage {
    resample(image, width, height, ResizeOptions::new().fit_into_destination(None))
}

/// No side longer than `edge`, and never enlarged.
pub fn shrink(image: &RgbaImage, edge: u32) -> Cow<'_, RgbaImage> {
    let longest = image.width().max(image.height());
    if longest <= edge {
        return Cow::Borrowed(image);
    }
    let side = |length: u32| (f64::from(length) * f64::from(edge) / f64::from(longest)).round() as u32;
    Cow::Owned(resize(image, side(image.width()), side(image.height())))
}

/// Whatever sticks out is left off.
pub fn crop<P: Pixel<Subpixel = u8>>(
    image: &ImageBuffer<P, Vec<u8>>,
    [x, y, width, height]: Region,
) -> ImageBuffer<P, Vec<u8>> {
    let (x, y) = (x.min(image.width()), y.min(image.height()));
    let (width, height) = (width.min(image.width() - x), height.min(image.height() - y));
    let bytes = |pixels: u32| pixels as usize * usize::from(P::CHANNEL_COUNT);
    // `image` crops a pixel at a time.
    let rows: Vec<&[u8]> = (y..y + height)
        .map(|row| &image.as_raw()[row as usize * bytes(image.width()) + bytes(x)..][..bytes(width)])
        .collect();
    ImageBuffer::from_raw(width, height, rows.concat()).expect("the rows fill the picture")
}

/// The picture at a place on a larger canvas, its edges drawn out to fill the margins.
pub(crate) fn padded(image: &RgbaImage, [left, top]: [u32; 2], canvas: (u32, u32)) -> RgbaImage {
    let (width, height) = image.dimensions();
    RgbaImage::from_fn(canvas.0, canvas.1, |x, y| {
        *image.get_pixel(x.saturating_sub(left).min(width - 1), y.saturating_sub(top).min(height - 1))
    })
}

/// Where a picture lies on a canvas of other proportions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Frame {
    pub canvas: (u32, u32),
    pub inner: Region,
}

impl Frame {
    pub fn new((width, height): (u32, u32), canvas: (u32, u32)) -> Self {
        let scale = (f64::from(canvas.0) / f64::from(width)).min(f64::from(canvas.1) / f64::from(height));
        let side = |length: u32, most: u32| ((f64::from(length) * scale).round() as u32).clamp(1, most);
        let (width, height) = (side(width, canvas.0), side(height, canvas.1));
        Self { canvas, inner: [(canvas.0 - width) / 2, (canvas.1 - height) / 2, width, height] }
    }

    /// One part of a picture on the canvas, its edges drawn out to fill the margins.
    pub fn place(&self, image: &RgbaImage, part: Region) -> RgbaImage {
        let [left, top, width, height] = self.inner;
        padded(&resize_part(image, part.map(f64::from), (width, height)), [left, top], self.canvas)
    }

    /// The picture back off a repainted canvas, whatever size that came back in.
    pub fn lift(&self, canvas: &RgbaImage, (width, height): (u32, u32)) -> RgbaImage {
        resize(&crop(&cover(canvas, self.canvas.0, self.canvas.1), self.inner), width, height)
    }
}

/// Fills the size exactly and cuts nothing: the margins take the picture's own edges, blurred unless they are plain.
pub fn contain(image: &RgbaImage, width: u32, height: u32) -> RgbaImage {
    let frame = Frame::new(image.dimensions(), (width, height));
    let sharp = frame.place(image, [0, 0, image.width(), image.height()]);
    // A plain border simply runs on.
    let [left, top, across, down] = frame.inner;
    let edge = |x: u32, y: u32| *sharp.get_pixel(x, y);
    let steps = (1..across)
        .filter(|_| down < height)
        .flat_map(|x| [top, top + down - 1].map(|y| (edge(left + x - 1, y), edge(left + x, y))));
    let mut steps = steps.chain(
        (1..down)
            .filter(|_| across < width)
            .flat_map(|y| [left, left + across - 1].map(|x| (edge(x, top + y - 1), edge(x, top + y)))),
    );
    if steps.by_ref().filter(|(a, b)| crate::blend::apart(*a, *b) > 3).nth(12).is_none() {
        return sharp;
    }
    let mut canvas = resize(&resize(&sharp, 12, 12), width, height);
    crate::replace(&mut canvas, &crop(&sharp, frame.inner), frame.inner[0].into(), frame.inner[1].into());
    canvas
}
