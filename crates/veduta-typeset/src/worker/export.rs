//! A laid-out page as PDF, as SVG, and taken apart for a slide.

use serde_json::json;
use typst::diag::SourceResult;
use typst::foundations::Bytes;
use typst::layout::{Abs, Frame, FrameItem, Point, Ratio, Transform};
use typst::model::Document;
use typst::text::{FontStyle, TextItem};
use typst::visualize::{ExchangeFormat, Image, ImageKind, Paint, RasterImage};
use typst_layout::{Page, PagedDocument};
use veduta_core::bidi;
use veduta_core::settings::Size;

use super::{frames, raster};
use crate::{Paragraph, Span, templates};

/// A slide's ground has at least this many pixels on its longer side.
const SLIDE_PIXELS: f64 = 2560.0;

const PHOTO_QUALITY: u8 = 95;

fn as_jpeg(image: &Image) -> Option<Image> {
    let ImageKind::Raster(raster) = image.kind() else { return None };
    let pixels = raster
        .dynamic()
        .as_rgba8()
        .filter(|pixels| veduta_imaging::is_photo_png(raster.data()) && veduta_imaging::is_opaque(pixels))?;
    let file = Bytes::new(veduta_imaging::jpeg(pixels, PHOTO_QUALITY).bytes);
    RasterImage::plain(file, ExchangeFormat::Jpg).ok().map(Image::plain)
}

/// Without loss, a large photo takes many seconds to embed, and makes a file too large to send.
fn lighten_photos(frame: &mut Frame) {
    frame.retain(|item| {
        match item {
            FrameItem::Group(group) => lighten_photos(&mut group.frame),
            FrameItem::Image(image, ..) => *image = as_jpeg(image).unwrap_or_else(|| image.clone()),
            _ => {}
        }
        true
    });
}

/// A pixel is a point, unless the page is for paper.
pub fn pdf(document: &PagedDocument, size: Size) -> SourceResult<Vec<u8>> {
    let on_paper = |page: &Page| {
        let mut page = page.clone();
        lighten_photos(&mut page.frame);
        if let Some([across, down]) = size.inches().map(|sides| sides.map(Abs::inches)) {
            page.frame.transform(Transform::scale(
                Ratio::new(across / page.frame.width()),
                Ratio::new(down / page.frame.height()),
            ));
            page.frame.set_size(typst::layout::Size::new(across, down));
        }
        page
    };
    let printed =
        PagedDocument::new(document.pages().iter().map(on_paper).collect(), document.info().clone());
    typst_pdf::pdf(&printed, &typst_pdf::PdfOptions { tagged: false, ..Default::default() })
}

fn span(text: &TextItem, transform: Transform) -> Option<Span> {
    let (info, origin) = (text.font.info(), Point::zero().transform(transform));
    let scale = transform.sx.get().hypot(transform.ky.get());
    let weight = text
        .font
        .variations()
        .0
        .iter()
        .find(|(axis, _)| axis.to_string() == "wght")
        .map(|(_, weight)| weight.0 as u16);
    let [red, green, blue, _] =
        if let Paint::Solid(colour) = &text.fill { colour.to_vec4_u8() } else { [0; 4] };
    let words = bidi::without_controls(&text.text).replace(['\u{200b}', '\n'], "");
    let (first, last) = (text.glyphs.first()?, text.glyphs.last()?);
    (!words.is_empty()).then(|| Span {
        is_rtl: first.range.start > last.range.start || words.contains(bidi::is_right_to_left),
        text: words,
        x: origin.x.to_pt(),
        y: origin.y.to_pt(),
        width: text.width().to_pt() * scale,
        angle: transform.ky.get().atan2(transform.sx.get()).to_degrees().round(),
        size: text.size.to_pt() * scale,
        family: info.family.clone(),
        weight: weight.unwrap_or(info.variant.weight.to_number()),
        is_italic: info.variant.style != FontStyle::Normal,
        colour: format!("{red:02x}{green:02x}{blue:02x}"),
        lang: text.region.map_or(text.lang.as_str().to_owned(), |region| {
            format!("{}-{}", text.lang.as_str(), region.as_str())
        }),
    })
}

/// Takes a page's text out of it, and the plots of some blocks with their text.
struct Stripper<'a> {
    left_out: &'a [usize],
    block: usize,
    spans: Vec<Span>,
}

impl Stripper<'_> {
    fn strip(&mut self, frame: &mut Frame, transform: Transform) {
        let mut places = frame.items().map(|(at, _)| *at).collect::<Vec<_>>().into_iter();
        frame.retain(|item| {
            let at = places.next().unwrap_or_default();
            let here = transform.pre_concat(Transform::translate(at.x, at.y));
            match item {
                FrameItem::Text(text) => self.spans.extend(span(text, here)),
                FrameItem::Group(group) => {
                    let label = group.label.map(|label| label.resolve());
                    self.block = label.as_deref().and_then(frames::block_of).unwrap_or(self.block);
                    if label.as_deref() == Some("plot") && self.left_out.contains(&self.block) {
                        return false;
                    }
                    self.strip(&mut group.frame, here.pre_concat(group.transform));
                }
                _ => {}
            }
            !matches!(item, FrameItem::Text(_))
        });
    }
}

