use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::json;
use veduta_lab::lines::Writer;
use veduta_lab::sim;
use veduta_lab::task::{Kind, Split, World};
use veduta_lab::tasks::{self, Bank, Drawer, Library, Suite};

use super::libraries::members;
use super::options::{Ground, Tasks};
use crate::config::Setup;
use crate::launch::{Launcher, open_store};
use crate::output::{progress, terminal};
use crate::wrong;

const NO_TASKS: &str = "no tasks can be drawn from it, since it has no table and no like pages with facts";

impl Ground {
    /// Every fifth is held out, in an order that only their names and the world's seed decide.
    fn collected(&self, base: &Launcher, collection: &Path) -> Result<Vec<Library>> {
        let (mut paths, mut libraries, bar) = (members(collection)?, Vec::new(), progress::bar("Libraries"));
        paths.sort_by_key(|path| {
            veduta_lab::random(&[&self.world, &path.file_name().unwrap_or_default().display()]).u64(..)
        });
        bar.set_length(paths.len() as u64);
        for (at, path) in paths.into_iter().enumerate() {
            let split = if at % 5 == 1 { Split::HeldOut } else { Split::Train };
            let open = || {
                Library::open(
                    World::Library(vec![path.clone()]),
                    base.with_documents(vec![path.clone()])?.harness,
                    Some(split),
                    self.world,
                )
            };
            match open() {
                Ok(library) if library.is_usable() => libraries.push(library),
                Ok(_) => terminal::notice(format!("warning: {}: {NO_TASKS}", path.display())),
                Err(why) => terminal::notice(format!("warning: {why:#}")),
            }
            bar.inc(1);
        }
        bar.finish_and_clear();
        Ok(libraries)
    }

    pub async fn open(
        &self,
        setup: &Setup,
        collection: Option<&Path>,
        suite: Suite,
    ) -> Result<tasks::Ground> {
        match suite {
            Suite::Charts if self.sim => {
                return Err(wrong("the simulator has no tables to chart; give --library"));
            }
            Suite::Nested if !self.sim => return Err(wrong("that suite is the simulator's; give --sim")),
            _ if self.sim => return Ok(tasks::Ground::Simulator(Arc::new(sim::World::new(self.world)))),
            _ => {}
        }
        let is_one = self.starts.is_empty() && collection.is_none();
        if is_one && setup.library.len() != 1 {
            return Err(wrong(
                "tasks come from one source: give --sim, one --library, --collection or --wikidata",
            ));
        }
        let only_sources = Setup {
            sources: setup.sources.clone(),
            library: if is_one { setup.library.clone() } else { Vec::new() },
            web: if self.starts.is_empty() { Some(false) } else { setup.web },
            ..Setup::default()
        };
        let launcher = Launcher::new(open_store()?, only_sources)?;
        launcher.warnings()?.iter().for_each(|warning| terminal::notice(format!("warning: {warning}")));
        let harness = launcher.harness.clone();
        let mut libraries = match (collection, &self.about) {
            (Some(folder), _) => self.collected(&launcher, folder)?,
            (None, Some(about)) if !is_one => {
                let catalog = harness.sources.iter().find_map(|source| source.catalog());
                let bank = Bank::by_crawling(
                    catalog.ok_or_else(|| wrong("--wikidata needs the web"))?,
                    &self.starts,
                    about,
                )
                .await?;
                vec![Library::of_the_web(harness, bank, self.world)]
            }
            _ => vec![Library::open(World::Library(setup.library.clone()), harness, None, self.world)?],
        };
        libraries.retain(Library::is_usable);
        if libraries.is_empty() {
            return Err(wrong(format!("the source was read, and {NO_TASKS}")));
        }
        Ok(tasks::Ground::Libraries(libraries))
    }
}

pub async fn tasks(options: Tasks) -> Result<()> {
    let setup = Setup::load(&*open_store()?, &options.setup)?;
    let writer = options
        .writer
        .as_ref()
        .or(setup.policy.as_ref())
        .filter(|spec| *spec != "none" && !options.ground.sim);
    if options.split == Some(Split::Train) && options.suite.is_of_a_paper() {
        return Err(wrong("that suite is all held out"));
    }
    let ground = options.ground.open(&setup, options.collection.as_deref(), options.suite).await?;
    let mut drawer = Drawer::new(ground, options.suite, setup.chat("writer", writer)?, options.seed);
    drawer.split = options.split;
    let (mut file, bar) = (Writer::create(&options.file)?, progress::bar("Tasks"));
    let (mut by_hops, mut by_kind) = (BTreeMap::<usize, usize>::new(), BTreeMap::<Kind, usize>::new());
    let (mut held_out, mut chinese) = (0, 0);
    bar.set_length(options.count as u64);
    while file.count < options.count {
        let task = drawer
            .next()
            .await
            .with_context(|| format!("{} tasks were written to {}", file.count, options.file.display()))?;
        *by_hops.entry(task.hops).or_default() += 1;
        *by_kind.entry(task.kind).or_default() += 1;
        held_out += usize::from(task.split == Split::HeldOut);
        chinese += usize::from(task.language == "zh");
        file.write([task])?;
        bar.inc(1);
    }
    bar.finish_and_clear();
    Ok(terminal::print_json(&json!({
        "tasks": file.count,
        "simulated": options.ground.sim,
        "held_out": held_out,
        "chinese": chinese,
        "by_kind": by_kind,
        "by_hops": by_hops,
        "rejected": drawer.rejected,
    }))?)
}
