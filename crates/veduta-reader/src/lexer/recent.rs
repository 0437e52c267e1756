//! Periods that are counted back from the table's latest date: "last month", "this week", "the past six months".

use jiff::civil::Date;
use jiff::{Span, ToSpan};
use veduta_core::text::Token;
use veduta_table::period::{Grain, Period};

use super::figures::count;
use crate::ask::When;
use crate::periods::SLACK_DAYS;
use crate::term::{Figure, Term};
use crate::view::View;
use crate::words::{self, Word};

const STEPS: [Word; 5] = [Word::Day, Word::Week, Word::Month, Word::Quarter, Word::Year];

/// The longest word for a step of time at the start of `tokens`, with its length.
fn step_at(tokens: &[Token]) -> Option<(usize, Word)> {
    let counter = usize::from(tokens.first()?.folded == "个");
    let steps = words::at(&tokens[counter..]).filter_map(|(length, roles)| {
        Some((counter + length, *STEPS.iter().find(|step| roles.contains(step))?))
    });
    steps.last()
}

fn length_of(step: Word) -> Span {
    match step {
        Word::Year => 1.year(),
        Word::Quarter => 3.months(),
        Word::Month => 1.month(),
        Word::Week => 7.days(),
        _ => 1.day(),
    }
}

/// The year, quarter or month that a day is in, or else the day.
fn around(day: Date, step: Word) -> Option<Figure> {
    let grain = match step {
        Word::Year => Grain::Year,
        Word::Quarter => Grain::Quarter,
        Word::Month => Grain::Month,
        _ => Grain::Day,
    };
    Some(Figure { number: None, when: Some(When::holding(day, grain)?) })
}

fn last_day(view: &View) -> Option<Date> {
    Period::parse(&view.fields[view.time?].column.extent.as_ref()?.1)?.end().date().yesterday().ok()
}

/// "The last six months", as the table's own last six.
fn stretch(tokens: &[Token], view: &View) -> Option<(usize, Option<Term>)> {
    let lead = words::member_at("recent", tokens)?;
    let (length, count) = count(&tokens[lead..]).filter(|(_, count)| (1..1000).contains(count))?;
    let (unit, step) = step_at(&tokens[lead + length..])?;
    let range = || {
        let (end, count) = (last_day(view)?, count as i64);
        let back = if step == Word::Week { (7 * count - 1).days() } else { length_of(step) * (count - 1) };
        Some(Term::Range(around(end.checked_sub(back).ok()?, step)?, around(end, step)?))
    };
    Some((lead + length + unit, range()))
}

/// "This month" holds the table's latest date, and "last month" is the latest that is over.
fn single(tokens: &[Token], view: &View, today: Date) -> Option<(usize, Option<Term>)> {
    let lead = |list: &str| words::member_at(list, tokens);
    let (lead, is_over) =
        lead("past-periods").map(|at| (at, true)).or(lead("present-periods").map(|at| (at, false)))?;
    let (unit, step) = step_at(&tokens[lead..]).filter(|(_, step)| *step != Word::Year)?;
    let period = || {
        let end = last_day(view)?;
        // A shop may be shut on a period's last days.
        let slack = if step == Word::Week { 3 } else { SLACK_DAYS + 1 };
        let day = match is_over && step != Word::Day {
            true => end.checked_add(slack.days()).ok()?.min(today).checked_sub(length_of(step)).ok()?,
            false => end.min(today),
        };
        let monday = day.checked_sub(i64::from(day.weekday().to_monday_zero_offset()).days()).ok()?;
        Some(match step {
            Word::Week => {
                Term::Range(around(monday, step)?, around(monday.checked_add(6.days()).ok()?, step)?)
            }
            _ => Term::Figure(around(day, step)?),
        })
    };
    // In "the last month of each year" and "the last day of June", it is counted from something else.
    let is_of_other = tokens.get(lead + unit).is_some_and(|next| next.folded == "of");
    Some((lead + unit, period().filter(|_| !is_of_other)))
}

/// Without dates to count back from, it is not understood.
pub fn period(tokens: &[Token], view: &View, today: Date) -> Option<(usize, Term)> {
    let (length, term) = stretch(tokens, view).or_else(|| single(tokens, view, today))?;
    Some((length, term.unwrap_or(Term::Unknown)))
}
