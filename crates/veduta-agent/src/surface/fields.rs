//! Some of a tool's fields, and its schema cut down to them.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Map, Value, json};

/// With no members, it stands for the whole of its field.
#[derive(Debug, Clone, Default)]
pub struct Fields {
    is_required: bool,
    members: BTreeMap<String, Fields>,
}

/// The schema of a list's entries, or else the schema itself.
fn entry(schema: &mut Value) -> &mut Value {
    if schema["type"] == "array" { &mut schema["items"] } else { schema }
}

impl Fields {
    pub fn of(examples: &[Value]) -> Self {
        let entries =
            examples.iter().flat_map(|own| own.as_array().map_or(std::slice::from_ref(own), Vec::as_slice));
        let objects = entries.filter_map(Value::as_object).collect_vec();
        let member = |name: &String| {
            let values = objects.iter().filter_map(|object| object.get(name).cloned()).collect_vec();
            (name.clone(), Self { is_required: values.len() == objects.len(), ..Self::of(&values) })
        };
        Self {
            is_required: false,
            members: objects.iter().flat_map(|object| object.keys()).map(member).collect(),
        }
    }

    /// `path` is as in "items.caption".
    pub fn allow(&mut self, path: &str) {
        path.split('.').fold(self, |own, name| own.members.entry(name.to_owned()).or_default()).is_required =
            false;
    }

    /// Requiring only what `other` does too.
    pub fn relaxed(mut self, other: &Self) -> Self {
        for (name, own) in &mut self.members {
            let theirs = other.members.get(name);
            own.is_required &= theirs.is_some_and(|theirs| theirs.is_required);
            *own = theirs.into_iter().fold(own.clone(), Self::relaxed);
        }
        self
    }

    /// What either has.
    pub fn or(self, other: Self) -> Self {
        let mut both = self.relaxed(&other);
        for (name, theirs) in other.members {
            let member = match both.members.remove(&name) {
                Some(own) => own.or(theirs),
                None => Self { is_required: false, ..theirs },
            };
            both.members.insert(name, member);
        }
        both
    }

    /// In the schema's own order, which a grammar keeps to.
    pub fn cut(&self, mut schema: Value) -> Value {
        let object = entry(&mut schema);
        let always = object.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
        let Some(all) = object.get_mut("properties").and_then(Value::as_object_mut) else { return schema };
        let (mut kept, mut required) = (Map::new(), Vec::new());
        for (name, field) in std::mem::take(all) {
            let Some(own) = self.members.get(&name) else { continue };
            required.extend((own.is_required || always.contains(&json!(name))).then(|| name.clone()));
            kept.insert(name, if own.members.is_empty() { field } else { own.cut(field) });
        }
        (object["properties"], object["required"]) = (kept.into(), required.into());
        schema
    }
}

/// `{subject, facts: [{label, value?}]}`, for an object or a list of them.
fn outline(schema: &Value) -> Option<String> {
    if schema["type"] == "array" {
        return Some(format!("[{}]", outline(&schema["items"])?));
    }
    let field = |(name, own): (&String, &Value)| {
        let is_required = schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
        let inside = outline(own).map(|inside| format!(": {inside}")).unwrap_or_default();
        format!("{name}{}{inside}", if is_required { "" } else { "?" })
    };
    Some(format!("{{{}}}", schema["properties"].as_object()?.iter().map(field).join(", ")))
}

/// Calls `change` on a schema and on each inside it.
pub fn each_part(schema: &mut Value, change: &impl Fn(&mut Map<String, Value>)) {
    let Some(own) = schema.as_object_mut() else { return };
    change(own);
    for (keyword, inner) in own {
        match (keyword.as_str(), inner) {
            ("properties", Value::Object(fields)) => {
                fields.values_mut().for_each(|own| each_part(own, change))
            }
            ("items" | "additionalProperties", inner) => each_part(inner, change),
            _ => {}
        }
    }
}

/// Some chat templates, gpt-oss's among them, show a list of objects as `any[]`, and its description as it is.
pub fn outline_lists(schema: &mut Value) {
    for field in schema["properties"].as_object_mut().into_iter().flat_map(Map::values_mut) {
        if let Some(shape) = outline(field) {
            let said = field["description"].as_str().unwrap_or_default();
            field["description"] = format!("{said} {shape}").trim().into();
        }
    }
}
