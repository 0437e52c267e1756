//! Whether a page's words and numbers are backed by its facts.

use itertools::Itertools;
use veduta_core::episode::Episode;
use veduta_core::fact::{Basis, Fact};
use veduta_core::gate::unbacked_numbers;
use veduta_core::page::Page;
use veduta_core::quantity::{self, Notation, Quantity};
use veduta_core::text::contains_phrase;
use veduta_core::work::{Check, Checker};

use crate::{Failure, Run};

/// Keeps the facts that free code prints, and checks that it prints them whole.
pub fn of_code(facts: &mut Vec<Fact>, text: &str) -> impl Iterator<Item = Check> {
    let printed = quantity::find_all(text, Notation::DecimalPoint);
    let is_rounded = |exact: &Quantity| printed.iter().any(|number| number.quantity.rounds(exact.value));
    facts
        .retain(|fact| contains_phrase(text, fact.shown()) || fact.quantity.as_ref().is_some_and(is_rounded));
    labels_shown(facts, text).into_iter().chain(small_print_shown(facts, text))
}

pub async fn sourced(run: &Run, facts: &[Fact]) -> Result<impl Iterator<Item = Check> + use<>, Failure> {
    const READ: &str = "Each value read from a picture is in it";
    let stands = (!facts.is_empty())
        .then(|| Check::by(Checker::Code, "Every value stands in the source that it cites", None));
    let unseen = match facts.iter().flat_map(Fact::cited).any(|fact| fact.basis == Basis::ModelRead) {
        true if !run.episode.settings.has_vision => {
            Some(Check::unchecked(None, READ, "no vision model; set --vision"))
        }
        // A model that cannot see makes up what it reads.
        true if run.episode.assisted() => {
            run.distrust_of_vision().await?.map(|why| Check::unchecked(Some(Checker::Vision), READ, why))
        }
        _ => None,
    };
    Ok(stands.into_iter().chain(unseen))
}

/// A layout prints the source's own label where it differs. Free code has to do so itself.
fn labels_shown(facts: &[Fact], text: &str) -> Option<Check> {
    let differing: Vec<&Fact> = facts.iter().filter(|fact| fact.notes.contains(&fact.source_label)).collect();
    let is_shown = |fact: &&&Fact| {
        veduta_core::gate::telling_parts(&fact.source_label).iter().all(|part| contains_phrase(text, part))
    };
    let hidden = differing.iter().find(|fact| !is_shown(fact));
    let fault = hidden.map(|fact| {
        format!(
            "the source calls {} \"{}\", not \"{}\"; print that, or use it as the label",
            fact.value, fact.source_label, fact.label
        )
    });
    (!differing.is_empty())
        .then(|| Check::by(Checker::Code, "Each value is labelled as its source labels it", fault))
}

/// The hedges and quotations without which a value would say more than its source does.
fn small_print_shown(facts: &[Fact], text: &str) -> Option<Check> {
    let needed = |fact: &'_ Fact| {
        let is_needed =
            |note: &&String| note.ends_with(" …") || note.starts_with('“') || fact.basis == Basis::ModelRead;
        let words = |note: &String| (fact.value.clone(), note.trim_matches(['“', '”', '…', ' ']).to_owned());
        fact.notes.iter().filter(is_needed).map(words).collect::<Vec<_>>()
    };
    let notes: Vec<_> = facts.iter().flat_map(needed).collect();
    let hidden = notes.iter().find(|(_, words)| !contains_phrase(text, words));
    let fault = hidden.map(|(value, words)| format!("print \"{words}\" with {value}"));
    (!notes.is_empty()).then(|| Check::by(Checker::Code, "Each value keeps its source's qualifiers", fault))
}

/// `foot` is what Veduta itself wrote on the page.
pub fn numbers_backed(episode: &Episode, page: &Page, facts: &[Fact], page_text: &str, foot: &str) -> Check {
    // A layout's own numbers, such as a chart's scale, are ours; only the policy's wording needs backing.
    let wording = if page.code().is_some() { page_text.to_owned() } else { page.wording().join("\n") };
    let request = episode.user_words();
    let mut backing = vec![request.as_str(), foot];
    backing.extend(facts.iter().flat_map(|fact| {
        [fact.subject.as_str(), fact.context.as_str()]
            .into_iter()
            .take(1 + usize::from(fact.quantity.is_none()))
    }));
    backing.extend(episode.evidence.passages.iter().map(|passage| passage.title.as_str()));
    backing.extend(
        episode
            .evidence
            .passages
            .iter()
            .flat_map(|passage| passage.fields.iter().filter_map(|field| field.key.as_deref())),
    );
    let subjects = facts.iter().map(|fact| &fact.subject).unique().count();
    let unbacked = unbacked_numbers(&wording, facts, &backing, page.items().count().max(subjects));
    let fault = (!unbacked.is_empty())
        .then(|| format!("nothing backs {}; cite each as a fact, or take it out", unbacked.join(", ")));
    Check::by(Checker::Code, "Every number comes from a fact or the request", fault)
}
