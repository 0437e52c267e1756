//! Which part of a picture an edit may change.

use serde_json::json;
use veduta_core::action::Job;
use veduta_core::event::Halt;
use veduta_core::evidence::ImageId;
use veduta_core::settings::Scope;
use veduta_imaging::{Frame, Mask, Region, RgbaImage};

use super::footing::Footing;
use crate::check::VISION_EDGE;
use crate::layers::{self, Piece};
use crate::payments::Purpose;
use crate::{Failure, Run, in_background, prompts};

/// A picture longer than this is edited through a window, so that the changed part keeps its detail.
const WINDOW_EDGE: u32 = 2560;

/// A mask on a picture as it is seen, on the `size` pixels of `image` that an edit works on. In a panel, or at
/// another size, those lie elsewhere.
async fn lifted(
    run: &Run,
    mask: Mask,
    seen: ImageId,
    image: ImageId,
    size: (u32, u32),
) -> Result<Mask, Failure> {
    let picture = run.episode.evidence.picture(seen)?;
    let whole = (picture.width, picture.height);
    let place = match run.press().place_in_panel(seen, image).await? {
        Some(place) => place,
        None if whole == size => return Ok(mask),
        None => {
            let [x, y, width, height] = Frame::new(size, whole).inner.map(f64::from);
            [x, y, x + width, y + height]
        }
    };
    Ok(mask.lifted(place, size))
}

/// What the user lets change of `image`, whose own pixels are of `size`. None where that is all of it.
pub async fn allowed(run: &Run, image: ImageId, size: (u32, u32)) -> Result<Option<Mask>, Failure> {
    let episode = &run.episode;
    let Some(scope) = &episode.settings.edit else { return Ok(None) };
    // The user marked what they saw, of which this may be an edit.
    let marked = match (&episode.revision, episode.draft(image)) {
        (Some(revision), draft) => {
            let own = draft
                .and_then(|draft| episode.inherited_draft(&draft.job.slot))
                .map_or(episode.original(image), |draft| draft.image);
            revision
                .pictures
                .iter()
                .find(|seen| episode.parts(**seen).contains(&own))
                .map(|seen| (*seen, own))
        }
        (None, _) => {
            episode.edited().filter(|input| *input == episode.original(image)).map(|input| (input, input))
        }
    };
    let Some((seen, own)) = marked else { return Ok(None) };
    let picture = episode.evidence.picture(seen)?;
    let whole = (picture.width, picture.height);
    let mask = match scope {
        Scope::Open => return Ok(None),
        Scope::Region(region) => Mask::of_region(whole, *region),
        Scope::Mask(blob) => {
            let file = run.harness.archive.get(blob)?;
            in_background(move || Mask::read(&file, whole))
                .await
                .map_err(|why| Halt::Infrastructure(format!("the mask cannot be used: {why}")))?
        }
    };
    lifted(run, mask, seen, own, size).await.map(Some)
}

/// Whether the user's region touches a draft.
pub async fn is_marked(run: &Run, image: ImageId) -> bool {
    let picture = &run.episode.evidence.pictures[image.index()];
    allowed(run, image, (picture.width, picture.height))
        .await
        .is_ok_and(|mask| mask.is_none_or(|mask| mask.bounds().is_some()))
}

/// The pixels to edit, where they may change, and the layers around them. A region that the vision model finds is
/// written into `job`.
pub async fn of(
    run: &Run,
    job: &mut Job,
    base: ImageId,
    notes: &mut Vec<String>,
) -> Result<(RgbaImage, Option<Mask>, Option<Footing>), Failure> {
    let episode = &run.episode;
    let picture = episode.evidence.picture(base)?;
    let is_marked = episode.settings.edit.as_ref().is_some_and(|scope| *scope != Scope::Open);
    let mut footing = Footing::of(episode, job, is_marked);
    // Words that are set again afterwards are taken off first.
    let art = episode
        .draft(base)
        .filter(|draft| draft.pdf.is_none() || job.overlay.is_some())
        .map(|draft| &draft.art);
    let source = match footing.as_mut().filter(|own| own.below < own.stack.layers.len()) {
        Some(Footing { stack, below, .. }) => layers::flattened(run, stack, *below).await?.pixels,
        None => run.harness.pixels(art.unwrap_or(&picture.blob)).await?,
    };
    let size = source.dimensions();
    if let Some(later) = footing.as_ref().filter(|_| job.layer.is_some()).and_then(Footing::hidden_by) {
        return Err(format!("nothing was painted, because layer {later} has since repainted the whole picture and would hide it; undo that first").into());
    }
    if let Some(own) = footing.as_ref().filter(|_| job.layer.is_some() && !is_marked) {
        let first = Piece::of(run, &own.stack.layers[own.below].patches[0]).await?;
        let [x, y, ..] = first.region.map(f64::from);
        let mask =
            first.mask.map(|mask| mask.lifted([-x, -y, f64::from(size.0) - x, f64::from(size.1) - y], size));
        return Ok((source, mask, footing));
    }
    let allowed = allowed(run, base, size).await?;
    // An overlay with no region is the whole page's.
    if job.region.is_none() && allowed.is_none() && job.overlay.is_none() && episode.assisted() {
        job.region = locate(run, job, base, notes).await?;
    }
    let asked = match job.region.map(|region| Mask::of_region((picture.width, picture.height), region)) {
        Some(mask) if art.is_some() => Some(lifted(run, mask, base, base, size).await?),
        as_seen => as_seen,
    };
    let mask = match (asked, allowed) {
        (Some(asked), Some(allowed)) => Some(asked.and(&allowed)),
        (asked, allowed) => asked.or(allowed),
    };
    if mask.as_ref().is_some_and(|mask| mask.bounds().is_none()) {
        let why = if job.region.is_some() {
            "`region` lies outside what the user lets change; leave it out"
        } else {
            "what is marked lies outside the painting; to change words, quote the old and the new"
        };
        return Err(format!("slot `{}`: {why}", job.slot).into());
    }
    Ok((source, mask, footing))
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
            &Purpose::of_run(format!("locate in {base}: {}", job.prompt)),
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
