use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use veduta_table::import::is_picture;

use super::marked::{self, Cell, raised};
use super::{Block, html, plain};
use crate::Shown;

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    text: String,
    /// The open picture's target, and where its description starts in `text`.
    picture: Option<(String, usize)>,
    rows: Option<Vec<Vec<Cell>>>,
    /// Where the open superscript or deletion starts in `text`.
    mark: usize,
    struck: String,
    html: String,
}

pub fn blocks(source: &str) -> Vec<Block> {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_WIKILINKS;
    let mut reader = Reader::default();
    Parser::new_ext(source, options).for_each(|event| reader.take(event));
    reader.blocks
}

impl Reader {
    fn take(&mut self, event: Event) {
        match event {
            Event::Text(text) | Event::Code(text) => self.text.push_str(&text),
            Event::SoftBreak | Event::HardBreak => self.text.push('\n'),
            Event::Html(markup) => self.html.push_str(&markup),
            Event::InlineHtml(tag) if tag.starts_with("<br") => {
                self.text.push_str(if self.rows.is_some() { "; " } else { "\n" })
            }
            Event::InlineHtml(tag) if tag.starts_with("<img") => self.blocks.extend(html::blocks(&tag)),
            Event::InlineHtml(tag) => match tag.split([' ', '>']).next().unwrap_or_default() {
                "<sup" | "<s" | "<del" => self.mark = self.text.len(),
                "</sup" => {
                    let mark = self.take_marked();
                    self.text.push_str(&raised(&mark));
                }
                "</s" | "</del" => self.struck = self.take_marked(),
                _ => {}
            },
            Event::Start(Tag::Strikethrough) => self.mark = self.text.len(),
            Event::End(TagEnd::Strikethrough) => self.struck = self.take_marked(),
            Event::End(TagEnd::HtmlBlock) => {
                self.blocks.extend(html::blocks(&std::mem::take(&mut self.html)))
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                self.picture = Some((dest_url.into_string(), self.text.len()))
            }
            Event::End(TagEnd::Image) => self.end_picture(),
            Event::End(TagEnd::Heading(level)) => {
                self.blocks.push(Block::Heading(level as u8, std::mem::take(&mut self.text)))
            }
            Event::End(TagEnd::MetadataBlock(_)) => self.end_front_matter(),
            Event::Start(Tag::Table(_)) => (self.rows, self.struck) = (Some(Vec::new()), String::new()),
            Event::Start(Tag::TableHead | Tag::TableRow) => {
                self.rows.iter_mut().for_each(|rows| rows.push(Vec::new()))
            }
            Event::End(TagEnd::TableCell) => {
                let (text, struck) = (std::mem::take(&mut self.text), std::mem::take(&mut self.struck));
                let cell = Cell { text, struck, ..Cell::default() };
                self.rows.iter_mut().flat_map(|rows| rows.last_mut()).for_each(|row| row.push(cell.clone()));
            }
            Event::End(TagEnd::Table) => {
                self.blocks.extend(self.rows.take().map(|rows| Block::Table(Box::new(marked::grid(rows)))))
            }
            Event::Start(Tag::List(_)) | Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::CodeBlock) => {
                self.blocks.extend(plain::paragraph(&std::mem::take(&mut self.text)));
            }
            // A rule closes the last section, so a closing remark is not filed under its heading.
            Event::Rule => self.blocks.push(Block::Heading(2, String::new())),
            _ => {}
        }
    }

    fn take_marked(&mut self) -> String {
        let start = self.text.floor_char_boundary(std::mem::replace(&mut self.mark, usize::MAX));
        self.text.split_off(start)
    }

    fn end_picture(&mut self) {
        let Some((target, start)) = self.picture.take() else { return };
        let caption = self.text.split_off(start.min(self.text.len()));
        if self.rows.is_some() && is_picture(&target) {
            self.text.push_str(&target);
        } else {
            self.blocks.push(Block::Picture(Shown { target, caption }));
        }
    }

    /// Flat `key: value` lines and simple lists, which is what notes keep there.
    fn end_front_matter(&mut self) {
        let flat =
            std::mem::take(&mut self.text).replace("\n  - ", ", ").replace("\n- ", ", ").replace(":, ", ": ");
        for (key, value) in flat.lines().filter_map(|line| line.split_once(':')) {
            let value = value.replace(['[', ']', '"'], "").trim().trim_matches('\'').to_owned();
            self.blocks.push(match key.trim() {
                "title" => Block::Heading(1, value),
                key if is_picture(&value) => Block::Picture(Shown { target: value, caption: key.to_owned() }),
                key => Block::Line(format!("{}: {value}", key.replace('_', " "))),
            });
        }
    }
}
