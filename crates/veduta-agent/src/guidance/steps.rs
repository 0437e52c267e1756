//! The usual next call, after one that ran.

use itertools::Itertools;
use veduta_core::action::{Action, Call, Compose, Finish, Item, Job, Layout, SearchImages, Slot};
use veduta_core::episode::Episode;
use veduta_core::event::Event;
use veduta_core::evidence::PictureKind;
use veduta_reader::scene;

use super::as_read::{as_read, is_led};
use super::{doubts, facts, is_new};
use crate::Run;
use crate::builtin::repair;
use crate::effects::Effects;
use crate::surface::{layout_name, written};
use crate::tools::compose;

const MAX_PICTURED: usize = 20;

/// By the checkers' advice, with each slot's first job as the policy wrote it.
fn next_in_painting(episode: &Episode) -> Option<Call> {
    let (wording, page) = (scene::wording(&episode.request), episode.own_carriers().last());
    let is_single = episode.plan.len() == 1 && episode.settings.edit.is_none() && episode.revision.is_none();
    if let Some((title, lines)) =
        wording.split_first().filter(|_| is_single && page.is_none() && episode.paints == 0)
    {
        let items =
            lines.iter().map(|line| Item { subject: (*line).to_owned(), ..Item::default() }).collect();
        return Some(
            Compose { layout: Some(Layout::Poster), title: (*title).to_owned(), items, ..Compose::default() }
                .into(),
        );
    }
    let with_job = |slot: &Slot| {
        let fresh = || Job {
            slot: slot.id.clone(),
            prompt: std::iter::once(&slot.goal)
                .chain(&slot.checkpoints)
                .map(|own| own.trim_end_matches('.'))
                .join(". "),
            overlay: page.filter(|_| is_single).map(|page| page.image),
            ..Job::default()
        };
        let mut job = episode.drafts_of(&slot.id).next().map_or_else(fresh, |first| first.job.clone());
        job.references.retain(|own| {
            slot.after.iter().filter_map(|id| episode.accepted(id)).all(|draft| draft.image != own.image)
        });
        (slot.clone(), job)
    };
    let finish = |images| Finish { images, ..Finish::default() }.into();
    Some(
        repair::next(episode, &episode.plan.iter().map(with_job).collect_vec())
            .map_or_else(|call| *call, finish),
    )
}

/// None where that takes a judgement.
pub fn next(episode: &Episode) -> Option<Call> {
    if episode.settings.has_painter && !episode.plan.is_empty() {
        return (episode.assisted() && episode.revision.is_none()).then(|| next_in_painting(episode))?;
    }
    let images = episode.best_so_far();
    let page = episode
        .own_carriers()
        .last()
        .filter(|page| images == [page.image] && episode.faults_of(page) == page.missing.len());
    let is_whole = !episode.has_trait("set") && !episode.settings.has_painter;
    page.filter(|_| is_whole).map(|_| Finish { images, ..Finish::default() }.into())
}

/// Where the request asks for a picture of each subject, and none has been sought.
async fn search_for(run: &Run, subjects: Vec<&str>) -> Option<Call> {
    let episode = &run.episode;
    let was_sought = episode.turns.iter().any(|turn| turn.played.call.tool == "search_images");
    let kind = run.mentions().await.ok()?.picture.filter(|_| episode.has_trait("pictures") && !was_sought)?;
    let queries = subjects.into_iter().unique().map(|subject| format!("{kind} of {subject}")).collect_vec();
    (1..=MAX_PICTURED).contains(&queries.len()).then(|| SearchImages { queries }.into())
}

