//! Numbers, places in an order, units and periods, in digits or in words.

use itertools::Itertools;
use veduta_core::quantity::{self, Notation, Quantity};
use veduta_core::text::{Kind, Token};
use veduta_table::period::{Dated, Grain, MONTHS, WEEKDAYS, calendar_position};
use veduta_table::spelling::{place_in, spelt};
use veduta_table::unit;

use super::{Tag, Text};
use crate::ask::{Cycle, When};
use crate::term::{Figure, Term};
use crate::view::View;
use crate::words::{self, Word};

const PLACES: &str = "first second third fourth fifth sixth seventh eighth ninth tenth";

/// A small whole number at the start of `tokens`, with its length.
pub fn count(tokens: &[Token]) -> Option<(usize, usize)> {
    let written = tokens.first()?.folded.parse().ok().map(|count| (1, count));
    written.or_else(|| spelt(tokens).pop().map(|(length, count)| (length, count as usize)))
}

/// "Third", "3rd" and "第三".
pub fn ordinal(tokens: &[Token]) -> Option<(usize, u32)> {
    let word = &tokens[0].folded;
    if word == "第" {
        return count(&tokens[1..]).map(|(length, place)| (length + 1, place as u32));
    }
    let written = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending)?.parse().ok());
    written.or(place_in(PLACES, word).map(|at| at as u32 + 1)).map(|place| (1, place))
}

/// The cycle that a weekday, month or quarter of no year is part of, and its place there.
pub fn part_of_cycle(name: &str) -> Option<(Cycle, i32)> {
    let place = calendar_position(name)?;
    let is_among = |names: &[&str]| {
        names.iter().any(|own| own.to_lowercase().starts_with(name.to_lowercase().trim_end_matches('.')))
    };
    Some(match () {
        () if is_among(&WEEKDAYS) || name.starts_with(['周', '星']) => (Cycle::Weekday, place),
        () if is_among(&MONTHS) || name.contains('月') => (Cycle::Month, place),
        () => (Cycle::Quarter, place),
    })
}

fn when(phrase: &str, tokens: &[Token], view: &View) -> Option<When> {
    let words = tokens.iter().map(|token| token.folded.as_str()).collect_vec();
    let half = |first: i32| Some(When::Part(Cycle::Month, first, first + 5));
    match words[..] {
        ["first", "half"] | ["first", "half", "of", "the", "year"] | ["h1"] | ["上", "半", "年"] => {
            return half(1);
        }
        ["second", "half"] | ["second", "half", "of", "the", "year"] | ["h2"] | ["下", "半", "年"] => {
            return half(7);
        }
        ["weekend" | "weekends"] | ["周", "末"] => return Some(When::Part(Cycle::Weekday, 6, 7)),
        ["weekdays"] | ["工", "作", "日"] => return Some(When::Part(Cycle::Weekday, 1, 5)),
        [_, "quarter"] => {
            return ordinal(tokens).map(|(_, place)| When::Part(Cycle::Quarter, place as i32, place as i32));
        }
        [decade] if decade.len() == 5 && decade.ends_with("0s") => return None,
        _ => {}
    }
    let singular = phrase.strip_suffix("days").map_or(phrase, |_| &phrase[..phrase.len() - 1]);
    if let Some((cycle, place)) = part_of_cycle(singular) {
        return Some(When::Part(cycle, place, place));
    }
    let has_era = words.iter().any(|word| ["bc", "bce", "ad", "ce", "元"].contains(word));
    if let Some(moment) = veduta_core::date::parse(phrase).filter(|_| has_era) {
        return Some(When::Year(moment.day_first as i32));
    }
    // Where the day and the month could be either way round, most of the world puts the day first.
    let dated = Dated::parse(phrase).filter(|_| {
        view.time.is_some()
            && !phrase.contains(['(', '（', ':'])
            && (!phrase.contains(',') || words.len() > 3)
    })?;
    let period = dated.certain().or(dated.day_first)?;
    let is_seasons =
        view.time.is_some_and(|at| view.fields[at].column.ty.kind == veduta_table::Kind::Date(Grain::Span));
    Some(match period.grain {
        Grain::Year => When::Year(period.start.year().into()),
        Grain::Span if !is_seasons => return None,
        _ if is_seasons => When::Period(period.as_span()?, phrase.to_owned()),
        grain => When::Period(period, period.value(grain, phrase).to_string()),
    })
}

/// "1 March" in "1 March to 30 June 2024" takes the year that the request names.
fn in_named_year(text: &Text, at: usize, length: usize, view: &View) -> Option<When> {
    let tokens = Some(&text.tokens[at..at + length]).filter(|tokens| (2..=4).contains(&tokens.len()))?;
    let is_year = |token: &&Token| {
        token.folded.len() == 4 && token.folded.parse().is_ok_and(|year: u32| (1900..2100).contains(&year))
    };
    let (_, year) = text
        .tokens
        .iter()
        .enumerate()
        .filter(|(_, token)| is_year(token))
        .min_by_key(|(own, _)| own.abs_diff(at))?;
    let phrase = text.of(&(at..at + length));
    let whole = if phrase.contains('月') {
        format!("{}年{phrase}", year.folded)
    } else {
        format!("{phrase} {}", year.folded)
    };
    when(&whole, tokens, view).filter(|own| {
        matches!(own, When::Period(period, _) if period.grain == Grain::Day)
            && !tokens.iter().any(|token| is_year(&token))
    })
}

fn number(phrase: &str, view: &View) -> Option<Quantity> {
    let [found] = &quantity::find_all(phrase, Notation::DecimalPoint)[..] else { return None };
    let unit = &found.quantity.unit;
    let is_known = unit.is_empty()
        || unit::is_listed(unit)
        || view.fields.iter().any(|field| field.column.ty.unit == *unit);
    (found.span == (0..phrase.len()) && !found.is_range && is_known).then(|| found.quantity.clone())
}

