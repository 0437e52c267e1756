//! A request as words: names, numbers, the words that shape any request, and the rest.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use veduta_core::date;
use veduta_core::lexicon::{concepts, is_function_word, synonym_at};
use veduta_core::quantity::{self, Located, Notation, Quantity};
use veduta_core::text::{self, Token, stem, tokens};
use veduta_sources::Named;

use super::cues::asides;
use super::roles::Sense::{
    And, Bars, Between, Both, Bottom, By, Compare, Facts, Filler, Line, Not, Rank, Timeline, Top, Versus,
};
use super::roles::{AFTER_LIMIT, BEFORE_LIMIT, MEASURES, ROLES, Role, Sense};

#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    /// A subject, by its title.
    Name(String),
    Number(Located),
    /// "second", "第三".
    Ordinal(usize),
    Role(Role),
    Function,
    Punctuation,
    Content,
}

#[derive(Debug, Clone)]
pub struct Word {
    pub span: Range<usize>,
    pub kind: Kind,
    pub concepts: Vec<String>,
    /// Its part in the request is known.
    pub used: bool,
    /// It says which subjects are meant, and so belongs in the title.
    pub selects: bool,
}

impl Word {
    pub fn is(&self, senses: &[Sense]) -> bool {
        matches!(&self.kind, Kind::Role(role) if senses.contains(&role.sense))
    }

    pub fn is_break(&self) -> bool {
        self.kind == Kind::Punctuation || self.is(&[And, Versus])
    }

    /// It may stand between two words that belong together.
    pub fn is_glue(&self) -> bool {
        self.kind == Kind::Function || self.is(&[Filler, Both])
    }

    pub fn is_open(&self) -> bool {
        self.kind == Kind::Content && !self.used
    }

    pub fn name(&self) -> Option<&str> {
        if let Kind::Name(title) = &self.kind { Some(title) } else { None }
    }
}

#[derive(Debug, Clone)]
pub struct Sentence<'a> {
    pub text: &'a str,
    pub words: Vec<Word>,
}

impl Sentence<'_> {
    pub fn slice(&self, words: &Range<usize>) -> &str {
        &self.text[self.words[words.start].span.start..self.words[words.end - 1].span.end]
    }

    pub fn lower(&self, at: usize) -> String {
        self.words.get(at).map(|word| self.text[word.span.clone()].to_lowercase()).unwrap_or_default()
    }

    pub fn has(&self, senses: &[Sense]) -> bool {
        self.words.iter().any(|word| !word.used && word.is(senses))
    }

    pub fn take(&mut self, words: Range<usize>, selects: bool) {
        self.words[words].iter_mut().for_each(|word| (word.used, word.selects) = (true, selects));
    }

    /// The nearest word before `at` that is not glue.
    pub fn before(&self, at: usize) -> Option<usize> {
        self.words[..at].iter().rposition(|word| !word.is_glue())
    }

    /// The nearest word from `at` on that is not glue.
    pub fn from(&self, at: usize) -> Option<usize> {
        (at..self.words.len()).find(|at| !self.words[*at].is_glue())
    }

    /// Whether the word at `at` is something that others have: "planets with moons".
    pub fn is_owned(&self, at: usize) -> bool {
        at > 0 && matches!(self.lower(at - 1).as_str(), "have" | "has" | "with" | "their")
    }

    pub fn is_date(&self, at: usize) -> bool {
        self.words.get(at).is_some_and(|word| {
            matches!(word.kind, Kind::Number(_)) && date::is_full_date(&self.text[word.span.clone()])
        })
    }

    /// The "to" in "2020 to 2023".
    pub fn is_to(&self, at: usize) -> bool {
        matches!(self.lower(at).as_str(), "to" | "through" | "until" | "-" | "–" | "到" | "至")
    }

    pub fn is_or(&self, at: usize) -> bool {
        matches!(self.lower(at).as_str(), "or" | "或" | "或者")
    }

    /// Whether the nearest word before `at` has one of `senses`.
    pub fn follows(&self, at: usize, senses: &[Sense]) -> bool {
        self.before(at).is_some_and(|before| self.words[before].is(senses))
    }

    /// Whether the word at `at`, or the list that it ends, follows "not" or "except".
    pub fn is_negated(&self, at: usize) -> bool {
        let skipped = |word: &Word| {
            word.is_glue()
                || word.is(&[And])
                || word.name().is_some()
                || matches!(&self.text[word.span.clone()], "," | "、" | "-")
        };
        // "Not supplied by".
        let at = if self.follows(at, &[By]) {
            self.before(at).and_then(|by| self.before(by)).unwrap_or(0)
        } else {
            at
        };
        self.words[..at].iter().rfind(|word| !skipped(word)).is_some_and(|word| word.is(&[Not]))
    }
}

const COUNTS: [&str; 20] = [
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
    "twenty",
];