async fn after_query(run: &Run, effects: &mut Effects<'_>) -> Option<String> {
    let (id, answer) = effects.observation.results.last().zip(effects.answer.as_ref())?;
    let Ok(Action::Query(query)) = Action::parse(&run.episode.turns.last()?.played.call) else { return None };
    if let Some(doubt) = doubts::doubt(run, &query, answer).await {
        let (remark, choices) = doubt.told(&query);
        effects.observation.choices = choices;
        return Some(remark);
    }
    Some(match search_for(run, compose::subjects(answer)).await {
        Some(search) => format!("If {id} answers the request, next: {}", written(&search)),
        None if answer.lineage.iter().all(|own| own.count == 0) => {
            "No row fits. Query again with fewer conditions.".into()
        }
        None => {
            let named = run.mentions().await.ok()?.layout.filter(|layout| compose::can_draw(answer, *layout));
            let is_summed = answer.columns.iter().any(|column| column.is_summary);
            let usual =
                Some(compose::default_layout(answer)).filter(|own| is_summed && *own != Layout::Table);
            let how =
                named.or(usual).map(|layout| format!(" as {}", layout_name(layout))).unwrap_or_default();
            format!("If {id} answers the request, compose it{how}.")
        }
    })
}

/// The latest page again, with the pictures that have been found since.
fn pictured(episode: &Episode) -> Option<Call> {
    let page =
        episode.own_carriers().last().filter(|page| page.shows.is_empty() && page.page.blocks.len() == 1)?;
    let mut call = Compose { with_pictures: Some(true), ..page.page.call() };
    if call.layout.is_none_or(Layout::is_plot) {
        call.layout = Some(Layout::Comparison);
        (call.x, call.y, call.color, call.facet, call.stacked, call.flat) = Default::default();
    }
    episode.evidence.pictures.iter().any(|own| own.kind == PictureKind::Found).then(|| call.into())
}

/// What to add to the observation of a call that ran.
pub async fn after(run: &Run, effects: &mut Effects<'_>) -> Option<String> {
    let tool = run.episode.turns.last().filter(|_| effects.observation.ok)?.played.call.tool.as_str();
    if tool == "query" && !is_led(&run.episode) {
        return Box::pin(after_query(run, effects)).await;
    }
    if ["search_text", "read_page"].contains(&tool) {
        let found = effects
            .events
            .iter()
            .filter_map(|own| if let Event::PassageFound(passage) = own { Some(passage) } else { None });
        let pages = facts::unread(run.episode.evidence.passages.iter().chain(found));
        return (!pages.is_empty()).then(|| {
            format!("Pages named here, to search if the request is about them: {}.", pages.join("; "))
        });
    }
    // In bare mode a painting has no advice to follow.
    if run.episode.settings.has_painter && !run.episode.assisted() {
        return None;
    }
    let mut now = ["query", "compose", "search_images", "plan", "paint", "reflect"]
        .contains(&tool)
        .then(|| run.episode.clone())?;
    effects
        .events
        .iter()
        .chain(&[Event::Observed(effects.observation.clone())])
        .for_each(|event| now.apply(event));
    if let Some(call) = Box::pin(as_read(run, &now)).await {
        let keeps = Finish { images: now.best_so_far(), ..Finish::default() }.into();
        effects.observation.choices = vec![call.clone(), keeps];
        return Some(format!("To draw the request as it reads: {}", written(&call)));
    }
    let lacks_pictures =
        now.has_trait("wants_pictures") && !now.settings.has_painter && now.revision.is_none();
    let facts = now
        .own_carriers()
        .last()
        .filter(|page| lacks_pictures && page.shows.is_empty())
        .map(|page| &page.facts);
    let call = match (tool, facts) {
        ("search_images", None) if lacks_pictures && !effects.observation.pictures.is_empty() => {
            return Some("To show them, compose with \"with_pictures\":true.".into());
        }
        ("search_images", None) | ("query", _) => None,
        (_, Some(facts)) => search_for(run, facts.iter().map(|fact| fact.subject.as_str()).collect())
            .await
            .or_else(|| pictured(&now).filter(|call| is_new(&now, call)))
            .or_else(|| next(&now)),
        _ => next(&now),
    };
    // A draft's advice has just been given in words.
    let lead = if tool == "paint" { "As a call" } else { "Next, unless you know better" };
    call.map(|call| format!("{lead}: {}", written(&call)))
}
