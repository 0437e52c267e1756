//! The RL environment for trainers: batched `reset` and `step`, and scoring by whole groups.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use futures::future::try_join_all;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use veduta_agent::transcript::Told;
use veduta_agent::{Run, prompts};
use veduta_core::action::Call;
use veduta_core::event::Move;

use veduta_lab::env::{Attempt, Conditions, Environment};
use veduta_lab::judge::{self, Judge, Picture};
use veduta_lab::painter_reward;
use veduta_lab::reward::{Kind, Reward, score_group};
use veduta_lab::rollout::usual_kind;
use veduta_lab::sim::compact;
use veduta_lab::task::{Bytes, Task};
use veduta_lab::transcript::Transcript;

use super::Shared;
use super::failure::{Answer, Failure};
use super::uploads::Form;
use crate::commands::lab::libraries::Libraries;
use crate::launch::Launcher;

const MAX_OPEN: usize = 20_000;
const MAX_GROUP: usize = 256;
/// An episode that a trainer has left this long makes room for new ones.
const ABANDONED: Duration = Duration::from_secs(3600);

type Object = serde_json::Map<String, Value>;

/// In the order sent.
#[derive(Serialize, JsonSchema)]
pub struct Groups {
    #[schemars(with = "Vec<Vec<Object>>")]
    groups: Value,
}

#[derive(Serialize, JsonSchema)]
pub struct Played {
    #[schemars(with = "Vec<Object>")]
    steps: Vec<Value>,
}

#[derive(Serialize, JsonSchema)]
pub struct Scored {
    #[schemars(with = "Vec<Option<Object>>")]
    pictures: Value,
}

pub(super) struct Open {
    pub attempt: Attempt,
    is_compact: bool,
    touched: Instant,
}

pub struct Lab {
    pub(super) environment: Environment,
    pub(super) judge: Arc<dyn Judge>,
    /// An episode is taken out while it is stepped, so two steps cannot meet in it.
    open: Mutex<HashMap<u64, Open>>,
    next: AtomicU64,
}

impl Lab {
    pub fn new(launcher: &Launcher, collection: Option<&std::path::Path>) -> anyhow::Result<Self> {
        let environment = Environment::new(Libraries::Own.or_among(collection)?.supply(launcher)?, None);
        // Ids start anywhere, so that one from before a restart names nothing.
        Ok(Self {
            environment,
            judge: crate::commands::lab::judge(&launcher.setup, None)?,
            open: Mutex::default(),
            next: fastrand::u64(..1 << 52).into(),
        })
    }

    fn open(&self) -> MutexGuard<'_, HashMap<u64, Open>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// All of them, or none.
    fn take(&self, ids: &[u64]) -> Answer<Vec<Open>> {
        let mut open = self.open();
        let mut seen = std::collections::HashSet::new();
        if let Some(unknown) = ids.iter().find(|id| !open.contains_key(id) || !seen.insert(**id)) {
            return Err(Failure::new(
                StatusCode::NOT_FOUND,
                "not_found",
                format!("episode {unknown} is not open, is being stepped, or is named twice"),
            ));
        }
        Ok(ids.iter().filter_map(|id| open.remove(id)).collect())
    }
}

async fn body<T: DeserializeOwned>(request: Request) -> Answer<T> {
    serde_json::from_value(Form::read(request).await?.fields.into()).map_err(Failure::invalid)
}

