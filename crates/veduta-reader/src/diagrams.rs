//! Diagrams whose content the request itself gives: steps, a flow, a QR code, labels on a drawing, or a paragraph.

use itertools::Itertools;
use veduta_core::action::{Compose, Item, Layout, Variant};
use veduta_core::quantity::{self, Notation};
use veduta_core::text::{Kind, Language, Token, capitalised, contains_phrase, name_key, quoted};

use crate::demands::{Demands, with_marks};
use crate::lexer::Text;
use crate::words;

const ARROWS: [&str; 5] = ["-->", "->", "=>", "→", "➔"];

/// The request with blanks for what it asks of the page, so that places in it stay the same.
pub fn without_demands(request: &str, demands: &Demands) -> String {
    let mut rest = request.to_owned();
    demands.taken.iter().for_each(|span| rest.replace_range(span.clone(), &" ".repeat(span.len())));
    rest
}

/// What comes before the first colon that is no part of an address, a time or a quotation, and what comes after.
pub fn at_colon(text: &str) -> (&str, &str) {
    let is_plain = |(at, colon): &(usize, &str)| {
        !text[at + colon.len()..].starts_with("//") && !quoted(text).iter().any(|quote| quote.contains(at))
    };
    text.match_indices([':', '：'])
        .find(is_plain)
        .map_or((text, ""), |(at, colon)| (&text[..at], &text[at + colon.len()..]))
}

fn trimmed(text: &str) -> &str {
    let mut text = text.trim_matches(|c: char| c.is_whitespace() || ",.;，。；".contains(c));
    // What led to a size or a format is left hanging.
    while let Some((rest, _)) = text.rsplit_once("  ").filter(|(_, last)| last.split(' ').all(is_small)) {
        text = trimmed(rest);
    }
    let hanging = text.rsplit_once([',', '.', '，', '。']).filter(|(_, last)| last.split(' ').all(is_small));
    hanging.map_or(text, |(rest, _)| trimmed(rest))
}

fn is_small(word: &str) -> bool {
    ["", "in", "as", "at", "on", "a", "an", "the", "with", "and", "use", "make", "it", "用"]
        .contains(&word.to_lowercase().as_str())
}

/// A lead's own words as a title: without the command, and without a kind of page that "of" or "for" follows.
pub fn title(lead: &str, kind: &str) -> String {
    let (all, mut at, mut next) = (Text::new(lead, &[]).tokens, 0, 0);
    while let Some(length) = words::member_at("commands", &all[next..]) {
        next += length;
        // One Chinese character may start a word, as 请 does 请假.
        if length > 1 || all[next - 1].kind != Kind::Han || words::member_at(kind, &all[next..]).is_some() {
            at = next;
        }
    }
    let is_link = |token: &Token| ["of", "for", "about", "on", "showing"].contains(&token.folded.as_str());
    match words::member_at(kind, &all[at..]).map(|length| (length, all.get(at + length))) {
        Some((length, Some(next))) if is_link(next) => at += length + 1,
        Some((length, None)) => at += length,
        _ => {}
    }
    let words = all.get(at).map_or("", |first| trimmed(&lead[first.span.start..]));
    let kept = words.split(' ').rev().skip_while(|word| is_small(word)).collect_vec();
    capitalised(&kept.into_iter().rev().filter(|word| !word.is_empty()).join(" "))
}

pub fn entries<'a>(list: &'a str, separators: &[&str]) -> Vec<&'a str> {
    let quotes = quoted(list);
    let cuts = |separator: &&str| {
        let found =
            list.match_indices(*separator).filter(|(at, _)| !quotes.iter().any(|quote| quote.contains(at)));
        Some(found.map(|(at, own)| at..at + own.len()).collect_vec()).filter(|cuts| !cuts.is_empty())
    };
    let cuts = separators.iter().find_map(cuts).unwrap_or_default();
    let (starts, ends) = (
        std::iter::once(0).chain(cuts.iter().map(|cut| cut.end)),
        cuts.iter().map(|cut| cut.start).chain([list.len()]),
    );
    let unnumbered = |entry: &'a str| {
        let rest = entry
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .strip_prefix(['.', ')', '、', '-', '•', '*']);
        rest.filter(|rest| !rest.starts_with(|c: char| c.is_ascii_digit())).map_or(entry, str::trim)
    };
    starts
        .zip(ends)
        .map(|(start, end)| unnumbered(trimmed(&list[start..end])))
        .filter(|entry| !entry.is_empty())
        .collect()
}

/// "Name (remark)", "Name: remark" or "Name - remark".
fn with_remark(entry: &str) -> (&str, Option<&str>) {
    let bracketed = entry.strip_suffix([')', '）']).and_then(|rest| rest.rsplit_once(['(', '（']));
    let parted = bracketed
        .or_else(|| [": ", "：", " - ", " – ", " — "].iter().find_map(|mark| entry.split_once(mark)));
    let parted = parted.filter(|(name, _)| !name.trim().is_empty());
    parted.map_or((entry, None), |(name, remark)| (name.trim(), Some(remark.trim())))
}

