//! "Undo", "redo the price", and the requests that still hold after them.

use itertools::Itertools;
use veduta_core::lexicon::is_function_word;
use veduta_core::text::{Kind, Token, stem, tokens};

use super::Sort;
use crate::lexer::figures::{count, ordinal};
use crate::scene::{Says, says};
use crate::{Demands, words};

/// A longer request says more than what to take back.
const MAX_TOKENS: usize = 30;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Verb {
    Undo,
    Redo,
    /// "Bring the hat back", whether it was undone or an edit took it off.
    Restore,
    /// "Remove the hat", which is an undo if an edit added it.
    Remove,
    /// "Keep only the hat".
    Keep,
}

/// One edit, as a request names it.
#[derive(Debug, Clone, Default, PartialEq)]
struct Name {
    number: Option<usize>,
    /// So many of the latest.
    last: Option<usize>,
    sort: Option<Sort>,
    words: Vec<String>,
}

/// A request to take edits back, or to bring them back.
#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    verb: Verb,
    is_all: bool,
    names: Vec<Name>,
    spared: Vec<Name>,
    /// It goes on to ask for something else.
    pub has_more: bool,
}

/// An edit's number and its request.
pub type Edit<'a> = (usize, &'a str);

fn stems(tokens: &[Token]) -> impl Iterator<Item = String> {
    tokens
        .iter()
        .filter(|token| token.kind != Kind::Mark && !is_function_word(token))
        .map(|token| stem(&token.folded))
}

/// What people call an edit besides its own words.
fn other_names(request: &str) -> Vec<String> {
    let (demands, own) = (Demands::of(request), tokens(request));
    let has = |list| words::members(list, &own).next().is_some();
    let names = [
        (demands.theme.is_some(), "themes"),
        (has("colours"), "colour-names"),
        (has("removing"), "removals"),
        (has("rewording"), "word-nouns"),
    ];
    let lists = names.into_iter().filter(|(is_so, _)| *is_so).flat_map(|(_, list)| words::list(list));
    lists.flat_map(|name| stems(&tokens(name)).collect_vec()).collect()
}

impl Name {
    fn read(tokens: &[Token]) -> Self {
        let (mut name, mut at) = (Self::default(), 0);
        while let Some(token) = tokens.get(at) {
            let (rest, member) = (&tokens[at..], |list| words::member_at(list, &tokens[at..]));
            let is_number = token.folded.len() <= 2 && (at == 0 || tokens[at - 1].kind != Kind::Mark);
            let latest = member("recent")
                .and_then(|lead| count(&rest[lead..]).map(|(length, count)| (lead + length, count)));
            at += if let Some((length, _)) = crate::scene::frame_at(rest) {
                length
            } else if let Some((length, count)) = latest {
                name.last = Some(count);
                length
            } else if let Some((length, number)) =
                ordinal(rest).or(token.folded.parse().ok().filter(|_| is_number).map(|number| (1, number)))
            {
                name.number = Some(number as usize);
                length
            } else if let Some((sort, length)) = Sort::named_at(rest) {
                name.sort = Some(sort);
                length
            } else if let Some(length) =
                ["edits", "politeness", "everywhere", "originals"].into_iter().find_map(member)
            {
                length
            } else {
                name.words.extend(stems(&rest[..1]));
                1
            };
        }
        // In "undo 12 June", the number is one of the edit's own words.
        if !name.words.is_empty() {
            name.words.extend(name.number.take().map(|number| number.to_string()));
        }
        name
    }

    fn all_in(tokens: &[Token]) -> Vec<Self> {
        let each = tokens.split(|token| ["and", ",", "和", "、", "&"].contains(&token.folded.as_str()));
        each.map(Self::read).filter(|name| *name != Self::default()).collect()
    }

    /// Those that have all its words, oldest first.
    fn fits(&self, edits: &[Edit]) -> Vec<usize> {
        let has_sort = |request: &str, sort: Sort| {
            let own = tokens(request);
            !sort.find(request).is_empty()
                || (0..own.len()).any(|at| Sort::named_at(&own[at..]).is_some_and(|(named, _)| named == sort))
        };
        let fits = |(number, request): &&Edit| {
            let own = stems(&tokens(request)).chain(other_names(request)).collect_vec();
            self.number.is_none_or(|named| named == *number)
                && self.sort.is_none_or(|sort| has_sort(request, sort))
                && self.words.iter().all(|word| own.contains(word))
        };
        edits.iter().filter(fits).map(|(number, _)| *number).collect()
    }
}

