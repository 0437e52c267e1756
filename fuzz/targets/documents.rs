//! The readers of text files. Each reads every input, so that any file is a seed.
#![no_main]

use veduta_sources::read::{Format, articles};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for format in [Format::Markdown, Format::Text, Format::Delimited, Format::Html, Format::Json] {
        match articles(format, "notes", input) {
            Ok(found) => assert!(found.iter().all(|record| !record.title.is_empty())),
            Err(why) => assert!(!why.is_empty()),
        }
    }
});
