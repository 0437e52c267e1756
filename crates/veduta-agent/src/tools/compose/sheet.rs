//! From a gated grid to what a layout reads.

use serde_json::Value;
use veduta_core::action::{Compose, Layout, Theme};
use veduta_core::episode::Episode;
use veduta_core::evidence::{ImageId, PassageId, PictureKind, REQUEST};
use veduta_core::fact::Fact;
use veduta_core::text::{Language, clip, name_key};
use veduta_core::{date, quantity, unique};
use veduta_typeset::{Cell, Column, Entry, Placed, Sheet, Speech, Tick, Words};

use super::grid::{Grid, Row};
use super::order;

const MAX_SERIES: usize = 8;

pub fn build(
    episode: &Episode,
    spec: &Compose,
    layout: Layout,
    grid: &Grid,
    measure: Option<usize>,
    sources: Vec<String>,
) -> Result<Value, String> {
    let language = episode.language();
    // Small print that every value of a column shares is said once, at its head.
    let shared: Vec<Vec<&String>> = (0..grid.labels.len())
        .map(|column| {
            grid.column(column)
                .take(1)
                .flat_map(|fact| &fact.notes)
                .filter(|note| grid.column(column).all(|fact| fact.notes.contains(note)))
                .collect()
        })
        .collect();
    let scale = |column: usize| match layout {
        Layout::Timeline if measure == Some(column) => order::dates(grid, column).ok(),
        _ => order::numbers(grid, column).ok(),
    };
    let numbers: Vec<_> = (0..grid.labels.len()).map(scale).collect();
    let entry = |(position, row): (usize, &Row)| {
        let cell = |(column, fact): (usize, &Option<Fact>)| {
            let fact = fact.as_ref()?;
            let note = small_print(fact.notes.iter().filter(|note| !shared[column].contains(note)));
            Some(Cell {
                text: fact.shown().to_owned(),
                note,
                number: numbers[column].as_ref().and_then(|numbers| numbers[position]),
            })
        };
        let item = row.item;
        let renamed = item.display.as_ref().filter(|shown| name_key(shown) != name_key(&item.subject));
        Entry {
            subject: item.display.clone().unwrap_or_else(|| item.subject.clone()),
            note: renamed.map(|_| item.subject.clone()),
            image: item.image.map(|image| placed(episode, image)),
            cells: row.cells.iter().enumerate().map(cell).collect(),
            caption: item.caption.clone(),
            speech: item
                .speech
                .iter()
                .map(|speech| Speech { text: speech.text.clone(), at: speech.at })
                .collect(),
            at: item.at,
        }
    };
    let reworded = grid.facts().iter().any(|fact| fact.policy_wording)
        || spec.items.iter().any(|item| item.display.is_some() && !item.facts.is_empty());
    let marked = language.pick(
        "Translations are the model's wording; the source's own is in small type.",
        "译名由模型给出，小字为来源原文。",
    );
    let mut sheet = Sheet {
        layout: name_of(layout),
        theme: match episode.settings.theme.or(spec.theme).unwrap_or_default() {
            Theme::Light => "light",
            Theme::Dark => "dark",
            Theme::Paper => "paper",
            Theme::Bright => "bright",
        },
        title: spec.title.clone(),
        subtitle: spec.subtitle.clone().filter(|subtitle| !subtitle.trim().is_empty()),
        columns: grid
            .labels
            .iter()
            .zip(&shared)
            .map(|(label, notes)| Column { label: label.clone(), note: small_print(notes.iter().copied()) })
            .collect(),
        items: grid.rows.iter().enumerate().map(entry).collect(),
        measure,
        notes: reworded.then(|| marked.to_owned()).into_iter().collect(),
        sources,
        words: language.pick(
            Words { missing: "No data", sources: "Sources" },
            Words { missing: "无数据", sources: "来源" },
        ),
        ..Sheet::default()
    };
    if layout == Layout::Chart {
        as_chart(&mut sheet, grid, language)?;
    }
    serde_json::to_value(sheet).map_err(|cause| cause.to_string())
}

fn name_of(layout: Layout) -> &'static str {
    match layout {
        Layout::Comparison => "comparison",
        Layout::Ranking => "ranking",
        Layout::Profile => "profile",
        Layout::Sheet => "sheet",
        Layout::Timeline => "timeline",
        Layout::Chart => "chart",
        Layout::Panels => "panels",
        Layout::Poster => "poster",
        Layout::Labels => "labels",
    }
}

fn small_print<'a>(notes: impl Iterator<Item = &'a String>) -> Option<String> {
    Some(notes.map(String::as_str).collect::<Vec<_>>().join(" · ")).filter(|note| !note.is_empty())
}

fn placed(episode: &Episode, image: ImageId) -> Placed {
    let picture = &episode.evidence.pictures[image.index()];
    Placed {
        path: image.to_string(),
        width: picture.width,
        height: picture.height,
        cutout: picture.transparent,
    }
}

