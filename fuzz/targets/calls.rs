//! Tool calls in a model's text, one a line, through the episode machine's rules.
#![no_main]

// The crate that holds it takes minutes to build.
#[path = "../../crates/veduta-models/src/chat/recover.rs"]
mod recover;

use veduta_core::episode::Episode;
use veduta_core::event::{Event, Observation};
use veduta_core::settings::Settings;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let settings = Settings { has_painter: true, has_vision: true, ..Settings::default() };
    let mut episode = Episode::from_events(&[Event::Started {
        request: "Draw".into(),
        settings,
        setup: Default::default(),
    }]);
    for call in input.lines().filter_map(recover::call_in_text) {
        episode.apply(&Event::Called(call.into()));
        std::hint::black_box(episode.rule());
        episode.apply(&Event::Observed(Observation::ok("")));
    }
});
