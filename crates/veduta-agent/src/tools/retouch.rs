//! `retouch`: exact changes to a picture, each a layer. Only a hole in a texture needs a painter.

use std::sync::Arc;

use itertools::Itertools;
use veduta_core::action::{Job, Placement, Replacement, Retouch};
use veduta_core::event::Event;
use veduta_core::evidence::{ImageId, Picture, PictureKind};
use veduta_core::layer::{Blend, Change, Layer, Stack};
use veduta_core::text::{Language, has_han, quoted};
use veduta_core::work::{Check, Checker, Draft, Verdict};
use veduta_imaging::{Mask, RgbaImage};
use veduta_lettering::Area;

use super::paint::{Filler, Finishing, scope};
use crate::effects::Effects;
use crate::layers::Piece;
use crate::words::{self, Survey, Unfound};
use crate::{Failure, Run, in_background, layers};

/// Where a thing stands in a picture that was not painted for it, as a share of the height.
const FOOT: f64 = 0.85;
const LISTED_LINES: usize = 80;

/// A picture while it is changed.
struct Work<'a> {
    run: &'a Run,
    stack: Stack,
    canvas: RgbaImage,
    /// The stored picture that `canvas` still is.
    unchanged: Option<String>,
    /// What the user lets change.
    allowed: Option<Mask>,
    checks: Vec<Check>,
    notes: Vec<String>,
}

fn described(Replacement { old, new, which }: &Replacement) -> String {
    let old = match which {
        Some(which) if old.is_empty() => which.clone(),
        Some(which) => format!("\"{old}\" ({which})"),
        None => format!("\"{old}\""),
    };
    if new.is_empty() { format!("Remove {old}") } else { format!("Change {old} to \"{new}\"") }
}

