//! The fonts to choose from, and text drawn in one of them.

use std::sync::Arc;

use fontdb::{Database, Source};
use itertools::Itertools;
use rustybuzz::ttf_parser::{GlyphId, OutlineBuilder, Tag};
use rustybuzz::{UnicodeBuffer, Variation};
use tiny_skia::{FillRule, Mask, Path, PathBuilder, Transform};

use crate::plane::Plane;

const WEIGHT: Tag = Tag::from_bytes(b"wght");
/// Those of a variable font that are tried.
const WEIGHTS: [u16; 7] = [300, 400, 500, 600, 700, 800, 900];
/// They share most of their glyphs with the simplified Chinese family, which is the one to take.
const OTHER_REGIONS: [&str; 4] = [" JP", " KR", " TC", " HK"];

pub struct Fonts(Database);

/// A font at one weight.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Face {
    id: fontdb::ID,
    weight: Option<u16>,
}

/// Shaped text, in ems from the start of its baseline, with y downwards.
pub struct Outlines {
    paths: Vec<Path>,
    /// Where the next character would start.
    pub advance: f32,
}

struct Pen(PathBuilder);

impl OutlineBuilder for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}

impl Fonts {
    /// These files, and the system's.
    pub fn with(files: impl IntoIterator<Item = Arc<dyn AsRef<[u8]> + Send + Sync>>) -> Self {
        let mut all = Database::new();
        files.into_iter().for_each(|file| drop(all.load_font_source(Source::Binary(file))));
        all.load_system_fonts();
        Self(all)
    }

    pub(crate) fn name(&self, face: Face) -> String {
        let Some(info) = self.0.face(face.id) else { return String::new() };
        let slant = if info.style == fontdb::Style::Normal { "" } else { " italic" };
        format!("{} {}{slant}", family(info), face.weight.unwrap_or(info.weight.0))
    }

    pub(crate) fn is_monospaced(&self, face: Face) -> bool {
        self.0.face(face.id).is_some_and(|info| info.monospaced || family(info).contains("Mono"))
    }

    /// Those that have every character of `text`. A font for another script has digits too, and is none of them.
    pub(crate) fn covering(&self, text: &str) -> Vec<Face> {
        let has_twin = |name: &str| {
            let stem = OTHER_REGIONS.iter().find_map(|ending| name.strip_suffix(ending));
            stem.is_some_and(|stem| {
                self.0.faces().any(|other| family(other).strip_suffix(" SC") == Some(stem))
            })
        };
        let faces_of = |id: fontdb::ID| {
            self.0.with_face_data(id, |data, index| {
                let font = rustybuzz::ttf_parser::Face::parse(data, index).ok()?;
                let mut needed = text
                    .chars()
                    .filter(|c| !c.is_whitespace())
                    .chain(if text.is_ascii() { "aZé€" } else { "aZ" }.chars());
                needed.all(|c| font.glyph_index(c).is_some()).then_some(())?;
                let axis = font.variation_axes().into_iter().find(|axis| axis.tag == WEIGHT);
                let weights = axis.map_or(vec![None], |axis| {
                    let is_offered =
                        |weight: &u16| (axis.min_value..=axis.max_value).contains(&f32::from(*weight));
                    WEIGHTS.into_iter().filter(is_offered).map(Some).collect()
                });
                Some(weights.into_iter().map(move |weight| Face { id, weight }))
            })?
        };
        let offered = self.0.faces().filter(|info| !has_twin(family(info)) && !family(info).contains("Math"));
        offered
            .unique_by(|info| &info.post_script_name)
            .filter_map(|info| faces_of(info.id))
            .flatten()
            .collect()
    }

    /// Each of `texts`, with `tracking` ems more between its characters.
    pub(crate) fn shaped(&self, face: Face, texts: &[&str], tracking: f32) -> Vec<Outlines> {
        let shape = |data: &[u8], index| {
            let mut font = rustybuzz::Face::from_slice(data, index)?;
            face.weight
                .into_iter()
                .for_each(|weight| font.set_variations(&[Variation { tag: WEIGHT, value: weight.into() }]));
            let unit = 1.0 / font.units_per_em() as f32;
            let outlines = |text: &&str| {
                let (mut buffer, mut x, mut paths) = (UnicodeBuffer::new(), 0.0, Vec::new());
                buffer.push_str(text);
                let glyphs = rustybuzz::shape(&font, &[], buffer);
                for (glyph, place) in glyphs.glyph_infos().iter().zip(glyphs.glyph_positions()) {
                    let mut pen = Pen(PathBuilder::new());
                    font.outline_glyph(GlyphId(glyph.glyph_id as u16), &mut pen);
                    let to = Transform::from_row(
                        unit,
                        0.0,
                        0.0,
                        -unit,
                        x + place.x_offset as f32 * unit,
                        -place.y_offset as f32 * unit,
                    );
                    paths.extend(pen.0.finish().and_then(|path| path.transform(to)));
                    x += place.x_advance as f32 * unit + tracking;
                }
                Outlines { paths, advance: x - tracking }
            };
            Some(texts.iter().map(outlines).collect())
        };
        let blank = || texts.iter().map(|_| Outlines { paths: Vec::new(), advance: 0.0 }).collect();
        self.0.with_face_data(face.id, shape).flatten().unwrap_or_else(blank)
    }
}

fn family(info: &fontdb::FaceInfo) -> &str {
    info.families.first().map_or("", |(name, _)| name)
}

impl Outlines {
    /// Of its ink: left, top, right and bottom.
    pub fn bounds(&self) -> Option<[f32; 4]> {
        let each = self
            .paths
            .iter()
            .filter_map(Path::compute_tight_bounds)
            .map(|own| [own.left(), own.top(), own.right(), own.bottom()]);
        each.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
    }

    pub fn drawn(&self, to: Transform, width: i32, height: i32) -> Plane {
        let Some(mut mask) = Mask::new(width as u32, height as u32) else { return Plane::default() };
        self.paths.iter().for_each(|path| mask.fill_path(path, FillRule::Winding, true, to));
        Plane { width, height, values: mask.data().iter().map(|level| f32::from(*level) / 255.0).collect() }
    }

    /// As [`Plane::body`].
    pub fn body(&self) -> Option<(f32, f32)> {
        const HEIGHT: f32 = 32.0;
        let [left, top, right, bottom] = self.bounds()?;
        // Only the rows count, so it is drawn narrow.
        let scale = HEIGHT / (bottom - top).max(0.02);
        let drawn = self.drawn(
            Transform::from_translate(-left, -top).post_scale(12.0, scale),
            ((right - left) * 12.0) as i32 + 2,
            HEIGHT as i32,
        );
        drawn.body().map(|(start, end)| (top + start / scale, top + end / scale))
    }

    /// With its ink `height` pixels high, and `margin` around.
    pub fn at_height(&self, height: f32, margin: i32) -> Option<Plane> {
        let [left, top, right, bottom] = self.bounds()?;
        let (scale, edge) = (height / (bottom - top).max(0.02), margin as f32);
        let to = Transform::from_translate(-left, -top).post_scale(scale, scale).post_translate(edge, edge);
        Some(self.drawn(
            to,
            ((right - left) * scale).ceil() as i32 + 2 * margin,
            height.ceil() as i32 + 2 * margin,
        ))
    }
}
