//! The words in a picture's pixels: reading them, and putting others in their place.

mod find;
mod matching;
pub mod report;
mod reword;
mod survey;

use std::sync::{Arc, LazyLock};

pub use find::{Unfound, find};
pub use reword::{Target, reword};
pub use survey::{Survey, Surveys};
use veduta_core::action::Replacement;
use veduta_core::layer::Patch;
use veduta_core::text::has_han;
use veduta_imaging::RgbaImage;
use veduta_lettering::{Area, Fonts};

use self::matching::matches;
use crate::layers::Piece;
use crate::{Failure, Run};

static FONTS: LazyLock<Fonts> =
    LazyLock::new(|| Fonts::with(veduta_typeset::embedded_fonts().map(|file| Arc::new(file) as _)));

/// Whether a text has these words, or what a reader might make of them.
pub fn is_near(text: &str, words: &str) -> bool {
    !matches(text, words).is_empty()
}

/// Makes a layer of words anew on `canvas`. None where its old words are no longer in their places.
pub async fn again(
    run: &Run,
    canvas: &mut RgbaImage,
    replacement: &Replacement,
    patches: &[Patch],
) -> Result<Option<Vec<Piece>>, Failure> {
    let image = Arc::new(canvas.clone());
    let Ok(survey) = Survey::of(run, &image, has_han(&replacement.old)).await else { return Ok(None) };
    let is_there = |area: Area| patches.iter().any(|patch| Area::from(patch.region).holds(area.middle()));
    let everywhere = Replacement { which: Some("all".into()), ..replacement.clone() };
    let found = match find(run, &image, &survey, &everywhere, &is_there).await? {
        Ok(targets) if targets.len() == patches.len() => Ok(targets),
        _ => find(run, &image, &survey, replacement, &|_| true).await?,
    };
    let Ok(targets) = found else { return Ok(None) };
    let mut copy = canvas.clone();
    match reword(run, &mut copy, &survey, targets, None).await {
        Ok(done) => {
            *canvas = copy;
            Ok(Some(done.into_iter().map(|own| own.piece).collect()))
        }
        Err(Failure::Mistake(_)) => Ok(None),
        Err(other) => Err(other),
    }
}
