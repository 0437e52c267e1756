//! The JSON schema of every call that can be made now. A server that holds a reply to it cannot send a malformed one.

use itertools::Itertools;
use serde_json::{Map, Value, json};
use veduta_core::action::{Call, Layout};
use veduta_core::episode::{Advice, Episode};
use veduta_core::evidence::{ImageId, PassageId, PictureKind, REQUEST, ResultId};
use veduta_reader::scene;
use veduta_table::query::Answer;

use super::fields::each_part;
use super::forms::{Form, whole_schema};
use super::schema::object;
use super::{Surface, as_reply, layout_name, queries};
use crate::tools::compose;
use crate::{Failure, Run};

/// A small model can run on for ever inside a text or a list. llama.cpp takes no bound near 2,000.
const MAX_TEXT: usize = 1000;
const MAX_TITLE: usize = 120;
const MAX_ENTRIES: usize = 24;

fn texts<T: ToString>(all: impl IntoIterator<Item = T>) -> Option<Vec<Value>> {
    Some(all.into_iter().map(|own| own.to_string()).unique().map(Value::from).collect())
}

struct Choices<'a> {
    episode: &'a Episode,
    /// The result that the policy saw last.
    latest: Option<(ResultId, Answer)>,
}

impl Choices<'_> {
    fn pictures(&self, keeps: impl Fn(ImageId, PictureKind) -> bool) -> Option<Vec<Value>> {
        texts(
            self.episode
                .evidence
                .pictures_with_ids()
                .filter(|(id, own)| keeps(*id, own.kind))
                .map(|(id, _)| id),
        )
    }

    /// The values that a field can have now. None if it is free.
    fn of(&self, form: &Form, path: &str) -> Option<Vec<Value>> {
        use PictureKind::{Carrier, Draft, Found, Input};
        let (episode, evidence) = (self.episode, &self.episode.evidence);
        let results = || (0..evidence.results.len()).map(ResultId::from_index);
        let has_data = form.arguments().all(|own| own.get("data").is_some());
        // Words over a painting are the request's own.
        let is_lettering = form.layouts == [Layout::Poster]
            && episode.has_trait("on_scene")
            && episode.has_trait("wording")
            && episode.revision.is_none();
        match (form.tool.as_str(), path) {
            ("compose", "layout") => {
                let latest = self.latest.as_ref().filter(|_| has_data);
                let fits = |layout: &&_| latest.is_none_or(|(_, answer)| compose::can_draw(answer, **layout));
                texts(form.layouts.iter().filter(fits).map(|layout| layout_name(*layout)))
            }
            ("compose", "title" | "items.subject") if is_lettering => texts(scene::wording(&episode.request)),
            ("compose", "subtitle" | "items.caption") if is_lettering => Some(Vec::new()),
            ("compose", "data") if episode.revision.is_none() => texts(self.latest.iter().map(|(id, _)| id)),
            (_, "data" | "blocks.data") => texts(results()),
            ("compose", "x" | "y" | "color" | "facet") if episode.revision.is_none() => {
                // Two columns leave nothing to choose.
                let columns =
                    self.latest.iter().map(|(_, answer)| &answer.columns).filter(|all| all.len() > 2);
                texts(columns.flatten().map(|column| &column.name))
            }
            ("compose", "with_pictures" | "blocks.with_pictures") => Some(
                self.pictures(|_, kind| kind == Found)?.first().map(|_| true.into()).into_iter().collect(),
            ),
            ("compose", _) if path.ends_with("facts.source") => {
                let passages = (0..evidence.passages.len()).map(|at| PassageId::from_index(at).to_string());
                let inspected = evidence.inspections.iter().map(|own| own.image.to_string());
                let request =
                    (episode.has_trait("given") || episode.revision.is_some()).then(|| REQUEST.to_owned());
                texts(passages.chain(inspected).chain(request))
            }
            ("paint", "jobs.slot") => {
                let is_due =
                    |id: &str| !episode.assisted() || !matches!(episode.advice(id), Advice::Settle(..));
                let is_ready = |after: &[String]| after.iter().all(|id| episode.accepted(id).is_some());
                texts(
                    episode
                        .plan
                        .iter()
                        .filter(|slot| is_due(&slot.id) && is_ready(&slot.after))
                        .map(|slot| &slot.id),
                )
            }
            (_, "jobs.overlay" | "overlay") => self.pictures(|_, kind| kind == Carrier && episode.assisted()),
            ("paint", "jobs.base") | ("retouch", "image") => {
                self.pictures(|_, kind| matches!(kind, Draft | Input))
            }
            ("paint", "jobs.references" | "jobs.region") if evidence.pictures.is_empty() => Some(Vec::new()),
            ("reflect", "decisions.image") => self.pictures(|_, kind| kind == Draft),
            ("finish", "images") => self.pictures(|_, kind| matches!(kind, Carrier | Draft)),
            ("inspect" | "search_by_image", "image" | "images") => self.pictures(|_, _| true),
            (_, _) if path.ends_with("image") || path == "images" => {
                self.pictures(|id, _| episode.may_build_on(id, None).is_ok())
            }
            _ => None,
        }
    }

    /// How long a text or list may be, where that is less than usual.
    fn most(&self, form: &Form, path: &str) -> Option<usize> {
        let episode = self.episode;
        let is_one =
            episode.settings.edit.is_some() || episode.has_trait("on_scene") && !episode.has_trait("set");
        match (form.tool.as_str(), path) {
            ("plan", "slots") => Some(1)
                .filter(|_| is_one && episode.revision.is_none() && episode.settings.count.unwrap_or(1) == 1),
            ("compose", "title") => Some(MAX_TITLE),
            _ => None,
        }
    }

    /// Holds each field to its choices, and takes out those that have none. False if a required one has none.
    fn narrow(&self, form: &Form, schema: &mut Value, path: &str) -> bool {
        match (self.most(form, path), schema["type"].as_str()) {
            (Some(most), Some("array")) => schema["maxItems"] = most.into(),
            (Some(most), Some("string")) if self.of(form, path).is_none() => {
                schema["maxLength"] = most.into()
            }
            _ => {}
        }
        if let Some(entry) = schema.get_mut("items") {
            return self.narrow(form, entry, path);
        }
        if let Some(choices) = self.of(form, path) {
            schema["enum"] = choices.into();
            return schema["enum"][0] != Value::Null;
        }
        let required = schema["required"].as_array().cloned().unwrap_or_default();
        let Some(fields) = schema.get_mut("properties").and_then(Value::as_object_mut) else { return true };
        fields.retain(|name, own| self.narrow(form, own, format!("{path}.{name}").trim_start_matches('.')));
        // A value that nothing can be cited for would only be refused.
        let is_uncited =
            fields.contains_key("value") && fields.contains_key("label") && !fields.contains_key("source");
        !is_uncited && required.iter().filter_map(Value::as_str).all(|name| fields.contains_key(name))
    }
}