impl Step {
    pub fn read(request: &str) -> Option<Self> {
        let mut tokens = Some(tokens(request)).filter(|tokens| tokens.len() <= MAX_TOKENS)?;
        let find = |list| words::members(list, &tokens).next();
        let is_back = tokens.iter().any(|token| ["back", "恢"].contains(&token.folded.as_str()));
        let is_only = tokens.iter().any(|token| token.folded == "only" || token.folded == "只");
        let verbs = [
            (Verb::Redo, "redo"),
            (Verb::Undo, "undo"),
            (Verb::Restore, "bringing"),
            (Verb::Remove, "rejecting"),
            (Verb::Remove, "removing"),
            (Verb::Keep, "keeping"),
        ];
        let is_meant = |verb: Verb| {
            verb != Verb::Restore && verb != Verb::Keep || if verb == Verb::Keep { is_only } else { is_back }
        };
        let (verb, span) = verbs
            .into_iter()
            .filter(|(verb, _)| is_meant(*verb))
            .find_map(|(verb, list)| Some((verb, find(list)?)))?;
        let is_polite = |at: usize| {
            tokens[at].kind != Kind::Word
                || tokens[at].folded == "i"
                || words::members("politeness", &tokens).any(|span| span.contains(&at))
        };
        (0..span.start).all(is_polite).then_some(())?;
        let start = span.start;
        tokens.drain(span);
        tokens[..start]
            .iter_mut()
            .filter(|token| token.folded == "i")
            .for_each(|token| token.kind = Kind::Mark);
        let rejections = words::members("rejecting", &tokens).collect_vec();
        rejections
            .into_iter()
            .rev()
            .filter(|_| verb == Verb::Remove)
            .for_each(|span| drop(tokens.drain(span.start..span.end.min(tokens.len()))));
        // "Undo the price but keep the date" names only the price.
        let sparing = ["excepting", "keeping"]
            .into_iter()
            .filter_map(|list| words::members(list, &tokens).next())
            .min_by_key(|span| span.start);
        let spared =
            sparing.map(|span| Name::all_in(&tokens.split_off(span.start)[span.len()..])).unwrap_or_default();
        let is_order = |span: &std::ops::Range<usize>| {
            span.start > start
                && ["and", ",", "then", ".", ";"].contains(&tokens[span.start - 1].folded.as_str())
        };
        let more = ["orders-to-edit", "highlights"]
            .into_iter()
            .flat_map(|list| words::members(list, &tokens))
            .find(is_order)
            .filter(|span| {
                !["把", "将"].contains(&tokens[span.start].folded.as_str()) || span.start + 1 < tokens.len()
            });
        tokens.truncate(more.as_ref().map_or(tokens.len(), |span| span.start));
        let (names, has) = (Name::all_in(&tokens), |list| words::members(list, &tokens).next().is_some());
        let (is_all, has_more) = (has("everywhere") || has("originals"), more.is_some());
        match verb {
            Verb::Keep => Some(Self { verb, is_all: true, names: Vec::new(), spared: names, has_more }),
            _ => Some(Self { verb, is_all, names, spared, has_more }),
        }
    }

    /// It says "undo" or "redo". Any other is an ordinary request where it names no edit.
    pub fn is_explicit(&self) -> bool {
        matches!(self.verb, Verb::Undo | Verb::Redo)
    }

    pub fn is_redo(&self) -> bool {
        self.verb == Verb::Redo
    }

    /// It names no edit, and so means the latest.
    pub fn is_bare(&self) -> bool {
        !self.is_all && self.names.is_empty() && self.verb != Verb::Remove
    }

