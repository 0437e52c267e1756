//! From a document's blocks to its subjects: the page itself, its entries if it is a guide, and its tables.

use std::collections::{HashMap, HashSet};

use veduta_core::evidence::Field;
use veduta_core::text::{capitalised, name_key, single_spaced};

use super::{Block, Contents, Sheet, aliases, fact_box, plain};
use crate::{Article, Section, Shown};

/// A passage is read whole by a model, so a long section becomes several.
const PASSAGE_BYTES: usize = 1500;

pub fn contents(mut blocks: Vec<Block>, file_name: &str) -> Contents {
    let title = take_title(&mut blocks)
        .unwrap_or_else(|| file_name.split(' ').map(capitalised).collect::<Vec<_>>().join(" "));
    let (mut entries, mut sheets) = (Vec::new(), Vec::new());
    let mut own = Vec::new();
    let level = entry_level(&blocks);
    for part in split_at_level(blocks, level.map_or(0, |(level, _)| level)) {
        match part.first() {
            Some(Block::Heading(at, name))
                if level.is_some_and(|(level, _)| level == *at)
                    && !single_spaced(name).is_empty()
                    && is_entry(&part, level) =>
            {
                let entry = Article {
                    title: single_spaced(name),
                    group: format!("{file_name}: {title}"),
                    ..Article::default()
                };
                entries.extend(fill(entry, part.into_iter().skip(1), file_name, &mut sheets));
            }
            _ => own.extend(part),
        }
    }
    let page = fill(Article { title, ..Article::default() }, own.into_iter(), file_name, &mut sheets);
    Contents { articles: page.into_iter().chain(entries).collect(), sheets, notes: Vec::new() }
}

/// The opening heading, if it stands above all others.
fn take_title(blocks: &mut Vec<Block>) -> Option<String> {
    let (position, level, title) = blocks.iter().enumerate().find_map(|(position, block)| match block {
        Block::Heading(level, title) if !title.trim().is_empty() => {
            Some((position, *level, single_spaced(title)))
        }
        _ => None,
    })?;
    let peers = blocks.iter().filter(|block| matches!(block, Block::Heading(other, text) if *other <= level && !text.is_empty() && single_spaced(text) != title));
    let peers = peers.count();
    if peers > 0
        && (level > 1 || position > 0 || entry_level(blocks).is_some_and(|(entries, _)| entries == 1))
    {
        return None;
    }
    blocks.retain(
        |block| !matches!(block, Block::Heading(at, text) if *at == level && single_spaced(text) == title),
    );
    Some(title)
}

fn split_at_level(blocks: Vec<Block>, level: u8) -> Vec<Vec<Block>> {
    let mut parts = vec![Vec::new()];
    for block in blocks {
        if matches!(block, Block::Heading(at, _) if at <= level) {
            parts.push(Vec::new());
        }
        parts.last_mut().expect("there is a first part").push(block);
    }
    parts
}

/// The keys and subheadings of a part, less its own heading.
fn signature(part: &[Block]) -> HashSet<String> {
    let names = part.iter().skip(1).flat_map(|block| match block {
        Block::Heading(_, text) => vec![text.clone()],
        Block::Line(line) => plain::field(line).key.into_iter().collect(),
        Block::Table(grid) => {
            fact_box::facts(grid).into_iter().flatten().filter_map(|(_, field)| field.key).collect()
        }
        Block::Picture(_) => Vec::new(),
    });
    names
        .map(|name| name_key(&name))
        .filter(|name| !matches!(name.as_str(), "" | "total" | "note" | "source"))
        .collect()
}

fn is_entry(part: &[Block], level: Option<(u8, usize)>) -> bool {
    level.is_some_and(|(_, shared)| signature(part).len() * 2 >= shared)
}

