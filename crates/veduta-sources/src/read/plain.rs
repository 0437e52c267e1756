//! Text with no markup: a title line, "key: value" lines and wrapped paragraphs.

use veduta_core::evidence::Field;
use veduta_core::text::{is_han, single_spaced};

use super::Block;

pub fn blocks(text: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut lines: Vec<&str> = Vec::new();
    let mut opening = true;
    for line in text.lines().map(str::trim).chain([""]) {
        let underline = line.len() >= 3 && line.bytes().all(|b| b == b'=' || b == b'-');
        if line.is_empty() || underline {
            match lines.as_slice() {
                [only] if underline && is_title(only) => blocks.push(Block::Heading(2, (*only).to_owned())),
                _ => blocks.extend(paragraph(&lines.join("\n"))),
            }
            lines.clear();
        } else if std::mem::take(&mut opening) && is_title(line) {
            blocks.push(Block::Heading(1, line.trim_start_matches(['#', ' ']).to_owned()));
        } else {
            lines.push(line);
        }
    }
    promote_entry_names(&mut blocks);
    blocks
}

fn is_title(line: &str) -> bool {
    line.chars().count() <= 60
        && field(line).key.is_none()
        && !line.ends_with(['.', ',', ';', '。', '，', ':', '：'])
}

/// For a document that has no headings of its own, finds them as in plain text.
pub fn infer_headings(blocks: &mut [Block]) {
    if !blocks.iter().any(|block| matches!(block, Block::Heading(..))) {
        if let Some(Block::Line(first)) =
            blocks.first().filter(|first| matches!(first, Block::Line(line) if is_title(line)))
        {
            blocks[0] = Block::Heading(1, first.clone());
        }
        promote_entry_names(blocks);
    }
}

/// A short line with "key: value" lines under it names them.
fn promote_entry_names(blocks: &mut [Block]) {
    for at in 1..blocks.len() {
        if let [Block::Line(name), Block::Line(next)] = &blocks[at - 1..=at]
            && is_title(name)
            && field(next).key.is_some()
        {
            blocks[at - 1] = Block::Heading(2, name.clone());
        }
    }
}

/// Joins wrapped lines, but keeps each bullet and "key: value" line apart.
pub fn paragraph(text: &str) -> Vec<Block> {
    let mut lines: Vec<String> = Vec::new();
    for raw in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let line = ["- ", "* ", "• ", "•"].iter().find_map(|bullet| raw.strip_prefix(bullet)).unwrap_or(raw);
        let starts_anew = line.len() < raw.len() || field(line).key.is_some();
        match lines.last_mut() {
            Some(last)
                if !starts_anew && (field(last).key.is_none() || last.len() > 60 || last.ends_with(',')) =>
            {
                last.push_str(if line.starts_with(is_han) { "" } else { " " });
                last.push_str(line);
            }
            _ => lines.push(line.to_owned()),
        }
    }
    lines.into_iter().map(Block::Line).collect()
}

/// Splits "key: value" where the key is short enough to be a label and not the start of a sentence.
pub fn field(line: &str) -> Field {
    let line = single_spaced(line);
    let colon = line.match_indices([':', '：']).find(|&(at, colon)| {
        let next = line[at + colon.len()..].chars().next();
        let after_letter = line[..at].ends_with(|c: char| c.is_alphabetic() || c == ')');
        colon == "：" || next.is_none_or(|next| next == ' ') || (after_letter && next != Some('/'))
    });
    let Some((at, colon)) = colon else { return Field::prose(line) };
    let (key, value) = (line[..at].trim(), line[at + colon.len()..].trim());
    let is_label = !key.is_empty()
        && key.split(' ').count() <= 10
        && key.chars().filter(|c| is_han(*c)).count() <= 14
        && !key.contains([';', '。', '，'])
        && !key.contains(". ")
        && key.matches('(').count() == key.matches(')').count()
        // "Central Europe note: …" is a value with a remark.
        && !(key.ends_with(" note") || key.ends_with(" note 1"));
    if is_label { Field::keyed(key, value) } else { Field::prose(line) }
}
