//! `paint`: each job is prepared, paid for, composited and checked, all jobs at once.

mod blank;
mod composite;
mod edit;
mod filler;
mod finishing;
mod footing;
mod prepare;
mod references;
pub(crate) mod scope;

use futures::future::join_all;
use serde::{Deserialize, Serialize};
use veduta_core::action::Paint;
use veduta_core::episode::Advice;
use veduta_core::event::{Event, Halt};
use veduta_core::evidence::{Blob, ImageId, Picture, PictureKind};
use veduta_core::ledger::Role;
use veduta_core::work::{Draft, Verdict};
use veduta_imaging::RgbaImage;
use veduta_models::Error;
use veduta_models::paint::{Painter, Request};

use crate::effects::Effects;
use crate::payments::{Purpose, halt_for};
use crate::{Failure, Run, check, in_background};
pub(crate) use filler::Filler;
pub(crate) use finishing::Finishing;
use prepare::Prepared;

/// What the ledger keeps of a painting.
#[derive(Serialize, Deserialize)]
struct Painted {
    raw: Blob,
    notes: Vec<String>,
}

pub async fn paint(run: &Run, Paint { jobs }: Paint, effects: &mut Effects<'_>) -> Result<(), Failure> {
    let painter =
        run.harness.painter.as_deref().ok_or_else(|| {
            Halt::Infrastructure("this run needs its painter; resume with --painter".into())
        })?;
    painter.learn_abilities().await;
    // A mistake in any job is found before any is paid for.
    let prepared = join_all(jobs.into_iter().map(|job| prepare::prepare(run, painter, job)))
        .await
        .into_iter()
        .collect::<Result<Vec<_>, _>>()?;
    let slots: Vec<String> = prepared.iter().map(|prepared| prepared.job.slot.clone()).collect();
    let probe = async {
        if run.episode.assisted() {
            drop(run.distrust_of_vision().await)
        }
    };
    let (results, ()) =
        tokio::join!(join_all(prepared.into_iter().map(|prepared| draft(run, painter, prepared))), probe);

    let mut after = run.episode.assisted().then(|| run.episode.clone());
    let mut drafts = Vec::new();
    for (slot, result) in slots.into_iter().zip(results) {
        // Recording nothing leaves the call open, and resuming then finds its paintings in the ledger.
        let result = result?;
        if !matches!(result, Err(Failure::Halt(Halt::CostCap(_) | Halt::Interrupted))) {
            effects.events.push(Event::PaintAttempted { slot: slot.clone() });
        }
        match result {
            Ok((picture, draft)) => {
                let draft = Draft { image: effects.picture(picture).0, ..draft };
                effects.events.push(Event::Drafted(Box::new(draft.clone())));
                drafts.push(draft);
            }
            Err(Failure::Store(error)) => return Err(error.into()),
            Err(Failure::Mistake(why)) => effects.say(format!("`{slot}` failed: {why}")),
            Err(Failure::Halt(halt)) => {
                effects.say(format!("`{slot}` was not painted: {halt}"));
                if !matches!(effects.halt, Some(Halt::UnknownOutcome(_))) {
                    effects.halt = Some(halt);
                }
            }
        }
    }
    effects.observation.ok = !drafts.is_empty();
    after.iter_mut().for_each(|after| effects.events.iter().for_each(|event| after.apply(event)));
    for draft in &drafts {
        describe(draft, after.as_ref().map(|after| after.advice(&draft.job.slot)), effects);
    }
    Ok(())
}

async fn pay(
    run: &Run,
    painter: &dyn Painter,
    purpose: &str,
    request: &Request,
) -> Result<Result<Painted, Error>, Failure> {
    let call = |_| async {
        let painting = painter.paint(request).await?;
        let extension = if painting.bytes.starts_with(b"\x89PNG") { "png" } else { "img" };
        let raw =
            run.harness.archive.put(&painting.bytes, extension).map_err(|why| {
                Error::Unknown(format!("a painting arrived but could not be stored: {why}"))
            })?;
        Ok((Painted { raw, notes: painting.notes }, painting.spend))
    };
    run.pay(
        run.charge(Role::Painter, painter.name(), &Purpose::of_turn(purpose)),
        painter.quote(request),
        call,
    )
    .await
}

/// A request that is turned away for its form is not billed, and may teach what the painter does take.
async fn pay_for(run: &Run, painter: &dyn Painter, prepared: &mut Prepared) -> Result<Painted, Failure> {
    let mut tries = 0;
    loop {
        tries += 1;
        match pay(run, painter, &format!("paint {}", prepared.job.slot), &prepared.request).await? {
            Err(Error::Invalid(_)) if tries < 3 && painter.abilities() != prepared.abilities => {
                *prepared = prepare::prepare(run, painter, prepared.job.clone()).await?;
            }
            answer => return Ok(answer.map_err(|error| halt_for(Role::Painter, error))?),
        }
    }
}

