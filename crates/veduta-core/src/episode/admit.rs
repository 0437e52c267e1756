//! The protocol: which calls may run now, and what to tell the policy about those that may not.

use std::collections::HashSet;

use super::{Advice, Episode};
use crate::action::{Action, Call, Finish, Job, Paint, Placement, Retouch, Slot};
use crate::event::{Ending, Halt};
use crate::evidence::{ImageId, PictureKind};
use crate::layer::Change;
use crate::settings::{MAX_PICTURES, Region};
use crate::work::Verdict;

const MAX_BATCH: usize = 40;
const MAX_CHECKPOINTS: usize = 40;
const MAX_WORDING: usize = 200;
const MAX_REFERENCES: usize = 24;
pub const MAX_ARGUMENT_BYTES: usize = 256 * 1024;
/// The same call this many times, with nothing gained in between, ends the run.
const MAX_REPEATS: usize = 4;

pub fn too_long() -> String {
    format!("the arguments are over {} kB; send less", MAX_ARGUMENT_BYTES / 1024)
}

#[derive(Debug, Clone, PartialEq)]
pub enum Ruling {
    Run(Box<Action>),
    /// The policy's mistake, and how to mend it.
    Refuse(String),
    Halt(Halt),
}

impl Episode {
    /// Rules on the latest call.
    pub fn rule(&self) -> Ruling {
        let Some((latest, earlier)) = self.turns.split_last() else {
            return Ruling::Refuse("no call was made".into());
        };
        let call = &latest.played.call;
        let fruitless = earlier.iter().skip(self.resumed_at).rev().take_while(|turn| !turn.progressed);
        if fruitless.filter(|turn| turn.played.call == *call).count() + 1 >= MAX_REPEATS {
            let tool = if call.tool.is_empty() { "empty" } else { &call.tool };
            return Ruling::Halt(Halt::Repetition(tool.to_owned()));
        }
        match self.admit(call) {
            Err(why) => Ruling::Refuse(why),
            Ok(Action::Paint(_)) if self.paints >= self.settings.caps.paints => {
                Ruling::Halt(Halt::PaintCap(self.settings.caps.paints))
            }
            Ok(Action::Paint(_)) if self.settings.review => Ruling::Halt(Halt::Review),
            Ok(action) => Ruling::Run(Box::new(action)),
        }
    }

