//! Columns as people type them: shortened, inflected, misspelt, abbreviated, or by another word.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use veduta_core::lexicon::{is_function_word, synonym_at};
use veduta_core::text::{Kind, Token, split_bracket, stem, tokens};
use veduta_table::names;

use super::{Tag, Text};
use crate::ask::{Aggregate, Expr, Operator};
use crate::term::Term;
use crate::view::{Field, Place, Role, View};
use crate::words::{self, Word};

const MAX_NAME_TOKENS: usize = 30;
/// What is added to a word to make another of the same root.
const ENDINGS: [&str; 14] =
    ["ship", "ate", "ation", "ated", "ating", "er", "ers", "or", "ors", "ing", "ed", "al", "ity", "age"];

/// A set of a name's tokens.
type Mask = u32;

/// One name of a field, or of the rows.
struct Name {
    field: Option<usize>,
    /// The tokens that tell it from others, and those that may be left out at a small cost.
    telling: Mask,
    generic: Mask,
    /// It is the whole of which other columns are parts.
    is_total: bool,
    /// Words such as "sub", without which it would be another column's name.
    narrowing: Mask,
    is_han: bool,
    is_date: bool,
    cost: u32,
}

/// A stretch of a request as a key into the names.
struct Sense {
    length: usize,
    key: String,
    cost: u32,
}

/// A view's names, by the keys of their words.
#[derive(Default)]
pub struct Columns {
    names: Vec<Name>,
    /// A key is a stem, a run of Chinese characters, or a group of synonyms after "=".
    keys: FxHashMap<String, Vec<(usize, Mask)>>,
    /// Their words as written, which slips and abbreviations are held against.
    spellings: Vec<String>,
}

fn mask(tokens: Range<usize>) -> Mask {
    tokens.fold(0, |mask, at| mask | 1 << at)
}

fn joined(tokens: &[Token]) -> String {
    tokens.iter().map(|token| token.folded.as_str()).collect()
}

fn initials(tokens: &[Token]) -> String {
    tokens.iter().filter_map(|token| token.folded.chars().next()).collect()
}

/// The keys of a word of the vocabulary.
fn keys_of(word: &str) -> impl Iterator<Item = String> {
    let tokens = tokens(word);
    let group = synonym_at(&tokens)
        .filter(|(length, _)| *length == tokens.len())
        .map(|(_, group)| format!("={group}"));
    std::iter::once(stem(&joined(&tokens))).chain(group)
}

impl Columns {
    pub fn new(view: &View) -> Self {
        let mut columns = Self::default();
        let amounts = view
            .with_role(Role::Amount)
            .filter(|at| !matches!(view.fields[*at].place, Place::Joined(_)))
            .collect_vec();
        for (at, field) in view.fields.iter().enumerate() {
            let far = match field.place {
                Place::Joined(_) | Place::Elsewhere => 2,
                _ => 0,
            };
            let (name, unit) = (&field.column.name, &field.column.ty.unit);
            let lacks_unit = unit.bytes().all(|letter| letter.is_ascii_alphabetic())
                && (1..4).contains(&unit.len())
                && split_bracket(name).1.is_none();
            columns.add(
                Some(at),
                &if lacks_unit { format!("{} ({unit})", names::in_words(name)) } else { name.clone() },
                far,
            );
            field.column.aliases.iter().for_each(|alias| columns.add(Some(at), alias, far + 1));
            if field.role == Role::Label && at < 20 {
                words::kind_of(&field.column.values)
                    .into_iter()
                    .for_each(|kind| columns.add(Some(at), kind, far + 2));
            }
            // A table of sales may call them "Amount", and one of points may head them only with years.
            let is_bare =
                names::is_value(&field.name()) || names::key(&field.name()) == "amount" || amounts == [at];
            let is_yearly = matches!(field.place, Place::Yearly(_));
            let own_name = names::in_words(&view.table.name);
            for word in own_name.split([' ', '-']).filter(|word| {
                is_bare
                    && !view
                        .fields
                        .iter()
                        .any(|other| stem(&names::key(&other.column.name)) == stem(&names::key(word)))
                    && (is_yearly || words::mentions("money", word))
            }) {
                columns.add(Some(at), word, u32::from(is_yearly));
            }
        }
        for join in &view.joins {
            columns.add(Some(view.spelt_out(join.from)), &join.table.name, 4);
        }
        for noun in view.nouns.iter().unique() {
            if !lists_columns(view, noun) {
                columns.add(None, noun, 1);
            }
            let parts = names::in_words(noun);
            parts
                .split([' ', '-', '.'])
                .filter(|word| word.len() > 2 && word.len() < parts.len())
                .for_each(|word| columns.add(None, word, 2));
        }
        columns.spellings = std::mem::take(&mut columns.spellings).into_iter().unique().collect();
        columns
    }

