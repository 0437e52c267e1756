//! Web pages, without their menus and scripts.

use dom_query::{Document, NodeRef};
use veduta_core::text::single_spaced;
use veduta_table::grid::Grid;
use veduta_table::import::is_picture;

use super::marked::{self, Cell, raised};
use super::{Block, plain};
use crate::Shown;

const CLUTTER: &str = "script, style, noscript, template, nav, footer, button, select, svg, iframe, [hidden], [aria-hidden=true], \
    [role=navigation], [role=banner], sup.reference, .mw-editsection, [style*='display:none'], [style*='display: none']";
const INLINE: &[&str] = &[
    "a", "abbr", "b", "bdi", "cite", "code", "data", "em", "font", "i", "label", "mark", "nobr", "q",
    "small", "span", "strong", "sub", "time", "u", "wbr",
];
const MAX_DEPTH: usize = 200;

pub fn blocks(markup: &str) -> Vec<Block> {
    let page = Document::from(markup);
    page.select(CLUTTER).remove();
    let mut reader = Reader::default();
    let title = page.select("head title").text();
    if !page.select("h1").exists() && !title.trim().is_empty() {
        reader.blocks.push(Block::Heading(1, title.to_string()));
    }
    let main = page.select_single(if page.select("main h1").exists() { "main" } else { "body" });
    main.nodes().iter().for_each(|node| reader.read(node, 0));
    reader.flush();
    reader.blocks
}

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    text: String,
    struck: String,
}

impl Reader {
    fn flush(&mut self) {
        self.blocks.extend(plain::paragraph(&std::mem::take(&mut self.text)));
    }

    fn children(&mut self, node: &NodeRef, depth: usize) {
        node.children().iter().for_each(|child| self.read(child, depth + 1));
    }

    fn read(&mut self, node: &NodeRef, depth: usize) {
        if node.is_text() || depth > MAX_DEPTH {
            return self.text.push_str(&node.text().replace('\n', " "));
        }
        let Some(name) = node.node_name() else { return };
        let style = node.attr("style").unwrap_or_default().replace(' ', "");
        match &*name {
            "br" => self.text.push('\n'),
            "s" | "del" | "strike" => self.struck.push_str(&node.text()),
            _ if is_struck(node) => self.struck.push_str(&node.text()),
            _ if style.contains("vertical-align:super") => self.text.push_str(&raised(&node.text())),
            "sup" => self.text.push_str(&raised(&node.text())),
            "img" => self.blocks.extend(picture(node).map(Block::Picture)),
            "dt" => {
                self.flush();
                self.text = format!("{}: ", node.text().trim().trim_end_matches([':', '：']));
            }
            "dd" => {
                self.children(node, depth);
                self.flush();
            }
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                self.flush();
                self.blocks.push(Block::Heading(name.as_bytes()[1] - b'0', node.text().to_string()));
            }
            // A table around other tables, the title or one cell only lays the page out.
            "table"
                if ["table", "h1"].iter().all(|inner| node.find(&[inner]).is_empty())
                    && node.find(&["td"]).len() + node.find(&["th"]).len() > 1 =>
            {
                self.flush();
                self.blocks.push(Block::Table(Box::new(grid(node, depth))));
            }
            inline if INLINE.contains(&inline) => self.children(node, depth),
            _ => {
                self.flush();
                self.children(node, depth);
                self.flush();
            }
        }
    }
}

fn is_struck(node: &NodeRef) -> bool {
    node.attr("style").is_some_and(|style| style.contains("line-through"))
}

fn picture(node: &NodeRef) -> Option<Shown> {
    let figure =
        node.ancestors(Some(3)).into_iter().find(|above| above.node_name().as_deref() == Some("figure"));
    let legend = figure.and_then(|figure| figure.find(&["figcaption"]).first().map(NodeRef::text));
    let caption = legend.or(node.attr("alt")).unwrap_or_default().trim().to_owned();
    Some(Shown { target: node.attr("src")?.to_string(), caption })
}

fn cell(cell: &NodeRef, depth: usize) -> Cell {
    let mut reader = Reader::default();
    match is_struck(cell) || cell.parent().is_some_and(|row| is_struck(&row)) {
        true => reader.struck = cell.text().to_string(),
        false => reader.children(cell, depth),
    }
    reader.flush();
    let lines = reader
        .blocks
        .iter()
        .filter_map(|block| if let Block::Line(line) = block { Some(line.as_str()) } else { None });
    let shown = reader
        .blocks
        .iter()
        .find_map(|block| if let Block::Picture(shown) = block { Some(&shown.target) } else { None });
    let text = lines.collect::<Vec<_>>().join("; ");
    let text = shown.filter(|target| text.is_empty() && is_picture(target)).cloned().unwrap_or(text);
    // A bullet before a row's heading makes it a part of the row above.
    let is_part = cell.node_name().as_deref() == Some("th") && cell.text().trim_start().starts_with('•');
    let text = if is_part { format!("• {text}") } else { text };
    let more = |name: &str| {
        cell.attr(name)
            .and_then(|span| span.trim().parse::<usize>().ok())
            .map_or(0, |span| span.saturating_sub(1))
    };
    Cell { text, struck: reader.struck, down: more("rowspan"), across: more("colspan") }
}

fn grid(table: &NodeRef, depth: usize) -> Grid {
    let cells = |line: &NodeRef| line.element_children().iter().map(|node| cell(node, depth)).collect();
    let mut grid = marked::grid(table.find(&["tr"]).iter().map(cells).collect());
    grid.label =
        table.find(&["caption"]).first().map(|caption| single_spaced(&caption.text())).unwrap_or_default();
    grid
}
