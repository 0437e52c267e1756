//! Files as people save them, read into articles and grids.

mod aliases;
pub mod confined;
pub mod delimited;
mod docx;
mod fact_box;
mod html;
mod json;
mod markdown;
mod marked;
mod outline;
mod pdf;
mod plain;
pub(crate) mod rows;
mod spreadsheet;

use std::borrow::Cow;

pub use docx::embedded;
pub use rows::is_blank;
use serde::{Deserialize, Serialize};
use veduta_table::grid::Grid;
use veduta_table::import::{self, Imported};

use self::rows::RowForm;
use crate::Article;

const PICTURE_EXTENSIONS: &[&str] =
    &["png", "jpg", "jpeg", "webp", "svg", "gif", "tif", "tiff", "heic", "heif", "avif", "bmp"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    Markdown,
    Text,
    Delimited,
    Spreadsheet,
    Json,
    Html,
    Pdf,
    Docx,
    Picture,
    /// A document that people keep facts in, but that there is no reader for.
    Unsupported,
}

impl Format {
    /// The size of the largest file that is read whole.
    pub fn max_bytes(self) -> u64 {
        if self == Self::Delimited { 500 << 20 } else { 100 << 20 }
    }

    pub fn of(file_name: &str) -> Option<Self> {
        let extension = file_name.rsplit_once('.')?.1.to_ascii_lowercase();
        Some(match extension.as_str() {
            "md" | "markdown" | "mdx" => Self::Markdown,
            "txt" | "text" => Self::Text,
            "csv" | "tsv" | "tab" => Self::Delimited,
            "xlsx" | "xlsm" | "xls" | "ods" => Self::Spreadsheet,
            "json" | "jsonl" | "ndjson" => Self::Json,
            "html" | "htm" | "xhtml" => Self::Html,
            "pdf" => Self::Pdf,
            "docx" => Self::Docx,
            "doc" | "odt" | "rtf" | "pages" | "numbers" | "pptx" | "ppt" | "epub" => Self::Unsupported,
            other if PICTURE_EXTENSIONS.contains(&other) => Self::Picture,
            _ => return None,
        })
    }
}

/// What every document reader yields.
#[derive(Debug, Clone, PartialEq)]
enum Block {
    Heading(u8, String),
    /// A paragraph, or a list item or line that may be "key: value".
    Line(String),
    Table(Box<Grid>),
    Picture(crate::Shown),
}

/// What a file holds.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Contents {
    /// Its pages and entries. Rows are in `sheets`.
    pub articles: Vec<Article>,
    pub sheets: Vec<Sheet>,
    /// What was left out of it, and why.
    pub notes: Vec<String>,
}

/// Cells that hold one table or several.
#[derive(Debug, Serialize, Deserialize)]
pub struct Sheet {
    /// The file, page and heading that it is found under.
    pub group: String,
    pub grid: Grid,
    /// Its rows are facts of its page, and no subjects of their own.
    pub is_fact_box: bool,
}

impl Sheet {
    fn new(group: impl Into<String>, grid: Grid) -> Self {
        Self { group: group.into(), grid, is_fact_box: false }
    }

    /// Each table, with the form of its rows' articles unless it is a fact box.
    pub(crate) fn tables(self) -> Result<Vec<(Imported, Option<RowForm>)>, String> {
        let with_form = |table: Imported| {
            let form = (!self.is_fact_box).then(|| RowForm::of(&table, &self.group));
            (table, form)
        };
        let tables = import::tables(self.grid)?.into_iter();
        Ok(tables.filter(|imported| !imported.table.columns.is_empty()).map(with_form).collect())
    }
}

impl Contents {
    fn of_grid(name: &str, grid: Grid) -> Self {
        Self { sheets: vec![Sheet::new(name, grid)], ..Self::default() }
    }

    /// Its pages and entries, and then the rows of its tables.
    pub fn into_articles(self) -> Result<Vec<Article>, String> {
        let mut articles = self.articles;
        for sheet in self.sheets {
            let tables = sheet.tables()?;
            articles.extend(
                tables
                    .iter()
                    .filter_map(|(table, form)| Some(rows::articles(table, form.as_ref()?)))
                    .flatten(),
            );
        }
        Ok(articles)
    }
}

/// Text in whatever encoding it was saved.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    let mut detector = chardetng::EncodingDetector::new(chardetng::Iso2022JpDetection::Deny);
    // Detection is slow, and only has something to decide where the bytes are not UTF-8.
    detector.feed(if std::str::from_utf8(bytes).is_ok() { "é".as_bytes() } else { bytes }, true);
    detector.guess(None, chardetng::Utf8Detection::Allow).decode(bytes).0
}

pub(crate) fn in_words(file_stem: &str) -> String {
    file_stem.replace(['_', '-'], " ")
}

/// `name` is the file's name without its extension.
pub fn contents(format: Format, name: &str, bytes: &[u8]) -> Result<Contents, String> {
    let name = in_words(name);
    let lines = || Ok::<_, String>(readable(bytes)?.replace("\r\n", "\n").replace('\r', "\n"));
    let blocks = match format {
        Format::Markdown => markdown::blocks(&lines()?),
        Format::Text => {
            let text = lines()?;
            // Excel's "Unicode Text" is a table in a .txt file.
            if delimited::is_tab_separated(&text) {
                return Ok(Contents::of_grid(&name, delimited::grid(&text)?));
            }
            plain::blocks(&text)
        }
        Format::Html => html::blocks(&lines()?),
        Format::Pdf => pdf::blocks(bytes)?,
        Format::Docx => docx::blocks(bytes)?,
        Format::Delimited => return Ok(Contents::of_grid(&name, delimited::grid(&readable(bytes)?)?)),
        Format::Spreadsheet => return spreadsheet::contents(bytes, &name),
        Format::Json => return json::contents(&lines()?, &name),
        Format::Picture => Vec::new(),
        Format::Unsupported => {
            return Err("Veduta does not read this format; save it as DOCX, XLSX, PDF or text".into());
        }
    };
    Ok(outline::contents(blocks, &name))
}

pub fn articles(format: Format, name: &str, bytes: &[u8]) -> Result<Vec<Article>, String> {
    contents(format, name, bytes)?.into_articles()
}

fn readable(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    let text = text(bytes);
    if !text.contains('\0') {
        return Ok(text);
    }
    if text.matches(|c: char| c.is_control() && !c.is_whitespace()).count() * 20 > text.len()
        && text.trim_end_matches('\0').contains('\0')
    {
        return Err("it is not text; check its extension, or save it as UTF-8".into());
    }
    Ok(text.replace('\0', "").into())
}
