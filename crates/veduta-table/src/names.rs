//! Names of tables, columns and values, as people type them.

use itertools::Itertools;

use crate::text::{clip, fold, name_key, split_bracket};

const SUGGESTED: usize = 5;

/// The form under which "Order date", "order_date" and "OrderDate" are equal.
pub fn key(name: &str) -> String {
    fold(name).chars().filter(|c| !c.is_whitespace() && !"_-.".contains(*c)).collect()
}

/// The names that `wanted` means: as written, or else in any case and spacing, or else without a bracket.
pub fn matching<'a>(wanted: &str, names: impl Iterator<Item = &'a str> + Clone) -> Vec<usize> {
    let loose = key(wanted);
    let bare = |name: &str| key(name).replace(|c: char| !c.is_alphanumeric(), "");
    let tests: [&dyn Fn(&str) -> bool; 4] = [
        &|name| name == wanted,
        &|name| key(name) == loose,
        &|name| key(split_bracket(name).0) == loose,
        &|name| !loose.is_empty() && bare(name) == loose,
    ];
    let mut found = tests.iter().map(|test| names.clone().positions(test).collect_vec());
    found.find(|found| !found.is_empty()).unwrap_or_default()
}

/// The few names most like `wanted`, in quotation marks.
pub fn nearest<'a>(wanted: &str, names: impl Iterator<Item = &'a str>, mark: char) -> String {
    likeliest(wanted, names).into_iter().map(|name| format!("{mark}{}{mark}", clip(name, 80))).join(", ")
}

pub fn likeliest<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let wanted = key(&clip(wanted, 80));
    let likeness = |name: &str| {
        let name = key(&clip(name, 80));
        let holds =
            !wanted.is_empty() && !name.is_empty() && (name.contains(&wanted) || wanted.contains(&name));
        strsim::normalized_damerau_levenshtein(&wanted, &name) + if holds { 0.5 } else { 0.0 }
    };
    let scored = names.unique().map(|name| (likeness(name), name)).sorted_by(|a, b| b.0.total_cmp(&a.0));
    scored.take(SUGGESTED).map(|(_, name)| name).collect()
}

/// With a number after each name that an earlier one already has.
pub fn distinct(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = rustc_hash::FxHashMap::<String, usize>::default();
    let numbered = |name: String| {
        let mut own = name.clone();
        while seen.contains_key(&key(&own)) {
            let count = seen.entry(key(&name)).or_default();
            *count += 1;
            own = format!("{name} {count}");
        }
        seen.insert(key(&own), 1);
        own
    };
    names.into_iter().map(numbered).collect()
}

/// "avg_order_value" and "avgOrderValue" as words.
pub fn in_words(name: &str) -> String {
    let mut words = String::new();
    for (previous, c) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        if previous.is_lowercase() && c.is_uppercase() && !name.contains(' ') {
            words.push(' ');
        }
        words.push(if c == '_' { ' ' } else { c });
    }
    words
}

fn ends_in(header: &str, endings: &str) -> bool {
    name_key(&in_words(header)).rsplit(' ').next().is_some_and(|last| endings.split(' ').contains(&last))
}

/// A header over identifiers, which are no amounts even where they are numbers.
pub fn is_identifier(header: &str) -> bool {
    ends_in(header, "id sku code no # isbn iso zip fips postcode phone 号 码")
        || ends_in(header, "number") && name_key(header) != "number"
}

/// A header over identifiers or positions, which do not name their rows in words.
pub fn is_code(header: &str) -> bool {
    is_identifier(header) || ends_in(header, "rank index")
}

/// A header that says only that its column names the rows.
pub fn is_name(header: &str) -> bool {
    const HEADERS: [&str; 12] = [
        "name",
        "title",
        "entity",
        "geographicarea",
        "geography",
        "geo",
        "label",
        "item",
        "subject",
        "名称",
        "姓名",
        "名字",
    ];
    HEADERS.contains(&key(header).as_str())
}

/// A header that says only that its column holds the figures.
pub fn is_value(header: &str) -> bool {
    ["value", "obsvalue", "observation", "数值"].contains(&key(header).as_str())
}
