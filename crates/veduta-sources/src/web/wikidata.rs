//! Wikidata's items as records: best-ranked statements, with their units and dates.

use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use veduta_core::evidence::{Field, Origin};
use veduta_core::lexicon::{concepts, is_function_word};
use veduta_core::outcome::unique;
use veduta_core::text::{Kind, capitalised, has_han, name_key, tokens};

use super::wikimedia::{BATCH, Wikimedia, language, pages};
use crate::{Candidate, Catalog, Named, Record, Result, Section, Shown};

/// Many names have only the language-independent label, `mul`.
const LANGUAGES: &str = "en|mul|zh|zh-cn|zh-hans";
const PICTURES: [(&str, &str); 3] = [("P41", "flag"), ("P154", "logo"), ("P18", "picture")];
const POINT_IN_TIME: &str = "P585";
const END_TIME: &str = "P582";
const INSTANCE_OF: &str = "P31";
const APPLIES_TO_PART: &str = "P518";
const MAX_VALUES: usize = 30;
const MAX_GUESSES: usize = 150;

pub fn label(entity: &Value, language: &str) -> Option<String> {
    let order: &[&str] =
        if language == "zh" { &["zh-cn", "zh-hans", "zh", "mul", "en"] } else { &["en", "mul"] };
    order.iter().find_map(|code| entity["labels"][code]["value"].as_str()).map(str::to_owned)
}

fn qualifier<'a>(statement: &'a Value, property: &str) -> &'a Value {
    &statement["qualifiers"][property][0]["datavalue"]["value"]
}

/// The preferred statements if there are any, or else the normal ones, less those that have ended or been overtaken.
fn current(statements: &Value) -> Vec<&Value> {
    let ranked = |rank: &str| -> Vec<&Value> {
        statements.as_array().into_iter().flatten().filter(|s| s["rank"] == rank).collect()
    };
    let mut best = Some(ranked("preferred"))
        .filter(|preferred| !preferred.is_empty())
        .unwrap_or_else(|| ranked("normal"));
    let today = format!("+{}", jiff::Timestamp::now());
    let has_ended = |statement: &Value| {
        statement["qualifiers"].get(END_TIME).is_some_and(|end| end[0]["snaktype"] != "novalue")
            && qualifier(statement, END_TIME)["time"]
                .as_str()
                .is_none_or(|end| end.starts_with('-') || *end < *today)
    };
    best.retain(|statement| statement["mainsnak"]["snaktype"] == "value" && !has_ended(statement));
    let dated = |statement: &Value| qualifier(statement, POINT_IN_TIME)["time"].as_str().map(str::to_owned);
    if best.iter().all(|statement| statement["mainsnak"]["datatype"] == "quantity") {
        let latest = best.iter().filter_map(|statement| dated(statement)).max();
        best.retain(|statement| dated(statement) == latest);
    }
    best.truncate(MAX_VALUES);
    best
}

/// A time as far as it is known. Month and day may be zero, and the year negative.
fn date(value: &Value) -> Option<String> {
    let time = value["time"].as_str()?;
    let mut parts = time.get(1..)?.split(['-', 'T']);
    let (year, month, day) = (parts.next()?.parse::<u64>().ok()?, parts.next()?, parts.next()?);
    Some(match value["precision"].as_u64()? {
        _ if time.starts_with('-') => format!("{year} BC"),
        11.. => format!("{year}-{month}-{day}"),
        10 => format!("{year}-{month}"),
        9 => year.to_string(),
        8 => format!("{}s", year / 10 * 10),
        7 => {
            let century = year.div_ceil(100);
            let ending = ["st", "nd", "rd"]
                .get((century as usize + 9) % 10)
                .filter(|_| century / 10 != 1)
                .unwrap_or(&"th");
            format!("{century}{ending} century")
        }
        _ => format!("c. {year}"),
    })
}

/// The item that a value or a unit refers to.
fn referred(value: &Value) -> Option<&str> {
    value["id"].as_str().or_else(|| value["unit"].as_str()?.rsplit_once('/').map(|(_, id)| id))
}

