//! Holding a draft to its checkpoints. Code checks what code can, and the vision model the rest.

mod heads;
mod ocr;
mod references;
mod transcription;
mod vision;

use std::sync::Arc;

use futures::future::join_all;
pub use ocr::{Reduced, Said, Tesseract};
pub use transcription::{Transcription, Word};
use veduta_core::action::{Job, Layout, Slot};
use veduta_core::evidence::ImageId;
use veduta_core::settings::Region;
use veduta_core::text::{Language, squeezed};
use veduta_core::work::{Check, Checker, Concern, Verdict};
use veduta_imaging::{Encoded, RgbaImage};
use veduta_reader::checkpoint::Checkpoint;
pub(crate) use vision::VISION_EDGE;

use crate::{Failure, Run, in_background};

const MAX_COMPARISONS: usize = 4;

/// A draft, and what is known of how it was made.
pub struct Subject<'a> {
    pub slot: &'a Slot,
    pub job: &'a Job,
    pub pixels: &'a Arc<RgbaImage>,
    /// The painting under any overlay.
    pub under_words: Option<&'a Reduced>,
    pub text_layer: Option<&'a str>,
    pub redrawn: Option<ImageId>,
    /// The locked pictures on it, each with its place.
    pub placed: Vec<(ImageId, Region)>,
    pub sheet_captions: &'a [String],
    /// Checks that code has already made.
    pub measured: &'a [Check],
}

/// Whether a page's text has this wording. Typesetting drops the marks that only choose an emoji's form.
pub(crate) fn is_typeset(text: &str, wanted: &str) -> bool {
    let plain = |text: &str| squeezed(text).replace(['\u{fe0e}', '\u{fe0f}', '\u{200d}'], "");
    plain(text).contains(&plain(wanted)) && Transcription::of_transcript(text).lacks(wanted).is_none()
}

/// The wording that a slot's checkpoints require.
pub(crate) fn required_wording(slot: &Slot) -> Vec<&str> {
    let read = slot.checkpoints.iter().map(|text| Checkpoint::read(text));
    read.filter(|checkpoint| !checkpoint.is_negated).flat_map(|checkpoint| checkpoint.wording).collect()
}

struct Checking<'a> {
    run: &'a Run,
    subject: &'a Subject<'a>,
    /// What each of the slot's checkpoints quotes.
    quoted: Vec<Vec<&'a str>>,
    shown: tokio::sync::OnceCell<(Vec<Encoded>, Vec<String>)>,
    transcription: tokio::sync::OnceCell<Result<Transcription, Check>>,
}

pub(crate) async fn draft(run: &Run, subject: &Subject<'_>) -> Result<Vec<Check>, Failure> {
    let quoted = subject.slot.checkpoints.iter().map(|text| Checkpoint::read(text).wording).collect();
    let checking =
        Checking { run, subject, quoted, shown: Default::default(), transcription: Default::default() };
    let overlay = subject.job.overlay.and_then(|image| run.episode.carrier(image));
    // Painters move things, so a label set where its subject was expected may point at something else.
    let labels = overlay
        .filter(|carrier| carrier.page.has(Layout::Labels))
        .into_iter()
        .flat_map(|carrier| carrier.page.items());
    let beside: Vec<String> = labels
        .map(|item| {
            format!(
                "The line from the label {} points at the {}",
                item.display.as_ref().unwrap_or(&item.subject),
                item.subject
            )
        })
        .collect();
    let planned =
        join_all(subject.slot.checkpoints.iter().chain(&beside).map(|text| checking.checkpoint(text)));
    let (planned, unasked) = tokio::join!(planned, checking.text_as_a_whole());
    let mut checks = planned.into_iter().collect::<Result<Vec<_>, _>>()?;
    checks.extend(unasked?);
    checks.extend(checking.kept_lettering().await?);
    let fresh: Vec<Check> = subject
        .measured
        .iter()
        .filter(|measured| !checks.iter().any(|check| check.text == measured.text))
        .cloned()
        .collect();
    Ok([checks, fresh].concat())
}

