//! What a follow-up asks of painted pictures.

use veduta_core::lexicon::is_function_word;
use veduta_core::text::{Kind, Token};

use super::frames::{frame_at, frames, numbered};
use super::outside;
use crate::lexer::figures::{count, ordinal};
use crate::words;

/// A follow-up to painted pictures.
#[derive(Debug, Clone, PartialEq)]
pub enum FollowUp<'a> {
    /// One more picture, after so many of the others if it says where.
    Insert {
        after: Option<usize>,
        scene: &'a str,
    },
    /// Another try, with anything more that it says.
    Redo(&'a str),
    /// So many more like the others.
    More(usize),
    /// These pictures go, or else only they stay.
    Pick {
        numbers: Vec<usize>,
        stay: bool,
    },
    Swap(usize, usize),
    Edit,
}

impl<'a> FollowUp<'a> {
    pub fn read(request: &'a str) -> Self {
        Self::insertion(request)
            .or_else(|| Self::arrangement(request))
            .or_else(|| Self::another_try(request))
            .unwrap_or(Self::Edit)
    }

    /// A change to which pictures there are. It has no other words, so "remove the hat in panel 2" is none.
    fn arrangement(request: &str) -> Option<Self> {
        let (tokens, numbers) = (outside(request).tokens, numbered(request));
        let has = |list| words::members(list, &tokens).next().is_some();
        let lists = ["removing", "keeping", "swapping", "politeness", "frames", "countables", "further-ones"];
        let known = lists
            .into_iter()
            .flat_map(|list| words::members(list, &tokens))
            .chain(frames(&tokens).map(|(span, _)| span))
            .collect::<Vec<_>>();
        let is_plain = |at: usize| {
            known.iter().any(|span| span.contains(&at))
                || tokens[at].kind == Kind::Mark
                || is_function_word(&tokens[at])
                || count(&tokens[at..]).or(ordinal(&tokens[at..]).map(|_| (1, 0))).is_some()
        };
        ((0..tokens.len()).all(is_plain) && veduta_core::text::quoted(request).is_empty()).then_some(())?;
        match numbers[..] {
            [a, b] if has("swapping") => Some(Self::Swap(a, b)),
            [] if tokens.iter().any(|token| ["more", "another", "再"].contains(&token.folded.as_str())) => {
                Some(Self::More(
                    (0..tokens.len()).find_map(|at| count(&tokens[at..])).map_or(1, |(_, count)| count),
                ))
            }
            [_, ..] if has("removing") || has("keeping") => {
                Some(Self::Pick { stay: has("keeping"), numbers })
            }
            _ => None,
        }
    }

    /// "Repaint the sky" is an edit of the sky, and no new picture.
    fn another_try(request: &'a str) -> Option<Self> {
        let tokens = outside(request).tokens;
        let verb = words::members("redoing", &tokens).next()?;
        let (mut at, mut has_object) = (verb.end, frames(&tokens[..verb.start]).next().is_some());
        while let Some(token) = tokens.get(at) {
            let rest = &tokens[at..];
            let named = frame_at(rest).map(|(length, _)| length).or(words::member_at("frames", rest));
            let is_joint =
                token.kind == Kind::Mark || has_object && (token.folded == "and" || count(rest).is_some());
            let Some(length) = named.or(words::member_at("whole-pictures", rest)).or(is_joint.then_some(1))
            else {
                break;
            };
            has_object |= !["the", "only", "just", "whole", "把"].contains(&token.folded.as_str());
            at += length;
        }
        let more = tokens.get(at).map_or("", |token| &request[token.span.start..]);
        (has_object || more.is_empty()).then_some(Self::Redo(more))
    }

    fn insertion(request: &'a str) -> Option<Self> {
        let text = outside(request);
        let head = text.tokens.split(|token| matches!(token.folded.as_str(), ":" | ",")).next()?;
        let verb = words::members("inserting", head)
            .next()
            .filter(|verb| verb.start == 0 || head[0].kind == Kind::Han)?;
        let is_passed =
            |token: &&Token| ["a", "one", "another", "new", "一"].contains(&token.folded.as_str());
        let noun = verb.end + head[verb.end..].iter().take_while(is_passed).count();
        words::member_at("frames", &head[noun..]).filter(|_| {
            noun > verb.end && !matches!(head[noun].folded.as_str(), "picture" | "image" | "shot")
        })?;
        let side = [("after", 0), ("before", 1)]
            .into_iter()
            .find_map(|(list, back)| Some((words::members(list, head).next()?, back)));
        let near = side.as_ref().map_or(0..0, |(side, _)| {
            if head[0].kind == Kind::Han { 0..side.start } else { side.end..head.len().min(side.end + 2) }
        });
        let place =
            near.into_iter().find_map(|at| count(&head[at..]).map(|(length, number)| (at + length, number)));
        let end = place.map_or(0, |(end, _)| end).max(noun + 1);
        // "At the end:" says where, and is no part of the scene.
        let is_place = head[end..].iter().all(|token| {
            is_function_word(token)
                || ["end", "start", "panel", "格", "后", "面"].contains(&token.folded.as_str())
        });
        let end = if is_place && head.len() < text.tokens.len() { head.len() } else { end };
        let scene = request[head[end - 1].span.end..].trim_start_matches([':', ',', '：', '，', ' ']);
        (!scene.is_empty()).then(|| Self::Insert {
            after: place.zip(side).map(|((_, number), (_, back))| number.saturating_sub(back)),
            scene,
        })
    }
}
