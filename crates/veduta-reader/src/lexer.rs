//! A request's words, tagged against one table's columns and values.

use std::ops::Range;

use itertools::Itertools;
use veduta_core::lexicon::{PhraseBook, concepts, is_function_word, is_generic};
use veduta_core::quantity::{self, Notation, Quantity};
use veduta_core::text::{self, Token, fold, split_bracket, tokens};
use veduta_table::period::{Grain, Period, calendar_position};
use veduta_table::{Kind, Table, Value, names};

use crate::words::{self, Word};

const MAX_NAME_TOKENS: usize = 16;

#[derive(Debug, Clone, PartialEq)]
pub enum Term {
    Word(Word),
    /// `is_loose` where only part of its name was given.
    Column {
        at: usize,
        is_loose: bool,
    },
    Value(usize, String),
    /// The table's own name.
    Table,
    /// As a value of SQL.
    Period(String),
    Number(Quantity),
    Unknown,
}

pub struct Lexeme {
    pub term: Term,
    pub span: Range<usize>,
}

/// What a name is about. "avg" and "average" are one.
fn meaning(name: &str) -> Vec<String> {
    let aggregate = |concept: String| match words::at(&tokens(&concept)) {
        Some((_, Word::Aggregate("AVG"))) => text::stem("average"),
        _ => concept,
    };
    concepts(&names::in_words(name)).into_iter().map(aggregate).collect()
}

struct Lexer<'a> {
    table: &'a Table,
    request: &'a str,
    /// For each column, what its name is about, without any bracket, and then with it.
    columns: Vec<[Vec<String>; 2]>,
    values: PhraseBook<(usize, &'a String)>,
    own_name: Vec<String>,
}

impl<'a> Lexer<'a> {
    fn new(request: &'a str, table: &'a Table) -> Self {
        let (mut values, folded) = (PhraseBook::stemmed(), fold(request));
        let may_occur = |value: &&String| folded.contains(&fold(&value.chars().take(2).collect::<String>()));
        let naming = table.naming_column();
        for (at, column) in table.columns.iter().enumerate().sorted_by_key(|(at, _)| Some(*at) != naming) {
            column
                .values
                .iter()
                .chain(&column.totals)
                .filter(may_occur)
                .for_each(|value| values.insert(value, (at, value)));
        }
        let columns = table
            .columns
            .iter()
            .map(|column| [meaning(split_bracket(&column.name).0), meaning(&column.name)])
            .collect();
        Self { table, request, columns, values, own_name: meaning(table.name.trim_end_matches("_long")) }
    }

