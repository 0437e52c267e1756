//! Every chat provider, through rig.

use std::time::Duration;

use async_trait::async_trait;
use rig_core::completion::options::{CacheRetention, OnUnsupported};
use rig_core::completion::{CompletionRequest, CompletionResponse, FinishReason, ToolDefinition};
use rig_core::message::{self, ImageMediaType, ToolCall, ToolName, ToolResultContent, UserContent};
use rig_core::operation::Completion;
use rig_core::providers::openai::wire::{self, Auth, Dialect, OpenAIConfig, Quirks};
use rig_core::providers::{anthropic, gemini, ollama};
use rig_core::{DynModel, ProviderError};
use serde_json::{Map, Value, json};
use tokio::sync::OnceCell;
use veduta_core::action::Call;
use veduta_core::ledger::{Quote, Spend};
use veduta_imaging::{Encoded, Format};

use super::bounded::{Bounded, answer_to, with_reported_cost};
use super::splice::{self, Piece};
use super::{Chat, Message, Reply, Request, call_in_text};
use crate::price::{Tokens, cost_in, tokens_in};
use crate::{Calls, Endpoint, Error, Provider, Result};

const ANTHROPIC_VERSION: &str = "2026-10-21";
/// The servers that enforce `response_format`, as they name themselves in their list of models.
const ENFORCERS: [&str; 3] = ["llamacpp", "vllm", "sglang"];
const LISTING_TIMEOUT: Duration = Duration::from_secs(10);
/// Ollama's own default is 4,096 on most machines, which a few searches fill.
const OLLAMA_CONTEXT: u64 = 32_768;

pub struct Client {
    endpoint: Endpoint,
    model: DynModel<Completion>,
    listed_calls: OnceCell<Calls>,
}

impl Client {
    pub fn new(endpoint: Endpoint) -> Result<Self> {
        let http = Bounded(endpoint.client()?);
        let (key, base, name) =
            (endpoint.key.clone().unwrap_or_default(), endpoint.base(), endpoint.spec.model.as_str());
        let model = match endpoint.spec.provider {
            Provider::OpenAi => {
                OpenAIConfig::new(key).with_base_url(base).connect(http).responses(name).erase()
            }
            Provider::OpenRouter => OpenAIConfig::with_key(&wire::OPENROUTER, key)
                .with_base_url(base)
                .connect(http)
                .chat(name)
                .erase(),
            Provider::Compat => {
                let mut quirks = Quirks::openai();
                quirks.auth = Auth::OptionalBearer;
                let dialect = Dialect::gateway("compat", "", "").with_quirks(quirks);
                OpenAIConfig::with_key(&dialect, key).with_base_url(base).connect(http).chat(name).erase()
            }
            Provider::Anthropic => anthropic::wire::AnthropicConfig::new(key)
                .with_version(ANTHROPIC_VERSION)
                .with_base_url(base)
                .connect(http)
                .completion(name)
                .erase(),
            Provider::Gemini => {
                gemini::GeminiConfig::new(key).with_base_url(base).connect(http).completion(name).erase()
            }
            Provider::Ollama => ollama::wire::OllamaConfig::new()
                .with_base_url(base)
                .with_api_key(key)
                .connect(http)
                .native_completion(name)
                .erase(),
            Provider::ComfyUi => {
                return Err(Error::Failed("comfyui only paints; name a chat provider for this role".into()));
            }
        };
        Ok(Self { endpoint, model, listed_calls: OnceCell::new() })
    }

    /// By its list of models. The error is for a server that is not up yet, which is asked again next time.
    async fn calls_as_listed(&self) -> std::result::Result<Calls, ()> {
        let address = format!("{}/models", self.endpoint.base());
        let request = self.endpoint.client().map_err(drop)?.get(address).timeout(LISTING_TIMEOUT);
        let request = self.endpoint.key.iter().fold(request, reqwest::RequestBuilder::bearer_auth);
        let listing = match answer_to(request).await {
            Ok(answer) => serde_json::from_slice::<Value>(answer.body()).unwrap_or_default(),
            Err(error) => match (error.non_success_status(), self.endpoint.transport(&error)) {
                (Some(reqwest::StatusCode::SERVICE_UNAVAILABLE), _) | (None, Error::Failed(_)) => {
                    return Err(());
                }
                _ => Value::Null,
            },
        };
        let first = &listing["data"][0];
        Ok(match first["owned_by"].as_str() {
            Some(owner) if ENFORCERS.contains(&owner) => Calls::Schema,
            Some("veduta") if first["calls"] == "learnt" => Calls::Learnt,
            _ => Calls::Tools,
        })
    }

    fn context(&self) -> Option<u64> {
        self.endpoint
            .options
            .context
            .or((self.endpoint.spec.provider == Provider::Ollama).then_some(OLLAMA_CONTEXT))
    }

    fn reply_tokens(&self, request: &Request) -> u64 {
        self.endpoint.options.max_output_tokens.unwrap_or(request.max_tokens)
    }

