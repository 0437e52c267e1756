//! Erasing words, setting others, and reading the result back.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use veduta_core::text::has_han;
use veduta_core::work::{Check, Checker, Concern};
use veduta_imaging::{Mask, RgbaImage, crop, lay_over, paste};
use veduta_lettering::{Area, Change, Line, Setting, settings};

use super::find::is_misread;
use super::matching::{matches, shapes};
use super::survey::{HEIGHTS, Text, read};
use super::{FONTS, Survey};
use crate::layers::Piece;
use crate::tools::paint::Filler;
use crate::{Failure, Run, in_background};

const GROUND: &str = "The ground under the old words is restored";

/// Words to replace, in one of a survey's lines.
#[derive(Debug, Clone)]
pub struct Target {
    pub at: usize,
    /// What the line says.
    pub text: String,
    pub old: Range<usize>,
    pub new: String,
    /// In place of the old words' own.
    pub colour: Option<[u8; 3]>,
}

pub struct Reworded {
    pub piece: Piece,
    /// The line as it now stands.
    pub bounds: Area,
    pub checks: Vec<Check>,
    /// The type that it was set in, and what else had to move.
    pub note: String,
    pub is_painted: bool,
}

/// A line after its changes so far.
struct Changed {
    line: Line,
    text: String,
    /// Which targets, with their new words.
    news: Vec<(usize, String)>,
}

/// The holes that lie in a texture, filled by one painting.
async fn painted_ground(
    canvas: &RgbaImage,
    all: &[Setting],
    filler: &mut Filler<'_>,
) -> Result<Option<RgbaImage>, Failure> {
    let rough = all.iter().filter(|own| !own.is_smooth).collect_vec();
    if rough.is_empty() {
        return Ok(None);
    }
    // The painter sees the words already gone, so that it cannot copy them.
    let mut erased = canvas.clone();
    rough.iter().for_each(|own| paste(&mut erased, own.window, &own.ground, &own.hole, false));
    let bounds = rough
        .iter()
        .filter_map(|own| {
            Some(
                Area::from(own.hole.bounds()?).moved(own.window[0] as i32, own.window[1] as i32).padded(4, 4),
            )
        })
        .collect_vec();
    filler
        .fill(
            erased,
            Mask::from_fn(canvas.dimensions(), |x, y| {
                bounds.iter().any(|area| area.holds((x as i32, y as i32)))
            }),
        )
        .await
}

fn set(canvas: &mut RgbaImage, before: Area, setting: &Setting, painting: Option<&RgbaImage>) -> Piece {
    let window = Area::from(setting.window);
    let mut pixels = crop(canvas, setting.window);
    let ground = painting.filter(|_| !setting.is_smooth).map(|painting| crop(painting, setting.window));
    paste(&mut pixels, [0; 4], ground.as_ref().unwrap_or(&setting.ground), &setting.hole, false);
    lay_over(&mut pixels, [0; 4], &setting.ink);
    let hole = setting.hole.bounds().map_or(before, |hole| Area::from(hole).moved(window.left, window.top));
    let area = before.with(setting.line.bounds).with(hole).padded(4, 4).within(window);
    let piece = Piece::between(
        area.region(),
        crop(canvas, area.region()),
        crop(&pixels, area.moved(-window.left, -window.top).region()),
    );
    piece.apply(canvas);
    piece
}

async fn says(image: &Arc<RgbaImage>, seen: &Text, expected: &str, new: &str) -> bool {
    // A reader drops or adds a quotation mark or a comma at either end.
    let [have, want] =
        [&seen.words, expected].map(|text| shapes(text.trim_matches(|c: char| ".,:;'‘’\"“”`| ".contains(c))));
    // A letter too many or too few is what a wrong cut leaves.
    let is_close =
        have.len() == want.len() && strsim::generic_levenshtein(&have, &want) <= (want.len() + 1) / 3;
    if have == want || !is_close || new.is_empty() {
        return is_close;
    }
    let mut count = 0;
    for found in matches(&seen.words, new) {
        count += usize::from(
            found.is_exact || is_misread(image, &Text { confidence: 0.0, ..seen.clone() }, &found, new).await,
        );
    }
    count >= matches(expected, new).iter().filter(|own| own.is_exact).count().max(1)
}

/// What each target's line reads where that is wrong. The reader is told nothing, and gets three looks.
async fn misreadings(
    run: &Run,
    canvas: &RgbaImage,
    lines: Vec<Changed>,
    is_chinese: bool,
) -> Result<HashMap<usize, String>, Failure> {
    let (image, mut wrong) = (Arc::new(canvas.clone()), HashMap::new());
    let mut open = lines.into_iter().filter(|own| !own.text.trim().is_empty()).collect_vec();
    let is_chinese = open.iter().any(|own| has_han(&own.text)) || is_chinese;
    let looks = HEIGHTS
        .map(|height| (height, is_chinese))
        .into_iter()
        .chain(is_chinese.then_some((HEIGHTS[0], false)));
    for (height, is_chinese) in looks {
        let said =
            read(run, &image, &open.iter().map(|own| own.line).collect_vec(), height, is_chinese).await?;
        for (own, said) in open.iter_mut().zip(said) {
            let seen = Text { line: own.line, words: said.words, confidence: said.confidence };
            for (target, new) in std::mem::take(&mut own.news) {
                if says(&image, &seen, &own.text, &new).await {
                    wrong.remove(&target);
                } else {
                    wrong.entry(target).or_insert(format!("its line reads \"{}\"", seen.words));
                    own.news.push((target, new));
                }
            }
        }
        open.retain(|own| !own.news.is_empty());
    }
    Ok(wrong)
}