    /// The tools that can do anything in this run.
    pub fn tools(&self) -> Vec<&'static str> {
        crate::action::TOOLS.iter().copied().filter(|tool| self.offers(tool).is_ok()).collect()
    }

    fn offers(&self, tool: &str) -> Result<(), String> {
        match tool {
            _ if self.settings.withheld.iter().any(|withheld| withheld == tool) => {
                Err(format!("this run has no {tool}"))
            }
            "inspect" if !self.settings.has_vision => Err(
                "this run has no vision model (the user sets one with --vision); go by captions and origins"
                    .into(),
            ),
            "paint" | "reflect" if !self.settings.has_painter => Err(
                "this run has no painter (the user sets one with --painter); deliver a carrier from compose"
                    .into(),
            ),
            "retouch" if !self.assisted() => Err("nothing is composited in bare mode".into()),
            "retouch"
                if !self.settings.has_painter && self.inputs().is_empty() && self.revision.is_none() =>
            {
                Err("this run has no picture to retouch".into())
            }
            _ => Ok(()),
        }
    }

    /// The action that a call asks for, or why it may not run now.
    pub fn admit(&self, call: &Call) -> Result<Action, String> {
        if call.arguments.to_string().len() > MAX_ARGUMENT_BYTES {
            return Err(too_long());
        }
        let action = Action::parse(call)?;
        match &action {
            Action::SearchText(search) => texts("queries", &search.queries)?,
            Action::SearchImages(search) => texts("queries", &search.queries)?,
            Action::ReadPage(read) => {
                texts("source", &read.source)?;
                read.focus.first().map_or(Ok(()), |_| batch("focus", read.focus.len()))?;
            }
            Action::Query(_) | Action::Help(_) => {}
            Action::SearchByImage(search) => self.known(&[search.image])?,
            Action::Inspect(inspect) => {
                batch("images", inspect.images.len())?;
                self.known(&inspect.images)?;
            }
            Action::Compose(compose) => {
                let mut results = compose.parts().iter().filter_map(|part| part.data);
                results.try_for_each(|id| self.evidence.result(id).map(drop))?;
                compose.pictures().try_for_each(|image| self.may_build_on(image, None))?;
            }
            Action::Plan(plan) => self.admit_plan(&plan.slots)?,
            Action::Paint(paint) => self.offers("paint").and_then(|()| self.admit_paint(paint))?,
            Action::Retouch(retouch) => self.offers("retouch").and_then(|()| self.admit_retouch(retouch))?,
            Action::Reflect(reflect) => {
                batch("decisions", reflect.decisions.len())?;
                if let Some(wrong) =
                    reflect.decisions.iter().find(|decision| self.draft(decision.image).is_none())
                {
                    return Err(format!(
                        "{} is not a draft; reflect decides on pictures that paint returned",
                        wrong.image
                    ));
                }
            }
            Action::Finish(finish) => self.admit_finish(finish)?,
        }
        self.offers(&call.tool)?;
        Ok(action)
    }

    fn known(&self, images: &[ImageId]) -> Result<(), String> {
        images.iter().try_for_each(|image| self.evidence.picture(*image).map(drop))
    }

    pub fn may_build_on(&self, image: ImageId, slot: Option<&str>) -> Result<(), String> {
        self.evidence.picture(image)?;
        let Some(draft) = self.draft(image) else { return Ok(()) };
        let delivered = self.inherited_draft(&draft.job.slot).is_some_and(|earlier| earlier.image == image)
            || self
                .revision
                .iter()
                .flat_map(|revision| &revision.versions)
                .any(|version| version.contains(&image));
        if slot == Some(&draft.job.slot) || delivered || self.is_accepted(image) {
            return Ok(());
        }
        Err(format!(
            "{image} is a draft that has not been accepted; call reflect with decision \"accept\" before building on it"
        ))
    }

    fn admit_plan(&self, slots: &[Slot]) -> Result<(), String> {
        if slots.is_empty() || slots.len() > MAX_PICTURES {
            return Err(format!("a plan has 1 to {MAX_PICTURES} slots, not {}", slots.len()));
        }
        let mut ids = HashSet::new();
        for slot in slots {
            if slot.id.trim().is_empty() || !ids.insert(slot.id.as_str()) {
                return Err(format!(
                    "each slot needs an id of its own; `{}` is empty or used twice",
                    slot.id
                ));
            }
            slot.size.as_deref().map(str::parse::<crate::settings::Size>).transpose()?;
            let blank = slot.checkpoints.iter().any(|text| text.trim().is_empty());
            if blank || !(1..=MAX_CHECKPOINTS).contains(&slot.checkpoints.len()) {
                return Err(format!(
                    "slot `{}` needs 1 to {MAX_CHECKPOINTS} checkpoints, such as \"The fox is red\"",
                    slot.id
                ));
            }
        }
        let mut placed: HashSet<&str> = HashSet::new();
        while let Some(ready) = slots.iter().find(|slot| {
            !placed.contains(slot.id.as_str()) && slot.after.iter().all(|id| placed.contains(id.as_str()))
        }) {
            placed.insert(&ready.id);
        }
        if let Some(stuck) = slots.iter().find(|slot| !placed.contains(slot.id.as_str())) {
            return Err(
                match slots.iter().flat_map(|slot| &slot.after).find(|id| !ids.contains(id.as_str())) {
                    Some(unknown) => format!("`after` names `{unknown}`, which is not a slot of this plan"),
                    None => format!("slot `{}` waits on a cycle in `after`", stuck.id),
                },
            );
        }
        self.keeps_failed_checkpoints(slots)
    }

    fn keeps_failed_checkpoints(&self, slots: &[Slot]) -> Result<(), String> {
        for old in &self.plan {
            let new = slots.iter().find(|slot| slot.id == old.id);
            let failed =
                self.drafts_of(&old.id).flat_map(|draft| &draft.checks).filter(|check| check.failed());
            for check in failed.filter(|check| old.checkpoints.contains(&check.text)) {
                if !new.is_some_and(|slot| slot.checkpoints.contains(&check.text)) {
                    return Err(format!(
                        "\"{}\" has failed in slot `{}`, so the plan must keep both, word for word",
                        check.text, old.id
                    ));
                }
            }
        }
        Ok(())
    }

    fn admit_paint(&self, paint: &Paint) -> Result<(), String> {
        batch("jobs", paint.jobs.len())?;
        let left = self.settings.caps.paints.saturating_sub(self.paints);
        if left > 0 && paint.jobs.len() > left {
            return Err(format!("only {left} paintings are left under the cap; send fewer jobs"));
        }
        let mut slots = HashSet::new();
        for job in &paint.jobs {
            if !slots.insert(&job.slot) {
                return Err(format!("two jobs name slot `{}`; plan a slot for each picture", job.slot));
            }
            self.admit_job(job).map_err(|why| format!("slot `{}`: {why}", job.slot))?;
        }
        Ok(())
    }

    fn admit_job(&self, job: &Job) -> Result<(), String> {
        let slot = self
            .slot(&job.slot)
            .ok_or("it is not in the plan; call plan first, with this slot and its checkpoints")?;
        self.may_change(&job.slot)?;
        let retypesets = job.only_retypesets() && job.base.is_some_and(|base| self.draft(base).is_some());
        if (job.prompt.trim().is_empty() && !retypesets) || job.references.len() > MAX_REFERENCES {
            return Err(format!("a job needs a prompt, and takes at most {MAX_REFERENCES} references"));
        }
        if let Some(waiting) = slot.after.iter().find(|earlier| self.accepted(earlier).is_none()) {
            return Err(format!(
                "it comes after `{waiting}`, which has no accepted draft yet; paint that and accept it with reflect"
            ));
        }
        let used = job.references.iter().map(|reference| reference.image).chain(job.base);
        used.into_iter().try_for_each(|image| self.may_build_on(image, Some(&job.slot)))?;
        if let Some(overlay) = job.overlay {
            self.carrier(overlay)
                .ok_or_else(|| format!("overlay {overlay} is not a carrier; make one with compose"))?;
            if !self.assisted() {
                return Err("nothing is composited in bare mode; put the carrier among `references`".into());
            }
        }
        if let Some(region) = job.region {
            self.holds(job.base.ok_or("`region` needs `base`, the picture to edit")?, region)?;
        }
        self.admit_placements(&job.place)?;
        if let Some(number) = job.layer {
            let stack = self.stack_of(job.base.ok_or("`layer` needs `base`, the picture that has it")?);
            if !matches!(stack.layers[stack.position(number)?].change, Change::Painted { .. }) {
                return Err(format!("layer {number} was not painted, so it cannot be painted again"));
            }
        }
        if !self.assisted() && (!job.place.is_empty() || job.layer.is_some()) {
            return Err("nothing is composited in bare mode, so leave out `place` and `layer`".into());
        }
        match self.advice(&job.slot) {
            _ if !self.assisted() || retypesets => Ok(()),
            Advice::Settle(best, why) => Err(format!("{why}; accept {best} with reflect and go on")),
            Advice::Accept(best)
                if self
                    .draft(best)
                    .is_some_and(|d| self.checks_of(d).iter().all(|c| c.verdict == Verdict::Pass)) =>
            {
                Err(format!(
                    "{best} passes every checkpoint; accept it, or plan a checkpoint for what is still wrong"
                ))
            }
            _ => Ok(()),
        }
    }

    fn may_change(&self, slot: &str) -> Result<(), String> {
        let only = self.revision.as_ref().and_then(|revision| revision.only.as_ref());
        only.filter(|only| *only != slot)
            .map_or(Ok(()), |only| Err(format!("the user asked to change only `{only}`")))
    }

    fn holds(&self, image: ImageId, [x, y, width, height]: Region) -> Result<(), String> {
        let base = self.evidence.picture(image)?;
        if width == 0
            || height == 0
            || x.saturating_add(width) > base.width
            || y.saturating_add(height) > base.height
        {
            return Err(format!(
                "`region` is [x, y, width, height] and must lie inside the {}x{} base",
                base.width, base.height
            ));
        }
        Ok(())
    }

    fn admit_placements(&self, placements: &[Placement]) -> Result<(), String> {
        placements.first().map_or(Ok(()), |_| batch("place", placements.len()))?;
        placements.iter().try_for_each(|placement| self.may_build_on(placement.image, None))
    }

    fn admit_retouch(&self, retouch: &Retouch) -> Result<(), String> {
        let draft = self.draft(retouch.image);
        self.may_build_on(retouch.image, draft.map(|draft| draft.job.slot.as_str()))?;
        draft.map_or(Ok(()), |draft| self.may_change(&draft.job.slot))?;
        if self.carrier(retouch.image).is_some() {
            return Err(format!("{} is typeset; compose it again with the change", retouch.image));
        }
        retouch.data.map(|id| self.evidence.result(id)).transpose()?;
        self.admit_placements(&retouch.place)?;
        retouch
            .place
            .iter()
            .filter_map(|own| own.region)
            .try_for_each(|region| self.holds(retouch.image, region))?;
        retouch.replace.first().map_or(Ok(()), |_| batch("replace", retouch.replace.len()))?;
        if retouch
            .replace
            .iter()
            .any(|own| own.old.chars().count().max(own.new.chars().count()) > MAX_WORDING)
        {
            return Err(format!(
                "words to replace have at most {MAX_WORDING} characters; change one line at a time"
            ));
        }
        let stack = self.stack_of(retouch.image);
        for (numbers, stands, state) in
            [(&retouch.undo, true, "is undone already"), (&retouch.redo, false, "is not undone")]
        {
            for number in numbers {
                if stack.layers[stack.position(*number)?].stands() != stands {
                    return Err(format!("layer {number} {state}. {}", stack.listed()));
                }
            }
        }
        match retouch.overlay {
            Some(overlay) if self.carrier(overlay).is_none() => {
                Err(format!("overlay {overlay} is not a carrier; make one with compose"))
            }
            Some(_) if draft.is_none() => Err("an overlay goes on a draft's painting".into()),
            _ => Ok(()),
        }
    }

    fn admit_finish(&self, finish: &Finish) -> Result<(), String> {
        if finish.images.len() > MAX_PICTURES {
            return Err(format!("at most {MAX_PICTURES} pictures can be delivered"));
        }
        if finish.images.is_empty()
            && finish.message.as_deref().is_none_or(|message| message.trim().is_empty())
        {
            return Err("name the pictures to deliver, or give a message that says why there are none".into());
        }
        for &image in &finish.images {
            let kind = self.evidence.picture(image)?.kind;
            if self.assisted() && matches!(kind, PictureKind::Input | PictureKind::Found) {
                return Err(format!(
                    "{image} was not made in this run; deliver a carrier from compose or a draft from paint"
                ));
            }
        }
        Ok(())
    }

    /// What `finish` delivers: in assisted mode, a better draft of the same slot replaces the one named.
    pub fn ending_for(&self, finish: Finish) -> Ending {
        let mut images = finish.images;
        if self.assisted() {
            images.iter_mut().for_each(|image| *image = self.or_better(*image));
            let mut seen = HashSet::new();
            images.retain(|image| seen.insert(*image));
        }
        // Under `only`, the other pictures stay as and where they were, whatever the policy names.
        if let Some((revision, only)) =
            self.revision.as_ref().and_then(|revision| Some((revision, revision.only.as_ref()?)))
            && revision.pictures.iter().all(|old| self.draft(*old).is_some())
        {
            let is_ours = |image: &ImageId| self.draft(*image).is_some_and(|draft| draft.job.slot == *only);
            let new = images.iter().copied().find(is_ours).or(self.best(only).map(|draft| draft.image));
            images =
                revision.pictures.iter().map(|old| new.filter(|_| is_ours(old)).unwrap_or(*old)).collect();
        }
        Ending { images, message: finish.message, missing: finish.missing, halt: None }
    }
}

fn batch(name: &str, count: usize) -> Result<(), String> {
    if (1..=MAX_BATCH).contains(&count) {
        Ok(())
    } else {
        Err(format!("`{name}` takes 1 to {MAX_BATCH} entries, not {count}"))
    }
}

fn texts(name: &str, entries: &[String]) -> Result<(), String> {
    batch(name, entries.len())?;
    if entries.iter().any(|entry| entry.trim().is_empty() || entry.len() > 2000) {
        return Err(format!("each entry of `{name}` must hold 1 to 2,000 bytes of text"));
    }
    Ok(())
}
