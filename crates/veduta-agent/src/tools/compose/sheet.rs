//! From a gated grid to what a layout reads.

use itertools::Itertools;
use veduta_core::action::Layout;
use veduta_core::episode::Episode;
use veduta_core::evidence::{ImageId, PassageId, PictureKind, REQUEST};
use veduta_core::fact::Fact;
use veduta_core::page::Page;
use veduta_core::text::{clip, name_key};
use veduta_table::{publisher_in, title_of_file};
use veduta_typeset::{Cell, Column, Entry, Placed, Sheet, Speech, Words};

use super::grid::{Grid, Row};
use super::order;

/// A page's title and look, with nothing on it yet.
pub fn blank(episode: &Episode, page: &Page) -> Sheet {
    let (missing, sources) = episode.language().pick(("No data", "Sources"), ("无数据", "来源"));
    Sheet {
        theme: episode.settings.theme.or(page.theme).unwrap_or_default().to_string(),
        title: page.title.clone(),
        subtitle: page.subtitle.clone().filter(|subtitle| !subtitle.trim().is_empty()),
        words: Words { missing: missing.into(), sources: sources.into() },
        ..Sheet::default()
    }
}

/// Gives a sheet its items and columns.
pub fn fill(sheet: &mut Sheet, episode: &Episode, layout: Layout, grid: &Grid, measure: Option<usize>) {
    // Small print that every value of a column shares is said once, at its head.
    let shared: Vec<Vec<&String>> = (0..grid.labels.len())
        .map(|column| {
            // A lone value's would seem to speak of the others too.
            let is_lone = grid.rows.len() > 1 && grid.column(column).count() == 1;
            grid.column(column)
                .take(usize::from(!is_lone))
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
            ..Entry::default()
        }
    };
    let reworded = grid.facts().iter().any(|fact| fact.policy_wording)
        || grid.rows.iter().any(|row| row.item.display.is_some() && !row.item.facts.is_empty());
    let marked = episode.language().pick(
        "Translations are the model's wording; the source's own is in small type.",
        "译名由模型给出，小字为来源原文。",
    );
    let column = |((label, notes), numbers): ((&String, &Vec<&String>), &Option<_>)| Column {
        label: label.clone(),
        note: small_print(notes.iter().copied()),
        numeric: numbers.is_some(),
    };
    sheet.columns = grid.labels.iter().zip(&shared).zip(&numbers).map(column).collect();
    sheet.items = grid.rows.iter().enumerate().map(entry).collect();
    sheet.measure = measure;
    sheet.notes.extend(reworded.then(|| marked.to_owned()));
}

fn small_print<'a>(notes: impl Iterator<Item = &'a String>) -> Option<String> {
    Some(notes.map(String::as_str).collect::<Vec<_>>().join(" · ")).filter(|note| !note.is_empty())
}

pub fn placed(episode: &Episode, image: ImageId) -> Placed {
    let picture = &episode.evidence.pictures[image.index()];
    Placed {
        path: image.to_string(),
        width: picture.width,
        height: picture.height,
        cutout: picture.transparent,
        disc: None,
    }
}

/// An address's site.
pub fn site(address: &str) -> &str {
    address
        .split_once("://")
        .map_or(address, |(_, rest)| rest.split('/').next().unwrap_or(rest).trim_start_matches("www."))
}

/// The foot: each title once with its publisher or site, and the credit that a picture's licence asks for.
pub fn sources(episode: &Episode, facts: &[Fact], shows: &[ImageId]) -> Vec<String> {
    let (evidence, language) = (&episode.evidence, episode.language());

    let of_fact =
        |fact: &Fact| match fact.source.parse::<PassageId>().ok().and_then(|id| evidence.passage(id).ok()) {
            Some(passage) if passage.origin.is_web() => {
                format!("{} ({})", clip(&passage.title, 50), site(&fact.location))
            }
            _ if fact.source == REQUEST => language.pick("figures as given", "数据由用户提供").to_owned(),
            Some(passage) => {
                let given = episode
                    .evidence
                    .passages
                    .iter()
                    .filter(|other| other.origin.location == fact.location)
                    .flat_map(|other| &other.fields);
                let lines = given.map(ToString::to_string).collect::<Vec<_>>();
                let is_page = [".md", ".markdown", ".html", ".htm"]
                    .iter()
                    .any(|ending| fact.location.ends_with(ending));
                let title = if is_page { clip(&passage.title, 50) } else { title_of_file(&fact.location) };
                lines
                    .iter()
                    .find_map(|line| publisher_in(line))
                    .map_or(title.clone(), |name| format!("{title} ({})", clip(name, 80)))
            }
            None => title_of_file(&fact.location),
        };
    let pictures = shows.iter().filter_map(|image| evidence.picture(*image).ok());
    let credit = |origin: &veduta_core::evidence::Origin| {
        let parts = [origin.author.clone(), origin.licence.clone(), Some(site(&origin.location).to_owned())];
        format!(
            "{}{}",
            language.pick("Picture: ", "图片："),
            parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
        )
    };
    let credits = pictures
        .filter(|picture| picture.kind == PictureKind::Found && picture.origin.is_web())
        .map(|picture| credit(&picture.origin));
    facts.iter().flat_map(Fact::cited).map(of_fact).chain(credits).unique().collect_vec()
}

/// The same as one line, for free code.
pub fn foot(episode: &Episode, facts: &[Fact], shows: &[ImageId]) -> Option<String> {
    let sources = sources(episode, facts, shows);
    (!sources.is_empty())
        .then(|| format!("{}{}", episode.language().pick("Sources: ", "来源："), sources.join(" · ")))
}
