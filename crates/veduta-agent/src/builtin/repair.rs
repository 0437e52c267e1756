//! Plan, paint, check, repair: the loop for any set of slots.

use veduta_core::action::{Call, Choice, Decision, Job, Paint, Plan, Reference, Reflect, Slot};
use veduta_core::episode::{Advice, Episode};
use veduta_core::evidence::ImageId;
use veduta_core::work::Concern;

/// Leads what a second try adds to a prompt.
pub const SPECIAL_CARE: &str = "\nTake special care that: ";

fn defects(episode: &Episode, image: ImageId) -> Vec<String> {
    let failed = episode
        .draft(image)
        .into_iter()
        .flat_map(|draft| &draft.checks)
        .filter(|check| check.failed() && check.concern != Some(Concern::Typeset));
    failed
        .map(|check| {
            if check.detail.is_empty() {
                check.text.clone()
            } else {
                format!("{} (but now: {})", check.text, check.detail)
            }
        })
        .collect()
}

/// The job for a slot's next painting, if it is due one.
fn job_for(episode: &Episode, slot: &Slot, first: &Job, can_edit: bool) -> Option<Job> {
    let earlier = slot
        .after
        .iter()
        .map(|id| episode.accepted(id).map(|draft| Reference { image: draft.image, role: None }))
        .collect::<Option<Vec<_>>>()?;
    let first = Job { references: [first.references.clone(), earlier].concat(), ..first.clone() };
    match episode.advice(&slot.id) {
        Advice::Paint => Some(first),
        // An edit of the user's picture starts from that picture again, so that edits do not stack.
        Advice::Repair(best) if can_edit && first.base.is_none() && episode.settings.edit.is_none() => {
            let prompt = format!(
                "Keep this picture as it is, and mend only this: {}.",
                defects(episode, best).join("; ")
            );
            Some(Job { prompt, base: Some(best), ..first })
        }
        Advice::Repair(best) | Advice::Redo(best) => Some(Job {
            prompt: format!("{}{SPECIAL_CARE}{}.", first.prompt, defects(episode, best).join("; ")),
            ..first
        }),
        Advice::Accept(_) | Advice::Settle(..) => None,
    }
}

/// The pictures once every slot is settled, or else the call to make next. A job with no slot keeps an earlier run's picture.
pub fn next(episode: &Episode, slots: &[(Slot, Job)]) -> Result<Vec<ImageId>, Box<Call>> {
    let plan: Vec<Slot> = slots.iter().map(|(slot, _)| slot.clone()).collect();
    if episode.plan != plan {
        return Err(Box::new(Plan { slots: plan }.into()));
    }
    let decision = |slot: &Slot| {
        let latest = episode.drafts_of(&slot.id).last()?;
        let (image, decision) = match episode.advice(&slot.id) {
            Advice::Accept(best) | Advice::Settle(best, _) => {
                return (!episode.is_accepted(best)).then_some((best, Choice::Accept));
            }
            Advice::Repair(_) => (latest.image, Choice::Repair),
            Advice::Redo(_) | Advice::Paint => (latest.image, Choice::Redo),
        };
        (!episode.decisions.iter().any(|earlier| earlier.image == image)).then_some((image, decision))
    };
    let decisions: Vec<Decision> = plan
        .iter()
        .filter_map(decision)
        .map(|(image, decision)| Decision { image, decision, defects: defects(episode, image) })
        .collect();
    if !decisions.is_empty() {
        return Err(Box::new(Reflect { decisions }.into()));
    }
    let due = slots.iter().filter(|(_, job)| !job.slot.is_empty());
    let mut jobs: Vec<Job> =
        due.filter_map(|(slot, job)| job_for(episode, slot, job, episode.settings.painter_edits)).collect();
    // First drafts come before repairs, and repairs take only what the first drafts leave.
    let is_repair = |job: &Job| episode.drafts_of(&job.slot).next().is_some();
    jobs.sort_by_key(is_repair);
    let firsts = jobs.iter().filter(|job| !is_repair(job)).count();
    jobs.truncate(
        (firsts + episode.spare_paints())
            .min(episode.settings.caps.paints.saturating_sub(episode.paints))
            .max(1),
    );
    if !jobs.is_empty() {
        return Err(Box::new(Paint { jobs }.into()));
    }
    Ok(plan.iter().filter_map(|slot| episode.best(&slot.id)).map(|draft| draft.image).collect())
}
