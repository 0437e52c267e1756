//! Which of an item's properties a request asks for, by their labels, aliases and data types.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;
use veduta_core::lexicon::{concepts, is_generic};

use super::{INSTANCE_OF, label, referents};
use crate::Result;
use crate::web::wikimedia::Wikimedia;

/// What a profile gives, of people, places, bodies, elements, works and firms.
const MAIN_FACTS: &str = "P569 P19 P570 P20 P106 P27 P2044 P2048 P2043 P36 P1082 P2046 P17 P4552 P37 P38 P403 P2386 P2067 P2146 P397 \
    P246 P1086 P575 P61 P225 P141 P50 P57 P170 P577 P571 P112 P159 P452 P1128";

pub fn datatype<'a>(entity: &'a Value, property: &str) -> &'a str {
    entity["claims"][property][0]["mainsnak"]["datatype"].as_str().unwrap_or_default()
}

/// Identifiers, files and coordinates are left out.
fn readable(entity: &Value) -> Vec<String> {
    let is_readable = |id: &&String| {
        matches!(datatype(entity, id), "wikibase-item" | "quantity" | "time" | "monolingualtext" | "string")
    };
    entity["claims"]
        .as_object()
        .into_iter()
        .flat_map(|claims| claims.keys())
        .filter(is_readable)
        .cloned()
        .collect()
}

pub fn main_facts(entity: &Value) -> Vec<String> {
    MAIN_FACTS.split_whitespace().filter(|id| !datatype(entity, id).is_empty()).map(str::to_owned).collect()
}

impl Wikimedia {
    /// A property's labels, and its aliases. A Chinese request also reaches the English ones, through synonyms.
    pub(super) fn names_of(&self, property: &str, language: &str) -> [Vec<String>; 2] {
        let Some(entity) = self.memory().labels.get(property).cloned() else { return Default::default() };
        let lists = entity["aliases"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(code, _)| *code == "en" || code.starts_with(language));
        let aliases = lists
            .flat_map(|(_, list)| list.as_array().into_iter().flatten())
            .filter_map(|alias| alias["value"].as_str());
        [
            [language, "en"].iter().filter_map(|code| label(&entity, code)).unique().collect_vec(),
            aliases.map(str::to_owned).collect(),
        ]
    }

    /// The concepts of `interest` by which it asks for a property. Text, such as a birth name, answers only to its whole label.
    pub(super) fn asking(
        &self,
        entity: &Value,
        property: &str,
        interest: &[String],
        language: &str,
    ) -> Vec<String> {
        let [labels, aliases] = self.names_of(property, language);
        let is_text = matches!(datatype(entity, property), "monolingualtext" | "string");
        let shared = |name: &String, may_be_half: bool| {
            let said = concepts(name);
            let shared: Vec<String> =
                said.iter().filter(|concept| interest.contains(concept)).cloned().collect();
            let is_enough = shared.len() == said.len()
                || may_be_half
                    && shared.len() * 2 >= said.len()
                    && !shared.iter().all(|concept| is_generic(concept));
            if is_enough { shared } else { Vec::new() }
        };
        let by_alias = aliases
            .iter()
            .filter(|alias| !is_text || alias.split(' ').count() == concepts(alias).len())
            .flat_map(|alias| shared(alias, false));
        labels.iter().flat_map(|label| shared(label, !is_text)).chain(by_alias).collect()
    }

    pub(super) fn asked_of(&self, entity: &Value, interest: &[String], language: &str) -> Vec<String> {
        readable(entity)
            .into_iter()
            .filter(|property| !self.asking(entity, property, interest, language).is_empty())
            .collect()
    }

    /// Learns what the items' properties are called, and the names in the values of the `chosen` ones.
    pub(super) async fn learn_properties(
        &self,
        entities: &[Arc<Value>],
        chosen: impl Fn(&Value) -> Vec<String>,
    ) -> Result<()> {
        let labels = || {
            let (mut needed, mut named, mut likely) = (Vec::new(), Vec::new(), Vec::new());
            for entity in entities {
                let unknown: Vec<String> =
                    readable(entity).into_iter().filter(|property| !self.has_labels(property)).collect();
                likely.extend(unknown.iter().flat_map(|property| referents(entity, property)));
                needed.extend(unknown);
                named.extend(
                    chosen(entity)
                        .iter()
                        .map(String::as_str)
                        .chain([INSTANCE_OF])
                        .flat_map(|property| referents(entity, property)),
                );
            }
            [[needed, named].concat(), likely]
        };
        self.learn_labels(labels).await
    }
}
