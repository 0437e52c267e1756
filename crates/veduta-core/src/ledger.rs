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
    /// What is reserved for it until it is settled.
    pub estimate: Option<f64>,
}

/// The most that a call should cost, in US dollars, by our own prices. The default is a call that is free.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Quote {
    /// The user has not given the price, so only an answer can show whether this holds.
    pub is_unproven: bool,
    /// All but the reply's tokens.
    pub fixed: f64,
    pub per_reply_token: f64,
    pub reply_tokens: u64,
}

impl Quote {
    /// A reply that is cut shorter than this is of no use.
    const SHORTEST_REPLY: u64 = 512;

    pub fn most(&self) -> f64 {
        self.fixed + self.per_reply_token * self.reply_tokens as f64
    }

    /// The same call, with as long a reply as `left` pays for.
    pub fn within(self, left: f64) -> Option<Self> {
        let affordable = ((left - self.fixed) / self.per_reply_token) as u64;
        (self.per_reply_token > 0.0 && affordable >= Self::SHORTEST_REPLY)
            .then_some(Self { reply_tokens: affordable.min(self.reply_tokens), ..self })
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Spend {
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// In US dollars; absent where the price is unknown.
    pub cost: Option<f64>,
    /// Our own figure, where `cost` is the server's or is unknown. The cap counts it in place of an unknown one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reckoned: Option<f64>,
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
pub struct PaidCall {
    pub charge: Charge,
    pub outcome: Option<Outcome>,
}

impl PaidCall {
    fn spend(&self) -> Option<&Spend> {
        if let Some(Outcome::Answered { spend, .. }) = &self.outcome { Some(spend) } else { None }
    }

    pub fn is_in_doubt(&self) -> bool {
        matches!(self.outcome, None | Some(Outcome::Unknown { .. }))
    }
}

/// What a run used.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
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
    /// What the cap counts for those, and for calls whose outcome is unknown.
    #[serde(default)]
    pub assumed_cost: f64,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ledger {
    entries: Vec<PaidCall>,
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
                self.entries.push(PaidCall { charge: charge.clone(), outcome: None });
            }
            Event::Settled(settlement) => {
                if let Some(&index) = self.latest.get(&settlement.key) {
                    self.entries[index].outcome = Some(settlement.outcome.clone());
                }
            }
            _ => {}
        }
    }

    pub fn entry(&self, key: &str) -> Option<&PaidCall> {
        self.latest.get(key).map(|&index| &self.entries[index])
    }

    /// What has been spent, with the estimates of the calls that are in flight or in doubt.
    pub fn committed(&self) -> f64 {
        let cost = |entry: &PaidCall| match &entry.outcome {
            Some(Outcome::Answered { spend, .. }) => spend.cost.or(spend.reckoned),
            Some(Outcome::Failed { .. }) => None,
            Some(Outcome::Unknown { .. }) | None => entry.charge.estimate,
        };
        self.entries.iter().filter_map(cost).sum()
    }

    pub fn calls_to<'a>(&'a self, model: &'a str) -> impl Iterator<Item = &'a PaidCall> {
        self.entries.iter().filter(move |entry| entry.charge.model == model)
    }

    /// A quote, corrected by what the model's calls have really cost so far.
    pub fn corrected(&self, model: &str, quote: Quote) -> Quote {
        let answers = || self.calls_to(model).filter_map(|entry| Some((entry, entry.spend()?)));
        let ratios =
            answers().filter_map(|(_, spend)| Some(spend.cost? / spend.reckoned.filter(|ours| *ours > 0.0)?));
        let ratio = ratios.reduce(f64::max);
        let overruns = answers().filter_map(|(entry, spend)| {
            spend.cost.filter(|cost| *cost > entry.charge.estimate.unwrap_or(0.0) + 1e-9)
        });
        // A conversation grows, so its next call costs more than its last.
        let floor = overruns.fold(0.0, f64::max) * if quote.reply_tokens > 0 { 2.0 } else { 1.0 };
        let scale = ratio.unwrap_or(1.0);
        let quote = Quote {
            is_unproven: quote.is_unproven && answers().next().is_none(),
            fixed: quote.fixed * scale,
            per_reply_token: quote.per_reply_token * scale,
            ..quote
        };
        Quote { fixed: quote.fixed + (floor - quote.most()).max(0.0), ..quote }
    }

    pub fn usage(&self, turns: usize) -> Usage {
        let mut usage = Usage { turns, ..Usage::default() };
        for entry in &self.entries {
            let painting = usize::from(entry.charge.role == Role::Painter);
            if let Some(spend) = entry.spend() {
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
        usage.assumed_cost = (self.committed() - usage.known_cost).max(0.0);
        usage.cost = (usage.unpriced_calls == 0).then_some(usage.known_cost);
        usage
    }
}
