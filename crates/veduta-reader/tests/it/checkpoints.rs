use veduta_core::settings::Size;
use veduta_reader::checkpoint::Checkpoint;

#[test]
fn code_checks_what_it_can_and_vision_the_rest() {
    let (nothing, size) = (Checkpoint::default, Some(Size::new(1024, 768)));
    for (text, expected) in [
        ("The picture is exactly 1024x768.", Checkpoint { size, ..nothing() }),
        ("A fox, at 1024×768", Checkpoint { size, needs_vision: true, ..nothing() }),
        ("No border at 1024x768", Checkpoint { size, is_negated: true, needs_vision: true, ..nothing() }),
        ("It is not 512x512", Checkpoint { is_negated: true, needs_vision: true, ..nothing() }),
        ("It has a transparent background", Checkpoint { is_transparent: true, ..nothing() }),
        ("The title reads “640x480”", Checkpoint { wording: vec!["640x480"], ..nothing() }),
        ("标题写着“开业”", Checkpoint { wording: vec!["开业"], ..nothing() }),
        ("\"Sale\" is in red", Checkpoint { wording: vec!["Sale"], needs_vision: true, ..nothing() }),
        (
            "No \"Sale\"",
            Checkpoint { wording: vec!["Sale"], is_negated: true, needs_vision: true, ..nothing() },
        ),
    ] {
        assert_eq!(Checkpoint::read(text), expected, "{text}");
    }
}