    fn encode(&self, request: &Request, reply_tokens: u64) -> Result<CompletionRequest> {
        let mut history = history(&request.messages)?;
        let last = history.pop().ok_or_else(|| Error::Failed("a chat needs a message".into()))?;
        let tools = request.tools.iter().filter_map(|tool| {
            // For other providers rig rewrites schemas, or ties signed reasoning to them.
            let parameters = match self.endpoint.spec.provider {
                Provider::Compat => splice::stand_in(Piece::Json(tool.written.clone())).into(),
                _ => tool.parameters.clone(),
            };
            Some(ToolDefinition {
                name: ToolName::new(tool.name).ok()?,
                description: tool.description.clone(),
                parameters,
            })
        });
        let mut extra: Map<String, Value> = match self.endpoint.spec.provider {
            Provider::OpenAi => serde_json::from_value(json!({ "store": false })),
            Provider::Ollama => serde_json::from_value(
                json!({ "options": { "num_ctx": self.context() }, "truncate": false, "shift": false }),
            ),
            _ => Ok(Map::new()),
        }
        .unwrap_or_default();
        // rig's own `output_schema` would make every field required.
        extra.extend(request.schema.as_ref().map(|schema| match self.endpoint.spec.provider {
            Provider::Ollama => ("format".to_owned(), schema.clone()),
            _ => (
                "response_format".to_owned(),
                json!({ "type": "json_schema", "json_schema": { "name": "call", "schema": schema } }),
            ),
        }));
        self.endpoint.options.add_extra(&mut extra);
        let mut encoded = CompletionRequest::new(last)
            .messages(history)
            .tools(tools.collect())
            .accept_unknown_finish_reasons(true);
        encoded.temperature = request.temperature;
        encoded.max_tokens = (reply_tokens > 0).then_some(reply_tokens);
        encoded.additional_params = (!extra.is_empty()).then_some(Value::Object(extra));
        if !request.system.is_empty() {
            encoded = encoded.preamble(&request.system);
        }
        // OpenAI and Gemini cache a repeated prefix unasked.
        if !request.tools.is_empty()
            && matches!(self.endpoint.spec.provider, Provider::Anthropic | Provider::OpenRouter)
        {
            encoded = encoded.cache(CacheRetention::Short).on_unsupported(OnUnsupported::Ignore);
        }
        Ok(encoded)
    }

    fn failure(&self, error: &ProviderError) -> Error {
        match (error, error.provider_response_body()) {
            (_, Some(body)) => {
                let status = error.provider_response_status().map_or(200, |status| status.as_u16());
                self.endpoint.rejection(status, error.provider_response_headers(), body)
            }
            (ProviderError::Http(cause), _) => self.endpoint.transport(&**cause),
            _ => Error::Failed(format!(
                "{} gave an answer that cannot be read: {}",
                self.endpoint.spec,
                self.endpoint.redact(&error.to_string())
            )),
        }
    }

    fn decode(
        &self,
        response: CompletionResponse,
        quote: Quote,
        in_header: Option<f64>,
    ) -> Result<(Reply, Spend)> {
        let name = &self.endpoint.spec;
        let (usage, finish) = (&response.usage, response.finish_reason());
        let input = usage.input_tokens.unwrap_or(0);
        if response.raw["stop_reason"] == "model_context_window_exceeded"
            || self.context().is_some_and(|context| input + 1 >= context)
        {
            return Err(Error::ContextFull(format!("{name} has no room left in its context")));
        }
        let (raw, refusal) = (&response.raw, refusal_in(&response.raw));
        if refusal.is_some() || finish == Some(FinishReason::ContentFilter) || response.error.is_some() {
            let gemini = ["finishMessage", "finishReason"]
                .into_iter()
                .find_map(|key| raw["candidates"][0][key].as_str());
            let why = refusal
                .or(response.error.as_deref())
                .or(gemini)
                .unwrap_or("its content filter stopped the reply");
            return Err(Error::Refused(format!("{name} refused: {why}")));
        }
        let whole = response.text();
        let (thought, text) = whole
            .rsplit_once("</think>")
            .map_or(("", whole.as_str()), |(thought, text)| (thought.trim_start_matches("<think>"), text));
        let call = response.tool_calls().next().map(|call| Call {
            tool: call.function.name.as_str().to_owned(),
            arguments: call
                .function
                .invalid_arguments
                .clone()
                .map_or_else(|| call.function.arguments_value(), Value::String),
        });
        let reply = Reply {
            call: call.or_else(|| call_in_text(text)),
            reasoning: format!("{}{}", response.reasoning(), thought.trim()),
            text: text.trim().to_owned(),
            cut_off: finish == Some(FinishReason::Length),
            message: response
                .message()
                .and_then(|message| serde_json::to_value(message).ok())
                .unwrap_or_default(),
        };
        let tokens = Tokens {
            input,
            cached: usage.cached_input_tokens.unwrap_or(0),
            written_to_cache: usage.cache_creation_input_tokens.unwrap_or(0),
            output: usage.output_tokens.unwrap_or(0),
            picture: 0,
        };
        // rig's own `cost` may come from its list of prices, which is older than ours.
        Ok((reply, self.endpoint.price.spend(quote, tokens, cost_in(raw).or(in_header))))
    }
}

