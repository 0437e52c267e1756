//! Requests that need no facts: a scene, an edit, a set, or a change to an earlier run.

use std::sync::LazyLock;

use regex::Regex;
use veduta_core::action::{Call, Compose, Finish, Item, Job, Layout, Reference, SearchImages, Slot, Speech};
use veduta_core::episode::Episode;
use veduta_core::event::Revision;
use veduta_core::evidence::{ImageId, PictureKind};
use veduta_core::outcome::unique;
use veduta_core::settings::MAX_PICTURES;
use veduta_core::text::{clip, quoted, tokens};

use super::words::spelt_count;
use super::{calls, repair};
use crate::Run;
use crate::check::asks_transparency;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// "Panel 2:", "2." at the start of a line, "第二格：".
static PART: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?im)\b(?:panel|scene|frame|picture|image|slide|shot) [0-9]{1,2} ?[:.)]|^ *[0-9]{1,2}[.)、] |第[一二三四五六七八九十0-9]+[格幅张页][：:，]",
    )
});
static COUNTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b([a-z]+|[0-9]{1,2})[ -](?:(?:matching|consistent|different|separate) )?(panel|picture|image|variant|variation|version|scene|illustration|poster|option)s\b|\b([a-z]+|[0-9]{1,2})-(panel)\b|([二两三四五六七八九十]|[0-9]{1,2})([张幅格])",
    )
});

/// One picture of the set.
struct Part<'a> {
    /// What it alone shows. Empty where the request does not tell the pictures apart.
    own: &'a str,
    shared: &'a str,
}

fn parts(episode: &Episode) -> Vec<Part<'_>> {
    let request = episode.request.as_str();
    let marks: Vec<_> = PART.find_iter(request).collect();
    if marks.len() >= 2 && episode.settings.edit.is_none() {
        let ends = marks.iter().skip(1).map(regex::Match::start).chain([request.len()]);
        return marks
            .iter()
            .zip(ends)
            .take(MAX_PICTURES)
            .map(|(mark, end)| Part {
                own: request[mark.end()..end].trim(),
                shared: request[..marks[0].start()].trim(),
            })
            .collect();
    }
    let stated =
        COUNTED.captures_iter(request).filter(|_| episode.settings.edit.is_none()).find_map(|found| {
            let count = found.iter().skip(1).flatten().next()?.as_str();
            count.parse().ok().or_else(|| Some(spelt_count(&tokens(count))?.1))
        });
    (0..episode.settings.count.or(stated).unwrap_or(1).clamp(1, MAX_PICTURES))
        .map(|_| Part { own: "", shared: request })
        .collect()
}

fn mentions(text: &str, words: &[&str]) -> bool {
    let text = text.to_lowercase();
    words.iter().any(|word| text.contains(word))
}

fn is_story(request: &str) -> bool {
    mentions(request, &["panel", "comic", "storyboard", "story", "漫画", "分镜", "故事", "格"])
}

fn wording(text: &str) -> Vec<&str> {
    quoted(text).into_iter().map(|span| &text[span]).collect()
}

fn without_wording(text: &str) -> String {
    let mut scene = text.to_owned();
    quoted(text).into_iter().rev().for_each(|span| {
        scene.replace_range(
            scene.floor_char_boundary(span.start - 1)..scene.ceil_char_boundary(span.end + 1),
            "…",
        )
    });
    scene
}

/// A sign or a notice, which needs no painter.
pub fn is_only_wording(episode: &Episode) -> bool {
    let rest = without_wording(&episode.request);
    !wording(&episode.request).is_empty()
        && super::words::split(&rest, &[]).words.iter().filter(|word| word.is_open()).count() <= 2
}