/// A count that is spelt out, and how many tokens it takes.
pub fn spelt_count(tokens: &[Token]) -> Option<(usize, usize)> {
    let digit = |at: usize| {
        "一二三四五六七八九十"
            .chars()
            .position(|c| tokens.get(at).is_some_and(|token| token.folded.replace('两', "二").starts_with(c)))
            .map(|n| n + 1)
    };
    match (digit(0), digit(1)) {
        (Some(10), Some(units @ 1..=9)) => Some((2, 10 + units)),
        (Some(2), Some(10)) => Some((2, 20)),
        (Some(count), _) => Some((1, count)),
        _ => COUNTS
            .iter()
            .position(|count| tokens.first().is_some_and(|token| token.folded == *count))
            .map(|index| (1, index + 1)),
    }
}

static CODE: LazyLock<Regex> = LazyLock::new(|| Regex::new("^[0-9]+[A-Z]$").expect("the pattern is valid"));

/// A year before the common era is negative.
fn numbers_in(request: &str) -> Vec<Located> {
    let mut numbers = quantity::find_all(request, Notation::DecimalPoint);
    for number in &mut numbers {
        let start = request[..number.span.start].strip_suffix("公元前").map_or(number.span.start, str::len);
        if let Some(year) =
            date::parse(&request[start..number.span.end]).filter(|moment| moment.day_first < 0.0)
        {
            number.quantity = Quantity { value: year.day_first, unit: String::new(), step: 1.0 };
            (number.span.start, number.sure_end) = (start, number.span.end);
        }
    }
    // A date is one number, which is worked out where the source's way of writing dates is known.
    let mut dates = date::find_all(request);
    dates.sort_by_key(|span| span.len());
    for span in dates {
        let quantity = Quantity { value: 0.0, unit: String::new(), step: 0.0 };
        let sure_end = span.end;
        numbers.insert(0, Located { quantity, span, sure_end, bare: true, scaled: false, is_range: false });
    }
    numbers
}

/// A capital "A" that opens a sentence or is in title case. Any other is a grade or the like.
fn is_article(request: &str, tokens: &[Token]) -> bool {
    let before = request[..tokens[0].span.start].trim_end_matches(' ');
    let is_title_case =
        |next: &Token| next.span.len() > 1 && request[next.span.clone()].starts_with(char::is_uppercase);
    before.chars().next_back().is_none_or(|last| ".!?:\n\"“".contains(last))
        || tokens.get(1).is_some_and(is_title_case)
}

pub fn split<'a>(request: &'a str, names: &[Named]) -> Sentence<'a> {
    let all = tokens(request);
    let numbers = numbers_in(request);
    let asides = asides(request);
    let mut words = Vec::new();
    let mut at = 0;
    while let Some(token) = all.get(at) {
        let rest = &all[at..];
        let until = |end: usize| rest.iter().take_while(|token| token.span.start < end).count();
        if let Some(aside) = asides.iter().find(|aside| aside.contains(&token.span.start)) {
            at += until(aside.end).max(1);
            continue;
        }
        let count = |(length, count): (usize, usize)| {
            // "Two million", "一亿".
            let (digits, end) = (format!("{count} "), rest[length - 1].span.end);
            let first = |text: &str| quantity::find_all(text, Notation::DecimalPoint).into_iter().next();
            let following: String = request[end..].chars().take(30).collect();
            let scaled = first(&format!("{digits}{following}"))
                .filter(|number| number.scaled && number.span.start == 0);
            let mut located = scaled.or_else(|| first(&digits))?;
            located.span = token.span.start..end + located.sure_end.saturating_sub(digits.len());
            located.sure_end = located.span.end;
            Some((until(located.sure_end), Kind::Number(located)))
        };
        let ordinal = ["second", "third", "fourth", "fifth"]
            .iter()
            .position(|word| *word == token.folded)
            .map(|index| (1, index + 2));
        let ordinal = ordinal.or_else(|| {
            spelt_count(&rest[1..])
                .filter(|_| token.folded == "第")
                .map(|(length, count)| (length + 1, count))
        });
        let plain = match token.kind {
            text::Kind::Mark
                if matches!(
                    token.folded.as_str(),
                    "'" | "’" | "-" | "\"" | "“" | "”" | "‘" | "《" | "》" | "(" | ")"
                ) =>
            {
                Kind::Function
            }
            text::Kind::Mark => Kind::Punctuation,
            _ if &request[token.span.clone()] == "A" && !is_article(request, rest) => Kind::Content,
            _ if is_function_word(token) => Kind::Function,
            // The unit in "diameter in km" is not something to look for.
            _ if at > 0 && all[at - 1].folded == "in" && veduta_core::unit::is_listed(&token.folded) => {
                Kind::Function
            }
            _ => Kind::Content,
        };
        // In "over 65 or under 21", "or under" closes nothing.
        let stands = |(length, role): &(usize, &Role)| {
            let opens_number =
                |next: &Token| numbers.iter().any(|number| number.span.start == next.span.start);
            !(AFTER_LIMIT.contains(&role.sense) && rest.get(*length).is_some_and(opens_number))
        };
        let role = ROLES.longest_at(rest).filter(stands).or_else(|| ROLES.longest_at(&rest[..1]));
        // Of readings equally long, the last wins.
        let readings = [
            Some((1, plain)),
            synonym_at(rest).map(|(length, _)| (length, Kind::Content)),
            spelt_count(rest).and_then(count),
            ordinal.map(|(length, place)| (length, Kind::Ordinal(place))),
            role.map(|(length, role)| (length, Kind::Role(role.clone()))),
            numbers
                .iter()
                .find(|n| n.span.start == token.span.start && !"<>≤≥".contains(&token.folded))
                .map(|n| (until(n.sure_end), Kind::Number(n.clone()))),
            numbers
                .iter()
                .find(|n| n.span.start < token.span.start && token.span.start < n.sure_end)
                .map(|n| (until(n.sure_end), Kind::Number(n.clone()))),
            names
                .iter()
                .find(|name| name.span.start == token.span.start)
                .map(|name| (until(name.span.end), Kind::Name(name.title.clone()))),
        ];
        let (length, kind) =
            readings.into_iter().flatten().max_by_key(|(length, _)| *length).unwrap_or((1, Kind::Content));
        let span = token.span.start..rest[length - 1].span.end;
        // "Class 7B" names something; "over 7B" is a number.
        let is_code = matches!(kind, Kind::Number(_))
            && CODE.is_match(&request[span.clone()])
            && words.last().is_none_or(|word: &Word| !word.is(&BEFORE_LIMIT))
            && !ROLES.longest_at(&rest[length..]).is_some_and(|(_, role)| AFTER_LIMIT.contains(&role.sense))
            && !words.iter().rev().take(3).any(|word| word.is(&[Between]));
        let kind = if is_code { Kind::Content } else { kind };
        words.push(Word {
            concepts: if kind == Kind::Function && token.folded == "a" {
                Vec::new()
            } else {
                concepts(&request[span.clone()])
            },
            span,
            kind,
            used: false,
            selects: false,
        });
        at += length;
    }
    Sentence { text: request, words }
}

