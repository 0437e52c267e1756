//! A follow-up that needs the painter: an edit, another try, or one more picture.

use itertools::Itertools;
use veduta_core::action::{Call, Job, Placement, Reference, Slot};
use veduta_core::episode::Episode;
use veduta_core::event::Revision;
use veduta_core::evidence::ImageId;
use veduta_core::layer::{Change, Layer};
use veduta_core::settings::{MAX_PICTURES, Scope};
use veduta_core::text::quoted;
use veduta_core::work::Draft;
use veduta_reader::edits::Step;
use veduta_reader::scene::{self, FollowUp, Says, Scene};

use super::give_up;
use super::painting::{self, Part, checkpoints, composed};
use crate::Run;
use crate::tools::paint::scope;

/// The drafts that were delivered, by themselves or inside a page.
pub fn delivered(episode: &Episode) -> Vec<&Draft> {
    let parts = episode
        .revision
        .iter()
        .flat_map(|revision| &revision.pictures)
        .flat_map(|image| episode.parts(*image));
    parts.filter_map(|image| episode.draft(image)).unique_by(|draft| &draft.job.slot).collect()
}

/// Those of them that a follow-up is about.
pub fn meant(episode: &Episode) -> Vec<ImageId> {
    let (all, numbered) = (delivered(episode), scene::numbered(&episode.request));
    let only = episode.revision.as_ref().and_then(|revision| revision.only.as_ref());
    let is_numbered = |number: usize| {
        numbered.is_empty()
            || all.len() == 1
            || numbered.contains(&number)
            || number == all.len() && numbered.contains(&scene::LAST)
    };
    let is_meant = |(draft, number): &(&&Draft, usize)| {
        only.map_or(is_numbered(*number), |only| *only == draft.job.slot)
    };
    all.iter().zip(1..).filter(is_meant).map(|(draft, _)| draft.image).collect()
}

/// The pictures with each old draft of `made` replaced by its new one, in a page too. The error is the call that makes that page.
pub fn with_new(
    episode: &Episode,
    pictures: &[ImageId],
    made: &[(ImageId, ImageId)],
) -> Result<Vec<ImageId>, Box<Call>> {
    let new = |image: ImageId| made.iter().find(|(old, _)| *old == image).map_or(image, |(_, new)| *new);
    let renewed = |image: &ImageId| {
        let Some(carrier) =
            episode.carrier(*image).filter(|carrier| carrier.shows.iter().any(|shown| new(*shown) != *shown))
        else {
            return Ok(new(*image));
        };
        let mut page = carrier.page.clone();
        for block in &mut page.blocks {
            block
                .items
                .iter_mut()
                .flat_map(|item| &mut item.image)
                .chain(&mut block.image)
                .for_each(|shown| *shown = new(*shown));
        }
        composed(episode, page.call())
    };
    pictures.iter().map(renewed).collect()
}

/// A draft's slot, without checkpoints on wording that its page no longer has.
fn slot_of(episode: &Episode, revision: &Revision, draft: &Draft) -> Slot {
    let planned = revision.plan.iter().find(|slot| slot.id == draft.job.slot).cloned();
    let mut slot = planned.unwrap_or_else(|| Slot {
        id: draft.job.slot.clone(),
        goal: episode.evidence.pictures[draft.image.index()].caption.clone(),
        ..Slot::default()
    });
    let wording = draft.page().and_then(|page| episode.carrier(page)).map(|carrier| carrier.page.wording());
    slot.checkpoints.retain(|text| {
        wording.as_ref().is_none_or(|wording| {
            quoted(text).into_iter().all(|span| wording.iter().any(|own| own.contains(&text[span.clone()])))
        })
    });
    let kept = "It is as it was delivered";
    slot.checkpoints.extend(
        slot.checkpoints
            .is_empty()
            .then(|| draft.checks.first().map_or(kept.to_owned(), |check| check.text.clone())),
    );
    slot
}

