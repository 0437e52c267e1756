//! A JPEG that is accepted without being decoded must decode.
#![no_main]

#[path = "../../crates/veduta-imaging/src/bare_jpeg.rs"]
mod bare_jpeg;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some(size) = bare_jpeg::size_of(input) {
        let decoded = image::load_from_memory(input).expect("it was accepted");
        assert_eq!(size, (decoded.width(), decoded.height()));
    }
});
