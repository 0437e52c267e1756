//! From scores to rewards, and from a group's rewards to advantages.

use serde::{Deserialize, Serialize};
use veduta_core::episode::Episode;

use crate::judge::{self, Input, Judge, Scores};
use crate::mean;
use crate::trajectory::{Trajectory, fault_of};

/// Rewards closer together than this differ only by rounding.
const FLAT: f64 = 1e-4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The mean of reflect, plan, format, tool and result.
    Visioncreator,
    /// Input, process, rank in the group and protocol.
    Weagent,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reward {
    pub kind: Kind,
    /// One for each term, in place of the usual ones.
    pub weights: Option<Vec<f64>>,
}

impl Reward {
    pub fn new(kind: Kind, weights: Option<Vec<f64>>) -> Result<Self, String> {
        let terms = if kind == Kind::Weagent {
            "input, process, relative, protocol"
        } else {
            "reflect, plan, format, tool, result"
        };
        match &weights {
            Some(given)
                if given.len() != terms.split(", ").count()
                    || given.iter().any(|weight| !weight.is_finite()) =>
            {
                Err(format!("give one weight for each of: {terms}"))
            }
            _ => Ok(Self { kind, weights }),
        }
    }

    /// Absent if any term that has weight is.
    pub fn of(&self, scores: &Scores) -> Option<f64> {
        let (terms, usual): (Vec<Option<f64>>, &[f64]) = match self.kind {
            Kind::Visioncreator => (
                vec![
                    scores.reflect,
                    scores.plan,
                    Some(scores.format),
                    Some(scores.tool),
                    Some(scores.result),
                ],
                &[0.2; 5],
            ),
            Kind::Weagent => (
                vec![scores.input, scores.process, scores.relative, Some(scores.format)],
                &[0.4, 0.3, 0.2, 0.1],
            ),
        };
        terms
            .into_iter()
            .zip(self.weights.as_deref().unwrap_or(usual))
            .filter(|(_, weight)| **weight != 0.0)
            .map(|(term, weight)| Some(term? * weight))
            .sum()
    }
}

/// (R − mean) / (sample deviation + 1e-6), over the rewards that are there.
pub fn advantages(rewards: &[Option<f64>]) -> Vec<Option<f64>> {
    let valid: Vec<f64> = rewards.iter().flatten().copied().collect();
    let centre = mean(valid.iter().copied()).unwrap_or(0.0);
    let deviation = (valid.iter().map(|reward| (reward - centre).powi(2)).sum::<f64>()
        / (valid.len().max(2) - 1) as f64)
        .sqrt();
    rewards
        .iter()
        .map(|reward| {
            reward.map(|reward| if deviation < FLAT { 0.0 } else { (reward - centre) / (deviation + 1e-6) })
        })
        .collect()
}

/// Ranks scaled to [0, 1], with ties sharing theirs.
pub fn ranks(merits: &[f64]) -> Vec<f64> {
    let count = |test: &dyn Fn(f64) -> bool| merits.iter().filter(|other| test(**other)).count() as f64;
    let rank = |merit: &f64| {
        count(&|other| other < merit - 1e-9) + (count(&|other| (other - merit).abs() <= 1e-9) - 1.0) / 2.0
    };
    merits
        .iter()
        .map(|merit| if merits.len() > 1 { rank(merit) / (merits.len() - 1) as f64 } else { 0.5 })
        .collect()
}

/// Scores a group of attempts at one task from their records. A row without a record keeps the scores that it has.
pub async fn score_group(judge: &dyn Judge, reward: &Reward, group: &mut [Trajectory]) {
    let episodes: Vec<Option<Episode>> =
        group.iter().map(|row| Some(row.record.as_ref()?.episode())).collect();
    let judged = group.iter().zip(&episodes).map(|(row, episode)| async move {
        let (record, episode) = (row.record.as_ref()?, episode.as_ref()?);
        Some(match fault_of(episode) {
            Some(fault) => (Scores::default(), Some(fault)),
            None => (judge::score(judge, record, episode).await, None),
        })
    });
    for (judged, row) in futures::future::join_all(judged).await.into_iter().zip(group.iter_mut()) {
        if let Some(judged) = judged {
            (row.scores, row.invalid) = judged;
        }
    }
    let is_comparable =
        |row: &Trajectory| row.record.is_some() && row.scores.input.is_some() && row.scores.process.is_some();
    if let Some(task) = group
        .iter()
        .find_map(|row| row.record.as_ref())
        .map(|record| &record.task)
        .filter(|_| reward.kind == Kind::Weagent)
    {
        let attempts =
            group.iter().zip(&episodes).filter(|(row, _)| is_comparable(row)).filter_map(|(row, episode)| {
                let (record, episode) = (row.record.as_ref()?, episode.as_ref()?);
                Some((
                    &row.scores,
                    judge::delivered(episode)
                        .iter()
                        .filter_map(|image| Input::of(record, episode, *image))
                        .collect(),
                ))
            });
        let ranked = judge
            .compare(task, &attempts.collect::<Vec<_>>())
            .await
            .map(|merits| ranks(&merits))
            .unwrap_or_default();
        group
            .iter_mut()
            .filter(|row| is_comparable(row))
            .zip(ranked)
            .for_each(|(row, rank)| row.scores.relative = Some(rank));
    }
    let rewards: Vec<Option<f64>> =
        group.iter().map(|row| reward.of(&row.scores).filter(|_| row.invalid.is_none())).collect();
    for ((row, reward), advantage) in group.iter_mut().zip(&rewards).zip(advantages(&rewards)) {
        (row.reward, row.advantage) = (*reward, advantage);
        if reward.is_none() && row.invalid.is_none() {
            row.invalid = Some("a judgement that this reward needs is absent".into());
        }
    }
}
