//! Chat with tools and pictures.

pub(crate) mod bounded;
mod client;
mod recover;
mod splice;

use async_trait::async_trait;
use bytes::Bytes;
pub use client::Client;
pub use recover::call_in_text;
use serde_json::Value;
use veduta_core::action::Call;
use veduta_core::ledger::{Quote, Spend};
use veduta_imaging::Encoded;

pub use crate::failure::asks_again;
use crate::{Calls, Result};

#[derive(Debug, Clone)]
pub enum Message {
    User {
        text: String,
        images: Vec<Encoded>,
    },
    /// An earlier [`Reply::message`], unchanged.
    Assistant(Value),
    /// The answer to the call in the message before.
    Result {
        text: String,
        ok: bool,
    },
}

#[derive(Debug, Clone, serde::Serialize)]
pub struct Tool {
    pub name: &'static str,
    pub description: String,
    parameters: Value,
    /// The same as text, since every turn sends it.
    #[serde(skip)]
    written: Bytes,
}

impl Tool {
    pub fn new(name: &'static str, description: String, parameters: Value) -> Self {
        Self { name, description, written: parameters.to_string().into(), parameters }
    }

    pub fn parameters(&self) -> &Value {
        &self.parameters
    }
}

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub system: String,
    pub messages: Vec<Message>,
    pub tools: std::sync::Arc<[Tool]>,
    /// The JSON schema that the reply must fit, where [`Chat::calls`] is by schema.
    pub schema: Option<Value>,
    pub temperature: Option<f64>,
    pub max_tokens: u64,
}

impl Request {
    pub fn question(text: impl Into<String>, images: Vec<Encoded>, max_tokens: u64) -> Self {
        Self { messages: vec![Message::User { text: text.into(), images }], max_tokens, ..Self::default() }
    }
}

#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Reply {
    pub text: String,
    pub reasoning: String,
    /// The first tool call, whether made as one or written out as text.
    pub call: Option<Call>,
    /// It ran out of output tokens.
    pub cut_off: bool,
    /// The whole message, with any signed reasoning. Null if it held nothing.
    pub message: Value,
}

#[async_trait]
pub trait Chat: Send + Sync {
    fn name(&self) -> String;

    async fn calls(&self) -> Calls {
        Calls::Tools
    }

    fn quote(&self, _request: &Request) -> Quote {
        Quote::default()
    }

    /// One billed call. `reply_tokens` cuts the reply shorter than the request does.
    async fn attempt(&self, request: &Request, reply_tokens: Option<u64>) -> Result<(Reply, Spend)>;

    /// For callers that keep no ledger. It asks again where an answer was lost.
    async fn complete(&self, request: &Request) -> Result<(Reply, Spend)> {
        let mut lost = 0;
        loop {
            let answer = self.attempt(request, None).await;
            if !asks_again(&answer, &mut lost).await {
                return answer;
            }
        }
    }
}
