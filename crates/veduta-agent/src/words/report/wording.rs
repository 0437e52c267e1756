//! What a report says beside its figures, in words, order and colour, which new figures can make untrue.

use itertools::Itertools;
use veduta_core::text::name_key;
use veduta_core::work::{Check, Checker};
use veduta_imaging::RgbaImage;
use veduta_lettering::{Area, colour_of};
use veduta_table::Kind;
use veduta_table::query::Answer;

use super::ties::{Tie, Tied};
use crate::words::Survey;

const TRUE: &str = "Its other words still hold";

/// The colour of the figures of its new sign, where a column tells gains from losses by colour.
pub fn colour_for(
    image: &RgbaImage,
    survey: &Survey,
    tie: &Tie,
    all: &[Tie],
) -> Result<Option<[u8; 3]>, String> {
    let is_negative = tie.value < 0.0;
    if is_negative == (tie.figure.quantity.value < 0.0) {
        return Ok(None);
    }
    let colour = |tie: &Tie| colour_of(image, &survey.texts[tie.figure.at].line);
    let column = all.iter().filter(|other| {
        other.figure.area.within(tie.figure.area).width() > 0
            && other.formula.is_none() == tie.formula.is_none()
    });
    let (low, high) = colour(tie).into_iter().minmax().into_option().unwrap_or_default();
    match column.into_iter().find(|other| (other.figure.quantity.value < 0.0) == is_negative) {
        Some(other) => Ok(Some(colour(other))),
        None if high - low > 70 => Err(format!("{} has changed its sign and kept its colour", tie.written)),
        None => Ok(None),
    }
}

/// Words in a row of the picture that the data's own row no longer has, such as a status.
fn stale_cells(survey: &Survey, tied: &Tied, answer: &Answer) -> Vec<String> {
    let rows = tied
        .ties
        .iter()
        .filter(|tie| tie.formula.is_none())
        .map(|tie| (tie.cells[0].row, tie.figure.area))
        .collect_vec();
    let mut stale = Vec::new();
    for (column, heading) in answer.columns.iter().enumerate().filter(|(_, own)| own.ty.kind == Kind::Text) {
        let head = survey
            .likely()
            .filter(|text| name_key(&text.words) == name_key(&veduta_table::names::in_words(&heading.name)));
        for (head, (row, place)) in head.cartesian_product(&rows) {
            let is_there = |area: Area| {
                area.shares_row(*place)
                    && area.top > head.line.bounds.bottom
                    && area.within(head.line.bounds).width() > 0
            };
            let (seen, now) = (
                survey.texts.iter().find(|text| is_there(text.line.bounds)),
                answer.rows[*row][column].to_string(),
            );
            let is_label =
                tied.ties.iter().any(|tie| seen.is_some_and(|seen| tie.label == Some(seen.line.bounds)));
            let differs = seen.filter(|seen| {
                let is_same = crate::words::is_near(&seen.words, &now) && seen.words.len() <= now.len() + 1;
                !is_label && !is_same
            });
            stale.extend(
                differs.map(|seen| {
                    format!("\"{}\" under {} is now \"{now}\" in the data", seen.words, head.words)
                }),
            );
        }
    }
    stale.into_iter().unique().collect()
}

/// Whether the rows of any column come in another order by their values than they did.
fn is_reordered(tied: &Tied) -> bool {
    let direct = tied.ties.iter().filter(|tie| tie.formula.is_none()).tuple_combinations();
    direct.into_iter().any(|(a, b): (&Tie, &Tie)| {
        a.cells[0].column == b.cells[0].column
            && a.figure.scale() == b.figure.scale()
            && (a.figure.quantity.value - b.figure.quantity.value) * (a.value - b.value) < 0.0
    })
}

pub fn check(survey: &Survey, tied: &Tied, answer: &Answer, mut faults: Vec<String>) -> Check {
    faults.extend(stale_cells(survey, tied, answer));
    if is_reordered(tied) {
        let remarks = tied.remarks.iter().map(|at| {
            format!("\"{}\" names a row, and the rows now rank otherwise", survey.texts[*at].words)
        });
        faults.extend(
            remarks.chain(tied.is_ranked.then(|| "its rows are numbered in their old order".to_owned())),
        );
    }
    if tied.ties.iter().any(|tie| tie.sums_rows()) && !tied.unshown.is_empty() {
        faults.push(format!(
            "its totals leave out {}, which it has no row for",
            tied.unshown.iter().take(5).join(", ")
        ));
    }
    Check::by(
        Checker::Ocr,
        TRUE,
        (!faults.is_empty())
            .then(|| format!("{}; change those words by a follow-up", faults.iter().take(8).join("; "))),
    )
}
