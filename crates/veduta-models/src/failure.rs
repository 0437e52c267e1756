//! Sorting a provider's errors by what can be done about them, and retrying those where that is safe.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;
use veduta_core::text::clip;

use crate::chat::bounded::TooLong;
use crate::{Endpoint, Result};

const ATTEMPTS: u32 = 4;
/// A provider that asks for a longer wait has run out of quota, not hit a rate.
const MAX_WAIT: Duration = Duration::from_secs(120);

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// The provider declined the content.
    #[error("{0}")]
    Refused(String),
    /// The request was turned away unbilled, and may be sent again.
    #[error("{reason}")]
    Busy { reason: String, wait: Option<Duration> },
    /// The request left and no usable answer came back.
    #[error("{0}")]
    Unknown(String),
    #[error("{0}")]
    ContextFull(String),
    /// The model takes no pictures.
    #[error("{0}")]
    TextOnly(String),
    /// The server did not accept the request's form.
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Failed(String),
}

const OUT_OF_MONEY: &[&str] = &[
    "insufficient_quota",
    "credit_balance",
    "credit balance",
    "spend_limit",
    "usage_limit_exceeded",
    "billing_error",
    "billing_hard_limit",
    "perday",
    "insufficient credits",
];
const MODERATED: &[&str] =
    &["moderation_blocked", "content_policy", "datainspectionfailed", "safety system", "flagged"];
const CONTEXT_FULL: &[&str] = &[
    "context_length",
    "context length",
    "context window",
    "context size",
    "exceed_context",
    "prompt is too long",
    "maximum number of tokens",
];

/// As llama.cpp, vLLM, Ollama and OpenRouter put it.
const TEXT_ONLY: &[&str] = &[
    "image input is not supported",
    "not a multimodal model",
    "does not support multimodal",
    "missing data required for image input",
    "that support image input",
];

/// The provider's own words, wherever its kind of server puts them.
fn said(body: &str) -> String {
    let parsed: Value = serde_json::from_str(body).unwrap_or_default();
    let message = [&parsed["error"]["message"], &parsed["error"], &parsed["detail"], &parsed["message"]]
        .into_iter()
        .find_map(Value::as_str);
    let parameter = parsed["error"]["param"].as_str().map(|name| format!(" (`{name}`)")).unwrap_or_default();
    format!("{}{parameter}", message.unwrap_or(body.trim()))
}

fn told_wait(headers: Option<&HeaderMap>, body: &str) -> Option<Duration> {
    let header = |name: &str| headers?.get(name)?.to_str().ok();
    let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
    let until = |date: &str| {
        Duration::try_from(
            jiff::Timestamp::now()
                .duration_until(jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(date).ok()?),
        )
        .ok()
    };
    let in_body = || {
        let body: Value = serde_json::from_str(body).ok()?;
        body["error"]["details"]
            .as_array()?
            .iter()
            .find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
    };
    header("retry-after-ms")
        .and_then(seconds)
        .map(|wait| wait / 1000)
        .or_else(|| header("retry-after").and_then(|told| seconds(told).or_else(|| until(told))))
        .or_else(in_body)
}