/// "+83871.5" as "83,871.5".
fn amount(signed: &str) -> String {
    let digits = signed.trim_start_matches(['+', '-']);
    let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    let groups: Vec<&str> =
        whole.as_bytes().rchunks(3).rev().filter_map(|group| std::str::from_utf8(group).ok()).collect();
    format!("{}{}{fraction}", if signed.starts_with('-') { "-" } else { "" }, groups.join(","))
}

impl Wikimedia {
    async fn fetch_entities(&self, ids: &[String], whole: bool) -> Result<Vec<Arc<Value>>> {
        let known = |id: &String| {
            let memory = self.memory();
            memory.entities.get(id).or(memory.labels.get(id).filter(|_| !whole)).cloned()
        };
        let mut wanted: Vec<&str> = ids.iter().filter(|id| known(id).is_none()).map(String::as_str).collect();
        wanted.sort_unstable();
        wanted.dedup();
        // Whole items run to megabytes each, so fewer go in a call.
        for batch in wanted.chunks(if whole { 10 } else { BATCH }) {
            let props = if whole { "labels|claims|sitelinks" } else { "labels" };
            let parameters = [
                ("action", "wbgetentities"),
                ("ids", &batch.join("|")),
                ("props", props),
                ("languages", LANGUAGES),
                ("sitefilter", "enwiki"),
            ];
            let mut reply = self.api(&self.sites.wikidata, &parameters).await?;
            let mut memory = self.memory();
            for id in batch {
                let entity = Arc::new(reply["entities"][id].take());
                if whole { &mut memory.entities } else { &mut memory.labels }
                    .insert((*id).to_owned(), entity);
            }
        }
        Ok(ids.iter().filter_map(known).collect())
    }

    pub(super) async fn entities(&self, ids: &[String]) -> Result<Vec<Arc<Value>>> {
        self.fetch_entities(ids, true).await
    }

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

