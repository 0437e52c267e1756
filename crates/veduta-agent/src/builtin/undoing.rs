//! "Undo the price" and "redo", on painted and edited pictures.

use itertools::Itertools;
use serde_json::{Value, json};
use veduta_core::action::{Compose, Retouch};
use veduta_core::episode::Episode;
use veduta_core::event::Revision;
use veduta_core::evidence::ImageId;
use veduta_core::layer::{Change, Layer, Stack};
use veduta_reader::edits::Step;
use veduta_reader::scene::FollowUp;

use super::exact::{Exact, Task, Understood};

pub const ONE_AT_A_TIME: &str =
    "That asks for an undo and for a change, so nothing was done. Send them one after the other.";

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
            Some((layer, call(from.unwrap_or(to))?, call(to)?))
        } else {
            None
        }
    });
    let changes = changes.sorted_by_key(|(layer, ..)| layer.number).collect_vec();
    changes.iter().find(|(layer, ..)| toggled.contains(&layer.number))?;
    let stands = |layer: &Layer| layer.stands() != toggled.contains(&layer.number);
    // A picture that had no page at first has none again.
    let was_bare = matches!(changes[0].0.change, Change::Overlay { from: None, .. });
    (!was_bare || changes.iter().any(|(layer, ..)| stands(layer))).then_some(())?;
    let mut page = changes[0].1.clone();
    changes.iter().filter(|(layer, ..)| stands(layer)).for_each(|(_, from, to)| rebase(&mut page, from, to));
    page.as_object_mut()?.retain(|_, field| !field.is_null());
    serde_json::from_value(page).ok()
}

/// The set as it was before the latest change to which pictures it has, or after it, if that is what a bare step means.
fn other_set(episode: &Episode, revision: &Revision) -> Option<Vec<ImageId>> {
    let requests = episode.requests();
    let (before, after) = (Step::replay(&requests[..requests.len() - 1]), Step::replay(&requests));
    let step = *before.iter().chain(&after).find(|step| before.contains(step) != after.contains(step))?;
    (step + 1 < requests.len()
        && !matches!(FollowUp::read(requests[step]), FollowUp::Edit | FollowUp::Redo(_)))
    .then_some(())?;
    let slot = |image: &ImageId| episode.draft(*image).map(|draft| &draft.job.slot);
    let latest = |old: &ImageId| *revision.pictures.iter().find(|now| slot(now) == slot(old)).unwrap_or(old);
    Some(
        revision
            .version(if after.contains(&step) { step } else { step - 1 })
            .iter()
            .map(latest)
            .collect_vec(),
    )
    .filter(|set| !set.is_empty())
}

fn task(
    episode: &Episode,
    step: &Step,
    image: ImageId,
    stack: &Stack,
    moments: [Option<usize>; 2],
) -> Option<Task> {
    // A try that another replaced comes back only by undoing that one.
    let is_replaced = |layer: &Layer| {
        stack
            .layers
            .iter()
            .any(|other| other.replaces == Some(layer.number) && Some(other.step) == layer.undone)
    };
    let edits = |stands: bool, moment: Option<usize>| {
        let own = stack.layers.iter().filter(|layer| layer.stands() == stands && !is_replaced(layer));
        let own = own.filter(|layer| !step.is_bare() || layer.undone.or(Some(layer.step)) == moment);
        own.map(|layer| (layer.number, layer.request.as_str())).sorted().collect_vec()
    };
    let (standing, undone) = (edits(true, moments[0]), edits(false, moments[1]));
    let (is_redo, mut named) = step.among(&standing, &undone);
    if step.is_bare() {
        // One request may have made several layers.
        named = if is_redo { undone } else { standing }.into_iter().map(|(number, _)| number).collect();
    }
    // Of two tries at one edit, one stands at a time.
    let others = stack
        .layers
        .iter()
        .filter(|layer| named.contains(&layer.number) && (step.is_bare() || is_redo))
        .filter_map(|layer| layer.replaces);
    let others =
        others.filter(|number| stack.position(*number).is_ok_and(|at| stack.layers[at].stands() == is_redo));
    let moved_from = stack.layers.iter().filter(|layer| {
        step.is_bare() && !is_redo && layer.undone == moments[0] && matches!(layer.change, Change::Placed(..))
    });
    let others = others.chain(moved_from.map(|layer| layer.number)).collect_vec();
    let page = page_after(episode, stack, &named);
    let (undo, redo) = if is_redo { (others, named.clone()) } else { (named.clone(), others) };
    (!named.is_empty()).then(|| Task { page, ..Retouch { undo, redo, ..Retouch::of(image) }.into() })
}

/// Takes back some layers and brings back others.
pub fn by_number(episode: &Episode, image: ImageId, undo: &[usize], redo: &[usize]) -> Task {
    let page = page_after(episode, &episode.stack_of(image), &[undo, redo].concat());
    Task { page, ..Retouch { undo: undo.to_vec(), redo: redo.to_vec(), ..Retouch::of(image) }.into() }
}

pub fn understand(episode: &Episode, meant: &[ImageId]) -> Understood {
    let (step, revision) = (Step::read(&episode.request)?, episode.revision.as_ref()?);
    if step.has_more {
        return step.is_explicit().then(|| Err(ONE_AT_A_TIME.into()));
    }
    if let Some(pictures) = other_set(episode, revision) {
        return Some(Ok(Exact { pictures, ..Exact::default() }));
    }
    let stacks = meant.iter().map(|image| (*image, episode.stack_of(*image))).collect_vec();
    let layers = || stacks.iter().flat_map(|(_, stack)| &stack.layers);
    let newest = layers().filter(|layer| layer.stands()).map(|layer| layer.step).max();
    // After a newer edit, a bare "redo" asks for another try at that one.
    let last_undone = layers().filter_map(|layer| layer.undone).max().filter(|undone| Some(*undone) > newest);
    let tasks = stacks
        .iter()
        .filter_map(|(image, stack)| task(episode, &step, *image, stack, [newest, last_undone]))
        .collect_vec();
    if !tasks.is_empty() {
        return Some(Ok(Exact { tasks, pictures: revision.pictures.clone(), rest: Vec::new() }));
    }
    (step.is_explicit() && !(step.is_redo() && episode.settings.has_painter)).then(|| {
        let (what, layers) = (if step.is_redo() { "redo" } else { "undo" }, stacks.iter().map(|(_, stack)| stack.listed()).unique().join(" "));
        Err(format!("There is nothing of that name to {what}. {layers} Name one by its number or its words, or revise an earlier run."))
    })
}
