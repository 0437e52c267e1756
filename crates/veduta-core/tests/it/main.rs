mod bidi;
mod episode;
mod gate;
mod gate_properties;
mod rulings;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