/// Whether a request asks for a sheet of facts, rather than a scene.
pub fn wants_facts(request: &str) -> bool {
    let mut unquoted = request.to_owned();
    text::quoted(request).into_iter().rev().for_each(|span| unquoted.replace_range(span, ""));
    let sentence = split(&unquoted, &[]);
    let all = tokens(&unquoted);
    let counted = sentence
        .words
        .windows(2)
        .any(|pair| pair[0].is(&[Top, Bottom]) && matches!(pair[1].kind, Kind::Number(_)));
    let is_cue = |(at, word): (usize, &Word)| {
        // These also describe scenes: a cat on a table, a face in profile, two figures.
        let everyday = matches!(
            stem(&sentence.lower(at)).as_str(),
            "tabl" | "profil" | "figur" | "order" | "bar" | "contrast" | "plot" | "sort" | "排"
        );
        word.is(&[Compare, Rank, Bars, Line, Timeline, Facts])
            && (!everyday || sentence.lower(at + 1) == "of" && at <= 3 || at == 0)
    };
    counted
        || sentence.words.iter().enumerate().any(is_cue)
        || (0..all.len()).any(|at| MEASURES.longest_at(&all[at..]).is_some())
}

pub fn has_proper_name(request: &str) -> bool {
    let sentence = split(request, &[]);
    let is_capital = |word: &Word| {
        word.kind == Kind::Content && request[word.span.clone()].starts_with(char::is_uppercase)
    };
    sentence.words.iter().skip(usize::from(sentence.words.len() > 2)).any(is_capital)
}

/// The request with its everyday words struck out, for a source in which almost any word is a title.
pub fn only_possible_names(request: &str) -> String {
    let sentence = split(request, &[]);
    let capitals = has_proper_name(request);
    let mut struck = "|".repeat(request.len());
    for (at, word) in sentence.words.iter().enumerate() {
        let written = &request[word.span.clone()];
        let is_everyday = word.kind != Kind::Content || synonym_at(&tokens(written)).is_some();
        let keep = match &word.kind {
            Kind::Function => true,
            Kind::Punctuation => matches!(written, "." | "·"),
            _ if text::has_han(written) => {
                !is_everyday || (written.chars().count() == 1 && !word.is(&[And, By, Top]))
            }
            _ if written.starts_with(char::is_uppercase) => !is_everyday || (at > 0 && written != "I"),
            _ => !is_everyday && !capitals || word.is(&[And]),
        };
        if keep {
            let gap = request[word.span.end..].len() - request[word.span.end..].trim_start().len();
            struck.replace_range(
                word.span.start..word.span.end + gap,
                &request[word.span.start..word.span.end + gap],
            );
        }
    }
    struck
}