impl Work<'_> {
    async fn survey(&self, is_chinese: bool) -> Result<(Arc<RgbaImage>, Arc<Survey>), Failure> {
        if let Some(blob) = &self.unchanged {
            return self.run.survey(blob, is_chinese).await;
        }
        let image = Arc::new(self.canvas.clone());
        Ok((image.clone(), Arc::new(Survey::of(self.run, &image, is_chinese).await?)))
    }

    async fn toggle(&mut self, undo: &[usize], redo: &[usize]) -> Result<(), Failure> {
        let step = self.run.episode.step();
        for layer in self
            .stack
            .layers
            .iter_mut()
            .filter(|layer| undo.contains(&layer.number) || redo.contains(&layer.number))
        {
            layer.undone = undo.contains(&layer.number).then_some(step);
            self.notes.push(format!(
                "layer {} is {}",
                layer.number,
                if layer.stands() { "back" } else { "undone" }
            ));
        }
        let count = self.stack.layers.len();
        let flat = layers::flattened(self.run, &mut self.stack, count).await?;
        let has_pixels = self.stack.layers.iter().any(|layer| {
            (undo.contains(&layer.number) || redo.contains(&layer.number)) && !layer.patches.is_empty()
        });
        let hidden = (has_pixels && flat.pixels == self.canvas)
            .then(|| "a later layer covers all of it, so nothing changed; undo that one too".to_owned());
        self.checks.push(Check::by(
            Checker::Code,
            "The picture is its base with the layers that stand",
            hidden,
        ));
        if !flat.haunted.is_empty() {
            let why = format!(
                "layer {} was made on top of it and may still show some of it; undo or redo that one too",
                flat.haunted.iter().join(" and ")
            );
            self.checks.push(Check::unchecked(Some(Checker::Code), "No trace is left of how it was", why));
        }
        (self.canvas, self.unchanged) = (flat.pixels, None);
        Ok(())
    }

    async fn replace(
        &mut self,
        replacements: &[Replacement],
        filler: &mut Filler<'_>,
    ) -> Result<(), Failure> {
        let is_allowed = |area: Area| {
            self.allowed
                .as_ref()
                .is_none_or(|mask| mask.is_open(area.middle().0 as u32, area.middle().1 as u32))
        };
        let has_chinese =
            replacements.iter().any(|own| has_han(&own.old) || own.which.as_deref().is_some_and(has_han));
        // A figure may stand in a line of either language, whatever the request is in.
        let first = has_chinese || Language::of(&self.run.episode.request) == Language::Chinese;
        let mut absent = None;
        for is_chinese in [first, !first].into_iter().take(if has_chinese { 1 } else { 2 }) {
            let (image, survey) = match self.survey(is_chinese).await {
                Err(Failure::Mistake(why)) => {
                    absent.get_or_insert(why);
                    continue;
                }
                other => other?,
            };
            let mut all = Vec::new();
            for replacement in replacements {
                match words::find(self.run, &image, &survey, replacement, &is_allowed).await? {
                    Ok(targets) => all.push(targets),
                    Err(Unfound::Absent(why)) => drop(absent.get_or_insert(why)),
                    Err(several) => return Err(several.into()),
                }
            }
            if all.len() == replacements.len() {
                return self.set(replacements, all, &survey, filler).await;
            }
        }
        Err(absent.unwrap_or_default().into())
    }

    async fn set(
        &mut self,
        replacements: &[Replacement],
        all: Vec<Vec<words::Target>>,
        survey: &Survey,
        filler: &mut Filler<'_>,
    ) -> Result<(), Failure> {
        let overlap = |(a, b): (&words::Target, &words::Target)| {
            a.at == b.at && a.old.start < b.old.end && b.old.start < a.old.end
        };
        if all.iter().flatten().tuple_combinations().any(overlap) {
            return Err("two of the changes are to the same words; ask for them as one".to_owned().into());
        }
        let mut done =
            words::reword(self.run, &mut self.canvas, survey, all.concat(), Some(filler)).await?.into_iter();
        for (replacement, targets) in replacements.iter().zip(&all) {
            let own = done.by_ref().take(targets.len()).collect_vec();
            let mut layer = self.stack.layer(
                described(replacement),
                self.run.episode.step(),
                Change::Words(replacement.clone()),
            );
            layer.is_painted = own.iter().any(|own| own.is_painted);
            self.checks.extend(own.iter().flat_map(|own| own.checks.clone()));
            self.notes.extend(own.iter().map(|own| own.note.clone()).unique());
            layer.patches = layers::stored(self.run, own.into_iter().map(|own| own.piece).collect()).await?;
            self.stack.layers.push(layer);
        }
        self.unchanged = None;
        Ok(())
    }

    async fn update(
        &mut self,
        id: veduta_core::evidence::ResultId,
        filler: &mut Filler<'_>,
    ) -> Result<(), Failure> {
        let (episode, run) = (&self.run.episode, self.run);
        let (_, survey) = self
            .survey(has_han(&episode.evidence.result(id)?.summary.lines().skip(1).take(3).join("")))
            .await?;
        let mut survey = (*survey).clone();
        survey.texts.retain(|text| {
            self.allowed.as_ref().is_none_or(|mask| mask.crop(text.line.bounds.region()).bounds().is_some())
        });
        let update = words::report::update(run, &mut self.canvas, &survey, id, filler).await?;
        let layer = self.stack.layer(
            episode.requests().last().copied().unwrap_or_default(),
            episode.step(),
            Change::Figures(id),
        );
        self.stack.layers.push(Layer {
            patches: layers::stored(run, update.pieces).await?,
            facts: update.facts,
            replaced: update.replaced,
            is_painted: update.is_painted,
            ..layer
        });
        self.checks.extend(update.checks);
        self.notes.extend(update.notes);
        self.unchanged = None;
        Ok(())
    }

    async fn cut_out(&mut self, image: ImageId) -> Result<(), Failure> {
        let cut = veduta_imaging::cut_out(&self.canvas, layers::is_logo(self.run, image));
        let pixels = cut.ok_or_else(|| format!("the ground of {image} is not plain, so it cannot be cut away; paint it with a transparent background"))?;
        let piece = Piece {
            region: Area::of_size(pixels.dimensions()).region(),
            pixels: pixels.clone(),
            mask: None,
            under: None,
            blend: Blend::Exact,
        };
        let layer = self.stack.layer("Remove the background", self.run.episode.step(), Change::CutOut);
        self.stack.layers.push(Layer { patches: vec![piece.stored(self.run).await?], ..layer });
        self.checks.push(Check::by(
            Checker::Code,
            "It has a transparent background",
            (!veduta_imaging::is_cutout(&pixels)).then(|| "hardly any of it is".into()),
        ));
        (self.canvas, self.unchanged) = (pixels, None);
        Ok(())
    }

    async fn place(&mut self, placements: &[Placement]) -> Result<(), Failure> {
        let room = self.allowed.as_ref().and_then(Mask::bounds).filter(|_| placements.len() == 1);
        let placements = placements
            .iter()
            .map(|own| Placement { region: own.region.or(room), ..own.clone() })
            .collect_vec();
        layers::placed(self.run, &placements, &mut self.canvas, &mut self.stack, FOOT, &mut self.notes)
            .await?;
        if placements.iter().any(|own| own.region.is_none()) {
            self.checks.push(Check::unchecked(
                None,
                "It stands where it was asked to",
                "no place was given, so it has the usual one; --region gives one",
            ));
        }
        Ok(())
    }
}

/// The picture of an edit has the plan's first slot. Any other that is no draft gets one of its own.
fn slot_for(episode: &veduta_core::episode::Episode, image: ImageId) -> String {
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
    if call == Retouch::of(call.image) {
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
    if let Some((from, to)) = page.zip(call.overlay).filter(|(from, to)| {
        from != to && call.undo.is_empty() && call.redo.is_empty() && !episode.is_refresh()
    }) {
        stack.layers.push(stack.layer(&episode.request, episode.step(), Change::Overlay { from, to }));
    }
    notes.append(&mut filler.notes);
    checks.append(&mut filler.checks);

    let (overlay, heads) = (call.overlay.or(page), base.map(|draft| draft.heads.clone()).unwrap_or_default());
    let size = episode.settings.size.map_or((picture.width, picture.height), |size| size.pair());
    let mut done = Finishing { overlay, heads: &heads, size }.of(run, canvas).await?;
    checks.append(&mut done.checks);
    let stored =
        in_background(move || (veduta_imaging::png(&done.pixels), veduta_imaging::is_cutout(&done.pixels)))
            .await;
    let archive = &run.harness.archive;
    let blob = archive.put(&stored.0.bytes, "png")?;
    let art = done.art.map_or(Ok(blob.clone()), |art| archive.put(&art.bytes, "png"))?;
    let made = Picture {
        transparent: stored.1,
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
