//! What a picture of some subjects is to show.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;
use veduta_core::action::{Condition, Order};

use super::keep::{self, Keep, chosen};
use super::{Interview, Pause, Step};
use crate::surface::schema::{list, object, one_of, text};

pub const MAX_SUBJECTS: usize = 16;
pub const MAX_PHRASE: usize = 60;
const MAX_FACTS: usize = 6;

pub enum Subjects {
    Named(Vec<String>),
    /// The rows of the table that pass these.
    Rows(Vec<Condition>),
}

pub struct Wanted {
    pub facts: Vec<String>,
    pub keep: Keep,
}

#[derive(Deserialize)]
struct Answer<T> {
    #[serde(flatten)]
    subjects: T,
    facts: Vec<String>,
    keep: String,
}

impl Interview<'_> {
    /// A question whose answer has `fields` for the subjects, and then what to show of them.
    pub(super) async fn ask_wanted<T>(
        &self,
        name: &str,
        pages: String,
        mut fields: Value,
    ) -> Step<(T, Wanted)>
    where
        T: serde::de::DeserializeOwned,
    {
        let keeps = keep::choices(self.mentions);
        fields["facts"] = list(text(MAX_PHRASE), 0..=MAX_FACTS);
        fields["keep"] = one_of(keeps.iter().map(|(name, _)| name));
        let shown = format!("{pages}\nRequest: {}", self.request);
        let Answer { subjects, mut facts, keep } = self.ask(name, shown, object(fields)).await?;
        facts.retain(|fact| !fact.trim().is_empty() && !veduta_reader::is_of_pictures(fact));
        let mut keep = *chosen(&keeps, &keep).filter(|_| !facts.is_empty()).ok_or(Pause::HandOver)?;
        if self.mentions.starts_low && (keep.order.is_some() || self.mentions.sorts) {
            keep.order = Some(Order::Ascending);
        }
        Ok((subjects, Wanted { facts: facts.into_iter().unique().collect_vec(), keep }))
    }
}
