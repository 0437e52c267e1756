//! `retouch`: exact changes to a picture, each a layer. Only a hole in a texture needs a painter.

mod work;

use itertools::Itertools;
use veduta_core::action::{Job, Replacement, Retouch};
use veduta_core::episode::Episode;
use veduta_core::event::Event;
use veduta_core::evidence::{ImageId, Picture, PictureKind};
use veduta_core::layer::{Change, Stack};
use veduta_core::text::{Language, quoted};
use veduta_core::work::{Check, Checker, Draft, Verdict};
use veduta_lettering::Area;

use self::work::Work;
use super::paint::{Filler, Finishing, scope};
use crate::effects::Effects;
use crate::{Failure, Run};

const LISTED_LINES: usize = 80;

/// The picture of an edit has the plan's first slot. Any other that is no draft gets one of its own.
fn slot_for(episode: &Episode, image: ImageId) -> String {
    let planned =
        episode.plan.first().filter(|_| episode.edited() == Some(image)).map(|slot| slot.id.clone());
    let is_free = |id: &String| {
        episode.slot(id).is_none()
            && episode
                .drafts
                .iter()
                .all(|draft| draft.job.slot != *id || episode.original(draft.image) == image)
    };
    planned.or((1..).map(|number: usize| number.to_string()).find(is_free)).unwrap_or_default()
}

/// The verdicts on a painting of this run still hold for what is made of it, unless they are about words that have changed.
fn carried(run: &Run, base: Option<&Draft>, call: &Retouch) -> Vec<Check> {
    let is_outdated = |check: &Check| {
        let wording = quoted(&check.text);
        call.overlay.is_some() && check.checker == Some(Checker::Code)
            || wording.into_iter().any(|span| {
                call.replace.iter().any(|own| {
                    check.text[span.clone()].contains(&own.old) || own.new.contains(&check.text[span.clone()])
                })
            })
    };
    let own = base.filter(|draft| run.episode.is_own(draft) && call.undo.is_empty());
    own.map(|draft| run.episode.checks_of(draft))
        .unwrap_or_default()
        .into_iter()
        .filter(|check| !is_outdated(check))
        .collect()
}

