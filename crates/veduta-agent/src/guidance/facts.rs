//! Claims that the gate refused, cited as their sources write them.

use std::cmp::Reverse;
use std::ops::Range;

use itertools::Itertools;
use unicode_segmentation::UnicodeSegmentation;
use veduta_core::action::{Call, Claim, Compose, SearchText};
use veduta_core::episode::Episode;
use veduta_core::evidence::{Passage, PassageId};
use veduta_core::gate::{Gate, source_label};
use veduta_core::lexicon::{concepts, is_generic};
use veduta_core::quantity::{self, Notation, Quantity};
use veduta_core::text::{contains_phrase, split_bracket, tokens};
use veduta_table::spelling;

/// More than this are a list, and no lead.
const FEW_PAGES: usize = 8;
const MAX_VALUE_BYTES: usize = 120;

/// The ways in which a sentence may give `figure`, the shortest of each first.
fn writings<'a>(sentence: &'a str, figure: &Quantity, notation: Notation) -> Vec<&'a str> {
    let digits = quantity::find_all(sentence, notation).into_iter().map(|own| (own.span, own.quantity));
    let same = digits.chain(spelling::find_all(sentence)).filter(|(_, own)| figure.rounds(own.value));
    // A unit may run on in words: "£12 per pupil".
    let with_words = |(span, _): (Range<usize>, _)| {
        let ends = tokens(&sentence[span.end..]).into_iter().take(3).map(move |own| span.end + own.span.end);
        std::iter::once(span.end).chain(ends).map(move |end| &sentence[span.start..end])
    };
    same.flat_map(with_words).collect()
}

/// The same words or the same figure, in any passage that gives it for the subject. A figure may stand for several
/// things on a page, so the sentence that shares most with the label is tried first.
pub fn recite(episode: &Episode, gate: &Gate, subject: &str, claim: &Claim) -> Option<Claim> {
    let (value, wanted) = (claim.value.as_deref()?, concepts(&claim.label));
    let figure = quantity::find_all(value, Notation::DecimalPoint).into_iter().next().map(|own| own.quantity);
    let (figure, mut candidates) = (figure.or_else(|| spelling::parse(value)), Vec::new());
    for (at, passage) in episode.evidence.passages.iter().enumerate() {
        candidates.push((contains_phrase(&passage.text(), value).then_some(0), at, value));
        for field in &passage.fields {
            for sentence in field.text.unicode_sentences() {
                let said = concepts(&format!("{} {sentence}", source_label(&passage.headings, field)));
                let shared = wanted.iter().filter(|own| !is_generic(own) && said.contains(own)).count();
                let all = figure.iter().flat_map(|figure| writings(sentence, figure, passage.notation));
                // A bare number is no sum of money, unless the sentence is on its subject.
                let is_like = |own: &&str| {
                    shared > 0
                        || own.starts_with(char::is_alphanumeric)
                        || !value.starts_with(char::is_alphanumeric)
                };
                let own =
                    contains_phrase(sentence, value).then_some(value).into_iter().chain(all.filter(is_like));
                candidates.extend(own.map(|own| (Some(shared), at, own)));
            }
        }
    }
    let cited = |(_, at, value): (_, usize, &str)| Claim {
        value: Some(value.to_owned()),
        source: Some(PassageId::from_index(at).to_string()),
        display: None,
        ..claim.clone()
    };
    let passes = |own: &Claim| gate.check(subject, own).is_ok();
    let mut likeliest = candidates.into_iter().sorted_by_key(|(shared, ..)| Reverse(*shared)).map(cited);
    likeliest.find(passes).or_else(|| under_label(episode, subject, claim).filter(passes))
}

/// What the subject's own page gives under that label, where only one key is nearest to it.
fn under_label(episode: &Episode, subject: &str, claim: &Claim) -> Option<Claim> {
    let wanted = concepts(&claim.label);
    let own = episode.evidence.passages.iter().enumerate().filter(|(_, passage)| passage.is_about(subject));
    let fields = own.flat_map(|(at, passage)| {
        passage.fields.iter().filter(|field| field.text.len() <= MAX_VALUE_BYTES).map(move |field| {
            let mut label = concepts(&source_label(&passage.headings, field));
            label.retain(|concept| !is_generic(concept));
            (at, field, label)
        })
    });
    let alike = fields
        .filter(|(_, _, label)| !label.is_empty() && label.iter().all(|concept| wanted.contains(concept)));
    let (at, field, _) = alike.max_set_by_key(|(_, _, label)| label.len()).into_iter().exactly_one().ok()?;
    let (value, source) = (split_bracket(&field.text).0.to_owned(), PassageId::from_index(at).to_string());
    Some(Claim { label: claim.label.clone(), value: Some(value), source: Some(source), ..Claim::default() })
}

/// The few pages that some passages name, and that none is from.
pub fn unread<'a>(passages: impl Iterator<Item = &'a Passage> + Clone) -> Vec<&'a str> {
    let named =
        passages.clone().flat_map(|passage| &passage.mentions).map(|own| own.subject.as_str()).unique();
    let pages = named.filter(|name| !passages.clone().any(|passage| passage.is_about(name))).collect_vec();
    if pages.len() <= FEW_PAGES { pages } else { Vec::new() }
}

/// For a page with refused claims: the same with them cited rightly, a search for them, or at last the page without them.
pub fn instead(episode: &Episode, call: Compose) -> Option<Call> {
    let passages = &episode.evidence.passages;
    let (gate, mut mended) =
        (Gate::new(episode, call.items.iter().map(|item| item.subject.as_str())), call.clone());
    let mut lacking = Vec::new();
    for item in &mut mended.items {
        let is_refused = item.facts.iter().any(|claim| gate.check(&item.subject, claim).is_err());
        let titles = passages
            .iter()
            .map(|passage| &passage.title)
            .filter(|title| contains_phrase(title, &item.subject));
        // "Zoo" for the page "Zoo trip".
        if let Ok(title) = titles.filter(|_| is_refused).unique().exactly_one() {
            item.subject.clone_from(title);
        }
        for claim in item.facts.iter_mut().filter(|claim| gate.check(&item.subject, claim).is_err()) {
            *claim = recite(episode, &gate, &item.subject, claim).unwrap_or_else(|| {
                lacking.push((item.subject.clone(), claim.label.clone()));
                Claim { label: claim.label.clone(), ..Claim::default() }
            });
        }
    }
    let pages = unread(passages.iter());
    // A subject with no page of its own may stand for one that a passage names.
    let queries = lacking.iter().flat_map(|(subject, label)| {
        let is_page = pages.contains(&subject.as_str())
            || pages.is_empty()
            || passages.iter().any(|own| own.is_about(subject));
        if is_page { vec![subject.as_str()] } else { pages.clone() }
            .into_iter()
            .map(move |name| format!("{name} {label}"))
    });
    let searches = episode.turns.iter().filter(|turn| turn.played.call.tool == "search_text");
    let made =
        searches.flat_map(|turn| turn.played.call.arguments["queries"].as_array()).flatten().collect_vec();
    let queries = queries.unique().filter(|query| !made.iter().any(|own| **own == **query)).collect_vec();
    match queries.is_empty() || !episode.has_trait("pages") || !episode.tools().contains(&"search_text") {
        true => {
            let has_values =
                mended.items.iter().flat_map(|item| &item.facts).any(|claim| claim.value.is_some());
            (mended != call && has_values).then(|| mended.into())
        }
        false => Some(SearchText { queries }.into()),
    }
}
