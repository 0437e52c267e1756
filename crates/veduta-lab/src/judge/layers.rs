//! What each judge is shown.

use veduta_core::action::{Call, Slot};
use veduta_core::episode::Episode;
use veduta_core::evidence::{Evidence, ImageId, Picture as Stored, PictureKind};
use veduta_core::work::Draft;

use crate::trajectory::Record;

/// How the agent researched and decided. No prompt for the painter, and no picture.
pub struct Process<'a> {
    pub steps: Vec<(&'a Call, &'a str)>,
    pub evidence: &'a Evidence,
    /// The found pictures that went into a carrier or a painting.
    pub used: Vec<ImageId>,
    /// There are delivered drafts, and each was decided on.
    pub reflected: bool,
}

impl<'a> Process<'a> {
    pub fn of(episode: &'a Episode) -> Self {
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
    /// For a carrier: its values, and the subjects of the pictures on it.
    pub text: String,
    pub subjects: Vec<&'a str>,
}

/// What the painter was given for one picture, over the edits that led to it. Nothing of how it was found, or of the result.
pub struct Input<'a> {
    pub prompts: Vec<&'a str>,
    pub references: Vec<Given<'a>>,
}

impl<'a> Input<'a> {
    pub fn of(record: &'a Record, episode: &'a Episode, image: ImageId) -> Option<Self> {
        let given = |image: ImageId| {
            let picture = &episode.evidence.pictures[image.index()];
            let values = episode
                .carrier(image)
                .into_iter()
                .flat_map(|carrier| &carrier.facts)
                .map(|fact| format!("{}: {}\n", fact.subject, fact.shown()));
            let found = episode
                .parts(image)
                .into_iter()
                .map(|part| &episode.evidence.pictures[part.index()])
                .filter(|part| part.kind == PictureKind::Found);
            Given {
                picture,
                bytes: record.bytes(&picture.blob),
                text: values.collect(),
                subjects: found.flat_map(|part| &part.subject).map(String::as_str).collect(),
            }
        };
        // With no painter in the run, the carrier is what one would have been given.
        if !episode.settings.has_painter {
            return episode
                .carrier(image)
                .map(|_| Self { prompts: Vec::new(), references: vec![given(image)] });
        }
        let earlier =
            |draft: &&'a Draft| episode.draft(draft.job.base?).filter(|base| base.job.slot == draft.job.slot);
        let mut lineage: Vec<&Draft> = std::iter::successors(Some(episode.draft(image)?), earlier).collect();
        lineage.reverse();
        let images = lineage.iter().flat_map(|draft| {
            draft.job.references.iter().map(|reference| reference.image).chain(draft.job.overlay)
        });
        Some(Self {
            prompts: lineage.iter().map(|draft| draft.job.prompt.as_str()).collect(),
            references: veduta_core::unique(images).into_iter().map(given).collect(),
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
        record: &'a Record,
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
