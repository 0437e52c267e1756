//! The plainest requests: an aggregate of a column, by columns, with conditions or a top N.

use std::ops::Range;

use itertools::Itertools;
use veduta_table::period::Grain;
use veduta_table::{Column, Form, Kind, Table, names, unit};

use crate::lexer::{Lexeme, Term, lex};
use crate::words::Word;

/// A longer request is prose, which this grammar does not read.
const MAX_REQUEST_CHARS: usize = 400;

#[derive(Debug, Clone, PartialEq)]
pub enum Condition {
    Among {
        column: usize,
        values: Vec<String>,
        is_negated: bool,
    },
    /// With a sign and a value of SQL.
    Compared {
        column: usize,
        sign: &'static str,
        value: String,
    },
}

#[derive(Debug, Default)]
pub struct Parse {
    pub aggregate: Option<&'static str>,
    pub counts: bool,
    /// The column whose different values are counted, where it is not rows that are.
    pub counted: Option<usize>,
    pub measure: Option<usize>,
    /// The measure was named only to be bounded: "regions with sales over 100".
    pub is_only_bounded: bool,
    /// A superlative with no count: "the region with the lowest sales".
    pub wants_one: bool,
    /// Each with the step that its dates are cut to.
    pub groups: Vec<(usize, Option<Grain>)>,
    pub conditions: Vec<Condition>,
    /// Its first group is what the request is about, as in "rank the lakes", and came with no "by".
    pub has_subject: bool,
    pub limit: Option<u32>,
    /// The low end is wanted.
    pub is_low: bool,
    /// It says which end is wanted, which "top" does not.
    pub has_direction: bool,
    pub ranks: bool,
    pub wants_bars: bool,
    pub wants_line: bool,
    pub names_table: bool,
    pub loose_matches: usize,
    /// From its first word about the data to its last.
    pub topic: Range<usize>,
    /// The words that no rule took.
    pub leftover: Vec<String>,
}

struct Parser<'a> {
    table: &'a Table,
    parse: Parse,
    /// A superlative needs a count, and a bare count its superlative.
    has_both: bool,
    has_most: bool,
    has_order: bool,
}

fn count_in(term: &Term) -> Option<u32> {
    match term {
        Term::Word(Word::Number(count)) => Some((*count).into()),
        Term::Number(number) => Some(number.value as u32)
            .filter(|count| f64::from(*count) == number.value && *count > 0 && number.unit.is_empty()),
        _ => None,
    }
}

fn set<T>(place: &mut Option<T>, value: T) -> Option<()> {
    place.is_none().then(|| *place = Some(value))
}

pub fn only_date(table: &Table) -> Option<usize> {
    let dates = || table.columns.iter().positions(|column| column.ty.kind.is_date());
    // A download may repeat its period as a code or in its files' names, and say when it was last updated.
    let is_main = |at: &usize| {
        let (name, is_sheets) = (&table.columns[*at].name, *at == 0 && table.form == Form::Stacked);
        !is_sheets && !names::is_code(name) && !names::key(name).contains("update")
    };
    dates().exactly_one().ok().or_else(|| dates().filter(is_main).exactly_one().ok())
}

pub fn is_measure(column: &Column) -> bool {
    column.ty.kind.is_measure() && !names::is_identifier(&column.name)
}

