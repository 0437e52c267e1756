//! Requests for painted pictures: their panels, speakers and lines, titles, and what must not change.

use std::ops::Range;

use itertools::Itertools;
use veduta_core::settings::MAX_PICTURES;
use veduta_core::text::{Kind, Token, quoted};

use crate::demands::{Demands, with_marks};
use crate::lexer::Text;
use crate::lexer::figures::{count, ordinal};
use crate::words::{self, Word};

/// The tokens of a text that stand outside quotation marks.
fn outside(text: &str) -> Text<'_> {
    Text::new(text, &quoted(text).iter().map(|quote| with_marks(text, quote)).collect_vec())
}

fn has(list: &str, text: &str) -> bool {
    words::members(list, &outside(text).tokens).next().is_some()
}

/// Stands for the last picture, however many there are.
pub const LAST: usize = usize::MAX;

/// The length and number of a "panel 2", "third panel" or "第二格" that `tokens` start with.
pub(crate) fn frame_at(tokens: &[Token]) -> Option<(usize, usize)> {
    let placed = ordinal(tokens).map(|(length, place)| (length, place as usize));
    if let Some((length, number)) =
        placed.or(words::member_at("last-frames", tokens).map(|length| (length, LAST)))
    {
        return Some((length + words::member_at("frames", &tokens[length..])?, number));
    }
    words::member_at("frames", &tokens[..1]).filter(|_| tokens[0].kind == Kind::Word)?;
    let (length, number) = count(&tokens[1..]).filter(|(_, number)| (1..100).contains(number))?;
    // "A picture two metres wide" numbers nothing.
    (tokens[1].folded.starts_with(|c: char| c.is_ascii_digit()) || tokens[0].folded.starts_with("panel"))
        .then_some((1 + length, number))
}

fn frames(tokens: &[Token]) -> impl Iterator<Item = (Range<usize>, usize)> {
    (0..tokens.len())
        .filter_map(|at| frame_at(&tokens[at..]).map(|(length, number)| (at..at + length, number)))
}

/// Words in quotation marks, and who says them if anyone does.
#[derive(Debug, Clone, PartialEq)]
pub struct Line<'a> {
    pub text: &'a str,
    /// A name, or else the words that stand for one: "she", "the dog".
    pub speaker: Option<&'a str>,
    /// Someone says it, as against a sign or a title.
    pub is_spoken: bool,
}

pub fn lines(description: &str) -> Vec<Line<'_>> {
    let (text, quotes) = (outside(description), quoted(description));
    let mut lines = Vec::<Line>::new();
    for (at, quote) in quotes.iter().enumerate() {
        let from = at.checked_sub(1).map_or(0, |before| quotes[before].end);
        let within = |span: Range<usize>| {
            text.tokens.iter().filter(|token| span.contains(&token.span.start)).cloned().collect_vec()
        };
        let (before, after) = (
            within(from..quote.start),
            within(quote.end..quotes.get(at + 1).map_or(description.len(), |next| next.start)),
        );
        let is_mark =
            |token: &Token| token.kind == Kind::Mark && !["'", "’", "-"].contains(&token.folded.as_str());
        let lead = before.rsplit(is_mark).find(|clause| !clause.is_empty()).unwrap_or_default();
        let trail = after.split(is_mark).find(|clause| !clause.is_empty()).unwrap_or_default();
        let is_name = |token: &Token| {
            token.kind == Kind::Word
                && description[token.span.clone()].starts_with(char::is_uppercase)
                && !words::is_grammar(std::slice::from_ref(token))
        };
        let verb = words::members("speaks", lead).last().filter(|verb| lead.len() - verb.end <= 4);
        let subject = match (
            verb,
            words::members("speaks", trail).next().filter(|verb| verb.start <= 1 && lead.is_empty()),
        ) {
            (Some(verb), _) => Some(&lead[..verb.start]),
            (None, Some(verb)) => Some(if verb.start == 0 { &trail[verb.end..] } else { &trail[..1] }),
            _ => Some(lead).filter(|name| {
                before.last().is_some_and(|mark| mark.folded == ":")
                    && matches!(name, [only] if is_name(only))
            }),
        };
        let is_thing = |subject: &&[Token]| {
            let end = subject.len()
                - usize::from(
                    subject.last().is_some_and(|last| ["that", "which"].contains(&last.folded.as_str())),
                );
            words::members("surfaces", &subject[..end]).any(|thing| thing.end == end)
                || subject.last().is_some_and(|last| last.folded == "it")
        };
        let subject = subject.filter(|subject| !is_thing(subject));
        let speaker = subject.and_then(|subject| {
            let from = frames(subject).last().map_or(0, |(frame, _)| frame.end);
            let subject = &subject[from
                + subject[from..]
                    .iter()
                    .take_while(|token| ["and", "then", "里", "中"].contains(&token.folded.as_str()))
                    .count()..];
            let words = subject
                .iter()
                .position(is_name)
                .map_or(&subject[..subject.len().min(4)], |name| &subject[name..=name]);
            Some(&description[words.first()?.span.start..words.last()?.span.end])
        });
        // In `She says "A", then "B"`, both are hers.
        let same = lines.last().filter(|last| {
            last.is_spoken
                && (lead.iter().all(|token| ["and", "then"].contains(&token.folded.as_str()))
                    || subject.is_some() && speaker.is_none())
        });
        let (speaker, is_spoken) =
            same.map_or((speaker, subject.is_some()), |last| (speaker.or(last.speaker), true));
        lines.push(Line { text: &description[quote.clone()], speaker, is_spoken });
    }
    lines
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

