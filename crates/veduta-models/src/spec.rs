use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use url::Url;
use veduta_core::Waiting;

use crate::paint::{MaskRule, SeedRule};
use crate::price::Price;
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provider {
    OpenAi,
    Anthropic,
    Gemini,
    OpenRouter,
    Ollama,
    ComfyUi,
    Compat,
}

impl Provider {
    pub const ALL: [Self; 7] = [
        Self::OpenAi,
        Self::Anthropic,
        Self::Gemini,
        Self::OpenRouter,
        Self::Ollama,
        Self::ComfyUi,
        Self::Compat,
    ];

    fn facts(self) -> (&'static str, Option<&'static str>, &'static [&'static str]) {
        match self {
            Self::OpenAi => ("openai", Some("https://api.openai.com/v1"), &["OPENAI_API_KEY"]),
            Self::Anthropic => ("anthropic", Some("https://api.anthropic.com"), &["ANTHROPIC_API_KEY"]),
            Self::Gemini => (
                "gemini",
                Some("https://generativelanguage.googleapis.com"),
                &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
            ),
            Self::OpenRouter => ("openrouter", Some("https://openrouter.ai/api/v1"), &["OPENROUTER_API_KEY"]),
            Self::Ollama => ("ollama", Some("http://127.0.0.1:11434"), &["OLLAMA_API_KEY"]),
            Self::ComfyUi => ("comfyui", Some("http://127.0.0.1:8188"), &[]),
            Self::Compat => ("compat", None, &["COMPAT_API_KEY"]),
        }
    }

    pub fn name(self) -> &'static str {
        self.facts().0
    }

    pub fn key_variables(self) -> &'static [&'static str] {
        self.facts().2
    }

    fn is_hosted(self) -> bool {
        matches!(self, Self::OpenAi | Self::Anthropic | Self::Gemini | Self::OpenRouter)
    }
}

/// `provider:model[@URL]`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Spec {
    pub provider: Provider,
    pub model: String,
    pub url: Option<Url>,
}

impl Spec {
    /// Whether someone else runs it, and so bills for it: a provider's model, or any at a public address.
    fn is_hosted(&self) -> bool {
        let is_own_network = |url: &Url| match url.host() {
            Some(url::Host::Ipv4(ip)) => {
                // The last range is the shared one, which Tailscale and its like use.
                ip.is_loopback()
                    || ip.is_private()
                    || ip.is_link_local()
                    || ip.is_unspecified()
                    || ip.to_bits() >> 22 == 0x191
            }
            Some(url::Host::Ipv6(ip)) => {
                ip.is_loopback() || ip.is_unique_local() || ip.is_unicast_link_local()
            }
            Some(url::Host::Domain(name)) => {
                let endings = [".localhost", ".local", ".lan", ".internal", ".home.arpa", ".ts.net"];
                !name.contains('.') || endings.iter().any(|ending| name.ends_with(ending))
            }
            None => false,
        };
        self.provider.is_hosted() || self.url.as_ref().is_some_and(|url| !is_own_network(url))
    }
}

impl FromStr for Spec {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let text = text.trim();
        let (name, url) = text.find("@http").map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])));
        let names = Provider::ALL.map(Provider::name).join(", ");
        let (provider, model) = name
            .split_once(':')
            .filter(|(_, model)| !model.is_empty())
            .ok_or(format!("write provider:model[@URL], where the provider is one of {names}"))?;
        let known = Provider::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(provider));
        let provider =
            known.ok_or_else(|| format!("there is no provider `{provider}`; the providers are {names}"))?;
        let url = url
            .map(Url::parse)
            .transpose()
            .map_err(|cause| format!("the address after @ is wrong: {cause}"))?;
        if url.as_ref().is_some_and(|url| {
            !url.username().is_empty() || url.password().is_some() || url.query().is_some()
        }) {
            return Err("an address is stored with each run, so it may hold no password or query; put the key in the provider's variable".into());
        }
        if url.is_none() && provider == Provider::Compat {
            return Err(
                "compat needs the server's address, as in compat:MODEL@http://localhost:8000/v1".into()
            );
        }
        Ok(Self { provider, model: model.to_owned(), url })
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.provider.name(), self.model)?;
        self.url.iter().try_for_each(|url| write!(f, "@{}", url.as_str().trim_end_matches('/')))
    }
}

impl TryFrom<String> for Spec {
    type Error = String;

    fn try_from(text: String) -> std::result::Result<Self, String> {
        text.parse()
    }
}

impl From<Spec> for String {
    fn from(spec: Spec) -> Self {
        spec.to_string()
    }
}

/// How a policy is made to call a tool.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Calls {
    /// The server is sent the tools, and parses what the model writes.
    Tools,
    /// The server holds the whole reply to a JSON schema of the calls that can be made now.
    Schema,
    /// The model was trained on the tools. It is sent none, and writes its calls as text.
    Learnt,
}

impl Provider {
    pub fn takes_schema(self) -> bool {
        matches!(self, Self::Ollama | Self::Compat)
    }
}

