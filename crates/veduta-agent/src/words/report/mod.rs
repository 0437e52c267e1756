//! Bringing a picture of a report up to date: each figure is tied to a cell by its labels.

mod bars;
mod cells;
mod charts;
mod clues;
mod derived;
mod figures;
mod periods;
mod query;
mod ties;
mod wording;

use std::sync::Arc;

use itertools::Itertools;
use veduta_core::evidence::ResultId;
use veduta_core::fact::Fact;
use veduta_core::text::clip;
use veduta_core::work::{Check, Checker};
use veduta_imaging::RgbaImage;

pub use self::cells::names_in;
pub use self::query::query_of;
use self::ties::Tie;
use super::survey::{HEIGHTS, read};
use super::{Survey, Target, reword};
use crate::layers::Piece;
use crate::tools::paint::Filler;
use crate::{Failure, Run};

const CURRENT: &str = "Every figure is the data's";

#[derive(Default)]
pub struct Update {
    pub pieces: Vec<Piece>,
    pub facts: Vec<Fact>,
    pub replaced: Vec<String>,
    pub checks: Vec<Check>,
    pub notes: Vec<String>,
    pub is_painted: bool,
}

/// A figure's form is copied from the old one, so a lost point or sign would do harm. Each is read until two looks agree.
async fn with_sure_figures(run: &Run, image: &Arc<RgbaImage>, mut survey: Survey) -> Result<Survey, Failure> {
    let is_doubted = |text: &super::survey::Text| {
        text.confidence < 93.0
            && (text.words.contains(|c: char| c.is_ascii_digit()) || text.words.chars().count() < 4)
    };
    let mut open = survey
        .texts
        .iter()
        .positions(is_doubted)
        .map(|at| (at, vec![survey.texts[at].words.clone()]))
        .collect_vec();
    for height in &HEIGHTS[1..] {
        let lines = open.iter().map(|(at, _)| survey.texts[*at].line).collect_vec();
        let mut said = read(run, image, &lines, *height, survey.is_chinese).await?.into_iter();
        open.retain_mut(|(at, readings)| {
            let (said, text) = (said.next().unwrap_or_default(), &mut survey.texts[*at]);
            let agrees = !said.words.is_empty() && readings.contains(&said.words);
            readings.push(said.words.clone());
            // Among figures, "7%" is likelier than "T%".
            let [is_figure, was_figure] =
                [&said.words, &text.words].map(|words| words.contains(|c: char| c.is_ascii_digit()));
            let is_better = if is_figure == was_figure || text.is_likely() && text.words.len() > 3 {
                agrees || said.confidence > text.confidence
            } else {
                is_figure
            };
            let agrees = agrees && (is_figure || said.confidence > 85.0);
            if is_better {
                (text.words, text.confidence) = (said.words, said.confidence.max(text.confidence));
            }
            !agrees
        });
    }
    Ok(survey)
}

pub async fn update(
    run: &Run,
    canvas: &mut RgbaImage,
    survey: &Survey,
    id: ResultId,
    filler: &mut Filler<'_>,
) -> Result<Update, Failure> {
    let (before, answer) = (Arc::new(canvas.clone()), run.rows_of(id)?);
    let survey = with_sure_figures(run, &before, survey.clone()).await?;
    let (cells, period) = periods::current(cells::of(&answer), &answer, &survey, &run.episode.request);
    let mut tied = ties::of(&survey, &cells, &run.episode.request)?;
    if tied.ties.is_empty() {
        return Err(format!(
            "no figure of the picture could be tied to one cell of the data, whose names are {}. {} Name the table's rows and columns as the picture does.",
            clip(&cells.iter().flat_map(|cell| &cell.names).filter(|name| !name.is_empty()).unique().join(", "), 300),
            survey.listed(14)
        )
        .into());
    }
    tied.notes.extend(
        tied.unshown
            .first()
            .map(|_| format!("it has no row for {} of the data's, and none is added", tied.unshown.len())),
    );
    let changed = tied.ties.iter().filter(|tie| tie.has_changed()).collect_vec();
    let colours =
        changed.iter().map(|tie| wording::colour_for(&before, &survey, tie, &tied.ties)).collect_vec();
    let target = |(tie, colour): (&&Tie, &Result<_, _>)| Target {
        colour: colour.clone().unwrap_or_default(),
        at: tie.figure.at,
        text: survey.texts[tie.figure.at].words.clone(),
        old: tie.figure.span.clone(),
        new: tie.written.clone(),
    };
    let (dated, of_period) = periods::renamed(&survey, period.as_deref(), !changed.is_empty());
    let done = reword(
        run,
        canvas,
        &survey,
        changed.iter().zip(&colours).map(target).chain(dated).collect(),
        Some(filler),
    )
    .await?;

    let mut update = Update {
        is_painted: done.iter().any(|own| own.is_painted),
        notes: tied.notes.clone(),
        ..Update::default()
    };
    let unread = tied
        .unread
        .iter()
        .map(|area| format!("the one at {} could not be read", area.region().iter().join(",")));
    let stale = tied
        .loose
        .iter()
        .map(|(figure, why)| format!("\"{}\" {why}", figure.text))
        .chain(unread)
        .take(12)
        .join("; ");
    update.checks.push(Check::by(
        Checker::Ocr,
        CURRENT,
        (!stale.is_empty()).then(|| format!("these may be stale: {stale}")),
    ));
    update.checks.extend(of_period);
    update.checks.push(wording::check(
        &survey,
        &tied,
        &answer,
        colours.into_iter().filter_map(Result::err).collect(),
    ));
    let faults =
        done.iter().flat_map(|own| &own.checks).filter(|check| check.failed()).cloned().collect_vec();
    update.checks.extend(
        faults.is_empty().then(|| Check::by(Checker::Ocr, "Each new figure reads back as it was set", None)),
    );
    update.checks.extend(faults);
    update.replaced = changed.iter().map(|tie| tie.figure.text.clone()).collect();
    update.notes.extend(done.iter().skip(changed.len()).map(|own| own.note.clone()));
    update.notes.extend(
        changed.is_empty().then(|| "every figure that the data give is already as they give it".to_owned()),
    );
    update.facts = changed.iter().map(|tie| tie.fact(&answer, id, run.episode.language())).collect();
    let labels = changed.iter().zip(&done).map(|(tie, own)| (tie.figure.at, own.bounds)).collect();
    update.pieces = done.into_iter().map(|own| own.piece).collect();
    if !changed.is_empty() {
        charts::bring_along(&before, canvas, &survey, &tied, &labels, &mut update);
    }
    Ok(update)
}
