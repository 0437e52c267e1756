//! A simulator. It shows whether a mechanism works, and says nothing of any real model's pictures.

pub mod compact;
mod compact_policy;
mod expert;
mod painter;
mod pixels;
mod request;
mod scene;
pub(crate) mod tasks;
mod typesetter;
mod vision;
mod world;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub use compact_policy::CompactPolicy;
pub use expert::Expert;
pub use pixels::{TOKEN, cleanness, draw, read};
pub use scene::{Aspect, Scene};
use serde::{Deserialize, Serialize};
use veduta_agent::Harness;
use veduta_store::Archive;
pub use world::{DOMAINS, World};

/// Every source of error, each a probability.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Noise {
    /// The painter gets one thing that it was given wrong.
    pub subject: f64,
    pub attribute: f64,
    pub count: f64,
    pub style: f64,
    /// For a figure in the prompt, and for one on a carrier.
    pub text: f64,
    pub carrier_text: f64,
    /// With no picture of a named subject, the painter does not know its look.
    pub obscurity: f64,
    /// An earlier draft among the references overrules the prompt on its subject or figure.
    pub inheritance: f64,
    /// An edit spoils one thing that it was not asked to touch.
    pub harm: f64,
    /// Vision misreports one thing.
    pub vision: f64,
    /// A search also finds an outdated figure.
    pub stale: f64,
    /// Each other picture that a search finds shows something else.
    pub decoy: f64,
}

impl Default for Noise {
    fn default() -> Self {
        Self {
            subject: 0.1,
            attribute: 0.15,
            count: 0.2,
            style: 0.1,
            text: 0.4,
            carrier_text: 0.1,
            obscurity: 0.9,
            inheritance: 0.8,
            harm: 0.06,
            vision: 0.04,
            stale: 0.5,
            decoy: 0.7,
        }
    }
}

impl Noise {
    /// From "count=0.3,vision=0". The name "all" scales every level that is set so far.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut levels: serde_json::Map<String, serde_json::Value> =
            serde_json::from_value(serde_json::json!(Self::default())).map_err(|why| why.to_string())?;
        for setting in text.split(',').map(str::trim).filter(|setting| !setting.is_empty()) {
            let parsed =
                setting.split_once('=').and_then(|(name, level)| Some((name, level.parse::<f64>().ok()?)));
            match parsed.filter(|(name, level)| *level >= 0.0 && (*level <= 1.0 || *name == "all")) {
                Some(("all", factor)) => levels
                    .values_mut()
                    .for_each(|level| *level = (level.as_f64().unwrap_or(0.0) * factor).min(1.0).into()),
                Some((name, level)) => drop(levels.insert(name.to_owned(), level.into())),
                None => return Err(format!("`{setting}` is not NAME=LEVEL with a level from 0 to 1")),
            }
        }
        serde_json::from_value(levels.into()).map_err(|why| why.to_string())
    }
}

/// What one simulated episode's parts share.
#[derive(Clone)]
pub struct Simulator {
    pub world: Arc<World>,
    pub noise: Noise,
    /// Pictures are drawn. Otherwise each is a token of a few pixels that only stands for its scene.
    pub pixels: bool,
    pub seed: u64,
    /// Mixed into the seeds of the painter and of vision, so that an episode can branch partway.
    pub luck: Arc<AtomicU64>,
}

impl Simulator {
    pub fn harness(self, archive: Arc<dyn Archive>) -> Harness {
        let shared = Arc::new(self);
        Harness {
            sources: vec![shared.clone()],
            vision: Some(shared.clone()),
            narrator: Some(shared.clone()),
            painter: Some(Arc::new(painter::Painter::new(shared.clone()))),
            ..Harness::new(archive, shared)
        }
    }

    fn with_luck(&self, seed: u64) -> u64 {
        seed ^ self.luck.load(Ordering::Relaxed)
    }

    pub fn size(&self) -> (u32, u32) {
        if self.pixels { (pixels::SIDE, pixels::SIDE) } else { pixels::TOKEN }
    }

    pub fn picture(&self, scene: Scene) -> Vec<u8> {
        veduta_imaging::png(&if self.pixels { draw(scene) } else { pixels::token(scene) }).bytes.into()
    }
}
