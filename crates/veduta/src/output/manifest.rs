//! What a run delivered, as programs read it.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use veduta_core::action::Layout;
use veduta_core::event::Halt;
use veduta_core::evidence::ImageId;
use veduta_core::fact::{self, Basis, Missing};
use veduta_core::ledger::Usage;
use veduta_core::settings::Region;
use veduta_core::work::Check;

use super::StoredRun;
use super::changes::Changed;
use super::files::{COMIC, SLIDES};

#[derive(Serialize, JsonSchema)]
pub struct Manifest<'a> {
    run: &'a str,
    #[schemars(schema_with = "statuses")]
    pub status: &'static str,
    request: &'a str,
    revises: Option<&'a str>,
    message: Option<String>,
    stopped: Option<Stopped>,
    /// The request's requirements, each with its verdict.
    brief: &'a [Check],
    images: Vec<Image<'a>>,
    slides: Option<String>,
    /// A story's pictures on one page.
    comic: Option<Comic>,
    /// What a refresh or an update of figures changed.
    changes: Option<&'a [Changed]>,
    facts: Vec<Fact<'a>>,
    missing: &'a [Missing],
    credits: &'a [String],
    usage: &'a Usage,
}

pub fn statuses(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({ "enum": ["queued", "running", "unfinished", "passed", "unchecked", "partial", "failed"] })
}

/// Why a run rests before its end.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stopped {
    Review,
    TurnCap,
    PaintCap,
    CostCap,
    UnknownOutcome,
    Interrupted,
    Infrastructure,
    Repetition,
    Refused,
}

#[derive(Serialize, JsonSchema)]
struct Image<'a> {
    path: Option<String>,
    jpg: Option<String>,
    pdf: Option<String>,
    svg: Option<String>,
    alt: &'a str,
    /// Its id in the events.
    id: ImageId,
    slot: Option<&'a str>,
    width: u32,
    height: u32,
    ai_generated: bool,
    /// One for each block that draws data.
    blocks: Vec<Block<'a>>,
    checkpoints: &'a [Check],
    notes: &'a [String],
    /// Its edits, in the order made.
    layers: Vec<Layer<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Block<'a> {
    layout: Layout,
    /// How its rows were chosen, in words.
    reading: &'a str,
    /// Its SQL, and null for cited facts.
    query: Option<&'a str>,
    /// The name of the CSV file of its rows, beside the picture.
    data: String,
}

#[derive(Serialize, JsonSchema)]
struct Layer<'a> {
    number: usize,
    /// Null in an output folder's manifest.
    request: Option<&'a str>,
    region: Option<Region>,
    undone: bool,
    ai_generated: bool,
}

#[derive(Serialize, JsonSchema)]
struct Comic {
    png: Option<String>,
    pdf: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Fact<'a> {
    subject: &'a str,
    label: &'a str,
    value: &'a str,
    source: &'a str,
    quote: &'a str,
    /// The line or clause around the quote.
    context: &'a str,
    /// The source's own heading, key or column.
    source_label: &'a str,
    /// The id of what it cites.
    evidence: &'a str,
    basis: Basis,
    notes: &'a [String],
    /// What is printed in place of the value.
    #[serde(skip_serializing_if = "Option::is_none")]
    display: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    policy_wording: Option<bool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    inputs: Vec<Fact<'a>>,
}

impl<'a> From<&'a fact::Fact> for Fact<'a> {
    fn from(fact: &'a fact::Fact) -> Self {
        Self {
            subject: &fact.subject,
            label: &fact.label,
            value: &fact.value,
            source: if fact.location.is_empty() { &fact.source } else { &fact.location },
            quote: &fact.quote,
            context: &fact.context,
            source_label: &fact.source_label,
            evidence: &fact.source,
            basis: fact.basis,
            notes: &fact.notes,
            display: fact.display.as_deref(),
            policy_wording: fact.display.as_ref().map(|_| fact.policy_wording),
            inputs: fact.inputs.iter().map(Self::from).collect(),
        }
    }
}

impl<'a> From<&'a veduta_core::layer::Layer> for Layer<'a> {
    fn from(layer: &'a veduta_core::layer::Layer) -> Self {
        Self {
            number: layer.number,
            request: Some(&layer.request),
            region: layer.region(),
            undone: !layer.stands(),
            ai_generated: layer.is_painted,
        }
    }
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

pub fn stopped(record: &StoredRun) -> Option<Stopped> {
    Some(match record.episode.ending.as_ref()?.halt.as_ref()? {
        Halt::Review => Stopped::Review,
        Halt::TurnCap(_) => Stopped::TurnCap,
        Halt::PaintCap(_) => Stopped::PaintCap,
        Halt::CostCap(_) => Stopped::CostCap,
        Halt::UnknownOutcome(_) => Stopped::UnknownOutcome,
        Halt::Interrupted => Stopped::Interrupted,
        Halt::Infrastructure(_) => Stopped::Infrastructure,
        Halt::Repetition(_) | Halt::Stalled(_) => Stopped::Repetition,
        Halt::Refused(_) => Stopped::Refused,
    })
}

impl<'a> Manifest<'a> {
    /// `locate` gives the place of one of the run's files, from its name.
    pub fn of(record: &'a StoredRun, locate: impl Fn(&str) -> Option<String>) -> Self {
        let (StoredRun { episode, outcome, .. }, files) = (record, record.files());
        let locate = |name: &str| files.iter().find(|(own, _)| own == name).and_then(|_| locate(name));
        let images =
            outcome.deliveries.iter().zip(1..).zip(record.data_files()).map(|((delivery, number), files)| {
                let blocks = files.into_iter().map(|(data, drawn)| {
                    let query = drawn.result.map(|id| episode.evidence.results[id.index()].sql.as_str());
                    Block { layout: drawn.layout, reading: &drawn.reading, query, data }
                });
                let [path, jpg, pdf, svg] =
                    ["png", "jpg", "pdf", "svg"].map(|ending| locate(&format!("{number}.{ending}")));
                Image {
                    path,
                    jpg,
                    pdf,
                    svg,
                    alt: &delivery.alt,
                    id: delivery.image,
                    slot: delivery.slot.as_deref(),
                    width: delivery.size.width,
                    height: delivery.size.height,
                    ai_generated: delivery.painted,
                    blocks: blocks.collect(),
                    checkpoints: &delivery.checks,
                    notes: &delivery.notes,
                    layers: delivery
                        .layers
                        .iter()
                        .sorted_by_key(|layer| layer.number)
                        .map(Layer::from)
                        .collect(),
                }
            });
        Self {
            run: &record.id,
            status: record.status(),
            request: &episode.request,
            revises: episode.revision.as_ref().map(|revision| revision.parent.as_str()),
            message: record.message(),
            stopped: stopped(record),
            brief: &outcome.brief,
            images: images.collect(),
            slides: locate(SLIDES),
            comic: episode.comic.as_ref().map(|_| Comic { png: locate(COMIC[0]), pdf: locate(COMIC[1]) }),
            changes: record.changes.as_deref(),
            facts: outcome.facts.iter().map(Fact::from).collect(),
            missing: &outcome.missing,
            credits: &outcome.credits,
            usage: &record.usage,
        }
    }
}

pub fn build(record: &StoredRun, locate: impl Fn(&str) -> Option<String>) -> Value {
    json!(Manifest::of(record, locate))
}
