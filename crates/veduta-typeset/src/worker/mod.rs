//! The process that runs Typst. Typst confines file access, but not time or memory.

mod code;
mod export;
mod faults;
mod fonts;
mod frames;
mod raster;
mod sheets;
mod tags;
mod tiles;
mod world;

use std::io::{BufRead, Read, Write};
use std::sync::mpsc::{RecvTimeoutError, channel};

use typst_layout::PagedDocument;

use crate::pool::LAYOUT_DEADLINE;
use crate::protocol::{Document, Fault, FaultKind, Job, Output, Page, Reply, Request};
pub use fonts::{embedded_fonts, family_in};
use world::Sandbox;

const MAX_PAGE_POINTS: f64 = 8192.0;

/// Answers jobs on standard input until it closes.
pub fn serve() -> std::io::Result<()> {
    limit_memory();
    let (busy, watched) = channel();
    // If Veduta is killed, nobody else is left to stop an endless loop.
    std::thread::spawn(move || {
        while watched.recv().is_ok() {
            if watched.recv_timeout(LAYOUT_DEADLINE) == Err(RecvTimeoutError::Timeout) {
                std::process::exit(1);
            }
        }
    });
    let mut sandbox = Sandbox::new();
    let (mut input, mut output) = (std::io::stdin().lock(), std::io::stdout().lock());
    let mut line = String::new();
    while input.read_line(&mut line)? > 0 {
        let (mut job, lengths): Request = serde_json::from_str(&line)?;
        line.clear();
        for (name, length) in lengths {
            let mut bytes = vec![0; length];
            input.read_exact(&mut bytes)?;
            job.files.push((name, bytes.into()));
        }
        let is_heavy = job.files.iter().any(|(_, bytes)| veduta_imaging::is_photo_png(bytes));
        busy.send(()).ok();
        let (mut png, mut file) = (Vec::new(), Vec::new());
        let reply: Reply = typeset(&mut sandbox, job).map(|mut page| {
            (png, file) = (std::mem::take(&mut page.png), std::mem::take(&mut page.file));
            (page, [png.len(), file.len()])
        });
        busy.send(()).ok();
        if is_heavy {
            // Typst's cache holds each picture's pixels, and Veduta is about to need that memory.
            sandbox.unload();
            comemo::evict(0);
        }
        writeln!(output, "{}", serde_json::to_string(&reply)?)?;
        output.write_all(&png)?;
        output.write_all(&file)?;
        output.flush()?;
        comemo::evict(3);
    }
    Ok(())
}

fn limit_memory() {
    // Some systems do not enforce this limit or refuse to set it; the deadline still holds there.
    #[cfg(unix)]
    {
        const BYTES: u64 = 2 << 30;
        rlimit::Resource::DATA.set(BYTES, BYTES).ok();
        rlimit::Resource::CORE.set(0, 0).ok();
    }
}

fn laid_out(sandbox: &mut Sandbox, job: &mut Job) -> Result<PagedDocument, String> {
    sandbox.load(std::mem::take(&mut job.files), &job.look.font_files);
    for family in [&mut job.look.font, &mut job.look.title_font].into_iter().flatten() {
        *family = sandbox.fonts.installed(family)?;
    }
    match &job.document {
        Document::Sheet(sheet) => sheets::lay_out(sandbox, job, sheet),
        Document::Code(markup) => code::lay_out(sandbox, job, markup),
    }
}

fn typeset(sandbox: &mut Sandbox, mut job: Job) -> Result<Page, String> {
    let document = laid_out(sandbox, &mut job)?;
    let page = document.pages().first().ok_or("the document has no page")?;
    let (across, down) = (page.frame.width().to_pt(), page.frame.height().to_pt());
    if !(1.0..=MAX_PAGE_POINTS).contains(&across) || !(1.0..=MAX_PAGE_POINTS).contains(&down) {
        return Err(format!(
            "the page is {across:.0} by {down:.0} pt, and a side may be 1 to {MAX_PAGE_POINTS}; leave the page size unset"
        ));
    }
    if document.pages().len() > 20 {
        return Err(format!("the document runs to {} pages, and a picture is one", document.pages().len()));
    }
    let scale = (f64::from(job.size.width) / across).min(f64::from(job.size.height) / down);
    let (mut content, is_code) =
        (frames::read(&page.frame, scale), matches!(job.document, Document::Code(_)));
    if is_code && content.pictures.iter().any(world::hides_text) {
        return Err(
            "an inline SVG or PDF picture holds text that cannot be checked; set text with Typst itself"
                .into(),
        );
    }
    let [width, height] = [across, down].map(|side| (side * scale).round() as u32);
    let mut set = Page { width, height, own_fonts: [job.look.font, job.look.title_font], ..Page::default() };
    match &job.output {
        Output::Places => {}
        Output::Svg(description) => set.file = export::svg(page, scale, job.size, description).into(),
        Output::Slide(left_out) => (set.file, set.paragraphs) = export::slide(page, scale, left_out)?,
        Output::Png | Output::Pdf => {
            let pixels = raster::render(page, scale)?;
            set.faults = faults::find(&content, &pixels);
            content.tags.iter_mut().filter(|tag| tag.name == "qr").for_each(|tag| tags::scan(tag, &pixels));
            (set.png, set.width, set.height) =
                (veduta_imaging::png(&pixels).bytes.into(), pixels.width(), pixels.height());
        }
    }
    if document.pages().len() > 1 {
        set.faults.push(Fault {
            kind: FaultKind::Overflow,
            detail: format!("the content runs on to {} pages", document.pages().len()),
        });
    }
    if job.output == Output::Pdf {
        set.file = export::pdf(&document, job.size).map_err(|errors| sandbox.explain(&errors))?;
    }
    let shapes = if is_code { content.shapes } else { Vec::new() };
    Ok(Page {
        runs: content.runs,
        tags: content.tags,
        shapes,
        plots: content.plots,
        blocks: content.blocks,
        fonts: content.fonts.into_iter().collect(),
        ..set
    })
}
