//! The research half: tasks, a simulator, judges, rewards, rollouts, exports and benchmarks, on the same harness.

pub mod bench;
pub mod env;
pub mod expert;
pub mod export;
pub mod judge;
pub mod lines;
pub mod painter_reward;
pub mod reward;
pub mod rollout;
pub mod sim;
pub mod task;
pub mod tasks;
pub mod trajectory;
pub mod transcript;

use std::fmt::Display;

use minijinja::{Environment, UndefinedBehavior};

/// A seed from any parts, the same on every machine and in every release.
pub fn seed(parts: &[&dyn Display]) -> u64 {
    let bytes = parts.iter().flat_map(|part| part.to_string().into_bytes().into_iter().chain([0xff]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

pub fn random(parts: &[&dyn Display]) -> fastrand::Rng {
    fastrand::Rng::with_seed(seed(parts))
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}

/// A name that ends in ".html" turns escaping on.
fn render(name: &str, template: &str, values: serde_json::Value) -> String {
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates
        .render_named_str(name, template, minijinja::value::Serde(values))
        .expect("each template is given its variables")
}

/// The JSON object in a model's reply, whatever it wrote around it.
fn object_in(reply: &str) -> Option<serde_json::Value> {
    serde_json::from_str(reply.get(reply.find('{')?..=reply.rfind('}')?)?).ok()
}
