//! Reading in a process of its own. A small file can unpack to gigabytes, or keep a parser busy for hours.

use std::io::{Read, Write};
use std::process::{Command, ExitStatus, Stdio};

use veduta_core::worker::{Blame, Deaths};

use super::{Contents, Format, contents};

/// The argument on which the program must call [`serve`].
pub const WORKER_COMMAND: &str = "read-worker";

const MEMORY_MB: u64 = 2048;
/// What the articles may come to, since the caller holds them all.
const MAX_ARTICLE_MB: u64 = 400;
const SECONDS: u64 = 20;
const SECONDS_PER_MB: u64 = 3;

fn seconds_for(bytes: &[u8]) -> u64 {
    SECONDS + SECONDS_PER_MB * (bytes.len() as u64 >> 20)
}

/// Whether reading can cost more than a moment, whatever the file holds. A process costs more than a small page.
fn is_risky(format: Format, bytes: &[u8]) -> bool {
    match format {
        Format::Pdf | Format::Docx | Format::Spreadsheet => true,
        // Its cost is in step with its size.
        Format::Delimited => false,
        // Parsing is quadratic in the depth of nesting.
        Format::Html => bytes.len() > 30_000,
        _ => bytes.len() > 1 << 20,
    }
}

fn in_worker(format: Format, name: &str, bytes: &[u8]) -> std::io::Result<(Vec<u8>, ExitStatus)> {
    let mut command = Command::new(std::env::current_exe()?);
    command
        .env_clear()
        .arg(WORKER_COMMAND)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    // Ctrl-C goes to the whole foreground group, and would pass for a fault of the file.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut worker = command.spawn()?;
    let (input, output, mut answer) = (worker.stdin.take(), worker.stdout.take(), Vec::new());
    // A worker that dies closes its pipes, and is known by its unfinished answer.
    input.map(|mut input| {
        writeln!(input, "{}", serde_json::json!((format, name))).and(input.write_all(bytes))
    });
    output.map(|output| output.take(MAX_ARTICLE_MB << 20).read_to_end(&mut answer));
    Ok((answer, worker.wait()?))
}

/// As [`contents`], within limits of memory and time. The outer error is the machine's fault, and not the file's.
pub fn within_limits(format: Format, name: &str, bytes: &[u8]) -> Result<Result<Contents, String>, String> {
    if !is_risky(format, bytes) {
        return Ok(contents(format, name, bytes));
    }
    let mut deaths = Deaths::default();
    loop {
        let (answer, status) =
            in_worker(format, name, bytes).map_err(|cause| format!("its reader did not start: {cause}"))?;
        if let Ok(contents) = serde_json::from_slice(&answer) {
            return Ok(contents);
        }
        let is_cut = answer.len() as u64 >= MAX_ARTICLE_MB << 20;
        match if is_cut { Some(Blame::Input) } else { deaths.after(status) } {
            Some(Blame::Input) => {
                return Ok(Err(format!(
                    "reading it takes over {MEMORY_MB} MB or {} s, or gives over {MAX_ARTICLE_MB} MB of records; split it, or clear any stray cells far from its table",
                    seconds_for(bytes)
                )));
            }
            Some(Blame::Machine) => {
                return Err(format!(
                    "something outside keeps ending its reader ({status}); free some memory, or stop what ends it, and try again"
                ));
            }
            None => {}
        }
    }
}

/// Reads one file from standard input.
pub fn serve() -> std::io::Result<()> {
    let (mut head, mut bytes) = (String::new(), Vec::new());
    std::io::stdin().read_line(&mut head)?;
    std::io::stdin().read_to_end(&mut bytes)?;
    let (format, name): (Format, String) = serde_json::from_str(&head)?;
    // Where a limit is already lower, it stays.
    #[cfg(unix)]
    for (resource, limit) in [
        (rlimit::Resource::DATA, MEMORY_MB << 20),
        (rlimit::Resource::CPU, seconds_for(&bytes)),
        (rlimit::Resource::CORE, 0),
    ] {
        // At a hard limit on time the signal is SIGKILL, which would pass for one from outside.
        resource.set(limit, limit + u64::from(resource == rlimit::Resource::CPU)).ok();
    }
    let mut output = std::io::BufWriter::new(std::io::stdout().lock());
    serde_json::to_writer(&mut output, &contents(format, &name, &bytes))?;
    output.flush()
}
