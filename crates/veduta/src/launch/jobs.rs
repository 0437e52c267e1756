//! Runs in the background, for the server and for MCP: a bounded queue, progress to wait on, and stopping.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use anyhow::Result;
use itertools::Itertools;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use veduta_agent::Stop;
use veduta_core::settings::Caps;
use veduta_store::{Store, WorkLock};

use super::{Documents, Launcher, Order, OwnedRun, Provenance};

use crate::output::folder::Folder;
use crate::output::{StoredRun, terminal};

pub const AT_ONCE: u16 = 16;
/// Running and waiting together, for each run that may be at work.
const PLACES_PER_SEAT: usize = 4;

/// There is no room in the queue.
#[derive(Debug)]
pub struct Full(usize);

impl std::fmt::Display for Full {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} runs are already under way or waiting; try again shortly", self.0)
    }
}

impl std::error::Error for Full {}

struct Active {
    stop: Stop,
    /// Whether it has left the queue. It is sent again at each event, and closes when the run ends.
    progress: watch::Receiver<bool>,
    lock: Weak<WorkLock>,
}

pub struct Jobs {
    pub launcher: Arc<Launcher>,
    /// Where finished runs' files go, each in its own folder.
    output: Option<PathBuf>,
    active: Mutex<HashMap<String, Active>>,
    capacity: usize,
    places: Arc<Semaphore>,
    seats: Semaphore,
}

pub type Place = OwnedSemaphorePermit;

impl Jobs {
    pub fn new(launcher: Launcher, output: Option<PathBuf>, at_once: u16) -> Arc<Self> {
        let capacity = usize::from(at_once) * PLACES_PER_SEAT;
        Arc::new(Self {
            launcher: Arc::new(launcher),
            output,
            active: Mutex::default(),
            capacity,
            places: Arc::new(Semaphore::new(capacity)),
            seats: Semaphore::new(at_once.into()),
        })
    }

    pub fn store(&self) -> &Store {
        &self.launcher.store
    }

    fn active(&self) -> MutexGuard<'_, HashMap<String, Active>> {
        self.active.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn full(&self) -> Full {
        Full(self.capacity)
    }

    pub fn reserve(&self) -> Result<Place> {
        Ok(self.places.clone().try_acquire_owned().map_err(|_| self.full())?)
    }

    /// The launcher, with its libraries brought up to date and any `documents` added.
    pub async fn launcher_with(&self, documents: Vec<PathBuf>) -> Result<Arc<Launcher>> {
        let base = self.launcher.clone();
        let prepare = move || {
            base.refresh()?;
            Ok(if documents.is_empty() { base } else { Arc::new(base.with_documents(documents)?) })
        };
        tokio::task::spawn_blocking(prepare).await?
    }

    /// The documents that were sent with a run. Libraries elsewhere on the disk are not this server's to open.
    pub fn documents_of(&self, run: &str) -> Result<Vec<PathBuf>> {
        let uploads = self.store().uploads();
        Ok(Provenance::of(self.store().first_event(run)?.as_slice())
            .setup
            .library
            .into_iter()
            .filter(|path| path.starts_with(&uploads))
            .collect())
    }

    pub fn folder_for(&self, run: &str) -> Option<PathBuf> {
        self.output.as_ref().map(|output| output.join(run))
    }

    pub async fn submit(
        self: &Arc<Self>,
        place: Place,
        mut order: Order,
        mut documents: Vec<PathBuf>,
    ) -> Result<String> {
        let (pause, is_retry) = (self.store().pause_sweeps()?, order.retries.is_some());
        for earlier in order.revises.iter_mut().chain(&mut order.retries) {
            *earlier = self.store().resolve(earlier)?;
            // Documents that were read anew stand in for the earlier run's.
            let is_renewed =
                (order.is_refresh || is_retry) && documents.iter().any(|own| Documents::are_in(own));
            let inherited =
                self.documents_of(earlier)?.into_iter().filter(|own| !is_renewed || !Documents::are_in(own));
            documents = documents.into_iter().chain(inherited).unique().collect();
        }
        let jobs = self.clone();
        // In a task of its own, so that a client that hangs up cannot leave a run recorded but not started.
        let begin = async move {
            let (_pause, launcher) = (pause, jobs.launcher_with(documents).await?);
            jobs.begin(place, launcher, order).await
        };
        tokio::spawn(begin).await?
    }

    /// Starts a run on libraries that are up to date.
    pub async fn begin(
        self: &Arc<Self>,
        place: Place,
        launcher: Arc<Launcher>,
        order: Order,
    ) -> Result<String> {
        let owned = launcher.begin(Order { served: true, ..order }, |id| Ok(self.folder_for(id))).await?;
        Ok(self.spawn(place, launcher, owned))
    }