fn apart(page: &Page, scale: f64, left_out: &[usize]) -> (Page, Vec<Paragraph>) {
    let (mut page, mut stripper) = (page.clone(), Stripper { left_out, block: 0, spans: Vec::new() });
    stripper.strip(&mut page.frame, Transform::scale(Ratio::new(scale), Ratio::new(scale)));
    (page, paragraphs(stripper.spans))
}

/// A line that runs from right to left as one span, since its brackets and figures take their way from their neighbours.
fn joined(line: Vec<Span>) -> Vec<Span> {
    let is_forward = |span: &Span| !span.is_rtl && span.text.contains(char::is_alphabetic);
    let [left, right] = Span::ends(&line);
    let main = line
        .iter()
        .filter(|span| span.text.contains(bidi::is_right_to_left))
        .max_by(|a, b| a.width.total_cmp(&b.width));
    match main.filter(|main| line.iter().all(|span| span.colour == main.colour && !is_forward(span))) {
        Some(main) => vec![Span {
            text: line.iter().rev().map(|span| span.text.as_str()).collect(),
            x: left,
            width: right - left,
            ..main.clone()
        }],
        None => line,
    }
}

/// Spans that touch are a line, and like lines that follow closely and line up are a paragraph.
fn paragraphs(mut spans: Vec<Span>) -> Vec<Paragraph> {
    // Typst gives the stretches of such a line in the order that they are read.
    for level in spans.chunk_by_mut(|a, b| a.y == b.y).filter(|level| level.iter().any(|span| span.is_rtl)) {
        level.sort_by(|a, b| a.x.total_cmp(&b.x));
    }
    let mut lines = Vec::<Vec<Span>>::new();
    for span in spans {
        let follows = |last: &Span| {
            span.angle == 0.0
                && (last.y - span.y).abs() < 0.1 * span.size
                && (-0.2..0.4).contains(&((span.x - last.x - last.width) / span.size))
        };
        match lines.last_mut().filter(|line| line.last().is_some_and(follows)) {
            Some(line) => line.push(span),
            None => lines.push(vec![span]),
        }
    }
    let mut paragraphs = Vec::<Paragraph>::new();
    for line in
        lines.into_iter().map(joined).filter(|line| line.iter().any(|span| !span.text.trim().is_empty()))
    {
        let continues = |above: &Vec<Span>| {
            let (own, other, [left, right], [from, to]) =
                (&line[0], &above[0], Span::ends(&line), Span::ends(above));
            let is_like = (own.weight, &own.colour, own.angle) == (other.weight, &other.colour, 0.0)
                && (own.size - other.size).abs() < 0.1;
            is_like
                && (1.0..1.5).contains(&((own.y - other.y) / own.size))
                && [left - from, right - to, left + right - from - to].iter().any(|off| off.abs() < 1.0)
        };
        match paragraphs.last_mut().filter(|paragraph| paragraph.last().is_some_and(continues)) {
            Some(paragraph) => paragraph.push(line),
            None => paragraphs.push(vec![line]),
        }
    }
    paragraphs
}

impl Span {
    /// Where a line starts and ends.
    pub(crate) fn ends(line: &[Self]) -> [f64; 2] {
        [line.first().map_or(0.0, |first| first.x), line.last().map_or(0.0, |last| last.x + last.width)]
    }
}

pub fn svg(page: &Page, scale: f64, size: Size, description: &str) -> String {
    let (mut shapes, paragraphs) = apart(page, 1.0, &[]);
    lighten_photos(&mut shapes.frame);
    let drawn = typst_svg::svg(&shapes, &typst_svg::SvgOptions::default());
    let inside = drawn.split_once('>').and_then(|(_, rest)| rest.strip_suffix("</svg>")).unwrap_or_default();
    let sides = [page.frame.width(), page.frame.height()].map(Abs::to_pt);
    let shown = match size.paper {
        Some(paper) => paper.map(|micrometres| format!("{}mm", f64::from(micrometres) / 1e3)),
        None => sides.map(|side| (side * scale).round().to_string()),
    };
    let spans = paragraphs.concat().concat();
    templates::render(
        "page.svg.xml",
        json!({ "sides": sides, "shown": shown, "description": description, "shapes": inside, "spans": spans }),
    )
}

pub fn slide(page: &Page, scale: f64, left_out: &[usize]) -> Result<(Vec<u8>, Vec<Paragraph>), String> {
    let (ground, paragraphs) = apart(page, scale, left_out);
    let pixels = raster::render(&ground, SLIDE_PIXELS / page.frame.width().max(page.frame.height()).to_pt())?;
    Ok((veduta_imaging::png(&pixels).bytes.into(), paragraphs))
}
