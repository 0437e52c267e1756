//! What the machine tells a policy that calls out of turn.

use expect_test::expect;
use itertools::Itertools;
use serde_json::{Value, json};
use veduta_core::action::{Action, Call};
use veduta_core::episode::{Episode, Next, Ruling};
use veduta_core::event::{Event, Observation};
use veduta_core::settings::{Caps, Settings};

/// A line for each call, until the run stops.
fn rulings(settings: Settings, calls: &[(&str, Value)]) -> String {
    let mut episode =
        Episode::from_events(&[Event::Started { request: "a fox".into(), settings, setup: Value::Null }]);
    let mut lines = Vec::new();
    for (tool, arguments) in calls {
        if let Next::Halt(halt) = episode.next() {
            lines.push(format!("halted: {halt}"));
            break;
        }
        episode.apply(&Event::Called(Call { tool: (*tool).into(), arguments: arguments.clone() }.into()));
        let (said, observation) = match episode.rule() {
            Ruling::Halt(halt) => return lines.into_iter().chain([format!("halted: {halt}")]).join("\n"),
            Ruling::Refuse(why) => (why.clone(), Observation::refusal(why)),
            Ruling::Run(action) => {
                if let Action::Plan(plan) = *action {
                    episode.apply(&Event::Planned { slots: plan.slots });
                }
                ("run".into(), Observation::ok(""))
            }
        };
        episode.apply(&Event::Observed(observation));
        lines.push(format!("{tool}: {said}"));
    }
    lines.join("\n")
}

fn with_painter() -> Settings {
    Settings { has_painter: true, ..Settings::default() }
}

fn plan(slots: &[(&str, &[&str])]) -> (&'static str, Value) {
    let slot = |(id, after): &(&str, &[&str])| json!({ "id": id, "goal": "a fox", "after": after, "checkpoints": ["a fox"] });
    ("plan", json!({ "slots": slots.iter().map(slot).collect_vec() }))
}

fn paint(slots: &[&str]) -> (&'static str, Value) {
    (
        "paint",
        json!({ "jobs": slots.iter().map(|slot| json!({ "slot": slot, "prompt": "a fox" })).collect_vec() }),
    )
}

#[test]
fn a_painting_needs_its_slot_and_those_before_it() {
    let calls = [
        paint(&["a"]),
        plan(&[("a", &["b"]), ("b", &["a"])]),
        plan(&[("a", &[]), ("b", &["a"])]),
        paint(&["b"]),
        paint(&["a", "a"]),
        paint(&["a"]),
    ];
    expect![[r#"
        paint: slot `a`: it is not in the plan; call plan first, with this slot and its checkpoints
        plan: slot `a` waits on a cycle in `after`
        plan: run
        paint: slot `b`: it comes after `a`, which has no accepted draft yet; paint that and accept it with reflect
        paint: two jobs name slot `a`; plan a slot for each picture
        paint: run"#]].assert_eq(&rulings(with_painter(), &calls));
}

#[test]
fn a_tool_that_cannot_work_says_why() {
    let calls = [
        paint(&["a"]),
        ("inspect", json!({ "images": ["i1"], "question": "What is it?" })),
        ("query", json!({})),
        ("finish", json!({ "images": ["i1"] })),
        ("finish", json!({})),
    ];
    expect![[r#"
        paint: this run has no painter (the user sets one with --painter); deliver a carrier from compose
        inspect: there is no picture i1: none has been found or made yet
        query: this run has no query
        finish: there is no picture i1: none has been found or made yet
        finish: wrong arguments for finish: missing field `images`"#]]
    .assert_eq(&rulings(Settings { withheld: vec!["query".into()], ..Settings::default() }, &calls));
}

#[test]
fn a_run_halts_for_review_at_a_cap_and_on_repetition() {
    let calls = [plan(&[("a", &[])]), paint(&["a"])];
    let capped = Settings { caps: Caps { turns: 1, ..Caps::default() }, ..with_painter() };
    let all = [
        rulings(Settings { review: true, ..with_painter() }, &calls),
        rulings(capped, &calls),
        rulings(with_painter(), &vec![("search_text", json!({ "queries": ["fox"] })); 9]),
    ];
    expect![[r#"
        plan: run
        halted: the plan awaits review before the first painting; resume with --approve

        plan: run
        halted: the cap of 1 turns was reached; resume with a higher --max-turns

        search_text: run
        search_text: run
        search_text: run
        halted: the policy kept repeating the same `search_text` call without progress"#]]
    .assert_eq(&all.join("\n\n"));
}
