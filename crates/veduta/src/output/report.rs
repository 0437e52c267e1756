//! One self-contained page that leads from each value to its quote and from each picture to its origin.

use anyhow::Result;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, json};
use veduta_core::event::Event;
use veduta_core::evidence::{PassageId, PictureKind};
use veduta_core::fact::{Basis, Fact};
use veduta_core::settings::Scope;
use veduta_core::text::clip;
use veduta_imaging::{Mask, RgbaImage};
use veduta_store::{Archive, Store};

use super::{Record, lineage, terminal};

fn data_url(pixels: &RgbaImage, edge: u32) -> String {
    let small = veduta_imaging::shrink(pixels, edge);
    let lossless = veduta_imaging::png(&small);
    let picture = if lossless.bytes.len() < (edge * edge / 4) as usize {
        lossless
    } else {
        veduta_imaging::jpeg(&small, 85)
    };
    picture.data_url()
}

fn pixels(store: &Store, blob: &str) -> Option<RgbaImage> {
    veduta_imaging::decode(&store.get(blob).ok()?).ok()
}

/// A fact with its context cut in three around the quote, so that the page can mark it.
fn quoted(fact: &Fact) -> Value {
    let (before, after) = fact.context.split_once(&fact.quote).unwrap_or_default();
    let inputs: Vec<Value> = fact.inputs.iter().map(quoted).collect();
    let before: String = before.chars().rev().take(160).collect::<Vec<_>>().into_iter().rev().collect();
    json!({ "fact": fact, "shown": fact.shown(), "notes": fact.notes, "before": before, "after": clip(after, 160), "inputs": inputs })
}

pub fn render(store: &Store, record: &Record) -> Result<String> {
    let (episode, outcome) = (&record.episode, &record.outcome);
    let thumbnail =
        |blob: &str, edge| pixels(store, blob).map(|pixels| data_url(&pixels, edge)).unwrap_or_default();
    let delivered = outcome.deliveries.iter().map(|delivery| json!({ "id": delivery.image, "src": thumbnail(&delivery.blob, 1536), "checks": delivery.checks, "notes": delivery.notes }));
    let cited: Vec<&str> =
        outcome.facts.iter().flat_map(Fact::cited).map(|fact| fact.source.as_str()).collect();
    let passages = episode
        .evidence
        .passages
        .iter()
        .enumerate()
        .map(|(index, passage)| (PassageId::from_index(index).to_string(), passage));
    let passages = passages.filter(|(id, _)| cited.contains(&id.as_str())).map(|(id, passage)| {
        json!({ "id": id, "path": passage.path(), "text": passage.text(), "credit": passage.origin.credit(), "link": passage.origin.is_web().then_some(&passage.origin.location), "time": passage.origin.time })
    });
    let used: Vec<_> = outcome.deliveries.iter().flat_map(|delivery| episode.parts(delivery.image)).collect();
    let found = episode.evidence.pictures_with_ids().filter(|(_, picture)| matches!(picture.kind, PictureKind::Input | PictureKind::Found)).map(|(id, picture)| {
        json!({
            "id": id, "src": thumbnail(&picture.blob, 240), "caption": picture.caption, "used": used.contains(&id), "credit": picture.origin.credit(),
            "link": picture.origin.is_web().then_some(&picture.origin.location), "seen": episode.evidence.inspections_of(id).collect::<Vec<_>>(),
        })
    });
    let drafts = episode.drafts.iter().map(|draft| {
        let src = thumbnail(&episode.evidence.pictures[draft.image.index()].blob, 480);
        json!({ "id": draft.image, "src": src, "slot": draft.job.slot, "base": draft.job.base, "prompt": draft.prompt, "checks": draft.checks, "used": used.contains(&draft.image) })
    });
    let rejected = record.events.iter().filter_map(|event| match event {
        Event::PictureRejected { location, reason } => {
            Some(json!({ "location": location, "reason": reason }))
        }
        _ => None,
    });
    let turns = episode.turns.iter().map(|turn| {
        let seen = turn.observation.as_ref().map(|observation| clip(&observation.text, 3000));
        json!({ "tool": turn.played.call.tool, "arguments": clip(&turn.played.call.arguments.to_string(), 3000), "reasoning": turn.played.reasoning, "seen": seen.unwrap_or_default() })
    });
    let values = json!({
        "lang": episode.language().code(), "run": record.id, "request": episode.request, "status": record.status(), "message": record.message(),
        "receipt": terminal::receipt(&record.usage), "delivered": delivered.collect::<Vec<_>>(), "facts": outcome.facts.iter().filter(|fact| fact.basis != Basis::Queried).map(quoted).collect::<Vec<_>>(),
        "results": lineage::results(store, record)?, "missing": outcome.missing, "passages": passages.collect::<Vec<_>>(), "pictures": found.collect::<Vec<_>>(), "rejected": rejected.collect::<Vec<_>>(),
        "drafts": drafts.collect::<Vec<_>>(), "turns": turns.collect::<Vec<_>>(), "credits": outcome.credits, "mask": mask_preview(store, record),
    });
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    // The name's ending turns escaping on.
    Ok(templates.render_named_str(
        "report.html",
        include_str!("../../templates/report.html"),
        minijinja::value::Serde(values),
    )?)
}

fn mask_preview(store: &Store, record: &Record) -> Option<String> {
    let scope = record
        .episode
        .settings
        .edit
        .as_ref()
        .filter(|scope| **scope != Scope::Open && record.episode.revision.is_none())?;
    let base = pixels(store, &record.episode.evidence.pictures.first()?.blob)?;
    let mask = match scope {
        Scope::Region(region) => Mask::of_region(base.dimensions(), *region),
        Scope::Mask(blob) => Mask::read(&pixels(store, blob)?, base.dimensions()).ok()?,
        Scope::Open => return None,
    };
    Some(data_url(&mask.preview(&base), 480))
}
