//! A run as an editor shows it: what was understood, what can be pointed at, and what painting would cost.

use std::sync::Arc;

use axum::Json;
use axum::extract::Path;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use veduta_agent::controls::{Controls, drawn_by};
use veduta_agent::{Press, Spot};
use veduta_core::action::{Action, Layout, Theme};
use veduta_core::episode::Episode;
use veduta_core::event::Halt;
use veduta_core::outcome::Delivery;
use veduta_core::page::Content;
use veduta_core::text::Language;
use veduta_core::work::Carrier;
use veduta_models::paint;
use veduta_table::query::selection::Selection;
use veduta_table::{Column, Table};

use super::failure::{self, Answer, Queried};
use super::studio::InLanguage;
use super::tables::{self, MAX_TABLES};
use super::{Server, Shared};
use crate::launch::Launcher;
use crate::output::StoredRun;

#[derive(Serialize, JsonSchema)]
pub struct View {
    first_request: String,
    /// One for each of the manifest's `images`.
    pictures: Vec<Shown>,
    /// Those that a selection can be from.
    tables: Vec<Choice>,
    /// The words of its request that were not understood.
    unknown: Vec<Unknown>,
    /// While it awaits approval.
    estimate: Option<Estimate>,
    has_documents: bool,
    has_brand: bool,
}

#[derive(Serialize, JsonSchema)]
struct Shown {
    /// Its stored file.
    blob: String,
    /// What `adjust` calls it. Each size of a picture has the same.
    picture: usize,
    /// None for a bare painting.
    page: Option<PageControls>,
}

#[derive(Serialize, JsonSchema)]
struct PageControls {
    title: String,
    subtitle: Option<String>,
    theme: Theme,
    /// None for free code.
    blocks: Vec<BlockControls>,
}

#[derive(Serialize, JsonSchema)]
struct BlockControls {
    title: String,
    layout: Option<Layout>,
    stacked: Option<bool>,
    flat: Option<bool>,
    highlight: Vec<String>,
    /// How its rows were chosen, in the language asked for.
    reading: Option<String>,
    /// None where it draws no table's rows, or that table is not on this server.
    selection: Option<Selection>,
}

#[derive(Serialize, JsonSchema)]
struct Choice {
    name: String,
    /// It is one of the run's results, whose query is more than a selection can say.
    is_result: bool,
    columns: Vec<tables::Column>,
}

