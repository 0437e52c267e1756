use proptest::prelude::*;
use veduta_core::action::Claim;
use veduta_core::episode::Episode;
use veduta_core::event::Event;
use veduta_core::evidence::{Field, Passage};
use veduta_core::fact::Fact;
use veduta_core::gate::Gate;
use veduta_core::quantity;

const NAMES: [&str; 4] = ["Arden", "Belmar", "South Belmar", "Corvia"];

fn check(title: &str, field: Field, subject: &str, value: &str) -> Result<Option<Fact>, String> {
    let episode = Episode::from_events(&[Event::PassageFound(Passage {
        title: title.into(),
        fields: vec![field],
        ..Passage::default()
    })]);
    Gate::new(&episode, NAMES).check(
        subject,
        &Claim {
            label: "Length".into(),
            value: Some(value.into()),
            source: Some("t1".into()),
            ..Claim::default()
        },
    )
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn only_the_whole_value_passes(number in 1000..1_000_000_000u32, start in 0..14usize, length in 1..16usize) {
        let whole = format!("{} km", quantity::written(number.into()));
        let part: String = whole.chars().skip(start).take(length).collect();
        prop_assume!(part.contains(|c: char| c.is_ascii_digit()));
        let verdict = check("Arden", Field::keyed("Length", &whole), "Arden", &part);
        prop_assert_eq!(verdict.is_ok(), part == whole, "{} in {}", part, whole);
    }

    #[test]
    fn in_a_list_each_figure_belongs_to_the_name_before_it(
        order in Just(vec![0usize, 1, 2, 3]).prop_shuffle(),
        gap in prop::sample::select(vec!["; ", ", ", " and "]),
        subject in 0..4usize,
        owner in 0..4usize,
    ) {
        let entries: Vec<String> = order.iter().map(|&at| format!("{} {} km", NAMES[at], 100 + at)).collect();
        let verdict = check("Arden", Field::keyed("borders", entries.join(gap)), NAMES[subject], &format!("{} km", 100 + owner));
        prop_assert_eq!(verdict.is_ok(), subject == owner, "{:?}", verdict);
    }

    #[test]
    fn whatever_passes_stands_in_the_source(text in "[A-Ca-c0-9 ,.;%万和()-]{1,50}", start in 0..50usize, length in 1..8usize) {
        let value: String = text.chars().skip(start % text.chars().count()).take(length).collect();
        if let Ok(Some(fact)) = check("Arden", Field::prose(&text), "Arden", &value) {
            prop_assert!(text.contains(&fact.quote) && fact.context.contains(&fact.quote));
        }
    }
}
