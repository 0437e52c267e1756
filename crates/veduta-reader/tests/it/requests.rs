use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use veduta_core::action::Theme;
use veduta_core::brief::Demand;
use veduta_reader::scene::{self, FollowUp, Scene};
use veduta_reader::{Demands, Library, Plan, Unread, read, unbacked_words};
use veduta_table::grid::Grid;
use veduta_table::query::Answer;
use veduta_table::{Table, Value, import};

const LEDGER: &str = "Date|Depot|Fuel|Sales|Unit price\n2023-04-02|Ash|Coal|40|3\n2024-01-09|Ash|Peat|25|2\n\
    2024-03-15|Elm Wood|Coal|31|4\n2024-03-15|Elm Wood|Coal|12|4\n2024-06-01|Ash|Coal|18|3";
const CHINESE_LEDGER: &str = "日期|门店|品类|销售额\n2024-01-02|湖滨店|茶叶|32\n2024-01-02|城北店|茶具|15\n2024-02-05|湖滨店|茶具|9\n2024-03-09|湖滨店|茶叶|7";

/// Each request, and its query without quotation marks or column headings.
const QUERIES: [(&str, &str); 14] = [
    ("total sales by depot", "SELECT Depot, SUM(Sales) FROM t GROUP BY Depot ORDER BY 2 DESC"),
    ("unit price by fuel", "SELECT Fuel, AVG(Unit price) FROM t GROUP BY Fuel ORDER BY 2 DESC"),
    ("avg prise per depots", "SELECT Depot, AVG(Unit price) FROM t GROUP BY Depot ORDER BY 2 DESC"),
    ("the depot with the lowest sales", "SELECT Depot, SUM(Sales) FROM t GROUP BY Depot ORDER BY 2 LIMIT 1"),
    (
        "count by depot with sales at least 25",
        "SELECT Depot, COUNT(*) FROM t WHERE Sales >= 25 GROUP BY Depot ORDER BY 2 DESC",
    ),
    ("Count per fuel and depot", "SELECT Fuel, Depot, COUNT(*) FROM t GROUP BY Fuel, Depot"),
    (
        "depots with total sales over 50",
        "SELECT Depot, SUM(Sales) FROM t GROUP BY Depot HAVING SUM(Sales) > 50 ORDER BY 2 DESC",
    ),
    (
        "the 2 depots with the lowest median sales since 2024",
        "SELECT Depot, MEDIAN(Sales) FROM t WHERE Date >= 2024 GROUP BY Depot ORDER BY 2 LIMIT 2",
    ),
    (
        "monthly sales of coal except elm wood",
        "SELECT date_trunc('month', Date), SUM(Sales) FROM t WHERE Fuel = 'Coal' AND Depot <> 'Elm Wood' GROUP BY date_trunc('month', Date)",
    ),
    (
        "share of sales by fuel",
        "SELECT Fuel, SUM(Sales) / SUM(SUM(Sales)) OVER () * 100 FROM t GROUP BY Fuel ORDER BY 2 DESC",
    ),
    ("scatter of sales against price, coloured by fuel", "SELECT Fuel, Unit price, Sales FROM t"),
    ("各门店的销售额合计", "SELECT 门店, SUM(销售额) FROM t GROUP BY 门店 ORDER BY 2 DESC"),
    ("销售额最高的品类", "SELECT 品类, SUM(销售额) FROM t GROUP BY 品类 ORDER BY 2 DESC LIMIT 1"),
    (
        "除了城北店，每月的平均销售额",
        "SELECT date_trunc('month', 日期), AVG(销售额) FROM t WHERE 门店 <> '城北店' GROUP BY date_trunc('month', 日期)",
    ),
];

