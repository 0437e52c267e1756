//! Which draft is best, and whether another painting is worth its price.

use super::Episode;
use crate::evidence::ImageId;
use crate::work::{Check, Concern, Draft, Verdict};

/// Repairs allowed, and how many in a row may fail to help: for a last picture, and for one that others build on.
const LEAF: (usize, usize) = (3, 2);
const FOUNDATION: (usize, usize) = (5, 3);

#[derive(Debug, Clone, PartialEq)]
pub enum Advice {
    /// Nothing is painted yet.
    Paint,
    /// Nothing has failed on this draft.
    Accept(ImageId),
    /// Edit this draft, the cleanest so far.
    Repair(ImageId),
    /// Edits have not helped, or most of the picture is wrong: paint it anew.
    Redo(ImageId),
    /// Keep this draft with its faults, for the given reason.
    Settle(ImageId, &'static str),
}

impl Episode {
    /// A draft's verdicts, with any checkpoint that was planned after it as unchecked.
    pub fn checks_of(&self, draft: &Draft) -> Vec<Check> {
        let planned = self.slot(&draft.job.slot).into_iter().flat_map(|slot| &slot.checkpoints);
        let later = planned
            .filter(|text| !draft.is_retouch && !draft.checks.iter().any(|check| check.text == **text));
        let why =
            if self.assisted() { "planned after this draft was painted" } else { "bare mode checks nothing" };
        draft.checks.iter().cloned().chain(later.map(|text| Check::unchecked(None, text, why))).collect()
    }

    /// The drafts of a slot since it was last retouched.
    fn tries<'a>(&'a self, slot: &'a str) -> Vec<&'a Draft> {
        let mut drafts: Vec<&Draft> = self.drafts_of(slot).collect();
        drafts.split_off(drafts.iter().rposition(|draft| draft.is_retouch).map_or(0, |last| last + 1))
    }

    /// Lower is better. What a draft lacks outweighs any other fault: a page or a locked picture that another try
    /// has, then wording, then a checkpoint. One that was not confirmed counts as much as one that failed.
    fn faults(&self, draft: &Draft) -> [usize; 5] {
        let exact = |draft: &Draft| {
            usize::from(draft.job.overlay.is_some())
                + draft.stack.as_ref().map_or(0, |stack| stack.placed().count())
        };
        let most = self.tries(&draft.job.slot).into_iter().map(exact).max().unwrap_or(0);
        let (checks, planned) =
            (self.checks_of(draft), self.slot(&draft.job.slot).map_or(&[][..], |slot| &slot.checkpoints));
        let count = |is_counted: &dyn Fn(&Check) -> bool| {
            checks.iter().filter(|check| check.verdict != Verdict::Pass && is_counted(check)).count()
        };
        [
            most.saturating_sub(exact(draft)),
            count(&|check| check.concern == Some(Concern::Lost)),
            count(&|check| planned.contains(&check.text)),
            count(&|_| true),
            count(&Check::checker_failed),
        ]
    }

    /// The draft with the fewest faults. Of equals the accepted one, or else the earliest, which has the fewest edits.
    pub fn best<'a>(&'a self, slot: &'a str) -> Option<&'a Draft> {
        self.tries(slot)
            .into_iter()
            .min_by_key(|draft| (self.faults(draft), !self.is_accepted(draft.image)))
            .or_else(|| self.drafts_of(slot).last())
            .or_else(|| self.inherited_draft(slot))
    }

    /// `image`, or a draft of the same slot with fewer faults.
    pub fn or_better(&self, image: ImageId) -> ImageId {
        let better = |named: &Draft| {
            self.best(&named.job.slot)
                .filter(|best| {
                    !named.is_retouch && !best.is_retouch && self.faults(best) < self.faults(named)
                })
                .map(|best| best.image)
        };
        self.draft(image).and_then(better).unwrap_or(image)
    }

    pub fn advice(&self, slot: &str) -> Advice {
        let drafts = self.tries(slot);
        let Some(best) = self.best(slot).filter(|_| !drafts.is_empty()) else { return Advice::Paint };
        let failed = best.checks.iter().filter(|check| check.failed()).count();
        if let Some(repairs) = self.settings.repairs {
            return match (drafts.len() > repairs, failed) {
                (true, _) => Advice::Settle(best.image, "its repairs are used up"),
                (false, 0) => Advice::Redo(best.image),
                (false, _) => Advice::Repair(best.image),
            };
        }
        if failed == 0 {
            return Advice::Accept(best.image);
        }
        let built_on = self.plan.iter().any(|other| other.after.iter().any(|earlier| earlier == slot));
        let (repairs, patience) = if built_on { FOUNDATION } else { LEAF };
        let since_gain = drafts.iter().rev().take_while(|draft| draft.image != best.image).count();
        if best.checks.iter().all(|check| !check.failed() || check.concern == Some(Concern::Typeset)) {
            Advice::Settle(
                best.image,
                "what failed is typeset, so no painting can mend it, though another overlay can",
            )
        } else if drafts.len() > repairs {
            Advice::Settle(best.image, "its repairs are used up")
        } else if since_gain >= patience {
            Advice::Settle(best.image, "repairs have stopped helping")
        } else if self.spare_paints() == 0 {
            Advice::Settle(best.image, "no painting is left to spare")
        } else if since_gain > 0 || failed * 2 > best.checks.len() {
            Advice::Redo(best.image)
        } else {
            Advice::Repair(best.image)
        }
    }

    /// The paintings left once every slot has had its first.
    pub fn spare_paints(&self) -> usize {
        let unpainted = self.plan.iter().filter(|slot| self.best(&slot.id).is_none()).count();
        self.settings.caps.paints.saturating_sub(self.paints + unpainted)
    }
}
