//! Wikipedia's articles and Commons' pictures, within Wikimedia's rules for clients.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use reqwest::header::HeaderMap;
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio::time::Instant;
use url::Url;
use veduta_core::evidence::{Origin, Passage};
use veduta_core::text::has_han;

use super::fetch::{Body, Fetcher};
use crate::read::{self, Format};
use crate::{Article, Candidate, Catalog, Error, Excerpt, Result, Source, focus};

/// One of the thumbnail widths that Wikimedia serves.
const THUMBNAIL_WIDTH: &str = "1280";
/// Titles or ids in one call.
pub(super) const BATCH: usize = 50;
const AT_ONCE: usize = 3;
/// Calls a minute, without and with a contact in the User-Agent.
const RATE: (usize, usize) = (10, 180);

/// The addresses of the three Action APIs. `{lang}` stands for "en" or "zh".
#[derive(Debug, Clone, PartialEq)]
pub struct Sites {
    pub wikipedia: String,
    pub wikidata: String,
    pub commons: String,
}

impl Default for Sites {
    fn default() -> Self {
        Self {
            wikipedia: "https://{lang}.wikipedia.org/w/api.php".into(),
            wikidata: "https://www.wikidata.org/w/api.php".into(),
            commons: "https://commons.wikimedia.org/w/api.php".into(),
        }
    }
}

impl Sites {
    /// In place of an address: the site is not asked, and has nothing.
    pub const OFF: &str = "off";

    pub fn urls(&self) -> Vec<Url> {
        let all = [
            self.wikipedia.replace("{lang}", "en"),
            self.wikipedia.replace("{lang}", "zh"),
            self.wikidata.clone(),
            self.commons.clone(),
        ];
        all.iter().filter_map(|address| address.parse().ok()).collect()
    }
}

pub struct Wikimedia {
    pub(super) sites: Sites,
    pub(super) fetcher: Arc<Fetcher>,
    seats: Semaphore,
    /// Held while items or their files are fetched, so that searches side by side do not each ask for the same ones.
    pub(super) fetching: tokio::sync::Mutex<()>,
    recent: Mutex<VecDeque<Instant>>,
    memory: Mutex<Memory>,
}

/// What earlier calls taught, so that a batch is not asked for again piece by piece.
#[derive(Default)]
pub(super) struct Memory {
    pub entities: HashMap<String, Arc<Value>>,
    pub labels: HashMap<String, Arc<Value>>,
    /// The item behind each name that has been met.
    pub items: HashMap<String, String>,
    /// None for a file that is gone or not free.
    pub files: HashMap<String, Option<Candidate>>,
}

pub(super) fn language(text: &str) -> &'static str {
    if has_han(text) { "zh" } else { "en" }
}

/// A generator's pages, in the order of its results.
pub(super) fn pages(mut reply: Value) -> Vec<Value> {
    let mut pages: Vec<Value> = serde_json::from_value(reply["query"]["pages"].take()).unwrap_or_default();
    pages.sort_by_key(|page| page["index"].as_i64());
    pages
}

impl Wikimedia {
    pub fn new(sites: Sites, fetcher: Arc<Fetcher>) -> Self {
        Self {
            sites,
            fetcher,
            seats: Semaphore::new(AT_ONCE),
            fetching: tokio::sync::Mutex::default(),
            recent: Mutex::default(),
            memory: Mutex::default(),
        }
    }

    pub(super) fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn keep_to_rate(&self) {
        let limit = if self.fetcher.is_identified() { RATE.1 } else { RATE.0 };
        let turn = {
            let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
            let oldest = if recent.len() >= limit { recent.pop_front() } else { None };
            let turn =
                oldest.map_or(Instant::now(), |oldest| Instant::now().max(oldest + Duration::from_secs(60)));
            recent.push_back(turn);
            turn
        };
        let remedy = if self.fetcher.is_identified() {
            ""
        } else {
            " without a contact. Set VEDUTA_CONTACT to your email for more"
        };
        if turn > Instant::now() {
            self.fetcher
                .wait(&format!("Wikimedia allows {limit} calls a minute{remedy}"), turn - Instant::now())
                .await;
        }
    }

    pub(super) fn address(site: &str, parameters: &[(&str, &str)]) -> Result<Url> {
        let all = [("format", "json"), ("formatversion", "2")].into_iter().chain(parameters.iter().copied());
        Url::parse_with_params(site, all)
            .map_err(|cause| Error(format!("`{site}` is not an address ({cause})")))
    }

    pub(super) async fn api(&self, site: &str, parameters: &[(&str, &str)]) -> Result<Value> {
        if site == Sites::OFF {
            return Ok(Value::Null);
        }
        let url = Self::address(site, parameters)?;
        if let Some(body) = self.fetcher.cached(&url) {
            return body.json();
        }
        let (reply, body) = self.ask(&url).await?;
        self.fetcher.remember(&url, &body);
        Ok(reply)
    }

