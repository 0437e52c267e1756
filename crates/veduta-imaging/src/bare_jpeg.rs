//! JPEGs that can be stored as they came: one baseline scan, and no metadata, which can hold a location.

use image::ImageFormat;

const END: u8 = 0xd9;
/// Rows and columns: enough for a whole block at any sampling.
const SIDE_TRIED: u16 = 32;
const SCAN_BYTES_TRIED: usize = 4096;
/// A block of 64 pixels takes at least two bits.
const MOST_PIXELS_PER_BYTE: usize = 256;

/// Where the frame's header and the scan's start.
fn layout(bytes: &[u8]) -> Option<(usize, usize)> {
    let (mut at, mut frame) = (bytes.starts_with(&[0xff, 0xd8]).then_some(2)?, None);
    loop {
        let &[0xff, marker, high, low] = bytes.get(at..at + 4)? else { return None };
        match marker {
            0xda => return Some((frame?, at)),
            0xc0 | 0xc1 => frame = Some(at),
            // JFIF's header, the tables and the restart interval.
            0xe0 | 0xc4 | 0xdb | 0xdd => {}
            _ => return None,
        }
        at += 2 + usize::from(u16::from_be_bytes([high, low]));
    }
}

/// The size that such a JPEG's header gives.
pub fn stated_size(bytes: &[u8]) -> Option<(u16, u16)> {
    let (frame, _) = layout(bytes)?;
    let &[high, low, wide, narrow] = bytes.get(frame + 5..frame + 9)? else { return None };
    Some((u16::from_be_bytes([wide, narrow]), u16::from_be_bytes([high, low])))
}

/// The size, if it is such a JPEG and whole.
///
/// The decoder accepts any bits as a scan, so decoding all of it would prove no more than this does: the tables
/// decode the first blocks, and the scan runs to the end marker with no other in it.
pub fn size_of(bytes: &[u8]) -> Option<(u32, u32)> {
    let (frame, scan) = layout(bytes)?;
    let data = bytes[scan + 2..].strip_suffix(&[0xff, END])?;
    let is_in_scan = |at: usize| matches!(data.get(at + 1), None | Some(0 | 0xd0..=0xd7 | 0xff));
    let (width, height) = stated_size(bytes)?;
    let is_long_enough = data.len() >= usize::from(width) * usize::from(height) / MOST_PIXELS_PER_BYTE;
    (is_long_enough && memchr::memchr_iter(0xff, data).all(is_in_scan)).then_some(())?;
    let mut top = [&bytes[..(bytes.len() - 2).min(scan + SCAN_BYTES_TRIED)], &[0xff, END]].concat();
    let corner = [height, width].map(|side| side.min(SIDE_TRIED).to_be_bytes());
    top.get_mut(frame + 5..frame + 9)?.copy_from_slice(corner.as_flattened());
    image::load_from_memory_with_format(&top, ImageFormat::Jpeg).ok()?;
    Some((width.into(), height.into()))
}
