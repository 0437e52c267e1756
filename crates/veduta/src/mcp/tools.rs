//! What an assistant is told. The doc comments here are the tools' schemas.

use rmcp::model::{Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use veduta_agent::{Harness, prompts};
use veduta_core::episode::Episode;
use veduta_core::settings::{Format, Region, Settings};

use crate::config::Setup;

pub const INSTRUCTIONS: &str = "Veduta makes pictures whose facts are cited and whose text is exact. For a simple request, call make_picture \
    and then get_job. For one that needs reasoning, be the policy yourself: call start, then the harness's tools with that run, and end with finish.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Make {
    /// What to make, in English or Chinese.
    pub request: String,
    /// Pictures to work from: paths inside the server's folders, or data URLs.
    #[serde(default)]
    pub images: Vec<String>,
    /// "WIDTHxHEIGHT" in pixels, or a paper such as "A4".
    pub size: Option<String>,
    /// Files to write besides the PNG.
    #[serde(default)]
    pub formats: Vec<Format>,
    /// How many pictures.
    pub count: Option<usize>,
}

/// What `start` takes besides.
#[derive(Deserialize, JsonSchema)]
pub struct Revises {
    /// A finished run to change. The instructions then hold its pages and layers.
    pub revises: Option<String>,
    /// With `revises`: the one picture to change, by its number or slot.
    pub only: Option<String>,
}

impl Revises {
    pub const FIELDS: [&str; 2] = ["revises", "only"];
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// The picture to change: a path inside the server's folders, or a data URL.
    pub image: String,
    pub request: String,
    /// The only part that may change: [x, y, width, height] in pixels.
    pub region: Option<Region>,
    /// In place of a region: a picture of the same size, transparent or white where it may change.
    pub mask: Option<String>,
    /// More pictures to work from.
    #[serde(default)]
    pub images: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Revise {
    pub run: String,
    /// What to change.
    pub request: String,
    /// The one picture to change, by its number or slot.
    pub only: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Poll {
    pub run: String,
    /// How long to wait for the job to end: 20 by default, 40 at most.
    pub wait_seconds: Option<u64>,
    /// Return the pictures whole, not as small previews. They can be many megabytes.
    #[serde(default)]
    pub full_size: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cancel {
    pub run: String,
}

/// Clients ask the user's leave by these. No tool destroys anything, and a search only adds to the run's own notes.
fn annotations(name: &str, setup: &Setup) -> ToolAnnotations {
    let is_search = matches!(name, "search_text" | "read_page" | "search_images" | "search_by_image");
    let reaches_out = match name {
        "make_picture" | "edit_picture" | "revise_picture" => {
            setup.searches_web()
                || [&setup.policy, &setup.vision, &setup.painter].iter().any(|model| model.is_some())
        }
        "paint" | "inspect" => true,
        "retouch" => setup.painter.is_some(),
        _ => is_search && setup.searches_web(),
    };
    let is_read_only = is_search || matches!(name, "query" | "get_job");
    ToolAnnotations::new()
        .read_only(is_read_only)
        .destructive(false)
        .open_world(reaches_out)
        .idempotent(is_read_only || name == "cancel_job")
}

pub fn all(harness: &Harness, setup: &Setup) -> Vec<Tool> {
    use veduta_core::action::schema_of;
    fn tool(name: &'static str, description: impl Into<String>, schema: Value) -> Tool {
        Tool::new(name, description.into(), schema.as_object().cloned().unwrap_or_default())
    }
    let mut start = schema_of::<Make>();
    Revises::FIELDS
        .iter()
        .for_each(|name| start["properties"][name] = schema_of::<Revises>()["properties"][name].take());
    let jobs = [
        tool(
            "make_picture",
            "Starts a job that makes a picture or a set, and returns its run id at once.",
            schema_of::<Make>(),
        ),
        tool(
            "edit_picture",
            "Starts a job that changes a picture and leaves the rest of it identical. Returns its run id at once.",
            schema_of::<Edit>(),
        ),
        tool(
            "revise_picture",
            "Starts a job that changes a finished run's pictures. Returns a new run id at once.",
            schema_of::<Revise>(),
        ),
        tool(
            "get_job",
            "Waits for a job. Once it has ended, returns its status, file paths, verdicts, facts and small previews.",
            schema_of::<Poll>(),
        ),
        tool("cancel_job", "Stops a job and keeps its best picture so far.", schema_of::<Cancel>()),
        tool(
            "start",
            "Starts a run that you drive with the other tools, and returns its id and instructions.",
            start,
        ),
    ];
    let mut episode = Episode::default();
    episode.settings = harness.equip(Settings::default());
    // Some run may have a picture to retouch.
    episode.revision = Some(Default::default());
    let tools = prompts::tools(&episode);
    let own = tools.iter().cloned().map(|own| {
        let mut parameters = own.parameters().clone();
        parameters["properties"]["run"] =
            json!({ "type": "string", "description": "The id that start returned." });
        parameters["required"] =
            parameters["required"].as_array().into_iter().flatten().cloned().chain([json!("run")]).collect();
        tool(own.name, own.description, parameters)
    });
    let annotated = |tool: Tool| {
        let hints = annotations(&tool.name, setup);
        tool.annotate(hints)
    };
    jobs.into_iter().chain(own).map(annotated).collect()
}
