//! The nearest valid call, after one that was refused.

use itertools::Itertools;
use veduta_core::action::{Action, Call, Compose, Job, Layout, Query, Slot};
use veduta_core::event::Observation;
use veduta_core::evidence::ResultId;
use veduta_table::query::{Context, mend};

use super::as_read::with_own_figures;
use super::asked::unasked;
use super::steps::next;
use super::{facts, is_new};
use crate::Run;
use crate::surface::{Surface, written};
use crate::tools::{compose, query};

/// The first mended query that gives any rows.
async fn requeried(run: &Run, sql: &str) -> Option<Call> {
    let (tables, request) = (&run.local_interpretation().await.ok()?.tables.list, run.episode.user_words());
    let earlier = query::earlier(&run.episode);
    let context = Context { tables, earlier: &earlier, request: &request, language: run.episode.language() };
    let bare = unasked(run, sql).await.map(|(_, bare)| bare);
    let candidates = bare
        .iter()
        .map(String::as_str)
        .chain([sql])
        .flat_map(|own| mend::mended(own, context))
        .unique()
        .collect_vec();
    for candidate in candidates {
        if query::answer_to(run, &candidate).await.is_ok_and(|answer| !answer.rows.is_empty()) {
            return Some(Query::of(candidate).into());
        }
    }
    None
}

/// With the latest result, in a layout that can draw it.
fn redrawn(run: &Run, call: &Compose) -> Option<Compose> {
    let known = &run.episode.evidence;
    let latest = || known.results.len().checked_sub(1).map(ResultId::from_index);
    let id = call.data.filter(|id| known.result(*id).is_ok()).or_else(latest)?;
    let answer = run.rows_of(id).ok()?;
    let layouts =
        call.layout.into_iter().chain([Layout::Bars, Layout::Scatter, Layout::Histogram, Layout::Table]);
    let plain = |layout| Compose {
        layout: Some(layout),
        title: call.title.clone(),
        data: Some(id),
        ..Compose::default()
    };
    layouts.filter(|layout| compose::can_draw(&answer, *layout)).map(plain).find(|own| own != call)
}

/// A refusal, with the nearest call that would be taken, or else an example of the form.
pub async fn refusal(run: &Run, why: String) -> Observation {
    let episode = &run.episode;
    let may_be_made = |call: &Call| episode.admit(call).is_ok() && is_new(episode, call);
    if let Some(call) = nearest(run).await.filter(may_be_made) {
        let text = format!("{why}\nThe nearest call: {}", written(&call));
        return Observation { choices: vec![call], ..Observation::refusal(text) };
    }
    let malformed =
        episode.turns.last().map(|turn| &turn.played.call).filter(|call| Action::parse(call).is_err());
    match malformed.and_then(|call| Surface::of(episode).example_like(call)) {
        Some(example) => Observation::refusal(format!("{why}\nA call has this form: {}", written(&example))),
        None => Observation::refusal(why),
    }
}

async fn nearest(run: &Run) -> Option<Call> {
    let (episode, call) = (&run.episode, &run.episode.turns.last()?.played.call);
    Some(match Action::parse(call) {
        Ok(Action::Query(query)) => Box::pin(requeried(run, &query::sql_of(run, query).await.ok()??)).await?,
        Ok(Action::Compose(_)) if let Some(page) = with_own_figures(episode) => page.into(),
        Ok(Action::Compose(call)) if call.data.is_some() => redrawn(run, &call)?.into(),
        Ok(Action::Compose(call)) => facts::instead(episode, call)?,
        Ok(Action::Paint(paint)) if episode.plan.is_empty() && episode.settings.has_painter => {
            let slot = |job: Job| Slot {
                id: job.slot,
                checkpoints: vec![job.prompt.clone()],
                goal: job.prompt,
                ..Slot::default()
            };
            veduta_core::action::Plan { slots: paint.jobs.into_iter().map(slot).collect() }.into()
        }
        Ok(Action::Paint(_) | Action::Reflect(_) | Action::Finish(_)) => next(episode)?,
        Ok(_) => return None,
        Err(_) => next(episode).filter(|next| call.tool.is_empty() || call.tool == next.tool)?,
    })
}