impl Parser<'_> {
    fn is_measure(&self, column: usize) -> bool {
        is_measure(&self.table.columns[column])
    }

    fn kind(&self, column: usize) -> Kind {
        self.table.columns[column].ty.kind
    }

    fn compare(&mut self, column: usize, sign: &'static str, term: &Term) -> Option<()> {
        let ty = &self.table.columns[column].ty;
        let value = match term {
            Term::Period(period)
                if ty.kind.is_date() || period.parse::<u16>().is_ok() && ty.kind == Kind::Number =>
            {
                period.clone()
            }
            // Under "Revenue (million)", a bare 5 may be five or five million.
            Term::Number(number) if ty.kind == Kind::Number && ty.scale == 1.0 => {
                let factor = if number.unit.is_empty() || number.unit == ty.unit {
                    1.0
                } else {
                    unit::conversion(&number.unit, &ty.unit)?
                };
                (number.value * factor).to_string()
            }
            _ => return None,
        };
        let is_repeated = self.parse.conditions.iter().any(|known| matches!(known, Condition::Compared { column: own, sign: theirs, .. } if *own == column && (*theirs == sign || *theirs == "=" || sign == "=")));
        (!is_repeated).then(|| self.parse.conditions.push(Condition::Compared { column, sign, value }))
    }

    /// Values of one column with "and" between them, and how many terms they take.
    fn among(&mut self, terms: &[&Term], is_negated: bool) -> Option<usize> {
        let Term::Value(column, _) = **terms.first()? else { return None };
        let is_listed = |term: &&&Term| {
            matches!(term, Term::Value(own, _) if *own == column) || ***term == Term::Word(Word::And)
        };
        let length =
            terms.iter().take_while(is_listed).positions(|term| matches!(term, Term::Value(..))).last()? + 1;
        let values = terms[..length]
            .iter()
            .filter_map(|term| if let Term::Value(_, value) = term { Some(value.clone()) } else { None })
            .collect();
        let is_repeated = self.parse.conditions.iter().any(|known| matches!(known, Condition::Among { column: own, is_negated: false, .. } if *own == column && !is_negated));
        (!is_repeated)
            .then(|| self.parse.conditions.push(Condition::Among { column, values, is_negated }))?;
        // "The North region".
        let is_named = matches!(terms.get(length), Some(Term::Column { at, .. }) if *at == column);
        Some(length + usize::from(is_named))
    }

    fn between(&mut self, first: &Term, last: &Term) -> Option<()> {
        let column = only_date(self.table)?;
        self.compare(column, ">=", first).and_then(|()| self.compare(column, "<=", last))
    }

    fn count(&mut self, column: usize) -> Option<usize> {
        self.parse.counts = true;
        set(&mut self.parse.counted, column).map(|()| 2)
    }

    fn group(&mut self, column: usize, step: Option<Grain>) -> Option<()> {
        let is_new = self.parse.groups.iter().all(|(own, _)| *own != column);
        (is_new && self.parse.groups.len() < 2 && self.kind(column) != Kind::Picture)
            .then(|| self.parse.groups.push((column, step)))
    }

    /// Applies the rule that `terms` start with, and gives how many it took.
    fn take(&mut self, terms: &[&Term], follows_by: bool) -> Option<usize> {
        let is_group = |term: &Term| {
            matches!(term, Term::Word(Word::Step(_) | Word::By))
                || matches!(term, Term::Column { at, .. } if !self.is_measure(*at))
        };
        match *terms {
            [Term::Column { at, .. }, Term::Word(Word::Compare(sign)), value, ..]
                if self.kind(*at) == Kind::Number =>
            {
                self.compare(*at, sign, value)?;
                self.parse.is_only_bounded |= set(&mut self.parse.measure, *at).is_some();
                Some(3)
            }
            [Term::Column { at, .. }, Term::Word(Word::When(sign)), period @ Term::Period(_), ..]
                if self.kind(*at).is_date() && !follows_by =>
            {
                self.compare(*at, sign, period).map(|()| 3)
            }
            [Term::Word(Word::When(sign)), period @ Term::Period(_), ..] => {
                self.compare(only_date(self.table)?, sign, period).map(|()| 2)
            }
            [
                Term::Word(Word::From),
                first @ Term::Period(_),
                Term::Word(Word::And),
                last @ Term::Period(_),
                ..,
            ] => self.between(first, last).map(|()| 4),
            [Term::Word(Word::From), first @ Term::Period(_), last @ Term::Period(_), ..] => {
                self.between(first, last).map(|()| 3)
            }
            [Term::Word(Word::From), Term::Value(..), ..] => Some(1),
            [Term::Word(Word::Count), Term::Column { at, .. }, ..] if !self.is_measure(*at) => {
                self.count(*at)
            }
            [Term::Column { at, .. }, Term::Word(Word::Count), ..]
                if !self.is_measure(*at) && !follows_by =>
            {
                self.count(*at)
            }
            [period @ Term::Period(_), ..] => self.compare(only_date(self.table)?, "=", period).map(|()| 1),
            [Term::Word(Word::Not), ..] => self.among(&terms[1..], true).map(|length| length + 1),
            [Term::Value(..), ..] => self.among(terms, false),
            [Term::Column { at, .. }, Term::Value(own, _), ..] if at == own && !follows_by => {
                self.among(&terms[1..], false).map(|length| length + 1)
            }
            [Term::Word(Word::Top { is_low }), count, ..] => {
                set(&mut self.parse.limit, count_in(count)?).map(|()| self.parse.is_low = *is_low).map(|()| 2)
            }
            [Term::Word(Word::Most { is_low }), ..] if !self.has_most => {
                (self.has_most, self.parse.is_low) = (true, *is_low);
                Some(1)
            }
            [Term::Word(Word::Order { is_ascending }), ..] if !self.has_order => {
                (self.has_order, self.parse.ranks, self.parse.is_low) = (true, true, *is_ascending);
                Some(1)
            }
            [Term::Word(Word::Aggregate(name)), ..] => set(&mut self.parse.aggregate, *name).map(|()| 1),
            // "Average monthly sales" is the mean of each month's sum.
            [Term::Word(Word::Step(_)), ..]
                if !follows_by && self.parse.aggregate.is_some_and(|name| name != "SUM") =>
            {
                None
            }
            [Term::Word(Word::Step(step)), ..] => {
                let column = only_date(self.table)
                    .filter(|at| matches!(self.kind(*at), Kind::Date(grain) if grain >= *step || (grain, *step) == (Grain::Named, Grain::Month)))?;
                self.group(
                    column,
                    Some(*step)
                        .filter(|step| !matches!(self.kind(column), Kind::Date(grain) if grain <= *step)),
                )
                .map(|()| 1)
            }
            [Term::Column { at, .. }, ..] if self.is_measure(*at) => match self.parse.measure {
                None if !(follows_by && self.parse.counts) => set(&mut self.parse.measure, *at),
                Some(known) if known == *at => Some(()),
                _ if follows_by && (self.parse.aggregate.is_some() || self.parse.counts) => {
                    self.group(*at, None)
                }
                _ => None,
            }
            .map(|()| 1),
            // Any other column is one more to show, which this grammar cannot.
            [Term::Column { at, .. }, ref rest @ ..] => {
                let is_ranked = self.parse.limit.is_some()
                    || self.has_most
                    || self.parse.is_only_bounded
                    || rest.first() == Some(&&Term::Word(Word::Rank));
                let is_subject = self.parse.groups.is_empty() && (self.parse.measure.is_none() || is_ranked);
                self.parse.has_subject |= is_subject && !follows_by;
                (follows_by || is_subject).then(|| self.group(*at, None))?.map(|()| 1)
            }
            [Term::Word(Word::And), next, ..]
                if is_group(next) && !self.parse.groups.is_empty()
                    || matches!(
                        next,
                        Term::Word(Word::Order { .. } | Word::Rank | Word::Not | Word::Top { .. })
                    ) =>
            {
                Some(1)
            }
            [term, ..] => self.take_one(term).map(|()| 1),
            [] => None,
        }
    }

    fn take_one(&mut self, term: &Term) -> Option<()> {
        match term {
            Term::Word(Word::By) => {}
            Term::Word(Word::Count) => self.parse.counts = true,
            Term::Word(Word::Rank) => self.parse.ranks = true,
            Term::Word(Word::Bars) => self.parse.wants_bars = true,
            Term::Word(Word::Line) => self.parse.wants_line = true,
            Term::Table => self.parse.names_table = true,
            count => set(&mut self.parse.limit, count_in(count).filter(|_| self.has_both)?)?,
        }
        Some(())
    }
}