/// The heading level whose sections repeat the same keys, as a field guide's do, and how many keys they share.
fn entry_level(blocks: &[Block]) -> Option<(u8, usize)> {
    (1..=4).find_map(|level| {
        let starts: Vec<usize> = (0..blocks.len()).filter(|&at| matches!(blocks[at], Block::Heading(found, _) if found <= level)).collect();
        let ends = starts.iter().skip(1).copied().chain([blocks.len()]);
        let parts = starts.iter().zip(ends).map(|(&start, end)| &blocks[start..end]);
        // Sections headed by a year are one subject over time.
        let named = |part: &&[Block]| matches!(&part[0], Block::Heading(at, name) if *at == level && name.contains(char::is_alphabetic));
        let signatures: Vec<HashSet<String>> = parts.filter(named).map(signature).collect();
        let mut counts: HashMap<&String, usize> = HashMap::new();
        signatures.iter().flatten().for_each(|key| *counts.entry(key).or_default() += 1);
        let shared = counts.values().filter(|count| **count >= 2 && **count * 2 >= signatures.len()).count();
        let own_facts = blocks.iter().take_while(|block| !matches!(block, Block::Heading(..)));
        let own_facts = own_facts.filter(|block| matches!(block, Block::Line(line) if plain::field(line).key.is_some())).count();
        (shared * (signatures.len().max(1) - 1) >= 2 && own_facts < 3).then_some((level, shared))
    })
}

/// The article with its sections, if it has any. Its tables go to `sheets`.
fn fill(
    mut article: Article,
    blocks: impl Iterator<Item = Block>,
    file_name: &str,
    sheets: &mut Vec<Sheet>,
) -> Option<Article> {
    let mut path: Vec<(u8, String)> = Vec::new();
    for block in blocks {
        let fields = match block {
            Block::Heading(level, text) => {
                path.retain(|(above, _)| *above < level);
                path.extend((!text.trim().is_empty()).then(|| (level, single_spaced(&text))));
                continue;
            }
            Block::Picture(shown) => {
                let heading = path.last().map(|(_, heading)| heading.clone()).unwrap_or_default();
                article.pictures.push(if shown.caption.trim().is_empty() {
                    Shown { caption: heading, ..shown }
                } else {
                    shown
                });
                continue;
            }
            Block::Line(line) => vec![(None, plain::field(&line))],
            Block::Table(mut grid) => {
                let heading = path.last().map_or("", |(_, heading)| heading);
                let facts = fact_box::facts(&grid);
                if grid.label.is_empty() {
                    grid.label = if heading.is_empty() && !article.group.is_empty() {
                        &article.title
                    } else {
                        heading
                    }
                    .to_owned();
                }
                let sheet = Sheet::new(format!("{file_name}: {} {heading}", article.title).trim(), *grid);
                sheets.push(Sheet { is_fact_box: facts.is_some(), ..sheet });
                facts.unwrap_or_default()
            }
        };
        for (whole, field) in fields {
            let headings: Vec<String> =
                path.iter().map(|(_, heading)| heading.clone()).chain(whole).collect();
            in_pieces(field).into_iter().for_each(|piece| add(&mut article.sections, &headings, piece));
        }
    }
    aliases::collect(&mut article);
    let has_content = !article.sections.is_empty() || !article.pictures.is_empty();
    has_content.then_some(article)
}

pub fn add(sections: &mut Vec<Section>, headings: &[String], field: Field) {
    let size = |section: &Section| section.fields.iter().map(|field| field.text.len() + 20).sum::<usize>();
    match sections
        .last_mut()
        .filter(|last| last.headings == headings && size(last) + field.text.len() <= PASSAGE_BYTES)
    {
        Some(section) => section.fields.push(field),
        None => sections.push(Section { headings: headings.to_vec(), fields: vec![field] }),
    }
}

/// Cuts a very long paragraph between sentences, or failing that between words.
pub fn in_pieces(field: Field) -> Vec<Field> {
    let mut pieces = Vec::new();
    let mut rest = field.text.as_str();
    while rest.len() > PASSAGE_BYTES {
        let window = &rest[..rest.floor_char_boundary(PASSAGE_BYTES)];
        let after =
            |gap: &str| window.rfind(gap).map(|at| at + gap.len()).filter(|at| *at > PASSAGE_BYTES / 4);
        let cut = [". ", "。", "; ", ", ", "，", " "].into_iter().find_map(after).unwrap_or(window.len());
        pieces.push(Field { key: field.key.clone(), text: rest[..cut].trim_end().to_owned() });
        rest = &rest[cut..];
    }
    pieces.push(Field { key: field.key.clone(), text: rest.to_owned() });
    pieces
}