/// The earlier plan, with the follow-up applied to the latest picture of each slot that it concerns.
pub async fn slots(
    run: &Run,
    revision: &Revision,
    locked: &[ImageId],
) -> Result<Vec<(Slot, Job)>, Box<Call>> {
    let (episode, drafts) = (&run.episode, delivered(&run.episode));
    let mut slots =
        drafts.iter().map(|draft| (slot_of(episode, revision, draft), Job::default())).collect_vec();
    let ids = slots.iter().map(|(slot, _)| slot.id.clone()).collect_vec();
    slots.iter_mut().for_each(|(slot, _)| slot.after.retain(|earlier| ids.contains(earlier)));
    // Whatever its words, a request with a marked region is about that region.
    let is_marked = episode.settings.edit.as_ref().is_some_and(|scope| *scope != Scope::Open);
    let follow_up = if is_marked { FollowUp::Edit } else { FollowUp::read(&episode.request) };
    let is_free = |id: &String| episode.drafts.iter().all(|old| old.job.slot != *id || episode.is_own(old));
    let mut free = (slots.len() + 1..).map(|number| number.to_string()).filter(is_free);
    if let (FollowUp::Insert { after, scene }, None) = (&follow_up, &revision.only) {
        let (at, shared) = (
            after.unwrap_or(usize::MAX).min(slots.len()),
            Scene::read(episode.requests()[0], |_| false).shared,
        );
        let part = Part { own: scene, shared: &scene::without_wording(shared), ..Part::default() };
        let (slot, job) = painting::slot(episode, at, slots.len() + 1, &part, &[])?;
        let slot = Slot { id: free.next().unwrap_or_default(), after: vec![ids[0].clone()], ..slot };
        let job = Job { slot: slot.id.clone(), ..job };
        slots.insert(at, (slot, job));
        return Ok(slots);
    }
    if let FollowUp::More(count) = follow_up {
        let (like, job) = redone(episode, slots[0].0.clone(), drafts[0], "", &[])?;
        let more = free.take(count.min(MAX_PICTURES.saturating_sub(slots.len())));
        slots.extend(
            more.map(|id| (Slot { id: id.clone(), ..like.clone() }, Job { slot: id, ..job.clone() })),
        );
        return Ok(slots);
    }
    let inputs = episode
        .inputs()
        .into_iter()
        .filter(|input| revision.pictures.iter().all(|old| input > old) && !locked.contains(input));
    let (references, meant) =
        (inputs.map(|image| Reference { image, role: None }).collect_vec(), meant(episode));
    if meant.is_empty() {
        return Err(Box::new(give_up(format!("There is no such picture; the run has {}.", drafts.len()))));
    }
    for (planned, latest) in slots.iter_mut().zip(&drafts).filter(|(_, latest)| meant.contains(&latest.image))
    {
        if is_marked && drafts.len() > 1 && !scope::is_marked(run, latest.image).await {
            continue;
        }
        let slot = planned.0.clone();
        *planned = match (
            tried_again(episode, latest, &follow_up)
                .filter(|_| !is_marked || Step::read(&episode.request).is_some()),
            &follow_up,
        ) {
            (Some((layer, more)), _) => repainted(slot, latest, layer, more, &references),
            (None, FollowUp::Redo(more)) => redone(episode, slot, latest, more, &references)?,
            (None, _) => edited(slot, latest, &episode.request, &references),
        };
        planned.1.place.extend(locked.iter().map(|image| Placement { image: *image, region: None }));
    }
    Ok(slots)
}

