//! From a job to the request that the painter gets.

use std::hash::{DefaultHasher, Hash, Hasher};

use veduta_core::action::{Job, Layout, Placement, Slot};
use veduta_core::episode::Episode;
use veduta_core::evidence::ImageId;
use veduta_core::layer::Change;
use veduta_core::settings::{Scope, Size};
use veduta_core::work::{Check, Checker};
use veduta_models::paint::{Abilities, Painter, Request};
use veduta_reader::checkpoint::Checkpoint;
use veduta_reader::scene;

use super::composite::Made;
use super::edit::Edit;
use super::footing::Footing;
use super::{references, scope};
use crate::check::{self, Subject};
use crate::{Failure, Run, in_background};

pub struct Prepared {
    pub job: Job,
    pub slot: Slot,
    pub request: Request,
    /// The size of the picture to deliver.
    pub size: (u32, u32),
    pub edit: Option<Edit>,
    /// The layers that it goes among, where it is not a slot's first painting.
    pub footing: Option<Footing>,
    /// A carrier among the references, which the painter is to draw again.
    pub redrawn: Option<ImageId>,
    /// Words on reference sheets, which must not turn up in the painting.
    pub sheet_captions: Vec<String>,
    /// Set where a reference found no room. No repair can mend that, so it is not a failed check.
    pub left_out: Option<Check>,
    /// What the painter was known to take when the request was made.
    pub abilities: Abilities,
    pub notes: Vec<String>,
}

impl Prepared {
    pub fn subject<'a>(&'a self, made: &'a Made) -> Subject<'a> {
        let (layers, made) = (made.stack.iter().flat_map(|stack| stack.standing()), &made.finished);
        let placed = layers.filter_map(|layer| {
            if let Change::Placed(image, _) = layer.change { Some((image, layer.region()?)) } else { None }
        });
        Subject {
            placed: placed.collect(),
            slot: &self.slot,
            job: &self.job,
            pixels: &made.pixels,
            under_words: made.under_words.as_ref(),
            text_layer: made.text_layer.as_deref(),
            redrawn: self.redrawn,
            sheet_captions: &self.sheet_captions,
            measured: &made.checks,
        }
    }
}

/// What the harness changes about a job in assisted mode, each with a note.
fn steer(episode: &Episode, job: &mut Job, notes: &mut Vec<String>) {
    let locked = job
        .references
        .extract_if(.., |reference| episode.evidence.pictures[reference.image.index()].is_locked);
    let locked: Vec<ImageId> = locked
        .map(|reference| reference.image)
        .filter(|image| job.place.iter().all(|own| own.image != *image))
        .collect();
    notes.extend(
        locked
            .iter()
            .map(|image| format!("{image} is locked, so it is set from its own pixels and not painted")),
    );
    job.place.extend(locked.into_iter().map(|image| Placement { image, region: None }));
    let is_last = !episode.plan.iter().any(|other| other.after.contains(&job.slot));
    if job.base.is_none()
        && episode.settings.edit.as_ref().is_some_and(|scope| is_last || *scope != Scope::Open)
    {
        job.base = episode.inherited_draft(&job.slot).map(|draft| draft.image).or(episode.edited());
    }
    let Some(named) =
        job.base.and_then(|base| episode.draft(base)).filter(|draft| draft.job.slot == job.slot)
    else {
        return;
    };
    let cleanest = episode.draft(episode.or_better(named.image)).unwrap_or(named);
    if cleanest.image != named.image {
        notes.push(format!("it starts from {}, which has fewer faults than {}", cleanest.image, named.image));
        job.base = Some(cleanest.image);
    }
    // A repair works on the painting under the words, which are then set on it again.
    if cleanest.pdf.is_some() {
        job.overlay = job.overlay.or(cleanest.job.overlay);
    }
}

/// The same for the same run, slot and attempt, so that a resumed or grouped run draws the same noise.
fn seed(episode: &Episode, slot: &str) -> u32 {
    let mut hasher = DefaultHasher::new();
    // Another try in a revision draws other noise, even under the same `--seed`.
    episode.revision.iter().for_each(|_| episode.step().hash(&mut hasher));
    (
        episode.settings.seed,
        episode.plan.iter().position(|planned| planned.id == slot),
        episode.drafts_of(slot).count(),
    )
        .hash(&mut hasher);
    (hasher.finish() >> 33) as u32
}

