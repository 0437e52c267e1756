//! Web pages, without their menus and scripts.

use dom_query::{Document, NodeRef};

use super::{Block, plain, table};
use crate::Shown;

const CLUTTER: &str = "script, style, noscript, template, nav, footer, button, select, svg, iframe, [hidden], [aria-hidden=true], \
    [role=navigation], [role=banner], sup.reference, .mw-editsection, [style*='display:none'], [style*='display: none']";
const INLINE: &[&str] = &[
    "a", "abbr", "b", "bdi", "cite", "code", "data", "em", "font", "i", "label", "mark", "nobr", "q", "s",
    "small", "span", "strong", "sub", "time", "u", "wbr",
];
const MAX_DEPTH: usize = 200;
const MAX_SPAN: usize = 100;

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
        match &*name {
            "br" => self.text.push('\n'),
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
                self.blocks.push(Block::Table(rows(node, depth)));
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

/// "km<sup>2</sup>" is km², and "5<sup>1</sup>" must not become 51.
fn raised(text: &str) -> String {
    let lift = |c: char| {
        "0123456789-−"
            .chars()
            .zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻".chars())
            .find(|(plain, _)| *plain == c)
            .map_or(c, |(_, raised)| raised)
    };
    if text.starts_with('[') { String::new() } else { text.chars().map(lift).collect() }
}

fn picture(node: &NodeRef) -> Option<Shown> {
    let figure =
        node.ancestors(Some(3)).into_iter().find(|above| above.node_name().as_deref() == Some("figure"));
    let legend = figure.and_then(|figure| figure.find(&["figcaption"]).first().map(NodeRef::text));
    let caption = legend.or(node.attr("alt")).unwrap_or_default().trim().to_owned();
    Some(Shown { target: node.attr("src")?.to_string(), caption })
}

fn cell_text(cell: &NodeRef, depth: usize) -> String {
    let mut reader = Reader::default();
    reader.children(cell, depth);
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
    shown.filter(|target| text.is_empty() && table::is_picture(target)).cloned().unwrap_or(text)
}

/// A merged cell fills each place that it spans.
fn rows(table: &NodeRef, depth: usize) -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    let mut hanging: Vec<(usize, String)> = Vec::new();
    for line in table.find(&["tr"]) {
        let mut row: Vec<String> = Vec::new();
        let mut cells = line.element_children().into_iter();
        loop {
            if let Some((left, text)) = hanging.get_mut(row.len()).filter(|(left, _)| *left > 0) {
                *left -= 1;
                row.push(text.clone());
                continue;
            }
            let Some(cell) = cells.next() else { break };
            let span = |name: &str| {
                cell.attr(name).and_then(|span| span.parse::<usize>().ok()).unwrap_or(1).clamp(1, MAX_SPAN)
            };
            let text = cell_text(&cell, depth);
            for _ in 0..span("colspan") {
                hanging.resize(hanging.len().max(row.len() + 1), Default::default());
                hanging[row.len()] = (span("rowspan") - 1, text.clone());
                row.push(text.clone());
            }
        }
        // One cell across the whole table is a title or a divider.
        if line.element_children().len() == 1 {
            row.truncate(1);
        }
        rows.push(row);
    }
    rows
}
