//! One episode at work: the loop between the policy, the tools and the record.

use std::sync::Arc;

use serde_json::Value;
use tokio::sync::{OnceCell, watch};
use veduta_core::action::Action;
use veduta_core::episode::{Episode, Next, Ruling};
use veduta_core::event::{Event, Halt, Move, Observation, Revision};
use veduta_core::evidence::{Picture, ResultId};
use veduta_core::ledger::{Ledger, Usage};
use veduta_core::settings::{Caps, Settings};
use veduta_reader::Mentions;
use veduta_table::query::Answer;

use crate::interpretation::Interpretation;
use crate::interview::Answers;
use crate::payments::Payments;
use crate::words::Surveys;
use crate::{Audience, Failure, Harness, Policy, Record, brief, guidance, tools};

type Stored<T> = Result<T, veduta_store::Error>;

/// Hears each event once it is recorded.
pub type Listener = Arc<dyn Fn(&Event) + Send + Sync>;

/// Asks a run to stop. A painting under way is waited for, since it is already being paid for.
#[derive(Clone, Default)]
pub struct Stop(watch::Sender<bool>);

impl Stop {
    pub fn request(&self) {
        self.0.send_replace(true);
    }

    pub async fn requested(&self) {
        self.0.subscribe().wait_for(|requested| *requested).await.ok();
    }

    async fn or<T>(&self, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        tokio::select! {
            biased;
            () = self.requested() => Err(Halt::Interrupted.into()),
            result = work => result,
        }
    }
}

#[derive(Default)]
pub struct Start {
    pub request: String,
    pub settings: Settings,
    pub setup: Value,
    pub inputs: Vec<Picture>,
    /// The events of a finished run that this one changes, and how.
    pub revises: Option<(Vec<Event>, Revision)>,
}

pub struct Run {
    pub id: String,
    pub harness: Arc<Harness>,
    pub episode: Episode,
    pub stop: Stop,
    pub listener: Option<Listener>,
    /// The user has agreed to pay again for a painting whose outcome is unknown.
    pub repaint: bool,
    pub(crate) payments: Payments,
    /// Why the vision model's word does not count, once it has been probed.
    pub(crate) distrust: OnceCell<Option<String>>,
    /// Of the library, and of the web.
    pub(crate) interpretations: (OnceCell<Arc<Interpretation>>, OnceCell<Arc<Interpretation>>),
    pub(crate) mentions: OnceCell<Mentions>,
    pub(crate) answers: Answers,
    pub(crate) surveys: Surveys,
}

impl Run {
    pub fn start(id: String, harness: Arc<Harness>, start: Start) -> Stored<Self> {
        let earlier = start.revises.iter().flat_map(|(_, revision)| &revision.earlier_requests);
        let is_new = !start.revises.as_ref().is_some_and(|(_, revision)| revision.is_refresh);
        let requests: Vec<&str> =
            earlier.chain(is_new.then_some(&start.request)).map(String::as_str).collect();
        let by_hand = start.revises.as_ref().map_or(&[][..], |(_, revision)| &revision.by_hand);
        let settings = brief::stated(harness.equip(start.settings), &requests, by_hand);
        let mut events = vec![Event::Started { request: start.request, settings, setup: start.setup }];
        if let Some((earlier, revision)) = start.revises {
            events.extend(earlier.into_iter().filter(Event::is_inherited));
            events.push(Event::Revising(revision));
        }
        events.extend(start.inputs.into_iter().map(Event::PictureAdded));
        harness.archive.append(&id, &events)?;
        Ok(Self::open(id, harness, &events))
    }

    pub fn open(id: String, harness: Arc<Harness>, events: &[Event]) -> Self {
        let (episode, payments) = (Episode::from_events(events), Payments::new(Ledger::from_events(events)));
        Self {
            id,
            harness,
            episode,
            payments,
            stop: Stop::default(),
            listener: None,
            repaint: false,
            distrust: OnceCell::new(),
            interpretations: Default::default(),
            mentions: OnceCell::new(),
            answers: Answers::default(),
            surveys: Surveys::default(),
        }
    }

    /// A run for reading only, as this one will be once its call is recorded.
    pub(crate) fn seeing(&self, episode: Episode) -> Self {
        Self {
            episode,
            interpretations: self.interpretations.clone(),
            ..Self::open(self.id.clone(), self.harness.clone(), &[])
        }
    }

    pub fn usage(&self) -> Usage {
        self.payments.accounts().ledger.usage(self.episode.turns.len())
    }

    /// All the rows of a result.
    pub(crate) fn rows_of(&self, id: ResultId) -> Result<Answer, Failure> {
        self.harness.rows_of(&self.episode, id)
    }

    pub(crate) fn write(&self, events: &[Event]) -> Stored<()> {
        self.harness.archive.append(&self.id, events)?;
        self.listener.iter().for_each(|listener| events.iter().for_each(|event| listener(event)));
        Ok(())
    }

    fn record(&mut self, events: &[Event]) -> Stored<()> {
        self.write(events)?;
        events.iter().for_each(|event| self.episode.apply(event));
        Ok(())
    }

