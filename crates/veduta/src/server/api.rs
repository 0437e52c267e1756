//! Routes that describe themselves. The OpenAPI document is made from their Rust types.

use std::sync::Arc;

use axum::Router;
use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{MethodFilter, on};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::Server;
use super::failure::ErrorBody;

const FAILURES: &str = "400 a wrong request, 401 no token, 403 another site, 404, 409 the run is busy, 413 over 100 MB, 429 the queue is full";
const MESSAGES: &str = "With `messages=true` in any address, each object that is answered also has `messages`: for each of \
    its English texts that is known, a list of phrases. /api/messages has their templates.";

pub struct Api {
    pub router: Router<Arc<Server>>,
    paths: Map<String, Value>,
    /// A field with a default is optional in a request, and always there in an answer.
    requests: SchemaGenerator,
    answers: SchemaGenerator,
}

/// One method of one route, as it is being described.
pub struct Operation<'a> {
    entry: &'a mut Value,
    requests: &'a mut SchemaGenerator,
    answers: &'a mut SchemaGenerator,
}

impl Default for Api {
    fn default() -> Self {
        let settings =
            SchemaSettings::draft2020_12().with(|own| own.definitions_path = "/components/schemas".into());
        Self {
            router: Router::new(),
            paths: Map::new(),
            requests: settings.clone().for_deserialize().into_generator(),
            answers: settings.for_serialize().into_generator(),
        }
    }
}

impl Api {
    pub fn route<T: 'static>(
        &mut self,
        (method, path): (Method, &str),
        handler: impl Handler<T, Arc<Server>>,
        id: &str,
        summary: &str,
    ) -> Operation<'_> {
        let filter = if method == Method::GET { MethodFilter::GET } else { MethodFilter::POST };
        self.router = std::mem::take(&mut self.router).route(path, on(filter, handler));
        let names = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        let parameter =
            |name| json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string" } });
        let failure = json!({ "application/json": { "schema": self.answers.subschema_for::<ErrorBody>() } });
        let entry = &mut self.paths.entry(path).or_insert(json!({}))[method.as_str().to_lowercase()];
        *entry = json!({
            "operationId": id,
            "summary": summary,
            "parameters": names.map(parameter).collect::<Vec<_>>(),
            "responses": { "default": { "description": FAILURES, "content": failure } },
        });
        Operation { entry, requests: &mut self.requests, answers: &mut self.answers }
    }

    pub fn description(mut self) -> Value {
        self.answers.subschema_for::<veduta_core::message::Phrase>();
        let mut schemas = self.answers.take_definitions(true);
        schemas.extend(self.requests.take_definitions(true));
        json!({
            "openapi": "3.1.0",
            "info": { "title": "Veduta", "version": env!("CARGO_PKG_VERSION"), "description": MESSAGES },
            "security": [{ "token": [] }],
            "paths": self.paths,
            "components": { "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } }, "schemas": schemas },
        })
    }
}

impl Operation<'_> {
    fn parameter(&mut self, parameter: Value) {
        self.entry["parameters"].as_array_mut().into_iter().for_each(|all| all.push(parameter.clone()));
    }

    fn content(self, status: u16, kind: &str, schema: Value) -> Self {
        let answer = &mut self.entry["responses"][status.to_string()];
        (answer["description"], answer["content"][kind]) = ("Success".into(), json!({ "schema": schema }));
        self
    }

    pub fn query<T: JsonSchema>(mut self) -> Self {
        let schema = T::json_schema(self.requests).to_value();
        for (name, own) in schema["properties"].as_object().into_iter().flatten() {
            let is_required = schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
            self.parameter(json!({ "name": name, "in": "query", "required": is_required, "schema": own }));
        }
        self
    }

    pub fn idempotent(mut self) -> Self {
        let description = "A request that repeats an earlier one's key and body gets its answer";
        self.parameter(json!({ "name": "Idempotency-Key", "in": "header", "description": description, "schema": { "type": "string" } }));
        self
    }

    pub fn json<T: JsonSchema>(self) -> Self {
        self.entry["requestBody"]["content"]["application/json"] =
            json!({ "schema": self.requests.subschema_for::<T>() });
        self
    }

    /// A form of files. `T` is the JSON in its `field`, or with none, its other fields.
    pub fn form<T: JsonSchema>(self, field: Option<&str>, files: &[&str]) -> Self {
        let own = self.requests.subschema_for::<T>();
        let mut schema = match field {
            Some(name) => json!({ "properties": { name: own } }),
            None => json!({ "allOf": [own], "properties": {} }),
        };
        for name in files {
            schema["properties"][name] =
                json!({ "type": "array", "items": { "type": "string", "format": "binary" } });
        }
        schema["type"] = "object".into();
        self.entry["requestBody"]["content"]["multipart/form-data"] = json!({ "schema": schema });
        self
    }

    pub fn answers<T: JsonSchema>(self, status: u16) -> Self {
        let schema = self.answers.subschema_for::<T>().to_value();
        self.content(status, "application/json", schema)
    }

    pub fn sends(self, kind: &str) -> Self {
        self.content(200, kind, json!({ "type": "string" }))
    }
}
