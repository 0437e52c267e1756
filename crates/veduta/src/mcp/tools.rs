//! What an assistant is told. The doc comments here are the tools' schemas.

use anyhow::Result;
use itertools::Itertools;
use rmcp::model::{Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use veduta_agent::{Harness, prompts};
use veduta_core::action::schema_of;
use veduta_core::episode::Episode;
use veduta_core::settings::Settings;

use crate::config::Setup;
use crate::launch::{Order, Upload};
use crate::wrong;

pub const INSTRUCTIONS: &str = "Veduta makes pictures whose facts are cited and whose text is exact. For a simple request, call make_picture \
    and then get_job. For one that needs reasoning, be the policy yourself: call start, then the harness's tools with that run, and end with finish.";

/// A tool that starts a run. It takes some of an [`Order`]'s fields.
pub struct Starter {
    name: &'static str,
    description: &'static str,
    required: &'static [&'static str],
    optional: &'static [&'static str],
}

static STARTERS: [Starter; 4] = [
    Starter {
        name: "make_picture",
        description: "Starts a job that makes a picture or a set, and returns its run id at once.",
        required: &["request"],
        optional: &["images", "size", "formats", "count"],
    },
    Starter {
        name: "edit_picture",
        description: "Starts a job that changes a picture and leaves the rest of it identical. Returns its run id at once.",
        required: &["image", "request"],
        optional: &["region", "mask", "images"],
    },
    Starter {
        name: "revise_picture",
        description: "Starts a job that changes a finished run's pictures. Returns a new run id at once.",
        required: &["run", "request"],
        optional: &["only"],
    },
    Starter {
        name: "start",
        description: "Starts a run that you drive with the other tools, and returns its id and instructions.",
        required: &["request"],
        optional: &["images", "size", "formats", "count", "revises", "only"],
    },
];

impl Starter {
    pub fn named(name: &str) -> Option<&'static Self> {
        STARTERS.iter().find(|starter| starter.name == name)
    }

    fn fields(&self) -> impl Iterator<Item = &'static str> {
        self.required.iter().chain(self.optional).copied()
    }

    fn schema(&self, all: &Value) -> Value {
        let properties: Value = self.fields().map(|name| (name, all[name].clone())).collect();
        json!({ "type": "object", "properties": properties, "required": self.required, "additionalProperties": false })
    }

    /// `open` reads a picture that the arguments name.
    pub fn order(
        &self,
        mut arguments: Map<String, Value>,
        open: impl Fn(&str) -> Result<Upload>,
    ) -> Result<Order> {
        arguments.retain(|_, value| !value.is_null());
        if let Some(name) = arguments.keys().find(|name| self.fields().all(|own| own != *name)) {
            return Err(wrong(format!(
                "unknown field `{name}`; {} takes {}",
                self.name,
                self.fields().join(", ")
            )));
        }
        if let Some(name) = self.required.iter().find(|name| !arguments.contains_key(**name)) {
            return Err(wrong(format!("missing field `{name}`")));
        }
        let taken = ["image", "images", "mask", "run"].map(|name| arguments.remove(name));
        let (image, images, mask, run): (
            Option<String>,
            Option<Vec<String>>,
            Option<String>,
            Option<String>,
        ) = serde_json::from_value(taken.map(Option::unwrap_or_default).into()).map_err(wrong)?;
        let order: Order = super::parse(arguments)?;
        Ok(Order {
            is_edit: image.is_some(),
            pictures: image.iter().chain(images.iter().flatten()).map(|name| open(name)).try_collect()?,
            mask: mask.map(|name| open(&name)).transpose()?,
            revises: run.or(order.revises),
            ..order
        })
    }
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
    fn tool(name: &'static str, description: impl Into<String>, schema: Value) -> Tool {
        Tool::new(name, description.into(), schema.as_object().cloned().unwrap_or_default())
    }
    let mut fields = schema_of::<Order>()["properties"].take();
    fields["run"] = fields["revises"].clone();
    fields["image"] = json!({ "type": "string", "description": "The picture to change: a path inside the server's folders, or a data URL." });
    let starters = STARTERS.iter().map(|own| tool(own.name, own.description, own.schema(&fields)));
    let jobs = [
        tool(
            "get_job",
            "Waits for a job. Once it has ended, returns its status, file paths, verdicts, facts and small previews.",
            schema_of::<Poll>(),
        ),
        tool("cancel_job", "Stops a job and keeps its best picture so far.", schema_of::<Cancel>()),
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
    starters.chain(jobs).chain(own).map(annotated).collect()
}
