//! What every front end shares: the store, a harness, and starting, revising and reopening runs on them.

mod assemble;
mod begin;
mod brand;
mod documents;
mod inherit;
mod jobs;
mod order;
mod upload;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
pub use assemble::open_library;
pub use brand::BrandFile;
pub use documents::Documents;
pub use jobs::{AT_ONCE, Full, Jobs, Place, deliver};
pub use order::Order;
use serde::{Deserialize, Serialize};
pub use upload::Upload;
use veduta_agent::builtin::Builtin;
use veduta_agent::{Harness, ModelPolicy, Policy, Run};
use veduta_core::episode::Episode;
use veduta_core::event::Event;
use veduta_models::chat::Chat;
use veduta_sources::library::Library;
use veduta_store::{Store, WorkLock};

use crate::config::{self, Setup};

pub struct Launcher {
    pub store: Arc<Store>,
    pub setup: Setup,
    pub harness: Arc<Harness>,
    pub libraries: Vec<Arc<Library>>,
    policy_model: Option<Arc<dyn Chat>>,
}

/// What a run's first event keeps, so that another process can take it up.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    pub setup: Setup,
    pub folder: Option<PathBuf>,
    /// An outside agent is the policy.
    pub outside: bool,
    /// A server started it, and takes it up again after a crash.
    pub served: bool,
    pub ticket: Option<Ticket>,
}

/// How the Images API knows a repeat of the request that started a run.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Ticket {
    pub fingerprint: u64,
    /// The client gave an idempotency key.
    pub is_keyed: bool,
}

impl Provenance {
    pub fn of(events: &[Event]) -> Self {
        match events.first() {
            Some(Event::Started { setup, .. }) => Self::deserialize(setup).unwrap_or_default(),
            _ => Self::default(),
        }
    }
}

/// A run that this process alone may drive.
pub struct OwnedRun {
    pub run: Run,
    lock: Arc<WorkLock>,
}

pub fn open_store() -> Result<Arc<Store>> {
    Ok(Arc::new(Store::open(&config::home()?)?))
}

impl Launcher {
    pub fn policy(&self, episode: &Episode) -> Box<dyn Policy> {
        match self.policy_model.as_ref().filter(|_| !episode.needs_no_policy()) {
            Some(model) => Box::new(ModelPolicy::new(model.clone())),
            None => Box::new(Builtin::default()),
        }
    }

    /// Brings the libraries up to date, and gives a mark of each that changes when any of its files does.
    pub fn refresh(&self) -> Result<Vec<[u8; 32]>> {
        Ok(self.libraries.iter().map(|library| library.refresh(&|_, _| ())).collect::<Result<_, _>>()?)
    }

    /// A request that forbids the web gets what `--no-web` gives, whatever the policy then tries.
    fn harness_for(&self, user_words: &str) -> Result<Arc<Harness>> {
        if !(self.setup.searches_web() && veduta_reader::Demands::of(user_words).forbids_web) {
            return Ok(self.harness.clone());
        }
        Ok(Self::new(self.store.clone(), Setup { web: Some(false), ..self.setup.clone() })?.harness)
    }

    pub fn reopen(&self, id: &str) -> Result<OwnedRun> {
        let lock = Arc::new(self.store.lock(id)?);
        let events = self.store.events(id)?;
        let harness = self.harness_for(&Episode::from_events(&events).user_words())?;
        Ok(OwnedRun { run: Run::open(id.to_owned(), harness, &events), lock })
    }
}

/// Without this, a closure that moves only `run` would let go of the lock.
impl Drop for OwnedRun {
    fn drop(&mut self) {}
}
