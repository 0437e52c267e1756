//! "Remove North" and "only Mars and Venus", on a page that the reader did not make.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{any_of, pattern};

#[derive(Debug, Clone, PartialEq)]
pub struct Rows {
    /// These stay and the rest go, or else the other way round.
    pub stay: bool,
    /// Each alone, and all as one name, since a name may have an "and" in it.
    pub names: Vec<String>,
}

static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    let (polite, going) = (any_of("politeness"), any_of("removing"));
    [
        format!(r"^(?:please\s+|请)?(?:(?<only>(?:show |keep )?only|just|只(?:保留|看|要|显示)?)|{going}|without|exclude)\s*(?:the rows? (?:for |of )?|rows? )?(?<names>.+?)(?:'s)?(?: rows?| bars?|这?一?行)?(?:[, ]+{polite})?[.。!]?$"),
        format!(r"^请?把(?<names>.+?)(?:这?一?行)?{going}[.。!]?$"),
        r"\s*(?:,|、|，|\sand\s|和)\s*".into(),
    ]
    .map(|source| pattern(&source))
});

impl Rows {
    pub fn read(request: &str) -> Option<Self> {
        let found = PATTERNS[..2].iter().find_map(|own| own.captures(request.trim()))?;
        let all = PATTERNS[2]
            .split(&found["names"])
            .chain([&found["names"]])
            .map(|name| name.trim_matches(['"', '“', '”', ' ']));
        let names = all.flat_map(|name| [name, name.strip_prefix("the ").unwrap_or(name)]).map(str::to_owned);
        Some(Self { stay: found.name("only").is_some(), names: names.into_iter().unique().collect_vec() })
    }
}