async fn decoded(run: &Run, painter: &dyn Painter, raw: &Blob) -> Result<RgbaImage, Failure> {
    let bytes = run.harness.archive.get(raw)?;
    let pixels = in_background(move || veduta_imaging::decode(&bytes)).await;
    Ok(pixels.map_err(|why| {
        Halt::Infrastructure(format!("{} sent a file that cannot be used: {why}", painter.name()))
    })?)
}

/// The painter's output, and its pixels.
async fn painting(
    run: &Run,
    painter: &dyn Painter,
    prepared: &mut Prepared,
) -> Result<(Blob, RgbaImage), Failure> {
    let earlier =
        prepared.job.base.and_then(|base| run.episode.draft(base)).filter(|_| prepared.job.only_retypesets());
    if let Some(earlier) = earlier {
        prepared.edit = None;
        return Ok((earlier.art.clone(), run.harness.pixels(&earlier.art).await?));
    }
    let Painted { raw, notes } = pay_for(run, painter, prepared).await?;
    prepared.notes.extend(notes);
    let pixels = decoded(run, painter, &raw).await?;
    match blank::unwanted(&pixels, prepared, &run.episode.request).filter(|_| !prepared.abilities.is_stand_in) {
        Some(kind) => Err(Halt::Refused(format!(
            "{} sent {kind} picture, which is how some servers refuse a request. If it should not be refused, check the server's safety filter and its number format",
            painter.name()
        ))
        .into()),
        None => Ok((raw, pixels)),
    }
}

/// The outer error is a fault of this machine after the painting was paid for.
async fn draft(
    run: &Run,
    painter: &dyn Painter,
    mut prepared: Prepared,
) -> Result<Result<(Picture, Draft), Failure>, Halt> {
    let (raw, pixels) = match painting(run, painter, &mut prepared).await {
        Ok(painted) => painted,
        Err(failure) => return Ok(Err(failure)),
    };
    match finished(run, prepared, raw, pixels).await {
        Err(Failure::Halt(halt @ Halt::Infrastructure(_))) => Err(halt),
        result => Ok(result),
    }
}

async fn finished(
    run: &Run,
    mut prepared: Prepared,
    raw: Blob,
    pixels: RgbaImage,
) -> Result<(Picture, Draft), Failure> {
    let made = composite::composite(run, &mut prepared, pixels).await?;
    let mut checks =
        if run.episode.assisted() { check::draft(run, &prepared.subject(&made)).await? } else { Vec::new() };
    checks.extend(prepared.left_out);
    let archive = &run.harness.archive;
    let composite::Made { finished, stack, heads } = made;
    let picture = Picture {
        transparent: veduta_imaging::is_cutout(&finished.pixels),
        caption: prepared.slot.goal.clone(),
        ..Picture::new(PictureKind::Draft, archive.put(&finished.png, "png")?, finished.pixels.dimensions())
    };
    let draft = Draft {
        image: ImageId::from_index(0),
        prompt: prepared.request.prompt,
        raw,
        art: finished.art.unwrap_or_else(|| picture.blob.clone()),
        carrier: prepared.job.overlay.or(prepared.redrawn),
        pdf: finished.pdf.map(|pdf| archive.put(&pdf, "pdf")).transpose()?,
        job: prepared.job,
        checks,
        notes: prepared.notes,
        stack,
        is_retouch: false,
        heads,
    };
    Ok((picture, draft))
}

pub fn in_words(advice: &Advice) -> String {
    match advice {
        Advice::Paint => "paint it.".into(),
        Advice::Accept(best) => format!("nothing failed; accept {best}."),
        Advice::Repair(best) => {
            format!("repair {best}: paint this slot with it as `base`, naming only what failed.")
        }
        Advice::Redo(best) => format!(
            "paint this slot anew, with a prompt that stresses what failed. {best} is the best so far."
        ),
        Advice::Settle(best, why) => format!("{why}; accept {best}, the best draft, with its faults."),
    }
}

fn describe(draft: &Draft, advice: Option<Advice>, effects: &mut Effects) {
    let opening = format!("{} is a draft for `{}`", draft.image, draft.job.slot);
    let Some(advice) = advice else {
        effects.say(format!("{opening}."));
        draft.notes.iter().for_each(|note| effects.say(format!("Note: {note}.")));
        return effects.observation.previews.push(draft.image);
    };
    let passed = draft.checks.iter().filter(|check| check.verdict == Verdict::Pass).count();
    effects.say(format!("{opening}: {passed} of {} checks pass.", draft.checks.len()));
    draft
        .checks
        .iter()
        .filter(|check| check.verdict != Verdict::Pass)
        .for_each(|check| effects.say(check.to_string()));
    draft.notes.iter().for_each(|note| effects.say(format!("Note: {note}.")));
    effects.say(format!("Next: {}", in_words(&advice)));
}