    fn add(&mut self, field: Option<usize>, name: &str, cost: u32) {
        let name = names::in_words(name);
        let (mut all, unbracketed) = (tokens(&name), split_bracket(&name).0.len());
        all.retain(|token| token.kind != Kind::Mark);
        all.truncate(MAX_NAME_TOKENS);
        let index = self.names.len();
        // The rows of "水果店" are a shop's, and no fruit.
        let needs_end = field.is_none() && name.ends_with(['店', '铺', '馆', '厂']);
        let mut key = |key: String, tokens: Range<usize>| {
            if !needs_end || tokens.end == all.len() {
                self.keys.entry(key).or_default().push((index, mask(tokens)));
            }
        };
        for (at, token) in all.iter().enumerate() {
            let run = all[at..].iter().take_while(|next| next.kind == token.kind).count();
            let longest = run.min(if token.kind == Kind::Han { 8 } else { 2 });
            (1..=longest).for_each(|length| key(stem(&joined(&all[at..at + length])), at..at + length));
            if let Some((length, group)) = synonym_at(&all[at..]) {
                key(format!("={group}"), at..at + length);
            }
        }
        let named = all.iter().take_while(|token| token.span.start < unbracketed).count();
        if named > 2 && all[0].kind == Kind::Word {
            key(joined(&all[..named]), 0..named);
        }
        if named > 1 && all[0].kind == Kind::Word {
            key(format!("^{}", initials(&all[..named])), 0..named);
        }
        self.spellings
            .extend(all.iter().filter(|token| token.kind == Kind::Word).map(|token| token.folded.clone()));
        self.spellings.extend(
            (named > 2 && all[0].kind == Kind::Han && field.is_some()).then(|| joined(&all[..named.min(8)])),
        );
        let small = all
            .iter()
            .positions(|token| is_function_word(token) && &name[token.span.clone()] != "A")
            .fold(0, |small, at| small | 1 << at);
        let generic = words::members("generic", &all).fold(0, |generic, found| generic | mask(found));
        let meant = mask(0..named);
        let telling = [meant & !small & !generic, meant & !small, meant]
            .into_iter()
            .find(|mask| *mask != 0)
            .unwrap_or(0);
        self.names.push(Name {
            field,
            telling,
            generic: meant & generic & !telling,
            is_total: all.iter().any(|token| token.folded == "total"),
            narrowing: words::members("narrowing", &all).fold(0, |narrowing, found| narrowing | mask(found)),
            is_date: ["年份", "日期", "时间"].iter().any(|word| name.ends_with(word)),
            is_han: all.iter().any(|token| token.kind == Kind::Han),
            cost,
        });
    }

