//! What a request says in set phrases, found before it is split into words: its size, title and asides.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use veduta_core::settings::Size;
use veduta_core::text;

static SIZE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u:\b)(?:(?<pixels>[0-9]{3,5} ?[x×] ?[0-9]{3,5})(?: ?(?:px|pixels))?|A(?<paper>[2-5])|(?<ratio>1:1|2:3|3:2|3:4|4:3|4:5|9:16|16:9))(?-u:\b)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// The size that a request states: "1920×1080", "A4", "3:4".
pub fn size_in(request: &str) -> Option<Result<Size, String>> {
    let found = SIZE.captures(request)?;
    if let Some(paper) = found.name("paper") {
        // At 300 dots an inch.
        let (short, long) = [(4961, 7016), (3508, 4961), (2480, 3508), (1748, 2480)]
            [paper.as_str().parse::<usize>().ok()? - 2];
        let landscape = request.to_lowercase().contains("landscape") || request.contains('横');
        return Some(Ok(if landscape {
            Size { width: long, height: short }
        } else {
            Size { width: short, height: long }
        }));
    }
    let Some((across, down)) = found.name("ratio").and_then(|ratio| ratio.as_str().split_once(':')) else {
        return Some(found["pixels"].parse());
    };
    let (across, down): (u32, u32) = (across.parse().ok()?, down.parse().ok()?);
    let unit = if across.max(down) == 16 { 120 } else { 1536 / across.max(down) };
    Some(Ok(Size { width: across * unit, height: down * unit }))
}

/// The wording that a request gives as the title.
pub fn title_in(request: &str) -> Option<Range<usize>> {
    let introduces = |span: &Range<usize>| {
        let lead: String =
            request[..span.start].chars().rev().take(14).collect::<Vec<_>>().into_iter().rev().collect();
        ["title", "headline", "heading", "call it", "标题", "题目"]
            .iter()
            .any(|word| lead.to_lowercase().contains(word))
    };
    text::quoted(request).into_iter().find(introduces)
}

static CHANGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i)\bchange (?:on|from|since) (?:the )?(?:year before|previous year)|\byear-on-year change|同比变化",
    )
    .expect("the pattern is valid")
});

pub fn asks_change(request: &str) -> bool {
    CHANGE.is_match(request)
}

/// What a request says about the occasion, the page or the web, and not about its subjects.
pub fn asides(request: &str) -> Vec<Range<usize>> {
    static ASIDE: LazyLock<Regex> = LazyLock::new(|| {
        let audience = "class|classroom|students|pupils|kids|children|lesson|briefing|meeting|presentation|report|talk|newsletter|blog|website|board|team|club|shop window|window|counter|wall|school|homework|quiz|customers|boss";
        let pattern = format!(
            r"(?i)\bfor (?:(?:a|an|my|our|the|tomorrow's|today's) )?(?:[a-z0-9'-]+ ){{0,3}}?(?:{audience})\b|\bfor (?:year|grade) [0-9]+|\b(?:don't|do not) (?:search|use) the (?:web|internet)|\b(?:titled?|call it|headline)\b|\b(?:latest|most recent) (?:full )?year\b|教学挂图|逐字[标注]+|(?:水墨|卡通|手绘)风格?|标题[是为]?|给[^，。,]{{1,8}}(?:学生|孩子|老师|同学)[看用]?|用于[^，。,]{{1,8}}|\.(?:csv|tsv|xlsx|json|md|txt)\b"
        );
        Regex::new(&pattern).expect("the pattern is valid")
    });
    ASIDE
        .find_iter(request)
        .chain(SIZE.find_iter(request))
        .chain(CHANGE.find_iter(request))
        .map(|found| found.range())
        .chain(title_in(request))
        .collect()
}

pub fn forbids_web(request: &str) -> bool {
    static FORBIDS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\b(?:don['’]t|do not) (?:search|use) the (?:web|internet)|(?:不要|别)[联上]网")
            .expect("the pattern is valid")
    });
    FORBIDS.is_match(request)
}

pub fn names_a_file(request: &str) -> bool {
    [".csv", ".xlsx", ".tsv"].iter().any(|extension| request.contains(extension))
}