/// Each panel's number and its words, where the request heads them: "Panel 1:", "1." or "In the first panel".
fn headed(main: &str, text: &Text, is_loose: bool) -> Vec<(usize, Range<usize>, usize)> {
    let (tokens, word) = (&text.tokens, |at: usize| text.tokens.get(at).map_or("", |token| &token.folded));
    let opening = |frame: Range<usize>| {
        let lead = ["the", "in", "在", "then", "and"]
            .iter()
            .fold(frame.start, |start, own| start - usize::from(word(start.wrapping_sub(1)) == *own));
        let is_marked = matches!(word(frame.end), ":" | ")")
            || word(frame.end) == "."
                && word(frame.start.wrapping_sub(1)) != "in"
                && tokens[frame.start].kind == Kind::Word
                && lead == frame.start;
        let after_quote = lead > 0
            && main[tokens[lead - 1].span.end..tokens[lead].span.start].contains(['"', '”', '\'', '’', '」']);
        let opens = lead == 0
            || tokens[lead - 1].kind == Kind::Mark
            || after_quote
            || matches!(word(lead), "and" | "then");
        let closes = word(frame.end).is_empty()
            && !main[tokens[frame.end - 1].span.end..].contains(['"', '“'])
            || word(frame.end) == ".";
        let is_listed = word(frame.start) == "第" && word(frame.end) == ",";
        let end = frame.end + usize::from(matches!(word(frame.end), "里" | "中"));
        (is_marked || is_listed || is_loose && opens && !closes)
            .then(|| lead..end + usize::from(matches!(word(end), ":" | "." | ")" | ",")))
    };
    let opens_line =
        |at: usize| main[..tokens[at].span.start].trim_end_matches(' ').ends_with('\n') || at == 0;
    let numbered = (0..tokens.len()).filter_map(|at| {
        let number = word(at)
            .parse::<u8>()
            .ok()
            .filter(|_| matches!(word(at + 1), "." | ")" | "、") && opens_line(at))?;
        (!main[tokens[at + 1].span.end..].starts_with(|c: char| c.is_ascii_digit()))
            .then_some((at..at + 2, number.into()))
    });
    let marks = frames(tokens).filter_map(|(frame, number)| Some((opening(frame)?, number))).chain(numbered);
    let marks = marks
        .map(|(mark, number)| (text.span(&mark), number))
        .sorted_by_key(|(span, _)| span.start)
        .collect_vec();
    let ends = marks.iter().skip(1).map(|(next, _)| next.start).chain([main.len()]);
    marks
        .iter()
        .zip(ends)
        .map(|((mark, number), end)| (*number, mark.end.min(end)..end, mark.start))
        .collect()
}

