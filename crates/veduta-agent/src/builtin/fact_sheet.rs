//! The calls that turn a brief into a sheet: read, find pictures, compose, paint behind it, finish.

use veduta_core::action::{
    Call, Claim, Compose, Finish, Input, Item, Job, ReadPage, Reference, SearchImages, Slot,
};
use veduta_core::episode::Episode;
use veduta_core::evidence::{ImageId, PassageId, PictureKind, REQUEST};
use veduta_core::fact::Missing;
use veduta_core::gate::Gate;
use veduta_core::lexicon::concepts;
use veduta_core::text::name_key;
use veduta_core::unique;

use super::brief::{Brief, Cell, Row};
use super::{calls, repair};

const PER_SHEET: usize = 20;

pub fn next(episode: &Episode, brief: &Brief) -> Call {
    let sheets: Vec<&[Row]> =
        brief.rows.chunks(brief.rows.len().div_ceil(brief.rows.len().div_ceil(PER_SHEET))).collect();
    let reads = |rows: &&[Row]| {
        let cells =
            || rows.iter().flat_map(|row| row.cells.iter().flatten()).filter(|cell| !cell.page.is_empty());
        let read = ReadPage {
            source: unique(cells().map(|cell| cell.page.clone())),
            focus: unique(cells().map(|cell| cell.focus.clone())),
        };
        (!read.source.is_empty()).then_some(read)
    };
    if let Some(read) = sheets.iter().filter_map(reads).nth(calls(episode, "read_page")) {
        return read.into();
    }
    let kind = picture_kind(brief);
    if let Some((kind, rows)) = kind.zip(sheets.get(calls(episode, "search_images"))) {
        return SearchImages {
            queries: rows.iter().map(|row| format!("{kind} of {}", row.subject)).collect(),
        }
        .into();
    }
    let mut missing = missing_from(brief);
    let mut remarks = brief.remarks.clone();
    let specs: Vec<Compose> =
        sheets.iter().map(|rows| spec(episode, brief, rows, &mut missing, &mut remarks)).collect();
    let carrier = |spec: &Compose| {
        episode.carriers.iter().rfind(|carrier| carrier.page.call() == *spec).map(|carrier| carrier.image)
    };
    if let Some(spec) = specs.iter().skip(calls(episode, "compose")).find(|spec| carrier(spec).is_none()) {
        return spec.clone().into();
    }
    let carriers: Vec<ImageId> = specs.iter().filter_map(carrier).collect();
    let has_own_figures =
        brief.rows.iter().flat_map(|row| row.cells.iter().flatten()).any(|cell| cell.page.is_empty());
    let images = match painted(episode, &brief.title, has_own_figures, carriers) {
        Ok(images) => images,
        Err(call) => return *call,
    };
    Finish { images, message: Some(remarks.join(" ")).filter(|message| !message.is_empty()), missing }.into()
}

/// The kind that was asked for, or any where most subjects have a picture.
fn picture_kind(brief: &Brief) -> Option<&str> {
    let most_have_one = brief.rows.iter().filter(|row| row.has_picture).count() * 4 >= brief.rows.len() * 3;
    brief.picture.as_deref().or(most_have_one.then_some("picture")).filter(|kind| !kind.is_empty())
}

/// An unknown subject lacks every attribute, and an unknown attribute is lacking for every subject.
fn missing_from(brief: &Brief) -> Vec<Missing> {
    let each = |gap: &Missing| -> Vec<Missing> {
        match (gap.subject.is_empty(), brief.labels.is_empty()) {
            (true, _) => {
                brief.rows.iter().map(|row| Missing { subject: row.subject.clone(), ..gap.clone() }).collect()
            }
            (false, true) => vec![Missing { label: "picture".into(), ..gap.clone() }],
            (false, false) => {
                brief.labels.iter().map(|label| Missing { label: label.clone(), ..gap.clone() }).collect()
            }
        }
    };
    brief.not_found.iter().flat_map(each).collect()
}

fn source_of(episode: &Episode, subject: &str, cell: &Cell) -> Option<String> {
    let holds = |passage: &veduta_core::evidence::Passage| {
        passage.origin.location == cell.location
            && passage.headings == cell.headings
            && passage.is_about(subject)
            && passage.fields.iter().any(|field| field.key == cell.key && field.text.contains(&cell.value))
    };
    let found = || {
        episode
            .evidence
            .passages
            .iter()
            .rposition(holds)
            .map(|index| PassageId::from_index(index).to_string())
    };
    if cell.page.is_empty() { Some(REQUEST.to_owned()) } else { found() }
}

/// The first that the search gave: by caption, or by content where there is an encoder.
pub fn picture_of(episode: &Episode, subject: &str, kind: &str) -> Option<ImageId> {
    let searches = episode
        .turns
        .iter()
        .filter(|turn| turn.played.call.tool == "search_images")
        .filter_map(|turn| turn.observation.as_ref());
    searches.flat_map(|seen| seen.pictures.iter().copied()).find(|image| {
        let picture = &episode.evidence.pictures[image.index()];
        let is_kind = kind == "picture"
            || concepts(&format!("{} {}", picture.caption, picture.origin.location.replace(['_', '-'], " ")))
                .iter()
                .any(|concept| concept == kind);
        picture.kind == PictureKind::Found
            && is_kind
            && picture.subject.iter().any(|name| name_key(name) == name_key(subject))
    })
}

