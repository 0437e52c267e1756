//! Which part of a picture an edit may change.

use serde_json::json;
use veduta_core::action::Job;
use veduta_core::episode::Episode;
use veduta_core::event::Halt;
use veduta_core::evidence::ImageId;
use veduta_core::settings::Scope;
use veduta_imaging::{Mask, Region, RgbaImage};

use crate::check::VISION_EDGE;
use crate::{Failure, Run, prompts};

/// A picture longer than this is edited through a window, so that the changed part keeps its detail.
const WINDOW_EDGE: u32 = 2560;

/// The pixels to edit, and where they may change. A region that the vision model finds is written into `job`.
pub async fn of(
    run: &Run,
    job: &mut Job,
    base: ImageId,
    notes: &mut Vec<String>,
) -> Result<(RgbaImage, Option<Mask>), Failure> {
    let episode = &run.episode;
    let picture = episode.evidence.picture(base)?;
    // Words that are set again afterwards are taken off first.
    let art = episode
        .draft(base)
        .filter(|draft| draft.pdf.is_none() || job.overlay.is_some())
        .map(|draft| &draft.art);
    let source = run.harness.pixels(art.unwrap_or(&picture.blob)).await?;
    let size = source.dimensions();
    let allowed = match episode.settings.edit.as_ref().filter(|_| descends_from_input(episode, base)) {
        Some(Scope::Region(region)) => Some(Mask::of_region(size, *region)),
        Some(Scope::Mask(blob)) => Some(
            Mask::read(&run.harness.pixels(blob).await?, size)
                .map_err(|why| Halt::Infrastructure(format!("the mask cannot be used: {why}")))?,
        ),
        Some(Scope::Open) | None => None,
    };
    // An overlay with no region is the whole page's.
    if job.region.is_none() && allowed.is_none() && job.overlay.is_none() && episode.assisted() {
        job.region = locate(run, job, base, notes).await?;
    }
    let scaled = |[x, y, width, height]: Region| {
        let (across, down) =
            (f64::from(size.0) / f64::from(picture.width), f64::from(size.1) / f64::from(picture.height));
        [(x, across), (y, down), (width, across), (height, down)]
            .map(|(length, factor)| (f64::from(length) * factor).round() as u32)
    };
    let mask = match (job.region.map(|region| Mask::of_region(size, scaled(region))), allowed) {
        (Some(asked), Some(allowed)) => Some(asked.and(&allowed)),
        (asked, allowed) => asked.or(allowed),
    };
    if mask.as_ref().is_some_and(|mask| mask.bounds().is_none()) {
        return Err(format!(
            "slot `{}`: `region` lies outside what the user lets change; leave it out",
            job.slot
        )
        .into());
    }
    Ok((source, mask))
}

/// Whether a picture is the one being edited, or an edit of it.
fn descends_from_input(episode: &Episode, image: ImageId) -> bool {
    match episode.draft(image) {
        Some(draft) => {
            episode.revision.is_some()
                || draft.job.base.is_some_and(|base| descends_from_input(episode, base))
        }
        None => episode.inputs().first() == Some(&image) || episode.revision.is_some(),
    }
}

async fn locate(
    run: &Run,
    job: &Job,
    base: ImageId,
    notes: &mut Vec<String>,
) -> Result<Option<Region>, Failure> {
    let whole = |why: &str| format!("the whole picture could change, since {why}");
    if run.harness.vision.is_none() || run.distrust_of_vision().await?.is_some() {
        notes.push(whole("no region was given and there is no vision model to find one"));
        return Ok(None);
    }
    let picture = run.episode.evidence.picture(base)?;
    let question = prompts::render("locate", json!({ "request": job.prompt }));
    let reply = run
        .look(
            &format!("locate in {base}: {}", job.prompt),
            &question,
            vec![run.harness.for_model(&picture.blob, VISION_EDGE).await?],
        )
        .await?;
    let answer = reply.ok().filter(|reply| !reply.cut_off).map(|reply| reply.text).unwrap_or_default();
    let region = region_in(&answer, (picture.width, picture.height));
    notes.push(match region {
        Some(region) => format!("the vision model placed the change in {region:?}"),
        None if answer.to_lowercase().contains("whole") => "this is a change to the whole picture".into(),
        None => whole("the vision model did not say where the change goes"),
    });
    Ok(region)
}

/// A box in thousandths, with a margin for shadows and for the model's own error.
fn region_in(answer: &str, (width, height): (u32, u32)) -> Option<Region> {
    const MARGIN: f64 = 25.0;
    let start = answer.rfind('[')?;
    let [left, top, right, bottom]: [f64; 4] =
        serde_json::from_str(&answer[start..=start + answer[start..].find(']')?]).ok()?;
    (0.0 <= left
        && left + 2.0 < right
        && right <= 1000.0
        && 0.0 <= top
        && top + 2.0 < bottom
        && bottom <= 1000.0)
        .then_some(())?;
    let pixel = |at: f64, side: u32| (at.clamp(0.0, 1000.0) / 1000.0 * f64::from(side)).round() as u32;
    let (x, y) = (pixel(left - MARGIN, width), pixel(top - MARGIN, height));
    Some([x, y, pixel(right + MARGIN, width) - x, pixel(bottom + MARGIN, height) - y])
        .filter(|region| region[2] > 0 && region[3] > 0)
}

pub fn window((width, height): (u32, u32), mask: Option<&Mask>) -> Region {
    let Some([x, y, across, down]) = mask.and_then(Mask::bounds).filter(|_| width.max(height) > WINDOW_EDGE)
    else {
        return [0, 0, width, height];
    };
    let edge = (across.max(down) * 2).max(1536);
    let span = |start: u32, length: u32, side: u32| {
        ((start + length / 2).saturating_sub(edge / 2).min(side.saturating_sub(edge)), edge.min(side))
    };
    let ((left, across), (top, down)) = (span(x, across, width), span(y, down, height));
    [left, top, across, down]
}

/// For painters that take no mask, or heed it loosely.
pub fn in_words([x, y, across, down]: Region, (width, height): (u32, u32)) -> String {
    let percent = |at: u32, side: u32| at * 100 / side;
    let (left, right, top, bottom) =
        (percent(x, width), percent(x + across, width), percent(y, height), percent(y + down, height));
    format!(
        "Change only the area from {left}% to {right}% across and {top}% to {bottom}% down. Keep everything else, and the framing, exactly as it is."
    )
}
