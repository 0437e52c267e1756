//! What a request asks of the page and the run, whatever its data: size, wording, colours, fonts, formats and budget.

mod emphasis;
mod look;
mod sizes;

use std::ops::Range;

use itertools::Itertools;
use veduta_core::action::{Compose, Item, Theme, Variant};
use veduta_core::brief::{Demand, Requirement};
use veduta_core::quantity::{self, Notation};
use veduta_core::settings::Size;
use veduta_core::text::{Kind, Token, quoted, tokens};

use crate::words::{self, Word};

#[derive(Debug, Default)]
pub struct Demands {
    pub requirements: Vec<Requirement>,
    /// The error is for a size that cannot be made.
    pub sizes: Vec<Result<Size, String>>,
    pub title: Option<String>,
    pub subtitle: Option<String>,
    /// The old words and the new, in `Change "A" to "B"`.
    pub rewording: Option<(String, String)>,
    pub theme: Option<Theme>,
    /// Each with the stretch that asks for it.
    pub(crate) highlights: Vec<(String, Range<usize>)>,
    pub line: Option<String>,
    /// Each a subject and its note.
    pub notes: Vec<(String, String)>,
    pub options: Vec<Variant>,
    /// What the painting beside a page is to show.
    pub scene: Option<String>,
    pub forbids_web: bool,
    /// The stretches of the request that say all this.
    pub(crate) taken: Vec<Range<usize>>,
}

struct Finder<'a> {
    request: &'a str,
    /// Those outside quotation marks.
    tokens: Vec<Token>,
    found: Demands,
}

/// A quotation with its marks.
pub fn with_marks(text: &str, inside: &Range<usize>) -> Range<usize> {
    text.floor_char_boundary(inside.start - 1)..text.ceil_char_boundary(inside.end + 1)
}

