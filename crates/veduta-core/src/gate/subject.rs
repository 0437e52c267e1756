//! Whose value it is.

use std::ops::Range;

use crate::evidence::{Field, Passage};
use crate::lexicon::is_function_word;
use crate::quantity;
use crate::text::{Kind, Token, clip, contains_phrase, find_phrase, name_key, tokens};

const PRONOUNS: [&str; 4] = ["she", "he", "it", "they"];

struct Name {
    span: Range<usize>,
    ours: bool,
}

/// Checks that the value at `span` is given for `subject`, and not for one of the `others`.
pub fn owns(
    passage: &Passage,
    field: &Field,
    span: &Range<usize>,
    subject: &str,
    label: &str,
    others: &[&str],
) -> Result<(), String> {
    let clause = clause(&field.text, span);
    let text = &field.text[clause.clone()];
    let value = span.start - clause.start..span.end - clause.start;
    let words = tokens(text);
    let mut names = known_names(passage, &words, subject, others);
    if let Some(longer) = names
        .iter()
        .find(|name| name.span.start <= value.start && value.end <= name.span.end && name.span != value)
    {
        let name = &text[longer.span.clone()];
        if !text[value.clone()].contains(|c: char| c.is_ascii_digit())
            || name.starts_with(char::is_alphabetic)
        {
            return Err(format!("\"{}\" is only part of the name \"{name}\"", &text[value]));
        }
    }
    let value_is_a_name = names.iter().any(|name| name.span == value);
    names.retain(|name| name.span.end <= value.start || value.end <= name.span.start);
    let is_paired = text.contains("respectively") || text.contains("分别");
    names.retain(|name| is_paired || !is_bystander(text, &words, &name.span, &value));
    let named = names.iter().any(|name| name.ours);
    if named || passage.is_about(subject) {
        names.retain(|name| is_paired || name.ours || !is_circumstance(&words, &name.span, &value));
    }
    if named || is_list_of_names(&field.text, passage) {
        names.extend(unknown_name(text, &words, &value, &names, named));
    }
    // "Border with Germany" is a fair label for Austria's "Germany 801 km"; so is a list of names for each of them.
    names.retain(|name| {
        name.ours || !(contains_phrase(label, &text[name.span.clone()]) || value_is_a_name && !named)
    });

    let belongs = |to: &str| {
        Err(format!(
            "\"{}\" stands nearer to {to} than to {subject}: \"{}\"",
            &text[value.clone()],
            clip(text, 160)
        ))
    };
    if is_paired {
        return match paired(text, &value, &names, passage) {
            Some(name) if name.ours => Ok(()),
            Some(name) => belongs(&text[name.span.clone()]),
            None => Err(format!(
                "it is unclear whose value this is in \"{}\"; cite a plainer passage",
                clip(text, 160)
            )),
        };
    }
    let nearest = names.iter().min_by_key(|name| distance(text, &words, &name.span, &value));
    match nearest {
        Some(name) if name.ours && !another_figure_between(text, &words, &name.span, &value, passage) => {
            return Ok(());
        }
        Some(name) if name.ours => return belongs("something else"),
        Some(name)
            if named || name.span.end <= value.start || distance(text, &words, &name.span, &value).0 == 0 =>
        {
            return belongs(&text[name.span.clone()]);
        }
        _ => {}
    }
    match frame(passage, field, subject, label, others) {
        Ok(()) => Ok(()),
        Err(owner) if owner.is_empty() => {
            Err(format!("{subject} is not named beside the value: \"{}\"", clip(text, 160)))
        }
        Err(owner) => Err(format!(
            "the value is given for {owner}, and {subject} is not named beside it. Write the subject as the source does, with any translation in `display`"
        )),
    }
}

/// The innermost key, heading or title that names a subject must name this one.
fn frame(
    passage: &Passage,
    field: &Field,
    subject: &str,
    label: &str,
    others: &[&str],
) -> Result<(), String> {
    let wanted = name_key(subject);
    let about = passage.is_about(subject);
    for frame in field.key.iter().chain(passage.headings.iter().rev()) {
        let key = name_key(frame);
        if key == wanted || (about && passage.is_about(frame)) {
            return Ok(());
        }
        let known =
            others.iter().copied().chain(passage.mentions.iter().map(|mention| mention.written.as_str()));
        if known.into_iter().any(|other| name_key(other) == key) && !contains_phrase(label, frame) {
            return Err(frame.clone());
        }
    }
    if about { Ok(()) } else { Err(passage.title.clone()) }
}

