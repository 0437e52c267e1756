//! A task: a request, and the hidden record by which an attempt at it is judged.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use veduta_core::action::{Call, Layout};
use veduta_core::episode::Episode;
use veduta_core::evidence::Passage;
use veduta_core::lexicon::concepts;
use veduta_core::text::contains_phrase;
use veduta_table::query::Answer;
use veduta_table::{Kind as ValueKind, Value};

use crate::sim::Aspect;

/// A mark has a place, a colour, a panel and a value.
const MAX_COLUMNS: usize = 4;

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

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The simulator's, or a public benchmark's.
    #[default]
    Scene,
    Chart,
    Comparison,
    Set,
    Storyboard,
    /// Reports with old figures, to bring up to date.
    Update,
    /// A panel of facts, to add to a picture.
    Edit,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    pub id: String,
    /// Tasks of one family share their painter's seeds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub family: Option<String>,
    pub kind: Kind,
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
    /// Outside the simulator, one for each picture.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pages: Vec<Wanted>,
    /// Tools that it is to be played without.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withheld: Vec<String>,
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

/// Whether a passage gives `answer` as a subject's `label`, and not as anything else.
pub fn gives(passage: &Passage, subject: &str, label: &str, answer: &str) -> bool {
    let has_label = |key: &str| {
        let own = concepts(&format!("{} | {key}", passage.headings.join(" | ")));
        contains_phrase(key, label) || concepts(label).iter().all(|concept| own.contains(concept))
    };
    passage.fields.iter().any(|field| {
        field.text.contains(answer)
            && passage.is_about(subject)
            && contains_phrase(&field.text, answer)
            && has_label(field.key.as_deref().unwrap_or_default())
    })
}

impl Hop {
    pub fn is_in(&self, passage: &Passage) -> bool {
        gives(passage, &self.subject, &self.label, &self.answer)
    }
}

pub type Rows = Vec<Vec<Value>>;

/// A result's rows as a page's data file has them. One with a blank is not drawn.
pub fn rows_of(answer: &Answer) -> Rows {
    let cell = |(at, value): (usize, &Value)| match (answer.columns[at].ty.kind, value) {
        (ValueKind::YesNo, Value::Number(flag)) => {
            Value::Text(if *flag == 0.0 { "no" } else { "yes" }.into())
        }
        _ => value.clone(),
    };
    let filled = answer.rows.iter().filter(|row| !row.iter().any(Value::is_blank));
    filled.map(|row| row.iter().enumerate().map(cell).collect()).collect()
}

/// The page that a picture is to show.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Wanted {
    pub title: String,
    /// Each answers the request, and the expert takes the first.
    pub layouts: Vec<Layout>,
    /// The request asks for its series stacked, or for a panel for each value of a column.
    pub is_stacked: bool,
    pub facet: Option<String>,
    /// It asks for its series side by side, or for the colours to tell its second label.
    pub is_clustered: bool,
    pub color: Option<String>,
    pub has_pictures: bool,
    /// Who is in every panel of a storyboard.
    pub character: Option<String>,
    /// The calls that lead to its rows. The last one gives them.
    pub queries: Vec<Call>,
    /// For a page of facts: the positions of their hops.
    pub facts: Vec<usize>,
    /// For a chart: its rows, in each way that the request can be read.
    pub answers: Vec<Rows>,
    /// How many of a row's first cells label it.
    pub keys: usize,
    pub is_ordered: bool,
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
    Retrieved {
        subject: String,
        #[serde(default)]
        label: String,
        answer: String,
    },
    /// A query gave the rows of one of the task's pages.
    Queried,
    /// The picture of the subject that was used had been inspected.
    Verified {
        subject: String,
    },
    /// Each draft was decided on before it was delivered.
    Reflected,
    /// The value is given with its subject, and none of its rivals is.
    States {
        subject: String,
        value: String,
        rivals: Vec<String>,
        /// What the request calls the subject, where that differs.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        alias: Option<String>,
    },
    /// A chart has its page's labels; its page's rows and no others; one of its page's layouts.
    Labels,
    Rows,
    Layout,
    /// The page has a title, passes its checks, and says no more than its data do.
    Sound,
    /// The painter is given the user's picture at this position, from 0.
    Uses(usize),
    /// A found picture of the subject is given.
    Refers {
        subject: String,
    },
    /// In the simulator, an aspect of the scene has this value.
    Has(Aspect, u8),
    /// The painter is given an earlier picture of the set. In the simulator, the picture keeps the first one's stripe.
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

    /// What concerns painting is not asked of a run that has no painter.
    pub fn applies(&self, episode: &Episode) -> bool {
        episode.settings.has_painter
            || !matches!(self.test, Some(Test::Reflected | Test::Matches | Test::Uses(_)))
    }
}

impl Task {
    pub fn is_playable(&self) -> bool {
        let is_known = |item: &Item| !matches!(item.test, Some(Test::Has(aspect, value)) if !aspect.values().contains(&value));
        let is_whole = |page: &Wanted| {
            let is_even = |rows: &Rows| {
                rows.first().is_some_and(|first| {
                    (page.keys + 1..=MAX_COLUMNS).contains(&first.len())
                        && rows.iter().all(|row| row.len() == first.len())
                })
            };
            !page.layouts.is_empty()
                && page.facts.iter().all(|at| *at < self.dag.len())
                && page.answers.iter().all(is_even)
        };
        !self.id.is_empty()
            && (1..=veduta_core::settings::MAX_PICTURES).contains(&self.count)
            && self.checklists.picture.iter().all(is_known)
            && (self.pages.is_empty() || self.pages.len() == self.count)
            && self.pages.iter().all(is_whole)
            && self.dag.iter().enumerate().all(|(at, hop)| hop.after.iter().all(|earlier| *earlier < at))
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
        self.sources.extend(dag.iter().map(|hop| hop.source.clone()).unique());
        self.subjects.extend(dag.iter().map(|hop| hop.subject.clone()).unique());
        let retrieval = |hop: &Hop| {
            let text =
                format!("The agent retrieved that the {} of {} is {}", hop.label, hop.subject, hop.answer);
            Item::new(
                text,
                Dimension::Text,
                0,
                Test::Retrieved {
                    subject: hop.subject.clone(),
                    label: hop.label.clone(),
                    answer: hop.answer.clone(),
                },
            )
        };
        self.checklists.process.splice(0..0, dag.iter().map(retrieval));
        // Two tables may be asked the same in the same words.
        let tables = if dag.is_empty() { self.sources.concat() } else { String::new() };
        self.id = format!("{:016x}", crate::seed(&[&self.request, &format!("{:?}{tables}", self.inputs)]));
        self.dag = dag;
        self
    }
}
