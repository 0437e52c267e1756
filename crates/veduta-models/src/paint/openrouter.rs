use async_trait::async_trait;
use reqwest::Method;
use serde_json::{Value, json};

use super::abilities::ratio_name;
use super::http::Server;
use super::{Abilities, MaskRule, Painter, Painting, Request, SeedRule, Sizes};
use crate::Result;

pub struct OpenRouter {
    server: Server,
    abilities: Abilities,
}

impl OpenRouter {
    pub fn new(server: Server) -> Result<Self> {
        let abilities =
            Abilities::new(Sizes::by_ratio(), 4, MaskRule::None, SeedRule::Field, &server.endpoint.options)?;
        Ok(Self { server, abilities })
    }
}

#[async_trait]
impl Painter for OpenRouter {
    fn name(&self) -> String {
        self.server.endpoint.spec.to_string()
    }

    fn abilities(&self) -> &Abilities {
        &self.abilities
    }

    async fn paint(&self, request: &Request) -> Result<Painting> {
        let references: Vec<Value> = request
            .images
            .iter()
            .map(|image| json!({ "type": "image_url", "image_url": { "url": image.data_url() } }))
            .collect();
        // A ratio, since some of its providers refuse a size in pixels.
        let body = self.server.adjusted(json!({
            "model": self.server.endpoint.spec.model,
            "prompt": request.prompt,
            "aspect_ratio": ratio_name(request.size),
            "background": request.transparent.then_some("transparent"),
            "seed": (self.abilities.seed != SeedRule::None).then_some(request.seed),
            "input_references": (!references.is_empty()).then_some(references),
        }));
        let reply =
            self.server.json(false, || self.server.request(Method::POST, "images").json(&body)).await?;
        let tokens = |name: &str| reply["usage"][name].as_u64().unwrap_or(0);
        let spend = self.server.endpoint.spend(
            tokens("prompt_tokens"),
            tokens("completion_tokens"),
            reply["usage"]["cost"].as_f64(),
        );
        Ok(Painting { bytes: self.server.picture(&reply).await?, spend, notes: Vec::new() })
    }
}
