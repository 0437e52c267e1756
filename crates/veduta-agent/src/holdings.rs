//! Finding what the sources hold that bears on the request.

use std::collections::BTreeSet;

use itertools::Itertools;
use veduta_core::event::Halt;
use veduta_core::holdings::{Holdings, LEARNT};
use veduta_core::lexicon::concepts;
use veduta_core::quantity::written;
use veduta_core::text::{Language, clip};
use veduta_reader::scene::{self, Scene};
use veduta_reader::{Mention, Mentions, given, is_links, wants_data};
use veduta_sources::tables::Tables;
use veduta_table::query::mend::name;
use veduta_table::query::quoted;
use veduta_table::{Column, Form, Kind, Table, names};

use crate::surface::{FORMS, layout_name};
use crate::tools::query::columns::links_of;
use crate::{Audience, Run, in_background};

/// A wider table shows only the columns that bear on the request.
const SHOWN_COLUMNS: usize = 24;
const RELATED_COLUMNS: usize = 8;
/// A column with no more values than this shows them all.
const FEW_VALUES: usize = 5;
const SHOWN_VALUES: usize = 3;
const NAMED_TABLES: usize = 30;
const NAMED_PAGES: usize = 20;

/// The names that share most with the request, best first.
pub fn related<'a>(request: &str, names: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'a str> {
    let wanted = concepts(request);
    let score = move |name: &'a str| {
        let own = concepts(&names::in_words(name));
        let shared = own.iter().filter(|concept| wanted.contains(concept)).count();
        (shared > 0).then(|| (std::cmp::Reverse(100 * shared * shared / own.len()), name))
    };
    names.filter_map(score).sorted_by_key(|(score, _)| *score).map(|(_, name)| name).take(RELATED_COLUMNS)
}

pub fn shown<'a>(table: &'a Table, request: &str, mentions: &Mentions) -> Vec<&'a Column> {
    let (is_wide, named) = (table.columns.len() > SHOWN_COLUMNS, &mentions.named);
    // Where every word has a meaning, other columns are only near misses.
    let room = if mentions.has_unknown { RELATED_COLUMNS } else { RELATED_COLUMNS / 2 };
    let own = named.iter().filter(|own| own.table == table.name).map(|own| own.column.as_str());
    let all = table.columns.iter().map(|column| column.name.as_str());
    let naming = table.naming_column().map(|at| table.columns[at].name.as_str());
    let leading = all.clone().take(if table.form == Form::Pages { 0 } else { RELATED_COLUMNS });
    let kept = own
        .chain(naming)
        .chain(leading)
        .chain(related(request, all.filter(|_| is_wide)).take(room))
        .collect_vec();
    table.columns.iter().filter(|column| !is_wide || kept.contains(&column.name.as_str())).collect()
}

fn described(column: &Column, sample: Option<String>, request: &str) -> String {
    let kind = match column.ty.kind {
        Kind::Number if (1..=12).contains(&column.levels) => format!("{} different numbers", column.levels),
        kind => kind.name().to_owned(),
    };
    let unit = column.ty.unit_in(Language::English).map(|unit| format!(" in {unit}")).unwrap_or_default();
    let count = match column.values.len() {
        all @ ..=FEW_VALUES => all,
        _ if column.is_key || column.values[0].len() > 24 => 1,
        _ => SHOWN_VALUES,
    };
    let all = || column.values.iter().map(String::as_str);
    let listed = related(request, all().filter(|_| !column.is_key)).chain(all()).unique().take(count);
    let values = match &column.extent {
        Some((first, last)) => format!(": {first} to {last}"),
        None if count > 0 => {
            let more = if count < column.values.len() { ", …" } else { "" };
            format!(": {}{more}", listed.map(|value| quoted(&clip(value, 40), '\'')).join(", "))
        }
        None => sample.map(|value| format!(": {value}, …")).unwrap_or_default(),
    };
    format!("- {} ({kind}{unit}{values})", column.name)
}