/// Chat messages, and the pictures that their image parts stand for.
async fn messages(run: &Run, transcript: Transcript<'_>, all: Vec<Told>) -> Answer<(Vec<Value>, Vec<Bytes>)> {
    let mut images = Vec::new();
    for image in all.iter().flat_map(|told| &told.pictures) {
        images.push(Bytes(run.preview(*image).await.map_err(|why| anyhow::anyhow!("{why:?}"))?.bytes.into()));
    }
    Ok((all.iter().map(|told| transcript.message(told)).collect(), images))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reset {
    #[schemars(with = "Vec<Object>")]
    tasks: Vec<Task>,
    group: Option<usize>,
    #[serde(default)]
    compact: bool,
    #[serde(default)]
    #[schemars(with = "Object")]
    conditions: Conditions,
}

impl Lab {
    /// A new episode, and its opening.
    pub(super) async fn begin(
        &self,
        task: Arc<Task>,
        index: usize,
        conditions: &Conditions,
        is_compact: bool,
    ) -> Answer<(Open, Value)> {
        if !task.is_playable() {
            return Err(Failure::invalid(
                "the task lacks its `id` or request, or its parts do not fit together; see those from `veduta tasks`",
            ));
        }
        if is_compact && !task.is_simulated() {
            return Err(Failure::invalid("only the simulator's tasks can be compact"));
        }
        let begun = self.environment.begin(task, index, conditions).await;
        let attempt = begun.map_err(|why| Failure::invalid(format!("{why:#}")))?;
        let episode = &attempt.run.episode;
        let transcript = Transcript { episode, compact: is_compact };
        let (messages, images) = messages(&attempt.run, transcript, transcript.opening()).await?;
        let mut opening = match is_compact {
            true => {
                json!({ "instructions": compact::INSTRUCTIONS, "observation": compact::opening(episode) })
            }
            false => json!({
               "instructions": prompts::instructions(episode),
               "observation": prompts::opening(episode),
               "tools": prompts::tools(episode),
            }),
        };
        (opening["messages"], opening["images"]) = (messages.into(), json!(images));
        Ok((Open { attempt, is_compact, touched: Instant::now() }, opening))
    }
}

pub async fn reset(server: Shared, request: Request) -> Answer<Json<Groups>> {
    let (lab, wish): (_, Reset) = (&server.lab, body(request).await?);
    let group = wish.group.unwrap_or(1);
    if !(1..=MAX_GROUP).contains(&group) {
        return Err(Failure::invalid(format!("`group` is 1 to {MAX_GROUP}")));
    }
    lab.open().retain(|_, open| open.touched.elapsed() < ABANDONED);
    if lab.open().len() + wish.tasks.len() * group > MAX_OPEN {
        return Err(Failure::new(
            StatusCode::TOO_MANY_REQUESTS,
            "rate_limit_exceeded",
            format!("at most {MAX_OPEN} episodes may be open; score some"),
        ));
    }
    let (mut opened, mut groups) = (Vec::new(), Vec::new());
    for task in wish.tasks.into_iter().map(Arc::new) {
        let mut episodes = Vec::new();
        for index in 0..group {
            let (open, mut opening) = lab.begin(task.clone(), index, &wish.conditions, wish.compact).await?;
            let id = lab.next.fetch_add(1, Ordering::Relaxed);
            opening["id"] = id.into();
            episodes.push(opening);
            opened.push((id, open));
        }
        groups.push(episodes);
    }
    lab.open().extend(opened);
    Ok(Json(Groups { groups: groups.into() }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Turn")]
struct Step {
    id: u64,
    /// A parsed call, or else the policy's own text.
    #[schemars(with = "Option<Object>")]
    call: Option<Call>,
    #[serde(default)]
    text: String,
    /// The simulator draws other noise from this step on.
    reseed: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Steps {
    steps: Vec<Step>,
}

/// One turn, by a parsed call or else by the policy's own text.
pub(super) async fn play(open: &mut Open, call: Option<Call>, text: String) -> Answer<Value> {
    let run = &mut open.attempt.run;
    let played = match call.or_else(|| veduta_models::chat::call_in_text(&text)) {
        _ if open.is_compact => compact::expand(&run.episode, &text),
        call => Move {
            call: call.unwrap_or(Call { tool: String::new(), arguments: Value::Null }),
            reasoning: text,
            reply: None,
        },
    };
    let seen = run.play(played).await?;
    let (transcript, turn) =
        (Transcript { episode: &run.episode, compact: open.is_compact }, run.episode.turns.last());
    let told = turn.map(|turn| transcript.answer(turn)).unwrap_or_default();
    let text = told.first().filter(|_| open.is_compact).map_or(seen.text, |told| told.text.clone());
    let ((messages, images), done) = (messages(run, transcript, told).await?, run.episode.ending.is_some());
    Ok(json!({ "ok": seen.ok, "observation": text, "done": done, "messages": messages, "images": images }))
}

pub async fn step(server: Shared, request: Request) -> Answer<Json<Played>> {
    let Steps { steps } = body(request).await?;
    let taken = server.lab.take(&steps.iter().map(|step| step.id).collect::<Vec<_>>())?;
    let spawn = |(mut open, step): (Open, Step)| {
        let server = server.0.clone();
        tokio::spawn(async move {
            let Step { id, call, text, reseed } = step;
            reseed.into_iter().for_each(|seed| open.attempt.reseed(seed));
            let mut answer = play(&mut open, call, text).await;
            answer.iter_mut().for_each(|seen| seen["id"] = id.into());
            server.lab.open().insert(id, Open { touched: Instant::now(), ..open });
            answer
        })
    };
    let answers = try_join_all(taken.into_iter().zip(steps).map(spawn)).await?;
    Ok(Json(Played { steps: answers.into_iter().collect::<Answer<_>>()? }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scoring {
    groups: Vec<Vec<u64>>,
    #[schemars(with = "Option<String>")]
    reward: Option<Kind>,
    weights: Option<Vec<f64>>,
    /// Also return each whole episode, as `rollout` writes it.
    #[serde(default)]
    records: bool,
}

/// Scores whole groups and closes their episodes. One that has not finished has delivered nothing.
pub async fn score(server: Shared, request: Request) -> Answer<Json<Groups>> {
    let wish: Scoring = body(request).await?;
    let named = wish
        .reward
        .map(|kind| Reward::new(kind, wish.weights.clone()))
        .transpose()
        .map_err(Failure::invalid)?;
    let is_mixed = |ids: &Vec<u64>| {
        let open = server.lab.open();
        ids.iter().filter_map(|id| Some(&open.get(id)?.attempt.task.id)).unique().count() > 1
    };
    if wish.groups.iter().any(is_mixed) || (wish.weights.is_some() && wish.reward.is_none()) {
        return Err(Failure::invalid("a group is the episodes of one task, and `weights` needs `reward`"));
    }
    let mut taken = server.lab.take(&wish.groups.concat())?.into_iter();
    let spawn = |ids: &Vec<u64>| {
        let mut group: Vec<_> =
            taken.by_ref().take(ids.len()).map(|open| open.attempt.into_trajectory("outside")).collect();
        let (judge, reward) = (
            server.lab.judge.clone(),
            named.clone().unwrap_or_else(|| Reward { kind: usual_kind(&group), weights: None }),
        );
        tokio::spawn(async move {
            score_group(&*judge, &reward, &mut group).await;
            group.iter_mut().filter(|_| !wish.records).for_each(|row| row.record = None);
            group
        })
    };
    Ok(Json(Groups { groups: json!(try_join_all(wish.groups.iter().map(spawn)).await?) }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Candidates {
    #[schemars(with = "Object")]
    task: Task,
    /// Which picture of the task's set they are, from 0.
    #[serde(default)]
    picture: usize,
    #[schemars(with = "Vec<String>")]
    images: Vec<Bytes>,
    /// The set's first picture, where these are later ones.
    #[schemars(with = "Option<String>")]
    first: Option<Bytes>,
    weights: Option<[f64; 5]>,
}

/// Scores pictures by themselves, for training a painter.
pub async fn score_pictures(server: Shared, request: Request) -> Answer<Json<Scored>> {
    let wish: Candidates = body(request).await?;
    let items = judge::items_for(&wish.task.checklists.picture, wish.picture);
    if items.is_empty() || wish.images.len() > MAX_GROUP {
        return Err(Failure::invalid(format!(
            "the task must have a checklist for that picture, and `images` at most {MAX_GROUP} entries"
        )));
    }
    let first = wish.first.as_ref().map(|first| first.0.as_slice());
    let pictures: Vec<Picture> =
        wish.images.iter().map(|image| Picture { output: &image.0, first }).collect();
    let weights = wish.weights.unwrap_or(painter_reward::WEIGHTS);
    Ok(Json(Scored {
        pictures: json!(
            painter_reward::score(&*server.lab.judge, &wish.task, &items, &pictures, weights).await
        ),
    }))
}
