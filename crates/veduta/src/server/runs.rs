//! A run: its manifest and events, stopping it and going on.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Json;
use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use veduta_core::settings::Caps;

use super::failure::{Answer, Failure};
use super::{Server, Shared, messages};
use crate::output::manifest::Manifest;
use crate::output::{StoredRun, waits};

#[derive(Serialize, JsonSchema)]
pub struct Accepted {
    pub run: String,
}

/// With addresses on this server for its paths.
pub fn manifest_of<'a>(record: &'a StoredRun, status: &'static str) -> Manifest<'a> {
    let mut manifest = Manifest::of(record, |name| Some(format!("/api/runs/{}/files/{name}", record.id)));
    manifest.status = status;
    manifest
}

pub async fn show(server: Shared, Path(run): Path<String>) -> Answer<Response> {
    let (record, status) = server.jobs.read(&server.jobs.store().resolve(&run)?)?;
    Ok(Json(manifest_of(&record, status)).into_response())
}

fn data(mut value: Value, has_codes: bool) -> String {
    if has_codes {
        messages::add_codes(&mut value);
    }
    value.to_string()
}

/// The events from `position` on, waiting for one while the run is active. None after its end.
async fn next_events(server: &Server, run: &str, position: u32, has_codes: bool) -> Option<Vec<sse::Event>> {
    let mut progress = server.jobs.watch(run);
    loop {
        let events = server.jobs.store().events_from(run, position).ok()?;
        if !events.is_empty() {
            return Some(
                events
                    .iter()
                    .zip(position..)
                    .map(|(event, at)| {
                        sse::Event::default().id(at.to_string()).data(data(json!(event), has_codes))
                    })
                    .collect(),
            );
        }
        if progress.as_mut()?.changed().await.is_err() {
            progress = None;
        }
    }
}

pub async fn events(
    server: Shared,
    Path(run): Path<String>,
    address: Uri,
    headers: HeaderMap,
) -> Answer<Response> {
    let run = server.jobs.store().resolve(&run)?;
    let has_codes = messages::are_wanted(&address);
    let is_active = server.jobs.watch(&run).is_some();
    let seen =
        headers.get("last-event-id").and_then(|id| id.to_str().ok()?.parse::<u32>().ok()?.checked_add(1));
    let batches = futures::stream::unfold(
        (Arc::clone(&server), run, seen.unwrap_or(0)),
        move |(server, run, position)| async move {
            let batch = next_events(&server, &run, position, has_codes).await?;
            let next = position + batch.len() as u32;
            Some((futures::stream::iter(batch), (server, run, next)))
        },
    );
    let waiting = futures::stream::unfold(waits::watch(), |mut changes| async {
        changes.changed().await.ok()?;
        Some((futures::stream::iter(waits::current()), changes))
    });
    let waiting = waiting
        .flatten()
        .filter(move |_| std::future::ready(is_active))
        .map(move |wait| Some(sse::Event::default().event("waiting").data(data(wait, has_codes))));
    // Waits never end by themselves, so the end of the run's events ends both.
    let both =
        futures::stream::select(batches.flatten().map(Some).chain(futures::stream::iter([None])), waiting);
    let stream = both
        .scan((), |(), event| std::future::ready(event))
        .chain(futures::stream::iter([sse::Event::default().event("end").data("{}")]));
    Ok(Sse::new(stream.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default()).into_response())
}

pub async fn stop(server: Shared, Path(run): Path<String>) -> Answer<(StatusCode, Json<Accepted>)> {
    let run = server.jobs.store().resolve(&run)?;
    server.jobs.stop(&run);
    Ok((StatusCode::ACCEPTED, Json(Accepted { run })))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Resumption {
    approve: bool,
    repaint: bool,
    max_turns: Option<usize>,
    max_paints: Option<usize>,
    max_cost: Option<f64>,
}

pub async fn resume(
    server: Shared,
    Path(run): Path<String>,
    body: String,
) -> Answer<(StatusCode, Json<Accepted>)> {
    let wish: Resumption = if body.trim().is_empty() {
        Resumption::default()
    } else {
        serde_json::from_str(&body).map_err(Failure::invalid)?
    };
    let run = server.jobs.store().resolve(&run)?;
    if wish.max_cost.is_some_and(|cost| cost < 0.0) {
        return Err(Failure::invalid("`max_cost` is an amount in US dollars"));
    }
    let caps = |caps: Caps| caps.with(wish.max_turns, wish.max_paints, wish.max_cost);
    server.jobs.resume(&run, wish.approve, wish.repaint, caps).await?;
    Ok((StatusCode::ACCEPTED, Json(Accepted { run })))
}
