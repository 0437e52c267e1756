//! Requests that need no facts: a scene, an edit, a set, or a change to an earlier run.

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::Regex;
use veduta_core::action::{Call, Compose, Finish, Item, Job, Layout, Reference, SearchImages, Slot, Speech};
use veduta_core::episode::Episode;

use veduta_core::evidence::{ImageId, PictureKind};
use veduta_core::settings::MAX_PICTURES;
use veduta_core::text::{clip, quoted, tokens};
use veduta_core::unique;

use super::words::spelt_count;
use super::{calls, repair};
use crate::Run;
use crate::check::{asks_transparency, without_transparency};

pub(super) fn pattern(source: &str) -> Regex {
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

/// "The label must not change", "罐子上的字不能变".
static LOCKED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:lettering|label|logo|packaging) (?:must not|cannot|can't) change|(?:字|包装|商标)不[能要许][变改]",
    )
});
static DURING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\bin (?:panel|scene|frame) ([0-9]{1,2})\b|在?第([0-9]{1,2})格[里中]?"));
/// A picture's file name in brackets: "Mara (mara.png)".
static ATTACHED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)[(（]([\w-]+\.(?:png|jpe?g|webp|heic))"));
const CUTOUT: &str = "The main subject of the reference picture alone, with any lettering on it unchanged, on a transparent background";

/// One picture of the set.
pub(super) struct Part<'a> {
    /// What it alone shows. Empty where the request does not tell the pictures apart.
    pub own: &'a str,
    pub shared: &'a str,
}

/// Where the last sentence starts, if it asks for one more picture with a transparent background.
fn cutout_at(episode: &Episode) -> Option<usize> {
    let request = episode.request.trim_end_matches(['.', '。', ' ', '\n']);
    let start = request.rfind(". ").map(|at| at + 2).max(request.rfind('。').map(|at| at + "。".len()))?;
    let last = &request[start..];
    let is_further = mentions(last, &["another", "one more", "an extra", "再给", "再来", "再做", "再出"]);
    let is_free = episode.settings.edit.is_none() && episode.settings.count.is_none();
    (is_further && is_free && asks_transparency(last)).then_some(start)
}

fn parts<'a>(episode: &Episode, request: &'a str) -> Vec<Part<'a>> {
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

pub(super) fn mentions(text: &str, words: &[&str]) -> bool {
    let text = text.to_lowercase();
    words.iter().any(|word| text.contains(word))
}

fn is_story(request: &str) -> bool {
    // A price and a style are spelt with the character for a panel.
    let request = request.replace("价格", " ").replace("风格", " ").replace("表格", " ");
    mentions(&request, &["panel", "comic", "storyboard", "story", "漫画", "分镜", "故事", "格"])
}

pub(super) fn wording(text: &str) -> Vec<&str> {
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

/// Wording that belongs to a whole set heads its first picture.
fn set_title<'a>(part: &Part<'a>, index: usize) -> Option<&'a str> {
    wording(part.shared).first().copied().filter(|_| index == 0 && !part.own.is_empty())
}

/// The exact layer for a picture's quoted wording.
fn carrier_for(episode: &Episode, part: &Part, index: usize) -> Option<Compose> {
    let (title, lines) =
        (set_title(part, index), wording(if part.own.is_empty() { part.shared } else { part.own }));
    let all: Vec<&str> = title.into_iter().chain(lines.iter().copied()).collect();
    let (first, rest) =
        all.split_first().filter(|_| episode.settings.edit.is_none() && episode.assisted())?;
    if is_story(&episode.user_words()) && !part.own.is_empty() {
        let speech = lines.iter().map(|text| Speech { text: (*text).to_owned(), at: None }).collect();
        return Some(Compose {
            title: title.unwrap_or_default().to_owned(),
            layout: Some(Layout::Panels),
            items: vec![Item { speech, ..Item::default() }],
            ..Compose::default()
        });
    }
    // A painter would draw a product's lettering anew, so the photo itself goes into the exact layer.
    let is_photo = |input: &ImageId| episode.evidence.pictures[input.index()].subject.is_empty();
    let locked = episode.inputs().into_iter().find(is_photo).filter(|_| LOCKED.is_match(part.shared));
    let photo = locked.map(|image| Item { image: Some(image), ..Item::default() });
    let lines = rest.iter().map(|line| Item { subject: (*line).to_owned(), ..Item::default() });
    let items = photo.into_iter().chain(lines).collect();
    Some(Compose { layout: Some(Layout::Poster), title: (*first).to_owned(), items, ..Compose::default() })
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
    let removes = is_edit && mentions(description, &["remove", "erase", "delete", "去掉", "删除"]);
    let claims = sentences
        .map(|sentence| format!("{lead}: {}", sentence.replace(['"', '“', '”', '‘', '\'', '「'], "")));
    let mut all: Vec<String> =
        claims.chain(exact.filter(|_| !removes).map(|text| format!("The text reads “{text}”"))).collect();
    all.extend(asks_transparency(description).then(|| "It has a transparent background".to_owned()));
    if all.is_empty() {
        all.push(format!("{lead}: {}", clip(&without_wording(description), 400)));
    }
    unique(all)
}