fn bounded(part: &mut Map<String, Value>) {
    part.shift_remove("description");
    match part.get("type").and_then(Value::as_str) {
        Some("string") if !part.contains_key("enum") && !part.contains_key("pattern") => {
            part.entry("maxLength").or_insert(MAX_TEXT.into());
        }
        Some("array") => {
            let choices = part.get("items").and_then(|entry| entry["enum"].as_array()).map(Vec::len);
            part.entry("minItems").or_insert(1.into());
            part.entry("maxItems").or_insert(choices.unwrap_or(MAX_ENTRIES).into());
        }
        _ => {}
    }
}

/// The schema that only `value` fits. With `const`, a grammar would fix its spacing too.
fn exactly(value: &Value) -> Value {
    match value {
        Value::Object(fields) => object(fields.iter().map(|(name, own)| (name, exactly(own))).collect()),
        Value::Array(entries) => {
            let (each, count) = (entries.iter().map(exactly).collect_vec(), entries.len());
            json!({ "type": "array", "prefixItems": each, "minItems": count, "maxItems": count })
        }
        other => json!({ "enum": [other] }),
    }
}

/// The tool that would only go round in a circle.
fn spent(episode: &Episode) -> Option<&str> {
    let (last, earlier) = episode.turns.split_last()?;
    let (call, is_ok) = (&last.played.call, last.observation.as_ref()?.ok);
    let is_repeat = !last.progressed && earlier.iter().any(|turn| turn.played.call == *call);
    (is_repeat || is_ok && call.tool == "plan").then_some(call.tool.as_str())
}

