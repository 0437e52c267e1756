//! The part of a picture that an edit may change, and measurements of pixels.

use image::{GrayImage, Luma, Rgba, RgbaImage, imageops};

use crate::{Error, Frame, Region, blend, fit};

/// White where the picture may change, black elsewhere.
#[derive(Debug, Clone, PartialEq)]
pub struct Mask(pub(crate) GrayImage);

impl Mask {
    pub fn from_fn((width, height): (u32, u32), is_open: impl Fn(u32, u32) -> bool) -> Self {
        Self(GrayImage::from_fn(width, height, |x, y| Luma([if is_open(x, y) { 255 } else { 0 }])))
    }

    pub fn of_region(size: (u32, u32), [left, top, across, down]: Region) -> Self {
        Self::from_fn(size, |x, y| {
            (left..left.saturating_add(across)).contains(&x) && (top..top.saturating_add(down)).contains(&y)
        })
    }

    /// A user's mask. If it has transparency, what is transparent changes; otherwise what is white does.
    pub fn read(image: &RgbaImage, size: (u32, u32)) -> Result<Self, Error> {
        if image.dimensions() != size {
            let ((width, height), (across, down)) = (image.dimensions(), size);
            return Err(Error::Mask(format!(
                "it is {width}x{height} and the picture is {across}x{down}; make them the same size"
            )));
        }
        let by_alpha = image.pixels().any(|pixel| pixel[3] < 128);
        let open = |pixel: &Rgba<u8>| {
            if by_alpha {
                pixel[3] < 128
            } else {
                pixel.0[..3].iter().map(|c| u32::from(*c)).sum::<u32>() >= 384
            }
        };
        let mask = Self::from_fn(size, |x, y| open(image.get_pixel(x, y)));
        match mask.bounds() {
            Some(_) => Ok(mask),
            None => Err(Error::Mask(
                "it lets nothing change; paint the part to edit white, or erase it to transparent".into(),
            )),
        }
    }

    pub fn is_open(&self, x: u32, y: u32) -> bool {
        self.0.get_pixel(x, y)[0] >= 128
    }

    /// Only what both allow.
    pub fn and(mut self, other: &Self) -> Self {
        self.0.iter_mut().zip(other.0.iter()).for_each(|(ours, theirs)| *ours &= theirs);
        self
    }

    pub fn bounds(&self) -> Option<Region> {
        let mut open =
            self.0.enumerate_pixels().filter(|(.., pixel)| pixel[0] >= 128).map(|(x, y, _)| [x, y, x, y]);
        let first = open.next()?;
        let [left, top, right, bottom] =
            open.fold(first, |a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])]);
        Some([left, top, right - left + 1, bottom - top + 1])
    }

    pub fn crop(&self, [x, y, width, height]: Region) -> Self {
        Self(imageops::crop_imm(&self.0, x, y, width, height).to_image())
    }

    /// The mask of a page, on a picture of `size` that lies at `place` there: its left, top, right and bottom.
    pub fn lifted(&self, [left, top, right, bottom]: [f64; 4], size: (u32, u32)) -> Self {
        let on_page = |at: u32, side: u32, from: f64, to: f64| {
            (from + (f64::from(at) + 0.5) / f64::from(side) * (to - from)).floor() as i64 as u32
        };
        Self::from_fn(size, |x, y| {
            self.0
                .get_pixel_checked(on_page(x, size.0, left, right), on_page(y, size.1, top, bottom))
                .is_some_and(|own| own[0] >= 128)
        })
    }

    /// The mask as it lies on a painter's canvas, with the margins closed.
    pub fn placed(&self, frame: &Frame) -> Self {
        let [left, top, width, height] = frame.inner;
        let inner = fit::resize(&self.white_on_black(), width, height);
        Self(GrayImage::from_fn(frame.canvas.0, frame.canvas.1, |x, y| {
            let open = inner
                .get_pixel_checked(x.wrapping_sub(left), y.wrapping_sub(top))
                .is_some_and(|pixel| pixel[0] > 32);
            Luma([if open { 255 } else { 0 }])
        }))
    }

    pub fn white_on_black(&self) -> RgbaImage {
        self.paint(Rgba([255; 4]), Rgba([0, 0, 0, 255]))
    }

    /// The hole is also white, so a server that reads brightness and not alpha finds the same one.
    pub fn transparent_hole(&self) -> RgbaImage {
        self.paint(Rgba([255, 255, 255, 0]), Rgba([0, 0, 0, 255]))
    }

    fn paint(&self, open: Rgba<u8>, closed: Rgba<u8>) -> RgbaImage {
        RgbaImage::from_fn(
            self.0.width(),
            self.0.height(),
            |x, y| if self.is_open(x, y) { open } else { closed },
        )
    }

    /// The picture with the part that may change tinted red.
    pub fn preview(&self, image: &RgbaImage) -> RgbaImage {
        let mut shown = blend::flatten(image, [255; 3]);
        for (pixel, open) in shown.pixels_mut().zip(self.0.iter()) {
            if *open >= 128 {
                *pixel = Rgba([pixel[0] / 2 + 127, pixel[1] / 2, pixel[2] / 2, 255]);
            }
        }
        shown
    }

    /// How many pixels differ between two pictures of the mask's size: inside it, and outside it.
    pub fn changes(&self, before: &RgbaImage, after: &RgbaImage) -> (usize, usize) {
        let changed = before.pixels().zip(after.pixels()).zip(self.0.iter()).filter(|((a, b), _)| a != b);
        changed.fold(
            (0, 0),
            |(inside, outside), (_, open)| {
                if *open >= 128 { (inside + 1, outside) } else { (inside, outside + 1) }
            },
        )
    }
}

