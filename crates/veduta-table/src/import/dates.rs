//! Columns of dates and periods: their grain, and whether the day comes first.

use itertools::Itertools;

use super::column::{Source, Spelling, Typed, is_mostly, parsed};
use crate::corrections::ColumnType;
use crate::period::{Dated, Grain, Period, calendar_position};
use crate::text::name_key;
use crate::{Kind, Value, names};

/// Whether a header makes "2019" a year and not an amount.
pub fn heads_dates(header: &str) -> bool {
    const WORDS: &str = "year yr date period time fy season founded established built opened closed joined hired launched published born died released discovered \
        discovery arrived started completed invented introduced inception jahr annee ano 年 期 间";
    let key = name_key(&names::in_words(header));
    let is_rate = key.contains("per year") || key.contains("a year") || header.contains('/');
    let is_chinese_measure = crate::text::has_han(header)
        && header.chars().count() > 4
        && !header.ends_with(['份', '度', '期', '间']);
    header.is_empty()
        || !is_rate && !is_chinese_measure && key.split(' ').any(|word| WORDS.split(' ').contains(&word))
}

/// Years that reach back before 1000, which only their header and their neighbours show to be years.
fn far_back(header: &str, spellings: &[Spelling]) -> Option<Typed> {
    let has_era = |it: &Spelling| ["BC", "AD", "CE", "公元"].iter().any(|era| it.text.contains(era));
    let year = |it: &Spelling| match has_era(it) {
        true => crate::date::parse(it.text).map(|moment| moment.day_first),
        false => it.text.trim_end_matches('年').parse::<i32>().ok().map(f64::from),
    };
    let is_of_years = !header.is_empty()
        && heads_dates(header)
        && !["time", "period", "间", "期"].iter().any(|word| name_key(header).contains(word));
    let years =
        (is_of_years || spellings.iter().take(200).any(has_era)).then(|| parsed(spellings, year))??;
    let (first, last) = years.iter().flatten().minmax().into_option()?;
    (*first < 1000.0 && ((1500.0..2300.0).contains(last) || spellings.iter().any(has_era))).then(|| Typed {
        ty: Kind::YEAR.into(),
        values: years.iter().map(|year| year.map(Value::Number)).collect(),
        ..Typed::default()
    })
}

fn named(spellings: &[Spelling]) -> Option<Typed> {
    let values = parsed(spellings, |it| calendar_position(it.text).map(|_| Value::Text(it.text.to_owned())))?;
    // April, May and June may be people.
    let is_whole = values.iter().zip(spellings).all(|(value, it)| value.is_some() || it.text.is_empty());
    (is_whole && spellings.len() > 1).then(|| Typed {
        ty: Kind::Date(Grain::Named).into(),
        values,
        ..Typed::default()
    })
}

pub fn read(source: &Source, spellings: &[Spelling]) -> Option<Typed> {
    let is_headed = source.given.is_some() || heads_dates(source.header);
    if let Some(years) = far_back(source.header, spellings) {
        return Some(years);
    }
    let dated = |it: &Spelling| match it.text.as_bytes() {
        digits if digits.iter().all(u8::is_ascii_digit) && !is_headed => None,
        digits if digits.len() == 8 && digits.iter().all(u8::is_ascii_digit) => {
            Dated::parse(&format!("{}-{}-{}", &it.text[..4], &it.text[4..6], &it.text[6..]))
        }
        _ => Dated::parse(it.text.strip_suffix(".0").unwrap_or(it.text))
            .filter(|dated| {
                is_headed
                    || crate::figure::Figure::parse(it.text).is_none()
                    || it.text.ends_with('年')
                    || dated.day_first.is_none_or(|period| period.grain != Grain::Year)
            })
            .filter(|dated| dated.day_first.is_none_or(|period| period.start.year() < 2300)),
    };
    let Some(dates) = parsed(spellings, dated) else { return named(spellings) };
    let given = || dates.iter().zip(spellings).filter_map(|(dated, it)| Some(((*dated)?, it)));
    let (day_first, month_first) = match source.given {
        Some(ColumnType::DayFirst) => (1, 0),
        Some(ColumnType::MonthFirst) => (0, 1),
        _ => (
            given().filter(|(dated, _)| dated.month_first.is_none()).count(),
            given().filter(|(dated, _)| dated.day_first.is_none()).count(),
        ),
    };
    let unclear = given().find(|(dated, _)| dated.certain().is_none());
    if let Some((dated, it)) =
        unclear.filter(|_| day_first.min(month_first) * 4 >= day_first.max(month_first))
    {
        let [a, b] = [dated.day_first, dated.month_first]
            .map(|period| period.map(|period| period.start.date().to_string()).unwrap_or_default());
        let place = source.grid.place(it.row, source.column);
        let doubt = format!(
            "\"{}\" in {place} may be {a} or {b}, so the column is read as text. Write its dates as {a}",
            it.text
        );
        let values = spellings
            .iter()
            .map(|it| Some(it.text).filter(|text| !text.is_empty()).map(|text| Value::Text(text.to_owned())));
        return Some(Typed { values: values.collect(), doubt: Some(doubt), ..Typed::default() });
    }
    let mut periods = dates
        .iter()
        .map(|dated| if day_first > month_first { (*dated)?.day_first } else { (*dated)?.month_first })
        .collect_vec();
    let is_span = |period: &Period| period.as_span().is_some();
    if periods.iter().flatten().all(is_span) && spellings.len() > 1 {
        periods.iter_mut().for_each(|period| *period = period.and_then(Period::as_span));
    }
    let grains = periods
        .iter()
        .zip(spellings)
        .filter_map(|(period, it)| Some(((*period)?.grain, it.count)))
        .into_grouping_map()
        .sum();
    let usual = grains.iter().max_by_key(|(grain, count)| (**count, **grain)).map(|(grain, _)| *grain)?;
    let grain = if usual == Grain::Day && grains.contains_key(&Grain::Time) { Grain::Time } else { usual };
    let value = |(period, it): (&Option<Period>, &Spelling)| {
        let period = period
            .filter(|period| period.grain == grain || period.grain >= Grain::Day && grain == Grain::Time)?;
        Some(period.value(grain, it.text))
    };
    let values = periods.iter().zip(spellings).map(value).collect_vec();
    // Years, quarters and months in one column are no one series.
    let strays: usize = periods
        .iter()
        .zip(&values)
        .zip(spellings)
        .filter(|((period, value), _)| period.is_some() && value.is_none())
        .map(|(_, it)| it.count)
        .sum();
    let is_one_series = strays <= 1.max(spellings.iter().map(|it| it.count).sum::<usize>() / 20);
    (is_one_series && is_mostly(spellings, &values)).then(|| Typed {
        ty: Kind::Date(grain).into(),
        values,
        ..Typed::default()
    })
}
