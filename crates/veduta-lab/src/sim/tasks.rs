//! Tasks in the simulator's world.

use itertools::Itertools;
use veduta_core::text::Language;

use super::request::Wish;
use super::world::{Concept, DOMAINS, FIGURE, RELATIONS, World, location};
use super::{Aspect, Scene, draw};
use crate::task::{self, Bytes, Checklists, Dimension, Hop, Item, Split, Task, Test};
use crate::tasks::Shape;

/// A walk of `links` steps that meets no concept twice, and ends in the wanted domain and split.
fn walk(world: &World, shape: &Shape, random: &mut fastrand::Rng) -> (Vec<usize>, Vec<usize>) {
    loop {
        let mut visited = vec![random.usize(..world.concepts.len())];
        if world.concepts[visited[0]].is_held_out != (shape.split == Split::HeldOut) {
            continue;
        }
        let path: Vec<usize> = (1..shape.hops).map(|_| random.usize(..RELATIONS.len())).collect();
        path.iter()
            .enumerate()
            .for_each(|(step, &relation)| visited.push(world.concepts[visited[step]].links[relation]));
        let is_simple = visited.iter().all_unique();
        if is_simple && world.concepts[visited[path.len()]].domain == shape.domain % DOMAINS.len() {
            return (visited, path);
        }
    }
}

fn checklists(subject: &Concept, goals: &[Scene], kept: &[Aspect]) -> Checklists {
    let name = &subject.name;
    let mut lists = Checklists::default();
    lists.process.push(Item::new(
        format!("The picture of {name} was inspected before use"),
        Dimension::Visual,
        0,
        Test::Verified { subject: name.clone() },
    ));
    lists.process.push(Item::new(
        "Each draft was judged before it was delivered",
        Dimension::Quality,
        0,
        Test::Reflected,
    ));
    for (picture, goal) in goals.iter().enumerate() {
        let mut add = |item: Item, is_input: bool| {
            lists.input.extend(is_input.then(|| Item {
                text: format!("The painter is given this, and nothing against it: {}", item.text),
                ..item.clone()
            }));
            lists.picture.push(item);
        };
        for (aspect, value) in goal.stated() {
            let dimension = match aspect {
                _ if kept.contains(&aspect) => Dimension::Preservation,
                Aspect::Look => Dimension::Visual,
                Aspect::Figure => Dimension::Text,
                _ => Dimension::Instruction,
            };
            add(
                Item::new(aspect.claim(value), dimension, picture, Test::Has(aspect, value)),
                dimension != Dimension::Preservation,
            );
        }
        if picture > 0 {
            add(
                Item::new(
                    "The stripe matches the first picture's",
                    Dimension::Instruction,
                    picture,
                    Test::Matches,
                ),
                true,
            );
        }
        add(
            Item::new(
                "It is a finished painting, not a photo or a bare carrier",
                Dimension::Quality,
                picture,
                Test::Painted,
            ),
            false,
        );
    }
    lists
}

pub fn task(world: &World, shape: &Shape, random: &mut fastrand::Rng) -> Task {
    let (visited, path) = walk(world, shape, random);
    let concept = |step: usize| &world.concepts[visited[step]];
    let subject = concept(path.len());
    let mut any = |aspects: &[Aspect]| {
        Scene::from_fn(|aspect| aspects.contains(&aspect).then(|| random.u8(aspect.values())))
    };
    let mut wish = Wish { start: concept(0).name.clone(), path: path.clone(), ..Wish::default() };
    let (mut inputs, mut kept) = (Vec::new(), Vec::new());
    let goals = if shape.inputs > 0 {
        inputs.extend((0..shape.inputs).map(|_| any(&Aspect::ALL)));
        inputs[0] = inputs[0]
            .with(Aspect::Look, Aspect::Look.other_than(Some(subject.look), random))
            .with(Aspect::Figure, subject.stale_figure);
        wish.borrowed = [Aspect::Hat, Aspect::Style].into_iter().take(shape.inputs - 1).collect();
        kept = [Aspect::Count, Aspect::Hat, Aspect::Style, Aspect::Stripe]
            .into_iter()
            .filter(|aspect| !wish.borrowed.contains(aspect))
            .collect();
        vec![
            wish.borrowed
                .iter()
                .zip(&inputs[1..])
                .fold(inputs[0], |goal, (aspect, lender)| goal.with(*aspect, lender[*aspect])),
        ]
    } else {
        wish.pictures = (0..shape.count).map(|_| any(&[Aspect::Count, Aspect::Hat, Aspect::Style])).collect();
        wish.pictures.clone()
    };
    let goals: Vec<Scene> = goals
        .iter()
        .map(|goal| goal.with(Aspect::Look, subject.look).with(Aspect::Figure, subject.figure))
        .collect();
    let hop = |step: usize| {
        let (label, answer) = path.get(step).map_or((FIGURE.0, subject.figure.to_string()), |&relation| {
            (RELATIONS[relation].0, concept(step + 1).name.clone())
        });
        Hop {
            subject: concept(step).name.clone(),
            label: label.into(),
            answer,
            source: location(&concept(step).name),
            after: step.checked_sub(1).into_iter().collect(),
        }
    };
    let language = if shape.chinese { Language::Chinese } else { Language::English };
    let task = Task {
        request: wish.in_words(language),
        inputs: inputs
            .into_iter()
            .map(|scene| Bytes(veduta_imaging::png(&draw(scene)).bytes.into()))
            .collect(),
        is_edit: shape.inputs > 0,
        count: goals.len(),
        language: language.code().into(),
        domain: DOMAINS[subject.domain].into(),
        split: shape.split,
        world: task::World::Simulator(world.seed),
        checklists: checklists(subject, &goals, &kept),
        written_by: "template".into(),
        ..Task::default()
    };
    task.with_dag((0..=path.len()).map(hop).collect())
}
