//! A follow-up in words, to a page that was changed by hand. The page gets whatever the words change in the reader's plan.

use itertools::Itertools;
use veduta_core::action::Compose;
use veduta_core::text::name_key;
use veduta_reader::edits::Step;
use veduta_reader::{Demands, Plan};

use super::super::stored::{self, Pages, Restated};
use super::super::{from_tables, undoing};
use super::{block, columns_of};
use crate::controls::Controls;
use crate::{Failure, Run};

const IN_ORDER: &str = "Changes by hand are undone in order. Say \"undo\", or revise an earlier version.";
const NO_CHANGE: &str = "Those words change nothing on this page, which was changed by hand. Use its controls, or ask for a new picture.";

struct Following<'a> {
    run: &'a Run,
    controls: Controls<'a>,
}

impl Following<'_> {
    fn sql<'a>(&'a self, block: &Compose) -> Option<&'a str> {
        Some(&self.run.episode.evidence.results[block.data?.index()].sql)
    }

    /// Which of a page's blocks is the one that the reader planned, by what it is grouped by and what it measures.
    fn block_for(&self, page: &Compose, plan: &Plan) -> Option<usize> {
        let planned = self.controls.selection_in(&plan.sql).map(|(own, _)| own);
        let likeness = |block: &Compose| {
            let own = self.sql(block).and_then(|sql| self.controls.selection_in(sql)).zip(planned.as_ref());
            let shared = own.filter(|((own, _), planned)| own.groups == planned.groups);
            8 * usize::from(
                page.blocks.len() <= 1 && block.data.is_some() || self.sql(block) == Some(&plan.sql),
            ) + 2 * usize::from(block.title == plan.heading().title)
                + shared.map_or(0, |((own, _), planned)| 1 + usize::from(own.measures == planned.measures))
        };
        page.parts()
            .iter()
            .map(likeness)
            .enumerate()
            .rev()
            .filter(|(_, own)| *own > 0)
            .max_by_key(|(_, own)| *own)
            .map(|(at, _)| at)
    }

    fn carry(
        &self,
        (block, query): (&mut Compose, &mut Option<String>),
        from: &Plan,
        to: &Plan,
    ) -> Result<(), String> {
        let (was, is) = (from.heading(), to.heading());
        let is_reordered = to.is_ordered && !from.is_ordered;
        if from.sql != to.sql || is_reordered {
            let own = self.sql(block).unwrap_or_default();
            match [own, &from.sql, &to.sql].map(|sql| self.controls.selection_in(sql)) {
                [Some(old), Some((mut before, _)), Some((after, _))] if old.0.table == after.table => {
                    before.order.take_if(|_| is_reordered);
                    block::select(&self.controls, (block, query), &old, &old.0.rebased(&before, &after))?;
                }
                [old, before, _]
                    if own == from.sql
                        || old
                            .as_ref()
                            .zip(before.as_ref())
                            .is_some_and(|(old, before)| old.0 == before.0) =>
                {
                    block::redraw(block, to.layout);
                    if !block::was_typed(&self.run.episode, &block.title) {
                        block.title.clone_from(&is.title);
                    }
                    *query = Some(to.sql.clone());
                }
                _ => return Err(NO_CHANGE.into()),
            }
        }
        if from.layout != to.layout {
            block::redraw(block, to.layout);
        }
        if (&was.highlight, &was.line, &was.items, &was.options)
            != (&is.highlight, &is.line, &is.items, &is.options)
        {
            Demands::of(&self.run.episode.request).apply(block)?;
        }
        Ok(())
    }

    /// The plans before and after the follow-up, had the page's one block been asked for in words as it now stands.
    async fn as_it_stands(&self, page: &Compose) -> Result<Option<(Plan, Plan)>, Failure> {
        let (run, selection) = (self.run, |sql: &str| self.controls.selection_in(sql).map(|(own, _)| own));
        let Some(own) = self.sql(page).and_then(selection) else { return Ok(None) };
        let is_faithful = |plan: &Plan| {
            plan.gaps.is_empty()
                && selection(&plan.sql)
                    .is_some_and(|read| read.table == own.table && read.terms().eq(own.terms()))
        };
        let (mut said, mut before) = (Vec::new(), None);
        for request in own.requests(run.episode.language()) {
            match run.plan_of([&said[..], std::slice::from_ref(&request)].concat()).await?.filter(is_faithful)
            {
                Some(plan) => {
                    said.push(request);
                    before = Some(plan);
                }
                None if said.is_empty() => return Ok(None),
                None => {}
            }
        }
        said.push(run.episode.request.clone());
        Ok(before.zip(run.plan_of(said).await?.filter(|after| after.gaps.is_empty())))
    }

    fn rebased(&self, mut own: Restated, before: &Plan, after: &Plan) -> Result<Restated, String> {
        let (olds, news, page) = (before.plans(), after.plans(), own.page.clone());
        let mut gone = Vec::new();
        for (nth, old) in olds.iter().enumerate() {
            let new = if olds.len() == news.len() {
                news.get(nth)
            } else {
                news.iter().find(|new| new.sql == old.sql).or_else(|| {
                    let is_like = |own: &&&Plan| columns_of(&own.sql) == columns_of(&old.sql);
                    news.iter().filter(is_like).nth(olds[..nth].iter().filter(is_like).count())
                })
            };
            match (self.block_for(&page, old), new) {
                (Some(at), Some(new)) => {
                    own.blocks().nth(at).map_or(Ok(()), |block| self.carry(block, old, new))?
                }
                (Some(at), None) => gone.push(at),
                (None, _) => {}
            }
        }
        if gone.iter().unique().count() == page.blocks.len().max(1) {
            return Err(NO_CHANGE.into());
        }
        for at in gone.into_iter().sorted().rev().dedup().filter(|_| page.blocks.len() > 1) {
            own.page.blocks.remove(at);
            own.queries.remove(at);
        }
        let lit = after
            .heading()
            .highlight
            .iter()
            .filter(|name| !before.heading().highlight.contains(name))
            .collect_vec();
        for block in own.page.blocks.iter_mut().filter(|_| !lit.is_empty()) {
            let rows = block
                .data
                .and_then(|id| self.run.rows_of(id).ok())
                .map(|answer| answer.rows)
                .unwrap_or_default();
            let has = |name: &&String| {
                rows.iter().flatten().any(|cell| name_key(&cell.to_string()) == name_key(name))
            };
            block.highlight = lit.iter().copied().filter(has).cloned().collect();
        }
        // A page that is named for its year follows that.
        if !page.blocks.is_empty() && page.title == before.heading().title {
            own.page.title.clone_from(&after.heading().title);
        }
        let demands = Demands::of(&self.run.episode.request);
        own.page.theme = demands.theme.or(page.theme);
        own.page.title = demands.title.unwrap_or(own.page.title);
        Ok(own)
    }
}

