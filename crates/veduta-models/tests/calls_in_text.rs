use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use veduta_models::chat::call_in_text;

#[test]
fn two_different_calls_are_not_guessed_between() {
    assert_eq!(call_in_text(r#"search_text({"queries": ["a"]}) or search_text({"queries": ["b"]})"#), None);
    assert_eq!(call_in_text(r#"The page has {"name": "Ada", "arguments": {}}"#), None);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn one_call_is_recovered_from_any_usual_wrapping(query in "\\PC{0,20}", chatter in "[A-Za-z .,{}长\n]{0,30}", form in 0..4usize) {
        let arguments = json!({ "queries": [query] });
        let whole = json!({ "name": "search_text", "arguments": arguments });
        let written = [format!("<tool_call>{whole}</tool_call>"), format!("```json\n{whole}\n```"), format!("search_text({arguments})"), format!("<function=search_text>{arguments}")];
        let call = call_in_text(&format!("{chatter}\n{}", written[form])).unwrap();
        prop_assert_eq!((call.tool.as_str(), call.arguments), ("search_text", arguments));
    }
}
