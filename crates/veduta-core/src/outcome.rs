//! What a run delivers, and the honest word for how it went.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::episode::Episode;
use crate::event::{Ending, Halt};
use crate::evidence::{Blob, ImageId, PassageId, PictureKind, ResultId};
use crate::fact::{Fact, Missing};
use crate::layer::{Change, Layer};
use crate::size::Size;
use crate::work::{Carrier, Check, Checker, Drawn, Verdict};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    /// Nothing failed, but some checkpoint had no checker.
    Unchecked,
    /// A failed checkpoint, a missing fact, a checker with no usable verdict, or an early stop.
    Partial,
    /// No picture.
    Failed,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Unchecked => "unchecked",
            Self::Partial => "partial",
            Self::Failed => "failed",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Delivery {
    pub image: ImageId,
    pub slot: Option<String>,
    pub size: Size,
    pub alt: String,
    pub blob: Blob,
    pub pdf: Option<Blob>,
    pub drawn: Vec<Drawn>,
    pub checks: Vec<Check>,
    pub notes: Vec<String>,
    pub credits: Vec<String>,
    /// An image model painted some of it.
    pub painted: bool,
    /// Type or found pictures lie over or around the painting.
    pub composite: bool,
    /// Pixels to the inch: its paper's, or those of the picture that it is an edit of.
    pub resolution: Option<f64>,
    pub layers: Vec<Layer>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Outcome {
    pub status: Status,
    pub deliveries: Vec<Delivery>,
    /// The request's requirements, each with its verdict.
    pub brief: Vec<Check>,
    pub facts: Vec<Fact>,
    pub missing: Vec<Missing>,
    pub credits: Vec<String>,
    pub message: Option<String>,
    pub halt: Option<Halt>,
}

impl Delivery {
    /// The figures that were set into its pixels.
    pub fn updated(&self) -> impl Iterator<Item = &Fact> {
        let latest_first =
            self.layers.iter().filter(|layer| layer.stands()).flat_map(|layer| &layer.facts).rev();
        latest_first.unique_by(|fact| (&fact.subject, &fact.label)).collect_vec().into_iter().rev()
    }

    /// The results that it shows anything of.
    pub fn results(&self) -> impl Iterator<Item = ResultId> {
        let of_layer = |layer: &Layer| {
            if let Change::Figures(id) = layer.change { layer.stands().then_some(id) } else { None }
        };
        self.drawn.iter().filter_map(|drawn| drawn.result).chain(self.layers.iter().filter_map(of_layer))
    }
}

impl Episode {
    /// The result of a run that has ended, or the best so far of one that has not.
    pub fn outcome(&self) -> Outcome {
        let so_far =
            || Ending { images: self.best_so_far(), halt: Some(Halt::Interrupted), ..Ending::default() };
        let ending = self.ending.clone().unwrap_or_else(so_far);
        let mut deliveries: Vec<Delivery> =
            ending.images.iter().flat_map(|&image| self.at_each_size(image)).collect();
        let whole = self.checks_of_the_set(&ending.images);
        deliveries.iter_mut().for_each(|delivery| delivery.checks.extend(whole.iter().cloned()));
        let carriers = ending
            .images
            .iter()
            .flat_map(|&image| self.carriers_in(image))
            .unique_by(|carrier| carrier.image)
            .collect_vec();
        let missing = carriers
            .iter()
            .flat_map(|carrier| carrier.missing.clone())
            .chain(ending.missing)
            .unique()
            .collect_vec();
        let brief = self.brief(&deliveries, &carriers);
        let checks = || deliveries.iter().flat_map(|delivery| &delivery.checks).chain(&brief);
        let status = if deliveries.is_empty() {
            Status::Failed
        } else if !missing.is_empty()
            || ending.halt.is_some()
            || checks().any(|c| c.failed() || c.checker_failed())
        {
            Status::Partial
        } else if checks().any(|check| check.verdict == Verdict::Unchecked) {
            Status::Unchecked
        } else {
            Status::Passed
        };
        Outcome {
            status,
            brief,
            facts: carriers
                .iter()
                .flat_map(|carrier| &carrier.facts)
                .chain(deliveries.iter().flat_map(Delivery::updated))
                .cloned()
                .collect(),
            missing,
            credits: deliveries.iter().flat_map(|delivery| delivery.credits.clone()).unique().collect_vec(),
            deliveries,
            message: ending.message,
            halt: ending.halt,
        }
    }

    /// The carriers whose facts a picture shows, those under an edit of it included.
    fn carriers_in(&self, image: ImageId) -> Vec<&Carrier> {
        let mut carriers: Vec<&Carrier> =
            self.parts(image).into_iter().filter_map(|part| self.carrier(part)).collect();
        if let Some(draft) = self
            .draft(image)
            .filter(|draft| (draft.job.region.is_some() || draft.is_retouch) && draft.pdf.is_none())
        {
            carriers.splice(0..0, draft.job.base.into_iter().flat_map(|base| self.carriers_in(base)));
        }
        carriers
    }

    fn checks_of_the_set(&self, images: &[ImageId]) -> Vec<Check> {
        let mut checks = Vec::new();
        if let Some(count) = self.settings.count {
            let fault = (images.len() != count).then(|| format!("{} were", images.len()));
            checks.push(Check::by(Checker::Code, format!("{count} pictures are delivered"), fault));
        }
        for size in &self.settings.more_sizes {
            let is_made =
                |image: &ImageId| self.resized.iter().any(|own| (own.of, own.size) == (*image, *size));
            let fault = (!images.iter().all(is_made)).then(|| "the run stopped before that".to_owned());
            checks.extend(fault.map(|fault| {
                Check::by(Checker::Code, format!("It is delivered at {size} too"), Some(fault))
            }));
        }
        let of_page = self.comic.iter().flat_map(|comic| &comic.checks).filter(|check| check.failed());
        checks.extend(
            of_page.map(|check| Check { text: format!("On one page: {}", check.text), ..check.clone() }),
        );
        for slot in self.plan.iter().filter(|slot| self.best(&slot.id).is_none()) {
            if self.settings.has_painter {
                let fault = Some("it was planned and never painted".to_owned());
                checks.push(Check::by(Checker::Code, format!("Slot \"{}\" has a picture", slot.id), fault));
            } else {
                checks.extend(
                    slot.checkpoints
                        .iter()
                        .map(|text| Check::unchecked(None, text, "only drafts are checked against a plan")),
                );
            }
        }
        checks
    }

    fn at_each_size(&self, image: ImageId) -> Vec<Delivery> {
        let first = self.delivery(image);
        let others = self.resized.iter().filter(|resized| resized.of == image).map(|resized| {
            let measured = format!("The picture is {}", first.size);
            let still_holds = |check: &&Check| {
                check.text != measured && resized.checks.iter().all(|own| own.text != check.text)
            };
            let checks = first.checks.iter().filter(still_holds).chain(&resized.checks).cloned().collect();
            Delivery {
                size: resized.size,
                resolution: resized.size.resolution(),
                blob: resized.blob.clone(),
                pdf: resized.pdf.clone(),
                checks,
                ..first.clone()
            }
        });
        std::iter::once(first.clone()).chain(others).collect()
    }

    /// A picture's pixels, with the paper that they were made for.
    fn size_of(&self, image: ImageId) -> Size {
        let picture = &self.evidence.pictures[image.index()];
        let own = self.carrier(image).and_then(|carrier| carrier.page.size.as_deref()?.parse().ok());
        let asked =
            own.or(self.settings.size).filter(|size: &Size| size.pair() == (picture.width, picture.height));
        asked.unwrap_or(Size::new(picture.width, picture.height))
    }

    fn delivery(&self, image: ImageId) -> Delivery {
        let picture = &self.evidence.pictures[image.index()];
        let (draft, carrier) = (self.draft(image), self.carrier(image));
        let mut checks = Vec::new();
        let mut notes = Vec::new();
        for part in self.parts(image) {
            if let Some(draft) = self.draft(part) {
                let prefix = if part == image { String::new() } else { format!("{}: ", draft.job.slot) };
                let named = |check: Check| Check { text: format!("{prefix}{}", check.text), ..check };
                checks.extend(self.checks_of(draft).into_iter().map(named));
                notes.extend(draft.notes.iter().map(|note| format!("{prefix}{note}")));
            } else if let Some(carrier) = self.carrier(part) {
                checks.extend(carrier.checks.iter().cloned());
            }
        }
        if let Some(size) = self.settings.size.filter(|size| size.pair() != (picture.width, picture.height)) {
            let fault = format!("it is {}x{}", picture.width, picture.height);
            checks.push(Check::by(Checker::Code, format!("The picture is {size}"), Some(fault)));
        }
        checks.extend(
            draft
                .and_then(|draft| draft.stack.as_ref())
                .map(|stack| stack.doubts(&checks))
                .unwrap_or_default(),
        );
        if checks.is_empty() {
            checks.push(Check::unchecked(None, crate::brief::SHOWS_IT, "it has no checkpoints"));
        }
        let (size, original) = (self.size_of(image), &self.evidence.pictures[self.original(image).index()]);
        let as_it_came = original.resolution.filter(|_| (original.width, original.height) == size.pair());
        let mut delivery = Delivery {
            image,
            slot: draft.map(|draft| draft.job.slot.clone()),
            size,
            resolution: size.resolution().or(as_it_came),
            layers: draft.and_then(|draft| draft.stack.clone()).map(|stack| stack.layers).unwrap_or_default(),
            alt: self.alt(image),
            blob: picture.blob.clone(),
            pdf: draft.map_or(carrier.map(|carrier| carrier.pdf.clone()), |draft| draft.pdf.clone()),
            drawn: self.carriers_in(image).into_iter().flat_map(|carrier| carrier.drawn.clone()).collect(),
            checks: checks.into_iter().unique().collect_vec(),
            notes,
            credits: Vec::new(),
            painted: self.is_painted(image),
            composite: draft.is_none_or(|draft| {
                draft.job.overlay.is_some() || draft.job.base.is_some() || draft.stack.is_some()
            }),
        };
        delivery.credits = self.credits(&delivery);
        delivery
    }

    /// A picture's parts, and every picture that one of them was painted from.
    pub fn made_from(&self, image: ImageId) -> Vec<ImageId> {
        let mut used = self.parts(image);
        let mut next = 0;
        while let Some(&part) = used.get(next) {
            let job = self.draft(part).map(|draft| &draft.job);
            let sources = job.into_iter().flat_map(|job| {
                job.references
                    .iter()
                    .map(|reference| reference.image)
                    .chain(job.place.iter().map(|own| own.image))
                    .chain(job.base)
            });
            let fresh: Vec<ImageId> =
                sources.flat_map(|source| self.parts(source)).filter(|id| !used.contains(id)).collect();
            used.extend(fresh);
            next += 1;
        }
        used
    }

    /// The sources of a picture's facts, and of the found pictures that it shows or was painted from.
    fn credits(&self, delivery: &Delivery) -> Vec<String> {
        let image = delivery.image;
        let facts =
            self.carriers_in(image).into_iter().flat_map(|carrier| &carrier.facts).flat_map(Fact::cited);
        let passages =
            facts.filter_map(|fact| self.evidence.passage(fact.source.parse::<PassageId>().ok()?).ok());
        let results = self
            .carriers_in(image)
            .into_iter()
            .flat_map(|carrier| carrier.page.results())
            .chain(delivery.results());
        let files =
            results.map(|id| &self.evidence.results[id.index()]).flat_map(
                |result| match &result.credits[..] {
                    [] => result.files.iter().map(|(file, _)| file.clone()).collect(),
                    credits => credits.to_vec(),
                },
            );
        let used = self.made_from(image);
        let pictures = used
            .iter()
            .map(|id| &self.evidence.pictures[id.index()])
            .filter(|p| p.kind == PictureKind::Found);
        passages
            .map(|passage| passage.origin.credit())
            .chain(files)
            .chain(pictures.map(|picture| picture.origin.credit()))
            .unique()
            .collect_vec()
    }
}
