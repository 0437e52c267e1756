use proptest::prelude::*;
use veduta_table::quantity::{self, Notation};
use veduta_table::{date, unit};

fn parsed(text: &str) -> Option<(f64, String)> {
    quantity::parse(text, Notation::DecimalPoint, None)
        .map(|quantity| ((quantity.value * 1e6).round() / 1e6, quantity.unit))
}

#[test]
fn reads_sign_scale_and_unit() {
    let cases = [
        ("9,174,390 (2025 est.)", 9_174_390.0, ""),
        ("1.267 million sq km", 1_267_000.0, "km²"),
        ("180万平方公里", 1_800_000.0, "km²"),
        ("1亿2000万人", 120_000_000.0, ""),
        ("13.57万亿元", 13.57e12, "¥"),
        ("-$3.911 billion", -3.911e9, "$"),
        ("€4.2m", 4.2e6, "€"),
        ("4.2 m", 4.2, "m"),
        ("−0.6%", -0.6, "%"),
        ("(0.6)", -0.6, ""),
        ("1.234,56 €", 1234.56, "€"),
        ("9 174 390", 9_174_390.0, ""),
        ("5.97 × 10^3 kg", 5970.0, "kg"),
        ("10–20 cm", 15.0, "cm"),
        ("3.7 m/s²", 3.7, "m/s2"),
    ];
    for (text, value, unit) in cases {
        assert_eq!(parsed(text), Some((value, unit.to_owned())), "{text}");
    }
}

#[test]
fn takes_no_date_code_or_list_for_a_number() {
    for text in ["2024-09-29", "26 January 2017", "CO2", "Germany 25%, USA 9%", "1.2.3", ""] {
        assert_eq!(parsed(text), None, "{text}");
    }
}

#[test]
fn a_header_gives_bare_cells_their_scale() {
    for (header, value, unit) in [
        ("Revenue (€m)", 4e6, "€"),
        ("人口（万人）", 4e4, ""),
        ("weight_kg", 4.0, "kg"),
        ("Sales (USD millions)", 4e6, "$"),
    ] {
        let column = unit::in_header(header).map(|(.., measure)| measure);
        let cell = quantity::parse("4", Notation::DecimalPoint, column.as_ref()).unwrap();
        assert_eq!((cell.value, cell.unit.as_str()), (value, unit), "{header}");
    }
    assert!(unit::in_header("Release year").is_none());
}

#[test]
fn dates_in_any_spelling_share_an_axis_unless_their_order_is_in_doubt() {
    let axis = |dates: &[&str]| {
        date::on_one_axis(&dates.iter().map(|text| date::parse(text).unwrap()).collect::<Vec<_>>())
    };
    let years = axis(&[
        "300 BC",
        "1610",
        "March 3, 1990",
        "4 March 1990",
        "1990年3月5日",
        "1990-03-06",
        "25/03/1990",
    ])
    .unwrap();
    assert!(years.is_sorted_by(|a, b| a < b), "{years:?}");
    assert_eq!(axis(&["01/02/2024", "02/01/2024"]), None);
}

#[test]
fn a_date_is_found_in_a_sentence_and_must_be_in_the_calendar() {
    let year = |text| date::parse(text).map(|moment| moment.day_first.floor());
    assert_eq!(["24 August 0079", "0079-08-24"].map(year), [Some(79.0); 2]);
    for text in ["12.25.2020", "25.12.2020", "25-Dec, 2020", "25 Dece. 2020"] {
        let moment = date::parse(text).unwrap();
        assert_eq!(
            date::on_one_axis(&[moment]),
            date::on_one_axis(&[date::parse("2020-12-25").unwrap()]),
            "{text}"
        );
    }
    for text in ["crowned on 25 December 800", "Dec. 25th, 800 (Rome)", "800年12月25日"] {
        assert_eq!(year(text), Some(800.0), "{text}");
    }
    assert_eq!(
        ["30 February 2023", "Market 2024", "Mayor 2020", "Sept 2021"].map(year),
        [None, None, None, Some(2021.0)]
    );
    assert_eq!(
        ["Thurs", "Q2", "Week 3", "第三周", "三月", "Marsh"].map(date::is_period),
        [true, true, true, true, true, false]
    );
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn what_is_written_reads_back_to_its_last_digit(value in -1e12..1e12f64) {
        let read = quantity::parse(&quantity::written(value), Notation::DecimalPoint, None).unwrap();
        prop_assert!((read.value - value).abs() <= read.step * 0.51);
    }

    #[test]
    fn spans_are_whole_ordered_and_apart(text in "[0-9 ,.$%万亿km/()e×^<−–-]{0,40}") {
        let found = quantity::find_all(&text, Notation::DecimalPoint);
        for number in &found {
            prop_assert!(text.get(number.span.clone()).is_some() && number.span.contains(&(number.sure_end - 1)));
        }
        prop_assert!(found.windows(2).all(|pair| pair[0].sure_end <= pair[1].span.start));
    }
}
