//! Lettering that a draft takes over from its references. It is no stray text, and a product must not lose it.

use itertools::Itertools;
use veduta_core::evidence::{ImageId, PictureKind};
use veduta_core::text::Language;
use veduta_core::work::{Check, Checker, Concern};
use veduta_reader::scene;

use super::Checking;
use crate::Failure;
use crate::words::{Survey, is_near};

impl Checking<'_> {
    /// The user's own and found pictures that the draft was painted from, through any repairs.
    fn sources(&self) -> Vec<ImageId> {
        let (episode, job) = (&self.run.episode, self.subject.job);
        let direct = job.references.iter().map(|reference| reference.image).chain(job.base);
        let is_outside = |image: &ImageId| {
            matches!(episode.evidence.pictures[image.index()].kind, PictureKind::Input | PictureKind::Found)
        };
        let placed = self.subject.placed.iter().map(|(image, _)| *image).collect_vec();
        direct
            .flat_map(|image| episode.made_from(image))
            .unique()
            .filter(|image| is_outside(image) && !placed.contains(image))
            .collect()
    }

    /// Those that are photos of a product which the painter is to copy.
    pub(super) fn products(&self) -> Vec<ImageId> {
        let (episode, request) = (&self.run.episode, self.run.episode.user_words());
        let is_photo = |image: &ImageId| {
            let picture = &episode.evidence.pictures[image.index()];
            picture.kind == PictureKind::Input
                && picture.subject.is_empty()
                && Some(*image) != self.subject.job.base.map(|base| episode.original(base))
        };
        let is_asked =
            (scene::names_product(&request) || scene::locks(&request)) && !scene::removes(&episode.request);
        self.sources().into_iter().filter(|image| is_asked && is_photo(image)).collect()
    }

    async fn lines_of(&self, image: ImageId) -> Vec<(String, f64)> {
        let episode = &self.run.episode;
        let survey = self
            .run
            .survey(&episode.evidence.pictures[image.index()].blob, episode.language() == Language::Chinese)
            .await;
        survey
            .map(|(_, survey)| survey.likely().map(|text| (text.words.clone(), text.confidence)).collect())
            .unwrap_or_default()
    }

    /// All that the references say.
    pub(super) async fn expected_lettering(&self) -> String {
        futures::future::join_all(self.sources().into_iter().map(|image| self.lines_of(image)))
            .await
            .concat()
            .into_iter()
            .map(|(words, _)| words)
            .join(" ")
    }

    pub(super) async fn kept_lettering(&self) -> Result<Vec<Check>, Failure> {
        let (episode, mut checks) = (&self.run.episode, Vec::new());
        for image in self.products() {
            let mut lines = self.lines_of(image).await;
            lines.retain(|(words, confidence)| {
                *confidence >= 80.0 && words.chars().filter(|c| c.is_alphanumeric()).count() >= 3
            });
            if lines.is_empty() {
                continue;
            }
            let seen =
                Survey::of(self.run, self.subject.pixels, episode.language() == Language::Chinese).await?;
            let lost = lines
                .iter()
                .filter(|(words, _)| !seen.texts.iter().any(|text| is_near(&text.words, words)))
                .collect_vec();
            // Small print is lost to any reader once the product is small.
            let fault = (lost.len() * 2 > lines.len()).then(|| {
                format!("\"{}\" is not on it", lost.iter().map(|(words, _)| words).take(3).join("\", \""))
            });
            let text =
                format!("It has the lettering of {}", episode.evidence.pictures[image.index()].caption);
            checks.push(Check::by(Checker::Ocr, text, fault).concerning(Concern::Lost));
        }
        Ok(checks)
    }
}
