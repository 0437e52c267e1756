//! OpenAI's Images API, so that its clients get researched, checked pictures by changing one address.

use std::sync::Arc;

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_TYPE, HOST};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use veduta_core::event::Halt;

use super::failure::{Answer, Failure};
use super::uploads::Form;
use super::{Server, Shared};
use crate::launch::{Launcher, Order, Ticket};
use crate::output::manifest::Manifest;
use crate::output::{StoredRun, delivered_png};

/// Bodies being read at one time. A repeat must be read to be recognised, so this is apart from the queue.
pub const READING: usize = 32;

#[derive(Serialize, JsonSchema)]
pub struct Model {
    id: &'static str,
    object: &'static str,
    created: u64,
    owned_by: &'static str,
}

#[derive(Serialize, JsonSchema)]
pub struct Models {
    object: &'static str,
    data: Vec<Model>,
}

/// Any other field is accepted and ignored.
#[derive(Deserialize, JsonSchema)]
pub struct Prompt {
    #[schemars(required)]
    prompt: Option<String>,
    /// 1 to 10.
    #[schemars(with = "Option<u32>")]
    n: Option<String>,
    /// Any `WxH`, or `auto`.
    size: Option<String>,
    /// `b64_json` or `url`.
    response_format: Option<String>,
    /// `png`, `jpeg` or `webp`.
    output_format: Option<String>,
    background: Option<String>,
    #[schemars(with = "Option<bool>")]
    stream: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Images<'a> {
    created: u64,
    data: Vec<Datum>,
    size: String,
    output_format: String,
    background: &'static str,
    usage: Tokens,
    veduta: Manifest<'a>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Datum {
    B64Json(String),
    Url(String),
}

#[derive(Serialize, JsonSchema)]
struct Tokens {
    input_tokens: u64,
    output_tokens: u64,
    total_tokens: u64,
    input_tokens_details: TokenKinds,
}

#[derive(Serialize, JsonSchema)]
struct TokenKinds {
    text_tokens: u64,
    image_tokens: u64,
}

pub async fn model() -> Json<Model> {
    Json(Model { id: "veduta", object: "model", created: 0, owned_by: "veduta" })
}

pub async fn models() -> Json<Models> {
    Json(Models { object: "list", data: vec![model().await.0] })
}

pub async fn generations(server: Shared, request: Request) -> Answer<Response> {
    respond(&server, request, false).await
}

pub async fn edits(server: Shared, request: Request) -> Answer<Response> {
    respond(&server, request, true).await
}