/// Its lines, and whether they leave a column out.
fn outlined(
    tables: &Tables,
    table: &Table,
    request: &str,
    mentions: &Mentions,
    audience: Audience,
) -> (String, bool) {
    let columns = shown(table, request, mentions);
    let sql = format!(
        "SELECT {} FROM {} LIMIT 5",
        columns.iter().map(|own| name(&own.name)).join(", "),
        name(&table.name)
    );
    let answer =
        (audience == Audience::Newcomer).then(|| tables.answer(&sql, &[], "", Language::English).ok());
    let rows = answer.flatten().map(|answer| answer.rows).unwrap_or_default();
    let sample = |at: usize| {
        rows.iter().map(|row| &row[at]).find(|own| !own.is_blank()).map(|own| clip(&own.to_string(), 24))
    };
    let lines = columns.iter().enumerate().map(|(at, column)| described(column, sample(at), request));
    let cut = table.columns.len() - columns.len();
    let head = format!("Table {}, {} rows:", table.name, written(table.rows as f64));
    let foot = (cut > 0).then(|| format!("- and {cut} more columns"));
    (std::iter::once(head).chain(lines).chain(foot).join("\n"), cut > 0)
}

/// The tables to show: the likeliest, those made from it or named with it, and others while there is room.
pub fn bearing<'a>(tables: &'a Tables, mentions: &Mentions) -> Vec<&'a Table> {
    let main = mentions.table.as_deref().unwrap_or_default();
    let is_wanted = |table: &Table| {
        let has_named = || {
            mentions.named.iter().any(|own| {
                own.values.is_empty() && table.columns.iter().any(|column| column.name == own.column)
            })
        };
        table.name == main
            || table.name.strip_suffix("_long") == Some(main)
                && (table.columns.len() <= RELATED_COLUMNS || has_named())
            || mentions.named.iter().any(|own| own.table == table.name)
    };
    let mut columns = 0;
    let has_room = |table: &&Table| {
        columns += table.columns.len().min(SHOWN_COLUMNS);
        is_wanted(table) || columns <= SHOWN_COLUMNS
    };
    let all = tables.list.iter().map(|table| &**table).filter(|table| !is_links(table));
    all.sorted_by_key(|table| (table.name != main, !is_wanted(table))).take_while(has_room).collect()
}

fn table_lines(
    tables: &Tables,
    request: &str,
    mentions: &Mentions,
    audience: Audience,
) -> (Vec<String>, bool) {
    let shown = bearing(tables, mentions);
    let (mut lines, cuts): (Vec<_>, Vec<bool>) =
        shown.iter().map(|table| outlined(tables, table, request, mentions, audience)).unzip();
    let is_cut = cuts.contains(&true);
    let others = tables
        .list
        .iter()
        .map(|table| &table.name)
        .filter(|name| shown.iter().all(|own| own.name != **name))
        .collect_vec();
    if !others.is_empty() {
        let more = if others.len() > NAMED_TABLES { ", …" } else { "" };
        lines.push(format!("Other tables: {}{more}", others.iter().take(NAMED_TABLES).join(", ")));
    }
    lines.extend(tables.unread.iter().take(3).cloned());
    (lines, is_cut || !others.is_empty())
}

/// The columns that the request may mean, in which a page that it names leads to others.
pub fn link_columns<'a>(
    table: &'a Table,
    tables: &Tables,
    request: &str,
    mentions: &Mentions,
) -> Vec<&'a str> {
    let Some(links) = links_of(table, &tables.list) else { return Vec::new() };
    let pages =
        mentions.named.iter().filter(|own| own.column == table.columns[0].name).flat_map(|own| &own.values);
    let keys = pages.take(NAMED_PAGES).flat_map(|page| {
        let sql =
            format!("SELECT DISTINCT Key FROM {} WHERE Page = {}", name(&links.name), quoted(page, '\''));
        tables.answer(&sql, &[], "", Language::English).map(|answer| answer.rows.concat()).unwrap_or_default()
    });
    let keys = keys.map(|key| key.to_string()).collect_vec();
    let is_meant =
        |name: &&String| mentions.has_unknown || mentions.named.iter().any(|own| own.column == **name);
    let columns = shown(table, request, mentions).into_iter().map(|column| &column.name);
    columns.filter(|name| keys.contains(name)).filter(is_meant).map(String::as_str).collect()
}

pub fn names_rows(table: &Table, mentions: &Mentions) -> bool {
    let is_key = |name: &String| table.columns.iter().any(|column| column.name == *name && column.is_key);
    mentions.named.iter().any(|own| !own.values.is_empty() && is_key(&own.column))
}

fn meaning(mention: &Mention) -> (String, String) {
    let values =
        mention.values.iter().take(SHOWN_VALUES).map(|value| quoted(&clip(value, 80), '\'')).join(", ");
    let column = mention.stepped.as_ref().unwrap_or(&mention.column).clone();
    (mention.words.clone(), if values.is_empty() { column } else { format!("{values} in {column}") })
}

