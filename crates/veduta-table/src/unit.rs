//! Units and scale words in English and Chinese.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::lexicon::{PhraseBook, is_function_word, lines};
use crate::text::{Kind, Token, split_bracket, stem, tokens};

struct Known {
    name: &'static str,
    dimension: &'static str,
    size: f64,
}

static UNITS: LazyLock<PhraseBook<Known>> = LazyLock::new(|| {
    let mut book = PhraseBook::stemmed();
    for line in lines(include_str!("../words/units.txt")) {
        let (head, spellings) = line.split_once(": ").expect("a unit line has a colon");
        let (dimension, size) = head.split_once(' ').expect("a unit line has a dimension and a size");
        let size = size.parse().expect("a unit's size is a number");
        let name = if dimension == "count" { "" } else { spellings.split(", ").next().unwrap_or_default() };
        spellings.split(", ").for_each(|spelling| book.insert(spelling, Known { name, dimension, size }));
    }
    book
});

static SCALES: LazyLock<PhraseBook<f64>> = LazyLock::new(|| {
    let mut book = PhraseBook::stemmed();
    let scales: [(&[&str], f64); 8] = [
        (&["hundred"], 1e2),
        (&["thousand", "千"], 1e3),
        (&["万", "萬"], 1e4),
        (&["million", "mn", "mio", "百万"], 1e6),
        (&["千万"], 1e7),
        (&["亿", "億"], 1e8),
        (&["billion", "bn", "十亿"], 1e9),
        (&["trillion", "tn", "万亿"], 1e12),
    ];
    for (words, factor) in scales {
        words.iter().for_each(|word| book.insert(word, factor));
    }
    book
});

pub fn is_currency_sign(c: char) -> bool {
    "$€£¥￥₹₩₽".contains(c)
}

/// A currency's sign or code, as it stands before an amount.
pub fn is_currency(written: &str) -> bool {
    const CODES: &str =
        "USD EUR GBP CNY RMB JPY CHF CAD AUD NZD INR SEK NOK DKK PLN BRL MXN ZAR HKD SGD KRW Rs kr";
    let has_sign = written
        .strip_suffix(is_currency_sign)
        .is_some_and(|country| country.len() <= 2 && country.bytes().all(|b| b.is_ascii_uppercase()));
    has_sign || CODES.split(' ').any(|code| code == written)
}

/// The scale and unit that follow a number, or that a column's header gives.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Measure {
    pub scale: f64,
    /// Empty for a plain count.
    pub unit: String,
}

/// A measure read from the start of some text.
pub(crate) struct Suffix {
    pub measure: Measure,
    pub bytes: usize,
    /// Where the scale and any listed unit end. What follows is a word that only looks like a unit.
    pub sure_bytes: usize,
}

/// Reads what follows a number. After a currency sign, "m" is a million and not a metre.
pub(crate) fn read(text: &str, currency: Option<&str>) -> Suffix {
    let window = text.char_indices().nth(60).map_or(text, |(end, _)| &text[..end]);
    let all = tokens(window);
    let mut at = 0;
    let mut scale = 1.0;
    let unit_length = UNITS.longest_at(&all).map_or(0, |(length, _)| length);
    if let Some((length, factor)) = SCALES.longest_at(&all).filter(|(length, _)| *length >= unit_length) {
        (at, scale) = (length, *factor);
    } else if let Some(factor) = all.first().and_then(|first| letter_scale(window, first, currency.is_some()))
    {
        (at, scale) = (1, factor);
    }
    let end_of = |at: usize| at.checked_sub(1).map_or(0, |last| all[last].span.end);
    let mut unit = currency.map(name_of).unwrap_or_default();
    if let Some((length, known)) = UNITS.longest_at(&all[at..]) {
        at += length;
        if unit.is_empty() {
            unit = known.name.to_owned();
        }
    }
    let mut sure_bytes = end_of(at);
    if unit.is_empty()
        && let Some(word) = all.get(at).filter(|word| looks_like_unit(window, word))
    {
        unit = stem(&word.folded);
        at += 1;
    }
    if let Some((length, per)) =
        denominator(&all[at..]).filter(|(_, per)| at > 0 || currency.is_some() || is_listed(per))
    {
        at += length;
        unit = format!("{unit}/{per}");
        sure_bytes = end_of(at);
    }
    Suffix { measure: Measure { scale, unit }, bytes: end_of(at), sure_bytes }
}

fn letter_scale(text: &str, token: &Token, money: bool) -> Option<f64> {
    match (&text[token.span.clone()], money, token.span.start == 0) {
        ("k", _, true) | ("k" | "K", true, _) => Some(1e3),
        ("M", _, true) | ("m" | "M", true, _) => Some(1e6),
        ("B", _, true) | ("b" | "B", true, _) => Some(1e9),
        _ => None,
    }
}

