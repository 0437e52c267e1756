//! Every error, in OpenAI's shape.

use axum::Json;
use axum::extract::{FromRequestParts, Query};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use veduta_store::Error as StoreError;

use crate::WrongCall;
use crate::launch::Full;

pub struct Failure {
    pub status: StatusCode,
    pub code: &'static str,
    pub message: String,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Error")]
pub struct ErrorBody {
    error: Cause,
}

#[derive(Serialize, JsonSchema)]
struct Cause {
    message: String,
    #[serde(rename = "type")]
    kind: &'static str,
    param: Option<String>,
    code: &'static str,
}

/// An address's query, refused in the same shape as all else.
pub struct Queried<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Queried<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        Query::try_from_uri(&parts.uri)
            .map(|Query(own)| Self(own))
            .map_err(|why| Failure::invalid(why.body_text()))
    }
}

pub type Answer<T> = Result<T, Failure>;

impl Failure {
    pub fn new(status: StatusCode, code: &'static str, message: impl ToString) -> Self {
        Self { status, code, message: message.to_string() }
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid_request", message)
    }

    pub fn too_large() -> Self {
        Self::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "request_too_large",
            format!("a request may be at most {} MB", super::MAX_BODY_BYTES >> 20),
        )
    }

    /// From a body that could not be read.
    pub fn unreadable(status: StatusCode, why: String) -> Self {
        if status == StatusCode::PAYLOAD_TOO_LARGE { Self::too_large() } else { Self::invalid(why) }
    }
}

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        let error = error.into();
        let (status, code) = match error.downcast_ref::<StoreError>() {
            Some(StoreError::NoRun(_) | StoreError::Ambiguous(_)) => (StatusCode::NOT_FOUND, "not_found"),
            Some(StoreError::Busy(_)) => (StatusCode::CONFLICT, "run_is_busy"),
            _ if error.is::<WrongCall>() => (StatusCode::BAD_REQUEST, "invalid_request"),
            _ if error.is::<Full>() => (StatusCode::TOO_MANY_REQUESTS, "rate_limit_exceeded"),
            _ => (StatusCode::INTERNAL_SERVER_ERROR, "server_error"),
        };
        Self::new(status, code, format!("{error:#}"))
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let is_full = self.status == StatusCode::TOO_MANY_REQUESTS;
        let kind = if self.status.is_server_error() {
            "server_error"
        } else if is_full {
            "rate_limit_error"
        } else {
            "invalid_request_error"
        };
        // OpenAI's clients would otherwise repeat a failed run, and pay for it again.
        let advice = if is_full { ("retry-after", "2") } else { ("x-should-retry", "false") };
        (
            self.status,
            [advice],
            Json(ErrorBody { error: Cause { message: self.message, kind, param: None, code: self.code } }),
        )
            .into_response()
    }
}

pub async fn not_found() -> Failure {
    Failure::new(
        StatusCode::NOT_FOUND,
        "not_found",
        "there is nothing at this address; /api/openapi.json lists what there is",
    )
}

pub async fn wrong_method() -> Failure {
    Failure::new(
        StatusCode::METHOD_NOT_ALLOWED,
        "method_not_allowed",
        "this address takes another method; /api/openapi.json says which",
    )
}