impl Prompt {
    /// Each field as text, whether it came from JSON or from a form.
    fn of(form: &Form) -> Answer<Self> {
        let given = form.fields.iter().filter(|(_, value)| !value.is_null());
        let text =
            |value: &Value| Value::from(value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        serde_json::from_value(given.map(|(name, value)| (name.clone(), text(value))).collect())
            .map_err(Failure::invalid)
    }

    fn is_streamed(&self) -> bool {
        self.stream.as_deref() == Some("true")
    }
}

fn order(form: &mut Form, is_edit: bool) -> Answer<(Order, Prompt)> {
    let (pictures, mask) = (form.take_files(&["image", "images"])?, form.take_files(&["mask"])?.pop());
    let asked = Prompt::of(form)?;
    if is_edit && pictures.is_empty() {
        return Err(Failure::invalid("an edit needs `image`"));
    }
    let mut request = asked
        .prompt
        .clone()
        .filter(|prompt| !prompt.trim().is_empty())
        .ok_or_else(|| Failure::invalid("`prompt` is required"))?;
    if asked.background.clone().is_some_and(|background| background == "transparent") {
        request += "\nTransparent background.";
    }
    if asked.output_format.clone().is_some_and(|format| !matches!(format.as_str(), "png" | "jpeg" | "webp")) {
        return Err(Failure::invalid("`output_format` is png, jpeg or webp"));
    }
    let count = asked
        .n
        .clone()
        .map_or(Some(1), |n| n.parse().ok().filter(|n| (1..=10).contains(n)))
        .ok_or_else(|| Failure::invalid("`n` is 1 to 10"))?;
    // An edit keeps its input's size; clients send one out of habit.
    let size = asked
        .size
        .clone()
        .filter(|size| size != "auto" && !is_edit)
        .map(|size| size.parse())
        .transpose()
        .map_err(Failure::invalid)?;
    let order = Order {
        request,
        pictures,
        is_edit,
        mask: mask.filter(|_| is_edit),
        sizes: Vec::from_iter(size),
        count: Some(count),
        ..Order::default()
    };
    Ok((order, asked))
}

/// The same for two requests only if they are the same, and no library changed between them.
fn fingerprint(launcher: &Launcher, order: &Order, key: Option<&str>) -> anyhow::Result<u64> {
    let described =
        json!([key, order.request, order.count, order.sizes.first(), order.is_edit, order.mask.is_some()])
            .to_string();
    let (files, libraries) = (order.pictures.iter().chain(&order.mask), launcher.refresh()?);
    let parts = files
        .map(|file| file.bytes.as_slice())
        .chain([described.as_bytes()])
        .chain(libraries.iter().map(|mark| &mark[..]));
    Ok(super::retries::fingerprint(parts))
}

async fn respond(server: &Arc<Server>, request: Request, is_edit: bool) -> Answer<Response> {
    let [key, host] = ["idempotency-key", HOST.as_str()]
        .map(|name| request.headers().get(name).and_then(|value| value.to_str().ok()).map(str::to_owned));
    let (jobs, reading) =
        (server.jobs.clone(), server.reading.try_acquire().map_err(|_| server.jobs.full())?);
    let mut form = Form::read(request).await?;
    drop(reading);
    let (order, asked) = order(&mut form, is_edit)?;
    let fingerprint = tokio::task::block_in_place(|| fingerprint(&jobs.launcher, &order, key.as_deref()))?;
    let ticket = Ticket { fingerprint, is_keyed: key.is_some() };
    let pause = jobs.store().pause_sweeps()?;
    let client = server.retries.admit(ticket, |run| jobs.store().resolve(run).is_ok());
    // In a task of its own, so that the run is on record for a retry even if this client hangs up now.
    let (served, order) = (client.run.clone(), Order { ticket: Some(ticket), ..order });
    let join = async move {
        let begin = || async { jobs.begin(jobs.reserve()?, jobs.launcher.clone(), order).await };
        served.get_or_try_init(begin).await.cloned()
    };
    let run = tokio::spawn(join).await?.inspect_err(|_| server.retries.forget(&client))?;
    // One of the two keeps the run from a sweep until the answer is made.
    let _kept = server.jobs.lock_of(&run).ok_or(pause);
    server.jobs.wait(&run).await;
    if key.is_none() {
        server.retries.forget(&client);
    }
    let record = StoredRun::load(server.jobs.store(), &run)?;
    let body =
        tokio::task::block_in_place(|| result(server, &record, &asked, host.as_deref().unwrap_or_default()))?;
    let headers = [("x-request-id", run), ("x-veduta-status", record.status().to_owned())];
    if asked.is_streamed() {
        return Ok((headers, [(CONTENT_TYPE, "text/event-stream")], as_events(body, is_edit)).into_response());
    }
    Ok((headers, Json(body)).into_response())
}

fn result(server: &Server, record: &StoredRun, asked: &Prompt, host: &str) -> Answer<Value> {
    let Some(first) = record.outcome.deliveries.first() else {
        let (status, code) = match &record.outcome.halt {
            Some(Halt::Refused(_)) => (StatusCode::BAD_REQUEST, "moderation_blocked"),
            Some(Halt::Infrastructure(_) | Halt::UnknownOutcome(_) | Halt::Interrupted) => {
                (StatusCode::BAD_GATEWAY, "upstream_failed")
            }
            _ => (StatusCode::BAD_REQUEST, "no_picture"),
        };
        return Err(Failure::new(
            status,
            code,
            format!("Run {} made no picture. {}", record.id, record.message().unwrap_or_default()),
        ));
    };
    let by_address =
        asked.response_format.clone().is_some_and(|format| format == "url") && !asked.is_streamed();
    let format = asked.output_format.clone().filter(|_| !by_address).unwrap_or_else(|| "png".into());
    let mut data = Vec::new();
    for (delivery, number) in record.outcome.deliveries.iter().zip(1..) {
        if by_address {
            let path = format!("/api/runs/{}/files/{number}.png", record.id);
            data.push(Datum::Url(format!("http://{host}{}", server.access.signed(&path))));
            continue;
        }
        let png = delivered_png(server.jobs.store(), delivery)?;
        let bytes = match format.as_str() {
            "jpeg" => veduta_imaging::jpeg(&veduta_imaging::decode(&png)?, 95).bytes.into(),
            "webp" => veduta_imaging::webp(&veduta_imaging::decode(&png)?),
            _ => png,
        };
        data.push(Datum::B64Json(BASE64_STANDARD.encode(bytes)));
    }
    let (picture, usage) = (&record.episode.evidence.pictures[first.image.index()], &record.usage);
    Ok(json!(Images {
        created: std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
        data,
        size: format!("{}x{}", picture.width, picture.height),
        output_format: format,
        background: if picture.transparent { "transparent" } else { "opaque" },
        usage: Tokens {
            input_tokens: usage.input_tokens,
            output_tokens: usage.output_tokens,
            total_tokens: usage.input_tokens + usage.output_tokens,
            input_tokens_details: TokenKinds { text_tokens: usage.input_tokens, image_tokens: 0 },
        },
        veduta: super::runs::manifest_of(record, record.status()),
    }))
}

/// A stream with no partial pictures: only checked ones are sent.
fn as_events(mut body: Value, is_edit: bool) -> String {
    let kind = if is_edit { "image_edit.completed" } else { "image_generation.completed" };
    let pictures = body["data"].take();
    (body["type"], body["created_at"], body["quality"]) =
        (kind.into(), body["created"].clone(), "auto".into());
    let event = |picture: &Value| {
        body["b64_json"] = picture["b64_json"].clone();
        format!("event: {kind}\ndata: {body}\n\n")
    };
    pictures.as_array().into_iter().flatten().map(event).collect()
}
