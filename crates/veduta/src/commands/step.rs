//! `start` and `step`: any outside agent as the policy.

use std::io::Read;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};
use veduta_agent::{Run, prompts};
use veduta_core::action::Call;
use veduta_core::episode::{MAX_ARGUMENT_BYTES, too_long};
use veduta_core::event::{Move, Observation};
use veduta_store::Store;

use crate::cli::Make;
use crate::launch::{Launcher, Order, Provenance, open_store};
use crate::output::folder::Folder;
use crate::output::{StoredRun, terminal};
use crate::wrong;

pub fn briefing(store: &Store, run: &Run) -> Value {
    let inputs = Observation { pictures: run.episode.inputs(), ..Observation::default() };
    json!({
        "run": run.id,
        "instructions": format!("{}\n\n{}", prompts::instructions(&run.episode), prompts::opening(&run.episode)),
        "tools": prompts::tools(&run.episode),
        "evidence": evidence(store, run, &inputs),
    })
}

fn evidence(store: &Store, run: &Run, observation: &Observation) -> Vec<Value> {
    let known = &run.episode.evidence;
    let passages = observation.passages.iter().map(|id| (id, &known.passages[id.index()]));
    let pictures = observation.pictures.iter().map(|id| (id, &known.pictures[id.index()]));
    let passages = passages
        .map(|(id, passage)| json!({ "id": id, "text": format!("{}\n{}", passage.path(), passage.text()) }));
    let results =
        observation.results.iter().map(|id| json!({ "id": id, "text": known.results[id.index()].summary }));
    passages.chain(results).chain(pictures.map(|(id, picture)| json!({ "id": id, "text": picture.caption, "path": store.path_of(&picture.blob) }))).collect()
}

pub fn answer(store: &Store, run: &Run, observation: &Observation) -> Value {
    json!({ "ok": observation.ok, "observation": observation.text, "evidence": evidence(store, run, observation), "done": run.episode.ending.is_some() })
}

pub async fn start(order: Order, options: Make) -> Result<ExitCode> {
    let (launcher, mut owned, folder) = super::make::begin(order, &options, Launcher::new).await?;
    launcher.announce_hosts()?;
    owned.run.brief(veduta_agent::Audience::Newcomer).await?;
    // Nothing goes into it until the run ends.
    std::fs::remove_dir(&folder.path).ok();
    terminal::print_json(&briefing(&launcher.store, &owned.run))?;
    Ok(ExitCode::SUCCESS)
}

/// Standard input, unless it is so far past the limit that it is worth neither reading nor recording.
fn piped() -> Result<Option<String>> {
    let (most, mut bytes) = (4 * MAX_ARGUMENT_BYTES, Vec::new());
    let length =
        crate::output::progress::aside(|| std::io::stdin().take(most as u64).read_to_end(&mut bytes))?;
    let text = (length < most).then(|| String::from_utf8(bytes)).transpose();
    text.map_err(|_| wrong("the arguments are not UTF-8; save them in that encoding"))
}

pub async fn step(name: &str, tool: String, arguments: String) -> Result<ExitCode> {
    let arguments = if arguments == "-" { piped()? } else { Some(arguments) };
    let store = open_store()?;
    let id = store.resolve(name)?;
    let provenance = Provenance::of(&store.events(&id)?);
    let launcher = Launcher::new(store.clone(), provenance.setup)?;
    let mut owned = launcher.reopen(&id)?;
    let was_open = owned.run.episode.ending.is_none();
    let observation = match arguments {
        Some(text) => {
            let arguments = serde_json::from_str(&text).unwrap_or(Value::String(text));
            owned.run.play(Move::from(Call { tool, arguments })).await?
        }
        None => Observation::refusal(too_long()),
    };
    let mut answer = answer(&store, &owned.run, &observation);
    if was_open && owned.run.episode.ending.is_some() {
        let folder = Folder::claim(provenance.folder.as_deref(), &id).map_err(|why| {
 anyhow::anyhow!("run {id} is stored, but its files were not written ({why}); `veduta show {id} -o DIR` writes them") })?;
        answer["manifest"] =
            folder.deliver(&store, &StoredRun::load(&store, &id)?, Some(&*launcher.harness.typesetter))?;
    }
    terminal::print_json(&answer)?;
    Ok(ExitCode::SUCCESS)
}
