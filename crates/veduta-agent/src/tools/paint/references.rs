//! Each reference is sent, packed into a sheet, or reported. None is dropped in silence.

use veduta_core::action::{Layout, Reference};
use veduta_core::evidence::PictureKind;
use veduta_imaging::Encoded;
use veduta_typeset::{Document, Entry, Job, Placed, Sheet};

use crate::{Failure, Run};

const REFERENCE_EDGE: u32 = 1536;
/// Painters match style and identity poorly from a sheet with more than this.
const PER_SHEET: usize = 4;
const DENSE_FACTS: usize = 24;

#[derive(Default)]
pub struct Sent {
    pub images: Vec<Encoded>,
    /// One for each image, for the prompt.
    pub roles: Vec<String>,
    pub captions: Vec<String>,
    /// Why some are not among them.
    pub left_out: Option<String>,
}

fn role(run: &Run, reference: &Reference) -> String {
    let picture = &run.episode.evidence.pictures[reference.image.index()];
    reference.role.clone().unwrap_or_else(|| {
        match (
            picture.kind,
            run.episode.carrier(reference.image).map(|carrier| carrier.page.has(Layout::Sheet)),
        ) {
            (PictureKind::Carrier, Some(true)) => {
                "a reference sheet; use what it shows, and copy none of its captions or frames".into()
            }
            (PictureKind::Carrier, _) => {
                "the layout to redraw, with its words and numbers exactly as they are".into()
            }
            (PictureKind::Draft, _) => "an earlier picture of this set; keep its characters and style".into(),
            (PictureKind::Input, _) if !picture.subject.is_empty() => picture.caption.clone(),
            _ => format!("a reference ({})", picture.subject.first().unwrap_or(&picture.caption)),
        }
    })
}

/// The blob to show: a draft's painting, without the words that were set on it.
fn blob<'a>(run: &'a Run, reference: &Reference) -> &'a str {
    run.episode
        .draft(reference.image)
        .map_or(&run.episode.evidence.pictures[reference.image.index()].blob, |draft| &draft.art)
}

pub async fn gather(
    run: &Run,
    job: &veduta_core::action::Job,
    room: usize,
    notes: &mut Vec<String>,
) -> Result<Sent, Failure> {
    let mut references: Vec<&Reference> =
        job.references.iter().filter(|reference| Some(reference.image) != job.base).collect();
    let ids = |references: &[&Reference]| {
        references.iter().map(|reference| reference.image.to_string()).collect::<Vec<_>>().join(", ")
    };
    let mut sent = Sent::default();
    if references.len() > room * PER_SHEET {
        let left_out = references.split_off(room * PER_SHEET);
        notes.push(format!("{} had to be left out: this painter has room for {room} references, and a sheet holds {PER_SHEET}", ids(&left_out)));
        sent.left_out = Some(format!("there was no room for {}", ids(&left_out)));
    }
    let sheets = references.len().saturating_sub(room).div_ceil(PER_SHEET - 1);
    let (alone, packed) = references.split_at(references.len().min(room - sheets));
    for reference in alone {
        sent.images.push(run.harness.for_model(blob(run, reference), REFERENCE_EDGE).await?);
        sent.roles.push(role(run, reference));
        match run.episode.carrier(reference.image) {
            Some(carrier)
                if carrier.facts.len() > DENSE_FACTS
                    || carrier.page.has(Layout::Sheet) && carrier.shows.len() > PER_SHEET =>
            {
                notes.push(format!(
                    "{} is denser than painters redraw well; split it, or use it as `overlay`",
                    reference.image
                ));
            }
            _ => {}
        }
        let sheet = run
            .episode
            .carrier(reference.image)
            .map(|carrier| &carrier.page)
            .filter(|page| page.has(Layout::Sheet));
        sent.captions.extend(sheet.into_iter().flat_map(|page| page.wording()).map(str::to_owned));
    }
    for group in packed.chunks(packed.len().div_ceil(sheets.max(1)).max(1)) {
        let captions: Vec<String> =
            (b'A'..).take(group.len()).map(|letter| format!("Reference {}", letter as char)).collect();
        let roles: Vec<String> = group
            .iter()
            .zip(&captions)
            .map(|(reference, caption)| format!("{caption} is {}", role(run, reference)))
            .collect();
        sent.images.push(sheet(run, group, &captions).await?);
        sent.roles
            .push(format!("a sheet whose captions and frames must not be copied. {}", roles.join("; ")));
        sent.captions.extend(captions);
        notes.push(format!(
            "{} went as one sheet, since this painter has room for {room} references",
            ids(group)
        ));
    }
    Ok(sent)
}

async fn sheet(run: &Run, group: &[&Reference], captions: &[String]) -> Result<Encoded, Failure> {
    let (mut items, mut files) = (Vec::new(), Vec::new());
    for (reference, caption) in group.iter().zip(captions) {
        let Encoded { bytes, width, height, .. } =
            run.harness.for_model(blob(run, reference), REFERENCE_EDGE).await?;
        items.push(Entry {
            subject: caption.clone(),
            image: Some(Placed { path: caption.clone(), width, height, ..Placed::default() }),
            ..Entry::default()
        });
        files.push((caption.clone(), bytes));
    }
    let document = Document::Sheet(serde_json::json!(Sheet {
        layout: "sheet".into(),
        theme: "light".into(),
        items,
        ..Sheet::default()
    }));
    let height = if group.len() > 2 { REFERENCE_EDGE } else { REFERENCE_EDGE * 2 / 3 };
    let page = run
        .harness
        .typesetter
        .set(Job { files, ..Job::new(document, veduta_core::settings::Size::new(REFERENCE_EDGE, height)) })
        .await?;
    run.harness.for_model(&run.harness.archive.put(&page.png, "png")?, REFERENCE_EDGE).await
}
