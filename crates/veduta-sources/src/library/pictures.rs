//! Pictures, tied to subjects by the page or row that shows them, their caption or their file name.

use rusqlite::{Connection, params};
use veduta_core::evidence::Origin;
use veduta_core::lexicon::concepts;
use veduta_core::text::{name_key, search_terms};

use super::index::file_stem;
use super::search::term_groups;
use super::{Library, names};
use crate::{Candidate, Result, read};

const RESULTS: usize = 6;
const MAX_PICTURE_BYTES: u64 = 200 * 1024 * 1024;

/// A link's target as a path in the library. None if it leads outside: a page's text cannot name other files.
pub fn resolve(page: &str, target: &str) -> Option<String> {
    if target.starts_with('#') {
        return Some(format!("{page}{target}"));
    }
    let target = target.trim().replace('\\', "/");
    let target: String = url::form_urlencoded::parse(
        target.replace('+', "%2B").replace('&', "%26").replace('=', "%3D").as_bytes(),
    )
    .map(|(text, _)| text)
    .collect();
    if target.contains(':') || target.starts_with('/') {
        return None;
    }
    let mut parts: Vec<&str> = page.split('/').collect();
    parts.pop();
    for part in target.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." {
            parts.pop()?;
        } else {
            parts.push(part);
        }
    }
    Some(parts.join("/"))
}

fn words_of(path: &str) -> String {
    path.rsplit_once('.').map_or(path, |(stem, _)| stem).replace(['_', '-', '/'], " ")
}

pub fn add(index: &Connection, file: i64, article: Option<i64>, path: &str, caption: &str) -> Result<()> {
    let id = index
        .prepare_cached("INSERT INTO pictures (file, record, path, caption) VALUES (?, ?, ?, ?)")?
        .insert(params![file, article, path, caption])?;
    let terms = search_terms(&format!("{caption} {}", words_of(path))).join(" ");
    index
        .prepare_cached("INSERT INTO picture_terms (rowid, text) VALUES (?, ?)")?
        .execute(params![id, terms])?;
    Ok(())
}

