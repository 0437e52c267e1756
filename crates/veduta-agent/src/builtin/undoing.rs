//! "Undo the price" and "redo", on painted and edited pictures.

use itertools::Itertools;
use serde_json::{Value, json};
use veduta_core::action::{Compose, Retouch};
use veduta_core::episode::Episode;
use veduta_core::event::Revision;
use veduta_core::evidence::ImageId;
use veduta_core::layer::{Change, Layer, Stack};
use veduta_reader::edits::Step;

use super::exact::{Exact, Task, Understood};

/// Gives `page` whatever changed between `from` and `to`.
fn rebase(page: &mut Value, from: &Value, to: &Value) {
    match (page, from, to) {
        _ if from == to => {}
        (Value::Object(page), Value::Object(_), Value::Object(fields)) => {
            fields
                .iter()
                .for_each(|(name, new)| rebase(page.entry(name).or_insert(Value::Null), &from[name], new));
        }
        (Value::Array(page), Value::Array(from), Value::Array(to))
            if page.len() == from.len() && from.len() == to.len() =>
        {
            itertools::izip!(page, from, to).for_each(|(page, from, to)| rebase(page, from, to));
        }
        (page, ..) => *page = to.clone(),
    }
}

/// The first page over a picture, with each change to it that is to stand. None where no such change is toggled.
fn page_after(episode: &Episode, stack: &Stack, toggled: &[usize]) -> Option<Compose> {
    let call = |image: ImageId| Some(json!(episode.carrier(image)?.page.call()));
    let changes = stack.layers.iter().filter_map(|layer| {
        if let Change::Overlay { from, to } = layer.change {
            Some((layer, call(from)?, call(to)?))
        } else {
            None
        }
    });
    let changes = changes.sorted_by_key(|(layer, ..)| layer.number).collect_vec();
    changes.iter().find(|(layer, ..)| toggled.contains(&layer.number))?;
    let mut page = changes[0].1.clone();
    changes
        .iter()
        .filter(|(layer, ..)| layer.stands() != toggled.contains(&layer.number))
        .for_each(|(_, from, to)| rebase(&mut page, from, to));
    page.as_object_mut()?.retain(|_, field| !field.is_null());
    serde_json::from_value(page).ok()
}

/// The set as it was before a picture was put into it, or before that was undone, if that is the latest thing to take back.
fn other_set(
    episode: &Episode,
    revision: &Revision,
    is_redo: bool,
    since: Option<usize>,
) -> Option<Vec<ImageId>> {
    let slot = |image: &ImageId| episode.draft(*image).map(|draft| &draft.job.slot);
    let steps =
        (1..revision.earlier_requests.len()).rev().take_while(|step| since.is_none_or(|since| *step > since));
    let mut changes = steps
        .map(|step| (revision.version(step - 1), revision.version(step)))
        .filter(|(before, _)| !before.is_empty());
    let count = revision.pictures.len();
    let (before, _) = changes.find(|(before, after)| {
        after.len() == count && if is_redo { before.len() > count } else { before.len() < count }
    })?;
    Some(
        before
            .iter()
            .map(|old| *revision.pictures.iter().find(|now| slot(now) == slot(old)).unwrap_or(old))
            .collect(),
    )
}

pub fn understand(episode: &Episode, meant: &[ImageId]) -> Understood {
    let (step, revision) = (Step::read(&episode.request)?, episode.revision.as_ref()?);
    let stacks = meant.iter().map(|image| (*image, episode.stack_of(*image))).collect_vec();
    // A try that another replaced comes back only by undoing that one.
    let is_replaced = |stack: &Stack, layer: &Layer| {
        stack
            .layers
            .iter()
            .any(|other| other.replaces == Some(layer.number) && Some(other.step) == layer.undone)
    };
    let is_offered =
        |stack: &Stack, layer: &Layer| layer.stands() != step.is_redo && !is_replaced(stack, layer);
    let moment = |layer: &Layer| if step.is_redo { layer.undone } else { Some(layer.step) };
    let all = || stacks.iter().flat_map(|(_, stack)| stack.layers.iter().map(move |layer| (stack, layer)));
    let latest =
        all().filter(|(stack, layer)| is_offered(stack, layer)).filter_map(|(_, layer)| moment(layer)).max();
    if step.is_bare()
        && let Some(pictures) = other_set(episode, revision, step.is_redo, latest)
    {
        return Some(Ok(Exact { pictures, ..Exact::default() }));
    }
    // After a newer edit, a bare "redo" asks for another try at that one.
    let newest = all().filter(|(_, layer)| layer.stands()).map(|(_, layer)| layer.step).max();
    let task = |(image, stack): &(ImageId, Stack)| {
        let offered = stack
            .layers
            .iter()
            .filter(|layer| is_offered(stack, layer))
            .sorted_by_key(|layer| layer.number)
            .collect_vec();
        let named = match step.is_bare() {
            true if step.is_redo && newest > latest => Vec::new(),
            true => {
                offered.iter().filter(|layer| moment(layer) == latest).map(|layer| layer.number).collect()
            }
            false => {
                step.named(&offered.iter().map(|layer| (layer.number, layer.request.as_str())).collect_vec())
            }
        };
        // Of two tries at one edit, one stands at a time.
        let others = offered
            .iter()
            .filter(|layer| named.contains(&layer.number) && (step.is_bare() || step.is_redo))
            .filter_map(|layer| layer.replaces);
        let others = others
            .filter(|number| {
                stack.position(*number).is_ok_and(|at| stack.layers[at].stands() == step.is_redo)
            })
            .collect_vec();
        let page = page_after(episode, stack, &named);
        let (undo, redo) = if step.is_redo { (others, named.clone()) } else { (named.clone(), others) };
        (!named.is_empty()).then(|| Task { page, ..Retouch { undo, redo, ..Retouch::of(*image) }.into() })
    };
    let tasks = stacks.iter().filter_map(task).collect_vec();
    match tasks.is_empty() {
        false => Some(Ok(Exact { tasks, pictures: revision.pictures.clone(), rest: Vec::new() })),
        true if step.is_redo && episode.settings.has_painter => None,
        true => {
            let (what, layers) = (
                if step.is_redo { "redo" } else { "undo" },
                stacks.iter().map(|(_, stack)| stack.listed()).unique().join(" "),
            );
            Some(Err(format!(
                "There is nothing of that name to {what}. {layers} Name one by its number or its words, or revise an earlier run."
            )))
        }
    }
}
