//! The judge that is code. It decides the items that have a test, and reads the simulator's pictures from their pixels.

use async_trait::async_trait;
use itertools::Itertools;
use veduta_core::evidence::PictureKind;
use veduta_core::text::contains_phrase;
use veduta_table::query::{Answer, quoted};

use super::prompt::is_same_value;
use super::{Input, Judge, Picture, Planning, Process, Scores, given, items_for};
use crate::mean;
use crate::sim::{self, Aspect, Scene};
use crate::task::{Hop, Item, Task, Test, gives};

pub struct Exact;

/// Absent unless every item can be decided.
fn decide<'a>(
    items: impl IntoIterator<Item = &'a Item>,
    test: impl Fn(&Test) -> Option<bool>,
) -> Option<Vec<f64>> {
    items.into_iter().map(|item| test(item.test.as_ref()?).map(f64::from)).collect()
}

/// Whether a query picked by name a subject that was to be found, and that nothing had shown.
fn has_guessed(task: &Task, layer: &Process) -> bool {
    let is_start = |name: &String| task.dag.iter().any(|hop| hop.subject == *name && hop.after.is_empty());
    let is_read =
        |name: &String| layer.evidence.passages.iter().any(|passage| contains_phrase(&passage.text(), name));
    task.subjects.iter().filter(|name| !is_start(name)).any(|name| {
        let first = layer.evidence.results.iter().position(|own| own.sql.contains(&quoted(name, '\'')));
        let earlier =
            |at: usize| layer.results.iter().take(at).flat_map(|answer| answer.rows.iter().flatten());
        first.is_some_and(|at| {
            !earlier(at).any(|cell| contains_phrase(&cell.to_string(), name)) && !is_read(name)
        })
    })
}

/// A query follows links by itself, so it has made every hop once it gives the facts, and no rows beside theirs.
fn has_queried_facts(task: &Task, results: &[Answer]) -> bool {
    let mut shown = task.pages.iter().flat_map(|page| &page.facts).map(|at| &task.dag[*at]).peekable();
    let subjects = shown.clone().map(|hop| &hop.subject).unique().collect_vec();
    let holds = |answer: &Answer, hop: &Hop| {
        let cells = |row: usize| {
            (0..answer.columns.len()).map(move |at| {
                answer.written(row, at).map_or_else(
                    || answer.rows[row][at].to_string(),
                    |own| veduta_core::field::shown(own).to_owned(),
                )
            })
        };
        let has_it = |row: usize| {
            cells(row).any(|own| own == hop.subject) && cells(row).any(|own| is_same_value(&own, &hop.answer))
        };
        answer.rows.len() <= subjects.len() && (0..answer.rows.len()).any(has_it)
    };
    shown.peek().is_some() && shown.all(|hop| results.iter().any(|answer| holds(answer, hop)))
}

#[async_trait]
impl Judge for Exact {
    async fn process(&self, task: &Task, layer: &Process<'_>, items: &[&Item]) -> Option<Vec<f64>> {
        let (evidence, is_queried) =
            (layer.evidence, has_queried_facts(task, &layer.results) && !has_guessed(task, layer));
        let decide = |item: &&Item| match item.test.as_ref()? {
            Test::Retrieved { subject, label, answer } => Some(
                is_queried || evidence.passages.iter().any(|passage| gives(passage, subject, label, answer)),
            ),
            Test::Queried => {
                let page = task.pages.get(item.picture)?;
                Some(layer.results.iter().any(|answer| page.is_in(answer)))
            }
            Test::Verified { subject } => {
                let mut used = layer
                    .used
                    .iter()
                    .filter(|image| evidence.pictures[image.index()].subject.contains(subject))
                    .peekable();
                Some(
                    used.peek().is_some()
                        && used.all(|image| evidence.inspections_of(*image).next().is_some()),
                )
            }
            Test::Reflected => Some(layer.reflected),
            _ => None,
        };
        items.iter().map(|item| decide(item).map(f64::from)).collect()
    }

