//! Requests for painted pictures: their panels, speakers and lines, titles, and what must not change.

mod follow_up;
mod frames;
mod lines;
mod panels;

use std::ops::Range;

use itertools::Itertools;
use veduta_core::text::{Kind, Token, quoted};

pub use self::follow_up::FollowUp;
pub(crate) use self::frames::frame_at;
use self::frames::frames;
pub use self::frames::{LAST, numbered};
pub use self::lines::{Line, lines};
use self::panels::panels;
use crate::demands::{Demands, with_marks};
use crate::lexer::Text;
use crate::lexer::figures::count;
use crate::words;

/// The tokens of a text that stand outside quotation marks.
fn outside(text: &str) -> Text<'_> {
    Text::new(text, &quoted(text).iter().map(|quote| with_marks(text, quote)).collect_vec())
}

fn has(list: &str, text: &str) -> bool {
    words::members(list, &outside(text).tokens).next().is_some()
}

pub fn wording(text: &str) -> Vec<&str> {
    lines(text).into_iter().map(|line| line.text).collect()
}

pub fn without_wording(text: &str) -> String {
    quoted(text).iter().rev().fold(text.to_owned(), |mut scene, quote| {
        scene.replace_range(with_marks(text, quote), "…");
        scene
    })
}

/// How many words a text has that say what to paint.
pub fn content_words(description: &str) -> usize {
    let (text, taken) = (outside(description), Demands::of(description).taken);
    let is_plain = |at: &usize| {
        let (token, rest) = (&text.tokens[*at], &text.tokens[*at..]);
        let is_listed = ["frames", "stories", "countables", "speaks", "redoing"]
            .iter()
            .any(|list| words::member_at(list, rest).is_some());
        token.kind == Kind::Mark
            || is_listed
            || words::at(rest).next().is_some()
            || count(rest).is_some()
            || taken.iter().any(|span| span.contains(&token.span.start))
    };
    let content = (0..text.tokens.len())
        .filter(|at| !is_plain(at))
        .map(|at| text.tokens[at].kind)
        .counts_by(|kind| kind == Kind::Han);
    content.get(&false).unwrap_or(&0) + content.get(&true).unwrap_or(&0).div_ceil(2)
}

/// A sentence such as "She loses the coat in panel 4", as that number and the event.
pub fn event(sentence: &str) -> Option<(usize, String)> {
    let text = outside(sentence);
    let word = |at: usize| text.tokens.get(at).map_or("", |token| &token.folded);
    let (frame, number) = frames(&text.tokens)
        .find(|(frame, _)| word(frame.start.wrapping_sub(1)) == "in" || word(frame.start) == "第")?;
    let whole = frame.start - usize::from(matches!(word(frame.start.wrapping_sub(1)), "in" | "在"))
        ..frame.end + usize::from(matches!(word(frame.end), "里" | "中"));
    let span = text.span(&whole);
    Some((number, format!("{}{}", &sentence[..span.start], &sentence[span.end..]).trim().to_owned()))
}

/// Whether a sentence only says that a photo's lettering is to stay as it is.
pub fn locks(sentence: &str) -> bool {
    let tokens = outside(sentence).tokens;
    words::members("lockable", &tokens).any(|thing| {
        (thing.end..tokens.len().min(thing.end + 5))
            .take_while(|at| tokens[*at].kind != Kind::Mark)
            .any(|at| words::member_at("unchanging", &tokens[at..]).is_some())
    })
}

/// Whether a sentence speaks of dialogue that the user is to give.
pub fn refers_to_dialogue(sentence: &str) -> bool {
    let tokens = outside(sentence).tokens;
    words::members("dialogue", &tokens).any(|word| {
        tokens[word.start.saturating_sub(2)..word.start]
            .iter()
            .any(|owner| ["my", "our", "this", "我"].contains(&owner.folded.as_str()))
    })
}

/// Whether a request is about a product or a logo, which a photo that comes with it then shows.
pub fn names_product(request: &str) -> bool {
    let tokens = outside(request).tokens;
    let is_pointed_at = |thing: Range<usize>| {
        let before = &tokens[thing.start.saturating_sub(4)..thing.start];
        before.iter().any(|token| {
            ["this", "these", "my", "our", "the", "attached", "这", "我"].contains(&token.folded.as_str())
        })
    };
    words::members("products", &tokens).any(is_pointed_at)
}

/// Whether it is to be shown as it is, and not restyled: "put this bottle on a counter", "an advert for our tea tin".
pub fn places_product(request: &str) -> bool {
    names_product(request) && !has("restyling", request) && !has("styles", request)
}

/// Whether a request speaks of what is said in a bubble.
pub fn names_speech(request: &str) -> bool {
    has("dialogue", request) || has("bubbles", request) || has("speaks", request)
}

/// Whether a request is about what lies behind its subject.
pub fn names_background(request: &str) -> bool {
    has("backgrounds", request)
}

/// Whether a quotation follows the name of the whole, as in `A comic, "The Key"`, and not that of a cat or a sign in it.
pub fn is_heading(description: &str, quotation: &str) -> bool {
    let before = outside(&description[..description.find(quotation).unwrap_or(0)]).tokens;
    let is_passed = |token: &&Token| {
        token.kind == Kind::Mark || ["called", "named", "叫"].contains(&token.folded.as_str())
    };
    let end = before.len() - before.iter().rev().take_while(is_passed).count();
    end == 0
        || ["stories", "countables", "alike"]
            .iter()
            .any(|list| words::members(list, &before[..end]).any(|name| name.end == end))
}

