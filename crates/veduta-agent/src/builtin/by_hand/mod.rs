//! Changes that are made by hand, and follow-ups to a page that such changes have shaped.

mod block;
mod dated;
mod described;
mod followed;

use itertools::Itertools;
use veduta_core::action::{Call, Compose, Finish, Retouch};
use veduta_core::adjustment::Adjustment;
use veduta_core::episode::Episode;
use veduta_core::evidence::ImageId;
use veduta_core::page::Page;
use veduta_core::work::Carrier;
use veduta_reader::edits::Step;

pub(super) use self::dated::moved_on;
pub use self::described::described;
use super::exact::{Exact, Task};
use super::stored::{self, Pages, Restated};
use super::{Understanding, give_up, undoing};
use crate::controls::Controls;
use crate::{Failure, Run};

/// The part of a query that says what it gives, whatever its table and its conditions.
pub(super) fn columns_of(sql: &str) -> &str {
    sql.split_once(" FROM ").map_or(sql, |(columns, _)| columns)
}

fn picture_of(pictures: &[ImageId], adjustment: &Adjustment) -> Result<ImageId, String> {
    let picture = adjustment.picture.unwrap_or(1).checked_sub(1).and_then(|at| pictures.get(at));
    picture.copied().ok_or_else(|| format!("There is no such picture; the run has {}.", pictures.len()))
}

/// The page that this run changes.
pub(crate) fn page_before(episode: &Episode) -> Option<&Carrier> {
    let adjustment = episode.adjustment().cloned().unwrap_or_default();
    episode.page_of(picture_of(&episode.revision.as_ref()?.pictures, &adjustment).ok()?)
}

/// Whether the page is no longer what its requests alone would give.
pub(crate) fn has_shaped(episode: &Episode) -> bool {
    let is_read_anew = |page: &Carrier| {
        !page.drawn.is_empty()
            || !page.facts.is_empty()
            || veduta_reader::given::read(episode.requests()[0]).is_some_and(|given| given.is_diagram())
    };
    episode.adjustment().is_some()
        || episode.revision.as_ref().is_some_and(|revision| !revision.by_hand.is_empty())
            && Step::replay(&episode.requests()).into_iter().any(|step| episode.is_by_hand(step))
            && page_before(episode).is_some_and(is_read_anew)
}

fn rearrange(own: &mut Restated, at: usize, adjustment: &Adjustment) -> Result<(), String> {
    let count = own.page.blocks.len();
    if count < 2 {
        return Err("The page has only one block, which cannot be moved or deleted.".into());
    }
    let (block, query) = (own.page.blocks.remove(at), own.queries.remove(at));
    if let Some(place) = adjustment.move_to.filter(|_| !adjustment.delete) {
        own.page.blocks.insert(place.clamp(1, count) - 1, block);
        own.queries.insert(place.clamp(1, count) - 1, query);
    }
    Ok(())
}

fn adjusted(
    run: &Run,
    controls: &Controls,
    carrier: &Carrier,
    adjustment: &Adjustment,
) -> Result<Restated, Failure> {
    let (mut own, count) = (Restated::from(carrier), carrier.page.blocks.len());
    if let Some(subtitle) = &adjustment.subtitle {
        own.page.subtitle = Some(subtitle.trim().to_owned());
    }
    let at = match adjustment.block {
        Some(number) if (1..=count).contains(&number) => number - 1,
        Some(_) => return Err(format!("There is no such block; the page has {count}.").into()),
        None if count == 1 => 0,
        None => {
            adjustment.title.iter().for_each(|title| title.trim().clone_into(&mut own.page.title));
            let of_the_page = Adjustment { picture: None, title: None, subtitle: None, ..adjustment.clone() };
            return match of_the_page == Adjustment::default() {
                true => Ok(own),
                false => Err(format!("Say which block is to change; the page has {count}.").into()),
            };
        }
    };
    block::adjust(run, controls, carrier, &mut own, at, adjustment)?;
    if adjustment.delete || adjustment.move_to.is_some() {
        rearrange(&mut own, at, adjustment)?;
    }
    Ok(own)
}

