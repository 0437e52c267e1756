//! The items that a request is about as a table, with a column for each property that it asks for.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;
use veduta_core::lexicon::concepts;
use veduta_core::text::{capitalised, contains_phrase, find_phrase, has_han, name_key, tokens};

use super::members::{MAX_MEMBERS, is_class, targets};
use super::properties::{datatype, main_facts};
use super::statements::{PICTURES, current, pictures_of, qualifier};
use super::{APPLIES_TO_PART, INSTANCE_OF, label};
use crate::tables::{About, Tables, pages, stored};
use crate::web::wikimedia::{Wikimedia, language};
use crate::{Catalog, Error, Result};

const MEMBERS: [&str; 7] =
    ["member states", "member countries", "members", "成员国", "会员国", "成员", "会员"];
/// "Has part" and "contains territory", either of which may list an organisation's members.
const MEMBER_LISTS: [&str; 2] = ["P527", "P150"];

/// An item, and the words that the request names it by.
type Named = (String, Arc<Value>);

/// What a request asks of Wikidata.
struct Inquiry<'a> {
    wikimedia: &'a Wikimedia,
    interest: Vec<String>,
    language: &'static str,
    wants_members: bool,
}

impl Inquiry<'_> {
    fn member_list(&self, entity: &Value) -> Option<&'static str> {
        let lists = MEMBER_LISTS
            .into_iter()
            .filter(|property| self.wants_members && targets(entity, property).len() > 1);
        lists.max_by_key(|property| targets(entity, property).len())
    }

    fn asked(&self, entity: &Value) -> Vec<String> {
        let mut asked = self.wikimedia.asked_of(entity, &self.interest, self.language);
        // A country is its own "country".
        asked.retain(|property| targets(entity, property) != [entity["id"].as_str().unwrap_or_default()]);
        asked.retain(|property| {
            !self.wants_members
                || !self
                    .wikimedia
                    .asking(entity, property, &self.interest, self.language)
                    .iter()
                    .any(|concept| concept == "member")
        });
        self.member_list(entity).map(str::to_owned).into_iter().chain(asked).unique().collect()
    }

    /// Items that the subjects list, where the request goes on to ask something about them.
    fn linked(&self, subject: &Value) -> Vec<String> {
        let asking =
            |property: &String| self.wikimedia.asking(subject, property, &self.interest, self.language);
        let (asked, wants_pictures) = (
            self.asked(subject),
            PICTURES.iter().any(|(_, kind)| self.interest.iter().any(|concept| concept == kind)),
        );
        let goes_on = |link: &&String| {
            wants_pictures || asked.iter().flat_map(asking).any(|concept| !asking(link).contains(&concept))
        };
        let lists = asked.iter().filter(|link| {
            self.member_list(subject) == Some(link) || goes_on(link) && !main_facts(subject).contains(link)
        });
        lists.map(|link| targets(subject, link)).filter(|items| items.len() > 1).flatten().collect()
    }

    /// Of several amounts, the one for the whole item, in the unit that its column has most.
    fn cell(&self, entity: &Value, property: &str, usual_unit: &str) -> String {
        let mut statements = current(&entity["claims"][property]);
        if datatype(entity, property) == "quantity" {
            statements.sort_by_key(|statement| {
                (unit_of(statement) != usual_unit, !qualifier(statement, APPLIES_TO_PART).is_null())
            });
            statements.truncate(1);
        }
        statements
            .into_iter()
            .filter_map(|statement| self.wikimedia.statement(statement, self.language))
            .unique()
            .join("; ")
    }

    fn tabulate(
        &self,
        rows: &[Arc<Value>],
        properties: &[String],
        named: &[Named],
        nouns: &[String],
    ) -> Result<Tables> {
        let (wikimedia, language) = (self.wikimedia, self.language);
        let rows = rows.iter().filter_map(|entity| Some((label(entity, language)?, entity))).collect_vec();
        let column = |property: &String| {
            let units = rows
                .iter()
                .flat_map(|(_, entity)| current(&entity["claims"][property]))
                .map(unit_of)
                .counts();
            let usual =
                units.into_iter().max_by_key(|(unit, count)| (*count, *unit)).map_or("", |(unit, _)| unit);
            let names = match rows.iter().any(|(_, entity)| self.member_list(entity) == Some(property)) {
                true => MEMBERS
                    .iter()
                    .sorted_by_key(|word| has_han(word) != (language == "zh"))
                    .map(|word| (*word).to_owned())
                    .collect(),
                false => wikimedia.names_of(property, language).concat(),
            };
            let cells = rows.iter().map(|(_, entity)| self.cell(entity, property, usual)).collect_vec();
            (!names.is_empty() && cells.iter().any(|cell| !cell.is_empty())).then_some((names, cells))
        };
        let pictures = rows
            .iter()
            .map(|(_, entity)| pictures_of(entity).next().map(|shown| shown.target).unwrap_or_default())
            .collect_vec();
        let pictures =
            pictures.iter().any(|file| !file.is_empty()).then(|| (vec!["picture".to_owned()], pictures));
        let columns = properties.iter().filter_map(column).chain(pictures).collect_vec();
        let headings = std::iter::once(if language == "zh" { "名称" } else { "Name" }.to_owned())
            .chain(columns.iter().map(|(names, _)| capitalised(&names[0])));
        let headings = veduta_table::names::distinct(headings);
        let addresses = rows
            .iter()
            .map(|(_, entity)| wikimedia.address_of(entity["id"].as_str().unwrap_or_default()))
            .collect_vec();
        let row =
            |at: usize| std::iter::once(&rows[at].0).chain(columns.iter().map(move |(_, cells)| &cells[at]));
        let cells = addresses
            .iter()
            .enumerate()
            .map(|(at, address)| (row(at).map(String::as_str).collect(), address.as_str()))
            .collect();
        let site = wikimedia.address_of("");
        let (mut imported, files) = pages::table(
            "wikidata".into(),
            site.trim_end_matches("/wiki/"),
            headings.iter().map(String::as_str).collect(),
            cells,
        );
        let table = &mut imported.table;
        for (column, (names, _)) in table.columns.iter_mut().skip(1).zip(&columns) {
            column.aliases = names[1..].to_vec();
        }
        table.aliases = named
            .iter()
            .filter_map(|(typed, entity)| {
                Some((typed.clone(), rows.iter().find(|(_, row)| row["id"] == entity["id"])?.0.clone()))
            })
            .collect();
        let kinds = rows
            .iter()
            .flat_map(|(_, entity)| targets(entity, INSTANCE_OF))
            .filter_map(|kind| wikimedia.label_of(&kind, language));
        table.title = nouns.iter().cloned().chain(kinds).unique().join("\n");
        table
            .notes
            .insert(0, "Made for this request from Wikidata's current, best-ranked statements.".into());
        for (name, entity) in &rows {
            wikimedia
                .memory()
                .items
                .insert(name_key(name), entity["id"].as_str().unwrap_or_default().to_owned());
        }
        let scratch = tempfile::tempdir()
            .map_err(|cause| Error(format!("no temporary folder can be made: {cause}")))?;
        stored::write(scratch.path(), &[(&imported, &files)])?;
        Ok(Tables {
            list: vec![Arc::new(imported.table)],
            folders: vec![scratch.path().to_owned()],
            _scratch: Some(scratch.into()),
            ..Tables::default()
        })
    }
}