impl Finder<'_> {
    fn word(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| &token.folded)
    }

    fn span(&self, tokens: &Range<usize>) -> Range<usize> {
        self.tokens[tokens.start].span.start..self.tokens[tokens.end - 1].span.end
    }

    fn is_taken(&self, at: usize) -> bool {
        self.found.taken.iter().any(|span| span.contains(&self.tokens[at].span.start))
    }

    fn take(&mut self, tokens: Range<usize>) -> String {
        let span = self.span(&tokens);
        self.found.taken.push(span.clone());
        self.request[span].to_owned()
    }

    fn require(&mut self, tokens: Range<usize>, demand: Demand) {
        let words = self.take(tokens);
        self.found.requirements.push(Requirement { words, demand });
    }

    fn members(&self, list: &str) -> Vec<Range<usize>> {
        words::members(list, &self.tokens).collect()
    }

    /// The member of a list that ends just before a token.
    fn ending_at(&self, list: &str, end: usize) -> Option<usize> {
        (end.saturating_sub(5)..end)
            .find(|start| words::member_at(list, &self.tokens[*start..end]) == Some(end - start))
    }

    fn starting_at(&self, list: &str, start: usize) -> Option<usize> {
        words::member_at(list, self.tokens.get(start..)?).map(|length| start + length)
    }

    /// "Spend $1 at most". A budget that is a column, as in "a budget of at most $5m", is a condition.
    fn budget(&mut self) {
        for verb in self.members("budgets") {
            let is_order = verb.start == 0
                || self.tokens[verb.start - 1].kind == Kind::Mark
                || matches!(self.word(verb.start - 1), "and" | "please" | "but" | "only" | "t" | "not");
            let from = self.starting_at("bounds", verb.end).unwrap_or(verb.end);
            let Some(rest) =
                self.tokens.get(from).filter(|_| is_order).map(|token| &self.request[token.span.start..])
            else {
                continue;
            };
            let Some(amount) =
                quantity::find_all(rest, Notation::DecimalPoint).into_iter().next().filter(|found| {
                    found.span.start == 0 && found.quantity.unit == "$" && found.quantity.value <= 100.0
                })
            else {
                continue;
            };
            let end = self.tokens[from].span.start + amount.sure_end;
            let after =
                self.tokens.iter().position(|token| token.span.start >= end).unwrap_or(self.tokens.len());
            self.require(
                verb.start..self.starting_at("bounds", after).unwrap_or(after),
                Demand::Budget(amount.quantity.value),
            );
        }
    }

    fn formats(&mut self) {
        for name in self.members("formats") {
            let lead = (1..=2)
                .map(|back| self.word(name.start.wrapping_sub(back)))
                .find(|word| !matches!(*word, "a" | "an"));
            if matches!(lead, Some("as" | "in" | "to" | "export" | "成" | "为" | "出"))
                || matches!(self.word(name.end), "format" | "格" | "slide" | "slides" | "deck")
                || matches!(lead, Some("and" | "," | "和" | "、"))
                    && self
                        .found
                        .requirements
                        .iter()
                        .any(|own| matches!(own.demand, Demand::Format(_) | Demand::Size(_)))
                || name.start > 0 && self.is_taken(name.start - 1)
            {
                self.require(name.clone(), Demand::Format(self.word(name.start).to_owned()));
                let verb = (name.start.saturating_sub(4)..name.start)
                    .find(|at| matches!(self.word(*at), "export" | "save" | "exported" | "saved"));
                verb.into_iter().for_each(|at| drop(self.take(at..at + 1)));
            }
        }
        // The name of a file says which table, and its ending nothing.
        for at in (1..self.tokens.len())
            .filter(|at| {
                self.word(at - 1) == "."
                    && ["csv", "tsv", "xlsx", "xls", "ods", "json", "md", "txt"].contains(&self.word(*at))
            })
            .collect_vec()
        {
            self.take(at - 1..at + 1);
        }
    }

    fn scene(&mut self) {
        let Some(lead) = self.members("scenes").into_iter().next() else { return };
        let end = (lead.end..self.tokens.len())
            .find(|at| [",", ".", ";", "，", "。"].contains(&self.word(*at)) || self.is_taken(*at));
        let shown = lead.end..end.unwrap_or(self.tokens.len());
        if !shown.is_empty() {
            self.found.scene = Some(self.request[self.span(&shown)].to_owned());
            self.require(lead.start..shown.end, Demand::Style);
        }
    }

    fn styles(&mut self) {
        for name in self.members("styles") {
            let end = self
                .starting_at("looks", name.end)
                .filter(|_| self.starting_at("themes", name.end).is_none())
                .or(Some(name.end + 1).filter(|_| self.word(name.end) == "风"));
            end.into_iter().for_each(|end| self.require(name.start..end, Demand::Style));
        }
    }

    fn wording(&mut self) {
        let quotes = quoted(self.request);
        let text = |span: &Range<usize>| self.request[span.clone()].to_owned();
        if let ([old, new], Some(verb), []) =
            (&quotes[..], self.members("rewording").first(), &self.found.notes[..])
        {
            self.found.rewording = Some((text(old), text(new)));
            self.found.taken.push(
                self.tokens[verb.start].span.start.min(with_marks(self.request, old).start)
                    ..with_marks(self.request, new).end,
            );
            return;
        }
        for quote in quotes
            .iter()
            .filter(|quote| !self.found.taken.iter().any(|span| span.contains(&quote.start)))
            .collect_vec()
        {
            let end = self.tokens.iter().take_while(|token| token.span.end < quote.start).count();
            let lead =
                |list: &str| (end.saturating_sub(3)..=end).rev().find_map(|end| self.ending_at(list, end));
            let Some((start, is_subtitle)) =
                lead("subtitles").map(|start| (start, true)).or(lead("titles").map(|start| (start, false)))
            else {
                continue;
            };
            if !is_subtitle && self.found.title.is_some() {
                continue;
            }
            let verb = (start.saturating_sub(2)..start).find(|at| {
                (words::member_at("rewording", &self.tokens[*at..]).is_some() || self.word(*at) == "set")
                    && self.tokens[*at..start].iter().all(|token| token.kind != Kind::Mark)
                    && self.word(at.wrapping_sub(1)) != "its"
            });
            let span = self.tokens[verb.unwrap_or(start)].span.start..with_marks(self.request, quote).end;
            *if is_subtitle { &mut self.found.subtitle } else { &mut self.found.title } = Some(text(quote));
            self.found
                .requirements
                .push(Requirement { words: text(&span), demand: Demand::Wording(text(quote)) });
            self.found.taken.push(span);
        }
    }
}

impl Demands {
    pub fn of(request: &str) -> Self {
        let (mut outside, quotes) =
            (tokens(request), quoted(request).iter().map(|quote| with_marks(request, quote)).collect_vec());
        outside.retain(|token| !quotes.iter().any(|quote| quote.contains(&token.span.start)));
        let mut finder = Finder { request, tokens: outside, found: Self::default() };
        for find in [
            Finder::notes,
            Finder::wording,
            Finder::lines,
            Finder::options,
            Finder::sizes,
            Finder::budget,
            Finder::colours,
            Finder::fonts,
            Finder::formats,
            Finder::scene,
            Finder::styles,
            Finder::theme,
            Finder::logo,
            Finder::highlights,
        ] {
            find(&mut finder);
        }
        for phrase in finder.members("offline") {
            finder.found.forbids_web = true;
            finder.take(phrase);
        }
        finder.found
    }

