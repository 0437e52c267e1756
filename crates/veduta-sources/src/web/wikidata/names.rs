//! Finding the items that a request names, through Wikipedia's titles.

use std::ops::Range;

use async_trait::async_trait;
use itertools::Itertools;
use veduta_core::lexicon::is_function_word;
use veduta_core::text::{Kind, capitalised, has_han, name_key, tokens};

use crate::web::wikimedia::{BATCH, Wikimedia, pages};
use crate::{Article, Catalog, Named, Result};

const MAX_GUESSES: usize = 150;

impl Wikimedia {
    /// The names in `text` whose items are already known.
    pub(super) fn known_names(&self, text: &str) -> Vec<Named> {
        let memory = self.memory();
        longest_first(
            text,
            guesses(text)
                .into_iter()
                .filter(|span| memory.items.contains_key(&name_key(&text[span.clone()])))
                .collect(),
        )
    }
}

/// Every stretch of words that could be a name.
fn guesses(text: &str) -> Vec<Range<usize>> {
    let tokens = tokens(text);
    let mut spans = Vec::new();
    for (start, first) in
        tokens.iter().enumerate().filter(|(_, token)| token.kind != Kind::Mark && !is_function_word(token))
    {
        let run = tokens[start..].iter().take(if first.kind == Kind::Han { 10 } else { 7 });
        for last in run.take_while(|token| {
            token.kind != Kind::Mark || matches!(token.folded.as_str(), "-" | "'" | "’" | "." | "·")
        }) {
            if last.kind != Kind::Mark
                && !is_function_word(last)
                && text[first.span.start..last.span.end].chars().count() > 1
            {
                spans.push(first.span.start..last.span.end);
            }
        }
    }
    spans
}

fn longest_first(text: &str, mut spans: Vec<Range<usize>>) -> Vec<Named> {
    spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
    spans.dedup_by(|next, kept| next.start < kept.end);
    spans.into_iter().map(|span| Named { title: text[span.clone()].to_owned(), span }).collect()
}

#[async_trait]
impl Catalog for Wikimedia {
    fn is_open_ended(&self) -> bool {
        true
    }

    async fn names_in(&self, text: &str) -> Result<Vec<Named>> {
        let known = self.known_names(text);
        let is_new = |span: &Range<usize>| {
            !known.iter().any(|named| named.span.start <= span.start && span.end <= named.span.end)
        };
        let spelt = |span: Range<usize>| {
            [
                capitalised(&text[span.clone()]),
                text[span].split(' ').map(capitalised).collect::<Vec<_>>().join(" "),
            ]
        };
        let titles = guesses(text)
            .into_iter()
            .filter(is_new)
            .flat_map(spelt)
            .filter(|title| title.contains(char::is_alphabetic))
            .unique()
            .collect_vec();
        for code in ["en", "zh"] {
            let titles: Vec<&str> = titles
                .iter()
                .map(String::as_str)
                .filter(|title| has_han(title) == (code == "zh"))
                .take(MAX_GUESSES)
                .collect();
            for batch in titles.chunks(BATCH) {
                let reply = self
                    .wikipedia(
                        code,
                        &[
                            ("titles", &batch.join("|")),
                            ("prop", "pageprops"),
                            ("ppprop", "wikibase_item|disambiguation"),
                        ],
                    )
                    .await?;
                let follow = |title: &str| {
                    ["normalized", "converted", "redirects"].iter().fold(title.to_owned(), |title, step| {
                        // A redirect into a section leads to an article about something else.
                        let moved = reply["query"][step]
                            .as_array()
                            .into_iter()
                            .flatten()
                            .find(|moved| moved["from"] == *title && moved.get("tofragment").is_none());
                        moved.and_then(|moved| moved["to"].as_str()).map_or(title, str::to_owned)
                    })
                };
                let found = pages(reply.clone());
                for title in batch {
                    let page = found.iter().find(|page| {
                        page["title"] == *follow(title) && page["pageprops"].get("disambiguation").is_none()
                    });
                    if let Some(item) = page.and_then(|page| page["pageprops"]["wikibase_item"].as_str()) {
                        self.memory().items.entry(name_key(title)).or_insert_with(|| item.to_owned());
                    }
                }
            }
        }
        Ok(self.known_names(text))
    }

    async fn articles(&self, titles: &[String], interest: &str) -> Result<Vec<Article>> {
        let items: Vec<Option<String>> =
            titles.iter().map(|title| self.memory().items.get(&name_key(title)).cloned()).collect();
        let mut articles =
            self.item_articles(&items.iter().flatten().cloned().unique().collect_vec(), interest).await?;
        for (title, item) in titles.iter().zip(items) {
            let asked_for = articles
                .iter_mut()
                .filter(|article| article.title != *title && self.item_at(&article.origin.location) == item);
            asked_for.for_each(|article| article.aliases.push(title.clone()));
        }
        Ok(articles)
    }
}
