//! A painter's filling for the holes that erased words leave in a texture.

use veduta_core::event::Halt;
use veduta_core::ledger::Role;
use veduta_core::work::Check;
use veduta_imaging::{Mask, RgbaImage};
use veduta_models::Error;

use super::edit::{Edit, unaligned};
use super::{decoded, pay};
use crate::payments::halt_for;
use crate::{Failure, Run, in_background};

const PROMPT: &str = "Some words were rubbed out of this picture. Restore the background there, so that its texture runs on without a trace. Paint no text, letters or new things.";

pub struct Filler<'a> {
    run: &'a Run,
    slot: String,
    pub paintings: usize,
    pub notes: Vec<String>,
    pub checks: Vec<Check>,
}

impl<'a> Filler<'a> {
    pub fn new(run: &'a Run, slot: &str) -> Self {
        Self { run, slot: slot.to_owned(), paintings: 0, notes: Vec::new(), checks: Vec::new() }
    }

    /// The picture with the open part of `holes` painted. None where this run may not paint.
    pub async fn fill(&mut self, picture: RgbaImage, holes: Mask) -> Result<Option<RgbaImage>, Failure> {
        let (run, episode) = (self.run, &self.run.episode);
        let Some(painter) = run.harness.painter.as_deref().filter(|_| !episode.is_refresh()) else {
            return Ok(None);
        };
        painter.learn_abilities().await;
        if painter.abilities().references == 0 {
            return Ok(None);
        }
        if episode.settings.review {
            return Err(Halt::Review.into());
        }
        if episode.paints + self.paintings >= episode.settings.caps.paints {
            return Err(Halt::PaintCap(episode.settings.caps.paints).into());
        }
        self.paintings += 1;
        let purpose = format!("fill {} {}", self.slot, self.paintings);
        let (edit, painted) = loop {
            let abilities = painter.abilities();
            let (source, mask, known) = (picture.clone(), holes.clone(), abilities.clone());
            let (edit, mut request) =
                in_background(move || Edit::new(source, Some(mask), &known, true)).await;
            (request.prompt, request.seed) =
                (format!("{PROMPT}\n\n{}", request.prompt), episode.settings.seed as u32 >> 1);
            match pay(run, painter, &purpose, &request).await? {
                Err(Error::Invalid(_)) if painter.abilities() != abilities => {}
                answer => break (edit, answer.map_err(|error| halt_for(Role::Painter, error))?),
            }
        };
        self.notes.extend(painted.notes);
        let pixels = decoded(run, painter, &painted.raw).await?;
        let (filled, is_aligned) = in_background(move || {
            let (piece, is_aligned) = edit.piece(&pixels);
            let mut filled = edit.source;
            piece.apply(&mut filled);
            (filled, is_aligned)
        })
        .await;
        self.notes.push("the words stood on a texture, so the painter filled the ground under them".into());
        self.checks.extend((!is_aligned).then(unaligned));
        Ok(Some(filled))
    }
}
