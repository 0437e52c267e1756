//! `query`: the tables that a run has, or the rows that a query gives.

pub mod columns;

use itertools::Itertools;
use veduta_core::action::Query;
use veduta_core::episode::Episode;
use veduta_core::event::{Event, Halt};
use veduta_core::evidence::{ImageId, QueryResult, ResultId};
use veduta_core::quantity::written;
use veduta_core::text::{clip, contains_phrase};
use veduta_sources::Error;
use veduta_sources::tables::{Reach, Tables};
use veduta_table::query::{Answer, Context, mend};
use veduta_table::{Column, Table, Value};

use crate::effects::Effects;
use crate::{Failure, Run, in_background};

/// No other table's rows come from an address.
const WIKIDATA_LICENCE: &str = "CC0";
/// The most rows of a result that is shown whole, and the few that give the shape of a longer one.
const SHOWN_ROWS: (usize, usize) = (20, 4);
/// The same for a policy that was trained here, whose every token is paid for again in training.
const LEARNT_ROWS: (usize, usize) = (4, 1);
const MAX_CELL_CHARS: usize = 200;
const SHOWN_COLUMNS: usize = 400;
const SHOWN_VALUES: usize = 4;
/// History only grows, so neither a listing nor a result's rows may add more.
const MAX_SHOWN_BYTES: usize = 20_000;

fn described(column: &Column) -> String {
    let unit = column
        .ty
        .unit_in(veduta_core::text::Language::English)
        .map(|unit| format!(" in {unit}"))
        .unwrap_or_default();
    let more = if column.values.len() > SHOWN_VALUES { ", …" } else { "" };
    let values = column.values.iter().take(SHOWN_VALUES).map(|value| clip(value, 24)).join(", ");
    format!(
        "\"{}\" ({}{unit}{}{values}{more})",
        column.name,
        column.ty.kind.name(),
        if values.is_empty() { "" } else { ": " }
    )
}

fn list(tables: &Tables, effects: &mut Effects) {
    if tables.list.is_empty() {
        effects.say("This run has no tables. Use search_text.");
    }
    let mut unshown = Vec::new();
    // Tables that stand for several others come last, and matter most where there are many.
    let is_many = tables.list.len() > 20;
    for table in tables.list.iter().sorted_by_key(|table| is_many && table.parts.len() == 1) {
        if effects.observation.text.len() > MAX_SHOWN_BYTES {
            unshown.push(table.name.as_str());
            continue;
        }
        let Table { name, source, rows, columns, .. } = &**table;
        let shown = match columns.len() {
            ..=60 => columns.iter().map(described).join(", "),
            _ => columns.iter().take(SHOWN_COLUMNS).map(|column| format!("\"{}\"", column.name)).join(", "),
        };
        let cut = if columns.len() > SHOWN_COLUMNS {
            format!(" (cut: {} more)", columns.len() - SHOWN_COLUMNS)
        } else {
            String::new()
        };
        effects.say(format!("\"{name}\" ({source}, {} rows): {shown}{cut}", written(*rows as f64)));
        table.notes.iter().take(3).for_each(|note| effects.say(format!("  {note}")));
    }
    if !unshown.is_empty() {
        effects.say(format!(
            "Cut: {} more tables, whose columns SELECT * shows: {}",
            unshown.len(),
            clip(&unshown.join(", "), 2000)
        ));
    }
    tables.unread.iter().take(10).for_each(|why| effects.say(why));
}

/// A mean's endless decimals tell a policy nothing.
fn cell(value: &Value) -> String {
    let text = value.to_string();
    match text.split_once('.').filter(|_| value.number().is_some_and(|number| number.abs() >= 1.0)) {
        Some((whole, decimals)) if decimals.len() > 6 => format!("{whole}.{}…", &decimals[..2]),
        _ => clip(&text, MAX_CELL_CHARS),
    }
}

fn summary(answer: &Answer, (whole, sampled): (usize, usize)) -> String {
    let lines = answer
        .rows
        .iter()
        .take(if answer.rows.len() > whole { sampled } else { whole })
        .map(|row| row.iter().map(cell).join(" | "));
    let mut bytes = 0;
    let lines = lines.take_while_inclusive(|line| {
        bytes += line.len();
        bytes < MAX_SHOWN_BYTES / 4
    });
    let lines = lines.collect_vec();
    let count = match answer.rows.len() {
        all if all > lines.len() => {
            format!("Cut: the first {} of {} rows. Compose draws them all.", lines.len(), written(all as f64))
        }
        all => format!("Rows: {all}."),
    };
    let header = answer.columns.iter().map(|column| &column.name).join(" | ");
    let doubts =
        answer.doubts.iter().map(|doubt| format!("In doubt, so a picture of it is partial: {doubt}"));
    [answer.reading.clone(), header].into_iter().chain(lines).chain([count]).chain(doubts).join("\n")
}

/// A result is worked out again when a query selects from it, which is only the same while its files are.
fn stale(episode: &Episode, sql: &str, answer: &Answer) -> Option<String> {
    let mut named = episode
        .evidence
        .results
        .iter()
        .enumerate()
        .filter(|(at, _)| contains_phrase(sql, &ResultId::from_index(*at).to_string()));
    named.find_map(|(at, result)| {
        let (file, _) = result
            .files
            .iter()
            .find(|old| !answer.files.contains(old) && answer.files.iter().any(|(file, _)| *file == old.0))?;
        Some(format!(
            "{file} has changed since {} was read from it; query its table again",
            ResultId::from_index(at)
        ))
    })
}

