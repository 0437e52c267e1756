//! Requests that need no facts: a scene, an edit, a set, or a change to an earlier run.

use std::cmp::Ordering;

use itertools::Itertools;
use veduta_core::action::{
    Call, Compose, Finish, Item, Job, Layout, Placement, Reference, Retouch, SearchImages, Slot, Speech,
    Variant,
};
use veduta_core::brief::Demand;
use veduta_core::episode::Episode;
use veduta_core::evidence::{ImageId, PictureKind};
use veduta_core::settings::MAX_PICTURES;
use veduta_core::text::clip;
use veduta_reader::Demands;
use veduta_reader::checkpoint::{asks_transparency, without_transparency};
use veduta_reader::scene::{self, Line, Says, Scene, without_wording, wording};

use super::{calls, exact, locked, repair, revising};
use crate::{Failure, Run, layers};

const CUTOUT: &str = "The main subject of the reference picture alone, with any lettering on it unchanged, on a transparent background";

/// One picture of the set.
#[derive(Default)]
pub(super) struct Part<'a> {
    /// What it alone shows. Empty where the request does not tell the pictures apart.
    pub own: &'a str,
    pub shared: &'a str,
    /// Its share of the dialogue that the request gives for the story as a whole.
    pub dealt: Vec<Line<'a>>,
}

impl<'a> Part<'a> {
    /// Its quotations, without a set's title.
    fn lines(&self, is_story: bool) -> Vec<Line<'a>> {
        let own = if self.own.is_empty() && !is_story { self.shared } else { self.own };
        [scene::lines(own), self.dealt.clone()].concat()
    }
}

fn read<'a>(episode: &Episode, request: &'a str) -> Scene<'a> {
    let is_free = episode.settings.edit.is_none() && episode.settings.count.is_none();
    Scene::read(request, |last| is_free && asks_transparency(last))
}

fn parts<'a>(episode: &'a Episode, scene: &Scene<'a>) -> Vec<Part<'a>> {
    let is_edit = episode.settings.edit.is_some();
    let count =
        episode.settings.count.or(scene.count.filter(|_| !is_edit)).unwrap_or(1).clamp(1, MAX_PICTURES);
    let owns = if scene.panels.is_empty() || is_edit { vec![""; count] } else { scene.panels.clone() };
    let shared = if is_edit { &episode.request } else { scene.shared };
    let mut parts = owns.into_iter().map(|own| Part { own, shared, dealt: Vec::new() }).collect_vec();
    if is_story(episode) {
        let (title, count) = (set_title(shared), parts.len());
        let spoken = scene::lines(shared)
            .into_iter()
            .filter(|line| Some(line.text) != title.as_deref() && (line.is_spoken || scene.panels.is_empty()))
            .collect_vec();
        // In the order given, and as evenly as they go.
        let lines = spoken.len();
        spoken.into_iter().enumerate().for_each(|(at, line)| parts[at * count / lines].dealt.push(line));
    }
    parts
}

fn is_story(episode: &Episode) -> bool {
    let scene = read(episode, episode.requests()[0]);
    episode.settings.edit.is_none()
        && scene.is_story
        && scene.panels.len().max(episode.settings.count.or(scene.count).unwrap_or(1)) > 1
}

/// A sign or a notice, which needs no painter.
pub fn is_only_wording(episode: &Episode) -> bool {
    !wording(&episode.request).is_empty()
        && Demands::of(&episode.request).notes.is_empty()
        && scene::content_words(&episode.request) <= 2
}

/// Its only wording is a title, which a page of data may have too.
pub fn is_only_titled(episode: &Episode) -> bool {
    let Demands { title, subtitle, .. } = Demands::of(&episode.request);
    wording(&episode.request).len() == title.iter().chain(&subtitle).count()
}

/// The title that a request gives in so many words, or else a lone quotation that nobody says and that names nobody.
fn set_title(shared: &str) -> Option<String> {
    let lone = scene::lines(shared)
        .into_iter()
        .exactly_one()
        .ok()
        .filter(|line| !line.is_spoken && scene::is_heading(shared, line.text));
    Demands::of(shared).title.or(lone.map(|line| line.text.to_owned()))
}

