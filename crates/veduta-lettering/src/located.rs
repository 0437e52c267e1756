//! The old words of a change, as ink.

use std::ops::Range;

use itertools::Itertools;
use veduta_imaging::RgbaImage;

use crate::fonts::Face;
use crate::ink::Ink;
use crate::likeness::Specimen;
use crate::plane::Plane;
use crate::style::Sample;
use crate::{Area, Change, Error, Fonts, Line, span};

pub struct Located<'a> {
    pub change: &'a Change,
    pub ink: Ink,
    pub span: Range<usize>,
    pub coverage: Plane,
    pub corner: Area,
    pub colour: [f32; 3],
    /// The rows of a line through or under them, which the new words get too.
    pub stroke: Option<Range<i32>>,
    /// The whole line's coverage, where the rest of it seems to be in the same type.
    pub line: Option<Plane>,
}

fn is_one_colour(a: [f32; 3], b: [f32; 3]) -> bool {
    a.into_iter().zip(b).all(|(a, b)| (a - b).abs() < 40.0)
}

impl<'a> Located<'a> {
    pub fn new(image: &RgbaImage, fonts: &Fonts, faces: &[Face], change: &'a Change) -> Result<Self, Error> {
        let Change { line, text, old, new, .. } = change;
        let growth = new.chars().count().saturating_sub(text[old.clone()].chars().count() / 2) as i32;
        let ink = Ink::of(image, line, growth * line.bounds.height() * 5 / 4);
        let is_whole = text[old.clone()] == *text.trim() && !ink.clusters.is_empty();
        let span =
            if is_whole { Some(ink.all()) } else { span::locate(&ink, fonts, faces, text, old.clone()) };
        let span = span.ok_or_else(|| Error::NotLocated(text[old.clone()].to_owned()))?;
        let (mut coverage, corner) = ink.level(span.clone());
        let stroke = ink.stroke_across(span.clone()).filter(|_| text[old.clone()].chars().count() > 1);
        for (x, rows) in (0..coverage.width).cartesian_product(&stroke) {
            let (above, below) = (rows.start - corner.top - 2, rows.end - corner.top + 1);
            let letter = coverage.at(x, above).min(coverage.at(x, below));
            (above + 1..below).for_each(|y| coverage.set(x, y, letter));
        }
        let (colour, whole) = (ink.colour(image, span.clone()), ink.level(ink.all()).0);
        let rest = [0..span.start, span.end..ink.clusters.len()]
            .into_iter()
            .max_by_key(ExactSizeIterator::len)
            .filter(|rest| rest.len() > 2);
        let is_alike = |rest: &Range<usize>| {
            let [own, other] =
                [&coverage, &ink.level(rest.clone()).0].map(|coverage| Specimen::of_ink(coverage, f32::MAX));
            is_one_colour(ink.colour(image, rest.clone()), colour)
                && own.zip(other).is_some_and(|(own, other)| own.is_as_bold_as(&other))
        };
        let line =
            rest.filter(is_alike).filter(|_| text.is_ascii() == text[old.clone()].is_ascii()).map(|_| whole);
        Ok(Self { change, colour, ink, span, coverage, corner, line, stroke })
    }

    /// Lines near by that are of its colour, height, weight and script, and so most likely of its font.
    pub fn kin<'b>(&self, image: &RgbaImage, texts: &'b [(Line, String)]) -> Vec<(&'b str, Plane)> {
        let (own, specimen) = (self.change.line, Specimen::of_ink(&self.coverage, f32::MAX));
        let is_near = |(line, text): &&(Line, String)| {
            line.bounds != own.bounds
                && line.is_light == own.is_light
                && (line.bounds.height() - own.bounds.height()).abs() * 3 < own.bounds.height()
                && (3..30).contains(&text.len())
                && text.is_ascii() == self.sample().text.is_ascii()
        };
        let nearest = texts
            .iter()
            .filter(is_near)
            .sorted_by_key(|(line, text)| {
                (!text.contains(char::is_alphabetic), (line.bounds.top - own.bounds.top).abs())
            })
            .take(4);
        let alike = nearest.filter_map(|(line, text)| {
            let ink = Ink::of(image, line, 0);
            let coverage = ink.level(ink.all()).0;
            (is_one_colour(ink.colour(image, ink.all()), self.colour)
                && specimen.as_ref()?.is_as_bold_as(&Specimen::of_ink(&coverage, f32::MAX)?))
            .then_some((text.as_str(), coverage))
        });
        alike.take(2).collect()
    }

    pub fn context(&self) -> Option<Sample<'_>> {
        self.line.as_ref().map(|coverage| Sample { text: &self.change.text, coverage })
    }

    pub fn sample(&self) -> Sample<'_> {
        Sample { text: &self.change.text[self.change.old.clone()], coverage: &self.coverage }
    }
}
