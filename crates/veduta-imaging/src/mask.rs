//! The part of a picture that an edit may change, and measurements of pixels.

use image::{DynamicImage, GrayImage, Luma, Rgba, RgbaImage};

use crate::{Error, Frame, Region, blend, decode, encode, fit};

const OPEN: u8 = 255;

/// White where the picture may change, black elsewhere.
#[derive(Debug, Clone, PartialEq)]
pub struct Mask(pub(crate) GrayImage);

impl Mask {
    pub fn from_fn((width, height): (u32, u32), is_open: impl Fn(u32, u32) -> bool) -> Self {
        Self(GrayImage::from_fn(width, height, |x, y| Luma([if is_open(x, y) { OPEN } else { 0 }])))
    }

    fn of_levels(mut levels: GrayImage, least_open: u8) -> Self {
        levels.iter_mut().for_each(|level| *level = if *level >= least_open { OPEN } else { 0 });
        Self(levels)
    }

    pub fn of_region((width, height): (u32, u32), [left, top, across, down]: Region) -> Self {
        let mut levels = GrayImage::new(width, height);
        let columns = left.min(width) as usize..left.saturating_add(across).min(width) as usize;
        for row in levels.chunks_exact_mut(width as usize).skip(top as usize).take(down as usize) {
            row[columns.clone()].fill(OPEN);
        }
        Self(levels)
    }

    /// A user's mask. If it has transparency, what is transparent changes; otherwise what is white does.
    pub fn read(file: &[u8], size: (u32, u32)) -> Result<Self, Error> {
        let mask = match decode::in_own_channels(file)? {
            DynamicImage::ImageLuma8(levels) => Self::of_levels(levels, 128),
            coloured => {
                let image = coloured.into_rgba8();
                let by_alpha = !is_opaque(&image) && image.pixels().any(|pixel| pixel[3] < 128);
                Self::from_fn(image.dimensions(), |x, y| match image.get_pixel(x, y).0 {
                    [.., alpha] if by_alpha => alpha < 128,
                    [red, green, blue, _] => u32::from(red) + u32::from(green) + u32::from(blue) >= 384,
                })
            }
        };
        if mask.0.dimensions() != size {
            let ((width, height), (across, down)) = (mask.0.dimensions(), size);
            return Err(Error::Mask(format!(
                "it is {width}x{height} and the picture is {across}x{down}; make them the same size"
            )));
        }
        match mask.bounds() {
            Some(_) => Ok(mask),
            None => Err(Error::Mask(
                "it lets nothing change; paint the part to edit white, or erase it to transparent".into(),
            )),
        }
    }

    /// A file that [`Self::read`] reads.
    pub fn png(&self) -> Vec<u8> {
        encode::grey_png(&self.0)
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
            self.0.chunks_exact(self.0.width().max(1) as usize).enumerate().filter_map(|(y, row)| {
                Some([memchr::memchr(OPEN, row)?, y, memchr::memrchr(OPEN, row)?, y].map(|at| at as u32))
            });
        let first = open.next()?;
        let [left, top, right, bottom] =
            open.fold(first, |a, b| [a[0].min(b[0]), a[1], a[2].max(b[2]), b[3]]);
        Some([left, top, right - left + 1, bottom - top + 1])
    }

    pub fn crop(&self, region: Region) -> Self {
        Self(fit::crop(&self.0, region))
    }

    /// A pixel that is partly open stays open.
    pub fn resized(&self, size: (u32, u32)) -> Self {
        Self::of_levels(fit::resize_grey(&self.0, size), 33)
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
        let mut canvas = GrayImage::new(frame.canvas.0, frame.canvas.1);
        crate::replace(&mut canvas, &self.resized((width, height)).0, left.into(), top.into());
        Self(canvas)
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

    /// Checksums of a picture of the mask's size: inside the mask, and outside it. They show a change with no copy kept.
    pub fn checksums(&self, image: &RgbaImage) -> [u32; 2] {
        let mut sums = [OPEN, 0].map(|_| crc32fast::Hasher::new());
        let (mut levels, mut pixels) = (&self.0.as_raw()[..], &image.as_raw()[..]);
        while let Some(&level) = levels.first() {
            let run = memchr::memchr(!level, levels).unwrap_or(levels.len());
            sums[usize::from(level != OPEN)].update(&pixels[..4 * run]);
            (levels, pixels) = (&levels[run..], &pixels[4 * run..]);
        }
        sums.map(crc32fast::Hasher::finalize)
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
    !is_opaque(image) && pixels.iter().filter(|pixel| pixel[3] < 16).count() * 50 >= pixels.len()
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
