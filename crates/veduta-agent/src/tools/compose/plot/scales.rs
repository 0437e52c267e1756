//! Scales with round ticks. A layout takes the densest that it has room for.

use itertools::Itertools;
use jiff::civil::{DateTime, date};
use jiff::{SignedDuration, Span};
use veduta_core::text::Language;
use veduta_table::period::Grain;
use veduta_table::{Kind, Type, Value};
use veduta_typeset::plot::{Scale, Tick};

use super::super::figures::{EPOCH, Figures, days};

const MAX_TICKS: usize = 13;

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// From zero, as lengths need.
    Zero,
    /// From zero unless that would flatten the values.
    Near,
    /// Just the values, with ticks between them.
    Exact,
}

pub fn extent(values: &[f64]) -> (f64, f64) {
    values.iter().copied().minmax().into_option().unwrap_or_default()
}

/// Round steps, from the least that is `rough` or more.
pub fn steps(rough: f64, kind: Kind) -> impl Iterator<Item = f64> {
    const SECONDS: [f64; 14] = [1., 2., 5., 10., 15., 30., 60., 120., 300., 600., 900., 1800., 3600., 7200.];
    let is_timed = kind == Kind::Duration;
    let unit = if is_timed { 3600.0 } else { 1.0 };
    let first = (rough / unit).log10().floor().clamp(-300.0, 300.0) as i32;
    let decimal = (first..first + 4).flat_map(move |power| {
        [1.0, 2.0, 5.0].map(|factor| Value::without_noise(factor * 10f64.powi(power) * unit))
    });
    let clock = SECONDS.into_iter().filter(move |_| is_timed);
    clock.chain(decimal.filter(move |step| !is_timed || *step > 7200.0)).filter(move |step| *step >= rough)
}

/// The scales that have ticks enough to read, or else one with a tick at each end.
fn usable(scales: impl Iterator<Item = Scale>, ends: impl FnOnce() -> Scale) -> Vec<Scale> {
    let scales = scales.filter(|scale| (2..=MAX_TICKS).contains(&scale.ticks.len()));
    let scales = scales.dedup_by(|a, b| a.ticks.len() == b.ticks.len()).collect_vec();
    if scales.is_empty() { vec![ends()] } else { scales }
}

pub fn linear(values: &[f64], ty: &Type, reach: Reach, language: Language) -> Vec<Scale> {
    let (mut low, mut high) = extent(values);
    let is_flat = high - low <= 1e-9 * high.abs();
    if reach == Reach::Zero || reach == Reach::Near && (is_flat || (0.0..0.4 * high).contains(&low)) {
        (low, high) = (low.min(0.0), high.max(0.0));
        high += f64::from(low == high);
    } else if is_flat {
        (low, high) = (low - low.abs().max(1e6) / 1e6, high + high.abs().max(1e6) / 1e6);
    }
    let with_ticks = |low: f64, high: f64, values: Vec<f64>| {
        let figures = Figures::of(ty, &values, 12, Some(language));
        let tick = |&value: &f64| Tick {
            value,
            text: if ty.kind == Kind::YEAR { value.to_string() } else { figures.write(value) },
        };
        Scale { low, high, ticks: values.iter().map(tick).collect() }
    };
    let scale = |step: f64| {
        let (first, last) = (Value::without_noise(low / step), Value::without_noise(high / step));
        let (first, last) =
            if reach == Reach::Exact { (first.ceil(), last.floor()) } else { (first.floor(), last.ceil()) };
        let ticks =
            (first as i64..=last as i64).map(|count| Value::without_noise(count as f64 * step)).collect_vec();
        let (from, to) = extent(&ticks);
        if reach == Reach::Exact { with_ticks(low, high, ticks) } else { with_ticks(from, to, ticks) }
    };
    let least = if values.iter().all(|value| value.fract() == 0.0) { 1.0 } else { 0.0 };
    usable(steps(((high - low) / 12.0).max(least), ty.kind).take(4).map(scale), || {
        with_ticks(low, high, vec![low, high])
    })
}

