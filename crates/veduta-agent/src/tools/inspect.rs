use futures::future::join_all;
use itertools::Itertools;
use tokio::sync::Semaphore;
use veduta_core::action::Inspect;
use veduta_core::event::Event;
use veduta_core::evidence::{ImageId, Inspection};
use veduta_core::ledger::Role;
use veduta_core::text::clip;
use veduta_models::Error;

use crate::check::VISION_EDGE;
use crate::effects::Effects;
use crate::payments::{Purpose, halt_for};
use crate::{Failure, Run};

const MAX_ANSWER_CHARS: usize = 3000;
/// A connection has buffers of its own, however small its picture.
const LEAST_CALL_BYTES: usize = 192 << 10;
/// The bytes of pictures before the vision model, over all runs. Each is in memory until it is answered.
static LOOKING: Semaphore = Semaphore::const_new(256 << 20);
/// Pictures that are being read, or wait for room there.
static LOADING: Semaphore = Semaphore::const_new(16);

/// The answer, and whether it is new.
async fn answer(run: &Run, image: ImageId, question: &str) -> Result<(String, bool), Failure> {
    let evidence = &run.episode.evidence;
    if let Some(earlier) = evidence.inspections_of(image).find(|earlier| earlier.question == question) {
        return Ok((earlier.answer.clone(), false));
    }
    let loading = LOADING.acquire().await;
    let picture = run.harness.for_model(&evidence.picture(image)?.blob, VISION_EDGE).await?;
    let _room = LOOKING.acquire_many(picture.bytes.len().max(LEAST_CALL_BYTES) as u32).await;
    drop(loading);
    let reply = match run.look(&Purpose::of_turn(format!("inspect {image}")), question, vec![picture]).await?
    {
        Err(error @ (Error::Invalid(_) | Error::Refused(_))) => {
            return Ok((format!("it could not be looked at ({error})"), false));
        }
        reply => reply.map_err(|error| halt_for(Role::Vision, error))?,
    };
    // The last word of a reply that was cut off may be half a number.
    let whole = if reply.cut_off {
        format!("{} […cut off]", reply.text.trim_end_matches(|c: char| !c.is_whitespace()).trim_end())
    } else {
        reply.text
    };
    let mark = if whole.chars().count() > MAX_ANSWER_CHARS { " […cut off]" } else { "" };
    Ok((clip(&whole, MAX_ANSWER_CHARS) + mark, true))
}

pub async fn inspect(
    run: &Run,
    Inspect { images, question }: Inspect,
    effects: &mut Effects<'_>,
) -> Result<(), Failure> {
    let images = images.into_iter().unique().collect_vec();
    for (&image, result) in
        images.iter().zip(join_all(images.iter().map(|image| answer(run, *image, &question))).await)
    {
        let (answer, is_new) = result?;
        effects.say(format!("{image}: {answer}"));
        effects.observation.pictures.push(image);
        if is_new {
            effects.events.push(Event::Inspected(Inspection { image, question: question.clone(), answer }));
        }
    }
    Ok(())
}
