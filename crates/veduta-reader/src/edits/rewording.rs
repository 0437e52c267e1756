//! "Change $49 to $39", however it is put.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use veduta_core::action::Replacement;
use veduta_core::text::{has_han, quoted};

use super::{Sort, Which, any_of, pattern};
use crate::demands::with_marks;

#[derive(Debug, Clone, PartialEq)]
pub struct Rewording {
    pub replacement: Replacement,
    /// It can only be about words. "Change Monday to Tuesday" is, if the picture has them, and "change red to blue" may not be.
    pub is_sure: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rewordings {
    pub each: Vec<Rewording>,
    /// Whatever else the request asks for.
    pub rest: Vec<String>,
}

struct Patterns {
    /// Between clauses. A comma inside a number or before a year is none.
    joint: Regex,
    /// Each gives `old` and `new`.
    pairs: [Regex; 8],
    /// A second pair needs no verb.
    further: Regex,
    erasures: [Regex; 2],
    idle: Regex,
    lead: Regex,
    order: Regex,
    described: Regex,
    trailing: Regex,
    reason: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let [verb, surface, noun, all] = ["word-changes", "surfaces", "word-nouns", "everywhere"].map(any_of);
    let sort =
        ["prices", "dates", "times", "phones", "years", "percents", "emails", "titles"].map(any_of).join("|");
    let side = ["top", "bottom", "left", "right", "middle", "largest", "smallest", "last"]
        .map(|side| any_of(&format!("side-{side}")))
        .join("|");
    let (polite, becomes) = (any_of("politeness"), any_of("becomes"));
    let (going, quote) = (any_of("removing"), r"[\x{e000}-\x{e0ff}]");
    Patterns {
        joint: pattern(r"\s*(?:[;；。，\n]|[,.!?](?:\s+|$)|\s&\s|\sand\s|\sbut\s|并且?)(?:\s*(?:and|then|also|but)\s)*\s*"),
        pairs: [
            r"^(?<lead>.*?)(?<new>\S*[0-9][^\s,]*)(?: [a-z]+)?,? (?:instead of|rather than|not) (?<old>\S*[0-9]\S*)$".into(),
            r"^(?<lead>)move (?<old>the .+?) to (?<new>.*[0-9].*|[A-Z][a-z]+day)$".into(),
            format!(r"^(?<lead>.*?){verb}\s+(?<old>.+?)\s+(?:to (?:say|read|be)|so (?:that )?it (?:says|reads)|to|with|into)\s+(?<new>.+)$"),
            format!(r"^(?<lead>.*?){verb}\s+(?<old>.+?)\s+(?:for|by)\s+(?<new>.+)$"),
            r"^(?<lead>.*?)(?:say|read|write|put|use|be)s?\s+(?<new>.+?),?\s+(?:instead of|in place of|rather than|not)\s+(?<old>.+)$".into(),
            format!(r"^(?:(?<lead>.*?)[把将])?(?<old>.+?)(?:都|全部)?{becomes}(?<new>.+)$"),
            format!(r"^(?<lead>)(?:{verb}\s+)?(?:[a-z ]+:\s+)?(?<old>.+?)\s*(?:->|=>|→|\sshould (?:be|say|read)\s|\sis now\s|\sbecomes\s)\s*(?<new>.+)$"),
            format!(r"^(?<lead>.*?)(?:make|set)\s+(?<old>it|the (?:\w+ )?(?:{sort}))\s+(?:to |say |read )?(?<new>(?-i:[A-Z][a-z]+,? )*\S*[0-9\x{{e000}}-\x{{e0ff}}].*)$"),
        ]
        .map(|source| pattern(&source)),
        further: pattern(r"^(?<lead>)(?<old>.+?)\s+(?:to|with)\s+(?<new>.+)$"),
        erasures: [
            format!(r"^(?<lead>.*?){going}\s*(?<old>.*{quote}.*|\S*[0-9]\S*|(?:the )?(?:{sort}))(?<new>)$"),
            format!(r"^(?<lead>)把?(?<old>.*{quote}.*|\S*[0-9]\S*|{sort}){going}(?<new>)$"),
        ]
        .map(|source| pattern(&source)),
        idle: pattern(&format!(r"^(?:{polite}|\s)*(?:(?:only )?that|{}.*)?$", any_of("nothing-else"))),
        lead: pattern(&format!(r"^(?:{polite}\s*)*(?:(?:on|in|for|在)\s*.{{1,40}}|.{{0,12}}{surface}.{{0,3}})$")),
        order: pattern(&format!(r"^(?:{polite}\s*)*{}", any_of("orders-to-edit"))),
        described: pattern(&format!(
            r"^(?<about>(?:.{{1,12}}?的)?(?:\s*(?-i:the|this|that|its|our|first|second|third|fourth|of|第[一二三四五][个处]|{all}|{side}|{sort}|{noun}|{surface})\s*)*)(?<words>.*)$"
        )),
        reason: pattern(r"(?-i:,?\s+(?:because|as it|due to) [^.;\n]+)|，?因为[^，。；]+"),
        trailing: pattern(&format!(
            r"(?-i:\s+(?:{all}|(?:in|on|at|under|above|below|beside|near) (?:the|this|both|all|panel|picture|[\x{{e000}}-\x{{e0ff}}])).*|\s+(?:only|please)|(?<figure>[0-9%]) (?:for|beside|under|above) .+)$"
        )),
    }
});

