//! Each kind of exact change, as layers on a picture.

use std::sync::Arc;

use itertools::Itertools;
use veduta_core::action::{Placement, Replacement};
use veduta_core::evidence::{ImageId, ResultId};
use veduta_core::layer::{Blend, Change, Layer, Stack};
use veduta_core::text::{Language, has_han};
use veduta_core::work::{Check, Checker};
use veduta_imaging::{Mask, RgbaImage};
use veduta_lettering::Area;

use veduta_reader::edits::Which;

use crate::layers::{self, Piece};
use crate::tools::paint::Filler;
use crate::words::{self, Survey, Unfound};
use crate::{Failure, Run};

/// Where a thing stands in a picture that was not painted for it, as a share of the height.
const FOOT: f64 = 0.85;

/// A picture while it is changed.
pub struct Work<'a> {
    pub run: &'a Run,
    pub stack: Stack,
    pub canvas: RgbaImage,
    /// The stored picture that `canvas` still is.
    pub unchanged: Option<String>,
    /// What the user lets change.
    pub allowed: Option<Mask>,
    pub checks: Vec<Check>,
    pub notes: Vec<String>,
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

    pub async fn toggle(&mut self, undo: &[usize], redo: &[usize]) -> Result<(), Failure> {
        let step = self.run.episode.step();
        for layer in self
            .stack
            .layers
            .iter_mut()
            .filter(|layer| undo.contains(&layer.number) || redo.contains(&layer.number))
        {
            layer.undone = undo.contains(&layer.number).then_some(step);
            self.checks.extend(layer.faults.iter().filter(|_| layer.stands()).cloned());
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

    pub async fn replace(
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
            layer.faults = own.iter().flat_map(|own| own.checks.clone()).filter(Check::failed).collect();
            self.checks.extend(own.iter().flat_map(|own| own.checks.clone()));
            self.notes.extend(own.iter().map(|own| own.note.clone()).unique());
            layer.patches = layers::stored(self.run, own.into_iter().map(|own| own.piece).collect()).await?;
            self.stack.layers.push(layer);
        }
        self.unchanged = None;
        Ok(())
    }

    pub async fn update(&mut self, id: ResultId, filler: &mut Filler<'_>) -> Result<(), Failure> {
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
            faults: update.checks.iter().filter(|check| check.failed()).cloned().collect(),
            is_painted: update.is_painted,
            ..layer
        });
        self.checks.extend(update.checks);
        self.notes.extend(update.notes);
        self.unchanged = None;
        Ok(())
    }

    pub async fn cut_out(&mut self, image: ImageId) -> Result<(), Failure> {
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

    pub async fn place(&mut self, placements: &[Placement]) -> Result<(), Failure> {
        let room = self.allowed.as_ref().and_then(Mask::bounds).filter(|_| placements.len() == 1);
        let placements = placements
            .iter()
            .map(|own| Placement { region: own.region.or(room), ..own.clone() })
            .collect_vec();
        layers::placed(self.run, &placements, &mut self.canvas, &mut self.stack, FOOT, &mut self.notes)
            .await?;
        if placements.iter().any(|own| own.region.is_none())
            && Which::read(&self.run.episode.request).sides.is_empty()
        {
            self.checks.push(Check::unchecked(
                None,
                "It stands where it was asked to",
                "no place was given, so it has the usual one; --region gives one",
            ));
        }
        Ok(())
    }
}
