//! A request's words, tagged against a view's columns and values. A word may have several tags, each at a cost.

mod columns;
pub mod figures;
mod recent;
mod values;

use std::ops::Range;

use itertools::Itertools;
use veduta_core::text::{Kind, Token, fold, tokens};

pub use self::columns::Columns;
use crate::term::Term;
use crate::view::View;
use crate::words::{self, Word};

/// What any tag costs, so that one long name beats its parts.
const TAG: u32 = 10;
pub const UNKNOWN: u32 = 100;
const MAX_READINGS: usize = 60;

#[derive(Debug, Clone)]
struct Tag {
    tokens: Range<usize>,
    term: Term,
    /// Beyond [`TAG`]: nothing for a name as it is written, and more the looser the match.
    cost: u32,
}

#[derive(Debug, Clone)]
pub struct Lexeme {
    pub term: Term,
    pub span: Range<usize>,
    /// It was matched through a slip, an abbreviation or the thesaurus.
    pub is_loose: bool,
}

/// A request, less what it says of the page.
pub struct Text<'a> {
    pub request: &'a str,
    pub tokens: Vec<Token>,
}

impl<'a> Text<'a> {
    pub fn new(request: &'a str, taken: &[Range<usize>]) -> Self {
        let mut tokens = tokens(request);
        tokens.retain(|token| !taken.iter().any(|span| span.contains(&token.span.start)));
        Self { request, tokens }
    }

    pub fn span(&self, tokens: &Range<usize>) -> Range<usize> {
        self.tokens[tokens.start].span.start..self.tokens[tokens.end - 1].span.end
    }

    pub fn of(&self, tokens: &Range<usize>) -> &'a str {
        &self.request[self.span(tokens)]
    }

    /// The length of a phrase that says what the picture is for: "for my Year 4 class".
    fn occasion(&self, at: usize) -> Option<usize> {
        let rest = &self.tokens[at..];
        let opens = matches!(rest[0].folded.as_str(), "for" | "给");
        let (mut length, mut end, mut is_owned) = (usize::from(opens), None, rest[0].kind == Kind::Han);
        while let Some(token) = rest.get(length) {
            let is_grade = matches!(token.folded.as_str(), "year" | "grade")
                && rest
                    .get(length + 1)
                    .is_some_and(|next| next.folded.parse::<u8>().is_ok_and(|grade| grade < 14));
            is_owned |= matches!(token.folded.as_str(), "my" | "our" | "a" | "new" | "tomorrow" | "today");
            match (
                words::member_at("audiences", &rest[length..]),
                words::member_at("occasions", &rest[length..]),
            ) {
                _ if is_grade && opens => (length, end, is_owned) = (length + 2, Some(length + 2), true),
                (Some(more), _) => (length, end) = (length + more, Some(length + more)),
                (None, Some(more)) if end.is_none() => length += more,
                _ => break,
            }
        }
        end.filter(|_| is_owned || opens)
    }

    /// The words of the grammar, and marks.
    fn grammar(&self, at: usize) -> Vec<Tag> {
        let tag = |length: usize, word: Word, cost: u32| Tag {
            tokens: at..at + length,
            term: Term::Word(word),
            cost,
        };
        let costed = |(length, roles): (usize, &'static [Word])| {
            roles
                .iter()
                .unique_by(|word| std::mem::discriminant(*word))
                .zip(1..)
                .map(move |(word, nth)| tag(length, *word, nth + u32::from(*word == Word::Filler)))
        };
        let mut tags = words::at(&self.tokens[at..]).flat_map(costed).collect_vec();
        let token = &self.tokens[at];
        // The characters of "以上" are each filler too, and must not pass as that.
        let longest = tags
            .iter()
            .filter(|tag| token.kind == Kind::Han && tag.term != Term::Word(Word::Filler))
            .map(|tag| tag.tokens.len())
            .max();
        tags.retain(|tag| {
            tag.term != Term::Word(Word::Filler) || longest.is_none_or(|longest| tag.tokens.len() >= longest)
        });
        let mark = match token.folded.as_str() {
            "," | "、" => Some(Word::Comma),
            "." | "?" | "!" | ":" | "。" => Some(Word::Stop),
            mark => {
                (token.kind == Kind::Mark && "\"'“”‘’「」《》()[]-_*".contains(mark)).then_some(Word::Filler)
            }
        };
        tags.extend(mark.map(|word| tag(1, word, 2)));
        let names_page = |length: &usize| words::member_at("pages", &self.tokens[at + length..]).is_some();
        tags.extend(
            words::member_at("audiences", &self.tokens[at..])
                .filter(names_page)
                .map(|length| tag(length, Word::Filler, 6)),
        );
        // Its audience may be a column too, which is likelier unless it is the user's own.
        tags.extend(self.occasion(at).map(|length| {
            tag(
                length,
                Word::Filler,
                if self.tokens[at + 1..at + length]
                    .iter()
                    .any(|token| ["my", "tomorrow", "new", "year"].contains(&token.folded.as_str()))
                {
                    2
                } else {
                    TAG * (length as u32 - 1) + 9
                },
            )
        }));
        tags
    }
}