impl Checking<'_> {
    async fn checkpoint(&self, text: &str) -> Result<Check, Failure> {
        let (pixels, checkpoint) = (self.subject.pixels, Checkpoint::read(text));
        let fault = if checkpoint.size.is_some_and(|size| size.pair() != pixels.dimensions()) {
            Some(format!("it is {}x{}", pixels.width(), pixels.height()))
        } else {
            (checkpoint.is_transparent && !veduta_imaging::is_cutout(pixels))
                .then(|| "it is opaque; a painted chequerboard is not transparency".to_owned())
        };
        let by_code = if fault.is_some() || checkpoint.wording.is_empty() || checkpoint.is_negated {
            Check::by(Checker::Code, text, fault)
        } else {
            self.wording(text, &checkpoint.wording).await?
        };
        if by_code.verdict == Verdict::Pass && checkpoint.needs_vision {
            return self.by_vision(text).await;
        }
        Ok(by_code)
    }

    /// Text is read without saying what it should be, and compared here: a model that is told corrects what it sees.
    async fn wording(&self, text: &str, wording: &[&str]) -> Result<Check, Failure> {
        let painted: Vec<&&str> = wording
            .iter()
            .filter(|wanted| !is_typeset(self.subject.text_layer.unwrap_or_default(), wanted))
            .collect();
        if painted.is_empty() {
            return Ok(Check::by(Checker::Code, text, None));
        }
        Ok(match self.transcription().await? {
            Ok(transcription) => Check::by(
                transcription.by,
                text,
                painted.iter().find_map(|wanted| transcription.lacks(wanted)),
            )
            .concerning(Concern::Lost),
            Err(unread) => Check { text: text.to_owned(), ..unread.clone() },
        })
    }

    async fn transcription(&self) -> Result<&Result<Transcription, Check>, Failure> {
        let redrawn = self.subject.redrawn.and_then(|image| self.run.episode.carrier(image));
        let chinese = self.quoted.concat().into_iter().any(veduta_core::text::has_han)
            || redrawn.is_some_and(|carrier| veduta_core::text::has_han(&carrier.sheet.to_string()));
        self.transcription
            .get_or_try_init(|| self.run.read_text(&self.subject.job.slot, self.subject.pixels, chinese))
            .await
    }

    /// What presence alone misses: a redrawn carrier's order and pairing, and words that nobody asked for.
    async fn text_as_a_whole(&self) -> Result<Vec<Check>, Failure> {
        let subject = self.subject;
        let mut checks = Vec::new();
        if let Some(carrier) = subject.redrawn.and_then(|image| self.run.episode.carrier(image)) {
            checks.extend(match self.transcription().await? {
                Ok(transcription) => transcription.against(carrier, &self.run.episode.user_words()),
                Err(unread) => transcription::REDRAWN
                    .map(|text| Check { text: text.to_owned(), ..unread.clone() })
                    .into(),
            });
        }
        // These are only looked for where that is free.
        let Some(ocr) = &self.run.harness.ocr else { return Ok(checks) };
        let is_new = subject
            .job
            .base
            .is_none_or(|base| self.run.episode.draft(base).is_some_and(|draft| draft.pdf.is_some()));
        if let Some(art) = subject.under_words.filter(|_| is_new && self.products().is_empty())
            && let Ok(mut transcription) = ocr.read(&art.png, false).await
        {
            // A painter that is asked in Chinese adds Chinese.
            if self.run.episode.language() == Language::Chinese
                && ocr.reads(true).await
                && let Ok(chinese) = ocr.read(&art.png, true).await
            {
                transcription.passes.extend(chinese.in_phrases().passes);
            }
            let asked = self
                .quoted
                .concat()
                .into_iter()
                .filter(|text| !subject.text_layer.is_some_and(|layer| layer.contains(text)));
            let is_locked = |word: &Word| {
                let [x, y] =
                    [0, 1].map(|way| (word.bounds[way].midpoint(word.bounds[way + 2]) * art.factor) as i32);
                subject.placed.iter().any(|(_, region)| veduta_lettering::Area::from(*region).holds((x, y)))
            };
            transcription.passes.iter_mut().for_each(|words| words.retain(|word| !is_locked(word)));
            let asked = asked.collect::<Vec<_>>().join(" ");
            if transcription.strays(&asked).is_some() {
                let expected = self.expected_lettering().await;
                transcription
                    .passes
                    .iter_mut()
                    .for_each(|words| words.retain(|word| !crate::words::is_near(&expected, &word.text)));
            }
            checks.push(Check::by(
                Checker::Ocr,
                "The painting has no stray text",
                transcription.strays(&asked),
            ));
        }
        if !subject.sheet_captions.is_empty()
            && let Ok(transcription) = self.transcription().await?
        {
            let wanted = |caption: &&String| {
                self.quoted.iter().any(|wording| wording.concat().contains(*caption))
                    || subject.text_layer.is_some_and(|layer| layer.contains(*caption))
            };
            let copied = subject
                .sheet_captions
                .iter()
                .filter(|caption| !wanted(caption))
                .find(|caption| transcription.lacks(caption).is_none());
            checks.push(Check::by(
                transcription.by,
                "No caption of the reference sheet is copied",
                copied.map(|caption| format!("\"{caption}\" is")),
            ));
        }
        Ok(checks)
    }

    /// The earlier pictures with their roles, and then the draft.
    async fn shown(&self) -> Result<(Vec<Encoded>, Vec<String>), Failure> {
        let (episode, job) = (&self.run.episode, self.subject.job);
        // A repair is held to the references of the draft that it repairs.
        let lineage: Vec<&Job> = std::iter::successors(Some(job), |job| {
            episode.draft(job.base?).map(|draft| &draft.job).filter(|earlier| earlier.slot == job.slot)
        })
        .collect();
        let original = lineage
            .last()
            .and_then(|first| first.base)
            .map(|base| (base, "the picture before the edit".to_owned()));
        let references = lineage
            .iter()
            .flat_map(|job| &job.references)
            .filter(|reference| episode.carrier(reference.image).is_none());
        let references = references.map(|reference| {
            (
                reference.image,
                reference.role.clone().unwrap_or_else(|| {
                    format!("a reference ({})", episode.evidence.pictures[reference.image.index()].caption)
                }),
            )
        });
        let earlier = self
            .subject
            .slot
            .after
            .iter()
            .filter_map(|slot| episode.accepted(slot))
            .map(|draft| (draft.image, "an earlier picture of the set".to_owned()));
        let (mut images, mut roles, mut seen) = (Vec::new(), Vec::new(), Vec::new());
        for (image, role) in original.into_iter().chain(references).chain(earlier) {
            if seen.len() < MAX_COMPARISONS && !seen.contains(&image) {
                seen.push(image);
                images.push(
                    self.run
                        .harness
                        .for_model(&episode.evidence.picture(image)?.blob, VISION_EDGE / 2)
                        .await?,
                );
                roles.push(role);
            }
        }
        let pixels = self.subject.pixels.clone();
        images.push(in_background(move || veduta_imaging::for_model(&pixels, VISION_EDGE)).await);
        Ok((images, roles))
    }

    async fn by_vision(&self, text: &str) -> Result<Check, Failure> {
        if self.run.harness.vision.is_none() {
            return Ok(Check::unchecked(None, text, "no vision model is set; --vision sets one"));
        }
        let (images, roles) = self.shown.get_or_try_init(|| self.shown()).await?;
        self.run.judge(&self.subject.job.slot, text, images, roles).await
    }
}