/// What the config may say about one model.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The variable that holds its key, in place of the provider's usual one. Empty for a server that is sent none.
    pub key_env: Option<String>,
    /// US dollars for a million tokens.
    pub input_price: Option<f64>,
    pub output_price: Option<f64>,
    /// US dollars for one painting.
    pub image_price: Option<f64>,
    pub timeout_seconds: Option<u64>,
    /// The context window in tokens, for a server that would cut a longer prompt silently.
    pub context: Option<u64>,
    pub max_output_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<Calls>,
    /// The only sizes that a painter takes, as "WIDTHxHEIGHT".
    pub sizes: Option<Vec<String>>,
    pub references: Option<usize>,
    pub mask: Option<MaskRule>,
    pub seed: Option<SeedRule>,
    /// Request fields to leave out, and others to add.
    pub omit: Vec<String>,
    pub extra: serde_json::Map<String, serde_json::Value>,
}

/// A model with its key: all that a client needs.
#[derive(Clone)]
pub struct Endpoint {
    pub spec: Spec,
    pub options: Options,
    pub price: Price,
    pub on_wait: Waiting,
    pub(crate) key: Option<String>,
}

impl Endpoint {
    pub fn new(spec: Spec, options: Options, variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let names =
            options.key_env.as_deref().map_or(spec.provider.key_variables().to_vec(), |name| vec![name]);
        let key = names
            .iter()
            .filter(|name| !name.is_empty())
            .filter_map(|name| variable(name))
            .map(|key| key.trim().to_owned())
            .find(|key| !key.is_empty());
        match &key {
            None if options
                .key_env
                .as_deref()
                .map_or(spec.provider.is_hosted() && spec.url.is_none(), |name| !name.is_empty()) =>
            {
                Err(Error::Failed(format!("{spec} needs a key; set {}", names.join(" or "))))
            }
            Some(key) if !key.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Err(Error::Failed(format!("{} holds characters that no key has; copy it again", names[0])))
            }
            _ if [options.input_price, options.output_price, options.image_price]
                .iter()
                .flatten()
                .any(|price| !(0.0..f64::INFINITY).contains(price))
                || options.input_price.is_some() != options.output_price.is_some() =>
            {
                Err(Error::Failed(format!(
                    "the prices of {spec} must be amounts in US dollars, and `input_price` goes with `output_price`"
                )))
            }
            _ if options.calls == Some(Calls::Schema) && !spec.provider.takes_schema() => Err(Error::Failed(
                format!("`calls = \"schema\"` is for ollama and compat; leave it out for {spec}"),
            )),
            _ => Ok(Self {
                price: Price::of(&spec, &options, spec.is_hosted()),
                on_wait: |_, _| (),
                spec,
                options,
                key,
            }),
        }
    }

    pub fn base(&self) -> &str {
        self.spec
            .url
            .as_ref()
            .map(Url::as_str)
            .or(self.spec.provider.facts().1)
            .unwrap_or_default()
            .trim_end_matches('/')
    }

    /// The host that is sent the provider's usual key, if one is and it is another machine.
    pub fn host_of_usual_key(&self) -> Option<String> {
        let host = Url::parse(self.base()).ok()?.host_str()?.to_owned();
        (self.key.is_some() && self.options.key_env.is_none() && !self.is_local()).then_some(host)
    }

    pub fn is_local(&self) -> bool {
        match Url::parse(self.base()).as_ref().map(Url::host) {
            Ok(Some(url::Host::Ipv4(address))) => address.is_loopback(),
            Ok(Some(url::Host::Ipv6(address))) => address.is_loopback(),
            Ok(Some(url::Host::Domain(name))) => name == "localhost",
            _ => false,
        }
    }

    pub(crate) fn client(&self) -> Result<reqwest::Client> {
        let timeout = self.options.timeout_seconds.map_or(crate::DEFAULT_TIMEOUT, Duration::from_secs);
        // A key in a header of the provider's own would follow a redirect to another host.
        let builder = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(15))
            .timeout(timeout);
        let builder = if self.is_local() { builder.no_proxy() } else { builder };
        builder
            .user_agent(concat!("Veduta/", env!("CARGO_PKG_VERSION")))
            .build()
            .map_err(|cause| Error::Failed(format!("cannot set up a connection: {cause}")))
    }

    /// Providers quote a wrong key back in their errors.
    pub(crate) fn redact(&self, text: &str) -> String {
        self.key
            .as_ref()
            .filter(|key| key.len() > 3)
            .map_or(text.to_owned(), |key| text.replace(key, "[key]"))
    }
}

impl Options {
    /// Adds `extra` to a request, field by field at every depth.
    pub(crate) fn add_extra(&self, request: &mut serde_json::Map<String, serde_json::Value>) {
        use serde_json::{Map, Value};
        fn merge(into: &mut Map<String, Value>, extra: &Map<String, Value>) {
            for (name, value) in extra {
                match (into.get_mut(name), value) {
                    (Some(Value::Object(own)), Value::Object(more)) => merge(own, more),
                    _ => drop(into.insert(name.clone(), value.clone())),
                }
            }
        }
        merge(request, &self.extra);
    }
}
