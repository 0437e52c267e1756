//! `doctor`: each role and source is tried by itself, so that one fault does not hide the next.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use serde_json::{Value, json};
use veduta_agent::{Harness, Run, Start, prompts};
use veduta_core::episode::Episode;
use veduta_core::settings::Settings;
use veduta_models::{Calls, Error, chat, paint};
use veduta_store::{Scratch, Store};
use veduta_typeset::{Document, Job};

use crate::cli::SetupFlags;
use crate::config::Setup;
use crate::launch::{Launcher, open_store};
use crate::output::terminal;

/// Room for a model that thinks first.
const REPLY_TOKENS: u64 = 2048;

/// Whether a model makes a call that way. Only a server that enforces the schema can know the word in it.
async fn try_calls(model: &dyn chat::Chat, calls: Calls) -> Result<bool, Error> {
    let ask = |text: &str| chat::Request::question(text, Vec::new(), REPLY_TOKENS);
    if calls == Calls::Tools {
        let tools = prompts::tools(&Episode::default())
            .iter()
            .filter(|own| own.name == "search_text")
            .cloned()
            .collect();
        let request = chat::Request { tools, ..ask("Call search_text with the query \"Venice\".") };
        return Ok(model.complete(&request).await?.0.call.is_some());
    }
    let word = format!("gondola{}", fastrand::u16(..));
    let fields = json!({ "word": { "type": "string", "enum": [word] } });
    let schema = json!({ "type": "object", "properties": fields, "required": ["word"], "additionalProperties": false });
    let (reply, _) =
        model.complete(&chat::Request { schema: Some(schema), ..ask("Give one word, as JSON.") }).await?;
    Ok(serde_json::from_str::<Value>(&reply.text).is_ok_and(|reply| reply["word"] == word))
}

struct Doctor {
    store: Arc<Store>,
    setup: Setup,
    is_healthy: bool,
}

impl Doctor {
    /// A launcher with only what `part` puts in.
    fn with(&self, part: impl FnOnce(&mut Setup, &Setup)) -> Result<Launcher> {
        let mut setup = Setup {
            web: Some(false),
            models: self.setup.models.clone(),
            sources: self.setup.sources.clone(),
            ..Setup::default()
        };
        part(&mut setup, &self.setup);
        Launcher::new(self.store.clone(), setup)
    }

    fn report(&mut self, what: &str, result: Result<String>) -> Result<()> {
        self.is_healthy &= result.is_ok();
        Ok(terminal::print(
            result
                .map_or_else(|why| format!("FIX  {what}: {why:#}"), |found| format!("ok   {what}: {found}")),
        )?)
    }

    async fn fonts(&self) -> Result<String> {
        let job = Job::new(Document::Code("Veduta 汉字".into()), veduta_core::settings::Size::new(512, 512));
        let page = self.with(|_, _| ())?.harness.typesetter.set(job).await?;
        Ok(page
            .faults
            .last()
            .map_or("sets English and Chinese".into(), |fault| format!("sets English, but {}", fault.detail)))
    }

    async fn ocr(&self) -> Result<String> {
        Ok(match &self.with(|setup, own| setup.ocr = own.ocr)?.harness.ocr {
            Some(ocr) if ocr.reads(true).await => "Tesseract, for English and Chinese",
            Some(_) => "Tesseract, for English; install `tesseract-ocr-chi-sim` for Chinese",
            None => "no Tesseract, so the vision model reads painted text; install `tesseract-ocr` for a stricter check",
        }
        .into())
    }

    fn library(&self, path: &std::path::Path) -> Result<String> {
        let warnings = self.with(|setup, _| setup.library = vec![path.to_owned()])?.warnings()?;
        if warnings.is_empty() { Ok("indexed".into()) } else { Err(anyhow!(warnings.join("\n     "))) }
    }

    async fn judge(&self, spec: &String) -> Result<String> {
        let model = self.setup.chat("judge", Some(spec))?.ok_or_else(|| anyhow!("it is not set"))?;
        model.complete(&chat::Request::question("Say OK.", Vec::new(), REPLY_TOKENS)).await?;
        Ok(format!("{spec} answers"))
    }

