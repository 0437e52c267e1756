//! A policy writes its checkpoints as sentences. This finds what code can check in one.

use itertools::Itertools;
use veduta_core::lexicon::concepts;
use veduta_core::settings::Size;
use veduta_core::text::{quoted, tokens};

use crate::words;

#[derive(Debug, Default, PartialEq)]
pub struct Checkpoint<'a> {
    /// What stands in quotation marks.
    pub wording: Vec<&'a str>,
    /// It denies something, which may be that wording.
    pub is_negated: bool,
    /// The picture's own, in pixels.
    pub size: Option<Size>,
    pub is_transparent: bool,
    /// It says more than these do.
    pub needs_vision: bool,
}

impl<'a> Checkpoint<'a> {
    pub fn read(text: &'a str) -> Self {
        let (spans, mut rest) = (quoted(text), text.to_owned());
        spans.iter().rev().for_each(|span| rest.replace_range(span.clone(), " "));
        let wording = spans.into_iter().map(|span| &text[span]).collect_vec();
        let (is_negated, size, is_transparent) =
            (is_negated(&rest), size_in(&rest), asks_transparency(&rest));
        let is_for_code = if wording.is_empty() {
            (size.is_some() || is_transparent) && says_only(&without_transparency(&rest), "of-files")
        } else {
            says_only(&rest, "of-wording")
        };
        Self { wording, is_negated, size, is_transparent, needs_vision: is_negated || !is_for_code }
    }
}

fn size_in(text: &str) -> Option<Size> {
    let words = text.split([' ', ',']).map(|word| word.trim_end_matches('.'));
    let affirmed = std::iter::once("")
        .chain(words)
        .tuple_windows()
        .filter(|(before, _)| !matches!(*before, "not" | "不是"));
    let figures =
        affirmed.map(|(_, word)| word).filter(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    figures.filter_map(|word| word.parse::<Size>().ok()).find(|size| size.paper.is_none())
}

fn is_negated(text: &str) -> bool {
    words::members("denials", &tokens(text)).next().is_some()
}

/// Whether a text has no more to say than a list's words do, figures aside.
fn says_only(text: &str, list: &str) -> bool {
    let known = concepts(&words::list(list).join(" "));
    concepts(text)
        .iter()
        .all(|concept| known.contains(concept) || concept.starts_with(|c: char| c.is_ascii_digit()))
}

pub fn asks_transparency(text: &str) -> bool {
    let asks = |clause: &str| {
        words::list("transparency")
            .any(|phrase| clause.find(phrase).is_some_and(|at| !is_negated(&clause[..at])))
    };
    text.to_lowercase().split([',', ';', '.', '，', '。', '；']).any(asks)
}

/// What a description says besides.
pub fn without_transparency(text: &str) -> String {
    let mut rest = text.to_owned();
    for phrase in words::list("transparency") {
        if let Some(at) = rest.to_ascii_lowercase().find(phrase) {
            let lead = ["on a ", "with a ", "and a "]
                .into_iter()
                .find(|lead| rest[..at].ends_with(lead))
                .map_or(0, str::len);
            rest.replace_range(at - lead..at + phrase.len(), "");
        }
    }
    rest
}
