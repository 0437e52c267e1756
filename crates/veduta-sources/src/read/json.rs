//! JSON and JSON Lines: a list of objects is a table, and so is an object of objects.

use std::collections::HashMap;

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value};
use veduta_core::evidence::Field;

use super::{aliases, outline, table};
use crate::Record;

const MAX_COLUMNS: usize = 1000;

pub fn records(text: &str, name: &str) -> Result<Vec<Record>, String> {
    // Python writes these for a missing number, though JSON has no such words.
    static NOT_A_NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"("(?:[^"\\]|\\.)*")|-?Infinity|NaN"#).expect("the pattern is valid"));
    let text = &NOT_A_NUMBER.replace_all(text, |found: &Captures| {
        found.get(1).map_or("null", |string| string.as_str()).to_owned()
    });
    let values: Result<Vec<Value>, _> = serde_json::Deserializer::from_str(text).into_iter().collect();
    let mut values = values.map_err(|cause| format!("it is not valid JSON ({cause}); mend that place"))?;
    let root = if values.len() == 1 { values.remove(0) } else { Value::Array(values) };
    let mut records = Vec::new();
    let mut own = Vec::new();
    walk(&root, name, "", &mut records, &mut own);
    let title = own
        .iter()
        .find(|(key, _)| matches!(key.to_lowercase().as_str(), "name" | "title" | "名称"))
        .map(|(_, title)| title.clone());
    // Loose values around a table, with no name among them, are only its envelope.
    if !own.is_empty() && (title.is_some() || records.is_empty()) {
        let mut page = Record { title: title.unwrap_or_else(|| name.to_owned()), ..Record::default() };
        for (key, text) in own {
            if table::is_picture(&text) {
                page.pictures.push(crate::Shown { target: text, caption: key });
            } else {
                outline::in_pieces(Field::keyed(key, text))
                    .into_iter()
                    .for_each(|field| outline::add(&mut page.sections, &[], field));
            }
        }
        aliases::collect(&mut page);
        records.insert(0, page);
    }
    Ok(records)
}

fn walk(value: &Value, name: &str, path: &str, records: &mut Vec<Record>, own: &mut Vec<(String, String)>) {
    let label = if path.is_empty() { name.to_owned() } else { format!("{name}: {path}") };
    match value {
        Value::Array(items) if items.iter().any(Value::is_object) => {
            records.extend(table::records(
                grid(items.iter().filter(|item| item.is_object()).map(|item| (None, item))),
                &label,
            ));
        }
        Value::Array(items) if !items.is_empty() && items.iter().all(Value::is_array) => {
            records.extend(table::records(
                items
                    .iter()
                    .filter_map(Value::as_array)
                    .map(|row| row.iter().map(scalar).collect())
                    .collect(),
                &label,
            ));
        }
        Value::Object(entries) if are_alike(entries) => {
            records.extend(table::records(grid(entries.iter().map(|(key, item)| (Some(key), item))), &label));
        }
        Value::Object(entries) => {
            entries.iter().for_each(|(key, inner)| walk(inner, name, &joined(path, key), records, own))
        }
        other => own.push((path.to_owned(), scalar(other))),
    }
}

/// Objects that share keys are subjects, and their own keys name them.
fn are_alike(entries: &Map<String, Value>) -> bool {
    let objects: Option<Vec<&Map<String, Value>>> = entries.values().map(Value::as_object).collect();
    objects
        .is_some_and(|objects| objects.len() > 1 && objects[0].keys().any(|key| objects[1].contains_key(key)))
}

/// "life_span" and "lifeSpan" both read "life span".
fn joined(path: &str, key: &str) -> String {
    let mut label = if path.is_empty() { String::new() } else { format!("{path} ") };
    for (previous, c) in std::iter::once(' ').chain(key.chars()).zip(key.chars()) {
        if previous.is_lowercase() && c.is_uppercase() && !key.contains(' ') {
            label.push(' ');
        }
        label.push(if c == '_' { ' ' } else { c });
    }
    label
}

fn scalar(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(scalar).collect::<Vec<_>>().join("; "),
        Value::Object(entries) => entries.values().map(scalar).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

fn flatten(value: &Value, path: &str, cells: &mut Vec<(String, String)>) {
    match value {
        Value::Object(entries)
            if entries.len() == 2 && entries.contains_key("value") && entries.contains_key("unit") =>
        {
            cells.push((
                path.to_owned(),
                format!("{} {}", scalar(&entries["value"]), scalar(&entries["unit"])),
            ));
        }
        Value::Object(entries) => {
            entries.iter().for_each(|(key, inner)| flatten(inner, &joined(path, key), cells))
        }
        other => cells.push((path.to_owned(), scalar(other))),
    }
}

fn grid<'a>(objects: impl Iterator<Item = (Option<&'a String>, &'a Value)>) -> Vec<Vec<String>> {
    let mut columns: HashMap<String, usize> = HashMap::new();
    let mut rows = vec![Vec::new()];
    for (name, object) in objects {
        let mut cells = Vec::new();
        flatten(object, "", &mut cells);
        if let Some(name) = name {
            let has_name = cells.iter().any(|(key, _)| key.eq_ignore_ascii_case("name"));
            cells.insert(0, (if has_name { "id" } else { "name" }.to_owned(), name.clone()));
        }
        let mut row = Vec::new();
        for (key, text) in cells {
            let at = *columns.entry(key.to_lowercase()).or_insert_with(|| {
                rows[0].push(key);
                rows[0].len() - 1
            });
            if at < MAX_COLUMNS {
                row.resize(row.len().max(at + 1), String::new());
                row[at] = text;
            }
        }
        rows.push(row);
    }
    rows[0].truncate(MAX_COLUMNS);
    rows
}
