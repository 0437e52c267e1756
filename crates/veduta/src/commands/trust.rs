//! `trust`: letting a folder's veduta.toml name models, keys and servers.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;

use crate::config::FILE_NAME;
use crate::config::files::SettingsFile;
use crate::launch::open_store;
use crate::output::terminal;
use crate::wrong;

pub fn trust(place: &Path, revoke: bool) -> Result<ExitCode> {
    let folder = if place.ends_with(FILE_NAME) { &place.with_file_name(".") } else { place };
    let (store, file) =
        (open_store()?, folder.canonicalize().unwrap_or_else(|_| folder.to_owned()).join(FILE_NAME));
    if revoke {
        let verb = if store.distrust(&file)? { "is no longer" } else { "was not" };
        terminal::print(format!("{} {verb} trusted.", file.display()))?;
        return Ok(ExitCode::SUCCESS);
    }
    if !file.is_file() {
        return Err(wrong(format!("there is no {} to trust; `veduta init` writes one", file.display())));
    }
    let file = SettingsFile::read(&file)?;
    let powers: String = file.powers()?.iter().map(|setting| format!("\n  {setting}")).collect();
    store.trust(&file.path, &file.bytes)?;
    terminal::print(format!("{} is trusted until it changes.{powers}", file.path.display()))?;
    Ok(ExitCode::SUCCESS)
}
