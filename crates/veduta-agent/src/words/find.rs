//! Where the words to replace stand, or what to ask the user.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use veduta_core::action::Replacement;
use veduta_core::text::{Token, clip, fold, has_han, stem, tokens};
use veduta_imaging::RgbaImage;
use veduta_lettering::{Area, looks_like};
use veduta_reader::edits::{Side, Sort, Which};

use super::matching::{Match, matches, shared_ends};
use super::survey::{HEIGHTS, Text, read};
use super::{FONTS, Survey, Target};
use crate::{Failure, Run, in_background};

/// A reader that is this sure of other words is believed.
const SURE: f64 = 91.0;
/// So many lines at most get a second look.
const MAX_DOUBTED: usize = 8;

pub enum Unfound {
    Absent(String),
    Several(String),
}

impl From<Unfound> for Failure {
    fn from((Unfound::Absent(why) | Unfound::Several(why)): Unfound) -> Self {
        Self::Mistake(why)
    }
}

/// A part of a line, with the line's text as it is now believed to be.
#[derive(Clone)]
struct Place {
    at: usize,
    text: Text,
    span: Range<usize>,
}

impl Place {
    fn area(&self) -> Area {
        self.text.area_of(&self.span)
    }
}

fn in_case_of(seen: &str, typed: &str) -> String {
    let is_shouted =
        seen.chars().filter(|c| c.is_uppercase()).count() > 1 && !seen.contains(char::is_lowercase);
    if is_shouted { typed.to_uppercase() } else { typed.to_owned() }
}

/// Whether a near match is `wanted` after all, going by the shapes of its letters.
pub(super) async fn is_misread(image: &Arc<RgbaImage>, text: &Text, found: &Match, wanted: &str) -> bool {
    let (image, text, span) = (image.clone(), text.clone(), found.span.clone());
    let wanted = in_case_of(&text.words[span.clone()], wanted);
    found.slips == 0 && wanted.chars().count() > 2
        || text.confidence < SURE
            && in_background(move || looks_like(&image, &FONTS, &text.line, &text.words, span, &wanted)).await
}

async fn places_in(image: &Arc<RgbaImage>, texts: &[(usize, Text)], wanted: &str) -> Vec<Place> {
    let all = texts
        .iter()
        .flat_map(|(at, text)| matches(&text.words, wanted).into_iter().map(move |found| (*at, text, found)));
    // A reader sees a short word in any smudge.
    let is_sure = |text: &Text| text.confidence >= 80.0 || wanted.chars().count() > 4;
    let (exact, near): (Vec<_>, Vec<_>) = all.partition(|(_, text, found)| found.is_exact && is_sure(text));
    let mut places = exact
        .into_iter()
        .map(|(at, text, found)| Place { at, text: text.clone(), span: found.span })
        .collect_vec();
    for (at, text, found) in near
        .into_iter()
        .sorted_by_key(|(_, text, found)| (found.slips, text.confidence as i64))
        .take(MAX_DOUBTED)
    {
        if places.iter().all(|place| place.at != at || place.text.words == text.words)
            && is_misread(image, text, &found, wanted).await
        {
            let (mut text, wanted) = (text.clone(), in_case_of(&text.words[found.span.clone()], wanted));
            text.words.replace_range(found.span.clone(), &wanted);
            places.push(Place { at, text, span: found.span.start..found.span.start + wanted.len() });
        }
    }
    places
}

