//! Wikidata's items as articles: best-ranked statements, with their units and dates.

mod entities;
mod members;
mod names;
mod properties;
mod statements;
mod table;

use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;
use veduta_core::evidence::{Field, Origin};
use veduta_core::lexicon::concepts;
use veduta_core::text::name_key;

use self::statements::{PICTURES, POINT_IN_TIME, amount, current, date, pictures_of, qualifier, referred};
use super::wikimedia::{BATCH, Wikimedia, language};
use crate::{Article, Candidate, Result, Section};

const INSTANCE_OF: &str = "P31";
const APPLIES_TO_PART: &str = "P518";

pub fn label(entity: &Value, language: &str) -> Option<String> {
    let order: &[&str] =
        if language == "zh" { &["zh-cn", "zh-hans", "zh", "mul", "en"] } else { &["en", "mul"] };
    order.iter().find_map(|code| entity["labels"][code]["value"].as_str()).map(str::to_owned)
}

/// The items that a property's statements name: their values, their units, and the parts that they apply to.
fn referents<'a>(entity: &'a Value, property: &str) -> impl Iterator<Item = String> + use<'a> {
    let values = current(&entity["claims"][property]).into_iter().flat_map(|statement| {
        [&statement["mainsnak"]["datavalue"]["value"], qualifier(statement, APPLIES_TO_PART)]
    });
    values.filter_map(referred).map(str::to_owned)
}

impl Wikimedia {
    fn label_of(&self, id: &str, language: &str) -> Option<String> {
        let memory = self.memory();
        label(memory.entities.get(id).or(memory.labels.get(id))?, language)
    }

    pub(super) async fn search_item(&self, name: &str) -> Result<Option<String>> {
        let parameters =
            [("action", "wbsearchentities"), ("search", name), ("language", language(name)), ("limit", "1")];
        let reply = self.api(&self.sites.wikidata, &parameters).await?;
        let hit = &reply["search"][0];
        Ok(hit["id"]
            .as_str()
            .filter(|_| hit["match"]["text"].as_str().is_some_and(|text| name_key(text) == name_key(name)))
            .map(str::to_owned))
    }

    fn address_of(&self, item: &str) -> String {
        format!("{}/wiki/{item}", self.sites.wikidata.trim_end_matches("/api.php").trim_end_matches("/w"))
    }

    pub(super) fn item_at(&self, page: &str) -> Option<String> {
        let item = page.strip_prefix(&self.address_of("")).unwrap_or(page).split('?').next()?;
        item.strip_prefix('Q')?.parse::<u64>().ok().map(|_| item.to_owned())
    }

    fn statement(&self, statement: &Value, language: &str) -> Option<String> {
        let value = &statement["mainsnak"]["datavalue"]["value"];
        let referred_label = referred(value).and_then(|id| self.label_of(id, language));
        let text = match statement["mainsnak"]["datatype"].as_str()? {
            "wikibase-item" => {
                let name = referred_label?;
                self.memory().items.insert(name_key(&name), referred(value)?.to_owned());
                name
            }
            "quantity" if value["unit"] == "1" => amount(value["amount"].as_str()?),
            "quantity" => format!("{} {}", amount(value["amount"].as_str()?), referred_label?),
            "time" => date(value)?,
            "monolingualtext" => value["text"]
                .as_str()
                .filter(|_| value["language"].as_str().is_some_and(|code| code.starts_with(language)))?
                .to_owned(),
            _ => value.as_str()?.to_owned(),
        };
        let part = referred(qualifier(statement, APPLIES_TO_PART)).and_then(|id| self.label_of(id, language));
        let remarks: Vec<String> =
            part.into_iter().chain(date(qualifier(statement, POINT_IN_TIME))).collect();
        Some(if remarks.is_empty() { text } else { format!("{text} ({})", remarks.join(", ")) })
    }

    /// Items with the statements that `interest` speaks of. Labelling all of a country's would take dozens of calls.
    pub(super) async fn item_articles(&self, items: &[String], interest: &str) -> Result<Vec<Article>> {
        self.articles_in(items, interest, language(interest)).await
    }

