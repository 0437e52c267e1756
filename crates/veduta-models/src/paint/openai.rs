//! OpenAI's Images API, and the servers and relays that copy it.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use async_trait::async_trait;
use reqwest::Method;
use reqwest::multipart::Form;
use serde_json::{Map, Value, json};
use veduta_imaging::Encoded;

use super::http::{Server, file_part};
use super::{Abilities, MaskRule, Painter, Painting, Request, SeedRule, Sizes};
use crate::{Error, Provider, Result};

const OPENAI_SIZES: Sizes =
    Sizes::Grid { step: 16, least_area: 655_360, most_area: 2560 * 1440, longest: 3840, widest_ratio: 3.0 };
/// Fields that some server or other turns away, and that a painting can do without.
const OPTIONAL: [&str; 7] =
    ["response_format", "output_format", "background", "mask_image", "mask", "seed", "size"];
/// stable-diffusion.cpp reads settings from this tag in the prompt.
const SETTINGS_TAG: &str = "sd_cpp_extra_args";

pub struct Images {
    server: Server,
    abilities: Abilities,
    rejected: Mutex<BTreeSet<&'static str>>,
}

impl Images {
    pub fn new(server: Server) -> Result<Self> {
        let (spec, options) = (&server.endpoint.spec, &server.endpoint.options);
        let abilities = match spec.provider {
            _ if spec.provider == Provider::OpenAi || spec.model.starts_with("gpt-image") => {
                Abilities::new(OPENAI_SIZES, 16, MaskRule::Alpha, SeedRule::None, options)
            }
            _ if spec.model.starts_with("sd-cpp") => {
                Abilities::new(Sizes::OPEN, 3, MaskRule::White, SeedRule::Prompt, options)
            }
            _ => Abilities::new(Sizes::OPEN, 3, MaskRule::Alpha, SeedRule::Field, options),
        }?;
        Ok(Self { server, abilities, rejected: Mutex::default() })
    }

    fn fields(&self, request: &Request) -> Map<String, Value> {
        let spec = &self.server.endpoint.spec;
        let mut prompt = request.prompt.replace(SETTINGS_TAG, " ");
        if self.abilities.seed == SeedRule::Prompt {
            prompt += &format!(" <{SETTINGS_TAG}>{}</{SETTINGS_TAG}>", json!({ "seed": request.seed }));
        }
        self.server.adjusted(json!({
            "model": spec.model,
            "prompt": prompt,
            "size": format!("{}x{}", request.size.0, request.size.1),
            "output_format": "png",
            "response_format": (spec.provider == Provider::Compat && !spec.model.starts_with("gpt-image")).then_some("b64_json"),
            "background": request.transparent.then_some("transparent"),
            "seed": (self.abilities.seed == SeedRule::Field).then_some(request.seed),
        }))
    }

    fn mask(&self, request: &Request) -> Option<(&'static str, Encoded)> {
        let mask = request.mask.as_ref()?;
        let (field, pixels) = match self.abilities.mask {
            MaskRule::None => return None,
            MaskRule::Alpha => ("mask", mask.transparent_hole()),
            MaskRule::White => ("mask", mask.white_on_black()),
            MaskRule::MaskImage => ("mask_image", mask.white_on_black()),
        };
        Some((field, veduta_imaging::png(&pixels)))
    }

    async fn send(
        &self,
        request: &Request,
        fields: &Map<String, Value>,
        mask: Option<&(&'static str, Encoded)>,
    ) -> Result<Value> {
        if request.images.is_empty() {
            return self
                .server
                .json(false, || self.server.request(Method::POST, "images/generations").json(fields))
                .await;
        }
        let form = || {
            let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let form = fields.iter().fold(Form::new().percent_encode_noop(), |form, (name, value)| {
                form.text(name.clone(), text(value))
            });
            let name = if request.images.len() == 1 { "image" } else { "image[]" };
            let form =
                request.images.iter().zip(1..).fold(form, |form, (image, number)| {
                    form.part(name, file_part(image, &number.to_string()))
                });
            mask.into_iter().fold(form, |form, (field, mask)| form.part(*field, file_part(mask, "mask")))
        };
        self.server.json(false, || self.server.request(Method::POST, "images/edits").multipart(form())).await
    }
}

#[async_trait]
impl Painter for Images {
    fn name(&self) -> String {
        self.server.endpoint.spec.to_string()
    }

    fn abilities(&self) -> &Abilities {
        &self.abilities
    }

    async fn paint(&self, request: &Request) -> Result<Painting> {
        let (mut fields, mut mask) = (self.fields(request), self.mask(request));
        let mut notes = Vec::new();
        let reply = loop {
            for name in self.rejected.lock().unwrap_or_else(PoisonError::into_inner).iter() {
                if fields.remove(*name).is_some() || mask.take_if(|(field, _)| field == name).is_some() {
                    notes.push(format!("the painter does not take `{name}`, so it was left out"));
                }
            }
            let result = self.send(request, &fields, mask.as_ref()).await;
            // A request that is turned away for its form is not billed.
            let Err(Error::Invalid(why)) = &result else { break result? };
            let words: Vec<String> =
                why.split(|c: char| !c.is_ascii_alphabetic() && c != '_').map(str::to_lowercase).collect();
            let sent = |name: &str| {
                fields.contains_key(name) || mask.as_ref().is_some_and(|(field, _)| *field == name)
            };
            match OPTIONAL.into_iter().find(|name| sent(name) && words.iter().any(|word| word == name)) {
                Some(name) => self.rejected.lock().unwrap_or_else(PoisonError::into_inner).insert(name),
                None => break result?,
            };
        };
        let tokens = |name: &str| reply["usage"][name].as_u64().unwrap_or(0);
        let spend = self.server.endpoint.spend(tokens("input_tokens"), tokens("output_tokens"), None);
        Ok(Painting { bytes: self.server.picture(&reply).await?, spend, notes })
    }
}