async fn places_of(
    run: &Run,
    image: &Arc<RgbaImage>,
    survey: &Survey,
    wanted: &str,
) -> Result<Vec<Place>, Failure> {
    let texts = survey.texts.iter().cloned().enumerate().collect_vec();
    let mut places = places_in(image, &texts, wanted).await;
    // A line that was read with doubt may be a second place, so it is read again even where one is known.
    let is_doubted = |(at, text): &&(usize, Text)| {
        text.confidence < if places.is_empty() { SURE } else { 60.0 }
            && places.iter().all(|place| place.at != *at)
    };
    let could_hold = |(_, text): &&(usize, Text)| {
        text.line.bounds.width() * 4 > text.line.bounds.height() * wanted.chars().count() as i32
    };
    let mut doubted = texts
        .iter()
        .filter(is_doubted)
        .filter(could_hold)
        .sorted_by_key(|(_, text)| -text.line.bounds.size())
        .take(3 * MAX_DOUBTED)
        .cloned()
        .collect_vec();
    for height in &HEIGHTS[1..] {
        let said = read(
            run,
            image,
            &doubted.iter().map(|(_, text)| text.line).collect_vec(),
            *height,
            survey.is_chinese,
        )
        .await?;
        doubted
            .iter_mut()
            .zip(said)
            .for_each(|((_, text), said)| (text.words, text.confidence) = (said.words, said.confidence));
        places.extend(places_in(image, &doubted, wanted).await);
        if !places.is_empty() {
            break;
        }
    }
    Ok(places.into_iter().sorted_by_key(|place| (place.at, place.span.start)).collect())
}

fn places_by_sort(survey: &Survey, sort: Sort) -> Vec<Place> {
    let likely = survey.texts.iter().enumerate().filter(|(_, text)| text.is_likely());
    let place = |at: usize, text: &Text, span| Place { at, text: text.clone(), span };
    if sort != Sort::Title {
        return likely
            .flat_map(|(at, text)| sort.find(&text.words).into_iter().map(move |span| place(at, text, span)))
            .collect();
    }
    let worded = likely
        .filter(|(_, text)| text.words.chars().filter(|c| c.is_alphabetic()).count() >= 2)
        .collect_vec();
    let tallest = worded.iter().map(|(_, text)| text.line.bounds.height()).max().unwrap_or(0);
    worded
        .into_iter()
        .filter(|(_, text)| text.line.bounds.height() * 4 > tallest * 3)
        .map(|(at, text)| place(at, text, 0..text.words.len()))
        .collect()
}

/// Where a word stands, each place with how many other letters its line has.
fn spots(survey: &Survey, word: &str) -> Vec<(Area, usize)> {
    let is_same = |token: &Token| {
        stem(&token.folded) == stem(word)
            || word.len() > 3 && token.folded.starts_with(word)
            || word.ends_with("day") && token.folded.len() >= 3 && word.starts_with(&token.folded)
    };
    let in_line = |text: &Text| {
        tokens(&text.words)
            .into_iter()
            .filter(is_same)
            .map(|token| (text.area_of(&token.span), text.words.len() - token.span.len()))
            .collect_vec()
    };
    survey.texts.iter().flat_map(in_line).collect()
}

/// How badly a place fits the words that are said to stand with it: in its row, over its column, or just beside it.
/// None where half of them do not.
fn misfit(survey: &Survey, place: &Place, near: &[String]) -> Option<(usize, i32, usize)> {
    let own = place.area();
    let cost = |(spot, others): (Area, usize)| {
        let (across, down) = ((-spot.within(own).width()).max(0), (-spot.within(own).height()).max(0));
        let is_heading =
            spot.top < own.top && across <= own.height() && place.text.words.len() < 2 * place.span.len();
        // A name with a figure in its own row is that figure's.
        let has_own_figure = survey.likely().any(|text| {
            text.line.bounds.shares_row(spot)
                && text.line.bounds.within(own).width() > -own.height()
                && text.words.contains(|c: char| c.is_ascii_digit())
                && place.text.words[place.span.clone()].contains(|c: char| c.is_ascii_digit())
        });
        let is_beside = down < 2 * own.height() && across < own.height() && !has_own_figure;
        match () {
            // A label stands before its figure, however far off in the row.
            () if spot.shares_row(own) => {
                Some((across / own.height() / if spot.left < own.left { 60 } else { 2 }, others))
            }
            () if is_heading || is_beside => Some((4 + down / own.height(), others)),
            () => None,
        }
    };
    let costs =
        near.iter().filter_map(|word| spots(survey, word).into_iter().filter_map(cost).min()).collect_vec();
    let is_enough = near.is_empty() || costs.len() * 2 > near.len();
    is_enough.then(|| {
        (
            near.len() - costs.len(),
            costs.iter().map(|own| own.0).sum(),
            costs.iter().map(|own| own.1).min().unwrap_or(0),
        )
    })
}