#[derive(Serialize, JsonSchema)]
struct Unknown {
    words: String,
    /// Columns and values, the likeliest first.
    meanings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Estimate {
    /// Before any repair.
    paintings: usize,
    /// In US dollars.
    cost: f64,
    /// The painter has no known price, so `cost` is what the cap counts.
    is_assumed: bool,
}

async fn open(server: &Server, run: &str) -> Answer<(StoredRun, Arc<Launcher>)> {
    let (jobs, store) = (&server.jobs, server.jobs.store());
    let record = StoredRun::load(store, &store.resolve(run)?)?;
    let (documents, launcher) = (jobs.documents_of(&record.id)?, jobs.launcher.clone());
    Ok((record, Arc::new(tokio::task::block_in_place(|| launcher.with_documents(documents))?)))
}

fn page_controls(
    episode: &Episode,
    controls: &Controls,
    carrier: &Carrier,
    language: Language,
) -> PageControls {
    let block = |(at, block): (usize, &veduta_core::page::Block)| {
        let (drawn, id) = (drawn_by(carrier, at), block.result());
        let channels =
            if let Content::Result { channels, .. } = &block.content { Some(channels) } else { None };
        let translated =
            id.filter(|_| language != episode.language()).and_then(|id| controls.reading(id, language));
        BlockControls {
            title: block.title.clone(),
            layout: drawn.map(|drawn| drawn.layout).or(block.layout),
            stacked: channels.and_then(|own| own.stacked),
            flat: channels.and_then(|own| own.flat),
            highlight: block.highlight.clone(),
            reading: translated.or(drawn.map(|drawn| drawn.reading.clone())),
            selection: id.and_then(|id| controls.selection(id)).map(|(selection, _)| selection),
        }
    };
    let page = &carrier.page;
    PageControls {
        title: page.title.clone(),
        subtitle: carrier.sheet["subtitle"].as_str().map(str::to_owned),
        theme: episode.settings.theme.or(page.theme).unwrap_or_default(),
        blocks: page.blocks.iter().enumerate().filter(|_| page.code().is_none()).map(block).collect(),
    }
}

fn choices(controls: &Controls, pictures: &[Shown]) -> Vec<Choice> {
    let blocks = pictures.iter().flat_map(|shown| &shown.page).flat_map(|page| &page.blocks);
    let used =
        blocks.filter_map(|block| Some(block.selection.as_ref()?.table.as_str())).unique().collect_vec();
    let others =
        controls.tables.iter().filter(|table| !used.is_empty() && !used.contains(&table.name.as_str()));
    let choice = |table: Arc<Table>| {
        let most = if used.contains(&table.name.as_str()) { Column::MAX_LISTED } else { Column::MAX_LEVELS };
        let columns = table.columns.iter().map(|column| tables::Column::new(column, most)).collect();
        Choice { name: table.name.clone(), is_result: table.parts.is_empty(), columns }
    };
    used.iter()
        .filter_map(|name| controls.table(name))
        .chain(others.take(MAX_TABLES).cloned())
        .map(choice)
        .collect()
}

fn unknown(record: &StoredRun, controls: &Controls) -> Vec<Unknown> {
    let StoredRun { episode, outcome, .. } = record;
    let was_flagged = |words: &str| outcome.message.as_ref().is_some_and(|message| message.contains(words));
    let is_in_doubt =
        outcome.message.is_some() && (outcome.deliveries.is_empty() || !outcome.missing.is_empty());
    let all = if is_in_doubt && !episode.needs_no_policy() { controls.unknown_words() } else { Vec::new() };
    all.into_iter()
        .filter(|own| was_flagged(&own.words))
        .map(|own| Unknown { words: own.words, meanings: own.meanings })
        .collect()
}

fn estimate(episode: &Episode, launcher: &Launcher) -> Option<Estimate> {
    episode.ending.as_ref().filter(|ending| ending.halt == Some(Halt::Review))?;
    let (painter, setup) = (launcher.harness.painter.as_ref()?, &launcher.setup);
    let jobs = match Action::parse(&episode.turns.last()?.played.call) {
        Ok(Action::Paint(paint)) => paint.jobs,
        _ => Vec::new(),
    };
    // Approval also covers the pictures that build on these.
    let paintings = jobs.len().max(if episode.revision.is_none() { episode.plan.len() } else { 0 }).max(1);
    let edited = episode.edited().and_then(|image| episode.evidence.picture(image).ok());
    let request = paint::Request {
        prompt: jobs.into_iter().next().map(|job| job.prompt).unwrap_or_default(),
        size: edited.map_or(episode.settings.page().pair(), |own| (own.width, own.height)),
        ..paint::Request::default()
    };
    let is_assumed = setup.endpoint("painter", setup.painter.as_ref()?).ok()?.price.is_assumed();
    Some(Estimate { paintings, cost: painter.quote(&request).most() * paintings as f64, is_assumed })
}

pub async fn view(
    server: Shared,
    Path(run): Path<String>,
    Queried(asked): Queried<InLanguage>,
) -> Answer<Json<View>> {
    let (record, launcher) = open(&server, &run).await?;
    let (episode, deliveries) = (&record.episode, &record.outcome.deliveries);
    let (controls, language) = (
        Controls::of(episode, &launcher.harness).await?,
        asked.language.map_or(episode.language(), Language::from),
    );
    let images = deliveries.iter().map(|own| own.image).dedup().collect_vec();
    let shown = |delivery: &Delivery| Shown {
        blob: delivery.blob.clone(),
        picture: images.iter().position(|own| *own == delivery.image).unwrap_or(0) + 1,
        page: episode
            .page_of(delivery.image)
            .map(|carrier| page_controls(episode, &controls, carrier, language)),
    };
    let pictures = deliveries.iter().map(shown).collect_vec();
    Ok(Json(View {
        first_request: episode.requests().first().copied().unwrap_or_default().to_owned(),
        tables: choices(&controls, &pictures),
        pictures,
        unknown: unknown(&record, &controls),
        estimate: estimate(episode, &launcher),
        has_documents: server
            .jobs
            .documents_of(&record.id)?
            .iter()
            .any(|own| crate::launch::Documents::are_in(own)),
        has_brand: episode.settings.brand.is_some(),
    }))
}

fn delivery(record: &StoredRun, number: usize) -> Option<&Delivery> {
    record.outcome.deliveries.get(number.checked_sub(1)?)
}

pub async fn spots(server: Shared, Path((run, number)): Path<(String, String)>) -> Answer<Json<Vec<Spot>>> {
    let store = server.jobs.store();
    let record = StoredRun::load(store, &store.resolve(&run)?)?;
    let Some(delivery) = number.parse().ok().and_then(|number| delivery(&record, number)) else {
        return Err(failure::not_found().await);
    };
    let press = Press {
        archive: store,
        typesetter: &*server.jobs.launcher.harness.typesetter,
        episode: &record.episode,
    };
    Ok(Json(press.spots(delivery).await?))
}

#[derive(Deserialize, JsonSchema)]
pub struct Mark {
    /// Its picture's place among the manifest's `images`, from 1.
    image: usize,
    block: usize,
    mark: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Behind {
    count: usize,
    /// The first 20, with the cells that the query uses.
    rows: Vec<veduta_table::query::SourceRow>,
}

pub async fn rows(
    server: Shared,
    Path(run): Path<String>,
    Queried(mark): Queried<Mark>,
) -> Answer<Json<Behind>> {
    let store = server.jobs.store();
    let record = StoredRun::load(store, &store.resolve(&run)?)?;
    let found = || {
        let drawn = drawn_by(
            record.episode.page_of(delivery(&record, mark.image)?.image)?,
            mark.block.checked_sub(1)?,
        )?;
        Some((drawn.result?, (*drawn.rows.get(mark.mark)?)?))
    };
    let Some((id, row)) = found() else { return Err(failure::not_found().await) };
    let lineage = server.jobs.launcher.harness.rows_of(&record.episode, id)?.lineage.swap_remove(row);
    Ok(Json(Behind { count: lineage.count, rows: lineage.rows }))
}
