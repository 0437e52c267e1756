//! Concepts from an open source, whose statements name other items by their labels.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use veduta_core::field::{listed, shown};
use veduta_core::gate::source_label;
use veduta_core::quantity;
use veduta_core::text::{has_han, name_key};
use veduta_sources::read::is_blank;
use veduta_sources::{Article, Catalog};

use super::{Bank, Concept, Fact, Link, MAX_VALUE_CHARS};

const MAX_CRAWLED: usize = 200;

fn concept(article: &Article, by_name: &HashMap<String, usize>) -> Concept {
    let (mut facts, mut links) = (Vec::new(), Vec::new());
    let fields = article.fields().filter(|(_, field)| !is_blank(&field.text));
    let labelled = fields.map(|(section, field)| (source_label(&section.headings, field), field));
    for (label, field) in
        labelled.filter(|(label, _)| !label.is_empty()).unique_by(|(label, _)| label.clone())
    {
        let target = |name: &str| {
            let other =
                by_name.get(&name_key(name)).filter(|_| name_key(name) != name_key(&article.title))?;
            Some((*other, name.to_owned()))
        };
        let (targets, value) =
            (listed(&field.text).into_iter().map(target).collect::<Option<Vec<_>>>(), shown(&field.text));
        match targets.filter(|targets| !targets.is_empty()) {
            Some(targets) => links.push(Link { label, targets }),
            None if value.chars().count() <= MAX_VALUE_CHARS => facts.push(Fact {
                label,
                value: value.to_owned(),
                quantity: quantity::parse(value, article.notation, None),
            }),
            None => {}
        }
    }
    Concept {
        name: article.title.clone(),
        chinese: article.aliases.iter().find(|name| has_han(name)).cloned(),
        domain: "wikidata".into(),
        source: article.origin.location.clone(),
        facts,
        links,
        ..Concept::default()
    }
}

impl Bank {
    /// What an open source reaches from `starts`, by the properties that `interest` names.
    pub async fn by_crawling(catalog: &dyn Catalog, starts: &[String], interest: &str) -> Result<Self> {
        let (mut articles, mut by_name) = (Vec::<Article>::new(), HashMap::new());
        let mut frontier =
            catalog.names_in(&starts.join(" | ")).await?.into_iter().map(|named| named.title).collect_vec();
        while !frontier.is_empty() && articles.len() < MAX_CRAWLED {
            frontier.truncate(MAX_CRAWLED - articles.len());
            let known = articles.len();
            for article in catalog.articles(&frontier, interest).await? {
                if *by_name.entry(name_key(&article.title)).or_insert(articles.len()) == articles.len() {
                    articles.push(article);
                }
            }
            let names =
                articles[known..].iter().flat_map(Article::fields).flat_map(|(_, field)| listed(&field.text));
            let is_new =
                |name: &&str| name.starts_with(char::is_alphabetic) && !by_name.contains_key(&name_key(name));
            frontier = names.filter(is_new).unique().map(str::to_owned).collect();
        }
        Ok(Self::new(articles.iter().map(|article| concept(article, &by_name)).collect()))
    }
}
