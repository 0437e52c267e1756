//! `veduta mcp`: whole jobs to poll, and the harness's own tools for an assistant that wants to be the policy.

mod tools;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{Mutex, OnceCell};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use veduta_core::action::{Call, TOOLS};
use veduta_core::event::Move;
use veduta_core::evidence::PictureKind;
use veduta_store::Archive;

use crate::cli::Mcp;
use crate::commands::{history, step};
use crate::launch::{self, Jobs, Launcher, Order, Provenance, Upload};
use crate::output::{StoredRun, terminal, waits};
use crate::wrong;

const PREVIEW_EDGE: u32 = 512;
const MAX_PREVIEWS: usize = 6;
/// Clients give up after about a minute.
const MAX_WAIT_SECONDS: u64 = 40;

type Uncollected = (Map<String, Value>, Arc<OnceCell<CallToolResult>>);

struct Service {
    jobs: Arc<Jobs>,
    /// The folders whose files a client may name.
    readable: Vec<PathBuf>,
    /// For each run, its latest call if that is a painting whose answer has not been collected. A client that
    /// timed out repeats the call, and joins it here.
    calls: Mutex<HashMap<String, Uncollected>>,
}

pub async fn serve(options: Mcp) -> Result<ExitCode> {
    let launcher = Launcher::open(&options.setup)?;
    launcher.warnings()?.iter().for_each(|warning| terminal::notice(format!("warning: {warning}")));
    // An assistant starts its servers in no particular folder.
    let output = options.folder.unwrap_or_else(|| launcher.store.home().join("out"));
    std::fs::create_dir_all(&output)
        .map_err(|cause| wrong(format!("cannot write into {}: {cause}", output.display())))?;
    let given = options.allow.iter().chain(&launcher.setup.library).chain([&output]);
    let readable = given
        .map(|path| {
            path.canonicalize().map_err(|cause| wrong(format!("cannot open {}: {cause}", path.display())))
        })
        .collect::<Result<_>>()?;
    launcher.announce_hosts()?;
    let jobs = Jobs::new(launcher, Some(std::path::absolute(output)?), crate::launch::AT_ONCE);
    jobs.recover().await?;
    let service = Service { jobs: jobs.clone(), readable, calls: Mutex::default() }
        .serve(rmcp::transport::stdio())
        .await?;
    tokio::select! {
        closed = service.waiting() => drop(closed?),
        () = terminal::asked_to_stop() => {}
    }
    jobs.wind_down().await;
    Ok(ExitCode::SUCCESS)
}

/// Codex shows a model only `structuredContent` where there is one, so a result with pictures goes without.
fn with_pictures(mut result: CallToolResult, pictures: Vec<ContentBlock>) -> CallToolResult {
    result.structured_content.take_if(|_| !pictures.is_empty());
    result.content.extend(pictures);
    result
}

fn parse<T: DeserializeOwned>(arguments: Map<String, Value>) -> Result<T> {
    serde_json::from_value(arguments.into()).map_err(wrong)
}

impl Service {
    fn upload(&self, name: &str) -> Result<Upload> {
        if let Some(upload) = Upload::from_data_url(name, "picture") {
            return Ok(upload);
        }
        // One answer for a file that is absent and one that is out of bounds, so that neither can be told from the other.
        let path = Path::new(name)
            .canonicalize()
            .ok()
            .filter(|path| self.readable.iter().any(|folder| path.starts_with(folder)));
        Upload::read(&path.ok_or_else(|| wrong(format!("{name} is not a file in this server's folders; start it with --allow FOLDER, or send a data URL")))?)
    }

    fn preview(&self, blob: &str, full_size: bool) -> Result<ContentBlock> {
        let pixels = veduta_imaging::decode(&self.jobs.store().get(blob)?)?;
        let picture = if full_size {
            veduta_imaging::png(&pixels)
        } else {
            veduta_imaging::jpeg(&veduta_imaging::shrink(&pixels, PREVIEW_EDGE), 75)
        };
        Ok(ContentBlock::image(BASE64_STANDARD.encode(picture.bytes), picture.format.media_type()))
    }

    async fn submit(&self, order: Order) -> Result<CallToolResult> {
        let run = self.jobs.submit(self.jobs.reserve()?, order, Vec::new()).await?;
        Ok(CallToolResult::structured(
            json!({ "run": run, "status": "running", "next": "call get_job with this run" }),
        ))
    }

    async fn poll(&self, poll: tools::Poll) -> Result<CallToolResult> {
        let run = self.jobs.store().resolve(&poll.run)?;
        tokio::time::timeout(
            Duration::from_secs(poll.wait_seconds.unwrap_or(20).min(MAX_WAIT_SECONDS)),
            self.jobs.wait(&run),
        )
        .await
        .ok();
        let (record, status) = self.jobs.read(&run)?;
        if matches!(status, "queued" | "running") {
            let doing = record.episode.turns.last().map(|turn| &turn.played.call.tool);
            let mut progress = json!({ "run": run, "status": status, "doing": doing });
            waits::current().into_iter().for_each(|wait| progress["waiting"] = wait);
            return Ok(CallToolResult::structured(progress));
        }
        let mut manifest = history::manifest_of(self.jobs.store(), &record)?;
        for fact in manifest["facts"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
            fact.retain(|key, _| matches!(key.as_str(), "subject" | "label" | "value" | "source"));
        }
        let previews = record
            .outcome
            .deliveries
            .iter()
            .take(MAX_PREVIEWS)
            .map(|delivery| self.preview(&delivery.blob, poll.full_size));
        Ok(with_pictures(CallToolResult::structured(manifest), previews.collect::<Result<_>>()?))
    }

