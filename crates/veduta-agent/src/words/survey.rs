//! Each line of a picture's text, with what it says.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;
use veduta_core::event::Halt;
use veduta_core::text::is_han;
use veduta_imaging::RgbaImage;
use veduta_lettering::{Area, Line, find_lines, strips};

use crate::check::{Said, Tesseract};
use crate::{Failure, Run, in_background};

const INSTALL: &str = "install it: `apt install tesseract-ocr tesseract-ocr-chi-sim` on Debian and Ubuntu, `brew install tesseract tesseract-lang` on macOS, or `winget install UB-Mannheim.TesseractOCR` on Windows";
/// The heights at which a line is read: first, and for a second and third opinion. The last is taken raw.
pub const HEIGHTS: [u32; 3] = [30, 22, 42];
/// A process is started for each so many lines, as far as there are cores.
const LINES_A_PROCESS: usize = 6;

#[derive(Debug, Clone)]
pub struct Text {
    pub line: Line,
    pub words: String,
    /// In its least sure word, from 0 to 100.
    pub confidence: f64,
}

impl Text {
    /// Roughly where a part of it stands.
    pub fn area_of(&self, part: &std::ops::Range<usize>) -> Area {
        let width = |text: &str| text.chars().map(|c| if is_han(c) { 2 } else { 1 }).sum::<i32>();
        let bounds = self.line.bounds;
        let at =
            |end: usize| bounds.left + bounds.width() * width(&self.words[..end]) / width(&self.words).max(1);
        Area { left: at(part.start), right: at(part.end), ..bounds }
    }

    /// As against a part of a drawing, in which a reader sees a letter or two.
    pub fn is_likely(&self) -> bool {
        let letters = self.words.chars().filter(|c| c.is_alphanumeric()).count();
        letters > 0 && (self.confidence >= 75.0 || letters >= 3 && self.confidence >= 30.0 || letters >= 8)
    }
}

#[derive(Debug, Clone)]
pub struct Survey {
    /// In reading order.
    pub texts: Vec<Text>,
    pub is_chinese: bool,
}

pub type Surveyed = (Arc<RgbaImage>, Arc<Survey>);

/// Those that a run has made of stored pictures.
#[derive(Default)]
pub struct Surveys(Mutex<HashMap<(String, bool), Surveyed>>);

async fn reader(run: &Run, is_chinese: bool) -> Result<&Tesseract, Failure> {
    let lacking = format!(
        "changing the words in a picture needs Tesseract{}",
        if is_chinese { " with its Chinese data" } else { "" }
    );
    match run.harness.ocr.as_deref() {
        Some(ocr) if ocr.reads(is_chinese).await => Ok(ocr),
        Some(_) => Err(format!("{lacking}; {INSTALL}").into()),
        None => Err(format!("{lacking}, on PATH and not kept out by `ocr = false`; {INSTALL}").into()),
    }
}

/// What each of `lines` says, read at one of [`HEIGHTS`].
pub async fn read(
    run: &Run,
    image: &Arc<RgbaImage>,
    lines: &[Line],
    height: u32,
    is_chinese: bool,
) -> Result<Vec<Said>, Failure> {
    let ocr = reader(run, is_chinese).await?;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let shares = lines.len().div_ceil(LINES_A_PROCESS).min(cores);
    let share = async |first: usize| {
        let (image, own) = (image.clone(), lines.iter().skip(first).step_by(shares).copied().collect_vec());
        let count = own.len();
        let file = in_background(move || strips(&image, &own, height)).await;
        ocr.read_lines(&file, count, is_chinese, height == HEIGHTS[2]).await.map_err(Halt::Infrastructure)
    };
    let said = futures::future::try_join_all((0..shares).map(share)).await?;
    Ok((0..lines.len()).map(|at| said[at % shares][at / shares].clone()).collect())
}

impl Survey {
    pub async fn of(run: &Run, image: &Arc<RgbaImage>, is_chinese: bool) -> Result<Self, Failure> {
        let searched = image.clone();
        let (lines, ocr) =
            tokio::join!(in_background(move || find_lines(&searched)), reader(run, is_chinese));
        ocr?;
        let mut said = read(run, image, &lines, HEIGHTS[0], is_chinese).await?;
        // Tesseract gives up on a short line of Chinese now and then, and reads it well when it is taken raw.
        let is_lost = |(line, said): (&Line, &Said)| {
            is_chinese
                && said.confidence < 50.0
                && line.bounds.width() > 2 * line.bounds.height()
                && line.bounds.height() > 12
        };
        let lost = lines.iter().zip(&said).positions(is_lost).take(24).collect_vec();
        let again =
            read(run, image, &lost.iter().map(|at| lines[*at]).collect_vec(), HEIGHTS[2], is_chinese).await?;
        for (at, again) in lost.into_iter().zip(again) {
            if again.confidence > said[at].confidence {
                said[at] = again;
            }
        }
        let texts = lines.into_iter().zip(said).map(|(line, Said { words, confidence })| Text {
            line,
            words,
            confidence,
        });
        let mut rows = Vec::<Vec<Text>>::new();
        for text in texts {
            match rows.last_mut().filter(|row| row[0].line.bounds.shares_row(text.line.bounds)) {
                Some(row) => row.push(text),
                None => rows.push(vec![text]),
            }
        }
        let texts =
            rows.into_iter().flat_map(|row| row.into_iter().sorted_by_key(|text| text.line.bounds.left));
        Ok(Self { texts: texts.collect(), is_chinese })
    }

    pub fn likely(&self) -> impl Iterator<Item = &Text> {
        self.texts.iter().filter(|text| text.is_likely())
    }

    /// For a message.
    pub fn listed(&self, most: usize) -> String {
        let mut lines = self
            .likely()
            .map(|text| format!("\"{}\"", veduta_core::text::clip(&text.words, 80)))
            .collect_vec();
        if lines.len() > most {
            lines.splice(most.., [format!("and {} more lines", lines.len() - most)]);
        }
        if lines.is_empty() {
            "No text was found in it.".into()
        } else {
            format!("It reads {}.", lines.join(", "))
        }
    }
}

impl Run {
    /// A stored picture and its text.
    pub(crate) async fn survey(&self, blob: &str, is_chinese: bool) -> Result<Surveyed, Failure> {
        let (known, key) =
            (|| self.surveys.0.lock().unwrap_or_else(PoisonError::into_inner), (blob.to_owned(), is_chinese));
        if let Some(made) = known().get(&key) {
            return Ok(made.clone());
        }
        let image = Arc::new(self.harness.pixels(blob).await?);
        let made = (image.clone(), Arc::new(Survey::of(self, &image, is_chinese).await?));
        known().insert(key, made.clone());
        Ok(made)
    }
}
