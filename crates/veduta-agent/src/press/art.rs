//! How a page and a painting share the picture.

use veduta_core::action::Variant;
use veduta_core::settings::Size;
use veduta_core::text::has_han;
use veduta_imaging::{Encoded, RgbaImage};
use veduta_typeset::Sheet;

/// As fractions of the picture: x, y, width and height.
type Part = [f64; 4];

/// How much of the picture the painting has: by choice, and then where the page needs more.
const SHARES: [f64; 3] = [0.34, 0.2, 0.07];
const INSET: Part = [0.05, 0.08, 0.9, 0.84];

/// It is kept encoded, as the typesetter takes it, since its pixels may fill much of the memory.
#[derive(Clone)]
pub(crate) struct Art {
    pub file: Encoded,
    pub is_cutout: bool,
    /// It is one region of a larger picture, so the page stands in its middle.
    pub is_inset: bool,
    pub heads: Vec<veduta_core::work::Head>,
}

/// Wording has a band of its own, labels point into the painting, and a lone comic panel shows it whole.
fn has_panel(sheet: &Sheet) -> bool {
    let has_pinyin = |text: &String| text.contains(|c| "āáǎàēéěèīíǐìōóǒòūúǔùǖǘǚǜ".contains(c));
    let is_verse = matches!(&sheet.items[..], [only] if {
        let texts = || only.cells.iter().flatten().map(|cell| &cell.text).chain(&only.caption).chain([&only.subject]);
        texts().any(has_pinyin) && texts().any(|text| has_han(text))
    });
    match sheet.layout.as_str() {
        "" | "labels" => false,
        "poster" => is_verse || sheet.options.contains(&Variant::Vertical),
        "panels" => !matches!(&sheet.items[..], [only] if only.image.is_none()),
        _ => true,
    }
}

/// The page's part, where the painting has `share` of a picture of this shape.
fn panel(is_rtl: bool, (width, height): (u32, u32), share: f64) -> Part {
    match (width > height, is_rtl) {
        (true, false) => [0.0, 0.0, 1.0 - share, 1.0],
        (true, true) => [share, 0.0, 1.0 - share, 1.0],
        (false, _) => [0.0, 0.85 * share, 1.0, 1.0 - 0.85 * share],
    }
}

/// What a panel leaves.
fn window([x, y, width, _]: Part) -> Part {
    if y > 0.0 { [0.0, 0.0, 1.0, y] } else { [if x > 0.0 { 0.0 } else { width }, 0.0, 1.0 - width, 1.0] }
}

fn is_rtl(sheet: &Sheet) -> bool {
    sheet.is_right_to_left() || sheet.options.contains(&Variant::Vertical)
}

/// What the painter is told of the room that the page will take.
pub(crate) fn room_for_art(sheet: &Sheet, size: (u32, u32)) -> Option<String> {
    let [x, y, ..] = panel(is_rtl(sheet), size, SHARES[0]);
    let (free, covered) = match sheet.layout.as_str() {
        "poster" if !has_panel(sheet) => ("upper two thirds", "bottom third"),
        _ if !has_panel(sheet) => return None,
        _ if y > 0.0 => ("top third", "lower two thirds"),
        _ if x > 0.0 => ("left third", "right two thirds"),
        _ => ("right third", "left two thirds"),
    };
    Some(format!(
        "Put all that matters in the {free}, and keep the {covered} plain: a panel will cover that."
    ))
}

impl Art {
    pub fn new(pixels: &RgbaImage) -> Self {
        Self::of(veduta_imaging::png(pixels), pixels)
    }

    pub fn stored(file: Vec<u8>) -> Result<Self, veduta_imaging::Error> {
        let pixels = veduta_imaging::decode(&file)?;
        Ok(Self::of(Encoded::stored(file, pixels.dimensions()), &pixels))
    }

    fn of(file: Encoded, pixels: &RgbaImage) -> Self {
        Self { file, is_cutout: veduta_imaging::is_cutout(pixels), is_inset: false, heads: Vec::new() }
    }

    /// The places to try for the page, the best first.
    pub(super) fn panels(&self, sheet: &Sheet, size: Size) -> Vec<Option<Part>> {
        match () {
            () if self.is_inset && !sheet.layout.is_empty() && sheet.layout != "labels" => vec![Some(INSET)],
            () if has_panel(sheet) => {
                SHARES.map(|share| Some(panel(is_rtl(sheet), size.pair(), share))).into()
            }
            () => vec![None],
        }
    }

    /// The painting at a size. Where that has another shape, the part that was painted to be seen still is.
    pub(super) fn behind(self, place: Option<Part>, size: Size) -> Self {
        if (self.file.width, self.file.height) == size.pair() {
            return self;
        }
        let pixels = veduta_imaging::decode(&self.file.bytes)
            .expect("it has been decoded before, or was encoded here");
        Self::new(&Self::reshaped(&pixels, place, size))
    }

    fn reshaped(pixels: &RgbaImage, place: Option<Part>, size: Size) -> RgbaImage {
        let own = pixels.dimensions();
        let Some(place) = place else { return veduta_imaging::cover(pixels, size.width, size.height) };
        let (seen, sides) = (window(panel(place[0] > 0.0, own, SHARES[0])), [own.0, own.1].map(f64::from));
        let room: [u32; 4] = std::array::from_fn(|at| {
            (window(place)[at] * f64::from([size.width, size.height][at % 2])).ceil() as u32
        });
        let zoom = (sides[0] / f64::from(room[2])).min(sides[1] / f64::from(room[3]));
        let cut = [0, 1].map(|way| (f64::from(room[way + 2]) * zoom).floor().max(1.0));
        let start = |way: usize| {
            ((seen[way] + seen[way + 2] / 2.0) * sides[way] - cut[way] / 2.0)
                .min(sides[way] - cut[way])
                .max(0.0)
        };
        let part =
            veduta_imaging::crop(pixels, [start(0), start(1), cut[0], cut[1]].map(|length| length as u32));
        let mut whole = veduta_imaging::cover(pixels, size.width, size.height);
        veduta_imaging::replace(
            &mut whole,
            &veduta_imaging::cover(&part, room[2], room[3]),
            room[0].into(),
            room[1].into(),
        );
        whole
    }
}