/// Where a stretch may be a column's name, its other senses are less likely.
fn weigh_against_names(text: &Text, tags: &mut Vec<Tag>) {
    let is_column = |tag: &&Tag| matches!(tag.term, Term::Field(..) | Term::Amount(_));
    let columns = tags.iter().filter(is_column).map(|tag| (tag.tokens.clone(), tag.cost)).collect_vec();
    let rows = tags
        .iter()
        .filter(|tag| matches!(tag.term, Term::Rows(_)))
        .map(|tag| tag.tokens.clone())
        .collect_vec();
    let groupings = tags
        .iter()
        .filter(|tag| matches!(tag.term, Term::Word(Word::By | Word::Each | Word::Per)))
        .map(|tag| tag.tokens.end)
        .collect_vec();
    let names_next = |end: usize| {
        columns.iter().any(|(tokens, _)| {
            tokens.start == end || tokens.start == end + 1 && text.tokens[end].folded == "of"
        })
    };
    let is_sort = |tag: &Tag| words::member_at("sorts", &text.tokens[tag.tokens.clone()]).is_some();
    let is_before_of = |tag: &Tag| {
        text.tokens.get(tag.tokens.end).is_some_and(|next| next.folded == "of") && names_next(tag.tokens.end)
    };
    let is_whole_value = |tag: &&Tag| matches!(&tag.term, Term::Value(named) if fold(&named.cells[0]) == fold(text.of(&tag.tokens)));
    let stands_alone = |tag: &&Tag| {
        let mut next = words::at(&text.tokens[tag.tokens.end..]).flat_map(|(_, roles)| roles);
        tag.tokens.start > 0
            && text.of(&tag.tokens).len() > 5
            && (tag.tokens.end == text.tokens.len()
                || next.any(|role| matches!(role, Word::By | Word::Each | Word::Per)))
    };
    let lone_values =
        tags.iter().filter(is_whole_value).filter(stands_alone).map(|tag| tag.tokens.clone()).collect_vec();
    let values = tags
        .iter()
        .filter_map(|tag| {
            if let Term::Value(named) = &tag.term {
                Some((named.field, tag.tokens.start)).filter(|_| tag.cost < 3)
            } else {
                None
            }
        })
        .collect_vec();
    tags.retain_mut(|tag| {
        let column = columns.iter().filter(|(tokens, _)| *tokens == tag.tokens).map(|(_, cost)| *cost).min();
        match (&tag.term, column) {
            // In "percent present by class", that word is no order to present anything.
            (Term::Word(Word::Filler), _) if lone_values.contains(&tag.tokens) => return false,
            // "By category" asks for groups, even of a table that has none.
            (Term::Word(Word::Filler), _)
                if groupings.contains(&tag.tokens.start) && is_sort(tag) && !names_next(tag.tokens.end) =>
            {
                return false;
            }
            (Term::Word(Word::Filler), Some(cost))
                if cost < 6
                    && (groupings.contains(&tag.tokens.start) || is_sort(tag) && !is_before_of(tag)) =>
            {
                tag.cost = cost + 3
            }
            // "Current" is a value beside "former", though it is a word of the grammar too.
            (Term::Value(named), None)
                if (3..6).contains(&tag.cost)
                    && text.of(&tag.tokens).len() > 3
                    && values.iter().any(|(field, at)| {
                        *field == named.field && (1..=3).contains(&at.abs_diff(tag.tokens.start))
                    }) =>
            {
                tag.cost = 0
            }
            // "Compare the area" is no name for "Area - comparative".
            (Term::Field(..) | Term::Amount(_), _)
                if tag.tokens.start == 0 && tag.tokens.len() > 1 && text.tokens[0].folded == "compare" =>
            {
                return false;
            }
            (Term::Word(Word::Count) | Term::Rows(_), Some(0)) => tag.cost += 3,
            // "Moons" is not the one that is called Moon.
            (Term::Value(named), _) if column.is_some_and(|cost| cost < 4) || rows.contains(&tag.tokens) => {
                let typed = text.of(&tag.tokens);
                let is_common =
                    typed.starts_with(char::is_lowercase) && named.cells[0].starts_with(char::is_uppercase);
                if is_common && typed.ends_with('s') && !named.cells[0].ends_with('s') {
                    return false;
                }
                tag.cost += if is_common && rows.contains(&tag.tokens) { 4 } else { 0 };
            }
            _ => {}
        }
        true
    });
}

