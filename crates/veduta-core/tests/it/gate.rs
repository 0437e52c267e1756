use serde_json::{Value, json};
use veduta_core::episode::Episode;
use veduta_core::event::Event;
use veduta_core::evidence::{Field, Passage};
use veduta_core::fact::Fact;
use veduta_core::gate::{Gate, telling_parts};

/// A line "- key: text" is a field, and any other is prose.
fn page(title: &str, text: &str) -> Episode {
    let field = |line: &str| match line.strip_prefix("- ").and_then(|item| item.split_once(": ")) {
        Some((key, text)) => Field::keyed(key, text),
        None => Field::prose(line),
    };
    let passage =
        Passage { title: title.into(), fields: text.lines().map(field).collect(), ..Passage::default() };
    Episode::from_events(&[Event::PassageFound(passage)])
}

fn check(gate: &Gate, subject: &str, claim: Value) -> Result<Fact, String> {
    gate.check(subject, &serde_json::from_value(claim).unwrap()).map(Option::unwrap)
}

fn cite(written: &str, value: &str, display: Option<&str>) -> Result<Fact, String> {
    let claim = json!({ "label": "Figure", "value": value, "source": "t1", "display": display });
    check(&Gate::new(&page("Arden", &format!("- Figure: {written}")), []), "Arden", claim)
}

#[test]
fn an_invented_value_or_a_fragment_is_refused() {
    for (written, value) in [
        ("9,174,390", "9,174,391"),
        ("9,174,390", "174"),
        ("9,174,390", "9,174"),
        ("9,174,390", "174,390"),
        ("9 174 390", "174 390"),
        ("9 174 390", "9"),
        ("3.14", "14"),
        ("3.14", "3"),
        ("0.5 kg", "5 kg"),
        (".5 kg", "5 kg"),
        ("-12 °C", "12 °C"),
        ("−12 °C", "12 °C"),
        ("minus 12 °C", "12 °C"),
        ("零下12℃", "12℃"),
        ("12 °C", "-12 °C"),
        ("-$40", "$40"),
        ("(1,200)", "1,200"),
        ("$40", "40"),
        ("HK$40", "$40"),
        ("<5%", "5%"),
        ("25%", "25"),
        ("1.267 million sq km", "1.267"),
        ("1.267 million sq km", "1.267 million"),
        ("1.267 million sq km", "1.267 sq km"),
        ("83,871 sq km", "83,871"),
        ("83,871 sq km", "83,871 sq"),
        ("83,871 sq km", "83,871 sq mi"),
        ("120 km/h", "120 km"),
        ("120 km per hour", "120 km"),
        ("40 km²", "40 km"),
        ("9.8 m/s²", "9.8 m/s"),
        ("10–15 cm", "15 cm"),
        ("10 to 15 cm", "15 cm"),
        ("between 10 and 15 cm", "15 cm"),
        ("5 ft 11 in", "5 ft"),
        ("2 1/2 cups", "2"),
        ("3/4", "3"),
        ("10:30", "30"),
        ("2024-09-29", "29"),
        ("5.97 × 10^24 kg", "5.97"),
        ("5.97 × 10^24 kg", "24 kg"),
        ("two hundred", "two"),
        ("180万平方公里", "180万"),
        ("180万平方公里", "180"),
        ("13.57万亿元", "13.57万"),
        ("1亿2000万", "2000万"),
        ("三千五百公里", "五百公里"),
        ("Bratislava", "Brat"),
        ("non-toxic", "toxic"),
    ] {
        assert!(cite(written, value, None).is_err_and(|why| why.contains(value)), "{value} in {written}");
    }
}

#[test]
fn a_whole_value_is_quoted() {
    for (written, value) in [
        ("9,174,390 (2025 est.)", "9,174,390"),
        ("9 174 390", "9 174 390"),
        ("−12 °C", "−12 °C"),
        ("-$40", "-$40"),
        ("1.267 million sq km", "1.267 million sq km"),
        ("10–15 cm", "10–15 cm"),
        ("330 g (11.6 oz)", "330 g"),
        ("330 g (11.6 oz)", "11.6 oz"),
        ("42 km.", "42 km"),
        ("1918 onwards", "1918"),
        ("12 November 1918", "12 November 1918"),
        ("5.97 × 10^24 kg", "5.97 × 10^24 kg"),
        ("约180万平方公里", "180万平方公里"),
        ("全长6300公里左右", "6300公里"),
        ("St. John's", "St. John's"),
        ("German, Hungarian", "Hungarian"),
    ] {
        assert_eq!(cite(written, value, None).map(|fact| fact.quote).as_deref(), Ok(value));
    }
}

#[test]
fn a_value_keeps_the_bracket_that_dates_it_or_doubts_it() {
    for remark in ["2025 est.", "2019", "est.", "Estimated", "provisional", "预计"] {
        assert_eq!(cite(&format!("42 km ({remark})"), "42 km", None).unwrap().notes, [remark]);
    }
    assert_eq!(cite("42 km (26 mi)", "42 km", None).unwrap().notes, [""; 0]);
}

#[test]
fn a_key_that_adds_nothing_to_its_heading_need_not_be_shown() {
    for label in ["Area › total", "Area › Total", "Area › value", "Area"] {
        assert_eq!(telling_parts(label), ["Area"]);
    }
    assert_eq!(
        [telling_parts("Area › water"), telling_parts("Total")],
        [vec!["Area", "water"], vec!["Total"]]
    );
}

