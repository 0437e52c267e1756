//! `search_text` and `read_page`.

use futures::future::join_all;
use veduta_core::action::{ReadPage, SearchText};
use veduta_core::evidence::{Passage, PassageId};
use veduta_sources::{Error, Excerpt};

use crate::Run;
use crate::effects::Effects;

/// History only grows, so one call may add no more than this.
const MAX_SHOWN_BYTES: usize = 40_000;
const PER_QUERY: usize = veduta_sources::PASSAGES_SHOWN;

fn show(effects: &mut Effects, passage: Passage) {
    let (path, location, text) = (passage.path(), passage.origin.location.clone(), passage.text());
    match effects.passage(passage) {
        (id, false) => effects.say(format!("[{id}] {path} (given before)")),
        (id, true) if effects.observation.text.len() > MAX_SHOWN_BYTES => {
            effects.say(format!("[{id}] {path} (not shown, for length; read_page {id} shows it)"))
        }
        (id, true) => effects.say(format!("[{id}] {path} ({location})\n{text}")),
    }
}

pub async fn search_text(run: &Run, SearchText { queries }: SearchText, effects: &mut Effects<'_>) {
    let sources = &run.harness.sources;
    let answers = join_all(
        queries.iter().map(|query| join_all(sources.iter().map(|source| source.search_text(query)))),
    )
    .await;
    let mut any_answered = false;
    for (query, answers) in queries.iter().zip(answers) {
        effects.say(format!("## {query}"));
        let mut silent = true;
        for (source, answer) in sources.iter().zip(answers) {
            silent &= answer.as_ref().is_ok_and(Vec::is_empty);
            match answer {
                Ok(passages) => {
                    let is_cut = passages.len() > PER_QUERY;
                    passages.into_iter().take(PER_QUERY).for_each(|passage| show(effects, passage));
                    if is_cut {
                        effects.say("Cut: more passages match. Narrow the search, or call query for all of a table's rows.");
                    }
                }
                Err(why) => effects.say(format!("Search failed in {}: {why}.", source.name())),
            }
        }
        if silent {
            effects.say(if sources.is_empty() {
                "Nothing found: this run has no library and no web."
            } else {
                "Nothing found. Try other words, or the subject's name alone."
            });
        }
        any_answered |= silent;
    }
    effects.observation.ok = any_answered || !effects.observation.passages.is_empty();
    effects.observation.outage = !effects.observation.ok;
}

/// An address that the policy made up could carry the user's files out in its path or query.
fn may_visit(run: &Run, address: &str) -> bool {
    let (episode, evidence) = (&run.episode, &run.episode.evidence);
    let has_private =
        run.harness.sources.iter().any(|source| source.is_private()) || !episode.inputs().is_empty();
    let origins = evidence
        .passages
        .iter()
        .map(|passage| &passage.origin)
        .chain(evidence.pictures.iter().map(|picture| &picture.origin));
    !has_private
        || episode.user_words().contains(address)
        || origins.into_iter().any(|origin| origin.location == address)
        || evidence
            .passages
            .iter()
            .flat_map(|passage| &passage.fields)
            .any(|field| field.text.contains(address))
}

async fn read(run: &Run, source: &str, focus: &[String]) -> Result<Excerpt, Error> {
    let passage = source
        .parse::<PassageId>()
        .ok()
        .map(|id| run.episode.evidence.passage(id).map_err(Error))
        .transpose()?;
    let page = passage.map_or(source.trim(), |passage| {
        if passage.origin.is_web() { &passage.origin.location } else { &passage.title }
    });
    let is_address = page.contains("://");
    // An encyclopaedia's own addresses lead only to the site that searches already go to.
    let is_trusted = |source: &&std::sync::Arc<dyn veduta_sources::Source>| {
        source.catalog().is_some() || !is_address || may_visit(run, page)
    };
    for source in run.harness.sources.iter().filter(is_trusted) {
        if let Some(reading) = source.read_page(page, focus).await? {
            return Ok(reading);
        }
    }
    Err(Error(match is_address {
        true if run.harness.sources.iter().all(|source| source.is_private()) => "this run may not use the web".into(),
        true => "this run holds the user's own files, so it reads only addresses that stand in the request or in a passage".into(),
        false => "there is no such page; find its title with search_text".into(),
    }))
}

pub async fn read_page(run: &Run, ReadPage { source, focus }: ReadPage, effects: &mut Effects<'_>) {
    let readings = join_all(source.iter().map(|page| read(run, page, &focus))).await;
    effects.observation.ok = readings.iter().any(Result::is_ok);
    for (page, reading) in source.iter().zip(readings) {
        match reading {
            Err(why) => effects.say(format!("Cannot read {page}: {why}.")),
            Ok(Excerpt { passages, other_headings, more }) => {
                if passages.is_empty() {
                    effects.say(format!("{page} has nothing on that."));
                }
                passages.into_iter().for_each(|passage| show(effects, passage));
                if more > 0 {
                    effects.say(format!("Cut: {page} has {more} more rows or sections. Narrow the `focus`, or call query to count, add up, rank or filter all of a library's rows."));
                }
                if !other_headings.is_empty() && effects.observation.text.len() < MAX_SHOWN_BYTES {
                    effects.say(format!("Headings of {page}: {}", other_headings.join("; ")));
                }
            }
        }
    }
}
