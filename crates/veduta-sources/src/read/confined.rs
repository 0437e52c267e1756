//! Reading in a process of its own. A small file can unpack to gigabytes, or keep a parser busy for hours.

use std::io::{Read, Write};
use std::process::{Command, Stdio};

use super::{Contents, Format, contents};

/// The argument on which the program must call [`serve`].
pub const WORKER_COMMAND: &str = "read-worker";

const MEMORY_MB: u64 = 2048;
/// What the records may come to, since the caller holds them all.
const MAX_RECORD_MB: u64 = 400;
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

fn in_worker(format: Format, name: &str, bytes: &[u8]) -> std::io::Result<Vec<u8>> {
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
    output.map(|output| output.take(MAX_RECORD_MB << 20).read_to_end(&mut answer));
    worker.wait()?;
    Ok(answer)
}

/// As [`contents`], within limits of memory and time.
pub fn within_limits(format: Format, name: &str, bytes: &[u8]) -> Result<Contents, String> {
    if !is_risky(format, bytes) {
        return contents(format, name, bytes);
    }
    let answer =
        in_worker(format, name, bytes).map_err(|cause| format!("its reader did not start: {cause}"))?;
    serde_json::from_slice(&answer).unwrap_or_else(|_| {
        Err(format!(
            "reading it takes over {MEMORY_MB} MB or {} s, or gives over {MAX_RECORD_MB} MB of records; split it, or clear any stray cells far from its table",
            seconds_for(bytes)
        ))
    })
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
        resource.set(limit, limit).ok();
    }
    let mut output = std::io::BufWriter::new(std::io::stdout().lock());
    serde_json::to_writer(&mut output, &contents(format, &name, &bytes))?;
    output.flush()
}