pub async fn prepare(run: &Run, painter: &dyn Painter, mut job: Job) -> Result<Prepared, Failure> {
    let (episode, abilities) = (&run.episode, painter.abilities());
    let slot = episode.slot(&job.slot).cloned().unwrap_or_default();
    let mut notes = Vec::new();
    if episode.assisted() {
        steer(episode, &mut job, &mut notes);
    }
    if job.base.is_some() && !job.only_retypesets() && abilities.references == 0 {
        return Err(format!("slot `{}`: this painter takes no pictures, so it cannot edit; paint the slot anew, without `base`", job.slot).into());
    }
    let carriers = job
        .references
        .iter()
        .map(|reference| reference.image)
        .chain(job.overlay)
        .filter_map(|image| episode.carrier(image));
    if let Some(check) = carriers
        .flat_map(|carrier| &carrier.checks)
        .find(|check| check.failed() && check.text == crate::press::GLYPHS)
    {
        return Err(format!("nothing was painted, because {}", check.detail).into());
    }
    // Words in an overlay are exact, and the painter is told to paint none but those in its prompt.
    let page = job.overlay.and_then(|image| episode.carrier(image));
    let is_set = |wanted: &&str| page.is_none_or(|page| check::is_typeset(&page.text, wanted));
    let unset: Vec<&str> =
        check::required_wording(&slot).into_iter().filter(|wanted| !is_set(wanted)).collect();
    let is_from_words = job.references.is_empty()
        && job.place.is_empty()
        && job.base.is_none_or(|base| episode.draft(episode.original(base)).is_some());
    if let Some(wanted) =
        unset.iter().find(|wanted| is_from_words && !job.prompt.contains(**wanted) && !job.only_retypesets())
    {
        return Err(format!("nothing was painted, because slot `{}` needs the words \"{wanted}\" and its overlay lacks them; compose that again", job.slot).into());
    }
    let size_of = |image| episode.evidence.picture(image).map(|picture| (picture.width, picture.height));
    let asked =
        slot.size.as_deref().map(str::parse::<Size>).transpose()?.or(episode.settings.size).map(Size::pair);
    let mut request = Request {
        seed: seed(episode, &job.slot),
        transparent: slot.checkpoints.iter().any(|text| Checkpoint::read(text).is_transparent),
        ..Request::default()
    };
    let mut prompt = vec![job.prompt.trim().to_owned()];

    let (size, edit, footing) = if let Some(base) = job.base {
        let (source, mask, footing) = scope::of(run, &mut job, base, &mut notes).await?;
        let size =
            asked.or(size_of(base).ok().filter(|_| job.overlay.is_some())).unwrap_or(source.dimensions());
        let (known, keeps_transparency) =
            (abilities.clone(), request.transparent || !scene::names_background(&job.prompt));
        let (edit, shown) = in_background(move || Edit::new(source, mask, &known, keeps_transparency)).await;
        prompt.extend(Some(shown.prompt.clone()).filter(|place| !place.is_empty()));
        request =
            Request { seed: request.seed, transparent: request.transparent || shown.transparent, ..shown };
        (size, Some(edit), footing)
    } else {
        let size = job.overlay.map(size_of).transpose()?.or(asked).unwrap_or(Size::DEFAULT.pair());
        request.size = abilities.sizes.nearest(size);
        (size, None, Footing::of(episode, &job, false))
    };

    let sent =
        references::gather(run, &job, abilities.references.saturating_sub(request.images.len()), &mut notes)
            .await?;
    if !sent.images.is_empty() {
        let roles = request.is_edit.then(|| "the picture to edit".to_owned()).into_iter().chain(sent.roles);
        prompt.push(
            roles
                .zip(1..)
                .map(|(role, number)| format!("Image {number}: {role}."))
                .collect::<Vec<_>>()
                .join(" "),
        );
    }
    request.images.extend(sent.images);
    if job.overlay.is_some() {
        let besides = if unset.is_empty() && job.references.is_empty() {
            ""
        } else {
            " beyond what is asked for or on a reference"
        };
        prompt.push(format!(
            "Paint no text, letters, numbers or logos{besides}: exact wording is set on top afterwards."
        ));
    }
    if !job.place.is_empty() {
        prompt.push("Paint only the setting, with no product or logo, and leave clear room for one: its photo is set there afterwards.".into());
    }
    if let Some(carrier) = job.overlay.and_then(|image| episode.carrier(image)).filter(|_| job.base.is_none())
    {
        prompt.extend(crate::press::room_for_art(&run.press().sheet(&carrier.sheet)?, size));
    }
    request.prompt = prompt.join("\n\n");
    let is_design =
        |image: &ImageId| episode.carrier(*image).is_some_and(|carrier| !carrier.page.has(Layout::Sheet));
    let redrawn = job.references.iter().map(|reference| reference.image).find(is_design);
    let redrawn = redrawn
        .or_else(|| episode.draft(job.base?).filter(|draft| draft.job.overlay.is_none())?.carrier)
        .filter(|_| job.overlay.is_none());
    let left_out = sent
        .left_out
        .filter(|_| episode.assisted())
        .map(|why| Check::unchecked(Some(Checker::Code), "The painter sees every reference", why));
    Ok(Prepared {
        job,
        slot,
        request,
        size,
        edit,
        footing,
        redrawn,
        sheet_captions: sent.captions,
        left_out,
        abilities,
        notes,
    })
}
