//! The user's pictures that are set from their own pixels, since a painter would letter them anew.

use veduta_core::action::{Placement, Retouch};
use veduta_core::episode::Episode;
use veduta_core::evidence::ImageId;
use veduta_core::layer::{Change, Layer};
use veduta_core::settings::Scope;
use veduta_reader::edits::{Side, Which};
use veduta_reader::scene::{self, Says};

use crate::{Failure, Run, layers};

/// Of the photos that came with this request: those that the user locked, a logo, and a product that can be cut out.
pub async fn pictures(run: &Run) -> Result<Vec<ImageId>, Failure> {
    let (episode, mut locked) = (&run.episode, Vec::new());
    let is_new = |input: &ImageId| {
        episode.revision.iter().flat_map(|revision| &revision.pictures).all(|old| input > old)
    };
    let inputs = episode
        .inputs()
        .into_iter()
        .filter(|input| is_new(input) && Some(*input) != episode.edited() && episode.assisted());
    let photos: Vec<ImageId> =
        inputs.filter(|input| episode.evidence.pictures[input.index()].subject.is_empty()).collect();
    let is_chosen = photos.iter().any(|photo| episode.evidence.pictures[photo.index()].is_locked);
    for (at, &photo) in photos.iter().enumerate() {
        let is_locked = match is_chosen {
            true => episode.evidence.pictures[photo.index()].is_locked,
            false if at == 0 && scene::locks(&episode.request) => true,
            false => {
                scene::places_product(&episode.request)
                    && (layers::is_logo(run, photo) || layers::cut_out(run, photo).await?.is_some())
            }
        };
        locked.extend(is_locked.then_some(photo));
    }
    Ok(locked)
}

/// "Move the bottle to the left", "make the logo smaller" or "use this logo instead", on a picture that has one set on it.
pub fn moved(episode: &Episode, image: ImageId) -> Option<Retouch> {
    let (request, stack, revision) = (&episode.request, episode.stack_of(image), episode.revision.as_ref()?);
    (scene::says(Says::Move, request) && scene::says(Says::Product, request)).then_some(())?;
    let is_logo = |layer: &&Layer| layer.request.rsplit('(').next().is_some_and(scene::names_logo);
    let placed =
        stack.standing().filter(|layer| matches!(layer.change, Change::Placed(..))).collect::<Vec<_>>();
    let layer = *placed
        .iter()
        .rfind(|layer| is_logo(layer) == scene::names_logo(request))
        .or(placed.last().filter(|layer| scene::names_logo(&layer.request) == scene::names_logo(request)))?;
    let Change::Placed(thing, [x, y, width, height]) = layer.change else { return None };
    let new = episode.inputs().into_iter().rfind(|input| revision.pictures.iter().all(|old| input > old));
    let factor = [(Says::Smaller, 0.7), (Says::Bigger, 1.35)]
        .into_iter()
        .find(|(word, _)| scene::says(*word, request))
        .map(|(_, factor)| factor);
    let is_marked = episode.settings.edit.as_ref().is_some_and(|scope| *scope != Scope::Open);
    let has_place = is_marked
        || Which::read(request).sides.iter().any(|side| !matches!(side, Side::Largest | Side::Smallest));
    (has_place || factor.is_some() || new.is_some()).then_some(())?;
    let (whole, factor) = (episode.evidence.picture(image).ok()?, factor.unwrap_or(1.0));
    let [across, down] = [(width, whole.width), (height, whole.height)]
        .map(|(side, most)| ((f64::from(side) * factor) as u32).clamp(1, most));
    // It keeps the middle of its foot.
    let room = [
        (x + width / 2).saturating_sub(across / 2).min(whole.width - across),
        (y + height).saturating_sub(down).min(whole.height - down),
        across,
        down,
    ];
    let place = vec![Placement { image: new.unwrap_or(thing), region: (!has_place).then_some(room) }];
    Some(Retouch { undo: vec![layer.number], place, ..Retouch::of(image) })
}