    /// A property's label, if `interest` speaks of it. A Chinese request also reaches English labels, through synonyms.
    fn heading(&self, property: &str, interest: &[String], language: &str) -> Option<String> {
        let asked = |label: &String| {
            let said = concepts(label);
            let shared = said.iter().filter(|concept| interest.contains(concept)).count();
            shared > 0 && shared * 2 >= said.len()
        };
        [language, "en"].iter().filter_map(|language| self.label_of(property, language)).find(asked)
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
    pub(super) async fn item_records(&self, items: &[String], interest: &str) -> Result<Vec<Record>> {
        self.records_in(items, interest, language(interest)).await
    }

    pub(super) async fn records_in(
        &self,
        items: &[String],
        interest: &str,
        language: &str,
    ) -> Result<Vec<Record>> {
        let wanted = concepts(interest);
        let entities = self.entities(items).await?;
        let readable = |entity: &Arc<Value>| -> Vec<String> {
            let is_readable = |kind: &str| {
                matches!(kind, "wikibase-item" | "quantity" | "time" | "monolingualtext" | "string")
            };
            let claims = entity["claims"].as_object().into_iter().flatten();
            claims
                .filter(|(_, statements)| {
                    statements[0]["mainsnak"]["datatype"].as_str().is_some_and(is_readable)
                })
                .map(|(id, _)| id.clone())
                .collect()
        };
        self.fetch_entities(&entities.iter().flat_map(readable).collect::<Vec<_>>(), false).await?;
        let chosen = |entity: &Arc<Value>| -> Vec<(String, String)> {
            readable(entity)
                .into_iter()
                .filter_map(|property| Some((self.heading(&property, &wanted, language)?, property)))
                .collect()
        };
        let kinds = |entity: &Arc<Value>| -> Vec<String> {
            let statements = current(&entity["claims"][INSTANCE_OF]).into_iter();
            statements
                .filter_map(|statement| referred(&statement["mainsnak"]["datavalue"]["value"]))
                .map(str::to_owned)
                .collect()
        };
        let mut referents: Vec<String> = entities.iter().flat_map(kinds).collect();
        for entity in &entities {
            for statement in
                chosen(entity).iter().flat_map(|(_, property)| current(&entity["claims"][property]))
            {
                let values =
                    [&statement["mainsnak"]["datavalue"]["value"], qualifier(statement, APPLIES_TO_PART)];
                referents.extend(values.into_iter().filter_map(referred).map(str::to_owned));
            }
        }
        self.fetch_entities(&referents, false).await?;
        let record = |entity: &Arc<Value>| {
            let (id, title) = (entity["id"].as_str()?, label(entity, language)?);
            self.memory().items.insert(name_key(&title), id.to_owned());
            let section = |(heading, property): (String, String)| {
                let values = unique(
                    current(&entity["claims"][&property])
                        .into_iter()
                        .filter_map(|statement| self.statement(statement, language)),
                );
                (!values.is_empty()).then(|| Section {
                    headings: vec![heading],
                    fields: vec![Field::prose(values.join("; "))],
                })
            };
            let address = self.address_of(id) + if language == "zh" { "?uselang=zh" } else { "" };
            Some(Record {
                aliases: unique(
                    ["en", "zh"].iter().filter_map(|code| label(entity, code)).filter(|name| *name != title),
                ),
                title,
                name_column: kinds(entity)
                    .iter()
                    .filter_map(|kind| self.label_of(kind, language))
                    .collect::<Vec<_>>()
                    .join(" "),
                sections: chosen(entity).into_iter().filter_map(section).collect(),
                pictures: pictures_of(entity).collect(),
                origin: Origin { time: super::now(), licence: Some("CC0".into()), ..Origin::at(address) },
                ..Record::default()
            })
        };
        Ok(entities.iter().filter_map(record).collect())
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
            pictures_of(entity).find(|shown| shown.caption == kind).map(|shown| shown.target)
        };
        let Some(file) = file_of(&entity) else { return Ok(Vec::new()) };
        if !self.memory().files.contains_key(&file) {
            // The other items at hand will be asked for next, so they share the call.
            let mut others: Vec<String> =
                self.memory().entities.values().filter_map(|entity| file_of(entity)).collect();
            others.sort_unstable();
            let titles: Vec<String> = unique(others.into_iter().take(BATCH - 1).chain([file.clone()]))
                .iter()
                .map(|name| format!("File:{name}"))
                .collect();
            let found = self.files(&[("titles", &titles.join("|"))]).await?;
            self.memory().files.extend(found);
        }
        let subject = unique([language(query), "en", "zh"].iter().filter_map(|code| label(&entity, code)));
        let candidate = self.memory().files.get(&file).cloned();
        Ok(candidate
            .map(|found| Candidate { subject, caption: format!("{kind}: {}", found.caption), ..found })
            .into_iter()
            .collect())
    }

    /// The names in `text` whose items are already known.
    fn known_names(&self, text: &str) -> Vec<Named> {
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

fn pictures_of(entity: &Value) -> impl Iterator<Item = Shown> {
    PICTURES.iter().filter_map(|(property, kind)| {
        let file =
            current(&entity["claims"][property]).first()?["mainsnak"]["datavalue"]["value"].as_str()?;
        Some(Shown { target: file.to_owned(), caption: (*kind).to_owned() })
    })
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
        let titles = unique(
            guesses(text)
                .into_iter()
                .filter(is_new)
                .flat_map(spelt)
                .filter(|title| title.contains(char::is_alphabetic)),
        );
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

    async fn records(&self, titles: &[String], interest: &str) -> Result<Vec<Record>> {
        let items: Vec<Option<String>> =
            titles.iter().map(|title| self.memory().items.get(&name_key(title)).cloned()).collect();
        let mut records = self.item_records(&unique(items.iter().flatten().cloned()), interest).await?;
        for (title, item) in titles.iter().zip(items) {
            let asked_for = records
                .iter_mut()
                .filter(|record| record.title != *title && self.item_at(&record.origin.location) == item);
            asked_for.for_each(|record| record.aliases.push(title.clone()));
        }
        Ok(records)
    }
}