/// A claim about one panel, such as "she loses her coat in panel 4", as it holds for panel `number`.
fn timed(claim: &str, number: usize) -> Option<String> {
    let (_, event) = claim.split_once(": ")?;
    let found = DURING.captures(event)?;
    let at: usize = found.get(1).or(found.get(2))?.as_str().parse().ok()?;
    let lead = match number.cmp(&at) {
        Ordering::Less => "This has not happened yet",
        Ordering::Equal => "This is happening",
        Ordering::Greater => "The picture agrees with this having already happened",
    };
    Some(format!("{lead}: {}", DURING.replace(event, "").trim()))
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
) -> Result<(Slot, Job), Box<Call>> {
    let overlay = carrier_for(episode, part, index).map(|spec| composed(episode, spec)).transpose()?;
    let is_edit = episode.settings.edit.is_some();
    let is_cutout = part.own == CUTOUT;
    let is_locked =
        overlay.and_then(|image| episode.carrier(image)).is_some_and(|carrier| !carrier.shows.is_empty());
    let follows = index > 0
        && !is_edit
        && (!is_cutout || episode.inputs().is_empty())
        && (is_locked
            || is_story(&episode.request)
            || !part.own.is_empty()
            || mentions(
                &episode.request,
                &["matching", "consistent", "same ", "series", "set of", "一组", "一套", "系列", "统一"],
            ));
    let mut checks = checkpoints(if part.own.is_empty() { part.shared } else { part.own }, is_edit);
    checks.retain(|check| !is_locked || !LOCKED.is_match(check));
    let mut events: Vec<String> = Vec::new();
    if count > 1 && part.own.is_empty() {
        checks.retain(|check| !mentions(check, &[": use my dialogue"]));
        for check in &mut checks {
            let event = timed(check, index + 1);
            events.extend(event.clone());
            *check = event.unwrap_or_else(|| {
                check.replace("fits this description", "could be one picture of a set described so")
            });
        }
    }
    let shared = without_wording(part.shared);
    let is_about_content =
        |word: &super::words::Word| word.is_open() && !is_story(&shared[word.span.clone()]);
    if !part.own.is_empty() && super::words::split(&shared, &[]).words.iter().any(is_about_content) {
        checks.push(format!("The picture could be one of a set described so: {shared}"));
    }
    checks.extend(set_title(part, index).map(|title| format!("The text reads “{title}”")));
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
    if is_locked {
        prompt += "\nPaint only the backdrop, with no product: its photo is set in the middle afterwards.";
    }
    if count > 1 && !is_cutout {
        prompt +=
            &format!("\nPaint only picture {} of the {count}, as one scene that fills the frame.", index + 1);
    }
    prompt.extend(events.iter().map(|event| format!("\n{event}.")));
    let id = (index + 1).to_string();
    let goal = clip(if part.own.is_empty() { part.shared } else { part.own }, 120);
    let slot = Slot {
        id: id.clone(),
        goal,
        after: follows.then(|| "1".to_owned()).into_iter().collect(),
        checkpoints: checks,
        size: None,
    };
    Ok((
        slot,
        Job {
            slot: id,
            prompt,
            references: if is_locked { Vec::new() } else { references(episode) },
            base: episode.edited(),
            region: None,
            overlay,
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
    unique(titles).into_iter().take(4).collect()
}

pub async fn next(run: &Run) -> Call {
    let episode = &run.episode;
    let lacks_dialogue = mentions(&episode.request, &["my dialogue"]) && wording(&episode.request).is_empty();
    let message = lacks_dialogue
        .then_some("The request holds no dialogue. Give it in quotes, as in: Panel 1: Mara says \"Hello\".");
    let deliver = |images| Finish { images, message: message.map(str::to_owned), ..Finish::default() }.into();
    if let Some(revision) = episode.revision.as_ref().filter(|revision| !revision.plan.is_empty()) {
        return super::revising::slots(episode, revision)
            .and_then(|slots| repair::next(episode, &slots))
            .map_or_else(|call| *call, deliver);
    }
    if let Some(file) = ATTACHED.captures(&episode.request).filter(|_| episode.inputs().is_empty()) {
        return super::give_up(format!(
            "The request names {0}, which was not given; add it with -i {0}.",
            &file[1]
        ));
    }
    let queries = named_subjects(run).await;
    if !queries.is_empty() && calls(episode, "search_images") == 0 && episode.settings.has_painter {
        return SearchImages { queries }.into();
    }
    let cutout = cutout_at(episode);
    let mut parts = parts(episode, &episode.request[..cutout.unwrap_or(episode.request.len())]);
    let count = parts.len();
    parts.extend(cutout.map(|_| Part { own: CUTOUT, shared: "" }));
    let mut slots = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        match slot(episode, index, count, part) {
            Ok(planned) => slots.push(planned),
            Err(call) => return *call,
        }
    }
    if !episode.settings.has_painter {
        return deliver(slots.iter().filter_map(|(_, job)| job.overlay).collect());
    }
    repair::next(episode, &slots).map_or_else(|call| *call, deliver)
}