    fn senses(&self, text: &Text, at: usize) -> Vec<Sense> {
        let (rest, mut senses) = (&text.tokens[at..], Vec::new());
        let mut add = |length: usize, key: String, cost: u32| {
            senses.extend(self.keys.contains_key(&key).then_some(Sense { length, key, cost }))
        };
        let (typed, run) =
            (&rest[0].folded, rest.iter().take_while(|next| next.kind == rest[0].kind).count());
        match rest[0].kind {
            Kind::Mark => return Vec::new(),
            Kind::Han => {
                (1..=run.min(8)).for_each(|length| add(length, joined(&rest[..length]), 0));
                // One character for another that sounds like it.
                for (name, length) in self
                    .spellings
                    .iter()
                    .filter(|name| !name.is_ascii())
                    .map(|name| (name, name.chars().count()))
                    .filter(|(_, length)| *length <= run)
                {
                    let wrong = rest
                        .iter()
                        .zip(name.chars())
                        .filter(|(token, own)| !token.folded.starts_with(*own))
                        .exactly_one();
                    // With the right character beside it, the wrong one was added, and stands for nothing.
                    let around = &text.tokens[at.saturating_sub(1)..text.tokens.len().min(at + length + 1)];
                    if wrong.is_ok_and(|(token, own)| {
                        !around.iter().any(|other| other.folded.starts_with(own))
                            && words::at(std::slice::from_ref(token)).next().is_none()
                            && !self.keys.contains_key(&token.folded)
                    }) {
                        add(length, name.clone(), 2 * super::TAG + 9);
                    }
                }
            }
            Kind::Word => {
                (1..=run.min(2)).for_each(|length| add(length, stem(&joined(&rest[..length])), 0));
                add(1, typed.clone(), 0);
            }
        }
        if let Some((length, group)) = synonym_at(rest) {
            add(length, format!("={group}"), 2);
        }
        for (length, targets) in words::related(rest) {
            for (target, nth) in targets.into_iter().unique().zip(0..) {
                keys_of(target).for_each(|key| add(length, key, 3 + nth));
            }
        }
        if rest[0].kind == Kind::Word && !words::is_grammar(&rest[..1]) {
            if typed.len() > 2 || text.of(&(at..at + 1)) != typed {
                add(1, format!("^{typed}"), 3);
            }
            if run >= 3 && words::is_grammar(&rest[1..2]) {
                add(3, initials(&rest[..3]), 14);
            }
            if run >= 2 && !words::is_grammar(&rest[1..2]) {
                add(2, initials(&rest[..2]), 19);
            }
            let (root, is_word) = (stem(typed), synonym_at(rest).is_some());
            for word in &self.spellings {
                let is_short =
                    typed.len() > 2 && (word.starts_with(typed) || root.len() > 3 && word.starts_with(&root));
                let is_derived = || {
                    typed
                        .strip_prefix(&stem(word))
                        .is_some_and(|ending| word.len() > 3 && ENDINGS.contains(&ending))
                };
                if (is_short || is_derived()) && !typed.starts_with(|c: char| c.is_ascii_digit()) {
                    add(1, stem(word), 3);
                } else if !is_word
                    && (words::is_slip(typed, word)
                        || words::is_slip(&root, &stem(word))
                        || is_swap(typed, word))
                {
                    add(1, stem(word), 6);
                }
            }
        }
        senses
    }

    /// What leaving the rest of a name out costs, if so little of it can stand for it.
    fn shortening(&self, name: &Name, covered: Mask, said: &[Token], pieces: u32) -> Option<u32> {
        let (head, first) = (
            name.telling.checked_ilog2().map_or(0, |at| 1 << at),
            name.telling & name.telling.wrapping_neg(),
        );
        // "And area" is no part of "Parks and areas".
        let is_ragged = [said.first(), said.last()].into_iter().flatten().any(is_function_word) && pieces > 1;
        let left_out = (name.telling & !covered).count_ones();
        if is_ragged && left_out > 0 {
            return None;
        }
        if left_out == 0 {
            return Some(u32::from(name.generic & !covered != 0) + if name.is_han { pieces - 1 } else { 0 });
        }
        // In "total population" the first word is no reason to read "Sex ratio total population".
        if covered & first == 0 && covered & name.generic != 0 && (covered & name.telling).count_ones() == 1 {
            return None;
        }
        if name.field.is_none() && name.is_han {
            let is_telling = said.len() > 1 || covered & (head | first) != 0;
            return (is_telling && pieces == 1 && !words::is_grammar(said)).then_some(if said.len() > 1 {
                1
            } else {
                4
            });
        }
        // "How many km" asks for the column that is in them.
        if covered & (name.telling | name.generic) == 0
            && covered > name.telling
            && name.field.is_some()
            && !words::is_grammar(said)
            && !said.iter().any(is_function_word)
        {
            return Some(8);
        }
        let has_head = covered & head != 0;
        // "建" is what happened on the date in "建院年份".
        if name.is_han && name.is_date && said.len() == 1 && covered == first && !words::is_grammar(said) {
            return Some(6);
        }
        let is_verb = words::at(said).any(|(length, roles)| length == said.len() && roles == [Word::Verb]);
        let is_grammar = words::is_grammar(said) && !is_verb && words::member_at("sorts", said).is_none();
        let is_small = said.iter().all(is_function_word)
            || words::at(said).any(|(length, roles)| length == said.len() && roles == [Word::Filler])
                && !has_head;
        let is_one_character = name.is_han && said.len() == 1;
        let fits = name.telling & covered != 0
            && !is_small
            && (has_head || !is_grammar)
            && (!is_one_character
                || covered
                    & (head | if name.telling.count_ones() > 3 || name.generic != 0 { 0 } else { first })
                    != 0
                    && !is_grammar);
        fits.then(|| {
            3 - u32::from(name.is_total)
                + 2 * (name.narrowing & !covered).count_ones().min(1)
                + if name.is_han { 0 } else { left_out / 3 }
                + u32::from(!has_head)
                + 3 * u32::from(is_grammar)
                + 2 * u32::from(is_one_character)
                + if name.is_han { 4 * (pieces - 1) } else { 0 }
        })
    }