/// The subjects named in a clause. Where one name holds another, as "South Sudan" does, the longer stands.
fn known_names(passage: &Passage, words: &[Token], subject: &str, others: &[&str]) -> Vec<Name> {
    let wanted = name_key(subject);
    let about = passage.is_about(subject);
    let is_ours = |name: &str| {
        let key = name_key(name);
        let same = |a: &str, b: &str| name_key(a) == key && name_key(b) == wanted;
        key == wanted
            || (about && passage.is_about(name))
            || passage.mentions.iter().any(|m| same(&m.written, &m.subject) || same(&m.subject, &m.written))
    };
    let own = std::iter::once(&passage.title)
        .chain(&passage.aliases)
        .chain(passage.mentions.iter().map(|m| &m.written));
    let candidates = own.map(String::as_str).chain(others.iter().copied()).chain([subject]);
    let mut names: Vec<Name> = Vec::new();
    for candidate in candidates {
        for span in find_phrase(words, candidate) {
            names.push(Name { span, ours: is_ours(candidate) });
        }
    }
    names.sort_by_key(|name| (name.span.start, std::cmp::Reverse(name.span.end), !name.ours));
    names.dedup_by(|next, kept| next.span.end <= kept.span.end);
    names
}

/// A capitalised word before the value, in its own part of the clause, that no source knows as a subject.
fn unknown_name(
    text: &str,
    words: &[Token],
    value: &Range<usize>,
    known: &[Name],
    subject_named: bool,
) -> Option<Name> {
    let before: Vec<&Token> =
        words.iter().rev().filter(|w| w.span.end <= value.start).take_while(|w| !is_break(text, w)).collect();
    let inside_known = |word: &Token| {
        known.iter().any(|name| name.span.start <= word.span.start && word.span.end <= name.span.end)
    };
    let capital = |word: &Token| {
        word.kind == Kind::Word
            && text[word.span.clone()].starts_with(char::is_uppercase)
            && !is_function_word(word)
    };
    if before.iter().any(|word| inside_known(word)) {
        return None;
    }
    // In "Mars, far from the Sun at 228 million km" the Sun owns nothing: an owner opens its part of the clause.
    let opening: Vec<&&Token> = before
        .iter()
        .rev()
        .skip_while(|word| word.folded == "the")
        .take_while(|word| capital(word))
        .collect();
    let span = opening.first()?.span.start..opening.last()?.span.end;
    (span.start > 0 || !subject_named || span.end + 2 >= value.start).then_some(Name { span, ours: false })
}

/// "Germany 25%, USA 9%": each figure belongs to the name before it, not to the page.
fn is_list_of_names(text: &str, passage: &Passage) -> bool {
    let after_name = |number: &&quantity::Located| {
        let word = text[..number.span.start].strip_suffix(' ').and_then(|before| before.rsplit(' ').next());
        word.is_some_and(|word| word.starts_with(char::is_uppercase) && word.ends_with(char::is_alphabetic))
            && !number.bare
    };
    quantity::find_all(text, passage.notation).iter().filter(after_name).count() >= 2
}

fn is_break(text: &str, word: &Token) -> bool {
    let within_number = || {
        text[..word.span.start].ends_with(|c: char| c.is_ascii_digit())
            && text[word.span.end..].starts_with(|c: char| c.is_ascii_digit())
    };
    match word.folded.as_str() {
        "," => &text[word.span.clone()] != "," || !within_number(),
        "、" | "and" | "while" | "whereas" | "but" | "vs" | "versus" | "against" | "而" | "和" | "|" => {
            true
        }
        _ => false,
    }
}

/// A name in another part of the clause that is only compared with, or that comes later and does not go on to own the value.
fn is_bystander(text: &str, words: &[Token], name: &Range<usize>, value: &Range<usize>) -> bool {
    let previous = words.iter().rfind(|word| word.span.end <= name.start && word.folded != "the");
    let has_own_figure = text[name.end..]
        .trim_start_matches([' ', ':', '='])
        .starts_with(|c: char| c.is_ascii_digit() || "-−$€£¥".contains(c));
    distance(text, words, name, value).0 > 0
        && match name.end <= value.start {
            true => previous.is_some_and(|word| matches!(word.folded.as_str(), "than" | "unlike" | "比")),
            false => has_own_figure || !previous.is_some_and(|word| is_break(text, word)),
        }
}

