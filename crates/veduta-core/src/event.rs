//! The only record of a run. Everything else is read from these.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::action::{Call, Decision, Slot};
use crate::adjustment::Adjustment;
use crate::evidence::{ImageId, Inspection, Passage, PassageId, Picture, QueryResult, ResultId};
use crate::fact::Missing;
use crate::holdings::Holdings;
use crate::ledger::{Charge, Settlement};
use crate::settings::Settings;
use crate::work::{Carrier, Comic, Draft, Resized};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Started {
        request: String,
        settings: Settings,
        /// What a front end needs to set the same models and sources up again. It never holds a key.
        setup: Value,
    },
    /// The events since the start were copied from an earlier run, which this one changes.
    Revising(Revision),
    /// Recorded once, so that the opening stays the same when the files change.
    Briefed(Holdings),
    Called(Move),
    PassageFound(Passage),
    Queried(QueryResult),
    PictureAdded(Picture),
    /// A candidate picture that did not become evidence.
    PictureRejected {
        location: String,
        reason: String,
    },
    Inspected(Inspection),
    Planned {
        slots: Vec<Slot>,
    },
    Composed(Box<Carrier>),
    /// A painting was asked for. It counts against the cap whether or not it arrives.
    PaintAttempted {
        slot: String,
    },
    Drafted(Box<Draft>),
    Reflected(Decision),
    Resized(Resized),
    Assembled(Comic),
    Observed(Observation),
    /// Written before a paid call is sent.
    Charging(Charge),
    Settled(Settlement),
    Ended(Ending),
    /// Lifts a halt, with any new caps or approval.
    Resumed {
        settings: Settings,
    },
}

impl Event {
    /// Whether a run that revises this one starts with it.
    pub fn is_inherited(&self) -> bool {
        matches!(
            self,
            Self::PassageFound(_)
                | Self::Queried(_)
                | Self::PictureAdded(_)
                | Self::Inspected(_)
                | Self::Planned { .. }
                | Self::Composed(_)
                | Self::Drafted(_)
                | Self::Reflected(_)
        )
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub parent: String,
    /// The requests so far, oldest first.
    pub earlier_requests: Vec<String>,
    /// What the parent delivered.
    pub pictures: Vec<ImageId>,
    pub plan: Vec<Slot>,
    /// The one slot that may be painted.
    pub only: Option<String>,
    /// What the parent's policy could not find.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<Missing>,
    /// What each of the requests before the parent's delivered. It is empty where that is not known, or out of date.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub versions: Vec<Vec<ImageId>>,
    /// A model or an outside agent wrote the page, so reading the requests again would not give it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_authored: bool,
    /// It asks for nothing new: the same pages, on the files as they now are.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_refresh: bool,
    /// What it is to change, where that was asked by hand.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adjustment: Option<Box<Adjustment>>,
    /// The places among the requests of those that describe such a change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by_hand: Vec<usize>,
}

impl Revision {
    /// What one of the earlier requests delivered.
    pub fn version(&self, step: usize) -> &[ImageId] {
        match step + 1 == self.earlier_requests.len() {
            true => &self.pictures,
            false => self.versions.get(step).map_or(&[], Vec::as_slice),
        }
    }
}

/// One turn of the policy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Move {
    pub call: Call,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reasoning: String,
    /// The provider's own message, replayed unchanged so that signed reasoning stays valid.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<Value>,
}

impl<T: Into<Call>> From<T> for Move {
    fn from(call: T) -> Self {
        Self { call: call.into(), reasoning: String::new(), reply: None }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Observation {
    pub ok: bool,
    pub text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub passages: Vec<PassageId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub results: Vec<ResultId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pictures: Vec<ImageId>,
    /// Pictures whose pixels the policy is shown.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub previews: Vec<ImageId>,
    /// The calls that settle a refusal or a doubt. A doubted call is among them if it may stand.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<Call>,
    /// A source could not be asked, which is no fault of the policy's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub outage: bool,
}

impl Observation {
    const REFUSED: &str = "Refused: ";

    pub fn ok(text: impl Into<String>) -> Self {
        Self { ok: true, text: text.into(), ..Self::default() }
    }

    pub fn refusal(why: impl std::fmt::Display) -> Self {
        Self { text: format!("{}{why}", Self::REFUSED), ..Self::default() }
    }

    /// None where the call was run.
    pub fn why_refused(&self) -> Option<&str> {
        self.text.strip_prefix(Self::REFUSED)
    }
}

/// Why a run stopped before the policy finished it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(tag = "cause", content = "detail", rename_all = "snake_case")]
pub enum Halt {
    #[error("the cap of {0} turns was reached; resume with a higher --max-turns")]
    TurnCap(usize),
    #[error("the cap of {0} paintings was reached; resume with a higher --max-paints")]
    PaintCap(usize),
    #[error("the next call would pass the cost cap of ${0}; resume with a higher --max-cost")]
    CostCap(f64),
    #[error("the policy kept repeating the same `{0}` call without progress")]
    Repetition(String),
    #[error("the policy got no further in {0} turns; resume with another --policy, or reword the request")]
    Stalled(usize),
    #[error("it was interrupted; resume goes on from here")]
    Interrupted,
    #[error("the plan awaits review before the first painting; resume with --approve")]
    Review,
    #[error(
        "{0}. That painting may have been billed, so it was not sent again; resume with --repaint to pay for another"
    )]
    UnknownOutcome(String),
    /// The painter declined. Rewording to get past it is not attempted.
    #[error("{0}")]
    Refused(String),
    /// Not the policy's fault, and never scored as such.
    #[error("{0}")]
    Infrastructure(String),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ending {
    pub images: Vec<ImageId>,
    pub message: Option<String>,
    pub missing: Vec<Missing>,
    pub halt: Option<Halt>,
}
