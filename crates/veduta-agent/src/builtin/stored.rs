//! A follow-up as a change to the stored page. Nothing is read anew, and a painting under the page stays.

use std::collections::HashSet;

use itertools::Itertools;
use veduta_core::action::{Call, Compose, Finish, Query, Retouch};
use veduta_core::episode::Episode;
use veduta_core::event::Revision;
use veduta_core::evidence::{ImageId, ResultId};
use veduta_core::text::name_key;
use veduta_core::work::Carrier;
use veduta_reader::Demands;
use veduta_reader::edits::{Rows, Step};

use veduta_table::query::quoted;

use super::{answer_to, exact, revising};
use crate::Run;

/// The pages to compose again, each for the delivered picture that it replaces.
pub struct Pages(pub Vec<(ImageId, Restated)>);

/// A page, and for each block that is to draw other rows, the query that gives them.
#[derive(Clone)]
pub struct Restated {
    pub page: Compose,
    pub queries: Vec<Option<String>>,
}

impl From<&Carrier> for Restated {
    fn from(carrier: &Carrier) -> Self {
        Self { page: carrier.page.call(), queries: vec![None; carrier.page.blocks.len()] }
    }
}

impl Restated {
    pub fn blocks(&mut self) -> impl Iterator<Item = (&mut Compose, &mut Option<String>)> {
        let blocks = if self.page.blocks.is_empty() {
            std::slice::from_mut(&mut self.page)
        } else {
            &mut self.page.blocks
        };
        blocks.iter_mut().zip(&mut self.queries)
    }
}

/// The page that a picture is, or that stands beside its painting. Mere wording over a painting is part of that.
pub fn page_of(episode: &Episode, image: ImageId) -> Option<&Carrier> {
    match episode.draft(image) {
        Some(draft) => {
            episode.carrier(draft.page()?).filter(|page| !page.facts.is_empty() || !page.drawn.is_empty())
        }
        None => episode.carrier(image),
    }
}

/// Whether any block has one of the rows that are named.
fn pick_rows(run: &Run, own: &mut Restated, rows: &Rows) -> bool {
    let is_named = |name: &str| rows.names.iter().any(|own| name_key(own) == name_key(name));
    let mut is_found = false;
    for (block, query) in own.blocks() {
        let answer = block.data.and_then(|id| run.rows_of(id).ok());
        let cells = |(at, column): (usize, &veduta_table::query::Heading)| {
            let cells =
                answer.iter().flat_map(|answer| &answer.rows).filter(|row| is_named(&row[at].to_string()));
            let cells = cells
                .map(|row| row[at].text().map_or_else(|| row[at].to_string(), |text| quoted(text, '\'')))
                .unique()
                .collect_vec();
            (!cells.is_empty() && !column.ty.kind.is_measure()).then(|| {
                format!(
                    "{} {}IN ({})",
                    quoted(&column.name, '"'),
                    if rows.stay { "" } else { "NOT " },
                    cells.join(", ")
                )
            })
        };
        let test = answer.as_ref().and_then(|answer| answer.columns.iter().enumerate().find_map(cells));
        if let Some((id, test)) = block.data.zip(test) {
            *query = Some(query.take().map_or_else(
                || format!("SELECT * FROM {id} WHERE {test}"),
                |earlier| format!("{earlier} AND {test}"),
            ));
        } else if !block
            .items
            .iter()
            .any(|item| is_named(&item.subject) || item.display.as_deref().is_some_and(is_named))
        {
            continue;
        }
        block.items.retain(|item| {
            (is_named(&item.subject) || item.display.as_deref().is_some_and(is_named)) == rows.stay
        });
        block.highlight.retain(|name| is_named(name) == rows.stay);
        is_found = true;
    }
    is_found
}

/// None where the request is of another kind. The error names what the pages lack.
pub fn apply(
    run: &Run,
    pages: &mut [Restated],
    request: &str,
    is_authored: bool,
) -> Option<Result<(), String>> {
    let demands = Demands::of(request);
    let is_look = demands.are_all_of(request) && demands.scene.is_none();
    // The reader can also choose another layout, or the one block of several that is meant, and write a title to suit.
    let needs_reader = !demands.options.is_empty()
        || demands.has_emphasis() && pages.iter().any(|own| !own.page.blocks.is_empty());
    if is_look && !needs_reader {
        return pages
            .iter_mut()
            .map(|own| demands.apply(&mut own.page))
            .collect_vec()
            .into_iter()
            .reduce(Result::or);
    }
    let rows = Rows::read(request).filter(|_| is_authored)?;
    let found = pages.iter_mut().map(|own| pick_rows(run, own, &rows)).filter(|is_found| *is_found).count();
    Some(
        (found > 0)
            .then_some(())
            .ok_or_else(|| format!("The page has no row called {}.", rows.names.join(" or "))),
    )
}