async fn understand_adjustment(run: &Run, adjustment: &Adjustment) -> Result<Understanding, Failure> {
    let episode = &run.episode;
    let pictures = episode.revision.iter().flat_map(|revision| &revision.pictures).copied().collect_vec();
    let image = picture_of(&pictures, adjustment)?;
    let exact = |tasks: Vec<Task>| {
        Understanding::Exact(Exact { tasks, pictures: pictures.clone(), rest: Vec::new() })
    };
    if !adjustment.undo.is_empty() || !adjustment.redo.is_empty() {
        return Ok(exact(vec![undoing::by_number(episode, image, &adjustment.undo, &adjustment.redo)]));
    }
    let is_of_the_look = *adjustment == Adjustment { picture: adjustment.picture, ..Adjustment::default() };
    let (controls, mut pages) = (Controls::of(episode, &run.harness).await?, Vec::new());
    for own in pictures.iter().copied().filter(|own| is_of_the_look || *own == image) {
        match episode.page_of(own).filter(|carrier| is_of_the_look || carrier.page.code().is_none()) {
            Some(carrier) if is_of_the_look => pages.push((own, carrier.into())),
            Some(carrier) => pages.push((own, adjusted(run, &controls, carrier, adjustment)?)),
            None if is_of_the_look => {}
            None => {
                return Err("This picture has no page of blocks to change; ask in words instead."
                    .to_owned()
                    .into());
            }
        }
    }
    Ok(Understanding::ByHand(Pages(pages)))
}

/// None where the request is an ordinary one.
pub(super) async fn understand(run: &Run) -> Result<Option<Understanding>, Failure> {
    let understood = match run.episode.adjustment() {
        Some(adjustment) => understand_adjustment(run, adjustment).await,
        None if has_shaped(&run.episode) => followed::understand(run).await.map(Understanding::ByHand),
        None => return Ok(None),
    };
    Ok(Some(match understood {
        Err(Failure::Mistake(why)) => Understanding::Neither(why),
        other => other?,
    }))
}

/// Whether a page draws what code would make of the follow-up.
pub(crate) async fn is_expected(run: &Run, page: &Page) -> Result<bool, Failure> {
    let sql = |id: veduta_core::evidence::ResultId| run.episode.evidence.results[id.index()].sql.clone();
    let is_it = |(_, mut own): (ImageId, Restated)| {
        let queries =
            own.blocks().filter_map(|(block, query)| query.clone().or(block.data.map(sql))).collect_vec();
        page.results().map(sql).eq(queries) && page.sentences() == Page::from(own.page).sentences()
    };
    match followed::understand(run).await {
        Err(Failure::Mistake(_)) => Ok(false),
        pages => Ok(pages?.0.into_iter().any(is_it)),
    }
}

/// The page, and then plainer ones: new rows may have no mark for its emphasis, or not suit its layout.
fn fallbacks(own: &Restated, is_layout_asked: bool) -> Vec<Restated> {
    let plainer = |keeps_layout: bool| {
        let mut own = own.clone();
        let is_open = |(_, query): &(&mut Compose, &mut Option<String>)| query.is_some() || is_layout_asked;
        for (block, _) in own.blocks().filter(is_open).filter(|(block, _)| block.data.is_some()) {
            (block.highlight, block.items, block.line) = Default::default();
            if !keeps_layout {
                block::redraw(block, None);
            }
        }
        own
    };
    let all = [own.clone(), plainer(true), plainer(is_layout_asked)];
    all.into_iter().dedup_by(|a, b| a.page == b.page).collect()
}

fn made(run: &Run, old: ImageId, own: &Restated) -> Result<ImageId, Box<Call>> {
    let (episode, mut refusal) = (&run.episode, String::new());
    for own in fallbacks(own, episode.adjustment().is_some_and(|own| own.layout.is_some())) {
        match stored::restated(run, old, own) {
            Err(call) if let Some(seen) = super::answer_to(episode, &call) => {
                seen.why_refused().unwrap_or(&seen.text).clone_into(&mut refusal)
            }
            other => return other,
        }
    }
    Err(Box::new(give_up(refusal)))
}

pub(super) fn next(run: &Run, Pages(pages): &Pages) -> Result<Call, Box<Call>> {
    let episode = &run.episode;
    let Some(revision) = &episode.revision else { return Ok(Finish::default().into()) };
    let is_resized = |image: ImageId| {
        let own = &episode.evidence.pictures[image.index()];
        episode.settings.size.is_some_and(|size| size.pair() != (own.width, own.height))
    };
    let new = |image: &ImageId| match pages.iter().find(|(old, _)| old == image) {
        Some((_, own)) => made(run, *image, own),
        None if is_resized(*image) => match super::exact::retouched(episode, Retouch::of(*image)) {
            Err(call) if super::answer_to(episode, &call).is_some() => Ok(*image),
            other => other,
        },
        None => Ok(*image),
    };
    let images = revision.pictures.iter().map(new).collect::<Result<_, _>>()?;
    // Whoever picks the rows by hand has settled what was in doubt about them.
    let is_settled = episode.adjustment().is_some_and(|own| own.selection.is_some())
        && page_before(episode).is_some_and(|before| before.page.blocks.len() == 1);
    let missing = revision.missing.iter().filter(|_| !is_settled).cloned().collect();
    Ok(Finish { images, message: None, missing }.into())
}
