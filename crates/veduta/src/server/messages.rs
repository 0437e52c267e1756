//! The codes and values of an answer's messages, for clients that ask with `messages=true`.

use std::collections::BTreeMap;

use axum::body::Body;
use axum::extract::Request;
use axum::http::Uri;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde_json::{Map, Value, json};
use veduta_core::message::{CATALOGUE, coded};

/// By code, and then by language.
pub type Catalogue = BTreeMap<String, BTreeMap<String, String>>;

/// The fields in which Veduta itself speaks.
const SPOKEN: [&str; 11] = [
    "checkpoints",
    "message",
    "text",
    "detail",
    "notes",
    "label",
    "subject",
    "reason",
    "why",
    "request",
    "defects",
];
/// And those that hold only a source's or a model's words.
const QUOTED: [&str; 6] = ["facts", "fields", "sheet", "call", "page", "columns"];

pub async fn catalogue() -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/json")], CATALOGUE)
}

pub fn are_wanted(address: &Uri) -> bool {
    address.query().is_some_and(|query| query.split('&').any(|pair| pair == "messages=true"))
}

fn gather(value: &Value, is_spoken: bool, found: &mut Map<String, Value>) {
    match value {
        Value::String(text) if is_spoken && !found.contains_key(text) => {
            found.extend(coded(text).map(|phrases| (text.clone(), json!(phrases))));
        }
        Value::Array(items) => items.iter().for_each(|item| gather(item, is_spoken, found)),
        // What a tool tells a model is for a user only where it is a refusal.
        Value::Object(fields) if fields.get("ok") != Some(&Value::Bool(true)) => {
            for (name, field) in fields.iter().filter(|(name, _)| !QUOTED.contains(&name.as_str())) {
                gather(field, SPOKEN.contains(&name.as_str()), found);
            }
        }
        _ => {}
    }
}

/// Gives an object, or each in a list, the phrases of its texts.
pub fn add_codes(answer: &mut Value) {
    if let Value::Array(items) = answer {
        return items.iter_mut().for_each(add_codes);
    }
    let mut found = Map::new();
    gather(answer, false, &mut found);
    answer
        .as_object_mut()
        .into_iter()
        .for_each(|fields| drop(fields.insert("messages".into(), std::mem::take(&mut found).into())));
}

pub async fn with_codes(request: Request, next: Next) -> Response {
    let is_wanted = are_wanted(request.uri());
    let response = next.run(request).await;
    if !is_wanted || response.headers().get(CONTENT_TYPE).is_none_or(|kind| kind != "application/json") {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let bytes = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    let Ok(mut answer) = serde_json::from_slice(&bytes) else {
        return Response::from_parts(head, bytes.into());
    };
    add_codes(&mut answer);
    head.headers.remove(CONTENT_LENGTH);
    Response::from_parts(head, Body::from(answer.to_string()))
}