pub async fn retouch(run: &Run, call: Retouch, effects: &mut Effects<'_>) -> Result<(), Failure> {
    let episode = &run.episode;
    let (base, picture) = (episode.draft(call.image), episode.evidence.picture(call.image)?);
    let (art, stack) = (base.map_or(&picture.blob, |draft| &draft.art), episode.stack_of(call.image));
    let size = episode.settings.size.map_or((picture.width, picture.height), |size| size.pair());
    if call == Retouch::of(call.image) && (size == (picture.width, picture.height) || base.is_none()) {
        let text = run.survey(art, episode.language() == Language::Chinese).await;
        effects.say(text.map_or_else(
            |why| format!("Its text is unknown: {why}."),
            |(_, survey)| survey.listed(LISTED_LINES),
        ));
        effects.say(stack.listed());
        return Ok(());
    }
    let (before, page) = (run.harness.pixels(art).await?, base.and_then(Draft::page));
    let typeset = page
        .and_then(|page| episode.carrier(page))
        .and_then(|page| call.replace.iter().find(|own| !own.old.is_empty() && page.text.contains(&own.old)));
    if let Some(Replacement { old, .. }) = typeset {
        return Err(format!("\"{old}\" is typeset over the painting; compose its page with the new words, and give that as `overlay`").into());
    }
    let allowed = scope::allowed(run, call.image, before.dimensions()).await?;
    let slot = base.map_or_else(|| slot_for(episode, call.image), |draft| draft.job.slot.clone());
    let mut work = Work {
        run,
        stack,
        canvas: before.clone(),
        unchanged: Some(art.clone()),
        allowed,
        checks: Vec::new(),
        notes: Vec::new(),
    };
    let mut filler = Filler::new(run, &slot);
    if !call.undo.is_empty() || !call.redo.is_empty() {
        work.toggle(&call.undo, &call.redo).await?;
    }
    let (made, settled) = (work.stack.layers.len(), work.canvas.clone());
    if !call.replace.is_empty() {
        work.replace(&call.replace, &mut filler).await?;
    }
    if let Some(id) = call.data {
        work.update(id, &mut filler).await?;
    }
    if call.cut_out == Some(true) {
        work.cut_out(call.image).await?;
    }
    if !call.place.is_empty() {
        work.place(&call.place).await?;
    }
    let Work { mut stack, canvas, mut checks, mut notes, .. } = work;
    if stack.layers.len() > made {
        let touched = stack.layers[made..]
            .iter()
            .flat_map(|layer| &layer.patches)
            .map(|patch| Area::from(patch.region))
            .collect_vec();
        let differs = |(x, y, own): &(u32, u32, &_)| {
            *own != settled.get_pixel(*x, *y)
                && !touched.iter().any(|area| area.holds((*x as i32, *y as i32)))
        };
        let outside = canvas.enumerate_pixels().filter(differs).count();
        checks.push(Check::by(
            Checker::Code,
            "Every pixel outside its layers is unchanged",
            (outside > 0).then(|| format!("{outside} differ")),
        ));
    }
    // A page of data has its own history.
    let is_wording = |to: &ImageId| {
        episode.carrier(*to).is_some_and(|page| page.facts.is_empty() && page.drawn.is_empty())
    };
    if let Some(to) = call
        .overlay
        .filter(|to| Some(*to) != page && is_wording(to) && call.undo.is_empty() && call.redo.is_empty())
    {
        stack.layers.push(stack.layer(&episode.request, episode.step(), Change::Overlay { from: page, to }));
    }
    let mut overlays = stack.layers.iter().filter_map(|layer| {
        if let Change::Overlay { from, .. } = layer.change { Some((layer, from)) } else { None }
    });
    let is_bare_again =
        overlays.clone().any(|(_, from)| from.is_none()) && overlays.all(|(layer, _)| !layer.stands());
    let page = page.filter(|_| !is_bare_again);
    notes.append(&mut filler.notes);
    checks.append(&mut filler.checks);

    let (overlay, heads) = (call.overlay.or(page), base.map(|draft| draft.heads.clone()).unwrap_or_default());
    let mut done = Finishing { overlay, heads: &heads, size }.of(run, canvas).await?;
    checks.append(&mut done.checks);
    let archive = &run.harness.archive;
    let blob = archive.put(&done.png, "png")?;
    let art = done.art.unwrap_or_else(|| blob.clone());
    let made = Picture {
        transparent: veduta_imaging::is_cutout(&done.pixels),
        caption: picture.caption.clone(),
        ..Picture::new(PictureKind::Draft, blob, size)
    };
    let draft = Draft {
        image: effects.picture(made).0,
        job: Job {
            slot: slot.clone(),
            base: Some(call.image),
            overlay,
            place: call.place.clone(),
            ..Job::default()
        },
        prompt: stack
            .layers
            .iter()
            .filter(|layer| layer.step == episode.step())
            .map(|layer| &layer.request)
            .join("\n"),
        raw: art.clone(),
        art,
        carrier: overlay,
        pdf: done.pdf.map(|pdf| archive.put(&pdf, "pdf")).transpose()?,
        checks: veduta_core::brief::merged(carried(run, base, &call).into_iter().chain(checks)),
        notes,
        stack: Some(stack),
        is_retouch: true,
        heads,
    };
    effects.say(format!(
        "{} is {} retouched. {}",
        draft.image,
        call.image,
        draft.stack.iter().map(Stack::listed).join("")
    ));
    draft
        .checks
        .iter()
        .filter(|check| check.verdict != Verdict::Pass)
        .for_each(|check| effects.say(check.to_string()));
    draft.notes.iter().for_each(|note| effects.say(format!("Note: {note}.")));
    effects.events.extend((0..filler.paintings).map(|_| Event::PaintAttempted { slot: slot.clone() }));
    effects.events.push(Event::Drafted(Box::new(draft)));
    Ok(())
}
