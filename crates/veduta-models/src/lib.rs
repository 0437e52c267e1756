//! Clients for the models that Veduta works with: chat, for the policy, vision and judges, and painters.

pub mod chat;
pub mod encoder;
mod failure;
pub mod paint;
mod price;
mod spec;

use std::time::Duration;

pub use failure::Error;
pub use price::ASSUMED as ASSUMED_PRICES;
pub use spec::{Calls, Endpoint, Options, Provider, Spec};

pub type Result<T> = std::result::Result<T, Error>;

/// As the makers' own clients allow.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
