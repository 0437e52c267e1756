//! A painted background behind a typeset page.

use veduta_core::action::{Call, Job, Reference, Retouch, Slot};
use veduta_core::episode::Episode;
use veduta_core::evidence::ImageId;

use veduta_reader::Demands;

use super::repair;

/// The carriers over their paintings, where there is a painter, or the next call towards that.
pub fn painted(
    episode: &Episode,
    title: &str,
    has_own_figures: bool,
    carriers: Vec<ImageId>,
) -> Result<Vec<ImageId>, Box<Call>> {
    // A follow-up keeps the painting that was paid for, unless it asks for another.
    let kept: Vec<ImageId> = super::revising::delivered(episode)
        .iter()
        .filter(|draft| draft.page().is_some())
        .map(|draft| draft.image)
        .collect();
    let scene = |requests: &[&str]| {
        veduta_reader::standing(requests).into_iter().rev().find_map(|request| Demands::of(request).scene)
    };
    let (requests, size) = (episode.requests(), |image: &ImageId| {
        episode.evidence.picture(*image).map(|own| (own.width, own.height))
    });
    if kept.len() == carriers.len()
        && kept.iter().map(size).eq(carriers.iter().map(size))
        && scene(&requests) == scene(&requests[..requests.len() - 1])
    {
        let again = |(old, page): (ImageId, ImageId)| {
            super::exact::retouched(episode, Retouch { overlay: Some(page), ..Retouch::of(old) })
        };
        return kept.into_iter().zip(carriers).map(again).collect();
    }
    let jobs = episode.settings.has_painter.then(|| backgrounds(episode, title, has_own_figures, &carriers));
    let drafts = jobs.map(|jobs| repair::next(episode, &jobs)).transpose()?;
    Ok(drafts.filter(|drafts| drafts.len() == carriers.len()).unwrap_or(carriers))
}

fn backgrounds(
    episode: &Episode,
    title: &str,
    has_own_figures: bool,
    carriers: &[ImageId],
) -> Vec<(Slot, Job)> {
    let background = |(index, carrier): (usize, &ImageId)| {
        let id = (index + 1).to_string();
        let slot = Slot {
            id: id.clone(),
            goal: title.to_owned(),
            checkpoints: vec![if title.is_empty() {
                "The painting has no lettering".into()
            } else {
                format!("The title reads “{title}”")
            }],
            ..Slot::default()
        };
        if !episode.assisted() {
            let prompt =
                format!("Redraw this layout as a handsome poster. The request was: {}", episode.user_words());
            return (
                slot,
                Job {
                    slot: id,
                    prompt,
                    references: vec![Reference { image: *carrier, role: None }],
                    ..Job::default()
                },
            );
        }
        // A background needs none of the user's own figures, so the painter is not told them.
        let mood = episode.user_words().replace(|c: char| has_own_figures && c.is_ascii_digit(), "");
        let scene = veduta_reader::standing(&episode.requests())
            .into_iter()
            .rev()
            .find_map(|request| Demands::of(request).scene);
        let subject =
            scene.map_or(format!("for a poster on this theme: {title}"), |scene| format!("of {scene}"));
        let prompt = format!(
            "An illustration {subject}. No charts, maps, flags or tables.\nFor mood and style only, the request was: {mood}"
        );
        (slot, Job { slot: id, prompt, overlay: Some(*carrier), ..Job::default() })
    };
    carriers.iter().enumerate().map(background).collect()
}
