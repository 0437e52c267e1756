//! Reading arguments as models write them.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::Call;

pub fn parse_arguments<T: serde::de::DeserializeOwned>(call: &Call) -> Result<T, String> {
    if !call.arguments.is_object() {
        let cause = call
            .arguments
            .as_str()
            .and_then(|text| serde_json::from_str::<Value>(text).err())
            .map(|cause| format!(" ({cause})"));
        return Err(format!(
            "the arguments of {} must be one JSON object{}",
            call.tool,
            cause.unwrap_or_default()
        ));
    }
    serde_path_to_error::deserialize(without_nulls(call.arguments.clone())).map_err(|error| {
        match error.path().to_string() {
            root if root == "." => format!("wrong arguments for {}: {}", call.tool, error.inner()),
            path => format!("wrong arguments for {} at {path}: {}", call.tool, error.inner()),
        }
    })
}

/// Models send null for what they mean to leave out.
pub fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(map) => {
            map.into_iter().filter(|(_, v)| !v.is_null()).map(|(k, v)| (k, without_nulls(v))).collect()
        }
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        other => other,
    }
}

/// Takes a lone value where a list is due.
pub fn one_or_many<'de, D: Deserializer<'de>, T: serde::de::DeserializeOwned>(
    input: D,
) -> Result<Vec<T>, D::Error> {
    let list = match Value::deserialize(input)? {
        list @ Value::Array(_) => list,
        one => Value::Array(vec![one]),
    };
    serde_json::from_value(list).map_err(serde::de::Error::custom)
}

/// Takes a JSON number where text is due.
pub fn text_or_number<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    match Value::deserialize(input)? {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text)),
        Value::Number(number) => Ok(Some(number.to_string())),
        other => Err(serde::de::Error::custom(format!("expected text, found {other}"))),
    }
}

pub fn texts_or_numbers<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    Ok(one_or_many::<D, Value>(input)?.into_iter().map(text).collect())
}