    /// Whether a request says nothing else, so that a stored page can be changed with nothing read anew.
    pub fn are_all_of(&self, request: &str) -> bool {
        let rest = crate::lexer::Text::new(request, &self.taken).tokens;
        let mut at = 0;
        while at < rest.len() {
            let passing = words::at(&rest[at..]).filter(|(_, roles)| {
                roles.iter().any(|role| {
                    matches!(
                        role,
                        Word::Filler
                            | Word::Instead
                            | Word::Swap
                            | Word::To
                            | Word::And
                            | Word::With
                            | Word::Add
                    )
                })
            });
            let Some(length) =
                passing.last().map(|(length, _)| length).or((rest[at].kind == Kind::Mark).then_some(1))
            else {
                return false;
            };
            at += length;
        }
        !self.taken.is_empty()
    }

    pub fn has_emphasis(&self) -> bool {
        !self.highlights.is_empty()
            || self.line.is_some()
            || !self.notes.is_empty()
            || !self.options.is_empty()
    }

    /// Hands back "highlighting region", which asks for a colour for each value of that column.
    pub(crate) fn release(&mut self, is_column: impl Fn(&str) -> bool) {
        for (_, span) in self.highlights.extract_if(.., |(name, _)| is_column(name)) {
            self.taken.retain(|taken| *taken != span);
        }
    }

    /// Gives a page its title, look and emphasis. The error names old words that it does not have.
    pub fn apply(&self, page: &mut Compose) -> Result<(), String> {
        page.theme = self.theme.or(page.theme);
        if !self.highlights.is_empty() {
            page.highlight = self.highlights.iter().map(|(name, _)| name.clone()).collect();
        }
        page.line = self.line.clone().or(page.line.take());
        page.options.extend(&self.options);
        for (subject, words) in &self.notes {
            match page.items.iter_mut().find(|item| item.subject.eq_ignore_ascii_case(subject)) {
                Some(item) => item.caption = Some(words.clone()),
                None => page.items.push(Item {
                    subject: subject.clone(),
                    caption: Some(words.clone()),
                    ..Item::default()
                }),
            }
        }
        page.subtitle = self.subtitle.clone().or(page.subtitle.take());
        self.title.iter().for_each(|title| page.title.clone_from(title));
        let Some((old, new)) = &self.rewording else { return Ok(()) };
        reword(page, old, new)
    }
}

/// The words on a page that are the user's own: its headings, and those of its diagrams and notices.
fn own_words(page: &mut Compose) -> Vec<&mut String> {
    let own = page.items.iter_mut().filter(|item| page.data.is_none() && item.facts.is_empty());
    let own = own.flat_map(|item| {
        let speech = item.speech.iter_mut().map(|speech| &mut speech.text);
        [&mut item.subject].into_iter().chain(&mut item.caption).chain(&mut item.to).chain(speech)
    });
    let headings = [&mut page.title].into_iter().chain(&mut page.subtitle).chain(&mut page.text);
    headings.chain(own).chain(page.blocks.iter_mut().flat_map(own_words)).collect()
}

pub(crate) fn reword(page: &mut Compose, old: &str, new: &str) -> Result<(), String> {
    let mut texts = own_words(page).into_iter().filter(|text| text.contains(old)).peekable();
    texts.peek().ok_or_else(|| format!("\"{old}\" is not in the title or subtitle. The rest of the page is its source's wording; change it there."))?;
    texts.for_each(|text| *text = text.replace(old, new));
    Ok(())
}

/// What all the requests require. A later one takes the place of an earlier one of its kind.
pub fn requirements(requests: &[&str]) -> Vec<Requirement> {
    let kind = |own: &Requirement| {
        let demand =
            if let Demand::Shape(_) = own.demand { &Demand::Size(Size::DEFAULT) } else { &own.demand };
        (
            std::mem::discriminant(demand),
            matches!(demand, Demand::Colour(_) | Demand::Font(_)).then(|| own.part()),
        )
    };
    crate::standing(requests).into_iter().map(Demands::of).fold(Vec::new(), |mut all, later| {
        let is_reworded = |own: &Requirement| matches!((&own.demand, &later.rewording), (Demand::Wording(text), Some((old, _))) if text.contains(old));
        all.retain(|own| !is_reworded(own) && later.requirements.iter().all(|new| kind(new) != kind(own)));
        all.into_iter().chain(later.requirements).collect()
    })
}
