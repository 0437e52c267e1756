//! `search_images` and `search_by_image`.

use std::sync::Arc;

use futures::future::join_all;
use tokio::sync::Semaphore;
use veduta_core::action::{SearchByImage, SearchImages};
use veduta_core::event::Event;
use veduta_core::evidence::{Picture, PictureKind};
use veduta_sources::{Candidate, Source};

use crate::effects::Effects;
use crate::{Failure, Run, in_background, prompts};
use veduta_models::encoder::Encoder;

/// The most library pictures that are compared by content.
const MAX_COMPARED: usize = 2000;
const BY_CONTENT: usize = 3;
/// Thumbnails this alike are one picture in another size or format.
const SAME_PICTURE: f64 = 0.985;
/// Pictures being fetched and checked at one time, over all runs.
static FETCHING: Semaphore = Semaphore::const_new(256);

type Offer<'a> = (&'a Arc<dyn Source>, Candidate);

/// A candidate that was fetched and decoded, or why it is of no use.
struct Fetched {
    location: String,
    picture: Result<Picture, String>,
}

async fn fetch(run: &Run, (source, candidate): Offer<'_>) -> Result<Fetched, Failure> {
    let _seat = FETCHING.acquire().await;
    let downloads = run.harness.downloads.as_ref().filter(|_| source.may_reuse(&candidate));
    let (bytes, is_new) = match downloads.and_then(|store| store.downloaded(&candidate.address)) {
        Some(bytes) => (Ok(bytes), false),
        None => (source.fetch_picture(&candidate).await, true),
    };
    let picture = match bytes {
        Ok(bytes) => run.harness.import(bytes, PictureKind::Found, candidate.origin).await?,
        Err(why) => Err(why.to_string()),
    };
    if let (Some(store), Ok(picture)) = (downloads.filter(|_| is_new), &picture) {
        let blob = picture.vector.as_ref().unwrap_or(&picture.blob);
        store.note_download(&candidate.address, blob, &*run.harness.archive);
    }
    let address = Some(candidate.address.clone()).filter(|address| address.contains("://"));
    Ok(Fetched {
        location: candidate.address,
        picture: picture.map(|picture| Picture {
            address,
            caption: candidate.caption,
            subject: candidate.subject,
            ..picture
        }),
    })
}

async fn fetch_all(run: &Run, offers: Vec<Offer<'_>>) -> Result<Vec<Fetched>, Failure> {
    let mut fetched: Vec<Fetched> = join_all(offers.into_iter().map(|offer| fetch(run, offer)))
        .await
        .into_iter()
        .collect::<Result<_, _>>()?;
    for later in 1..fetched.len() {
        for earlier in 0..later {
            if let (Ok(a), Ok(b)) = (&fetched[earlier].picture, &fetched[later].picture)
                && is_copy(run, a, b).await?
            {
                fetched[later].picture = Err(format!("it is a copy of {}", fetched[earlier].location));
            }
        }
    }
    Ok(fetched)
}

async fn is_copy(run: &Run, a: &Picture, b: &Picture) -> Result<bool, Failure> {
    let aspect = |picture: &Picture| f64::from(picture.width) / f64::from(picture.height);
    // Two countries can have nearly the same flag. A rescaled copy differs in size and not in proportions.
    let rescaled = a.width != b.width && (aspect(a) / aspect(b) - 1.0).abs() < 0.01;
    if a.subject != b.subject || a.blob == b.blob || !rescaled {
        return Ok(a.subject == b.subject && a.blob == b.blob);
    }
    Ok(veduta_imaging::likeness(&run.harness.pixels(&a.blob).await?, &run.harness.pixels(&b.blob).await?)
        > SAME_PICTURE)
}

fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum()
}

