//! Scenes as pictures, and back again from the pixels alone, at 32×32 or more.

use std::ops::Range;

use veduta_imaging::{Rgba, RgbaImage};

use super::scene::{Aspect, SHAPES, Scene};

pub const SIDE: u32 = 32;
pub const TOKEN: (u32, u32) = (6, 1);

type Colour = [u8; 3];

const WHITE: Colour = [255; 3];
const GROUNDS: [Colour; 4] = [[190, 190, 200], [255, 205, 225], [180, 240, 205], [240, 220, 150]];
const BODIES: [Colour; 6] =
    [[0, 130, 140], [110, 40, 170], [240, 120, 0], [100, 55, 20], [230, 50, 150], [110, 130, 0]];
const HATS: [Colour; 4] = [[215, 20, 20], [20, 60, 225], [0, 150, 40], [200, 150, 0]];
const STRIPES: [Colour; 4] = [[20, 20, 20], [0, 170, 255], [255, 90, 60], [130, 220, 0]];
/// Three by five, a row to each octal digit.
const DIGITS: [u16; 10] =
    [0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71222, 0o75757, 0o75717];
/// A mean squared error past this is no scene of the simulator's.
const MAX_ERROR: f64 = 2500.0;

pub fn token(scene: Scene) -> RgbaImage {
    RgbaImage::from_fn(TOKEN.0, TOKEN.1, |x, _| {
        Rgba([scene[Aspect::ALL[x as usize]].unwrap_or(u8::MAX), 0, 0, 255])
    })
}

fn in_shape(shape: usize, x: i32, y: i32) -> bool {
    // In the order of `SHAPES`: disc, square, diamond, wedge, cross, ring, gate and glass.
    match shape {
        0 => x * x + y * y <= 17,
        1 => true,
        2 => x.abs() + y.abs() <= 4,
        3 => 2 * x.abs() <= y + 4,
        4 => x.abs() <= 1 && y.abs() <= 4 || y.abs() <= 1,
        5 => x.abs() >= 3 || y.abs() >= 3,
        6 => x.abs() >= 2,
        _ => x.abs() <= y.abs(),
    }
}

/// Rows 0 to 2 are the stripe, 5 to 8 the hats, 10 to 18 the subjects and 21 to 30 the figure.
fn colour_at(scene: Scene, x: u32, y: u32) -> Colour {
    let pick = |aspect: Aspect, colours: &[Colour]| colours.get(usize::from(scene[aspect]?)).copied();
    let (place, across) = (x.wrapping_sub(1) / 10, x.wrapping_sub(1) % 10);
    let is_taken = place <= scene[Aspect::Count].unwrap_or(0).into() && across < 9;
    let ink = match y {
        0..=2 => pick(Aspect::Stripe, &STRIPES),
        5..=8 if is_taken && (1..8).contains(&across) => pick(Aspect::Hat, &HATS),
        10..=18 if is_taken => scene[Aspect::Look]
            .map(usize::from)
            .filter(|look| in_shape(look % SHAPES.len(), across as i32 - 4, y as i32 - 14))
            .map(|look| BODIES[look / SHAPES.len()]),
        21..=30 if (9..23).contains(&x) && (x - 9) % 8 < 6 => {
            let digit = scene[Aspect::Figure].map(|figure| if x < 17 { figure / 10 } else { figure % 10 });
            digit
                .filter(|digit| {
                    DIGITS[usize::from(*digit)] >> (14 - (y - 21) / 2 * 3 - (x - 9) % 8 / 2) & 1 == 1
                })
                .map(|_| [0; 3])
        }
        _ => None,
    };
    ink.or(pick(Aspect::Style, &GROUNDS)).unwrap_or(WHITE)
}

pub fn draw(scene: Scene) -> RgbaImage {
    RgbaImage::from_fn(SIDE, SIDE, |x, y| {
        let [red, green, blue] = colour_at(scene, x, y);
        Rgba([red, green, blue, 255])
    })
}

/// The scene that best explains a picture, or none if nothing does.
fn fit(picture: &RgbaImage) -> Option<Scene> {
    let error_at = |scene: Scene, x, y| -> u32 {
        let pairs = colour_at(scene, x, y).into_iter().zip(picture.get_pixel(x, y).0);
        pairs.map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
    };
    // Counting stops at `enough`, which most candidates reach within a row or two.
    let error = |scene: Scene, columns: &Range<u32>, rows: &Range<u32>, enough: u32| -> u32 {
        let mut sum = 0;
        for y in rows.clone() {
            sum += columns.clone().map(|x| error_at(scene, x, y)).sum::<u32>();
            if sum >= enough {
                break;
            }
        }
        sum
    };
    // Each aspect is judged where only it, and those before it, show.
    let places = [
        (Aspect::Style, 0..8, 20..32),
        (Aspect::Stripe, 0..32, 0..3),
        (Aspect::Look, 1..10, 10..19),
        (Aspect::Count, 11..31, 10..19),
        (Aspect::Hat, 1..31, 5..9),
        (Aspect::Figure, 9..23, 21..31),
    ];
    let mut scene = Scene::default();
    for (aspect, columns, rows) in places {
        let absent = (aspect != Aspect::Count || !scene.is_painted()).then_some(None);
        let mut least = u32::MAX;
        for candidate in
            absent.into_iter().chain(aspect.values().map(Some)).map(move |value| scene.with(aspect, value))
        {
            let own = error(candidate, &columns, &rows, least);
            if own < least {
                (least, scene) = (own, candidate);
            }
            if least == 0 {
                break;
            }
        }
    }
    (f64::from(error(scene, &(0..SIDE), &(0..SIDE), u32::MAX)) / f64::from(SIDE * SIDE * 3) <= MAX_ERROR)
        .then_some(scene)
}

/// From 1 for a picture that is exactly its scene, to 0 for one so blurred or speckled that it is none.
pub fn cleanness(bytes: &[u8], scene: Scene) -> f64 {
    let Some(picture) = veduta_imaging::decode(bytes).ok().filter(|picture| picture.dimensions() != TOKEN)
    else {
        return 1.0;
    };
    let square = |(a, b): (&u8, &u8)| f64::from(a.abs_diff(*b)).powi(2);
    let (flat, middle) =
        (veduta_imaging::flatten(&picture, WHITE), |at: u32, side: u32| (2 * at + 1) * side / (2 * SIDE));
    // The middle of each cell, since resampling a larger picture would add blur of our own.
    let cells = RgbaImage::from_fn(SIDE, SIDE, |x, y| {
        *flat.get_pixel(middle(x, flat.width()), middle(y, flat.height()))
    });
    let error = cells.iter().zip(draw(scene).iter()).map(square).sum::<f64>();
    1.0 - (error / f64::from(SIDE * SIDE * 3) / MAX_ERROR).sqrt().min(1.0)
}

/// What a picture file shows: exactly, from a token, or else as read from its pixels.
pub fn read(bytes: &[u8]) -> Option<Scene> {
    let picture = veduta_imaging::decode(bytes).ok()?;
    if picture.dimensions() == TOKEN {
        return Some(Scene::from_fn(|aspect| {
            Some(picture.get_pixel(aspect as u32, 0)[0]).filter(|value| aspect.values().contains(value))
        }));
    }
    fit(&veduta_imaging::resize(&veduta_imaging::flatten(&picture, WHITE), SIDE, SIDE))
}
