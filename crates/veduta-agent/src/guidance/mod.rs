//! Calls to offer a policy that reads: the nearest valid one after a refusal, and the usual next one otherwise.

mod as_read;
pub mod asked;
mod doubts;
mod facts;
mod refusals;
mod steps;

use veduta_core::action::Call;
use veduta_core::episode::Episode;

pub use self::as_read::is_led;
pub use self::facts::recite;
pub use self::refusals::refusal;
pub use self::steps::after;
use crate::surface::written;

fn is_new(episode: &Episode, call: &Call) -> bool {
    let call = written(call);
    episode.turns.iter().all(|turn| written(&turn.played.call) != call)
}
