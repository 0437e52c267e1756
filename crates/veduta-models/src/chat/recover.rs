//! Tool calls that a model wrote out as text, as it does on a server with no parser for them.

use itertools::Itertools;
use serde_json::Value;
use veduta_core::action::{Call, TOOLS};

/// Each failed start costs a scan of the rest, so only so many are tried.
const MAX_STARTS: usize = 64;

/// The one call in `text`. With none, or several that differ, there is no telling what was meant.
pub fn call_in_text(text: &str) -> Option<Call> {
    let mut calls = Vec::new();
    let mut from = 0;
    for _ in 0..MAX_STARTS {
        let Some(start) = text[from..].find('{').map(|at| from + at) else { break };
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
        if let Some(Ok(value)) = values.next() {
            calls.extend(named_within(&value).or_else(|| named_before(&text[..start], value)));
            from = start + values.byte_offset();
        } else {
            from = start + 1;
        }
    }
    calls.into_iter().unique().exactly_one().ok()
}

/// `{"name": "finish", "arguments": {…}}` and its variants.
fn named_within(value: &Value) -> Option<Call> {
    let value = Some(&value["function"]).filter(|inner| inner.is_object()).unwrap_or(value);
    let tool = ["name", "tool", "action", "function"]
        .iter()
        .find_map(|key| value[key].as_str())
        .filter(|tool| TOOLS.contains(tool))?;
    let arguments = match ["arguments", "parameters", "args", "input", "action_input"]
        .iter()
        .find_map(|key| value.get(key))?
    {
        Value::String(encoded) => serde_json::from_str(encoded).ok()?,
        other => other.clone(),
    };
    Some(Call { tool: tool.to_owned(), arguments })
}

/// `finish({…})` and `<function=finish>{…}`.
fn named_before(before: &str, arguments: Value) -> Option<Call> {
    let before = before
        .trim_end()
        .trim_end_matches("```json")
        .trim_end_matches(|c: char| c.is_whitespace() || "(>:`".contains(c));
    let word = before.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
    TOOLS.contains(&word).then(|| Call { tool: word.to_owned(), arguments })
}
