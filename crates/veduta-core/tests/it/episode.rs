//! Random calls, with a painter whose drafts fail at random, against the machine's promises.

use proptest::prelude::*;
use veduta_core::action::{Action, Call, Choice, Decision, Finish, Job, Paint, Plan, Reflect, Slot};
use veduta_core::episode::{Episode, Next, Ruling};
use veduta_core::event::{Event, Observation};
use veduta_core::evidence::{ImageId, Picture, PictureKind};
use veduta_core::settings::{Caps, Settings};
use veduta_core::work::{Check, Checker, Draft};

const CAPS: Caps = Caps { turns: 30, paints: 7, cost: 1.0 };

fn calls() -> impl Strategy<Value = Call> {
    let image = || (0..6usize).prop_map(ImageId::from_index);
    let slot = |id: &str, after: &[&str], checkpoints: usize| Slot {
        id: id.into(),
        after: after.iter().map(|id| id.to_string()).collect(),
        checkpoints: (0..checkpoints).map(|number| format!("claim {number}")).collect(),
        ..Slot::default()
    };
    prop_oneof![
        2 => (1..4usize).prop_map(move |count| Plan { slots: vec![slot("a", &[], count), slot("b", &["a"], 3)] }.into()),
        6 => prop::sample::select(vec!["a", "b"]).prop_map(|slot| Paint { jobs: vec![Job { slot: slot.into(), prompt: "fox".into(), ..Job::default() }] }.into()),
        3 => image().prop_map(|image| Reflect { decisions: vec![Decision { image, decision: Choice::Accept, defects: Vec::new() }] }.into()),
        1 => image().prop_map(|image| Finish { images: vec![image], ..Finish::default() }.into()),
    ]
}

fn painted(episode: &Episode, job: Job, failures: u8) -> Vec<Event> {
    let checkpoints = episode.slot(&job.slot).unwrap().checkpoints.iter().enumerate();
    let checks = checkpoints
        .map(|(at, text)| Check::by(Checker::Code, text, (failures >> at & 1 == 1).then(|| "no".into())))
        .collect();
    let (blob, image) = (String::new(), ImageId::from_index(episode.evidence.pictures.len()));
    let picture = Picture::new(PictureKind::Draft, blob.clone(), (1, 1));
    let attempt = Event::PaintAttempted { slot: job.slot.clone() };
    let draft = Draft {
        image,
        job,
        prompt: String::new(),
        raw: blob.clone(),
        art: blob,
        carrier: None,
        pdf: None,
        checks,
        notes: Vec::new(),
        stack: None,
        is_retouch: false,
        heads: Vec::new(),
    };
    vec![attempt, Event::PictureAdded(picture), Event::Drafted(Box::new(draft))]
}

fn play(moves: Vec<(Call, u8)>) -> (Episode, Vec<Event>) {
    let settings = Settings { caps: CAPS, has_painter: true, ..Settings::default() };
    let mut events =
        vec![Event::Started { request: "a fox".into(), settings, setup: serde_json::Value::Null }];
    let mut moves = moves.into_iter();
    let mut failures = 0;
    loop {
        let episode = Episode::from_events(&events);
        match episode.next() {
            Next::Done => return (episode, events),
            Next::Halt(halt) => events.push(episode.halted(halt)),
            Next::AskPolicy => {
                let (call, drawn) = moves.next().expect("there are more moves than turns");
                failures = drawn;
                events.push(Event::Called(call.into()));
            }
            Next::RunTool => {
                match episode.rule() {
                    Ruling::Halt(halt) => events.push(episode.halted(halt)),
                    Ruling::Refuse(_) => {}
                    Ruling::Run(action) => match *action {
                        Action::Plan(plan) => events.push(Event::Planned { slots: plan.slots }),
                        Action::Paint(mut paint) => {
                            events.extend(painted(&episode, paint.jobs.remove(0), failures))
                        }
                        Action::Reflect(reflect) => {
                            events.extend(reflect.decisions.into_iter().map(Event::Reflected))
                        }
                        Action::Finish(finish) => events.push(Event::Ended(episode.ending_for(finish))),
                        other => panic!("{other:?} was never called"),
                    },
                }
                events.push(Event::Observed(Observation::ok("")));
            }
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn every_episode_keeps_the_promises(moves in prop::collection::vec((calls(), any::<u8>()), CAPS.turns + 1)) {
        let (episode, events) = play(moves);
        prop_assert!(episode.turns.len() <= CAPS.turns && episode.paints <= CAPS.paints);

        let unconfirmed = |draft: &Draft| episode.checks_of(draft).iter().filter(|check| check.verdict != veduta_core::work::Verdict::Pass).count();
        for delivered in episode.outcome().deliveries.iter().map(|delivery| episode.draft(delivery.image).unwrap()) {
            prop_assert!(episode.drafts_of(&delivered.job.slot).all(|other| unconfirmed(delivered) <= unconfirmed(other)));
        }
        for draft in &episode.drafts {
            let planned = &episode.slot(&draft.job.slot).unwrap().checkpoints;
            prop_assert!(draft.checks.iter().filter(|check| check.failed()).all(|check| planned.contains(&check.text)));
        }
        if let Some(first) = events.iter().position(|event| matches!(event, Event::PaintAttempted { slot } if slot == "b")) {
            prop_assert!(Episode::from_events(&events[..first]).accepted("a").is_some());
        }

        let stored: Vec<Event> = serde_json::from_str(&serde_json::to_string(&events).unwrap()).unwrap();
        prop_assert_eq!(Episode::from_events(&stored), episode);
    }
}
