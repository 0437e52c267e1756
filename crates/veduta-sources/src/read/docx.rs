//! Word documents.

use std::io::{Cursor, Read};

use roxmltree::{Document, Node};

use super::{Block, plain};
use crate::Shown;

const MAX_UNPACKED_BYTES: u64 = 400 * 1024 * 1024;

fn damaged(cause: impl std::fmt::Display) -> String {
    format!("it is damaged or locked ({cause}); save an unlocked copy")
}

pub fn check_unpacked_size(bytes: &[u8]) -> Result<(), String> {
    let archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    if archive.decompressed_size().is_some_and(|size| size > MAX_UNPACKED_BYTES.into()) {
        return Err(format!("it unpacks to more than {} MB; split it", MAX_UNPACKED_BYTES >> 20));
    }
    Ok(())
}

/// One part of an Office file.
pub fn embedded(bytes: &[u8], name: &str) -> Result<Vec<u8>, String> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut part = Vec::new();
    archive
        .by_name(name)
        .map_err(damaged)?
        .take(MAX_UNPACKED_BYTES)
        .read_to_end(&mut part)
        .map_err(damaged)?;
    Ok(part)
}

/// An attribute in any namespace.
pub fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attributes().find(|attribute| attribute.name() == name).map(|attribute| attribute.value())
}

fn named<'a, 'x>(node: Node<'a, 'x>, name: &'static str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.descendants().filter(move |inner| inner.tag_name().name() == name)
}

fn text(paragraph: Node) -> String {
    let pieces = paragraph.descendants().filter_map(|node| match node.tag_name().name() {
        "t" => node.text(),
        "tab" => Some(" "),
        "br" | "p" => Some("\n"),
        "vertAlign" if attribute(node, "val") == Some("superscript") => Some("^"),
        _ => None,
    });
    pieces.collect::<String>().trim().to_owned()
}

pub(super) fn blocks(bytes: &[u8]) -> Result<Vec<Block>, String> {
    check_unpacked_size(bytes)?;
    let part = |name: &str| embedded(bytes, name).map(|part| super::text(&part).into_owned());
    let (body, styles, links) = (
        part("word/document.xml")?,
        part("word/styles.xml").unwrap_or_default(),
        part("word/_rels/document.xml.rels").unwrap_or_default(),
    );
    let (body, styles, links) = (
        Document::parse(&body).map_err(damaged)?,
        Document::parse(&styles).ok(),
        Document::parse(&links).ok(),
    );
    // Style ids are translated ("1" in Chinese Word); their names are not.
    let level = |paragraph: Node| {
        let id = attribute(named(paragraph, "pStyle").next()?, "val")?;
        let style = styles.as_ref().and_then(|styles| {
            named(styles.root(), "style").find(|style| attribute(*style, "styleId") == Some(id))
        });
        let name = style
            .and_then(|style| attribute(named(style, "name").next()?, "val"))
            .unwrap_or(id)
            .to_lowercase();
        if name == "title" {
            Some(1)
        } else {
            name.strip_prefix("heading")?.trim().parse::<u8>().ok()?.checked_add(1)
        }
    };
    let picture = |drawing: Node| {
        let link = attribute(named(drawing, "blip").next()?, "embed")?;
        let target = links
            .as_ref()?
            .descendants()
            .find(|node| node.attribute("Id") == Some(link))?
            .attribute("Target")?;
        let caption =
            named(drawing, "docPr").next().and_then(|node| node.attribute("descr")).unwrap_or_default();
        Some(Shown {
            target: format!("#word/{}", target.trim_start_matches("/word/")),
            caption: caption.to_owned(),
        })
    };
    let mut blocks = Vec::new();
    let outside_tables =
        |node: &Node| !node.ancestors().skip(1).any(|above| matches!(above.tag_name().name(), "tbl" | "p"));
    for node in
        body.descendants().filter(|node| matches!(node.tag_name().name(), "p" | "tbl")).filter(outside_tables)
    {
        match (node.tag_name().name(), level(node)) {
            ("tbl", _) => blocks.push(Block::Table(
                named(node, "tr").map(|row| named(row, "tc").flat_map(cells).collect()).collect(),
            )),
            (_, Some(level)) => blocks.push(Block::Heading(level, text(node))),
            _ => blocks.extend(plain::paragraph(&text(node))),
        }
        blocks.extend(named(node, "drawing").filter_map(picture).map(Block::Picture));
    }
    plain::infer_headings(&mut blocks);
    Ok(blocks)
}

/// A merged cell fills each column that it spans.
fn cells(cell: Node) -> Vec<String> {
    let span =
        named(cell, "gridSpan").next().and_then(|span| attribute(span, "val")?.parse().ok()).unwrap_or(1);
    vec![text(cell); usize::min(span, 64)]
}
