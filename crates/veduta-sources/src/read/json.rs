//! JSON and JSON Lines: a list of objects is a table, and so is an object of objects.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value};
use veduta_core::evidence::Field;
use veduta_table::grid::Grid;
use veduta_table::import::{MAX_COLUMNS, is_picture};
use veduta_table::names::in_words;

use super::{Contents, Sheet, aliases, outline};
use crate::Article;

pub fn contents(text: &str, name: &str) -> Result<Contents, String> {
    // Python writes these for a missing number, though JSON has no such words.
    static NOT_A_NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"("(?:[^"\\]|\\.)*")|-?Infinity|NaN"#).expect("the pattern is valid"));
    let text = &NOT_A_NUMBER.replace_all(text, |found: &Captures| {
        found.get(1).map_or("null", |string| string.as_str()).to_owned()
    });
    let values: Result<Vec<Value>, _> = serde_json::Deserializer::from_str(text).into_iter().collect();
    let mut values = values.map_err(|cause| format!("it is not valid JSON ({cause}); mend that place"))?;
    let root = if values.len() == 1 { values.remove(0) } else { Value::Array(values) };
    let mut contents = Contents::default();
    let mut own = Vec::new();
    walk(&root, name, "", &mut contents.sheets, &mut own)?;
    let title = own
        .iter()
        .find(|(key, _)| matches!(key.to_lowercase().as_str(), "name" | "title" | "名称"))
        .map(|(_, title)| title.clone())
        .filter(|title| !title.trim().is_empty());
    // Loose values around a table, with no name among them, are only its envelope.
    if !own.is_empty() && (title.is_some() || contents.sheets.is_empty()) {
        let mut page = Article { title: title.unwrap_or_else(|| name.to_owned()), ..Article::default() };
        for (key, text) in own {
            if is_picture(&text) {
                page.pictures.push(crate::Shown { target: text, caption: key });
            } else {
                outline::in_pieces(Field::keyed(key, text))
                    .into_iter()
                    .for_each(|field| outline::add(&mut page.sections, &[], field));
            }
        }
        aliases::collect(&mut page);
        contents.articles.push(page);
    }
    Ok(contents)
}

fn walk(
    value: &Value,
    name: &str,
    path: &str,
    sheets: &mut Vec<Sheet>,
    own: &mut Vec<(String, String)>,
) -> Result<(), String> {
    let mut grid = match value {
        // An answer may come as its envelope and then its rows.
        Value::Array(items) if items.iter().filter_map(Value::as_array).flatten().any(Value::is_object) => {
            return items.iter().try_for_each(|item| walk(item, name, path, sheets, own));
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            of_objects(items.iter().filter(|item| item.is_object()).map(|item| (None, item)))?
        }
        Value::Array(items) if items.iter().any(Value::is_array) => {
            grid(items.iter().filter_map(Value::as_array).cloned())
        }
        Value::Object(entries) => match as_columns(entries) {
            Some(grid) => grid,
            None if are_alike(entries) => of_objects(entries.iter().map(|(key, item)| (Some(key), item)))?,
            None => {
                return entries
                    .iter()
                    .try_for_each(|(key, inner)| walk(inner, name, &joined(path, key), sheets, own));
            }
        },
        other => {
            own.push((path.to_owned(), scalar(other)));
            return Ok(());
        }
    };
    grid.label = path.to_owned();
    sheets.push(Sheet::new(if path.is_empty() { name.to_owned() } else { format!("{name}: {path}") }, grid));
    Ok(())
}

/// Lists of one length, each under its header. pandas writes a list as an object with the rows' numbers for keys.
fn as_columns(entries: &Map<String, Value>) -> Option<Grid> {
    let is_numbered =
        |cells: &&Map<String, Value>| cells.keys().zip(0..).all(|(key, row)| key.parse() == Ok(row));
    let listed = entries.values().map(|column| match column {
        Value::Array(cells) => Some(cells.iter().collect()),
        other => Some(other.as_object().filter(is_numbered)?.values().collect()),
    });
    let columns: Vec<Vec<&Value>> = listed.collect::<Option<_>>()?;
    let height = columns.first()?.len();
    let is_column = |cells: &Vec<&Value>| {
        cells.len() == height && !cells.iter().any(|cell| cell.is_object() || cell.is_array())
    };
    let header = entries.keys().map(|key| in_words(key).into()).collect();
    let rows = (0..height).map(|row| columns.iter().map(|cells| cells[row].clone()).collect());
    (height > 1 && columns.len() > 1 && columns.iter().all(is_column))
        .then(|| grid(std::iter::once(header).chain(rows)))
}

fn grid(rows: impl Iterator<Item = Vec<Value>>) -> Grid {
    let mut grid = Grid::default();
    for row in rows {
        for cell in row {
            match cell.as_f64() {
                Some(number) => grid.push_number(&scalar(&cell), number),
                None => grid.push(&scalar(&cell)),
            }
        }
        grid.end_row();
    }
    grid
}

/// Objects that share keys are subjects, and their own keys name them.
fn are_alike(entries: &Map<String, Value>) -> bool {
    let objects: Option<Vec<&Map<String, Value>>> = entries.values().map(Value::as_object).collect();
    objects
        .is_some_and(|objects| objects.len() > 1 && objects[0].keys().any(|key| objects[1].contains_key(key)))
}

fn joined(path: &str, key: &str) -> String {
    format!("{path} {}", in_words(key)).trim().to_owned()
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

fn flatten(value: &Value, path: &str, cells: &mut Vec<(String, Value)>) {
    match value {
        Value::Object(entries)
            if entries.len() == 2 && entries.contains_key("value") && entries.contains_key("unit") =>
        {
            cells.push((
                path.to_owned(),
                format!("{} {}", scalar(&entries["value"]), scalar(&entries["unit"])).into(),
            ));
        }
        Value::Object(entries) => {
            entries.iter().for_each(|(key, inner)| flatten(inner, &joined(path, key), cells))
        }
        other => cells.push((path.to_owned(), other.clone())),
    }
}

fn of_objects<'a>(objects: impl Iterator<Item = (Option<&'a String>, &'a Value)>) -> Result<Grid, String> {
    let mut columns: HashMap<String, usize> = HashMap::new();
    let mut rows: Vec<Vec<Value>> = vec![Vec::new()];
    for (name, object) in objects {
        let mut cells = Vec::new();
        flatten(object, "", &mut cells);
        if let Some(name) = name {
            let has_name = cells.iter().any(|(key, _)| key.eq_ignore_ascii_case("name"));
            cells.insert(0, (if has_name { "id" } else { "name" }.to_owned(), name.as_str().into()));
        }
        let mut row = Vec::new();
        for (key, cell) in cells {
            let at = *columns.entry(key.to_lowercase()).or_insert_with(|| {
                rows[0].push(key.into());
                rows[0].len() - 1
            });
            if at >= MAX_COLUMNS {
                return Err(format!(
                    "its objects have over {MAX_COLUMNS} different keys; give the rows of a table the same ones"
                ));
            }
            row.resize(row.len().max(at + 1), Value::Null);
            row[at] = cell;
        }
        rows.push(row);
    }
    Ok(grid(rows.into_iter()))
}
