//! Saved characters and styles.

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use veduta_store::Saved;

use super::Shared;
use super::failure::{Answer, Failure};
use super::uploads::Form;
use crate::commands::cast;

#[derive(Serialize, JsonSchema)]
pub struct Member {
    name: String,
    is_style: bool,
    description: String,
    /// Each has its stored file as `blob`.
    #[schemars(with = "Vec<serde_json::Map<String, serde_json::Value>>")]
    pictures: Vec<veduta_core::evidence::Picture>,
}

pub async fn list(server: Shared) -> Answer<Json<Vec<Member>>> {
    let member =
        |Saved { name, is_style, description, pictures }| Member { name, is_style, description, pictures };
    Ok(Json(server.jobs.store().cast()?.into_iter().map(member).collect()))
}

#[derive(Serialize, JsonSchema)]
pub struct Kept {
    name: String,
    /// The new name of what had that one.
    kept: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Keepsake {
    name: String,
    run: String,
    picture: Option<usize>,
    description: Option<String>,
    style: Option<bool>,
    /// Take a name that is in use.
    #[serde(default)]
    replace: bool,
}

pub async fn save(server: Shared, request: Request) -> Answer<(StatusCode, Json<Kept>)> {
    let asked: Keepsake = Form::read(request).await?.unpacked("saved")?.parse()?;
    let store = server.jobs.store();
    let _pause = store.pause_sweeps()?;
    let pictures = vec![cast::delivered(store, &asked.run, asked.picture.unwrap_or(1))?];
    if !asked.replace && cast::is_taken(store, &asked.name)? {
        let why = format!(
            "{} is in use; choose another name, or send `replace`, which keeps the old one under another",
            asked.name
        );
        return Err(Failure::new(StatusCode::CONFLICT, "name_in_use", why));
    }
    let kept = cast::save(
        store,
        Saved {
            name: asked.name.clone(),
            is_style: asked.style.unwrap_or(false),
            description: asked.description.unwrap_or_default(),
            pictures,
        },
    )?;
    Ok((StatusCode::CREATED, Json(Kept { name: asked.name, kept })))
}
