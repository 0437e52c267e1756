//! Documents that were sent to a server, kept as folders so that they can be libraries.

use std::path::PathBuf;

use sha2::{Digest, Sha256};

use crate::{Result, Store, at};

impl Store {
    pub fn uploads(&self) -> PathBuf {
        self.home.join("uploads")
    }

    /// A folder called `name` with these files, given by relative paths. The same files give the same folder.
    pub fn keep_uploads(&self, name: &str, files: &[(String, &[u8])]) -> Result<PathBuf> {
        let hash = files.iter().fold(Sha256::new(), |hash, (path, bytes)| {
            hash.chain_update(Sha256::digest(path)).chain_update(Sha256::digest(bytes))
        });
        let (uploads, folder) = (self.uploads(), self.uploads().join(format!("{:x}", hash.finalize())));
        if !folder.join(name).exists() {
            std::fs::create_dir_all(&uploads).map_err(at(&uploads))?;
            let draft = tempfile::tempdir_in(&uploads).map_err(at(&uploads))?;
            for (path, bytes) in files {
                let file = draft.path().join(name).join(path);
                file.parent()
                    .map_or(Ok(()), std::fs::create_dir_all)
                    .and_then(|()| std::fs::write(&file, bytes))
                    .map_err(at(&file))?;
            }
            // Losing a race to the same files is no failure.
            std::fs::rename(draft.path(), &folder)
                .or_else(|cause| if folder.join(name).exists() { Ok(()) } else { Err(at(&folder)(cause)) })?;
        }
        crate::touch(&folder);
        Ok(folder.join(name))
    }

    fn corrections_path(&self, file: &[u8]) -> PathBuf {
        self.home.join("corrections").join(format!("{:x}.toml", Sha256::digest(file)))
    }

    /// What the user said of a file with these bytes, whatever it was called.
    pub fn corrections(&self, file: &[u8]) -> Option<String> {
        std::fs::read_to_string(self.corrections_path(file)).ok()
    }

    pub fn keep_corrections(&self, file: &[u8], corrections: &str) -> Result<()> {
        let (path, folder) = (self.corrections_path(file), self.home.join("corrections"));
        let write = || {
            std::fs::create_dir_all(&folder)?;
            let draft = tempfile::NamedTempFile::new_in(&folder)?;
            std::fs::write(&draft, corrections)?;
            draft.persist(&path).map(drop).map_err(std::io::Error::from)
        };
        write().map_err(at(&path))
    }
}
