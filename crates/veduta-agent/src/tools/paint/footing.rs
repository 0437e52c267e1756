//! Where in a picture's layers a new painting goes.

use veduta_core::action::Job;
use veduta_core::episode::Episode;
use veduta_core::layer::{Change, Layer, Stack};
use veduta_imaging::{RgbaImage, png};

use crate::layers::{self, Piece};
use crate::{Failure, Run};

#[derive(Clone)]
pub struct Footing {
    pub stack: Stack,
    /// How many layers lie under the painting.
    pub below: usize,
    /// It mends a draft of this run, and so is one edit with that.
    is_repair: bool,
}

impl Footing {
    /// None for a slot's first painting. A locked picture stays on top, unless the user marks a region.
    pub fn of(episode: &Episode, job: &Job, has_region: bool) -> Option<Self> {
        let base = job.base.or(episode.inherited_draft(&job.slot).map(|draft| draft.image))?;
        let draft = episode.draft(base);
        let mut stack = match draft
            .filter(|draft| draft.page().is_some() && job.base.is_some() && job.overlay.is_none())
        {
            // The words that were set on it go to the painter with it.
            Some(_) => {
                Stack::on(episode.evidence.pictures[base.index()].blob.clone(), episode.is_painted(base))
            }
            None => episode.stack_of(base),
        };
        let is_repair = draft
            .is_some_and(|draft| episode.is_own(draft) && !draft.is_retouch && draft.job.slot == job.slot);
        if !has_region && job.layer.is_none() {
            stack.layers.sort_by_key(|layer| matches!(layer.change, Change::Placed(..)));
        }
        let lifted = stack
            .layers
            .iter()
            .rev()
            .take_while(|layer| {
                matches!(layer.change, Change::Placed(..) | Change::Overlay { .. }) && !has_region
            })
            .count();
        let below =
            job.layer.and_then(|number| stack.position(number).ok()).unwrap_or(stack.layers.len() - lifted);
        Some(Self { stack, below, is_repair: is_repair && job.layer.is_none() })
    }

    /// A later layer that repainted the whole picture, and so hides whatever is painted under it.
    pub fn hidden_by(&self) -> Option<usize> {
        let covers = |layer: &&Layer| {
            matches!(layer.change, Change::Painted { .. })
                && layer.patches.iter().any(|patch| patch.mask.is_none())
        };
        self.stack
            .layers
            .iter()
            .skip(self.below + 1)
            .filter(|layer| layer.stands())
            .find(covers)
            .map(|layer| layer.number)
    }

    /// Adds a painting, with which the layers under it come to `canvas`, and lays the rest on that.
    pub async fn build(
        mut self,
        run: &Run,
        job: &Job,
        piece: Piece,
        canvas: RgbaImage,
    ) -> Result<(Stack, RgbaImage), Failure> {
        let (step, layers) = (run.episode.step(), &mut self.stack.layers);
        let mended = layers[..self.below]
            .last_mut()
            .filter(|last| last.step == step && matches!(last.change, Change::Painted { .. }));
        match mended.filter(|_| self.is_repair) {
            Some(layer) => layer.patches.push(piece.stored(run).await?),
            None if self.is_repair && self.below == 0 => {
                self.stack.base = run.harness.archive.put(&png(&canvas).bytes, "png")?
            }
            None => {
                let replaced = job.layer.map(|_| &mut layers[self.below]);
                replaced.into_iter().for_each(|old| old.undone = Some(step));
                let request = match job.base {
                    Some(_) => {
                        job.prompt.split(crate::builtin::SPECIAL_CARE).next().unwrap_or_default().trim()
                    }
                    None => &run.episode.request,
                };
                let change = Change::Painted {
                    references: job.references.iter().map(|reference| reference.image).collect(),
                };
                let layer = Layer {
                    patches: vec![piece.stored(run).await?],
                    replaces: job.layer,
                    ..self.stack.layer(request, step, change)
                };
                self.stack.layers.insert(self.below, layer);
                self.below += 1;
            }
        }
        let pixels = layers::laid_on(run, canvas, &mut self.stack.layers[self.below..]).await?.pixels;
        Ok((self.stack, pixels))
    }
}
