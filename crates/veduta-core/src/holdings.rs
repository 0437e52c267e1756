//! What a run's sources hold, as far as it bears on the request. A policy is told this before its first call.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::episode::Episode;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Holdings {
    /// A line for each table, with its columns and a few values.
    pub tables: Vec<String>,
    /// The titles of the pages that the request names.
    pub pages: Vec<String>,
    /// The request's words, each with the column or value that it may mean.
    pub meanings: Vec<(String, String)>,
    /// The kind of chart that the request names.
    pub layout: Option<String>,
    /// What is true of the sources and the request, by the names that the prompts test.
    pub traits: BTreeSet<String>,
}

/// The trait of a run whose policy has learnt the tools, and so is told only what it cannot know.
pub const LEARNT: &str = "learnt";

impl Episode {
    pub fn is_learnt(&self) -> bool {
        self.has_trait(LEARNT)
    }

    /// Whether its policy is offered next calls, and mended ones.
    pub fn is_guided(&self) -> bool {
        self.holdings.is_some() && !self.is_learnt()
    }

    pub fn has_trait(&self, name: &str) -> bool {
        self.holdings.iter().any(|holdings| holdings.traits.contains(name))
    }
}
