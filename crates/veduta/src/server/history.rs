//! Earlier runs, and the versions of one.

use axum::Json;
use axum::extract::Path;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use veduta_store::Search;

use super::Shared;
use super::failure::{Answer, Queried};
use crate::output::manifest::{self, Stopped};

const PAGE: u32 = 60;
const LONGEST_PAGE: u32 = 200;

#[derive(Deserialize, JsonSchema)]
pub struct Paging {
    /// Words of its request, or of an earlier version's.
    q: Option<String>,
    /// The last run of the page before.
    before: Option<String>,
    /// 60 by default, and at most 200.
    limit: Option<u32>,
    /// Leave out the runs that have a later version.
    latest: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Listed {
    run: String,
    started: String,
    request: String,
    /// That of its first version.
    first_request: String,
    #[schemars(schema_with = "manifest::statuses")]
    status: &'static str,
    stopped: Option<Stopped>,
    revises: Option<String>,
}

pub async fn list(server: Shared, Queried(paging): Queried<Paging>) -> Answer<Json<Vec<Listed>>> {
    let store = server.jobs.store();
    let before = paging.before.map(|run| store.resolve(&run)).transpose()?;
    let search = Search {
        words: paging.q.as_deref().unwrap_or_default(),
        before: before.as_deref(),
        is_latest: paging.latest.unwrap_or(false),
        limit: paging.limit.unwrap_or(PAGE).min(LONGEST_PAGE),
    };
    let entry = |run: veduta_store::Version| {
        let (record, status) = server.jobs.read(&run.id).ok()?;
        let (first_request, stopped) =
            (record.episode.requests().first()?.to_string(), manifest::stopped(&record));
        Some(Listed {
            run: run.id,
            started: run.started,
            request: run.request,
            first_request,
            status,
            stopped,
            revises: run.parent,
        })
    };
    Ok(Json(tokio::task::block_in_place(|| {
        store.search(search).map(|runs| runs.into_iter().filter_map(entry).collect())
    })?))
}

#[derive(Serialize, JsonSchema)]
pub struct Version {
    run: String,
    started: String,
    request: String,
    revises: Option<String>,
    /// How many it delivered. Null while it has not ended.
    pictures: Option<u32>,
}

pub async fn versions(server: Shared, Path(run): Path<String>) -> Answer<Json<Vec<Version>>> {
    let store = server.jobs.store();
    let version = |veduta_store::Version { id, started, request, parent, pictures }| Version {
        run: id,
        started,
        request,
        revises: parent,
        pictures,
    };
    Ok(Json(store.versions(&store.resolve(&run)?)?.into_iter().map(version).collect()))
}
