//! The native API: runs, their events and their files.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Request};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use veduta_core::action::Theme;
use veduta_core::settings::{Caps, Region};
use veduta_store::{Archive, Saved};

use super::failure::{self, Answer, Failure};
use super::studio::{example_library, media_type};
use super::uploads::{Form, shelve};
use super::{Server, Shared};
use crate::commands::cast;
use crate::output::{Record, manifest, report, waits};
use crate::workshop::{BrandFile, Order, Upload};
use veduta_core::settings::Format;

const LISTED: u32 = 60;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Wish {
    request: String,
    size: Option<String>,
    sizes: Vec<String>,
    formats: Vec<Format>,
    count: Option<usize>,
    theme: Option<Theme>,
    review: bool,
    edit: bool,
    region: Option<Region>,
    revises: Option<String>,
    only: Option<String>,
    cast: Vec<String>,
    example: bool,
}

fn parse<T: DeserializeOwned>(value: Value) -> Answer<T> {
    serde_json::from_value(value).map_err(Failure::invalid)
}

/// A brand file comes with the fonts and the logo that it names. Nothing is read from the server's disk.
fn brand_in(sent: Vec<Upload>) -> Answer<Option<BrandFile>> {
    let Some(file) = sent.iter().find(|file| file.name.to_lowercase().ends_with(".toml")).or(sent.first())
    else {
        return Ok(None);
    };
    let open = |name: &str| {
        let found = sent.iter().find(|file| Some(file.name.as_str()) == name.rsplit(['/', '\\']).next());
        found
            .cloned()
            .ok_or_else(|| crate::wrong(format!("the brand names {name}; send that as another `brand` file")))
    };
    Ok(Some(BrandFile::parse(file.clone(), open)?))
}

pub async fn create(server: Shared, request: Request) -> Answer<(StatusCode, Json<Value>)> {
    let place = server.jobs.reserve()?;
    let mut form = Form::read(request).await?;
    let (pictures, mask, sent) = (
        form.take_files(&["image", "images"])?,
        form.take_files(&["mask"])?.pop(),
        form.take_files(&["document"])?,
    );
    let brand = brand_in(form.take_files(&["brand"])?)?;
    if let Some((name, _)) = form.files.first() {
        return Err(Failure::invalid(format!(
            "there is no file field `{name}`; use image, mask, document or brand"
        )));
    }
    let wish: Wish = match form.fields.remove("order") {
        Some(Value::String(order)) => serde_json::from_str(&order).map_err(Failure::invalid)?,
        _ => parse(form.fields.into())?,
    };
    if wish.revises.is_none()
        && (wish.edit && pictures.is_empty() || !wish.edit && (mask.is_some() || wish.region.is_some()))
    {
        return Err(Failure::invalid(
            "an edit needs a picture, and a mask or region needs `edit` or `revises`",
        ));
    }
    let store = server.jobs.store();
    let _pause = store.pause_sweeps()?;
    let documents =
        [(!sent.is_empty()).then(|| shelve(store, &sent)), wish.example.then(|| example_library(store))];
    let documents: Vec<_> = documents.into_iter().flatten().collect::<Answer<_>>()?;
    if !sent.is_empty() {
        let workshop = server.jobs.workshop_with(documents[..1].to_vec()).await?;
        if let Some(problem) = workshop.libraries[0].problems()?.first() {
            return Err(Failure::invalid(format!("{} cannot be read: {}", problem.file, problem.reason)));
        }
    }
    let Wish { request, count, theme, review, region, revises, only, cast, .. } = wish;
    let sizes = wish
        .size
        .iter()
        .chain(&wish.sizes)
        .map(|size| size.parse())
        .collect::<Result<_, _>>()
        .map_err(Failure::invalid)?;
    let order = Order {
        request,
        pictures,
        is_edit: wish.edit && revises.is_none(),
        region,
        mask,
        revises,
        only,
        sizes,
        formats: wish.formats,
        brand,
        count,
        theme,
        cast,
        review,
        ..Order::default()
    };
    Ok((StatusCode::ACCEPTED, Json(json!({ "run": server.jobs.submit(place, order, documents).await? }))))
}

pub async fn list(server: Shared) -> Answer<Json<Value>> {
    let entry = |run: veduta_store::RunSummary| {
        let (record, status) = server.jobs.read(&run.id).ok()?;
        let stopped = manifest::stopped(&record);
        let revises = record.episode.revision.map(|revision| revision.parent);
        Some(
            json!({ "run": run.id, "started": run.started, "request": run.request, "status": status, "stopped": stopped, "revises": revises }),
        )
    };
    Ok(Json(tokio::task::block_in_place(|| {
        server.jobs.store().runs(LISTED).map(|runs| runs.into_iter().filter_map(entry).collect())
    })?))
}

pub fn manifest_of(record: &Record, status: &str) -> Value {
    let mut manifest = manifest::build(record, |name| Some(format!("/api/runs/{}/files/{name}", record.id)));
    manifest["status"] = status.into();
    manifest
}