/// The exact layer for a picture's quoted wording. A set's title heads its first picture.
fn carrier_for(episode: &Episode, part: &Part, index: usize, locked: &[ImageId]) -> Option<Compose> {
    let is_story = is_story(episode);
    let is_whole = part.own.is_empty() && !is_story;
    let title =
        if is_whole { Demands::of(part.shared).title } else { set_title(part.shared).filter(|_| index == 0) };
    let mut lines = part.lines(is_story);
    lines.retain(|line| Some(line.text) != title.as_deref());
    (episode.settings.edit.is_none() && episode.assisted() && (title.is_some() || !lines.is_empty()))
        .then_some(())?;
    if is_story
        || episode.settings.has_painter && !lines.is_empty() && lines.iter().all(|line| line.is_spoken)
    {
        let (told, lines): (Vec<_>, Vec<_>) = lines
            .into_iter()
            .partition(|line| line.speaker.is_some_and(|name| scene::says(Says::Narrator, name)));
        let caption = told.first().map(|_| told.iter().map(|line| line.text).join(" "));
        let speech = lines
            .iter()
            .map(|line| Speech {
                text: line.text.to_owned(),
                speaker: line.speaker.map(str::to_owned),
                at: None,
            })
            .collect();
        return Some(Compose {
            title: title.unwrap_or_default(),
            layout: Some(Layout::Panels),
            items: vec![Item { speech, caption, ..Item::default() }],
            ..Compose::default()
        });
    }
    let title = title.unwrap_or_else(|| lines.remove(0).text.to_owned());
    // With no painting to stand in, the user's photos go on the page.
    let logo = episode.logo().filter(|_| episode.settings.brief.iter().any(|own| own.demand == Demand::Logo));
    let is_photo = |image: &ImageId| locked.contains(image) || Some(*image) != logo;
    let photos =
        episode.inputs().into_iter().filter(|image| !episode.settings.has_painter && is_photo(image));
    let photos = photos.map(|image| Item { image: Some(image), ..Item::default() });
    let items = photos
        .chain(lines.iter().map(|line| Item { subject: line.text.to_owned(), ..Item::default() }))
        .collect();
    let Demands { theme, mut options, .. } = Demands::of(part.shared);
    options.retain(|option| *option == Variant::Vertical);
    Some(Compose { layout: Some(Layout::Poster), title, items, theme, options, ..Compose::default() })
}

/// One claim for each sentence of the description, so that a repair knows what failed.
pub(super) fn checkpoints(description: &str, is_edit: bool) -> Vec<String> {
    let scene = if is_edit { description.to_owned() } else { without_wording(description) };
    let scene = without_transparency(&scene);
    let sentences = scene
        .split(['。', '；', ';', '\n'])
        .flat_map(|part| part.split(". "))
        .map(|part| part.trim().trim_end_matches(['.', ',', ' ']));
    let sentences: Vec<&str> = sentences.filter(|sentence| sentence.contains(char::is_alphabetic)).collect();
    // Each claim is a paid question, so a long description is asked about in groups.
    let sentences = sentences.chunks(sentences.len().div_ceil(8).max(1)).map(|group| group.join(". "));
    let lead = if is_edit { "This edit has been made" } else { "The picture fits this description" };
    // In an edit, the last wording is the new one: change "2023" to "2024".
    let exact = wording(description).into_iter().skip(if is_edit {
        wording(description).len().saturating_sub(1)
    } else {
        0
    });
    let removes = is_edit && scene::removes(description);
    let claims = sentences
        .map(|sentence| format!("{lead}: {}", sentence.replace(['"', '“', '”', '‘', '\'', '「'], "")));
    let mut all: Vec<String> =
        claims.chain(exact.filter(|_| !removes).map(|text| format!("The text reads “{text}”"))).collect();
    all.extend(asks_transparency(description).then(|| "It has a transparent background".to_owned()));
    if all.is_empty() {
        all.push(format!("{lead}: {}", clip(&without_wording(description), 400)));
    }
    all.into_iter().unique().collect_vec()
}

/// A claim about one panel, such as "she loses her coat in panel 4", as it holds for panel `number`.
fn timed(claim: &str, number: usize) -> Option<String> {
    let (_, event) = claim.split_once(": ")?;
    let (at, event) = scene::event(event)?;
    let lead = match number.cmp(&at) {
        Ordering::Less => "This has not happened yet",
        Ordering::Equal => "This is happening",
        Ordering::Greater => "The picture agrees with this having already happened",
    };
    Some(format!("{lead}: {event}"))
}

