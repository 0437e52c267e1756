//! Each tool reads the episode, does its work, and returns what it adds.

pub(crate) mod compose;
mod inspect;
pub(crate) mod paint;
mod pictures;
pub(crate) mod query;
mod research;
mod retouch;

use veduta_core::action::{Action, Choice, Finish, Plan, Reflect};
use veduta_core::episode::{Advice, Episode};
use veduta_core::event::Event;
use veduta_core::evidence::ImageId;

use crate::effects::Effects;
use crate::surface::Surface;
use crate::{Failure, Run, guidance};

pub(crate) async fn run(run: &Run, action: Action) -> Result<Effects<'_>, Failure> {
    let mut effects = Effects::new(&run.episode.evidence);
    match action {
        Action::SearchText(search) => research::search_text(run, search, &mut effects).await,
        Action::ReadPage(read) => research::read_page(run, read, &mut effects).await,
        Action::Query(query) => query::query(run, query, &mut effects).await?,
        Action::SearchImages(search) => pictures::search_images(run, search, &mut effects).await?,
        Action::SearchByImage(search) => pictures::search_by_image(run, search, &mut effects).await?,
        Action::Inspect(question) => inspect::inspect(run, question, &mut effects).await?,
        Action::Compose(spec) => compose::compose(run, spec, &mut effects).await?,
        Action::Plan(slots) => plan(&run.episode, slots, &mut effects),
        Action::Paint(jobs) => paint::paint(run, jobs, &mut effects).await?,
        Action::Retouch(call) => Box::pin(retouch::retouch(run, call, &mut effects)).await?,
        Action::Reflect(decisions) => reflect(&run.episode, decisions, &mut effects),
        Action::Help(help) => effects.say(Surface::of(&run.episode).help(&help.topic)?),
        Action::Finish(delivery) => finish(run, delivery, &mut effects).await?,
    }
    if let Some(narrator) = &run.harness.narrator {
        for image in effects.observation.previews.clone() {
            let picture = run.harness.archive.get(&effects.known_picture(image).blob)?;
            effects.say(format!("{image} shows: {}", narrator.describe(&picture, &image.to_string())));
        }
    }
    if run.episode.is_guided() && effects.halt.is_none() {
        Box::pin(guidance::after(run, &mut effects)).await.into_iter().for_each(|hint| effects.say(hint));
    }
    Ok(effects)
}

fn listed(images: &[ImageId]) -> String {
    images.iter().map(ImageId::to_string).collect::<Vec<_>>().join(", ")
}

fn plan(episode: &Episode, Plan { slots }: Plan, effects: &mut Effects) {
    let left = episode.settings.caps.paints.saturating_sub(episode.paints);
    let ids: Vec<&str> = slots.iter().map(|slot| slot.id.as_str()).collect();
    effects.say(format!("Planned: {}. {left} paintings are left.", ids.join(", ")));
    effects.events.push(Event::Planned { slots });
}

fn reflect(episode: &Episode, Reflect { decisions }: Reflect, effects: &mut Effects) {
    for mut decision in decisions {
        let Some(draft) = episode.draft(decision.image) else { continue };
        let (named, slot) = (decision.image, &draft.job.slot);
        if episode.assisted() && decision.decision == Choice::Accept {
            decision.image = episode.or_better(named);
        }
        effects.say(match (decision.decision, episode.advice(slot)) {
            (Choice::Accept, _) if decision.image != named => format!("{} is accepted for `{slot}` in place of {named}, since it has fewer faults.", decision.image),
            (Choice::Accept, _) => format!("{named} is accepted for `{slot}`."),
            (_, advice @ Advice::Settle(..)) if episode.assisted() => format!("{named}: {}", paint::in_words(&advice)),
            (Choice::Repair, _) => format!("{named} is to be repaired: paint `{slot}` with base {named} and a prompt that names only the change."),
            (Choice::Redo, _) => format!("{named} is to be redone: paint `{slot}` again."),
        });
        effects.events.push(Event::Reflected(decision));
    }
}

async fn finish(run: &Run, finish: Finish, effects: &mut Effects<'_>) -> Result<(), Failure> {
    let mut ending = run.episode.ending_for(finish);
    let remarks = [ending.message.take(), query::changed_files(run, &ending.images).await];
    ending.message = remarks.into_iter().flatten().reduce(|said, more| format!("{said} {more}"));
    for (image, size) in itertools::iproduct!(&ending.images, &run.episode.settings.more_sizes) {
        effects
            .events
            .push(Event::Resized(Box::pin(run.press().resized(*image, *size, run.output())).await?));
    }
    let is_story = veduta_reader::scene::Scene::read(run.episode.requests()[0], |_| false).is_story;
    let are_panels =
        ending.images.len() > 1 && ending.images.iter().all(|image| run.episode.draft(*image).is_some());
    if is_story && are_panels && run.episode.assisted() && run.harness.makes_pdf {
        effects
            .events
            .push(Event::Assembled(Box::pin(run.press().comic(&ending.images, run.output())).await?));
    }
    effects.say(if ending.images.is_empty() {
        "Ended with no picture.".into()
    } else {
        format!("Delivered {}.", listed(&ending.images))
    });
    effects.observation.pictures.clone_from(&ending.images);
    effects.events.push(Event::Ended(ending));
    Ok(())
}