/// Whether a request has a word of one of the lists, outside its quotations.
pub fn says(word: Says, request: &str) -> bool {
    let list = match word {
        Says::Painting => "own-paintings",
        Says::Move => "moving",
        Says::Smaller => "shrinking",
        Says::Bigger => "growing",
        Says::Again => "once-more",
        Says::Narrator => "narrators",
        Says::Bubble => "bubbles",
        Says::Product => "products",
    };
    has(list, request)
}

#[derive(Debug, Clone, Copy)]
pub enum Says {
    Painting,
    Move,
    Smaller,
    Bigger,
    Again,
    Narrator,
    Bubble,
    Product,
}

/// Whether what a request is to change is the type, which no painter sets: "make the text bigger".
pub fn is_about_type(request: &str) -> bool {
    let tokens = outside(request).tokens;
    quoted(request).is_empty() && words::members("typeset-things", &tokens).any(|thing| thing.start <= 2)
}

/// Whether a request asks for nothing but another size or file.
pub fn only_reformats(request: &str) -> bool {
    let rest = Text::new(request, &Demands::of(request).taken).tokens;
    let listed = ["reformatting", "whole-pictures", "frames", "politeness"]
        .into_iter()
        .flat_map(|list| words::members(list, &rest))
        .collect_vec();
    let is_idle = |at: usize| {
        rest[at].kind == Kind::Mark
            || veduta_core::lexicon::is_function_word(&rest[at])
            || listed.iter().any(|span| span.contains(&at))
    };
    (0..rest.len()).all(is_idle)
}

/// Whether a follow-up has "the kite" where an earlier request had a kite.
pub fn shares_a_thing(earlier: &str, follow_up: &str) -> bool {
    let (before, now) = (outside(earlier).tokens, outside(follow_up).tokens);
    let is_known = |token: &Token| {
        !veduta_core::lexicon::is_function_word(token) && before.iter().any(|own| own.folded == token.folded)
    };
    now.iter().tuple_windows().any(|(article, thing)| article.folded == "the" && is_known(thing))
}

/// Whether a request or a file's name speaks of a logo.
pub fn names_logo(text: &str) -> bool {
    has("logos", &text.replace('_', " "))
}

/// Whether a request only sets a thing somewhere: "put this bottle on the counter".
pub fn only_places(request: &str) -> bool {
    let tokens = outside(request).tokens;
    has("placing", request)
        && words::members("orders-to-edit", &tokens)
            .filter(|verb| {
                tokens[verb.start].kind == Kind::Word
                    && !["keep", "leave", "change"].contains(&tokens[verb.start].folded.as_str())
            })
            .count()
            <= 1
}

pub fn removes(request: &str) -> bool {
    has("removing", request)
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scene<'a> {
    /// What holds for every picture.
    pub shared: &'a str,
    /// What each picture alone shows, where the request numbers them.
    pub panels: Vec<&'a str>,
    /// How many pictures it asks for in words.
    pub count: Option<usize>,
    pub is_story: bool,
    /// Its pictures are to match each other.
    pub is_set: bool,
    /// A last sentence that asks for one more picture.
    pub further: Option<&'a str>,
    /// The files that it names as pictures to work from.
    pub attached: Vec<&'a str>,
}

impl<'a> Scene<'a> {
    /// `is_apart` says whether a last sentence that asks for one more picture describes one of another kind.
    pub fn read(request: &'a str, is_apart: impl Fn(&str) -> bool) -> Self {
        let body = request.trim_end_matches(['.', '。', ' ', '\n']);
        let last = body.rfind(". ").map(|at| at + 2).max(body.rfind('。').map(|at| at + "。".len()));
        let further = last.filter(|start| has("further", &body[*start..]) && is_apart(&body[*start..]));
        let main = &request[..further.unwrap_or(request.len())];
        let text = outside(main);
        let (tokens, word) =
            (&text.tokens, |at: usize| text.tokens.get(at).map_or("", |token| &token.folded));
        let counted = |at: usize| {
            let (length, number) =
                count(&tokens[at..]).filter(|(_, number)| *number > 1 && word(at.wrapping_sub(1)) != "第")?;
            let between = &tokens[at + length..];
            let passed = usize::from(between.first()?.folded == "-")
                + ["alike", "apart"].iter().find_map(|list| words::member_at(list, between)).unwrap_or(0);
            words::member_at("countables", between.get(passed..)?).map(|_| number)
        };
        let is_file = |at: &usize| {
            matches!(word(at.wrapping_sub(1)), "(")
                && word(at + 1) == "."
                && ["png", "jpg", "jpeg", "webp", "heic"].contains(&word(at + 2))
        };
        // "格" alone is also part of the words for a price and a style.
        let counts_panels =
            (0..tokens.len()).any(|at| word(at) == "格" && at > 0 && count(&tokens[at - 1..]).is_some());
        let count = (0..tokens.len()).find_map(counted);
        let (shared, panels) = panels(main, &text, count).unwrap_or((main, Vec::new()));
        Self {
            shared,
            count,
            is_story: has("stories", main) || counts_panels,
            is_set: has("alike", main),
            further: further.map(|start| &request[start..]),
            attached: (0..tokens.len()).filter(is_file).map(|at| text.of(&(at..at + 3))).collect(),
            panels,
        }
    }
}
