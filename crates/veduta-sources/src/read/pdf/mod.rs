//! PDF files: their text in the order it was written, and their tables.

mod tables;

use std::sync::LazyLock;

use pdfplumber::{BBox, Pdf, Word, WordOptions};
use regex::Regex;

use self::tables::Found;
use super::marked::{self, raised};
use super::{Block, plain};

fn size_of(word: &Word) -> f64 {
    word.bbox.bottom - word.bbox.top
}

fn is_inside(word: &Word, area: &BBox) -> bool {
    let (x, y) = ((word.bbox.x0 + word.bbox.x1) / 2.0, (word.bbox.top + word.bbox.bottom) / 2.0);
    (area.x0..area.x1).contains(&x) && (area.top..area.bottom).contains(&y)
}

/// Words of one line or cell. Small type above the line is a power or a footnote's mark.
fn joined<'a>(words: impl IntoIterator<Item = &'a Word>) -> String {
    let (mut text, mut usual) = (String::new(), None::<&BBox>);
    for word in words {
        for (at, sign) in word.chars.iter().enumerate() {
            let is_raised = usual.is_some_and(|usual| {
                let size = usual.bottom - usual.top;
                sign.bbox.bottom - sign.bbox.top < 0.85 * size
                    && (usual.top..usual.bottom - 0.2 * size).contains(&sign.bbox.bottom)
            });
            if is_raised {
                text.push_str(&raised(&sign.text));
            } else {
                text.extend((at == 0 && !text.is_empty()).then_some(' '));
                text.push_str(&sign.text);
                usual = Some(&sign.bbox);
            }
        }
    }
    // Dots may lead the eye to a figure, and a decimal point may be set apart from its digits.
    static STRAY_DOTS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?: ?\.){4,}|(\d) (\.\d)").expect("the pattern is valid"));
    STRAY_DOTS
        .replace_all(&text, "$1$2")
        .replace('ﬁ', "fi")
        .replace('ﬂ', "fl")
        .replace('ﬀ', "ff")
        .replace('ﬃ', "ffi")
        .replace('ﬄ', "ffl")
}

fn prose(words: &[Word]) -> String {
    let drop = |a: &Word, b: &Word| (b.bbox.bottom - a.bbox.bottom).abs() / size_of(a).max(size_of(b));
    let (mut text, mut last) = (String::new(), None);
    for line in words.chunk_by(|a, b| drop(a, b) < 0.6) {
        text.push_str(if last.is_some_and(|last| drop(last, &line[0]) > 1.5) { "\n\n" } else { "\n" });
        text.push_str(&joined(line));
        last = line.last();
    }
    text
}

fn read(bytes: &[u8]) -> Result<Vec<Block>, String> {
    let damaged = |cause| format!("it is damaged or locked ({cause}); save an unlocked copy");
    let (mut text, mut tables) = (String::new(), Vec::<Found>::new());
    let mut may_go_on = false;
    for page in Pdf::open_bytes(bytes, None).map_err(damaged)?.pages_iter() {
        let page = page.map_err(damaged)?;
        let mut words = page.extract_words(&WordOptions {
            use_text_flow: true,
            x_tolerance: 1.5,
            ..WordOptions::default()
        });
        let found = tables::find(&page, &words);
        words.retain(|word| !found.iter().any(|table| is_inside(word, &table.area)));
        text.push_str(&prose(&words));
        text.push('\n');
        let has_tables = !found.is_empty();
        for table in found {
            match tables.last_mut().filter(|last| std::mem::take(&mut may_go_on) && last.goes_on_in(&table)) {
                Some(last) => last.rows.extend(table.rows),
                None => tables.push(table),
            }
        }
        may_go_on = has_tables;
    }
    if text.trim().is_empty() && tables.is_empty() {
        return Err("it has no text layer that can be read, as with a scan; run it through OCR first".into());
    }
    let mut blocks = plain::blocks(&text);
    // The tables belong to the document, and not to its last heading.
    blocks.extend((!tables.is_empty()).then(|| Block::Heading(2, String::new())));
    blocks.extend(tables.into_iter().map(|table| Block::Table(Box::new(marked::grid(table.rows)))));
    Ok(blocks)
}

pub fn blocks(bytes: &[u8]) -> Result<Vec<Block>, String> {
    // The parser may panic on what is malformed.
    std::panic::catch_unwind(|| read(bytes))
        .map_err(|_| "its text cannot be extracted; print it to a new PDF".to_owned())?
}