/// Every probe is told that rows repeat.
fn plan(requests: &[&str]) -> Result<Plan, Unread> {
    let lines = if veduta_core::text::has_han(requests[0]) { CHINESE_LEDGER } else { LEDGER };
    let grid = Grid::from_rows(lines.lines().map(|line| line.split('|')));
    let tables = [Arc::new(Table { name: "t".into(), ..import::tables(grid).unwrap().remove(0).table })];
    let library = Library { tables: &tables, names: &[], today: jiff::civil::date(2025, 6, 18) };
    read(requests, library, &mut |_| Ok(Answer { rows: vec![vec![Value::Blank; 40]], ..Answer::default() }))
}

fn query(requests: &[&str]) -> String {
    let plan = plan(requests).unwrap();
    assert_eq!(plan.gaps, [], "{requests:?}");
    let mut parts = plan.sql.split(" AS \"");
    let first = parts.next().unwrap().to_owned();
    parts.fold(first, |sql, rest| sql + rest.split_once('"').unwrap().1).replace('"', "")
}

#[test]
fn a_request_becomes_its_query() {
    for (request, sql) in QUERIES {
        assert_eq!(query(&[request]), sql, "{request}");
    }
}

#[test]
fn a_follow_up_changes_what_was_asked_and_undo_takes_it_back() {
    let first = "total sales by depot";
    let cases: [(&[&str], &str); 5] = [
        (&[first, "only coal"], "total sales of coal by depot"),
        (&[first, "by fuel instead"], "total sales by fuel"),
        (&[first, "make it the average"], "average sales by depot"),
        (&[first, "remove Ash", "smallest first"], "total sales by depot except Ash, ascending"),
        (&[first, "only coal", "only 2024", "undo"], "total sales of coal by depot"),
    ];
    for (requests, same) in cases {
        assert_eq!(query(requests), query(&[same]), "{requests:?}");
    }
}

#[test]
fn a_word_that_no_rule_takes_is_named_and_kept_out_of_the_title() {
    for (request, word) in [
        ("total sales by depot on rainy days", "rainy"),
        ("sales by category", "category"),
        ("各门店雨天的销售额", "雨"),
    ] {
        let said = plan(&[request]).map_or_else(
            |unread| unread.why,
            |plan| {
                assert!(!plan.heading().title.clone().contains(word));
                plan.gaps[0].remark.clone()
            },
        );
        assert!(said.contains(word), "{said}");
    }
}

#[test]
fn demands_are_told_from_words_that_only_look_like_them() {
    let demands =
        |request| Demands::of(request).requirements.into_iter().map(|own| own.demand).collect::<Vec<_>>();
    assert_eq!(
        demands("Sales in red, as SVG. Spend $2 at most"),
        [Demand::Budget(2.0), Demand::Colour("red".into()), Demand::Format("svg".into())]
    );
    assert_eq!(demands("Films with a budget of at most $5m, and sales in red wine"), []);
    assert_eq!(
        (Demands::of("make it dark").theme, Demands::of("sales of dark chocolate").theme),
        (Some(Theme::Dark), None)
    );
}

#[test]
fn a_heading_may_name_its_data_and_may_not_assert() {
    let unbacked =
        |title| unbacked_words(title, &["The three longest rivers"], &["Length", "Nile"], &["Nile"]);
    assert_eq!([unbacked("Three longest rivers"), unbacked("Rivers by length: the Nile")], [[""; 0]; 2]);
    assert_eq!(
        [unbacked("The shortest rivers"), unbacked("The Nile is dying")],
        [vec!["shortest"], vec!["is", "dying"]]
    );
}

#[test]
fn a_text_names_its_summaries_in_their_places() {
    let named = |text: &'static str| {
        let found = veduta_reader::summaries_in(text).into_iter();
        found.map(|(summary, span)| format!("{summary:?} {}", &text[span])).collect::<Vec<_>>()
    };
    assert_eq!(
        named("Average of the total, and number of orders"),
        ["Mean Average", "Sum total", "Count number of"]
    );
    assert_eq!(named("销售额合计的中位数"), ["Sum 合计", "Median 中位数"]);
    assert_eq!(named("Running total by month"), [""; 0]);
}