/// Quotations stand in as single private characters, so that nothing in them is taken for grammar.
struct Quotes<'a>(Vec<&'a str>);

const FIRST_STAND_IN: u32 = 0xe000;

impl<'a> Quotes<'a> {
    fn taken_from(request: &'a str) -> (Self, String) {
        let spans = quoted(request).into_iter().take(255).collect_vec();
        let mut masked = request.to_owned();
        for (at, span) in spans.iter().enumerate().rev() {
            masked.replace_range(
                with_marks(request, span),
                &char::from_u32(FIRST_STAND_IN + at as u32).into_iter().collect::<String>(),
            );
        }
        (Self(spans.into_iter().map(|span| &request[span]).collect()), masked)
    }

    fn get(&self, stand_in: char) -> Option<&'a str> {
        self.0.get(u32::from(stand_in).checked_sub(FIRST_STAND_IN)? as usize).copied()
    }

    /// The first quotation in a text, and the text around it.
    fn split(&self, text: &str) -> Option<(String, String)> {
        let (stand_in, quote) = text.chars().find_map(|c| Some((c, self.get(c)?)))?;
        Some((quote.to_owned(), self.restored(&text.replacen(stand_in, " ", 1))))
    }

    fn restored(&self, text: &str) -> String {
        text.chars().map(|c| self.get(c).map_or(c.to_string(), |quote| format!("\"{quote}\""))).collect()
    }
}

/// Words, and what is said about where they stand.
fn without_place(text: &str) -> (&str, &str) {
    let start = PATTERNS
        .trailing
        .captures(text)
        .map(|found| found.name("figure").map_or(found.get_match().start(), |figure| figure.end()));
    text.split_at(start.unwrap_or(text.len()))
}

fn rewording(quotes: &Quotes, parts: &regex::Captures, lead: &str) -> Option<Rewording> {
    let (old, new) = (parts["old"].trim(), parts["new"].trim());
    let (named, old) =
        old.rsplit_once(" from ").or(old.split_once('从')).or(old.split_once('由')).unwrap_or(("", old));
    let has_digit = |text: &str| text.contains(|c: char| c.is_ascii_digit());
    let (old, about, is_quoted) = match quotes.split(without_place(old).0) {
        Some((words, around)) => (words, format!("{around} {}", without_place(old).1), true),
        None => {
            let (old, place) = without_place(old);
            let found = PATTERNS.described.captures(old)?;
            let (about, words) = (&found["about"], found["words"].trim());
            // "The adult price" names its words by their sort, and "the sofa" is no words at all.
            let (name, figure) = words.split_at(
                words.find(|c: char| c.is_ascii_digit() || "$€£¥￥".contains(c)).unwrap_or(words.len()),
            );
            match Which::read(name).sort.filter(|_| !about.is_empty() || has_han(name)) {
                Some(_) => (figure.to_owned(), format!("{about} {name} {place}"), false),
                // "Change the room to 310" is about the number beside that word.
                None if about.trim().eq_ignore_ascii_case("the") && words.starts_with(char::is_lowercase)
                    || words == "it" =>
                {
                    (String::new(), format!("{name} {place}"), false)
                }
                None => (words.to_owned(), format!("{about} {place}"), false),
            }
        }
    };
    let (new, place, is_new_quoted) = match quotes.split(without_place(new).0) {
        Some((words, around)) => (words, format!("{around} {}", without_place(new).1), true),
        None => (without_place(new).0.trim().to_owned(), without_place(new).1.to_owned(), false),
    };
    let lead = [lead, parts.name("lead").map_or("", |lead| lead.as_str())]
        .into_iter()
        .filter(|lead| PATTERNS.lead.is_match(lead.trim()) && !crate::words::mentions("surfaces", lead));
    let which =
        quotes.restored(&lead.chain([named, &about, &place]).flat_map(str::split_whitespace).join(" "));
    let read = Which::read(&which);
    let is_figure = has_digit(&old)
        && !old.split(' ').skip(1).any(|word| word.len() > 2 && word.chars().all(char::is_lowercase));
    let is_sorted = read.sort.is_some_and(|sort| {
        is_new_quoted || has_digit(&new) || new.is_empty() || !sort.find(&new).is_empty()
    });
    let is_sorted = is_sorted || old.is_empty() && read.sort.is_none() && Sort::of(&new).is_some();
    let is_sure = is_quoted && (is_new_quoted || !new.starts_with("a "))
        || is_figure && (has_digit(&new) || is_new_quoted || new.is_empty())
        || is_sorted;
    let is_named = !old.is_empty()
        || is_sorted
        || read.sort.is_some() && (new.starts_with(char::is_uppercase) || has_han(&new));
    let is_thing = !is_new_quoted && ["a ", "an ", "some "].iter().any(|article| new.starts_with(article));
    let which = Some(which).filter(|_| read != Which::default());
    (is_named && !is_thing).then_some(Rewording { replacement: Replacement { old, new, which }, is_sure })
}