fn references(episode: &Episode) -> Vec<Reference> {
    let inputs = episode.inputs().into_iter().skip(usize::from(episode.settings.edit.is_some()));
    let is_first_found = |(id, picture): &(ImageId, &veduta_core::evidence::Picture)| {
        picture.kind == PictureKind::Found
            && episode.evidence.pictures[..id.index()]
                .iter()
                .all(|earlier| earlier.subject != picture.subject)
    };
    let found = episode.evidence.pictures_with_ids().filter(is_first_found).map(|(id, _)| id);
    inputs.chain(found).map(|image| Reference { image, role: None }).collect()
}

/// The carrier of a `compose` call, or the call if it is still to be made.
pub(super) fn composed(episode: &Episode, spec: Compose) -> Result<ImageId, Box<Call>> {
    episode
        .carriers
        .iter()
        .rfind(|carrier| carrier.page.call() == spec)
        .map(|carrier| carrier.image)
        .ok_or_else(|| Box::new(spec.into()))
}

pub(super) fn slot(
    episode: &Episode,
    index: usize,
    count: usize,
    part: &Part,
    locked: &[ImageId],
) -> Result<(Slot, Job), Box<Call>> {
    let overlay =
        carrier_for(episode, part, index, locked).map(|spec| composed(episode, spec)).transpose()?;
    let is_edit = episode.settings.edit.is_some();
    let (is_cutout, scene) = (part.own == CUTOUT, read(episode, &episode.request));
    // A page places the user's logo itself.
    let on_page = episode
        .logo()
        .filter(|_| overlay.is_some() && episode.settings.brief.iter().any(|own| own.demand == Demand::Logo));
    let place = locked
        .iter()
        .filter(|image| Some(**image) != on_page && !is_cutout)
        .map(|image| Placement { image: *image, region: None })
        .collect_vec();
    let is_locked = !place.is_empty();
    let follows = index > 0
        && !is_edit
        && (!is_cutout || episode.inputs().is_empty())
        && (is_locked || scene.is_story || scene.is_set || !part.own.is_empty());
    let mut checks = checkpoints(if part.own.is_empty() { part.shared } else { part.own }, is_edit);
    checks.retain(|check| !is_locked || !scene::locks(check));
    let lines = part.lines(is_story(episode));
    if is_story(episode) {
        checks.retain(|check| !check.contains('“'));
        checks.extend(lines.iter().map(|line| format!("The text reads “{}”", line.text)));
    }
    let mut events: Vec<String> = Vec::new();
    if count > 1 && part.own.is_empty() {
        checks.retain(|check| !scene::refers_to_dialogue(check));
        for check in &mut checks {
            let event = timed(check, index + 1);
            events.extend(event.clone());
            *check = event.unwrap_or_else(|| {
                check.replace("fits this description", "could be one picture of a set described so")
            });
        }
    }
    let shared = without_wording(part.shared);
    if !part.own.is_empty() && scene::content_words(part.shared) > 0 {
        checks.push(format!("The picture could be one of a set described so: {shared}"));
    }
    let title = set_title(part.shared).filter(|_| index == 0 && (!part.own.is_empty() || is_story(episode)));
    checks.extend(title.map(|title| format!("The text reads “{title}”")));
    if follows {
        checks.extend(
            [
                "Any recurring character is the same one as in the earlier picture",
                "The style matches the earlier picture",
            ]
            .map(str::to_owned),
        );
    }
    let cast = episode
        .inputs()
        .into_iter()
        .filter_map(|input| episode.evidence.pictures[input.index()].subject.first());
    let present = cast.unique().filter(|name| part.own.is_empty() || part.own.contains(*name));
    checks.extend(present.map(|name| {
        format!("It is true to the reference for {name}, apart from any change that is asked for")
    }));
    let description = [part.shared, part.own].join("\n").trim().to_owned();
    let mut prompt = if overlay.is_some() || is_story(episode) && episode.assisted() {
        without_wording(&description)
    } else {
        description
    };
    if count > 1 && !is_cutout {
        prompt +=
            &format!("\nPaint only picture {} of the {count}, as one scene that fills the frame.", index + 1);
    }
    // Bubbles are set in the order of their lines.
    let speakers = lines.iter().filter_map(|line| line.speaker).unique().collect_vec();
    if speakers.len() > 1 && overlay.is_some() {
        prompt += &format!("\nFrom left to right: {}.", speakers.join(", "));
    }
    prompt.extend(events.iter().map(|event| format!("\n{event}.")));
    let id = (index + 1).to_string();
    let goal = clip(if part.own.is_empty() { part.shared } else { part.own }, 120);
    let slot = Slot {
        id: id.clone(),
        goal,
        after: follows.then(|| "1".to_owned()).into_iter().collect(),
        checkpoints: checks.into_iter().unique().collect_vec(),
        size: None,
    };
    Ok((
        slot,
        Job {
            slot: id,
            prompt,
            references: references(episode)
                .into_iter()
                .filter(|own| is_cutout || !locked.contains(&own.image))
                .collect(),
            base: episode.edited(),
            region: None,
            overlay,
            place,
            layer: None,
        },
    ))
}