pub async fn show(server: Shared, Path(run): Path<String>) -> Answer<Json<Value>> {
    let (record, status) = server.jobs.read(&server.jobs.store().resolve(&run)?)?;
    Ok(Json(manifest_of(&record, status)))
}

/// The events from `position` on, waiting for one while the run is active. None after its end.
async fn next_events(server: &Server, run: &str, position: u32) -> Option<Vec<sse::Event>> {
    let mut progress = server.jobs.watch(run);
    loop {
        let events = server.jobs.store().events_from(run, position).ok()?;
        if !events.is_empty() {
            return Some(
                events
                    .iter()
                    .zip(position..)
                    .map(|(event, at)| {
                        sse::Event::default().id(at.to_string()).data(json!(event).to_string())
                    })
                    .collect(),
            );
        }
        if progress.as_mut()?.changed().await.is_err() {
            progress = None;
        }
    }
}

pub async fn events(server: Shared, Path(run): Path<String>, headers: HeaderMap) -> Answer<Response> {
    let run = server.jobs.store().resolve(&run)?;
    let is_active = server.jobs.watch(&run).is_some();
    let seen =
        headers.get("last-event-id").and_then(|id| id.to_str().ok()?.parse::<u32>().ok()?.checked_add(1));
    let batches = futures::stream::unfold(
        (Arc::clone(&server), run, seen.unwrap_or(0)),
        |(server, run, position)| async move {
            let batch = next_events(&server, &run, position).await?;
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
        .map(|wait| Some(sse::Event::default().event("waiting").data(wait.to_string())));
    // Waits never end by themselves, so the end of the run's events ends both.
    let both =
        futures::stream::select(batches.flatten().map(Some).chain(futures::stream::iter([None])), waiting);
    let stream = both
        .scan((), |(), event| std::future::ready(event))
        .chain(futures::stream::iter([sse::Event::default().event("end").data("{}")]));
    Ok(Sse::new(stream.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default()).into_response())
}

pub async fn stop(server: Shared, Path(run): Path<String>) -> Answer<(StatusCode, Json<Value>)> {
    let run = server.jobs.store().resolve(&run)?;
    server.jobs.stop(&run);
    Ok((StatusCode::ACCEPTED, Json(json!({ "run": run }))))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Resumption {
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
) -> Answer<(StatusCode, Json<Value>)> {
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
    Ok((StatusCode::ACCEPTED, Json(json!({ "run": run }))))
}

pub async fn file(server: Shared, Path((run, name)): Path<(String, String)>) -> Answer<Response> {
    let store = server.jobs.store();
    let record = Record::load(store, &store.resolve(&run)?)?;
    let picture = record.possible_files().into_iter().find(|(own, _)| *own == name);
    let rows = record.data_files().into_iter().flatten().find(|(own, _)| *own == name);
    let bytes = match (picture, rows) {
        (Some((_, file)), _) => record.bytes_of(file, store, None)?,
        (_, Some((_, drawn))) => store.get(&drawn.data)?,
        _ if name == "report.html" => {
            tokio::task::block_in_place(|| report::render(store, &record))?.into_bytes()
        }
        _ => return Err(failure::not_found().await),
    };
    let policy =
        "default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'; frame-ancestors 'none'";
    Ok(([(CONTENT_TYPE, media_type(&name)), (CONTENT_SECURITY_POLICY, policy)], bytes).into_response())
}

pub async fn blob(server: Shared, Path(name): Path<String>) -> Answer<Response> {
    let Ok(bytes) = server.jobs.store().get(&name) else { return Err(failure::not_found().await) };
    Ok(([(CONTENT_TYPE, media_type(&name)), (CACHE_CONTROL, "private, max-age=31536000, immutable")], bytes)
        .into_response())
}

pub async fn cast(server: Shared) -> Answer<Json<Vec<Saved>>> {
    Ok(Json(server.jobs.store().cast()?))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keepsake {
    name: String,
    run: String,
    picture: Option<usize>,
    description: Option<String>,
    style: Option<bool>,
    #[serde(default)]
    replace: bool,
}

pub async fn save(server: Shared, request: Request) -> Answer<(StatusCode, Json<Value>)> {
    let wish: Keepsake = parse(Form::read(request).await?.fields.into())?;
    let store = server.jobs.store();
    let _pause = store.pause_sweeps()?;
    let pictures = vec![cast::delivered(store, &wish.run, wish.picture.unwrap_or(1))?];
    if !wish.replace && cast::is_taken(store, &wish.name)? {
        let why = format!(
            "{} is in use; choose another name, or send `replace`, which keeps the old one under another",
            wish.name
        );
        return Err(Failure::new(StatusCode::CONFLICT, "name_in_use", why));
    }
    let kept = cast::save(
        store,
        Saved {
            name: wish.name.clone(),
            is_style: wish.style.unwrap_or(false),
            description: wish.description.unwrap_or_default(),
            pictures,
        },
    )?;
    Ok((StatusCode::CREATED, Json(json!({ "name": wish.name, "kept": kept }))))
}