/// The exact layer for a picture's quoted wording.
fn carrier_for(episode: &Episode, part: &Part) -> Option<Compose> {
    let lines = wording(if part.own.is_empty() { part.shared } else { part.own });
    let (first, rest) =
        lines.split_first().filter(|_| episode.settings.edit.is_none() && episode.assisted())?;
    if is_story(&episode.request) && !part.own.is_empty() {
        let speech = lines.iter().map(|text| Speech { text: (*text).to_owned(), at: None }).collect();
        return Some(Compose {
            layout: Some(Layout::Panels),
            items: vec![Item { speech, ..Item::default() }],
            ..Compose::default()
        });
    }
    let items =
        rest.iter().take(8).map(|line| Item { subject: (*line).to_owned(), ..Item::default() }).collect();
    Some(Compose { layout: Some(Layout::Poster), title: (*first).to_owned(), items, ..Compose::default() })
}

/// One claim for each sentence of the description, so that a repair knows what failed.
fn checkpoints(description: &str, is_edit: bool) -> Vec<String> {
    let scene = if is_edit { description.to_owned() } else { without_wording(description) };
    let sentences = scene
        .split(['。', '；', ';', '\n'])
        .flat_map(|part| part.split(". "))
        .map(|part| part.trim().trim_end_matches('.'));
    let sentences = sentences
        .filter(|sentence| {
            sentence.chars().filter(|c| c.is_alphabetic()).count() > 1 && !asks_transparency(sentence)
                || scene.len() < 2
        })
        .take(5);
    let lead = if is_edit { "This edit has been made" } else { "The picture fits this description" };
    // In an edit, the last wording is the new one: change "2023" to "2024".
    let exact = wording(description).into_iter().skip(if is_edit {
        wording(description).len().saturating_sub(1)
    } else {
        0
    });
    let removes = is_edit && mentions(description, &["remove", "erase", "delete", "去掉", "删除"]);
    let claims = sentences.map(|sentence| {
        format!("{lead}: {}", clip(sentence, 400).replace(['"', '“', '”', '‘', '\'', '「'], ""))
    });
    let mut all: Vec<String> =
        claims.chain(exact.filter(|_| !removes).map(|text| format!("The text reads “{text}”"))).collect();
    all.extend(asks_transparency(description).then(|| "It has a transparent background".to_owned()));
    if all.is_empty() {
        all.push(format!("{lead}: {}", clip(&without_wording(description), 400)));
    }
    unique(all)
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

fn slot(episode: &Episode, index: usize, count: usize, part: &Part, overlay: Option<ImageId>) -> (Slot, Job) {
    let is_edit = episode.settings.edit.is_some();
    let follows = index > 0
        && !is_edit
        && (is_story(&episode.request)
            || !part.own.is_empty()
            || mentions(
                &episode.request,
                &["matching", "consistent", "same ", "series", "set of", "一组", "一套", "系列", "统一"],
            ));
    let mut checks = checkpoints(if part.own.is_empty() { part.shared } else { part.own }, is_edit);
    if count > 1 && part.own.is_empty() {
        checks.iter_mut().for_each(|check| {
            *check = check.replace("fits this description", "could be one picture of a set described so")
        });
    }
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
    let present = unique(cast).into_iter().filter(|name| part.own.is_empty() || part.own.contains(*name));
    checks.extend(present.map(|name| {
        format!("It is true to the reference for {name}, apart from any change that is asked for")
    }));
    let description = [part.shared, part.own].join("\n").trim().to_owned();
    let mut prompt = if overlay.is_some() { without_wording(&description) } else { description };
    if count > 1 {
        prompt +=
            &format!("\nPaint only picture {} of the {count}, as one scene that fills the frame.", index + 1);
    }
    let id = (index + 1).to_string();
    let goal = clip(if part.own.is_empty() { part.shared } else { part.own }, 120);
    let slot = Slot {
        id: id.clone(),
        goal,
        after: follows.then(|| "1".to_owned()).into_iter().collect(),
        checkpoints: checks,
        size: None,
    };
    (
        slot,
        Job {
            slot: id,
            prompt,
            references: references(episode),
            base: episode.edited(),
            region: None,
            overlay,
        },
    )
}

/// The earlier plan, with the follow-up applied to the latest picture of each slot that it concerns.
fn revised(episode: &Episode, revision: &Revision) -> Vec<(Slot, Job)> {
    static NUMBERED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)\b(?:panel|scene|frame|picture|image|slide) ([0-9]{1,2})\b|第([0-9]{1,2})[格幅张页]")
    });
    let request = &episode.request;
    let numbered: Vec<usize> = NUMBERED
        .captures_iter(request)
        .filter_map(|found| found.get(1).or(found.get(2))?.as_str().parse().ok())
        .collect();
    let redo = mentions(request, &["redo", "repaint", "try again", "regenerate", "重画", "重做", "重新"]);
    let is_bare_redo = redo
        && super::words::split(&NUMBERED.replace_all(request, ""), &[])
            .words
            .iter()
            .filter(|word| word.is_open())
            .count()
            <= 2;
    let new_inputs: Vec<Reference> = episode
        .inputs()
        .into_iter()
        .filter(|input| revision.pictures.iter().all(|old| input > old))
        .map(|image| Reference { image, role: None })
        .collect();
    let change = |(index, slot): (usize, &Slot)| {
        let is_meant = revision
            .only
            .as_ref()
            .map_or(numbered.is_empty() || numbered.contains(&(index + 1)), |only| *only == slot.id);
        let Some(latest) = episode.inherited_draft(&slot.id).filter(|_| is_meant) else {
            return (slot.clone(), Job::default());
        };
        let mut slot = slot.clone();
        if redo {
            let first =
                episode.drafts.iter().find(|draft| draft.job.slot == slot.id).unwrap_or(latest).job.clone();
            let references = first
                .references
                .into_iter()
                .filter(|reference| episode.draft(reference.image).is_none())
                .chain(new_inputs.clone())
                .collect();
            slot.checkpoints.extend(checkpoints(request, true).into_iter().filter(|_| !is_bare_redo));
            return (
                slot,
                Job {
                    prompt: if is_bare_redo { first.prompt } else { format!("{}\n{request}", first.prompt) },
                    references,
                    ..first
                },
            );
        }
        // What the first request said may be just what is now to change, so only the exact wording is still held to.
        slot.checkpoints.retain(|checkpoint| latest.pdf.is_some() && checkpoint.contains('“'));
        slot.checkpoints.extend(checkpoints(request, true));
        slot.after.clear();
        let job = Job {
            slot: slot.id.clone(),
            prompt: request.clone(),
            base: Some(latest.image),
            references: new_inputs.clone(),
            ..Job::default()
        };
        (slot, job)
    };
    revision.plan.iter().enumerate().map(change).collect()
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
    unique(titles).into_iter().take(4).collect()
}

pub async fn next(run: &Run) -> Call {
    let episode = &run.episode;
    let deliver = |images| Finish { images, ..Finish::default() }.into();
    if let Some(revision) = episode.revision.as_ref().filter(|revision| !revision.plan.is_empty()) {
        return repair::next(episode, &revised(episode, revision)).map_or_else(|call| *call, deliver);
    }
    let queries = named_subjects(run).await;
    if !queries.is_empty() && calls(episode, "search_images") == 0 && episode.settings.has_painter {
        return SearchImages { queries }.into();
    }
    let parts = parts(episode);
    let mut slots = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        let overlay = match carrier_for(episode, part) {
            Some(spec) => match episode.carriers.iter().rfind(|carrier| carrier.spec == spec) {
                Some(carrier) => Some(carrier.image),
                None => return spec.into(),
            },
            None => None,
        };
        slots.push(slot(episode, index, parts.len(), part, overlay));
    }
    if !episode.settings.has_painter {
        return deliver(slots.iter().filter_map(|(_, job)| job.overlay).collect());
    }
    repair::next(episode, &slots).map_or_else(|call| *call, deliver)
}
