//! Lines as a reader of text likes them: black on white, level, and of one height.

use std::io::Cursor;

use tiff::encoder::{TiffEncoder, colortype::Gray8};
use veduta_imaging::RgbaImage;

use crate::Line;
use crate::ink::Ink;

const MARGIN: i32 = 10;
/// Tesseract takes no wider page.
const WIDEST: i32 = 30_000;

/// A TIFF file with a page for each line, whose ink is `height` pixels high.
pub fn strips(image: &RgbaImage, lines: &[Line], height: u32) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut pages = TiffEncoder::new(&mut file).expect("a file in memory is written");
    for line in lines {
        let ink = Ink::of(image, line, 0);
        let (coverage, _) = ink.level(ink.all());
        let (top, bottom) = coverage.extent(false).unwrap_or((0.0, height as f32));
        let scale = height as f32 / (bottom - top).max(4.0);
        let size =
            (((coverage.width as f32 * scale) as i32 + 2 * MARGIN).min(WIDEST), height as i32 + 2 * MARGIN);
        let margin = MARGIN as f32 / scale;
        let strip = coverage.scaled((-margin, top - margin), scale, size.0, size.1);
        let shades = strip.map(|share| (255.0 * (1.0 - share.powf(0.8))) as u8);
        pages
            .write_image::<Gray8>(size.0 as u32, size.1 as u32, &shades.values)
            .expect("a file in memory is written");
    }
    file.into_inner()
}
