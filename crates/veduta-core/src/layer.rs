//! An edited picture as a base and layers, any of which can be taken back.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::action::Replacement;
use crate::episode::Episode;
use crate::evidence::{Blob, ImageId, ResultId};
use crate::fact::Fact;
use crate::settings::Region;
use crate::work::{Check, Draft};

/// How a patch meets what is under it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Blend {
    /// It takes the place of the pixels in its mask.
    Exact,
    /// The same, fading out towards the mask's edge.
    Seam,
    /// It lies over them, by its own transparency.
    Over,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Patch {
    pub region: Region,
    /// These three are of the region's size.
    pub pixels: Blob,
    /// White where it applies. Without one, it applies all over.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mask: Option<Blob>,
    /// What it was made on, where it depends on that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub under: Option<Blob>,
    pub blend: Blend,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// By a painter, who was shown these pictures too.
    Painted {
        references: Vec<ImageId>,
    },
    Words(Replacement),
    /// Figures brought up to date.
    Figures(ResultId),
    /// A locked picture, from its own pixels, and the room that it was given.
    Placed(ImageId, Region),
    /// All but the subject made transparent.
    CutOut,
    /// The typeset page over the picture, from one carrier to another. It has no patches.
    Overlay {
        from: Option<ImageId>,
        to: ImageId,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    /// From 1, in the order made.
    pub number: usize,
    pub request: String,
    /// Which of the user's requests made it, from 0.
    pub step: usize,
    pub change: Change,
    pub patches: Vec<Patch>,
    /// The step that took it back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undone: Option<usize>,
    /// The layer of which it is another try.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<usize>,
    /// An image model made some of its pixels.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_painted: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<Fact>,
    /// The checks that failed when it was made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Check>,
    /// The figure that each of those took the place of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replaced: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stack {
    pub base: Blob,
    /// An image model made some of the base.
    pub is_painted: bool,
    /// From the bottom up.
    pub layers: Vec<Layer>,
}

impl Layer {
    pub fn stands(&self) -> bool {
        self.undone.is_none()
    }

    /// The smallest region that holds all its patches.
    pub fn region(&self) -> Option<Region> {
        let corners = self
            .patches
            .iter()
            .map(|Patch { region: [x, y, width, height], .. }| [*x, *y, x + width, y + height]);
        let [left, top, right, bottom] =
            corners.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])?;
        Some([left, top, right - left, bottom - top])
    }
}

impl Stack {
    pub fn on(base: Blob, is_painted: bool) -> Self {
        Self { base, is_painted, layers: Vec::new() }
    }

    pub fn standing(&self) -> impl DoubleEndedIterator<Item = &Layer> {
        self.layers.iter().filter(|layer| layer.stands())
    }

    pub fn position(&self, number: usize) -> Result<usize, String> {
        let position = self.layers.iter().position(|layer| layer.number == number);
        position.ok_or_else(|| format!("there is no layer {number}. {}", self.listed()))
    }

    /// The next layer, still with no patches.
    pub fn layer(&self, request: impl Into<String>, step: usize, change: Change) -> Layer {
        Layer {
            number: self.layers.len() + 1,
            request: request.into(),
            step,
            is_painted: matches!(change, Change::Painted { .. }),
            change,
            patches: Vec::new(),
            undone: None,
            replaces: None,
            facts: Vec::new(),
            replaced: Vec::new(),
            faults: Vec::new(),
        }
    }

    /// The locked pictures that it shows.
    pub fn placed(&self) -> impl Iterator<Item = ImageId> {
        self.standing()
            .filter_map(|layer| if let Change::Placed(image, _) = layer.change { Some(image) } else { None })
    }

    /// A verdict for each layer that stands with a fault and is not among `current`, whose own checks say so.
    pub fn doubts(&self, current: &[Check]) -> Vec<Check> {
        let latest_update = self
            .standing()
            .rfind(|layer| matches!(layer.change, Change::Figures(_)))
            .map(|layer| layer.number);
        let still_counts = |layer: &&Layer| {
            !matches!(layer.change, Change::Figures(_)) || Some(layer.number) == latest_update
        };
        let faults = self
            .standing()
            .filter(still_counts)
            .flat_map(|layer| layer.faults.iter().map(move |fault| (layer.number, fault)));
        let doubt = |(number, fault): (usize, &Check)| {
            Check::unchecked(
                None,
                format!("Layer {number}: {}", fault.text),
                "it failed when that was made, and has not been checked since",
            )
        };
        faults.filter(|(_, fault)| !current.contains(fault)).map(doubt).collect()
    }

    pub fn listed(&self) -> String {
        let line = |layer: &Layer| {
            format!(
                "{}: {}{}",
                layer.number,
                crate::text::clip(&layer.request, 100),
                if layer.stands() { "" } else { " (undone)" }
            )
        };
        match self.layers.is_empty() {
            true => "The picture has no layers.".into(),
            false => format!(
                "Its layers are {}.",
                self.layers.iter().sorted_by_key(|layer| layer.number).map(line).join("; ")
            ),
        }
    }
}

impl Episode {
    /// Which of the requests this run is for, from 0.
    pub fn step(&self) -> usize {
        self.requests().len() - 1
    }

    /// What an edit of a picture builds on. One that has no layers is a base, without the words that were set over it.
    pub fn stack_of(&self, image: ImageId) -> Stack {
        match self.draft(image) {
            Some(Draft { stack: Some(stack), .. }) => stack.clone(),
            Some(draft) if draft.page().is_some() => Stack::on(draft.art.clone(), true),
            _ => Stack::on(self.evidence.pictures[image.index()].blob.clone(), self.is_painted(image)),
        }
    }

    /// Whether an image model made any of what a picture shows.
    pub fn is_painted(&self, image: ImageId) -> bool {
        let of_stack = |stack: &Stack| stack.is_painted || stack.standing().any(|layer| layer.is_painted);
        self.parts(image)
            .into_iter()
            .filter_map(|part| self.draft(part))
            .any(|draft| draft.stack.as_ref().is_none_or(of_stack))
    }

    /// The picture that a chain of edits began with.
    pub fn original(&self, image: ImageId) -> ImageId {
        self.draft(image).and_then(|draft| draft.job.base).map_or(image, |base| self.original(base))
    }
}