/// The foot: each file or site once, and the credit that a picture's licence asks for.
pub fn sources(episode: &Episode, facts: &[Fact], shows: &[ImageId]) -> Vec<String> {
    let (evidence, language) = (&episode.evidence, episode.language());
    let site =
        |address: &str| address.split('/').nth(2).unwrap_or(address).trim_start_matches("www.").to_owned();
    let of_fact =
        |fact: &Fact| match fact.source.parse::<PassageId>().ok().and_then(|id| evidence.passage(id).ok()) {
            Some(passage) if passage.origin.is_web() => {
                format!("{} ({})", clip(&passage.title, 50), site(&fact.location))
            }
            _ if fact.source == REQUEST => language.pick("figures as given", "数据由用户提供").to_owned(),
            _ => fact.location.clone(),
        };
    let pictures = shows.iter().filter_map(|image| evidence.picture(*image).ok());
    let credit = |origin: &veduta_core::evidence::Origin| {
        let parts = [origin.author.clone(), origin.licence.clone(), Some(site(&origin.location))];
        format!(
            "{}{}",
            language.pick("Picture: ", "图片："),
            parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
        )
    };
    let credits = pictures
        .filter(|picture| picture.kind == PictureKind::Found && picture.origin.is_web())
        .map(|picture| credit(&picture.origin));
    unique(facts.iter().flat_map(Fact::cited).map(of_fact).chain(credits))
}

/// The same as one line, for free code.
pub fn foot(episode: &Episode, facts: &[Fact], shows: &[ImageId]) -> Option<String> {
    let sources = sources(episode, facts, shows);
    (!sources.is_empty())
        .then(|| format!("{}{}", episode.language().pick("Sources: ", "来源："), sources.join(" · ")))
}

/// Puts all series on one scale. Where the subjects are the times, the labels become the series.
fn as_chart(sheet: &mut Sheet, grid: &Grid, language: Language) -> Result<(), String> {
    let facts = grid.facts();
    let unit = |fact: &Fact| fact.quantity.as_ref().map(|quantity| quantity.unit.clone());
    let first = facts.first().ok_or("a chart needs facts whose values are numbers")?;
    if let Some(odd) = facts.iter().find(|fact| fact.quantity.is_none() || unit(fact) != unit(first)) {
        return Err(format!(
            "a chart needs numbers in one unit, and has \"{}\" beside \"{}\"",
            odd.value, first.value
        ));
    }
    let is_time = |name: &String| date::is_period(name);
    if grid.rows.len() > 1
        && (grid.labels.len() == 1
            || sheet.items.iter().all(|item| is_time(&item.subject)) && !grid.labels.iter().all(is_time))
    {
        let series = |(at, column): (usize, &Column)| Entry {
            subject: column.label.clone(),
            note: column.note.clone(),
            cells: sheet.items.iter().map(|item| item.cells[at].clone()).collect(),
            ..Entry::default()
        };
        let lines = sheet.columns.iter().enumerate().map(series).collect();
        sheet.columns = std::mem::replace(&mut sheet.items, lines)
            .into_iter()
            .map(|item| Column { label: item.subject, note: None })
            .collect();
    }
    if sheet.items.len() > MAX_SERIES {
        return Err(format!("a chart has room for {MAX_SERIES} lines, not {}", sheet.items.len()));
    }
    let values: Vec<f64> = facts.iter().filter_map(|fact| Some(fact.quantity.as_ref()?.value)).collect();
    sheet.ticks = ticks(&values, &unit(first).unwrap_or_default(), language);
    Ok(())
}

/// Round steps that cover the values, from zero unless that would flatten them.
fn ticks(values: &[f64], unit: &str, language: Language) -> Vec<Tick> {
    let (mut low, mut high) =
        values.iter().fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(*value), high.max(*value)));
    if low < high * 0.6 || low == high {
        (low, high) = (low.min(0.0), high.max(0.0));
    }
    let rough = if high > low { (high - low) / 5.0 } else { 1.0 };
    let power = 10f64.powf(rough.log10().floor());
    let step = [1.0, 2.0, 2.5, 5.0]
        .map(|factor| factor * power)
        .into_iter()
        .find(|step| *step >= rough)
        .unwrap_or(10.0 * power);
    let scales: &[(f64, &str)] =
        language.pick(&[(1e12, "tn"), (1e9, "bn"), (1e6, "M")], &[(1e12, "万亿"), (1e8, "亿"), (1e4, "万")]);
    let (scale, word) = scales
        .iter()
        .copied()
        .find(|(scale, _)| step >= scale / 10.0 && high.max(-low) >= *scale)
        .unwrap_or((1.0, ""));
    let first = (low / step).floor() as i64;
    let tick = |count: i64| {
        let value = count as f64 * step;
        let figure = format!("{}{}", quantity::written(value / scale), if count == 0 { "" } else { word });
        let text = match unit {
            "$" | "€" | "£" | "¥" => {
                format!("{unit}{figure}").replace(&format!("{unit}−"), &format!("−{unit}"))
            }
            "%" => format!("{figure}%"),
            _ => figure,
        };
        Tick { value, text }
    };
    (first..=((high / step).ceil() as i64).max(first + 1)).map(tick).collect()
}