/// The library's pictures that `score` likes best. It is given each one's bytes.
async fn most_alike<'a, F>(
    run: &'a Run,
    keep: impl Fn(&Candidate) -> bool,
    score: impl Fn(Vec<u8>) -> F,
) -> Vec<(f64, Offer<'a>)>
where
    F: Future<Output = Option<f64>>,
{
    let mut scored = Vec::new();
    for source in &run.harness.sources {
        for candidate in source.all_pictures(MAX_COMPARED).await.unwrap_or_default().into_iter().filter(&keep)
        {
            let Ok(bytes) = source.fetch_picture(&candidate).await else { continue };
            scored.extend(score(bytes).await.map(|score| (score, (source, candidate))));
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.truncate(BY_CONTENT);
    scored
}

/// Puts first what looks most like the query, and looks through uncaptioned pictures if no caption matched.
async fn by_content(
    run: &Run,
    encoder: &dyn Encoder,
    query: &str,
    fetched: &mut Vec<Fetched>,
) -> Result<Result<(), String>, Failure> {
    let usable = fetched.iter().filter(|found| found.picture.is_ok()).count();
    let untied = |candidate: &Candidate| candidate.subject.is_empty();
    let has_untied = join_all(run.harness.sources.iter().map(|source| source.all_pictures(MAX_COMPARED)));
    if usable == 1 || (usable == 0 && !has_untied.await.iter().flatten().flatten().any(untied)) {
        return Ok(Ok(()));
    }
    let wanted = match encoder.text(query).await {
        Ok(wanted) => wanted,
        Err(why) => return Ok(Err(why)),
    };
    let score = |bytes| async { encoder.picture(bytes).await.ok().map(|seen| dot(&seen, &wanted)) };
    if usable == 0 {
        let offers = most_alike(run, untied, score).await.into_iter().map(|(_, (source, candidate))| {
            (
                source,
                Candidate {
                    caption: format!("{} (no caption matches; ranked by content)", candidate.caption),
                    ..candidate
                },
            )
        });
        fetched.extend(fetch_all(run, offers.collect()).await?);
        return Ok(Ok(()));
    }
    let mut scored = Vec::new();
    for found in fetched.drain(..) {
        let bytes =
            found.picture.as_ref().ok().map(|picture| run.harness.archive.get(&picture.blob)).transpose()?;
        scored.push((
            if let Some(bytes) = bytes { score(bytes).await } else { None }.unwrap_or(f64::MIN),
            found,
        ));
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    fetched.extend(scored.into_iter().map(|(_, found)| found));
    Ok(Ok(()))
}

/// What one search gave: its pictures, and what failed along the way.
type Findings = (Vec<Fetched>, Vec<String>);

async fn gather(
    run: &Run,
    answers: Vec<veduta_sources::Result<Vec<Candidate>>>,
) -> Result<Findings, Failure> {
    let (mut offers, mut failures) = (Vec::new(), Vec::new());
    for (source, answer) in run.harness.sources.iter().zip(answers) {
        match answer {
            Ok(candidates) => offers.extend(candidates.into_iter().map(|candidate| (source, candidate))),
            Err(why) => failures.push(format!("Search failed in {}: {why}.", source.name())),
        }
    }
    Ok((fetch_all(run, offers).await?, failures))
}

async fn search(run: &Run, query: &str) -> Result<Findings, Failure> {
    let (mut fetched, mut failures) =
        gather(run, join_all(run.harness.sources.iter().map(|source| source.search_images(query))).await)
            .await?;
    if let Some(encoder) = &run.harness.encoder
        && let Err(why) = by_content(run, &**encoder, query, &mut fetched).await?
    {
        failures.push(format!("Pictures were not compared by content: {why}."));
    }
    Ok((fetched, failures))
}

/// Whether the search got an answer, even an empty one.
fn report((fetched, failures): Findings, effects: &mut Effects) -> bool {
    let answered = failures.is_empty() || !fetched.is_empty();
    if fetched.is_empty() && failures.is_empty() {
        effects.say("Nothing found.");
    }
    failures.iter().for_each(|failure| effects.say(failure));
    for Fetched { location, picture } in fetched {
        match picture {
            Ok(picture) => {
                let (id, _) = effects.picture(picture.clone());
                effects.say(prompts::describe(id, &picture));
            }
            Err(reason) => {
                effects.say(format!("Dropped {location}: {reason}."));
                effects.events.push(Event::PictureRejected { location, reason });
            }
        }
    }
    answered
}

pub async fn search_images(
    run: &Run,
    SearchImages { queries }: SearchImages,
    effects: &mut Effects<'_>,
) -> Result<(), Failure> {
    let mut any_answered = false;
    for (query, findings) in
        queries.iter().zip(join_all(queries.iter().map(|query| search(run, query))).await)
    {
        effects.say(format!("## {query}"));
        any_answered |= report(findings?, effects);
    }
    (effects.observation.ok, effects.observation.outage) = (any_answered, !any_answered);
    Ok(())
}

pub async fn search_by_image(
    run: &Run,
    SearchByImage { image }: SearchByImage,
    effects: &mut Effects<'_>,
) -> Result<(), Failure> {
    let picture = run.episode.evidence.picture(image)?;
    let other = |candidate: &Candidate| candidate.origin.location != picture.origin.location;
    let encoded = match &run.harness.encoder {
        Some(encoder) => encoder
            .picture(run.harness.archive.get(&picture.blob)?)
            .await
            .ok()
            .map(|wanted| (encoder, wanted)),
        None => None,
    };
    let alike = if let Some((encoder, wanted)) = &encoded {
        most_alike(run, other, |bytes| async {
            encoder.picture(bytes).await.ok().map(|seen| dot(&seen, wanted))
        })
        .await
    } else {
        let wanted =
            Arc::new(veduta_imaging::shrink(&run.harness.pixels(&picture.blob).await?, 64).into_owned());
        let score = |bytes: Vec<u8>| {
            let wanted = wanted.clone();
            in_background(move || {
                Some(veduta_imaging::likeness(&veduta_imaging::decode(&bytes).ok()?, &wanted))
                    .filter(|likeness| *likeness > 0.85)
            })
        };
        most_alike(run, other, score).await
    };
    let described = alike.into_iter().map(|(score, (source, found))| {
        (source, Candidate { caption: format!("{} (likeness {score:.2})", found.caption), ..found })
    });
    let mut fetched = fetch_all(run, described.collect()).await?;
    // Only an address that is already public goes to a search service, never the user's pixels.
    let address = picture.address.as_deref().filter(|_| picture.origin.is_web());
    let answers = join_all(
        address
            .iter()
            .flat_map(|address| run.harness.sources.iter().map(|source| source.search_by_address(address))),
    )
    .await;
    let (from_web, failures) = gather(run, answers).await?;
    fetched.extend(from_web);
    effects.observation.ok = report((fetched, failures), effects);
    Ok(())
}