pub(super) fn tags(text: &Text, at: usize, view: &View, today: jiff::civil::Date) -> Vec<Tag> {
    let (rest, mut tags) = (&text.tokens[at..], Vec::new());
    let mut add =
        |length: usize, term: Term, cost: u32| tags.push(Tag { tokens: at..at + length, term, cost });
    let has_digits = |token: &Token| token.folded.contains(|c: char| c.is_ascii_digit());
    let is_numeral = |at: usize| {
        text.tokens
            .get(at)
            .is_some_and(|token| token.kind == Kind::Han && !spelt(std::slice::from_ref(token)).is_empty())
    };
    let follows_digits = at > 0 && has_digits(&text.tokens[at - 1]);
    for length in 1..=rest.len().min(8) {
        let (tokens, last) = (&rest[..length], &rest[length - 1]);
        let phrase = veduta_core::text::half_width(text.of(&(at..at + length)));
        let is_signed = ["-", "+", "."].contains(&rest[0].folded.as_str());
        let has_figure = tokens.iter().take(3).any(has_digits) && !(is_signed && follows_digits);
        let ends_well = last.kind != Kind::Mark || last.folded == "%" || unit::is_currency(&last.folded);
        let number =
            Some(&phrase).filter(|_| has_figure && ends_well).and_then(|phrase| number(phrase, view));
        let when = Some(&phrase)
            .filter(|_| rest[0].kind != Kind::Mark && last.kind != Kind::Mark)
            .and_then(|phrase| when(phrase, tokens, view).or_else(|| in_named_year(text, at, length, view)));
        // "May" and "sat" are as often no date.
        let is_common = phrase.len() == 3 && phrase.chars().all(|c| c.is_ascii_lowercase());
        if number.is_some() || when.is_some() && view.time.is_some() {
            // In "3,000 residents", a word that is no column's unit is likelier a column's name.
            let fits = |unit: &String| {
                view.fields.iter().any(|field| unit::conversion(unit, &field.column.ty.unit).is_some())
            };
            let bare = |own: &Quantity| {
                self::number(text.of(&(at..at + length - 1)), view)
                    .is_some_and(|bare| bare.value == own.value)
            };
            let is_stray = number.as_ref().is_some_and(|own| {
                length > 1
                    && last.kind == Kind::Word
                    && !has_digits(last)
                    && (own.unit.is_empty() || !fits(&own.unit))
                    && bare(own)
            });
            add(
                length,
                Term::Figure(Figure { number, when }),
                if is_stray { super::TAG + 3 } else { 4 * u32::from(is_common) },
            );
        } else if let Some(measure) = unit::whole_measure(&phrase)
            .filter(|measure| length <= 4 && measure.scale == 1.0 && measure.unit != "%")
        {
            let converts = view
                .fields
                .iter()
                .any(|field| unit::conversion(&field.column.ty.unit, &measure.unit).is_some());
            let is_asked = at > 0
                && ["in", "to", "into", "per", "as", "/", "(", "成", "用", "以", "每", "为", "按"]
                    .contains(&text.tokens[at - 1].folded.as_str());
            if converts && is_asked && !measure.unit.is_empty() {
                add(length, Term::Unit(measure.unit), 3);
            }
        }
    }
    let is_inside_number = at > 0 && is_numeral(at - 1) && is_numeral(at);
    if let Some((length, value)) = spelt(rest).pop().filter(|_| !is_inside_number) {
        let plain = Quantity { value, unit: String::new(), step: 1.0 };
        add(length, Term::Figure(Figure { number: Some(plain.clone()), when: None }), 2);
        for more in (1..=3).filter(|more| length + more <= rest.len()) {
            let measure = unit::whole_measure(text.of(&(at + length..at + length + more)))
                .filter(|measure| measure.scale == 1.0 && unit::is_listed(&measure.unit));
            if let Some(measure) = measure {
                add(
                    length + more,
                    Term::Figure(Figure {
                        number: Some(Quantity { unit: measure.unit, ..plain.clone() }),
                        when: None,
                    }),
                    2,
                );
            }
        }
    }
    // "比上个月" sets each month against the one before, unless it follows "本月".
    let is_compared = at > 0 && ["比", "较", "与", "和", "跟"].contains(&text.tokens[at - 1].folded.as_str());
    let is_paired = || {
        (at.saturating_sub(5)..at)
            .any(|from| super::recent::period(&text.tokens[from..at], view, today).is_some())
    };
    if let Some((length, term)) =
        super::recent::period(rest, view, today).filter(|_| !is_compared || is_paired())
    {
        add(length, term, 0);
    }
    if let Some((length, place @ 1..)) = ordinal(rest) {
        add(length, Term::Place(place), if place == 1 { 2 } else { 0 });
    }
    if let Some(first) = rest[0]
        .folded
        .strip_suffix("0s")
        .and_then(|decade| decade.parse::<i32>().ok())
        .filter(|decade| *decade > 99)
    {
        let year = |year| Figure { number: None, when: Some(When::Year(year)) };
        add(1, Term::Range(year(first * 10), year(first * 10 + 9)), 0);
    }
    for (length, roles) in words::at(rest) {
        for (word, back) in [(Word::ThisYear, 0), (Word::LastYear, 1)] {
            if roles.contains(&word) {
                add(
                    length,
                    Term::Figure(Figure {
                        number: None,
                        when: Some(When::Year(i32::from(today.year()) - back)),
                    }),
                    0,
                );
            }
        }
    }
    tags
}