/// The first fact less the second, or a gap where that cannot be worked out.
fn change(gate: &Gate, subject: &str, label: &str, facts: &[Claim]) -> Claim {
    let input = |(name, claim): (&str, &Claim)| {
        let (label, value) = (Some(claim.label.clone()), claim.value.clone());
        Some((name.to_owned(), Input { subject: None, label, value, source: claim.source.clone()? }))
    };
    let absent = Claim { label: label.to_owned(), ..Claim::default() };
    let inputs = ["new", "old"].into_iter().zip(facts).filter_map(input).collect();
    let claim = Claim { formula: Some("new - old".into()), inputs, ..absent.clone() };
    if gate.check(subject, &claim).is_ok() { claim } else { absent }
}

fn spec(
    episode: &Episode,
    brief: &Brief,
    rows: &[Row],
    missing: &mut Vec<Missing>,
    remarks: &mut Vec<String>,
) -> Compose {
    let gate = Gate::new(episode, rows.iter().map(|row| row.subject.as_str()));
    let mut item = |row: &Row| {
        let mut claim = |(label, cell): (&String, &Option<Cell>)| {
            let absent = Claim { label: label.clone(), ..Claim::default() };
            let Some(cell) = cell else { return absent };
            let claim = Claim {
                value: Some(cell.value.clone()),
                source: source_of(episode, &row.subject, cell),
                ..absent.clone()
            };
            match gate.check(&row.subject, &claim) {
                Ok(_) => claim,
                Err(why) => {
                    remarks.push(format!("{} of {} is left out: {why}.", label, row.subject));
                    absent
                }
            }
        };
        let image = picture_kind(brief).and_then(|kind| picture_of(episode, &row.subject, kind));
        if let Some(kind) = brief.picture.as_ref().filter(|kind| image.is_none() && !kind.is_empty()) {
            missing.push(Missing { subject: row.subject.clone(), label: kind.clone() });
        }
        let mut facts: Vec<Claim> = brief.labels.iter().zip(&row.cells).map(&mut claim).collect();
        let derived = brief.change.as_ref().map(|label| change(&gate, &row.subject, label, &facts));
        facts.extend(derived);
        Item { subject: row.subject.clone(), image, facts, ..Item::default() }
    };
    let items: Vec<Item> = rows.iter().map(&mut item).collect();
    let is_measured = brief.sort_by.as_ref().is_none_or(|label| {
        items.iter().flat_map(|item| &item.facts).any(|claim| claim.label == *label && claim.value.is_some())
    });
    let language = episode.language();
    let absent: Vec<&str> = brief
        .not_found
        .iter()
        .map(|gap| if gap.subject.is_empty() { &gap.label } else { &gap.subject })
        .map(String::as_str)
        .collect();
    let absent = (!absent.is_empty()).then(|| {
        format!(
            "{}{}",
            language.pick("Not in the sources: ", "来源中没有："),
            absent[..absent.len().min(6)].join(language.pick(", ", "、"))
        )
    });
    let subtitle: Vec<String> = brief.subtitle.iter().cloned().chain(absent).collect();
    Compose {
        layout: brief.layout.filter(|_| is_measured).or(Some(veduta_core::action::Layout::Comparison)),
        title: brief.title.clone(),
        subtitle: Some(subtitle.join(" · ")).filter(|text| !text.is_empty()),
        items,
        sort_by: brief.sort_by.clone().filter(|_| is_measured),
        order: brief.order,
        theme: brief.theme,
        ..Compose::default()
    }
}

/// The carriers over their paintings, where there is a painter, or the next call towards that.
pub fn painted(
    episode: &Episode,
    title: &str,
    has_own_figures: bool,
    carriers: Vec<ImageId>,
) -> Result<Vec<ImageId>, Box<Call>> {
    let jobs = episode.settings.has_painter.then(|| backgrounds(episode, title, has_own_figures, &carriers));
    let drafts = jobs.map(|jobs| repair::next(episode, &jobs)).transpose()?;
    Ok(drafts.filter(|drafts| drafts.len() == carriers.len()).unwrap_or(carriers))
}

fn backgrounds(
    episode: &Episode,
    title: &str,
    has_own_figures: bool,
    carriers: &[ImageId],
) -> Vec<(Slot, Job)> {
    let background = |(index, carrier): (usize, &ImageId)| {
        let id = (index + 1).to_string();
        let slot = Slot {
            id: id.clone(),
            goal: title.to_owned(),
            checkpoints: vec![format!("The title reads “{title}”")],
            ..Slot::default()
        };
        if !episode.assisted() {
            let prompt =
                format!("Redraw this layout as a handsome poster. The request was: {}", episode.user_words());
            return (
                slot,
                Job {
                    slot: id,
                    prompt,
                    references: vec![Reference { image: *carrier, role: None }],
                    ..Job::default()
                },
            );
        }
        // A background needs none of the user's own figures, so the painter is not told them.
        let mood = episode.user_words().replace(|c: char| has_own_figures && c.is_ascii_digit(), "");
        let prompt = format!(
            "A calm, decorative background for a poster on this theme: {title}. Keep the detail near the edges. No charts, maps, flags or tables.\nFor mood and style only, the request was: {mood}"
        );
        (slot, Job { slot: id, prompt, overlay: Some(*carrier), ..Job::default() })
    };
    carriers.iter().enumerate().map(background).collect()
}