    /// Each name that the tokens from `start` on spell some of: its index, where they end, and the cost.
    fn matches(&self, text: &Text, senses: &[Vec<Sense>], start: usize) -> Vec<(usize, usize, u32)> {
        let follow = |at: usize| {
            senses[at].iter().flat_map(move |sense| {
                self.keys[&sense.key]
                    .iter()
                    .map(move |(name, mask)| (*name, *mask, at + sense.length, sense.cost))
            })
        };
        let mut open = follow(start).map(|(name, mask, end, cost)| (name, mask, end, cost, 1)).collect_vec();
        let mut found = Vec::new();
        while let Some((index, covered, end, cost, pieces)) = open.pop().filter(|_| found.len() < 2000) {
            let name = &self.names[index];
            found.extend(
                self.shortening(name, covered, &text.tokens[start..end], pieces)
                    .map(|more| (index, end, name.cost + cost + more)),
            );
            let is_between = |token: &&Token| {
                ["of", "in", "the", "的", "有", "总", "-", "_", "(", ")", ".", "'", "s", ":", "/"]
                    .contains(&token.folded.as_str())
            };
            let skipped = text.tokens[end..].iter().take(3).take_while(is_between).count();
            for next in (end..=end + skipped).filter(|next| *next < senses.len()) {
                let onward = follow(next).filter(|(own, mask, after, _)| {
                    *own == index
                        && (text.tokens[next - 1].folded != "的" || *after > next + 1)
                        && mask & covered == 0
                        && (!name.is_han || *mask > covered)
                        && (name.field.is_some() || cost == 0)
                });
                open.extend(
                    onward.map(|(_, mask, end, more)| (index, covered | mask, end, cost + more, pieces + 1)),
                );
            }
        }
        found
    }

