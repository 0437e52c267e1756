//! Warm workers. One that overruns or dies is dropped, and a new one takes its place.

use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::sync::Semaphore;
use veduta_core::worker::{Blame, Deaths};

use crate::protocol::{Reply, Request};
use crate::{Document, Error, Job, Page};

/// The argument on which the program must call [`crate::worker::serve`].
pub const WORKER_COMMAND: &str = "typeset-worker";

const CODE_DEADLINE: Duration = Duration::from_secs(6);
/// The layouts are trusted, and a print-size page of photos on a busy machine takes a while.
pub(crate) const LAYOUT_DEADLINE: Duration = Duration::from_secs(90);

pub struct Typesetter {
    program: PathBuf,
    idle: Mutex<Vec<Worker>>,
    seats: Semaphore,
}

struct Worker {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Typesetter {
    pub fn new(program: PathBuf) -> Self {
        let seats = std::thread::available_parallelism().map_or(2, usize::from).min(8);
        Self { program, idle: Mutex::default(), seats: Semaphore::new(seats) }
    }

    /// Starts a worker ahead of the first page.
    pub fn prepare(&self) {
        // A worker that cannot start says so when it is needed.
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).extend(self.start().ok());
    }

    fn start(&self) -> std::io::Result<Worker> {
        let mut command = Command::new(&self.program);
        // The worker needs no keys: only what finds fonts.
        let kept =
            ["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "FONTCONFIG_FILE", "SYSTEMROOT", "USERPROFILE"];
        command.env_clear().envs(kept.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command
            .arg(WORKER_COMMAND)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .kill_on_drop(true);
        // Ctrl-C goes to the whole foreground group, and a stopping run still has a picture to set.
        #[cfg(unix)]
        command.process_group(0);
        let mut process = command.spawn()?;
        let pipes = process.stdin.take().zip(process.stdout.take());
        let (input, output) = pipes.ok_or_else(|| std::io::Error::other("it has no pipes"))?;
        Ok(Worker { process, input, output: BufReader::new(output) })
    }
}

#[async_trait::async_trait]
impl crate::Typeset for Typesetter {
    async fn set(&self, job: Job) -> Result<Page, Error> {
        let _seat = self.seats.acquire().await;
        let deadline =
            if matches!(job.document, Document::Code(_)) { CODE_DEADLINE } else { LAYOUT_DEADLINE };
        let (request, files) = request_for(job).map_err(Error::Worker)?;
        let (mut warm, mut deaths) =
            (self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop(), Deaths::default());
        loop {
            let mut worker = warm.take().map_or_else(|| self.start(), Ok).map_err(Error::Worker)?;
            let too_long = |_| {
                Error::Document(format!(
                    "typesetting took more than {} s; remove long loops",
                    deadline.as_secs()
                ))
            };
            if let Ok(reply) =
                tokio::time::timeout(deadline, worker.set(&request, &files)).await.map_err(too_long)?
            {
                self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(worker);
                return reply.map_err(Error::Document);
            }
            let status = worker.end().await.map_err(Error::Worker)?;
            match deaths.after(status) {
                Some(Blame::Input) => {
                    return Err(Error::Document(
                        "typesetting ran out of memory or nested too deeply; use smaller values and pictures"
                            .into(),
                    ));
                }
                Some(Blame::Machine) => return Err(Error::Killed(status)),
                None => {}
            }
        }
    }
}

type Files = Vec<(String, bytes::Bytes)>;

/// The line that opens a job, and the files that follow it.
fn request_for(mut job: Job) -> std::io::Result<(String, Files)> {
    let files = std::mem::take(&mut job.files);
    let request: Request = (job, files.iter().map(|(name, bytes)| (name.clone(), bytes.len())).collect());
    Ok((serde_json::to_string(&request)? + "\n", files))
}

impl Worker {
    /// With its pipes closed, one that still lives ends too.
    async fn end(self) -> std::io::Result<ExitStatus> {
        let Self { mut process, input, output } = self;
        drop((input, output));
        process.wait().await
    }

    async fn set(&mut self, request: &str, files: &Files) -> std::io::Result<Result<Page, String>> {
        self.input.write_all(request.as_bytes()).await?;
        for (_, bytes) in files {
            self.input.write_all(bytes).await?;
        }
        self.input.flush().await?;

        let mut line = String::new();
        self.output.read_line(&mut line).await?;
        let (mut page, lengths) = match serde_json::from_str::<Reply>(&line)? {
            Ok(reply) => reply,
            Err(why) => return Ok(Err(why)),
        };
        [page.png, page.file] = lengths.map(|length| vec![0; length]);
        self.output.read_exact(&mut page.png).await?;
        self.output.read_exact(&mut page.file).await?;
        Ok(Ok(page))
    }
}
