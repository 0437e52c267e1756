use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use veduta_core::event::Event;
use veduta_core::evidence::Blob;

use crate::{Archive, Error, Result};

/// An archive for work that leaves nothing on disk. It holds files until it is dropped, and no events.
#[derive(Default)]
pub struct Scratch(Mutex<HashMap<Blob, Vec<u8>>>);

impl Archive for Scratch {
    fn append(&self, _run: &str, _events: &[Event]) -> Result<()> {
        Ok(())
    }

    fn put(&self, bytes: &[u8], extension: &str) -> Result<Blob> {
        let blob = crate::blobs::name_of(bytes, extension);
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(blob.clone(), bytes.to_vec());
        Ok(blob)
    }

    fn get(&self, blob: &str) -> Result<Vec<u8>> {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get(blob)
            .cloned()
            .ok_or_else(|| Error::Damaged(blob.into()))
    }
}
