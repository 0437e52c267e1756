//! The studio's own files, and what it needs to know of this server.

use std::path::PathBuf;

use axum::Json;
use axum::extract::Path;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use include_dir::{Dir, include_dir};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use veduta_core::text::Language;
use veduta_sources::Source;
use veduta_store::Store;

use super::Shared;
use super::failure::{self, Answer};

static STUDIO: Dir = include_dir!("$CARGO_MANIFEST_DIR/studio");
static EXAMPLE_LIBRARY: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../examples/solar-system");
const EXAMPLE_REQUESTS: &str = include_str!("../../../../examples/requests.txt");

pub fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next().unwrap_or_default() {
        "html" => "text/html; charset=utf-8",
        "csv" => "text/csv; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "json" => "application/json",
        "svg" => "image/svg+xml",
        "png" => "image/png",
        "jpg" => "image/jpeg",
        "zip" => "application/zip",
        "pdf" => "application/pdf",
        "pptx" => "application/vnd.openxmlformats-officedocument.presentationml.presentation",
        _ => "application/octet-stream",
    }
}

pub async fn page() -> Response {
    asset(Path("index.html".into())).await
}

pub async fn asset(Path(name): Path<String>) -> Response {
    match STUDIO.get_file(&name) {
        Some(file) => ([(CONTENT_TYPE, media_type(&name))], file.contents()).into_response(),
        None => failure::not_found().await.into_response(),
    }
}

pub async fn font() -> impl IntoResponse {
    ([(CONTENT_TYPE, "font/ttf"), (CACHE_CONTROL, "max-age=604800")], damascene_fonts_inter::INTER_VARIABLE)
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Language")]
pub enum LanguageCode {
    #[default]
    En,
    Zh,
}

impl From<LanguageCode> for Language {
    fn from(code: LanguageCode) -> Self {
        match code {
            LanguageCode::En => Self::English,
            LanguageCode::Zh => Self::Chinese,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct InLanguage {
    /// That of the run's first request by default.
    pub language: Option<LanguageCode>,
}

#[derive(Serialize, JsonSchema)]
pub struct Config {
    policy: Option<String>,
    vision: Option<String>,
    painter: Option<String>,
    libraries: Vec<String>,
    web: bool,
    /// Requests that the example library answers.
    examples: Vec<&'static str>,
}

pub async fn config(server: Shared) -> Json<Config> {
    let (setup, libraries) = (&server.jobs.launcher.setup, &server.jobs.launcher.libraries);
    Json(Config {
        policy: setup.policy.clone(),
        vision: setup.vision.clone(),
        painter: setup.painter.clone(),
        libraries: libraries.iter().map(|library| library.name().to_owned()).collect(),
        web: setup.searches_web(),
        examples: EXAMPLE_REQUESTS.lines().collect(),
    })
}

fn files_in(folder: &'static Dir) -> Vec<(String, &'static [u8])> {
    let own = folder.files().map(|file| (file.path().display().to_string(), file.contents()));
    own.chain(folder.dirs().flat_map(files_in)).collect()
}

pub fn example_library(store: &Store) -> Answer<PathBuf> {
    Ok(store.keep_uploads("solar-system", &files_in(&EXAMPLE_LIBRARY))?)
}