/// "Born on Skye in 1968", "built by Orsk, she carries 620": a name that only says where or by whom, after which the
/// sentence goes on about its subject.
fn is_circumstance(words: &[Token], name: &Range<usize>, value: &Range<usize>) -> bool {
    let is_among = |word: &Token, all: &[&str]| all.contains(&word.folded.as_str());
    let mut before = words.iter().rev().filter(|word| word.span.end <= name.start && word.folded != "the");
    let is_governed =
        before.next().is_some_and(|word| is_among(word, &["on", "in", "at", "by", "under", "near", "from"]))
            && before
                .next()
                .is_some_and(|word| word.kind == Kind::Word && !is_among(word, &["and", "but", "while"]));
    let mut between = words.iter().filter(|word| name.end <= word.span.start && word.span.end <= value.start);
    let is_time = |word: &Token| is_among(word, &["in", "since", "until"]);
    let opens_with_pronoun = words.first().is_some_and(|word| is_among(word, &PRONOUNS));
    let is_verb = |word: &Token| {
        word.folded.ends_with("ed")
            || is_among(word, &["has", "had", "held", "kept", "ran", "led", "won", "spent"])
    };
    let goes_on = match (between.next(), between.next()) {
        (Some(comma), Some(next))
            if comma.folded == "," && opens_with_pronoun && is_among(next, &["with", "and"]) =>
        {
            return true;
        }
        (Some(comma), Some(next)) if comma.folded == "," => {
            is_among(next, &PRONOUNS) || next.folded.ends_with("ed") && between.next().is_some_and(is_time)
        }
        (Some(and), Some(next)) if opens_with_pronoun && and.folded == "and" && is_verb(next) => return true,
        (Some(next), _) => is_time(next),
        _ => false,
    };
    // In "the toll on Skye in 2020 was 5" the place still owns the figure.
    let has_copula = || {
        let mut between =
            words.iter().filter(|word| name.end <= word.span.start && word.span.end <= value.start);
        between.by_ref().take_while(|word| !is_among(word, &PRONOUNS) && word.folded != "and").any(|word| {
            is_among(word, &["is", "are", "was", "were", ":", "reached", "stood", "rose", "fell"])
        })
    };
    is_governed && goes_on && !has_copula()
}

/// Breaks crossed first, so that in "Germany 25%, USA 9%" each figure goes to the name before it.
/// Then a name before the value wins over one after it, and an object ("larger than Mars") loses to a subject.
fn distance(text: &str, words: &[Token], name: &Range<usize>, value: &Range<usize>) -> (usize, bool, usize) {
    let gap = name.end.min(value.end)..name.start.max(value.start);
    let between = words.iter().filter(|word| gap.start <= word.span.start && word.span.end <= gap.end);
    let breaks = between.filter(|word| is_break(text, word)).count();
    let follows_for = name.start >= value.end && matches!(text[gap.clone()].trim(), "for" | "in" | "(");
    (breaks, name.start >= value.end && !follows_for, gap.len())
}

/// In "Ada has 3 cats, and bob 5 cats", 5 is not Ada's: she already has a figure of that kind.
fn another_figure_between(
    text: &str,
    words: &[Token],
    name: &Range<usize>,
    value: &Range<usize>,
    passage: &Passage,
) -> bool {
    let numbers = quantity::find_all(text, passage.notation);
    let Some(ours) = numbers.iter().find(|number| number.span.start == value.start) else { return false };
    let Some(cut) = words
        .iter()
        .rfind(|word| name.end <= word.span.start && word.span.end <= value.start && is_break(text, word))
    else {
        return false;
    };
    let lead: Vec<&Token> =
        words.iter().filter(|word| cut.span.end <= word.span.start && word.span.end <= value.start).collect();
    let bare_word_leads = (1..=3).contains(&lead.len())
        && lead.iter().all(|word| word.kind == Kind::Word && !is_function_word(word));
    let earlier = |number: &quantity::Located| {
        name.end <= number.span.start
            && text[name.end..number.span.start].trim().len() <= 1
            && number.quantity.unit == ours.quantity.unit
    };
    bare_word_leads && numbers.iter().any(earlier)
}

/// "A and B have 5 and 7 respectively" pairs names and figures in order.
fn paired<'a>(text: &str, value: &Range<usize>, names: &'a [Name], passage: &Passage) -> Option<&'a Name> {
    let numbers = quantity::find_all(text, passage.notation);
    let position =
        numbers.iter().position(|number| number.span.start < value.end && value.start < number.span.end)?;
    (numbers.len() == names.len()).then(|| &names[position])
}

/// The sentence, or the part of it between semicolons, that holds `span`.
pub fn clause(text: &str, span: &Range<usize>) -> Range<usize> {
    let ends = |&(at, c): &(usize, char)| match c {
        ';' | '；' | '。' | '！' | '？' | '\n' => true,
        '.' | '!' | '?' => {
            let abbreviation = text[..at]
                .rsplit(' ')
                .next()
                .is_some_and(|word| word.len() <= 2 && word.starts_with(char::is_uppercase));
            !abbreviation
                && text[at + 1..].strip_prefix(' ').is_some_and(|next| next.starts_with(char::is_uppercase))
        }
        _ => false,
    };
    let start = text[..span.start].char_indices().rfind(ends).map_or(0, |(at, c)| at + c.len_utf8());
    let end = text[span.end..]
        .char_indices()
        .map(|(at, c)| (at + span.end, c))
        .find(ends)
        .map_or(text.len(), |(at, _)| at);
    let start = start + (text[start..span.start].len() - text[start..span.start].trim_start().len());
    start..end
}

/// The clause under its key, for a reader who checks the fact.
pub fn context(field: &Field, span: &Range<usize>) -> String {
    Field { key: field.key.clone(), text: field.text[clause(&field.text, span)].to_owned() }.to_string()
}
