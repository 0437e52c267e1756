//! One self-contained page that leads from each value to its quote and from each picture to its origin.
//!
//! It is passed on with the picture, so it holds what that shows and what backs it, and nothing else that the run read.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use itertools::Itertools;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, json};
use veduta_core::bidi;
use veduta_core::event::Event;
use veduta_core::evidence::{ImageId, PassageId, PictureKind};
use veduta_core::fact::{Basis, Fact};
use veduta_core::settings::Scope;
use veduta_core::text::clip;
use veduta_core::work::Draft;
use veduta_imaging::{Frame, Mask, RgbaImage};
use veduta_store::{Archive, Store};

use super::{StoredRun, lineage, private_paths, terminal};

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

/// The longer side of a delivered picture on the page.
const LARGEST: u32 = 1536;

/// Stored pictures at no more than that size. One that is shown several times is read once.
struct Previews<'a> {
    store: &'a Store,
    read: RefCell<HashMap<String, Option<Rc<RgbaImage>>>>,
}

impl Previews<'_> {
    fn of(&self, blob: &str) -> Option<Rc<RgbaImage>> {
        let read = || {
            let pixels = veduta_imaging::decode(&self.store.get(blob).ok()?).ok()?;
            Some(Rc::new(veduta_imaging::shrink(&pixels, LARGEST).into_owned()))
        };
        self.read.borrow_mut().entry(blob.to_owned()).or_insert_with(read).clone()
    }
}

/// A fact with its context cut in three around the quote, so that the page can mark it.
fn quoted(fact: &Fact) -> Value {
    let (before, after) = fact.context.split_once(&fact.quote).unwrap_or_default();
    let inputs: Vec<Value> = fact.inputs.iter().map(quoted).collect();
    let before: String = before.chars().rev().take(160).collect::<Vec<_>>().into_iter().rev().collect();
    json!({ "fact": fact, "shown": fact.shown(), "notes": fact.notes, "before": before, "after": clip(after, 160), "inputs": inputs })
}

pub fn render(store: &Store, record: &StoredRun) -> Result<String> {
    let (episode, outcome) = (&record.episode, &record.outcome);
    let previews = Previews { store, read: RefCell::default() };
    let thumbnail =
        |blob: &str, edge| previews.of(blob).map(|pixels| data_url(&pixels, edge)).unwrap_or_default();
    let delivered = outcome.deliveries.iter().map(|delivery| json!({ "id": delivery.image, "alt": delivery.alt, "src": thumbnail(&delivery.blob, LARGEST), "checks": delivery.checks, "notes": delivery.notes }));
    let cited = outcome.facts.iter().flat_map(Fact::cited).into_group_map_by(|fact| fact.source.clone());
    let passages = episode.evidence.passages.iter().enumerate().filter_map(|(index, passage)| {
        let id = PassageId::from_index(index).to_string();
        let text = cited.get(&id)?.iter().map(|fact| &fact.context).unique().join("\n");
        Some(json!({ "id": id, "path": passage.path(), "text": text, "credit": passage.origin.credit(), "link": passage.origin.is_web().then_some(&passage.origin.location), "time": passage.origin.time }))
    });
    let of_deliveries = |pick: &dyn Fn(ImageId) -> Vec<ImageId>| {
        outcome.deliveries.iter().flat_map(|delivery| pick(delivery.image)).collect_vec()
    };
    let (used, made_from) =
        (of_deliveries(&|image| episode.parts(image)), of_deliveries(&|image| episode.made_from(image)));
    let found = episode.evidence.pictures_with_ids().filter_map(|(id, picture)| {
        let is_shown = used.contains(&id) || cited.contains_key(&id.to_string());
        (matches!(picture.kind, PictureKind::Input | PictureKind::Found) && (is_shown || made_from.contains(&id))).then_some(())?;
        // The user's own original may hold just what an edit took out.
        let src = (used.contains(&id) || picture.origin.is_web()).then(|| thumbnail(&picture.blob, 240));
        Some(json!({
            "id": id, "src": src, "caption": picture.caption, "used": used.contains(&id), "credit": picture.origin.credit(),
            "link": picture.origin.is_web().then_some(&picture.origin.location),
            "seen": episode.evidence.inspections_of(id).filter(|_| picture.origin.is_web()).collect_vec(),
        }))
    });
    let is_own = |draft: &Draft| episode.drafts_of(&draft.job.slot).any(|own| own.image == draft.image);
    let drafts = episode.drafts.iter().filter(|draft| is_own(draft) || used.contains(&draft.image)).map(|draft| {
        let is_used = used.contains(&draft.image);
        let is_from_words = draft.job.base.is_none() && draft.job.references.is_empty() && draft.carrier.is_none_or(|page| used.contains(&page));
        let src = (is_used || is_from_words).then(|| thumbnail(&episode.evidence.pictures[draft.image.index()].blob, 480));
        json!({ "id": draft.image, "src": src, "slot": draft.job.slot, "base": draft.job.base, "prompt": draft.prompt, "checks": draft.checks, "used": is_used })
    });
    let rejected = record.events.iter().filter_map(|event| match event {
        Event::PictureRejected { location, reason } if location.starts_with("http") => {
            Some(json!({ "location": location, "reason": reason }))
        }
        _ => None,
    });
    let turns = episode.turns.iter().map(|turn| json!({ "tool": turn.played.call.tool, "ok": turn.observation.as_ref().is_some_and(|seen| seen.ok) }));
    let updated = outcome.deliveries.iter().flat_map(|delivery| delivery.updated()).collect_vec();
    let mut values = json!({
        "lang": episode.language().code(), "run": record.id, "request": episode.request, "status": record.status(), "message": record.message(),
        "receipt": terminal::receipt(&record.usage), "delivered": delivered.collect::<Vec<_>>(), "facts": outcome.facts.iter().filter(|fact| fact.basis != Basis::Queried || updated.contains(fact)).map(quoted).collect::<Vec<_>>(),
        "results": lineage::results(store, record)?, "brief": outcome.brief, "missing": outcome.missing, "passages": passages.collect::<Vec<_>>(), "pictures": found.collect::<Vec<_>>(), "rejected": rejected.collect::<Vec<_>>(),
        "drafts": drafts.collect::<Vec<_>>(), "turns": turns.collect::<Vec<_>>(), "credits": outcome.credits, "mask": mask_preview(&previews, record),
    });
    private_paths::remove(&mut values, store, record);
    bidi::isolate_all(&mut values);
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    // The name's ending turns escaping on.
    Ok(templates.render_named_str(
        "report.html",
        include_str!("../../templates/report.html"),
        minijinja::value::Serde(values),
    )?)
}

fn mask_preview(previews: &Previews, record: &StoredRun) -> Option<String> {
    let scope = record
        .episode
        .settings
        .edit
        .as_ref()
        .filter(|scope| **scope != Scope::Open && record.episode.revision.is_none())?;
    // On the result, since the original may hold just what the edit took out.
    let original = record.episode.evidence.pictures.first()?;
    let size = (original.width, original.height);
    let mask = match scope {
        Scope::Region(region) => Mask::of_region(size, *region),
        Scope::Mask(blob) => Mask::read(&previews.store.get(blob).ok()?, size).ok()?,
        Scope::Open => return None,
    };
    let edge = size.0.max(size.1).min(480);
    let [.., width, height] = Frame::new(size, (edge, edge)).inner;
    let base =
        veduta_imaging::contain(&*previews.of(&record.outcome.deliveries.first()?.blob)?, width, height);
    Some(data_url(&mask.resized((width, height)).preview(&base), edge))
}
