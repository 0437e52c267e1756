//! A follow-up to a fact sheet. It is read together with the earlier requests, except as here.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use veduta_core::action::Compose;
use veduta_core::episode::Episode;
use veduta_core::text::contains_phrase;
use veduta_core::unique;

use super::brief::Brief;
use super::painting::{mentions, pattern, wording};
use crate::Run;

/// The old and the new wording in `Change "A" to "B"`.
fn rewording(follow_up: &str) -> Option<(&str, &str)> {
    let [old, new] = wording(follow_up)[..] else { return None };
    mentions(follow_up, &["change", "replace", "rename", "改", "换"]).then_some((old, new))
}

/// Changes the title, or else the subtitle. False if neither has the words.
fn replace_in_heading(title: &mut String, subtitle: &mut Option<String>, old: &str, new: &str) -> bool {
    let Some(text) = [title].into_iter().chain(subtitle).find(|text| text.contains(old)) else {
        return false;
    };
    *text = text.replace(old, new);
    true
}

/// "Replace A with B" is "add B, except A".
fn as_addition(follow_up: &str) -> Cow<'_, str> {
    static SWAP: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(?:replace|swap) (?<old>[^,.]+?) (?:with|for|by) (?<new>[^,.]+)|把(?<former>[^，。]+?)换成(?<latter>[^，。]+)",
        )
    });
    SWAP.replace_all(follow_up, "add $new$latter, except $old$former")
}

fn requests(episode: &Episode) -> impl Iterator<Item = &str> {
    let earlier = episode.revision.iter().flat_map(|revision| &revision.earlier_requests);
    earlier.chain([&episode.request]).map(String::as_str)
}

fn follow_ups(episode: &Episode) -> Vec<&str> {
    requests(episode).skip(1).collect()
}

/// All that the user has said about the subjects and attributes.
pub fn about_content(episode: &Episode) -> String {
    together(requests(episode))
}

/// The same, without what was said of the theme.
pub fn about_rows(episode: &Episode) -> String {
    together(requests(episode).filter(|request| veduta_reader::theme(request).is_none()))
}

/// A page with the change of wording that a request asks for, if it asks for one.
pub fn reworded(request: &str, mut page: Compose) -> Compose {
    if let Some((old, new)) = rewording(request) {
        replace_in_heading(&mut page.title, &mut page.subtitle, old, new);
    }
    page
}

/// A new page in the theme and wording that earlier follow-ups chose.
pub fn with_earlier_look(episode: &Episode, page: Compose) -> Compose {
    let theme = requests(episode).filter_map(veduta_reader::theme).last();
    requests(episode).fold(Compose { theme, ..page }, |page, request| reworded(request, page))
}

/// Whether the page that is being revised draws totals, which quotations cannot give.
pub fn is_of_combined_rows(run: &Run) -> bool {
    let carrier = run
        .episode
        .carriers
        .last()
        .filter(|_| run.episode.revision.is_some() && run.episode.settings.edit.is_none());
    let mut answers =
        carrier.into_iter().flat_map(|carrier| carrier.page.results()).filter_map(|id| run.rows_of(id).ok());
    answers.any(|answer| answer.columns.iter().any(|column| column.is_summary))
}

fn together<'a>(mut requests: impl Iterator<Item = &'a str>) -> String {
    let first = requests.next().unwrap_or_default().to_owned();
    requests.filter(|request| rewording(request).is_none()).fold(first, |so_far, follow_up| {
        let (so_far, rest) = with_new_figures(so_far, follow_up);
        format!("{so_far}\n{}", as_addition(&rest))
    })
}

/// "Make it the top 3" and "use 2021 instead" replace the earlier count or year. Gives both texts as they then are.
fn with_new_figures(mut earlier: String, follow_up: &str) -> (String, String) {
    static COUNT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)\b(?:top|bottom) (?:[0-9]+|three|five|ten)\b|前[0-9一二两三四五六七八九十]+")
    });
    static YEAR: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u:\b)(?:19|20)[0-9]{2}(?-u:\b)"));
    let mut rest = follow_up.to_owned();
    let adds = mentions(follow_up, &["add", "also", " too", "加"]);
    for figure in [&COUNT, &YEAR].into_iter().filter(|_| !adds) {
        let olds: Vec<_> = figure.find_iter(&earlier).map(|old| old.range()).collect();
        let news = figure.find_iter(&rest).map(|new| new.as_str().to_owned());
        if let ([old], Some(new)) = (&olds[..], news.into_iter().find(|new| !earlier.contains(new))) {
            earlier.replace_range(old.clone(), &new);
            rest = figure.replace_all(&rest, "").into_owned();
        }
    }
    (earlier, rest)
}

/// A request that names the last sheet's subjects, where adding a name to "the three longest" has lost them all.
pub fn restated(episode: &Episode, brief: &Brief) -> Option<String> {
    let last = episode.carriers.iter().rfind(|carrier| !carrier.facts.is_empty())?;
    let subjects = unique(last.facts.iter().map(|fact| fact.subject.as_str()));
    let mut later = follow_ups(episode);
    later.retain(|request| rewording(request).is_none());
    let later = later.into_iter().map(as_addition).collect::<Vec<_>>().join("\n");
    let is_added = |name: &str| !subjects.contains(&name) || contains_phrase(&later, name);
    let is_lost = mentions(&later, &["add", "also", "include", "加"])
        && brief.rows.iter().all(|row| is_added(&row.subject));
    let labels = unique(last.facts.iter().map(|fact| fact.label.as_str()));
    is_lost.then(|| format!("Compare {}: {}.\n{later}", subjects.join(", "), labels.join(", ")))
}

pub fn reword(episode: &Episode, brief: &mut Brief) -> Result<(), String> {
    for request in follow_ups(episode) {
        let Some((old, new)) = rewording(request) else { continue };
        if !replace_in_heading(&mut brief.title, &mut brief.subtitle, old, new) && request == episode.request
        {
            return Err(format!(
                "\"{old}\" is not in the title or subtitle. The rest of a fact sheet is its source's wording; change it there."
            ));
        }
    }
    Ok(())
}
