//! The tools, the loop that drives an episode, and the policies.

mod brief;
pub mod builtin;
pub mod check;
pub mod controls;
mod effects;
mod guidance;
mod harness;
mod holdings;
mod interpretation;
mod interview;
mod layers;
mod model_policy;
mod payments;
mod press;
pub mod prompts;
mod record;
mod run;
mod surface;
mod tools;
pub mod transcript;
mod words;

use async_trait::async_trait;
pub use brief::{is_of_claims, is_readers};
pub use harness::{Harness, Narrator, Vision};
pub use interpretation::library;
pub use model_policy::{ModelPolicy, PREVIEW_EDGE};
pub use press::{Press, Spot};
pub use record::Record;
pub use run::{Listener, Run, Start, Stop};
pub use surface::layout_name;
use veduta_core::event::{Halt, Move};

/// Who reads a run's opening and its observations.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// It needs instructions, examples and hints.
    Newcomer,
    /// It was trained on these tools.
    Learnt,
}

/// Whatever chooses the next call.
#[async_trait]
pub trait Policy: Send + Sync {
    /// None for code, which needs neither holdings nor hints.
    async fn audience(&self) -> Option<Audience> {
        None
    }

    async fn decide(&self, record: Record<'_>) -> Result<Move, Failure>;
}

/// What went wrong, by who can act on it.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The policy can mend it, and is told how.
    #[error("{0}")]
    Mistake(String),
    /// The run stops, and the user may resume it.
    #[error(transparent)]
    Halt(#[from] Halt),
    /// Nothing more can be recorded.
    #[error(transparent)]
    Store(#[from] veduta_store::Error),
}

impl From<String> for Failure {
    fn from(why: String) -> Self {
        Self::Mistake(why)
    }
}

impl From<veduta_typeset::Error> for Failure {
    fn from(error: veduta_typeset::Error) -> Self {
        match error {
            veduta_typeset::Error::Document(why) => Self::Mistake(why),
            other => Halt::Infrastructure(other.to_string()).into(),
        }
    }
}

/// Runs pixel work off the threads that wait on the network.
async fn in_background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work)
        .await
        .unwrap_or_else(|failure| std::panic::resume_unwind(failure.into_panic()))
}
