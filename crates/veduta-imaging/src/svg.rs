use std::sync::{Arc, LazyLock};

use image::RgbaImage;
use resvg::{tiny_skia, usvg};

use crate::{Error, damaged};

const EDGE: f32 = 1024.0;
const MAX_BYTES: usize = 20 * 1024 * 1024;

static FONTS: LazyLock<Arc<usvg::fontdb::Database>> = LazyLock::new(|| {
    let mut fonts = usvg::fontdb::Database::new();
    fonts.load_font_data(dejavu::sans::regular().to_vec());
    fonts.load_system_fonts();
    fonts.set_serif_family("DejaVu Sans");
    fonts.set_sans_serif_family("DejaVu Sans");
    Arc::new(fonts)
});

/// The picture's pixels, and an SVG of it that needs no other file and no font.
pub fn read(bytes: &[u8]) -> Result<(RgbaImage, Vec<u8>), Error> {
    if bytes.len() > MAX_BYTES {
        return Err(damaged("an SVG may be at most 20 MB"));
    }
    let mut options = usvg::Options::default();
    // An SVG from a page must not pull a local file into the picture.
    options.image_href_resolver.resolve_string = Box::new(|_, _| None);
    if bytes.windows(5).any(|tag| tag == b"<text") {
        options.fontdb = FONTS.clone();
    }
    let tree = usvg::Tree::from_data(bytes, &options).map_err(damaged)?;
    let scale = EDGE / tree.size().width().max(tree.size().height());
    let side = |length: f32| (length * scale).round().max(1.0) as u32;
    let (width, height) = (side(tree.size().width()), side(tree.size().height()));
    let mut canvas = tiny_skia::Pixmap::new(width, height).ok_or(Error::TooLarge)?;
    let fill = tiny_skia::Transform::from_scale(
        width as f32 / tree.size().width(),
        height as f32 / tree.size().height(),
    );
    resvg::render(&tree, fill, &mut canvas.as_mut());
    let image = RgbaImage::from_raw(width, height, canvas.take_demultiplied()).ok_or(Error::TooLarge)?;
    Ok((image, tree.to_string(&usvg::WriteOptions::default()).into_bytes()))
}