    /// A model's signed reasoning holds only under the opening that it saw.
    pub(crate) fn has_replies(&self) -> bool {
        self.episode.turns.iter().any(|turn| turn.played.reply.is_some())
    }

    /// Its calls so far come from a model's answers to closed questions.
    pub(crate) fn is_interviewed(&self) -> bool {
        self.answers.count() > 0 && !self.has_replies()
    }

    fn halt(&mut self, halt: Halt) -> Stored<()> {
        self.record(&[self.episode.halted(halt)])
    }

    /// Lifts a halt. A painting in doubt stays halted unless `repaint` is set.
    pub fn resume(&mut self, caps: Caps, approved: bool) -> Stored<()> {
        let settings = self.harness.equip(self.episode.settings.clone());
        match self.episode.ending.as_ref().map(|ending| &ending.halt) {
            Some(None) => Ok(()),
            Some(Some(Halt::UnknownOutcome(_))) if !self.repaint => Ok(()),
            _ => self.record(&[Event::Resumed {
                settings: Settings { caps, review: settings.review && !approved, ..settings },
            }]),
        }
    }

    /// Records what the sources hold, for a policy that reads the opening.
    pub async fn brief(&mut self, audience: Audience) -> Stored<()> {
        match Box::pin(self.holdings(audience)).await {
            Ok(holdings) => self.record(&[Event::Briefed(holdings)]),
            Err(halt) => self.halt(halt),
        }
    }

    /// Lets `policy` play until the run ends or halts.
    pub async fn drive(&mut self, policy: &dyn Policy) -> Stored<()> {
        loop {
            match self.episode.next() {
                Next::Done => return Ok(()),
                Next::Halt(halt) => self.halt(halt)?,
                Next::RunTool => self.run_tool().await?,
                Next::AskPolicy
                    if self.episode.holdings.is_none()
                        && !self.has_replies()
                        && let Some(audience) = policy.audience().await =>
                {
                    self.brief(audience).await?
                }
                Next::AskPolicy => {
                    match self.stop.or(policy.decide(Record { episode: &self.episode, run: self })).await {
                        Ok(played) => self.record(&[Event::Called(played)])?,
                        Err(Failure::Halt(halt)) => self.halt(halt)?,
                        Err(Failure::Mistake(why)) => self.halt(Halt::Infrastructure(why))?,
                        Err(Failure::Store(error)) => return Err(error),
                    }
                }
            }
        }
    }

    /// One turn by a policy outside the harness.
    pub async fn play(&mut self, played: Move) -> Stored<Observation> {
        let cut_short = self.episode.next() == Next::RunTool;
        if cut_short {
            self.run_tool().await?;
        }
        let is_repeat =
            cut_short && self.episode.turns.last().is_some_and(|turn| turn.played.call == played.call);
        if self.episode.next() == Next::Done && !is_repeat {
            return Ok(Observation::refusal("this run has ended"));
        }
        if self.episode.next() == Next::AskPolicy && !is_repeat {
            self.record(&[Event::Called(played)])?;
            self.run_tool().await?;
        }
        if let Next::Halt(halt) = self.episode.next() {
            self.halt(halt)?;
        }
        let mut observation =
            self.episode.turns.last().and_then(|turn| turn.observation.clone()).unwrap_or_default();
        if let Some(halt) = self.episode.ending.as_ref().and_then(|ending| ending.halt.as_ref()) {
            observation.text =
                format!("{}\nThe run has stopped: {halt}.", observation.text).trim().to_owned();
        }
        Ok(observation)
    }

    async fn run_tool(&mut self) -> Stored<()> {
        let result = match self.episode.rule() {
            Ruling::Halt(halt) => Err(halt.into()),
            Ruling::Refuse(why) => Err(Failure::Mistake(why)),
            Ruling::Run(action)
                if matches!(*action, Action::Paint(_) | Action::Retouch(_)) && !*self.stop.0.borrow() =>
            {
                Box::pin(tools::run(self, *action)).await
            }
            Ruling::Run(action) => self.stop.or(Box::pin(tools::run(self, *action))).await,
        };
        match result {
            Ok(effects) => {
                let (mut events, halt) = (effects.events, effects.halt);
                // An ending comes last, so that a reader may stop at it.
                let position = events.len() - usize::from(matches!(events.last(), Some(Event::Ended(_))));
                events.insert(position, Event::Observed(effects.observation));
                if let Some(halt) = halt {
                    let mut after = self.episode.clone();
                    events.iter().for_each(|event| after.apply(event));
                    events.push(after.halted(halt));
                }
                self.record(&events)
            }
            Err(Failure::Mistake(why)) if self.episode.is_guided() => {
                let refusal = Box::pin(guidance::refusal(self, why)).await;
                self.record(&[Event::Observed(refusal)])
            }
            Err(Failure::Mistake(why)) => self.record(&[Event::Observed(Observation::refusal(why))]),
            Err(Failure::Halt(halt)) => self.halt(halt),
            Err(Failure::Store(error)) => Err(error),
        }
    }
}
