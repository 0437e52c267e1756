//! The episode machine: a fold over events, and the rules for what may happen next.

mod admit;
mod budget;

pub use admit::{MAX_ARGUMENT_BYTES, Ruling, too_long};
pub use budget::Advice;

use crate::action::{Choice, Decision, Slot};
use crate::event::{Ending, Event, Halt, Move, Observation, Revision};
use crate::evidence::{Evidence, ImageId, PictureKind};
use crate::holdings::Holdings;
use crate::settings::{Mode, Settings};
use crate::text::Language;
use crate::work::{Carrier, Comic, Draft, Resized};
use itertools::Itertools;

#[derive(Debug, Clone, PartialEq)]
pub struct Turn {
    pub played: Move,
    /// Absent while the tool runs.
    pub observation: Option<Observation>,
    /// It added evidence, a picture, a plan or a decision.
    pub progressed: bool,
}

/// What the driver does next.
#[derive(Debug, Clone, PartialEq)]
pub enum Next {
    AskPolicy,
    /// A call is recorded and has no observation yet.
    RunTool,
    Halt(Halt),
    Done,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Episode {
    pub request: String,
    pub settings: Settings,
    pub revision: Option<Revision>,
    pub holdings: Option<Holdings>,
    pub evidence: Evidence,
    pub turns: Vec<Turn>,
    pub plan: Vec<Slot>,
    pub carriers: Vec<Carrier>,
    pub drafts: Vec<Draft>,
    pub decisions: Vec<Decision>,
    pub resized: Vec<Resized>,
    pub comic: Option<Comic>,
    pub paints: usize,
    pub ending: Option<Ending>,
    /// How many of `drafts`, and of `carriers`, came from the run that this one revises.
    inherited: (usize, usize),
    /// The number of turns when a halt was last lifted. Repeats are counted from there.
    resumed_at: usize,
}

impl Episode {
    pub fn from_events<'a>(events: impl IntoIterator<Item = &'a Event>) -> Self {
        let mut episode = Self::default();
        events.into_iter().for_each(|event| episode.apply(event));
        episode
    }

    pub fn apply(&mut self, event: &Event) {
        let mut progressed = true;
        match event {
            Event::PassageFound(passage) => self.evidence.passages.push(passage.clone()),
            Event::Queried(result) => self.evidence.results.push(result.clone()),
            Event::PictureAdded(picture) => self.evidence.pictures.push(picture.clone()),
            Event::Inspected(inspection) => self.evidence.inspections.push(inspection.clone()),
            Event::Composed(carrier) => self.carriers.push((**carrier).clone()),
            Event::Drafted(draft) => self.drafts.push((**draft).clone()),
            Event::Resized(resized) => self.resized.push(resized.clone()),
            Event::Assembled(comic) => self.comic = Some(comic.clone()),
            Event::Planned { slots } => {
                progressed = std::mem::replace(&mut self.plan, slots.clone()) != *slots
            }
            Event::Reflected(decision) => {
                progressed = !self.decisions.contains(decision);
                self.decisions.push(decision.clone());
            }
            other => return self.apply_control(other),
        }
        if let Some(turn) = self.turns.last_mut() {
            turn.progressed |= progressed;
        }
    }

    fn apply_control(&mut self, event: &Event) {
        match event {
            Event::Started { request, settings, .. } => {
                (self.request, self.settings) = (request.clone(), settings.clone())
            }
            Event::Revising(revision) => {
                self.revision = Some(revision.clone());
                self.inherited = (self.drafts.len(), self.carriers.len());
            }
            Event::Briefed(holdings) => self.holdings = Some(holdings.clone()),
            Event::Called(played) => {
                self.turns.push(Turn { played: played.clone(), observation: None, progressed: false })
            }
            Event::Observed(observation) => {
                if let Some(turn) = self.turns.last_mut() {
                    turn.observation = Some(observation.clone());
                }
            }
            Event::PaintAttempted { .. } => self.paints += 1,
            Event::Ended(ending) => self.ending = Some(ending.clone()),
            Event::Resumed { settings } => {
                self.ending = None;
                self.settings = settings.clone();
                self.resumed_at = self.turns.len();
            }
            _ => {}
        }
    }