    /// One call, past the cache.
    pub(super) async fn ask(&self, url: &Url) -> Result<(Value, Body)> {
        let _seat = self.seats.acquire().await;
        // The limits are Wikimedia's, and do not bind a wiki of the user's own.
        if Sites::default().urls().iter().any(|public| public.origin() == url.origin()) {
            self.keep_to_rate().await;
        }
        let body = self.fetcher.request(url, HeaderMap::new(), None).await?;
        let reply = body.json()?;
        if let Some(error) = reply.get("error") {
            return Err(Error(format!(
                "the wiki answered: {}",
                error["info"].as_str().unwrap_or("an error")
            )));
        }
        Ok((reply, body))
    }

    pub(super) async fn wikipedia(&self, language: &str, parameters: &[(&str, &str)]) -> Result<Value> {
        let chinese: &[_] =
            if language == "zh" { &[("variant", "zh-cn"), ("converttitles", "1")] } else { &[] };
        let all = [&[("action", "query"), ("redirects", "1")], chinese, parameters].concat();
        self.api(&self.sites.wikipedia.replace("{lang}", language), &all).await
    }

    /// Articles with their text, and the Wikidata item of each.
    async fn pages_with_items(
        &self,
        language: &str,
        which: &[(&str, &str)],
    ) -> Result<Vec<(Article, Option<String>)>> {
        let wanted = [
            ("prop", "extracts|pageprops|info"),
            ("explaintext", "1"),
            ("exsectionformat", "wiki"),
            ("inprop", "url"),
        ];
        let public = self.sites.wikipedia == Sites::default().wikipedia;
        let article = |page: Value| {
            page["pageprops"].get("disambiguation").is_none().then_some(())?;
            let title = page["title"].as_str()?;
            let mut article = extract(title, page["extract"].as_str()?)?;
            let licence = public.then(|| "CC BY-SA 4.0".to_owned());
            article.origin = Origin {
                time: super::now(),
                licence,
                ..Origin::at(page["fullurl"].as_str().unwrap_or(title))
            };
            Some((article, page["pageprops"]["wikibase_item"].as_str().map(str::to_owned)))
        };
        Ok(pages(self.wikipedia(language, &[&wanted, which].concat()).await?)
            .into_iter()
            .filter_map(article)
            .collect())
    }

    /// An item's statements on a query, and for a Chinese query what the English article says.
    async fn about(&self, item: &str, query: &str) -> Result<Vec<Passage>> {
        let facts = self.item_articles(&[item.to_owned()], query).await?;
        let mut passages: Vec<Passage> = facts
            .iter()
            .flat_map(|article| article.sections.iter().take(5).map(|section| article.passage(section)))
            .collect();
        if language(query) == "zh" {
            passages
                .extend(focus::read(self.in_english(item).await?.as_slice(), &[query.to_owned()]).passages);
        }
        Ok(passages)
    }

    /// The English article on an item, known also by its Chinese label.
    async fn in_english(&self, item: &str) -> Result<Option<Article>> {
        let entity = self.entities(&[item.to_owned()]).await?.pop().unwrap_or_default();
        let Some(title) = entity["sitelinks"]["enwiki"]["title"].as_str() else { return Ok(None) };
        let mut article =
            self.pages_with_items("en", &[("titles", title)]).await?.pop().map(|(article, _)| article);
        article.iter_mut().for_each(|article| article.aliases.extend(super::wikidata::label(&entity, "zh")));
        Ok(article)
    }

    pub(super) async fn files(&self, which: &[(&str, &str)]) -> Result<Vec<(String, Candidate)>> {
        let wanted = [
            ("action", "query"),
            ("prop", "imageinfo"),
            ("iiprop", "url|mime|extmetadata"),
            ("iiurlwidth", THUMBNAIL_WIDTH),
            ("iiextmetadatafilter", "LicenseShortName|Artist|ImageDescription|NonFree"),
        ];
        let file = |page: Value| {
            let info = &page["imageinfo"][0];
            let said = |key: &str| {
                info["extmetadata"][key]["value"].as_str().map(super::plain).filter(|text| !text.is_empty())
            };
            (info["mime"].as_str()?.starts_with("image/")
                && said("NonFree").is_none_or(|flag| flag.eq_ignore_ascii_case("false")))
            .then_some(())?;
            let name = page["title"].as_str()?.split_once(':')?.1;
            let description = said("ImageDescription")
                .map(|text| format!(": {}", veduta_core::text::clip(&text, 120)))
                .unwrap_or_default();
            let author = said("Artist").map(|author| veduta_core::text::clip(&author, 80));
            let candidate = Candidate {
                address: info["thumburl"].as_str().or(info["url"].as_str())?.to_owned(),
                caption: format!("{}{description}", name.rsplit_once('.').map_or(name, |(stem, _)| stem)),
                subject: Vec::new(),
                origin: Origin {
                    location: info["descriptionurl"].as_str()?.to_owned(),
                    time: super::now(),
                    licence: said("LicenseShortName"),
                    author,
                },
            };
            Some((name.to_owned(), candidate))
        };
        Ok(pages(self.api(&self.sites.commons, &[&wanted, which].concat()).await?)
            .into_iter()
            .filter_map(file)
            .collect())
    }
}

