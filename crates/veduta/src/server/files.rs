//! A run's files, and pictures for a browser to show.

use axum::extract::{Path, Request};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use tokio::task::block_in_place;
use veduta_store::Archive;

use super::Shared;
use super::failure::{self, Answer, Failure};
use super::studio::media_type;
use super::uploads::Form;
use crate::output::{COMIC, File, StoredRun, report};

const FOR_GOOD: &str = "private, max-age=31536000, immutable";
const COVER_EDGE: u32 = 560;

pub async fn file(server: Shared, Path((run, name)): Path<(String, String)>) -> Answer<Response> {
    let (store, typesetter) = (server.jobs.store(), &*server.jobs.launcher.harness.typesetter);
    let record = StoredRun::load(store, &store.resolve(&run)?)?;
    let picture = record.possible_files().into_iter().find(|(own, _)| *own == name);
    let rows = record.data_files().into_iter().flatten().find(|(own, _)| *own == name);
    let bytes = match (picture, rows, name.as_str()) {
        (Some((_, file)), ..) => record.bytes_of(file, store, Some(typesetter))?,
        (_, Some((_, drawn)), _) => store.get(&drawn.data)?,
        (.., "report.html") => block_in_place(|| report::render(store, &record))?.into_bytes(),
        _ if record.outcome.deliveries.is_empty() => return Err(failure::not_found().await),
        (.., "all.zip") => record.zip(store, typesetter)?,
        (.., name) if COMIC.contains(&name) => {
            let _pause = store.pause_sweeps()?;
            let page = record.one_page(store, typesetter).await?;
            let file = if name == COMIC[0] { File::ComicPng(&page) } else { File::ComicPdf(&page) };
            record.bytes_of(file, store, Some(typesetter))?
        }
        _ => return Err(failure::not_found().await),
    };
    let policy =
        "default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'; frame-ancestors 'none'";
    Ok(([(CONTENT_TYPE, media_type(&name)), (CONTENT_SECURITY_POLICY, policy)], bytes).into_response())
}

pub async fn blob(server: Shared, Path(name): Path<String>) -> Answer<Response> {
    let Ok(bytes) = server.jobs.store().get(&name) else { return Err(failure::not_found().await) };
    Ok(([(CONTENT_TYPE, media_type(&name)), (CACHE_CONTROL, FOR_GOOD)], bytes).into_response())
}

fn as_png(bytes: &[u8], longest: u32) -> Result<Vec<u8>, veduta_imaging::Error> {
    let pixels = veduta_imaging::decode(bytes)?;
    Ok(veduta_imaging::png(&veduta_imaging::shrink(&pixels, longest)).bytes.into())
}

pub async fn cover(server: Shared, Path(run): Path<String>) -> Answer<Response> {
    let store = server.jobs.store();
    let record = StoredRun::load(store, &store.resolve(&run)?)?;
    let Some(first) = record.outcome.deliveries.first() else { return Err(failure::not_found().await) };
    let (bytes, is_final) = (store.get(&first.blob)?, record.outcome.halt.is_none() && record.id == run);
    let caching = if is_final { FOR_GOOD } else { "no-store" };
    Ok((
        [(CONTENT_TYPE, "image/png"), (CACHE_CONTROL, caching)],
        block_in_place(|| as_png(&bytes, COVER_EDGE))?,
    )
        .into_response())
}

/// Nothing is stored.
pub async fn preview(server: Shared, request: Request) -> Answer<Response> {
    let _reading = server.reading.try_acquire().map_err(|_| server.jobs.full())?;
    let file = Form::read(request)
        .await?
        .take_files(&["image"])?
        .pop()
        .ok_or_else(|| Failure::invalid("send one file as `image`"))?;
    let png = block_in_place(|| as_png(&file.bytes, u32::MAX));
    let png = png.map_err(|why| Failure::invalid(format!("{} cannot be used: {why}", file.name)))?;
    Ok(([(CONTENT_TYPE, "image/png")], png).into_response())
}
