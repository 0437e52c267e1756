//! Parts of a JSON schema.

use std::ops::RangeInclusive;

use itertools::Itertools;
use serde_json::{Map, Value, json};

pub fn object(fields: Value) -> Value {
    let required = fields.as_object().into_iter().flat_map(Map::keys).collect_vec();
    json!({ "type": "object", "properties": fields, "required": required, "additionalProperties": false })
}

pub fn one_of<T: AsRef<str>>(choices: impl IntoIterator<Item = T>) -> Value {
    json!({ "type": "string", "enum": Value::from_iter(choices.into_iter().map(|own| own.as_ref().to_owned())) })
}

pub fn text(most: usize) -> Value {
    json!({ "type": "string", "maxLength": most })
}

/// Servers refuse an `enum` of nothing, so a list of those is an empty one.
pub fn list(entry: Value, count: RangeInclusive<usize>) -> Value {
    match entry["enum"].as_array().is_some_and(Vec::is_empty) {
        true => list(text(0), 0..=0),
        false => {
            json!({ "type": "array", "items": entry, "minItems": count.start(), "maxItems": count.end() })
        }
    }
}
