//! Every route of the APIs, with what it takes and gives.

use axum::http::Method;
use serde_json::Value;
use veduta_agent::Spot;

use super::api::Api;
use super::{cast, env, files, history, images, messages, orders, runs, studio, tables, view};
use crate::launch::Order;
use crate::output::manifest::Manifest;

const STREAM: &str = "text/event-stream";

fn get(path: &str) -> (Method, &str) {
    (Method::GET, path)
}

fn post(path: &str) -> (Method, &str) {
    (Method::POST, path)
}

fn of_runs(api: &mut Api) {
    api.route(post("/api/runs"), orders::create, "createRun", "Start a run, an edit or a revision")
        .idempotent()
        .json::<Order>()
        .form::<Order>(Some("order"), &["image", "mask", "document", "brand"])
        .answers::<runs::Accepted>(202);
    api.route(get("/api/runs"), history::list, "listRuns", "Runs, newest first, a page at a time")
        .query::<history::Paging>()
        .answers::<Vec<history::Listed>>(200);
    api.route(get("/api/runs/{run}"), runs::show, "showRun", "A run's manifest, or its best so far")
        .answers::<Manifest>(200);
    let summary = "Every event, live, with `waiting` while a source holds the run back, and last `end`. Honours Last-Event-ID";
    api.route(get("/api/runs/{run}/events"), runs::events, "runEvents", summary).sends(STREAM);
    api.route(
        post("/api/runs/{run}/stop"),
        runs::stop,
        "stopRun",
        "Stop, once any painting under way has arrived",
    )
    .answers::<runs::Accepted>(202);
    api.route(post("/api/runs/{run}/resume"), runs::resume, "resumeRun", "Go on with a stopped run")
        .json::<runs::Resumption>()
        .answers::<runs::Accepted>(202);
    api.route(
        get("/api/runs/{run}/versions"),
        history::versions,
        "runVersions",
        "Every version of it, oldest first",
    )
    .answers::<Vec<history::Version>>(200);
    let summary = "1.png, 1.jpg, 1.pdf, 1.svg and so on, comic.png, comic.pdf, slides.pptx, a block's CSV, all.zip or report.html";
    api.route(get("/api/runs/{run}/files/{name}"), files::file, "runFile", summary).sends("*/*");
    api.route(get("/api/runs/{run}/cover"), files::cover, "runCover", "Its first picture, small")
        .sends("image/png");
    api.route(get("/api/blobs/{name}"), files::blob, "blob", "A stored file that an event names")
        .sends("*/*");
}

fn of_editors(api: &mut Api) {
    api.route(
        get("/api/runs/{run}/view"),
        view::view,
        "runView",
        "What was understood, as controls that `adjust` changes",
    )
    .query::<studio::InLanguage>()
    .answers::<view::View>(200);
    api.route(
        get("/api/runs/{run}/spots/{number}"),
        view::spots,
        "runSpots",
        "Where a picture's titles, blocks and marks are",
    )
    .answers::<Vec<Spot>>(200);
    api.route(
        get("/api/runs/{run}/rows"),
        view::rows,
        "markRows",
        "The rows of a file that stand behind a mark",
    )
    .query::<view::Mark>()
    .answers::<view::Behind>(200);
    api.route(
        post("/api/tables"),
        tables::read,
        "readTables",
        "How some documents are read, and requests that fit them",
    )
    .json::<tables::Asked>()
    .form::<tables::Asked>(Some("asked"), &["document"])
    .answers::<tables::Tables>(200);
    api.route(
        post("/api/preview"),
        files::preview,
        "previewPicture",
        "A picture of any format as an upright PNG",
    )
    .form::<serde_json::Map<String, Value>>(None, &["image"])
    .sends("image/png");
    api.route(
        get("/api/messages"),
        messages::catalogue,
        "messages",
        "Each message's template, by its code and language",
    )
    .answers::<messages::Catalogue>(200);
    api.route(get("/api/config"), studio::config, "config", "The server's models and sources")
        .answers::<studio::Config>(200);
    api.route(get("/api/cast"), cast::list, "listCast", "Saved characters and styles")
        .answers::<Vec<cast::Member>>(200);
    api.route(post("/api/cast"), cast::save, "saveCast", "Save a delivered picture under a name")
        .json::<cast::Keepsake>()
        .answers::<cast::Kept>(201);
}

fn of_trainers(api: &mut Api) {
    api.route(post("/api/env/reset"), env::reset, "envReset", "Open a group of episodes on each task")
        .json::<env::Reset>()
        .answers::<env::Groups>(200);
    api.route(post("/api/env/step"), env::step, "envStep", "Play one turn of each episode")
        .json::<env::Steps>()
        .answers::<env::Played>(200);
    api.route(post("/api/env/score"), env::score, "envScore", "Score whole groups, and close their episodes")
        .json::<env::Scoring>()
        .answers::<env::Groups>(200);
    let summary = "Score base64 pictures against a task's picture checklist";
    api.route(post("/api/env/score-pictures"), env::score_pictures, "envScorePictures", summary)
        .json::<env::Candidates>()
        .answers::<env::Scored>(200);
}

fn of_openai(api: &mut Api) {
    api.route(get("/v1/models"), images::models, "listModels", "OpenAI's model list")
        .answers::<images::Models>(200);
    api.route(get("/v1/models/veduta"), images::model, "showModel", "The one model")
        .answers::<images::Model>(200);
    api.route(
        post("/v1/images/generations"),
        images::generations,
        "generateImage",
        "OpenAI's image generation",
    )
    .idempotent()
    .json::<images::Prompt>()
    .answers::<images::Images>(200)
    .sends(STREAM);
    let summary = "OpenAI's image edit. In JSON, `images` and `mask` are data URLs";
    api.route(post("/v1/images/edits"), images::edits, "editImage", summary)
        .idempotent()
        .json::<images::Prompt>()
        .form::<images::Prompt>(None, &["image", "mask"])
        .answers::<images::Images>(200)
        .sends(STREAM);
}

pub fn all() -> Api {
    let mut api = Api::default();
    [of_runs, of_editors, of_openai, of_trainers].into_iter().for_each(|add| add(&mut api));
    api
}

pub fn description() -> Value {
    all().description()
}
