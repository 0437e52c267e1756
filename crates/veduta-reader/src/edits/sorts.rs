//! Words that people name by what they are: "the price", "the date".

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use veduta_core::text::Token;

use super::pattern;
use crate::words;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    Price,
    Date,
    Time,
    Phone,
    Year,
    Percent,
    Quarter,
    Month,
    Email,
    /// Any figure.
    Number,
    /// The largest words, which no pattern finds.
    Title,
}

const MONTH: &str = r"(?-u:\b)(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?-u:\b)";
const WEEKDAY: &str = r"(?:(?-u:\b)(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?(?-u:\b)|(?:周|星期)[一二三四五六日天])";

static PATTERNS: LazyLock<[Regex; 10]> = LazyLock::new(|| {
    let (amount, day) = ("[0-9]+(?:[.,][0-9]+)*", r"[0-9]{1,2}(?:st|nd|rd|th)?(?-u:\b)");
    let (days, year) = (format!("{day}(?: ?[-–] ?{day})?"), "(?:,? [0-9]{4})?");
    let chinese = "(?:[0-9]{4} ?年 ?)?[0-9]{1,2} ?月 ?[0-9]{1,2} ?[日号]";
    let numeric = r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2,4}(?-u:\b)";
    let date = format!(
        r"(?:{days} (?:of )?{MONTH}{year}|{MONTH}\.? {days}{year}|{MONTH} [0-9]{{4}}|{chinese}|{numeric})"
    );
    let time = r"(?:[0-9]{1,2}(?:[:.][0-9]{2})? ?[ap]m(?-u:\b)|[0-9]{1,2}[:：][0-9]{2}|[0-9]{1,2}点(?:半|[0-9]{1,2}分)?)";
    let until = " ?(?:[-–—~至到]|to) ?";
    [
        format!("[$€£¥￥] ?{amount}|{amount} ?[元€]"),
        format!("(?:{WEEKDAY},? ?)?{date}(?:{until}{date})?(?: ?{WEEKDAY})?|{WEEKDAY}"),
        format!("{time}(?:{until}{time})?"),
        r"\+?\(?[0-9]{3,5}\)?(?:[-. ][0-9]{3,8}){1,3}|[0-9]{10,11}".into(),
        r"(?-u:\b)(?:19|20)[0-9]{2}(?-u:\b)".into(),
        format!("{amount} ?%"),
        r"(?-u:\b)Q[1-4](?-u:\b)|第?[一二三四1-4]季度".into(),
        format!("{MONTH}|[0-9]{{1,2}}月"),
        "[a-z0-9._+-]+@[a-z0-9-]+(?:[.][a-z0-9-]+)+".into(),
        amount.into(),
    ]
    .map(|source| pattern(&source))
});

impl Sort {
    const NAMES: [(Self, &str); 11] = [
        (Self::Price, "prices"),
        (Self::Date, "dates"),
        (Self::Time, "times"),
        (Self::Phone, "phones"),
        (Self::Year, "years"),
        (Self::Percent, "percents"),
        (Self::Quarter, "quarters"),
        (Self::Month, "months"),
        (Self::Email, "emails"),
        (Self::Number, "numbers"),
        (Self::Title, "titles"),
    ];

    /// The sort whose name `tokens` start with, and the name's length.
    pub(super) fn named_at(tokens: &[Token]) -> Option<(Self, usize)> {
        Self::NAMES.into_iter().find_map(|(sort, list)| Some((sort, words::member_at(list, tokens)?)))
    }

    pub fn name(self) -> &'static str {
        let list = Self::NAMES[self as usize].1;
        words::list(list).next().unwrap_or(list)
    }

    /// The sort that all of a text is.
    pub fn of(text: &str) -> Option<Self> {
        let sorts =
            [Self::Price, Self::Date, Self::Time, Self::Percent, Self::Email, Self::Phone, Self::Number];
        sorts.into_iter().find(|sort| sort.find(text).first() == Some(&(0..text.len())))
    }

    /// Where words of this sort stand in a text.
    pub fn find(self, text: &str) -> Vec<Range<usize>> {
        PATTERNS
            .get(self as usize)
            .into_iter()
            .flat_map(|own| own.find_iter(text))
            .map(|found| found.range())
            .collect()
    }
}
