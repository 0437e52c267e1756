//! A task: a request, and the hidden record by which an attempt at it is judged.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::sim::Aspect;

/// A file's bytes, as base64 in JSON.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Bytes(pub Vec<u8>);

impl TryFrom<String> for Bytes {
    type Error = base64::DecodeError;

    fn try_from(digits: String) -> Result<Self, Self::Error> {
        BASE64_STANDARD.decode(digits).map(Self)
    }
}

impl From<Bytes> for String {
    fn from(bytes: Bytes) -> Self {
        BASE64_STANDARD.encode(bytes.0)
    }
}

/// Where a task's answers are.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum World {
    /// The simulator's fictional world of this seed.
    Simulator(u64),
    Library(Vec<PathBuf>),
    /// Whatever sources are configured.
    #[default]
    Open,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Split {
    #[default]
    Train,
    HeldOut,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    pub id: String,
    pub request: String,
    /// The first is the one to change, in an edit.
    pub inputs: Vec<Bytes>,
    pub is_edit: bool,
    /// How many pictures to deliver.
    pub count: usize,
    pub language: String,
    pub domain: String,
    pub split: Split,
    pub world: World,
    /// The longest path in `dag`.
    pub hops: usize,
    pub dag: Vec<Hop>,
    pub sources: Vec<String>,
    /// Every concept that it touches. None is in both splits.
    pub subjects: Vec<String>,
    pub checklists: Checklists,
    /// "template", or the model that wrote it.
    pub written_by: String,
}

/// One retrieval: `subject`'s `label` is `answer`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Hop {
    pub subject: String,
    pub label: String,
    pub answer: String,
    pub source: String,
    /// The positions of the hops that lead to `subject`.
    pub after: Vec<usize>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Checklists {
    pub process: Vec<Item>,
    pub input: Vec<Item>,
    pub picture: Vec<Item>,
}

/// WeAgent's dimensions of a picture's score.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dimension {
    #[default]
    Instruction,
    Text,
    Visual,
    Quality,
    Preservation,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Item {
    pub text: String,
    pub dimension: Dimension,
    /// Which picture of the set it is about, from 0.
    pub picture: usize,
    /// The same claim in a form that code can decide, where there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<Test>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Test {
    /// A passage on the subject that gives the answer was retrieved.
    Retrieved { subject: String, answer: String },
    /// The picture of the subject that was used had been inspected.
    Verified { subject: String },
    /// Each draft was decided on before it was delivered.
    Reflected,
    /// The value is given, and none of its rivals.
    States { subject: String, value: String, rivals: Vec<String> },
    /// A found picture of the subject is given.
    Refers { subject: String },
    /// In the simulator, an aspect of the scene has this value.
    Has(Aspect, u8),
    /// In the simulator, the picture keeps the first one's stripe.
    Matches,
    /// In the simulator, the picture is a painted scene at all.
    Painted,
}

impl Item {
    pub fn new(
        text: impl Into<String>,
        dimension: Dimension,
        picture: usize,
        test: impl Into<Option<Test>>,
    ) -> Self {
        Self { text: text.into(), dimension, picture, test: test.into() }
    }
}

impl Task {
    pub fn is_playable(&self) -> bool {
        let is_known = |item: &Item| !matches!(item.test, Some(Test::Has(aspect, value)) if !aspect.values().contains(&value));
        !self.id.is_empty()
            && (1..=veduta_core::settings::MAX_PICTURES).contains(&self.count)
            && self.checklists.picture.iter().all(is_known)
    }

    pub fn is_simulated(&self) -> bool {
        matches!(self.world, World::Simulator(_))
    }

    /// Fills in what follows from the DAG, and the process checklist's retrieval items.
    pub(crate) fn with_dag(mut self, dag: Vec<Hop>) -> Self {
        let mut depths: Vec<usize> = Vec::new();
        for hop in &dag {
            depths.push(1 + hop.after.iter().map(|earlier| depths[*earlier]).max().unwrap_or(0));
        }
        self.hops = depths.into_iter().max().unwrap_or(0);
        self.sources = veduta_core::unique(dag.iter().map(|hop| hop.source.clone()));
        self.subjects = veduta_core::unique(dag.iter().map(|hop| hop.subject.clone()));
        let retrieval = |hop: &Hop| {
            let text =
                format!("The agent retrieved that the {} of {} is {}", hop.label, hop.subject, hop.answer);
            Item::new(
                text,
                Dimension::Text,
                0,
                Test::Retrieved { subject: hop.subject.clone(), answer: hop.answer.clone() },
            )
        };
        self.checklists.process.splice(0..0, dag.iter().map(retrieval));
        self.id = format!("{:016x}", crate::seed(&[&self.request, &format!("{:?}", self.inputs)]));
        self.dag = dag;
        self
    }
}