fn steps(list: &str) -> Option<Vec<Item>> {
    let step = |entry: &str| {
        let (name, remark) = with_remark(entry.trim_start_matches("and ").trim_start_matches("then "));
        Item { subject: capitalised(name), caption: remark.map(capitalised), ..Item::default() }
    };
    let separators = [&["\n", ";", "；"][..], &ARROWS, &[", ", "，", "、"]].concat();
    Some(entries(list, &separators).into_iter().map(step).collect_vec()).filter(|steps| steps.len() > 1)
}

/// Chains such as `Order -> In stock? -> Ship (yes); In stock? -no-> Reorder`.
fn flow(list: &str) -> Option<Vec<Item>> {
    let (mut items, list) =
        (Vec::<Item>::new(), &ARROWS.iter().fold(list.to_owned(), |list, arrow| list.replace(arrow, "->")));
    let has_arrows = |chain: &&str| chain.contains("->");
    let by_commas = Some(entries(list, &[", ", "，"]))
        .filter(|chains| chains.iter().all(has_arrows) && !list.contains([';', '；', '\n']));
    for chain in by_commas.unwrap_or_else(|| list.split(['\n', ';', '；']).collect()) {
        let (mut from, mut carried) = (None::<usize>, None);
        for stop in entries(chain, &["->"]) {
            let (stop, next_label) = stop
                .rsplit_once(" -")
                .map_or((stop, None), |(stop, label)| (stop, Some(label.trim_matches(['-', ' ']))));
            let bracketed = stop
                .strip_suffix([')', '）'])
                .and_then(|rest| rest.rsplit_once(['(', '（']))
                .filter(|_| from.is_some());
            let (name, label) = bracketed.map_or((stop, None), |(name, label)| (name, Some(label)));
            let at = items.iter().position(|item| name_key(&item.subject) == name_key(name)).unwrap_or_else(
                || {
                    items.push(Item { subject: capitalised(name.trim()), ..Item::default() });
                    items.len() - 1
                },
            );
            let target = std::iter::once(items[at].subject.as_str()).chain(label.or(carried)).join(": ");
            from.into_iter().for_each(|from| items[from].to.push(target.clone()));
            (from, carried) = (Some(at), next_label);
        }
    }
    items.iter().any(|item| !item.to.is_empty()).then_some(items).or_else(|| steps(list))
}

/// Names, each with any point: `petal at 30% 20%`.
fn points(list: &str) -> Vec<Item> {
    let point = |entry: &str| {
        let shares = quantity::find_all(entry, Notation::DecimalPoint)
            .into_iter()
            .filter(|found| found.quantity.unit == "%")
            .collect_vec();
        let (name, at) = match &shares[..] {
            [x, y] => (&entry[..x.span.start], Some([x.quantity.value / 100.0, y.quantity.value / 100.0])),
            _ => (entry, None),
        };
        let name = name
            .trim_end_matches([' ', '(', '（', '在'])
            .trim_end_matches(" at")
            .trim_start_matches("and ")
            .trim_start_matches("the ");
        Item { subject: capitalised(name), at, ..Item::default() }
    };
    let separators =
        if list.contains('%') { &["\n", ";", "；"][..] } else { &["\n", ";", "；", ",", "，", "、"] };
    let names = entries(list, separators)
        .into_iter()
        .flat_map(|entry| if list.contains('%') { vec![entry] } else { entries(entry, &[" and "]) });
    names.map(point).collect()
}

fn labels(lead: &Text, list: &str, language: Language) -> Vec<Compose> {
    let found = |name: &str| words::members(name, &lead.tokens).next().map(|tokens| lead.span(&tokens));
    let mut rest = lead.request.to_owned();
    let opening = found("labellings").filter(|span| {
        rest[span.clone()]
            .to_lowercase()
            .split(' ')
            .all(|word| ["label", "the", "this", "标出", "标注"].contains(&word))
    });
    for span in [found("answer-keys"), found("word-banks"), found("arrows"), opening].into_iter().flatten() {
        rest.replace_range(span.clone(), &" ".repeat(span.len()));
    }
    let is_worksheet = found("worksheets").is_some();
    let page = |option: Option<Variant>| Compose {
        layout: Some(Layout::Labels),
        title: title(&rest, if is_worksheet { "worksheets" } else { "labellings" }),
        subtitle: option.map(|option| match option {
            Variant::Answers => language.pick("Answer key", "答案").into(),
            _ if found("word-banks").is_some() => {
                let names = points(list).into_iter().map(|item| item.subject).sorted().join(" · ");
                language.pick(format!("Word bank: {names}"), format!("词库：{names}"))
            }
            _ => language.pick("Name each numbered part", "写出各编号部分的名称").into(),
        }),
        items: points(list),
        options: found("arrows").map(|_| Variant::Arrows).into_iter().chain(option).collect(),
        ..Compose::default()
    };
    if is_worksheet {
        vec![page(Some(Variant::Worksheet)), page(Some(Variant::Answers))]
    } else {
        vec![page(None)]
    }
}

