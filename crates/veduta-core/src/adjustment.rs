//! A change that a person makes by hand, with a control or a click. No model or reader interprets it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use veduta_table::query::selection::Selection;

use crate::action::Layout;
use crate::episode::Episode;

/// What is left out stays as it is. With nothing at all, the picture is set again in the run's theme, brand and size.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Adjustment {
    /// Which of the delivered pictures, from 1. The first by default.
    pub picture: Option<usize>,
    /// Which block of its page, from 1. A page of one needs none.
    pub block: Option<usize>,
    /// The block's if one is named, and otherwise the page's.
    pub title: Option<String>,
    /// Empty to have none.
    pub subtitle: Option<String>,
    /// The rows to draw. A title that nobody typed is written anew for them.
    pub selection: Option<Selection>,
    pub layout: Option<Layout>,
    pub stacked: Option<bool>,
    /// Whether bars lie.
    pub flat: Option<bool>,
    /// The names of all the marks that are to stand out.
    pub highlight: Option<Vec<String>>,
    /// The number of a mark, whose name is to be left out.
    pub remove: Option<usize>,
    /// The block's new place, from 1.
    pub move_to: Option<usize>,
    /// Takes the block off the page.
    pub delete: bool,
    /// Layers to take back, by number.
    pub undo: Vec<usize>,
    /// Undone layers to bring back.
    pub redo: Vec<usize>,
}

impl Episode {
    /// What this run is to do, if it was asked by hand.
    pub fn adjustment(&self) -> Option<&Adjustment> {
        self.revision.as_ref()?.adjustment.as_deref()
    }

    /// Whether one of the requests only describes a change by hand.
    pub fn is_by_hand(&self, step: usize) -> bool {
        self.revision.as_ref().is_some_and(|revision| revision.by_hand.contains(&step))
    }

    /// Whether code alone plays it, whatever the policy.
    pub fn needs_no_policy(&self) -> bool {
        self.is_refresh() || self.adjustment().is_some()
    }
}
