//! A follow-up about one block of several: "remove the doughnut", or "make the pie a bar chart".

use itertools::Itertools;
use veduta_core::action::Layout;
use veduta_core::text::{Kind, Language, contains_phrase};

use crate::lexer::Text;
use crate::words::{self, Word};
use crate::{Part, Plan, Probe};

#[derive(Default)]
pub struct BlockChange<'a> {
    removes: bool,
    /// The kinds that it names, each with whether it is a doughnut.
    kinds: Vec<(Layout, bool)>,
    /// The rest of its words, which may be those of a block's title.
    words: Vec<&'a str>,
}

fn kind_of(word: &Word) -> Option<Layout> {
    Some(match word {
        Word::Bars => Layout::Bars,
        Word::Line => Layout::Chart,
        Word::Pie | Word::Doughnut => Layout::Pie,
        Word::Area => Layout::Area,
        Word::Map => Layout::Map,
        Word::Heatmap => Layout::Heatmap,
        Word::Table => Layout::Table,
        Word::Headline => Layout::Number,
        _ => return None,
    })
}

/// A block's layout depends on its rows, so this runs its query.
fn drawn_as(part: &Part, probe: Probe) -> Option<Layout> {
    let layout = match part {
        Part::Rows(own) => own.page(&probe(&own.sql).ok()?).layout?,
        Part::Given(own) => own.layout?,
    };
    Some(if layout == Layout::Ranking { Layout::Bars } else { layout })
}

impl<'a> BlockChange<'a> {
    pub fn of(request: &'a str) -> Self {
        let (text, mut change, mut at) = (Text::new(request, &[]), Self::default(), 0);
        while at < text.tokens.len() {
            let rest = &text.tokens[at..];
            let listed = |list: &str| words::member_at(list, rest);
            let (length, roles) = words::at(rest).last().unwrap_or((1, &[]));
            let is_idle = |role: &Word| {
                matches!(
                    role,
                    Word::Filler
                        | Word::To
                        | Word::Swap
                        | Word::Instead
                        | Word::Change
                        | Word::With
                        | Word::Of
                )
            };
            change.removes |= listed("removing").is_some();
            if let Some(kind) = roles.iter().find_map(kind_of).or(listed("codes").map(|_| Layout::Qr)) {
                change.kinds.push((kind, roles.contains(&Word::Doughnut)));
            } else if listed("removing").or(listed("rewording")).is_none()
                && rest[0].kind != Kind::Mark
                && !roles.iter().any(is_idle)
            {
                change.words.push(text.of(&(at..at + length)));
            }
            at += listed("removing").or(listed("codes")).unwrap_or(length);
        }
        change
    }

    /// Its blocks, where it names any: by kind, or by the words of their titles.
    fn targets(&self, page: &Plan, probe: Probe) -> Vec<usize> {
        let kind = self.kinds.first().filter(|_| self.removes || self.kinds.len() > 1).map(|(kind, _)| *kind);
        let is_meant = |part: &Part| {
            let title = match part {
                Part::Rows(own) => &format!("{} {}", own.heading.title, own.wording),
                Part::Given(own) => &own.title,
            };
            (kind.is_some() || !self.words.is_empty())
                && self.words.iter().all(|word| contains_phrase(title, word))
                && kind.is_none_or(|kind| drawn_as(part, probe) == Some(kind))
        };
        page.parts.iter().positions(is_meant).collect()
    }

    /// Whether it could be about a block of any page.
    pub fn is_possible(&self) -> bool {
        !self.kinds.is_empty() || self.removes
    }

    /// "Remove Harbour" is about rows, and "remove revenue by shop" about a block.
    pub fn is_about(&self, page: &Plan, probe: Probe) -> bool {
        !self.kinds.is_empty() || self.removes && !self.targets(page, probe).is_empty()
    }

    pub fn apply(&self, page: &mut Plan, language: Language, probe: Probe) -> Result<(), String> {
        let is_last = page.plans().len() == 1;
        let titles = page
            .plans()
            .iter()
            .map(|own| &own.heading.title)
            .filter(|own| !own.is_empty())
            .map(|own| format!("\"{own}\""))
            .join(", ");
        match (&self.targets(page, probe)[..], self.kinds.last()) {
            ([at], _) if self.removes && !(is_last && matches!(page.parts[*at], Part::Rows(_))) => {
                drop(page.parts.remove(*at))
            }
            ([at], Some((kind, is_doughnut)))
                if !self.removes
                    && let Part::Rows(own) = &mut page.parts[*at] =>
            {
                own.redraw(*kind, *is_doughnut)
            }
            _ => {
                return Err(language.pick(
                    format!("Name one block to remove or redraw, by its kind or its title: {titles}. To add one, ask anew with all of them."),
                    format!("请用图表类型或标题指明要删除或改画的那一块：{titles}。如要添加，请重新列出全部内容。"),
                ));
            }
        }
        Ok(())
    }
}