    async fn input(&self, task: &Task, layer: &Input<'_>, items: &[&Item]) -> Option<Vec<f64>> {
        if !task.is_simulated() {
            return given::scores(task, layer, items);
        }
        let words = layer
            .prompts
            .iter()
            .copied()
            .chain(layer.references.iter().map(|given| given.text.as_str()))
            .collect::<Vec<_>>()
            .join("\n");
        let evidence = layer
            .references
            .iter()
            .filter(|given| matches!(given.picture.kind, PictureKind::Found | PictureKind::Carrier));
        let scenes: Vec<Scene> = evidence.filter_map(|given| sim::read(given.bytes)).collect();
        decide(items.iter().copied(), |test| match test {
            Test::Has(aspect, value) => {
                let given: Vec<u8> = aspect
                    .named_in(&words)
                    .into_iter()
                    .chain(scenes.iter().filter_map(|scene| scene[*aspect]))
                    .collect();
                Some(!given.is_empty() && given.iter().all(|own| own == value))
            }
            Test::Matches => {
                Some(layer.references.iter().any(|given| given.picture.kind == PictureKind::Draft))
            }
            _ => None,
        })
    }

    async fn picture(
        &self,
        _: &Task,
        layer: &Picture<'_>,
        items: &[&Item],
        strictly: bool,
    ) -> Option<Vec<f64>> {
        items.iter().all(|item| item.test.is_some()).then_some(())?;
        // A subject on no ground, or a figure on a blank one, is not a painting and earns nothing.
        let scene = sim::read(layer.output)
            .filter(|scene| scene.is_painted() && scene[Aspect::Look].is_some())
            .unwrap_or_default();
        let mut scores = decide(items.iter().copied(), |test| match test {
            Test::Has(aspect, value) => Some(scene[*aspect] == Some(*value)),
            Test::Matches => Some(
                scene[Aspect::Stripe].is_some()
                    && layer
                        .first
                        .and_then(sim::read)
                        .is_some_and(|first| first[Aspect::Stripe] == scene[Aspect::Stripe]),
            ),
            Test::Painted => Some(scene.is_painted()),
            _ => None,
        })?;
        for (score, item) in scores.iter_mut().zip(items) {
            if !strictly && *score > 0.0 && item.test == Some(Test::Painted) {
                *score = sim::cleanness(layer.output, scene);
            }
        }
        Some(scores)
    }

    async fn plan(&self, task: &Task, layer: &Planning<'_>) -> Option<Vec<f64>> {
        task.is_simulated().then_some(())?;
        let subject = task.dag.last().map_or("", |hop| &hop.subject);
        let covered = (0..task.count).flat_map(|position| {
            let planned =
                layer.slots.get(position).map(|slot| slot.checkpoints.join(". ")).unwrap_or_default();
            items_for(&task.checklists.input, position).into_iter().map(move |item| match &item.test {
                Some(Test::Has(Aspect::Look, _)) if planned.contains(subject) => 1.0,
                Some(Test::Has(aspect, value)) => f64::from(aspect.named_in(&planned) == [*value]),
                _ => f64::from(planned.contains("stripe")),
            })
        });
        let is_ordered =
            !layer.slots.is_empty() && layer.slots.iter().skip(1).all(|slot| !slot.after.is_empty());
        let painting = layer.tools.iter().position(|tool| *tool == "paint").unwrap_or(0);
        let fit = ["search_text", "search_images", "inspect", "compose"]
            .map(|tool| f64::from(layer.tools[..painting].contains(&tool)));
        Some(vec![
            mean(covered)?,
            (f64::from(layer.slots.len() == task.count) + f64::from(is_ordered)) / 2.0,
            mean(fit)?,
        ])
    }

    async fn compare(&self, _: &Task, attempts: &[(&Scores, Vec<Input<'_>>)]) -> Option<Vec<f64>> {
        attempts.iter().map(|(scores, _)| Some(scores.input? + scores.process?)).collect()
    }
}
