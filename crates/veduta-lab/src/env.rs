//! The environment: a task becomes an episode, and a finished episode a trajectory.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, anyhow};
use async_trait::async_trait;
use serde::Deserialize;
use veduta_agent::{Audience, Harness, Narrator, Run, Start};
use veduta_core::event::Event;
use veduta_core::evidence::{Origin, Picture, PictureKind};
use veduta_core::ledger::Spend;
use veduta_core::settings::{Caps, Mode, Scope, Settings, Size};
use veduta_imaging::{Rgba, RgbaImage};
use veduta_models::paint::{Abilities, MaskRule, Painter, Painting, Request, SeedRule, Sizes};
use veduta_store::Scratch;

use crate::sim::{self, Noise, Simulator};
use crate::task::{Task, World};
use crate::trajectory::{File, Recording, Trajectory};

const WORLDS_KEPT: usize = 8;

/// How episodes are run.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Conditions {
    pub seed: u64,
    pub mode: Mode,
    #[serde(deserialize_with = "levels_or_text")]
    pub noise: Noise,
    /// The simulator draws its pictures.
    pub pixels: bool,
    /// Nothing is painted, and only what the painter would have been given is judged.
    pub placeholder: bool,
    /// Each attempt of a group gets its own painter noise, as in the papers. Otherwise all share it.
    pub independent_seeds: bool,
    pub max_turns: usize,
    /// For each picture that the task asks for.
    pub paints_each: usize,
    pub max_cost: f64,
    /// A fixed number of repairs for every picture, in place of the adaptive budget.
    pub repairs: Option<usize>,
    /// Tools that the policy goes without.
    pub withheld: Vec<String>,
    /// The policy has learnt the tools, or is to. It is told only the tables and the request.
    pub learnt: bool,
}

fn levels_or_text<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Noise, D::Error> {
    match serde_json::Value::deserialize(input)? {
        serde_json::Value::String(text) => Noise::parse(&text).map_err(serde::de::Error::custom),
        levels => Noise::deserialize(levels).map_err(serde::de::Error::custom),
    }
}

impl Default for Conditions {
    fn default() -> Self {
        Self {
            seed: 0,
            mode: Mode::Bare,
            noise: Noise::default(),
            pixels: false,
            placeholder: false,
            independent_seeds: false,
            max_turns: Caps::default().turns,
            paints_each: 4,
            max_cost: Caps::default().cost,
            repairs: None,
            withheld: Vec::new(),
            learnt: false,
        }
    }
}

struct Placeholder(Abilities);

#[async_trait]
impl Painter for Placeholder {
    fn name(&self) -> String {
        "the placeholder painter".into()
    }

    fn abilities(&self) -> Abilities {
        self.0.clone()
    }

    async fn paint(&self, _: &Request) -> veduta_models::Result<Painting> {
        let bytes = veduta_imaging::png(&RgbaImage::from_pixel(32, 32, Rgba([255; 4]))).bytes.into();
        Ok(Painting {
            bytes,
            spend: Spend { cost: Some(0.0), ..Spend::default() },
            notes: vec!["this is a blank placeholder; accept it and go on".into()],
        })
    }
}

/// Gives the harness with the real sources and models for a world.
pub type Supply = Box<dyn Fn(&World) -> Result<Arc<Harness>> + Send + Sync>;

pub struct Environment {
    supply: Supply,
    /// A real painter was named, and paints in the simulator's world too.
    real_painter: Option<Arc<dyn Painter>>,
    worlds: Mutex<HashMap<u64, Arc<sim::World>>>,
}

pub struct Attempt {
    pub run: Run,
    pub task: Arc<Task>,
    pub index: usize,
    placeholder: bool,
    archive: Arc<Scratch>,
    luck: Arc<AtomicU64>,
}

impl Environment {
    pub fn new(supply: Supply, real_painter: Option<Arc<dyn Painter>>) -> Self {
        Self { supply, real_painter, worlds: Mutex::default() }
    }

    pub fn harness(&self, world: &World) -> Result<Arc<Harness>> {
        (self.supply)(world)
    }

    pub fn simulated(&self, seed: u64) -> Arc<sim::World> {
        let mut worlds = self.worlds.lock().unwrap_or_else(PoisonError::into_inner);
        if worlds.len() > WORLDS_KEPT {
            worlds.clear();
        }
        worlds.entry(seed).or_insert_with(|| Arc::new(sim::World::new(seed))).clone()
    }