/// The library's subjects that a scene names, whose real look the painter should have.
async fn named_subjects(run: &Run) -> Vec<String> {
    let mut titles = Vec::new();
    for catalog in run
        .harness
        .sources
        .iter()
        .filter_map(|source| source.catalog())
        .filter(|catalog| !catalog.is_open_ended())
    {
        titles.extend(
            catalog
                .names_in(&run.episode.request)
                .await
                .unwrap_or_default()
                .into_iter()
                .map(|named| named.title),
        );
    }
    titles.into_iter().unique().take(4).collect()
}

pub async fn next(run: &Run) -> Result<Call, Failure> {
    let (episode, locked) = (&run.episode, locked::pictures(run).await?);
    let wants_cutout = episode.revision.is_none() && read(episode, &episode.request).further.is_some();
    let cutout = match locked.first().filter(|_| wants_cutout) {
        Some(photo) => layers::cut_out(run, *photo).await?.map(|_| *photo),
        None => None,
    };
    Ok(painted(run, &locked, cutout).await.unwrap_or_else(|call| *call))
}

/// `cutout` is a photo that is also to be delivered by itself, with no ground.
async fn painted(run: &Run, locked: &[ImageId], cutout: Option<ImageId>) -> Result<Call, Box<Call>> {
    let episode = &run.episode;
    let lacks_dialogue = scene::refers_to_dialogue(&episode.request) && wording(&episode.request).is_empty();
    let message = lacks_dialogue
        .then_some("The request holds no dialogue. Give it in quotes, as in: Panel 1: Mara says \"Hello\".");
    let deliver = |images| Finish { images, message: message.map(str::to_owned), ..Finish::default() }.into();
    let earlier = revising::delivered(episode);
    if let Some(revision) = episode.revision.as_ref().filter(|_| !earlier.is_empty()) {
        let slots = revising::slots(run, revision, locked).await?;
        let drafts = repair::next(episode, &slots)?;
        if revision.pictures.iter().all(|image| episode.draft(*image).is_some()) {
            return Ok(deliver(drafts));
        }
        let made = earlier
            .iter()
            .filter_map(|old| Some((old.image, episode.best(&old.job.slot)?.image)))
            .collect_vec();
        let added = drafts.into_iter().filter(|draft| made.iter().all(|(_, new)| new != draft));
        return Ok(deliver(
            revising::with_new(episode, &revision.pictures, &made)?.into_iter().chain(added).collect(),
        ));
    }
    let scene = read(episode, &episode.request);
    if let Some(file) = scene.attached.first().filter(|_| episode.inputs().is_empty()) {
        return Ok(super::give_up(format!(
            "The request names {file}, which was not given; add it with -i {file}."
        )));
    }
    let queries = named_subjects(run).await;
    if !queries.is_empty() && calls(episode, "search_images") == 0 && episode.settings.has_painter {
        return Ok(SearchImages { queries }.into());
    }
    let mut parts = parts(episode, &scene);
    let count = parts.len();
    parts.extend(scene.further.filter(|_| cutout.is_none()).map(|_| Part { own: CUTOUT, ..Part::default() }));
    let slots: Vec<_> = parts
        .iter()
        .enumerate()
        .map(|(index, part)| slot(episode, index, count, part, locked))
        .collect::<Result<_, _>>()?;
    // One picture that cannot be lettered spoils the set, so none is paid for.
    let pages = slots
        .iter()
        .filter_map(|(_, job)| episode.carrier(job.overlay?))
        .filter(|_| episode.settings.has_painter);
    if let Some(check) =
        pages.flat_map(|page| &page.checks).find(|check| check.failed() && check.text == crate::press::GLYPHS)
    {
        return Ok(super::give_up(format!("nothing was painted, because {}", check.detail)));
    }
    let mut images = match episode.settings.has_painter {
        true => repair::next(episode, &slots)?,
        false => slots.iter().filter_map(|(_, job)| job.overlay).collect(),
    };
    images.extend(
        cutout
            .map(|photo| exact::retouched(episode, Retouch { cut_out: Some(true), ..Retouch::of(photo) }))
            .transpose()?,
    );
    Ok(deliver(images))
}
