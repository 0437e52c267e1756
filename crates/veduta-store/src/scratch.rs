use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use veduta_core::event::Event;
use veduta_core::evidence::Blob;

use crate::{Archive, Error, Result};

type Contents = (Vec<Event>, HashMap<Blob, Vec<u8>>);

/// An archive in memory, for one run that leaves nothing on disk.
#[derive(Default)]
pub struct Scratch(Mutex<Contents>);

impl Scratch {
    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The run's events and files.
    pub fn take(&self) -> Contents {
        std::mem::take(&mut self.contents())
    }
}

impl Archive for Scratch {
    fn append(&self, _run: &str, events: &[Event]) -> Result<()> {
        self.contents().0.extend_from_slice(events);
        Ok(())
    }

    fn put(&self, bytes: &[u8], extension: &str) -> Result<Blob> {
        let blob = crate::blobs::name_of(bytes, extension);
        self.contents().1.insert(blob.clone(), bytes.to_vec());
        Ok(blob)
    }

    fn get(&self, blob: &str) -> Result<Vec<u8>> {
        self.contents().1.get(blob).cloned().ok_or_else(|| Error::Damaged(blob.into()))
    }
}