    async fn start(&self, order: Order) -> Result<CallToolResult> {
        let revises = order.revises.as_ref().map(|run| self.jobs.store().resolve(run)).transpose()?;
        let launcher = self.jobs.launcher_with(Vec::new()).await?;
        let mut owned = launcher
            .begin(Order { outside: true, revises, ..order }, |id| Ok(self.jobs.folder_for(id)))
            .await?;
        owned.run.brief(veduta_agent::Audience::Newcomer).await?;
        let mut briefing = step::briefing(&launcher.store, &owned.run);
        // The client has every form already.
        briefing["tools"] = owned.run.episode.tools().into_iter().filter(|tool| *tool != "help").collect();
        Ok(CallToolResult::structured(briefing))
    }

    async fn play(&self, tool: &str, mut arguments: Map<String, Value>) -> Result<CallToolResult> {
        let store = self.jobs.store();
        let run = store.resolve(
            arguments
                .remove("run")
                .as_ref()
                .and_then(Value::as_str)
                .ok_or_else(|| wrong("give `run`, the id that start returned"))?,
        )?;
        if !Provenance::of(&store.events(&run)?).outside {
            return Err(wrong(format!(
                "run {run} has a policy of its own; call start for one that you drive"
            )));
        }
        let mut owned = self.jobs.launcher.reopen(&run)?;
        let played = Move::from(Call { tool: tool.to_owned(), arguments: arguments.into() });
        // Apart, so that a painting is not dropped when the client cancels.
        let (observation, owned) = tokio::spawn(async move { (owned.run.play(played).await, owned) }).await?;
        let observation = observation?;
        let mut answer = step::answer(store, &owned.run, &observation);
        answer["evidence"].as_array_mut().into_iter().for_each(|evidence| {
            evidence.retain(|entry| !entry["id"].as_str().is_some_and(|id| id.starts_with('t')))
        });
        if let Some(folder) = self.jobs.folder_for(&run).filter(|_| owned.run.episode.ending.is_some()) {
            launch::deliver(store, &folder, &run)?;
            answer["manifest"] = history::manifest_of(store, &StoredRun::load(store, &run)?)?;
        }
        let result = if observation.ok {
            CallToolResult::structured(answer)
        } else {
            CallToolResult::structured_error(answer)
        };
        let pictures =
            observation.pictures.iter().map(|image| &owned.run.episode.evidence.pictures[image.index()]);
        let shown = pictures
            .filter(|picture| tool != "finish" && picture.kind != PictureKind::Input)
            .take(MAX_PREVIEWS);
        Ok(with_pictures(
            result,
            shown.map(|picture| self.preview(&picture.blob, false)).collect::<Result<_>>()?,
        ))
    }

    async fn call(&self, name: &str, arguments: Map<String, Value>) -> Result<CallToolResult> {
        if let Some(starter) = tools::Starter::named(name) {
            let order = starter.order(arguments, |name| self.upload(name))?;
            return if name == "start" { self.start(order).await } else { self.submit(order).await };
        }
        match name {
            "get_job" => self.poll(parse(arguments)?).await,
            "cancel_job" => {
                let run = self.jobs.store().resolve(&parse::<tools::Cancel>(arguments)?.run)?;
                self.jobs.stop(&run);
                if self.jobs.watch(&run).is_none() && Provenance::of(&self.jobs.store().events(&run)?).outside
                {
                    let mut owned = self.jobs.launcher.reopen(&run)?;
                    owned.run.stop.request();
                    let policy = self.jobs.launcher.policy(&owned.run.episode);
                    owned.run.drive(&*policy).await?;
                    self.jobs
                        .folder_for(&run)
                        .map_or(Ok(()), |folder| launch::deliver(self.jobs.store(), &folder, &run))?;
                }
                self.poll(tools::Poll { run, wait_seconds: Some(2), full_size: false }).await
            }
            tool if TOOLS.contains(&tool) => self.play(tool, arguments).await,
            other => Err(wrong(format!("there is no tool `{other}`"))),
        }
    }
}

impl ServerHandler for Service {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("veduta", env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::all(
            &self.jobs.launcher.harness,
            &self.jobs.launcher.setup,
        )))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = request.arguments.unwrap_or_default();
        let run =
            arguments.get("run").and_then(Value::as_str).and_then(|run| self.jobs.store().resolve(run).ok());
        let run = run.filter(|_| TOOLS.contains(&&*request.name)).unwrap_or_default();
        let shared = {
            let mut calls = self.calls.lock().await;
            let earlier = calls.remove(&run).filter(|(earlier, _)| *earlier == arguments);
            let own = (request.name == "paint")
                .then(|| earlier.unwrap_or_else(|| (arguments.clone(), Arc::default())));
            calls.extend(own.clone().map(|own| (run.clone(), own)));
            own
        };
        let call = async {
            self.call(&request.name, arguments)
                .await
                .unwrap_or_else(|why| CallToolResult::error(vec![ContentBlock::text(format!("{why:#}"))]))
        };
        let Some((_, shared)) = shared else { return Ok(call.await.into()) };
        let result = shared.get_or_init(|| call).await.clone();
        if !context.ct.is_cancelled() {
            self.calls.lock().await.remove(&run);
        }
        Ok(result.into())
    }
}