    async fn policy(&self, spec: &String) -> Result<String> {
        let model = self.setup.chat("policy", Some(spec))?.ok_or_else(|| anyhow!("it is not set"))?;
        let (used, name) = (model.calls().await, self.setup.endpoint("policy", spec)?.spec);
        let works = async |calls: Calls| match try_calls(&*model, calls).await {
            Err(Error::Invalid(_)) if name.provider.takes_schema() => Ok(false),
            tried => tried,
        };
        let setting = |way: &str| {
            format!("`calls = \"{way}\"` under [models.\"{}:{}\"]", name.provider.name(), name.model)
        };
        if used == Calls::Learnt {
            model.complete(&chat::Request::question("Request: Sales by region", Vec::new(), 16)).await?;
            return Ok(format!("{spec} answers, and is taken to have learnt the tools"));
        }
        if used == Calls::Schema && works(Calls::Schema).await? {
            return Ok(format!("{spec} answers, and its calls are held to a schema"));
        }
        let may_hold = used == Calls::Tools && name.provider.takes_schema();
        let takes_tools = works(Calls::Tools).await?;
        match (used, takes_tools, may_hold && works(Calls::Schema).await?) {
            (Calls::Schema, true, _) => {
                bail!("{spec} does not keep to a schema, but calls tools; set {}", setting("tools"))
            }
            (_, true, true) => {
                Ok(format!("{spec} calls tools; with {}, no call can be malformed", setting("schema")))
            }
            (_, true, false) => Ok(format!("{spec} calls tools")),
            (_, false, true) => {
                bail!("{spec} made no tool call, but keeps to a schema; set {}", setting("schema"))
            }
            (_, false, false) => bail!(
                "{spec} answers, but made no tool call; choose a model that can, or turn on the server's tool parser (llama.cpp: --jinja; vLLM: --enable-auto-tool-choice)"
            ),
        }
    }

    async fn vision(&self) -> Result<String> {
        let harness = Harness {
            archive: Arc::new(Scratch::default()),
            ..(*self.with(|setup, own| setup.vision.clone_from(&own.vision))?.harness).clone()
        };
        let run = Run::start(
            "doctor".into(),
            Arc::new(harness),
            Start {
                settings: Settings { seed: fastrand::u64(..), ..Settings::default() },
                ..Start::default()
            },
        )?;
        run.distrust_of_vision()
            .await?
            .map_or(Ok("tells a true claim from a false one".into()), |why| Err(anyhow!("{why}")))
    }

    async fn painter(&self, spec: &str, paints: bool) -> Result<String> {
        let launcher = self
            .with(|setup, own| (setup.painter, setup.web) = (own.painter.clone(), own.web.or(Some(true))))?;
        let painter = launcher.harness.painter.as_ref().ok_or_else(|| anyhow!("it is not set"))?;
        painter.learn_abilities().await;
        if !paints {
            paint::knock(self.setup.endpoint("painter", spec)?).await?;
            return Ok(format!(
                "{spec} can be reached, and takes {} references; --paint tries a painting",
                painter.abilities().references
            ));
        }
        let request = paint::Request {
            prompt: "A red apple on a table".into(),
            size: painter.abilities().sizes.nearest((512, 512)),
            ..paint::Request::default()
        };
        let pixels = veduta_imaging::decode(&painter.paint(&request).await?.bytes)?;
        if veduta_imaging::blank_tone(pixels.pixels()).is_some() {
            bail!("{spec} sent a blank picture; check the server's safety filter and its number format");
        }
        let (width, height) = pixels.dimensions();
        Ok(format!("{spec} painted {width}x{height}"))
    }

    async fn web(&mut self) -> Result<()> {
        let launcher = match self.with(|setup, _| setup.web = Some(true)) {
            Ok(launcher) => launcher,
            Err(why) => return self.report("web", Err(why)),
        };
        // The last source only reads addresses. A query that is new each time cannot come from the cache.
        let sources = &launcher.harness.sources;
        for source in &sources[..sources.len() - 1] {
            let found = source.search_text(&format!("Venice {}", fastrand::u16(1000..2000))).await;
            self.report(
                source.name(),
                found
                    .map(|_| "answers".into())
                    .map_err(|why| anyhow!("{why}; check its address, or work with --library and --no-web")),
            )?;
        }
        if self.setup.sources.contact.is_none() && self.setup.sources.wikipedia.is_none() {
            terminal::print(
                "note Wikimedia allows 10 calls a minute without a contact; set VEDUTA_CONTACT to your email for 200",
            )?;
        }
        Ok(())
    }
}

pub async fn doctor(flags: &SetupFlags, paints: bool) -> Result<ExitCode> {
    let store = open_store()?;
    let setup = Setup::load(&store, flags)?;
    let mut doctor = Doctor { store, setup: setup.clone(), is_healthy: true };
    doctor.report("store", Ok(doctor.store.home().display().to_string()))?;
    doctor.report("typesetter", doctor.fonts().await)?;
    doctor.report("reading", doctor.ocr().await)?;
    for path in &setup.library {
        doctor.report(&format!("library {}", path.display()), doctor.library(path))?;
    }
    if let Some(spec) = &setup.policy {
        doctor.report("policy", doctor.policy(spec).await)?;
    }
    if let Some(spec) = &setup.judge {
        doctor.report("judge", doctor.judge(spec).await)?;
    }
    if setup.vision.is_some() {
        doctor.report("vision", doctor.vision().await)?;
    }
    if let Some(spec) = &setup.painter {
        doctor.report("painter", doctor.painter(spec, paints).await)?;
    }
    if setup.searches_web() {
        doctor.web().await?;
    }
    Ok(if doctor.is_healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