/// For places that have names of their own, lowest first: every one is labelled, or every nth.
pub fn named(places: &[(f64, String)]) -> Vec<Scale> {
    let (low, high) = (places[0].0, places[places.len() - 1].0);
    let scale = |step: usize| Scale {
        low,
        high,
        ticks: places
            .iter()
            .step_by(step)
            .map(|(value, text)| Tick { value: *value, text: text.clone() })
            .collect(),
    };
    let every = [1, 2, 3, 4, 6]
        .into_iter()
        .map(|step| step * places.len().div_ceil(MAX_TICKS))
        .chain([places.len().max(2) - 1]);
    usable(every.sorted().map(scale), || scale(1))
}

/// For dates as [`days`].
pub fn calendar(values: &[f64], grain: Grain, language: Language) -> Vec<Scale> {
    const STEPS: [(Grain, &[i64]); 5] = [
        (Grain::Time, &[1, 5, 15, 30, 60, 180, 360, 720]),
        (Grain::Day, &[1, 2, 7, 14]),
        (Grain::Month, &[1, 2]),
        (Grain::Quarter, &[3, 6]),
        (Grain::Year, &[1, 2, 5, 10, 20, 50, 100, 200, 500]),
    ];
    let (low, high) = extent(values);
    let [start, end] = [low, high]
        .map(|days| EPOCH.saturating_add(SignedDuration::from_secs((days * 86400.0).round() as i64)));
    let tick = |moment: DateTime, before: Option<DateTime>, unit: Grain| {
        let is_new_year = before.is_none_or(|before| before.year() != moment.year());
        let quarter = (moment.month() + 2) / 3;
        let pattern = match unit {
            Grain::Quarter if grain == Grain::Quarter => {
                language.pick(format!("Q{quarter} %Y"), format!("%Y年Q{quarter}"))
            }
            Grain::Quarter | Grain::Month if is_new_year => language.pick("%b %Y", "%Y年%-m月").into(),
            Grain::Quarter | Grain::Month => language.pick("%b", "%-m月").into(),
            Grain::Day if is_new_year => language.pick("%-d %b %Y", "%Y年%-m月%-d日").into(),
            Grain::Day => language.pick("%-d %b", "%-m月%-d日").into(),
            Grain::Time if before.is_some_and(|before| before.date() == moment.date()) => "%H:%M".into(),
            Grain::Time => language.pick("%-d %b %H:%M", "%-m月%-d日 %H:%M").into(),
            _ => "%Y".into(),
        };
        Tick { value: days(moment), text: moment.strftime(&pattern).to_string() }
    };
    let with_ticks = |moments: Vec<DateTime>, unit: Grain| {
        let earlier = std::iter::once(None).chain(moments.iter().copied().map(Some));
        Scale {
            low,
            high,
            ticks: moments.iter().zip(earlier).map(|(moment, before)| tick(*moment, before, unit)).collect(),
        }
    };
    let scale = |(unit, count): (Grain, i64)| {
        let (first, step) = match unit {
            Grain::Time => (start.date(), Span::new().minutes(count)),
            Grain::Day => (start.date(), Span::new().days(count)),
            Grain::Year => (date(start.year() - start.year() % count as i16, 1, 1), Span::new().years(count)),
            _ => (start.date().first_of_year(), Span::new().months(count)),
        };
        let moments = DateTime::from(first)
            .series(step)
            .skip_while(|moment| *moment < start)
            .take_while(|moment| *moment <= end);
        with_ticks(moments.take(MAX_TICKS + 1).collect(), unit)
    };
    let steps = STEPS
        .into_iter()
        .filter(|(unit, _)| *unit <= grain)
        .flat_map(|(unit, counts)| counts.iter().map(move |count| (unit, *count)));
    usable(steps.map(scale), || with_ticks([start, end].into_iter().dedup().collect(), grain))
}
