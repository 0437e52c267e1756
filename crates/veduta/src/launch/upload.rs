use std::io::Read;
use std::path::Path;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use veduta_imaging::MAX_FILE_BYTES;

use crate::wrong;

/// A file that the user gives with an order.
#[derive(Clone, Default)]
pub struct Upload {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Upload {
    pub fn from_data_url(address: &str, name: &str) -> Option<Self> {
        let (_, digits) = address.strip_prefix("data:")?.split_once(";base64,")?;
        Some(Self { name: name.to_owned(), bytes: BASE64_STANDARD.decode(digits).ok()? })
    }

    pub fn read(path: &Path) -> Result<Self> {
        let unreadable = |cause| wrong(format!("cannot read {}: {cause}", path.display()));
        let (file, mut bytes) = (std::fs::File::open(path).map_err(unreadable)?, Vec::new());
        let stated = file.metadata().map_err(unreadable)?.len();
        // A pipe states no length.
        if stated > MAX_FILE_BYTES as u64
            || file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?
                > MAX_FILE_BYTES
        {
            return Err(wrong(format!(
                "{} cannot be used: {}",
                path.display(),
                veduta_imaging::Error::TooLarge
            )));
        }
        Ok(Self { name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(), bytes })
    }
}
