use proptest::prelude::*;
use veduta_lab::judge::Scores;
use veduta_lab::reward::{Kind, Reward, advantages, ranks};

fn scores() -> Scores {
    Scores {
        input: Some(0.5),
        process: Some(1.0),
        relative: Some(0.25),
        plan: Some(0.5),
        reflect: Some(0.75),
        format: 1.0,
        tool: 0.8,
        result: 1.0,
        ..Scores::default()
    }
}

fn reward(kind: Kind, scores: &Scores) -> Option<f64> {
    Reward { kind, weights: None }.of(scores).map(|reward| (reward * 1000.0).round() / 1000.0)
}

#[test]
fn each_reward_gives_its_worked_example() {
    assert_eq!(reward(Kind::Visioncreator, &scores()), Some(0.81));
    assert_eq!(reward(Kind::Weagent, &scores()), Some(0.65));
}

#[test]
fn a_failed_judgement_makes_the_reward_absent_unless_it_has_no_weight() {
    let unjudged = Scores { plan: None, ..scores() };
    assert_eq!(reward(Kind::Visioncreator, &unjudged), None);
    let only_reflect = Reward { kind: Kind::Visioncreator, weights: Some(vec![1.0, 0.0, 0.0, 0.0, 0.0]) };
    assert_eq!(only_reflect.of(&unjudged), Some(0.75));
}

#[test]
fn an_unscored_attempt_leaves_the_baseline() {
    assert_eq!(advantages(&[Some(0.8), Some(0.8), Some(0.8), None]), [Some(0.0), Some(0.0), Some(0.0), None]);
}

#[test]
fn rounding_residue_is_no_advantage() {
    assert_eq!(advantages(&[Some(0.35); 8]), [Some(0.0); 8]);
    let mut one_failure = [Some(0.35); 8];
    one_failure[7] = Some(0.0);
    let last = advantages(&one_failure)[7].expect("it has a reward");
    assert!((last + 7.0 / 8f64.sqrt()).abs() < 1e-3, "{last}");
}

#[test]
fn ties_share_a_rank() {
    assert_eq!(ranks(&[0.2, 0.9, 0.2]), [0.25, 1.0, 0.25]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn advantages_are_bounded_and_sum_to_nothing(rewards in prop::collection::vec(prop::option::of(0.0..1.0), 0..16)) {
        let found: Vec<f64> = advantages(&rewards).into_iter().flatten().collect();
        prop_assert_eq!(found.len(), rewards.iter().flatten().count());
        prop_assert!(found.iter().sum::<f64>().abs() < 1e-6);
        prop_assert!(found.iter().all(|advantage| advantage.abs() < 4.0));
    }
}