fn narrowed(survey: &Survey, mut places: Vec<Place>, which: &Which) -> Vec<Place> {
    places.retain(|place| misfit(survey, place, &which.near).is_some());
    if !which.is_all {
        places = places.into_iter().min_set_by_key(|place| misfit(survey, place, &which.near));
    }
    for side in &which.sides {
        let middle =
            places.iter().map(|place| place.area().middle().1).sum::<i32>() / places.len().max(1) as i32;
        let cost = |place: &Place| match (side, place.area()) {
            (Side::Top, area) => area.top,
            (Side::Bottom, area) => -area.bottom,
            (Side::Left, area) => area.left,
            (Side::Right, area) => -area.right,
            (Side::Middle, area) => (area.middle().1 - middle).abs(),
            (Side::Largest, area) => -4 * area.height(),
            (Side::Smallest, area) => 4 * area.height(),
            (Side::Last, _) => -1000 * (1000 * place.at + place.span.start) as i32,
        };
        let least = places.iter().map(cost).min().unwrap_or(0);
        places.retain(|place| cost(place) <= least + place.area().height());
    }
    match which.place.and_then(|number| places.get(number.checked_sub(1)?)) {
        Some(place) => vec![place.clone()],
        None => places,
    }
}

fn several(survey: &Survey, what: &str, places: &[Place]) -> Unfound {
    let described = |(place, number): (&Place, usize)| {
        let [x, y, width, height] = place.area().padded(place.area().height() / 2, 4).region();
        let label = survey.texts[..place.at]
            .iter()
            .rev()
            .take_while(|text| text.line.bounds.shares_row(place.area()))
            .filter(|text| text.is_likely())
            .last();
        let label = label.map(|text| format!(" beside \"{}\"", clip(&text.words, 40))).unwrap_or_default();
        format!("({number}) in \"{}\"{label}, at {x},{y},{width},{height}", clip(&place.text.words, 60))
    };
    Unfound::Several(format!(
        "{what} stands in {} {}: {}. Which is meant? Say \"the first\", \"the second\" or \"all\", name words beside it, or give --region.",
        places.len(),
        if places.len() == 1 { "place" } else { "places" },
        places.iter().zip(1..).take(12).map(described).join("; ")
    ))
}

/// Erased words take one of the marks that part them from their neighbours. Those named by their sort take their label too.
fn with_its_trimmings(line: &str, span: Range<usize>, has_label: bool) -> Range<usize> {
    const PARTINGS: [char; 6] = ['·', '•', '|', '-', '–', '/'];
    let label = line[..span.start].trim_end().strip_suffix([':', '：']).filter(|_| has_label);
    let start = label.map_or(span.start, |lead| lead.trim_end_matches(char::is_alphabetic).len());
    let is_after_digit = line[..start].ends_with(|c: char| c.is_ascii_digit());
    let start = if is_after_digit { span.start } else { start };
    let parting = line[..start].trim_end().strip_suffix(PARTINGS).filter(|lead| lead.ends_with(' '));
    parting.map_or(start, str::len)..span.end
}

