//! The reader's own calls, for a policy whose page differs from its reading.

use veduta_core::action::{Call, Compose};
use veduta_core::episode::Episode;
use veduta_core::work::Carrier;
use veduta_reader::given;

use super::is_new;
use crate::Run;
use crate::brief::{KIND, ROWS};
use crate::builtin::from_tables;

/// Its latest page is not the one that the reader makes of the request, and it has been told so.
pub fn is_led(episode: &Episode) -> bool {
    let differs = |page: &Carrier| {
        page.brief.iter().any(|check| check.failed() && [ROWS, KIND].contains(&check.text.as_str()))
    };
    episode.assisted() && episode.own_carriers().last().is_some_and(differs)
}

/// The next call towards the reader's own page.
pub async fn as_read(run: &Run, now: &Episode) -> Option<Call> {
    if !is_led(now) {
        return None;
    }
    let call = match with_own_figures(now) {
        Some(page) => page.into(),
        None => {
            let (plan, seen) = (run.local_interpretation().await.ok()?.whole()?, run.seeing(now.clone()));
            from_tables::towards_page(&seen, plan).await.ok()?
        }
    };
    (call.tool != "finish" && is_new(now, &call)).then_some(call)
}

/// The reader's page for figures that the request itself gives.
pub fn with_own_figures(episode: &Episode) -> Option<Compose> {
    let given = given::read(episode.requests()[0])?.revised(&episode.requests()).ok()?;
    (episode.assisted() && given.gaps.is_empty() && !given.is_diagram())
        .then(|| given.pages.into_iter().next())?
}