#[test]
fn a_display_may_round_or_translate() {
    for (value, display) in [
        ("9,174,390", "9.2 million"),
        ("9,174,390", "9.2M"),
        ("9,174,390", "9,000,000"),
        ("9,174,390", "917万"),
        ("83,871 sq km", "84,000 km²"),
        ("83,871 sq km", "8.4万平方公里"),
        ("13.57万亿元", "¥13.6 trillion"),
        ("-0.15", "−0.15"),
        ("12 November 1918", "1918年11月12日"),
    ] {
        assert_eq!(cite(value, value, Some(display)).unwrap().shown(), display);
    }
}

#[test]
fn a_display_that_says_something_else_is_refused() {
    for (value, display) in [
        ("9,174,390", "9.1 million"),
        ("9,174,390", "9.2 billion"),
        ("9,174,390", "10 million"),
        ("9,174,390", "9.2"),
        ("9,174,390", "917亿"),
        ("9,174,390", "twelve million"),
        ("9,174,390", "9.2 million km"),
        ("9,174,390", "$9.2 million"),
        ("42", "42%"),
        ("83,871 sq km", "83,871 sq mi"),
        ("83,871 sq km", "83,871"),
        ("$40", "€40"),
        ("-12 °C", "12 °C"),
        ("12 °C", "12 °F"),
        ("<5%", ">5%"),
        ("0.4", "0"),
        ("10–15 cm", "5–20 cm"),
        ("10–15 cm", "10–15 km"),
        ("12 November 1918", "12 December 1918"),
        ("Vienna", "Vienna (2 million)"),
    ] {
        assert!(
            cite(value, value, Some(display)).is_err_and(|why| why.contains(display)),
            "{display} for {value}"
        );
    }
}

#[test]
fn a_value_is_its_owners_and_no_others() {
    for (title, text, value, owner, other) in [
        ("Arden", "- Height: 42 m", "42 m", "Arden", "Brill"),
        ("Arden", "- borders: Brill 402 km; Corve 801 km", "801 km", "Corve", "Brill"),
        ("Arden", "- partners: Brill 25%, Corve 9%, Dunn 7%", "9%", "Corve", "Dunn"),
        ("Arden", "- partners: Brill 25%, Corve 9%, Dunn 7%", "9%", "Corve", "Arden"),
        ("Arden", "- partners: Brill (25%), Corve (9%)", "25%", "Brill", "Corve"),
        ("Arden", "- partners: Brill (25%), Corve (9%)", "9%", "Corve", "Arden"),
        ("Towers", "Arden is 42 m tall and Brill is 17 m tall.", "17 m", "Brill", "Arden"),
        ("Towers", "Arden is 42 m tall and Brill is 17 m tall.", "42 m", "Arden", "Brill"),
        ("Towers", "Arden is 42 m tall. Brill is 17 m tall.", "17 m", "Brill", "Arden"),
        ("Towers", "It is 42 m for Arden, 17 m for Brill.", "17 m", "Brill", "Arden"),
        ("Towers", "Arden and Brill are 42 m and 17 m tall, respectively.", "42 m", "Arden", "Brill"),
        ("Towers", "Arden, which is older than Brill, is 42 m tall.", "42 m", "Arden", "Brill"),
        ("Towers", "Unlike Brill, Arden is 42 m tall.", "42 m", "Arden", "Brill"),
        ("Towers", "At 42 m, Arden is taller than Brill.", "42 m", "Arden", "Brill"),
        ("Towers", "New Arden is 42 m tall.", "42 m", "New Arden", "Arden"),
        ("Arden", "Arden is old. Its neighbour Brill is 17 m tall.", "17 m", "Brill", "Arden"),
        ("Arden", "Arden is old. Brill is 17 m tall.", "17 m", "Brill", "Arden"),
        ("Arden", "Arden is 42 m tall, while Brill reaches 17 m.", "17 m", "Brill", "Arden"),
        ("Arden", "It stands 42 m tall, twice the height of Brill.", "42 m", "Arden", "Brill"),
        ("Arden", "The toll on Brill in 2020 was $12.", "$12", "Brill", "Arden"),
        ("Arden", "On Brill in winter there are 40 seals.", "40 seals", "Brill", "Arden"),
        ("Arden", "It lies near Brill, home to 760 people.", "760 people", "Brill", "Arden"),
        ("South Arden", "South Arden is 42 m tall.", "42 m", "South Arden", "Arden"),
        ("河流", "长江全长6300公里，黄河全长5464公里。", "5464公里", "黄河", "长江"),
        ("河流", "长江全长6300公里，黄河全长5464公里。", "6300公里", "长江", "黄河"),
        ("河流", "长江和黄河分别长6300公里和5464公里。", "6300公里", "长江", "黄河"),
        ("河流", "长江比黄河长，全长6300公里。", "6300公里", "长江", "黄河"),
        ("长江", "长江的支流汉江全长1577公里。", "1577公里", "汉江", "长江"),
    ] {
        let (episode, claim) =
            (page(title, text), json!({ "label": "Figure", "value": value, "source": "t1" }));
        let gate = Gate::new(&episode, [owner, other]);
        let passes = [owner, other].map(|subject| check(&gate, subject, claim.clone()).is_ok());
        assert_eq!(passes, [true, false], "{value} in {text}");
    }
}