pub async fn schema_of_reply(run: &Run, surface: &Surface) -> Result<Value, Failure> {
    let (episode, tables, mentions) =
        (&run.episode, &run.local_interpretation().await?.tables, run.mentions().await?);
    let last = episode.turns.last().and_then(|turn| turn.observation.as_ref());
    // A small model draws whatever has run, however it was doubted.
    if let Some(choices) = last.map(|seen| &seen.choices).filter(|choices| !choices.is_empty()) {
        let only = |call: &Call| exactly(&as_reply(call));
        return Ok(json!({ "anyOf": choices.iter().map(only).collect_vec() }));
    }
    let seen = episode.turns.iter().rev().filter_map(|turn| turn.observation.as_ref()?.results.last()).next();
    let latest =
        seen.and_then(|id| Some((*id, run.rows_of(*id).ok()?))).filter(|(_, own)| !own.rows.is_empty());
    let choices = Choices { episode, latest };
    let asked = episode.turns.iter().filter(|turn| turn.played.call.tool == "help");
    let asked = asked.filter_map(|turn| turn.played.call.arguments["topic"].as_str()).collect_vec();
    let forms = surface.offered.iter().copied().chain(asked.iter().flat_map(|topic| surface.forms_on(topic)));
    let arguments = |form: &'static Form| {
        let mut schema = form.fields().cut(whole_schema(&form.tool).clone());
        choices.narrow(form, &mut schema, "").then_some((form.tool.as_str(), schema))
    };
    // Blocks need not have data, and a small model would set out words in place of looking anything up.
    let has_evidence = !episode.evidence.results.is_empty() || !episode.evidence.passages.is_empty();
    let forms = forms.filter(|form| form.topic != "blocks" || has_evidence || tables.list.is_empty());
    // Nor does it look facts up unless it must, where it could paint them from memory.
    let is_of_facts =
        !["on_scene", "given"].iter().any(|name| episode.has_trait(name)) && episode.settings.edit.is_none();
    let must_search = is_of_facts
        && episode.turns.is_empty()
        && episode.revision.is_none()
        && surface.offered.iter().any(|form| form.tool == "search_text");
    let forms = forms.filter(|form| form.tool != "plan" || !must_search);
    let is_by_columns =
        |form: &&Form| !tables.list.is_empty() && form.arguments().any(|own| own.get("columns").is_some());
    let (by_columns, others): (Vec<_>, Vec<_>) = forms.partition(is_by_columns);
    let mut calls = others.into_iter().filter_map(arguments).collect_vec();
    if !by_columns.is_empty() {
        calls.extend(queries::schemas(tables, episode, mentions).into_iter().map(|schema| ("query", schema)));
    }
    let topics = surface.topics().into_iter().filter(|topic| !asked.contains(topic)).collect_vec();
    calls.extend(
        (!topics.is_empty())
            .then(|| ("help", object(json!({ "topic": { "type": "string", "enum": topics } })))),
    );
    calls.retain(|(tool, _)| Some(*tool) != spent(episode));
    let none = json!({ "type": "array", "items": { "type": "string" }, "minItems": 0, "maxItems": 0 });
    calls.push(("finish", object(json!({ "images": none, "message": { "type": "string" } }))));

    let call = |(tool, mut schemas): (&str, Vec<Value>)| {
        schemas.iter_mut().for_each(|schema| each_part(schema, &bounded));
        let arguments = json!({ "anyOf": schemas.into_iter().unique().collect_vec() });
        object(json!({ "name": { "type": "string", "enum": [tool] }, "arguments": arguments }))
    };
    let by_tool = calls.into_iter().into_group_map().into_iter().sorted_by_key(|(tool, _)| *tool);
    Ok(json!({ "anyOf": by_tool.map(call).collect_vec() }))
}