/// An address, or else the quotation that is no title, and the words around it.
fn held(text: &str) -> Option<(&str, String)> {
    let is_address = |word: &&str| {
        word.contains("://")
            || word.starts_with("www.")
            || word.starts_with("mailto:")
            || word.starts_with("tel:")
    };
    let mut words = text
        .split(|c: char| c.is_whitespace() || !c.is_ascii())
        .map(|word| word.trim_matches(['"', '\'']).trim_end_matches([',', '.', ';']));
    let quote = quoted(text).into_iter().next();
    match quote.filter(|quote| {
        text[quote.clone()].split(' ').any(|word| is_address(&word))
            || !words.clone().any(|word| is_address(&word))
    }) {
        Some(quote) => Some((&text[quote.clone()], text.replacen(&text[with_marks(text, &quote)], "", 1))),
        None => words.find(is_address).map(|address| (address, text.replacen(address, "", 1))),
    }
}

/// Its pages, and any words that it has no use for. A picture block's one item names what to find, and labels find theirs by their title.
pub fn read(request: &str, demands: &Demands, is_part: bool) -> Option<(Vec<Compose>, Vec<String>)> {
    let (text, language) = (without_demands(request, demands), Language::of(request));
    let (lead, list) = at_colon(&text);
    let lead = Text::new(lead, &quoted(lead));
    let has = |list: &str| words::members(list, &lead.tokens).next().is_some();
    let opens = |list: &str| {
        words::members(list, &lead.tokens).any(|found| {
            lead.tokens[..found.start].iter().all(|token| is_small(&token.folded) || token.kind == Kind::Han)
        })
    };
    let block = |layout: Layout, kind: &str, items: Vec<Item>| Compose {
        layout: Some(layout),
        title: title(lead.request, kind),
        items,
        ..Compose::default()
    };
    let worded = |layout: Layout, kind: &str| {
        let (words, rest) = held(&text)?;
        let wording = quoted(&rest)
            .into_iter()
            .map(|quote| Item { subject: rest[quote].to_owned(), ..Item::default() })
            .collect_vec();
        let rest = Text::new(&rest, &quoted(&rest));
        let kinds = words::members(kind, &rest.tokens).flatten().collect_vec();
        let is_idle = |at: &usize| {
            kinds.contains(at)
                || rest.tokens[*at].kind == Kind::Mark
                || words::at(&rest.tokens[*at..]).next().is_some()
                || words::mentions("pointing", rest.of(&(*at..at + 1)))
                || wording.iter().any(|line| contains_phrase(&line.subject, rest.of(&(*at..at + 1))))
        };
        let unread = (0..rest.tokens.len())
            .filter(|at| !is_idle(at))
            .map(|at| rest.of(&(at..at + 1)).to_owned())
            .collect();
        let own = Compose { layout: Some(layout), text: Some(words.to_owned()), ..Compose::default() };
        if wording.is_empty() {
            return Some((vec![own], unread));
        }
        let mut items = wording;
        let title =
            if demands.title.is_none() && items.len() > 1 { items.remove(0).subject } else { String::new() };
        let poster = Compose { layout: Some(Layout::Poster), items, ..Compose::default() };
        Some((vec![Compose { title, blocks: vec![poster, own], ..Compose::default() }], unread))
    };
    let page = match () {
        () if has("stories") || has("countables") && !is_part => return None,
        () if has("codes") => return worded(Layout::Qr, "codes"),
        () if opens("paragraphs") && (is_part || has("paragraph")) => {
            return worded(Layout::Text, "paragraphs");
        }
        () if has("flows") => block(Layout::Flow, "flows", flow(list)?),
        () if has("step-lists") => block(Layout::Steps, "step-lists", steps(list)?),
        () if ARROWS.iter().any(|arrow| list.matches(arrow).count() > 1) => {
            block(Layout::Flow, "flows", flow(list)?)
        }
        () if opens("labellings") || has("worksheets") => {
            return Some((labels(&lead, list, language), Vec::new()));
        }
        () if is_part && opens("picture-blocks") => {
            let subject = title(lead.request, "picture-blocks");
            Compose {
                title: String::new(),
                ..block(Layout::Picture, "", vec![Item { subject, ..Item::default() }])
            }
        }
        () => return None,
    };
    Some((vec![page], Vec::new()))
}
