//! Documents that a client sends, kept in a folder of the store as a library of their own.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use veduta_sources::read::Format;
use veduta_store::Store;
use veduta_table::corrections::{Corrections, ENDING};

use super::Upload;
use crate::wrong;

const FOLDER: &str = "documents";
const MAX_NAME_BYTES: usize = 200;

pub struct Document {
    pub file: Upload,
    pub corrections: Corrections,
}

#[derive(Default)]
pub struct Documents(pub Vec<Document>);

fn parsed(text: Option<String>) -> Option<Corrections> {
    toml::from_str(&text?).ok()
}

impl Documents {
    /// Each with what the user has said of it before.
    pub fn sent(store: &Store, files: Vec<Upload>) -> Result<Self> {
        let document = |Upload { name, bytes }: Upload| {
            let safe = name.trim_start_matches(['.', '~']).replace([':', '\0'], "-");
            if Format::of(&safe).is_none_or(|format| format == Format::Unsupported) {
                return Err(wrong(format!(
                    "{name} cannot be read; send Markdown, text, CSV, TSV, JSON, HTML, PDF, DOCX, XLSX or pictures"
                )));
            }
            if name.len() > MAX_NAME_BYTES {
                return Err(wrong("a document's name has at most 200 bytes"));
            }
            let corrections = parsed(store.corrections(&bytes)).unwrap_or_default();
            Ok(Document { file: Upload { name: safe, bytes }, corrections })
        };
        let all: Vec<Document> = files.into_iter().map(document).try_collect()?;
        match all.iter().map(|own| &own.file.name).duplicates().next() {
            Some(twice) => Err(wrong(format!("two documents are called {twice}; rename one"))),
            None => Ok(Self(all)),
        }
    }

    pub fn are_in(library: &Path) -> bool {
        library.ends_with(FOLDER)
    }

    /// Those in some folders, the newest folder first, with any corrections made since.
    pub fn kept_in(store: &Store, folders: &[PathBuf]) -> Result<Self> {
        let mut all = Vec::<Document>::new();
        for folder in folders.iter().filter(|folder| Self::are_in(folder)) {
            for path in std::fs::read_dir(folder)?
                .map_ok(|entry| entry.path())
                .collect::<Result<Vec<_>, _>>()?
                .iter()
                .sorted()
            {
                let file = Upload::read(path)?;
                if Format::of(&file.name).is_some() && all.iter().all(|own| own.file.name != file.name) {
                    let beside =
                        || std::fs::read_to_string(folder.join(format!("{}{ENDING}", file.name))).ok();
                    let corrections =
                        parsed(store.corrections(&file.bytes).or_else(beside)).unwrap_or_default();
                    all.push(Document { file, corrections });
                }
            }
        }
        Ok(Self(all))
    }

    /// A newer file takes the place and the corrections of the one with its name, or of the only one.
    pub fn renewed(mut self, Self(mut newer): Self) -> Self {
        let is_only = self.0.len() == 1 && newer.len() == 1;
        for new in &mut newer {
            let old = self.0.extract_if(.., |old| is_only || old.file.name == new.file.name).next();
            if let Some(old) = old.filter(|_| new.corrections == Corrections::default()) {
                new.corrections = old.corrections;
            }
        }
        Self(newer.into_iter().chain(self.0).collect())
    }

    /// None if there are none.
    pub fn keep(&self, store: &Store) -> Result<Option<PathBuf>> {
        let corrected = self.0.iter().filter(|own| own.corrections != Corrections::default());
        let notes: Vec<(String, String)> = corrected
            .map(|own| {
                toml::to_string(&own.corrections).map(|text| (format!("{}{ENDING}", own.file.name), text))
            })
            .try_collect()?;
        let files = self.0.iter().map(|own| (own.file.name.clone(), own.file.bytes.as_slice()));
        let files =
            files.chain(notes.iter().map(|(name, text)| (name.clone(), text.as_bytes()))).collect_vec();
        Ok((!files.is_empty()).then(|| store.keep_uploads(FOLDER, &files)).transpose()?)
    }
}