    pub(super) fn tags(&self, text: &Text, view: &View) -> Vec<Tag> {
        let senses = (0..text.tokens.len()).map(|at| self.senses(text, at)).collect_vec();
        let mut tags = Vec::new();
        let asks_where = (0..text.tokens.len())
            .any(|at| words::at(&text.tokens[at..]).any(|(_, roles)| roles.contains(&Word::Where)));
        for start in 0..text.tokens.len() {
            let rest = &text.tokens[start..];
            let mut found = self
                .matches(text, &senses, start)
                .into_iter()
                .map(|(name, end, cost)| (self.names[name].field, end, cost))
                .collect_vec();
            for (list, cost) in [("rows", 3), ("row", 3)] {
                found.extend(words::member_at(list, rest).map(|length| (None, start + length, cost)));
            }
            if let Some(length) = words::member_at("who", rest) {
                let person = words::list("people").find_map(|word| self.field_for(view, word, Role::Label));
                found.push((person.filter(|_| !view.has_names()), start + length, 4));
            }
            for (length, roles) in words::at(rest) {
                let qualities = roles
                    .iter()
                    .filter_map(|word| if let Word::How(quality) = word { Some(quality) } else { None });
                let measured = qualities.filter_map(|quality| {
                    quality.targets().find_map(|word| self.field_for(view, word, Role::Amount))
                });
                found.extend(measured.map(|field| (Some(field), start + length, 2)));
            }
            if let Some(length) = words::member_at("density", rest)
                && let [Some(heads), Some(area)] =
                    ["population", "area"].map(|word| self.field_for(view, word, Role::Amount))
            {
                tags.push(Tag {
                    tokens: start..start + length,
                    term: Term::Amount(Expr::Field(heads).combined(Operator::Ratio, Expr::Field(area))),
                    cost: 2,
                });
            }
            tags.extend(self.stock_value(view, rest).map(|(length, term)| Tag {
                tokens: start..start + length,
                term,
                cost: 2,
            }));
            tags.extend(family(view, &rest[0]).map(|term| Tag { tokens: start..start + 1, term, cost: 0 }));
            if let Some((length, key)) = words::member_at("orders-of-lines", rest).zip(view.order_key()) {
                let is_counted = (start.saturating_sub(2)..start).any(|at| {
                    let mut roles = words::at(&text.tokens[at..]).flat_map(|(_, roles)| roles);
                    roles.any(|role| matches!(role, Word::Count | Word::Per | Word::Each | Word::Most(_)))
                });
                if is_counted || words::at(&rest[length..]).any(|(_, roles)| roles.contains(&Word::Count)) {
                    found.retain(|(field, ..)| field.is_some());
                    found.push((Some(key), start + length, 0));
                }
            }
            // Where each row has a "Bike type", "bikes" are the rows.
            let is_typed = |(field, end, _): &(Option<usize>, usize, u32)| {
                let name = field.map(|at| view.fields[at].name().to_lowercase()).unwrap_or_default();
                *end == start + 1
                    && name.split_once(' ').is_some_and(|(noun, sort)| {
                        rest[0].folded.strip_suffix('s') == Some(noun)
                            && ["type", "kind", "class"].contains(&sort)
                    })
            };
            found.extend(found.iter().any(is_typed).then_some((None, start + 1, 2)));
            // One character after a number is a measure word, and no short form of a column.
            let is_counter = start > 0
                && rest[0].kind == Kind::Han
                && (["几", "少"].contains(&text.tokens[start - 1].folded.as_str())
                    || text.tokens[start - 1].folded.ends_with(|c: char| c.is_ascii_digit()));
            found.retain(|(field, end, cost)| {
                !is_counter
                    || *end > start + 1
                    || *cost == 0
                    || field.is_none_or(|at| view.fields[at].role == Role::Amount)
            });
            let is_unit = |at: &usize| {
                is_counter
                    && view.has_names()
                    && view.fields[*at]
                        .name()
                        .chars()
                        .rev()
                        .take(2)
                        .any(|own| rest[0].folded.starts_with(own))
            };
            found.extend(
                view.with_role(Role::Amount)
                    .filter(is_unit)
                    .exactly_one()
                    .ok()
                    .map(|at| (Some(at), start + 1, 1)),
            );
            // What is done in a row, as "报修" is in "报修日期", names the rows sooner than their date or their doer.
            let is_grouping = start > 0
                && (1..=2).any(|back| {
                    words::at(&text.tokens[start.saturating_sub(back)..start]).any(|(_, roles)| {
                        roles.iter().any(|role| matches!(role, Word::By | Word::Each | Word::Per))
                    })
                });
            let is_deed = |(field, end, cost): &&(Option<usize>, usize, u32)| {
                let (typed, name) = (
                    text.of(&(start..*end)),
                    field
                        .filter(|at| view.fields[*at].role != Role::Amount)
                        .map(|at| view.fields[at].name())
                        .unwrap_or_default(),
                );
                let ending =
                    name.strip_prefix(typed).filter(|_| rest[0].kind == Kind::Han && *end > start + 1);
                let is_verb = *field == view.time
                    && typed.ends_with("ed")
                    && !view.has_names()
                    && !field.is_some_and(|at| view.fields[at].is_event());
                !is_grouping
                    && (is_verb
                        || *cost > 0
                            && ending.is_some_and(|ending| ["日期", "时间", "人", "员"].contains(&ending)))
                    && !asks_where
            };
            for at in found.iter().positions(|own| is_deed(&own)).collect_vec() {
                found[at].2 = found[at].2.max(3);
                found.push((None, found[at].1, 2));
            }
            // "The number of orders" is no order number.
            let counts = words::at(rest).any(|(length, roles)| length > 1 && roles.contains(&Word::Count));
            found.retain(|(field, ..)| {
                field.is_none_or(|at| {
                    (!counts || !view.fields[at].is_identifier())
                        && (view.fields[at].place != Place::Elsewhere || view.is_link(at))
                })
            });
            let cheapest = found
                .into_iter()
                .sorted_by_key(|(field, end, cost)| (*end, *cost, *field))
                .unique_by(|(field, end, _)| (*field, *end));
            for (end, rivals) in &cheapest.chunk_by(|(_, end, _)| *end) {
                let last = &text.tokens[end - 1];
                let is_plural =
                    last.folded.ends_with('s') && !last.folded.ends_with("ss") && !is_function_word(last)
                        || words::member_at("rows", rest) == Some(end - start);
                tags.extend(rivals.take(4).map(|(field, _, cost)| {
                    // A number that names the rows can still be bounded.
                    let is_bounded = |at: usize| {
                        cost == 0 && view.fields[at].column.ty.kind.is_measure() && opens_bound(&text.tokens[end..])
                    };
                    let term = match field.filter(|at| Some(*at) != view.subject || is_bounded(*at)) {
                        None => Term::Rows(is_plural),
                        // "床位总数" is the sum of "床位数".
                        Some(at) if view.fields[at].role == Role::Amount && text.of(&(start..end)).contains('总') && !view.fields[at].column.name.contains('总') => Term::Amount(Expr::Field(at).aggregate(Aggregate::Sum)),
                        Some(at) if view.fields[at].role == Role::Amount => Term::Amount(Expr::Field(at)),
                        Some(at) => Term::Field(at, is_plural),
                    };
                    // "Students" are the rows sooner than they are "Student ID".
                    let is_code = cost > 0 && matches!(term, Term::Field(at, _) if view.fields[at].is_identifier() && view.spelt_out(at) == at);
                    Tag { tokens: start..end, term, cost: cost + 3 * u32::from(is_code) }
                }));
            }
        }
        tags
    }

