//! SearXNG and Serper. Their snippets are not evidence: a passage always comes from a page that was fetched.

use std::sync::Arc;

use async_trait::async_trait;
use reqwest::StatusCode;
use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::{Value, json};
use url::Url;
use veduta_core::evidence::{Origin, Passage};
use veduta_core::text::has_han;

use super::{Fetcher, Pages};
use crate::{Candidate, Error, Result, Source};

const PAGES_READ: usize = 3;
const PASSAGES_A_PAGE: usize = 3;
const PICTURES: usize = 8;

pub enum Service {
    Searxng,
    Serper { key: String },
}

pub struct SearchEngine {
    pub service: Service,
    pub base: Url,
    pub fetcher: Arc<Fetcher>,
}

impl SearchEngine {
    fn endpoint(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}/{path}", self.base.path().trim_end_matches('/')));
        url
    }

    async fn searxng(&self, query: &str, category: &str) -> Result<Vec<Value>> {
        let mut url = self.endpoint("search");
        let language = if has_han(query) { "zh-CN" } else { "en" };
        // A leading "!" or ":" would pick an engine or redirect off the server.
        let words: Vec<&str> =
            query.split_whitespace().map(|word| word.trim_start_matches(['!', ':'])).collect();
        url.query_pairs_mut().extend_pairs([
            ("q", words.join(" ").as_str()),
            ("format", "json"),
            ("categories", category),
            ("language", language),
            ("safesearch", "1"),
        ]);
        let mut reply = match self.fetcher.request(&url, HeaderMap::new(), None).await {
            Err(rejection) if rejection.status == Some(StatusCode::FORBIDDEN) => {
                return Err(Error(
                    "SearXNG refuses JSON; add `json` to `search.formats` in its settings.yml".into(),
                ));
            }
            reply => reply?.json()?,
        };
        let results: Vec<Value> = serde_json::from_value(reply["results"].take()).unwrap_or_default();
        match reply["unresponsive_engines"].as_array() {
            Some(down) if results.is_empty() && !down.is_empty() => {
                Err(Error(format!("its engines did not answer: {}", reply["unresponsive_engines"])))
            }
            _ => Ok(results),
        }
    }

    async fn serper(&self, key: &str, path: &str, body: Value, list: &str) -> Result<Vec<Value>> {
        let mut key = HeaderValue::from_str(key)
            .map_err(|_| Error("SERPER_API_KEY holds characters that no key has".into()))?;
        key.set_sensitive(true);
        let headers = HeaderMap::from_iter([(reqwest::header::HeaderName::from_static("x-api-key"), key)]);
        let mut reply = match self.fetcher.request(&self.endpoint(path), headers, Some(&body)).await {
            Err(rejection)
                if matches!(rejection.status, Some(StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)) =>
            {
                return Err(Error("Serper refused the key; check SERPER_API_KEY".into()));
            }
            reply => reply?.json()?,
        };
        Ok(serde_json::from_value(reply[list].take()).unwrap_or_default())
    }
}

fn candidates(results: &[Value], picture: &str, page: &str) -> Vec<Candidate> {
    let candidate = |result: &Value| {
        let address = result[picture].as_str()?;
        let address = if address.starts_with("//") { format!("https:{address}") } else { address.to_owned() };
        let origin = Origin {
            time: super::now(),
            licence: Some("licence unknown".into()),
            ..Origin::at(result[page].as_str().unwrap_or(&address))
        };
        Some(Candidate {
            caption: super::plain(result["title"].as_str().unwrap_or_default()),
            address,
            origin,
            subject: Vec::new(),
        })
    };
    results.iter().filter_map(candidate).take(PICTURES).collect()
}

#[async_trait]
impl Source for SearchEngine {
    fn name(&self) -> &str {
        match self.service {
            Service::Searxng => "SearXNG",
            Service::Serper { .. } => "Serper",
        }
    }

    async fn search_text(&self, query: &str) -> Result<Vec<Passage>> {
        let (results, link) = match &self.service {
            Service::Searxng => (self.searxng(query, "general").await?, "url"),
            Service::Serper { key } => (
                self.serper(
                    key,
                    "search",
                    json!({ "q": query, "hl": if has_han(query) { "zh-cn" } else { "en" } }),
                    "organic",
                )
                .await?,
                "link",
            ),
        };
        let (pages, focus) = (Pages(self.fetcher.clone()), [query.to_owned()]);
        let links = results.iter().filter_map(|result| result[link].as_str()).take(PAGES_READ);
        let readings = futures::future::join_all(links.map(|link| pages.read_page(link, &focus))).await;
        if let Some(Err(first)) = readings.first().filter(|_| readings.iter().all(Result::is_err)) {
            return Err(Error(format!("none of the pages that it listed could be read ({first})")));
        }
        Ok(readings
            .into_iter()
            .flatten()
            .flatten()
            .flat_map(|reading| reading.passages.into_iter().take(PASSAGES_A_PAGE))
            .collect())
    }

    async fn search_images(&self, query: &str) -> Result<Vec<Candidate>> {
        Ok(match &self.service {
            Service::Searxng => candidates(&self.searxng(query, "images").await?, "img_src", "url"),
            Service::Serper { key } => candidates(
                &self.serper(key, "images", json!({ "q": query }), "images").await?,
                "imageUrl",
                "link",
            ),
        })
    }

    async fn search_by_address(&self, address: &str) -> Result<Vec<Candidate>> {
        let Service::Serper { key } = &self.service else { return Ok(Vec::new()) };
        Ok(candidates(
            &self.serper(key, "lens", json!({ "url": address }), "organic").await?,
            "imageUrl",
            "link",
        ))
    }

    async fn fetch_picture(&self, candidate: &Candidate) -> Result<Vec<u8>> {
        self.fetcher.picture(&candidate.address).await
    }

    fn may_reuse(&self, candidate: &Candidate) -> bool {
        self.fetcher.may_ask(&candidate.address)
    }
}
