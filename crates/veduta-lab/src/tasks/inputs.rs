//! The pictures that an edit starts from: a source's own, or reports with figures that are out of date.

use std::sync::Arc;

use itertools::Itertools;
use veduta_agent::{Harness, Run, Start};
use veduta_core::action::{Claim, Compose, Item, Layout};
use veduta_core::evidence::REQUEST;
use veduta_core::quantity::written;
use veduta_core::settings::{Mode, Settings, Size};
use veduta_core::text::{capitalised, name_key};
use veduta_sources::Candidate;
use veduta_store::Scratch;

use super::outline::Outline;
use super::words::Words;
use super::{Library, Shape};
use crate::task::{Bytes, Kind};

const EDGE: u32 = 768;

pub async fn candidate_of(library: &Library, subject: &str) -> Option<Candidate> {
    let found = library.harness.sources.first()?.search_images(subject).await.ok()?;
    found.into_iter().next().filter(|own| own.subject.iter().any(|name| name_key(name) == name_key(subject)))
}

async fn picture_of(library: &Library, subject: &str) -> Option<Bytes> {
    let bytes =
        library.harness.sources.first()?.fetch_picture(&candidate_of(library, subject).await?).await.ok()?;
    Some(Bytes(veduta_imaging::for_model(&veduta_imaging::decode(&bytes).ok()?, EDGE).bytes.into()))
}

/// The same figure with another leading digit.
fn outdated(value: &str, random: &mut fastrand::Rng) -> Option<String> {
    let (at, digit) = value.char_indices().find(|(_, c)| ('1'..='9').contains(c))?;
    let near = ('1'..='9').filter(|own| (1..=2).contains(&(*own as u8).abs_diff(digit as u8)));
    Some(format!("{}{}{}", &value[..at], random.choice(near.collect_vec())?, &value[at + 1..]))
}

async fn report(
    library: &Library,
    label: &str,
    layout: Layout,
    figures: &[(String, String)],
) -> Option<Bytes> {
    let archive = Arc::new(Scratch::default());
    let harness = Harness {
        archive,
        sources: Vec::new(),
        vision: None,
        makes_pdf: false,
        ..Harness::clone(&library.harness)
    };
    let request = figures.iter().map(|(subject, value)| format!("{subject}: {value}")).join("\n");
    let settings =
        Settings { mode: Mode::Bare, size: Some(Size::new(EDGE, EDGE * 2 / 3)), ..Settings::default() };
    let mut run =
        Run::start("report".into(), Arc::new(harness), Start { request, settings, ..Start::default() })
            .ok()?;
    let item = |(subject, value): &(String, String)| Item {
        subject: subject.clone(),
        facts: vec![Claim {
            label: label.to_owned(),
            value: Some(value.clone()),
            source: Some(REQUEST.into()),
            ..Claim::default()
        }],
        ..Item::default()
    };
    let items = figures.iter().map(item).collect();
    let seen = run
        .play(Compose { layout: Some(layout), title: capitalised(label), items, ..Compose::default() }.into())
        .await
        .ok()?;
    let picture = run.episode.evidence.picture(*seen.pictures.last()?).ok()?;
    Some(Bytes(run.harness.archive.get(&picture.blob).ok()?))
}

/// The label, subject and value of each figure on the page.
fn figures(outline: &Outline) -> Option<Vec<(String, String, String)>> {
    let page = &outline.pages[0];
    let rows = page.answers.first().into_iter().flatten().map(|row| {
        let value = written((row[1].number()? * 100.0).round() / 100.0);
        Some((page.title.clone(), row[0].to_string(), value))
    });
    let hops = page.facts.iter().map(|at| &outline.dag[*at]);
    rows.chain(hops.map(|hop| Some((hop.label.clone(), hop.subject.clone(), hop.answer.clone())))).collect()
}

/// One report for each label of the page.
async fn reports(library: &Library, outline: &mut Outline, words: &mut Words) -> Option<Vec<Bytes>> {
    let (current, mut inputs) = (figures(outline)?, Vec::new());
    for label in current.iter().map(|(label, ..)| label).unique().collect_vec() {
        let old = current
            .iter()
            .filter(|(own, ..)| own == label)
            .map(|(_, subject, value)| Some((subject.clone(), outdated(value, &mut words.random)?)))
            .collect::<Option<Vec<_>>>()?;
        inputs.push(report(library, label, outline.pages[0].layouts[0], &old).await?);
        outline.outdated.extend(old);
    }
    Some(inputs)
}

/// None are needed unless it is an edit, whose rule is then set.
pub async fn for_edit(
    library: &Library,
    outline: &mut Outline,
    shape: &Shape,
    words: &mut Words,
) -> Option<Vec<Bytes>> {
    let inputs = match outline.kind {
        Kind::Update => reports(library, outline, words).await?,
        Kind::Edit => {
            let mut inputs = Vec::new();
            for subject in outline.pictured.get(..shape.inputs)? {
                inputs.push(picture_of(library, subject).await?);
            }
            inputs
        }
        _ => return Some(Vec::new()),
    };
    outline.rule = match (outline.kind, inputs.len()) {
        (Kind::Update, 1) => "update",
        (Kind::Update, _) => "update.several",
        (_, 1) => "edit",
        _ => "edit.several",
    };
    Some(inputs)
}