fn select(index: &Connection, condition: &str, parameter: &str, limit: usize) -> Result<Vec<Candidate>> {
    // A file that some page shows is known by that page, not by its name.
    let sql = format!(
        "SELECT path, caption, title FROM pictures LEFT JOIN records ON records.id = record WHERE {condition} \
         AND (record IS NOT NULL OR NOT EXISTS (SELECT 1 FROM pictures AS shown WHERE shown.path = pictures.path AND shown.record IS NOT NULL)) \
         ORDER BY pictures.id LIMIT {limit}"
    );
    let mut query = index.prepare_cached(&sql)?;
    let rows: Vec<(String, String, Option<String>)> = query
        .query_map([parameter], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?
        .collect::<rusqlite::Result<_>>()?;
    rows.into_iter().map(|(path, caption, page)| candidate(index, path, caption, page)).collect()
}

fn candidate(index: &Connection, path: String, caption: String, page: Option<String>) -> Result<Candidate> {
    let file_name = file_stem(&path).replace(['_', '-'], " ");
    let caption = if caption.trim().is_empty() { file_name.clone() } else { caption };
    let in_caption = names::find(index, &caption)?;
    let captioned = |title: &String| {
        in_caption.is_empty() || in_caption.iter().any(|named| name_key(&named.title) == name_key(title))
    };
    let title = match (page.filter(captioned), in_caption.into_iter().next()) {
        (Some(page), _) => Some(page),
        (None, Some(named)) => Some(named.title),
        (None, None) => None,
    };
    let mut names = index.prepare_cached("SELECT written FROM names WHERE record = (SELECT record FROM names WHERE key = ? AND rank = 0) AND rank < 2 ORDER BY rank")?;
    let subject = names
        .query_map([title.as_deref().map(name_key)], |row| row.get(0))?
        .collect::<rusqlite::Result<_>>()?;
    Ok(Candidate { origin: Origin::at(&path), address: path, caption, subject })
}

pub fn all(index: &Connection, limit: usize) -> Result<Vec<Candidate>> {
    select(index, "? = ''", "", limit)
}

pub fn search(index: &Connection, query: &str) -> Result<Vec<Candidate>> {
    let by_terms = |text: &str| match term_groups(text).join(" AND ") {
        expression if expression.is_empty() => Ok(Vec::new()),
        expression => select(
            index,
            "pictures.id IN (SELECT rowid FROM picture_terms WHERE picture_terms MATCH ? LIMIT 400)",
            &expression,
            200,
        ),
    };
    let named = names::find(index, query)?;
    let mut found = Vec::new();
    for name in &named {
        let key = name_key(&name.title);
        let mut tied =
            select(index, "record IN (SELECT record FROM names WHERE key = ? AND rank = 0)", &key, 200)?;
        tied.extend(by_terms(&name.title)?);
        tied.extend(by_terms(&query[name.span.clone()])?);
        found.extend(
            tied.into_iter()
                .filter(|candidate| candidate.subject.first().is_some_and(|title| name_key(title) == key)),
        );
    }
    let wanted: Vec<String> = concepts(query).into_iter().filter(|concept| concept != "picture").collect();
    if found.is_empty() {
        let telling: Vec<&str> =
            query.split_whitespace().filter(|word| concepts(word) != ["picture"]).collect();
        found = by_terms(&telling.join(" ").replace("图片", "").replace("照片", ""))?;
        // "Sudan" must not bring South Sudan's flag.
        found.retain(|candidate| named.is_empty() || candidate.subject.is_empty());
    }
    let fit = |candidate: &Candidate| {
        let said = concepts(&format!("{} {}", candidate.caption, words_of(&candidate.address)));
        (
            std::cmp::Reverse(wanted.iter().filter(|concept| said.contains(concept)).count()),
            candidate.subject.is_empty().then_some(said.len()),
        )
    };
    found.sort_by_cached_key(fit);
    let mut seen = std::collections::HashSet::new();
    found.retain(|candidate| seen.insert(candidate.address.clone()));
    found.truncate(RESULTS);
    Ok(found)
}

impl Library {
    pub(super) fn read_picture(&self, address: &str) -> std::result::Result<Vec<u8>, String> {
        let (path, part) =
            address.split_once("#word/").map_or((address, None), |(path, part)| (path, Some(part)));
        if part.is_none() && read::Format::of(path) != Some(read::Format::Picture) {
            return Err("it is not a picture file".into());
        }
        let file = Some(self.root.join(path))
            .filter(|file| file.is_file())
            .or_else(|| self.find_moved(path))
            .ok_or("the file is not in the library")?;
        if std::fs::metadata(&file).is_ok_and(|metadata| metadata.len() > MAX_PICTURE_BYTES) {
            return Err(format!("it is over {} MB", MAX_PICTURE_BYTES >> 20));
        }
        let bytes = std::fs::read(file).map_err(|cause| cause.to_string())?;
        match part {
            Some(part) => read::embedded(&bytes, &format!("word/{part}")),
            None => Ok(bytes),
        }
    }

    /// A link that gives only a file's name, or gives it in another letter case, still means that file.
    fn find_moved(&self, path: &str) -> Option<std::path::PathBuf> {
        let index = self.index();
        let name = format!("/{}", path.rsplit('/').next()?.to_lowercase());
        let mut query = index.prepare_cached("SELECT path FROM pictures WHERE record IS NULL AND substr(lower('/' || path), -length(?1)) = ?1 LIMIT 2").ok()?;
        let paths: Vec<String> = query.query_map([name], |row| row.get(0)).ok()?.flatten().collect();
        <[String; 1]>::try_from(paths).ok().map(|[only]| self.root.join(only))
    }
}