fn looks_like_unit(text: &str, token: &Token) -> bool {
    let word = &text[token.span.clone()];
    let name_like = word.starts_with(char::is_uppercase) && word.chars().count() > 3;
    token.kind == Kind::Word
        && word.starts_with(char::is_alphabetic)
        && !name_like
        && token.folded != "per"
        && !is_function_word(token)
}

/// "/day", "per sq km", "/1,000 population", "/100克".
fn denominator(tokens: &[Token]) -> Option<(usize, String)> {
    matches!(tokens.first()?.folded.as_str(), "/" | "per").then_some(())?;
    let mut at = 1;
    let mut amount = String::new();
    while let Some(token) = tokens.get(at) {
        let digits = token.folded.bytes().all(|b| b.is_ascii_digit());
        let group =
            token.folded == "," && !amount.is_empty() && tokens.get(at + 1)?.span.start == token.span.end;
        if !(digits || group) {
            break;
        }
        amount.push_str(if digits { &token.folded } else { "" });
        at += 1;
    }
    match (UNITS.longest_at(&tokens[at..]), tokens.get(at)) {
        (Some((length, known)), _) => Some((at + length, format!("{amount}{}", known.name))),
        (None, Some(word)) if word.kind == Kind::Word => {
            Some((at + 1, format!("{amount}{}", stem(&word.folded))))
        }
        _ => None,
    }
}

fn listed(spelling: &str) -> Option<&'static Known> {
    let tokens = tokens(spelling);
    UNITS.longest_at(&tokens).filter(|(length, _)| *length == tokens.len()).map(|(_, known)| known)
}

pub fn is_listed(unit: &str) -> bool {
    listed(unit).is_some()
}

fn name_of(spelling: &str) -> String {
    listed(spelling).map_or(spelling, |known| known.name).to_owned()
}

/// How many `to` make one `from`, where both measure the same thing.
pub fn conversion(from: &str, to: &str) -> Option<f64> {
    if from == to {
        return Some(1.0);
    }
    let (from, to) = (listed(from)?, listed(to)?);
    (from.dimension == to.dimension).then_some(from.size / to.size)
}

/// A column header split into what it measures and in what: "Revenue (€m)", "人口（万人）", "weight_kg".
pub fn in_header(header: &str) -> Option<(&str, &str, Measure)> {
    let (name, written) = match split_bracket(header) {
        (name, Some(inside)) => (name, inside),
        _ => [" in ", ", ", "_", " ", "/"].iter().find_map(|gap| {
            // A bare last word is a unit only if it is a symbol: "Release year" is not in years.
            let (name, last) = header.rsplit_once(gap)?;
            let symbol =
                *gap == " in " || (last.chars().count() <= 3 && !matches!(last, "day" | "min" | "Day"));
            (symbol && whole_measure(last).is_some()).then_some((name, last))
        })?,
    };
    let written = written.strip_prefix("in ").unwrap_or(written);
    Some((name.trim(), written, whole_measure(written.split([',', '，']).next()?)?))
}

/// The scale and unit of a figure, if they are all that stands around its digits.
pub(crate) fn of_figure(currency: &str, after: &str) -> Option<Measure> {
    if is_currency(after.trim()) && currency.is_empty() {
        return Some(Measure { scale: 1.0, unit: name_of(after.trim()) });
    }
    let reading = read(after, Some(currency).filter(|sign| !sign.is_empty()));
    after[reading.sure_bytes..].trim().is_empty().then_some(reading.measure)
}

/// The unit that `factor` times a value in `from` is in: metres, for 1,000 and kilometres.
pub(crate) fn converted_by(from: &str, factor: f64) -> Option<&'static str> {
    let names = lines(include_str!("../words/units.txt")).filter_map(|line| line.split([':', ',']).nth(1));
    names
        .map(str::trim)
        .find(|to| conversion(from, to).is_some_and(|exact| (exact / factor - 1.0).abs() < 2e-3))
}

/// A scale and unit with nothing else: "€m", "thousands", "current US$".
pub fn whole_measure(written: &str) -> Option<Measure> {
    // What a share is of, and which year's money, change no unit.
    let written = written.strip_prefix("current ").unwrap_or(written);
    let written = if written.starts_with("% of ") { "%" } else { written };
    if is_currency(written) {
        return Some(Measure { scale: 1.0, unit: name_of(written) });
    }
    if matches!(written, "000s" | "'000" | "'000s") {
        return Some(Measure { scale: 1e3, unit: String::new() });
    }
    let (sign, rest) = written.split_at(written.find(|c| !is_currency_sign(c)).unwrap_or(written.len()));
    let reading = read(rest, Some(sign).filter(|sign| !sign.is_empty()));
    let mut measure = reading.measure;
    // "USD millions" puts the scale last.
    let tail = rest[reading.sure_bytes..].trim();
    if !tail.is_empty() {
        let scale = read(tail, Some("$"));
        (reading.sure_bytes > 0 && scale.sure_bytes == tail.len() && scale.measure.scale > 1.0)
            .then_some(())?;
        measure.scale *= scale.measure.scale;
    }
    (!written.is_empty()).then_some(measure)
}
