//! Telling a client's retry, which must not be painted again, from a new request with the same words, which must.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use jiff::{SignedDuration, Timestamp};
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;
use veduta_store::Store;

use crate::launch::{Provenance, Ticket};

const REMEMBERED: usize = 2000;

/// How long after its client hung up a request may be taken over. Clients retry within seconds.
const RETRY_WITHIN: SignedDuration = SignedDuration::from_mins(5);
/// The client of a run that began longer ago has given up.
const LONGEST_RUN: SignedDuration = SignedDuration::from_hours(1);

/// The run that serves a request, once it has begun.
pub type Served = Arc<OnceCell<String>>;

struct Admitted {
    ticket: Ticket,
    run: Served,
    /// When its client hung up.
    since: Timestamp,
    client: Weak<Client>,
}

#[derive(Default)]
pub struct Retries(Arc<Mutex<VecDeque<Admitted>>>);

/// A client that waits for its answer.
pub struct Client {
    entries: Retries,
    pub run: Served,
}

impl Drop for Client {
    fn drop(&mut self) {
        let mut entries = self.entries.all();
        let own = entries.iter_mut().filter(|entry| Arc::ptr_eq(&entry.run, &self.run));
        own.for_each(|entry| entry.since = Timestamp::now());
    }
}

impl Admitted {
    fn is_stale(&self) -> bool {
        !self.ticket.is_keyed
            && self.client.strong_count() == 0
            && self.since + RETRY_WITHIN < Timestamp::now()
    }
}

impl Retries {
    /// What a client may still be retrying after a restart: runs under a key, and runs that were just cut off.
    pub fn recall(store: &Store) -> anyhow::Result<Self> {
        let unfinished = store.unfinished()?;
        let entry = |run: veduta_store::RunSummary| {
            let ticket = Provenance::of(store.first_event(&run.id).unwrap_or_default().as_slice()).ticket?;
            let is_recent = || {
                run.started.parse().is_ok_and(|started: Timestamp| started + LONGEST_RUN > Timestamp::now())
            };
            (ticket.is_keyed || unfinished.contains(&run.id) && is_recent()).then_some(())?;
            let since = Timestamp::now();
            Some(Admitted { ticket, run: Arc::new(run.id.into()), since, client: Weak::new() })
        };
        Ok(Self(Arc::new(Mutex::new(store.runs(REMEMBERED as u32)?.into_iter().filter_map(entry).collect()))))
    }

    fn all(&self) -> MutexGuard<'_, VecDeque<Admitted>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives a request the run of an earlier one with its key, or of a like one whose client hung up.
    pub fn admit(&self, ticket: Ticket, is_stored: impl Fn(&str) -> bool) -> Arc<Client> {
        let mut entries = self.all();
        entries.retain(|entry| !entry.is_stale());
        let is_retried = |entry: &Admitted| {
            entry.ticket.fingerprint == ticket.fingerprint
                && (ticket.is_keyed || entry.client.strong_count() == 0)
                && entry.run.get().is_none_or(|run| is_stored(run))
        };
        let earlier = entries.iter().position(is_retried).and_then(|at| entries.remove(at));
        let (run, since) = (earlier.map(|entry| entry.run).unwrap_or_default(), Timestamp::now());
        let client = Arc::new(Client { entries: Self(self.0.clone()), run: run.clone() });
        entries.truncate(REMEMBERED);
        entries.push_front(Admitted { ticket, run, since, client: Arc::downgrade(&client) });
        client
    }

    pub fn forget(&self, client: &Client) {
        self.all().retain(|entry| !Arc::ptr_eq(&entry.run, &client.run));
    }
}

/// The same for two requests only if all these parts of them are.
pub fn fingerprint<'a>(parts: impl Iterator<Item = &'a [u8]>) -> u64 {
    let digest = parts.fold(Sha256::new(), |hash, part| hash.chain_update(Sha256::digest(part))).finalize();
    digest.iter().take(8).fold(0, |number, byte| number << 8 | u64::from(*byte))
}
