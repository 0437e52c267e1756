use itertools::Itertools;
use serde_json::{Value, json};
use veduta_core::fact::Fact;
use veduta_core::layer::Layer;

use super::Record;
use super::files::COMIC;

fn fact(fact: &Fact) -> Value {
    let mut entry = json!({
        "subject": fact.subject,
        "label": fact.label,
        "value": fact.value,
        "source": if fact.location.is_empty() { &fact.source } else { &fact.location },
        "quote": fact.quote,
        "context": fact.context,
        "source_label": fact.source_label,
        "evidence": fact.source,
        "basis": fact.basis,
        "notes": fact.notes,
    });
    if let Some(display) = &fact.display {
        (entry["display"], entry["policy_wording"]) = (display.as_str().into(), fact.policy_wording.into());
    }
    if !fact.inputs.is_empty() {
        entry["inputs"] = fact.inputs.iter().map(self::fact).collect();
    }
    entry
}

fn layer(layer: &Layer) -> Value {
    json!({ "number": layer.number, "request": layer.request, "region": layer.region(), "undone": !layer.stands(), "ai_generated": layer.is_painted })
}

/// A manifest that is passed on says nothing of what the picture was before.
pub fn forget_the_past(manifest: &mut Value) {
    manifest["changes"].take();
    let layers = manifest["images"]
        .as_array_mut()
        .into_iter()
        .flatten()
        .filter_map(|image| image["layers"].as_array_mut());
    layers.flatten().for_each(|layer| drop(layer["request"].take()));
}

/// The cause, if the run was halted.
pub fn stopped(record: &Record) -> Option<Value> {
    record
        .outcome
        .halt
        .as_ref()
        .filter(|_| record.episode.ending.is_some())
        .map(|halt| json!(halt)["cause"].take())
}

/// `locate` gives the place of one of the run's files, from its name.
pub fn build(record: &Record, locate: impl Fn(&str) -> Option<String>) -> Value {
    let (outcome, files) = (&record.outcome, record.files());
    let locate = |name: &str| files.iter().find(|(own, _)| own == name).and_then(|_| locate(name));
    let images =
        outcome.deliveries.iter().zip(1..).zip(record.data_files()).map(|((delivery, number), files)| {
            let blocks = files.into_iter().map(|(name, drawn)| {
                let query = drawn.result.map(|id| &record.episode.evidence.results[id.index()].sql);
                json!({ "layout": drawn.layout, "reading": drawn.reading, "query": query, "data": name })
            });

            json!({
                "path": locate(&format!("{number}.png")),
                "jpg": locate(&format!("{number}.jpg")),
                "pdf": locate(&format!("{number}.pdf")),
                "svg": locate(&format!("{number}.svg")),
                "alt": delivery.alt,
                "id": delivery.image,
                "slot": delivery.slot,
                "width": delivery.size.width,
                "height": delivery.size.height,
                "ai_generated": delivery.painted,
                "blocks": blocks.collect::<Vec<_>>(),
                "checkpoints": delivery.checks,
                "notes": delivery.notes,
                "layers": delivery.layers.iter().sorted_by_key(|layer| layer.number).map(layer).collect_vec(),
            })
        });
    json!({
        "run": record.id,
        "status": record.status(),
        "request": record.episode.request,
        "revises": record.episode.revision.as_ref().map(|revision| &revision.parent),
        "message": record.message(),
        "stopped": stopped(record),
        "brief": outcome.brief,
        "images": images.collect::<Vec<_>>(),
        "slides": locate(super::files::SLIDES),
        "comic": record.episode.comic.as_ref().map(|_| json!({ "png": locate(COMIC[0]), "pdf": locate(COMIC[1]) })),
        "changes": record.changes,
        "facts": outcome.facts.iter().map(fact).collect::<Vec<_>>(),
        "missing": outcome.missing,
        "credits": outcome.credits,
        "usage": record.usage,
    })
}