/// None where the request is not about this table, or is not of this grammar.
pub fn parse(request: &str, table: &Table) -> Option<Parse> {
    let mut lexemes = (request.chars().count() <= MAX_REQUEST_CHARS).then(|| lex(request, table))?;
    lexemes.retain(|lexeme| lexeme.term != Term::Word(Word::Filler));
    let terms = lexemes.iter().map(|lexeme| &lexeme.term).collect_vec();
    let has_both = terms.iter().any(|term| matches!(term, Term::Word(Word::Most { .. })))
        && terms.iter().any(|term| count_in(term).is_some());
    let mut parser = Parser { table, parse: Parse::default(), has_both, has_most: false, has_order: false };
    let (mut at, mut untaken) = (0, Vec::new());
    while at < terms.len() {
        let follows_by = matches!(
            terms[..at],
            [.., Term::Word(Word::By)] | [.., Term::Word(Word::By), _, Term::Word(Word::And)]
        );
        let taken = parser.take(&terms[at..], follows_by);
        untaken.extend(taken.is_none().then(|| lexemes[at].span.clone()));
        at += taken.unwrap_or(1);
    }
    let Parser { mut parse, has_most, has_order, .. } = parser;

    if has_most && parse.limit.is_none() {
        let is_plural = |lexeme: &Lexeme| {
            matches!(lexeme.term, Term::Column { at, .. } if !is_measure(&table.columns[at]))
                && request[lexeme.span.clone()].ends_with('s')
        };
        (parse.wants_one, parse.ranks) = (true, true);
        parse.limit = (parse.has_subject && !lexemes.iter().any(is_plural)).then_some(1);
        // "The highest sales by region" may be each region's largest sale.
        let most = lexemes
            .iter()
            .filter(|lexeme| matches!(lexeme.term, Term::Word(Word::Most { .. })) && !parse.has_subject);
        untaken.extend(most.map(|lexeme| lexeme.span.clone()));
        untaken.sort_by_key(|span| span.start);
        untaken.dedup();
    }
    if has_order && parse.limit.is_some() {
        return None;
    }
    parse.has_direction = has_most || has_order;
    let joined = untaken.into_iter().coalesce(|a, b| {
        if request[a.end..b.start].trim().is_empty() { Ok(a.start..b.end) } else { Err((a, b)) }
    });
    parse.leftover = joined.map(|span| request[span].to_owned()).collect();
    parse.loose_matches =
        terms.iter().filter(|term| matches!(term, Term::Column { is_loose: true, .. })).count();
    let is_of_the_data = |lexeme: &&Lexeme| {
        !matches!(
            lexeme.term,
            Term::Word(Word::Rank | Word::Bars | Word::Line | Word::Order { .. } | Word::And)
        )
    };
    parse.topic =
        lexemes.iter().find(is_of_the_data)?.span.start..lexemes.iter().rfind(is_of_the_data)?.span.end;
    Some(parse)
}