pub async fn understand(run: &Run) -> Result<Pages, Failure> {
    let (episode, requests) = (&run.episode, run.episode.requests());
    let revision = episode.revision.as_ref().ok_or_else(|| IN_ORDER.to_owned())?;
    if let Some(step) = Step::read(&episode.request).filter(Step::is_explicit) {
        if step.has_more {
            return Err(undoing::ONE_AT_A_TIME.to_owned().into());
        }
        if Step::replay(&requests) == Step::replay(&requests[..requests.len() - 1]) {
            return Err(IN_ORDER.to_owned().into());
        }
    }
    let is_new = Step::replay(&requests).last() == Some(&episode.step());
    let (version, _) = stored::version_to_build_on(revision, &requests)
        .filter(|(_, since)| since.len() == usize::from(is_new))
        .ok_or_else(|| IN_ORDER.to_owned())?;
    let pages =
        version.iter().map(|image| episode.page_of(*image).map(Restated::from)).collect::<Option<Vec<_>>>();
    let mut pages = pages.ok_or_else(|| IN_ORDER.to_owned())?;
    let placed = |pages: Vec<Restated>| Pages(revision.pictures.iter().copied().zip(pages).collect());
    if !is_new {
        return Ok(placed(pages));
    }
    if let Some(applied) = stored::apply(run, &mut pages, &episode.request, false) {
        return Ok(applied.map(|()| placed(pages))?);
    }
    let following = Following { run, controls: Controls::of(episode, &run.harness).await? };
    if let [own] = &pages[..]
        && let Some((before, after)) = following.as_it_stands(&own.page).await?
        && let Ok(new) = following.rebased(own.clone(), &before, &after)
    {
        let is_changed = (&new.page, &new.queries) != (&own.page, &own.queries);
        return Ok(is_changed.then(|| placed(vec![new])).ok_or_else(|| NO_CHANGE.to_owned())?);
    }
    let mut why = NO_CHANGE.to_owned();
    match (run.earlier_plan().await?, &run.local_interpretation().await?.plan, &pages[..]) {
        (Some(before), Ok(after), [own]) if after.gaps.iter().all(|gap| before.gaps.contains(gap)) => {
            let new = following.rebased(own.clone(), &before, after)?;
            if (&new.page, &new.queries) != (&own.page, &own.queries) {
                return Ok(placed(vec![new]));
            }
        }
        (_, Ok(after), _) if !after.gaps.is_empty() => why = from_tables::remarks(after).join(" "),
        _ => {}
    }
    stored::apply(run, &mut pages, &episode.request, true).and_then(Result::ok).ok_or(why)?;
    Ok(placed(pages))
}
