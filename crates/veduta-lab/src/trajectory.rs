//! One finished episode, whole: it can be scored again or exported with nothing else at hand.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use veduta_core::episode::Episode;
use veduta_core::event::{Event, Halt};
use veduta_core::ledger::Usage;
use veduta_store::Kept;

use crate::judge::Scores;
use crate::task::{Bytes, Task};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Trajectory {
    /// The task's id.
    pub task: String,
    /// Its place in its group.
    pub index: usize,
    /// Null where the infrastructure or a judge failed. Such a row takes no part in its group.
    pub reward: Option<f64>,
    pub advantage: Option<f64>,
    /// Why it has no reward.
    pub invalid: Option<String>,
    pub simulated: bool,
    pub policy: String,
    /// A hash of how it was played.
    pub setting: String,
    pub scores: Scores,
    pub usage: Usage,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<Recording>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recording {
    pub task: Task,
    /// Its pictures are blanks, so only what went into the painter can be judged.
    pub placeholder: bool,
    pub events: Vec<Event>,
    pub blobs: BTreeMap<String, File>,
}

/// One of a record's pictures, as base64 in JSON.
#[derive(Debug, Clone, Deserialize)]
#[serde(from = "Bytes")]
pub struct File(pub Kept);

impl From<Bytes> for File {
    fn from(bytes: Bytes) -> Self {
        Self(bytes.0.into())
    }
}

impl Serialize for File {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        Bytes(self.0.copy().map_err(serde::ser::Error::custom)?).serialize(output)
    }
}

impl Recording {
    pub fn episode(&self) -> Episode {
        let mut episode = Episode::from_events(&self.events);
        // A file of an earlier release says so only by its size.
        episode.settings.hides_pictures |= episode.settings.page().pair() == crate::sim::TOKEN;
        episode
    }

    pub fn bytes(&self, blob: &str) -> &[u8] {
        self.blobs.get(blob).map_or(&[], |file| file.0.bytes())
    }
}

/// Why an episode is not the policy's to answer for. Running out of turns or repeating itself is.
pub fn fault_of(episode: &Episode) -> Option<String> {
    match episode.ending.as_ref().map(|ending| &ending.halt) {
        Some(Some(
            halt @ (Halt::Infrastructure(_)
            | Halt::UnknownOutcome(_)
            | Halt::Interrupted
            | Halt::Review
            | Halt::CostCap(_)),
        )) => Some(halt.to_string()),
        _ => episode
            .turns
            .iter()
            .filter_map(|turn| turn.observation.as_ref())
            .find(|seen| seen.outage)
            .map(|_| "a source could not be searched".into()),
    }
}
