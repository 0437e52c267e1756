//! What may be printed in place of a value, and which printed numbers have no source.

use crate::fact::{Basis, Fact};
use crate::quantity::{self, Located, Notation};
use crate::text::{contains_phrase, half_width, has_han};
use itertools::Itertools;

fn numbers(text: &str) -> Vec<Located> {
    quantity::find_all(text, Notation::DecimalPoint)
}

/// Units that are not both in the list may be one unit in two languages.
fn may_be_same_unit(a: &str, b: &str) -> bool {
    a == b || !crate::unit::is_listed(a) || !crate::unit::is_listed(b)
}

/// A computed value may name what it counts ("people per km²"), or be a percentage, but may not change a unit.
fn is_worded_unit(shown: &str, exact: &str) -> bool {
    let kept = |part: &str| {
        !crate::unit::is_listed(part)
            || exact.split('/').any(|own| own == part)
            || (part == "%" && exact.is_empty())
    };
    (exact.is_empty() || exact.contains('/')) && shown.split('/').all(kept)
}

/// Lets `shown` stand for the fact's value: a number up to rounding, anything else as the policy's wording.
pub fn apply(fact: &mut Fact, shown: &str) -> Result<(), String> {
    let refuse = |why: &str| Err(format!("display \"{shown}\" {why} the value \"{}\"", fact.value));
    let bounds = |text: &str| text.matches(['<', '>', '≤', '≥']).collect::<String>();
    if bounds(shown) != bounds(&fact.value) {
        return refuse("must keep the bounds of");
    }
    let shown_numbers = numbers(shown);
    let single =
        fact.quantity.as_ref().filter(|_| numbers(&fact.value).iter().all(|number| !number.is_range));
    if let (Some(exact), [number]) = (single, shown_numbers.as_slice()) {
        // A cell under "Revenue (€m)" may be restated with or without that scale.
        let as_written = quantity::parse(&fact.value, Notation::DecimalPoint, None).filter(|_| number.bare);
        if number.is_range
            || !(number.quantity.rounds(exact.value)
                || as_written.as_ref().is_some_and(|cell| number.quantity.rounds(cell.value)))
        {
            return refuse("is not a rounding of");
        }
        let unit = &number.quantity.unit;
        let counted_thing = exact.unit.is_empty() && number.sure_end < number.span.end;
        let same_unit =
            *unit == exact.unit || counted_thing || as_written.is_some_and(|cell| cell.unit.is_empty());
        let listed = |unit: &str| crate::unit::is_listed(unit);
        let translated = has_han(shown) != has_han(&fact.value) && !listed(&exact.unit) && !listed(unit);
        let derived = fact.basis == Basis::Computed && is_worded_unit(unit, &exact.unit);
        if !(same_unit || translated || derived) {
            return refuse("must keep the unit of");
        }
        if !number.bare {
            // It has its own scale and unit, so the column's would be read twice.
            fact.notes.retain(|note| {
                crate::unit::in_header(&fact.source_label).is_none_or(|(_, unit, _)| note != unit)
            });
        }
        let extra_words = shown[..number.span.start]
            .chars()
            .chain(shown[number.span.end..].chars())
            .any(char::is_alphabetic);
        fact.policy_wording = fact.basis != Basis::Computed && (translated && !same_unit || extra_words);
    } else {
        if single.is_some() {
            return refuse("must hold one number, equal up to rounding to");
        }
        let dates = crate::date::parse(shown).zip(crate::date::parse(&fact.value));
        let same_date = dates.is_some_and(|(ours, theirs)| {
            ours == theirs
                || (!crate::date::is_full_date(shown) && ours.day_first == theirs.day_first.floor())
        });
        if dates.is_some() && !same_date {
            return refuse("is another date than");
        }
        let known = numbers(&fact.value);
        let digits = |text: &str| {
            text.split(|c: char| !c.is_ascii_digit())
                .filter(|run| !run.is_empty())
                .collect::<Vec<_>>()
                .join(" ")
        };
        let is_known = |number: &Located| {
            known.iter().any(|source| {
                let same_ends = !(source.is_range || number.is_range)
                    || digits(&shown[number.span.clone()]) == digits(&fact.value[source.span.clone()]);
                same_ends
                    && number.quantity.rounds(source.quantity.value)
                    && may_be_same_unit(&number.quantity.unit, &source.quantity.unit)
            })
        };
        if !same_date && !shown_numbers.iter().all(is_known) {
            return refuse("has a number that is not in");
        }
        fact.policy_wording = !same_date;
    }
    if fact.policy_wording && !contains_phrase(&fact.value, shown) && fact.value.chars().count() <= 60 {
        fact.notes.insert(0, fact.value.clone());
    }
    fact.display = Some(shown.to_owned());
    Ok(())
}

/// A subject's display name may not bring in a number.
pub fn check_name(subject: &str, shown: &str) -> Result<(), String> {
    match unbacked_numbers(shown, &[], &[subject], 0).first() {
        Some(number) => Err(format!(
            "display \"{shown}\" has the number {number}, which is not in the subject \"{subject}\""
        )),
        None => Ok(()),
    }
}

/// The numbers in `text` that are not a fact's, not in any `backing` text, and not a count up to `items`.
pub fn unbacked_numbers(text: &str, facts: &[Fact], backing: &[&str], items: usize) -> Vec<String> {
    let facts = || facts.iter().flat_map(|fact| std::iter::once(fact).chain(&fact.inputs));
    let of_facts = facts().flat_map(|fact| {
        [&fact.value, &fact.source_label].into_iter().chain(&fact.display).chain(&fact.notes)
    });
    let texts: Vec<&str> = of_facts.map(String::as_str).chain(backing.iter().copied()).collect();
    let written: Vec<_> =
        texts.iter().flat_map(|text| numbers(&half_width(text))).map(|number| number.quantity).collect();
    let text = &half_width(text);
    let backed = |number: &Located| {
        let (figure, quantity) = (&text[number.span.start..number.sure_end], &number.quantity);
        let counts = figure.parse::<usize>().is_ok_and(|count| count <= items);
        counts
            || (quantity.unit.is_empty() && !number.scaled && quantity.value == items as f64)
            || written
                .iter()
                .any(|other| other.value == quantity.value && may_be_same_unit(&other.unit, &quantity.unit))
            || facts()
                .filter_map(|fact| fact.quantity.as_ref())
                .any(|exact| quantity.rounds(exact.value) && may_be_same_unit(&exact.unit, &quantity.unit))
    };
    numbers(text)
        .iter()
        .filter(|number| !backed(number))
        .map(|number| text[number.span.start..number.sure_end].to_owned())
        .unique()
        .collect_vec()
}
