//! The policy that needs no model. It knows no domain: subjects and attributes come from the sources' own words.

mod attributes;
mod brief;
mod cues;
mod fact_sheet;
mod follow_up;
mod from_tables;
mod inline;
mod links;
mod narrow;
mod painting;
mod phrases;
mod pool;
mod repair;
mod restyle;
mod revising;
mod roles;
mod values;
mod words;

use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::Mutex;
use veduta_core::action::{Call, Compose, Finish};
use veduta_core::episode::Episode;
use veduta_core::event::{Halt, Move};
use veduta_sources::Source;

use self::brief::{Brief, Doubt};
pub use self::cues::{forbids_web, size_in};
pub use self::values::{listed, shown};
use crate::{Failure, Policy, Run};

/// It remembers what it understood, so each run needs its own.
#[derive(Default)]
pub struct Builtin {
    understood: Mutex<Option<Arc<Understanding>>>,
}

enum Understanding {
    Rows(veduta_reader::Plan),
    /// The delivered pages, with another look or wording.
    Pages(Vec<Compose>),
    Facts(Box<Brief>),
    Painting,
    /// What to tell the user.
    Neither(String),
}

/// How many calls of `tool` have been answered.
fn calls(episode: &Episode, tool: &str) -> usize {
    episode.turns.iter().filter(|turn| turn.played.call.tool == tool && turn.observation.is_some()).count()
}

fn give_up(message: String) -> Call {
    Finish { message: Some(message), ..Finish::default() }.into()
}

fn unknown_words(brief: &Brief) -> String {
    let words: Vec<String> =
        brief.not_found.iter().map(|gap| format!("\"{}{}\"", gap.subject, gap.label)).collect();
    format!("The sources have nothing for {}; for a fact sheet, use their own words.", words.join(", "))
}

async fn from_sources(
    sources: &[Arc<dyn Source>],
    request: &str,
    look_far: bool,
) -> Result<Result<Brief, Doubt>, Halt> {
    let mut doubt = None;
    for source in sources {
        let Some(catalog) = source.catalog().filter(|catalog| look_far || !catalog.is_open_ended()) else {
            continue;
        };
        match brief::understand(catalog, request).await {
            Ok(Ok(brief)) => return Ok(Ok(brief)),
            Ok(Err(own)) => {
                doubt = doubt.or(Some(Doubt { why: format!("In {}, {}.", source.name(), own.why), ..own }))
            }
            Err(why) => {
                return Err(Halt::Infrastructure(format!(
                    "the search failed in {}: {why}. Nothing was guessed",
                    source.name()
                )));
            }
        }
    }
    Ok(Err(doubt.unwrap_or_default()))
}

async fn understand(run: &Run) -> Result<Understanding, Halt> {
    if let Some(pages) = restyle::understand(&run.episode) {
        return Ok(Understanding::Pages(pages));
    }
    if let Some(plan) = from_tables::understand(run).await? {
        return Ok(Understanding::Rows(plan));
    }
    if follow_up::is_of_combined_rows(run) {
        let advice = "That change was not understood. Ask for the whole chart anew, or set --policy to let a language model read it.";
        return Ok(Understanding::Neither(advice.into()));
    }
    let mut understood = read(run, follow_up::about_content(&run.episode)).await?;
    if let Understanding::Facts(brief) = &understood
        && let Some(request) = follow_up::restated(&run.episode, brief)
    {
        understood = read(run, request).await?;
    }
    if let Understanding::Facts(brief) = &mut understood
        && let Err(why) = follow_up::reword(&run.episode, brief)
    {
        return Ok(Understanding::Neither(why));
    }
    Ok(understood)
}

async fn read(run: &Run, request: String) -> Result<Understanding, Halt> {
    let (episode, can_paint) = (&run.episode, run.harness.painter.is_some());
    let was_fact_sheet =
        episode.revision.as_ref().map(|_| episode.carriers.iter().any(|carrier| !carrier.facts.is_empty()));
    if episode.settings.edit.is_some() || was_fact_sheet == Some(false) {
        let advice =
            "An edit needs an image model: set --painter, and --policy if it also needs facts looked up.";
        return Ok(if can_paint { Understanding::Painting } else { Understanding::Neither(advice.into()) });
    }
    let wants_facts = words::wants_facts(&request);
    if let Some(given) =
        inline::brief(&request).filter(|_| wants_facts || !can_paint || cues::names_a_file(&request))
    {
        return Ok(Understanding::Facts(Box::new(given)));
    }
    let look_far = wants_facts || (!can_paint && words::has_proper_name(&request));
    Ok(match from_sources(&run.harness.sources, &request, look_far).await? {
        Ok(brief) if wants_facts || brief.is_sure || (!can_paint && brief.not_found.is_empty()) => {
            Understanding::Facts(Box::new(brief))
        }
        Err(Doubt { why, is_about_facts: true }) => Understanding::Neither(format!(
            "{why} With --policy, a language model reads the request instead."
        )),
        _ if can_paint && !wants_facts => Understanding::Painting,
        _ if !wants_facts && painting::is_only_wording(episode) => Understanding::Painting,
        doubt => {
            let advice = match (wants_facts, run.harness.sources.is_empty()) {
                (true, true) => {
                    "This request needs facts and has no source: set --library, or allow the web."
                }
                (true, false) => {
                    "Name the subjects as the source does, add a source with --library or --web, or set --policy to let a language model look further."
                }
                (false, _) => {
                    "With no model, Veduta makes only fact sheets. To have this painted, set --painter (and --policy, for a language model to plan it)."
                }
            };
            let why = doubt.map_or_else(|doubt| doubt.why, |brief| unknown_words(&brief));
            Understanding::Neither(format!("{why} {advice}").trim().to_owned())
        }
    })
}

#[async_trait]
impl Policy for Builtin {
    async fn decide(&self, run: &Run) -> Result<Move, Failure> {
        let mut remembered = self.understood.lock().await;
        let understanding = match &*remembered {
            Some(known) => known.clone(),
            None => remembered.insert(Arc::new(understand(run).await?)).clone(),
        };
        let episode = &run.episode;
        // Its calls follow from the episode, so a refused one would only be made again.
        let refused = episode
            .turns
            .last()
            .and_then(|turn| turn.observation.as_ref())
            .and_then(|seen| seen.text.strip_prefix("Refused: "));
        Ok(Move::from(match (&*understanding, refused) {
            (_, Some(why)) => {
                Finish { images: episode.best_so_far(), message: Some(why.to_owned()), missing: Vec::new() }
                    .into()
            }
            (Understanding::Rows(plan), _) => from_tables::next(run, plan).await?,
            (Understanding::Pages(pages), _) => restyle::next(episode, pages),
            (Understanding::Facts(brief), _) => fact_sheet::next(episode, brief),
            (Understanding::Painting, _) => painting::next(run).await,
            (Understanding::Neither(message), _) => give_up(message.clone()),
        }))
    }
}
