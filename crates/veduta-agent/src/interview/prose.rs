//! The subjects among pages of prose: the model is shown how the pages around the named ones speak of each other.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;
use unicode_segmentation::UnicodeSegmentation;
use veduta_core::action::ReadPage;
use veduta_core::evidence::Passage;
use veduta_core::text::{clip, contains_phrase};

use super::wanted::{MAX_PHRASE, MAX_SUBJECTS, Subjects, Wanted};
use super::{Interview, Pause, Step};
use crate::surface::schema::{list, one_of, text};

pub const MAX_PAGES: usize = 12;
const MAX_LINE_CHARS: usize = 400;

#[derive(Deserialize)]
struct Chosen {
    names: Vec<String>,
}

/// The first sentence, which says what it is, and those that name another page.
fn line(title: &str, passages: &[&Passage]) -> String {
    let texts =
        passages.iter().filter(|own| own.title == title).map(|own| (own.text(), &own.mentions)).collect_vec();
    let sentences =
        texts.iter().flat_map(|(text, others)| text.unicode_sentences().map(move |own| (own, others)));
    let kept = sentences.enumerate().filter(|(at, (sentence, others))| {
        *at == 0 || others.iter().any(|own| contains_phrase(sentence, &own.written))
    });
    format!("{title}: {}\n", clip(&kept.map(|(_, (own, _))| own.trim()).join(" "), MAX_LINE_CHARS))
}

fn named_in<'a>(passages: impl Iterator<Item = &'a &'a Passage>) -> impl Iterator<Item = &'a String> {
    passages.flat_map(|own| &own.mentions).map(|own| &own.subject)
}

impl Interview<'_> {
    /// Every page, where there is room for them all.
    async fn few_titles(&self) -> Vec<String> {
        let mut titles = Vec::new();
        for catalog in self.own_catalogs().collect_vec() {
            for own in catalog.collections().await.unwrap_or_default().iter().take(MAX_PAGES + 1) {
                let members = catalog.members(&own.id, MAX_PAGES + 1).await.unwrap_or_default();
                titles.extend(members.into_iter().map(|own| own.title));
            }
        }
        if titles.len() <= MAX_PAGES { titles } else { Vec::new() }
    }

    pub(super) async fn among_prose(&self) -> Step<(Subjects, Wanted)> {
        let named = self.named_pages();
        let mut found =
            self.search(if named.is_empty() { vec![self.request.to_owned()] } else { named.to_vec() })?;
        let led_to = named_in(found.iter().filter(|own| named.is_empty() || named.contains(&own.title)));
        let all = if named.is_empty() { self.few_titles().await } else { Vec::new() };
        let titles = found.iter().map(|own| &own.title);
        let near = named
            .iter()
            .chain(led_to)
            .chain(titles)
            .chain(&all)
            .unique()
            .take(MAX_PAGES)
            .cloned()
            .collect_vec();
        let unread =
            near.iter().filter(|title| found.iter().all(|own| own.title != **title)).cloned().collect_vec();
        if !unread.is_empty() {
            found.extend(self.passages_of(ReadPage { source: unread, focus: Vec::new() })?);
        }
        let further = named_in(found.iter().filter(|own| near.contains(&own.title)));
        let names = near.iter().chain(further).unique().collect_vec();
        if names.is_empty() {
            return Err(Pause::HandOver);
        }
        // Saying in words what is wanted makes a small model follow the steps to it.
        let fields =
            json!({ "wanted": text(2 * MAX_PHRASE), "names": list(one_of(&names), 1..=MAX_SUBJECTS) });
        let pages = near.iter().map(|title| line(title, &found)).collect();
        let (Chosen { names }, wanted) = self.ask_wanted("pages", pages, fields).await?;
        Ok((Subjects::Named(names.into_iter().unique().collect_vec()), wanted))
    }
}