#[test]
fn a_title_sums_up_a_column_only_in_plain_words() {
    let said = |title, column| veduta_reader::summary_said_of(title, column).map(|own| format!("{own:?}"));
    for (title, column, summary) in [
        ("Total Sales by Region", "Sales", "Sum"),
        ("Regions: average of unit price", "Unit Price", "Mean"),
        ("各性别的平均数学", "数学", "Mean"),
        ("各地区销售额合计", "销售额", "Sum"),
    ] {
        assert_eq!(said(title, column).as_deref(), Some(summary), "{title}");
    }
    for (title, column) in [
        ("Total sales tax by region", "Sales"),
        ("What our sales mean", "Sales"),
        ("Sales by region, with the average", "Sales"),
        ("Aggregated sales", "Sales"),
        ("Typical sales", "Sales"),
        ("各班成绩汇总", "成绩"),
        ("华东销售额中位居第一", "销售额"),
    ] {
        assert_eq!(said(title, column), None, "{title}");
    }
}

#[test]
fn a_story_has_its_panels_and_speakers() {
    let story = Scene::read("A comic. Panel 1: Mara says \"Run!\" Panel 2: 小明说“好”", |_| false);
    let lines: Vec<_> = story
        .panels
        .iter()
        .flat_map(|panel| scene::lines(panel))
        .map(|line| (line.speaker, line.text))
        .collect();
    assert_eq!((story.is_story, lines), (true, vec![(Some("Mara"), "Run!"), (Some("小明"), "好")]));
    assert_eq!(
        FollowUp::read("Insert a panel before 3: rain"),
        FollowUp::Insert { after: Some(2), scene: "rain" }
    );
    assert_eq!(scene::numbered("Redo panels 2 and 4"), [2, 4]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_request_with_a_nonsense_word_added_is_never_whole(case in 0..QUERIES.len(), place in any::<prop::sample::Index>(), word in "[qxz][bjkqvwxz][a-z]{2,7}|[魑魅魍魉]{1,3}", is_follow_up in any::<bool>()) {
        let request = QUERIES[case].0;
        let is_gap = |(at, c): &(usize, char)| *at == 0 || *c == ' ' || !c.is_ascii();
        let places: Vec<usize> = request.char_indices().filter(is_gap).map(|(at, _)| at).chain([request.len()]).collect();
        let (before, after) = request.split_at(*place.get(&places));
        let (spoilt, follow_up) = (format!("{before} {word} {after}"), format!("only {word}"));
        let requests = if is_follow_up { vec![request, &follow_up] } else { vec![spoilt.as_str()] };
        prop_assert!(plan(&requests).ok().is_none_or(|plan| !plan.gaps.is_empty()), "{requests:?}");
    }

    #[test]
    fn no_string_of_its_own_words_panics(words in prop::collection::vec(prop::sample::select(vocabulary()), 1..9), split in 0..9usize) {
        let (first, second) = words.split_at(split.min(words.len()));
        let requests = [first.join(" "), second.join(" ")];
        let _ = (plan(&[&words.join(" ")]), plan(&[&requests[0], &requests[1]]), veduta_reader::given::read(&words.join(" ")));
        let _ = (Scene::read(&words.join(" "), |_| true), FollowUp::read(&requests[0]), scene::lines(&requests[1]));
    }
}

/// The first phrase of each role, and the tables' own words.
fn vocabulary() -> Vec<&'static str> {
    let files = [
        include_str!("../../words/english.txt"),
        include_str!("../../words/chinese.txt"),
        include_str!("../../words/lists.txt"),
    ];
    let phrases =
        files.into_iter().flat_map(str::lines).filter_map(|line| line.split_once(": ")?.1.split(", ").next());
    let own = [
        "sales",
        "price",
        "depot",
        "fuel",
        "coal",
        "Ash",
        "date",
        "2024",
        "3",
        "March",
        "50%",
        "largest",
        "more",
        "\"x\"",
        ":",
        ",",
        "门店",
        "销售额",
    ];
    phrases.chain(own.into_iter().cycle().take(250)).collect()
}
