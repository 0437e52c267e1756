//! The other names that a source gives a subject.

use veduta_core::text::{has_han, name_key, split_bracket};

use crate::Article;

const NAMING: &[&str] = &[
    "also known as",
    "also called",
    "known as",
    "aka",
    "a k a",
    "alias",
    "aliases",
    "nickname",
    "nicknames",
    "abbreviation",
    "synonyms",
    "别 名",
    "别 称",
    "又 名",
    "又 称",
    "简 称",
    "俗 称",
    "全 称",
    "学 名",
    "英 文 名",
    "中 文 名",
    "英 文 名 称",
    "中 文 名 称",
];
const KINDS_OF_NAME: &[&str] = &[
    "other",
    "alternative",
    "alternate",
    "common",
    "scientific",
    "latin",
    "official",
    "full",
    "short",
    "local",
    "native",
    "former",
    "english",
    "chinese",
    "en",
    "zh",
];

fn is_naming(label: &str) -> bool {
    let key = name_key(label);
    let words: Vec<&str> = key.split(' ').collect();
    NAMING.contains(&key.as_str())
        || matches!(words[..], [kind, "name" | "names"] | ["name", kind] if KINDS_OF_NAME.contains(&kind))
}

/// A section such as "Names" or "Country name" is all about what the subject is called.
fn is_naming_section(heading: &str) -> bool {
    let key = name_key(heading);
    is_naming(heading)
        || (key.split(' ').count() <= 2
            && (key.ends_with("name") || key.ends_with("names") || key == "名 称"))
}

pub fn collect(article: &mut Article) {
    let mut names = Vec::new();
    if let (bare, Some(inside)) = split_bracket(&article.title) {
        names.push(bare.to_owned());
        names.extend((has_han(inside) != has_han(bare)).then(|| inside.to_owned()));
    }
    for (section, field) in article.fields() {
        let by_heading = section.headings.last().is_some_and(|heading| is_naming_section(heading));
        let is_remark = field
            .key
            .as_deref()
            .is_some_and(|key| matches!(name_key(key).as_str(), "etymology" | "note" | "origin" | "meaning"));
        if field.key.as_deref().is_some_and(is_naming) || (by_heading && !is_remark) {
            let listed =
                field.text.split([',', ';', '/', '、', '，', '；']).flat_map(|part| part.split(" or "));
            names.extend(listed.map(|name| name.split(['(', '（']).next().unwrap_or(name).trim().to_owned()));
        }
    }
    let title = name_key(&article.title);
    for name in names {
        let name_like = name.starts_with(|c: char| c.is_alphabetic() && !c.is_lowercase())
            || article.title.starts_with(char::is_lowercase);
        let short = (2..=60).contains(&name.chars().count())
            && name.split(' ').count() <= 9
            && !super::is_blank(&name)
            && !name.eq_ignore_ascii_case("none");
        if name_like && short && name_key(&name) != title && !article.aliases.contains(&name) {
            article.aliases.push(name);
        }
    }
}
