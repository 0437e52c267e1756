//! WeAgent's reward for a painter: five terms over a group of candidate pictures.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::judge::{self, Judge, Picture};
use crate::mean;
use crate::reward::ranks;
use crate::task::{Dimension, Item, Task};

const TERMS: [&str; 5] = ["instruction", "text", "preservation", "aesthetics", "relative"];
pub const WEIGHTS: [f64; 5] = [0.25, 0.35, 0.10, 0.15, 0.15];

#[derive(Debug, Serialize)]
pub struct Candidate {
    /// The picture score, as in benchmarks.
    pub score: Option<f64>,
    pub dimensions: BTreeMap<Dimension, f64>,
    /// A term is null where the checklist has no item of its kind, and the reward is over the others.
    pub terms: BTreeMap<&'static str, Option<f64>>,
    pub reward: Option<f64>,
}

fn candidate(scored: &[(&Item, f64)], is_edit: bool, rank: f64, weights: [f64; 5]) -> Candidate {
    let over = |wanted: &[Dimension]| {
        mean(scored.iter().filter(|(item, _)| wanted.contains(&item.dimension)).map(|(_, score)| *score))
    };
    let terms = [
        over(&[Dimension::Instruction, Dimension::Visual]),
        over(&[Dimension::Text]),
        over(&[Dimension::Preservation]),
        over(&[Dimension::Quality]),
        Some(rank),
    ];
    let present = || terms.iter().zip(weights).filter_map(|(term, weight)| Some(((*term)?, weight)));
    let total: f64 = present().map(|(_, weight)| weight).sum();
    Candidate {
        score: judge::weighted(scored, is_edit),
        dimensions: judge::by_dimension(scored).into_iter().collect(),
        reward: (total > 0.0).then(|| present().map(|(term, weight)| term * weight).sum::<f64>() / total),
        terms: TERMS.into_iter().zip(terms).collect(),
    }
}

/// A picture that the judge fails on is absent, and takes no rank from the others.
pub async fn score(
    judge: &dyn Judge,
    task: &Task,
    items: &[&Item],
    pictures: &[Picture<'_>],
    weights: [f64; 5],
) -> Vec<Option<Candidate>> {
    let judged = pictures.iter().map(|picture| async {
        let scores = judge.picture(task, picture, items, false).await?;
        Some(items.iter().copied().zip(scores).collect::<Vec<_>>())
    });
    let judged = futures::future::join_all(judged).await;
    let scored = judged.iter().zip(pictures).filter_map(|(scored, picture)| {
        Some((judge::weighted(scored.as_ref()?, task.is_edit).unwrap_or(0.0), picture))
    });
    let merits = judge.compare_pictures(task, items, &scored.collect::<Vec<_>>()).await;
    let mut ranks = ranks(&merits.unwrap_or_default()).into_iter();
    judged
        .iter()
        .map(|scored| Some(candidate(scored.as_ref()?, task.is_edit, ranks.next()?, weights)))
        .collect()
}
