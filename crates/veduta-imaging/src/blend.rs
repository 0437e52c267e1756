use image::{Rgba, RgbaImage};

use crate::{Mask, Region};

/// How far a painter strays from a colour that it means to copy.
const NOISE: u8 = 14;

fn mix(from: u8, to: u8, weight: f32) -> u8 {
    (f32::from(from) + (f32::from(to) - f32::from(from)) * weight).round() as u8
}

pub fn flatten(image: &RgbaImage, ground: [u8; 3]) -> RgbaImage {
    let mut flat = image.clone();
    for pixel in flat.pixels_mut().filter(|pixel| pixel[3] < 255) {
        let over = |channel: usize| mix(ground[channel], pixel[channel], f32::from(pixel[3]) / 255.0);
        *pixel = Rgba([over(0), over(1), over(2), 255]);
    }
    flat
}

/// A painting with the painter's tint taken out, as judged outside the mask.
pub fn untinted(source: &RgbaImage, mut painted: RgbaImage, mask: &Mask) -> RgbaImage {
    let tones: [[u8; 256]; 3] = [0, 1, 2].map(|channel| {
        let (gain, offset) = tone(source, &painted, mask, channel).unwrap_or((1.0, 0.0));
        std::array::from_fn(|level| (level as f32 * gain + offset).round() as u8)
    });
    for pixel in painted.pixels_mut() {
        for (level, tone) in pixel.0.iter_mut().zip(&tones) {
            *level = tone[usize::from(*level)];
        }
    }
    painted
}

/// Puts the open part of `patch` on `canvas`. A `soft` seam is blended inside the mask, so no pixel outside it changes.
pub fn paste(canvas: &mut RgbaImage, [left, top, ..]: Region, patch: &RgbaImage, mask: &Mask, soft: bool) {
    let [.., across, down] = mask.bounds().unwrap_or_default();
    let feather = if soft { (across.min(down) / 24).clamp(1, 16) as f32 } else { 1.0 };
    for ((x, y, new), depth) in patch.enumerate_pixels().zip(depths(mask)).filter(|(_, depth)| *depth > 0) {
        let (pixel, weight) =
            (canvas.get_pixel_mut(left + x, top + y), (f32::from(depth) / feather).min(1.0));
        *pixel = if weight < 1.0 {
            Rgba(std::array::from_fn(|channel| mix(pixel[channel], new[channel], weight)))
        } else {
            *new
        };
    }
}

/// Lays `patch` on `canvas` by its transparency. Whatever sticks out is left off.
pub fn lay_over(canvas: &mut RgbaImage, [left, top, ..]: Region, patch: &RgbaImage) {
    for (x, y, new) in patch.enumerate_pixels().filter(|(.., new)| new[3] > 0) {
        let Some(old) = canvas.get_pixel_mut_checked(left + x, top + y) else { continue };
        let (own, under) = (f32::from(new[3]), f32::from(old[3]) * f32::from(255 - new[3]) / 255.0);
        let level = |channel| {
            if channel == 3 {
                (own + under).round() as u8
            } else {
                mix(old[channel], new[channel], own / (own + under))
            }
        };
        *old = Rgba(std::array::from_fn(level));
    }
}

/// Puts an opaque `ground` under pixels of the same size, whose colours are multiplied by their alpha.
pub fn underlay(premultiplied: &mut [u8], ground: &RgbaImage) {
    for (own, under) in premultiplied.as_chunks_mut::<4>().0.iter_mut().zip(ground.as_chunks::<4>().0) {
        match u16::from(255 - own[3]) {
            0 => {}
            255 => *own = *under,
            rest => {
                let shown = |at: usize| ((u16::from(under[at]) * rest + 127) / 255) as u8;
                *own = std::array::from_fn(|at| own[at].saturating_add(shown(at)));
            }
        }
    }
}

pub(crate) fn apart(a: Rgba<u8>, b: Rgba<u8>) -> u8 {
    (0..4).map(|channel| a[channel].abs_diff(b[channel])).max().unwrap_or(0)
}

/// The middle level of each channel.
pub(crate) fn median(pixels: &[Rgba<u8>]) -> Option<Rgba<u8>> {
    let middle = |channel: usize| {
        let mut levels: Vec<u8> = pixels.iter().map(|pixel| pixel[channel]).collect();
        *levels.select_nth_unstable(pixels.len() / 2).1
    };
    (!pixels.is_empty()).then(|| Rgba(std::array::from_fn(middle)))
}

