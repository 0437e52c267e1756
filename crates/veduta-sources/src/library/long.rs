//! Importing a long CSV file a section at a time: one thread reads and types while another stores.

use std::fs::File;
use std::path::Path;
use std::sync::mpsc::{SyncSender, sync_channel};

use veduta_table::Table;
use veduta_table::corrections::Corrections;
use veduta_table::grid::Grid;
use veduta_table::import::{Imported, Sections};

use super::index::file_stem;
use super::tables;
use crate::Result;
use crate::read::delimited::LongFile;
use crate::read::rows::RowForm;
use crate::tables::stored::Draft;

const SECTION_BYTES: u64 = 2 << 20;
/// The sizes of the files that are read so.
pub const BYTES: std::ops::RangeInclusive<u64> = 2 * SECTION_BYTES..=2000 << 20;

/// The error says why the file must be read whole.
type Regular<T> = std::result::Result<T, String>;

/// Gives the file's hash, and the form of its rows.
fn read(
    file: &Path,
    name: &str,
    corrections: &Corrections,
    sections: &mut Sections,
    store: SyncSender<Imported>,
) -> Regular<(String, RowForm)> {
    let opened = File::open(file).and_then(|file| Ok((file.metadata()?.len(), file)));
    let (length, file) = opened.map_err(|cause| cause.to_string())?;
    let (mut file, mut grid, mut form) = (LongFile::new(file, length, SECTION_BYTES), Grid::default(), None);
    grid.corrections = corrections.of_sheet("");
    loop {
        let is_last = file.fill(&mut grid)?;
        let section;
        (section, grid) = sections.add(grid, is_last)?;
        let form = form.get_or_insert_with(|| RowForm::of(&section, name));
        if !sections.has_changed() {
            store.send(section).map_err(|_| "its rows could not be stored")?;
        }
        if is_last {
            return Ok((file.hash(), form.clone()));
        }
    }
}

/// Stores the rows of `file`, whose name in the library is `path`, in the folder `rows`.
pub fn import(
    file: &Path,
    path: &str,
    corrections: &Corrections,
    rows: &Path,
) -> Result<Regular<(Table, RowForm)>> {
    let (name, mut sections) = (crate::read::in_words(file_stem(path)), Sections::default());
    loop {
        let (store, stored) = sync_channel(1);
        let (read, draft) = std::thread::scope(|scope| {
            let reader = scope.spawn(|| read(file, &name, corrections, &mut sections, store));
            let draft = Draft::of_sections(rows, stored);
            (reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), draft)
        });
        let draft = draft?;
        if read.is_ok() && sections.has_changed() {
            sections = sections.again();
            continue;
        }
        let (mut table, (hash, form)) = match read.and_then(|read| Ok((sections.finish()?, read))) {
            Ok(whole) => whole,
            Err(why) => return Ok(Err(why)),
        };
        tables::identify(vec![&mut table], path, &hash, corrections, &[]);
        draft.keep_as(rows, &table.parts[0].stored)?;
        return Ok(Ok((table, form)));
    }
}
