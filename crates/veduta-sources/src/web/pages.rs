//! Any HTML, PDF or text address.

use std::sync::Arc;

use async_trait::async_trait;
use veduta_core::evidence::Origin;
use veduta_core::lexicon::concepts;

use super::Fetcher;
use crate::focus::{self, Gist};
use crate::read::{self, Format};
use crate::{Article, Candidate, Error, Excerpt, Result, Source};

const ROWS_SHOWN: usize = 20;

pub struct Pages(pub Arc<Fetcher>);

#[async_trait]
impl Source for Pages {
    fn name(&self) -> &str {
        "the web"
    }

    async fn read_page(&self, page: &str, wanted: &[String]) -> Result<Option<Excerpt>> {
        if !page.contains("://") {
            return Ok(None);
        }
        let mut body = self.0.get(page).await?;
        let declared = body.media_type.split_once("charset=").and_then(|(_, label)| {
            encoding_rs::Encoding::for_label(label.trim_matches(['"', ' ', ';']).as_bytes())
        });
        if let Some(encoding) = declared.filter(|_| !body.bytes.starts_with(b"%PDF")) {
            body.bytes = encoding.decode(&body.bytes).0.into_owned().into_bytes();
        }
        let name = page
            .split(['?', '#'])
            .next()
            .unwrap_or(page)
            .trim_end_matches('/')
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .to_owned();
        let kinds = [
            ("html", Format::Html),
            ("json", Format::Json),
            ("csv", Format::Delimited),
            ("markdown", Format::Markdown),
        ];
        let format = match kinds.iter().find(|(kind, _)| body.media_type.contains(kind)) {
            _ if body.bytes.starts_with(b"%PDF") => Format::Pdf,
            Some((_, format)) => *format,
            None if body.bytes.trim_ascii_start().starts_with(b"<") => Format::Html,
            None => Format::of(&name).filter(|format| *format != Format::Picture).unwrap_or(Format::Text),
        };
        let reading = tokio::task::spawn_blocking(move || {
            read::confined::within_limits(format, name.split('.').next().unwrap_or_default(), &body.bytes)??
                .into_articles()
        });
        let mut articles = reading.await.map_err(|cause| Error(cause.to_string()))?.map_err(Error)?;
        articles
            .iter_mut()
            .for_each(|article| article.origin = Origin { time: super::now(), ..Origin::at(page) });
        let (pages, rows): (Vec<Article>, Vec<Article>) =
            articles.into_iter().partition(|article| article.group.is_empty());
        let mut rows = best_rows(rows, wanted);
        let cut = rows.split_off(rows.len().min(ROWS_SHOWN)).len();
        let reading = focus::read(&[pages, rows].concat(), wanted);
        Ok(Some(Excerpt { more: reading.more + cut, ..reading }))
    }

    async fn fetch_picture(&self, candidate: &Candidate) -> Result<Vec<u8>> {
        self.0.picture(&candidate.address).await
    }

    fn may_reuse(&self, candidate: &Candidate) -> bool {
        self.0.may_ask(&candidate.address)
    }
}

/// A page's tables can have thousands of rows: those that speak of the focus come first.
fn best_rows(mut rows: Vec<Article>, wanted: &[String]) -> Vec<Article> {
    let wanted = concepts(&wanted.join(" "));
    let score =
        |row: &Article| row.sections.iter().map(|section| Gist::of(section).score(&wanted)).sum::<f64>();
    rows.sort_by_cached_key(|row| std::cmp::Reverse((score(row) * 100.0) as u64));
    rows.retain(|row| wanted.is_empty() || score(row) > 0.0);

    rows
}
