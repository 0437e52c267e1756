//! The user's pictures that are set from their own pixels, since a painter would letter them anew.

use veduta_core::evidence::ImageId;
use veduta_reader::scene;

use crate::{Failure, Run, layers};

/// Of the photos that came with this request: those that the user locked, and a product that can be cut out.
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
            false => scene::places_product(&episode.request) && layers::cut_out(run, photo).await?.is_some(),
        };
        locked.extend(is_locked.then_some(photo));
    }
    Ok(locked)
}
