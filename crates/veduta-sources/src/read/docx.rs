//! Word documents.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use roxmltree::{Document, Node};

use super::marked::{self, Cell, raised};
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

fn child<'a, 'x>(node: Node<'a, 'x>, name: &str) -> Option<Node<'a, 'x>> {
    node.children().find(|inner| inner.tag_name().name() == name)
}

/// The value of one of the properties that a run, row or cell keeps under `list`. A bare one is on.
fn property<'a>(node: Node<'a, '_>, list: &str, name: &str) -> Option<&'a str> {
    Some(attribute(child(child(node, list)?, name)?, "val").unwrap_or("on"))
        .filter(|value| !matches!(*value, "0" | "false" | "off"))
}

fn words(holder: Node) -> Cell {
    let mut words = Cell::default();
    for node in holder.descendants() {
        let piece = match node.tag_name().name() {
            "t" => node.text().unwrap_or_default(),
            "tab" => " ",
            "br" | "p" => "\n",
            "noBreakHyphen" => "-",
            _ => continue,
        };
        let font = |name: &str| property(node.parent()?, "rPr", name);
        match font("vertAlign") {
            _ if font("vanish").is_some() => {}
            _ if font("strike").or(font("dstrike")).is_some() => words.struck.push_str(piece),
            Some("superscript") => words.text.push_str(&raised(piece)),
            _ => words.text.push_str(piece),
        }
    }
    words
}

fn text(paragraph: Node) -> String {
    words(paragraph).text.trim().to_owned()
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
            ("tbl", _) => blocks.push(Block::Table(Box::new(marked::grid(rows(node))))),
            (_, Some(level)) => blocks.push(Block::Heading(level, text(node))),
            _ => blocks.extend(plain::paragraph(&text(node))),
        }
        blocks.extend(named(node, "drawing").filter_map(picture).map(Block::Picture));
    }
    plain::infer_headings(&mut blocks);
    Ok(blocks)
}

/// The rows or cells of a table or row, without those of a table inside it.
fn own<'a, 'x>(holder: Node<'a, 'x>, name: &'static str) -> impl Iterator<Item = Node<'a, 'x>> {
    let is_own = move |node: &Node| {
        node.ancestors().find(|above| above.tag_name() == holder.tag_name()) == Some(holder)
    };
    named(holder, name).filter(is_own)
}

fn rows(table: Node) -> Vec<Vec<Cell>> {
    const MAX_COLUMNS: usize = 64;
    let count =
        |node: Node, list, name| Some(property(node, list, name)?.parse::<usize>().ok()?.min(MAX_COLUMNS));
    let mut rows: Vec<Vec<Cell>> = Vec::new();
    // For each column, the row and place of the last cell that started in it.
    let mut started: HashMap<usize, (usize, usize)> = HashMap::new();
    for line in own(table, "tr") {
        let mut column = count(line, "trPr", "gridBefore").unwrap_or(0);
        let mut row = vec![Cell::default(); column];
        for node in own(line, "tc") {
            let across = count(node, "tcPr", "gridSpan").map_or(0, |span| span.saturating_sub(1));
            let continues = property(node, "tcPr", "vMerge").is_some_and(|merge| merge != "restart");
            match started.get(&column).filter(|_| continues) {
                Some(&(top, place)) => rows[top][place].down = rows.len() - top,
                None => {
                    started.insert(column, (rows.len(), row.len()));
                    row.push(Cell { across, ..words(node) });
                }
            }
            column += across + 1;
        }
        rows.push(row);
    }
    rows
}
