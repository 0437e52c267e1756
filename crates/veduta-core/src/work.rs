//! The pictures that a run makes, and the verdicts on them.

use serde::{Deserialize, Serialize};

use crate::action::{Job, Layout};
use crate::evidence::{Blob, ImageId, ResultId};
use crate::fact::{Fact, Missing};
use crate::layer::Stack;
use crate::page::Page;
use crate::size::Size;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    Fail,
    Unchecked,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Checker {
    Code,
    /// Tesseract read the text, and code compared it.
    Ocr,
    Vision,
}

/// What kind of fault a failed check is, where that decides what is done about it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Concern {
    /// It lies in what is typeset, so no painting can mend it.
    Typeset,
    /// Wording that was asked for, or that a reference has, is not there.
    Lost,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Check {
    pub text: String,
    pub verdict: Verdict,
    /// Absent where nothing could check it. Present with `unchecked` where the checker gave no usable verdict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checker: Option<Checker>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub concern: Option<Concern>,
}

impl Check {
    /// A pass, unless there is a `fault`.
    pub fn by(checker: Checker, text: impl Into<String>, fault: Option<String>) -> Self {
        let verdict = if fault.is_some() { Verdict::Fail } else { Verdict::Pass };
        Self {
            text: text.into(),
            verdict,
            checker: Some(checker),
            detail: fault.unwrap_or_default(),
            concern: None,
        }
    }

    pub fn unchecked(checker: Option<Checker>, text: impl Into<String>, why: impl Into<String>) -> Self {
        Self { text: text.into(), verdict: Verdict::Unchecked, checker, detail: why.into(), concern: None }
    }

    pub fn concerning(self, concern: Concern) -> Self {
        Self { concern: self.failed().then_some(concern), ..self }
    }

    pub fn failed(&self) -> bool {
        self.verdict == Verdict::Fail
    }

    pub fn checker_failed(&self) -> bool {
        self.verdict == Verdict::Unchecked && self.checker.is_some()
    }
}

impl std::fmt::Display for Check {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let verdict = match self.verdict {
            Verdict::Pass => "pass",
            Verdict::Fail => "FAIL",
            Verdict::Unchecked => "unchecked",
        };
        write!(f, "{verdict}: {}", self.text)?;
        if self.detail.is_empty() { Ok(()) } else { write!(f, " ({})", self.detail) }
    }
}

/// The rows that a block draws.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Drawn {
    /// Its place on the page, from 0.
    #[serde(default)]
    pub block: usize,
    pub layout: Layout,
    /// How they were chosen, in words.
    pub reading: String,
    pub result: Option<ResultId>,
    /// Which of the result's columns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<usize>,
    /// A CSV file, in the order drawn.
    pub data: Blob,
    /// For each mark or item, the result's row that it stands for. Empty where they are too many to pick from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<Option<usize>>,
}

/// A typeset picture.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Carrier {
    pub image: ImageId,
    #[serde(alias = "spec", deserialize_with = "crate::page::or_its_call")]
    pub page: Page,
    /// One for each block that draws data.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub drawn: Vec<Drawn>,
    /// What its layout was given, from which it can be set again over a painting. For free code, only its foot.
    pub sheet: serde_json::Value,
    /// Its text layer.
    pub text: String,
    /// In the order shown.
    pub facts: Vec<Fact>,
    pub missing: Vec<Missing>,
    /// The pictures that it shows.
    pub shows: Vec<ImageId>,
    pub checks: Vec<Check>,
    /// Whether it is what was asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub brief: Vec<Check>,
    pub pdf: Blob,
}

/// A picture that was painted or retouched.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub image: ImageId,
    /// The job as it ran, after any change by the harness.
    pub job: Job,
    /// The prompt as it was sent.
    pub prompt: String,
    /// The painter's own output, before anything was composited on it.
    pub raw: Blob,
    /// The painting without its overlay, from which a repair starts.
    pub art: Blob,
    /// The carrier whose facts it shows, on top or redrawn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub carrier: Option<ImageId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pdf: Option<Blob>,
    pub checks: Vec<Check>,
    /// What the harness did or could not do, for the policy and the user.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// How `art` is made up, where it is more than one painting.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stack: Option<Stack>,
    /// `retouch` made it. It is no try at its slot's checkpoints, and later tries start from it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_retouch: bool,
    /// What the vision model found in `art`, for its speech bubbles.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub heads: Vec<Head>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Head {
    /// The speech bubbles that are its own, from 0.
    pub says: Vec<usize>,
    /// Left, top, right and bottom, as fractions of the picture.
    pub bounds: [f64; 4],
}

impl Draft {
    /// The carrier that is set over all of it.
    pub fn page(&self) -> Option<ImageId> {
        self.job.overlay.filter(|_| self.pdf.is_some())
    }
}

/// The pictures of a story on one page.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comic {
    pub blob: Blob,
    pub pdf: Blob,
    pub checks: Vec<Check>,
}

/// A delivered picture, laid out again at another size.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Resized {
    pub of: ImageId,
    pub size: Size,
    pub blob: Blob,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pdf: Option<Blob>,
    pub checks: Vec<Check>,
}
