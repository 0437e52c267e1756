//! What a request's words refer to in a library, whether or not the request as a whole can be read.

use itertools::Itertools;
use veduta_core::action::Layout;
use veduta_core::quantity::{self, Notation};
use veduta_core::text::{Token, tokens};
use veduta_table::Kind;
use veduta_table::period::Grain;

use crate::ask::{Aggregate, Ask, Test};
use crate::lexer::Lexeme;
use crate::lexer::figures::count;
use crate::term::Term;
use crate::view::{Field, Place, View};
use crate::words::Word;

const MAX_RANKED: f64 = 50.0;
const LOOSE_WORDS: usize = 2;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Mention {
    pub words: String,
    pub table: String,
    pub column: String,
    /// The cells that the words name, where they name no column.
    pub values: Vec<String>,
    /// The column, cut to the step that the words give: "month(Date)".
    pub stepped: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Mentions {
    /// The table that fits the request best.
    pub table: Option<String>,
    pub named: Vec<Mention>,
    pub numbers: Vec<f64>,
    /// It picks a period, perhaps without a date: "last year".
    pub picks_time: bool,
    /// It picks rows by their place in some order: "the longest", "top".
    pub picks_rank: bool,
    pub sorts: bool,
    /// It has a word such as "over" or "at most".
    pub bounds: bool,
    /// The columns that it has a condition on, as far as it was read.
    pub tested: Vec<String>,
    /// It asks which, or for each, so one figure is no answer.
    pub compares: bool,
    /// The columns whose names say how their rows combine, where the request does not: true for a sum, false for a mean.
    pub conventions: Vec<(String, bool)>,
    /// It has a word for combining rows: "total", "how many".
    pub combines: bool,
    /// The kind of chart that it names.
    pub layout: Option<Layout>,
    /// "flag", "logo" or "picture", where it asks for one of each subject.
    pub picture: Option<&'static str>,
    /// Some word means nothing here, and so may mean anything.
    pub has_unknown: bool,
    /// So many do that the rest are no guide.
    pub is_loose: bool,
    /// It has a word for a mean.
    pub averages: bool,
    pub says_each: bool,
    /// The first end of a scale that it names is the low one: "fewest first", "lowest to highest".
    pub starts_low: bool,
    /// "No pictures", "skip the flags".
    pub declines_pictures: bool,
}

impl Mentions {
    /// The numbers that a condition may have: not the one in "the three largest".
    pub fn figures(&self) -> Vec<f64> {
        let is_count =
            |number: &f64| self.picks_rank && !self.bounds && number.fract() == 0.0 && *number <= MAX_RANKED;
        self.numbers.iter().copied().filter(|number| !is_count(number)).collect()
    }

    pub(crate) fn of(request: &str, view: &View, lexemes: &[Lexeme], ask: &Ask) -> Self {
        let named = |lexeme: &Lexeme| {
            let (fields, values) = match &lexeme.term {
                Term::Field(field, _) => (vec![*field], Vec::new()),
                Term::Amount(amount) => (amount.fields(), Vec::new()),
                Term::Value(value) => (vec![value.field], value.cells.clone()),
                Term::Word(Word::OverTime | Word::YearByYear | Word::Year | Word::Quarter | Word::Month) => {
                    (Vec::from_iter(view.time), Vec::new())
                }
                _ => Default::default(),
            };
            let step = match lexeme.term {
                Term::Word(Word::Year | Word::YearByYear) => Some((Grain::Year, "year")),
                Term::Word(Word::Quarter) => Some((Grain::Quarter, "quarter")),
                Term::Word(Word::Month) => Some((Grain::Month, "month")),
                _ => None,
            };
            let fields = fields.into_iter().map(|at| &view.fields[at]);
            let mention = |field: &Field| Mention {
                words: request[lexeme.span.clone()].to_owned(),
                table: field.table.name.clone(),
                column: field.column.name.clone(),
                values: values.clone(),
                stepped: step
                    .filter(|(grain, _)| matches!(field.column.ty.kind, Kind::Date(own) if own > *grain))
                    .map(|(_, step)| format!("{step}({})", field.column.name)),
            };
            fields.filter(|field| field.place != Place::Elsewhere).map(mention).collect_vec()
        };
        let words = || {
            lexemes.iter().filter_map(|own| if let Term::Word(word) = own.term { Some(word) } else { None })
        };
        let is_time = |own: &Lexeme| matches!(&own.term, Term::Figure(figure) if figure.when.is_some());
        let says_how =
            words().any(|word| matches!(word, Word::Sum | Word::Mean | Word::Altogether | Word::Per));
        let convention =
            |field: &Field| Some((field.column.name.clone(), field.convention()? == Aggregate::Sum));
        let all = tokens(request);
        let unknown = lexemes.iter().filter(|own| own.term == Term::Unknown).count();
        Self {
            table: Some(view.table.name.clone()),
            named: lexemes.iter().flat_map(named).unique().collect(),
            picks_time: lexemes.iter().any(is_time)
                || words()
                    .any(|word| matches!(word, Word::Latest | Word::ThisYear | Word::LastYear | Word::Last)),
            picks_rank: words().any(|word| {
                use Word::{Bottom, First, Last, Latest, Maximum, Minimum, Most, Top};
                matches!(word, Top | Bottom | First | Last | Latest | Maximum | Minimum | Most(_))
            }),
            combines: words().any(|word| {
                use Word::{Altogether, Count, CountDifferent, Mean, Median, Sum, SumOfMoney};
                matches!(word, Altogether | Count | CountDifferent | Mean | Median | Sum | SumOfMoney)
            }),
            tested: ask
                .tests
                .iter()
                .flat_map(Test::fields)
                .map(|at| view.fields[at].column.name.clone())
                .collect(),
            compares: ask.rank.is_some()
                || words().any(|word| {
                    matches!(word, Word::By | Word::Each | Word::Split | Word::Versus | Word::Compare)
                })
                || all
                    .iter()
                    .any(|token| ["which", "who", "哪", "谁", "每", "各"].contains(&token.folded.as_str())),
            conventions: view.fields.iter().filter(|_| !says_how).filter_map(convention).collect(),
            bounds: words().any(|word| {
                use Word::{Above, AtLeast, AtMost, Below, OrLess, OrMore, Than};
                matches!(word, Above | AtLeast | AtMost | Below | OrLess | OrMore | Than)
            }),
            sorts: ask.sort.is_some() || ask.rank.is_some(),
            layout: ask.look.kind.or(ask.look.layout).filter(|layout| *layout != Layout::Profile),
            has_unknown: unknown > 0,
            is_loose: unknown >= LOOSE_WORDS,
            averages: words().any(|word| word == Word::Mean) && !words().any(|word| word == Word::Sum),
            says_each: words().any(|word| word == Word::Each),
            ..Self::without_table(request)
        }
    }

    /// Where there is no table to read it against.
    pub(crate) fn without_table(request: &str) -> Self {
        let (all, written) = (tokens(request), quantity::find_all(request, Notation::DecimalPoint));
        let spelt = (0..all.len()).filter_map(|at| count(&all[at..])).map(|(_, count)| count as f64);
        // "One" and "一" are seldom numbers.
        let spelt = spelt.filter(|count| *count > 1.0);
        let words = || (0..all.len()).flat_map(|at| roles(&all[at..]));
        let picture = (0..all.len()).find_map(|at| Some((at, roles(&all[at..]).find_map(picture_kind)?)));
        let declines_pictures = picture.is_some_and(|(at, _)| {
            (at.saturating_sub(2)..at)
                .flat_map(|at| roles(&all[at..]))
                .any(|own| matches!(own, Word::No | Word::Not))
        });
        Self {
            numbers: written.into_iter().map(|own| own.quantity.value).chain(spelt).collect(),
            picture: picture.filter(|_| !declines_pictures).map(|(_, kind)| kind),
            declines_pictures,
            starts_low: words().find_map(is_low).unwrap_or_default(),
            sorts: words().any(|word| matches!(word, Word::Rank | Word::Sort)),
            layout: words().find_map(|word| match word {
                Word::Bars => Some(Layout::Bars),
                Word::Pie => Some(Layout::Pie),
                _ => None,
            }),
            has_unknown: true,
            ..Self::default()
        }
    }
}

fn roles(tokens: &[Token]) -> impl Iterator<Item = Word> {
    crate::words::at(tokens).flat_map(|(_, roles)| roles).copied()
}

/// "Oldest" and "fastest" say nothing until their measure is known.
fn is_low(word: Word) -> Option<bool> {
    match word {
        Word::Ascending => Some(true),
        Word::Descending => Some(false),
        Word::Most(quality) if quality.targets().next() == Some("*") => Some(quality.is_low),
        _ => None,
    }
}

fn picture_kind(word: Word) -> Option<&'static str> {
    match word {
        Word::Flag => Some("flag"),
        Word::Logo => Some("logo"),
        Word::Picture => Some("picture"),
        _ => None,
    }
}

/// Whether some words ask for a picture, flag or logo.
pub fn is_of_pictures(words: &str) -> bool {
    Mentions::without_table(words).picture.is_some() || crate::words::mentions("portrait", words)
}
