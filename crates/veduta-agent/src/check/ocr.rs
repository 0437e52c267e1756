use std::borrow::Cow;
use std::path::PathBuf;
use std::process::{Output, Stdio};
use std::time::Duration;

use bytes::Bytes;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::sync::OnceCell;
use veduta_core::work::Checker;
use veduta_core::worker::Deaths;
use veduta_imaging::{Encoded, RgbaImage};

use super::{Transcription, Word};

const DEADLINE: Duration = Duration::from_secs(90);
/// Scattered text under a local threshold, and blocks under a global one. Each finds words that the other misses.
const PASSES: [(&str, &str); 2] = [("11", "thresholding_method=2"), ("6", "thresholding_method=0")];

/// What one line of text says.
#[derive(Debug, Clone, Default)]
pub struct Said {
    pub words: String,
    /// In its least sure word, from 0 to 100.
    pub confidence: f64,
}

/// A painting at no more than the size that painters paint. Tesseract takes most of a minute over an enlarged one.
pub struct Reduced {
    pub png: Bytes,
    /// From its pixels to the painting's.
    pub factor: f64,
}

impl Reduced {
    const EDGE: u32 = 2048;

    pub fn of(pixels: &RgbaImage, png: &Encoded) -> Self {
        let small = match veduta_imaging::shrink(pixels, Self::EDGE) {
            Cow::Borrowed(_) => png.clone(),
            Cow::Owned(small) => veduta_imaging::png(&small),
        };
        Self { factor: f64::from(png.width) / f64::from(small.width), png: small.bytes }
    }
}

pub struct Tesseract {
    program: PathBuf,
    languages: OnceCell<String>,
}

impl Tesseract {
    /// The one on `PATH`, if any.
    pub fn find() -> Option<Self> {
        let name = format!("tesseract{}", std::env::consts::EXE_SUFFIX);
        let program = std::env::split_paths(&std::env::var_os("PATH")?)
            .map(|folder| folder.join(&name))
            .find(|file| file.is_file())?;
        Some(Self { program, languages: OnceCell::new() })
    }

    pub async fn reads(&self, chinese: bool) -> bool {
        let installed = self
            .languages
            .get_or_init(|| async { self.run(&["--list-langs"], &[]).await.unwrap_or_default() })
            .await;
        installed.lines().any(|language| language.trim() == if chinese { "chi_sim" } else { "eng" })
    }

    async fn run(&self, arguments: &[&str], input: &[u8]) -> std::io::Result<String> {
        let mut deaths = Deaths::default();
        loop {
            let output = self.run_once(arguments, input).await?;
            if output.status.success() {
                return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
            }
            if deaths.after(output.status).is_some() {
                return Err(std::io::Error::other(output.status.to_string()));
            }
        }
    }

    async fn run_once(&self, arguments: &[&str], input: &[u8]) -> std::io::Result<Output> {
        let mut command = Command::new(&self.program);
        command
            .args(arguments)
            .env("OMP_THREAD_LIMIT", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .kill_on_drop(true);
        #[cfg(unix)]
        command.process_group(0);
        let mut process = command.spawn()?;
        if let Some(mut pipe) = process.stdin.take() {
            // One that has died is known by its status.
            pipe.write_all(input).await.ok();
        }
        tokio::time::timeout(DEADLINE, process.wait_with_output()).await?
    }

    /// Reads a TIFF file that has one line of text on each of its `count` pages.
    ///
    /// Taken as `is_raw`, even a lone digit is read, and so is a mark or two that is not there.
    pub async fn read_lines(
        &self,
        tiff: &[u8],
        count: usize,
        chinese: bool,
        is_raw: bool,
    ) -> Result<Vec<Said>, String> {
        let language = if chinese { "chi_sim" } else { "eng" };

        let options =
            ["stdin", "stdout", "-l", language, "--psm", if is_raw { "13" } else { "7" }, "--dpi", "300"];
        let settings =
            ["load_system_dawg=0", "load_freq_dawg=0", "tessedit_do_invert=0", "tessedit_create_tsv=1"];
        let arguments: Vec<&str> =
            options.into_iter().chain(settings.into_iter().flat_map(|own| ["-c", own])).collect();
        let table = self.run(&arguments, tiff).await.map_err(|cause| format!("Tesseract failed: {cause}"))?;
        let mut lines = vec![Said::default(); count];
        for cells in table.lines().map(|row| row.split('\t').collect::<Vec<_>>()) {
            let [_, page, .., confidence, word] = cells[..] else { continue };
            let line = page.parse::<usize>().ok().and_then(|page| lines.get_mut(page.checked_sub(1)?));
            let Some((line, confidence)) =
                line.zip(confidence.parse::<f64>().ok()).filter(|_| !word.trim().is_empty())
            else {
                continue;
            };
            let is_wide = |c: char| veduta_core::text::is_han(c) || "，。：；、（）！？".contains(c);
            line.confidence =
                if line.words.is_empty() { confidence } else { line.confidence.min(confidence) };
            if !line.words.is_empty() && !line.words.ends_with(is_wide) && !word.starts_with(is_wide) {
                line.words.push(' ');
            }
            line.words.push_str(word.trim());
        }
        Ok(lines)
    }

    pub async fn read(&self, png: &[u8], chinese: bool) -> Result<Transcription, String> {
        let language = if chinese { "chi_sim" } else { "eng" };
        let pass = |(segmentation, threshold)| {
            // Without its dictionaries it is less apt to correct what it sees.
            let arguments = [
                "stdin",
                "stdout",
                "-l",
                language,
                "--psm",
                segmentation,
                "-c",
                threshold,
                "-c",
                "load_system_dawg=0",
                "-c",
                "load_freq_dawg=0",
                "-c",
                "tessedit_create_tsv=1",
            ];
            async move { self.run(&arguments, png).await.map(|table| table.lines().filter_map(word).collect()) }
        };
        let passes = futures::future::try_join_all(PASSES.map(pass))
            .await
            .map_err(|cause| format!("Tesseract failed: {cause}"))?;
        Ok(Transcription { by: Checker::Ocr, passes })
    }
}

fn word(row: &str) -> Option<Word> {
    let cells: Vec<&str> = row.split('\t').collect();
    let [left, top, width, height, confidence] =
        [6, 7, 8, 9, 10].map(|at| cells.get(at).and_then(|cell| cell.parse::<f64>().ok()));
    let text = cells.get(11).map(|text| text.trim()).filter(|text| !text.is_empty())?;
    Some(Word {
        text: text.to_owned(),
        bounds: [left?, top?, left? + width?, top? + height?],
        sure: confidence? >= 85.0,
    })
}
