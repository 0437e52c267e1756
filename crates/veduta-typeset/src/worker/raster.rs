//! From a laid-out page to pixels.

use typst::foundations::{Bytes, Smart};
use typst::layout::{Abs, Frame, FrameItem, Size, Transform};
use typst::visualize::{Image, ImageKind, PixelEncoding, PixelFormat, RasterImage};
use typst_layout::Page;
use veduta_imaging::RgbaImage;

pub fn render(page: &Page, scale: f64) -> Result<RgbaImage, String> {
    let mut page = page.clone();
    let ground = take_ground(&mut page, scale);
    fit_pictures(&mut page.frame, scale);
    let mut canvas = typst_render::render(
        &page,
        &typst_render::RenderOptions { pixel_per_pt: scale.into(), ..Default::default() },
    );
    if let Some(ground) = ground.as_ref().and_then(|ground| ground.dynamic().as_rgba8()) {
        veduta_imaging::underlay(canvas.data_mut(), ground);
    }
    let (width, height) = (canvas.width(), canvas.height());
    let opaque = veduta_imaging::is_opaque(canvas.data());
    let pixels = if opaque { canvas.take() } else { canvas.take_demultiplied() };
    RgbaImage::from_raw(width, height, pixels).ok_or_else(|| "the page has no pixels".into())
}

/// Takes off the page an opaque painting that lies under all of it, pixel for pixel. The renderer would copy it
/// to a texture first, and then sample that.
fn take_ground(page: &mut Page, scale: f64) -> Option<RasterImage> {
    let whole = page.frame.size();
    let sides = [whole.x, whole.y].map(|side| (side.to_pt() * scale).round() as u32);
    let ground = take_lowest(&mut page.frame, whole, &|raster| {
        [raster.width(), raster.height()] == sides
            && raster.dynamic().as_rgba8().is_some_and(|pixels| veduta_imaging::is_opaque(pixels))
    })?;
    page.fill = Smart::Custom(None);
    Some(ground)
}

/// The first thing that a frame draws, if it is a picture that fills `whole` and suits.
fn take_lowest(frame: &mut Frame, whole: Size, suits: &dyn Fn(&RasterImage) -> bool) -> Option<RasterImage> {
    let fills = |size: Size| size.x.approx_eq(whole.x) && size.y.approx_eq(whole.y);
    let lowest = frame.items().position(|(_, item)| !matches!(item, FrameItem::Tag(_)))?;
    frame.items().nth(lowest).filter(|(at, _)| at.x.approx_empty() && at.y.approx_empty())?;
    let (mut places, mut taken) = (0.., None);
    frame.retain(|item| match item {
        _ if places.next() != Some(lowest) => true,
        FrameItem::Group(group) if group.transform.is_identity() && group.clip.is_none() => {
            taken = take_lowest(&mut group.frame, whole, suits);
            true
        }
        FrameItem::Image(image, size, _) => match image.kind() {
            ImageKind::Raster(raster) if fills(*size) && suits(raster) => {
                taken = Some(raster.clone());
                false
            }
            _ => true,
        },
        _ => true,
    });
    taken
}

/// Resizes each photo to the size that the renderer will ask for. Its own resampling takes most of a render.
fn fit_pictures(frame: &mut Frame, scale: f64) {
    let upright = |transform: Transform| {
        // A mirror keeps sizes too.
        Transform { sx: transform.sx.abs(), tx: Abs::zero(), ty: Abs::zero(), ..transform }
            == Transform::identity()
    };
    frame.retain(|item| {
        match item {
            FrameItem::Group(group) if upright(group.transform) => fit_pictures(&mut group.frame, scale),
            FrameItem::Image(image, size, _) => {
                *image = fitted(image, *size, scale).unwrap_or_else(|| image.clone())
            }
            _ => {}
        }
        true
    });
}

fn fitted(image: &Image, size: Size, scale: f64) -> Option<Image> {
    let ImageKind::Raster(raster) = image.kind() else { return None };
    // The renderer's own arithmetic. It derives the size from the picture's proportions, which rounding has just changed.
    let wanted = |(width, height): (u32, u32)| {
        let aspect = width as f32 / height as f32;
        let across = (scale as f32 * (size.x.to_pt() as f32).max(aspect * size.y.to_pt() as f32)).ceil();
        (across as u32, (across / aspect).ceil() as u32)
    };
    let first = wanted((raster.width(), raster.height()));
    let near = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(x, y)| (first.0 + x, first.1 + y));
    let (width, height) = near.into_iter().find(|size| wanted(*size) == *size).unwrap_or(first);
    if (width, height) == (raster.width(), raster.height())
        || u64::from(width) * u64::from(height) > veduta_imaging::MAX_PIXELS
    {
        return None;
    }
    let pixels = veduta_imaging::resize_decoded(raster.dynamic(), width, height).into_raw();
    let format = PixelFormat { encoding: PixelEncoding::Rgba8, width, height };
    RasterImage::plain(Bytes::new(pixels), format).ok().map(Image::plain)
}