fn failure(error: Error) -> Failure {
    if error.is_of_the_index() { Halt::Infrastructure(error.0).into() } else { error.0.into() }
}

/// The name and SQL of each result so far.
pub fn earlier(episode: &Episode) -> Vec<(String, String)> {
    let results = episode.evidence.results.iter().enumerate();
    results.map(|(at, result)| (ResultId::from_index(at).to_string(), result.sql.clone())).collect()
}

pub async fn answer_to(run: &Run, sql: &str) -> Result<Answer, Failure> {
    let (episode, sources, text) = (&run.episode, run.harness.sources.clone(), sql.to_owned());
    let (earlier, request, language) = (earlier(episode), episode.user_words(), episode.language());
    let answer = match in_background(move || Tables::ask(&sources, &text, &earlier, &request, language)).await
    {
        Err(_) if contains_phrase(sql, "wikidata") => run.ask_of(run.web_interpretation().await?, sql).await,
        near => near,
    };
    answer.map_err(failure)
}

/// None if it asks for the list of tables.
pub async fn sql_of(run: &Run, query: Query) -> Result<Option<String>, Failure> {
    let has_columns = Query { sql: None, table: None, ..query.clone() } != Query::default();
    match query.sql.clone().filter(|sql| !sql.trim().is_empty()) {
        Some(_) if has_columns => Err("give `sql` or `columns`, not both".to_owned().into()),
        None if has_columns => {
            let near = run.local_interpretation().await?;
            let reading = if near.tables.list.is_empty() { run.web_interpretation().await? } else { near };
            Ok(Some(columns::sql(
                &query,
                &reading.tables.list,
                run.mentions().await?.table.as_deref(),
                run.episode.language(),
            )?))
        }
        Some(sql) if run.episode.holdings.is_some() => {
            let (tables, language) = (&run.local_interpretation().await?.tables.list, run.episode.language());
            let context = Context { tables, earlier: &[], request: "", language };
            Ok(mend::with_names_quoted(&sql, context).or(Some(sql)))
        }
        sql => Ok(sql),
    }
}

pub async fn query(run: &Run, query: Query, effects: &mut Effects<'_>) -> Result<(), Failure> {
    let (episode, sources) = (&run.episode, run.harness.sources.clone());
    let Some(sql) = sql_of(run, query).await? else {
        let near =
            in_background(move || Tables::of(&sources, Reach::FilesAndPages)).await.map_err(failure)?;
        list(
            if near.list.is_empty() && near.unread.is_empty() {
                &run.web_interpretation().await?.tables
            } else {
                &near
            },
            effects,
        );
        return Ok(());
    };
    let (results, answer) = (&episode.evidence.results, answer_to(run, &sql).await?);
    stale(episode, &sql, &answer).map_or(Ok(()), Err)?;
    let stored =
        run.harness.archive.put(&serde_json::to_vec(&answer).expect("an answer has string keys"), "json")?;
    let credit =
        |file: String| if file.contains("://") { format!("{file}, {WIKIDATA_LICENCE}") } else { file };
    let mut credits = answer.cited().into_iter().map(credit).collect_vec();
    if credits.iter().eq(answer.files.iter().map(|(file, _)| file)) {
        credits.clear();
    }
    let summary = summary(&answer, if episode.is_learnt() { LEARNT_ROWS } else { SHOWN_ROWS });
    let result = QueryResult { sql, summary, credits, files: answer.files.clone(), answer: stored };
    effects.answer = Some(answer);
    let known = results.iter().position(|known| *known == result);
    let id = ResultId::from_index(known.unwrap_or(results.len()));
    effects.say(format!("[{id}] {}", result.summary));
    effects.observation.results.push(id);
    effects.events.extend(known.is_none().then_some(Event::Queried(result)));
    Ok(())
}

/// What to tell the user of a revision whose files have changed since its parent read them.
pub async fn changed_files(run: &Run, delivered: &[ImageId]) -> Option<String> {
    let episode = &run.episode;
    let files = |pictures: &[ImageId]| {
        let pages =
            pictures.iter().flat_map(|image| episode.parts(*image)).filter_map(|part| episode.carrier(part));
        pages
            .flat_map(|carrier| carrier.page.results())
            .flat_map(|id| &episode.evidence.results[id.index()].files)
            .collect_vec()
    };
    let then = Some(files(&episode.revision.as_ref().filter(|_| !episode.is_refresh())?.pictures))
        .filter(|then| !then.is_empty())?;
    let sources = run.harness.sources.clone();
    let tables = in_background(move || Tables::of(&sources, Reach::Files)).await.ok()?.list;
    let now = |file: &String| {
        tables.iter().flat_map(|table| &table.parts).find(|part| part.file == *file).map(|part| &part.hash)
    };
    let old @ (file, _) = *then.iter().find(|(file, hash)| now(file).is_some_and(|now| now != hash))?;
    Some(match (files(delivered).contains(&old), episode.language()) {
        (true, language) => language.pick(
            format!(
                "{file} has changed, and this still shows it as it was; `veduta refresh` draws it as it is."
            ),
            format!("{file}已有改动，图中仍是原来的数据；`veduta refresh`可按现在的数据重画。"),
        ),
        (false, language) => language.pick(
            format!("{file} has changed since the last version, and this shows it as it is now."),
            format!("{file}在上一版之后有改动，图中是现在的数据。"),
        ),
    })
}
