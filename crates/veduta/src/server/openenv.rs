//! The same episodes by the OpenEnv protocol: one WebSocket for each, with the reward at its end.

use std::sync::Arc;

use axum::Json;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use veduta_core::action::Call;
use veduta_lab::env::Conditions;
use veduta_lab::reward::{Kind, Reward, score_group};
use veduta_lab::rollout::usual_kind;
use veduta_lab::task::{Split, Task};
use veduta_lab::tasks::{Drawer, Ground, Suite};

use super::env::{self, Lab, Open};
use super::failure::{Answer, Failure};
use super::{MAX_BODY_BYTES, Shared};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Reset {
    /// Without one, the seed draws an easy task in the simulator.
    task: Option<Task>,
    seed: Option<u64>,
    episode_id: Option<String>,
    compact: bool,
    conditions: Conditions,
    reward: Option<Kind>,
    weights: Option<Vec<f64>>,
}

/// A call as `tool` and `arguments`, or the policy's own `text`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Action {
    tool: Option<String>,
    arguments: Value,
    text: String,
    /// The protocol's own clients send it with every typed action.
    #[serde(rename = "metadata")]
    _metadata: Map<String, Value>,
}

#[derive(Default)]
struct Session {
    open: Option<Open>,
    reward: Option<Reward>,
    id: Option<String>,
    steps: usize,
}

fn error(code: &str, message: impl ToString) -> Value {
    json!({ "type": "error", "data": { "message": message.to_string(), "code": code } })
}

fn observed(observation: Value, reward: Option<f64>, metadata: Value) -> Value {
    let done = observation["done"] == true;
    json!({ "type": "observation", "data": { "observation": observation, "reward": reward, "done": done, "metadata": metadata } })
}

impl Session {
    async fn reset(&mut self, lab: &Lab, mut wish: Reset) -> Answer<Value> {
        if wish.weights.is_some() && wish.reward.is_none() {
            return Err(Failure::invalid("`weights` needs `reward`"));
        }
        let reward =
            wish.reward.map(|kind| Reward::new(kind, wish.weights)).transpose().map_err(Failure::invalid)?;
        wish.conditions.seed = wish.seed.unwrap_or(wish.conditions.seed);
        let task = match wish.task {
            Some(task) => task,
            None => {
                let seed = wish.seed.unwrap_or_else(|| fastrand::u64(..));
                let mut drawer =
                    Drawer::new(Ground::Simulator(lab.environment.simulated(0)), Suite::Easy, None, seed);
                drawer.split = Some(Split::Train);
                drawer.next().await?
            }
        };
        let id = wish.episode_id.unwrap_or_else(|| task.id.clone());
        let (open, opening) = lab.begin(Arc::new(task), 0, &wish.conditions, wish.compact).await?;
        *self = Self { open: Some(open), reward, id: Some(id), steps: 0 };
        Ok(observed(opening, None, Value::Null))
    }

    async fn step(&mut self, lab: &Lab, Action { tool, arguments, text, .. }: Action) -> Answer<Value> {
        let open = self.open.as_mut().ok_or_else(|| Failure::invalid("no episode is open; call reset"))?;
        let arguments = if arguments.is_null() { json!({}) } else { arguments };
        let seen = env::play(open, tool.map(|tool| Call { tool, arguments }), text).await?;
        self.steps += 1;
        let Some(ended) = self.open.take_if(|_| seen["done"] == true) else {
            return Ok(observed(seen, Some(0.0), Value::Null));
        };
        let mut group = [ended.attempt.into_trajectory("outside")];
        let reward =
            self.reward.clone().unwrap_or_else(|| Reward { kind: usual_kind(&group), weights: None });
        score_group(&*lab.judge, &reward, &mut group).await;
        let [row] = group;
        Ok(observed(seen, row.reward, json!({ "scores": row.scores, "invalid": row.invalid })))
    }

    /// None to `close`.
    async fn answer(&mut self, lab: &Lab, text: &str) -> Option<Value> {
        let mut message: Map<String, Value> = match serde_json::from_str(text) {
            Ok(message) => message,
            Err(why) => return Some(error("INVALID_JSON", why)),
        };
        let data = message.remove("data").unwrap_or_else(|| json!({}));
        let answer = match message.get("type").and_then(Value::as_str).unwrap_or_default() {
            "reset" => {
                async { self.reset(lab, serde_json::from_value(data).map_err(Failure::invalid)?).await }.await
            }
            "step" => {
                async { self.step(lab, serde_json::from_value(data).map_err(Failure::invalid)?).await }.await
            }
            "state" => {
                Ok(json!({ "type": "state", "data": { "episode_id": self.id, "step_count": self.steps } }))
            }
            "close" => return None,
            other => {
                return Some(error("UNKNOWN_TYPE", format!("`{other}` is not reset, step, state or close")));
            }
        };
        let code = |failure: &Failure| {
            if failure.status.is_client_error() { "VALIDATION_ERROR" } else { "EXECUTION_ERROR" }
        };
        Some(answer.unwrap_or_else(|failure| error(code(&failure), failure.message)))
    }
}

async fn converse(server: Shared, mut socket: WebSocket) {
    let mut session = Session::default();
    while let Some(Ok(message)) = socket.recv().await {
        let Message::Text(text) = message else { continue };
        let answering = session.answer(&server.lab, &text);
        tokio::pin!(answering);
        // A client drops a socket whose pings go unanswered, and a painter can take minutes. Reading answers them.
        let answer = loop {
            tokio::select! {
                answer = &mut answering => break answer,
                early = socket.recv() => if !matches!(early, Some(Ok(Message::Ping(_) | Message::Pong(_)))) { break None },
            }
        };
        let Some(answer) = answer else { break };
        if socket.send(Message::text(answer.to_string())).await.is_err() {
            break;
        }
    }
    socket.send(Message::Close(None)).await.ok();
}

pub async fn socket(server: Shared, upgrade: WebSocketUpgrade) -> Response {
    upgrade
        .max_message_size(MAX_BODY_BYTES)
        .max_frame_size(MAX_BODY_BYTES)
        .on_upgrade(|socket| converse(server, socket))
}

pub async fn health() -> Json<Value> {
    Json(json!({ "status": "healthy" }))
}

pub async fn metadata() -> Json<Value> {
    let description = "Research, typeset and paint a picture that is right";
    Json(json!({ "name": "veduta", "description": description, "version": env!("CARGO_PKG_VERSION") }))
}

pub async fn schema() -> Json<Value> {
    let object = |fields: &[(&str, &str)]| json!({ "type": "object", "properties": fields.iter().map(|(name, kind)| (*name, json!({ "type": kind }))).collect::<Value>() });
    let told = [("observation", "string"), ("messages", "array"), ("images", "array")];
    Json(json!({
        "action": schemars::schema_for!(Action),
        "observation": object(&[&told[..], &[("ok", "boolean")]].concat()),
        "reset_observation": object(&[&told[..], &[("instructions", "string"), ("tools", "array")]].concat()),
        "state": object(&[("episode_id", "string"), ("step_count", "integer")]),
    }))
}