/// The latest version that only lacks some of the requests that now stand, with those requests.
pub fn version_to_build_on<'a>(
    revision: &'a Revision,
    requests: &[&'a str],
) -> Option<(&'a [ImageId], Vec<&'a str>)> {
    let standing = Step::replay(requests);
    (0..requests.len() - 1).rev().find_map(|step| {
        let since = standing.strip_prefix(&Step::replay(&requests[..=step])[..])?;
        Some((revision.version(step), since.iter().map(|at| requests[*at]).collect()))
            .filter(|(version, _)| !version.is_empty())
    })
}

pub fn understand(run: &Run) -> Option<Result<Pages, String>> {
    let (episode, requests) = (&run.episode, run.episode.requests());
    let revision = episode.revision.as_ref().filter(|_| episode.settings.edit.is_none())?;
    let stored = |image: &ImageId| {
        page_of(episode, *image).filter(|carrier| carrier.page.code().is_none()).map(Restated::from)
    };
    revision.pictures.iter().map(stored).collect::<Option<Vec<_>>>()?;
    let has_paintings = revision.pictures.iter().any(|image| {
        episode
            .carrier(*image)
            .is_some_and(|page| page.shows.iter().any(|shown| episode.draft(*shown).is_some()))
    });
    if Step::read(&episode.request).is_some_and(|step| step.is_explicit() && step.has_more) {
        return Some(Err(super::undoing::ONE_AT_A_TIME.into()));
    }
    if let Some(step) = Step::read(&episode.request).filter(|step| {
        step.is_explicit() && Step::replay(&requests) == Step::replay(&requests[..requests.len() - 1])
    }) {
        let (what, made) = (
            if step.is_redo() { "redo" } else { "undo" },
            requests[1..requests.len() - 1]
                .iter()
                .zip(1..)
                .map(|(request, number)| format!("{number}: {request}"))
                .join("; "),
        );
        let made = if made.is_empty() {
            "There has been no follow-up.".to_owned()
        } else {
            format!("The follow-ups were {made}. Name one by its number or its words.")
        };
        return Some(Err(format!("There is nothing of that name to {what}. {made}")))
            .filter(|_| !step.is_redo() || revising::delivered(episode).is_empty());
    }
    let restated = version_to_build_on(revision, &requests).and_then(|(version, since)| {
        let mut pages = version
            .iter()
            .map(stored)
            .collect::<Option<Vec<_>>>()
            .filter(|pages| pages.len() == revision.pictures.len())?;
        let applied = since
            .into_iter()
            .map(|request| apply(run, &mut pages, request, revision.is_authored))
            .collect::<Option<Result<(), _>>>()?;
        Some(applied.map(|()| Pages(revision.pictures.iter().copied().zip(pages).collect())))
    });
    let beyond = "A model or an agent wrote this page, and with none Veduta can only retitle and restyle it, take rows out, and undo those. Set --policy for this follow-up.";
    restated.or_else(|| (revision.is_authored && !has_paintings).then(|| Err(beyond.into())))
}

/// A query's result in this run, or the call if it is still to be made.
pub fn result_of(episode: &Episode, sql: &str) -> Result<ResultId, Box<Call>> {
    let query = Call::from(Query::of(sql));
    answer_to(episode, &query).and_then(|seen| seen.results.first().copied()).ok_or_else(|| Box::new(query))
}

/// The picture that takes the place of `old`, with `own` as its page.
pub fn restated(run: &Run, old: ImageId, mut own: Restated) -> Result<ImageId, Box<Call>> {
    let episode = &run.episode;
    let names = |id: Option<ResultId>| {
        let rows = id.and_then(|id| run.rows_of(id).ok()).map(|answer| answer.rows).unwrap_or_default();
        rows.iter().flatten().filter_map(|cell| cell.text()).map(name_key).collect::<HashSet<_>>()
    };
    for (block, query) in own.blocks() {
        let Some(new) = query.as_ref().map(|sql| result_of(episode, sql)).transpose()? else { continue };
        // A picture, a note or a highlight goes with its row.
        let gone = &names(block.data.replace(new)) - &names(Some(new));
        block.items.retain(|item| !gone.contains(&name_key(&item.subject)));
        block.highlight.retain(|name| !gone.contains(&name_key(name)));
    }
    let call = Call::from(own.page);
    let page = answer_to(episode, &call)
        .and_then(|seen| seen.pictures.first().copied())
        .ok_or_else(|| Box::new(call))?;
    episode
        .draft(old)
        .map_or(Ok(page), |_| exact::retouched(episode, Retouch { overlay: Some(page), ..Retouch::of(old) }))
}

pub fn next(run: &Run, Pages(pages): &Pages) -> Result<Call, Box<Call>> {
    let episode = &run.episode;
    let images = pages.iter().map(|(old, own)| restated(run, *old, own.clone())).collect::<Result<_, _>>()?;
    // What the earlier run could not find or understand is still lacking, unless the request for it is undone.
    let is_step = Step::replay(&episode.requests()).last() != Some(&episode.step());
    let missing =
        episode.revision.iter().filter(|_| !is_step).flat_map(|revision| revision.missing.clone()).collect();
    Ok(Finish { images, message: None, missing }.into())
}