/// Every way to tag a request.
pub struct Lattice<'a> {
    text: &'a Text<'a>,
    tags: Vec<Tag>,
}

impl<'a> Lattice<'a> {
    /// `found` holds values that the view does not list, each with its field.
    pub fn new(
        text: &'a Text<'a>,
        view: &View,
        columns: &Columns,
        found: &[(usize, String)],
        today: jiff::civil::Date,
    ) -> Self {
        let all = 0..text.tokens.len();
        let mut tags = all
            .clone()
            .flat_map(|at| [text.grammar(at), figures::tags(text, at, view, today)].concat())
            .collect_vec();
        tags.extend(columns.tags(text, view));
        tags.extend(values::whole(text, view, found));
        // A word that names a column or a value is not passed over as filler, unless it opens the request or a sentence.
        let named = tags
            .iter()
            .filter(|tag| tag.cost == 0 && !matches!(tag.term, Term::Word(_) | Term::Rows(_)))
            .map(|tag| tag.tokens.clone())
            .collect_vec();
        let opens = |tag: &Tag| tag.tokens.start == 0 || text.tokens[tag.tokens.start - 1].kind == Kind::Mark;
        tags.retain(|tag| tag.term != Term::Word(Word::Filler) || opens(tag) || !named.contains(&tag.tokens));
        weigh_against_names(text, &mut tags);

        let is_covered = |tags: &[Tag], at: usize| {
            tags.iter().any(|tag| {
                tag.tokens.contains(&at)
                    && tag.cost < 4
                    && (tag.tokens.len() > 1 || text.tokens[at].kind != Kind::Han)
            })
        };
        let uncovered = all
            .clone()
            .filter(|at| !is_covered(&tags, *at) && text.tokens[*at].kind != Kind::Mark)
            .collect_vec();
        tags.extend(values::partial(text, view, &uncovered));
        // "Phobos" is a name, and no slip for "photos".
        let is_value = |at: &usize| {
            tags.iter()
                .any(|tag| tag.tokens.contains(at) && matches!(tag.term, Term::Value(_)) && tag.cost < 7)
        };
        for at in uncovered.into_iter().filter(|at| !is_value(at)).collect_vec() {
            let typed = &text.tokens[at].folded;
            let swapped = [Token { folded: typed.chars().rev().collect(), ..text.tokens[at].clone() }];
            let short = words::at(&swapped)
                .filter(|_| typed.len() == 2 && typed.is_ascii() && text.of(&(at..at + 1)) == typed)
                .flat_map(|(_, roles)| roles.iter().copied());
            let slips = words::mistyped(typed).filter(|word| *word != Word::Filler).chain(short.take(1));
            tags.extend(slips.map(|word| Tag { tokens: at..at + 1, term: Term::Word(word), cost: 7 }));
        }
        tags.extend(all.map(|at| Tag { tokens: at..at + 1, term: Term::Unknown, cost: UNKNOWN }));
        tags.sort_by_key(|tag| (tag.tokens.start, tag.cost));
        tags.dedup_by(|a, b| a.tokens == b.tokens && a.term == b.term);
        Self { text, tags }
    }

    /// The cheapest ways through it, cheapest first, each with its cost.
    pub fn readings(&self) -> impl Iterator<Item = (u32, Vec<Lexeme>)> {
        let count = self.text.tokens.len();
        // For each token, the cheapest ways from it to the end: the cost, the first tag, and the way after that.
        let mut ways = vec![Vec::<(u32, usize, usize)>::new(); count + 1];
        ways[count].push((0, 0, 0));
        let by_start = self.tags.iter().enumerate().rev().chunk_by(|(_, tag)| tag.tokens.start);
        for (start, tags) in &by_start {
            let onward = |(at, tag): (usize, &Tag)| {
                let own = TAG + tag.cost;
                ways[tag.tokens.end].iter().enumerate().map(move |(next, (cost, ..))| (cost + own, at, next))
            };
            ways[start] = tags.flat_map(onward).k_smallest(MAX_READINGS).collect();
        }
        (0..ways[0].len()).map(move |first| {
            let (mut lexemes, mut at, mut way) = (Vec::new(), 0, first);
            while at < count {
                let (_, tag, next) = ways[at][way];
                let Tag { tokens, term, cost } = &self.tags[tag];
                lexemes.push(Lexeme {
                    term: term.clone(),
                    span: self.text.span(tokens),
                    is_loose: *cost > 5,
                });
                (at, way) = (tokens.end, next);
            }
            (ways[0][first].0, lexemes)
        })
    }
}

pub use self::values::unlisted_candidates;
