//! From the painter's output to the draft: pasted into its source as a layer, with what is exact on top.

use itertools::Itertools;
use veduta_core::action::Layout;
use veduta_core::event::Halt;
use veduta_core::layer::{Blend, Stack};
use veduta_core::settings::Size;
use veduta_core::work::{Carrier, Check, Checker, Head};
use veduta_imaging::{Mask, RgbaImage, crop, png};
use veduta_typeset::Output;

use super::edit::{Edit, unaligned};
use super::finishing::{Finished, Finishing, blamed, fitted};
use super::prepare::Prepared;
use crate::check::VISION_EDGE;
use crate::layers::{self, Piece};
use crate::press::{Art, text_of};
use crate::{Failure, Run, in_background};

/// How far down a locked thing may stand, as a share of the height: in a whole painting, and above a poster's words.
const FOOT: (f64, f64) = (0.86, 0.66);

pub struct Made {
    pub finished: Finished,
    pub stack: Option<Stack>,
    pub heads: Vec<Head>,
}

#[derive(Default)]
struct Layered {
    pixels: RgbaImage,
    stack: Option<Stack>,
    /// The text of a carrier that was set inside the region.
    inset: Option<String>,
    checks: Vec<Check>,
}

/// From the mask's checksums of the picture, before and after.
fn preservation([inside, outside]: [u32; 2], after: [u32; 2]) -> [Check; 2] {
    [
        Check::by(
            Checker::Code,
            "Every pixel outside the region is unchanged",
            (outside != after[1]).then(|| "some differ".into()),
        ),
        Check::by(
            Checker::Code,
            "The region has changed",
            (inside == after[0]).then(|| "it came back as it was".into()),
        ),
    ]
}

async fn edited(
    run: &Run,
    prepared: &mut Prepared,
    edit: Edit,
    painted: RgbaImage,
) -> Result<(Layered, Option<Piece>), Failure> {
    let (mut piece, is_aligned, pixels, masked) = in_background(move || {
        let (piece, is_aligned) = edit.piece(&painted);
        let mut pixels = edit.source;
        let masked = edit.mask.map(|mask| (mask.checksums(&pixels), mask));
        piece.apply(&mut pixels);
        (piece, is_aligned, pixels, masked)
    })
    .await;
    let mut layered = Layered { pixels, ..Layered::default() };
    if !is_aligned {
        layered.checks.push(unaligned());
        prepared.notes.push(unaligned().detail);
    }
    let Some((before, mask)) = masked else { return Ok((layered, Some(piece))) };
    // Where a carrier already lay over the whole base, a region only limits the repainting under it.
    let is_under_page =
        prepared.job.base.and_then(|base| run.episode.draft(base)).is_some_and(|base| base.pdf.is_some());
    if let Some(carrier) =
        prepared.job.overlay.and_then(|image| run.episode.carrier(image)).filter(|_| !is_under_page)
    {
        layered.inset =
            Some(set_inside(run, carrier, &mut layered.pixels, &mask, &mut layered.checks).await?);
        (piece.pixels, piece.blend) = (crop(&layered.pixels, piece.region), Blend::Exact);
    }
    layered.checks.extend(preservation(before, mask.checksums(&layered.pixels)));
    Ok((layered, Some(piece)))
}

/// The picture's own pixels, with its layers.
async fn layered(run: &Run, prepared: &mut Prepared, painted: RgbaImage) -> Result<Layered, Failure> {
    let (episode, size) = (&run.episode, prepared.size);
    if prepared.job.only_retypesets() {
        let stack = prepared.job.base.and_then(|base| episode.draft(base)?.stack.clone());
        return Ok(Layered { pixels: painted, stack, ..Layered::default() });
    }
    let (mut layered, piece) = match prepared.edit.take() {
        Some(edit) => edited(run, prepared, edit, painted).await?,
        None => {
            let has_words = prepared.redrawn.is_some()
                || prepared.slot.checkpoints.iter().any(|text| !veduta_core::text::quoted(text).is_empty());
            let keep_whole = has_words && prepared.job.overlay.is_none();
            (
                Layered {
                    pixels: in_background(move || fitted(painted, size, keep_whole)).await,
                    ..Layered::default()
                },
                None,
            )
        }
    };
    // A picture that is painted anew covers the old one, which undoing it brings back.
    let covers = match &prepared.footing {
        Some(footing) if piece.is_none() => {
            run.harness.pixels(&footing.stack.base).await?.dimensions() == size
        }
        _ => false,
    };
    let whole = covers.then(|| Piece {
        region: [0, 0, size.0, size.1],
        pixels: layered.pixels.clone(),
        mask: None,
        under: None,
        blend: Blend::Exact,
    });
    if let Some((footing, piece)) = prepared.footing.take().zip(piece.or(whole)) {
        let (stack, pixels) = footing.build(run, &prepared.job, piece, layered.pixels).await?;
        (layered.stack, layered.pixels) = (Some(stack), pixels);
    }
    let is_there = |image| layered.stack.as_ref().is_some_and(|stack| stack.placed().contains(&image));
    let due = prepared.job.place.iter().filter(|own| !is_there(own.image)).cloned().collect_vec();
    if !due.is_empty() {
        let mut stack = match layered.stack.take() {
            Some(stack) => stack,
            None => Stack::on(run.harness.archive.put(&png(&layered.pixels).bytes, "png")?, true),
        };
        let foot = if prepared.job.overlay.is_some() { FOOT.1 } else { FOOT.0 };
        layers::placed(run, &due, &mut layered.pixels, &mut stack, foot, &mut prepared.notes).await?;
        layered.stack = Some(stack);
    }
    Ok(layered)
}

