use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use veduta_core::event::Event;
use veduta_core::evidence::Blob;

use crate::{Archive, Error, Result, at};

/// Larger files wait on disk, so that a thousand runs at once do not hold every photo that they found.
const IN_MEMORY_BYTES: usize = 64 * 1024;
/// Runs share a temporary file up to this size, since one each would use up the process's descriptors.
const SHARED_BYTES: u64 = 256 << 20;

/// An archive for one run that leaves nothing behind. A temporary file has no name, and goes with its last run.
#[derive(Default)]
pub struct Scratch {
    contents: Mutex<(Vec<Event>, HashMap<Blob, Kept>)>,
}

/// One file of such a run, which may outlive the archive.
#[derive(Debug, Clone, Default)]
pub struct Kept {
    spilt: Option<Spilt>,
    loaded: OnceLock<Vec<u8>>,
}

#[derive(Debug, Clone)]
struct Spilt {
    file: Arc<Mutex<File>>,
    start: u64,
    length: usize,
}

fn held<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn spill(bytes: &[u8]) -> std::io::Result<Kept> {
    static LATEST: Mutex<Weak<Mutex<File>>> = Mutex::new(Weak::new());
    let mut latest = held(&LATEST);
    let file = latest.upgrade().map_or_else(|| tempfile::tempfile().map(|file| Arc::new(file.into())), Ok)?;
    let start = {
        let mut file = held(&file);
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(bytes).map(|()| start)?
    };
    *latest = if start < SHARED_BYTES { Arc::downgrade(&file) } else { Weak::new() };
    Ok(Kept { spilt: Some(Spilt { file, start, length: bytes.len() }), loaded: OnceLock::new() })
}

impl From<Vec<u8>> for Kept {
    fn from(bytes: Vec<u8>) -> Self {
        Self { spilt: None, loaded: bytes.into() }
    }
}

impl Kept {
    /// The bytes, which stay in memory from here on.
    pub fn bytes(&self) -> &[u8] {
        // Giving none would have the policy scored for the disk's fault.
        self.loaded.get_or_init(|| self.copy().expect("the temporary file can be read back"))
    }

    pub fn copy(&self) -> std::io::Result<Vec<u8>> {
        let Some(Spilt { file, start, length }) = &self.spilt else {
            return Ok(self.loaded.get().cloned().unwrap_or_default());
        };
        let (mut file, mut bytes) = (held(file), vec![0; *length]);
        file.seek(SeekFrom::Start(*start))?;
        file.read_exact(&mut bytes).map(|()| bytes)
    }
}

impl Scratch {
    /// The run's events and files.
    pub fn take(&self) -> (Vec<Event>, HashMap<Blob, Kept>) {
        std::mem::take(&mut held(&self.contents))
    }
}

impl Archive for Scratch {
    fn append(&self, _run: &str, events: &[Event]) -> Result<()> {
        held(&self.contents).0.extend_from_slice(events);
        Ok(())
    }

    fn put(&self, bytes: &[u8], extension: &str) -> Result<Blob> {
        let blob = crate::blobs::name_of(bytes, extension);
        if !held(&self.contents).1.contains_key(&blob) {
            // With no room or no folder for the file, memory serves as well.
            let spilt = (bytes.len() > IN_MEMORY_BYTES).then(|| spill(bytes).ok()).flatten();
            held(&self.contents).1.insert(blob.clone(), spilt.unwrap_or_else(|| bytes.to_vec().into()));
        }
        Ok(blob)
    }

    fn get(&self, blob: &str) -> Result<Vec<u8>> {
        let contents = held(&self.contents);
        let kept = contents.1.get(blob).ok_or_else(|| Error::Damaged(blob.into()))?;
        kept.copy().map_err(at(&std::env::temp_dir()))
    }
}