impl Run {
    pub(crate) async fn mentions(&self) -> Result<&Mentions, Halt> {
        let find = || async {
            let (reading, words) = (self.local_interpretation().await?.clone(), self.episode.user_words());
            Ok(in_background(move || veduta_reader::mentions(&words, crate::library(&reading.tables))).await)
        };
        self.mentions.get_or_try_init(find).await
    }

    async fn named_pages(&self, request: &str) -> Vec<String> {
        let mut titles = Vec::new();
        for source in &self.harness.sources {
            let has_pages = source.contents().is_ok_and(|own| own.has_pages);
            // An encyclopaedia has a page for every word, and is asked only by a call.
            let Some(catalog) = source.catalog().filter(|catalog| has_pages && !catalog.is_open_ended())
            else {
                continue;
            };
            titles
                .extend(catalog.names_in(request).await.unwrap_or_default().into_iter().map(|own| own.title));
        }
        titles.into_iter().unique().take(NAMED_PAGES).collect()
    }

    pub(crate) async fn holdings(&self, audience: Audience) -> Result<Holdings, Halt> {
        let (episode, sources, request) = (&self.episode, &self.harness.sources, self.episode.user_words());
        let has = |tool: &str| episode.tools().contains(&tool);
        let (reading, mentions) = (self.local_interpretation().await?.clone(), self.mentions().await?);
        let main = reading
            .tables
            .list
            .iter()
            .find(|table| has("query") && Some(&table.name) == mentions.table.as_ref());
        let is_of_pages = main.is_some_and(|table| table.form == Form::Pages);
        let pages = if has("search_text") { self.named_pages(&request).await } else { Vec::new() };
        let contents = sources.iter().filter_map(|source| source.contents().ok()).collect_vec();
        let has_near = has("query") && !reading.tables.list.is_empty();
        let has_far =
            !has_near && sources.iter().any(|own| own.catalog().is_some_and(|own| own.is_open_ended()));
        let (given, scene) =
            (given::read(episode.requests()[0]), Scene::read(episode.requests()[0], |_| false));
        let has_figures = given.as_ref().is_some_and(|given| !given.is_diagram());
        let is_named = has_near && !mentions.named.is_empty();
        let is_scene = episode.settings.has_painter
            && !wants_data(&request)
            && mentions.named.is_empty()
            && pages.is_empty()
            && !has_figures;
        let (shared, words, own) = (reading.clone(), request.clone(), mentions.clone());
        let (tables, is_cut) = match has("query") && !is_scene {
            true => in_background(move || table_lines(&shared.tables, &words, &own, audience)).await,
            false => (Vec::new(), has_near),
        };
        let traits = [
            (LEARNT, audience == Audience::Learnt),
            ("tables", has_near || has_far),
            ("cut", is_cut || has_far),
            ("page_table", is_of_pages),
            ("named_rows", is_of_pages || main.is_some_and(|table| names_rows(table, mentions))),
            (
                "links",
                main.is_some_and(|table| {
                    !link_columns(table, &reading.tables, &request, mentions).is_empty()
                }),
            ),
            ("pages", contents.iter().any(|own| own.has_pages) || !has("query") && !sources.is_empty()),
            ("pictures", contents.iter().any(|own| own.has_pictures)),
            ("wants_pictures", mentions.picture.is_some()),
            ("on_table", is_named && !is_of_pages),
            ("on_scene", is_scene),
            ("given", has_figures),
            ("diagram", given.is_some() && !has_figures),
            ("wording", !scene::wording(&request).is_empty()),
            ("story", scene.is_story),
            (
                "set",
                scene.is_set
                    || scene.is_story
                    || scene.count.or(episode.settings.count).is_some_and(|own| own > 1),
            ),
        ];
        let own = traits.into_iter().filter(|(_, holds)| *holds).map(|(name, _)| name.to_owned());
        let cued = FORMS.iter().filter(|form| form.is_cued_by(&request)).map(|form| form.cued());
        let traits: BTreeSet<String> = own.chain(cued).collect();
        let meanings = mentions
            .named
            .iter()
            .filter(|_| has_near)
            .map(meaning)
            .unique_by(|(_, own)| own.clone())
            .collect();
        Ok(Holdings {
            tables,
            pages,
            meanings,
            layout: mentions.layout.filter(|_| has_near).map(layout_name),
            traits,
        })
    }
}