impl Endpoint {
    pub(crate) fn rejection(&self, status: u16, headers: Option<&HeaderMap>, body: &str) -> Error {
        // OpenRouter reports an upstream failure inside a 200.
        let inner = serde_json::from_str::<Value>(body)
            .ok()
            .and_then(|body| u16::try_from(body["error"]["code"].as_u64()?).ok());
        let status = inner.filter(|_| status == 200).unwrap_or(status);
        let lower = body.to_lowercase();
        let mentions = |words: &[&str]| words.iter().any(|word| lower.contains(word));
        let (name, said) = (&self.spec, clip(&self.redact(&said(body)), 400));
        let reason = format!("{name} answered {status}: {said}");
        match status {
            _ if status == 402 || mentions(OUT_OF_MONEY) => {
                Error::Failed(format!("{name} has no balance or quota left ({said}); top it up, then resume"))
            }
            200 if mentions(&["blocked the prompt"]) => Error::Refused(format!("{name} refused: {said}")),
            400..=403 | 422 if mentions(MODERATED) => Error::Refused(format!("{name} refused: {said}")),
            400 | 413 | 422 | 500 if mentions(CONTEXT_FULL) => Error::ContextFull(reason),
            400 | 404 | 500 if mentions(TEXT_ONLY) => {
                Error::TextOnly(format!("{name} cannot see pictures ({said}); choose a model that can"))
            }
            _ if matches!(status, 401 | 403) || mentions(&["api key not valid"]) => {
                let variable = self
                    .options
                    .key_env
                    .as_deref()
                    .or(name.provider.key_variables().first().copied())
                    .filter(|name| !name.is_empty());
                Error::Failed(format!("{reason}; check {}", variable.unwrap_or("its access settings")))
            }
            // OpenRouter has no endpoint that takes one of the fields.
            404 if mentions(&["parameter"]) => Error::Invalid(reason),
            404 | 301..=308 => Error::Failed(format!("{reason}; check the model's name and address")),
            409 | 429 | 503 | 529 => Error::Busy { reason, wait: told_wait(headers, body) },
            400 | 413 | 422 => Error::Invalid(reason),
            // A gateway gave up, or the server broke, after the work may have been done.
            408 | 500.. => Error::Unknown(reason),
            _ => Error::Failed(reason),
        }
    }

    pub(crate) fn transport(&self, error: &(dyn std::error::Error + 'static)) -> Error {
        let chain = || std::iter::successors(Some(error), |error| error.source());
        let cause = self.redact(&chain().last().map(ToString::to_string).unwrap_or_default());
        let unsent = chain().any(|error| {
            error.downcast_ref::<reqwest::Error>().is_some_and(reqwest::Error::is_connect)
                || error.to_string().contains("(Connect)")
        });
        let is_late = chain().any(|error| {
            error.downcast_ref::<reqwest::Error>().is_some_and(reqwest::Error::is_timeout)
                || error.to_string().contains("timed out")
        });
        match unsent {
            _ if cause.ends_with(&TooLong.to_string()) => {
                Error::Failed(format!("{} {TooLong}; check its address", self.spec))
            }
            false if is_late => Error::Unknown(format!(
                "{} gave no answer in time ({cause}); `timeout_seconds` under [models] allows longer",
                self.spec
            )),
            true => Error::Failed(format!(
                "cannot reach {} at {} ({cause}); check that it is running and the address is right",
                self.spec,
                self.base()
            )),
            false => Error::Unknown(format!("{} gave no answer ({cause})", self.spec)),
        }
    }
}

fn backoff(attempt: u32) -> Duration {
    Duration::from_millis((250 << attempt) + fastrand::u64(..250))
}

/// Whether a call whose answer was lost is to be made again. It waits first, and counts the losses.
pub async fn asks_again<T>(answer: &Result<T>, lost: &mut u32) -> bool {
    *lost += 1;
    let again = matches!(answer, Err(Error::Unknown(_))) && *lost < 3;
    if again {
        tokio::time::sleep(backoff(*lost)).await;
    }
    again
}

impl Endpoint {
    /// Waits out a busy provider, which bills nothing for turning a call away.
    pub(crate) async fn when_free<T, F: Future<Output = Result<T>>>(
        &self,
        call: impl Fn() -> F,
    ) -> Result<T> {
        for attempt in 1..ATTEMPTS {
            match call().await {
                Err(Error::Busy { reason, wait: Some(wait) }) if wait > MAX_WAIT => {
                    return Err(Error::Failed(format!(
                        "{reason}; it asks for a wait of {} s, so resume later",
                        wait.as_secs()
                    )));
                }
                Err(Error::Busy { wait, .. }) => {
                    let wait = wait.unwrap_or_else(|| backoff(attempt));
                    (self.on_wait)(&format!("{} is busy", self.spec), wait);
                    tokio::time::sleep(wait).await;
                }
                result => return result,
            }
        }
        call().await
    }
}