fn unit_of(statement: &Value) -> &str {
    statement["mainsnak"]["datavalue"]["value"]["unit"].as_str().unwrap_or_default()
}

impl Wikimedia {
    async fn named_items(&self, names: &str) -> Result<Vec<Named>> {
        let mut names = names.to_owned();
        for word in MEMBERS {
            find_phrase(&tokens(&names), word)
                .into_iter()
                .rev()
                .for_each(|span| names.replace_range(span, ","));
        }
        let typed = self.names_in(&names).await?.into_iter().map(|named| named.title);
        let ids = typed
            .filter_map(|typed| Some((self.memory().items.get(&name_key(&typed))?.clone(), typed)))
            .collect_vec();
        let entities = self.entities(&ids.iter().map(|(id, _)| id.clone()).unique().collect_vec()).await?;
        Ok(ids
            .into_iter()
            .filter_map(|(id, typed)| {
                Some((typed, entities.iter().find(|entity| entity["id"] == id)?.clone()))
            })
            .collect())
    }

    pub(in crate::web) async fn table_about(&self, About { names, interest }: About<'_>) -> Result<Tables> {
        let wants_members = MEMBERS.iter().any(|word| contains_phrase(interest, word));
        let inquiry = Inquiry {
            wikimedia: self,
            interest: concepts(interest),
            language: language(interest),
            wants_members,
        };
        let is_plural = |(typed, entity): &Named| {
            has_han(typed)
                || typed.ends_with('s')
                    && label(entity, "en").is_some_and(|label| name_key(&label) != name_key(typed))
        };
        let (classes, mut subjects): (Vec<Named>, Vec<Named>) = self
            .named_items(names)
            .await?
            .into_iter()
            .partition(|named| is_class(&named.1) && is_plural(named));
        // Everyday words have articles too. They are subjects only where nothing more particular is named.
        let is_particular = |(_, entity): &Named| !is_class(entity) && !main_facts(entity).is_empty();
        let is_proper = |(typed, _): &Named| {
            typed.starts_with(char::is_uppercase) && !names.trim_start().starts_with(typed.as_str())
        };
        let has_particular = subjects.iter().any(is_particular) || !classes.is_empty();
        subjects.retain(|named| {
            is_particular(named) || is_proper(named) || !has_particular && !main_facts(&named.1).is_empty()
        });
        let mut rows = subjects
            .iter()
            .map(|(_, entity)| entity.clone())
            .unique_by(|entity| entity["id"].to_string())
            .collect_vec();
        self.learn_properties(&rows, |entity| inquiry.asked(entity)).await?;
        let linked = rows.iter().flat_map(|subject| inquiry.linked(subject)).unique().collect_vec();
        let is_property = |(typed, _): &&Named| {
            rows.iter().any(|row| !self.asked_of(row, &concepts(typed), inquiry.language).is_empty())
        };
        let mut nouns =
            classes.iter().filter(|class| !is_property(class)).map(|(typed, _)| typed.clone()).collect_vec();
        match classes.iter().find(|class| !is_property(class)).filter(|_| linked.is_empty() && rows.len() < 2)
        {
            Some((_, class)) => match self.members_of(class, rows.first().map(|whole| &**whole)).await? {
                Ok(members) => {
                    let is_whole =
                        |(_, named): &&Named| members.iter().all(|member| member["id"] != named["id"]);
                    nouns.extend(subjects.iter().filter(is_whole).map(|(typed, _)| typed.clone()));
                    rows = members;
                }
                Err(why) => return Ok(Tables { unread: vec![why], ..Tables::default() }),
            },
            None => rows.extend(self.entities(&linked[..linked.len().min(MAX_MEMBERS)]).await?),
        }
        rows = rows.into_iter().unique_by(|entity| entity["id"].to_string()).collect();
        if rows.is_empty() {
            return Ok(Tables::default());
        }
        self.learn_properties(&rows, |entity| inquiry.asked(entity)).await?;
        let mut properties = rows.iter().flat_map(|entity| inquiry.asked(entity)).unique().collect_vec();
        if properties.is_empty() {
            properties = rows.iter().flat_map(|entity| main_facts(entity)).unique().collect_vec();
            self.learn_properties(&rows, main_facts).await?;
        }
        inquiry.tabulate(&rows, &properties, &subjects, &nouns)
    }
}
