//! A follow-up to a painted run: an edit, a redo, new wording, or one more picture.

use std::sync::LazyLock;

use regex::Regex;
use veduta_core::action::{Call, Compose, Job, Reference, Slot};
use veduta_core::episode::Episode;
use veduta_core::event::Revision;
use veduta_core::work::Draft;

use super::painting::{self, Part, checkpoints, composed, mentions, pattern, wording};

static NUMBERED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(?:panel|scene|frame|picture|image|slide) ([0-9]{1,2})\b|第([0-9]{1,2})[格幅张页]")
});
static INSERTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?is)^(?:insert|add) (?:a|one|another) (?:new )?(?:panel|scene|frame|slide)(?: (?<side>after|before) (?:[a-z]+ )?(?<number>[0-9]{1,2}))?[:,]? (?<scene>.+)",
    )
});

type Planned = Result<(Slot, Job), Box<Call>>;

/// The earlier plan, with the follow-up applied to the latest picture of each slot that it concerns.
pub fn slots(episode: &Episode, revision: &Revision) -> Result<Vec<(Slot, Job)>, Box<Call>> {
    let mut slots: Vec<(Slot, Job)> =
        revision.plan.iter().map(|slot| (slot.clone(), Job::default())).collect();
    if let Some(found) = INSERTION.captures(episode.request.trim()).filter(|_| revision.only.is_none()) {
        let number = found.name("number").and_then(|number| number.as_str().parse::<usize>().ok());
        let is_before = found.name("side").is_some_and(|side| side.as_str().eq_ignore_ascii_case("before"));
        let (mut slot, job) = painting::slot(
            episode,
            slots.len(),
            slots.len() + 1,
            &Part { own: &found["scene"], shared: "" },
        )?;
        slot.id = (slots.len() + 1..)
            .map(|number| number.to_string())
            .find(|id| revision.plan.iter().all(|old| old.id != *id))
            .unwrap_or_default();
        slot.after = vec![revision.plan[0].id.clone()];
        let job = Job { slot: slot.id.clone(), ..job };
        slots.insert(
            number
                .map_or(slots.len(), |number| number.saturating_sub(usize::from(is_before)).min(slots.len())),
            (slot, job),
        );
        return Ok(slots);
    }
    let numbered: Vec<usize> = NUMBERED
        .captures_iter(&episode.request)
        .filter_map(|found| found.get(1).or(found.get(2))?.as_str().parse().ok())
        .collect();
    let meant = |index: usize, slot: &Slot| {
        let is_meant = revision
            .only
            .as_ref()
            .map_or(numbered.is_empty() || numbered.contains(&(index + 1)), |only| *only == slot.id);
        episode.inherited_draft(&slot.id).filter(|_| is_meant)
    };
    let is_rewording =
        revision.plan.iter().enumerate().any(|(index, slot)| {
            meant(index, slot).is_some_and(|latest| reworded(episode, latest).is_some())
        });
    let inputs = episode.inputs().into_iter().filter(|input| revision.pictures.iter().all(|old| input > old));
    let references: Vec<Reference> = inputs.map(|image| Reference { image, role: None }).collect();
    for (index, planned) in slots.iter_mut().enumerate() {
        let Some(latest) = meant(index, &planned.0) else { continue };
        let slot = planned.0.clone();
        *planned = match reworded(episode, latest) {
            Some((old, spec)) => with_wording(episode, slot, latest, &old, spec)?,
            None if is_rewording => continue,
            None if mentions(
                &episode.request,
                &["redo", "repaint", "try again", "regenerate", "重画", "重做", "重新"],
            ) =>
            {
                redone(episode, slot, latest, &references)
            }
            None => edited(episode, slot, latest, &references),
        };
    }
    Ok(slots)
}

/// The old wording, and the draft's overlay with the new in its place, if the request changes any.
fn reworded(episode: &Episode, latest: &Draft) -> Option<(String, Compose)> {
    let mut spec = episode.carrier(latest.job.overlay.filter(|_| latest.pdf.is_some())?)?.page.call();
    let (old, new) = match wording(&episode.request)[..] {
        [old, new] => (old.to_owned(), new),
        [new] if mentions(&episode.request, &["title", "headline", "标题"]) && !spec.title.is_empty() => {
            (spec.title.clone(), new)
        }
        _ => return None,
    };
    let before = spec.clone();
    let of_items = spec.items.iter_mut().flat_map(|item| {
        item.speech
            .iter_mut()
            .map(|speech| &mut speech.text)
            .chain(&mut item.caption)
            .chain([&mut item.subject])
    });
    of_items
        .chain(&mut spec.subtitle)
        .chain([&mut spec.title])
        .for_each(|text| *text = text.replace(&old, new));
    (spec != before).then_some((old, spec))
}

fn with_wording(episode: &Episode, mut slot: Slot, latest: &Draft, old: &str, spec: Compose) -> Planned {
    let new = wording(&episode.request).last().copied().unwrap_or_default();
    slot.checkpoints
        .iter_mut()
        .filter(|text| text.contains('“'))
        .for_each(|text| *text = text.replace(old, new));
    let job = Job {
        slot: slot.id.clone(),
        base: Some(latest.image),
        overlay: Some(composed(episode, spec)?),
        ..Job::default()
    };
    Ok((slot, job))
}

fn redone(episode: &Episode, mut slot: Slot, latest: &Draft, added: &[Reference]) -> (Slot, Job) {
    let request = &episode.request;
    let says_more = super::words::split(&NUMBERED.replace_all(request, ""), &[])
        .words
        .iter()
        .filter(|word| word.is_open())
        .count()
        > 2;
    let first = episode.drafts.iter().find(|draft| draft.job.slot == slot.id).unwrap_or(latest).job.clone();
    let references = first
        .references
        .into_iter()
        .filter(|reference| episode.draft(reference.image).is_none())
        .chain(added.to_vec())
        .collect();
    slot.checkpoints.extend(checkpoints(request, true).into_iter().filter(|_| says_more));
    let prompt = if says_more { format!("{}\n{request}", first.prompt) } else { first.prompt };
    (slot, Job { prompt, references, overlay: latest.job.overlay, ..first })
}

fn edited(episode: &Episode, mut slot: Slot, latest: &Draft, added: &[Reference]) -> (Slot, Job) {
    // What the first request said may be just what is now to change, so only the exact wording is still held to.
    slot.checkpoints.retain(|checkpoint| latest.pdf.is_some() && checkpoint.contains('“'));
    slot.checkpoints.extend(checkpoints(&episode.request, true));
    slot.after.clear();
    let job = Job {
        slot: slot.id.clone(),
        prompt: episode.request.clone(),
        base: Some(latest.image),
        references: added.to_vec(),
        ..Job::default()
    };
    (slot, job)
}