    /// Of `edits`, given oldest first, the latest that has each name. None if any name fits none.
    pub fn named(&self, edits: &[Edit]) -> Vec<usize> {
        let picked = |name: &Name| {
            let fitting = name.fits(edits);
            let count = if self.is_all { fitting.len() } else { name.last.unwrap_or(1) };
            Some(fitting[fitting.len().saturating_sub(count)..].to_vec()).filter(|own| !own.is_empty())
        };
        let named = match &self.names[..] {
            [] => picked(&Name::default()),
            names => names.iter().map(picked).collect::<Option<Vec<_>>>().map(|each| each.concat()),
        };
        let spared: Vec<Vec<usize>> = self.spared.iter().map(|name| name.fits(edits)).collect();
        let is_known = !self.is_all || spared.iter().all(|own| !own.is_empty());
        named
            .into_iter()
            .flatten()
            .unique()
            .filter(|number| is_known && !spared.iter().flatten().contains(number))
            .collect()
    }

    /// Whether it brings edits back, and which. A bare step means the last of `standing`, or of `undone`.
    pub fn among(&self, standing: &[Edit], undone: &[Edit]) -> (bool, Vec<usize>) {
        let adds = |(_, request): &&Edit| {
            ["inserting", "placing", "highlights", "notes"].iter().any(|list| words::mentions(list, request))
                && !words::mentions("removing", request)
        };
        // "Remove South" is about the row, even after "highlight South".
        let is_emphasis = |(_, request): &&Edit| {
            Demands::of(request).has_emphasis()
                && !self
                    .names
                    .iter()
                    .flat_map(|name| &name.words)
                    .any(|word| ["highlight", "note", "line"].iter().any(|own| word.starts_with(own)))
        };
        match self.verb {
            Verb::Undo => (false, self.named(standing)),
            Verb::Keep => (
                false,
                self.named(standing)
                    .into_iter()
                    .filter(|_| standing.iter().all(|edit| adds(&edit)) && !self.spared.is_empty())
                    .collect(),
            ),
            Verb::Redo => (true, self.named(undone)),
            Verb::Restore => Some((true, self.named(undone)))
                .filter(|(_, named)| !named.is_empty())
                .unwrap_or_else(|| (false, self.named(standing))),
            Verb::Remove if self.names.is_empty() || self.names.iter().any(|name| name.words.is_empty()) => {
                (false, Vec::new())
            }
            Verb::Remove => (
                false,
                self.named(
                    &standing.iter().filter(adds).filter(|edit| !is_emphasis(edit)).copied().collect_vec(),
                ),
            ),
        }
    }

    /// The requests that still hold, by their places. Each follow-up's place is also its number.
    pub fn replay(requests: &[&str]) -> Vec<usize> {
        let (mut standing, mut undone) = (Vec::new(), Vec::new());
        for (at, request) in requests.iter().enumerate() {
            let edits = |places: &[usize]| {
                places.iter().filter(|at| **at > 0).map(|at| (*at, requests[*at])).collect_vec()
            };
            let step = Self::read(request).filter(|step| at > 0 && !step.has_more);
            match step.as_ref().map(|step| step.among(&edits(&standing), &edits(&undone))) {
                Some((is_redo, moved)) if !moved.is_empty() => {
                    let (from, to) =
                        if is_redo { (&mut undone, &mut standing) } else { (&mut standing, &mut undone) };
                    from.retain(|at| !moved.contains(at));
                    to.extend(moved);
                    standing.sort_unstable();
                }
                _ if step.is_some_and(|step| step.is_explicit()) => {}
                _ => standing.push(at),
            }
        }
        standing
    }
}

fn names_the_painting(request: &str) -> bool {
    says(Says::Painting, request) && Demands::of(request).scene.is_none()
}

/// Whether the last request is about the painting beside a page, or takes back only such requests.
pub fn is_of_the_painting(requests: &[&str]) -> bool {
    let Some((last, earlier)) = requests.split_last().filter(|(_, earlier)| !earlier.is_empty()) else {
        return false;
    };
    let (before, after) = (Step::replay(earlier), Step::replay(requests));
    let mut toggled = (1..requests.len()).filter(|at| before.contains(at) != after.contains(at)).peekable();
    names_the_painting(last) || toggled.peek().is_some() && toggled.all(|at| names_the_painting(requests[at]))
}

/// The requests that still hold, once every undo and redo is carried out. Those about a painting say nothing of its page.
pub fn standing<'a>(requests: &[&'a str]) -> Vec<&'a str> {
    let held = Step::replay(requests).into_iter().filter(|at| *at == 0 || !names_the_painting(requests[*at]));
    held.map(|at| requests[at]).collect()
}