/// The painted edit that "redo" or "redo the hat" asks for again, and what more it says.
fn tried_again<'a>(
    episode: &'a Episode,
    latest: &'a Draft,
    follow_up: &FollowUp<'a>,
) -> Option<(&'a Layer, &'a str)> {
    let painted = latest
        .stack
        .as_ref()?
        .standing()
        .filter(|layer| matches!(layer.change, Change::Painted { .. }))
        .collect_vec();
    let is_edit = |layer: &&Layer| layer.patches.first().is_some_and(|patch| patch.under.is_some());
    let is_users = episode.draft(episode.original(latest.image)).is_none();
    match follow_up {
        FollowUp::Redo(more) if is_users || scene::numbered(&episode.request).is_empty() => {
            painted.into_iter().max_by_key(|layer| layer.number).filter(is_edit).map(|layer| (layer, *more))
        }
        FollowUp::Edit => {
            let (asked, more) =
                episode.request.split_once([':', ',', '：', '，']).unwrap_or((&episode.request, ""));
            let edits = painted.iter().map(|layer| (layer.number, layer.request.as_str())).collect_vec();
            // "Try the kite again" and "make the balloon green instead" name one by a word of its own.
            let by_word = || {
                let names = |layer: &&Layer| scene::shares_a_thing(&layer.request, &episode.request);
                painted.iter().copied().filter(is_edit).filter(names).exactly_one().ok()
            };
            let Some(step) = Step::read(asked).filter(Step::is_redo) else {
                return by_word()
                    .filter(|_| scene::says(Says::Again, &episode.request))
                    .map(|layer| (layer, episode.request.as_str()));
            };
            let named = step.named(&edits);
            painted
                .into_iter()
                .filter(is_edit)
                .find(|layer| named.contains(&layer.number))
                .map(|layer| (layer, more.trim()))
        }
        _ => None,
    }
}

fn repainted(slot: Slot, latest: &Draft, layer: &Layer, more: &str, added: &[Reference]) -> (Slot, Job) {
    let earlier = if let Change::Painted { references } = &layer.change { &references[..] } else { &[] };
    let references = earlier
        .iter()
        .map(|image| Reference { image: *image, role: None })
        .chain(added.to_vec())
        .collect_vec();
    let (slot, job) = edited(slot, latest, [layer.request.as_str(), more].join("\n").trim(), &references);
    (slot, Job { layer: Some(layer.number), ..job })
}

fn redone(
    episode: &Episode,
    mut slot: Slot,
    latest: &Draft,
    more: &str,
    added: &[Reference],
) -> Result<(Slot, Job), Box<Call>> {
    let fresh = episode
        .drafts
        .iter()
        .filter(|draft| draft.job.slot == slot.id && draft.job.base.is_none() && !episode.is_own(draft))
        .collect_vec();
    let Some(first) = fresh.first().map(|draft| draft.job.clone()) else {
        return Err(Box::new(give_up(
            "This picture has no painted edit to try again. Say what to change, and where with --region."
                .into(),
        )));
    };
    let references = first
        .references
        .into_iter()
        .filter(|reference| episode.draft(reference.image).is_none())
        .chain(added.to_vec())
        .collect();
    // An edit since then took the place of the first checkpoints.
    let judged = fresh[0]
        .checks
        .iter()
        .filter(|check| check.checker.is_none_or(|checker| checker == veduta_core::work::Checker::Vision));
    let wording = slot.checkpoints.iter().filter(|text| !quoted(text).is_empty()).cloned();
    let extra = if more.is_empty() { Vec::new() } else { checkpoints(more, true) };
    slot.checkpoints =
        Some(judged.map(|check| check.text.clone()).chain(wording).chain(extra).unique().collect_vec())
            .filter(|all| !all.is_empty())
            .unwrap_or(slot.checkpoints);
    Ok((
        slot,
        Job {
            prompt: [&first.prompt, more].join("\n").trim().to_owned(),
            references,
            overlay: latest.job.overlay,
            ..first
        },
    ))
}

fn edited(mut slot: Slot, latest: &Draft, request: &str, added: &[Reference]) -> (Slot, Job) {
    // What the first request said may be just what is now to change, so only the exact wording is still held to.
    slot.checkpoints.retain(|checkpoint| latest.pdf.is_some() && checkpoint.contains('“'));
    slot.checkpoints.extend(checkpoints(request, true));
    slot.after.clear();
    let job = Job {
        slot: slot.id.clone(),
        prompt: request.to_owned(),
        base: Some(latest.image),
        references: added.to_vec(),
        ..Job::default()
    };
    (slot, job)
}
