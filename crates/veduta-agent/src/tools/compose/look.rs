//! A page's look: the run's brand, and over that what the request names.

use itertools::Itertools;
use veduta_core::brand::{self, Brand};
use veduta_core::brief::{Demand, Part};
use veduta_core::episode::Episode;
use veduta_core::evidence::{ImageId, Picture};
use veduta_typeset::{Look, Placed};

fn placed(logo: &Picture) -> Placed {
    let path = logo.vector.clone().unwrap_or_else(|| logo.blob.clone());
    Placed { path, width: logo.width, height: logo.height, cutout: true, disc: None }
}

/// `shows` are the pictures that its blocks have already.
pub fn of(episode: &Episode, shows: &[ImageId], has_data: bool) -> Look {
    let brand = episode.settings.brand.as_deref().cloned().unwrap_or_default();
    let Brand { colors, background, title_color, text_color, font, title_font, font_files, logo } = brand;
    let mut look = Look {
        colors: Vec::new(),
        background,
        title_color,
        text_color,
        font,
        title_font,
        font_files,
        logo: logo.as_ref().map(placed),
    };
    // A picture that is called a logo needs no asking for.
    let unasked = episode.logo().filter(|image| !shows.contains(image) && has_data);
    let unasked = unasked
        .map(|image| &episode.evidence.pictures[image.index()])
        .filter(|picture| picture.is_called_logo());
    look.logo = unasked.map(placed).or(look.logo);
    for requirement in &episode.settings.brief {
        match (&requirement.demand, requirement.part()) {
            (Demand::Colour(name), Part::Background) => look.background = brand::colour(name, true),
            (Demand::Colour(name), Part::Title) => look.title_color = brand::colour(name, false),
            (Demand::Colour(name), Part::Text) => look.text_color = brand::colour(name, false),
            (Demand::Colour(name), Part::Marks) => look.colors.extend(brand::colour(name, false)),
            (Demand::Font(family), Part::Title) => look.title_font = Some(family.clone()),
            (Demand::Font(family), _) => look.font = Some(family.clone()),
            (Demand::Logo, _) => {
                let given = episode.logo().filter(|image| !shows.contains(image));
                look.logo =
                    given.map(|image| placed(&episode.evidence.pictures[image.index()])).or(look.logo);
            }
            _ => {}
        }
    }
    look.colors = look.colors.into_iter().chain(colors).unique().collect_vec();
    look
}