    fn text(&self, tokens: &[Token]) -> &'a str {
        &self.request[tokens[0].span.start..tokens[tokens.len() - 1].span.end]
    }

    fn column_named(&self, phrase: &str) -> Option<Term> {
        let names = self.table.columns.iter().map(|column| column.name.as_str());
        if let [at] = names::matching(phrase, names)[..] {
            return Some(Term::Column { at, is_loose: false });
        }
        // A phrase that starts or ends with a word of the grammar is more than a name.
        let edges = tokens(phrase);
        let is_grammar = |token: &Token| {
            token.kind == text::Kind::Mark
                || is_function_word(token)
                || matches!(
                    words::at(std::slice::from_ref(token)),
                    Some((
                        _,
                        Word::Filler
                            | Word::And
                            | Word::By
                            | Word::Compare(_)
                            | Word::When(_)
                            | Word::From
                            | Word::Not
                    ))
                )
        };
        let wanted = meaning(phrase);
        if wanted.is_empty() || is_grammar(&edges[0]) || is_grammar(&edges[edges.len() - 1]) {
            return None;
        }
        let has_all = |own: &[String]| wanted.iter().all(|concept| own.contains(concept));
        let is_whole = |own: &Vec<String>| {
            has_all(own) && own.iter().all(|concept| wanted.contains(concept) || is_generic(concept))
        };
        // Words between a name's parts would be lost with it, unless the name has them too.
        let fits = |at: &usize| {
            edges.iter().filter(|token| is_grammar(token)).all(|token| {
                tokens(&self.table.columns[*at].name).iter().any(|own| own.folded == token.folded)
            })
        };
        let whole =
            self.columns.iter().positions(|forms| forms.iter().any(is_whole)).filter(fits).exactly_one().ok();
        let is_plain = edges.iter().any(|token| words::at(std::slice::from_ref(token)).is_none())
            && !wanted.iter().all(|concept| is_generic(concept));
        let part = || {
            let is_part = |[own, _]: &[Vec<String>; 2]| {
                has_all(own)
                    && [own.first(), own.last()].into_iter().flatten().any(|end| wanted.contains(end))
            };
            self.columns
                .iter()
                .positions(is_part)
                .filter(fits)
                .filter(|_| is_plain && edges.len() > usize::from(edges[0].kind == text::Kind::Han))
                .exactly_one()
                .ok()
        };
        whole
            .map(|at| Term::Column { at, is_loose: false })
            .or_else(|| part().map(|at| Term::Column { at, is_loose: true }))
    }

    /// A word for the table, or for what its rows are.
    fn noun(&self, phrase: &str) -> Option<Term> {
        let wanted = meaning(phrase);
        let is_plain = tokens(phrase).iter().all(|token| {
            token.kind != text::Kind::Mark
                && !is_function_word(token)
                && words::at(std::slice::from_ref(token)).is_none()
        });
        if wanted.is_empty() || !is_plain {
            return None;
        }
        if wanted == self.own_name {
            return Some(Term::Table);
        }
        let [wanted] = &wanted[..] else { return None };
        let at = self.table.naming_column()?;
        let values = &self.table.columns[at].values;
        let are_so_called = || values.iter().take(50).all(|value| concepts(value).contains(wanted));
        (words::kind_of(values) == Some(wanted) || are_so_called())
            .then_some(Term::Column { at, is_loose: true })
    }

    fn value(&self, tokens: &[Token]) -> Option<(usize, Term)> {
        let (length, (at, value)) = self.values.longest_at(tokens)?;
        // "May" is a month as well as a name.
        if calendar_position(value).is_some()
            && self
                .table
                .columns
                .iter()
                .any(|column| matches!(column.ty.kind, Kind::Date(grain) if grain >= Grain::Month))
        {
            return None;
        }
        // "US" is a name, and "us" is not.
        let is_word = words::at(tokens).is_some_and(|(taken, _)| taken >= length);
        (!is_word || self.text(&tokens[..length]) == *value && tokens[0].span.start > 0)
            .then(|| (length, Term::Value(*at, (*value).clone())))
    }

    fn period(&self, phrase: &str) -> Option<Term> {
        let has_dates = self
            .table
            .columns
            .iter()
            .any(|column| matches!(column.ty.kind, Kind::Date(grain) if grain >= Grain::Year));
        let period = Period::parse(phrase).filter(|period| {
            has_dates && period.grain >= Grain::Year && phrase.ends_with(char::is_alphanumeric)
        })?;
        Some(Term::Period(match period.value(period.grain, phrase) {
            Value::Text(date) => format!("'{date}'"),
            year => year.to_string(),
        }))
    }

    fn number(&self, rest: &[Token]) -> Option<(usize, Term)> {
        let start = rest[0].span.start;
        let found = quantity::find_all(&self.request[start..], Notation::DecimalPoint)
            .into_iter()
            .next()
            .filter(|found| found.span.start == 0)?;
        let digits = rest.iter().take_while(|token| token.span.end <= start + found.span.end).count().max(1);
        // A unit is taken with its number only if it is one of the table's.
        let is_ours = |quantity: &Quantity| {
            quantity.unit.is_empty()
                || self.table.columns.iter().any(|column| column.ty.unit == quantity.unit)
        };
        let parsed = |length: usize| {
            let phrase = self.text(rest.get(..length)?);
            let quantity = quantity::parse(phrase, Notation::DecimalPoint, None).filter(is_ours)?;
            (length <= digits || !quantity.unit.is_empty() && words::at(&rest[length - 1..]).is_none())
                .then_some((length, Term::Number(quantity)))
        };
        (1..=digits + 1)
            .rev()
            .filter(|length| {
                *length <= digits
                    || self.column_named(self.text(rest.get(digits..*length).unwrap_or(rest))).is_none()
            })
            .find_map(parsed)
    }

    /// The longest term that `rest` starts with. Of equals, the first here.
    fn term(&self, rest: &[Token]) -> (usize, Term) {
        let longest = |read: &dyn Fn(&str) -> Option<Term>| {
            (1..=rest.len().min(MAX_NAME_TOKENS))
                .rev()
                .find_map(|length| Some((length, read(self.text(&rest[..length]))?)))
        };
        let column =
            longest(&|phrase| self.column_named(phrase)).filter(|_| rest[0].kind != text::Kind::Mark);
        let word = words::at(rest).map(|(length, word)| (length, Term::Word(word)));
        // "Rank" and "total" may be columns too, but not at the start of a request or before a measure.
        let is_verb = word.as_ref().is_some_and(|(length, word)| match word {
            Term::Word(Word::Aggregate(_)) => {
                rest.get(*length..=*length).is_some_and(|next| self.column_named(self.text(next)).is_some())
            }
            Term::Word(Word::Step(_) | Word::Count | Word::Theme(_)) => false,
            Term::Word(Word::Filler) => rest[0].span.start == 0,
            _ => true,
        });
        let (whole, loose): (Vec<_>, Vec<_>) =
            column.into_iter().partition(|(_, term)| matches!(term, Term::Column { is_loose: false, .. }));
        // A table may be named for a column and more, and the column comes first.
        let noun = longest(&|phrase| self.noun(phrase)).filter(|_| whole.is_empty());
        let is_size = rest[0]
            .folded
            .split_once('x')
            .is_some_and(|sides| [sides.0, sides.1].iter().all(|side| side.parse::<u16>().is_ok()));
        let mark = match rest[0].folded.as_str() {
            "," | "、" => Some(Word::And),
            "." | "?" | "!" | ":" | "。" | ";" => Some(Word::Filler),
            _ => is_size.then_some(Word::Filler),
        };
        let found = itertools::chain!(
            word.clone().filter(|_| is_verb),
            mark.map(|word| (1, Term::Word(word))),
            whole,
            longest(&|phrase| self.period(phrase)),
            self.number(rest),
            self.value(rest),
            word,
            loose,
            noun,
        );
        found.min_by_key(|(length, _)| std::cmp::Reverse(*length)).unwrap_or((1, Term::Unknown))
    }
}

pub fn lex(request: &str, table: &Table) -> Vec<Lexeme> {
    let (lexer, tokens) = (Lexer::new(request, table), tokens(request));
    let (mut lexemes, mut rest) = (Vec::new(), &tokens[..]);
    while !rest.is_empty() {
        let (length, mut term) = lexer.term(rest);
        // A column or value "instead" replaces one that was asked for before, which no rule does.
        let follows_name = lexemes.last().is_some_and(|last: &Lexeme| !matches!(last.term, Term::Word(_)));
        if term == Term::Word(Word::Look) || term == Term::Word(Word::Instead) && !follows_name {
            term = Term::Word(Word::Filler);
        }
        lexemes.push(Lexeme { term, span: rest[0].span.start..rest[length - 1].span.end });
        rest = &rest[length..];
    }
    lexemes
}
