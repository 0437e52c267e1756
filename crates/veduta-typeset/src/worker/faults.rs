//! What Typst does not warn of: overflow, overlap, text that cannot be read and missing glyphs.

use veduta_imaging::RgbaImage;

use super::fonts::INSTALL_HINT;
use super::frames::Content;
use crate::marks::Bounds;
use crate::{Fault, FaultKind, TextRun};

const REPORTED: usize = 3;

pub fn find(content: &Content, pixels: &RgbaImage) -> Vec<Fault> {
    let smallest = (f64::from(pixels.width().min(pixels.height())) / 100.0).max(9.0);
    let mut faults = Vec::new();
    let mut report = |kind, details: &mut dyn Iterator<Item = String>| {
        faults.extend(details.take(REPORTED).map(|detail| Fault { kind, detail }));
    };
    let spilled =
        content.runs.iter().zip(&content.containers).filter(|(run, container)| spills(run, container));
    report(
        FaultKind::Overflow,
        &mut spilled.map(|(run, _)| format!("{} runs out of its box or off the page", quote(run))),
    );
    report(
        FaultKind::Overlap,
        &mut overlaps(content).map(|(a, b)| format!("{} overlaps {}", quote(a), quote(b))),
    );
    let tiny = content.runs.iter().filter(|run| run.size < smallest * 0.98 && run.text.chars().count() > 2);
    report(
        FaultKind::Illegible,
        &mut tiny.map(|run| {
            format!("{} is {:.1} px high, under the least of {smallest:.1}", quote(run), run.size)
        }),
    );
    let lost = content.runs.iter().filter(|run| is_lost(run, pixels));
    report(
        FaultKind::Illegible,
        &mut lost.map(|run| format!("{} is covered or has the colour of its ground", quote(run))),
    );
    if !content.missing.is_empty() {
        let characters: String = content.missing.iter().take(12).collect();
        report(
            FaultKind::MissingGlyph,
            &mut std::iter::once(format!("no font has the characters \"{characters}\"; {INSTALL_HINT}")),
        );
    }
    faults
}

fn quote(run: &TextRun) -> String {
    format!("\"{}\"", run.text.trim().chars().take(40).collect::<String>())
}

/// Typst measures a line from capitals to baseline, so accents and descenders rightly reach past its box.
fn spills(run: &TextRun, [left, top, right, bottom]: &Bounds) -> bool {
    let (across, down) = (run.size * 0.15 + 1.0, run.size * 0.35 + 1.0);
    run.bounds[0] < left - across
        || run.bounds[2] > right + across
        || run.bounds[1] < top - down
        || run.bounds[3] > bottom + down
}

fn overlaps(content: &Content) -> impl Iterator<Item = (&TextRun, &TextRun)> {
    let mut runs: Vec<&TextRun> =
        content.runs.iter().zip(&content.level).filter(|(_, level)| **level).map(|(run, _)| run).collect();
    runs.sort_by(|a, b| a.bounds[1].total_cmp(&b.bounds[1]));
    (0..runs.len()).filter_map(move |index| {
        let upper = runs[index];
        let below = runs[index + 1..].iter().take_while(|lower| lower.bounds[1] < upper.bounds[3]);
        let shared = |lower: &TextRun, low: usize| {
            upper.bounds[low + 2].min(lower.bounds[low + 2]) - upper.bounds[low].max(lower.bounds[low])
        };
        let collides =
            |lower: &&TextRun| shared(lower, 0).min(shared(lower, 1)) > upper.size.min(lower.size) * 0.22;
        below.copied().find(collides).map(|lower| (upper, lower))
    })
}

/// Readable text has both ink and ground within its box.
fn is_lost(run: &TextRun, pixels: &RgbaImage) -> bool {
    let clamp = |at: f64, side: u32| (at.max(0.0) as u32).min(side);
    let columns = clamp(run.bounds[0] - 1.0, pixels.width())..clamp(run.bounds[2] + 2.0, pixels.width());
    let rows = clamp(run.bounds[1] - 1.0, pixels.height())..clamp(run.bounds[3] + 2.0, pixels.height());
    let mut inside = rows.flat_map(|y| columns.clone().map(move |x| pixels.get_pixel(x, y).0));
    let Some(first) = inside.next() else { return false };
    run.text.contains(char::is_alphanumeric)
        && !inside.any(|pixel| pixel.iter().zip(first).any(|(a, b)| a.abs_diff(b) > 40))
}
