//! Claims that the gate refused, cited as their sources write them.

use itertools::Itertools;
use veduta_core::action::{Claim, Compose};
use veduta_core::episode::Episode;
use veduta_core::evidence::PassageId;
use veduta_core::gate::Gate;
use veduta_core::quantity::{self, Notation};

/// The same words or the same figure, in any passage that gives it for the subject.
fn recite(episode: &Episode, gate: &Gate, subject: &str, claim: &Claim) -> Option<Claim> {
    let value = claim.value.as_deref()?;
    let figure = quantity::find_all(value, Notation::DecimalPoint).into_iter().next().map(|own| own.quantity);
    let mut candidates = episode.evidence.passages.iter().enumerate().flat_map(|(at, passage)| {
        let alike = passage.fields.iter().flat_map(|field| {
            let found = quantity::find_all(&field.text, passage.notation).into_iter();
            let same = found.filter(|own| figure.as_ref().is_some_and(|figure| figure.rounds(own.quantity.value)));
            same.map(|own| &field.text[own.span]).collect_vec()
        });
        let cited = |value: &str| Claim {
            value: Some(value.to_owned()),
            source: Some(PassageId::from_index(at).to_string()),
            display: None,
            ..claim.clone()
        };
        std::iter::once(value).chain(alike).map(cited).collect_vec()
    });
    candidates.find(|own| gate.check(subject, own).is_ok())
}

/// None unless some claim was refused, and each that was can be mended.
pub fn recited(episode: &Episode, call: Compose) -> Option<Compose> {
    let (gate, mut mended) = (Gate::new(episode, call.items.iter().map(|item| item.subject.as_str())), call.clone());
    for item in &mut mended.items {
        for claim in item.facts.iter_mut().filter(|claim| gate.check(&item.subject, claim).is_err()) {
            *claim = recite(episode, &gate, &item.subject, claim)?;
        }
    }
    (mended != call).then_some(mended)
}
