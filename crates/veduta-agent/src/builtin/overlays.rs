//! Other wording in the page that is set over a painting.

use itertools::Itertools;
use veduta_core::action::{Compose, Item, Layout, Replacement, Speech};
use veduta_core::episode::Episode;
use veduta_core::evidence::ImageId;
use veduta_core::text::{find_phrase, name_key, tokens};
use veduta_reader::Demands;
use veduta_reader::edits::{Rewording, Sort, Which};
use veduta_reader::scene::{self, Says};

fn texts(page: &mut Compose) -> Vec<&mut String> {
    let of_items = page.items.iter_mut().flat_map(|item| {
        item.speech
            .iter_mut()
            .map(|speech| &mut speech.text)
            .chain(&mut item.caption)
            .chain([&mut item.subject])
    });
    [&mut page.title].into_iter().chain(&mut page.subtitle).chain(of_items).collect()
}

/// Whether the page has the old words.
fn replace(page: &mut Compose, Replacement { old, new, which }: &Replacement) -> bool {
    let sort = Which::read(which.as_deref().unwrap_or_default()).sort;
    if old.is_empty() && sort == Some(Sort::Title) {
        return !page.title.is_empty() && {
            page.title.clone_from(new);
            true
        };
    }
    let mut is_found = false;
    for text in texts(page) {
        let spans = match sort.filter(|_| old.is_empty()) {
            Some(sort) => sort.find(text),
            None if text == old => vec![std::ops::Range { start: 0, end: text.len() }],
            None => find_phrase(&tokens(text), old),
        };
        is_found |= !spans.is_empty();
        spans.into_iter().rev().for_each(|span| text.replace_range(span, new));
    }
    is_found
}

/// `Make her say "Home!"` gives the new line and leaves the old one to be found.
fn respeak(pages: &mut [Option<Compose>], request: &str, is_panel: bool) -> Result<(), String> {
    if scene::removes(request) && scene::says(Says::Bubble, request) && scene::wording(request).is_empty() {
        pages.iter_mut().flatten().flat_map(|page| &mut page.items).for_each(|item| item.speech.clear());
    }
    let [line] = &scene::lines(request)[..] else { return Ok(()) };
    if !line.is_spoken && !scene::names_speech(request) {
        return Ok(());
    }
    // A lone picture with no line yet gets its first.
    if let [page] = pages
        && line.is_spoken
        && page.as_ref().is_none_or(|page| {
            page.layout == Some(Layout::Panels) && page.items.iter().all(|item| item.speech.is_empty())
        })
        && is_panel
    {
        let speech =
            vec![Speech { text: line.text.to_owned(), speaker: line.speaker.map(str::to_owned), at: None }];
        let panel = page.take().unwrap_or(Compose { layout: Some(Layout::Panels), ..Compose::default() });
        *page = Some(Compose { items: vec![Item { speech, ..Item::default() }], ..panel });
        return Ok(());
    }
    let mut bubbles = pages
        .iter_mut()
        .flatten()
        .flat_map(|page| &mut page.items)
        .flat_map(|item| &mut item.speech)
        .collect_vec();
    let is_named = |speaker: &Option<String>| {
        speaker.as_ref().is_some_and(|name| {
            tokens(request).iter().any(|token| name_key(name) == token.folded)
                || veduta_core::text::has_han(name) && request.contains(name.as_str())
        })
    };
    if bubbles.iter().any(|speech| is_named(&speech.speaker)) {
        bubbles.retain(|speech| is_named(&speech.speaker));
    }
    match &mut bubbles[..] {
        [] => {}
        [only] => line.text.clone_into(&mut only.text),
        several => {
            let lines = several.iter().map(|speech| format!("\"{}\"", speech.text)).join(", ");
            return Err(format!(
                "Which line is to change: {lines}? Quote the old one and the new, or name its panel."
            ));
        }
    }
    Ok(())
}

/// For each picture, its page with the new wording if that changes it. What is done here is taken out of `due`.
pub fn reworded(
    episode: &Episode,
    pictures: &[ImageId],
    due: &mut Vec<&Rewording>,
) -> Result<Vec<Option<Compose>>, String> {
    let stored = |image: &ImageId| {
        Some(
            episode
                .carrier(episode.draft(*image)?.page()?)
                .filter(|page| page.page.code().is_none())?
                .page
                .call(),
        )
    };
    let before = pictures.iter().map(stored).collect_vec();
    let mut pages = before.clone();
    due.retain(|own| {
        pages
            .iter_mut()
            .flatten()
            .map(|page| replace(page, &own.replacement))
            .filter(|is_found| *is_found)
            .count()
            == 0
    });
    if pages == before {
        let Demands { title, subtitle, .. } = Demands::of(&episode.request);
        if let Some(page) =
            pages.iter_mut().flatten().next().filter(|_| title.is_some() || subtitle.is_some())
        {
            (page.title, page.subtitle) =
                (title.unwrap_or(page.title.clone()), subtitle.or(page.subtitle.take()));
        } else if due.iter().all(|own| own.replacement.old.is_empty() || !own.is_sure) {
            respeak(
                &mut pages,
                &episode.request,
                pictures.iter().all(|image| episode.draft(episode.original(*image)).is_some()),
            )?;
        }
        due.retain(|_| pages == before);
    }
    if pages.iter().flatten().any(|page| page.title.is_empty() && page.items.is_empty()) {
        return Err(
            "That would leave its page with no words, so ask for the picture anew without them.".into()
        );
    }
    Ok(pages
        .into_iter()
        .zip(before)
        .map(|(page, before)| page.filter(|page| Some(page) != before.as_ref()))
        .collect())
}
