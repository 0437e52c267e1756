//! Paid calls, recorded before and after, so that none is made twice and caps hold across a crash.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::event::Event;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Policy,
    Vision,
    Painter,
    Judge,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Charge {
    /// Names the call, the same way each time the run reaches it.
    pub key: String,
    pub role: Role,
    pub model: String,
    /// What it is expected to cost, where that is known.
    pub estimate: Option<f64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Spend {
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// In US dollars; absent where the price is unknown.
    pub cost: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Answered {
        result: Value,
        spend: Spend,
    },
    /// The provider said no, or was never reached.
    Failed {
        reason: String,
    },
    /// The request left and no answer came back.
    Unknown {
        reason: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Settlement {
    pub key: String,
    pub outcome: Outcome,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub charge: Charge,
    pub outcome: Option<Outcome>,
}

impl Entry {
    pub fn is_in_doubt(&self) -> bool {
        matches!(self.outcome, None | Some(Outcome::Unknown { .. }))
    }
}

/// What a run used.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub turns: usize,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub paintings: usize,
    /// Paintings whose outcome is unknown.
    pub may_have_been_billed: usize,
    /// In US dollars; null where any call's price is unknown.
    pub cost: Option<f64>,
    /// The cost of the calls whose price is known.
    pub known_cost: f64,
    pub unpriced_calls: usize,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ledger {
    entries: Vec<Entry>,
    latest: BTreeMap<String, usize>,
}

impl Ledger {
    pub fn from_events<'a>(events: impl IntoIterator<Item = &'a Event>) -> Self {
        let mut ledger = Self::default();
        events.into_iter().for_each(|event| ledger.apply(event));
        ledger
    }

    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::Charging(charge) => {
                self.latest.insert(charge.key.clone(), self.entries.len());
                self.entries.push(Entry { charge: charge.clone(), outcome: None });
            }
            Event::Settled(settlement) => {
                if let Some(&index) = self.latest.get(&settlement.key) {
                    self.entries[index].outcome = Some(settlement.outcome.clone());
                }
            }
            _ => {}
        }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.latest.get(key).map(|&index| &self.entries[index])
    }

    /// What has been spent, with the estimates of the calls that are in flight or in doubt.
    pub fn committed(&self) -> f64 {
        let cost = |entry: &Entry| match &entry.outcome {
            Some(Outcome::Answered { spend, .. }) => spend.cost,
            Some(Outcome::Failed { .. }) => None,
            Some(Outcome::Unknown { .. }) | None => entry.charge.estimate,
        };
        self.entries.iter().filter_map(cost).sum()
    }

    /// What this role's latest priced call cost: the best guess at its next.
    pub fn last_cost(&self, role: Role) -> Option<f64> {
        self.entries.iter().rev().filter(|entry| entry.charge.role == role).find_map(|entry| {
            match &entry.outcome {
                Some(Outcome::Answered { spend, .. }) => spend.cost,
                _ => None,
            }
        })
    }

    pub fn usage(&self, turns: usize) -> Usage {
        let mut usage = Usage { turns, ..Usage::default() };
        for entry in &self.entries {
            let painting = usize::from(entry.charge.role == Role::Painter);
            if let Some(Outcome::Answered { spend, .. }) = &entry.outcome {
                usage.input_tokens += spend.input_tokens;
                usage.output_tokens += spend.output_tokens;
                usage.paintings += painting;
                usage.known_cost += spend.cost.unwrap_or(0.0);
                usage.unpriced_calls += usize::from(spend.cost.is_none());
            } else if entry.is_in_doubt() {
                usage.may_have_been_billed += painting;
                usage.unpriced_calls += 1;
            }
        }
        usage.cost = (usage.unpriced_calls == 0).then_some(usage.known_cost);
        usage
    }
}
