//! `init`: a first veduta.toml, from the keys and local servers that are at hand.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;
use veduta_models::Provider;

use crate::config::{FILE_NAME, variable};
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
    chat: Vec<String>,
    painters: Vec<String>,
    remarks: Vec<String>,
}

async fn ask(client: &reqwest::Client, server: &str, path: &str) -> Value {
    let reply = async { client.get(format!("{server}/{path}")).send().await.ok()?.json().await.ok() };
    reply.await.unwrap_or_default()
}

async fn look_at(client: &reqwest::Client, server: &str, found: &mut Found) {
    let names = |list: &Value, key: &str| -> Vec<String> {
        list.as_array()
            .into_iter()
            .flatten()
            .filter_map(|model| Some(model[key].as_str()?.to_owned()))
            .filter(|name| !name.contains("embed"))
            .collect()
    };
    let ollama = names(&ask(client, server, "api/tags").await["models"], "name");
    if !ollama.is_empty() {
        return found.chat.extend(ollama.iter().map(|name| format!("ollama:{name}@{server}")));
    }
    for name in names(&ask(client, server, "v1/models").await["data"], "id") {
        let paints =
            ["sd-cpp", "image", "flux", "diffusion"].iter().any(|word| name.to_lowercase().contains(word));
        if paints { &mut found.painters } else { &mut found.chat }.push(format!("compat:{name}@{server}/v1"));
    }
    if ask(client, server, "system_stats").await["system"].is_object() {
        found.remarks.push(format!("ComfyUI is running. Export a workflow in API format, then set painter = \"comfyui:workflow.json@{server}\"."));
    }
}

pub async fn init(force: bool) -> Result<ExitCode> {
    if !force && std::path::Path::new(FILE_NAME).exists() {
        return Err(wrong(format!("{FILE_NAME} is already here; edit it, or replace it with --force")));
    }
    let mut found = Found::default();
    let client = reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(2)).build()?;
    let usual = LOCAL_PORTS.map(|port| format!("http://127.0.0.1:{port}")).join(",");
    for server in variable("VEDUTA_LOCAL_SERVERS").unwrap_or(usual).split(',') {
        look_at(&client, server.trim().trim_end_matches('/'), &mut found).await;
    }
    for (provider, chat, painter) in HOSTED
        .iter()
        .filter(|(provider, ..)| provider.key_variables().iter().any(|name| variable(name).is_some()))
    {
        found.chat.push(format!("{}:{chat}", provider.name()));
        found.painters.extend(painter.map(|model| format!("{}:{model}", provider.name())));
    }
    let mut text = String::from(
        "# Veduta's settings. Keys stay in the environment; a hosted model named here sees your requests and evidence.\n",
    );
    for (role, choices) in [("policy", &found.chat), ("vision", &found.chat), ("painter", &found.painters)] {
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
    std::fs::write(FILE_NAME, text).with_context(|| format!("cannot write {FILE_NAME}"))?;
    found.remarks.iter().for_each(terminal::notice);
    terminal::notice(format!("Wrote {FILE_NAME}. `veduta doctor` tries what it names."));
    Ok(ExitCode::SUCCESS)
}