    /// "The value of the stock" is never its count.
    fn stock_value(&self, view: &View, tokens: &[Token]) -> Option<(usize, Term)> {
        let length = words::member_at("stock-values", tokens)?;
        let first = |words: &[&str]| words.iter().find_map(|word| self.field_named(view, word, Role::Amount));
        let factors = first(&["stock", "库存", "quantity", "qty", "数量"])
            .zip(first(&["cost", "price", "进价", "单价"]));
        let value =
            |(count, price)| Term::Amount(Expr::Field(count).combined(Operator::Times, Expr::Field(price)));
        Some((length, factors.filter(|(count, price)| count != price).map_or(Term::Unknown, value)))
    }

    /// The field of a role whose name has a word or its synonym, with the fewest other words.
    pub fn field_for(&self, view: &View, word: &str, role: Role) -> Option<usize> {
        self.field_with(view, keys_of(word), role)
    }

    /// The same, with no synonym.
    pub fn field_named(&self, view: &View, word: &str, role: Role) -> Option<usize> {
        self.field_with(view, keys_of(word).take(1), role)
    }

    fn field_with(&self, view: &View, keys: impl Iterator<Item = String>, role: Role) -> Option<usize> {
        let holders = keys.filter_map(|key| self.keys.get(&key)).flatten();
        let fields = holders.filter_map(|(name, mask)| {
            let name = &self.names[*name];
            let field = name
                .field
                .filter(|at| view.fields[*at].role == role && view.fields[*at].place != Place::Elsewhere)?;
            Some(((name.telling & !mask).count_ones() + name.cost, field))
        });
        fields.min().map(|(_, field)| field)
    }
}

/// A title such as "Budget vs actual" says what is measured, and not what the rows are.
fn lists_columns(view: &View, title: &str) -> bool {
    let stems = |text: &str| tokens(text).iter().map(|token| stem(&token.folded)).collect_vec();
    let title = stems(&names::in_words(title));
    let is_listed = |field: &&Field| {
        let name = stems(&field.name());
        !name.is_empty() && title.windows(name.len()).any(|words| words == name)
    };
    let listed = view.fields.iter().take(30).filter(is_listed).collect_vec();
    listed.len() > 1 && listed.iter().any(|field| field.role == Role::Amount)
}

fn family(view: &View, word: &Token) -> Option<Term> {
    let stem = word.folded.strip_suffix("zes").or(word.folded.strip_suffix('s'))?;
    let is_named = |field: &Field| {
        field.column.name.get(..stem.len()).is_some_and(|start| start.eq_ignore_ascii_case(stem))
    };
    let members = view
        .fields
        .iter()
        .positions(|field| is_named(field) && field.family().is_some_and(|own| own == stem));
    Some(members.collect_vec()).filter(|members| members.len() > 1).map(Term::Family)
}

fn opens_bound(tokens: &[Token]) -> bool {
    let rest = &tokens[usize::from(tokens.first().is_some_and(|first| first.folded == "is"))..];
    words::at(rest).flat_map(|(_, roles)| roles).any(|role| {
        matches!(
            role,
            Word::Above | Word::Below | Word::AtLeast | Word::AtMost | Word::Between | Word::More(_)
        )
    })
}

/// Two letters of a short word the wrong way round.
fn is_swap(typed: &str, word: &str) -> bool {
    typed.len() > 2
        && typed.len() == word.len()
        && typed != word
        && typed.bytes().sorted().eq(word.bytes().sorted())
        && typed.bytes().next() == word.bytes().next()
        && strsim::osa_distance(typed, word) == 1
}