/// Of pixels with four channels. Each is read as one word, which lets the loop run in SIMD.
pub fn is_opaque(pixels: &[u8]) -> bool {
    pixels.as_chunks::<4>().0.iter().fold(u32::MAX, |all, pixel| all & u32::from_le_bytes(*pixel)) >> 24
        == 255
}

/// Whether it has a shape of its own: at least 2% of it is transparent.
pub fn is_cutout(image: &RgbaImage) -> bool {
    let pixels = image.as_chunks::<4>().0;
    pixels.iter().filter(|pixel| pixel[3] < 16).count() * 50 >= pixels.len()
}

/// The one grey of these pixels, from 0 for black to 255 for white or transparent. None if they show anything.
pub fn blank_tone<'a>(pixels: impl IntoIterator<Item = &'a image::Rgba<u8>>) -> Option<u8> {
    // What compression and dithering leave on a flat ground.
    const NOISE: u8 = 10;
    let (mut darkest, mut lightest) = (255, 0);
    for level in pixels
        .into_iter()
        .flat_map(|pixel| if pixel[3] < 16 { [255; 3] } else { [pixel[0], pixel[1], pixel[2]] })
    {
        (darkest, lightest) = (level.min(darkest), level.max(lightest));
        if lightest - darkest > NOISE {
            return None;
        }
    }
    (darkest <= lightest).then(|| darkest.midpoint(lightest))
}

/// From 0 to 1: how alike two pictures look as thumbnails. Copies in another size or format score above 0.98.
pub fn likeness(a: &RgbaImage, b: &RgbaImage) -> f64 {
    let [a, b] = [a, b].map(|image| blend::flatten(&fit::resize(image, 32, 32), [255; 3]));
    let squares: f64 = a.iter().zip(b.iter()).map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2)).sum();
    1.0 - (squares / (32.0 * 32.0 * 3.0)).sqrt() / 255.0
}

/// The diameter of the largest solid disc around a cut-out's middle, as a share of its width. Rings and rays lie outside it.
pub fn disc_share(image: &RgbaImage) -> f64 {
    let (across, down) = (f64::from(image.width()) / 2.0, f64::from(image.height()) / 2.0);
    let clear = image.enumerate_pixels().filter(|(.., pixel)| pixel[3] < 200);
    let distances = clear.map(|(x, y, _)| (f64::from(x) + 0.5 - across).hypot(f64::from(y) + 0.5 - down));
    distances.fold(across.min(down), f64::min) / across
}
