//! What a run takes from an earlier one: as its revision, or as another try at it.

use anyhow::Result;
use veduta_agent::Start;
use veduta_agent::builtin::by_hand;
use veduta_core::episode::Episode;
use veduta_core::event::{Event, Revision};
use veduta_core::evidence::{ImageId, Picture, PictureKind};
use veduta_core::settings::Settings;

use super::{Launcher, Order, Provenance};
use crate::wrong;

/// A run holds the pages of so many changes by hand before it, for an undo in words. Older ones are runs of their own.
const KEPT_BY_HAND: usize = 8;

/// Lets go of the pages that only older changes by hand delivered, so that a long sitting does not slow down.
fn forget_old_pages(events: &mut Vec<Event>, earlier: &Episode, revision: &mut Revision) {
    let old = revision.by_hand.iter().rev().skip(KEPT_BY_HAND);
    let old: Vec<ImageId> =
        old.filter_map(|step| revision.versions.get_mut(*step).map(std::mem::take)).flatten().collect();
    let is_needed = |image: &ImageId| {
        revision
            .versions
            .iter()
            .flatten()
            .chain(&revision.pictures)
            .any(|kept| earlier.parts(*kept).contains(image))
            || earlier.drafts.iter().any(|draft| draft.carrier == Some(*image))
    };
    events.retain(|event| !matches!(event, Event::Composed(page) if old.contains(&page.image) && !is_needed(&page.image)));
}

impl Launcher {
    /// The words that stand for a change by hand.
    pub(super) fn described(&self, order: &Order) -> Result<Option<String>> {
        let (Some(adjustment), Some(parent)) = (&order.adjustment, &order.revises) else { return Ok(None) };
        let look = [
            order.theme.map(|theme| format!("use the theme {theme}")),
            order.brand.as_ref().map(|_| "use another brand".to_owned()),
            order.sizes.first().map(|size| format!("change the size to {size}")),
        ];
        let parent = Episode::from_events(&self.store.events(parent)?);
        Ok(Some(by_hand::described(&parent, adjustment, look.into_iter().flatten().collect())))
    }

    /// The settings and the pictures that a run began with. The order is made to revise what that revised.
    pub(super) fn beginning_of(&self, run: &str, order: &mut Order) -> Result<(Settings, Vec<Picture>)> {
        let events = self.store.events(run)?;
        let Episode { settings, revision, .. } = Episode::from_events(&events);
        (order.revises, order.only) = revision.map_or((None, None), |own| (Some(own.parent), own.only));
        let own = events.iter().rposition(|event| matches!(event, Event::Revising(_))).unwrap_or(0);
        let inputs = events[own..].iter().filter_map(|event| match event {
            Event::PictureAdded(picture) if picture.kind == PictureKind::Input => Some(picture.clone()),
            _ => None,
        });
        Ok((settings, inputs.collect()))
    }

    pub(super) fn inherit(&self, parent: &str, order: &Order, start: &mut Start) -> Result<()> {
        let mut events: Vec<Event> = self.store.events(parent)?;
        let earlier = Episode::from_events(&events);
        let pictures =
            earlier.ending.as_ref().map(|ending| ending.images.clone()).filter(|images| !images.is_empty());
        let pictures = pictures.ok_or_else(|| {
            wrong(format!(
                "run {parent} has delivered no picture to revise; `veduta runs` lists the others, and `veduta resume {parent}` goes on with one that was stopped"
            ))
        })?;
        let slot_named = |name: &String| {
            let by_number = name
                .trim_end_matches(".png")
                .parse::<usize>()
                .ok()
                .and_then(|number| earlier.draft(*pictures.get(number.checked_sub(1)?)?));
            let slots: Vec<&str> = earlier.plan.iter().map(|slot| slot.id.as_str()).collect();
            let known = if slots.is_empty() {
                "it painted nothing, so leave --only out".into()
            } else {
                format!("its slots are {}", slots.join(", "))
            };
            let slot = earlier
                .slot(name)
                .map(|slot| slot.id.clone())
                .or(by_number.map(|draft| draft.job.slot.clone()));
            slot.ok_or_else(|| wrong(format!("run {parent} has no slot `{name}`; {known}")))
        };
        let only = order.only.as_ref().map(slot_named).transpose()?;
        let settings = &mut start.settings;
        if settings.size.is_none() {
            (settings.size, settings.more_sizes) =
                (earlier.settings.size, earlier.settings.more_sizes.clone());
        }
        // A theme that the follow-up names takes the place of an earlier option.
        let kept =
            earlier.settings.theme.filter(|_| veduta_reader::Demands::of(order.words()).theme.is_none());
        (settings.theme, settings.brand) =
            (settings.theme.or(kept), settings.brand.take().or(earlier.settings.brand.clone()));
        settings.formats.extend(&earlier.settings.formats);
        if order.region.is_some() || order.mask.is_some() {
            let base = only
                .as_ref()
                .and_then(|slot| {
                    let shows = |image: &ImageId| {
                        earlier
                            .parts(*image)
                            .into_iter()
                            .filter_map(|part| earlier.draft(part))
                            .any(|draft| draft.job.slot == *slot)
                    };
                    pictures.iter().copied().find(shows)
                })
                .or(pictures.first().copied().filter(|_| pictures.len() == 1));
            let base = base.ok_or_else(|| wrong("a region belongs to one picture; say which with --only"))?;
            settings.edit = Some(self.scope(order, earlier.evidence.picture(base).map_err(wrong)?)?);
        }
        start.inputs.retain(|input| !earlier.evidence.pictures.contains(input));
        let (earlier_requests, before) = (
            earlier.requests().into_iter().map(str::to_owned).collect::<Vec<_>>(),
            earlier.revision.as_ref(),
        );
        // A refresh leaves the versions before it with old data.
        let version = |step| {
            before
                .filter(|before| !before.is_refresh)
                .map_or(Vec::new(), |before| before.version(step).to_vec())
        };
        let Provenance { outside, setup, .. } = Provenance::of(&events);
        let has_author = (outside || setup.policy.is_some()) && !earlier.needs_no_policy();
        let (versions, is_authored) = (
            (0..earlier_requests.len() - 1).map(version).collect(),
            has_author || before.is_some_and(|before| before.is_authored),
        );
        let has_figures = !earlier.evidence.results.is_empty() && start.inputs.is_empty();
        let is_refresh = order.is_refresh
            || has_figures
                && earlier.drafts.iter().all(|draft| draft.page().is_some())
                && veduta_reader::edits::asks_refresh(order.words());
        let by_hand = before.iter().flat_map(|before| &before.by_hand).copied();
        let by_hand = by_hand.chain(order.adjustment.as_ref().map(|_| earlier_requests.len())).collect();
        let mut revision = Revision {
            adjustment: order.adjustment.clone().map(Box::new),
            by_hand,
            parent: parent.to_owned(),
            earlier_requests,
            pictures,
            plan: earlier.plan.clone(),
            only,
            versions,
            is_authored,
            is_refresh,
            missing: earlier.ending.iter().flat_map(|ending| ending.missing.clone()).collect(),
        };
        forget_old_pages(&mut events, &earlier, &mut revision);
        start.revises = Some((events, revision));
        Ok(())
    }
}
