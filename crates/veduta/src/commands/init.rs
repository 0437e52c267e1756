//! `init`: a first veduta.toml, from the keys and local servers that are at hand.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use veduta_models::Provider;

use crate::config::files::SettingsFile;
use crate::config::{FILE_NAME, variable};
use crate::launch::open_store;
use crate::output::terminal;
use crate::wrong;

/// For each hosted provider, a model that chats and sees, and one that paints.
const HOSTED: [(Provider, &str, Option<&str>); 4] = [
    (Provider::Anthropic, "claude-sonnet-5-6", None),
    (Provider::OpenAi, "gpt-6.2-sol", Some("gpt-image-2.6-flare")),
    (Provider::Gemini, "gemini-3.8-flash", Some("gemini-nano-banana-3")),
    (Provider::OpenRouter, "google/gemini-3.8-flash", Some("google/gemini-nano-banana-3")),
];
/// Where Ollama, llama.cpp, vLLM, SGLang, stable-diffusion.cpp or LM Studio, and ComfyUI listen unless told otherwise.
const LOCAL_PORTS: [u16; 6] = [11434, 8080, 8000, 30000, 1234, 8188];

#[derive(Default)]
struct Found {
    policies: Vec<String>,
    without_tools: Vec<String>,
    seeing: Vec<String>,
    painters: Vec<String>,
    remarks: Vec<String>,
}

impl Found {
    fn add_chat(&mut self, spec: String) {
        self.seeing.push(spec.clone());
        self.policies.push(spec);
    }
}

async fn answer_to(request: reqwest::RequestBuilder) -> Value {
    async { request.send().await.ok()?.json().await.ok() }.await.unwrap_or_default()
}

async fn ask(client: &reqwest::Client, server: &str, path: &str) -> Value {
    answer_to(client.get(format!("{server}/{path}"))).await
}

/// Where a server gives only names.
fn is_no_chat(name: &str) -> bool {
    ["embed", "rerank", "bge-", "minilm", "whisper"].iter().any(|word| name.to_lowercase().contains(word))
}

/// Ollama lists each model's capabilities from version 0.30, and gives them one by one from 0.6.4.
async fn sort_ollama_model(client: &reqwest::Client, server: &str, model: &Value, found: &mut Found) {
    let name = model["name"].as_str().unwrap_or_default();
    let spec = format!("ollama:{name}@{server}");
    if model["remote_host"].is_string() {
        return found.remarks.push(format!(
            "{spec} runs in Ollama's cloud and would see your material, so it was not chosen."
        ));
    }
    let capabilities = match &model["capabilities"] {
        Value::Null => answer_to(client.post(format!("{server}/api/show")).json(&json!({ "model": name })))
            .await["capabilities"]
            .take(),
        listed => listed.clone(),
    };
    let can = |what: &str| capabilities.as_array().is_some_and(|all| all.iter().any(|one| one == what));
    if capabilities.is_null() && !is_no_chat(name) {
        return found.add_chat(spec);
    }
    // Any model can be held to a schema, but one that was trained on tools is the better choice.
    let policies = if can("tools") { &mut found.policies } else { &mut found.without_tools };
    policies.extend(can("completion").then(|| spec.clone()));
    found.seeing.extend((can("completion") && can("vision")).then_some(spec));
}

async fn look_at(client: &reqwest::Client, server: &str, found: &mut Found) {
    if let Some(models) =
        ask(client, server, "api/tags").await["models"].as_array().filter(|models| !models.is_empty())
    {
        for model in models {
            sort_ollama_model(client, server, model, found).await;
        }
        return;
    }
    let listed = ask(client, server, "v1/models").await;
    // llama.cpp lists each model a second time, with what it can do.
    let is_text_only = |name: &str| {
        let own = listed["models"].as_array().into_iter().flatten().find(|model| model["model"] == name);
        own.and_then(|model| model["capabilities"].as_array())
            .is_some_and(|all| all.iter().all(|can| can != "multimodal"))
    };
    for name in listed["data"].as_array().into_iter().flatten().filter_map(|model| model["id"].as_str()) {
        let spec = format!("compat:{name}@{server}/v1");
        match ["sd-cpp", "image", "flux", "diffusion"].iter().any(|word| name.to_lowercase().contains(word)) {
            _ if is_no_chat(name) => {}
            true => found.painters.push(spec),
            false if is_text_only(name) => found.policies.push(spec),
            false => found.add_chat(spec),
        }
    }
    if ask(client, server, "system_stats").await["system"].is_object() {
        found.remarks.push(format!("ComfyUI is running. Export a workflow in API format, then set painter = \"comfyui:workflow.json@{server}\"."));
    }
}

pub async fn init(force: bool) -> Result<ExitCode> {
    if !force && std::path::Path::new(FILE_NAME).exists() {
        return Err(wrong(format!("{FILE_NAME} is already here; edit it, or replace it with --force")));
    }
    let (store, mut found) = (open_store()?, Found::default());
    let client = reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(2)).build()?;
    let usual = LOCAL_PORTS.map(|port| format!("http://127.0.0.1:{port}")).join(",");
    for server in variable("VEDUTA_LOCAL_SERVERS").unwrap_or(usual).split(',') {
        look_at(&client, server.trim().trim_end_matches('/'), &mut found).await;
    }
    found.policies.append(&mut found.without_tools);
    for (provider, chat, painter) in HOSTED
        .iter()
        .filter(|(provider, ..)| provider.key_variables().iter().any(|name| variable(name).is_some()))
    {
        found.add_chat(format!("{}:{chat}", provider.name()));
        found.painters.extend(painter.map(|model| format!("{}:{model}", provider.name())));
    }
    let mut text = String::from(
        "# Veduta's settings. Keys stay in the environment; a hosted model named here sees your requests and evidence.\n# After you change this file, run `veduta trust`.\n",
    );
    for (role, choices) in
        [("policy", &found.policies), ("vision", &found.seeing), ("painter", &found.painters)]
    {
        text += &format!(
            "\n{}",
            if choices.is_empty() { format!("# {role} = \"provider:model\"\n") } else { String::new() }
        );
        for (position, choice) in choices.iter().take(6).enumerate() {
            text += &format!(
                "{}{role} = {}\n",
                if position == 0 { "" } else { "# " },
                Value::from(choice.as_str())
            );
        }
        terminal::notice(format!("{role}: {}", choices.first().map_or("none found", String::as_str)));
    }
    text += "\n# library = [\"documents\"]\n# max_cost = 5.0\n\n[sources]\n# Wikimedia allows 10 calls a minute without a contact, and 200 with one.\n# contact = \"you@example.org\"\n";
    if variable("SERPER_API_KEY").is_some() {
        text += "serper = \"on\"\n";
    }
    // Whatever is replaced may be a link to another file.
    std::fs::remove_file(FILE_NAME).ok();
    std::fs::write(FILE_NAME, text).with_context(|| format!("cannot write {FILE_NAME}"))?;
    let file = SettingsFile::read(FILE_NAME.as_ref())?;
    store.trust(&file.path, &file.bytes)?;
    found.remarks.iter().for_each(terminal::notice);
    terminal::notice(format!("Wrote {FILE_NAME}. `veduta doctor` tries what it names."));
    Ok(ExitCode::SUCCESS)
}