    /// The lock of a run that is queued or running. No sweep takes the run while it is kept.
    pub fn lock_of(&self, run: &str) -> Option<Arc<WorkLock>> {
        self.active().get(run)?.lock.upgrade()
    }

    pub async fn resume(
        self: &Arc<Self>,
        run: &str,
        approve: bool,
        repaint: bool,
        caps: impl FnOnce(Caps) -> Caps,
    ) -> Result<()> {
        let (place, _pause) = (self.reserve()?, self.store().pause_sweeps()?);
        let launcher = self.launcher_with(self.documents_of(run)?).await?;
        let mut owned = launcher.reopen(run)?;
        owned.run.repaint = repaint;
        owned.run.resume(caps(owned.run.episode.settings.caps), approve)?;
        self.spawn(place, launcher, owned);
        Ok(())
    }

    /// Takes up the runs that an earlier server was working on when it died.
    pub async fn recover(self: &Arc<Self>) -> Result<()> {
        for run in self.store().unfinished()? {
            let provenance = Provenance::of(&self.store().events(&run).unwrap_or_default());
            // One that a live process holds is that process's.
            let is_ours = provenance.served
                && self.store().lock(&run).is_ok()
                && provenance.setup.policy == self.launcher.setup.policy
                && provenance.setup.painter == self.launcher.setup.painter;
            if is_ours && let Err(why) = self.resume(&run, false, false, |caps| caps).await {
                terminal::notice(format!("Run {run} was not taken up again: {why:#}"));
            }
        }
        Ok(())
    }

    fn spawn(self: &Arc<Self>, place: Place, launcher: Arc<Launcher>, mut owned: OwnedRun) -> String {
        let id = owned.run.id.clone();
        let (sender, progress) = watch::channel(false);
        self.active().insert(
            id.clone(),
            Active { stop: owned.run.stop.clone(), progress, lock: Arc::downgrade(&owned.lock) },
        );
        let ticker = sender.clone();
        owned.run.listener = Some(Arc::new(move |_| ticker.send_modify(|_| ())));
        let (jobs, run) = (self.clone(), id.clone());
        tokio::spawn(async move {
            let seat = tokio::select! {
                seat = jobs.seats.acquire() => seat.ok(),
                () = owned.run.stop.requested() => None,
            };
            sender.send_replace(true);
            let folder = jobs.folder_for(&run);
            let work = async move {
                let policy = launcher.policy(&owned.run.episode);
                owned.run.drive(&*policy).await?;
                folder.map_or(Ok(()), |folder| deliver(&launcher.store, &folder, &owned.run.id))
            };
            // Apart, so that a panic in one run still frees its place.
            if let Err(why) = tokio::spawn(work).await.map_err(anyhow::Error::from).flatten() {
                terminal::notice(format!("Run {run} stopped: {why:#}"));
            }
            jobs.active().remove(&run);
            drop((seat, place, sender));
        });
        id
    }

    /// None once the run is no longer queued or running.
    pub fn watch(&self, run: &str) -> Option<watch::Receiver<bool>> {
        self.active().get(run).map(|active| active.progress.clone())
    }

    pub async fn wait(&self, run: &str) {
        if let Some(mut progress) = self.watch(run) {
            while progress.changed().await.is_ok() {}
        }
    }

    pub fn status(&self, record: &StoredRun) -> &'static str {
        self.watch(&record.id)
            .map_or(record.status(), |progress| if *progress.borrow() { "running" } else { "queued" })
    }

    /// A run's record, with its status. One that ends while it is being read is read again.
    pub fn read(&self, run: &str) -> Result<(StoredRun, &'static str)> {
        let was_active = self.watch(run).is_some();
        let record = StoredRun::load(self.store(), run)?;
        let status = self.status(&record);
        if was_active && status == "unfinished" { self.read(run) } else { Ok((record, status)) }
    }

    pub fn stop(&self, run: &str) {
        self.active().get(run).into_iter().for_each(|active| active.stop.request());
    }

    /// Stops every run, and waits for paintings that are under way.
    pub async fn wind_down(&self) {
        let runs: Vec<String> = self.active().keys().cloned().collect();
        runs.iter().for_each(|run| self.stop(run));
        futures::future::join_all(runs.iter().map(|run| self.wait(run))).await;
    }
}

pub fn deliver(store: &Store, folder: &Path, run: &str) -> Result<()> {
    Folder::claim(Some(folder), run)?.deliver(store, &StoredRun::load(store, run)?, None).map(drop)
}