    pub fn next(&self) -> Next {
        if self.ending.is_some() {
            Next::Done
        } else if self.turns.last().is_some_and(|turn| turn.observation.is_none()) {
            Next::RunTool
        } else if self.turns.len() >= self.settings.caps.turns {
            Next::Halt(Halt::TurnCap(self.settings.caps.turns))
        } else {
            Next::AskPolicy
        }
    }

    pub fn assisted(&self) -> bool {
        self.settings.mode == Mode::Assisted
    }

    pub fn language(&self) -> Language {
        Language::of(
            self.revision
                .as_ref()
                .and_then(|revision| revision.earlier_requests.first())
                .unwrap_or(&self.request),
        )
    }

    /// The first request, and each follow-up.
    pub fn requests(&self) -> Vec<&str> {
        let earlier = self.revision.iter().flat_map(|revision| &revision.earlier_requests);
        earlier.chain(Some(&self.request).filter(|_| !self.is_refresh())).map(String::as_str).collect()
    }

    pub fn is_refresh(&self) -> bool {
        self.revision.as_ref().is_some_and(|revision| revision.is_refresh)
    }

    /// All of the user's own words, earlier requests included.
    pub fn user_words(&self) -> String {
        self.requests().join("\n")
    }

    pub fn inputs(&self) -> Vec<ImageId> {
        self.evidence
            .pictures_with_ids()
            .filter(|(_, picture)| picture.kind == PictureKind::Input)
            .map(|(id, _)| id)
            .collect()
    }

    /// The picture that an edit starts from.
    pub fn edited(&self) -> Option<ImageId> {
        let first = self
            .revision
            .as_ref()
            .map_or_else(|| self.inputs(), |revision| revision.pictures.clone())
            .first()
            .copied();
        first.filter(|_| self.settings.edit.is_some())
    }

    pub fn slot(&self, id: &str) -> Option<&Slot> {
        self.plan.iter().find(|slot| slot.id == id)
    }

    pub fn carrier(&self, image: ImageId) -> Option<&Carrier> {
        self.carriers.iter().rfind(|carrier| carrier.image == image)
    }

    pub fn draft(&self, image: ImageId) -> Option<&Draft> {
        self.drafts.iter().find(|draft| draft.image == image)
    }

    /// The page that a picture is, or that is set over it.
    pub fn page_of(&self, image: ImageId) -> Option<&Carrier> {
        self.carrier(self.draft(image).map_or(Some(image), Draft::page)?)
    }

    /// The drafts that this run painted for a slot, oldest first.
    pub fn drafts_of<'a>(&'a self, slot: &'a str) -> impl Iterator<Item = &'a Draft> {
        self.drafts[self.inherited.0..].iter().filter(move |draft| draft.job.slot == slot)
    }

    /// Whether this run made a draft, and not the one that it revises.
    pub fn is_own(&self, draft: &Draft) -> bool {
        self.drafts[self.inherited.0..].iter().any(|own| own.image == draft.image)
    }

    /// The carriers that this run composed, oldest first.
    pub fn own_carriers(&self) -> &[Carrier] {
        &self.carriers[self.inherited.1..]
    }

    /// The draft of a slot that the revised run delivered, by itself or inside a carrier.
    pub fn inherited_draft(&self, slot: &str) -> Option<&Draft> {
        let delivered = self.revision.as_ref()?.pictures.iter().flat_map(|&image| self.parts(image));
        let of_slot = |draft: &&Draft| draft.job.slot == slot;
        let inherited = &self.drafts[..self.inherited.0];
        let accepted = || inherited.iter().filter(of_slot).rfind(|draft| self.is_accepted(draft.image));
        delivered.filter_map(|image| self.draft(image)).find(of_slot).or_else(accepted)
    }

