//! What a plan's SQL calls, beyond SQLite's own functions.

use itertools::Itertools;
use rusqlite::functions::{Aggregate, Context, FunctionFlags};
use rusqlite::types::{Value as Stored, ValueRef};
use rusqlite::{Connection, Result};
use veduta_table::Value;
use veduta_table::query::SAMPLED_ROWS;

/// An aggregate that gathers values into a list.
struct Gathering<T> {
    add: fn(&mut Vec<T>, ValueRef) -> Result<()>,
    finish: fn(Vec<T>) -> Stored,
}

impl<T: std::panic::RefUnwindSafe + std::panic::UnwindSafe> Aggregate<Vec<T>, Stored> for Gathering<T> {
    fn init(&self, _: &mut Context) -> Result<Vec<T>> {
        Ok(Vec::new())
    }

    fn step(&self, context: &mut Context, gathered: &mut Vec<T>) -> Result<()> {
        (self.add)(gathered, context.get_raw(0))
    }

    fn finalize(&self, _: &mut Context, gathered: Option<Vec<T>>) -> Result<Stored> {
        Ok(gathered.map_or(Stored::Null, self.finish))
    }
}

pub fn value_of(stored: ValueRef) -> Value {
    match stored {
        ValueRef::Integer(number) => Value::Number(number as f64),
        ValueRef::Real(number) => Value::Number(number),
        ValueRef::Text(text) => Value::Text(String::from_utf8_lossy(text).into_owned()),
        ValueRef::Null | ValueRef::Blob(_) => Value::Blank,
    }
}

fn median(mut numbers: Vec<f64>) -> Stored {
    numbers.sort_unstable_by(f64::total_cmp);
    let middle =
        numbers.len().checked_sub(1).map(|last| numbers[last / 2].midpoint(numbers[last.div_ceil(2)]));
    middle.into()
}

fn add_only(seen: &mut Vec<Value>, value: ValueRef) -> Result<()> {
    match (seen.first(), value_of(value)) {
        (None, value) => seen.push(value),
        (Some(first), value) if *first == value => {}
        _ => {
            return Err(rusqlite::Error::UserFunctionError(
                "a subquery that stands for one value gave several; aggregate them, or use IN".into(),
            ));
        }
    }
    Ok(())
}

fn add_sample(ids: &mut Vec<i64>, value: ValueRef) -> Result<()> {
    match value {
        _ if ids.len() >= SAMPLED_ROWS => {}
        ValueRef::Integer(id) => ids.push(id),
        list => {
            ids.extend(list.as_str().unwrap_or_default().split(',').filter_map(|id| id.parse::<i64>().ok()))
        }
    }
    Ok(())
}

/// Half away from zero, as a spreadsheet rounds. With no places, only binary noise goes.
fn rounded(number: f64, places: Option<f64>) -> f64 {
    let scale = places.map(|places| 10f64.powf(places));
    Value::without_noise(scale.map_or(number, |scale| Value::without_noise(number * scale).round() / scale))
}

pub fn register(database: &Connection) -> Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    let number = |context: &Context, at: usize| value_of(context.get_raw(at)).number();
    database
        .create_scalar_function("floor", 1, flags, move |context| Ok(number(context, 0).map(f64::floor)))?;
    database.create_scalar_function(
        "ceil",
        1,
        flags,
        move |context| Ok(number(context, 0).map(f64::ceil)),
    )?;
    database.create_scalar_function("rounded", 2, flags, move |context| {
        Ok(number(context, 0).map(|x| rounded(x, number(context, 1))))
    })?;
    database.create_scalar_function("remainder", 2, flags, move |context| {
        Ok(number(context, 0).zip(number(context, 1)).map(|(a, b)| a % b))
    })?;
    database.create_scalar_function("spelt", 1, flags, move |context| {
        Ok(number(context, 0).map(|x| Value::without_noise(x).to_string()))
    })?;
    database.create_scalar_function("calendar", 1, flags, |context| {
        Ok(context.get_raw(0).as_str().ok().and_then(veduta_table::period::calendar_position))
    })?;
    // SQLite's own know only ASCII.
    database.create_scalar_function("lower", 1, flags, |context| {
        Ok(context.get_raw(0).as_str().ok().map(str::to_lowercase))
    })?;
    database.create_scalar_function("upper", 1, flags, |context| {
        Ok(context.get_raw(0).as_str().ok().map(str::to_uppercase))
    })?;
    let add_number = |numbers: &mut Vec<f64>, value: ValueRef| {
        numbers.extend(value_of(value).number());
        Ok(())
    };
    let first = |seen: Vec<Value>| match seen.into_iter().next() {
        Some(Value::Number(number)) => number.into(),
        Some(Value::Text(text)) => text.into(),
        _ => Stored::Null,
    };
    database.create_aggregate_function("median", 1, flags, Gathering { add: add_number, finish: median })?;
    database.create_aggregate_function("only", 1, flags, Gathering { add: add_only, finish: first })?;
    database.create_aggregate_function(
        "sample",
        1,
        flags,
        Gathering { add: add_sample, finish: |ids| ids.iter().join(",").into() },
    )
}
