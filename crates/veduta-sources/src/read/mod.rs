//! Files as people save them, read into records.

mod aliases;
mod cell_format;
pub mod confined;
mod delimited;
mod docx;
mod html;
mod json;
mod markdown;
mod outline;
mod plain;
mod spreadsheet;
mod table;

use std::borrow::Cow;

pub use docx::embedded;
pub use table::is_blank;

use crate::Record;

pub const MAX_FILE_BYTES: u64 = 100 * 1024 * 1024;
const PICTURE_EXTENSIONS: &[&str] =
    &["png", "jpg", "jpeg", "webp", "svg", "gif", "tif", "tiff", "heic", "heif", "avif", "bmp"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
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
    Table(Vec<Vec<String>>),
    Picture(crate::Shown),
}

/// Text in whatever encoding it was saved.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    let mut detector = chardetng::EncodingDetector::new(chardetng::Iso2022JpDetection::Deny);
    // Detection is slow, and only has something to decide where the bytes are not UTF-8.
    detector.feed(if std::str::from_utf8(bytes).is_ok() { "é".as_bytes() } else { bytes }, true);
    detector.guess(None, chardetng::Utf8Detection::Allow).decode(bytes).0
}

/// The records in a file. `name` is its name without the extension.
pub fn records(format: Format, name: &str, bytes: &[u8]) -> Result<Vec<Record>, String> {
    let name = name.replace(['_', '-'], " ");
    let blocks = match format {
        Format::Markdown => markdown::blocks(&readable(bytes)?),
        Format::Text => {
            let text = readable(bytes)?;
            // Excel's "Unicode Text" is a table in a .txt file.
            if delimited::is_tab_separated(&text) {
                return Ok(table::records(delimited::rows(&text)?, &name));
            }
            plain::blocks(&text)
        }
        Format::Html => html::blocks(&readable(bytes)?),
        Format::Pdf => plain::blocks(&pdf_text(bytes)?),
        Format::Docx => docx::blocks(bytes)?,
        Format::Delimited => return Ok(table::records(delimited::rows(&readable(bytes)?)?, &name)),
        Format::Spreadsheet => return spreadsheet::records(bytes, &name),
        Format::Json => return json::records(&readable(bytes)?, &name),
        Format::Picture => return Ok(Vec::new()),
        Format::Unsupported => {
            return Err("Veduta does not read this format; save it as DOCX, XLSX, PDF or text".into());
        }
    };
    Ok(outline::records(blocks, &name))
}

fn readable(bytes: &[u8]) -> Result<String, String> {
    let text = text(bytes);
    if text.matches(|c: char| c.is_control() && !c.is_whitespace()).count() * 20 > text.len()
        && text.trim_end_matches('\0').contains('\0')
    {
        return Err("it is not text; check its extension, or save it as UTF-8".into());
    }
    Ok(text.replace('\0', "").replace("\r\n", "\n").replace('\r', "\n"))
}

fn pdf_text(bytes: &[u8]) -> Result<String, String> {
    // The extractor panics on much that is malformed.
    let text = std::panic::catch_unwind(|| {
        pdf_extract::extract_text_from_mem_by_pages(bytes).map(|pages| pages.join("\n\n"))
    })
    .map_err(|_| "its text cannot be extracted; print it to a new PDF".to_owned())?
    .map_err(|cause| format!("it is damaged or locked ({cause}); save an unlocked copy"))?;
    if text.trim().is_empty() {
        return Err("it has no text layer, as with a scan; run it through OCR first".into());
    }
    Ok(text)
}
