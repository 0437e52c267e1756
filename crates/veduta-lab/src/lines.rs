//! JSON Lines, read one at a time so that memory does not grow with the file.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<impl Iterator<Item = Result<T>> + use<T>> {
    let name = path.display().to_string();
    let lines =
        BufReader::new(File::open(path).with_context(|| format!("cannot read {name}"))?).lines().zip(1..);
    let filled = lines.filter(|(line, _)| line.as_ref().map_or(true, |line| !line.trim().is_empty()));
    Ok(filled.map(move |(line, number)| {
        let parse = || anyhow::Ok(serde_json::from_str(line?.trim_start_matches('\u{feff}'))?);
        parse().with_context(|| format!("{name}, line {number}"))
    }))
}

pub struct Writer {
    path: PathBuf,
    file: BufWriter<File>,
    pub count: usize,
}

impl Writer {
    pub fn create(path: &Path) -> Result<Self> {
        Self::after(path, 0)
    }

    /// Keeps the file's first `length` bytes, and goes on from there.
    pub fn after(path: &Path, length: u64) -> Result<Self> {
        let open = || {
            path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            let file = File::options().create(true).append(true).open(path)?;
            file.try_lock().map_err(|_| std::io::Error::other("another process is writing it"))?;
            file.set_len(length).map(|()| file)
        };
        Ok(Self {
            file: BufWriter::new(open().with_context(|| format!("cannot write {}", path.display()))?),
            path: path.to_owned(),
            count: 0,
        })
    }

    pub fn write<T: Serialize>(&mut self, values: impl IntoIterator<Item = T>) -> Result<()> {
        let write = || {
            for value in values {
                serde_json::to_writer(&mut self.file, &value)?;
                self.file.write_all(b"\n")?;
                self.count += 1;
            }
            self.file.flush()
        };
        write().with_context(|| format!("cannot write {}", self.path.display()))
    }
}
