//! Every paid call goes through here: capped before, recorded before and after, and never made twice.

use std::collections::HashSet;
use std::fmt::Display;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Notify;
use veduta_core::event::{Event, Halt};
use veduta_core::ledger::{Charge, Ledger, Outcome, Quote, Role, Settlement, Spend};
use veduta_models::Error;
use veduta_models::chat::{self, Chat, Reply, Request};

use crate::{Failure, Run};

/// What a paid call is for. One whose purpose is in the ledger is answered from there.
pub(crate) struct Purpose {
    name: String,
    outlives_turn: bool,
}

impl Purpose {
    pub fn of_turn(name: impl Into<String>) -> Self {
        Self { name: name.into(), outlives_turn: false }
    }

    /// Each model is asked once a run.
    pub fn of_run(name: impl Into<String>) -> Self {
        Self { name: name.into(), outlives_turn: true }
    }

    pub fn narrowed(&self, ending: impl Display) -> Self {
        Self { name: format!("{}{ending}", self.name), ..*self }
    }
}

/// A run's ledger, and the calls that this process has in flight.
pub(crate) struct Payments {
    accounts: Mutex<Accounts>,
    landed: Notify,
}

pub(crate) struct Accounts {
    pub ledger: Ledger,
    /// The model of each.
    in_flight: Vec<String>,
    /// The models that this process has called. A call that an earlier one lost is for `--repaint` to settle.
    called: HashSet<String>,
}

/// Wakes the calls that wait, however this one ends.
struct Flight<'a>(&'a Payments, String);

impl Drop for Flight<'_> {
    fn drop(&mut self) {
        let mut accounts = self.0.accounts();
        accounts.in_flight.iter().position(|model| *model == self.1).map(|at| accounts.in_flight.remove(at));
        self.0.landed.notify_waiters();
    }
}

impl Payments {
    pub fn new(ledger: Ledger) -> Self {
        Self {
            accounts: Mutex::new(Accounts { ledger, in_flight: Vec::new(), called: HashSet::new() }),
            landed: Notify::new(),
        }
    }

    pub fn accounts(&self) -> MutexGuard<'_, Accounts> {
        self.accounts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Run {
    /// Reserves the call's cost and records it. None if it must wait for another to land.
    fn reserve(&self, charge: &Charge, quote: Quote) -> Result<Option<Quote>, Failure> {
        let (mut accounts, cap) = (self.payments.accounts(), self.episode.settings.caps.cost);
        let (quote, left) =
            (accounts.ledger.corrected(&charge.model, quote), cap - accounts.ledger.committed());
        if quote.is_unproven && accounts.in_flight.contains(&charge.model) {
            return Ok(None);
        }
        // The first painting was lost, so the others would go just as blind.
        let was_lost =
            || accounts.ledger.calls_to(&charge.model).last().is_some_and(|entry| entry.is_in_doubt());
        if quote.is_unproven
            && charge.role == Role::Painter
            && accounts.called.contains(&charge.model)
            && was_lost()
        {
            return Err(Halt::Interrupted.into());
        }
        // A call that may turn out to have a price goes only while something is left.
        let fits = quote.most() <= left + 1e-9 && (left > 1e-9 || !quote.is_unproven);
        let quote = match quote.within(left) {
            _ if fits => quote,
            // What is in flight will most likely cost less than was reserved.
            _ if !accounts.in_flight.is_empty() => return Ok(None),
            shortened => shortened.ok_or(Halt::CostCap(cap))?,
        };
        let charging = Event::Charging(Charge { estimate: Some(quote.most()), ..charge.clone() });
        self.write(std::slice::from_ref(&charging))?;
        accounts.ledger.apply(&charging);
        accounts.in_flight.push(charge.model.clone());
        accounts.called.insert(charge.model.clone());
        Ok(Some(quote))
    }

    /// Makes `call` within what was reserved for it, or gives what it gave before. The inner error is the provider's.
    pub(crate) async fn pay<
        T: Serialize + DeserializeOwned,
        F: Future<Output = Result<(T, Spend), Error>>,
    >(
        &self,
        charge: Charge,
        quote: Quote,
        call: impl FnOnce(Quote) -> F,
    ) -> Result<Result<T, Error>, Failure> {
        if let Some(entry) = self.payments.accounts().ledger.entry(&charge.key) {
            if let Some(Outcome::Answered { result, .. }) = &entry.outcome
                && let Ok(answer) = T::deserialize(result)
            {
                return Ok(Ok(answer));
            }
            if charge.role == Role::Painter && entry.is_in_doubt() && !self.repaint {
                return Ok(Err(Error::Unknown(format!(
                    "the run stopped while {} was painting",
                    charge.model
                ))));
            }
        }
        let reserved = loop {
            let landed = self.payments.landed.notified();
            if let Some(reserved) = self.reserve(&charge, quote)? {
                break reserved;
            }
            tokio::select! {
                biased;
                () = self.stop.requested(), if charge.role == Role::Painter => return Err(Halt::Interrupted.into()),
                () = landed => {}
            }
        };
        let _flight = Flight(&self.payments, charge.model);
        let result = call(reserved).await;
        let outcome = match &result {
            Ok((answer, spend)) => {
                Outcome::Answered { result: serde_json::to_value(answer).unwrap_or_default(), spend: *spend }
            }
            Err(Error::Unknown(reason)) => Outcome::Unknown { reason: reason.clone() },
            Err(other) => Outcome::Failed { reason: other.to_string() },
        };
        let settled = Event::Settled(Settlement { key: charge.key, outcome });
        self.write(std::slice::from_ref(&settled))?;
        self.payments.accounts().ledger.apply(&settled);
        Ok(result.map(|(answer, _)| answer))
    }

    pub(crate) fn charge(&self, role: Role, model: String, purpose: &Purpose) -> Charge {
        let scope = if purpose.outlives_turn { model.clone() } else { self.episode.turns.len().to_string() };
        Charge { key: format!("{scope}:{}", purpose.name), role, model, estimate: None }
    }

    pub(crate) async fn ask(
        &self,
        role: Role,
        model: &dyn Chat,
        purpose: &Purpose,
        request: &Request,
    ) -> Result<Result<Reply, Error>, Failure> {
        let (quote, mut lost) = (model.quote(request), 0);
        // A lost answer may have been billed, so each attempt is a charge of its own.
        loop {
            let attempt = |reserved: Quote| {
                model.attempt(
                    request,
                    (reserved.reply_tokens < quote.reply_tokens).then_some(reserved.reply_tokens),
                )
            };
            let answer = self.pay(self.charge(role, model.name(), purpose), quote, attempt).await?;
            if !chat::asks_again(&answer, &mut lost).await {
                return Ok(answer);
            }
        }
    }
}

pub(crate) fn halt_for(role: Role, error: Error) -> Halt {
    match error {
        Error::Refused(reason) => Halt::Refused(reason),
        Error::Unknown(reason) if role == Role::Painter => Halt::UnknownOutcome(reason),
        other => Halt::Infrastructure(other.to_string()),
    }
}