impl Rewordings {
    /// None where the request changes no words.
    pub fn read(request: &str) -> Option<Self> {
        let (quotes, masked) = Quotes::taken_from(request.trim());
        let masked = PATTERNS.reason.replace_all(&masked, "").replace(" next to ", " beside ");
        let Patterns { joint, pairs, further, erasures, idle, order, .. } = &*PATTERNS;
        let is_pair = |clause: &str| pairs.iter().chain(erasures).any(|own| own.is_match(clause));
        let is_abbreviated = |before: &str| {
            let word = before.rsplit(' ').next().unwrap_or_default();
            crate::words::list("abbreviations").any(|own| own == word)
                || word.len() == 1 && word.starts_with(char::is_uppercase)
        };
        let ends = joint
            .find_iter(&masked)
            .filter(|found| !(found.as_str().starts_with('.') && is_abbreviated(&masked[..found.start()])))
            .map(|found| found.range())
            .chain(std::iter::once(masked.len()..masked.len()));
        // A joint inside a name or a date, as in "Tom and Jerry" or "June 5, 2027", parts nothing.
        let (mut clauses, mut start) = (Vec::<std::ops::Range<usize>>::new(), 0);
        for end in ends {
            let own = std::mem::replace(&mut start, end.end)..end.start;
            let text = &masked[own.clone()];
            let goes_on = |last: &&mut std::ops::Range<usize>| {
                let before = &masked[(**last).clone()];
                let is_soft = !masked[last.end..own.start].contains([';', '；', '。', '，', '\n'])
                    && (!is_pair(before)
                        || before.chars().next_back().is_none_or(|last| quotes.get(last).is_none()));
                let is_new =
                    order.is_match(text) || idle.is_match(text) || is_pair(text) || further.is_match(text);
                is_soft
                    && if is_pair(before) || further.is_match(before) {
                        !is_new
                    } else {
                        order.is_match(before) && !order.is_match(text) && !idle.is_match(text)
                            || text.starts_with("not ")
                    }
            };
            match clauses.last_mut().filter(goes_on) {
                Some(last) => last.end = own.end,
                None if text.is_empty() => {}
                None => clauses.push(own),
            }
        }
        let (mut all, mut lead) = (Self::default(), "");
        for clause in clauses.into_iter().map(|span| &masked[span]).filter(|clause| !idle.is_match(clause)) {
            let is_further = !all.each.is_empty() && !order.is_match(clause);
            let parts = pairs
                .iter()
                .chain(erasures)
                .chain(is_further.then_some(further))
                .find_map(|own| own.captures(clause));
            match parts.as_ref().and_then(|parts| rewording(&quotes, parts, lead)) {
                Some(own) => all.each.push(own),
                None if parts.is_none() && PATTERNS.lead.is_match(clause) && !order.is_match(clause) => {
                    lead = clause
                }
                None => all.rest.push(quotes.restored(clause)),
            }
        }
        (!all.each.is_empty()).then_some(all)
    }

    pub fn is_sure(&self) -> bool {
        self.each.iter().any(|own| own.is_sure)
    }
}
