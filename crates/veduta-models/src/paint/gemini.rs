//! Gemini's image models, through `generateContent`.

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Method;
use serde_json::{Value, json};
use veduta_core::text::clip;
use veduta_imaging::Encoded;

use super::abilities::ratio_name;
use super::http::Server;
use super::{Abilities, MaskRule, Painter, Painting, Request, SeedRule, Sizes};
use crate::{Error, Result};

/// The reasons for stopping that say nothing against the request.
const FAULTS: [&str; 5] = ["IMAGE_OTHER", "OTHER", "MAX_TOKENS", "NO_IMAGE", "MALFORMED_RESPONSE"];

pub struct Gemini {
    server: Server,
    abilities: Abilities,
}

impl Gemini {
    pub fn new(server: Server) -> Result<Self> {
        let model = &server.endpoint.spec.model;
        let references = if model.starts_with("gemini-2.5") { 3 } else { 14 };
        let mask = if model.contains("nano-banana-3") { MaskRule::White } else { MaskRule::None };
        let abilities =
            Abilities::new(Sizes::by_ratio(), references, mask, SeedRule::Field, &server.endpoint.options)?;
        Ok(Self { server, abilities })
    }

    fn body(&self, request: &Request) -> Value {
        let part = |image: &Encoded| json!({ "inlineData": { "mimeType": image.format.media_type(), "data": BASE64_STANDARD.encode(&image.bytes) } });
        let mut parts: Vec<Value> = request.images.iter().map(part).collect();
        if let Some((mask, base)) =
            request.mask.as_ref().filter(|_| self.abilities.mask != MaskRule::None).zip(parts.first_mut())
        {
            base["imageMetadata"] = json!({ "referenceType": "BASE_IMAGE" });
            let mut mask = part(&veduta_imaging::png(&mask.white_on_black()));
            mask["imageMetadata"] = json!({ "referenceType": "MASK" });
            parts.push(mask);
        }
        parts.push(json!({ "text": request.prompt }));
        let mut image = json!({ "aspectRatio": ratio_name(request.size) });
        if request.transparent {
            image["background"] = "TRANSPARENT".into();
        }
        let seed = (self.abilities.seed != SeedRule::None).then_some(request.seed);
        let config = self
            .server
            .adjusted(json!({ "responseModalities": ["TEXT", "IMAGE"], "imageConfig": image, "seed": seed }));
        json!({ "contents": [{ "role": "user", "parts": parts }], "generationConfig": config })
    }
}

#[async_trait]
impl Painter for Gemini {
    fn name(&self) -> String {
        self.server.endpoint.spec.to_string()
    }

    fn abilities(&self) -> &Abilities {
        &self.abilities
    }

    async fn paint(&self, request: &Request) -> Result<Painting> {
        let (path, body) = (
            format!("v1beta/models/{}:generateContent", self.server.endpoint.spec.model),
            self.body(request),
        );
        let reply = self.server.json(false, || self.server.request(Method::POST, &path).json(&body)).await?;
        let candidate = &reply["candidates"][0];
        // Parts marked as thought are the model's own drafts.
        let parts = || {
            candidate["content"]["parts"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|part| part["thought"] != true)
        };
        let Some(picture) = parts().filter_map(|part| part["inlineData"]["data"].as_str()).next_back() else {
            let reasons = [
                &reply["promptFeedback"]["blockReason"],
                &candidate["finishReason"],
                &candidate["finishMessage"],
            ];
            let said: Vec<&str> = reasons
                .into_iter()
                .chain(parts().map(|part| &part["text"]))
                .filter_map(Value::as_str)
                .filter(|word| *word != "STOP")
                .collect();
            let reason = format!("{} answered with no picture: {}", self.name(), clip(&said.join("; "), 400));
            let is_fault = said.is_empty()
                || FAULTS.contains(&candidate["finishReason"].as_str().unwrap_or_default())
                    && parts().all(|part| part["text"].is_null());
            return Err(if is_fault { Error::Failed(reason) } else { Error::Refused(reason) });
        };
        let tokens = |name: &str| reply["usageMetadata"][name].as_u64().unwrap_or(0);
        let spend = self.server.endpoint.spend(
            tokens("promptTokenCount"),
            tokens("candidatesTokenCount") + tokens("thoughtsTokenCount"),
            None,
        );
        Ok(Painting { bytes: self.server.decode(picture)?, spend, notes: Vec::new() })
    }
}