/// For a lone panel's bubbles. An edit of a region leaves the faces where they were.
async fn heads(
    run: &Run,
    prepared: &mut Prepared,
    pixels: &RgbaImage,
    is_local: bool,
) -> Result<Vec<Head>, Failure> {
    let (episode, job) = (&run.episode, &prepared.job);
    let page = job
        .overlay
        .and_then(|image| episode.carrier(image))
        .map(|carrier| &carrier.page)
        .filter(|page| page.has(Layout::Panels));
    let Some(panel) =
        page.and_then(|page| page.items().exactly_one().ok()).filter(|panel| panel.image.is_none())
    else {
        return Ok(Vec::new());
    };
    if let Some(base) =
        job.base.and_then(|base| episode.draft(base)).filter(|base| is_local && base.pdf.is_some())
    {
        return Ok(base.heads.clone());
    }
    if !run.sees_heads(&panel.speech).await? {
        return Ok(Vec::new());
    }
    let heads =
        run.heads(&job.slot, veduta_imaging::for_model(pixels, VISION_EDGE / 2), &panel.speech).await?;
    prepared.notes.extend(
        heads
            .is_empty()
            .then(|| "the vision model found no faces, so the bubbles point at nobody".to_owned()),
    );
    Ok(heads)
}

pub async fn composite(run: &Run, prepared: &mut Prepared, painted: RgbaImage) -> Result<Made, Failure> {
    if !run.episode.assisted() {
        return Ok(Made { finished: Finished::plain(painted).await, stack: None, heads: Vec::new() });
    }
    let is_local =
        prepared.job.only_retypesets() || prepared.edit.as_ref().is_some_and(|edit| edit.mask.is_some());
    let Layered { pixels, stack, inset, checks } = layered(run, prepared, painted).await?;
    let heads = heads(run, prepared, &pixels, is_local).await?;
    let overlay = prepared.job.overlay.filter(|_| inset.is_none());
    let done = Finishing { overlay, heads: &heads, size: prepared.size }.of(run, pixels).await?;
    let finished =
        Finished { text_layer: done.text_layer.or(inset), checks: [checks, done.checks].concat(), ..done };
    Ok(Made { finished, stack, heads })
}

pub fn decoded(page: &[u8]) -> Result<RgbaImage, Halt> {
    veduta_imaging::decode(page)
        .map_err(|why| Halt::Infrastructure(format!("the typeset page cannot be read: {why}")))
}

/// Sets a carrier over the repainted region, and gives its text.
async fn set_inside(
    run: &Run,
    carrier: &Carrier,
    pixels: &mut RgbaImage,
    mask: &Mask,
    checks: &mut Vec<Check>,
) -> Result<String, Failure> {
    let region @ [left, top, width, height] = mask.bounds().unwrap_or_default();
    let art = Art { is_inset: true, ..Art::new(&crop(pixels, region)) };
    let (page, verdicts) =
        run.press().set(carrier.into(), Size::new(width, height), Some(art), Output::Png).await?;
    checks.extend(blamed(carrier, verdicts));
    for (x, y, pixel) in fitted(decoded(&page.png)?, (width, height), true).enumerate_pixels() {
        if mask.is_open(left + x, top + y) {
            pixels.put_pixel(left + x, top + y, *pixel);
        }
    }
    Ok(text_of(&page))
}