/// An extract marks its headings "== History ==".
fn extract(title: &str, text: &str) -> Option<Article> {
    let escape = |line: &str| {
        line.chars()
            .flat_map(|c| c.is_ascii_punctuation().then_some('\\').into_iter().chain([c]))
            .collect::<String>()
    };
    let lines = text.lines().map(|line| match line.bytes().take_while(|byte| *byte == b'=').count() {
        level @ 2..=6 => format!("{} {}", "#".repeat(level), escape(line.trim_matches(['=', ' ']))),
        _ => escape(line.trim()),
    });
    let markdown = format!("# {}\n\n{}", escape(title), lines.collect::<Vec<_>>().join("\n\n"));
    read::articles(Format::Markdown, title, markdown.as_bytes()).ok()?.into_iter().next()
}

#[async_trait]
impl Source for Wikimedia {
    fn name(&self) -> &str {
        "Wikimedia"
    }

    async fn search_text(&self, query: &str) -> Result<Vec<Passage>> {
        let language = language(query);
        let found = self
            .pages_with_items(
                language,
                &[
                    ("generator", "search"),
                    ("gsrsearch", query),
                    ("gsrwhat", "text"),
                    ("gsrlimit", "3"),
                    ("exintro", "1"),
                ],
            )
            .await?;
        let mut item = found.first().and_then(|(_, item)| item.clone());
        if found.is_empty() && language == "zh" {
            item = self.search_item(query.split_whitespace().next().unwrap_or(query)).await?;
        }
        let mut passages = match item {
            Some(item) if found.is_empty() => self.about(&item, query).await?,
            // The articles are an answer even if Wikidata gives none.
            Some(item) => self.about(&item, query).await.unwrap_or_default(),
            None => Vec::new(),
        };
        passages
            .extend(found.iter().filter_map(|(article, _)| Some(article.passage(article.sections.first()?))));
        Ok(passages)
    }

    async fn read_page(&self, page: &str, wanted: &[String]) -> Result<Option<Excerpt>> {
        if let Some(item) = self.item_at(page) {
            let interest = wanted.join(", ");
            let articles = self
                .articles_in(
                    &[item],
                    &interest,
                    if page.ends_with("uselang=zh") { "zh" } else { language(&interest) },
                )
                .await?;
            return Ok(Some(focus::read(&articles, wanted)));
        }
        let on_wikipedia = |language: &'static str| {
            let (url, site) =
                (Url::parse(page).ok()?, Url::parse(&self.sites.wikipedia.replace("{lang}", language)).ok()?);
            let title = url
                .path()
                .strip_prefix("/wiki/")
                .filter(|_| url.origin() == site.origin())?
                .replace('+', "%2B")
                .replace('&', "%26");
            Some((
                language,
                url::form_urlencoded::parse(title.as_bytes()).map(|(text, _)| text).collect::<String>(),
            ))
        };
        let by_title = (!page.contains("://")).then(|| (language(page), page.to_owned()));
        let Some((language, title)) = by_title.or_else(|| ["en", "zh"].into_iter().find_map(on_wikipedia))
        else {
            return Ok(None);
        };
        let found = self.pages_with_items(language, &[("titles", &title.replace('|', " "))]).await?;
        Ok(found.into_iter().next().map(|(article, _)| focus::read(&[article], wanted)))
    }

    async fn tables_about(&self, about: crate::tables::About<'_>) -> Result<crate::tables::Tables> {
        self.table_about(about).await
    }

    async fn search_images(&self, query: &str) -> Result<Vec<Candidate>> {
        let chosen = self.item_pictures(query).await?;
        if !chosen.is_empty() {
            return Ok(chosen);
        }
        let found = self
            .files(&[("generator", "search"), ("gsrnamespace", "6"), ("gsrsearch", query), ("gsrlimit", "6")])
            .await?;
        Ok(found.into_iter().map(|(_, candidate)| candidate).collect())
    }

    async fn fetch_picture(&self, candidate: &Candidate) -> Result<Vec<u8>> {
        let _seat = self.seats.acquire().await;
        self.fetcher.picture(&candidate.address).await
    }

    fn may_reuse(&self, candidate: &Candidate) -> bool {
        self.fetcher.may_ask(&candidate.address)
    }

    fn catalog(&self) -> Option<&dyn Catalog> {
        Some(self)
    }
}