    /// The attempt at `index` of a task's group. The same task, index and conditions give the same observations.
    pub async fn begin(&self, task: Arc<Task>, index: usize, conditions: &Conditions) -> Result<Attempt> {
        let seed = crate::seed(&[
            &conditions.seed,
            task.family.as_ref().unwrap_or(&task.id),
            &if conditions.independent_seeds { index } else { 0 },
        ]);
        let (archive, luck) = (Arc::new(Scratch::default()), Arc::new(AtomicU64::default()));
        let pixels = conditions.pixels || conditions.mode == Mode::Assisted || self.real_painter.is_some();
        let simulator = if let World::Simulator(world) = task.world {
            Some(Simulator {
                world: self.simulated(world),
                noise: conditions.noise,
                pixels,
                seed,
                luck: luck.clone(),
            })
        } else {
            None
        };
        let mut harness = match &simulator {
            Some(simulator) => simulator.clone().harness(archive.clone()),
            None => Harness {
                archive: archive.clone(),
                makes_pdf: false,
                ..(*self.harness(&task.world)?).clone()
            },
        };
        if conditions.placeholder {
            let abilities = Abilities {
                sizes: Sizes::List(vec![(32, 32)]),
                references: 5,
                mask: MaskRule::None,
                seed: SeedRule::None,
                is_stand_in: true,
            };
            harness.painter = Some(Arc::new(Placeholder(abilities)));
        } else if self.real_painter.is_some() {
            harness.painter.clone_from(&self.real_painter);
        }
        let mut inputs = Vec::new();
        for (input, number) in task.inputs.iter().zip(1..) {
            // In the simulator, a policy that cannot see is told what each input shows.
            let (bytes, caption) = match &simulator {
                Some(simulator) => (
                    simulator.picture(sim::read(&input.0).unwrap_or_default()),
                    simulator.describe(&input.0, "input"),
                ),
                None => (input.0.clone(), format!("picture {number}")),
            };
            let picture = harness
                .import(bytes, PictureKind::Input, Origin::default())
                .await?
                .map_err(|why| anyhow!(why));
            inputs.push(Picture {
                caption,
                ..picture.with_context(|| format!("input {number} of task {}", task.id))?
            });
        }
        let settings = Settings {
            mode: conditions.mode,
            size: simulator.as_ref().map(Simulator::size).map(|(width, height)| Size::new(width, height)),
            count: Some(task.count),
            caps: Caps {
                turns: conditions.max_turns,
                paints: conditions.paints_each.saturating_mul(task.count),
                cost: conditions.max_cost,
            },
            edit: task.is_edit.then_some(Scope::Open),
            seed,
            repairs: conditions.repairs,
            hides_pictures: simulator.as_ref().is_some_and(|simulator| !simulator.pixels),
            // Neither paper has it, and it cannot read a simulated picture.
            withheld: conditions
                .withheld
                .iter()
                .chain(&task.withheld)
                .cloned()
                .chain(["retouch".to_owned()])
                .collect(),
            ..Settings::default()
        };
        let mut run = Run::start(
            format!("{}-{index}", task.id),
            Arc::new(harness),
            Start { request: task.request.clone(), settings, inputs, ..Start::default() },
        )?;
        run.brief(if conditions.learnt { Audience::Learnt } else { Audience::Newcomer }).await?;
        Ok(Attempt { run, task, index, placeholder: conditions.placeholder, archive, luck })
    }
}

impl Attempt {
    /// From here on the simulator draws other noise. Attempts that agree so far and share `seed` still share theirs.
    pub fn reseed(&self, seed: u64) {
        self.luck.store(crate::seed(&[&"luck", &seed]), Ordering::Relaxed);
    }

    pub fn into_trajectory(self, policy: &str) -> Trajectory {
        let (mut events, blobs) = self.archive.take();
        // The ledger only matters for resuming, and its total is in `usage`.
        events.retain(|event| !matches!(event, Event::Charging(_) | Event::Settled(_)));
        let blobs = blobs
            .into_iter()
            .filter(|(name, _)| !name.ends_with(".pdf") && !name.ends_with(".svg"))
            .map(|(name, kept)| (name, File(kept)))
            .collect();
        Trajectory {
            task: self.task.id.clone(),
            index: self.index,
            simulated: self.task.is_simulated(),
            policy: policy.to_owned(),
            usage: self.run.usage(),
            record: Some(Recording {
                task: (*self.task).clone(),
                placeholder: self.placeholder,
                events,
                blobs,
            }),
            ..Trajectory::default()
        }
    }
}
