//! What each judge is shown.

use itertools::Itertools;
use veduta_core::action::{Call, Layout, Slot};
use veduta_core::episode::Episode;
use veduta_core::evidence::{Evidence, ImageId, Picture as Stored, PictureKind};
use veduta_core::work::{Carrier, Draft};
use veduta_table::query::Answer;

use crate::trajectory::Recording;

/// How the agent researched and decided. No prompt for the painter, and no picture.
pub struct Process<'a> {
    pub steps: Vec<(&'a Call, &'a str)>,
    pub evidence: &'a Evidence,
    /// All the rows of each query.
    pub results: Vec<Answer>,
    /// The found pictures that went into a carrier or a painting.
    pub used: Vec<ImageId>,
    /// There are delivered drafts, and each was decided on.
    pub reflected: bool,
}

impl<'a> Process<'a> {
    pub fn of(record: &Recording, episode: &'a Episode) -> Self {
        let is_research = |tool: &str| !matches!(tool, "paint" | "finish");
        let steps = episode.turns.iter().filter(|turn| is_research(&turn.played.call.tool));
        let referred =
            episode.drafts.iter().flat_map(|draft| &draft.job.references).map(|reference| reference.image);
        let used = episode.carriers.iter().flat_map(|carrier| carrier.shows.clone()).chain(referred);
        let delivered = super::delivered(episode);
        Self {
            steps: steps
                .map(|turn| (&turn.played.call, turn.observation.as_ref().map_or("", |seen| &seen.text)))
                .collect(),
            evidence: &episode.evidence,
            results: episode
                .evidence
                .results
                .iter()
                .filter_map(|own| serde_json::from_slice(record.bytes(&own.answer)).ok())
                .collect(),
            used: used
                .filter(|image| episode.evidence.pictures[image.index()].kind == PictureKind::Found)
                .collect(),
            reflected: !delivered.is_empty() && delivered.iter().all(|image| episode.is_accepted(*image)),
        }
    }
}

/// One picture that the painter was given.
pub struct Given<'a> {
    pub picture: &'a Stored,
    pub bytes: &'a [u8],
    pub carrier: Option<&'a Carrier>,
    /// For a carrier: each block's layout and data file, its values in words, and the subjects of its pictures.
    pub drawn: Vec<(Layout, &'a [u8])>,
    pub text: String,
    pub subjects: Vec<&'a str>,
}

/// What the painter was given for one picture, over the edits that led to it. Nothing of how it was found, or of the result.
pub struct Input<'a> {
    pub prompts: Vec<&'a str>,
    pub references: Vec<Given<'a>>,
    /// The positions of the user's pictures that it was given, to edit or to draw on.
    pub inputs: Vec<usize>,
}

fn in_words(carrier: &Carrier) -> String {
    let blocks = carrier
        .drawn
        .iter()
        .filter(|own| own.result.is_some())
        .map(|own| format!("As {}: {}", own.layout, own.reading));
    let facts =
        carrier.facts.iter().map(|fact| format!("{}, {}: {}", fact.subject, fact.label, fact.shown()));
    blocks.chain(facts).join("\n")
}

impl<'a> Input<'a> {
    pub fn of(record: &'a Recording, episode: &'a Episode, image: ImageId) -> Option<Self> {
        let given = |image: ImageId| {
            let picture = &episode.evidence.pictures[image.index()];
            let carrier = episode.carrier(image);
            let found = episode
                .parts(image)
                .into_iter()
                .map(|part| &episode.evidence.pictures[part.index()])
                .filter(|part| part.kind == PictureKind::Found);
            Given {
                picture,
                bytes: record.bytes(&picture.blob),
                carrier,
                drawn: carrier
                    .iter()
                    .flat_map(|own| &own.drawn)
                    .map(|own| (own.layout, record.bytes(&own.data)))
                    .collect(),
                text: carrier.map(in_words).unwrap_or_default(),
                subjects: found.flat_map(|part| &part.subject).map(String::as_str).collect(),
            }
        };
        // With no painter in the run, the carrier is what one would have been given.
        if !episode.settings.has_painter {
            return episode.carrier(image).map(|_| Self {
                prompts: Vec::new(),
                references: vec![given(image)],
                inputs: Vec::new(),
            });
        }
        let earlier =
            |draft: &&'a Draft| episode.draft(draft.job.base?).filter(|base| base.job.slot == draft.job.slot);
        let mut lineage: Vec<&Draft> = std::iter::successors(Some(episode.draft(image)?), earlier).collect();
        lineage.reverse();
        let images = lineage.iter().flat_map(|draft| {
            draft.job.references.iter().map(|reference| reference.image).chain(draft.job.overlay)
        });
        let used = images
            .clone()
            .chain(lineage.iter().filter_map(|draft| draft.job.base))
            .flat_map(|own| episode.parts(own))
            .collect_vec();
        Some(Self {
            inputs: episode.inputs().iter().positions(|input| used.contains(input)).collect(),
            prompts: lineage.iter().map(|draft| draft.job.prompt.as_str()).collect(),
            references: images.into_iter().unique().map(given).collect(),
        })
    }
}

/// The painter's raw output. Our compositing would make its text and preservation perfect by construction.
pub struct Picture<'a> {
    pub output: &'a [u8],
    /// The set's first picture, where this is a later one.
    pub first: Option<&'a [u8]>,
}

impl<'a> Picture<'a> {
    pub fn of(
        record: &'a Recording,
        episode: &'a Episode,
        image: ImageId,
        first: Option<ImageId>,
    ) -> Option<Self> {
        let draft = episode.draft(image)?;
        let first =
            first.and_then(|first| episode.draft(first)).filter(|first| first.job.slot != draft.job.slot);
        Some(Self { output: record.bytes(&draft.raw), first: first.map(|first| record.bytes(&first.raw)) })
    }
}

/// The plan and the order of tools, with no result of any.
pub struct Planning<'a> {
    pub slots: &'a [Slot],
    pub tools: Vec<&'a str>,
}

impl<'a> Planning<'a> {
    pub fn of(episode: &'a Episode) -> Self {
        Self {
            slots: &episode.plan,
            tools: episode.turns.iter().map(|turn| turn.played.call.tool.as_str()).collect(),
        }
    }
}
