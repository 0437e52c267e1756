//! A product or a logo, set on a picture from its own pixels.

use veduta_core::action::Placement;
use veduta_core::evidence::ImageId;
use veduta_core::layer::{Blend, Change, Layer, Stack};
use veduta_core::settings::Region;
use veduta_imaging::{Frame, RgbaImage, crop, resize, with_shadow};
use veduta_lettering::{Area, find_lines};
use veduta_reader::edits::{Side, Which};
use veduta_reader::scene::{self, Says};

use super::Piece;
use crate::{Failure, Run, in_background};

pub fn is_logo(run: &Run, image: ImageId) -> bool {
    let (request, picture) = (&run.episode.request, &run.episode.evidence.pictures[image.index()]);
    let others = request.to_lowercase().replace("logo", "");
    scene::names_logo(&picture.caption.replace(|c: char| c.is_ascii_digit(), " "))
        || scene::names_logo(request) && !scene::says(Says::Product, &others) && !scene::locks(request)
}

/// The thing without its ground, if it can be told from that.
pub async fn cut_out(run: &Run, image: ImageId) -> Result<Option<RgbaImage>, Failure> {
    let (pixels, is_logo) =
        (run.harness.pixels(&run.episode.evidence.picture(image)?.blob).await?, is_logo(run, image));
    Ok(in_background(move || veduta_imaging::trimmed(&veduta_imaging::cut_out(&pixels, is_logo)?)).await)
}

/// Where the request puts it. Otherwise a logo goes in a corner, and products stand in a row above `foot`.
fn usual_room(
    request: &str,
    is_logo: bool,
    (at, count): (usize, usize),
    (width, height): (u32, u32),
    foot: f64,
) -> Region {
    // Where it places a logo and a product, each has a clause of its own.
    let request = scene::without_wording(request);
    let clauses = request.split([',', ';', '，']).flat_map(|part| part.split(" and "));
    let own: Vec<&str> = clauses
        .filter(|clause| scene::names_logo(clause) == is_logo || !scene::says(Says::Product, clause))
        .collect();
    let sides = Which::read(&own.join(" ")).sides;
    let has = |side: Side| sides.contains(&side);
    let [x, y, across, down] = if is_logo {
        let x = if has(Side::Left) {
            0.04
        } else if has(Side::Middle) {
            0.39
        } else {
            0.74
        };
        [x, if has(Side::Bottom) { foot - 0.07 } else { 0.04 }, 0.22, 0.14]
    } else {
        let (from, span) = match count {
            1 if has(Side::Left) => (0.06, 0.42),
            1 if has(Side::Right) => (0.52, 0.42),
            1 => (0.2, 0.6),
            _ => (0.1, 0.8),
        };
        let each = span / count as f64;
        [from + each * (at as f64 + 0.04), 0.27 * foot, 0.92 * each, 0.73 * foot]
    };
    [(x, width), (y, height), (across, width), (down, height)]
        .map(|(share, side)| (share * f64::from(side)).max(1.0) as u32)
}

/// A logo's room, drawn in towards its corner if that takes it off the picture's words.
fn clear_of_words(canvas: &RgbaImage, room @ [x, y, width, height]: Region) -> Region {
    let lines = find_lines(canvas);
    let shrunk = |percent: u32| {
        let (across, down) = ((width * percent / 100).max(1), (height * percent / 100).max(1));
        let left = if 2 * x > canvas.width() { x + width - across } else { x };
        [left, if 2 * y > canvas.height() { y + height - down } else { y }, across, down]
    };
    let is_clear = |own: &Region| {
        lines
            .iter()
            .all(|line| line.bounds.padded(line.bounds.height() / 3, 0).within(Area::from(*own)).size() <= 0)
    };
    [100, 85, 70, 55].map(shrunk).into_iter().find(is_clear).unwrap_or(room)
}

fn piece(thing: &RgbaImage, [x, y, width, height]: Region, size: (u32, u32), is_logo: bool) -> Piece {
    let [left, top, across, down] = Frame::new(thing.dimensions(), (width, height)).inner;
    // A thing that has room at its own size is not resampled.
    let is_own_size = thing.width() <= across && thing.width() * 10 >= across * 9;
    let scaled = if is_own_size { thing.clone() } else { resize(thing, across, down) };
    let (left, top) =
        (x + left + (across - scaled.width()) / 2, y + if is_logo { top } else { height - scaled.height() });
    let (pixels, margin) = if is_logo { (scaled, 0) } else { with_shadow(&scaled) };
    let (cut, left) = (margin.saturating_sub(left), left.saturating_sub(margin));
    let (across, down) = ((pixels.width() - cut).min(size.0 - left), pixels.height().min(size.1 - top));
    Piece {
        region: [left, top, across, down],
        pixels: crop(&pixels, [cut, 0, across, down]),
        mask: None,
        under: None,
        blend: Blend::Over,
    }
}

/// Sets each on `canvas`, as a layer of `stack`. `foot` is how far down a thing may stand, as a share of the height.
pub async fn placed(
    run: &Run,
    placements: &[Placement],
    canvas: &mut RgbaImage,
    stack: &mut Stack,
    foot: f64,
    notes: &mut Vec<String>,
) -> Result<(), Failure> {
    let (episode, size) = (&run.episode, canvas.dimensions());
    let products: Vec<ImageId> =
        placements.iter().map(|own| own.image).filter(|image| !is_logo(run, *image)).collect();
    for Placement { image, region } in placements {
        let (picture, is_logo) = (episode.evidence.picture(*image)?, is_logo(run, *image));
        let thing = match cut_out(run, *image).await? {
            Some(thing) => thing,
            None => {
                notes.push(format!(
                    "{} is set whole, since its ground is not plain; give its outline with --lock-mask",
                    picture.caption
                ));
                run.harness.pixels(&picture.blob).await?
            }
        };
        let seat = (products.iter().position(|own| own == image).unwrap_or(0), products.len());
        let mut room = region.unwrap_or_else(|| usual_room(&episode.request, is_logo, seat, size, foot));
        if is_logo && region.is_none() {
            let searched = canvas.clone();
            room = in_background(move || clear_of_words(&searched, room)).await;
        }
        if room[2] == 0
            || room[3] == 0
            || room[0].saturating_add(room[2]) > size.0
            || room[1].saturating_add(room[3]) > size.1
        {
            return Err(
                format!("the `region` of {image} must lie inside the {}x{} picture", size.0, size.1).into()
            );
        }
        let piece = in_background(move || piece(&thing, room, size, is_logo)).await;
        piece.apply(canvas);
        let request = format!("{} ({})", veduta_core::text::clip(&episode.request, 200), picture.caption);
        let layer = Layer {
            patches: vec![piece.stored(run).await?],
            ..stack.layer(request, episode.step(), Change::Placed(*image, room))
        };
        stack.layers.push(layer);
    }
    Ok(())
}