/// The same where each ends with its number: `She says "Hi" in panel 1, and "Bye" in panel 2`.
fn trailed(main: &str, text: &Text) -> Vec<(usize, Range<usize>, usize)> {
    let (quotes, mut from, mut all) = (quoted(main), 0, Vec::new());
    for (frame, number) in frames(&text.tokens) {
        let span = text.span(&frame);
        let Some(quote) = quotes.iter().find(|quote| (from..span.start).contains(&quote.start)) else {
            continue;
        };
        let stops = text.tokens.iter().filter(|token| [".", ":", ";", "。"].contains(&token.folded.as_str()));
        let start =
            stops.map(|stop| stop.span.end).rfind(|end| (from..quote.start).contains(end)).unwrap_or(from);
        all.push((number, start..span.end, start));
        from = span.end;
    }
    all
}

/// What holds for every picture, and what each alone shows. One that the request passes over shows nothing of its own.
fn panels<'a>(main: &'a str, text: &Text, count: Option<usize>) -> Option<(&'a str, Vec<&'a str>)> {
    let strict = headed(main, text, false);
    let (loose, quotes) = (headed(main, text, true), quoted(main));
    let speaks = |own: &[(usize, Range<usize>, usize)]| {
        own.iter().filter(|(_, span, _)| quotes.iter().any(|quote| span.contains(&quote.start))).count()
    };
    // With no dialogue, "In panel 4 she loses the coat" is an event in a story that is told as a whole.
    let is_whole = loose.len() > 1 && loose.len() >= count.unwrap_or(0) && loose[0].0 == 1;
    let trailing = trailed(main, text);
    let found = if strict.len() > 1 && strict.len() == loose.len() {
        strict
    } else if speaks(&trailing) > speaks(&loose) && strict.len() < 2 {
        trailing
    } else if is_whole || speaks(&loose) > 0 {
        loose
    } else {
        Some(strict).filter(|strict| strict.len() > 1)?
    };
    (found.len() > 1 || count.is_some()).then_some(())?;
    let own = |span: &Range<usize>| main[span.clone()].trim_matches([' ', '\n', ',', ';', '，', '；']);
    let shared = main[..found[0].2].trim();
    let numbers = found.iter().map(|(number, ..)| *number).collect_vec();
    if !numbers.iter().tuple_windows().all(|(a, b)| a < b) {
        return Some((shared, found.iter().take(MAX_PICTURES).map(|(_, span, _)| own(span)).collect()));
    }
    let highest =
        numbers.iter().rfind(|number| **number != LAST).unwrap_or(&0) + usize::from(numbers.contains(&LAST));
    let all = count.map_or(highest, |count| count.max(highest)).min(MAX_PICTURES);
    let panel = |at: usize| {
        found
            .iter()
            .find(|(number, ..)| *number == at || *number == LAST && at == all)
            .map(|(_, span, _)| own(span))
    };
    // With no count, "Panel 3: … Panel 4: …" asks for those two.
    Some((shared, (1..=all).filter_map(|at| panel(at).or(count.map(|_| ""))).collect()))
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
    Edit,
}

impl<'a> FollowUp<'a> {
    pub fn read(request: &'a str) -> Self {
        Self::insertion(request).or_else(|| Self::another_try(request)).unwrap_or(Self::Edit)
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
        let scene = request[head[end - 1].span.end..].trim_start_matches([':', ',', '：', '，', ' ']);
        (!scene.is_empty()).then(|| Self::Insert {
            after: place.zip(side).map(|((_, number), (_, back))| number.saturating_sub(back)),
            scene,
        })
    }
}

/// The numbers of the pictures that a follow-up names, [`LAST`] among them.
pub fn numbered(request: &str) -> Vec<usize> {
    let tokens = outside(request).tokens;
    let is_joint = |token: &Token| {
        token.folded == ","
            || words::at(std::slice::from_ref(token)).any(|(_, roles)| roles.contains(&Word::And))
    };
    let with_more = |(frame, first): (Range<usize>, usize)| {
        let more = tokens[frame.end..]
            .iter()
            .tuples()
            .map_while(|(joint, number)| number.folded.parse().ok().filter(|_| is_joint(joint)));
        // "The first and third panels" has its noun at the end.
        let before = tokens[..frame.start]
            .rchunks_exact(2)
            .map_while(|pair| ordinal(&pair[..1]).filter(|_| is_joint(&pair[1])));
        before.map(|(_, place)| place as usize).chain([first]).chain(more).collect_vec()
    };
    frames(&tokens).flat_map(with_more).collect()
}