/// Notes are passed on with the picture, so none says what it said before.
fn described(change: &Change, setting: &Setting) -> String {
    let ([red, green, blue], new) = (setting.colour, &change.new);
    let set = match new.is_empty() {
        true => "the old words are erased".to_owned(),
        false => format!(
            "\"{new}\" is set in {}, {:.0} px, #{red:02x}{green:02x}{blue:02x}",
            setting.font, setting.size
        ),
    };
    if setting.moved > 0 {
        format!("{set}; other words of its line moved by up to {} px", setting.moved)
    } else {
        set
    }
}

/// Carries out each of `targets` on `canvas`, and gives them in their order. With no `filler`, nothing is paid for.
pub async fn reword(
    run: &Run,
    canvas: &mut RgbaImage,
    survey: &Survey,
    targets: Vec<Target>,
    mut filler: Option<&mut Filler<'_>>,
) -> Result<Vec<Reworded>, Failure> {
    let mut areas = survey
        .texts
        .iter()
        .map(|text| text.is_likely().then(|| (text.line, text.words.clone())))
        .collect_vec();
    let (mut lines, mut done) = (HashMap::<usize, Changed>::new(), Vec::new());
    // From the right, so that a change leaves the places of those still to come.
    let mut due = targets
        .into_iter()
        .enumerate()
        .sorted_by_key(|(_, target)| std::cmp::Reverse(target.old.start))
        .collect_vec();
    while !due.is_empty() {
        let mut taken = Vec::new();
        let round = due
            .extract_if(.., |(_, target)| {
                !taken.contains(&target.at) && {
                    taken.push(target.at);
                    true
                }
            })
            .collect_vec();
        let change = |(_, Target { at, text, old, new, colour }): &(usize, Target)| {
            let (line, text) = lines
                .get(at)
                .filter(|own| own.text.get(..old.end) == text.get(..old.end))
                .map_or((survey.texts[*at].line, text), |own| (own.line, &own.text));
            Change { line, text: text.clone(), old: old.clone(), new: new.clone(), colour: *colour }
        };
        let changes = round.iter().map(change).collect_vec();
        let (image, known, own) =
            (std::mem::take(canvas), areas.iter().flatten().cloned().collect_vec(), changes.clone());
        let all;
        (all, *canvas) = in_background(move || (settings(&image, &FONTS, &known, &own), image)).await;
        let all: Vec<Setting> = all.into_iter().collect::<Result<_, _>>().map_err(|why| why.to_string())?;
        let painting = match filler.as_deref_mut() {
            Some(filler) => painted_ground(canvas, &all, filler).await?,
            None => None,
        };
        for (((number, target), change), setting) in round.into_iter().zip(changes).zip(all) {
            let piece = set(canvas, change.line.bounds, &setting, painting.as_ref());
            let is_painted = painting.is_some() && !setting.is_smooth;
            let smeared = (!setting.is_smooth && !is_painted).then(|| {
                Check::by(Checker::Code, GROUND, Some("they had a shadow, an outline or a highlight, or stood on a texture, which is now smeared there; with --painter, an image model fills it".into()))
            });
            let mut text = change.text.clone();
            text.replace_range(change.old.clone(), &change.new);
            let mut news = lines.remove(&target.at).map(|own| own.news).unwrap_or_default();
            news.push((number, change.new.clone()));
            areas[target.at] = Some((setting.line, text.clone()));
            lines.insert(target.at, Changed { line: setting.line, text, news });
            let note = described(&change, &setting);
            done.push((
                number,
                change.new,
                Reworded {
                    piece,
                    bounds: setting.line.bounds,
                    checks: Vec::from_iter(smeared),
                    note,
                    is_painted,
                },
            ));
        }
    }
    let mut wrong = misreadings(run, canvas, lines.into_values().collect(), survey.is_chinese).await?;
    let checked = |(number, new, mut own): (usize, String, Reworded)| {
        let text = if new.is_empty() {
            "The old words are gone".to_owned()
        } else {
            format!("It reads “{new}” in the old words' place")
        };
        own.checks.insert(0, Check::by(Checker::Ocr, text, wrong.remove(&number)).concerning(Concern::Lost));
        (number, own)
    };
    Ok(done
        .into_iter()
        .map(checked)
        .collect_vec()
        .into_iter()
        .sorted_by_key(|(number, _)| *number)
        .map(|(_, own)| own)
        .collect())
}
