use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use veduta_sources::read::{Format, articles};

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_table_reads_the_same_however_it_is_saved(
        rows in prop::collection::btree_map("[A-Z][a-z]{5,8}", (0..9999u32, 0..9999u32), 2..8),
        separator in prop::sample::select(vec![",", ";", "\t", "|"]),
        newline in prop::sample::select(vec!["\n", "\r\n", "\n\n"]),
        top in prop::sample::select(vec!["", "\u{feff}", "Survey of ponds\n\n"]),
    ) {
        let lines = rows.iter().map(|(name, (depth, width))| [name.clone(), depth.to_string(), width.to_string()].join(separator));
        let text = [["Pond", "Depth", "Width"].join(separator)].into_iter().chain(lines).collect::<Vec<_>>().join(newline);
        let read = articles(Format::Delimited, "ponds", format!("{top}{text}").as_bytes()).unwrap();
        let read: Vec<_> = read.iter().map(|article| (article.title.clone(), article.sections[0].fields[1].to_string())).collect();
        prop_assert_eq!(read, rows.iter().map(|(name, (depth, _))| (name.clone(), format!("Depth: {depth}"))).collect::<Vec<_>>());
    }

    #[test]
    fn any_text_gives_titled_articles_or_a_reason(
        pieces in prop::collection::vec(prop::sample::select(vec![
            "# ", "## ", "\n", "\n\n", "- ", "|", "|---|---|\n", ": ", "：", ",", "\"", "a", "Bb", "长", "1.5", " km", "(", ")", "![x](y.png)", "---\n",
            "<table>", "<tr>", "<td colspan=2>", "<td rowspan=3>", "<h1>", "</table>", "{", "}", "[", "]", "\t",
        ]), 0..40),
        format in prop::sample::select(vec![Format::Markdown, Format::Text, Format::Delimited, Format::Html, Format::Json]),
    ) {
        match articles(format, "notes", pieces.concat().as_bytes()) {
            Ok(found) => prop_assert!(found.iter().all(|article| !article.title.is_empty())),
            Err(why) => prop_assert!(!why.is_empty()),
        }
    }
}

#[test]
fn facts_under_a_blank_heading_stay_with_the_page() {
    let entry = |name: &str| format!("## {name}\n\nDepth: 1 m\n\nWidth: 2 m\n\n");
    let text = ["Mill", "", "Long"].map(entry).concat();
    let read = articles(Format::Markdown, "ponds", text.as_bytes()).unwrap();
    assert_eq!(read.iter().map(|article| &article.title).collect::<Vec<_>>(), ["Ponds", "Mill", "Long"]);
}
