//! What a laid-out page holds, in pixels.

use std::collections::BTreeSet;

use typst::layout::{Frame, FrameItem, Point, Ratio, Transform};
use typst::text::TextItem;
use typst::visualize::{Image, Paint};

use veduta_core::bidi;

use super::tags;
use crate::TextRun;
use crate::marks::{Bounds, Tag, hull};

const MAX_LOOSE_SHAPES: usize = 500;

#[derive(Default)]
pub struct Content {
    pub runs: Vec<TextRun>,
    /// For each run, the box that it must stay inside: the page, cut down by each fixed box around it.
    pub containers: Vec<Bounds>,
    /// For each run, whether it is level. The box of a slanted run says little about its ink.
    pub level: Vec<bool>,
    pub missing: BTreeSet<char>,
    pub pictures: Vec<Image>,
    pub tags: Vec<Tag>,
    pub shapes: Vec<Tag>,
    pub fonts: BTreeSet<String>,
    /// The room for a board's blocks, and for each block's plot.
    pub stage: Option<Bounds>,
    pub plots: Vec<(usize, Bounds)>,
    pub blocks: Vec<Bounds>,
    /// The block that is being walked.
    block: usize,
    /// The tag that is being walked. Tags do not nest.
    open: Option<Tag>,
}

pub fn read(page: &Frame, scale: f64) -> Content {
    let mut content = Content::default();
    let transform = Transform::scale(Ratio::new(scale), Ratio::new(scale));
    content.walk(page, transform, bounds(Point::zero(), page.size().to_point(), transform));
    content
}

pub fn lacks_glyphs(frame: &Frame) -> bool {
    frame.items().any(|(_, item)| match item {
        FrameItem::Group(group) => lacks_glyphs(&group.frame),
        FrameItem::Text(text) => absent(text).next().is_some(),
        _ => false,
    })
}

fn absent(text: &TextItem) -> impl Iterator<Item = char> {
    let glyphs =
        text.glyphs.iter().filter(|glyph| glyph.id == 0).filter_map(|glyph| text.text.get(glyph.range()));
    glyphs.flat_map(str::chars).filter(|c| !c.is_whitespace() && !bidi::is_control(*c))
}

/// The number in a label such as `block:2`.
pub fn block_of(label: &str) -> Option<usize> {
    label.strip_prefix("block:")?.parse().ok()
}

pub fn bounds(a: Point, b: Point, transform: Transform) -> Bounds {
    let corners =
        [a, b, Point::new(a.x, b.y), Point::new(b.x, a.y)].map(|corner| corner.transform(transform));
    corners.iter().fold([f64::MAX, f64::MAX, f64::MIN, f64::MIN], |so_far, corner| {
        let (x, y) = (corner.x.to_pt(), corner.y.to_pt());
        hull(so_far, [x, y, x, y])
    })
}

/// A frame's items, with words that run from right to left in the order that they are read, and not as they lie.
fn as_read(frame: &Frame) -> Vec<&(Point, FrameItem)> {
    fn words(item: &FrameItem) -> Option<&str> {
        if let FrameItem::Text(text) = item { Some(&text.text) } else { None }
    }
    let is_backward =
        |own: &&(Point, FrameItem)| words(&own.1).is_some_and(|text| text.contains(bidi::is_right_to_left));
    let is_forward = |own: &&(Point, FrameItem)| {
        !is_backward(own) && words(&own.1).is_none_or(|text| text.contains(char::is_alphabetic))
    };
    let mut items: Vec<_> = frame.items().collect();
    if items.iter().any(is_backward) {
        for line in items.chunk_by_mut(|a, b| a.0.y == b.0.y) {
            if !line.iter().any(is_backward) {
                continue;
            }
            line.sort_by_key(|(at, _)| at.x);
            if !line.iter().any(is_forward) {
                line.reverse();
                continue;
            }
            for stretch in line.split_mut(is_forward) {
                if let Some((first, last)) =
                    stretch.iter().position(is_backward).zip(stretch.iter().rposition(is_backward))
                {
                    stretch[first..=last].reverse();
                }
            }
        }
    }
    items
}

impl Content {
    fn walk(&mut self, frame: &Frame, transform: Transform, container: Bounds) {
        for (at, item) in as_read(frame) {
            let here = transform.pre_concat(Transform::translate(at.x, at.y));
            match item {
                FrameItem::Group(group) => {
                    let inner = here.pre_concat(group.transform);
                    let own = bounds(Point::zero(), group.frame.size().to_point(), inner);
                    // A box without extent is only an anchor for what is placed from it.
                    let confines = (group.frame.kind().is_hard() || group.clip.is_some())
                        && own[2] > own[0]
                        && own[3] > own[1];
                    let [left, top, right, bottom] = container;
                    let narrowed = [left.max(own[0]), top.max(own[1]), right.min(own[2]), bottom.min(own[3])];
                    let mut is_tag = false;
                    match group.label.map(|label| label.resolve()).as_deref() {
                        Some("stage") => self.stage = Some(own),
                        Some("plot") => self.plots.push((self.block, own)),
                        Some(name) if let Some(block) = block_of(name) => {
                            self.block = block;
                            self.blocks.push(own);
                        }
                        Some(name) => {
                            (self.open, is_tag) =
                                (Some(Tag { name: name.into(), block: self.block, ..Tag::default() }), true)
                        }
                        None => {}
                    }
                    self.walk(&group.frame, inner, if confines { narrowed } else { container });
                    self.tags.extend(self.open.take_if(|_| is_tag));
                }
                FrameItem::Text(text) => self.add(text, here, container),
                FrameItem::Image(image, ..) => self.pictures.push(image.clone()),
                FrameItem::Shape(shape, _) => match &mut self.open {
                    Some(tag) => tags::add_shape(tag, shape, here),
                    None if self.shapes.len() < MAX_LOOSE_SHAPES => {
                        let mut loose = Tag::default();
                        tags::add_shape(&mut loose, shape, here);
                        self.shapes.push(loose);
                    }
                    None => {}
                },
                _ => {}
            }
        }
    }

    fn add(&mut self, text: &TextItem, transform: Transform, container: Bounds) {
        self.missing.extend(absent(text));
        let ink = text.bbox();
        if text.text.trim().is_empty() || !ink.min.x.to_pt().is_finite() {
            return;
        }
        let is_light = match &text.fill {
            Paint::Solid(colour) => {
                colour.to_vec4_u8()[..3].iter().map(|channel| u32::from(*channel)).sum::<u32>() > 420
            }
            _ => false,
        };
        let size = text.size.to_pt()
            * transform.ky.get().hypot(transform.sy.get()).min(transform.sx.get().hypot(transform.kx.get()));
        let run = TextRun {
            text: bidi::without_controls(&text.text),
            bounds: bounds(ink.min, ink.max, transform),
            size,
            is_light,
        };
        self.open.iter_mut().for_each(|tag| tags::add_text(tag, &run, &text.fill));
        if !self.fonts.contains(&text.font.info().family) {
            self.fonts.insert(text.font.info().family.clone());
        }
        self.runs.push(run);
        self.containers.push(container);
        self.level.push(transform.ky.get().abs() < 1e-3 || transform.sx.get().abs() < 1e-3);
    }
}
