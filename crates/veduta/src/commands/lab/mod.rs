//! `tasks`, `rollout`, `score`, `export` and `bench`.

mod bench;
pub mod libraries;
pub mod options;
mod rollouts;
mod tasks;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use libraries::Libraries;
use options::{Command, Judging, Play};
use veduta_lab::env::{Conditions, Environment};
use veduta_lab::expert::Habit;
use veduta_lab::judge::{self, Judge};
use veduta_lab::rollout::{Player, Rollout};

use crate::cli::{SetupFlags, named};
use crate::config::Setup;
use crate::launch::{Launcher, open_store};
use crate::wrong;

pub async fn run(command: Command) -> Result<ExitCode> {
    let _work = (!matches!(command, Command::Export(_)))
        .then(|| anyhow::Ok(open_store()?.lock_other_work()?))
        .transpose()?;
    match command {
        Command::Tasks(options) => tasks::tasks(options).await?,
        Command::Rollout(options) => return rollouts::rollout(options).await,
        Command::Score(options) => return rollouts::score(options).await,
        Command::Export(options) => rollouts::export(&options)?,
        Command::Bench(options) => bench::bench(options).await?,
    }
    Ok(ExitCode::SUCCESS)
}

fn warn_of_judge(why: &veduta_models::Error) {
    static TOLD: std::sync::Once = std::sync::Once::new();
    TOLD.call_once(|| crate::output::terminal::notice(format!("warning: the judge failed: {why}")));
}

pub fn judge(setup: &Setup, named: Option<&String>) -> Result<Arc<dyn Judge>> {
    Ok(match setup.chat("judge", named.or(setup.judge.as_ref()).filter(|spec| *spec != "exact"))? {
        Some(model) => Arc::new(judge::Model::new(model, warn_of_judge)),
        None => Arc::new(judge::Exact),
    })
}

impl Play {
    /// The settings, and the rollout that they describe. With no policy named, `usual` plays.
    fn rollout(&self, usual: &str) -> Result<(Setup, Rollout)> {
        let is_scripted = |name: &String| name == "expert" || name == "direct" || name.starts_with("cheat:");
        let setup = Setup::load(
            &*open_store()?,
            &SetupFlags {
                policy: self
                    .setup
                    .policy
                    .clone()
                    .map(|name| if is_scripted(&name) { "none".into() } else { name }),
                ..self.setup.clone()
            },
        )?;
        let player = match (
            self.setup.policy.as_deref().or(setup.policy.as_deref()).unwrap_or(usual),
            setup.chat("policy", setup.policy.as_ref())?,
        ) {
            (_, Some(model)) if self.compact => Player::Compact(model),
            (_, Some(model)) => Player::Model(model),
            ("expert", _) => Player::Expert { habit: Habit::Honest, slips: self.slips },
            ("direct", _) => Player::Direct,
            (name, _) => match name.strip_prefix("cheat:") {
                Some(cheat) => Player::Expert {
                    habit: named(cheat).map_err(|why| wrong(format!("--policy: {why}")))?,
                    slips: 0.0,
                },
                None => Player::Builtin,
            },
        };
        let Judging { judge: given, reward, weights } = &self.judging;
        // A judge that is only in the config must not turn a free simulation into paid calls.
        let judged_by = given
            .as_ref()
            .or(setup.judge.as_ref().filter(|_| usual != "expert"))
            .cloned()
            .unwrap_or_else(|| "exact".to_owned());
        let conditions = Conditions {
            seed: self.seed,
            mode: self.mode,
            noise: self.noise.unwrap_or_default(),
            pixels: self.pixels || judged_by != "exact",
            placeholder: self.placeholder,
            withheld: self.without.clone(),
            learnt: self.learnt,
            independent_seeds: self.independent_seeds,
            max_turns: setup.caps().turns,
            paints_each: setup.max_paints.unwrap_or(Conditions::default().paints_each),
            max_cost: setup.caps().cost,
            ..Conditions::default()
        };

        if self.slips > 0.0 && !matches!(player, Player::Expert { habit: Habit::Honest, .. }) {
            return Err(wrong("--slips does nothing but for --policy expert; leave it out"));
        }
        let base = Launcher::new(open_store()?, setup.clone())?;
        // A painter that is only in the config must not turn a free simulation into paid calls.
        let painter = base.harness.painter.clone().filter(|_| self.setup.painter.is_some());
        let supply = Libraries::AsNamed.or_among(self.collection.as_deref())?.supply(&base)?;
        let rollout = Rollout {
            environment: Arc::new(Environment::new(supply, painter)),
            conditions,
            player,
            judge: judge(&setup, Some(&judged_by))?,
            judged_by,
            painted_by: setup.painter.clone(),
            kind: *reward,
            weights: weights.clone(),
            group: 1,
            concurrency: self.concurrency.into(),
        };
        Ok((setup, rollout))
    }
}
