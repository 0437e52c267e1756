//! The pixels to the inch that a file states.

use std::io::Cursor;

use exif::{In, Tag, Value};

const INCH_IN_CM: f64 = 2.54;

fn of_png(file: &[u8]) -> Option<f64> {
    let stated = png::Decoder::new(Cursor::new(file)).read_info().ok()?.info().pixel_dims?;
    (stated.unit == png::Unit::Meter).then(|| f64::from(stated.xppu) * INCH_IN_CM / 100.0)
}

/// JFIF's header comes first in its file.
fn of_jfif(file: &[u8]) -> Option<f64> {
    let &[_, _, unit, high, low] = file.get(6..16)?.strip_prefix(b"JFIF\0")? else { return None };
    Some(
        f64::from(u16::from_be_bytes([high, low]))
            * [1.0, INCH_IN_CM].get(usize::from(unit).checked_sub(1)?)?,
    )
}

fn of_exif(file: &[u8]) -> Option<f64> {
    let tags = exif::Reader::new().read_from_container(&mut Cursor::new(file)).ok()?;
    let Value::Rational(across) = &tags.get_field(Tag::XResolution, In::PRIMARY)?.value else { return None };
    let unit = tags.get_field(Tag::ResolutionUnit, In::PRIMARY).and_then(|field| field.value.get_uint(0));
    Some(across.first()?.to_f64() * [1.0, INCH_IN_CM].get(unit.unwrap_or(2).checked_sub(2)? as usize)?)
}

pub fn of(file: &[u8]) -> Option<f64> {
    of_png(file)
        .or_else(|| of_jfif(file))
        .or_else(|| of_exif(file))
        .filter(|stated| (2.0..60_000.0).contains(stated))
}
