//! Subjects that a request reaches by one link: "countries that border Austria", "moons of Jupiter".

use std::ops::Range;

use veduta_core::text::{has_han, name_key};
use veduta_core::unique;
use veduta_sources::{Catalog, Result};

use super::attributes::{Label, Subject};
use super::phrases::Phrase;
use super::roles::Sense::{And, By, Versus};
use super::values::listed;
use super::words::{Kind, Sentence};

/// The subjects at the far end of a link, and the names there that the source has no page for.
#[derive(Default)]
pub struct Reached {
    pub titles: Vec<String>,
    pub unknown: Vec<String>,
}

/// Names joined by "and" or commas, as the words that they take up.
pub fn name_lists(sentence: &Sentence) -> Vec<Range<usize>> {
    let mut lists: Vec<Range<usize>> = Vec::new();
    for (at, _) in sentence
        .words
        .iter()
        .enumerate()
        .filter(|(at, word)| word.name().is_some() && !word.used && !sentence.is_negated(*at))
    {
        match lists.last_mut() {
            Some(list)
                if sentence.words[list.end..at].iter().all(|word| word.is_break() || word.is_glue()) =>
            {
                list.end = at + 1
            }
            _ => lists.push(at..at + 1),
        }
    }
    lists
}

/// How words stand to a list of names.
#[derive(PartialEq, Clone, Copy)]
pub enum Attachment {
    /// "Austria's neighbours", "neighbours of Austria".
    Of,
    /// "that prey on sparrows": the names are the values.
    Toward,
    /// "Austria and its neighbours".
    AndIts,
}

pub fn attachment(sentence: &Sentence, words: &Range<usize>, names: &Range<usize>) -> Option<Attachment> {
    let after = words.start >= names.end;
    let gap = if after { names.end..words.start } else { words.end..names.start.max(words.end) };
    let says = |options: &[&str]| gap.clone().any(|at| options.contains(&sentence.lower(at).as_str()));
    let is_clear = |allow_and: bool| {
        gap.clone().all(|at| {
            sentence.words[at].is_glue() || (allow_and && sentence.words[at].is(&[And, Versus, By]))
        })
    };
    if after
        && says(&["its", "其", "它"])
        && says(&["and", "with", "to", "vs", "against", "及", "和", "与"])
        && is_clear(true)
    {
        Some(Attachment::AndIts)
    } else if after {
        (is_clear(false) && !says(&["with", "their"])).then_some(Attachment::Of)
    } else if says(&["for"]) || !is_clear(says(&["by"])) {
        None
    } else {
        Some(if says(&["of"]) { Attachment::Of } else { Attachment::Toward })
    }
}

/// The title that a list entry names whole. Chinese adds a word for the kind of thing: 青海省.
async fn resolve(catalog: &dyn Catalog, entry: &str) -> Result<Option<String>> {
    let named = catalog.names_in(entry).await?.into_iter().next();
    let is_whole = |span: &Range<usize>| {
        name_key(&entry[span.clone()]) == name_key(entry) || (span.start == 0 && has_han(&entry[span.end..]))
    };
    Ok(named.filter(|named| is_whole(&named.span)).map(|named| named.title))
}

/// What the anchor's own field lists.
async fn forward(catalog: &dyn Catalog, anchor: &Subject, label: &Label) -> Result<Reached> {
    let mut reached = Reached::default();
    let Some(entry) = anchor.under(label, None) else { return Ok(reached) };
    for part in listed(&entry.field.text).into_iter().take(60) {
        let whole = resolve(catalog, part).await?;
        for name in if whole.is_some() {
            vec![part]
        } else {
            part.split(" and ").flat_map(|name| name.split('和')).collect()
        } {
            match resolve(catalog, name).await? {
                Some(title) if !anchor.is_called(&title) => reached.titles.push(title),
                Some(_) => {}
                None => reached.unknown.push(name.to_owned()),
            }
        }
    }
    Ok(reached)
}

/// The candidates that list the anchor, under `label` or under any.
pub fn backward(candidates: &[Subject], anchor: &Subject, label: Option<&Label>) -> Vec<String> {
    let names: Vec<String> = anchor
        .records
        .iter()
        .flat_map(|record| std::iter::once(&record.title).chain(&record.aliases))
        .map(|name| name_key(name))
        .collect();
    let lists_it = |subject: &&Subject| {
        let mut entries = subject.entries().filter(|entry| {
            label.map_or(entry.label.is_keyed() && entry.field.text.len() < 200, |label| {
                entry.label.is_like(label)
            })
        });
        subject.title != anchor.title
            && entries
                .any(|entry| listed(&entry.field.text).iter().any(|part| names.contains(&name_key(part))))
    };
    candidates.iter().filter(lists_it).map(|subject| subject.title.clone()).collect()
}

/// Follows the first of a phrase's labels that leads to other subjects. `others` may link back to the anchor.
pub async fn follow(
    catalog: &dyn Catalog,
    anchor: &Subject,
    phrase: &Phrase,
    how: Attachment,
    others: &[Subject],
) -> Result<Option<Reached>> {
    for label in phrase.labels.iter().take(6) {
        let out = forward(catalog, anchor, label).await?;
        // In an encyclopaedia every capital is a subject too, so one name there is a value and not a link.
        let leads_out = out.titles.len() > usize::from(catalog.is_open_ended())
            && out.titles.len() * 3 >= out.unknown.len();
        let back = if leads_out && how != Attachment::Toward {
            Vec::new()
        } else {
            backward(others, anchor, Some(label))
        };
        // A link that runs both ways is best read off the anchor's own page, which also names what has no page.
        let is_mutual = back.iter().filter(|title| out.titles.contains(title)).count() * 2 > back.len()
            || others.is_empty();
        if leads_out && (how != Attachment::Toward || is_mutual) {
            return Ok(Some(Reached { titles: unique(out.titles), unknown: unique(out.unknown) }));
        }
        if !back.is_empty() && (how == Attachment::Toward || anchor.under(label, None).is_none()) {
            return Ok(Some(Reached { titles: back, unknown: Vec::new() }));
        }
    }
    Ok(None)
}

/// Whether, beyond the link that was followed, one attribute is asked of another: "the area of the rivals of".
pub fn has_further(sentence: &Sentence, attributes: &[Phrase]) -> bool {
    let is_chained = |pair: &[Phrase]| {
        // The word for the subjects may stand inside the label: "border countries".
        let is_plain = |at: &usize| sentence.words[*at].kind != Kind::Content || !sentence.words[*at].used;
        let after = (pair[1].words.end..sentence.words.len()).find(is_plain);
        let between: Vec<String> =
            (pair[0].words.end..pair[1].words.start).filter(is_plain).map(|at| sentence.lower(at)).collect();
        let before = pair[0].words.start.checked_sub(1).map(|at| sentence.lower(at));
        match between.join(" ").trim_start_matches([')', ' ']) {
            "of" | "of the" => after.is_some_and(|at| sentence.lower(at) == "of"),
            "的" | "中" => before.is_some_and(|word| word == "的"),
            _ => false,
        }
    };
    sentence.words.iter().any(|word| word.selects && word.name().is_some())
        && attributes.windows(2).any(is_chained)
}
