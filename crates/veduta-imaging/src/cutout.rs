//! A product or a logo by itself, and the shadow that sets it on a surface.

use image::{Rgba, RgbaImage, imageops};

use crate::blend::{apart, depths, median};
use crate::{Mask, crop, is_cutout, lay_over};

/// How far a plain ground strays from its colour, and from one pixel to the next.
const GROUND: u8 = 40;
const STEP: u8 = 5;
/// Where the thing's own colour is sure to start, in pixels from its edge.
const RIM: u8 = 2;

/// Without its transparent margins.
pub fn trimmed(image: &RgbaImage) -> Option<RgbaImage> {
    Some(crop(image, Mask::from_fn(image.dimensions(), |x, y| image.get_pixel(x, y)[3] > 8).bounds()?))
}

/// The picture with only the open part of `mask` left.
pub fn cut_by_mask(mut image: RgbaImage, mask: &Mask) -> RgbaImage {
    for (pixel, depth) in image.pixels_mut().zip(depths(mask)).filter(|(_, depth)| *depth < RIM) {
        pixel[3] = pixel[3].min(depth * 160);
    }
    image
}

/// The thing in a picture, by its own transparency or else off a plain ground. None if its ground is not plain.
///
/// A `logo` also loses the ground inside its letters. A product keeps a white label on a white ground.
pub fn cut_out(image: &RgbaImage, is_logo: bool) -> Option<RgbaImage> {
    if is_cutout(image) {
        return Some(image.clone());
    }
    let (width, height) = image.dimensions();
    let mut reached: Vec<(u32, u32)> = (0..width)
        .flat_map(|x| [(x, 0), (x, height - 1)])
        .chain((0..height).flat_map(|y| [(0, y), (width - 1, y)]))
        .collect();
    let border: Vec<Rgba<u8>> = reached.iter().map(|(x, y)| *image.get_pixel(*x, *y)).collect();
    let ground = median(&border)?;
    let is_ground = |x: u32, y: u32| apart(*image.get_pixel(x, y), ground) <= GROUND;
    reached.retain(|(x, y)| is_ground(*x, *y));
    (reached.len() * 10 >= border.len() * 9).then_some(())?;
    let mut thing = Mask::from_fn((width, height), |x, y| !is_logo || !is_ground(x, y));
    // The ground ends at the first step in colour, so a pale thing on white keeps its body.
    while let Some((x, y)) = reached.pop() {
        thing.0.get_pixel_mut(x, y)[0] = 0;
        for (across, down) in [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)] {
            let Some(next) = image.get_pixel_checked(across, down) else { continue };
            if thing.is_open(across, down)
                && is_ground(across, down)
                && apart(*next, *image.get_pixel(x, y)) <= STEP
            {
                thing.0.get_pixel_mut(across, down)[0] = 0;
                reached.push((across, down));
            }
        }
    }
    let (mut cut, depths) = (image.clone(), depths(&thing));
    let depth = |x: u32, y: u32| depths[(y * width + x) as usize];
    for (x, y, pixel) in cut.enumerate_pixels_mut().filter(|(x, y, _)| depth(*x, *y) <= RIM) {
        // At the rim, the ground is mixed in. The fullest colour nearby shows by how much.
        let near = (y.saturating_sub(2)..height.min(y + 3))
            .flat_map(|y| (x.saturating_sub(2)..width.min(x + 3)).map(move |x| (x, y)));
        let full =
            near.map(|(x, y)| *image.get_pixel(x, y)).max_by_key(|own| apart(*own, ground)).unwrap_or(*pixel);
        let share = f32::from(apart(*pixel, ground)) / f32::from(apart(full, ground).max(12));
        *pixel = Rgba([full[0], full[1], full[2], if depth(x, y) == 0 { 0 } else { (255.0 * share) as u8 }]);
    }
    let share = depths.iter().filter(|depth| **depth > 0).count() as f64 / depths.len() as f64;
    (0.005..0.97).contains(&share).then_some(cut)
}

/// A cut-out that stands on its shadow, with the margin that the shadow adds on the left, right and below.
pub fn with_shadow(thing: &RgbaImage) -> (RgbaImage, u32) {
    let (width, height) = thing.dimensions();
    let margin = (width.max(height) / 8).max(4);
    let mut whole = RgbaImage::new(width + 2 * margin, height + margin);
    let foot = Mask::from_fn((width, height), |x, y| y * 20 >= height * 19 && thing.get_pixel(x, y)[3] > 128)
        .bounds();
    let [left, _, across, _] = foot.unwrap_or([0, 0, width, 0]);
    // A wide faint one from the light around, and a tight dark one where it touches.
    for (spread, depth, darkness) in [(1.2, 0.45, 95.0), (0.35, 0.14, 170.0)] {
        let (radius, middle) = (
            across as f32 / 2.0 + spread * margin as f32 * 0.8,
            (margin + left) as f32 + across as f32 / 2.0,
        );
        let shadow = RgbaImage::from_fn(whole.width(), 2 * margin, |x, y| {
            let off = ((x as f32 - middle) / radius).powi(2)
                + ((y as f32 - 0.94 * margin as f32) / (depth * margin as f32)).powi(2);
            Rgba([0, 0, 0, (darkness * (1.0 - off).max(0.0).powf(1.3)) as u8])
        });
        let shadow =
            imageops::crop_imm(&shadow, 0, margin.saturating_sub(height), u32::MAX, u32::MAX).to_image();
        lay_over(&mut whole, [0, height.saturating_sub(margin), 0, 0], &shadow);
    }
    lay_over(&mut whole, [margin, 0, 0, 0], thing);
    (whole, margin)
}
