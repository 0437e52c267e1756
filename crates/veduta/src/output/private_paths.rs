//! Taking this machine's folders out of files that people pass on.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use serde_json::Value;
use veduta_models::{Provider, Spec};
use veduta_store::Store;

use super::StoredRun;
use crate::launch::Provenance;

fn walk(value: &mut Value, folders: &[String]) {
    match value {
        Value::String(text) if !text.starts_with("data:") && !text.starts_with("http") => {
            folders.iter().for_each(|folder| *text = text.replace(folder, ""))
        }
        Value::Array(entries) => entries.iter_mut().for_each(|entry| walk(entry, folders)),
        Value::Object(fields) => fields.values_mut().for_each(|field| walk(field, folders)),
        _ => {}
    }
}

/// Messages name files by their full paths, for the user who must mend them. Here only their ends stay.
pub fn remove(document: &mut Value, store: &Store, record: &StoredRun) {
    let Provenance { setup, folder, .. } = Provenance::of(&record.events);
    let painter = setup.painter.and_then(|spec| spec.parse::<Spec>().ok());
    let workflow =
        painter.filter(|spec| spec.provider == Provider::ComfyUi).map(|spec| PathBuf::from(spec.model));
    let known = setup.library.into_iter().chain(folder).chain(workflow).chain([store.home().to_owned()]);
    let known = known.flat_map(|path| path.canonicalize().into_iter().chain([path]));
    let around = known.filter_map(|path| path.parent().map(Path::to_owned)).chain(std::env::home_dir());
    // A folder next to the root says nothing of its user, and its name could be part of any text.
    let mut folders: Vec<String> = around
        .filter(|folder| folder.components().count() > 2)
        .map(|folder| format!("{}{MAIN_SEPARATOR}", folder.display()))
        .collect();
    folders.sort_by_key(|folder| std::cmp::Reverse(folder.len()));
    walk(document, &folders);
}