    /// A picture, the carrier that it shows, and the pictures inside that carrier.
    pub fn parts(&self, image: ImageId) -> Vec<ImageId> {
        let inside = match (self.draft(image), self.carrier(image)) {
            (Some(draft), _) => draft.carrier.into_iter().collect(),
            (None, Some(carrier)) => carrier.shows.clone(),
            (None, None) => Vec::new(),
        };
        std::iter::once(image).chain(inside.into_iter().flat_map(|part| self.parts(part))).collect()
    }

    /// A retouch needs no decision, since trying again would give the same.
    pub fn is_accepted(&self, image: ImageId) -> bool {
        match self.decisions.iter().rfind(|decision| decision.image == image) {
            Some(latest) => latest.decision == Choice::Accept,
            None => self.draft(image).is_some_and(|draft| draft.is_retouch),
        }
    }

    /// The picture that later slots build on.
    pub fn accepted<'a>(&'a self, slot: &'a str) -> Option<&'a Draft> {
        match self.drafts_of(slot).next() {
            Some(_) => self.drafts_of(slot).filter(|draft| self.is_accepted(draft.image)).last(),
            None => self.inherited_draft(slot),
        }
    }

    /// The checks that the policy was told a carrier fails.
    pub fn faults_of(&self, carrier: &Carrier) -> usize {
        let told = carrier.checks.iter().chain(carrier.brief.iter().filter(|_| self.assisted()));
        told.filter(|check| check.failed()).count() + carrier.missing.len()
    }

    /// The one with the fewest faults, and of equals the latest. One that shows another is built on it, and no rival.
    fn best_carrier(&self) -> Option<&Carrier> {
        let own = self.own_carriers();
        let latest = own.last()?;
        let is_rival = |other: &&Carrier| self.drafts.is_empty() && !latest.shows.contains(&other.image);
        own.iter().rev().filter(is_rival).min_by_key(|carrier| self.faults_of(carrier)).or(Some(latest))
    }

    /// How many turns in a row have been refused, have repeated a query, or have composed a page no better than an earlier one.
    pub fn turns_without_gain(&self) -> usize {
        let (mut fewest, mut count) = (usize::MAX, 0);
        for turn in self.turns.iter().skip(self.resumed_at) {
            let Some(seen) = &turn.observation else { continue };
            let page = seen.pictures.last().filter(|_| turn.played.call.tool == "compose");
            match page.and_then(|image| self.carrier(*image)).map(|carrier| self.faults_of(carrier)) {
                Some(faults) if faults == 0 || faults < fewest => (fewest, count) = (faults.min(fewest), 0),
                Some(_) => count += 1,
                None if !seen.ok && !seen.outage => count += 1,
                None if !turn.progressed && !seen.results.is_empty() => count += 1,
                // Querying again is only as good as the page that follows.
                None if turn.progressed && (fewest == usize::MAX || seen.results.is_empty()) => count = 0,
                None => {}
            }
        }
        count
    }

    /// What a run that stops now delivers: each slot's best draft, or else its best carrier.
    pub fn best_so_far(&self) -> Vec<ImageId> {
        let retouched = self.drafts[self.inherited.0..]
            .iter()
            .filter(|draft| draft.is_retouch)
            .map(|draft| &draft.job.slot);
        let inherited = self
            .revision
            .iter()
            .flat_map(|revision| &revision.pictures)
            .filter_map(|image| self.draft(*image));
        let unplanned =
            inherited.map(|draft| &draft.job.slot).chain(retouched).filter(|_| self.plan.is_empty());
        let slots = self.plan.iter().map(|slot| &slot.id).chain(unplanned).unique().collect_vec();
        let drafts: Vec<ImageId> =
            slots.into_iter().filter_map(|slot| self.best(slot)).map(|draft| draft.image).collect();
        let Some(carrier) = self.best_carrier() else {
            let unchanged = self.revision.as_ref().filter(|_| self.drafts.len() == self.inherited.0);
            return unchanged.map_or(drafts, |revision| revision.pictures.clone());
        };
        if drafts.iter().all(|draft| carrier.shows.contains(draft)) { vec![carrier.image] } else { drafts }
    }

    pub fn halted(&self, halt: Halt) -> Event {
        Event::Ended(Ending { images: self.best_so_far(), halt: Some(halt), ..Ending::default() })
    }
}