/// OpenAI's two APIs put a refusal in a field of its own, which rig reads as prose.
fn refusal_in(raw: &Value) -> Option<&str> {
    let parts =
        raw["output"].as_array().into_iter().flatten().flat_map(|item| item["content"].as_array()).flatten();
    parts
        .chain([&raw["choices"][0]["message"]])
        .filter_map(|part| part["refusal"].as_str())
        .find(|words| !words.is_empty())
}

fn image(picture: &Encoded) -> UserContent {
    let kind = if picture.format == Format::Png { ImageMediaType::PNG } else { ImageMediaType::JPEG };
    UserContent::image_base64(splice::stand_in(Piece::Picture(picture.bytes.clone())), Some(kind), None)
}

/// Pictures always go in a user message, the one place where every provider takes them.
fn history(messages: &[Message]) -> Result<Vec<message::Message>> {
    let mut history = Vec::new();
    let mut open_calls: Vec<ToolCall> = Vec::new();
    for item in messages {
        history.push(match item {
            Message::User { text, images } => message::Message::User {
                content: images.iter().map(image).chain([UserContent::text(text)]).collect(),
            },
            Message::Assistant(Value::Null) => continue,
            Message::Assistant(stored) => {
                let message = serde::Deserialize::deserialize(stored)
                    .map_err(|cause| Error::Failed(format!("a stored reply cannot be replayed: {cause}")))?;
                if let message::Message::Assistant(assistant) = &message {
                    open_calls = assistant.tool_calls().cloned().collect();
                }
                message
            }
            Message::Result { text, .. } if open_calls.is_empty() => message::Message::user(text),
            Message::Result { text, ok } => {
                let answers =
                    std::mem::take(&mut open_calls).into_iter().enumerate().map(|(position, call)| {
                        match position {
                            0 if *ok => call.result(vec![ToolResultContent::text(text)]),
                            0 => call.error_result(vec![ToolResultContent::text(text)]),
                            _ => call.error_result(vec![ToolResultContent::text(
                                "Not run: one call a turn. Put several queries or jobs into one call.",
                            )]),
                        }
                    });
                message::Message::tool_results(answers.collect())
            }
        });
    }
    Ok(history)
}

/// Of all but the model's own replies. A token is seldom more than four.
fn text_bytes(request: &Request) -> usize {
    let texts = request.messages.iter().map(|message| match message {
        Message::User { text, .. } | Message::Result { text, .. } => text.len(),
        Message::Assistant(_) => 0,
    });
    let tools = request.tools.iter().map(|tool| tool.description.len() + tool.written.len());
    request.system.len() + texts.chain(tools).sum::<usize>()
}

#[async_trait]
impl Chat for Client {
    fn name(&self) -> String {
        self.endpoint.spec.to_string()
    }

    async fn calls(&self) -> Calls {
        let Endpoint { spec, options, .. } = &self.endpoint;
        match (options.calls, spec.provider) {
            (Some(calls), _) => calls,
            // Ollama's cloud takes a schema and ignores it.
            (_, Provider::Ollama)
                if !spec.model.ends_with("cloud") && !self.endpoint.base().contains("ollama.com") =>
            {
                Calls::Schema
            }
            (_, Provider::Compat) => self
                .listed_calls
                .get_or_try_init(|| self.calls_as_listed())
                .await
                .copied()
                .unwrap_or(Calls::Tools),
            _ => Calls::Tools,
        }
    }

    fn quote(&self, request: &Request) -> Quote {
        let input = || {
            let (mut replies, mut pictures) = (0, Vec::new());
            for message in &request.messages {
                match message {
                    Message::Assistant(reply) => replies += reply.to_string().len(),
                    Message::User { images, .. } => pictures.extend(images),
                    Message::Result { .. } => {}
                }
            }
            tokens_in(text_bytes(request) + replies, pictures)
        };
        self.endpoint.price.quote_chat(input, self.reply_tokens(request))
    }

    async fn attempt(&self, request: &Request, reply_tokens: Option<u64>) -> Result<(Reply, Spend)> {
        if let Some(context) = self.context().filter(|context| text_bytes(request) as u64 / 4 >= *context) {
            return Err(Error::ContextFull(format!(
                "the conversation no longer fits the {context} tokens of {}",
                self.endpoint.spec
            )));
        }
        let reply_tokens = reply_tokens.unwrap_or(self.reply_tokens(request));
        let attempt = || {
            splice::scope(async {
                self.model
                    .call(self.encode(request, reply_tokens)?)
                    .await
                    .map_err(|error| self.failure(&error))
            })
        };
        let (response, cost) = with_reported_cost(self.endpoint.when_free(attempt)).await;
        self.decode(response?, Quote { reply_tokens, ..self.quote(request) }, cost)
    }
}

impl Message {
    /// Words that the model is to take for its own, as in an example.
    pub fn said(text: &str) -> Self {
        Self::Assistant(serde_json::json!(message::Message::assistant(text)))
    }
}