/// The words that a replacement means, among the places that `is_allowed`.
pub async fn find(
    run: &Run,
    image: &Arc<RgbaImage>,
    survey: &Survey,
    replacement: &Replacement,
    is_allowed: &(dyn Fn(Area) -> bool + Sync),
) -> Result<Result<Vec<Target>, Unfound>, Failure> {
    let (mut old, mut new) = (replacement.old.trim(), replacement.new.trim());
    let mut which = Which::read(replacement.which.as_deref().unwrap_or_default());
    // The new words say best what sort the old are: "change the time to 5 June".
    which.sort = Sort::of(new)
        .filter(|sort| *sort != Sort::Number && which.sort != Some(Sort::Title))
        .or(which.sort)
        .or(Sort::of(new));
    let (what, mut places) = match (old, which.sort) {
        ("", None) => {
            return Err("give `old`, or name its sort in `which`, such as \"price\"".to_owned().into());
        }
        ("", Some(sort)) => (format!("The {}", sort.name()), places_by_sort(survey, sort)),
        _ => (format!("\"{old}\""), places_of(run, image, survey, old).await?),
    };
    // Words that run over two lines are found by the part that differs.
    if let (true, (start, end)) = (places.is_empty(), shared_ends(old, new))
        && start + end > 0
    {
        (old, new) = (&old[start..old.len() - end], &new[start..new.len() - end]);
        places = places_of(run, image, survey, old).await?;
    }
    // "Maths on Tuesday" and "the Saturday hours" say where the words are, and not only what.
    if places.is_empty() && !old.is_empty() {
        let placed =
            [" on ", " in ", " for ", " at ", " under "].into_iter().find_map(|joint| old.split_once(joint));
        let sort =
            Sort::of(new).filter(|sort| *sort != Sort::Number && !old.contains(|c: char| c.is_ascii_digit()));
        let (found, near) = match (placed, sort) {
            (Some((words, near)), _) => (places_of(run, image, survey, words).await?, near),
            (None, Some(sort)) => (places_by_sort(survey, sort), old),
            (None, None) => (Vec::new(), ""),
        };
        which.near.extend(Which::read(near).near);
        places = found.into_iter().filter(|place| misfit(survey, place, &which.near).is_some()).collect();
    }
    // A new "5 June" is for a date, where there is one, and not for a weekday.
    let has_digit = |text: &str| text.contains(|c: char| c.is_ascii_digit());
    let is_alike = |place: &Place| has_digit(&place.text.words[place.span.clone()]) == has_digit(new);
    if old.is_empty()
        && which.near.is_empty()
        && which.sort == Some(Sort::Date)
        && places.iter().any(is_alike)
    {
        places.retain(is_alike);
    }
    let all = places.len();
    places.retain(|place| is_allowed(place.area()));
    if places.is_empty() {
        let place = if all > 0 { "the region that may change" } else { "the picture" };
        return Ok(Err(Unfound::Absent(format!(
            "{what} was not found in {place}. {} Which words are meant? Quote them as they stand on one line.",
            survey.listed(14)
        ))));
    }
    let (found, places) = (places.clone(), narrowed(survey, places, &which));
    if places.is_empty() {
        let near = which.near.join(if has_han(&which.near.concat()) { "" } else { " " });
        return Ok(Err(several(survey, &format!("{what} was not found with \"{near}\". It"), &found)));
    }
    if places.len() > 1 && !which.is_all || which.place.is_some_and(|number| number > all) && all > 1 {
        return Ok(Err(several(survey, &what, &places)));
    }
    let target = |Place { at, text, mut span }: Place| {
        let seen = &text.words[span.clone()];
        // "Change summer to winter" on a poster in capitals means WINTER.
        let mut new = match () {
            () if seen == old => new.to_owned(),
            () if seen.starts_with(char::is_uppercase) && old.starts_with(char::is_lowercase) => {
                in_case_of(seen, &veduta_core::text::capitalised(new))
            }
            () => in_case_of(seen, new),
        };
        // "Change the price to 39" keeps its sign.
        if old.is_empty()
            && which.sort == Some(Sort::Price)
            && new.chars().all(|c| c.is_ascii_digit() || ".,".contains(c))
            && !new.is_empty()
        {
            let is_digit = |c: char| c.is_ascii_digit();
            new = format!(
                "{}{new}{}",
                &seen[..seen.find(is_digit).unwrap_or(0)],
                &seen[seen.rfind(is_digit).map_or(seen.len(), |last| last + 1)..]
            );
        }
        if new.is_empty() {
            span = with_its_trimmings(&text.words, span, old.is_empty());
        }
        // Words that stay keep their own pixels, unless the whole line may have to shrink.
        let (start, end) = if fold(seen).len() == seen.len()
            && (new.len() <= seen.len() + 6 || seen.len() < text.words.len())
        {
            shared_ends(seen, &new)
        } else {
            (0, 0)
        };
        span = span.start + start..span.end - end;
        Target { at, new: new[start..new.len() - end].to_owned(), text: text.words, old: span, colour: None }
    };
    Ok(Ok(places.into_iter().map(target).collect()))
}