/// A patch that was painted on `then`, as it would be on `now`: what its painter only copied is taken from `now`.
/// It also gives how many pixels differ between the two and are painted over.
pub fn see_through(
    mut patch: RgbaImage,
    then: &RgbaImage,
    now: &RgbaImage,
    mask: &Mask,
) -> (RgbaImage, usize) {
    let changed = Mask::from_fn(patch.dimensions(), |x, y| then.get_pixel(x, y) != now.get_pixel(x, y));
    let mut hidden = 0;
    for (x, y, own) in
        patch.enumerate_pixels_mut().filter(|(x, y, _)| mask.is_open(*x, *y) && changed.is_open(*x, *y))
    {
        // A copy is a little blurred or shifted, so at an edge it lies between its neighbours.
        let near = [(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)].map(|(dx, dy)| {
            *then
                .get_pixel_checked(x.wrapping_add_signed(dx), y.wrapping_add_signed(dy))
                .unwrap_or(then.get_pixel(x, y))
        });
        let is_copied = (0..4).all(|channel| {
            let levels = || near.iter().map(|pixel| pixel[channel]);
            levels().any(|level| level.saturating_sub(NOISE) <= own[channel])
                && levels().any(|level| own[channel] <= level.saturating_add(NOISE))
        });
        if is_copied {
            *own = *now.get_pixel(x, y);
        } else {
            hidden += usize::from(apart(*then.get_pixel(x, y), *now.get_pixel(x, y)) > NOISE);
        }
    }
    (patch, hidden)
}

/// A painter with no transparency puts a cut-out on some flat colour. This takes that colour off again, and keeps
/// what was painted on it.
pub fn keep_transparency(source: &RgbaImage, mut painted: RgbaImage) -> RgbaImage {
    if crate::is_opaque(source) || !crate::is_opaque(&painted) {
        return painted;
    }
    let behind: Vec<Rgba<u8>> =
        source.pixels().zip(painted.pixels()).filter(|(old, _)| old[3] < 16).map(|(_, new)| *new).collect();
    let is_flat = |matte: &Rgba<u8>| {
        behind.iter().filter(|own| apart(**own, *matte) <= NOISE).count() * 2 > behind.len()
    };
    let matte = median(&behind).filter(is_flat);
    for (old, new) in source.pixels().zip(painted.pixels_mut()).filter(|(old, _)| old[3] < 255) {
        let share = f32::from(old[3]) / 255.0;
        let expected = |matte: Rgba<u8>| {
            Rgba(std::array::from_fn(|at| if at == 3 { 255 } else { mix(matte[at], old[at], share) }))
        };
        match matte.map(|matte| apart(*new, expected(matte))) {
            Some(off) if off <= NOISE => *new = *old,
            Some(_) if old[3] < 16 => {}
            _ => new[3] = old[3],
        }
    }
    painted
}

/// Each pixel's distance from the nearest closed one, up to 255. The picture's border is no seam.
pub(crate) fn depths(mask: &Mask) -> Vec<u8> {
    let width = mask.0.width() as usize;
    let mut depths = mask.0.as_raw().clone();
    for _ in 0..2 {
        let mut above: &[u8] = &[];
        for row in depths.chunks_exact_mut(width.max(1)) {
            row.iter_mut().zip(above).for_each(|(own, above)| *own = above.saturating_add(1).min(*own));
            let mut left = u8::MAX;
            for own in &mut *row {
                left = left.saturating_add(1).min(*own);
                *own = left;
            }
            above = row;
        }
        depths.reverse();
    }
    depths
}

/// The gain and offset that bring one channel of the painting back to the source's, judged outside the mask.
fn tone(source: &RgbaImage, painted: &RgbaImage, mask: &Mask, channel: usize) -> Option<(f32, f32)> {
    let step = (mask.0.len() / 50_000) | 1;
    let kept = (0..mask.0.len()).step_by(step).filter(|at| mask.0.as_raw()[*at] < 128);
    let level = |image: &RgbaImage, at: usize| f32::from(image.as_raw()[4 * at + channel]);
    let pairs: Vec<(f32, f32)> = kept.map(|at| (level(source, at), level(painted, at))).collect();
    // Medians, since a painter also changes things outside the mask.
    let median = |mut values: Vec<f32>| {
        let middle = values.len() / 2;
        (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f32::total_cmp).1)
    };
    let far_apart = pairs
        .iter()
        .zip(pairs.iter().cycle().skip(pairs.len() / 3 + 1))
        .filter(|(a, b)| (a.1 - b.1).abs() > 60.0);
    let gain = median(far_apart.map(|(a, b)| (a.0 - b.0) / (a.1 - b.1)).collect())
        .filter(|gain| (0.7..1.5).contains(gain))
        .unwrap_or(1.0);
    let offset = median(pairs.iter().map(|(old, new)| old - gain * new).collect())?;
    // Past this it is another picture, not a tint.
    ((128.0 * gain + offset - 128.0).abs() <= 48.0).then_some((gain, offset))
}
