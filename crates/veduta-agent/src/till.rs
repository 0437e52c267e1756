//! Every paid call goes through here: capped before, recorded before and after, and never made twice.

use std::sync::PoisonError;

use serde::Serialize;
use serde::de::DeserializeOwned;
use veduta_core::event::{Event, Halt};
use veduta_core::ledger::{Charge, Outcome, Role, Settlement, Spend};
use veduta_models::Error;
use veduta_models::chat::{Chat, Reply, Request};

use crate::{Failure, Run};

impl Run {
    /// Makes `call`, or gives what it gave before. The inner error is the provider's.
    pub(crate) async fn pay<T: Serialize + DeserializeOwned>(
        &self,
        mut charge: Charge,
        call: impl Future<Output = Result<(T, Spend), Error>>,
    ) -> Result<Result<T, Error>, Failure> {
        {
            let mut ledger = self.ledger.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(entry) = ledger.entry(&charge.key) {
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
            charge.estimate = charge.estimate.or(ledger.last_cost(charge.role));
            let (cap, committed) = (self.episode.settings.caps.cost, ledger.committed());
            // With no estimate, a call may go ahead only while something is left.
            if committed + charge.estimate.unwrap_or(1e-6) > cap + 1e-9 {
                return Err(Halt::CostCap(cap).into());
            }
            let charging = Event::Charging(charge.clone());
            self.write(std::slice::from_ref(&charging))?;
            ledger.apply(&charging);
        }
        let result = call.await;
        let outcome = match &result {
            Ok((answer, spend)) => {
                Outcome::Answered { result: serde_json::to_value(answer).unwrap_or_default(), spend: *spend }
            }
            Err(Error::Unknown(reason)) => Outcome::Unknown { reason: reason.clone() },
            Err(other) => Outcome::Failed { reason: other.to_string() },
        };
        let settled = Event::Settled(Settlement { key: charge.key, outcome });
        self.write(std::slice::from_ref(&settled))?;
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner).apply(&settled);
        Ok(result.map(|(answer, _)| answer))
    }

    pub(crate) fn charge(&self, role: Role, model: String, purpose: &str) -> Charge {
        // A model is probed, and finds an edit's place, once a run; every other call belongs to its turn.
        let is_once = ["probe: ", "locate in "].iter().any(|start| purpose.starts_with(start));
        let scope = if is_once { model.clone() } else { self.episode.turns.len().to_string() };
        Charge { key: format!("{scope}:{purpose}"), role, model, estimate: None }
    }

    pub(crate) async fn ask(
        &self,
        role: Role,
        model: &dyn Chat,
        purpose: &str,
        request: &Request,
    ) -> Result<Result<Reply, Error>, Failure> {
        self.pay(self.charge(role, model.name(), purpose), model.complete(request)).await
    }
}

pub(crate) fn halt_for(role: Role, error: Error) -> Halt {
    match error {
        Error::Refused(reason) => Halt::Refused(reason),
        Error::Unknown(reason) if role == Role::Painter => Halt::UnknownOutcome(reason),
        other => Halt::Infrastructure(other.to_string()),
    }
}