    pub(super) async fn articles_in(
        &self,
        items: &[String],
        interest: &str,
        language: &str,
    ) -> Result<Vec<Article>> {
        let wanted = concepts(interest);
        let entities = self.entities(items).await?;
        let chosen = |entity: &Arc<Value>| -> Vec<(String, String)> {
            let labelled = |property: String| Some((self.label_of(&property, language)?, property));
            self.asked_of(entity, &wanted, language).into_iter().filter_map(labelled).collect()
        };
        let kinds = |entity: &Arc<Value>| -> Vec<String> { referents(entity, INSTANCE_OF).collect() };
        self.learn_properties(&entities, |entity| self.asked_of(entity, &wanted, language)).await?;
        let article = |entity: &Arc<Value>| {
            let (id, title) = (entity["id"].as_str()?, label(entity, language)?);
            self.memory().items.insert(name_key(&title), id.to_owned());
            let section = |(heading, property): (String, String)| {
                let values = current(&entity["claims"][&property])
                    .into_iter()
                    .filter_map(|statement| self.statement(statement, language))
                    .unique()
                    .collect_vec();
                (!values.is_empty()).then(|| Section {
                    headings: vec![heading],
                    fields: vec![Field::prose(values.join("; "))],
                })
            };
            let address = self.address_of(id) + if language == "zh" { "?uselang=zh" } else { "" };
            Some(Article {
                aliases: ["en", "zh"]
                    .iter()
                    .filter_map(|code| label(entity, code))
                    .filter(|name| *name != title)
                    .unique()
                    .collect_vec(),
                title,
                name_column: kinds(entity)
                    .iter()
                    .filter_map(|kind| self.label_of(kind, language))
                    .collect::<Vec<_>>()
                    .join(" "),
                sections: chosen(entity).into_iter().filter_map(section).collect(),
                pictures: pictures_of(entity).collect(),
                origin: Origin { time: super::now(), licence: Some("CC0".into()), ..Origin::at(address) },
                ..Article::default()
            })
        };
        Ok(entities.iter().filter_map(article).collect())
    }

    /// The flag, logo or picture that Wikidata gives the item that a query names.
    pub(super) async fn item_pictures(&self, query: &str) -> Result<Vec<Candidate>> {
        let asked = concepts(query);
        let kind = PICTURES
            .iter()
            .map(|(_, kind)| *kind)
            .find(|kind| asked.iter().any(|concept| concept == kind))
            .unwrap_or("picture");
        let Some(item) = self
            .known_names(query)
            .into_iter()
            .next()
            .and_then(|named| self.memory().items.get(&name_key(&named.title)).cloned())
        else {
            return Ok(Vec::new());
        };
        let entity = self.entities(&[item]).await?.pop().unwrap_or_default();
        let file_of = |entity: &Value| {
            let any = || pictures_of(entity).next().filter(|_| kind == "picture");
            pictures_of(entity).find(|shown| shown.caption == kind).or_else(any).map(|shown| shown.target)
        };
        let Some(file) = file_of(&entity) else { return Ok(Vec::new()) };
        let _turn = self.fetching.lock().await;
        if !self.memory().files.contains_key(&file) {
            // The other items at hand will be asked for next, so they share the call.
            let mut others: Vec<String> =
                self.memory().entities.values().filter_map(|entity| file_of(entity)).collect();
            others.retain(|other| !self.memory().files.contains_key(other));
            others.sort_unstable();
            let names = others.into_iter().take(BATCH - 1).chain([file.clone()]).unique().collect_vec();
            let titles: Vec<String> = names.iter().map(|name| format!("File:{name}")).collect();
            let found = self.files(&[("titles", &titles.join("|"))]).await?;
            self.memory().files.extend(names.into_iter().map(|name| (name, None)));
            self.memory().files.extend(found.into_iter().map(|(name, candidate)| (name, Some(candidate))));
        }
        let subject = [language(query), "en", "zh"]
            .iter()
            .filter_map(|code| label(&entity, code))
            .unique()
            .collect_vec();
        let candidate = self.memory().files.get(&file).cloned().flatten();
        Ok(candidate
            .map(|found| Candidate { subject, caption: format!("{kind}: {}", found.caption), ..found })
            .into_iter()
            .collect())
    }
}
