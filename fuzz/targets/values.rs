//! Quantities, dates, units and words, and the fact gate over them. The lines are a passage, a value and a formula.
#![no_main]

use veduta_core::action::Claim;
use veduta_core::episode::Episode;
use veduta_core::event::Event;
use veduta_core::evidence::{Field, Passage};
use veduta_core::gate::Gate;
use veduta_core::quantity::{self, Notation};
use veduta_core::{date, lexicon, text, unit};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut lines = input.lines();
    let [source, value, formula] = [(); 3].map(|()| lines.next().unwrap_or_default());
    for found in quantity::find_all(source, Notation::default()) {
        assert!(source.get(found.span).is_some());
    }
    assert!(text::quoted(source).into_iter().all(|span| source.get(span).is_some()));
    let column = unit::in_header(source).map(|(.., measure)| measure);
    std::hint::black_box((
        quantity::parse(value, Notation::default(), column.as_ref()),
        lexicon::concepts(source),
    ));
    std::hint::black_box(date::on_one_axis(&Vec::from_iter(
        [source, value].into_iter().filter_map(date::parse),
    )));

    let fields = vec![Field::prose(source), Field::keyed("Length", value)];
    let episode = Episode::from_events(&[Event::PassageFound(Passage {
        title: "Arden".into(),
        fields,
        ..Passage::default()
    })]);
    let gate = Gate::new(&episode, ["Arden", "Belmar"]);
    let cited = Claim {
        label: "Length".into(),
        value: Some(value.into()),
        source: Some("t1".into()),
        ..Claim::default()
    };
    if let Ok(Some(fact)) = gate.check("Arden", &cited) {
        assert!(source.contains(&fact.quote) || value.contains(&fact.quote));
    }
    gate.check("Arden", &Claim { display: Some(formula.into()), ..cited.clone() }).ok();
    let derived = serde_json::json!({ "label": "Ratio", "formula": formula, "inputs": { "a": { "label": "Length", "value": value, "source": "t1" } } });
    serde_json::from_value(derived).map(|claim| gate.check("Arden", &claim)).ok();
});
