//! What passes between Veduta and its worker: a line of JSON, then the files whose lengths it gives.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use veduta_core::settings::Size;

use crate::Look;
use crate::marks::{Bounds, Tag};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Document {
    /// A [`crate::Sheet`] as JSON, the form in which a run stores it.
    Sheet(serde_json::Value),
    /// Typst markup. Where the job has a file called `background`, it lies behind the page,
    /// and one called `foot.txt` is printed at its foot. One called `kit.json` gives `fact`, `bars` and `picture` their data.
    Code(String),
}

/// What a job gives, as the page's `file`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Output {
    /// Only where everything stands.
    Places,
    /// No file, only pixels.
    Png,
    /// Pixels too.
    Pdf,
    /// With this description, and its text as text.
    Svg(String),
    /// A PNG with no text and without the plots of these blocks. The text is in `paragraphs`.
    Slide(Vec<usize>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    pub document: Document,
    pub size: Size,
    pub lang: String,
    pub look: Look,
    /// The only files that the document can read.
    #[serde(skip)]
    pub files: Vec<(String, Bytes)>,
    pub output: Output,
}

impl Job {
    pub fn new(document: Document, size: Size) -> Self {
        Self {
            document,
            size,
            lang: "en".into(),
            look: Look::default(),
            files: Vec::new(),
            output: Output::Png,
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Page {
    #[serde(skip)]
    pub png: Vec<u8>,
    #[serde(skip)]
    pub file: Vec<u8>,
    pub width: u32,
    pub height: u32,
    pub runs: Vec<TextRun>,
    pub tags: Vec<Tag>,
    /// The filled shapes that stand outside every tag, each with its colour.
    pub shapes: Vec<Tag>,
    /// The room that each block's plot has.
    pub plots: Vec<(usize, Bounds)>,
    /// The room that each block of a board has.
    pub blocks: Vec<Bounds>,
    /// The families that its text is set in.
    pub fonts: Vec<String>,
    /// The installed families that the look's `font` and `title_font` stand for.
    pub own_fonts: [Option<String>; 2],
    pub paragraphs: Vec<Paragraph>,
    pub faults: Vec<Fault>,
}

/// Text in one style on one line, as another program needs it. Lengths are in pixels.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub text: String,
    /// The left end of its baseline.
    pub x: f64,
    pub y: f64,
    pub width: f64,
    /// Clockwise, in degrees.
    pub angle: f64,
    pub size: f64,
    pub family: String,
    pub weight: u16,
    pub is_italic: bool,
    pub is_rtl: bool,
    /// As `rrggbb`.
    pub colour: String,
    pub lang: String,
}

/// Lines of spans, each from left to right.
pub type Paragraph = Vec<Vec<Span>>;

/// A stretch of text in one font on one line.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TextRun {
    pub text: String,
    /// Its ink: left, top, right and bottom, in pixels.
    pub bounds: [f64; 4],
    pub size: f64,
    pub is_light: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum FaultKind {
    Overflow,
    Overlap,
    Illegible,
    MissingGlyph,
    /// A row is left out, or drawn twice.
    Undrawn,
    OffScale,
    Mislabelled,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    pub detail: String,
}

/// A job, and the name and length of each of its files.
pub(crate) type Request = (Job, Vec<(String, usize)>);
/// A page, and the lengths of its PNG and its file.
pub(crate) type Reply = Result<(Page, [usize; 2]), String>;
