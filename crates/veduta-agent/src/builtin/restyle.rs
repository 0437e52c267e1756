//! A follow-up that changes only a page's look or wording. The stored page is composed again, and nothing is read anew.

use veduta_core::action::{Call, Compose, Finish};
use veduta_core::episode::Episode;

use super::{calls, follow_up};

/// The calls for the pages that were delivered, if the request is of this kind.
pub fn understand(episode: &Episode) -> Option<Vec<Compose>> {
    let delivered = episode
        .revision
        .as_ref()?
        .pictures
        .iter()
        .map(|image| episode.carrier(*image).filter(|carrier| carrier.page.code().is_none()));
    let before: Vec<Compose> = delivered.map(|carrier| Some(carrier?.page.call())).collect::<Option<_>>()?;
    let theme = veduta_reader::theme(&episode.request);
    let changed = |call: &Compose| {
        follow_up::reworded(&episode.request, Compose { theme: theme.or(call.theme), ..call.clone() })
    };
    let after: Vec<Compose> = before.iter().map(changed).collect();
    (!before.is_empty() && (theme.is_some() || after != before)).then_some(after)
}

pub fn next(episode: &Episode, pages: &[Compose]) -> Call {
    let images = episode.own_carriers().iter().map(|carrier| carrier.image).collect();
    // What the earlier run could not find or understand is still lacking.
    let missing = episode.revision.iter().flat_map(|revision| revision.missing.clone()).collect();
    pages
        .get(calls(episode, "compose"))
        .map_or_else(|| Finish { images, message: None, missing }.into(), |page| page.clone().into())
}
