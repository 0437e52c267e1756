//! Earlier periods, and those that are not over.

use jiff::ToSpan;
use jiff::civil::Date;
use veduta_core::text::Language;
use veduta_table::period::{Grain, Period};

use crate::ask::{Span, Step, Test, When};

/// A period counts as whole if its rows reach within this many days of its ends.
pub const SLACK_DAYS: i64 = 4;

impl Step {
    /// The coarsest dates that tell its steps apart.
    pub fn grain(self) -> Grain {
        match self {
            Self::Year => Grain::Year,
            Self::Quarter => Grain::Quarter,
            Self::Month => Grain::Month,
            Self::Week | Self::Day | Self::Weekday => Grain::Day,
            Self::Hour => Grain::Time,
        }
    }
}

impl When {
    /// The period of this grain that holds a date.
    pub fn holding(date: Date, grain: Grain) -> Option<Self> {
        let written = Period { start: date.into(), grain }.value(grain, "").to_string();
        match grain {
            Grain::Year => Some(Self::Year(date.year().into())),
            _ => Some(Self::Period(Period::parse(&written)?, written)),
        }
    }

    pub fn period(&self) -> Option<Period> {
        match self {
            Self::Year(year) => Period::parse(&year.to_string()),
            Self::Period(period, _) => Some(*period),
            Self::Part(..) => None,
        }
    }

    /// Its length, if it is a year, a quarter or a month.
    pub fn step(&self) -> Option<Step> {
        match self.period()?.grain {
            Grain::Year => Some(Step::Year),
            Grain::Quarter => Some(Step::Quarter),
            Grain::Month => Some(Step::Month),
            _ => None,
        }
    }

    /// As long a period, one step earlier. None if the step is shorter than it.
    pub fn back(&self, step: Step) -> Option<Self> {
        let months = match step {
            _ if step < self.step()? => return None,
            Step::Year => 12,
            Step::Quarter => 3,
            _ => 1,
        };
        let Period { start, grain } = self.period()?;
        Self::holding(start.date().checked_sub(months.months()).ok()?, grain)
    }
}

/// The last day that has rows, if that is well before the period's end.
pub fn unfinished(when: &When, last: Period) -> Option<Date> {
    let (period, end) = (when.period()?, last.end().date().yesterday().ok()?);
    (end >= period.start.date() && end.saturating_add((SLACK_DAYS + 1).days()) < period.end().date())
        .then_some(end)
}

fn days(time: usize, first: Date, last: Date) -> Option<Test> {
    Some(Test::Dated(time, Span::Range(When::holding(first, Grain::Day)?, When::holding(last, Grain::Day)?)))
}

/// Where the later of two periods is not over, its last day with rows, and the same day of the earlier.
fn same_days(from: &When, to: &When, last: Period) -> Option<[Date; 2]> {
    let (end, [earlier, later]) = (unfinished(to, last)?, [from.period()?.start, to.period()?.start]);
    let back =
        later.date().since((jiff::Unit::Month, earlier.date())).ok().filter(|_| from.step() == to.step())?;
    // Counting from the morrow keeps a month's end at a month's end.
    Some([end, end.tomorrow().ok()?.saturating_sub(back).yesterday().ok()?])
}

/// The days of the earlier period that the later has not reached.
pub fn unreached(time: usize, from: &When, to: &When, last: Period) -> Option<Test> {
    let [_, same] = same_days(from, to, last)?;
    days(time, same.tomorrow().ok()?, from.period()?.end().date().yesterday().ok()?)
}

/// Where the later of two periods is not over, a test that cuts both at the same day, and the words that say so.
pub fn like_for_like(
    time: usize,
    from: &When,
    to: &When,
    last: Period,
    language: Language,
) -> Option<(Test, String)> {
    let [end, same] = same_days(from, to, last)?;
    let test = Test::Any(vec![
        days(time, from.period()?.start.date(), same)?,
        days(time, to.period()?.start.date(), end)?,
    ]);
    Some((
        test,
        language
            .pick("So far, against the same days of the earlier period", "截至目前，与此前同期相比")
            .into(),
    ))
}
