//! Keeping the store from the machine's other users, and the secret that opens its server.

use std::io::Write;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::{Result, Store, at};

pub const DATABASE: &str = "runs.sqlite";
pub const FOLDERS: [&str; 9] =
    ["blobs", "cache", "corrections", "libraries", "locks", "models", "out", "trusted", "uploads"];
const FILES: [&str; 5] = [DATABASE, "runs.sqlite-wal", "runs.sqlite-shm", TOKEN, "veduta.toml"];
const TOKEN: &str = "token";

#[cfg(unix)]
fn close(path: &Path) -> std::io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let closed = std::fs::metadata(path).and_then(|metadata| match metadata.permissions().mode() {
        mode if mode & 0o077 == 0 => Ok(()),
        mode => std::fs::set_permissions(path, PermissionsExt::from_mode(mode & !0o077)),
    });
    closed.or_else(|cause| if cause.kind() == std::io::ErrorKind::NotFound { Ok(()) } else { Err(cause) })
}

/// A profile's folders are its user's alone there.
#[cfg(not(unix))]
fn close(_: &Path) -> std::io::Result<()> {
    Ok(())
}

/// Makes the store's folders, and closes all that it holds to others.
pub(crate) fn prepare(home: &Path) -> Result<()> {
    std::fs::create_dir_all(home).map_err(at(home))?;
    let own = || FOLDERS.iter().chain(&FILES);
    // A folder that holds other things too, such as /tmp, or that another user owns, is not ours to close.
    if std::fs::read_dir(home)
        .map_err(at(home))?
        .flatten()
        .all(|entry| own().any(|name| entry.file_name() == *name))
    {
        close(home).ok();
    }
    FOLDERS.iter().try_for_each(|name| std::fs::create_dir_all(home.join(name)).map_err(at(home)))?;
    // SQLite gives its other files the permissions of this one.
    if !home.join(DATABASE).exists() {
        create_once(&home.join(DATABASE), "")?;
    }
    own().map(|name| home.join(name)).try_for_each(|path| close(&path).map_err(at(&path)))
}

/// A private file, whole or absent. One that is there already stays as it is.
fn create_once(path: &Path, text: &str) -> Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.with_file_name("locks")).map_err(at(path))?;
    file.write_all(text.as_bytes()).map_err(at(path))?;
    match file.persist_noclobber(path) {
        Err(failure) if !path.exists() => Err(at(path)(failure.error)),
        _ => Ok(()),
    }
}

/// 256 bits that cannot be guessed, in hexadecimal.
pub fn secret() -> String {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes.map(|byte| format!("{byte:02x}")).concat()
}

impl Store {
    pub fn token_file(&self) -> PathBuf {
        self.home.join(TOKEN)
    }

    /// The server's token, made on first use.
    pub fn token(&self) -> Result<String> {
        let file = self.token_file();
        if !file.exists() {
            create_once(&file, &secret())?;
        }
        Ok(std::fs::read_to_string(&file).map_err(at(&file))?.trim().to_owned())
    }

    fn trust_note(&self, file: &Path) -> PathBuf {
        self.home.join("trusted").join(format!("{:x}", Sha256::digest(file.as_os_str().as_encoded_bytes())))
    }

    /// Whether the user has trusted the file at this place, with these very contents.
    pub fn trusts(&self, file: &Path, contents: &[u8]) -> bool {
        std::fs::read(self.trust_note(file)).is_ok_and(|noted| noted == Sha256::digest(contents)[..])
    }

    pub fn trust(&self, file: &Path, contents: &[u8]) -> Result<()> {
        let note = self.trust_note(file);
        std::fs::write(&note, Sha256::digest(contents)).map_err(at(&note))
    }

    /// Whether it was trusted.
    pub fn distrust(&self, file: &Path) -> Result<bool> {
        let note = self.trust_note(file);
        Ok(note.exists() && std::fs::remove_file(&note).map(|()| true).map_err(at(&note))?)
    }
}
