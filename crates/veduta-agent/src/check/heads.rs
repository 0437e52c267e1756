//! Where the faces in a panel are, so that bubbles point at their speakers and cover none.

use serde::Deserialize;
use serde_json::json;
use veduta_core::action::Speech;
use veduta_core::work::Head;
use veduta_imaging::Encoded;

use crate::payments::Purpose;
use crate::{Failure, Run, prompts};

const MAX_HEADS: usize = 12;

#[derive(Deserialize)]
struct Seen {
    r#box: [f64; 4],
    #[serde(default)]
    says: Vec<usize>,
}

fn heads_in(answer: &str) -> Option<Vec<Head>> {
    let seen: Vec<Seen> = serde_json::from_str(answer.get(answer.find('[')?..=answer.rfind(']')?)?).ok()?;
    let head = |Seen { r#box: bounds @ [left, top, right, bottom], says }| {
        let is_box = left < right && top < bottom && bounds.iter().all(|side| (0.0..=1000.0).contains(side));
        is_box.then(|| Head {
            says: says.iter().filter_map(|line| line.checked_sub(1)).collect(),
            bounds: bounds.map(|side| side / 1000.0),
        })
    };
    seen.into_iter().take(MAX_HEADS).map(head).collect()
}

impl Run {
    /// Whether [`Self::heads`] can find any.
    pub(crate) async fn sees_heads(&self, speech: &[Speech]) -> Result<bool, Failure> {
        Ok(!speech.is_empty()
            && self.harness.vision.is_some()
            && self.episode.assisted()
            && self.distrust_of_vision().await?.is_none())
    }

    /// Empty where the vision model gives no usable answer.
    pub(crate) async fn heads(
        &self,
        occasion: &str,
        picture: Encoded,
        speech: &[Speech],
    ) -> Result<Vec<Head>, Failure> {
        let question = prompts::render("heads", json!({ "lines": speech }));
        let answer =
            self.answer(&Purpose::of_turn(format!("faces in {occasion}")), &question, vec![picture]).await?;
        Ok(answer.ok().and_then(|answer| heads_in(&answer)).unwrap_or_default())
    }
}
